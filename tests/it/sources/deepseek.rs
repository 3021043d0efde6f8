//! DeepSeek's exports.

use chatmill::Error;
use serde_json::json;

use super::{START, attached_bytes, collapsed, image, imported, json_of, only_chat, other_branches};
use crate::support::archives::{entry, zip};
use crate::support::{Scratch, warned};

const SESSION: &str = "deepseek/v3/chat_sessions/shapes.json";

#[test]
fn the_old_layout_ends_at_the_highest_id_whatever_the_times_say() {
    let (scratch, report) = imported("deepseek/old");
    assert_eq!(
        scratch.query("SELECT role, text, model FROM transcript"),
        [
            "user|How hot for green tea?|NULL",
            "assistant|80 °C. [example.org](https://example.org/tea)|deepseek-reasoner"
        ]
    );
    let chat = only_chat(&scratch);
    assert_eq!(
        collapsed(&chat),
        ["tool_result|search|Tea\nhttps://example.org/tea\nCooler water.", "reasoning||Not boiling.", "citation|Tea|"]
    );
    assert_eq!(other_branches(&chat), ["How hot for tea?", "Boiling."]);
    assert_eq!((chat.title.as_deref(), chat.created_at), (Some("绿茶"), Some(START - 8 * 3_600_000)));
    assert_eq!((report.entries.no_content, report.warnings.len()), (1, 0));
}

#[test]
fn version_3_has_its_leaf_tools_and_images() {
    let (scratch, report) = imported("deepseek/v3");
    assert_eq!(
        scratch.transcript(),
        ["user|**Image:** dot.svg\n\n**Attachment:** notes.pdf\n\nWhich shape?", "assistant|A circle."]
    );
    let chat = only_chat(&scratch);
    assert_eq!(
        collapsed(&chat),
        [
            "reasoning||It is round.",
            "tool_call|search|round shapes",
            "tool_result|open page|Round\nhttps://example.org/round",
            "context|notice|Check important facts."
        ]
    );
    assert_eq!((chat.title, chat.starred), (None, true));
    assert_eq!(
        scratch.query("SELECT kind, text FROM parts WHERE NOT on_current_branch"),
        ["context|The server is busy."]
    );
    assert_eq!((attached_bytes(&scratch), report.files.missing), (vec![image()], 1));
}

#[test]
fn without_a_current_message_the_highest_id_is_and_an_unknown_fragment_is_counted() {
    let mut session = json_of(SESSION);
    session["current_message_id"] = json!(null);
    session["messages"][2]["fragments"] = json!([{"type": "RESPONSE", "content": "A dot."}, {"type": "DRAW", "x": 1}]);
    let scratch = Scratch::new();
    assert_eq!(warned(&scratch.import(&session), "unknown_content"), 1);
    assert_eq!(scratch.transcript()[1], "assistant|A dot.");
    assert_eq!(scratch.parts("unknown"), [r#"{"type":"DRAW","x":1}"#]);
}

#[test]
fn an_unknown_version_is_named() {
    let export = zip(&[entry("manifest.json", r#"{"export_format_version": 4}"#), entry("chats/a.bin", "?")]);
    let Err(Error::NothingRead(report)) = Scratch::new().import_bytes(export) else { panic!("it was accepted") };
    assert!(report.failures[0].file.ends_with("manifest.json"), "{report:?}");
    assert!(report.failures[0].cause.contains("version 4"), "{report:?}");
}

#[test]
fn a_chat_that_the_index_lists_and_the_export_lacks_is_a_failure() {
    let listed = |id: &str| json!({"id": id, "message_count": 3, "inserted_at": "2026-03-01T10:00:00Z"});
    let export = zip(&[
        entry("chat_sessions/shapes.json", json_of(SESSION).to_string()),
        entry("chat_session_index.json", json!([listed("shapes"), listed("lost")]).to_string()),
    ]);
    let report = Scratch::new().import_bytes(export).unwrap();
    assert_eq!((report.chats.added, report.failure_count), (1, 1));
    assert!(report.failures[0].cause.contains("lost.json"), "{report:?}");
}
