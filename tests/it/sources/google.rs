//! Gemini in Workspace and AI Studio.

use chatmill::Report;
use serde_json::{Value, json};

use super::{START, attached_bytes, collapsed, image, imported, is_stored, json_of, only_chat, other_branches};
use crate::support::{Scratch, warned};

const WORKSPACE: &str = "gemini-workspace/conversation_1772359200.txt";

/// An AI Studio prompt without times, whose turns alternate.
fn prompt(texts: &[&str]) -> Value {
    let chunk = |(n, text): (usize, &&str)| json!({"role": if n % 2 == 0 { "user" } else { "model" }, "text": text});
    json!({"runSettings": {}, "chunkedPrompt": {"chunks": Vec::from_iter(texts.iter().enumerate().map(chunk))}})
}

fn import_as(scratch: &Scratch, name: &str, file: &Value) -> Report {
    scratch.import_paths(&[scratch.write(name, file.to_string())]).unwrap()
}

#[test]
fn workspace_takes_the_system_for_the_assistant() {
    let (scratch, _) = imported(WORKSPACE);
    assert_eq!(
        scratch.query("SELECT role, text, model FROM transcript"),
        [
            "user|Shorten my note.|NULL",
            "assistant|Here it is, shorter.\n\nLunch is at noon.\n\n**Source:** [Note](https://example.org/note)|NULL"
        ]
    );
    let chat = only_chat(&scratch);
    assert_eq!(collapsed(&chat), ["reasoning||Trimming\n\nDrop the greeting."]);
    assert_eq!((chat.title.as_deref(), chat.created_at), (Some("Shorter note"), Some(START)));
}

#[test]
fn a_grown_workspace_chat_updates_under_any_file_name_and_unknown_turns_are_counted() {
    let (scratch, _) = imported(WORKSPACE);
    let mut grown = json_of(WORKSPACE);
    grown["last_modification_time"] = json!("2026-03-02T00:00:00+00:00");
    let turns = [
        json!({"user_turn": {"prompt": "Again."}}),
        json!({"tool_turn": 1}),
        json!({"system_turn": {"text": [{"chart": 2}]}}),
    ];
    grown["conversation_turns"].as_array_mut().unwrap().extend(turns);
    let report = scratch.import(&grown);
    assert_eq!((report.chats.updated, warned(&report, "unknown_content")), (1, 2));
    assert_eq!(scratch.transcript()[2], "user|Again.");

    grown["conversation_turns"][0]["user_turn"]["prompt"] = json!("Another chat of the same instant.");
    assert_eq!(scratch.import(&grown).chats.added, 1);
}

#[test]
fn ai_studio_is_titled_by_its_file_and_keeps_drive_files_as_reported_references() {
    let (scratch, report) = imported("aistudio");
    assert_eq!(
        scratch.query("SELECT role, text, model FROM transcript"),
        [
            "user|**Attachment:** [https://drive.google.com/open?id=drive-1](https://drive.google.com/open?id=drive-1)\n\n\
             **Image**\n\nHow many rings?|NULL",
            "assistant|One ring.\n\n**Source:** [Rings](https://example.org/rings)|gemini-2.5-pro",
        ]
    );
    let chat = only_chat(&scratch);
    assert_eq!(
        collapsed(&chat),
        ["context|system|Count with code.", "reasoning||Count them.", "tool_call|code|print(1)", "tool_result|code|1"]
    );
    assert_eq!((chat.title.as_deref(), chat.created_at), (Some("Counting rings"), Some(START)));
    assert_eq!((warned(&report, "missing_attachments"), attached_bytes(&scratch)), (1, vec![image()]));
}

#[test]
fn a_key_in_the_settings_is_neither_stored_nor_reported() {
    let key = ["AI", "za", &"x7Q".repeat(12)].concat();
    let settings =
        json!({"model": "models/gemini-3", "networkAllowlistRules": [{"header": key, "pad": "x".repeat(100_000)}]});
    let file =
        format!(r#"{{"runSettings": {settings}, "chunkedPrompt": {}}}"#, prompt(&["Hi", "Hello"])["chunkedPrompt"]);
    let scratch = Scratch::new();
    scratch.write("drive/Agent", &file);
    scratch.write("drive/Cut off", &file[..file.len() / 2]);
    scratch.write("drive/Picture", json!({"runSettings": settings, "imagenPrompt": {}}).to_string());
    let report = scratch.import_paths(&[scratch.path("drive")]).unwrap();
    assert_eq!((report.chats.added, report.chats.failed, warned(&report, "unsupported_content")), (1, 1, 1));
    assert!(is_stored(&scratch, "gemini-3") && !is_stored(&scratch, &key) && !format!("{report:?}").contains(&key));
}

#[test]
fn a_grown_file_updates_its_chat_and_an_edited_turn_stays_as_a_branch() {
    let (scratch, long) = (Scratch::new(), "A telling answer. ".repeat(20));
    import_as(&scratch, "Plan", &prompt(&["Hi", &long]));
    assert_eq!(import_as(&scratch, "Plan", &prompt(&["Hi", &long, "More", "First"])).chats.updated, 1);
    assert_eq!(import_as(&scratch, "Plan.json", &prompt(&["Hi", &long, "More", "Second"])).chats.updated, 1);
    assert_eq!(scratch.transcript()[2..], ["user|More", "assistant|Second"]);
    assert_eq!(other_branches(&only_chat(&scratch)), ["First"]);
}

#[test]
fn chats_that_may_be_different_are_never_joined() {
    let long = "A telling answer. ".repeat(20);
    for (names, answer, is_branch) in [
        (["a/Greeting", "b/Greeting"], "Hello!", false),
        (["Plan", "Other plan"], &long, false),
        (["a/Copy of Plan", "b/Copy of Plan"], &long, false),
        (["a/Plan", "b/Plan"], &long, true),
    ] {
        let scratch = Scratch::new();
        for name in names {
            let mut file = prompt(&["Hi", answer, name]);
            if is_branch {
                file["chunkedPrompt"]["chunks"][1]["branchParent"] = json!({"promptId": "prompts/1"});
            }
            assert_eq!(import_as(&scratch, name, &file).chats.added, 1, "{name}");
            assert_eq!(import_as(&scratch, name, &file).chats.unchanged, 1, "{name}");
        }
    }
}

#[test]
fn parts_stand_in_for_missing_text_and_unknown_chunks_are_counted() {
    let mut file = prompt(&[]);
    file["chunkedPrompt"]["chunks"] = json!([
        {"role": "user", "text": "", "tokenCount": 0},
        {"role": "user", "scentSample": {"id": 1}},
        {"role": "model", "text": "", "errorMessage": "Quota reached."},
        {"role": "model", "parts": [{"text": "Two"}, {"text": " "}, {"text": "words"}, {"inlineData": {"mimeType": "image/png", "data": "AQID"}}]},
    ]);
    let scratch = Scratch::new();
    assert_eq!(warned(&import_as(&scratch, "Odd", &file), "unknown_content"), 1);
    assert_eq!(scratch.transcript(), ["assistant|Two words\n\n**Image**"]);
    assert_eq!(
        collapsed(&only_chat(&scratch)),
        [r#"unknown|scentSample|{"role":"user","scentSample":{"id":1}}"#, "context|error|Quota reached."]
    );
}
