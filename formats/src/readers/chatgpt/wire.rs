//! The fields of a ChatGPT conversation that are read. The rest are skipped unparsed.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json::lenient::{Entries, Flag, List, Object, Objects, Text, TextOr, Time};

pub(super) type Nodes<'a> = [(Text<'a>, Object<Node<'a>>)];

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Conversation<'a> {
    pub id: Text<'a>,
    pub conversation_id: Text<'a>,
    pub title: Text<'a>,
    pub create_time: Time,
    pub update_time: Time,
    pub mapping: Entries<'a, Object<Node<'a>>>,
    pub current_node: Text<'a>,
    pub gizmo_id: Text<'a>,
    pub conversation_template_id: Text<'a>,
    pub is_archived: Flag,
    pub is_starred: Flag,
    pub pinned_time: Time,
    pub default_model_slug: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Node<'a> {
    pub parent: Text<'a>,
    pub message: Object<Box<Message<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Message<'a> {
    pub author: Object<Author<'a>>,
    pub create_time: Time,
    pub content: Object<Content<'a>>,
    pub recipient: Text<'a>,
    pub metadata: Object<Metadata<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Author<'a> {
    pub role: Text<'a>,
    pub name: Text<'a>,
}

/// The fields of the common content types. The others are read from the content's JSON, on demand.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Content<'a> {
    pub content_type: Text<'a>,
    pub parts: List<TextOr<'a, Box<ObjectPart<'a>>>>,
    pub text: Text<'a>,
    pub name: Text<'a>,
    pub title: Text<'a>,
    pub url: Text<'a>,
    pub result: Text<'a>,
    pub summary: Text<'a>,
    pub content: Text<'a>,
    pub thoughts: Objects<Thought<'a>>,
    pub user_profile: Text<'a>,
    pub user_instructions: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Thought<'a> {
    pub summary: Text<'a>,
    pub content: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct ObjectPart<'a> {
    pub content_type: Text<'a>,
    pub text: Text<'a>,
    pub asset_pointer: Text<'a>,
    pub format: Text<'a>,
    pub audio_asset_pointer: Object<Box<ObjectPart<'a>>>,
    pub video_container_asset_pointer: Object<Box<ObjectPart<'a>>>,
    pub frames_asset_pointers: List<TextOr<'a, Box<ObjectPart<'a>>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Metadata<'a> {
    pub model_slug: Text<'a>,
    pub is_visually_hidden_from_conversation: Flag,
    pub attachments: Objects<Attachment<'a>>,
    pub content_references: Objects<Reference<'a>>,
    pub citations: Objects<Citation<'a>>,
    pub search_result_groups: Option<&'a RawValue>,
    pub user_context_message_data: Object<Box<UserContext<'a>>>,
    pub aggregate_result: Object<Box<AggregateResult<'a>>>,
    pub canvas: Object<Box<Canvas<'a>>>,
    pub chatgpt_sdk: Object<Box<Sdk<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Attachment<'a> {
    pub id: Text<'a>,
    pub name: Text<'a>,
    pub mime_type: Text<'a>,
    #[serde(rename = "mimeType")]
    pub older_mime_type: Text<'a>,
}

/// What a marker in the text stands for, or one of the pages that it lists.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Reference<'a> {
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub matched_text: Text<'a>,
    pub alt: Text<'a>,
    pub url: Text<'a>,
    pub title: Text<'a>,
    pub name: Text<'a>,
    pub attribution: Text<'a>,
    pub items: Objects<Reference<'a>>,
    pub fallback_items: Objects<Reference<'a>>,
    pub supporting_websites: Objects<Reference<'a>>,
    pub sources: Objects<Reference<'a>>,
    pub entries: Objects<Reference<'a>>,
    pub refs: Objects<ResultId<'a>>,
    pub ref_id: Object<ResultId<'a>>,
}

/// A search result, which markers write as `turn0search1`.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct ResultId<'a> {
    pub turn_index: Text<'a>,
    pub ref_type: Text<'a>,
    pub ref_index: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Citation<'a> {
    pub start_ix: Text<'a>,
    pub metadata: Object<Reference<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct UserContext<'a> {
    pub about_user_message: Text<'a>,
    pub about_model_message: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct AggregateResult<'a> {
    pub messages: Objects<RunOutput<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct RunOutput<'a> {
    pub image_url: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Canvas<'a> {
    pub textdoc_id: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Sdk<'a> {
    pub widget_state: TextOr<'a, WidgetState<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct WidgetState<'a> {
    pub report_message: TextOr<'a, Message<'a>>,
}

/// The same record again, down to each message's content as JSON.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct RawConversation<'a> {
    pub mapping: Entries<'a, Object<RawNode<'a>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct RawNode<'a> {
    pub message: Object<RawMessage<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct RawMessage<'a> {
    pub content: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct RawContent<'a> {
    pub parts: Vec<&'a RawValue>,
}

/// The fields of the content types that few exports have.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct RareContent<'a> {
    pub model_set_context: Text<'a>,
    pub output_str: Text<'a>,
    pub screenshot: Object<ObjectPart<'a>>,
    pub state: Option<&'a RawValue>,
}
