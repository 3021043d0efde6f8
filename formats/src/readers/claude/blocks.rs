//! Turns a message's blocks, attachments and files into parts.

use std::borrow::Cow;

use foldhash::HashSet;
use serde_json::value::RawValue;

use super::{inline, wire};
use crate::artifacts::{Ancestry, Replay};
use crate::json::lenient::TextOr;
use crate::json::{canonical, parse_nested, replace_lone_surrogates};
use crate::model::push_unless_blank;
use crate::{Notices, Part, PartKind, base_name, markdown};

/// What converting the messages of one chat shares.
pub(super) struct Converter<'a, 'n> {
    record: &'a str,
    /// Each message's blocks as JSON, parsed when a block first needs it.
    raw_blocks: Option<Vec<Vec<&'a RawValue>>>,
    replay: Replay,
    notices: &'n mut Notices,
}

impl<'a, 'n> Converter<'a, 'n> {
    pub fn new(record: &'a str, notices: &'n mut Notices) -> Self {
        Converter { record, raw_blocks: None, replay: Replay::new(record.len()), notices }
    }

    pub fn parts(
        &mut self,
        node: usize,
        message: &mut wire::Message<'a>,
        is_user: bool,
        ancestry: Ancestry<'_, 'a>,
    ) -> Vec<Part<'a>> {
        let mut parts = Vec::new();
        let mut citations = Vec::new();
        let push_text = |parts: &mut Vec<Part<'a>>, text: Cow<'a, str>| match is_user {
            true => push_unless_blank(parts, Part::new(PartKind::Text, text)),
            false => inline::push_answer(text, parts),
        };
        for (index, block) in std::mem::take(&mut message.content.0).into_iter().enumerate() {
            match block {
                TextOr::Text(text) => push_text(&mut parts, text),
                TextOr::Object(mut block) if matches!(&*block.kind, "text" | "") => {
                    push_text(&mut parts, block.text.take_or_empty());
                    citations.extend(block.citations.take());
                }
                TextOr::Object(block) => self.push_block((node, index), block, ancestry, &mut parts),
                TextOr::Neither => {}
            }
        }
        // The flat text merges thinking and placeholders into the answer, so any real block rules it out.
        if parts.iter().all(|part| matches!(part.kind, PartKind::Attachment | PartKind::Unknown))
            && let Some(text) = message.text.and_then(|raw| parse_nested::<String>(raw.get()))
        {
            push_text(&mut parts, text.into());
        }
        push_citations(citations, &mut parts);
        push_files(message, &mut parts);
        parts
    }

    fn push_block(
        &mut self,
        place: (usize, usize),
        mut block: wire::Block<'a>,
        ancestry: Ancestry<'_, 'a>,
        parts: &mut Vec<Part<'a>>,
    ) {
        let kind = block.kind.take_or_empty();
        let part = match &*kind {
            "token_budget" => return,
            "thinking" => match block.thinking.take_filled() {
                Some(text) => Part::new(PartKind::Reasoning, text),
                None => {
                    let summaries: Vec<_> =
                        self.rare(place).summaries.take().filter_map(|line| line.summary.0).collect();
                    Part::new(PartKind::Reasoning, summaries.join("\n"))
                }
            },
            "tool_use" => return self.push_tool_call(block, ancestry, parts),
            "tool_result" => {
                let name = block.name.take();
                let name = if block.is_error.0 {
                    Some(format!("{} (failed)", name.unwrap_or("tool".into())).into())
                } else {
                    name
                };
                let text =
                    result_text(block.content.0).or_else(|| self.rare(place).content.map(|raw| canonical(raw.get())));
                Part::new(PartKind::ToolResult, text.unwrap_or_default()).named(name)
            }
            "injected_prompt_block" => {
                let mut rare = self.rare(place);
                Part::new(PartKind::Context, rare.prompt.take_or_empty()).named(rare.injection_source.take())
            }
            "voice_note" => Part::new(PartKind::Text, block.text.take_or_empty()).named(self.rare(place).title.take()),
            "flag" => Part::new(PartKind::Context, canonical(self.raw(place))).named(Some(kind)),
            "image" | "document" => {
                let mut rare = self.rare(place);
                return parts.push(Part {
                    name: rare.file_name.take().or(rare.title.take()).or(block.name.take()),
                    reference: rare.file_uuid.take(),
                    media_type: (kind == "image").then_some("image/*".into()),
                    ..Part::new(PartKind::Attachment, "")
                });
            }
            _ => {
                self.notices.unknown(&kind);
                Part::new(PartKind::Unknown, canonical(self.raw(place))).named(Some(kind))
            }
        };
        push_unless_blank(parts, part);
    }

    fn push_tool_call(&mut self, mut block: wire::Block<'a>, ancestry: Ancestry<'_, 'a>, parts: &mut Vec<Part<'a>>) {
        let (tool, input) = (block.name.take(), block.input.map_or("{}", RawValue::get));
        let call = Part::new(PartKind::ToolCall, canonical(input)).named(tool);
        if !matches!(call.name.as_deref(), Some("artifacts" | "create_file" | "str_replace")) {
            return parts.push(call);
        }
        let repaired = replace_lone_surrogates(input);
        let mut input: wire::ArtifactCall<'_> =
            serde_json::from_str(repaired.as_deref().unwrap_or(input)).unwrap_or_default();
        let id = input.id.get().or(input.path.get()).map(str::to_owned);
        if let Some(text) = input.content.take().or(input.file_text.take()).filter(|_| &*input.command != "update") {
            let file_name = input.path.get().map(base_name);
            let extension = file_name.and_then(|name| Some(name.rsplit_once('.')?.1));
            let mut name = input.title.get().or(file_name).map(str::to_owned);
            let mut language = inline::language(input.language.get().or(extension), &input.kind).map(str::to_owned);
            // A rewrite does not repeat the title or the type.
            let is_same =
                |part: &Part<'_>| part.kind == PartKind::Artifact && part.reference.as_deref() == id.as_deref();
            if name.is_none()
                && let Some(earlier) =
                    parts.iter().rfind(|part| is_same(part)).or(self.replay.inherited(ancestry, is_same))
            {
                name = earlier.name.as_deref().map(str::to_owned);
                language = language.or(earlier.media_type.as_deref().map(str::to_owned));
            }
            let (name, media_type, reference) = (name.map(Cow::Owned), language.map(Cow::Owned), id.map(Cow::Owned));
            return parts.push(Part {
                name,
                media_type,
                reference,
                ..Part::new(PartKind::Artifact, text.into_owned())
            });
        }
        parts.push(call);
        if let Some(old) = input.old_str.get() {
            self.replay.edit(id.as_deref(), ancestry, parts, self.notices, |text, _| {
                text.contains(old).then(|| text.replacen(old, &input.new_str, 1))
            });
        }
    }

    fn raw(&mut self, (node, index): (usize, usize)) -> &'a str {
        let messages = self.raw_blocks.get_or_insert_with(|| {
            let raw: wire::RawConversation<'a> = serde_json::from_str(self.record).unwrap_or_default();
            let contents = raw.chat_messages.0.into_iter().map(|message| message.0?.content);
            contents
                .map(|content| content.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default())
                .collect()
        });
        messages.get(node).and_then(|blocks| blocks.get(index)).map_or("", |raw| raw.get())
    }

    fn rare(&mut self, place: (usize, usize)) -> wire::RareBlock<'a> {
        serde_json::from_str(self.raw(place)).unwrap_or_default()
    }
}

/// The text of a tool's result, or `None` if an item has none to give and the JSON must stand in.
fn result_text<'a>(items: Vec<TextOr<'a, wire::ResultItem<'a>>>) -> Option<Cow<'a, str>> {
    let mut pieces = Vec::new();
    for item in items {
        match item {
            TextOr::Text(text) => pieces.push(text),
            TextOr::Object(item) => {
                let before = pieces.len();
                pieces.extend([item.title.0, item.url.0, item.file_path.0, item.text.0].into_iter().flatten());
                if pieces.len() == before && !matches!(&*item.kind, "text" | "image") {
                    return None;
                }
            }
            TextOr::Neither => {}
        }
    }
    Some(if pieces.len() == 1 { pieces.remove(0) } else { pieces.join("\n").into() })
}

/// Lists each cited page after the answer. The unit of a citation's offsets is unknown, so none is placed inline.
fn push_citations<'a>(citations: Vec<wire::Citation<'a>>, parts: &mut Vec<Part<'a>>) {
    let mut listed = HashSet::default();
    for mut citation in citations {
        let mut details = citation.details.0.take().unwrap_or_default();
        let url = details.url.take().or(citation.url.take()).filter(|url| markdown::is_web_url(url));
        if url.as_ref().is_some_and(|url| listed.insert(url.clone())) {
            let name = details.title.take().or(citation.title.take());
            parts.push(Part { name, reference: url, ..Part::new(PartKind::Citation, "") });
        }
    }
}

/// Adds attachments, which have text, and files, which are only names. One upload can be in all three lists.
fn push_files<'a>(message: &mut wire::Message<'a>, parts: &mut Vec<Part<'a>>) {
    for list in [&mut message.attachments, &mut message.files, &mut message.files_v2] {
        if list.0.is_empty() {
            continue;
        }
        let mut unmatched: Vec<usize> =
            (0..parts.len()).filter(|&at| parts[at].kind == PartKind::Attachment).take(256).collect();
        for mut file in list.take() {
            let (name, reference) = (file.file_name.take(), file.file_uuid.take());
            let is_same = |part: &Part<'_>| match (&part.reference, &reference) {
                (Some(a), Some(b)) => a == b,
                _ => part.name == name,
            };
            let part = match unmatched.iter().position(|&at| is_same(&parts[at])) {
                Some(found) => &mut parts[unmatched.remove(found)],
                None => parts.push_mut(Part::new(PartKind::Attachment, "")),
            };
            let image = (&*file.file_kind == "image").then_some("image/*".into());
            part.media_type =
                part.media_type.take().or(file.file_type.take().filter(|kind| kind.contains('/'))).or(image);
            part.name = part.name.take().or(name);
            part.reference = part.reference.take().or(reference);
            if let Some(text) = file.extracted_content.take() {
                part.text = text;
            }
        }
    }
}
