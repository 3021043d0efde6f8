//! Erasing chats.

use chatmill::{ChatId, Filter, ImportMode, ReadOptions, StoreError};
use serde_json::{Value, json};

use crate::attachments::showing;
use crate::support::Scratch;
use crate::support::archives::{entry, zip};
use crate::support::exports::*;

fn by_ids(ids: &[ChatId]) -> Filter {
    Filter { ids: ids.to_vec(), ..Filter::default() }
}

#[test]
fn text_is_gone_from_the_file_and_its_log_however_the_pages_were_shuffled() {
    let mut rng = fastrand::Rng::with_seed(1);
    let scratch = Scratch::new();
    let mark = |n: usize| format!("MARK{n:03}!");
    let mut state = |n: usize| {
        let messages: Vec<Value> = (0..rng.usize(1..6)).map(|_| user(&mark(n).repeat(1 << rng.usize(..13)))).collect();
        with(chat(&n.to_string(), &messages), json!({"title": mark(n)}))
    };
    // Growing, merging and undoing move rows from page to page, which can leave stale copies behind.
    let imports: Vec<_> =
        [1, 2, 3, 5].map(|step| scratch.import(&Value::from_iter((0..150).step_by(step).map(&mut state)))).into();
    scratch.store.undo(imports[1].import_id.unwrap()).unwrap();

    let mut left: Vec<usize> = (0..150).collect();
    rng.shuffle(&mut left);
    for doomed in left.chunks(30) {
        assert!(scratch.holds(&mark(doomed[0])));
        let ids: Vec<ChatId> = doomed.iter().map(|n| scratch.id_of(&n.to_string())).collect();
        assert_eq!(scratch.store.remove(&by_ids(&ids)).unwrap().chats, 30);
        assert_eq!(doomed.iter().find(|n| scratch.holds(&mark(**n))), None);
        assert_eq!(scratch.store.check().unwrap(), [""; 0]);
    }
}

#[test]
fn a_removed_chat_and_its_own_files_stay_out_until_restored() {
    let export = |later: &[&str]| {
        let chats = json!([
            showing("gone", &[&["file-own", "file-shared"], later].concat()),
            showing("kept", &["file-shared"])
        ]);
        let mut entries = vec![entry("file-own.dat", "OWN BYTES"), entry("file-shared.dat", "shared bytes")];
        entries.extend(later.iter().map(|id| entry(&format!("{id}.dat"), "LATER BYTES")));
        zip(&[entries, vec![entry("conversations.json", chats.to_string())]].concat())
    };
    let scratch = Scratch::new();
    scratch.import_bytes(export(&[])).unwrap();
    let (id, before) = (scratch.id_of("gone"), scratch.contents());
    assert_eq!(scratch.store.remove(&by_ids(&[id])).unwrap().files, 1);

    let report = scratch.import_bytes(export(&["file-later"])).unwrap();
    assert_eq!((report.chats.suppressed, report.chats.unchanged), (1, 1));
    assert!(!scratch.holds("OWN BYTES") && !scratch.holds("Title gone") && !scratch.holds("LATER BYTES"));
    assert_eq!((scratch.store.files().unwrap().len(), &*scratch.file("file-shared")), (1, &b"shared bytes"[..]));

    let restore = ImportMode { restore: true, ..ImportMode::default() };
    let restored = scratch.import_with(export(&[]), ReadOptions::default(), restore).unwrap();
    assert_eq!((restored.chats.added, scratch.id_of("gone"), scratch.contents()), (1, id, before));
    scratch.store.undo(restored.import_id.unwrap()).unwrap();
    assert_eq!(scratch.import_bytes(export(&[])).unwrap().chats.suppressed, 1);
}

#[test]
fn a_filter_selects_and_a_wrong_id_erases_nothing() {
    let scratch = Scratch::with(&json!([simple("a"), claude_chat("b", &[claude_says("m", "human", 0, "hi")])]));
    assert!(matches!(scratch.store.remove(&by_ids(&[ChatId(1), ChatId(9)])), Err(StoreError::NoSuchChat(ChatId(9)))));
    assert_eq!(scratch.run(&["remove"]).0, 2);
    assert_eq!(scratch.run_json(&["remove", "--source", "claude", "--dry-run"])["chats"], 1);
    assert_eq!(scratch.query("SELECT source_id FROM chats"), ["a", "b"]);
    assert_eq!(scratch.run_json(&["remove", "--source", "claude"])["chats"], 1);
    assert_eq!(scratch.query("SELECT source_id FROM chats"), ["a"]);
}
