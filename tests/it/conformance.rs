//! Every fixture gives the same store through every container, and however an editor re-saved it.

use std::path::{Path, PathBuf};

use chatmill::{Import, Input, ReadOptions};
use serde_json::{Value, json};

use crate::support::archives::*;
use crate::support::{Scratch, fixture};

/// The files of an export, which is a folder or a single file.
fn entries_of(path: &Path, prefix: &str) -> Vec<Entry> {
    let name = format!("{prefix}{}", path.file_name().unwrap().to_str().unwrap());
    if path.is_file() {
        return vec![entry(&name, std::fs::read(path).unwrap())];
    }
    children(path).iter().flat_map(|child| entries_of(child, &format!("{name}/"))).collect()
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut children: Vec<PathBuf> = folder.read_dir().unwrap().map(|child| child.unwrap().path()).collect();
    children.sort();
    children
}

fn renamed(entries: &Entries, rename: impl Fn(&str) -> String) -> Vec<Entry> {
    entries.iter().map(|(name, bytes)| entry(&rename(name), bytes)).collect()
}

/// The same export in each way that it can arrive, as the files to import.
fn containers(entries: &Entries) -> Vec<(&'static str, Vec<Entry>)> {
    let one = |name: &str, bytes: Vec<u8>| vec![entry(name, bytes)];
    let mut from_macos = renamed(entries, |name| format!("My export/{name}"));
    from_macos.extend(entries.iter().map(|(name, _)| entry(&format!("__MACOSX/My export/._{name}"), "\0\x05\x16\x07")));
    from_macos.push(entry("My export/.DS_Store", "\0\0\0\x01Bud1"));
    let portal = [entry("User Online Activity/Conversations_1-chatgpt-0001.zip", zip(entries))];
    let halves = tar(entries);
    let (head, tail) = halves.split_at(halves.len() / 2);
    vec![
        ("zip", one("export.zip", zip(entries))),
        ("stored zip", one("export.zip", zip_with(entries, stored()))),
        ("zip64", one("export.zip", zip_with(entries, deflated().large_file(true)))),
        ("data descriptors", one("export.zip", streamed_zip(entries, deflated()))),
        ("wrong extension", one("export.dms", zip(entries))),
        ("reversed", one("export", zip(&Vec::from_iter(entries.iter().rev().cloned())))),
        ("zip in a zip", one("portal.zip", zip(&portal))),
        ("zip stored in a zip", one("portal.zip", zip_with(&portal, stored()))),
        ("from macOS", one("Archive.zip", zip(&from_macos))),
        ("from Windows", one("export.zip", zip(&renamed(entries, |name| format!("export/{name}").replace('/', "\\"))))),
        ("tar", one("export.tar", tar(entries))),
        ("tgz", one("export.tgz", gzip(&tar(entries)))),
        ("tgz in two members", one("export.tgz", [gzip(head), gzip(tail)].concat())),
        ("tar.zst", one("export.tar.zst", zstd(&tar(entries)))),
        (
            "a part per entry",
            entries
                .iter()
                .enumerate()
                .map(|(n, one)| entry(&format!("part-{n:04}.zip"), zip(std::slice::from_ref(one))))
                .collect(),
        ),
    ]
}

#[test]
fn every_fixture_gives_the_same_store_through_every_container() {
    for export in children(&fixture("sources")) {
        let clean = Scratch::new();
        let report = clean.import_paths(&[&export]).unwrap();
        assert!(report.is_complete() && report.chats.added > 0, "{export:?}: {report:?}");
        let expected = clean.contents();
        let check = |way: &str, import: Import<'_>| {
            let scratch = Scratch::new();
            let again = import.run(&scratch.store).unwrap();
            assert_eq!(
                (again.chats, again.files, &again.failures),
                (report.chats, report.files, &Vec::new()),
                "{export:?}, {way}"
            );
            assert_eq!(scratch.contents(), expected, "{export:?}, {way}");
        };
        let mapped = || ReadOptions { map_files: true, ..ReadOptions::default() };
        check("mapped", Import::new([Input::path(&export)]).options(mapped()));
        check("mapped, a byte at a time", Import::new([Input::path(&export)]).options(mapped()).buffer_len(1));
        let entries = entries_of(&export, "");
        check("piped, a byte at a time", Import::new([Input::reader("pipe", &zip(&entries)[..])]).buffer_len(1));
        for (way, files) in containers(&entries) {
            files.iter().for_each(|(name, bytes)| drop(clean.write(&format!("{way}/{name}"), bytes)));
            check(way, Import::new([Input::path(clean.path(way))]));
        }
    }
}

#[test]
fn a_re_saved_file_gives_the_same_chats() {
    for name in ["sources/chatgpt/conversations.json", "sources/claude/conversations.json"] {
        let original = std::fs::read_to_string(fixture(name)).unwrap();
        let chats: Vec<Value> = serde_json::from_str(&original).unwrap();
        let pretty = serde_json::to_string_pretty(&chats).unwrap();
        let utf16 =
            |bytes: fn(u16) -> [u8; 2]| Vec::from_iter(format!("\u{feff}{pretty}").encode_utf16().flat_map(bytes));
        let lines: String = chats.iter().map(|chat| format!("{chat}\r\n\r\n")).collect();
        let variants = [
            ("sorted, unescaped and compact", json!(chats).to_string().into_bytes()),
            ("BOM and CRLF", format!("\u{feff}{}", pretty.replace('\n', "\r\n")).into_bytes()),
            ("tabs and escaped slashes", pretty.replace("\n  ", "\n\t").replace('/', "\\/").into_bytes()),
            ("UTF-16 LE", utf16(u16::to_le_bytes)),
            ("UTF-16 BE", utf16(u16::to_be_bytes)),
            (
                "wrapped",
                json!({"about": {"conversations": 1}, "conversations": chats, "version": [1]}).to_string().into_bytes(),
            ),
            ("a list of lists", json!(Vec::from_iter(chats.chunks(2))).to_string().into_bytes()),
            ("JSON Lines", lines.clone().into_bytes()),
            ("JSON Lines in gzip", gzip(lines.as_bytes())),
            ("zstd", zstd(original.as_bytes())),
            ("trailing comma", format!("{},]", json!(chats).to_string().strip_suffix(']').unwrap()).into_bytes()),
        ];
        let expected = Scratch::new();
        expected.import_bytes(&original).unwrap();
        for (way, bytes) in variants {
            let scratch = Scratch::new();
            scratch.write("saved", bytes);
            assert_eq!(scratch.run(&["import", "saved"]).0, 0, "{name}, {way}");
            assert_eq!(scratch.contents(), expected.contents(), "{name}, {way}");
        }
    }
}

#[test]
fn the_zipped_fixture_is_the_folder() {
    let [zipped, folder] = ["chatgpt-export.zip", "sources/chatgpt"].map(|name| {
        let scratch = Scratch::new();
        scratch.import_paths(&[fixture(name)]).unwrap();
        scratch.contents()
    });
    assert_eq!(zipped, folder);
}
