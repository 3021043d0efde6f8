//! Files for LibreChat's "Import conversations", which are shaped like ChatGPT's.
//!
//! Its own format holds one chat a file, and it takes 50 files in 15 minutes. From this shape it takes any number of
//! chats, with their branches, times, models and reasoning.

use serde::Serialize;

use super::dialogue::{ById, Dialogue, Node, Uuid, began};
use super::{Labels, Layout, Loss, Losses, Writer, pieces, push_json};
use crate::{Chat, Role};

/// The nginx that comes with it refuses 25 MB.
const MAX_FILE_BYTES: u64 = 24_000_000;
/// A stored message holds its text twice and its reasoning once, and must stay under 16 MB.
const MAX_TEXT_BYTES: usize = 5_000_000;

pub(super) struct LibreChat;

#[derive(Serialize)]
struct Conversation<'a> {
    id: Uuid,
    title: &'a str,
    create_time: Option<f64>,
    update_time: Option<f64>,
    current_node: Uuid,
    mapping: ById<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    id: Uuid,
    parent: Option<Uuid>,
    children: Vec<Uuid>,
    message: Message<'a>,
}

#[derive(Serialize)]
struct Message<'a> {
    id: Uuid,
    author: Author,
    create_time: Option<f64>,
    content: Content<'a>,
    /// Some versions import nothing if one message lacks this.
    metadata: Metadata<'a>,
}

#[derive(Serialize)]
struct Author {
    role: Role,
}

#[derive(Serialize)]
#[serde(tag = "content_type", rename_all = "snake_case")]
enum Content<'a> {
    Text {
        parts: [&'a str; 1],
    },
    /// It joins the answer below it.
    Thoughts {
        thoughts: [Thought<'a>; 1],
    },
}

#[derive(Serialize)]
struct Thought<'a> {
    content: &'a str,
}

#[derive(Serialize)]
struct Metadata<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    model_slug: Option<&'a str>,
}

impl Writer for LibreChat {
    fn name(&self) -> &'static str {
        "librechat"
    }

    fn layout(&self) -> Layout {
        Layout::json_array(MAX_FILE_BYTES)
    }

    fn write(&self, chat: &Chat<'_>, labels: &Labels, out: &mut Vec<u8>, losses: &mut Losses) {
        let Some(dialogue) = Dialogue::of(chat, false, losses) else { return };
        losses.omit_labels(chat, labels);
        let order = depth_first(&dialogue);
        // The app takes no current branch. At each fork it shows the newest message.
        losses.add(Loss::CurrentBranch, usize::from(order.last() != Some(&dialogue.leaf)));

        let id = Uuid(labels.identity(chat));
        let mut entries: Vec<(Uuid, Entry<'_>)> = Vec::with_capacity(order.len());
        let mut last_entry = vec![0; order.len()];
        for at in order {
            let node = &dialogue.nodes[at];
            let mut parent = node.parent.map(|parent| last_entry[parent]);
            for content in contents(node, losses) {
                let own = id.nth(entries.len());
                let (author, metadata) = (Author { role: node.role }, Metadata { model_slug: node.model });
                let message = Message { id: own, author, create_time: seconds(node.created_at), content, metadata };
                parent.into_iter().for_each(|parent| entries[parent].1.children.push(own));
                let above = parent.replace(entries.len()).map(|parent| id.nth(parent));
                entries.push((own, Entry { id: own, parent: above, children: Vec::new(), message }));
            }
            last_entry[at] = entries.len() - 1;
        }
        let conversation = Conversation {
            id,
            title: super::title(chat),
            create_time: seconds(began(chat)),
            update_time: seconds(chat.updated_at()),
            current_node: id.nth(last_entry[dialogue.leaf]),
            mapping: ById(entries),
        };
        push_json(out, &conversation);
    }
}

fn seconds(millis: Option<i64>) -> Option<f64> {
    millis.map(|millis| millis as f64 / 1000.0)
}

/// Every node after its parent and its older siblings.
fn depth_first(dialogue: &Dialogue<'_>) -> Vec<usize> {
    let mut waiting = dialogue.oldest_first();
    waiting.retain(|at| dialogue.nodes[*at].parent.is_none());
    waiting.reverse();
    let next = || waiting.pop().inspect(|at| waiting.extend(dialogue.nodes[*at].children.iter().rev()));
    std::iter::from_fn(next).collect()
}

/// The chain of entries that a message becomes. Each piece of reasoning needs an answer below it, if an empty one.
fn contents<'a>(node: &'a Node<'_>, losses: &mut Losses) -> Vec<Content<'a>> {
    losses.add(Loss::SplitMessages, usize::from(node.text.len().max(node.reasoning.len()) > MAX_TEXT_BYTES));
    let (mut contents, mut texts) = (Vec::with_capacity(2), pieces(&node.text, MAX_TEXT_BYTES));
    for content in pieces(&node.reasoning, MAX_TEXT_BYTES) {
        contents.extend((!contents.is_empty()).then_some(Content::Text { parts: [""] }));
        contents.push(Content::Thoughts { thoughts: [Thought { content }] });
    }
    contents.push(Content::Text { parts: [texts.next().unwrap_or("")] });
    contents.extend(texts.map(|text| Content::Text { parts: [text] }));
    contents
}
