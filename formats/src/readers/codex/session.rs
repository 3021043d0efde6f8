//! Builds the chat of one session from its items and events.
//!
//! A turn is written as the item that the model saw, as the event that the person saw, or as both in either order.
//! Whichever comes first is kept, and its mirror is dropped.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::{Chat, Message, Part, PartKind, Role};

/// A mirror follows within this many texts.
const MAX_UNPAIRED: usize = 16;

/// How a text was written.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Item,
    Event,
}

/// A text whose mirror has not come.
struct Unpaired {
    form: Form,
    message: usize,
    part: usize,
}

#[derive(Default)]
pub(super) struct Session {
    pub chat: Chat<'static>,
    /// The sessions whose history it begins with.
    pub ancestors: Vec<String>,
    pub model: Option<Cow<'static, str>>,
    /// The time of the current line.
    pub time: Option<i64>,
    /// The tool of each call whose output has not come.
    pub tools: HashMap<String, Cow<'static, str>>,
    leaf: Option<usize>,
    unpaired: Vec<Unpaired>,
}

impl Session {
    /// Adds what one line says.
    pub fn add(&mut self, role: Role, form: Form, mut parts: Vec<Part<'static>>) {
        let is_prompt = role == Role::User && parts.iter().any(|part| part.kind == PartKind::Text);
        let after_prompt = self.leaf.is_some_and(|leaf| self.chat.messages[leaf].role != Role::Assistant);
        if is_prompt && !after_prompt {
            self.unpaired.clear();
        }
        let mut has_mirror = false;
        parts.retain(|part| {
            let is_mirror = self.pair(role, form, part);
            has_mirror |= is_mirror;
            !is_mirror
        });
        if is_prompt && !has_mirror {
            self.tell_input_from_prompt(form, &mut parts);
        }
        if parts.is_empty() {
            return;
        }
        let has_text = |parts: &[Part<'_>]| parts.iter().any(|part| part.kind == PartKind::Text);
        let goes_on = |leaf: &Message<'_>| {
            leaf.role == role
                && (has_mirror || (role == Role::Assistant && !(has_text(&parts) && has_text(&leaf.parts))))
        };
        let messages = &mut self.chat.messages;
        let at = self.leaf.filter(|leaf| goes_on(&messages[*leaf])).unwrap_or(messages.len());
        if at == messages.len() {
            messages.push(Message {
                source_id: format!("#{at}").into(),
                parent: self.leaf.replace(at),
                role,
                created_at: self.time,
                model: self.model.clone().filter(|_| role == Role::Assistant),
                parts: Vec::with_capacity(parts.len()),
            });
        }
        for part in parts {
            if matches!(part.kind, PartKind::Text | PartKind::Reasoning) {
                self.unpaired.push(Unpaired { form, message: at, part: messages[at].parts.len() });
            }
            messages[at].parts.push(part);
        }
        self.unpaired.drain(..self.unpaired.len().saturating_sub(MAX_UNPAIRED));
        self.chat.revised_at = self.chat.revised_at.max(self.time);
    }

    /// Whether `part` repeats a text of the other form.
    fn pair(&mut self, role: Role, form: Form, part: &Part<'_>) -> bool {
        let found = self.unpaired.iter().position(|earlier| {
            let message = &self.chat.messages[earlier.message];
            let kept = &message.parts[earlier.part];
            (earlier.form != form && message.role == role && kept.kind == part.kind)
                && kept.text.trim() == part.text.trim()
        });
        found.map(|at| self.unpaired.remove(at)).is_some()
    }

    /// Where a prompt's two forms differ, the event is what was typed and the item is what the program made of it.
    fn tell_input_from_prompt(&mut self, form: Form, parts: &mut [Part<'static>]) {
        let messages = &mut self.chat.messages;
        let is_other_form = |earlier: &Unpaired| earlier.form != form && messages[earlier.message].role == Role::User;
        let Some(earlier) = self.unpaired.pop_if(|earlier| is_other_form(earlier)) else { return };
        let inputs = match form {
            Form::Item => parts,
            Form::Event => &mut messages[earlier.message].parts,
        };
        inputs.iter_mut().filter(|part| part.kind == PartKind::Text).for_each(|part| part.kind = PartKind::Context);
    }

    /// Takes the last prompts and their answers off the current branch.
    pub fn roll_back(&mut self, mut prompts: usize) {
        while let Some(leaf) = self.leaf.filter(|_| prompts > 0) {
            let message = &self.chat.messages[leaf];
            prompts -= usize::from(message.role == Role::User && message.is_visible());
            self.leaf = message.parent;
        }
        self.unpaired.clear();
    }

    pub fn finish(mut self) -> Chat<'static> {
        self.chat.rearrange(self.leaf);
        self.chat
    }
}
