//! Turns a DeepSeek message's fragments into parts.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashMap;
use memchr::memmem::Finder;
use serde::Deserialize;

use super::companions::file_reference;
use crate::json::lenient::{Flag, List, Objects, Text};
use crate::json::{Placed, canonical, second_look};
use crate::model::push_unless_blank;
use crate::readers::markup::replace;
use crate::readers::search::{Page, push_results};
use crate::{Context, Part, PartKind};

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Fragment<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    content: Text<'a>,
    queries: List<Text<'a>>,
    pattern: Text<'a>,
    results: Objects<Page<'a>>,
    files: Objects<File<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct File<'a> {
    id: Text<'a>,
    file_id: Text<'a>,
    file_name: Text<'a>,
    export_path: Text<'a>,
    is_image: Flag,
}

pub(super) fn convert<'a>(
    mut fragments: Objects<Placed<'a, Fragment<'a>>>,
    mut files: Objects<File<'a>>,
    record: &'a str,
    context: &mut Context<'_>,
) -> Vec<Part<'a>> {
    let (mut parts, mut found) = (Vec::new(), None::<Vec<Page<'a>>>);
    for Placed { value: mut fragment, place } in fragments.take() {
        let content = fragment.content.take_or_empty();
        let named = |kind, name: &'static str, text| Part::new(kind, text).named(Some(name.into()));
        let part = match &*fragment.kind {
            "REQUEST" | "RESPONSE" => Part::new(PartKind::Text, content),
            "THINK" => Part::new(PartKind::Reasoning, content),
            // The server wrote these, not the model.
            "TEMPLATE_RESPONSE" => named(PartKind::Context, "server reply", content),
            "TIP" | "CONTENT_RISK" => named(PartKind::Context, "notice", content),
            "PARTIAL_FILE_READ" => named(PartKind::ToolResult, "partial file read", canonical(place.json(record))),
            "TOOL_FIND" => named(PartKind::ToolCall, "find in page", fragment.pattern.take_or_empty()),
            "TOOL_OPEN" => {
                push_results(&mut parts, "open page", [&second_look(place.json(record))]);
                continue;
            }
            kind @ ("SEARCH" | "TOOL_SEARCH" | "TOOL_IMAGE_SEARCH" | "READ_LINK") => {
                let name = if kind == "READ_LINK" { "open page" } else { "search" };
                let queries: Vec<&str> = fragment.queries.0.iter().filter_map(Text::get).collect();
                push_unless_blank(&mut parts, named(PartKind::ToolCall, name, queries.join("\n").into()));
                push_results(&mut parts, name, fragment.results.iter());
                found.get_or_insert_default().extend(fragment.results.take());
                continue;
            }
            "FILE" => {
                parts.extend(fragment.files.take().map(attachment));
                continue;
            }
            _ => context.unknown(fragment.kind.take().unwrap_or("untyped".into()), canonical(place.json(record))),
        };
        push_unless_blank(&mut parts, part);
    }
    parts.extend(files.take().map(attachment));
    if let Some(found) = found {
        link_citations(&mut parts, &found);
    }
    parts
}

fn attachment(file: File<'_>) -> Part<'_> {
    let stored = file.export_path.get().and_then(file_reference).map(Cow::Owned);
    Part::file(stored.or(file.id.0).or(file.file_id.0), file.is_image.0.then_some("image/*".into()))
        .named(file.file_name.0)
}

/// Replaces each `[citation:N]` by a link. One that no result claims is removed: a wrong link would be worse.
fn link_citations<'a>(parts: &mut Vec<Part<'a>>, found: &[Page<'a>]) {
    static MARKER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("[citation:"));
    let pages: HashMap<&str, &Page<'a>> =
        found.iter().filter_map(|page| Some((page.cite_index.get()?, page))).collect();
    let mut citations = Vec::new();
    for part in parts.iter_mut().filter(|part| matches!(part.kind, PartKind::Text | PartKind::Reasoning)) {
        part.text = replace(std::mem::take(&mut part.text), &MARKER, |text, replaced| {
            let rest = text[MARKER.needle().len()..].trim_start_matches(' ');
            let (number, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).filter(|len| *len > 0)?);
            let after = after.strip_prefix(']')?;
            pages.get(number).inspect(|page| page.link(replaced, &mut citations));
            Some(after)
        });
    }
    parts.append(&mut citations);
}
