//! What a source provides when its chats are spread over many records, lines or rows.
//!
//! A [`Grouper`] sees each record of an entry once, in order, and remembers only which chat it belongs to. The
//! caller keeps the records, and afterwards hands each chat's to an [`Assembler`], on any thread.

use crate::{Chat, Context, DecodeError};

/// How the text of an entry is cut into records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    /// The values of a JSON array, or of JSON Lines.
    Json,
    /// Each record starts with this marker. What comes before the first is left out.
    Marker(&'static str),
    /// Rows of CSV with this separator.
    Rows(u8),
}

/// Sorts the records of one entry into chats.
pub trait Grouper {
    /// Looks at the next record, and returns whether a chat needs it. Those that are needed are numbered from 0.
    /// An error costs only that record.
    fn add(&mut self, record: &[u8], context: &mut Context<'_>) -> Result<bool, DecodeError>;

    /// Whether the source writes to such files while it runs, so that half a last record is no damage.
    fn is_log(&self) -> bool {
        false
    }

    /// Ends the entry.
    fn finish(self: Box<Self>, context: &mut Context<'_>) -> Grouped;
}

/// What an entry turned out to hold.
pub enum Grouped {
    /// Chats, in the order in which they are to be stored.
    Groups(Box<dyn Iterator<Item = Group>>),
    /// No chats, but what is described here.
    Other(&'static str),
    /// Chats that cannot be read without a guess. The text gives the cause and what settles it.
    Ambiguous(String),
}

/// Records that belong together. One record may be in several groups.
pub struct Group {
    /// Their numbers, ascending.
    pub records: Vec<u32>,
    /// What makes chats of them.
    pub assembler: Box<dyn Assembler>,
}

/// Builds a chat a record at a time, so that only what is kept of each stays in memory.
pub trait Assembler: Send {
    /// Takes the next record. An error costs only that record, and must leave the assembler as it was.
    fn add(&mut self, record: &str, context: &mut Context<'_>) -> Result<(), DecodeError>;

    /// The chat, or several if the records turned out to be files joined end to end.
    fn finish(self: Box<Self>, context: &mut Context<'_>) -> Vec<Chat<'static>>;
}

/// The grouper of a source that keeps one log for each chat.
pub(crate) struct WholeLog {
    records: u32,
    assembler: Box<dyn Assembler>,
}

impl WholeLog {
    pub fn of(cut: Cut, assembler: impl Assembler + 'static) -> Option<Box<dyn Grouper>> {
        (cut == Cut::Json).then(|| Box::new(WholeLog { records: 0, assembler: Box::new(assembler) }) as _)
    }
}

impl Grouper for WholeLog {
    fn add(&mut self, _: &[u8], _: &mut Context<'_>) -> Result<bool, DecodeError> {
        self.records += 1;
        Ok(true)
    }

    fn is_log(&self) -> bool {
        true
    }

    fn finish(self: Box<Self>, _: &mut Context<'_>) -> Grouped {
        let group = Group { records: (0..self.records).collect(), assembler: self.assembler };
        Grouped::Groups(Box::new([group].into_iter()))
    }
}
