//! Importing again, and undoing.

use chatmill::{Branches, Content, Import, ImportMode, Input, Policy, ReadOptions, Report, StoreError};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::exports::*;
use crate::support::{Scratch, warned};

fn revised(chat: Value, seconds_later: u64) -> Value {
    with(chat, json!({"update_time": START + seconds_later}))
}

fn grown() -> Value {
    with(chat("c", &[user("question c"), assistant("answer c"), user("more")]), json!({"title": "Renamed"}))
}

fn rich() -> Value {
    let thoughts = message("assistant", json!({"content_type": "thoughts", "thoughts": [{"content": "hmm"}]}));
    let nodes = [
        ("q", "root", user("ask")),
        ("old", "q", assistant("abandoned")),
        ("t", "q", thoughts),
        ("r", "t", says("tool", "42")),
        ("a", "r", assistant("reply")),
    ];
    tree("c", &nodes, "a")
}

fn narrow() -> ReadOptions {
    ReadOptions {
        policy: Policy { branches: Branches::Current, drop: vec![Content::Reasoning, Content::Tools] },
        ..ReadOptions::default()
    }
}

fn import_as(scratch: &Scratch, export: &Value, mode: ImportMode) -> Report {
    scratch.import_with(export.to_string(), ReadOptions::default(), mode).unwrap()
}

#[test]
fn the_same_export_twice_adds_nothing_even_if_its_update_time_moved() {
    let scratch = Scratch::with(&json!([rich(), simple("d"), simple("d")]));
    let report = scratch.import(&json!([revised(rich(), 99), simple("d")]));
    assert_eq!((report.chats.unchanged, report.chats.total(), report.warnings.len()), (2, 2, 0));
    assert_eq!(scratch.store.stats().unwrap().revisions, 2);
}

#[test]
fn a_later_export_keeps_the_id_and_the_earlier_state_stays_readable() {
    let scratch = Scratch::with(&simple("c"));
    let id = scratch.id_of("c");
    assert_eq!(scratch.import(&grown()).chats.updated, 1);
    assert_eq!(scratch.query("SELECT id, title FROM chats"), [format!("{id}|Renamed")]);
    assert_eq!(scratch.transcript().len(), 3);
    let history = scratch.store.history(id).unwrap();
    let earlier = scratch.store.chat_at(id, history[1].id).unwrap().chat;
    assert_eq!((history.len(), earlier.title.as_deref(), earlier.transcript().count()), (2, Some("Title c"), 2));
}

#[test]
fn an_older_export_does_not_move_a_chat_backwards() {
    // Also when the source forgot to move its update time.
    for newer in [grown(), revised(grown(), 2)] {
        let scratch = Scratch::with(&newer);
        let report = scratch.import(&simple("c"));
        assert_eq!((report.chats.unchanged, warned(&report, "store_has_more")), (1, 1));
        assert_eq!(scratch.contents(), Scratch::with(&newer).contents());
    }
}

#[test]
fn a_blank_never_hides_stored_text() {
    let scratch = Scratch::with(&simple("c"));
    scratch.import(&with(chat("c", &[user("edited"), assistant(""), user("more")]), json!({"title": ""})));
    assert_eq!(scratch.transcript(), ["user|edited", "assistant|answer c", "user|more"]);
    assert_eq!(scratch.query("SELECT title FROM chats"), ["Title c"]);
    assert_eq!(scratch.import(&revised(chat("c", &[user("")]), 99)).chats.empty, 1);
    assert_eq!(scratch.transcript().len(), 3);

    let upload = |text: &str| {
        let attachments = json!({"attachments": [{"file_name": "a.txt", "extracted_content": text}]});
        claude_chat("k", &[with(claude_says("m", "human", 0, "see"), attachments)])
    };
    let scratch = Scratch::with(&upload("contents"));
    scratch.import(&upload(""));
    assert_eq!(scratch.parts("attachment"), ["contents"]);
}

#[test]
fn messages_that_share_an_id_stay_apart() {
    let thinking = json!([{"type": "thinking", "thinking": "hmm"}, {"type": "text", "text": "reply"}]);
    let state = claude_chat("c", &[claude_says("m", "human", 0, "ask"), claude_message("m", "assistant", 1, thinking)]);
    let (scratch, renamed) = (Scratch::with(&state), with(state, json!({"name": "Renamed"})));
    scratch.import(&renamed);
    assert_eq!(scratch.contents(), Scratch::with(&renamed).contents());
}

#[test]
fn what_a_newer_export_omits_stays_reachable() {
    let scratch = Scratch::with(&rich());
    let slim = tree("c", &[("q", "root", user("ask")), ("a", "q", assistant("reply")), ("n", "a", user("next"))], "n");
    scratch.import(&revised(slim, 99));
    assert_eq!(scratch.transcript(), ["user|ask", "assistant|reply", "user|next"]);
    assert_eq!(
        scratch.query("SELECT text, on_current_branch FROM parts"),
        ["ask|1", "hmm|1", "42|1", "reply|1", "next|1", "abandoned|0"]
    );
}

#[test]
fn a_wider_policy_adds_and_a_narrower_one_removes_nothing_and_says_so() {
    let scratch = Scratch::new();
    let import = |options| scratch.import_with(rich().to_string(), options, ImportMode::default()).unwrap();
    let report = import(narrow());
    assert_eq!(["dropped_branches", "dropped_reasoning", "dropped_tools"].map(|kind| warned(&report, kind)), [1, 1, 1]);
    assert_eq!(scratch.query("SELECT text FROM parts"), ["ask", "reply"]);
    assert_eq!(import(ReadOptions::default()).chats.updated, 1);
    let report = import(narrow());
    assert_eq!((report.chats.unchanged, warned(&report, "store_has_more")), (1, 1));
    assert_eq!(scratch.contents(), Scratch::with(&rich()).contents());
}

#[test]
fn copies_and_other_accounts_are_chats_of_their_own() {
    let scratch = Scratch::with(&simple("c"));
    let work = ImportMode { account: Some("work".into()), ..ImportMode::default() };
    for mode in [ImportMode { copy: true, ..ImportMode::default() }, work.clone()] {
        assert_eq!(import_as(&scratch, &simple("c"), mode).chats.added, 1);
    }
    assert_eq!(import_as(&scratch, &simple("c"), work).chats.unchanged, 1);
    scratch.import(&grown());
    assert_eq!(
        scratch.query("SELECT id, account, title FROM chats"),
        ["1|NULL|Renamed", "2|NULL|Title c", "3|work|Title c"]
    );
}

#[test]
fn ids_are_never_reused() {
    let scratch = Scratch::new();
    let first = scratch.import(&simple("a")).import_id.unwrap();
    let ids = || scratch.query("SELECT chat_id, min(message_id) FROM parts");
    assert_eq!((ids(), scratch.store.undo(first).unwrap().removed), (vec!["1|1".to_owned()], 1));
    assert!(scratch.import(&simple("b")).import_id.unwrap() > first);
    assert_eq!(ids(), ["2|3"]);
    assert!(matches!(scratch.store.undo(first), Err(StoreError::NoSuchImport(_))));
}

/// One of many states of a chat: longer or shorter, with blanks, edits and omissions, and often tied in time.
pub fn any_state(rng: &mut Rng, id: &str) -> Value {
    let keys = ["root", "m0", "m1", "m2", "m3", "m4"];
    let (mut nodes, mut last) = (Vec::new(), "root");
    for (index, key) in keys.iter().enumerate().skip(1).take(rng.usize(1..6)) {
        let text = [format!("{id} {key}"), format!("{id} {key} edited"), String::new()]
            [rng.usize(..5).saturating_sub(2)]
        .clone();
        if rng.u8(..6) > 0 {
            nodes.push((*key, last, says(["assistant", "user", "tool"][index % 3], &text)));
            last = if rng.u8(..6) > 0 { key } else { last };
        }
    }
    with(revised(tree(id, &nodes, last), rng.u64(..3)), json!({"title": (["", "One", "Two"][rng.usize(..3)])}))
}

#[test]
fn any_order_of_imports_and_undos_equals_the_surviving_imports_alone() {
    for seed in 0..25 {
        let mut rng = Rng::with_seed(seed);
        let scratch = Scratch::new();
        let mut surviving = Vec::new();
        for _ in 0..12 {
            if !surviving.is_empty() && rng.u8(..3) == 0 {
                let (id, _, _) = surviving.remove(rng.usize(..surviving.len()));
                scratch.store.undo(id).unwrap();
            } else {
                let export =
                    Value::from_iter(["a", "b", "c"].iter().take(rng.usize(1..4)).map(|id| any_state(&mut rng, id)))
                        .to_string();
                let options = if rng.u8(..4) == 0 { narrow() } else { ReadOptions::default() };
                let preview = Import::new([Input::reader("export", export.as_bytes())])
                    .options(options.clone())
                    .dry_run(Some(&scratch.store));
                let report = scratch.import_with(&export, options.clone(), ImportMode::default()).unwrap();
                let preview = preview.unwrap();
                assert_eq!((preview.chats, preview.warnings), (report.chats, report.warnings), "seed {seed}");
                surviving.push((report.import_id.unwrap(), export, options));
            }
            assert_eq!(scratch.store.check().unwrap(), [""; 0], "seed {seed}");
        }
        let (replayed, current) = (Scratch::new(), scratch.contents());
        for (_, export, options) in surviving {
            let alone = Scratch::new();
            for store in [&replayed, &alone] {
                store.import_with(&export, options.clone(), ImportMode::default()).unwrap();
            }
            // Whatever message had text in any surviving import still has some.
            for chat in alone.contents().0 {
                let now = current.0.iter().find(|now| now.source_id == chat.source_id).unwrap();
                for message in chat.messages.iter().filter(|message| !message.parts.is_empty()) {
                    assert!(
                        now.messages.iter().any(|m| m.source_id == message.source_id && !m.parts.is_empty()),
                        "seed {seed}"
                    );
                }
            }
        }
        assert_eq!(current, replayed.contents(), "seed {seed}");
        assert_eq!(scratch.store.stats().unwrap().revisions, replayed.store.stats().unwrap().revisions, "seed {seed}");
    }
}
