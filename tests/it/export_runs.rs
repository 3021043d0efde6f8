//! What `export` and `convert` promise whatever the target: order, selection, and a safe destination.

use std::io::Read;
use std::process::Stdio;

use chatmill::{Cancel, Convert, Destination, Error, Export, Input, target_names};
use serde_json::{Value, json};

use crate::support::archives::{entry, stored, zip_with};
use crate::support::exports::{START, assistant, chat, simple, user, with};
use crate::support::outputs::{convert, files_in, warnings};
use crate::support::{Scratch, awkward};

fn answers(lines: &str) -> Vec<String> {
    let answer = |line| serde_json::from_str::<Value>(line).unwrap()["messages"][1]["content"].as_str().unwrap().into();
    lines.lines().map(answer).collect()
}

fn state(id: &str, answer: &str, later: u64) -> Value {
    with(chat(id, &[user("question"), assistant(answer)]), json!({"update_time": START + later}))
}

/// A zip whose middle entry fails its checksum. That entry holds a newer state of chat `a`.
fn damaged_zip() -> Vec<u8> {
    let entries = [
        entry("conversations-000.json", json!([state("a", "first", 10)]).to_string()),
        entry("conversations-001.json", json!([state("a", "DAMAGE", 20), simple("b")]).to_string()),
        entry("conversations-002.json", json!([simple("c")]).to_string()),
    ];
    let mut zip = zip_with(&entries, stored());
    let at = memchr::memmem::find(&zip, b"DAMAGE").unwrap();
    zip[at] = b'd';
    zip
}

#[test]
fn export_and_convert_write_the_same_in_the_order_of_the_input() {
    let export = awkward::export(1, 200);
    let scratch = Scratch::with(&export);
    // Only a store has IDs for the first column of a table, and an archive is no text.
    for target in target_names().filter(|target| !["csv", "chatmill"].contains(target)) {
        let ((exported, export_report), (converted, convert_report)) =
            (scratch.export(target), convert(&export, target));
        assert!(exported == converted, "{target}");
        assert_eq!(export_report.chats.written + export_report.chats.skipped, 200);
        assert_eq!((export_report.chats, export_report.bytes), (convert_report.chats, exported.len() as u64));
        assert_eq!(export_report.warnings, convert_report.warnings);
    }
}

#[test]
fn chats_too_large_for_one_batch_keep_their_order() {
    let answer = |number: usize| format!("{number}{}", "x".repeat(if number % 9 == 1 { 1 << 20 } else { 1 }));
    let scratch = Scratch::with(&(0..45).map(|number| state(&number.to_string(), &answer(number), 5)).collect());
    assert!(answers(&scratch.export("messages").0) == Vec::from_iter((0..45).map(answer)));
}

#[test]
fn ids_filters_and_pages_select_as_list_does() {
    let scratch = Scratch::with(&json!([simple("a"), simple("b"), simple("c")]));
    let export = |args: &[&str]| scratch.run(&[&["export", "--to", "messages", "--out", "-"], args].concat());
    assert_eq!(answers(&export(&["3", "1"]).1), ["answer a", "answer c"]);
    assert_eq!(answers(&export(&["--limit", "1", "--offset", "1"]).1), ["answer b"]);
    for (args, cause) in [(&["1", "9"][..], "there is no chat 9"), (&["--source", "claude"], "check the filters")] {
        let (status, stdout, stderr) = export(args);
        assert!(status == 1 && stdout.is_empty() && stderr.contains(cause), "{stderr}");
    }
}

#[test]
fn a_file_is_private_and_is_replaced_only_by_force() {
    let scratch = Scratch::with(&json!([simple("a")]));
    scratch.write("out/chats.jsonl", "mine");
    let args = ["export", "--to", "messages", "--out", "out/chats.jsonl"];
    let (status, _, stderr) = scratch.run(&args);
    assert!(status == 1 && stderr.contains("--force"), "{stderr}");
    assert_eq!(scratch.read("out/chats.jsonl"), "mine");

    let report = scratch.run_json(&[&args[..], &["--force"]].concat());
    assert_eq!((&report["chats"]["written"], &report["outputs"]), (&json!(1), &json!(["out/chats.jsonl"])));
    assert_eq!(answers(&scratch.read("out/chats.jsonl")), ["answer a"]);
    scratch.run_json(&["export", "--to", "csv", "--out", "out"]);
    assert_eq!(Vec::from_iter(files_in(&scratch.path("out")).into_keys()), ["chats.jsonl", "csv.csv"]);
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(scratch.path("out/chats.jsonl").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn not_even_force_writes_over_the_store_or_an_input() {
    let scratch = Scratch::with(&json!([simple("a")]));
    let input = scratch.write("in/conversations.json", json!([simple("b")]).to_string());
    let mut cases = vec![
        (vec!["export"], "home/chats.db"),
        (vec!["export"], "in/../home/chats.db-wal"),
        (vec!["convert", "in"], "home/chats.db"),
        (vec!["convert", "in"], "in/conversations.json"),
        (vec!["convert", "in/conversations.json"], "./in/conversations.json"),
    ];
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&input, scratch.path("link")).unwrap();
        cases.push((vec!["convert", "in/conversations.json"], "link"));
    }
    for (command, out) in cases {
        let (status, _, stderr) = scratch.run(&[&command[..], &["--to", "csv", "--force", "--out", out]].concat());
        assert!(status == 1 && stderr.contains("a store or an input"), "{out}: {stderr}");
    }
    assert_eq!(scratch.transcript(), ["user|question a", "assistant|answer a"]);
    assert_eq!(std::fs::read_to_string(input).unwrap(), json!([simple("b")]).to_string());
}

#[test]
fn a_run_that_fails_or_is_cancelled_leaves_nothing() {
    let scratch = Scratch::with(&json!([simple("a")]));
    let cancel = Cancel::default();
    cancel.cancel();
    for target in target_names() {
        let out = || Destination::path(scratch.path("out/chats"));
        let result = Convert::new([Input::reader("notes", &b"no export"[..])], target).run(out());
        assert!(matches!(result, Err(Error::NothingRead(_))), "{result:?}");
        let result = Export::new(target).cancel(&cancel).run(&scratch.store, out());
        assert!(matches!(result, Err(Error::Cancelled)), "{result:?}");
        assert_eq!(std::fs::read_dir(scratch.path("out")).unwrap().count(), 0, "{target}");
    }
}

#[test]
fn a_chat_that_comes_twice_is_written_once_in_its_newest_state() {
    let scratch = Scratch::new();
    let states = [state("a", "old", 10), simple("b"), state("a", "new", 30), simple("b"), state("a", "middle", 20)];
    let input = scratch.write("conversations.json", json!(states).to_string());
    let report = Convert::new([Input::path(input)], "messages").run(Destination::path(scratch.path("out"))).unwrap();
    assert_eq!(answers(&scratch.read("out")), ["answer b", "new"]);
    assert_eq!((report.chats.written, report.chats.repeated), (2, 3));
    assert_eq!(warnings(&report), [("omitted_older_states", 2)]);

    let (lines, report) = convert(&json!(states), "messages");
    assert_eq!(answers(&lines), ["old", "answer b", "new"]);
    assert_eq!(warnings(&report), [("omitted_older_states", 1), ("chats_written_twice", 1)]);
}

#[test]
fn chats_from_a_corrupt_entry_stay_out_of_files_and_fail_a_stream() {
    let scratch = Scratch::new();
    scratch.write("export.zip", damaged_zip());
    for target in target_names() {
        let (status, _, stderr) =
            scratch.run(&["convert", "export.zip", "--to", target, "--out", &format!("{target}/")]);
        assert!(status == 3 && stderr.contains("conversations-001.json"), "{stderr}");
        let all: Vec<u8> = files_in(&scratch.path(target)).into_values().flatten().collect();
        let all = String::from_utf8_lossy(&all);
        assert!(all.contains("first") && all.contains("answer c"), "{target}");
        assert!(!all.contains("AMAGE") && !all.contains("answer b"), "{target}");
    }
    let (status, _, stderr) = scratch.run(&["convert", "export.zip", "--to", "messages", "--out", "-"]);
    assert!(status == 1 && stderr.contains("discard that output"), "{stderr}");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let export = json!([state("a", &"x".repeat(1 << 20), 1)]);
    let scratch = Scratch::with(&export);
    scratch.write("conversations.json", export.to_string());
    for command in [&["export"][..], &["convert", "conversations.json"]] {
        let mut command = scratch.command(&[command, &["--to", "messages", "--out", "-"]].concat());
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]));
    }
}
