//! The fields of a Claude conversation that are read. The rest are skipped unparsed.

use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::json::lenient::{Flag, List, Object, Objects, Text, TextOr, Time};

pub(super) type Messages<'a> = [Object<Message<'a>>];

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Conversation<'a> {
    pub uuid: Text<'a>,
    pub name: Text<'a>,
    pub summary: Text<'a>,
    pub model: Text<'a>,
    pub created_at: Time,
    pub updated_at: Time,
    pub is_starred: Flag,
    pub project_uuid: Text<'a>,
    pub current_leaf_message_uuid: Text<'a>,
    #[serde(deserialize_with = "present")]
    pub chat_messages: Option<Objects<Message<'a>>>,
}

/// Tells a null from a missing key.
fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Message<'a> {
    pub uuid: Text<'a>,
    pub parent_message_uuid: Text<'a>,
    pub sender: Text<'a>,
    pub role: Text<'a>,
    pub model: Text<'a>,
    pub created_at: Time,
    /// A flattened repeat of `content`, so it is unescaped only when that has nothing.
    pub text: Option<&'a RawValue>,
    pub content: List<TextOr<'a, Block<'a>>>,
    pub attachments: Objects<File<'a>>,
    pub files: Objects<File<'a>>,
    pub files_v2: Objects<File<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub text: Text<'a>,
    pub thinking: Text<'a>,
    pub name: Text<'a>,
    pub input: Option<&'a RawValue>,
    pub content: List<TextOr<'a, ResultItem<'a>>>,
    pub citations: Objects<Citation<'a>>,
    pub is_error: Flag,
}

/// The fields of the block types that few messages have.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct RareBlock<'a> {
    pub prompt: Text<'a>,
    pub injection_source: Text<'a>,
    pub title: Text<'a>,
    pub file_name: Text<'a>,
    pub file_uuid: Text<'a>,
    pub summaries: Objects<Summary<'a>>,
    pub content: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Summary<'a> {
    pub summary: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct ResultItem<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub text: Text<'a>,
    pub title: Text<'a>,
    pub url: Text<'a>,
    pub file_path: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Citation<'a> {
    pub url: Text<'a>,
    pub title: Text<'a>,
    pub details: Object<Box<Citation<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct File<'a> {
    pub file_name: Text<'a>,
    pub file_uuid: Text<'a>,
    pub file_type: Text<'a>,
    pub file_kind: Text<'a>,
    pub extracted_content: Text<'a>,
}

/// The input of the tools that write artifacts: `artifacts`, `create_file` and `str_replace`.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct ArtifactCall<'a> {
    pub id: Text<'a>,
    pub path: Text<'a>,
    pub command: Text<'a>,
    pub title: Text<'a>,
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub language: Text<'a>,
    pub content: Text<'a>,
    pub file_text: Text<'a>,
    pub old_str: Text<'a>,
    pub new_str: Text<'a>,
}

/// The same record again, down to each message's blocks as JSON.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct RawConversation<'a> {
    pub chat_messages: Objects<RawMessage<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct RawMessage<'a> {
    pub content: Option<&'a RawValue>,
}
