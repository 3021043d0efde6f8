//! What Open WebUI writes into an answer's text: reasoning and tool calls as `<details>`, and images as data.

use std::borrow::Cow;
use std::sync::LazyLock;

use html_escape::decode_html_entities;
use memchr::memmem::Finder;

use crate::json::parse_nested;
use crate::model::push_unless_blank;
use crate::readers::markup::{Element, push_split};
use crate::{Context, Part, PartKind};

/// Adds an answer's text, with what is inside it as parts of their own.
pub(super) fn push_answer<'a>(text: Cow<'a, str>, parts: &mut Vec<Part<'a>>, context: &mut Context<'_>) {
    static SIGNS: LazyLock<[Finder<'static>; 3]> =
        LazyLock::new(|| ["<details type=\"", "](data:", "!["].map(Finder::new));
    let [details, data, image] = &*SIGNS;
    let has_data = data.find(text.as_bytes()).is_some();
    let before = parts.len();
    push_split(text, details, parts, |text| read_details(text, context));
    if has_data {
        for part in parts.split_off(before) {
            match part.kind {
                PartKind::Text => push_split(part.text, image, parts, |text| read_image(text, context)),
                _ => parts.push(part),
            }
        }
    }
}

fn read_details<'t>(text: &'t str, context: &mut Context<'_>) -> Option<(Vec<Part<'static>>, &'t str)> {
    let (element, after) = Element::read(text, "details")?;
    // An answer that was stopped can end inside the element. Anything else unclosed is prose about it.
    if !element.is_closed && element.attribute("done").is_none() {
        return None;
    }
    let body = element.body.trim_start();
    let body = Element::read(body, "summary").filter(|(summary, _)| summary.is_closed).map_or(body, |(_, rest)| rest);
    let body = body.trim_matches(['\n', '\r']);
    let mut parts = Vec::new();
    match element.attribute("type")? {
        "reasoning" => push_unless_blank(&mut parts, Part::new(PartKind::Reasoning, unquote(body))),
        kind @ ("tool_calls" | "code_interpreter") => {
            let name = Some(Cow::Owned(decode_html_entities(element.attribute("name").unwrap_or(kind)).into_owned()));
            let (call, result) = match kind {
                "tool_calls" => {
                    (element.attribute("arguments").map(payload), element.attribute("result").or(Some(body)))
                }
                _ => (Some(body.to_owned()), element.attribute("output")),
            };
            parts.push(Part::new(PartKind::ToolCall, call.unwrap_or_default()).named(name.clone()));
            let result = result.map(payload).unwrap_or_default();
            push_unless_blank(&mut parts, Part::new(PartKind::ToolResult, result).named(name));
        }
        kind => parts.push(context.unknown(kind.to_owned().into(), text[..text.len() - after.len()].to_owned().into())),
    }
    Some((parts, after))
}

/// Reasoning is stored as a block quote, escaped for HTML.
fn unquote(body: &str) -> String {
    let body = decode_html_entities(body);
    let lines = body.split_inclusive('\n');
    lines.map(|line| line.strip_prefix("> ").or(line.strip_prefix('>')).unwrap_or(line)).collect()
}

/// A tool's arguments or result are JSON escaped for HTML, and often only a string.
fn payload(escaped: &str) -> String {
    let json = decode_html_entities(escaped);
    parse_nested(&json).unwrap_or_else(|| json.into_owned())
}

fn read_image<'t>(text: &'t str, context: &mut Context<'_>) -> Option<(Vec<Part<'static>>, &'t str)> {
    let (label, rest) = text.strip_prefix("![")?.split_once(']')?;
    let (url, after) = rest.strip_prefix('(').filter(|url| url.starts_with("data:"))?.split_once(')')?;
    let known = context.files.len();
    let is_base64 = |data: &str| data.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte));
    let part = url
        .split_once(";base64,")
        .filter(|(_, data)| is_base64(data))
        .map(|_| context.attachment(Some(url.into()), None))?;
    let name = (context.files.len() > known && !label.is_empty()).then(|| label.into());
    Some((vec![Part { name: part.name.or(name), ..part }.into_owned()], after))
}
