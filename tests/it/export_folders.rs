//! Folders of pages: their names, their attachments, and refreshing or replacing them.

use std::collections::HashSet;

use chatmill::{Convert, Destination, Existing, ImportMode, Input, ReadOptions};
use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use crate::support::archives::{entry, zip};
use crate::support::exports::{START, assistant, chat, message, simple, user, with};
use crate::support::outputs::{files_in, warnings};
use crate::support::{Scratch, awkward};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n and so on";

fn revised(id: &str, title: &str, answer: &str) -> Value {
    with(chat(id, &[user("question"), assistant(answer)]), json!({"title": title, "update_time": START + 99}))
}

#[test]
fn any_titles_give_names_that_every_system_takes_and_tells_apart() {
    let mut rng = fastrand::Rng::with_seed(5);
    let long = "長".repeat(300);
    let known = [
        "CON", "nul.txt", "Com1", "lpt²", "a.", "A", "a", "a (2)", "é", "e\u{301}", "É", "ß", "SS", "..", "/", &long,
        &long,
    ];
    let titles = Vec::from_iter(known.map(str::to_owned).into_iter().chain((0..400).map(|_| awkward::text(&mut rng))));
    // Without a date, the title is the whole name.
    let hello = with(user("hello"), json!({"create_time": null}));
    let undated = |(id, title): (usize, &String)| {
        with(
            chat(&id.to_string(), std::slice::from_ref(&hello)),
            json!({"title": title, "create_time": null, "update_time": null}),
        )
    };
    let scratch = Scratch::with(&titles.iter().enumerate().map(undated).collect());
    let (mut files, _) = scratch.export_folder("markdown", Existing::Refuse);
    files.remove(".chatmill.jsonl").unwrap();
    assert!(files.contains_key("_CON.md"));
    for name in files.keys() {
        let device = name.split('.').next().unwrap().trim_end().to_uppercase();
        assert!(!["CON", "NUL", "COM1", "LPT²", ""].contains(&&*device), "{name}");
        assert!(!name.contains(|c: char| c.is_control() || "<>:\"/\\|?*#^[]\u{202e}".contains(c)), "{name}");
        assert!(name.len() <= 100 && !name.starts_with([' ', '-']), "{name}");
    }
    let folded: HashSet<String> = files.keys().map(|name| name.to_uppercase().nfd().collect()).collect();
    assert_eq!(folded.len(), titles.len());
}

#[test]
fn attachments_are_linked_whether_their_bytes_come_before_or_after_the_chat() {
    let image =
        |id: &str| json!({"content_type": "image_asset_pointer", "asset_pointer": format!("file-service://{id}")});
    let parts = json!([image("file-A"), image("file-B"), image("file-C"), "look"]);
    let export = json!([chat("a", &[message("user", json!({"content_type": "multimodal_text", "parts": parts}))])]);
    let archive = zip(&[
        entry("file-A.dat", PNG),
        entry("conversations.json", export.to_string()),
        entry("file-B-my page.html", "<script>alert(1)</script>"),
        entry("file-D.dat", "of no chat"),
    ]);
    let scratch = Scratch::new();
    scratch.import_bytes(&archive).unwrap();
    for (target, page, up, ending) in [("markdown", ".md", "(", ".html"), ("html", "a.html", "\"../", ".html.txt")] {
        let (files, report) = scratch.export_folder(target, Existing::Refuse);
        assert_eq!(warnings(&report), [("omitted_unlinked_files", 1), ("omitted_files", 1)]);
        let page = files.iter().find(|(name, _)| name.ends_with(page)).unwrap().1;
        let attached = Vec::from_iter(files.iter().filter(|(name, _)| name.starts_with("attachments/")));
        assert!(attached.len() == 2 && report.attachments == 2);
        assert!(attached[0].0.ends_with(".png") && attached[0].1 == PNG && attached[1].0.ends_with(ending));
        for (name, _) in attached {
            assert!(str::from_utf8(page).unwrap().contains(&format!("{up}{}", name.replace(' ', "%20"))), "{name}");
        }

        let out = scratch.path(&format!("converted/{target}"));
        Convert::new([Input::reader("export.zip", &archive[..])], target).run(Destination::path(&out)).unwrap();
        assert!(files_in(&out) == files);
        #[cfg(unix)]
        for path in files.keys().map(|name| out.join(name)).chain([out.clone(), out.join("attachments")]) {
            use std::os::unix::fs::PermissionsExt;
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
        }
    }
    assert_eq!(std::fs::read_dir(scratch.path("converted")).unwrap().count(), 2);
}

#[test]
fn an_update_keeps_names_rewrites_only_what_changed_and_leaves_edits() {
    let scratch = Scratch::with(&json!([simple("same"), simple("grown"), simple("edited"), simple("deleted")]));
    let name = |id: &str| format!("markdown/2025-06-15 Title {id}.md");
    let args = ["export", "--to", "markdown", "--out", "markdown"];
    scratch.run_json(&args);
    assert_eq!(scratch.run(&args).0, 1);
    let old = std::time::SystemTime::UNIX_EPOCH;
    std::fs::File::options().write(true).open(scratch.path(&name("same"))).unwrap().set_modified(old).unwrap();
    scratch.write(&name("edited"), "my notes");
    scratch.write(&name("NEW"), "my own note");
    std::fs::remove_file(scratch.path(&name("deleted"))).unwrap();
    scratch.import(&json!([revised("grown", "Renamed", "more"), revised("edited", "Other", "more"), simple("new")]));

    for (written, unchanged) in [(3, 1), (0, 4)] {
        let report = scratch.run_json(&[&args[..], &["--update"]].concat());
        assert_eq!(["written", "unchanged", "edited"].map(|key| &report["chats"][key]), [written, unchanged, 1]);
        assert_eq!(report["edited"], json!(["2025-06-15 Title edited.md"]));
    }
    assert_eq!(scratch.path(&name("same")).metadata().unwrap().modified().unwrap(), old);
    assert!(scratch.read(&name("grown")).contains("# Renamed"));
    assert!(scratch.read(&name("deleted")).contains("answer deleted"));
    assert!(scratch.read(&name("new (2)")).contains("answer new"));
    assert_eq!([scratch.read(&name("edited")), scratch.read(&name("NEW"))], ["my notes", "my own note"]);
    assert_eq!(files_in(&scratch.path("markdown")).len(), 7);
}

#[test]
fn a_copy_keeps_its_own_file_through_an_update() {
    let scratch = Scratch::with(&json!([simple("a")]));
    let mode = ImportMode { copy: true, ..ImportMode::default() };
    scratch.import_with(json!([revised("a", "Title a", "copied")]).to_string(), ReadOptions::default(), mode).unwrap();
    let (before, _) = scratch.export_folder("markdown", Existing::Update);
    let report = scratch.run_json(&["export", "1", "--to", "markdown", "--out", "markdown", "--update"]);
    assert_eq!(report["chats"]["unchanged"], 1);
    let (after, report) = scratch.export_folder("markdown", Existing::Update);
    assert!(after == before && after.len() == 3 && report.chats.unchanged == 2);
}

#[test]
fn force_replaces_an_earlier_export_and_nothing_else() {
    let scratch = Scratch::with(&json!([simple("a"), simple("b"), simple("c")]));
    scratch.export_folder("html", Existing::Refuse);
    scratch.write("html/CNAME", "mine");
    scratch.write("html/chats/2025-06-15 Title c.html", "edited");
    scratch.run_json(&["export", "1", "--to", "html", "--out", "html", "--force"]);
    let pages = ["chats/2025-06-15 Title a.html", "chats/2025-06-15 Title c.html"];
    let expected = [&[".chatmill.jsonl", "CNAME"][..], &pages, &["index.html", "style.css"]].concat();
    assert_eq!(Vec::from_iter(files_in(&scratch.path("html")).into_keys()), expected);
    let index = scratch.read("html/index.html");
    assert!(index.contains("href=\"chats/2025-06-15%20Title%20a.html\"") && !index.contains("Title b"));

    let (status, _, stderr) = scratch.run(&["export", "--to", "html", "--out", "html", "--update"]);
    assert!(status == 1 && stderr.contains("only a folder of Markdown"), "{stderr}");
}

#[test]
fn a_list_of_files_that_leads_out_of_its_folder_is_refused() {
    let scratch = Scratch::with(&json!([simple("a")]));
    scratch.export_folder("markdown", Existing::Refuse);
    let list = scratch.read("markdown/.chatmill.jsonl").replace("2025-06-15", "../2025-06-15");
    scratch.write("markdown/.chatmill.jsonl", list);
    let (status, _, stderr) = scratch.run(&["export", "--to", "markdown", "--out", "markdown", "--force"]);
    assert!(status == 1 && stderr.contains("damaged"), "{stderr}");
    assert!(!scratch.path("2025-06-15 Title a.md").exists());
}
