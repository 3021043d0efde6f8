//! chatmill's own archive.

use chatmill::{ChatId, Convert, Destination, Edit, Export, Filter, Import, ImportMode, Input, Page, ReadOptions};
use fastrand::Rng;
use serde_json::{Value, json};

use crate::attachments::showing;
use crate::history::any_state;
use crate::support::archives::{entry, zip};
use crate::support::exports::*;
use crate::support::{Scratch, fixture};

fn archive(scratch: &Scratch, filter: Filter) -> Vec<u8> {
    let mut bytes = Vec::new();
    Export::new("chatmill")
        .select(filter, Page::ALL)
        .run(&scratch.store, Destination::stream("memory", &mut bytes))
        .unwrap();
    bytes
}

/// Everything that a user can see of a store, with its IDs, apart from the list of imports.
fn everything(scratch: &Scratch) -> impl PartialEq + std::fmt::Debug + use<> {
    let views = ["chats", "transcript", "parts", "documents"]
        .map(|view| scratch.query(&format!("SELECT * FROM {view} ORDER BY 1")));
    let details = |chat: chatmill::ChatSummary| {
        let history = scratch.store.history(chat.id).unwrap();
        let states: Vec<_> = history
            .iter()
            .map(|state| (state.revised_at, scratch.store.chat_at(chat.id, state.id).unwrap().chat))
            .collect();
        (chat.id, chat.tags, chat.project_name, states)
    };
    (
        views,
        Vec::from_iter(scratch.store.list(&Filter::default(), Page::ALL).unwrap().into_iter().map(details)),
        scratch.contents().1,
    )
}

fn only(id: ChatId) -> Filter {
    Filter { ids: vec![id], ..Filter::default() }
}

#[test]
fn a_store_with_any_history_comes_back_equal_and_a_second_time_changes_nothing() {
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let original = Scratch::with(&with(simple("kept"), json!({"gizmo_id": "g-p-1"})));
        for _ in 0..10 {
            let chats = original.store.list(&Filter::default(), Page::ALL).unwrap();
            let (any, imports) = (&chats[rng.usize(..chats.len())], original.store.imports().unwrap());
            match rng.u8(..8) {
                0 if imports.len() > 1 => drop(original.store.undo(imports[rng.usize(1..imports.len())].id).unwrap()),
                1 if any.source_id != "kept" => drop(original.store.remove(&only(any.id)).unwrap()),
                2 => {
                    let (title, project_name) =
                        (Some(format!("Own {}", rng.u8(..))), any.project.as_ref().map(|_| "Named".to_owned()));
                    let edit = Edit {
                        title,
                        add_tags: vec!["tag".into()],
                        starred: Some(rng.bool()),
                        project_name,
                        ..Edit::default()
                    };
                    original.store.edit(any.id, &edit).unwrap();
                }
                _ => {
                    let mode = ImportMode {
                        account: (rng.u8(..5) == 0).then(|| "work".into()),
                        copy: rng.u8(..6) == 0,
                        restore: false,
                    };
                    let export = Value::from_iter(["a", "b"].map(|id| any_state(&mut rng, id))).to_string();
                    original.import_with(export, ReadOptions::default(), mode).unwrap();
                }
            }
        }
        let (bytes, restored, count) =
            (archive(&original, Filter::default()), Scratch::new(), original.store.count(&Filter::default()).unwrap());
        let first = restored.import_bytes(&bytes).unwrap();
        assert_eq!(
            (first.chats.added, first.chats.total(), &first.failures[..]),
            (count, count, &[][..]),
            "seed {seed}"
        );
        assert_eq!(everything(&restored), everything(&original), "seed {seed}");
        assert_eq!(restored.import_bytes(&bytes).unwrap().chats.unchanged, count, "seed {seed}");
        assert_eq!(everything(&restored), everything(&original), "seed {seed}");
        // Markers and the next ID came along too.
        let next = json!([simple("a"), simple("b"), simple("new")]);
        assert_eq!(
            (restored.import(&next).chats, restored.id_of("new")),
            (original.import(&next).chats, original.id_of("new")),
            "seed {seed}"
        );
    }
}

#[test]
fn every_source_and_every_kind_of_file_comes_back() {
    let original = Scratch::new();
    original.import_paths(&[fixture("sources")]).unwrap();
    let library = json!([{"file_id": "file_lib", "file_name": "../é: a.png", "origination_thread_id": "c"}]);
    let files = [
        entry("file_lib.dat", "art"),
        entry("file-unnamed.dat", vec![1; 1_500_000]),
        entry("file-a-..", "PK\x03\x04"),
        entry("library_files.json", library.to_string()),
    ];
    original
        .import_bytes(
            zip(&[&files[..], &[entry("conversations.json", showing("c", &["file-a"]).to_string())]].concat()),
        )
        .unwrap();

    assert_eq!(original.run(&["export", "--to", "chatmill", "--out", "all.zip"]).0, 0);
    let restored = Scratch::new();
    let preview = Import::new([Input::path(original.path("all.zip"))]).dry_run(None).unwrap();
    let report = restored.import_paths(&[original.path("all.zip")]).unwrap();
    assert!(report.is_complete() && report.entries.unread == 0 && report.sources["claude"] == 1, "{report:?}");
    assert_eq!((preview.chats, everything(&restored)), (report.chats, everything(&original)));
    restored.store.undo(report.import_id.unwrap()).unwrap();
    assert_eq!(restored.contents(), Default::default());
}

#[test]
fn into_another_store_it_merges_and_overwrites_nothing() {
    let theirs = Scratch::with(&json!([
        chat("shared", &[user("question shared"), assistant("answer shared"), user("more")]),
        simple("removed")
    ]));
    theirs
        .store
        .edit(ChatId(1), &Edit { title: Some("Theirs".into()), add_tags: vec!["t".into()], ..Edit::default() })
        .unwrap();
    theirs.store.remove(&only(ChatId(2))).unwrap();
    theirs.import(&simple("new"));
    let mine = Scratch::with(&json!(["removed", "own", "shared"].map(simple)));
    mine.store.edit(ChatId(3), &Edit { title: Some("Mine".into()), ..Edit::default() }).unwrap();

    let report = mine.import_bytes(archive(&theirs, Filter::default())).unwrap();
    assert_eq!((report.chats.added, report.chats.updated), (1, 1));
    assert_eq!(
        mine.query("SELECT id, source_id, title FROM chats"),
        ["1|removed|Title removed", "2|own|Title own", "3|shared|Mine", "4|new|Title new"]
    );
    let shared = mine.store.chat(ChatId(3)).unwrap().summary;
    assert_eq!((shared.turns, shared.tags, mine.store.check().unwrap()), (3, vec!["t".to_owned()], vec![]));
}

#[test]
fn a_selection_takes_only_its_own_chats_and_files() {
    let scratch = Scratch::new();
    let chats = json!([showing("a", &["file-a"]), showing("b", &["file-b"])]).to_string();
    scratch
        .import_bytes(zip(&[
            entry("conversations.json", chats),
            entry("file-a.dat", "PRIVATE"),
            entry("file-b.dat", "shared"),
        ]))
        .unwrap();
    let bytes = archive(&scratch, only(ChatId(2)));
    assert!(
        ["PRIVATE", "file-a", "Title a"].iter().all(|text| memchr::memmem::find(&bytes, text.as_bytes()).is_none())
    );
    let other = Scratch::new();
    other.import_bytes(bytes).unwrap();
    assert_eq!((other.query("SELECT id FROM chats"), other.file("file-b")), (vec!["2".to_owned()], b"shared".to_vec()));
}

#[test]
fn convert_makes_an_archive_and_reads_one() {
    let (direct, via) = (Scratch::new(), Scratch::new());
    direct.import_paths(&[fixture("chatgpt-export.zip")]).unwrap();
    let report = Convert::new([Input::path(fixture("chatgpt-export.zip"))], "chatmill")
        .run(Destination::path(via.path("a.zip")))
        .unwrap();
    via.import_paths(&[via.path("a.zip")]).unwrap();
    assert_eq!((report.chats.written, everything(&via)), (4, everything(&direct)));

    let scratch = Scratch::with(&simple("c"));
    scratch.import(&chat("c", &[user("question c"), assistant(""), user("more")]));
    scratch.store.edit(ChatId(1), &Edit { title: Some("Own title".into()), ..Edit::default() }).unwrap();
    scratch.write("a.zip", archive(&scratch, Filter::default()));
    let (_, csv, _) = scratch.run(&["convert", "a.zip", "--to", "csv", "--out", "-"]);
    assert_eq!((csv.matches("Own title").count(), csv.matches("answer c").count()), (3, 1), "{csv}");
}

#[test]
fn a_newer_or_altered_archive_is_refused() {
    let refusal = |line: Value| Scratch::new().import_bytes(line.to_string()).unwrap_err().to_string();
    assert!(refusal(json!({"chatmill": 2, "state": 5})).contains("version 2"));
    let looped = json!({"current_len": 1, "messages": [{"parent": 0, "parts": [{"text": "x"}]}]});
    assert!(refusal(json!({"chatmill": 1, "placement": {}, "state": looped})).contains("altered"));
}
