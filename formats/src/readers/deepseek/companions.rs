//! Everything in a version 3 export but the conversations: the manifest, the index and the images.

use serde_json::Value;

use super::SOURCE;
use crate::json::{has, has_any};
use crate::reader::parse;
use crate::{Context, DecodeError, EntryKind, FileNote, Item, Manifest, Reader};

const VERSION: &str = "3";

/// Reads the files that accompany conversations.
pub(in crate::readers) struct Companions;

impl Reader for Companions {
    fn name(&self) -> &'static str {
        SOURCE
    }

    fn reads_chats(&self) -> bool {
        false
    }

    fn detect(&self, outline: &Value) -> bool {
        (has(outline, &["export_format_version"]) || has(outline, &["id", "message_count", "inserted_at"]))
            && !has_any(outline, &["messages", "mapping"])
    }

    fn decode<'a>(&self, record: &'a str, _: &mut Context<'_>) -> Result<Item<'a>, DecodeError> {
        let record: Value = parse(record)?;
        if let Some(version) = record.get("export_format_version") {
            let found: String = version.to_string().trim_matches('"').chars().take(20).collect();
            let is_known = found.strip_suffix(".0").unwrap_or(&found) == VERSION;
            return if is_known { Ok(Item::Nothing) } else { Err(DecodeError::Version { found, known: VERSION }) };
        }
        let id = record["id"].as_str().filter(|_| self.detect(&record));
        Ok(Item::Manifest(Manifest {
            files: vec![format!("{}.json", id.ok_or(DecodeError::NotAChat("it is no entry of an index either"))?)],
            essential: true,
            advice: "import the whole export, with its `chat_sessions` folder, or download it again",
        }))
    }

    fn classify(&self, path: &str) -> Option<EntryKind> {
        if let Some(reference) = file_reference(path) {
            return Some(EntryKind::File(FileNote { reference, ..FileNote::default() }));
        }
        let mut components = path.rsplit(['/', '\\']);
        let (name, folder) = components.next().zip(components.next())?;
        (folder == "chat_sessions" && name.ends_with(".json")).then_some(EntryKind::Chats)
    }
}

/// What stands for the file at `chat_sessions/<chat>_files/<name>`, wherever the export was unpacked.
pub(super) fn file_reference(path: &str) -> Option<String> {
    let mut components = path.rsplit(['/', '\\']);
    let (name, folder) = components.next().zip(components.next())?;
    (folder.ends_with("_files") && components.next()? == "chat_sessions").then(|| format!("{folder}/{name}"))
}
