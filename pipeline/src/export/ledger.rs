//! Remembers which records a conversion has written, so that it can take some back.
//!
//! Records go out as they arrive. Only at the end is it known that one came from a corrupt entry, or that the
//! inputs hold a newer state of its chat.

use std::sync::Arc;

use chatmill_formats::Chat;
use chatmill_formats::writers::{Labels, Losses};
use foldhash::{HashMap, HashSet};
use twox_hash::XxHash3_64;

use super::ExportReport;
use super::joined::{Location, Record};

/// Tells a chat from others, and one of its states from the rest.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    identity: [u8; 16],
    revised_at: i64,
    /// The latest `revised_at` that the same content has been seen with.
    latest: i64,
    content: u64,
}

impl Stamp {
    pub fn of(chat: &Chat<'_>, record: &Record) -> Stamp {
        let identity = Labels::default().identity(chat).to_le_bytes();
        let revised_at = chat.revised_at.or_else(|| chat.updated_at()).unwrap_or(i64::MIN);
        Stamp { identity, revised_at, latest: revised_at, content: XxHash3_64::oneshot(&record.bytes) }
    }

    fn yields_to(&self, other: &Stamp) -> bool {
        other.content != self.content && other.revised_at >= self.latest
    }
}

struct Line {
    stamp: Stamp,
    entry: u64,
    location: Location,
    losses: Arc<Losses>,
}

#[derive(Default)]
pub(super) struct Ledger {
    lines: Vec<Line>,
    /// The line of each chat's newest state.
    newest: HashMap<[u8; 16], usize>,
    /// Many chats lose the same, so each set of counts is kept once.
    distinct_losses: HashSet<Arc<Losses>>,
    withdrew_bytes: bool,
}

impl Ledger {
    /// Whether a record has to be written: its chat is new, or it differs from what was written and is no older.
    pub fn wants(&self, stamp: &Stamp) -> bool {
        self.newest.get(&stamp.identity).map(|at| &self.lines[*at].stamp).is_none_or(|known| known.yields_to(stamp))
    }

    /// Notes a record. Its location is empty if it was not written.
    pub fn add(&mut self, stamp: Stamp, entry: u64, location: Location, losses: Losses) {
        let losses = self.distinct_losses.get(&losses).cloned().unwrap_or_else(|| Arc::new(losses));
        self.distinct_losses.insert(losses.clone());
        self.lines.push(Line { stamp, entry, location, losses });
        self.rank(self.lines.len() - 1);
    }

    fn rank(&mut self, at: usize) {
        let stamp = self.lines[at].stamp;
        let newest = self.newest.entry(stamp.identity).or_insert(at);
        let known = &mut self.lines[*newest].stamp;
        if known.yields_to(&stamp) {
            *newest = at;
        } else if known.content == stamp.content {
            known.latest = known.latest.max(stamp.revised_at);
        }
    }

    /// Forgets the records from `first_entry` on. Returns whether any of them had been written.
    pub fn withdraw(&mut self, first_entry: u64) -> bool {
        let first = self.lines.partition_point(|line| line.entry < first_entry);
        if first == self.lines.len() {
            return false;
        }
        let had_bytes = self.lines.drain(first..).any(|line| line.location.len > 0);
        self.withdrew_bytes |= had_bytes;
        self.newest.clear();
        self.lines.iter_mut().for_each(|line| line.stamp.latest = line.stamp.revised_at);
        (0..first).for_each(|at| self.rank(at));
        had_bytes
    }

    fn is_newest(&self, at: usize) -> bool {
        self.newest[&self.lines[at].stamp.identity] == at
    }

    /// Counts every record. Returns what the kept ones lost, and whether any that was written is not kept.
    pub fn account(&self, is_stream: bool, report: &mut ExportReport) -> (Losses, bool) {
        let (mut losses, mut replaced, mut older) = (Losses::default(), 0, 0);
        for (at, line) in self.lines.iter().enumerate() {
            let newest = &self.lines[self.newest[&line.stamp.identity]];
            let is_replaced = !self.is_newest(at) && line.location.len > 0;
            replaced += u64::from(is_replaced);
            if self.is_newest(at) || (is_stream && is_replaced) {
                report.count_record(line.location.len);
                losses.merge(&line.losses);
            } else {
                report.chats.repeated += 1;
                older += u64::from(line.stamp.content != newest.stamp.content);
            }
        }
        let message = "older states of chats, left out for the newest; importing merges them instead";
        report.warn("omitted_older_states", message, older);
        if is_stream {
            let message = "chats written again in a newer state, because a stream cannot take the older one back";
            report.warn("chats_written_twice", message, replaced);
        }
        (losses, self.withdrew_bytes || replaced > 0)
    }

    /// Where the records are that stay.
    pub fn kept(&self) -> impl Iterator<Item = Location> {
        (0..self.lines.len()).filter(|at| self.is_newest(*at)).map(|at| self.lines[at].location)
    }
}
