//! The bytes of attachments.

use chatmill::{Content, ImportMode, Policy, ReadOptions};
use serde_json::{Value, json};

use crate::support::archives::*;
use crate::support::exports::*;
use crate::support::{Scratch, warned};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n and then pixels";
const UUID: &str = "0b5c854d-3441-4487-a9fa-e0f7d92ded9c";

pub fn showing(id: &str, references: &[&str]) -> Value {
    let image = |reference: &&str| json!({"content_type": "image_asset_pointer", "asset_pointer": format!("sediment://{reference}")});
    chat(
        id,
        &[message(
            "user",
            json!({"content_type": "multimodal_text", "parts": Vec::from_iter(references.iter().map(image))}),
        )],
    )
}

#[test]
fn every_naming_scheme_finds_its_bytes_name_and_type() {
    let ids: Vec<String> = ["file-A", "file-B", "file-C", "file-D", "file_e", "file_f", "file_0", "file_1"]
        .into_iter()
        .zip([21, 23, 21, 21, 31, 95, 31, 31])
        .map(|(start, len)| format!("{start}{}", "7".repeat(len)))
        .collect();
    let archive = zip(&[entry("conversations.json", simple("uploaded").to_string())]);
    let names = json!({format!("{}.dat", ids[6]): "uploads/scan", format!("{}.dat", ids[7]): "backup.zip"});
    let files = [
        (format!("{}-my loaf.jpg", ids[0]), PNG, Some("my loaf.jpg"), "image/png"),
        (format!("{}-sanitized.png", ids[1]), PNG, None, "image/png"),
        (format!("dalle-generations/{}-{UUID}.webp", ids[2]), b"RIFF\0\0\0\0WEBPVP8 ", None, "image/webp"),
        (format!("{}-extensionless", ids[3]), b"%PDF-1.7", Some("extensionless"), "application/pdf"),
        (format!("user-abc/{}-{UUID}.png", ids[4]), PNG, None, "image/png"),
        (format!("{UUID}/audio/{}-{UUID}.wav", ids[5]), b"RIFF\0\0\0\0WAVEfmt ", None, "audio/wav"),
        (format!("{}.dat", ids[6]), PNG, Some("scan"), "image/png"),
        // An upload is a file even when it looks like an export.
        (format!("{}.dat", ids[7]), &archive, Some("backup.zip"), "application/zip"),
    ];
    let mut entries: Vec<_> = files.iter().map(|(path, bytes, ..)| entry(path, bytes)).collect();
    entries
        .insert(3, entry("conversations.json", showing("c", &Vec::from_iter(ids.iter().map(|id| &**id))).to_string()));
    entries.push(entry("conversation_asset_file_names.json", names.to_string()));

    let scratch = Scratch::new();
    let report = scratch.import_bytes(zip(&entries)).unwrap();
    assert_eq!(
        (report.chats.total(), report.files.added, report.files.missing, report.entries.imported),
        (1, 8, 0, 10)
    );
    let stored = scratch.store.chat(scratch.id_of("c")).unwrap().files;
    assert_eq!(stored.len(), files.len());
    for (file, (_, bytes, name, media_type)) in stored.iter().zip(&files) {
        assert_eq!((file.name.as_deref(), file.media_type.as_deref()), (*name, Some(*media_type)));
        assert_eq!(scratch.file(&file.reference), *bytes);
    }
}

#[test]
fn equal_content_is_stored_once_whatever_its_length() {
    let mut rng = fastrand::Rng::with_seed(1);
    for len in [0, 1 << 20, (2 << 20) + 5] {
        let mut bytes = vec![0; len];
        rng.fill(&mut bytes);
        let export = zip_with(&[entry("file-a.dat", &bytes), entry("file-b.dat", &bytes)], stored());
        let scratch = Scratch::new();
        assert_eq!(scratch.import_bytes(&export).unwrap().files.added, 2);
        assert_eq!(scratch.import_bytes(&export).unwrap().files.unchanged, 2);
        assert_eq!(scratch.store.stats().unwrap().file_bytes, len as u64);
        assert!(scratch.file("file-a") == bytes && scratch.file("file-b") == bytes);
    }
}

#[test]
fn a_later_import_fills_in_what_was_missing_or_dropped_and_undo_takes_it_back() {
    let chats = entry("conversations.json", showing("c", &["file-a"]).to_string());
    let whole = zip(&[chats.clone(), entry("file-a.dat", PNG)]);
    let scratch = Scratch::new();
    assert_eq!(scratch.import_bytes(zip(&[chats])).unwrap().files.missing, 1);
    let without_bytes =
        ReadOptions { policy: Policy { drop: vec![Content::Files], ..Policy::default() }, ..ReadOptions::default() };
    assert_eq!(warned(&scratch.import_with(&whole, without_bytes, ImportMode::default()).unwrap(), "dropped_files"), 1);
    let before = scratch.contents();
    assert_eq!((scratch.parts("attachment").len(), before.1.len()), (1, 0));

    let report = scratch.import_bytes(&whole).unwrap();
    assert_eq!((report.files.added, report.files.missing, &*scratch.file("file-a")), (1, 0, PNG));
    assert_eq!(scratch.store.undo(report.import_id.unwrap()).unwrap().files_removed, 1);
    assert_eq!((scratch.contents(), scratch.store.stats().unwrap().file_bytes), (before, 0));
}

#[test]
fn a_generated_image_known_only_to_the_library_joins_its_chat() {
    let library = json!([{"file_id": "file_a", "file_name": "art.png", "mime_type": "image/png",
                          "origination_thread_id": "c", "origination_message_id": "omitted"}]);
    let export = zip(&[
        entry("library_files.json", library.to_string()),
        entry("file_a.dat", PNG),
        entry("conversations.json", simple("c").to_string()),
    ]);
    let scratch = Scratch::with(&simple("c"));
    let first = scratch.import_bytes(&export).unwrap();
    let second = scratch.import_bytes(&export).unwrap();
    assert!(second.chats.unchanged == 1 && second.warnings.is_empty());
    assert_eq!(scratch.transcript(), ["user|question c", "assistant|answer c", "assistant|**Image:** art.png"]);
    assert_eq!(scratch.store.chat(scratch.id_of("c")).unwrap().files.len(), 1);
    [first, second].iter().for_each(|report| drop(scratch.store.undo(report.import_id.unwrap())));
    assert_eq!(scratch.contents(), Scratch::with(&simple("c")).contents());
}
