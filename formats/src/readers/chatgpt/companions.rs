//! Everything in a ChatGPT export but the conversations: attachments, their names and the manifest.

use serde_json::Value;

use super::SOURCE;
use crate::json::{has, items};
use crate::reader::parse;
use crate::readers::{is_named, is_under};
use crate::{Context, DecodeError, EntryKind, FileNote, Item, Manifest, Reader, base_name};

const NO_CONTENT: &[&str] = &[
    "ads.json",
    "chat.html",
    "conversation_summaries.json",
    "index.html",
    "message_feedback.json",
    "model_comparisons.json",
    "sectioned_conversations.json",
    "shared_conversations.json",
    "shopping.json",
    "sora.json",
    "user.json",
    "user_settings.json",
];

/// Reads the files that accompany conversations.
pub(in crate::readers) struct Companions;

#[derive(Clone, Copy)]
enum Companion {
    Manifest,
    FileNames,
    LibraryFile,
    GroupChats,
}

fn identify(record: &Value) -> Option<Companion> {
    let members = record.as_object()?;
    if has(record, &["export_files"]) || has(record, &["logical_files"]) {
        Some(Companion::Manifest)
    } else if has(record, &["file_id", "file_name"]) {
        Some(Companion::LibraryFile)
    } else if members.len() == 1 && record["chats"].is_array() {
        Some(Companion::GroupChats)
    } else {
        members
            .keys()
            .any(|key| key.ends_with(".dat") && split_file_name(key).is_some())
            .then_some(Companion::FileNames)
    }
}

impl Reader for Companions {
    fn name(&self) -> &'static str {
        SOURCE
    }

    fn reads_chats(&self) -> bool {
        false
    }

    fn detect(&self, outline: &Value) -> bool {
        identify(outline).is_some()
    }

    fn decode<'a>(&self, record: &'a str, _: &mut Context<'_>) -> Result<Item<'a>, DecodeError> {
        let record: Value = parse(record)?;
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let file_name = |value: &Value| text(value).map(|path| base_name(&path).to_owned());
        Ok(match identify(&record) {
            Some(Companion::Manifest) => Item::Manifest(Manifest {
                files: items(&record["logical_files"]["conversations.json"]["files"])
                    .filter_map(|file| file_name(file.get("path").unwrap_or(file)))
                    .collect(),
                essential: true,
                advice: "import every part of the export in one call, or download it again",
            }),
            Some(Companion::FileNames) => Item::FileNotes(
                (record.as_object().into_iter().flatten())
                    .filter_map(|(entry, name)| {
                        let reference = split_file_name(base_name(entry))?.0.to_owned();
                        Some(FileNote { reference, name: file_name(name), ..FileNote::default() })
                    })
                    .collect(),
            ),
            Some(Companion::LibraryFile) => {
                Item::FileNotes(Vec::from_iter(text(&record["file_id"]).map(|reference| FileNote {
                    reference,
                    name: file_name(&record["file_name"]),
                    media_type: text(&record["mime_type"]),
                    origin_chat: text(&record["origination_thread_id"]),
                    origin_message: text(&record["origination_message_id"]),
                })))
            }
            Some(Companion::GroupChats) if items(&record["chats"]).next().is_some() => {
                Item::Unsupported("ChatGPT group chats")
            }
            Some(Companion::GroupChats) | None => Item::Nothing,
        })
    }

    fn classify(&self, path: &str) -> Option<EntryKind> {
        let name = base_name(path);
        if let Some((id, rest)) = split_file_name(name) {
            // Generated files are named by a UUID and cleaned uploads "sanitized"; neither is a real name.
            let is_made_up = |stem: &str| stem == "sanitized" || (stem.len() == 36 && stem.matches('-').count() == 4);
            let real_name = rest.strip_prefix('-').filter(|name| !is_made_up(name.split('.').next().unwrap_or(name)));
            let note = FileNote { reference: id.to_owned(), name: real_name.map(str::to_owned), ..FileNote::default() };
            let is_certain = id.len() >= "file-".len() + 20 || rest == ".dat";
            return Some(if is_certain { EntryKind::File(note) } else { EntryKind::LikelyFile(note) });
        }
        let name = name.to_ascii_lowercase();
        let shard = name.strip_prefix("conversations").and_then(|rest| rest.strip_suffix(".json"));
        if shard.is_some_and(|shard| shard.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit())) {
            Some(EntryKind::Chats)
        } else if name == "codex.json" {
            Some(EntryKind::Unsupported("ChatGPT Codex tasks"))
        } else if is_under(path, "textdocs") {
            Some(EntryKind::Unsupported("ChatGPT canvas files (the documents that chats made are imported)"))
        } else {
            is_named(path, NO_CONTENT).then_some(EntryKind::NoContent)
        }
    }
}

/// Splits a name such as `file-Ab12…-photo.png` into the file's ID and the rest.
fn split_file_name(name: &str) -> Option<(&str, &str)> {
    let body = name.strip_prefix("file-").or_else(|| name.strip_prefix("file_"))?;
    let rest = body.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
    let is_id = rest.len() < body.len() && (rest.is_empty() || rest.starts_with(['-', '.']));
    is_id.then(|| name.split_at(name.len() - rest.len()))
}
