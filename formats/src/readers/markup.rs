//! Elements such as `<details>` that apps put inside an answer's Markdown.

use std::borrow::Cow;

use memchr::memmem::Finder;

use crate::model::push_unless_blank;
use crate::{Part, PartKind};

/// A look that finds nothing may have read to the end, so hostile text gets only this many.
const MAX_MISSES: usize = 256;

/// An element of an answer.
pub(super) struct Element<'t> {
    attributes: &'t str,
    pub body: &'t str,
    pub is_closed: bool,
}

impl<'t> Element<'t> {
    /// Reads the element called `name` that `text` begins with, and returns the text after it too. One that is
    /// never closed takes the rest.
    pub fn read(text: &'t str, name: &str) -> Option<(Element<'t>, &'t str)> {
        let tag = text.strip_prefix('<')?.strip_prefix(name).filter(|tag| tag.starts_with([' ', '\n', '>']))?;
        let mut quoted = false;
        let end = tag.find(|c| {
            quoted ^= c == '"';
            c == '>' && !quoted
        })?;
        let (attributes, rest) = (&tag[..end], &tag[end + 1..]);
        let closed = if attributes.ends_with('/') { Some(("", rest)) } else { rest.split_once(&format!("</{name}>")) };
        let (body, after) = closed.unwrap_or((rest, ""));
        Some((Element { attributes, body, is_closed: closed.is_some() }, after))
    }

    /// An attribute's value as it is written.
    pub fn attribute(&self, key: &str) -> Option<&'t str> {
        Some(self.attributes.split_once(&format!(" {key}=\""))?.1.split_once('"')?.0)
    }
}

/// Adds an answer's text, cut wherever `sign` stands outside code and `read` takes what begins there.
///
/// `read` returns the parts that stand for it, and the text after it. Text in which nothing is cut stays as it is.
pub(super) fn push_split<'a>(
    text: Cow<'a, str>,
    sign: &Finder<'_>,
    parts: &mut Vec<Part<'a>>,
    mut read: impl FnMut(&str) -> Option<(Vec<Part<'a>>, &str)>,
) {
    let prose = |text: &str| Part::new(PartKind::Text, text.to_owned());
    let (mut done, mut misses, mut code) = (0, 0, Code::default());
    for at in sign.find_iter(text.as_bytes()) {
        if at < done || misses == MAX_MISSES || code.contains(&text, at) {
            continue;
        }
        let Some((found, after)) = read(&text[at..]) else {
            misses += 1;
            continue;
        };
        push_unless_blank(parts, prose(text[done..at].trim_end_matches(['\n', '\r'])));
        parts.extend(found);
        done = text.len() - after.trim_start_matches(['\n', '\r']).len();
        code = Code { seen: done, open: 0 };
    }
    push_unless_blank(parts, if done == 0 { Part::new(PartKind::Text, text) } else { prose(&text[done..]) });
}

/// The text with something else wherever `sign` stands outside code and `write` takes what begins there.
///
/// `write` adds the replacement to the text so far, and returns the text after what it replaced.
pub(super) fn replace<'a>(
    text: Cow<'a, str>,
    sign: &Finder<'_>,
    mut write: impl for<'t> FnMut(&'t str, &mut String) -> Option<&'t str>,
) -> Cow<'a, str> {
    let (mut replaced, mut done, mut misses, mut code) = (String::new(), 0, 0, Code::default());
    for at in sign.find_iter(text.as_bytes()) {
        if at >= done && misses < MAX_MISSES && !code.contains(&text, at) {
            replaced.push_str(&text[done..at]);
            let after = write(&text[at..], &mut replaced);
            misses += usize::from(after.is_none());
            done = after.map_or(at, |after| text.len() - after.len());
        }
    }
    if done == 0 { text } else { Cow::Owned(replaced + &text[done..]) }
}

/// Tells whether places in Markdown, asked for in order, are between backticks.
#[derive(Default)]
struct Code {
    seen: usize,
    /// The length of the run of backticks that is open.
    open: usize,
}

impl Code {
    fn contains(&mut self, text: &str, at: usize) -> bool {
        let mut rest = text.as_bytes().get(self.seen..at).unwrap_or_default();
        while let Some(found) = memchr::memchr2(b'`', b'\n', rest) {
            let run = rest[found..].iter().take_while(|byte| **byte == b'`').count();
            self.open = match (self.open, run) {
                // Only a fence reaches past the end of a line.
                (..3, 0) => 0,
                (0, run) => run,
                (open, run) if run == open || (open >= 3 && run > open) => 0,
                (open, _) => open,
            };
            rest = &rest[found + run.max(1)..];
        }
        self.seen = self.seen.max(at);
        self.open > 0
    }
}
