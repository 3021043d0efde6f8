//! The Claude reader. Most cases are faults that other importers have had.

use chatmill::{Filter, Page};
use serde_json::{Value, json};

use crate::support::archives::{entry, zip};
use crate::support::exports::*;
use crate::support::{Scratch, warned};

const ROOT: &str = "00000000-0000-4000-8000-000000000000";
const PLACEHOLDER: &str = "\n```\nThis block is not supported on your current device yet.\n```\n";

fn under(parent: &str, message: Value) -> Value {
    with(message, json!({"parent_message_uuid": parent}))
}

fn answering(blocks: Value) -> Value {
    claude_chat("c", &[claude_message("m", "assistant", 0, blocks)])
}

fn tool(name: &str, input: Value) -> Value {
    json!({"type": "tool_use", "name": name, "input": input})
}

fn flat(text: &str) -> Scratch {
    Scratch::with(&claude_chat("c", &[json!({"uuid": "m", "sender": "assistant", "text": text})]))
}

#[test]
fn each_element_is_a_chat_and_no_other_file_is_needed() {
    let chats: Vec<Value> = ["a", "b"].map(|id| claude_chat(id, &[claude_says("m", "human", 1, id)])).into();
    let scratch = Scratch::new();
    scratch.import_bytes(zip(&[entry("conversations.json", json!(chats).to_string())])).unwrap();
    assert_eq!(
        scratch.query("SELECT source, title, created_at, updated_at FROM chats"),
        ["claude|Title a|1772359140000|1772359201000", "claude|Title b|1772359140000|1772359201000"]
    );
}

#[test]
fn without_parents_messages_sort_stably_by_time() {
    let messages = [
        claude_says("z", "human", 9, "later"),
        claude_says("y", "human", 1, "ask"),
        claude_says("x", "assistant", 1, "reply"),
    ];
    assert_eq!(Scratch::with(&claude_chat("c", &messages)).transcript(), ["user|ask", "assistant|reply", "user|later"]);
}

#[test]
fn with_parents_the_newest_leaf_is_current_unless_the_chat_names_one() {
    let chat = claude_chat(
        "c",
        &[
            under("q2", claude_says("a2", "assistant", 5, "new answer")),
            under(ROOT, claude_says("q1", "human", 1, "typo")),
            under(ROOT, claude_says("q2", "human", 5, "fixed")),
            under("q1", claude_says("a1", "assistant", 2, "old answer")),
        ],
    );
    let scratch = Scratch::with(&chat);
    assert_eq!(scratch.transcript(), ["user|fixed", "assistant|new answer"]);
    assert_eq!(scratch.query("SELECT text FROM parts WHERE NOT on_current_branch"), ["typo", "old answer"]);

    let saved = Scratch::with(&with(chat, json!({"current_leaf_message_uuid": "a1", "model": "claude-x"})));
    assert_eq!(saved.query("SELECT text, model FROM transcript"), ["typo|NULL", "old answer|claude-x"]);
}

#[test]
fn blocks_outrank_the_flat_text() {
    let blocks = json!([
        {"type": "thinking", "thinking": "private"},
        {"type": "thinking", "thinking": "", "summaries": [{"summary": "gist"}]},
        {"type": "text", "text": "Looking."},
        tool("web_search", json!({"query": "é"})),
        {"type": "tool_result", "content": [{"type": "knowledge", "title": "T", "url": "https://example.org", "text": "found"}]},
        {"type": "token_budget"},
        {"type": "flag", "flag": "care"},
        {"type": "voice_note", "title": "Note", "text": "Spoken."},
        {"type": "text", "text": "Done.", "citations": [{"details": {"url": "https://example.org"}}]},
        {"type": "new_thing", "n": 1},
    ]);
    let message = with(
        claude_message("m", "assistant", 0, blocks),
        json!({"text": format!("private Looking.{PLACEHOLDER}Done.")}),
    );
    let scratch = Scratch::new();
    assert_eq!(warned(&scratch.import(&claude_chat("c", &[message])), "unknown_content"), 1);
    assert_eq!(
        scratch.transcript(),
        ["assistant|Looking.\n\nSpoken.\n\nDone.\n\n**Source:** [https://example.org](https://example.org)"]
    );
    assert_eq!(scratch.parts("reasoning"), ["private", "gist"]);
    assert_eq!(scratch.parts("tool_call"), [r#"{"query":"é"}"#]);
    assert_eq!(scratch.parts("tool_result"), ["T\nhttps://example.org\nfound"]);
    assert_eq!(scratch.parts("unknown"), [r#"{"n":1,"type":"new_thing"}"#]);
}

#[test]
fn injected_prompts_are_not_the_users_words() {
    let blocks =
        json!([{"type": "injected_prompt_block", "prompt": "Today is Monday"}, {"type": "text", "text": "Hi"}]);
    let scratch = Scratch::with(&claude_chat("c", &[claude_message("m", "human", 0, blocks)]));
    assert_eq!(
        (scratch.transcript(), scratch.parts("context")),
        (vec!["user|Hi".into()], vec!["Today is Monday".into()])
    );
}

#[test]
fn a_turn_of_only_tool_traffic_is_kept() {
    let scratch = Scratch::with(&answering(json!([tool("repl", json!({})), {"type": "tool_result", "content": "4"}])));
    assert_eq!(scratch.query("SELECT kind, text, on_current_branch FROM parts"), ["tool_call|{}|1", "tool_result|4|1"]);
}

#[test]
fn attachments_keep_their_text_and_blank_chats_are_counted() {
    let files = json!({
        "attachments": [{"file_name": "", "file_type": "txt", "extracted_content": "pasted ``` text"}],
        "files": [{"file_name": ""}, {"file_name": "photo.png"}],
    });
    let scratch = Scratch::new();
    let report = scratch.import(&json!([
        claude_chat("kept", &[with(claude_message("m", "human", 0, json!([])), files)]),
        claude_chat("none", &[]),
        claude_chat("blank block", &[claude_says("m", "human", 0, " ")]),
        claude_chat("no blocks", &[claude_message("m", "human", 0, json!([]))]),
    ]));
    assert_eq!((report.chats.added, report.chats.empty, report.files.missing), (1, 3, 1));
    assert_eq!(
        scratch.transcript(),
        ["user|**Attachment**\n\n````\npasted ``` text\n````\n\n**Attachment:** photo.png"]
    );
}

#[test]
fn artifact_updates_replay_along_their_own_branch() {
    let update = |old: &str, new: &str| {
        tool("artifacts", json!({"id": "a", "command": "update", "old_str": old, "new_str": new}))
    };
    let create = json!({"id": "a", "command": "create", "title": "Poem", "type": "text/markdown", "language": null, "content": "red red"});
    let rewrite = tool("artifacts", json!({"id": "a", "command": "rewrite", "content": "anew"}));
    let scratch = Scratch::with(&claude_chat(
        "c",
        &[
            under(ROOT, claude_message("m1", "assistant", 1, json!([tool("artifacts", create)]))),
            under("m1", claude_message("m2", "assistant", 2, json!([update("red", "old")]))),
            under("m1", claude_message("m3", "assistant", 3, json!([update("red", "blue"), update("red", "sky")]))),
            under("m3", claude_message("m4", "assistant", 4, json!([rewrite]))),
        ],
    ));
    assert_eq!(
        scratch.query("SELECT name, media_type, text, on_current_branch FROM parts WHERE kind = 'artifact'"),
        ["Poem|markdown|red red|1", "Poem|markdown|blue sky|1", "Poem|markdown|anew|1", "Poem|markdown|old red|0"]
    );
}

#[test]
fn created_files_are_artifacts_in_their_final_state() {
    let scratch = Scratch::with(&answering(json!([
        tool("create_file", json!({"path": "/out/run.py", "file_text": "x = 1\n"})),
        tool("str_replace", json!({"path": "/out/run.py", "old_str": "1", "new_str": "2"})),
    ])));
    assert_eq!(scratch.transcript(), ["assistant|**Artifact:** run.py\n\n```py\nx = 2\n```"]);
}

#[test]
fn inline_markup_and_placeholders_leave_the_prose() {
    let scratch = flat(
        "Here.\n\n<antThinking>plan</antThinking>\n\n\
         <antArtifact identifier=\"i\" type=\"text/html\" title=\"a > b\">\n<p>Hi</p>\n</antArtifact>\n\nDone.",
    );
    assert_eq!(scratch.transcript(), ["assistant|Here.\n\n**Artifact:** a \\> b\n\n```html\n<p>Hi</p>\n```\n\nDone."]);
    assert_eq!(scratch.parts("reasoning"), ["plan"]);
    let placeholders =
        format!("One.{PLACEHOLDER}Two.\n```\nViewing artifacts created via a preview is not supported.\n```");
    assert_eq!(flat(&placeholders).transcript(), ["assistant|One.\n\nTwo."]);
    assert_eq!(
        flat("The <antThinking> tag, and <antenna>.\n").transcript(),
        ["assistant|The <antThinking> tag, and <antenna>.\n"]
    );
}

#[test]
fn projects_and_memories_are_documents_in_either_layout() {
    let project = json!({"uuid": "p", "name": "Bread", "prompt_template": "Use grams", "creator": {"full_name": "PRIVATE"},
                         "docs": [{"uuid": "d", "filename": "rye.md", "content": "80% water"}]});
    let memories =
        json!({"conversations_memory": "Bakes", "project_memories": {"p": "Likes rye"}, "account_uuid": "PRIVATE"});
    let chats =
        entry("conversations.json", json!([claude_chat("c", &[claude_says("m", "human", 0, "hi")])]).to_string());
    let layouts = [
        [
            entry("projects.json", json!([project]).to_string()),
            entry("memories.json", json!([memories]).to_string()),
            chats.clone(),
        ],
        [entry("projects/p.json", project.to_string()), entry("memories.json", memories.to_string()), chats],
    ];
    for layout in layouts {
        let scratch = Scratch::new();
        let report = scratch.import_bytes(zip(&layout)).unwrap();
        assert_eq!((report.chats.total(), report.documents.added), (1, 2));
        assert_eq!(
            scratch.query("SELECT title, name, text FROM documents"),
            [
                "Bread|Instructions|Use grams",
                "Bread|rye.md|80% water",
                "Memories|Memory of conversations|Bakes",
                "Memories|Memory of project p|Likes rye"
            ]
        );
        // The export does not say which project a chat is in, so none is guessed.
        assert_eq!(scratch.query("SELECT source_id, project FROM chats"), ["c|NULL"]);
        assert_eq!(
            scratch.store.list(&Filter { documents: Some(true), ..Filter::default() }, Page::ALL).unwrap().len(),
            2
        );
        assert!(!scratch.holds("PRIVATE"));
    }
}

#[test]
fn the_manifest_is_explained_alone_and_harmless_beside_its_zips() {
    let scratch = Scratch::new();
    let part = |name: &str| json!({"filename": name, "export_url": "https://example.org/ONE-TIME"});
    let manifest = scratch.write(
        "manifest-1.json",
        json!({"data_files": [part("conversations-000.zip"), part("light_metadata-000.zip")]}).to_string(),
    );
    let error = scratch.import_paths(&[&manifest]).unwrap_err().to_string();
    assert!(
        error.contains("conversations-000.zip, light_metadata-000.zip") && error.contains("download the zips"),
        "{error}"
    );

    let chats = json!([claude_chat("c", &[claude_says("m", "human", 0, "hi")])]).to_string();
    let chats = scratch.write("conversations-000.zip", zip(&[entry("conversations.json", chats)]));
    let metadata =
        scratch.write("light_metadata-000.zip", zip(&[entry("users.json", "[{}]"), entry("other.json", "[{}]")]));
    assert_eq!(warned(&scratch.import_paths(&[&manifest, &chats]).unwrap(), "missing_parts"), 1);
    let report = scratch.import_paths(&[&manifest, &chats, &metadata]).unwrap();
    assert!(report.is_complete() && report.warnings.is_empty(), "{report:?}");
    assert!(!scratch.holds("ONE-TIME"));
}
