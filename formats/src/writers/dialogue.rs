//! A chat as chat apps keep one: a tree of only the person's and the model's visible messages.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use super::{Loss, Losses};
use crate::{Chat, PartKind, Role};

/// Messages, each after its parent. The children of one that is left out move up to its parent.
pub(super) struct Dialogue<'a> {
    pub nodes: Vec<Node<'a>>,
    /// The end of the current branch, which has no children.
    pub leaf: usize,
    /// The instructions that the chat began with, if the app has a place for them.
    pub system: String,
}

#[derive(Default)]
pub(super) struct Node<'a> {
    pub parent: Option<usize>,
    /// Oldest first, as the apps number them.
    pub children: Vec<usize>,
    pub role: Role,
    pub text: Cow<'a, str>,
    /// The thinking that led to it, in this message or in hidden ones above it.
    pub reasoning: String,
    pub created_at: Option<i64>,
    pub model: Option<&'a str>,
}

impl<'a> Dialogue<'a> {
    /// Returns `None` if nothing in the chat is visible.
    pub fn of(chat: &'a Chat<'_>, has_system: bool, losses: &mut Losses) -> Option<Dialogue<'a>> {
        let opening = if has_system { chat.opening().len() } else { 0 };
        let (mut nodes, mut system) = (Vec::with_capacity(chat.messages.len()), Vec::new());
        let mut nearest_node: Vec<Option<usize>> = Vec::with_capacity(chat.messages.len());
        // For each message, the thinking that no answer has taken yet.
        let mut unclaimed: Vec<Vec<&str>> = Vec::with_capacity(chat.messages.len());
        for (index, message) in chat.messages.iter().enumerate() {
            let above = message.parent.filter(|parent| *parent < index);
            let (parent, role) = (above.and_then(|above| nearest_node[above]), message.role.as_seen());
            let is_node = message.is_visible() && index >= opening;
            let may_claim = !is_node || role == Role::Assistant;
            let mut thoughts = above.filter(|_| may_claim).map_or(Vec::new(), |at| std::mem::take(&mut unclaimed[at]));
            for part in &message.parts {
                match part.kind {
                    PartKind::Reasoning if may_claim => thoughts.push(&part.text),
                    _ if index < opening && (part.is_shown() || message.instructs_with(part)) => {
                        system.push(part.markdown());
                    }
                    _ => losses.reduce_to_text(part),
                }
            }
            nearest_node.push(if is_node { Some(nodes.len()) } else { parent });
            if is_node {
                // The apps show any third role as the model's, which would put words in its mouth.
                let (role, text) = match role {
                    Role::System => (Role::User, format!("**System:**\n\n{}", message.text()).into()),
                    role => (role, message.text()),
                };
                let (reasoning, model) = (std::mem::take(&mut thoughts).join("\n\n"), message.model.as_deref());
                nodes.push(Node {
                    parent,
                    role,
                    text,
                    reasoning,
                    created_at: message.created_at,
                    model,
                    ..Node::default()
                });
            }
            unclaimed.push(thoughts);
        }
        losses.add(Loss::Reasoning, unclaimed.iter().map(Vec::len).sum());
        let Some(last) = nodes.len().checked_sub(1) else {
            losses.add(Loss::HiddenChats, 1);
            return None;
        };
        let mut leaf = chat.current_branch().len().checked_sub(1).and_then(|at| nearest_node[at]).unwrap_or(last);
        // The branch ends in an answer that shows nothing. Without a leaf for it, the app would show another.
        if nodes.iter().any(|node| node.parent == Some(leaf)) {
            let created_at = chat.current_branch().last().and_then(|message| message.created_at);
            nodes.push(Node { parent: Some(leaf), created_at, ..Node::default() });
            leaf = last + 1;
        }
        losses.add(Loss::Dates, usize::from(began(chat).is_none()));
        let mut dialogue = Dialogue { nodes, leaf, system: system.join("\n\n") };
        for at in dialogue.oldest_first() {
            if let Some(parent) = dialogue.nodes[at].parent {
                dialogue.nodes[parent].children.push(at);
            }
        }
        Some(dialogue)
    }

    /// Every node by its time. Among equals, the current branch is last.
    pub fn oldest_first(&self) -> Vec<usize> {
        let mut order = Vec::from_iter((0..self.nodes.len()).rev());
        order.sort_by_key(|at| (self.nodes[*at].created_at, *at == self.leaf));
        order
    }
}

/// When a chat began, as far as anything in it says.
pub(super) fn began(chat: &Chat<'_>) -> Option<i64> {
    chat.created_at.or_else(|| chat.messages.iter().find_map(|message| message.created_at))
}

/// A UUID that is the same in every export. Source IDs can be any text, and the apps use IDs as keys and in pages.
#[derive(Clone, Copy)]
pub(super) struct Uuid(pub u128);

impl Uuid {
    /// The ID of the chat's message number `number`.
    pub fn nth(self, number: usize) -> Uuid {
        Uuid(self.0.wrapping_add(1 + number as u128))
    }
}

impl Serialize for Uuid {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut text, mut bits) = (*b"xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx", self.0);
        for digit in text.iter_mut().rev().filter(|digit| **digit == b'x') {
            (*digit, bits) = (b"0123456789abcdef"[bits as usize % 16], bits / 16);
        }
        serializer.serialize_str(str::from_utf8(&text).expect("the digits are ASCII"))
    }
}

/// A JSON object with its members in this order.
pub(super) struct ById<T>(pub Vec<(Uuid, T)>);

impl<T: Serialize> Serialize for ById<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(id, value)| (id, value)))
    }
}
