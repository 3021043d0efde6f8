//! Every fixture against every detector, and all of them in one import.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use chatmill_formats::{EntryKind, READERS, classify_entry, glance, json};
use serde_json::{Value, json};

use super::{imported, is_stored, json_of};
use crate::support::archives::{entry, zip};
use crate::support::{Scratch, exports, fixture};

/// Each fixture that should hold records, with the source that its folder or file is named after.
fn fixtures() -> Vec<(String, PathBuf)> {
    let root = fixture("sources");
    let (mut pending, mut found) = (vec![root.clone()], Vec::new());
    while let Some(path) = pending.pop() {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|child| child.unwrap().path()));
        } else if matches!(classify_entry(name), None | Some(EntryKind::Chats)) {
            found.push((name.split(['/', '\\', '.']).next().unwrap().to_owned(), path.clone()));
        }
    }
    found
}

/// A file's records, each as the file has it and with its keys sorted. A file that is not JSON has none.
fn records(path: &PathBuf) -> Vec<String> {
    type Raw = Box<serde_json::value::RawValue>;
    let bytes = std::fs::read(path).unwrap();
    let unwrap = |value: Raw| {
        let wrapper: BTreeMap<String, Raw> = serde_json::from_str(value.get()).unwrap_or_default();
        let list = wrapper.get("conversations").filter(|list| list.get().contains("\"responses\"")).unwrap_or(&value);
        serde_json::from_str(list.get()).unwrap_or_else(|_| vec![value.clone()])
    };
    let sorted = |record: &Raw| {
        let mut value: Value = serde_json::from_str(record.get()).unwrap();
        value.sort_all_objects();
        value.to_string()
    };
    let values = serde_json::Deserializer::from_slice(&bytes).into_iter::<Raw>().map_while(Result::ok);
    values.flat_map(unwrap).flat_map(|record| [sorted(&record), record.get().to_owned()]).collect()
}

/// The indexes in `READERS` of those that take a record.
fn takers(record: &[u8]) -> Vec<usize> {
    let outline = json::outline(record);
    (0..READERS.len()).filter(|&at| READERS[at].detect(&outline)).collect()
}

#[test]
fn every_fixture_matches_exactly_one_detector() {
    let mut covered = BTreeSet::new();
    for (source, path) in fixtures() {
        let records = records(&path);
        let mut matches: BTreeSet<usize> = records.iter().flat_map(|record| takers(record.as_bytes())).collect();
        let bytes = std::fs::read(&path).unwrap();
        matches.extend((0..READERS.len()).filter(|&at| READERS[at].detect_text(&bytes).is_some()));
        let names: Vec<&str> = matches.into_iter().map(|at| READERS[at].name()).collect();
        assert_eq!(names, [&source], "{path:?}");
        covered.insert(source);
    }
    let own = ["aistudio", "deepseek", "gemini-workspace", "grok", "librechat", "messages", "open-webui", "sharegpt"];
    assert!(own.iter().all(|source| covered.contains(*source)), "{covered:?}");
}

#[test]
fn no_start_of_a_record_is_taken_for_another_source() {
    for (source, path) in fixtures() {
        for record in records(&path) {
            // An outline changes only where a key or a value begins.
            for end in memchr::memchr3_iter(b':', b'[', b'{', record.as_bytes()).take(120) {
                let start = &record.as_bytes()[..=end];
                let names =
                    takers(start).into_iter().map(|at| READERS[at]).chain(glance(start)).map(|reader| reader.name());
                assert_eq!(Vec::from_iter(names.filter(|name| *name != source)), [""; 0], "{path:?} up to byte {end}");
            }
        }
    }
}

#[test]
fn one_import_of_a_mixed_folder_counts_by_source_and_a_second_adds_nothing() {
    let scratch = Scratch::new();
    let folder = fixture("sources");
    let report = scratch.import_paths(&[&folder]).unwrap();
    assert!(report.is_complete(), "{report:?}");
    let expected = [
        ("aistudio", 1),
        ("deepseek", 2),
        ("gemini-workspace", 1),
        ("grok", 2),
        ("librechat", 2),
        ("messages", 2),
        ("open-webui", 2),
        ("sharegpt", 2),
    ];
    assert_eq!(expected.map(|(source, _)| (source, report.sources[source])), expected);
    let sources: BTreeSet<String> = fixtures().into_iter().map(|(source, _)| source).collect();
    assert_eq!(BTreeSet::from_iter(report.sources.keys().cloned()), sources);

    let before = scratch.contents();
    let again = scratch.import_paths(&[&folder]).unwrap();
    assert_eq!((again.chats.added, again.chats.updated, again.files.added), (0, 0, 0));
    assert_eq!(scratch.contents(), before);
    for chat in &before.0 {
        let ids: BTreeSet<&str> = chat.messages.iter().map(|message| &*message.source_id).collect();
        assert_eq!(ids.len(), chat.messages.len(), "{}", chat.source);
    }
    assert!(is_stored(&scratch, "The bowline."));
    for private in ["private-account", "private-setting", "private-draft"] {
        assert!(!is_stored(&scratch, private), "{private}");
    }
}

#[test]
fn files_called_conversations_json_are_told_apart_by_content() {
    let claude = exports::claude_chat("c", &[exports::claude_says("m", "human", 0, "Hello")]);
    let files = [json_of("deepseek/old/conversations.json"), json!([exports::simple("g")]), json!([claude])];
    let entries: Vec<_> =
        files.iter().enumerate().map(|(n, file)| entry(&format!("{n}/conversations.json"), file.to_string())).collect();
    let report = Scratch::new().import_bytes(zip(&entries)).unwrap();
    assert_eq!(Vec::from_iter(report.sources), ["chatgpt", "claude", "deepseek"].map(|name| (name.to_owned(), 1)));
}

#[test]
fn records_of_any_two_sources_can_share_a_file() {
    let chats = [
        ("chatgpt", exports::simple("g")),
        ("deepseek", json_of("deepseek/old/conversations.json")[0].take()),
        ("deepseek", json_of("deepseek/v3/chat_sessions/shapes.json")),
        ("gemini-workspace", json_of("gemini-workspace/conversation_1772359200.txt")),
        ("grok", json_of("grok/2025/prod-grok-backend.json")["conversations"][0].take()),
        ("librechat", json_of("librechat/flat.json")),
        ("messages", json!({"id": 1, "title": "Hi", "messages": [{"role": "user", "content": "Hello"}]})),
        ("open-webui", json_of("open-webui/legacy.json")),
        ("sharegpt", json_of("sharegpt/chats.json")[0].take()),
    ];
    for (first, one) in &chats {
        let others = chats.iter().filter(|(source, _)| source != first);
        let file: Vec<&Value> = [one].into_iter().chain(others.clone().map(|(_, chat)| chat)).collect();
        let sources: Vec<&str> = [*first].into_iter().chain(others.map(|(source, _)| *source)).collect();
        assert_eq!(Scratch::with(&json!(file)).query("SELECT source FROM chats ORDER BY id"), sources);
    }
}

#[test]
fn unknown_fields_change_nothing() {
    fn add_fields(value: &mut Value, is_map_of_ids: bool) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| add_fields(item, false)),
            Value::Object(members) => {
                for (key, member) in
                    members.iter_mut().filter(|(key, _)| !["tools", "tagged_text"].contains(&key.as_str()))
                {
                    add_fields(member, key == "mapping" || key == "messages");
                }
                if !is_map_of_ids {
                    members.insert("added_later".to_owned(), json!({"list": [1, {"text": null}]}));
                }
            }
            _ => {}
        }
    }
    for name in [
        "deepseek/old/conversations.json",
        "deepseek/v3/chat_sessions/shapes.json",
        "gemini-workspace/conversation_1772359200.txt",
        "grok/2026/ttl/30d/export_data/user/prod-grok-backend.json",
        "librechat/nested.json",
        "open-webui/chat-export.json",
        "sharegpt/chats.json",
    ] {
        let mut export = json_of(name);
        add_fields(&mut export, false);
        assert_eq!(Scratch::with(&export).contents().0, imported(name).0.contents().0, "{name}");
    }
}
