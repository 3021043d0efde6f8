//! What an import leaves out. By default, nothing.

use std::collections::BTreeMap;

use chatmill_formats::{Chat, PartKind};

/// Which branches of each chat to keep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Branches {
    /// The current branch, and the others collapsed.
    #[default]
    All,
    /// Only the branch that the source shows.
    Current,
}

/// Content that can be dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    /// The model's thinking.
    Reasoning,
    /// Calls to tools, and their results.
    Tools,
    /// Hidden context, such as custom instructions.
    Context,
    /// Artifacts and canvas documents.
    Artifacts,
    /// Attachments altogether: references, extracted text and bytes.
    Attachments,
    /// Only the bytes of attachments.
    Files,
    /// Lists of sources. Links inside an answer's text stay.
    Citations,
    /// Content of types that no reader knows.
    Unknown,
}

impl Content {
    /// Every kind.
    pub const ALL: [Content; 8] = {
        use Content::*;
        [Reasoning, Tools, Context, Artifacts, Attachments, Files, Citations, Unknown]
    };

    /// The name that `--drop` takes. Its warning's kind is `dropped_` and this name.
    pub fn name(self) -> &'static str {
        ["reasoning", "tools", "context", "artifacts", "attachments", "files", "citations", "unknown"][self as usize]
    }

    fn of(kind: PartKind) -> Option<Content> {
        Some(match kind {
            PartKind::Text => return None,
            PartKind::Reasoning => Content::Reasoning,
            PartKind::ToolCall | PartKind::ToolResult => Content::Tools,
            PartKind::Context => Content::Context,
            PartKind::Artifact => Content::Artifacts,
            PartKind::Attachment => Content::Attachments,
            PartKind::Citation => Content::Citations,
            PartKind::Unknown => Content::Unknown,
        })
    }
}

/// What to leave out of every chat.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Policy {
    /// Which branches to keep.
    pub branches: Branches,
    /// Which content to drop.
    pub drop: Vec<Content>,
}

/// How much a policy dropped, by the name of the content or `branches`.
pub(crate) type Dropped = BTreeMap<&'static str, u64>;

/// The kind, message and count of a warning for each thing that was dropped.
pub(crate) fn describe_dropped(dropped: &Dropped) -> impl Iterator<Item = (String, String, u64)> {
    dropped.iter().map(|(&content, &count)| {
        let what =
            if content == "branches" { "messages on other branches".to_owned() } else { format!("parts ({content})") };
        (format!("dropped_{content}"), format!("{what} dropped as asked"), count)
    })
}

impl Policy {
    pub(crate) fn drops_files(&self) -> bool {
        self.drop.contains(&Content::Files) || self.drop.contains(&Content::Attachments)
    }

    /// Emptied messages stay in the tree, so that a later, wider import finds their place.
    pub(crate) fn apply(&self, chat: &mut Chat<'_>, dropped: &mut Dropped) {
        if self.branches == Branches::Current && chat.messages.len() > chat.current_len {
            *dropped.entry("branches").or_default() += (chat.messages.len() - chat.current_len) as u64;
            chat.messages.truncate(chat.current_len);
        }
        if self.drop.is_empty() {
            return;
        }
        for message in &mut chat.messages {
            message.parts.retain(|part| {
                let content = Content::of(part.kind).filter(|content| self.drop.contains(content));
                content.inspect(|content| *dropped.entry(content.name()).or_default() += 1).is_none()
            });
        }
    }
}
