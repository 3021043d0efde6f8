//! Grok's export.

use serde_json::json;

use super::{START, attached_bytes, collapsed, image, imported, json_of, only_chat, other_branches};
use crate::support::archives::{entry, zip};
use crate::support::{Scratch, warned};

const OLD: &str = "grok/2025/prod-grok-backend.json";

#[test]
fn the_2025_layout_takes_the_model_from_the_prompt() {
    let (scratch, _) = imported(OLD);
    assert_eq!(
        scratch.query("SELECT role, text, model, created_at - 1772359200000 FROM transcript"),
        ["user|How far is the Moon?|NULL|0", "assistant|About 384,400 km.|grok-3|1000"]
    );
    assert_eq!(scratch.query("SELECT source_id, title FROM chats"), ["moon|Moon"]);
}

#[test]
fn the_2026_layout_has_its_leaf_cards_artifacts_and_files() {
    let (scratch, report) = imported("grok/2026");
    assert_eq!(
        scratch.transcript(),
        [
            "user|What is this?\n\n**Attachment**",
            "assistant|A comet. [example.org](https://example.org/comets) Plot it:\n\n\
             **Artifact:** orbit.py\n\n```python\nprint(76)\n```\n\n**Image**",
        ]
    );
    let chat = only_chat(&scratch);
    assert_eq!(
        collapsed(&chat),
        [
            "reasoning||Looking it up",
            "tool_result|search|Comets\nhttps://example.org/comets\nIce and dust.",
            "citation||"
        ]
    );
    let facts: Vec<_> = chat.messages.iter().map(|message| (message.created_at, message.model.as_deref())).collect();
    assert_eq!(
        facts,
        [(Some(START), None), (Some(START + 1000), Some("grok-4")), (Some(START + 2000), Some("grok-3"))]
    );
    assert_eq!(other_branches(&chat), ["A star."]);
    assert_eq!(attached_bytes(&scratch), [image()]);
    assert_eq!((report.entries.no_content, report.files.missing, warned(&report, "dangling_parent")), (2, 1, 0));
}

#[test]
fn an_asset_behind_a_doubled_slash_is_a_file_even_if_it_holds_chats() {
    let export = json_of(OLD).to_string();
    let entries = [entry("u/prod-grok-backend.json", &export), entry("u/prod-mc-asset-server//id-1/content", &export)];
    let scratch = Scratch::new();
    assert_eq!(scratch.import_bytes(zip(&entries)).unwrap().chats.total(), 1);
    assert_eq!(scratch.file("id-1"), export.as_bytes());
}

#[test]
fn chats_are_found_behind_other_lists_and_an_unknown_card_is_counted() {
    let mut chats = json_of(OLD)["conversations"].take();
    let answer = &mut chats[0]["responses"][1]["response"];
    answer["message"] = json!("See<grok:render card_id=\"c\" card_type=\"chart_card\"></grok:render> this.");
    answer["card_attachments_json"] = json!([r#"{"id": "c", "points": [1]}"#]);
    let export = format!(r#"{{"media_posts": {}, "conversations": {chats}, "tasks": []}}"#, json!(vec!["post"; 9000]));
    let scratch = Scratch::new();
    assert_eq!(warned(&scratch.import_bytes(export).unwrap(), "unknown_content"), 1);
    assert_eq!(scratch.transcript()[1], "assistant|See this.");
    assert_eq!(scratch.parts("unknown"), [r#"{"id":"c","points":[1]}"#]);
}
