//! Message content as the model APIs have it: a string, or a list of typed blocks. Data sets hold it as it is, and
//! Open WebUI and LibreChat store their own variants.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::search::push_citation;
use crate::json::lenient::{Object, Objects, OneOrMany, Text, TextOr};
use crate::json::{Placed, canonical, second_look, string_or_canonical};
use crate::model::push_unless_blank;
use crate::{Context, Part, PartKind};

pub(super) type Content<'a> = OneOrMany<TextOr<'a, Placed<'a, Box<Block<'a>>>>>;

/// The fields of the block types that hold most of the text.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Block<'a> {
    #[serde(rename = "type")]
    kind: Text<'a>,
    text: TextOr<'a, Wrapped<'a>>,
    think: TextOr<'a, Wrapped<'a>>,
    thinking: Text<'a>,
    value: Text<'a>,
    content: Content<'a>,
    summary: Content<'a>,
    annotations: Objects<Wrapped<'a>>,
}

/// A string that an object wraps.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Wrapped<'a> {
    value: Text<'a>,
    url: Text<'a>,
    title: Text<'a>,
}

fn unwrap<'a>(text: TextOr<'a, Wrapped<'a>>) -> Option<Cow<'a, str>> {
    match text {
        TextOr::Text(text) => Some(text),
        TextOr::Object(wrapped) => wrapped.value.0,
        TextOr::Neither => None,
    }
}

/// A call to a tool, which may also be wrapped in `function` or `tool_call`.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Call<'a> {
    name: Text<'a>,
    arguments: Option<&'a RawValue>,
    args: Option<&'a RawValue>,
    input: Option<&'a RawValue>,
    output: Option<&'a RawValue>,
    function: Object<Box<Call<'a>>>,
    tool_call: Object<Box<Call<'a>>>,
}

impl<'a> Call<'a> {
    /// Adds the call, and its result if it has one. Returns false if it is no call after all.
    pub fn push(mut self, parts: &mut Vec<Part<'a>>) -> bool {
        while let Some(inner) = self.tool_call.0.take().or(self.function.0.take()) {
            self = *inner;
        }
        let arguments = self.arguments.or(self.args).or(self.input).map(string_or_canonical);
        if self.name.0.is_none() && arguments.is_none() {
            return false;
        }
        parts.push(Part::new(PartKind::ToolCall, arguments.unwrap_or_default()).named(self.name.0.clone()));
        let output = self.output.map(string_or_canonical).unwrap_or_default();
        push_unless_blank(parts, Part::new(PartKind::ToolResult, output).named(self.name.0));
        true
    }
}

/// The fields of the other block types, which are read in a second look.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Rare<'a> {
    refusal: Text<'a>,
    error: Option<&'a RawValue>,
    output: Content<'a>,
    url: Text<'a>,
    data: Text<'a>,
    file_data: Text<'a>,
    file_url: Text<'a>,
    file_id: Text<'a>,
    filename: Text<'a>,
    media_type: Text<'a>,
    format: Text<'a>,
    image_url: TextOr<'a, Box<Rare<'a>>>,
    image: TextOr<'a, Box<Rare<'a>>>,
    image_file: TextOr<'a, Box<Rare<'a>>>,
    input_audio: TextOr<'a, Box<Rare<'a>>>,
    file: TextOr<'a, Box<Rare<'a>>>,
    source: TextOr<'a, Box<Rare<'a>>>,
}

/// Turns the content of one record's messages into parts.
pub(super) struct Blocks<'a, 'r, 'c> {
    pub record: &'a str,
    pub context: &'r mut Context<'c>,
}

impl<'a> Blocks<'a, '_, '_> {
    /// Adds `content`, whose plain text becomes parts of the kind `plain`.
    pub fn push(&mut self, content: Content<'a>, plain: PartKind, parts: &mut Vec<Part<'a>>) {
        for item in content {
            match item {
                TextOr::Text(text) => push_unless_blank(parts, Part::new(plain, text)),
                TextOr::Object(block) => self.push_block(block, plain, parts),
                TextOr::Neither => {}
            }
        }
    }

    fn push_block(&mut self, placed: Placed<'a, Box<Block<'a>>>, plain: PartKind, parts: &mut Vec<Part<'a>>) {
        let Block { mut kind, text, think, thinking, value, content, summary, mut annotations } = *placed.value;
        let text = unwrap(text).or(unwrap(think)).or(thinking.0).or(value.0);
        let record = self.record;
        let json = || placed.place.json(record);
        let rare = || second_look::<Rare<'a>>(json());
        let part = match (&*kind, text) {
            ("text" | "input_text" | "output_text" | "summary_text" | "reasoning_text", text)
            | ("", text @ Some(_)) => {
                push_unless_blank(parts, Part::new(plain, text.unwrap_or_default()));
                return annotations.take().for_each(|note| push_citation(parts, note.title.0, note.url.0));
            }
            ("message", _) => return self.push(content, plain, parts),
            ("reasoning" | "think" | "thinking", text) => {
                push_unless_blank(parts, Part::new(PartKind::Reasoning, text.unwrap_or_default()));
                self.push(summary, PartKind::Reasoning, parts);
                return self.push(content, PartKind::Reasoning, parts);
            }
            // Its content is encrypted for the provider.
            ("redacted_thinking", _) => return,
            ("tool_call", Some(text)) => Some(Part::new(PartKind::ToolCall, text)),
            ("tool_call" | "tool_use" | "function_call", _) => {
                if second_look::<Call<'a>>(json()).push(parts) {
                    return;
                }
                None
            }
            ("tool_result" | "function_call_output", text) => {
                let before = parts.len();
                push_unless_blank(parts, Part::new(PartKind::ToolResult, text.unwrap_or_default()));
                self.push(content, PartKind::ToolResult, parts);
                self.push(rare().output, PartKind::ToolResult, parts);
                return parts[before..].iter_mut().for_each(|part| part.collapsed = part.kind.is_kept());
            }
            ("refusal", text) => rare().refusal.0.or(text).map(|text| Part::new(plain, text)),
            ("error", text) => rare().error.map(string_or_canonical).or(text).map(error),
            ("image" | "image_url" | "image_file" | "input_image", url) => Some(self.file(rare(), url, "image/*")),
            ("input_audio" | "audio_url" | "video_url" | "file" | "input_file" | "document", url) => {
                Some(self.file(rare(), url, "")).filter(|part| part.reference.is_some() || part.name.is_some())
            }
            _ => None,
        };
        parts.push(
            part.unwrap_or_else(|| self.context.unknown(kind.take().unwrap_or("untyped".into()), canonical(json()))),
        );
    }

    fn file(&mut self, mut block: Rare<'a>, mut url: Option<Cow<'a, str>>, assumed_type: &'static str) -> Part<'a> {
        let Rare { image_url, image, image_file, input_audio, file, source, .. } = &mut block;
        for inner in [image_url, image, image_file, input_audio, file, source].map(std::mem::take) {
            match inner {
                TextOr::Text(text) => url = Some(text),
                TextOr::Object(inner) => block = *inner,
                TextOr::Neither => {}
            }
        }
        let audio_type = block.format.get().map(|format| format!("audio/{format}").into());
        let assumed_type = (!assumed_type.is_empty()).then_some(assumed_type.into());
        let media_type = block.media_type.0.or(assumed_type).or(audio_type);
        let part = match block.data.0.or(block.file_data.0) {
            Some(data) if !data.starts_with("data:") => self.context.embed(&data, media_type),
            data => {
                let url = data.or(block.url.0).or(block.file_url.0).or(block.file_id.0).or(url);
                self.context.attachment(url, media_type)
            }
        };
        Part { name: part.name.or(block.filename.0), ..part }
    }
}

/// What an app said in place of an answer. It is kept, but is no answer.
pub(super) fn error(text: Cow<'_, str>) -> Part<'_> {
    Part::new(PartKind::Context, text).named(Some("error".into()))
}

/// Standing instructions as parts, leaving out the blank ones.
pub(super) fn instructions<'a>(texts: impl IntoIterator<Item = (&'static str, Text<'a>)>) -> Vec<Part<'a>> {
    let part = |(name, mut text): (&'static str, Text<'a>)| {
        Some(Part::new(PartKind::Context, text.take_filled()?).named(Some(name.into())))
    };
    texts.into_iter().filter_map(part).collect()
}
