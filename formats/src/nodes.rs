//! Collects messages in the order of the file, and arranges them as a chat's tree.

use std::borrow::Cow;

use foldhash::{HashMap, HashMapExt};

use crate::tree::{Link, Tree};
use crate::{Chat, Message, Notice, Notices, Part, Role};

/// What a message follows.
pub(crate) enum Parent<'a> {
    /// Nothing: it starts the chat.
    Root,
    /// The message before it in the file.
    Previous,
    /// The message with this ID.
    Named(Cow<'a, str>),
    /// The message that was added at this index.
    At(usize),
}

/// Which branch is current. Where an ID is missing or names no message, the newest leaf is.
pub(crate) enum Leaf<'n> {
    /// The one that ends at this message.
    At(Option<&'n str>),
    /// The one through this message, and then each latest reply.
    Below(Option<&'n str>),
    /// The one that takes the latest sibling at every fork.
    LatestSiblings,
}

/// The messages of one chat, before their links are resolved.
#[derive(Default)]
pub(crate) struct Nodes<'a> {
    messages: Vec<Message<'a>>,
    parents: Vec<Parent<'a>>,
}

impl<'a> Nodes<'a> {
    pub fn with_capacity(len: usize) -> Self {
        Nodes { messages: Vec::with_capacity(len), parents: Vec::with_capacity(len) }
    }

    pub fn push(&mut self, message: Message<'a>, parent: Parent<'a>) {
        self.messages.push(message);
        self.parents.push(parent);
    }

    /// Fills `chat`, and dates it by its first message if it has no date. A message whose ID is missing or taken
    /// gets one from its position.
    pub fn arrange(self, chat: &mut Chat<'a>, leaf: Leaf<'_>, notices: &mut Notices) {
        let Nodes { mut messages, parents } = self;
        let mut index = HashMap::with_capacity(messages.len());
        let mut nameless = Vec::new();
        for (at, message) in messages.iter().enumerate() {
            if message.source_id.is_empty() || *index.entry(&*message.source_id).or_insert(at) != at {
                nameless.push(at);
            }
        }
        let resolve = |(at, parent): (usize, &Parent<'_>)| match parent {
            Parent::Root => None,
            Parent::Previous => at.checked_sub(1),
            Parent::At(parent) => Some(*parent).filter(|parent| *parent < at),
            Parent::Named(id) => index.get(&**id).copied().or_else(|| {
                notices.add(Notice::DanglingParent);
                None
            }),
        };
        let parents: Vec<Option<usize>> = parents.iter().enumerate().map(resolve).collect();
        let find = |id: Option<&str>| index.get(id?).copied();
        let leaf = match leaf {
            Leaf::At(id) => find(id),
            Leaf::Below(id) => find(id).and_then(|start| descend(&messages, &parents, Some(start))),
            Leaf::LatestSiblings => descend(&messages, &parents, None),
        };
        for at in nameless {
            messages[at].source_id = format!("{}#{at}", messages[at].source_id).into();
        }
        let links: Vec<Link<'_>> = messages
            .iter()
            .map(|message| Link { id: &message.source_id, parent: None, time: message.created_at })
            .collect();
        chat.created_at = chat.created_at.or_else(|| links.iter().filter_map(|link| link.time).min());
        let tree = Tree::from_parents(&links, parents, leaf, notices);
        tree.fill(chat, |node, _, _| Some(std::mem::take(&mut messages[node])));
    }
}

/// Follows the latest reply from `start`, or from above the roots. Where times do not tell, the file's order does.
fn descend(messages: &[Message<'_>], parents: &[Option<usize>], start: Option<usize>) -> Option<usize> {
    let slot = |parent: Option<usize>| parent.map_or(0, |parent| parent + 1);
    let mut latest: Vec<Option<usize>> = vec![None; messages.len() + 1];
    for (at, parent) in parents.iter().enumerate() {
        let times = latest[slot(*parent)].and_then(|rival| messages[rival].created_at.zip(messages[at].created_at));
        if times.is_none_or(|(rival, own)| own >= rival) {
            latest[slot(*parent)] = Some(at);
        }
    }
    // Taking each link as it is followed ends the walk in a loop too.
    let mut leaf = start;
    while let Some(reply) = latest[slot(leaf)].take() {
        leaf = Some(reply);
    }
    leaf
}

impl<'a> Chat<'a> {
    /// Adds a message to a chat that has no branches. Its position is its ID.
    pub(crate) fn append(&mut self, message: Message<'a>) {
        let source_id = self.messages.len().to_string().into();
        self.messages.push(Message { source_id, parent: self.current_len.checked_sub(1), ..message });
        self.current_len += 1;
    }

    /// Puts standing instructions, if there are any, above every branch.
    pub(crate) fn instruct(&mut self, parts: Vec<Part<'a>>) {
        if parts.is_empty() || self.is_empty() {
            return;
        }
        for message in &mut self.messages {
            message.parent = Some(message.parent.map_or(0, |parent| parent + 1));
        }
        let source_id = "#instructions".into();
        self.messages.insert(0, Message { source_id, role: Role::System, parts, ..Message::default() });
        self.current_len += 1;
    }
}
