//! LibreChat's export.

use chatmill::Error;
use serde_json::json;

use super::{START, collapsed, imported, json_of, only_chat, other_branches};
use crate::support::Scratch;

#[test]
fn flat_and_nested_read_alike_and_show_the_last_sibling() {
    let (scratch, _) = imported("librechat/flat.json");
    assert_eq!(
        scratch.transcript(),
        [
            "user|How long does dough rest?\n\n**Attachment:** recipe.pdf",
            "assistant|One hour.",
            "user|Covered?",
            "assistant|Yes."
        ]
    );
    let flat = only_chat(&scratch);
    assert_eq!(
        collapsed(&flat),
        [
            "context|system|You are a baker.",
            "reasoning||Yeast needs time.",
            "tool_call|timer|{\"unit\":\"h\"}",
            "tool_result|timer|1"
        ]
    );
    assert_eq!((other_branches(&flat), flat.created_at), (vec!["A while.".to_owned()], Some(START)));

    // The files of 2024 nest under `messages`.
    let mut older = json_of("librechat/nested.json");
    older["messages"] = older.as_object_mut().unwrap().remove("messagesTree").unwrap();
    for nested in [imported("librechat/nested.json").0, Scratch::with(&older)] {
        assert_eq!(only_chat(&nested).messages, flat.messages);
    }
}

#[test]
fn a_tree_as_deep_as_a_very_long_chat_is_read_whole() {
    const LEN: usize = 30_000;
    let node = |n| format!(r#"{{"messageId":"{n}","isCreatedByUser":{},"text":"turn {n}","children":["#, n % 2 == 0);
    let tree = (0..LEN).map(node).collect::<String>() + &"]}".repeat(LEN);
    let scratch = Scratch::new();
    let report = scratch.import_bytes(format!(r#"{{"conversationId":"c","messagesTree":[{tree}]}}"#)).unwrap();
    assert_eq!(report.messages, LEN as u64);
    assert_eq!(scratch.transcript()[LEN - 1], format!("assistant|turn {}", LEN - 1));
}

#[test]
fn a_blank_message_keeps_its_replies_in_the_branch() {
    let mut export = json_of("librechat/flat.json");
    export["messages"][3]["text"] = json!("");
    assert_eq!(Scratch::with(&export).transcript()[1..], ["assistant|One hour.", "assistant|Yes."]);
}

#[test]
fn repeated_ids_lose_no_message() {
    let node = |text: &str| json!({"messageId": "same", "isCreatedByUser": true, "text": text});
    let scratch = Scratch::with(&json!({"conversationId": "c", "messages": [node("one"), node("two")]}));
    let messages =
        only_chat(&scratch).messages.into_iter().map(|message| format!("{}|{}", message.source_id, message.text()));
    assert_eq!(Vec::from_iter(messages), ["same|one", "same#1|two"]);
}

#[test]
fn a_trailing_comma_fails_with_its_position() {
    let export = r#"{"conversationId":"c","messages":[{"isCreatedByUser":true,"text":"Hi"},]}"#;
    let Err(Error::NothingRead(report)) = Scratch::new().import_bytes(export) else { panic!("it was accepted") };
    assert_eq!(report.failures[0].offset, export.find(']').map(|at| at as u64));
    assert!(report.failures[0].cause.starts_with("broken JSON"), "{report:?}");
}
