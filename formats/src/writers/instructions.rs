//! Finds what a target calls a chat's system prompt.

use crate::model::CUSTOM_INSTRUCTIONS;
use crate::{Chat, Message, Part, PartKind, Role};

impl<'a> Chat<'a> {
    /// The messages of the current branch before the person or the model first speaks.
    pub(super) fn opening(&self) -> &[Message<'a>] {
        let branch = self.current_branch();
        let first_turn = branch.iter().position(|message| message.is_visible() && message.role != Role::System);
        &branch[..first_turn.unwrap_or(branch.len())]
    }

    /// The hidden instructions that the chat began with, or nothing.
    pub(super) fn instructions(&self) -> String {
        let opening = self.opening().iter();
        let parts = opening.flat_map(|message| message.parts.iter().filter(|part| message.instructs_with(part)));
        Vec::from_iter(parts.map(|part| &*part.text)).join("\n\n")
    }
}

impl Message<'_> {
    /// Whether one of its parts is a hidden instruction, should the message be in a chat's opening.
    pub(super) fn instructs_with(&self, part: &Part<'_>) -> bool {
        part.kind == PartKind::Context
            && (self.role == Role::System || part.name.as_deref() == Some(CUSTOM_INSTRUCTIONS))
    }
}
