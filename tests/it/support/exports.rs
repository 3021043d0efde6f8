//! Builders of ChatGPT and Claude chats.

use serde_json::{Value, json};

/// The time of a built chat's first message, in seconds. Each later message is a second later.
pub const START: u64 = 1_750_000_000;

/// `base` with the members of `extra` added.
pub fn with(mut base: Value, extra: Value) -> Value {
    base.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    base
}

pub fn message(role: &str, content: Value) -> Value {
    json!({"author": {"role": role}, "content": content})
}

pub fn says(role: &str, text: &str) -> Value {
    message(role, json!({"content_type": "text", "parts": [text]}))
}

pub fn user(text: &str) -> Value {
    says("user", text)
}

pub fn assistant(text: &str) -> Value {
    says("assistant", text)
}

/// A ChatGPT chat of `(id, parent, message)` nodes under a node called `root`.
pub fn tree(id: &str, nodes: &[(&str, &str, Value)], current: &str) -> Value {
    let mut mapping = json!({"root": {"id": "root", "message": null, "parent": null}});
    for (index, (key, parent, message)) in nodes.iter().enumerate() {
        let message = with(json!({"create_time": START + index as u64}), message.clone());
        mapping[key] = json!({"id": key, "parent": parent, "message": message});
    }
    let updated = START + nodes.len() as u64;
    json!({"id": id, "title": format!("Title {id}"), "create_time": START, "update_time": updated, "mapping": mapping, "current_node": current})
}

/// A ChatGPT chat without branches, whose nodes are called `m0`, `m1` and so on.
pub fn chat(id: &str, messages: &[Value]) -> Value {
    let keys: Vec<String> =
        ["root".to_owned()].into_iter().chain((0..messages.len()).map(|n| format!("m{n}"))).collect();
    let nodes: Vec<(&str, &str, Value)> =
        messages.iter().zip(keys.windows(2)).map(|(m, keys)| (&*keys[1], &*keys[0], m.clone())).collect();
    tree(id, &nodes, keys.last().unwrap())
}

/// A ChatGPT chat of one exchange.
pub fn simple(id: &str) -> Value {
    chat(id, &[user(&format!("question {id}")), assistant(&format!("answer {id}"))])
}

/// A Claude message at `second` past a fixed minute.
pub fn claude_message(id: &str, sender: &str, second: u32, blocks: Value) -> Value {
    json!({"uuid": id, "sender": sender, "created_at": format!("2026-03-01T10:00:{second:02}.000000Z"), "text": "", "content": blocks})
}

pub fn claude_says(id: &str, sender: &str, second: u32, text: &str) -> Value {
    with(claude_message(id, sender, second, json!([{"type": "text", "text": text}])), json!({"text": text}))
}

pub fn claude_chat(id: &str, messages: &[Value]) -> Value {
    let times = json!({"created_at": "2026-03-01T09:59:00.000000Z", "updated_at": "2026-03-02T00:00:00.000000Z"});
    with(json!({"uuid": id, "name": format!("Title {id}"), "chat_messages": messages}), times)
}
