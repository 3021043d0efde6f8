//! The fields of a Grok conversation that are read, under the names of both generations.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json::lenient::{Entries, Flag, List, Object, Objects, Text, TextOr, Time};
use crate::readers::search::Page;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Record<'a> {
    pub conversation: Object<Conversation<'a>>,
    pub responses: Objects<Wrapper<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Conversation<'a> {
    pub id: Text<'a>,
    pub conversation_id: Text<'a>,
    pub title: Text<'a>,
    pub summary: Text<'a>,
    pub create_time: Time,
    pub modify_time: Time,
    pub starred: Flag,
    pub leaf_response_id: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Wrapper<'a> {
    pub response: Object<Box<Response<'a>>>,
}

/// A turn of either speaker.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Response<'a> {
    #[serde(rename = "_id")]
    pub id: Text<'a>,
    pub response_id: Text<'a>,
    pub parent_response_id: Text<'a>,
    pub sender: Text<'a>,
    pub create_time: Time,
    pub model: Text<'a>,
    pub metadata: Object<Metadata<'a>>,
    pub message: Text<'a>,
    pub error: Option<&'a RawValue>,
    pub thinking_trace: Text<'a>,
    pub agent_thinking_traces: Objects<Trace<'a>>,
    pub steps: Objects<Step<'a>>,
    pub web_search_results: Objects<Page<'a>>,
    pub cited_web_search_results: Objects<Page<'a>>,
    pub card_attachments_json: List<Text<'a>>,
    pub file_attachments: List<TextOr<'a, Asset<'a>>>,
    pub image_attachments: List<TextOr<'a, Asset<'a>>>,
    pub generated_image_urls: List<TextOr<'a, Asset<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Metadata<'a> {
    #[serde(rename = "requestModelDetails")]
    pub requested: Object<Model<'a>>,
    pub request_metadata: Object<Model<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Model<'a> {
    #[serde(rename = "modelId")]
    pub id: Text<'a>,
    pub resolved_model: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Trace<'a> {
    pub thinking_trace: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Step<'a> {
    pub tagged_text: Entries<'a, Text<'a>>,
    pub web_search_results: Objects<Page<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Asset<'a> {
    pub id: Text<'a>,
    pub url: Text<'a>,
    #[serde(rename = "imageUrl")]
    pub image_url: Text<'a>,
    pub original: Text<'a>,
    pub title: Text<'a>,
}

/// What a `<grok:render>` tag stands for.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Card<'a> {
    pub id: Text<'a>,
    pub image: Object<Asset<'a>>,
    pub image_chunk: Object<Asset<'a>>,
}
