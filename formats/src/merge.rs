//! Fills the gaps in a chat's newest state from an older one, so that a blank never hides stored text.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use crate::{Chat, FileNote, Message, Part, PartKind, Role};

/// Adds to `newer` whatever only `older` holds. Nothing that `newer` says is changed.
///
/// A blank or thinned message gets its parts back. A missing message without text of its own, such as tool
/// traffic, returns to its place in the branch; any other missing message becomes a side branch.
pub fn merge<'a>(newer: &mut Chat<'a>, older: Chat<'a>) {
    newer.title = newer.title.take().or(older.title);
    newer.summary = newer.summary.take().or(older.summary);
    newer.created_at = newer.created_at.or(older.created_at);

    let known = newer.messages.len();
    let places: Vec<Option<usize>> = {
        // Where an ID is repeated, the first pairs with the first and so on.
        let mut index: HashMap<&str, Vec<usize>> = HashMap::default();
        for (at, message) in newer.messages.iter().enumerate().rev() {
            index.entry(&message.source_id).or_default().push(at);
        }
        older.messages.iter().map(|message| index.get_mut(&*message.source_id)?.pop()).collect()
    };
    let mut leaf = newer.current_len.checked_sub(1);
    let older_leaf = older.current_len.checked_sub(1);
    // For each older message: its index in `newer`, and the known message that it hangs from through nothing
    // but returned messages without text.
    let mut placed: Vec<(usize, Option<Option<usize>>)> = Vec::with_capacity(places.len());
    for (message, place) in older.messages.into_iter().zip(places) {
        let parent = message.parent.and_then(|parent| placed.get(parent)).copied();
        let anchor = parent.map_or(Some(None), |(_, anchor)| anchor);
        let parent = parent.map(|(at, _)| at);
        if let Some(at) = place {
            let target = &mut newer.messages[at];
            if parent.is_some_and(|parent| parent >= known) && anchor == Some(target.parent) {
                target.parent = parent;
            }
            fill_message(target, message);
            placed.push((at, Some(Some(at))));
        } else {
            let has_text = message.parts.iter().any(|part| part.kind == PartKind::Text);
            placed.push((newer.messages.len(), anchor.filter(|_| !has_text)));
            newer.messages.push(Message { parent, ..message });
        }
    }
    // A branch can end in such messages too: a generated image is often the last thing in a chat.
    if let Some(&(at, anchor)) = older_leaf.and_then(|at| placed.get(at))
        && anchor == Some(leaf)
    {
        leaf = Some(at);
    }
    if newer.messages.len() > known {
        newer.rearrange(leaf);
    }
}

fn fill_message<'a>(newer: &mut Message<'a>, older: Message<'a>) {
    newer.created_at = newer.created_at.or(older.created_at);
    newer.model = newer.model.take().or(older.model);
    let mut candidates = older.parts.iter();
    if newer.parts.iter().all(|part| candidates.any(|candidate| covers(candidate, part))) {
        newer.parts = older.parts;
        return;
    }
    let kinds: HashSet<PartKind> = newer.parts.iter().map(|part| part.kind).collect();
    let mut before = Vec::new();
    for part in older.parts {
        if kinds.contains(&part.kind) {
            if let Some(blank) = newer.parts.iter_mut().find(|own| own.text.is_empty() && covers(&part, own)) {
                blank.text = part.text;
            }
        // Text that a better reader has given another kind is not missing.
        } else if part.text.is_empty() || newer.parts.iter().all(|own| own.text != part.text) {
            if part.kind.is_kept() { newer.parts.push(part) } else { before.push(part) }
        }
    }
    newer.parts.splice(..0, before);
}

/// Whether `full` says everything that `part` does.
fn covers(full: &Part<'_>, part: &Part<'_>) -> bool {
    let agrees = |a: &Option<Cow<'_, str>>, b: &Option<Cow<'_, str>>| b.is_none() || a == b;
    (full.kind, full.collapsed) == (part.kind, part.collapsed)
        && (part.text.is_empty() || full.text == part.text)
        && agrees(&full.name, &part.name)
        && agrees(&full.media_type, &part.media_type)
        && agrees(&full.reference, &part.reference)
}

impl Chat<'_> {
    /// Attaches a file that says it came from this chat, unless a message already refers to it. It joins the
    /// message that it names or, where the export omits that message, the end of the current branch.
    pub fn attach(&mut self, note: &FileNote) {
        if self.parts().any(|part| part.file_reference() == Some(&note.reference)) {
            return;
        }
        let part = Part {
            name: note.name.clone().map(Cow::Owned),
            media_type: note.media_type.clone().map(Cow::Owned),
            reference: Some(note.reference.clone().into()),
            ..Part::new(PartKind::Attachment, "")
        };
        let id = note.origin_message.as_ref().unwrap_or(&note.reference);
        match self.messages.iter_mut().find(|message| message.source_id == **id) {
            Some(message) => message.parts.push(part),
            None => {
                let (source_id, parent) = (id.clone().into(), self.current_len.checked_sub(1));
                self.messages.push(Message {
                    source_id,
                    parent,
                    role: Role::Tool,
                    parts: vec![part],
                    ..Message::default()
                });
                self.rearrange(Some(self.messages.len() - 1));
            }
        }
    }
}
