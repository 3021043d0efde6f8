//! The sources in which one JSON record is one chat, apart from ChatGPT and Claude.

mod datasets;
mod deepseek;
mod detection;
mod google;
mod grok;
mod librechat;
mod open_webui;

use chatmill::{Chat, Report};
use serde_json::Value;

use crate::support::{Scratch, fixture};

/// 2026-03-01T10:00:00Z, when each fixture's chat begins.
const START: i64 = 1_772_359_200_000;

/// A store that holds a fixture, which must import without a failure, and the report.
fn imported(name: &str) -> (Scratch, Report) {
    let scratch = Scratch::new();
    let report = scratch.import_paths(&[fixture(&format!("sources/{name}"))]).unwrap();
    assert!(report.is_complete() && report.entries.unread == 0, "{report:?}");
    (scratch, report)
}

fn json_of(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(fixture(&format!("sources/{name}"))).unwrap()).unwrap()
}

fn only_chat(scratch: &Scratch) -> Chat<'static> {
    let [chat] = scratch.contents().0.try_into().unwrap();
    chat
}

/// The parts that stay out of the transcript, as `kind|name|text`.
fn collapsed(chat: &Chat<'_>) -> Vec<String> {
    let parts = chat.current_branch().iter().flat_map(|message| &message.parts).filter(|part| !part.is_shown());
    parts.map(|part| format!("{}|{}|{}", part.kind.name(), part.name.as_deref().unwrap_or(""), part.text)).collect()
}

/// The text of the messages on other branches.
fn other_branches(chat: &Chat<'_>) -> Vec<String> {
    chat.messages[chat.current_len..].iter().map(|message| message.text().into_owned()).collect()
}

/// The image that several fixtures hold.
fn image() -> Vec<u8> {
    std::fs::read(fixture("sources/deepseek/v3/chat_sessions/shapes_files/f1_dot.svg")).unwrap()
}

/// The bytes of the files that the store's chats refer to.
fn attached_bytes(scratch: &Scratch) -> Vec<Vec<u8>> {
    let (chats, files) = scratch.contents();
    let is_attached =
        |reference: &str| chats.iter().flat_map(Chat::parts).any(|part| part.file_reference() == Some(reference));
    files.into_iter().filter(|(file, _)| is_attached(&file.reference)).map(|(_, bytes)| bytes).collect()
}

/// Whether `text` is anywhere in the store.
fn is_stored(scratch: &Scratch, text: &str) -> bool {
    // A copy is read, since closing the store's own file would drop its locks.
    let copy = scratch.path("copy.db");
    let _ = std::fs::remove_file(&copy);
    rusqlite::Connection::open(scratch.store.path()).unwrap().execute("VACUUM INTO ?", [copy.to_str()]).unwrap();
    memchr::memmem::find(&std::fs::read(copy).unwrap(), text.as_bytes()).is_some()
}
