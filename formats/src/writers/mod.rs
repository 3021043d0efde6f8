//! Turns chats into bytes. A new target is one module here and one line in [`WRITERS`].

mod csv;
mod instructions;
mod losses;
mod messages;

pub use self::losses::{Loss, Losses};
use crate::Chat;

/// Every target that can be written.
pub static WRITERS: &[&dyn Writer] = &[&messages::Messages, &csv::Csv];

/// The names that `--to` takes.
pub fn target_names() -> impl Iterator<Item = &'static str> {
    WRITERS.iter().map(|writer| writer.name())
}

/// The writer of the target called `name`.
pub fn writer_named(name: &str) -> Option<&'static dyn Writer> {
    WRITERS.iter().copied().find(|writer| writer.name().eq_ignore_ascii_case(name))
}

/// A target whose file is a head, one record for each chat, and a tail.
///
/// A record depends on its chat alone, so records can be made on any thread and joined later.
pub trait Writer: Sync {
    /// The target's name, as `--to` takes it.
    fn name(&self) -> &'static str;

    /// What its files are like.
    fn layout(&self) -> Layout;

    /// Appends a chat's record to `out`, or nothing if the target cannot hold the chat. Whatever is left out is
    /// counted in `losses`.
    fn write(&self, chat: &Chat<'_>, labels: &Labels, out: &mut Vec<u8>, losses: &mut Losses);
}

/// What surrounds the records in a target's file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Layout {
    /// The file name's extension, without the dot.
    pub extension: &'static str,
    /// What comes before the first record.
    pub head: &'static str,
    /// What comes between two records.
    pub separator: &'static str,
    /// What comes after the last record.
    pub tail: &'static str,
    /// The size of the largest file that the target's app takes.
    pub max_bytes: Option<u64>,
}

/// What a store knows about a chat beyond its content.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Labels {
    /// Its ID in the store.
    pub id: Option<i64>,
    /// The label that it was imported under.
    pub account: Option<String>,
    /// The user's tags.
    pub tags: Vec<String>,
    /// The name that the user gave its project.
    pub project_name: Option<String>,
}

impl Labels {
    /// The name of the chat's project, or else its ID.
    fn project<'a>(&'a self, chat: &'a Chat<'_>) -> Option<&'a str> {
        self.project_name.as_deref().or(chat.project.as_deref())
    }
}

fn push_json(out: &mut Vec<u8>, value: &impl serde::Serialize) {
    serde_json::to_writer(out, value).expect("a vector takes any bytes, and every key is a string");
}

/// Cuts text into pieces of at most `max_bytes`, which must be 4 or more.
fn pieces(mut text: &str, max_bytes: usize) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, text) = text.split_at(text.floor_char_boundary(max_bytes));
        (!piece.is_empty()).then_some(piece)
    })
}
