//! Grok's account export, of 2025 and of 2026.

mod parts;
mod wire;

use std::borrow::Cow;

use serde_json::Value;

use crate::json::has;
use crate::nodes::{Leaf, Nodes, Parent};
use crate::reader::parse;
use crate::{Chat, Context, DecodeError, EntryKind, FileNote, Item, Message, Reader, Role};

/// Reads conversations.
pub(super) struct Chats;

impl Reader for Chats {
    fn name(&self) -> &'static str {
        "grok"
    }

    fn detect(&self, outline: &Value) -> bool {
        outline["conversation"].is_object() && has(outline, &["responses"])
    }

    fn decode<'a>(&self, record: &'a str, context: &mut Context<'_>) -> Result<Item<'a>, DecodeError> {
        let mut wire: wire::Record<'a> = parse(record)?;
        let mut head = wire.conversation.0.ok_or(DecodeError::NotAChat("it has no `conversation`"))?;
        let mut responses: Vec<_> = wire.responses.take().filter_map(|wrapper| wrapper.response.0).collect();
        for response in &mut responses {
            response.id.0 = response.id.take().or(response.response_id.take());
        }
        let last_time = responses.iter().filter_map(|response| response.create_time.0).max();
        let mut chat = Chat {
            source: self.name().into(),
            source_id: head.id.take().or(head.conversation_id.take()).unwrap_or_default(),
            title: head.title.take_filled(),
            summary: head.summary.take_filled(),
            created_at: head.create_time.0,
            revised_at: head.modify_time.0.max(last_time),
            starred: head.starred.0,
            ..Chat::default()
        };
        let is_linked = responses.iter().any(|response| response.parent_response_id.0.is_some());
        if !is_linked && responses.iter().all(|response| response.create_time.0.is_some()) {
            responses.sort_by_key(|response| response.create_time.0);
        }
        // The first turn can name a parent that was never a message.
        let first = responses.iter().min_by_key(|response| (response.create_time.0, !is_human(response)));
        let root = first.and_then(|first| first.parent_response_id.0.clone());
        let root = root.filter(|root| responses.iter().all(|response| *response.id != **root));

        let mut nodes = Nodes::with_capacity(responses.len());
        for mut response in responses {
            let is_user = is_human(&response);
            let parent = match response.parent_response_id.take() {
                None if !is_linked => Parent::Previous,
                parent => parent.filter(|parent| Some(parent) != root.as_ref()).map_or(Parent::Root, Parent::Named),
            };
            let message = Message {
                source_id: response.id.take_or_empty(),
                parent: None,
                role: if is_user { Role::User } else { Role::Assistant },
                created_at: response.create_time.0,
                model: model_of(&mut response),
                parts: parts::convert(&mut response, is_user, context),
            };
            nodes.push(message, parent);
        }
        nodes.arrange(&mut chat, Leaf::Below(head.leaf_response_id.get()), &mut context.notices);
        pass_models_to_answers(&mut chat.messages);
        Ok(Item::Chat(chat))
    }

    fn classify(&self, path: &str) -> Option<EntryKind> {
        let mut components = path.rsplit(['/', '\\']).filter(|component| !component.is_empty());
        match (components.next()?, components.next(), components.next()) {
            ("prod-grok-backend.json", ..) => Some(EntryKind::Chats),
            ("content", Some(id), Some("prod-mc-asset-server")) => {
                Some(EntryKind::File(FileNote { reference: id.to_owned(), ..FileNote::default() }))
            }
            // Sign-ins and billing.
            (name, ..) if name.starts_with("prod-mc-") && name.ends_with(".json") => Some(EntryKind::NoContent),
            (name, ..) if name.contains("profile-picture") && super::is_under(path, "prod-mc-asset-server") => {
                Some(EntryKind::NoContent)
            }
            _ => None,
        }
    }
}

fn is_human(response: &wire::Response<'_>) -> bool {
    response.sender.eq_ignore_ascii_case("human") || response.sender.eq_ignore_ascii_case("user")
}

fn model_of<'a>(response: &mut wire::Response<'a>) -> Option<Cow<'a, str>> {
    let metadata = response.metadata.0.take().unwrap_or_default();
    let requested = metadata.requested.0.and_then(|model| model.id.0);
    // These can also hold a mode such as "auto", or a role.
    let loose = [response.model.take(), requested, response.sender.take()].into_iter().flatten();
    let mut named = loose.filter(|name| name.starts_with("grok-") && !name.ends_with("-auto"));
    metadata.request_metadata.0.and_then(|model| model.resolved_model.0).or_else(|| named.next())
}

/// Older exports name the model only on the prompt that asked for it.
fn pass_models_to_answers(messages: &mut [Message<'_>]) {
    for at in (0..messages.len()).rev() {
        let prompt = messages[at].parent.map(|parent| &messages[parent]).filter(|parent| parent.role == Role::User);
        let requested = prompt.and_then(|prompt| prompt.model.clone());
        let message = &mut messages[at];
        message.model = message.model.take().or(requested).filter(|_| message.role == Role::Assistant);
    }
}
