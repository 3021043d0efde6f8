//! Chats that are threaded together from exchanges which their source lists one by one.
//!
//! An exchange is a prompt and its answers. The prompt's ID is the same in every export and in whichever chat it
//! ends up, and an answer's ID is that, a slash and its number.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::{Chat, Message};

/// How it is known that a chat's messages belong together. The numbers are stored, so they never change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Threading {
    /// The source gives the chat as a whole.
    #[default]
    Whole = 0,
    /// The source lists exchanges, each with a link to its chat.
    Linked = 1,
    /// The source lists exchanges without links, and these are close in time. A store moves each to its linked
    /// chat once it has that.
    Guessed = 2,
}

impl Threading {
    /// Every kind, in the order of its number.
    pub const ALL: [Threading; 3] = [Threading::Whole, Threading::Linked, Threading::Guessed];

    /// Whether the source gives the chat as a whole.
    pub fn is_whole(&self) -> bool {
        *self == Threading::Whole
    }
}

fn exchange_of<'m>(message: &'m Message<'_>) -> &'m str {
    message.source_id.split('/').next().unwrap_or_default()
}

fn is_prompt(message: &Message<'_>) -> bool {
    !message.source_id.contains('/')
}

impl Chat<'_> {
    /// The IDs of its exchanges; none if the source gives it as a whole.
    pub fn exchanges(&self) -> impl Iterator<Item = &str> {
        let messages = if self.threading.is_whole() { &[] } else { &self.messages[..] };
        messages.iter().filter(|message| is_prompt(message)).map(exchange_of)
    }

    /// Keeps the exchanges that `keep` accepts, and threads them in order of time. The first answer to each is on
    /// the current branch, and the others are branches.
    pub fn thread_exchanges(&mut self, mut keep: impl FnMut(&str) -> bool) {
        self.messages.retain(|message| keep(exchange_of(message)));
        let (mut prompts, answers): (Vec<_>, Vec<_>) = self.messages.drain(..).partition(is_prompt);
        prompts.sort_by_key(|prompt| prompt.created_at);
        let mut answers_to: HashMap<String, Vec<Message<'_>>> = HashMap::default();
        for answer in answers {
            answers_to.entry(exchange_of(&answer).to_owned()).or_default().push(answer);
        }
        let mut branches = Vec::new();
        for prompt in prompts {
            let mut answers = answers_to.remove(&*prompt.source_id).unwrap_or_default();
            answers.sort_by(|a, b| (a.source_id.len(), &a.source_id).cmp(&(b.source_id.len(), &b.source_id)));
            let at = self.messages.len();
            let mut answers = answers.into_iter().map(|answer| Message { parent: Some(at), ..answer });
            self.messages.push(Message { parent: at.checked_sub(1), ..prompt });
            self.messages.extend(answers.next());
            branches.extend(answers);
        }
        self.created_at = self.messages.first().and_then(|first| first.created_at);
        self.current_len = self.messages.len();
        self.messages.append(&mut branches);
    }
}
