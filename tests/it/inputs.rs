//! What an import makes of inputs that are odd, incomplete or damaged.

use std::io::Read;

use chatmill::{Error, Import, ImportMode, Input, ReadOptions};
use serde_json::{Value, json};

use crate::support::archives::*;
use crate::support::exports::*;
use crate::support::{Scratch, warned};

fn shard(ids: impl IntoIterator<Item = usize>) -> String {
    Value::from_iter(ids.into_iter().map(|id| simple(&format!("c{id}")))).to_string()
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    let scratch = Scratch::new();
    let error = scratch.import_bytes(bytes).unwrap_err();
    assert!(matches!(error, Error::NothingRead(_)) && scratch.store.imports().unwrap().is_empty());
    error.to_string()
}

#[test]
fn an_empty_export_imports_nothing_and_succeeds() {
    let zipped = zip(&[entry("conversations.json", "[]"), entry("user.json", "{\"email\":1}")]);
    for export in [b" [ ]\n".to_vec(), b"{\"conversations\": []}".to_vec(), zipped] {
        let report = Scratch::new().import_bytes(export).unwrap();
        assert!(report.is_complete() && report.chats.total() == 0 && report.import_id.is_some());
    }
}

#[test]
fn an_input_that_matches_nothing_fails_and_says_what_it_is() {
    assert!(refusal(r#"[{"name": "SECRET", "price": 1}]"#).contains("an object with the keys name, price"));
    assert!(!refusal(r#"[{"name": "SECRET"}]"#).contains("SECRET"));
    assert!(refusal("plain words").contains("text that is not JSON"));
    assert!(refusal("").contains("an empty file"));
    assert!(refusal("[{\"a\" 1}]").contains("broken JSON"));
    assert!(refusal(zip(&[])).contains("holds no files"));
    assert!(
        refusal(zip(&[entry("notes.txt", "hi"), entry("tags.json", "[]")]))
            .contains("notes.txt (text that is not JSON)")
    );
    assert!(refusal(zip(&[entry("user.json", "{}")])).contains("account data"));
    assert!(refusal(b"7z\xBC\xAF\x27\x1C\0\x04").contains("must be unpacked first"));
}

#[test]
fn one_bad_input_among_good_ones_is_a_failure_that_costs_no_other() {
    let scratch = Scratch::new();
    let paths = [scratch.write("a.txt", "words"), scratch.path("absent.zip"), scratch.write("b.json", shard(0..2))];
    let report = scratch.import_paths(&paths).unwrap();
    assert_eq!((report.chats.added, report.failure_count), (2, 2));
    assert!(report.failures[1].to_string().contains("absent.zip: cannot open it"));
}

#[test]
fn format_overrides_detection() {
    let forced = |name: &str| ReadOptions { format: Some(name.to_owned()), ..ReadOptions::default() };
    let both = with(simple("c"), claude_chat("c", &[claude_says("m", "human", 0, "from Claude")])).to_string();
    let scratch = Scratch::new();
    scratch.import_with(both, forced("claude"), ImportMode::default()).unwrap();
    assert_eq!(scratch.transcript(), ["user|from Claude"]);
    let wrong = scratch.import_with(shard(0..1), forced("claude"), ImportMode::default()).unwrap_err();
    assert!(wrong.to_string().contains("no `chat_messages`"));
    assert!(matches!(scratch.import_with("[]", forced("fax"), ImportMode::default()), Err(Error::UnknownFormat(_))));
}

#[test]
fn one_array_may_mix_sources() {
    let report = Scratch::new().import(&json!([
        simple("a"),
        claude_chat("b", &[claude_says("m", "human", 0, "hi")]),
        simple("c")
    ]));
    assert_eq!(Vec::from_iter(report.sources), [("chatgpt".to_owned(), 2), ("claude".to_owned(), 1)]);
}

#[test]
fn a_broken_record_is_reported_with_its_position_and_the_rest_import() {
    for (good, bad) in
        [("\"question c1\"", &b"question c1\""[..]), ("question c1", b"caf\xE9"), ("\"Title c1\",", b"\"Title c1\"")]
    {
        let json = shard(0..3);
        let at = json.find(good).unwrap();
        let json = [&json.as_bytes()[..at], bad, &json.as_bytes()[at + good.len()..]].concat();
        let report = Scratch::new().import_bytes(zip(&[entry("conversations.json", json)])).unwrap();
        assert_eq!((report.chats.added, report.chats.failed), (2, 1));
        let failure = &report.failures[0];
        assert_eq!((&*failure.file, failure.record), ("export/conversations.json", Some(2)));
        assert!((at..=at + bad.len()).contains(&(failure.offset.unwrap() as usize)), "{failure}");
    }
}

#[test]
fn every_entry_is_counted_and_what_is_not_saved_is_named() {
    let design = json!({"uuid": "d", "project": {}, "messages": [{"role": "user", "content": {"contentBlocks": []}}]});
    let scratch = Scratch::new();
    let export = zip(&[
        entry("conversations-000.json", shard(0..1)),
        entry("user.json", r#"{"email": "PRIVATE"}"#),
        entry("shared_conversations.json", r#"[{"id": "s", "conversation_id": "c0", "title": "PRIVATE"}]"#),
        entry("chat.html", "<html>PRIVATE"),
        entry("__MACOSX/._conversations-000.json", "\0\x05\x16\x07"),
        entry("empty/group_chats.json", r#"{"chats": []}"#),
        entry("empty/codex.json", "[]"),
        entry("group_chats.json", r#"{"chats": [{"name": "g"}]}"#),
        entry("codex.json", r#"[{"turns": []}]"#),
        entry("design_chats/d.json", design.to_string()),
        entry("frames-000.zip", zip(&[entry("artifacts/x/index.jsx", "<App/>")])),
        entry("../../mystery.bin", "\0\x01"),
    ]);
    let report = scratch.import_bytes(export).unwrap();
    assert_eq!((report.entries.imported, report.entries.no_content, report.entries.unread), (1, 6, 5));
    let unread: Vec<&str> = report.unread.iter().map(|unread| unread.content.split(" (").next().unwrap()).collect();
    assert_eq!(
        unread,
        ["ChatGPT group chats", "ChatGPT Codex tasks", "Claude design chats", "Claude frames", "binary data"]
    );
    assert_eq!(
        (warned(&report, "unsupported_content"), warned(&report, "unrecognised_files"), report.warnings.len()),
        (4, 1, 5)
    );
    assert!(report.is_complete() && !scratch.holds("PRIVATE"));
}

#[test]
fn a_shard_that_the_manifest_lists_must_be_in_some_part() {
    let files = ["conversations-000.json", "conversations-001.json"];
    let manifest =
        entry("export_manifest.json", json!({"logical_files": {"conversations.json": {"files": files}}}).to_string());
    let scratch = Scratch::new();
    let first = scratch.write("part-0001.zip", zip(&[manifest.clone(), entry(files[0], shard(0..2))]));
    let second = scratch.write("part-0002.zip", zip(&[manifest, entry(files[1], shard(2..4))]));
    let report = scratch.import_paths(&[&first]).unwrap();
    assert!(report.chats.added == 2 && report.failures[0].cause.contains("lists conversations-001.json"), "{report:?}");
    assert!(scratch.import_paths(&[second, first]).unwrap().is_complete());
}

#[test]
fn a_cut_off_download_gives_every_chat_before_the_cut() {
    let entries = [
        entry("user.json", "{}"),
        entry("conversations-000.json", shard(0..30)),
        entry("conversations-001.json", shard(30..60)),
    ];
    let downloads = [
        zip(&entries),
        zip_with(&entries, stored().large_file(true)),
        streamed_zip(&entries, deflated()),
        streamed_zip(&entries, deflated().large_file(true)),
        streamed_zip(&entries, stored()),
        zip_with(&[entry("inner.zip", zip(&entries)), entry("chat.html", "x".repeat(300))], stored()),
        zip(&[entry("inner.zip", zip_with(&entries, stored()))]),
        gzip(&tar(&entries)),
        gzip(shard(0..60).as_bytes()),
        shard(0..60).into_bytes(),
    ];
    for (kind, whole) in downloads.iter().enumerate() {
        let scratch = Scratch::new();
        let mut counts = Vec::new();
        for cut in (1..12).map(|step| whole.len() * step / 12).chain([whole.len() - 1]) {
            let report = match scratch.import_bytes(&whole[..cut]) {
                Err(Error::NothingRead(report)) => *report,
                result => result.unwrap(),
            };
            assert!(
                report.failures.iter().any(|failure| failure.cause.contains("cut off")),
                "{kind} at {cut}: {report:?}"
            );
            counts.push(report.chats.added + report.chats.unchanged);
        }
        assert!(counts.is_sorted() && counts[6] > 10 && counts[11] == 60, "{kind}: {counts:?}");
        assert_eq!(scratch.contents(), Scratch::with(&serde_json::from_str(&shard(0..60)).unwrap()).contents());
    }
}

#[test]
fn a_cut_off_tar_is_reported_wherever_it_ends() {
    let whole = tar(&[entry("conversations-000.json", shard(0..2)), entry("conversations-001.json", shard(2..4))]);
    for cut in (1536..whole.len() - 1024).step_by(128) {
        let report = Scratch::new().import_bytes(&whole[..cut]).unwrap();
        assert!(report.chats.added >= 2 && report.failures[0].cause.contains("cut off"), "at {cut}: {report:?}");
    }
}

#[test]
fn chats_from_an_entry_that_fails_its_checksum_are_withdrawn() {
    let entries = [
        entry("conversations-000.json", shard(0..2)),
        entry("conversations-001.json", shard(1..5)),
        entry("last.json", shard(5..6)),
    ];
    let mut export = zip_with(&entries, stored());
    let at = memchr::memmem::find(&export, b"answer c3").unwrap();
    export[at] = b'X';
    let scratch = Scratch::with(&simple("c3"));
    let report = scratch.import_bytes(export).unwrap();
    assert_eq!((report.chats.added, report.chats.updated, report.chats.failed, report.entries.unread), (3, 0, 4, 1));
    assert!(report.failures[0].to_string().starts_with("export/conversations-001.json: it is corrupt"));
    assert_eq!(scratch.contents(), Scratch::with(&json!(["c0", "c1", "c3", "c5"].map(simple))).contents());

    // One checksum covers all of a .tgz.
    let mut export = gzip(&tar(&entries));
    let at = export.len() - 6;
    export[at] ^= 1;
    let scratch = Scratch::new();
    assert!(scratch.import_bytes(export).unwrap_err().to_string().contains("corrupt"));
    assert_eq!(scratch.contents(), Default::default());
}

#[test]
fn a_read_error_is_a_failure_that_keeps_what_came_before() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> std::io::Result<usize> {
            Err(std::io::Error::other("bad sector"))
        }
    }
    let json = shard(0..200);
    for whole in [json.clone().into_bytes(), gzip(json.as_bytes()), zip(&[entry("conversations.json", &json)])] {
        let scratch = Scratch::new();
        let first =
            Import::new([Input::reader("disk", whole[..whole.len() / 2].chain(Broken))]).run(&scratch.store).unwrap();
        assert!(
            first.chats.added > 50 && first.failures.iter().any(|failure| failure.cause.contains("bad sector")),
            "{first:?}"
        );
        let second = scratch.import_bytes(&whole).unwrap();
        assert_eq!((second.chats.unchanged, scratch.contents().0.len()), (first.chats.added, 200));
    }
}

#[test]
#[cfg(unix)]
fn a_folder_is_read_without_following_links_or_opening_the_store() {
    let (scratch, elsewhere) = (Scratch::new(), Scratch::new());
    scratch.write("export/conversations.json", shard(0..1));
    let private = elsewhere.write("key", "PRIVATE");
    std::os::unix::fs::symlink(private, scratch.path("export/file-AAAAAAAAAAAAAAAAAAAAAA.dat")).unwrap();
    let report = scratch.import_paths(&[scratch.path("")]).unwrap();
    assert_eq!((report.entries.imported, report.entries.unread, report.files.added), (1, 1, 0));
}

#[test]
fn other_lists_in_a_wrapper_are_named_as_not_saved() {
    let export =
        json!({"before": [{"a": 1}], "conversations": [simple("c")], "empty": [], "later": [{"b": 2}], "version": [1]});
    let report = Scratch::new().import(&export);
    let named: Vec<&str> = report.warnings.iter().filter_map(|warning| warning.message.split('`').nth(1)).collect();
    assert_eq!((named, warned(&report, "unsupported_content")), (vec!["before", "later"], 2));
}
