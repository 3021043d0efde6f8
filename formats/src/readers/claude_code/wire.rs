//! The fields of a transcript's lines that are read. The rest are skipped unparsed.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json::lenient::{Flag, List, Object, Text, TextOr, Time};

pub(super) type Blocks<'a> = List<TextOr<'a, Block<'a>>>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Line<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub uuid: Text<'a>,
    pub parent_uuid: Text<'a>,
    pub logical_parent_uuid: Text<'a>,
    pub session_id: Text<'a>,
    pub agent_id: Text<'a>,
    pub cwd: Text<'a>,
    pub timestamp: Time,
    pub is_sidechain: Flag,
    pub is_meta: Flag,
    pub is_compact_summary: Flag,
    pub message: Object<Message<'a>>,
    pub attachment: Object<Attachment<'a>>,
    pub summary: Text<'a>,
    pub leaf_uuid: Text<'a>,
    pub custom_title: Text<'a>,
    pub ai_title: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Message<'a> {
    pub id: Text<'a>,
    pub model: Text<'a>,
    pub content: Blocks<'a>,
}

/// Something that the program adds to a turn. Only a prompt that was typed during an answer has `prompt`.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Attachment<'a> {
    pub prompt: Blocks<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub id: Text<'a>,
    pub tool_use_id: Text<'a>,
    pub name: Text<'a>,
    pub text: Text<'a>,
    pub thinking: Text<'a>,
    pub input: Option<&'a RawValue>,
    pub content: Blocks<'a>,
    pub source: Object<Source<'a>>,
    pub is_error: Flag,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Source<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub media_type: Text<'a>,
    pub data: Text<'a>,
    pub url: Text<'a>,
}
