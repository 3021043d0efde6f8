//! JSON Lines of `{"messages": [...]}`, in the form that the strictest training tools take: only `role` and
//! `content`, no role twice in a row, and an answer last.

use std::borrow::Cow;

use serde::Serialize;

use super::{Labels, Layout, Loss, Losses, Writer, push_json};
use crate::{Chat, Role};

pub(super) struct Messages;

#[derive(Serialize)]
struct Line<'a> {
    messages: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    role: Role,
    content: Cow<'a, str>,
}

impl Writer for Messages {
    fn name(&self) -> &'static str {
        "messages"
    }

    fn layout(&self) -> Layout {
        Layout { extension: "jsonl", ..Layout::default() }
    }

    fn write(&self, chat: &Chat<'_>, labels: &Labels, out: &mut Vec<u8>, losses: &mut Losses) {
        let mut turns = Vec::from_iter(chat.transcript());
        let Some(last_answer) = turns.iter().rposition(|turn| turn.role == Role::Assistant) else {
            return losses.add(if chat.is_document { Loss::Documents } else { Loss::UnansweredChats }, 1);
        };
        losses.add(Loss::UnansweredTurns, turns.drain(last_answer + 1..).len());
        losses.omit_labels(chat, labels);
        losses.reduce_to_transcript(chat);

        let mut messages = Vec::with_capacity(turns.len() + 1);
        let instructions = Some(chat.instructions()).filter(|text| !text.is_empty());
        messages.extend(instructions.map(|text| Entry { role: Role::System, content: text.into() }));
        for turn in turns {
            match messages.last_mut().filter(|last| last.role == turn.role) {
                Some(last) => {
                    last.content.to_mut().extend(["\n\n", &turn.text]);
                    losses.add(Loss::JoinedTurns, 1);
                }
                None => messages.push(Entry { role: turn.role, content: turn.text }),
            }
        }
        push_json(out, &Line { messages });
        out.push(b'\n');
    }
}
