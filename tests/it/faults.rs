//! Crashes, full disks, concurrent use, and files that are not stores.

use std::io::Read;
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use chatmill::{Cancel, Engine, Filter, Import, Input, Page, Store, StoreError};
use serde_json::{Value, json};

use crate::support::Scratch;
use crate::support::archives::{entry, stored, zip_with};
use crate::support::exports::*;

/// Chats of about 10 KB that all have `turns` messages.
fn chats(count: usize, turns: usize) -> String {
    let messages = |n: usize| Vec::from_iter((0..turns).map(|turn| user(&format!("{n} {turn} ").repeat(300))));
    Value::from_iter((0..count).map(|n| chat(&format!("c{n}"), &messages(n)))).to_string()
}

/// A store with half of an export's chats in an earlier state, and that export, with attachments, as `export.zip`.
fn half_imported(export: &[u8], earlier: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("export.zip", export);
    scratch.import_bytes(earlier).unwrap();
    scratch
}

fn export(count: usize) -> Vec<u8> {
    let mut bytes = vec![0; 2_500_000];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    zip_with(
        &[entry("file-a.dat", &bytes), entry("conversations.json", chats(count, 4)), entry("file-b.dat", &bytes[9..])],
        stored(),
    )
}

fn start_import(scratch: &Scratch) -> Child {
    scratch.command(&["import", "export.zip", "--json"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
}

fn assert_whole_chats(scratch: &Scratch) {
    assert_eq!(scratch.store.check().unwrap(), [""; 0]);
    assert_eq!(scratch.query("SELECT chat_id FROM transcript GROUP BY 1 HAVING count(*) NOT IN (2, 4)"), [""; 0]);
}

/// `CHATMILL_TEST_KILLS` sets how many kills must land, for a longer run.
#[test]
fn a_kill_at_any_moment_loses_and_doubles_nothing() {
    let wanted: usize = std::env::var("CHATMILL_TEST_KILLS").map_or(4, |kills| kills.parse().unwrap());
    let (export, earlier) = (export(1600), chats(400, 2));
    let reference = half_imported(&export, &earlier);
    let started = Instant::now();
    assert!(start_import(&reference).wait().unwrap().success());
    let (duration, expected) = (started.elapsed(), reference.contents());

    let mut rng = fastrand::Rng::with_seed(wanted as u64);
    let mut kills = 0;
    while kills < wanted {
        let scratch = half_imported(&export, &earlier);
        // The run that is meant to finish the job may be killed too.
        loop {
            let mut import = start_import(&scratch);
            std::thread::sleep(duration.mul_f64(rng.f64() * 1.1));
            if kills < wanted {
                import.kill().unwrap();
            }
            if import.wait().unwrap().success() {
                break;
            }
            assert!(kills < wanted, "an import that was not killed failed");
            kills += 1;
            assert_whole_chats(&scratch);
        }
        assert!(scratch.contents() == expected);
        assert_eq!(scratch.store.stats().unwrap().revisions, reference.store.stats().unwrap().revisions);
    }
}

#[test]
#[cfg(unix)]
fn a_full_disk_is_a_clear_error_and_the_same_command_finishes_later() {
    let scratch = half_imported(&export(1200), &chats(100, 2));
    // A limit on the size of files makes writes fail as a full disk does, and needs no privileges.
    let limited = "trap '' XFSZ; ulimit -f 20000; exec \"$0\" --store home/chats.db import export.zip";
    let output = std::process::Command::new("sh")
        .args(["-c", limited, env!("CARGO_BIN_EXE_chatmill")])
        .current_dir(scratch.path(""))
        .output();
    let output = output.unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("free space"));
    assert_whole_chats(&scratch);
    assert_eq!(scratch.run(&["import", "export.zip"]).0, 0);
    assert_eq!(scratch.query("SELECT count(DISTINCT chat_id), count(*) FROM transcript"), ["1200|4800"]);
}

#[test]
#[cfg(unix)]
fn ctrl_c_gives_a_partial_report_even_while_the_input_is_stalled() {
    use std::io::Write;
    let scratch = Scratch::new();
    let mut import =
        scratch.command(&["import", "-", "--json"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let json = chats(300, 4);
    let mut stdin = import.stdin.take().unwrap();
    stdin.write_all(&json.as_bytes()[..json.len() - 100]).unwrap();
    while scratch.store.count(&Filter::default()).unwrap() == 0 {
        std::thread::sleep(Duration::from_millis(10));
    }
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", import.id())]).status().unwrap();
    let output = import.wait_with_output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &report["cancelled"]), (Some(3), &json!(true)));
    assert_eq!(report["chats"]["added"], scratch.store.count(&Filter::default()).unwrap());
    assert_whole_chats(&scratch);
}

#[test]
fn two_imports_into_a_new_store_both_finish_and_double_nothing() {
    let scratch = Scratch::new();
    scratch.write("export.zip", export(1000));
    let start = || {
        scratch
            .command(&["--store", "new.db", "import", "export.zip", "--json"])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let added = [start(), start()].map(|import| {
        let output = import.wait_with_output().unwrap();
        assert!(output.status.success());
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["chats"]["added"].as_u64().unwrap()
    });
    let store = Store::open_existing(scratch.path("new.db")).unwrap();
    assert_eq!((added[0] + added[1], store.stats().unwrap().chats, store.check().unwrap().len()), (1000, 1000, 0));
}

/// An export that never ends.
struct Endless(usize, std::io::Cursor<String>);

impl Read for Endless {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        if self.1.position() == self.1.get_ref().len() as u64 {
            *self = Endless(
                self.0 + 1,
                std::io::Cursor::new(chat(&self.0.to_string(), &vec![user(&"word ".repeat(400)); 4]).to_string()),
            );
        }
        self.1.read(buffer)
    }
}

#[test]
fn while_a_huge_import_runs_readers_see_whole_chats_and_small_imports_finish() {
    let (scratch, other) = (Scratch::new(), Scratch::new());
    let (engine, cancel) = (Engine::new(1, 1 << 20).unwrap(), Cancel::default());
    let (progressed, progress) = channel();
    let reported = AtomicBool::new(false);
    let report = std::thread::scope(|scope| {
        let huge = scope.spawn(|| {
            let on_progress = |progress: chatmill::Progress| {
                if progress.chats > 100 && !reported.swap(true, Relaxed) {
                    progressed.send(progress).unwrap();
                }
            };
            let input = Input::reader("endless", Endless(0, Default::default()));
            Import::new([input]).engine(&engine).cancel(&cancel).on_progress(on_progress).run(&scratch.store).unwrap()
        });
        let progress = progress.recv().unwrap();
        let small = chats(3, 4);
        let added = [&scratch.store, &other.store]
            .map(|store| Import::new([Input::reader("small", small.as_bytes())]).engine(&engine).run(store));
        let turns: Vec<_> = (0..20)
            .flat_map(|_| scratch.store.list(&Filter::default(), Page::first(3)).unwrap())
            .map(|chat| scratch.store.chat(chat.id).map(|stored| stored.chat.transcript().count()).ok())
            .collect();
        cancel.cancel();
        assert!(progress.bytes > 0 && progress.input_total.is_none());
        assert_eq!((added.map(|report| report.unwrap().chats.added), turns), ([3, 3], vec![Some(4); 60]));
        huge.join().unwrap()
    });
    assert!(report.cancelled && report.failures.is_empty());
    assert_eq!(scratch.store.count(&Filter::default()).unwrap(), report.chats.added + 3);
    assert!(scratch.store.imports().unwrap()[0].finished_at.is_none());
    assert_whole_chats(&scratch);
}

#[test]
fn an_import_that_waits_for_another_writer_can_be_cancelled() {
    let scratch = Scratch::new();
    let other = rusqlite::Connection::open(scratch.store.path()).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    let (cancel, export) = (Cancel::default(), simple("c").to_string());
    std::thread::scope(|scope| {
        let import = scope
            .spawn(|| Import::new([Input::reader("export", export.as_bytes())]).cancel(&cancel).run(&scratch.store));
        std::thread::sleep(Duration::from_millis(50));
        cancel.cancel();
        let report = import.join().unwrap().unwrap();
        assert!(report.cancelled && report.chats.total() == 0);
    });
}

#[test]
fn a_file_that_is_not_a_store_or_is_newer_is_refused_untouched() {
    let scratch = Scratch::new();
    let database = |name: &str, sql: &str| {
        rusqlite::Connection::open(scratch.path(name)).unwrap().execute_batch(sql).unwrap();
        scratch.path(name)
    };
    drop(Store::open(scratch.path("newer.db")).unwrap());
    let files = [
        scratch.write("notes.txt", "not a database, but long enough to be taken for one ".repeat(50)),
        scratch.write("byte", "x"),
        database("other.db", "CREATE TABLE t (x)"),
        database("logged.db", "PRAGMA journal_mode = WAL; CREATE TABLE t (x)"),
        database("newer.db", "PRAGMA user_version = 99"),
    ];
    for path in files {
        let before = std::fs::read(&path).unwrap();
        match Store::open(&path).unwrap_err() {
            StoreError::TooNew { found: 99, .. } => assert!(path.ends_with("newer.db")),
            error => assert!(matches!(error, StoreError::NotAStore(_)) && !path.ends_with("newer.db"), "{error}"),
        }
        assert!(std::fs::read(&path).unwrap() == before);
    }
}

#[test]
#[cfg(unix)]
fn only_the_owner_can_read_a_store() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::with(&simple("c"));
    let mode = |name: &str| scratch.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(["home", "home/chats.db", "home/chats.db-wal"].map(mode), [0o700, 0o600, 0o600]);
}

#[test]
fn check_finds_each_kind_of_damage() {
    let damages = [
        ("UPDATE part SET text = 'other'", "differs from what was imported"),
        ("DELETE FROM part WHERE id = 1", "parts too many or too few"),
        ("UPDATE signature SET bits = zeroblob(16)", "search may miss"),
        ("UPDATE chunk SET bytes = x'0000'", "attachment is damaged"),
        ("DELETE FROM import", "missing import"),
    ];
    for (sql, expected) in damages {
        let scratch = Scratch::new();
        scratch
            .import_bytes(zip_with(&[entry("a.json", simple("c").to_string()), entry("file-a.dat", "hi")], stored()))
            .unwrap();
        scratch.query(sql);
        let (status, stdout, _) = scratch.run(&["check"]);
        assert!(status == 1 && stdout.contains(expected), "{stdout}");
    }
}
