//! Things worth telling the user that cost no chat.

use std::collections::BTreeMap;

/// Something that a reader met and worked around.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Notice {
    /// Content of this type is kept as JSON, because no reader knows it.
    UnknownContent(String),
    /// A list with this name stands beside the chats, and is not read.
    UnreadList(String),
    /// Parent links formed a loop.
    Cycle,
    /// A message names a parent that the chat lacks.
    DanglingParent,
    /// Half of a UTF-16 surrogate pair stood alone.
    LoneSurrogate,
    /// An edit to an artifact could not be applied.
    EditNotReplayed,
    /// A log ends in the middle of a line.
    UnfinishedLine,
    /// A chat was put together from exchanges that are close in time.
    GuessedThread,
    /// A time names no zone, and none was given.
    UnknownZone,
    /// A time is written in a way that is not understood.
    UnreadableTime,
    /// A record of the kind described here is no part of any chat.
    Skipped(&'static str),
}

impl Notice {
    /// The stable name of this kind of warning.
    pub fn kind(&self) -> &'static str {
        match self {
            Notice::UnknownContent(_) => "unknown_content",
            Notice::UnreadList(_) => "unsupported_content",
            Notice::Cycle => "parent_cycle",
            Notice::DanglingParent => "dangling_parent",
            Notice::LoneSurrogate => "lone_surrogate",
            Notice::EditNotReplayed => "edit_not_replayed",
            Notice::UnfinishedLine => "unfinished_line",
            Notice::GuessedThread => "guessed_threads",
            Notice::UnknownZone => "unknown_time_zone",
            Notice::UnreadableTime => "unreadable_time",
            Notice::Skipped(_) => "skipped_records",
        }
    }

    /// What happened, for a person.
    pub fn message(&self) -> String {
        match self {
            Notice::UnknownContent(name) => return format!("parts of the unknown type `{name}`, kept collapsed"),
            Notice::UnreadList(name) => {
                return format!("lists NOT saved, because chatmill cannot read them yet: `{name}`");
            }
            Notice::Cycle => "loops of parent links, each cut so that no message is lost",
            Notice::DanglingParent => "messages whose parent is missing from the export",
            Notice::LoneSurrogate => "records with half a surrogate pair, stored as U+FFFD",
            Notice::EditNotReplayed => "artifact edits that could not be applied, kept as tool calls",
            Notice::UnfinishedLine => "transcripts whose last line is half written; import them again once it is whole",
            Notice::GuessedThread => {
                "chats guessed from pauses, because the export has no links; a newer export may replace them"
            }
            Notice::UnknownZone => {
                "messages stored without a time, because their export names no zone; import it again with --time-zone"
            }
            Notice::UnreadableTime => {
                "messages stored without a time, because it cannot be read; import the original download"
            }
            Notice::Skipped(what) => return format!("records left out: {what}"),
        }
        .to_owned()
    }
}

/// How often each [`Notice`] occurred.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notices(BTreeMap<Notice, u64>);

impl Notices {
    /// Counts one occurrence.
    pub fn add(&mut self, notice: Notice) {
        *self.0.entry(notice).or_default() += 1;
    }

    /// Counts one part of an unknown type.
    pub(crate) fn unknown(&mut self, type_name: &str) {
        self.add(Notice::UnknownContent(type_name.chars().take(60).collect()));
    }

    /// Each notice with its count.
    pub fn iter(&self) -> impl Iterator<Item = (&Notice, u64)> {
        self.0.iter().map(|(notice, count)| (notice, *count))
    }
}
