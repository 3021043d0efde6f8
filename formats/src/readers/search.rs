//! The pages that a search found, and those that an answer cites.

use std::borrow::Cow;
use std::cell::Cell;

use serde::Deserialize;

use crate::json::lenient::Text;
use crate::model::push_unless_blank;
use crate::{Part, PartKind, markdown};

/// A longer address is listed under the answer instead, so that repeated markers cannot multiply it.
const LONGEST_LINK: usize = 1000;

/// A page, under each of the names that sources give its fields.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Page<'a> {
    pub url: Text<'a>,
    pub uri: Text<'a>,
    pub source_page_url: Text<'a>,
    pub title: Text<'a>,
    pub display_text: Text<'a>,
    pub snippet: Text<'a>,
    pub preview: Text<'a>,
    pub cite_index: Text<'a>,
    #[serde(skip)]
    pub is_cited: Cell<bool>,
}

impl<'a> Page<'a> {
    fn address(&self) -> Option<&Cow<'a, str>> {
        self.url.0.as_ref().or(self.uri.0.as_ref()).or(self.source_page_url.0.as_ref())
    }

    /// Lists it under the answer, once.
    pub fn cite(&self, parts: &mut Vec<Part<'a>>) {
        if !self.is_cited.replace(true) {
            push_citation(parts, self.title.0.clone().or_else(|| self.display_text.0.clone()), self.address().cloned());
        }
    }

    /// Writes a link to it in place of a marker. Its citation is collapsed, since the text then shows it.
    pub fn link(&self, text: &mut String, citations: &mut Vec<Part<'a>>) {
        let Some(url) = self.address().filter(|url| markdown::is_web_url(url)) else { return };
        if url.len() > LONGEST_LINK {
            return self.cite(citations);
        }
        if !text.is_empty() && !text.ends_with([' ', '\n']) {
            text.push(' ');
        }
        text.push_str(&markdown::link(url.split('/').nth(2).unwrap_or(url), url));
        let before = citations.len();
        self.cite(citations);
        citations[before..].iter_mut().for_each(|citation| citation.collapsed = true);
    }
}

/// Adds what the tool called `name` found, as its result.
pub(super) fn push_results<'p, 'a: 'p>(
    parts: &mut Vec<Part<'a>>,
    name: &'static str,
    pages: impl IntoIterator<Item = &'p Page<'a>>,
) {
    let mut text = String::new();
    for page in pages {
        let lines = [page.title.0.as_ref(), page.address(), page.snippet.0.as_ref().or(page.preview.0.as_ref())];
        for (index, line) in lines.into_iter().flatten().enumerate() {
            text.extend([
                if text.is_empty() {
                    ""
                } else if index == 0 {
                    "\n\n"
                } else {
                    "\n"
                },
                line,
            ]);
        }
    }
    push_unless_blank(parts, Part::new(PartKind::ToolResult, text).named(Some(name.into())));
}

/// Lists a source of an answer, unless it has just been listed. Only a web address is kept as its URL.
pub(super) fn push_citation<'a>(parts: &mut Vec<Part<'a>>, name: Option<Cow<'a, str>>, url: Option<Cow<'a, str>>) {
    /// Looking further back would make a hostile list quadratic.
    const RECENT: usize = 256;
    let reference = url.filter(|url| markdown::is_web_url(url));
    let is_same = |part: &Part<'_>| {
        part.kind == PartKind::Citation && part.reference == reference && (reference.is_some() || part.name == name)
    };
    if (name.is_some() || reference.is_some()) && !parts.iter().rev().take(RECENT).any(is_same) {
        parts.push(Part { name, reference, ..Part::new(PartKind::Citation, "") });
    }
}
