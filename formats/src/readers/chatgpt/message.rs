//! Turns one node into a message: its content into parts, and ChatGPT's visibility rules into their kinds.

use std::borrow::Cow;

use foldhash::HashMap;

use super::{canvas, markers, wire};
use crate::artifacts::{Ancestry, Replay};
use crate::json::lenient::TextOr;
use crate::json::{canonical, replace_lone_surrogates};
use crate::model::{CUSTOM_INSTRUCTIONS, push_unless_blank};
use crate::{Message, Notices, Part, PartKind, Role};

/// The "tool" under whose name the first reasoning models' thinking was stored.
const THINKING_TOOL: &str = "a8km123";

/// What converting the messages of one chat shares.
pub(super) struct Converter<'a, 'n> {
    record: &'a str,
    /// Each node's content as JSON, parsed when a node first needs it.
    raw_contents: Option<Vec<&'a str>>,
    /// The canvas document that each call made or changed, which only the tool's reply names.
    document_of_call: HashMap<String, Cow<'a, str>>,
    default_model: Option<Cow<'a, str>>,
    replay: Replay,
    notices: &'n mut Notices,
}

/// One message while its parts are collected.
struct Draft<'a, 'm> {
    node: usize,
    /// What the message's plain text is, given who wrote it to whom.
    text_kind: PartKind,
    is_answer: bool,
    tool: Option<Cow<'a, str>>,
    metadata: &'m mut wire::Metadata<'a>,
    parts: Vec<Part<'a>>,
}

impl<'a> Draft<'a, '_> {
    fn push(&mut self, kind: PartKind, name: Option<Cow<'a, str>>, text: impl Into<Cow<'a, str>>) {
        push_unless_blank(&mut self.parts, Part::new(kind, text).named(name));
    }

    fn push_text(&mut self, text: Cow<'a, str>) {
        if self.is_answer {
            markers::push_answer(text, self.metadata, &mut self.parts);
        } else {
            self.push(self.text_kind, self.tool.clone(), text);
        }
    }

    fn push_tool_result(&mut self, pieces: impl IntoIterator<Item = Option<Cow<'a, str>>>) {
        self.push(PartKind::ToolResult, self.tool.clone(), join(pieces, "\n"));
    }

    fn push_file(&mut self, pointer: Option<Cow<'a, str>>, media_type: Cow<'a, str>, collapsed: bool) {
        let Some(pointer) = pointer else { return };
        let reference = Some(file_id(pointer));
        if self.parts.iter().rev().take(64).all(|part| part.reference != reference) {
            let media_type = Some(media_type);
            self.parts.push(Part { reference, media_type, collapsed, ..Part::new(PartKind::Attachment, "") });
        }
    }

    /// Adds the files of a media part. Recordings stay collapsed: the person saw their transcript.
    fn push_media(&mut self, mut part: wire::ObjectPart<'a>, family: &str, collapsed: bool) {
        let media_type = format!("{family}/{}", part.format.get().unwrap_or("*"));
        self.push_file(part.asset_pointer.take(), media_type.into(), collapsed);
        for (nested, family) in [(part.audio_asset_pointer, "audio"), (part.video_container_asset_pointer, "video")] {
            if let Some(nested) = nested.0 {
                self.push_media(*nested, family, true);
            }
        }
        for frame in part.frames_asset_pointers.0 {
            match frame {
                TextOr::Text(pointer) => self.push_file(Some(pointer), "image/*".into(), true),
                TextOr::Object(frame) => self.push_media(*frame, "image", true),
                TextOr::Neither => {}
            }
        }
    }

    /// Adds what the message holds outside its content.
    fn push_metadata(&mut self) {
        if let Some(mut context) = self.metadata.user_context_message_data.0.take()
            && self.parts.is_empty()
        {
            let text = join([context.about_user_message.take(), context.about_model_message.take()], "\n\n");
            self.push(PartKind::Context, Some(CUSTOM_INSTRUCTIONS.into()), text);
        }
        if let Some(mut run) = self.metadata.aggregate_result.0.take() {
            run.messages.take().for_each(|mut output| self.push_file(output.image_url.take(), "image/*".into(), false));
        }
        for mut file in self.metadata.attachments.take() {
            let (reference, name) = (file.id.take().map(file_id), file.name.take());
            let media_type = file.mime_type.take().or(file.older_mime_type.take());
            // An uploaded image is listed here and is a part too.
            match self.parts.iter_mut().take(256).find(|part| reference.is_some() && part.reference == reference) {
                Some(part) => (part.name, part.media_type) = (name, media_type.or(part.media_type.take())),
                None => self.parts.push(Part { reference, name, media_type, ..Part::new(PartKind::Attachment, "") }),
            }
        }
    }
}

impl<'a, 'n> Converter<'a, 'n> {
    pub fn new(
        record: &'a str,
        nodes: &wire::Nodes<'a>,
        default_model: Option<Cow<'a, str>>,
        notices: &'n mut Notices,
    ) -> Self {
        let replies = nodes.iter().filter_map(|(_, node)| {
            let node = node.0.as_ref()?;
            let canvas = node.message.0.as_ref()?.metadata.0.as_ref()?.canvas.0.as_ref()?;
            Some((node.parent.to_string(), canvas.textdoc_id.0.clone()?))
        });
        Converter {
            record,
            raw_contents: None,
            document_of_call: replies.collect(),
            default_model: default_model.filter(|model| model != "auto"),
            replay: Replay::new(record.len()),
            notices,
        }
    }

    /// The message for a node, or `None` for the empty system and tool nodes that only pad the tree.
    pub fn convert(
        &mut self,
        node: usize,
        source_id: Cow<'a, str>,
        wire: &mut wire::Message<'a>,
        ancestry: Ancestry<'_, 'a>,
    ) -> Option<Message<'a>> {
        let author = wire.author.0.get_or_insert_default();
        let metadata = wire.metadata.0.get_or_insert_default();
        let is = |name: &str| author.role.eq_ignore_ascii_case(name);
        let role = Role::ALL.into_iter().find(|role| is(role.name())).unwrap_or(Role::System);
        let recipient = wire.recipient.take().filter(|recipient| recipient != "all");
        let is_hidden = metadata.is_visually_hidden_from_conversation.0 || role == Role::System;
        let (text_kind, tool) = match role {
            Role::Tool if &*author.name == THINKING_TOOL => (PartKind::Reasoning, None),
            Role::Tool => (PartKind::ToolResult, author.name.take()),
            _ if recipient.is_some() => (PartKind::ToolCall, recipient),
            _ if is_hidden => (PartKind::Context, None),
            _ => (PartKind::Text, None),
        };
        let is_answer = role == Role::Assistant && text_kind == PartKind::Text;
        let model = metadata.model_slug.take();
        let mut draft = Draft { node, text_kind, is_answer, tool, metadata, parts: Vec::new() };

        if let Some(content) = &mut wire.content.0 {
            self.push_content(content, &mut draft);
        }
        draft.push_metadata();
        if is_hidden || text_kind == PartKind::ToolCall {
            draft.parts.iter_mut().for_each(|part| part.collapsed = part.kind.is_kept());
        }
        if text_kind == PartKind::ToolCall {
            let document = self.document_of_call.remove(&*source_id);
            canvas::apply_call(document, &mut draft.parts, &mut self.replay, ancestry, self.notices);
        }
        if let Some(sdk) = draft.metadata.chatgpt_sdk.0.take() {
            push_research_report(sdk.widget_state, &mut draft.parts);
        }

        let is_blank_turn = text_kind == PartKind::Text;
        let model = match role {
            Role::Assistant => model.or_else(|| self.default_model.clone()),
            Role::Tool => model,
            Role::User | Role::System => None,
        };
        let (created_at, parts) = (wire.create_time.0, draft.parts);
        (is_blank_turn || !parts.is_empty()).then_some(Message {
            source_id,
            parent: None,
            role,
            created_at,
            model,
            parts,
        })
    }

    fn push_content(&mut self, content: &mut wire::Content<'a>, draft: &mut Draft<'a, '_>) {
        let content_type = content.content_type.take_or_empty();
        match &*content_type {
            "text" | "multimodal_text" | "" => {
                self.push_parts(content, draft);
                if let Some(text) = content.text.take().filter(|_| draft.parts.is_empty()) {
                    draft.push_text(text);
                }
            }
            "code" if draft.text_kind != PartKind::ToolResult => {
                draft.push(PartKind::ToolCall, draft.tool.clone(), content.text.take_or_empty());
            }
            "code" | "execution_output" | "system_error" => {
                draft.push_tool_result([content.name.take(), content.text.take()]);
            }
            "tether_browsing_display" => draft.push_tool_result([content.summary.take(), content.result.take()]),
            "tether_quote" | "sonic_webpage" => {
                draft.push_tool_result([content.title.take(), content.url.take(), content.text.take()]);
            }
            "tether_browsing_code" => draft.push_tool_result([Some(canonical(self.raw_content(draft.node)))]),
            "thoughts" => {
                for mut thought in content.thoughts.take() {
                    match (thought.summary.take_filled(), thought.content.take_filled()) {
                        (summary, Some(text)) => draft.push(PartKind::Reasoning, summary, text),
                        (summary, None) => draft.push(PartKind::Reasoning, None, summary.unwrap_or_default()),
                    }
                }
            }
            "reasoning_recap" => draft.push(PartKind::Reasoning, None, content.content.take_or_empty()),
            "user_editable_context" => {
                let text = join([content.user_profile.take(), content.user_instructions.take()], "\n\n");
                draft.push(PartKind::Context, Some(CUSTOM_INSTRUCTIONS.into()), text);
            }
            "model_editable_context" | "citable_code_output" | "computer_output" => {
                let mut rare: wire::RareContent<'a> =
                    serde_json::from_str(self.raw_content(draft.node)).unwrap_or_default();
                draft.push(PartKind::Context, Some("Memory".into()), rare.model_set_context.take_or_empty());
                draft.push_tool_result([rare.output_str.take(), rare.state.map(|state| canonical(state.get()))]);
                if let Some(screenshot) = rare.screenshot.0 {
                    draft.push_media(screenshot, "image", true);
                }
            }
            _ => {
                // Whatever a new type has in `parts` is most likely what the person saw.
                self.push_parts(content, draft);
                self.notices.unknown(&content_type);
                draft.push(PartKind::Unknown, Some(content_type), canonical(self.raw_content(draft.node)));
            }
        }
    }

    fn push_parts(&mut self, content: &mut wire::Content<'a>, draft: &mut Draft<'a, '_>) {
        let mut raw_parts = None;
        for (index, part) in std::mem::take(&mut content.parts.0).into_iter().enumerate() {
            let mut part = match part {
                TextOr::Object(part) => *part,
                TextOr::Text(text) => {
                    draft.push_text(text);
                    continue;
                }
                TextOr::Neither => continue,
            };
            let content_type = part.content_type.take_or_empty();
            match &*content_type {
                "audio_transcription" | "text" => draft.push_text(part.text.take_or_empty()),
                "image_asset_pointer" => draft.push_media(part, "image", false),
                "audio_asset_pointer" | "real_time_user_audio_video_asset_pointer" => {
                    draft.push_media(part, "audio", true)
                }
                _ => {
                    draft.push_text(part.text.take_or_empty());
                    draft.push_media(part, "application", false);
                    let raw: &wire::RawContent<'a> = raw_parts
                        .get_or_insert_with(|| serde_json::from_str(self.raw_content(draft.node)).unwrap_or_default());
                    self.notices.unknown(&content_type);
                    draft.push(
                        PartKind::Unknown,
                        Some(content_type),
                        canonical(raw.parts.get(index).map_or("", |raw| raw.get())),
                    );
                }
            }
        }
    }

    fn raw_content(&mut self, node: usize) -> &'a str {
        let contents = self.raw_contents.get_or_insert_with(|| {
            let raw: wire::RawConversation<'a> = serde_json::from_str(self.record).unwrap_or_default();
            let nodes = raw.mapping.0.into_iter().flatten();
            nodes.map(|(_, node)| node.0.and_then(|node| node.message.0?.content).map_or("", |raw| raw.get())).collect()
        });
        contents.get(node).unwrap_or(&"")
    }
}

/// Adds a deep research report, which sits in a widget's state, as the text of an answer.
fn push_research_report<'a>(state: TextOr<'_, wire::WidgetState<'_>>, parts: &mut Vec<Part<'a>>) {
    let mut report = Vec::new();
    match state {
        TextOr::Text(json) => {
            let repaired = replace_lone_surrogates(&json);
            if let Ok(state) = serde_json::from_str(repaired.as_deref().unwrap_or(&json)) {
                push_research_report(TextOr::Object(state), parts);
            }
        }
        TextOr::Object(wire::WidgetState { report_message: TextOr::Text(text) }) => {
            markers::push_answer(text, &wire::Metadata::default(), &mut report);
        }
        TextOr::Object(wire::WidgetState { report_message: TextOr::Object(message) }) => {
            let metadata = message.metadata.0.unwrap_or_default();
            for part in message.content.0.into_iter().flat_map(|content| content.parts.0) {
                if let TextOr::Text(text) = part {
                    markers::push_answer(text, &metadata, &mut report);
                }
            }
        }
        TextOr::Object(_) | TextOr::Neither => {}
    }
    parts.extend(report.into_iter().map(|part| part.into_owned()));
}

/// The ID in an asset pointer such as `sediment://file_…`. Some pointers name a page of the file after `#`.
fn file_id(pointer: Cow<'_, str>) -> Cow<'_, str> {
    let id = ["file-service://", "sediment://"].iter().find_map(|scheme| pointer.strip_prefix(scheme));
    match id {
        Some(id) => id.split('#').find(|piece| piece.starts_with("file")).unwrap_or(id).to_owned().into(),
        None => pointer,
    }
}

fn join<'a>(pieces: impl IntoIterator<Item = Option<Cow<'a, str>>>, separator: &str) -> Cow<'a, str> {
    let mut pieces = pieces.into_iter().flatten();
    let mut joined = pieces.next().unwrap_or_default();
    pieces.for_each(|piece| joined.to_mut().extend([separator, &piece]));
    joined
}
