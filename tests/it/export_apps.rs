//! The targets that are other apps' import formats, and round trips through them.

use chatmill::{Chat, Convert, Destination, Filter, Input, Page, PartKind};
use serde_json::{Value, json};

use crate::support::exports::{START, assistant, chat, message, simple, tree, user};
use crate::support::outputs::{convert, files_in, warnings};
use crate::support::{Scratch, awkward};

fn chats(scratch: &Scratch) -> Vec<Chat<'static>> {
    let mut ids = Vec::from_iter(scratch.store.list(&Filter::default(), Page::ALL).unwrap().iter().map(|chat| chat.id));
    ids.sort();
    ids.into_iter().map(|id| scratch.store.chat(id).unwrap().chat).collect()
}

/// The current branch and all paths from a root, each as its turns' role, text, reasoning, time and model.
fn paths(chat: &Chat<'_>) -> (Vec<String>, Vec<Vec<String>>) {
    let mut paths: Vec<(Vec<String>, String)> = Vec::new();
    for message in &chat.messages {
        let (mut path, mut reasoning) = message.parent.map(|parent| paths[parent].clone()).unwrap_or_default();
        reasoning.extend(message.parts.iter().filter(|part| part.kind == PartKind::Reasoning).map(|part| &*part.text));
        if message.is_visible() {
            let reasoning = std::mem::take(&mut reasoning);
            path.push(format!("{:?}", (message.role, message.text(), reasoning, message.created_at, &message.model)));
        }
        paths.push((path, reasoning));
    }
    let current = paths[chat.current_len - 1].0.clone();
    let visible = paths.into_iter().zip(&chat.messages).filter(|(_, message)| message.is_visible());
    let mut all = Vec::from_iter(visible.map(|((path, _), _)| path));
    all.sort();
    (current, all)
}

fn reimported(text: &str) -> Vec<Chat<'static>> {
    let scratch = Scratch::new();
    assert!(scratch.import_bytes(text).unwrap().is_complete());
    chats(&scratch)
}

#[test]
fn any_chats_survive_a_round_trip_through_an_app() {
    let scratch = Scratch::with(&awkward::export(3, 300));
    let before = chats(&scratch);
    assert!(before.iter().any(|chat| chat.messages.len() > chat.current_len));
    assert!(before.iter().flat_map(Chat::parts).any(|part| part.kind == PartKind::Reasoning));
    for target in ["open-webui", "librechat"] {
        let after = reimported(&scratch.export(target).0);
        assert_eq!(after.len(), before.len());
        for (after, before) in after.iter().zip(&before) {
            assert_eq!((&after.title, after.created_at), (&before.title, before.created_at), "{target}");
            assert_eq!(paths(after), paths(before), "{target}");
        }
    }
}

#[test]
fn any_transcripts_survive_a_round_trip_through_messages() {
    let scratch = Scratch::with(&awkward::export(4, 300));
    let alternating = |chat: &Chat<'_>| {
        let turns = Vec::from_iter(chat.transcript());
        let runs = turns.chunk_by(|a, b| a.role == b.role);
        Vec::from_iter(runs.map(|run| (run[0].role.name(), Vec::from_iter(run.iter().map(|t| &*t.text)).join("\n\n"))))
    };
    let mut expected = Vec::from_iter(chats(&scratch).iter().map(alternating));
    expected.iter_mut().for_each(|turns| _ = turns.pop_if(|(role, _)| *role == "user"));
    // Lines have no IDs, so equal ones are one chat.
    let mut seen = std::collections::HashSet::new();
    expected.retain(|turns| !turns.is_empty() && seen.insert(turns.clone()));
    let after = reimported(&scratch.export("messages").0);
    let turns =
        |chat: &Chat<'_>| Vec::from_iter(chat.transcript().map(|turn| (turn.role.name(), turn.text.to_string())));
    assert_eq!(Vec::from_iter(after.iter().map(turns)), expected);
}

/// A chat with instructions and a tool call, whose current answer is the older of two.
fn branched() -> Value {
    let instructions =
        message("user", json!({"content_type": "user_editable_context", "user_instructions": "Be brief."}));
    let nodes = [
        ("i", "root", instructions),
        ("q", "i", user("question")),
        ("t", "q", message("tool", json!({"content_type": "execution_output", "text": "42"}))),
        ("a", "t", assistant("older")),
        ("b", "q", assistant("newer")),
    ];
    json!([tree("a", &nodes, "a")])
}

#[test]
fn open_webui_gets_seconds_a_linked_tree_and_a_system_prompt() {
    let (text, report) = convert(&branched(), "open-webui");
    let item = &serde_json::from_str::<Value>(&text).unwrap()[0];
    assert_eq!((&item["created_at"], &item["updated_at"]), (&json!(START), &json!(START + 3)));
    assert_eq!(item["chat"]["params"]["system"], "Be brief.");
    let history = &item["chat"]["history"];
    let find = |id: &Value| &history["messages"][id.as_str().unwrap()];
    let leaf = find(&history["currentId"]);
    assert_eq!(
        (&leaf["content"], &leaf["done"], &leaf["timestamp"]),
        (&json!("older"), &json!(true), &json!(START + 3))
    );
    let question = find(&leaf["parentId"]);
    assert!(question["parentId"].is_null());
    let answers = question["childrenIds"].as_array().unwrap().iter().map(|id| &find(id)["content"]);
    assert_eq!(Vec::from_iter(answers), ["older", "newer"]);
    assert_eq!(warnings(&report), [("omitted_tools", 1)]);
}

#[test]
fn librechat_gets_metadata_everywhere_and_says_what_it_cannot_show() {
    let (text, report) = convert(&branched(), "librechat");
    let mapping = &serde_json::from_str::<Value>(&text).unwrap()[0]["mapping"];
    let has_metadata = mapping.as_object().unwrap().values().map(|node| node["message"]["metadata"].is_object());
    assert_eq!(Vec::from_iter(has_metadata), [true; 3]);
    assert_eq!(warnings(&report), [("omitted_tools", 1), ("omitted_context", 1), ("other_branch_shown", 1)]);
}

#[test]
fn files_and_messages_are_split_to_fit_even_when_a_state_is_taken_back() {
    let big = |id: &str, letter: &str| chat(id, &[user("question"), assistant(&letter.repeat(9_000_000))]);
    let export = json!([simple("a"), big("b", "b"), big("c", "c"), big("d", "d"), chat("a", &[user("1"), user("2")])]);
    let (scratch, export) = (Scratch::new(), export.to_string());
    let convert = Convert::new([Input::reader("export", export.as_bytes())], "librechat");
    let report = convert.run(Destination::path(scratch.path("out/chats.json"))).unwrap();
    assert_eq!(warnings(&report), [("omitted_older_states", 1), ("split_messages", 3)]);
    let files = files_in(&scratch.path("out"));
    assert_eq!(Vec::from_iter(files.keys()), ["chats-002.json", "chats.json"]);
    let shape = |name: &str| {
        assert!(files[name].len() < 25_000_000);
        let chats = reimported(str::from_utf8(&files[name]).unwrap());
        Vec::from_iter(chats.iter().map(|chat| Vec::from_iter(chat.transcript().map(|turn| turn.text.len()))))
    };
    let big = vec![8, 5_000_000, 4_000_000];
    assert_eq!((shape("chats.json"), shape("chats-002.json")), (vec![big.clone(); 2], vec![big, vec![1, 1]]));
}
