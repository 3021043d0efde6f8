//! The fields of a rollout's lines that are read. The rest are skipped unparsed.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json::lenient::{List, Object, Text, TextOr, Time};

pub(super) type Pieces<'a> = List<TextOr<'a, Piece<'a>>>;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Line<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub timestamp: Time,
    pub payload: Object<Payload<'a>>,
}

/// The fields of every type of payload, and of the item in an `item_completed` event.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Payload<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub id: Text<'a>,
    pub forked_from_id: Text<'a>,
    pub parent_thread_id: Text<'a>,
    pub cwd: Text<'a>,
    pub model: Text<'a>,
    pub thread_name: Text<'a>,
    pub num_turns: Text<'a>,
    pub role: Text<'a>,
    pub message: Text<'a>,
    pub text: Text<'a>,
    pub content: Pieces<'a>,
    pub summary: Pieces<'a>,
    pub summary_text: Pieces<'a>,
    pub name: Text<'a>,
    pub call_id: Text<'a>,
    pub arguments: Option<&'a RawValue>,
    pub input: Option<&'a RawValue>,
    pub action: Option<&'a RawValue>,
    pub output: Option<&'a RawValue>,
    pub item: Object<Box<Payload<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Piece<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub text: Text<'a>,
    pub image_url: Text<'a>,
}
