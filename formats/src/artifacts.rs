//! Replays edits to artifacts, along the branch that each edit is on.

use crate::{Message, Notice, Notices, Part, PartKind};

/// How many bytes one chat's replays may copy, so that a small record cannot grow without bound.
const COPY_ALLOWANCE: usize = 32 << 20;
/// What looking at one earlier message counts for against the allowance.
const STEP_COST: usize = 4;

/// The state of replaying one chat, whose messages arrive parents first.
pub(crate) struct Replay {
    allowance: usize,
    /// For each message seen, itself or its nearest ancestor that holds an artifact.
    holders: Vec<Option<usize>>,
}

/// The messages before the one being decoded.
#[derive(Clone, Copy)]
pub(crate) struct Ancestry<'m, 'a> {
    pub messages: &'m [Message<'a>],
    pub parent: Option<usize>,
}

impl Replay {
    pub fn new(record_len: usize) -> Replay {
        Replay { allowance: COPY_ALLOWANCE + record_len, holders: Vec::new() }
    }

    /// Adds to `parts` the version that `edit` makes of artifact `id`, or of the latest artifact if there is no
    /// ID. It replaces a version from the same message, which the person only saw being rewritten.
    ///
    /// `edit` gets the text and the most bytes that it may return.
    pub fn edit<'a>(
        &mut self,
        id: Option<&str>,
        ancestry: Ancestry<'_, 'a>,
        parts: &mut Vec<Part<'a>>,
        notices: &mut Notices,
        edit: impl FnOnce(&str, usize) -> Option<String>,
    ) {
        let is_target =
            |part: &Part<'_>| part.kind == PartKind::Artifact && (id.is_none() || part.reference.as_deref() == id);
        let own = parts.iter().rposition(is_target);
        let base = own.map(|at| &parts[at]).or_else(|| self.inherited(ancestry, is_target));
        let edited = base.filter(|base| base.text.len() <= self.allowance).and_then(|base| {
            let text = edit(&base.text, self.allowance).filter(|text| text.len() <= self.allowance)?;
            let (name, media_type, reference) = (base.name.clone(), base.media_type.clone(), base.reference.clone());
            Some(Part { name, media_type, reference, ..Part::new(PartKind::Artifact, text) })
        });
        let Some(edited) = edited else { return notices.add(Notice::EditNotReplayed) };
        // A replaced version frees its memory, so it costs only the time of the copy.
        let cost = own.map_or(edited.text.len(), |at| {
            edited.text.len().saturating_sub(parts.remove(at).text.len()) + edited.text.len() / 64
        });
        self.allowance = self.allowance.saturating_sub(cost);
        parts.push(edited);
    }

    /// The nearest version of an artifact among the ancestors.
    pub fn inherited<'m, 'a>(
        &mut self,
        ancestry: Ancestry<'m, 'a>,
        is_target: impl Fn(&Part<'_>) -> bool,
    ) -> Option<&'m Part<'a>> {
        for (at, message) in ancestry.messages.iter().enumerate().skip(self.holders.len()) {
            let holds = message.parts.iter().any(|part| part.kind == PartKind::Artifact);
            self.holders.push(if holds { Some(at) } else { message.parent.and_then(|parent| self.holders[parent]) });
        }
        let mut next = ancestry.parent;
        while let Some(holder) = next.and_then(|at| self.holders[at]) {
            let message = &ancestry.messages[holder];
            self.allowance = self.allowance.checked_sub(STEP_COST * message.parts.len())?;
            if let Some(part) = message.parts.iter().rfind(|part| part.kind == PartKind::Artifact && is_target(part)) {
                return Some(part);
            }
            next = message.parent;
        }
        None
    }
}
