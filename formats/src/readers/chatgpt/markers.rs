//! Resolves the markup that ChatGPT leaves in answers: private-use spans, `【n†source】` and `:::` blocks.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::sources::{Source, Sources};
use super::wire::Metadata;
use crate::json::lenient::{List, Text};
use crate::model::push_unless_blank;
use crate::{Part, PartKind, markdown};

const OPEN: char = '\u{e200}';
const CLOSE: char = '\u{e201}';
const SEPARATOR: char = '\u{e202}';
const LAST_MARK: char = '\u{e206}';
/// The first byte of every private-use mark, and the last of `【`; both are rare in other text.
const MARK_LEAD: u8 = 0xEE;
const BRACKET_LAST: u8 = 0x90;
/// The longest `【…】` that is taken for a citation.
const MAX_BRACKET_LEN: usize = 400;

/// One marker in an answer.
pub(super) struct Marker<'t> {
    pub range: Range<usize>,
    /// The whole marker.
    pub text: &'t str,
    /// `cite`, `entity` and so on; [`BRACKET`] for `【n†source】`; empty for a mark that stands alone.
    pub kind: &'t str,
    arguments: &'t str,
}

pub(super) const BRACKET: &str = "†";

impl<'t> Marker<'t> {
    pub fn arguments(&self) -> impl Iterator<Item = &'t str> + use<'t> {
        self.arguments.split(SEPARATOR)
    }

    pub fn is_citation(&self) -> bool {
        matches!(self.kind, "cite" | "filecite" | BRACKET)
    }
}

/// Adds an answer's text with its markup resolved, and then its sources.
pub(super) fn push_answer<'a>(text: Cow<'a, str>, metadata: &Metadata<'_>, parts: &mut Vec<Part<'a>>) {
    let mut extras = Vec::new();
    let text = resolve(&text, metadata, &mut extras).map_or(text, Cow::Owned);
    let text = without_block_fences(&text).map_or(text, Cow::Owned);
    push_unless_blank(parts, Part::new(PartKind::Text, text));
    parts.append(&mut extras);
}

/// The text with its markers resolved, or `None` if it has none. Citations and widgets go to `extras`.
pub(super) fn resolve(text: &str, metadata: &Metadata<'_>, extras: &mut Vec<Part<'_>>) -> Option<String> {
    let markers = find_markers(text);
    if markers.is_empty() && metadata.content_references.0.is_empty() {
        return None;
    }
    let mut sources = Sources::new(text, &markers, metadata);
    let mut resolved = String::with_capacity(if markers.is_empty() { 0 } else { text.len() });
    let mut copied = 0;
    for (index, marker) in markers.iter().enumerate() {
        resolved.push_str(&text[copied..marker.range.start]);
        copied = marker.range.end;
        match marker.kind {
            "" => {}
            _ if marker.is_citation() => push_links(&sources.cite(index, marker, extras), &mut resolved),
            "url" | "video" => {
                let label = marker.arguments().next().unwrap_or("");
                let target = marker.arguments().find(|argument| markdown::is_web_url(argument)).map(str::to_owned);
                match target.or_else(|| sources.cite(index, marker, extras).into_iter().find_map(|source| source.url)) {
                    Some(url) => resolved.push_str(&markdown::link(label, &url)),
                    None => resolved.push_str(sources.alt(index).unwrap_or(label)),
                }
            }
            kind if kind.ends_with("entity") => {
                let fields: List<Text<'_>> = serde_json::from_str(marker.arguments).unwrap_or_default();
                let name = fields.0.get(1).or(fields.0.first()).and_then(Text::get);
                resolved.push_str(name.or(sources.alt(index)).unwrap_or(""));
            }
            kind => {
                if !matches!(kind, "navlist" | "i" | "image_group" | "genui") {
                    resolved.push_str(sources.alt(index).unwrap_or(""));
                }
                // A widget cannot be drawn from an export, but what it was told to show is kept.
                let description = marker.arguments.replace(SEPARATOR, " ");
                push_unless_blank(
                    extras,
                    Part::new(PartKind::Context, description).named(Some(format!("{kind} widget").into())),
                );
            }
        }
    }
    sources.push_footnotes(extras);
    (!markers.is_empty()).then(|| resolved + &text[copied..])
}

fn push_links(sources: &[Source], text: &mut String) {
    let links: Vec<String> = sources.iter().filter_map(Source::link).collect();
    if !links.is_empty() {
        let space = if text.is_empty() || text.ends_with(char::is_whitespace) { "" } else { " " };
        text.extend([space, "(", &links.join(", "), ")"]);
    }
}

fn find_markers(text: &str) -> Vec<Marker<'_>> {
    let mut markers: Vec<Marker<'_>> = Vec::new();
    let bytes = text.as_bytes();
    for hit in memchr::memchr2_iter(MARK_LEAD, BRACKET_LAST, bytes) {
        let start = if bytes[hit] == MARK_LEAD { hit } else { hit.saturating_sub(2) };
        if markers.last().is_some_and(|last| start < last.range.end) {
            continue;
        }
        let Some(rest) = text.get(start..) else { continue };
        let (len, kind, arguments) = match rest.chars().next() {
            Some(OPEN) => span(rest),
            Some(mark @ CLOSE..=LAST_MARK) => (mark.len_utf8(), "", ""),
            Some('【') => match bracket(rest) {
                Some(len) => (len, BRACKET, ""),
                None => continue,
            },
            _ => continue,
        };
        markers.push(Marker { range: start..start + len, text: &rest[..len], kind, arguments });
    }
    markers
}

/// The length, kind and arguments of the span that opens `text`.
fn span(text: &str) -> (usize, &str, &str) {
    let body = &text[OPEN.len_utf8()..];
    let (body, closer_len) = match body.find([OPEN, CLOSE]) {
        Some(end) if body[end..].starts_with(CLOSE) => (&body[..end], CLOSE.len_utf8()),
        // An answer that was stopped can leave a span open; the prose after it is not part of it.
        _ => (&body[..body.find(|c: char| c.is_whitespace() || c == OPEN).unwrap_or(body.len())], 0),
    };
    let (kind, arguments) = body.split_once(SEPARATOR).unwrap_or((body, ""));
    (OPEN.len_utf8() + body.len() + closer_len, kind, arguments)
}

/// The length of the citation that opens `text`. Chinese and Japanese prose uses the same brackets without `†`.
fn bracket(text: &str) -> Option<usize> {
    let body = &text['【'.len_utf8()..text.floor_char_boundary(MAX_BRACKET_LEN)];
    let end = body.find(['【', '】']).filter(|&end| body[end..].starts_with('】') && body[..end].contains('†'))?;
    Some(end + "【】".len())
}

/// The text without the lines that open and close ChatGPT's own `:::` blocks, or `None` if it has none.
fn without_block_fences(text: &str) -> Option<String> {
    static FENCE: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(":::"));
    FENCE.find(text.as_bytes())?;
    let (mut plain, mut open, mut changed) = (String::with_capacity(text.len()), 0_usize, false);
    for line in text.split_inclusive('\n') {
        match line.trim_end().strip_prefix(":::") {
            Some("") if open > 0 => open -= 1,
            Some(rest) if rest.starts_with("writing") || rest.starts_with("contextList") => {
                (open, changed) = (open + 1, true);
                let heading = ["subject=\"", "title=\""].iter().find_map(|key| rest.split_once(key)?.1.split_once('"'));
                if let Some((heading, _)) = heading.filter(|(heading, _)| !heading.trim().is_empty()) {
                    plain.push_str(&format!("**{}**\n\n", markdown::escape(heading)));
                }
            }
            _ => plain.push_str(line),
        }
    }
    if !text.ends_with('\n') {
        plain.truncate(plain.trim_end_matches(['\r', '\n']).len());
    }
    changed.then_some(plain)
}
