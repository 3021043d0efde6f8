//! Turns the blocks of one line into parts.

use std::borrow::Cow;
use std::cell::LazyCell;

use foldhash::HashMap;
use serde_json::Value;
use serde_json::value::RawValue;

use super::wire;
use crate::json::lenient::TextOr;
use crate::json::{canonical, parse_nested};
use crate::model::{own, push_unless_blank};
use crate::readers::injected::{inside, push_prompt};
use crate::{Context, Part, PartKind};

/// The tags in which the program adds text of its own to the person's turn.
const INJECTED: &[&str] = &[
    "bash-stderr",
    "bash-stdout",
    "ide_diagnostics",
    "ide_opened_file",
    "ide_selection",
    "local-command-caveat",
    "local-command-stderr",
    "local-command-stdout",
    "system-reminder",
    "task-notification",
    "teammate-message",
    "user-prompt-submit-hook",
];

/// Who wrote the text of a line.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Writer {
    Person,
    Model,
    /// The program or another agent, in the person's place.
    Program,
}

/// Converts lines, remembering the tool of each call until its result comes.
#[derive(Default)]
pub(super) struct Converter {
    tools: HashMap<String, String>,
}

impl Converter {
    pub fn parts(
        &mut self,
        line: &str,
        blocks: wire::Blocks<'_>,
        writer: Writer,
        context: &mut Context<'_>,
    ) -> Vec<Part<'static>> {
        let mut parts = Vec::with_capacity(blocks.0.len());
        let whole = LazyCell::new(|| parse_nested::<Value>(line).unwrap_or_default());
        for (index, block) in blocks.0.into_iter().enumerate() {
            let mut block = match block {
                TextOr::Object(block) => block,
                TextOr::Text(text) => {
                    push_text(text, writer, &mut parts);
                    continue;
                }
                TextOr::Neither => continue,
            };
            match &*block.kind.take_or_empty() {
                "text" => push_text(block.text.take_or_empty(), writer, &mut parts),
                "thinking" => {
                    push_unless_blank(&mut parts, Part::new(PartKind::Reasoning, own(block.thinking.take_or_empty())))
                }
                "redacted_thinking" => {}
                "tool_use" | "server_tool_use" => {
                    self.tools.insert(block.id.to_string(), block.name.to_string());
                    let input = own(canonical(block.input.map_or("{}", RawValue::get)));
                    parts.push(Part::new(PartKind::ToolCall, input).named(block.name.take().map(own)));
                }
                "tool_result" => {
                    let mut name = self.tools.remove(&*block.tool_use_id);
                    if block.is_error.0 {
                        name.get_or_insert_with(|| "tool".to_owned()).push_str(" (failed)");
                    }
                    push_result(block.content, name, &mut parts, context);
                }
                "image" | "document" => parts.push(file(block, writer == Writer::Program, context)),
                kind => {
                    let json = whole["message"]["content"].get(index).unwrap_or(&whole["attachment"]["prompt"][index]);
                    parts.push(context.unknown(kind.to_owned().into(), json.to_string().into()));
                }
            }
        }
        parts
    }
}

fn push_text(text: Cow<'_, str>, writer: Writer, parts: &mut Vec<Part<'static>>) {
    let kind = match writer {
        Writer::Model => PartKind::Text,
        Writer::Person if !text.starts_with("[Request interrupted by user") => {
            return push_prompt(command(&text).map_or(text, Cow::Owned), INJECTED, parts);
        }
        _ => PartKind::Context,
    };
    push_unless_blank(parts, Part::new(kind, own(text)));
}

/// A slash command or a shell command, as it was typed.
fn command(text: &str) -> Option<String> {
    if text.starts_with("<bash-input>") {
        return Some(format!("!{}", inside(text, "bash-input")?));
    }
    let name = inside(Some(text).filter(|text| text.starts_with("<command-"))?, "command-name")?;
    Some(format!("{name} {}", inside(text, "command-args").unwrap_or("")).trim_end().to_owned())
}

/// An image or a document, whose bytes or text are in the block.
fn file(block: wire::Block<'_>, collapsed: bool, context: &mut Context<'_>) -> Part<'static> {
    let mut source = block.source.0.unwrap_or_default();
    let media_type = source.media_type.take().map(own);
    let part = match &*source.kind {
        "base64" => context.embed(&source.data, media_type),
        _ => Part { text: own(source.data.take_or_empty()), ..Part::file(source.url.take().map(own), media_type) },
    };
    Part { collapsed: collapsed && part.is_shown(), ..part }
}

/// Adds a tool's result, and then the images in it. Any other item without text leaves its type.
fn push_result(
    items: wire::Blocks<'_>,
    tool: Option<String>,
    parts: &mut Vec<Part<'static>>,
    context: &mut Context<'_>,
) {
    let at = parts.len();
    let pieces = items.0.into_iter().filter_map(|item| match item {
        TextOr::Text(text) => Some(text.into_owned()),
        TextOr::Object(item) if &*item.kind == "text" => item.text.0.map(Cow::into_owned),
        TextOr::Object(item) if item.source.0.is_some() => {
            parts.push(file(item, true, context));
            None
        }
        TextOr::Object(item) => Some(format!("[{}]", &*item.kind)),
        TextOr::Neither => None,
    });
    let text = pieces.reduce(|text, piece| text + "\n" + &piece).unwrap_or_default();
    parts.insert(at, Part::new(PartKind::ToolResult, text).named(tool.map(Cow::Owned)));
}
