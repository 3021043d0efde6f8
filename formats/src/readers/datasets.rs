//! The two shapes that training data comes in: `messages` with a `role`, and ShareGPT's `conversations`.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::blocks::{Blocks, Call, Content, instructions};
use super::{librechat, open_webui};
use crate::json::lenient::{Object, Objects, Text, Time};
use crate::json::{has, has_any, items, string_or_canonical};
use crate::model::push_unless_blank;
use crate::reader::parse;
use crate::{Chat, Context, DecodeError, Item, Message, Part, PartKind, Reader, Role};

/// Reads `{"messages": [{"role", "content"}]}`.
pub(super) struct Messages;

/// Reads `{"conversations": [{"from", "value"}]}`.
pub(super) struct ShareGpt;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Row<'a> {
    id: Text<'a>,
    title: Text<'a>,
    model: Text<'a>,
    system: Text<'a>,
    tools: Option<&'a RawValue>,
    messages: Option<Objects<Turn<'a>>>,
    conversations: Option<Objects<Turn<'a>>>,
    /// With one of these, it may be an app's chat that was joined to the rows.
    models: Option<IgnoredAny>,
    inserted_at: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Turn<'a> {
    role: Text<'a>,
    from: Text<'a>,
    name: Text<'a>,
    model: Text<'a>,
    created_at: Time,
    timestamp: Time,
    content: Content<'a>,
    value: Content<'a>,
    text: Text<'a>,
    thinking: Text<'a>,
    reasoning_content: Text<'a>,
    reasoning: Text<'a>,
    refusal: Text<'a>,
    tool_calls: Objects<Call<'a>>,
    function_call: Object<Box<Call<'a>>>,
}

impl Reader for Messages {
    fn name(&self) -> &'static str {
        "messages"
    }

    fn detect(&self, outline: &Value) -> bool {
        // Several apps' exports have `messages` with a role too, but link them or wrap their content.
        let is_apps = |turn: &Value| has(turn, &["fragments"]) || has(&turn["content"], &["contentBlocks"]);
        let is_turn = |turn: &Value| has(turn, &["role"]) && has_any(turn, &["content", "tool_calls"]);
        items(&outline["messages"]).any(|turn| is_turn(turn) || has(turn, &["from", "value"]))
            && !items(&outline["messages"]).any(is_apps)
            && !has_any(outline, &["mapping", "chat_messages"])
            && !has(outline, &["project", "uuid"])
            && !open_webui::Chats.detect(outline)
            && !librechat::Chats.detect(outline)
    }

    fn decode<'a>(&self, record: &'a str, context: &mut Context<'_>) -> Result<Item<'a>, DecodeError> {
        let mut row: Row<'a> = parse(record)?;
        let is_apps = row.models.or(row.inserted_at).is_some() && super::belongs_elsewhere(record, self);
        let turns = row.messages.take().filter(|_| !is_apps).ok_or(DecodeError::NotAChat("it has no `messages`"))?;
        convert(self.name(), row, turns, Blocks { record, context })
    }
}

impl Reader for ShareGpt {
    fn name(&self) -> &'static str {
        "sharegpt"
    }

    fn detect(&self, outline: &Value) -> bool {
        // One key is enough: an outline can end inside the first turn, and the record must not be taken for a
        // wrapper around chats.
        let is_turn = |turn: &Value| has_any(turn, &["from", "value", "role", "content"]);
        items(&outline["conversations"]).any(is_turn) && !Messages.detect(outline)
    }

    fn decode<'a>(&self, record: &'a str, context: &mut Context<'_>) -> Result<Item<'a>, DecodeError> {
        let mut row: Row<'a> = parse(record)?;
        let turns = row.conversations.take().ok_or(DecodeError::NotAChat("it has no `conversations`"))?;
        convert(self.name(), row, turns, Blocks { record, context })
    }
}

/// Who speaks under this name, and what their plain text is.
pub(super) fn speaker(name: &str) -> Option<(Role, PartKind)> {
    const SPEAKERS: &[(&[&str], Role, PartKind)] = &[
        (&["user", "human", "prompter"], Role::User, PartKind::Text),
        (
            &["assistant", "gpt", "chatgpt", "bing", "bard", "gemini", "claude", "model", "ai", "bot", "chatbot"],
            Role::Assistant,
            PartKind::Text,
        ),
        (&["system", "developer"], Role::System, PartKind::Context),
        (&["function_call", "tool_call"], Role::Assistant, PartKind::ToolCall),
        (
            &["tool", "function", "observation", "ipython", "tool_response", "function_response"],
            Role::Tool,
            PartKind::ToolResult,
        ),
    ];
    let name = name.trim();
    let found = SPEAKERS.iter().find(|(names, ..)| names.iter().any(|known| known.eq_ignore_ascii_case(name)));
    found.map(|&(_, role, kind)| (role, kind))
}

fn convert<'a>(
    source: &'static str,
    mut row: Row<'a>,
    turns: Objects<Turn<'a>>,
    mut blocks: Blocks<'a, '_, '_>,
) -> Result<Item<'a>, DecodeError> {
    const UNKNOWN_ROLE: DecodeError = DecodeError::NotAChat(
        "a turn's role is missing or unknown; name it user, assistant, system or tool, and import the file again",
    );
    let messages = Vec::with_capacity(turns.0.len() + 1);
    let mut chat = Chat { source: source.into(), title: row.title.take_filled(), messages, ..Chat::default() };
    for turn in turns.0 {
        let mut turn = turn.0.ok_or(UNKNOWN_ROLE)?;
        let (role, plain) = speaker(turn.role.get().unwrap_or(&turn.from)).ok_or(UNKNOWN_ROLE)?;
        let mut parts = Vec::new();
        let reasoning = turn.reasoning_content.take().or(turn.reasoning.take()).or(turn.thinking.take());
        push_unless_blank(&mut parts, Part::new(PartKind::Reasoning, reasoning.unwrap_or_default()));
        blocks.push(turn.content, plain, &mut parts);
        blocks.push(turn.value, plain, &mut parts);
        if parts.iter().all(|part| part.kind != plain) {
            push_unless_blank(&mut parts, Part::new(plain, turn.text.take_or_empty()));
        }
        push_unless_blank(&mut parts, Part::new(PartKind::Text, turn.refusal.take_or_empty()));
        for call in turn.tool_calls.take().chain(turn.function_call.0.map(|call| *call)) {
            call.push(&mut parts);
        }
        for part in parts.iter_mut().filter(|_| matches!(role, Role::Tool | Role::System)) {
            part.collapsed = part.kind.is_kept();
            if part.kind == PartKind::ToolResult {
                part.name = turn.name.0.clone();
            }
        }
        let model = turn.model.take().or_else(|| row.model.0.clone()).filter(|_| role == Role::Assistant);
        let created_at = turn.created_at.0.or(turn.timestamp.0);
        chat.created_at = chat.created_at.or(created_at);
        chat.append(Message { role, created_at, model, parts, ..Message::default() });
    }
    let tools = Text(row.tools.map(string_or_canonical).filter(|tools| tools.trim() != "[]"));
    chat.instruct(instructions([("system", row.system), ("tools", tools)]));
    // Data sets number their rows alike, so an ID alone would join the chats of two files.
    if let Some(id) = row.id.get() {
        chat.ensure_source_id();
        chat.source_id = format!("{id}-{}", chat.source_id).into();
    }
    Ok(Item::Chat(chat))
}
