//! Sorts a file's records into chats: by their links where they have any, and otherwise by the gaps between them.

use foldhash::HashMap;

use super::activity::{Kind, names_gemini, outline_json};
use super::chat::Thread;
use super::page::from_html;
use crate::dates::{OrderEvidence, Stamp, Zone};
use crate::json::replace_lone_surrogates;
use crate::{Context, Cut, DateOrder, DecodeError, Group, Grouped, Grouper, Notice, Threading};

/// A longer pause than this many seconds starts another guessed thread.
const MAX_GAP: i64 = 30 * 60;

pub(super) struct Threads {
    cut: Cut,
    records: u32,
    /// The records of each linked chat, with its place there by its ID.
    linked: Vec<Vec<u32>>,
    places: HashMap<String, usize>,
    unlinked: Vec<(u32, Stamp)>,
    canvases: Vec<u32>,
    dates: OrderEvidence,
    /// An abbreviation that neither it nor the options give a meaning.
    unclear_zone: Option<Box<str>>,
    has_gemini: bool,
}

impl Threads {
    pub fn new(cut: Cut) -> Threads {
        let (linked, places, unlinked, canvases, dates, unclear_zone) = Default::default();
        Threads { cut, records: 0, linked, places, unlinked, canvases, dates, unclear_zone, has_gemini: false }
    }
}

impl Grouper for Threads {
    fn add(&mut self, record: &[u8], context: &mut Context<'_>) -> Result<bool, DecodeError> {
        let (record, mut repaired) = (crate::reader::utf8(record)?, None);
        let activity = match self.cut {
            Cut::Json => outline_json(record)
                .or_else(|error| outline_json(repaired.insert(replace_lone_surrogates(record).ok_or(error)?)))?,
            _ => from_html(record)?,
        };
        if !names_gemini(&activity.product) {
            context.notices.add(Notice::Skipped("activity in other Google products"));
            return Ok(false);
        }
        self.has_gemini = true;
        let stamp = activity.stamp.clone().ok_or(DecodeError::Malformed(
            "its date cannot be read; export My Activity again as JSON, whose dates are the same in every language",
        ))?;
        match activity.kind() {
            Kind::Event => {
                context.notices.add(Notice::Skipped("Gemini events without a prompt, such as feedback"));
                return Ok(false);
            }
            _ if !activity.chats.is_empty() => {
                for id in activity.chats {
                    let place = *self.places.entry(id).or_insert(self.linked.len());
                    self.linked.resize_with(self.places.len(), Vec::new);
                    self.linked[place].push(self.records);
                }
            }
            Kind::Canvas(_) => self.canvases.push(self.records),
            Kind::Prompt(_) => self.unlinked.push((self.records, stamp.clone())),
        }
        self.dates.add(&stamp);
        let is_settled = |order| stamp.instant(order, context.dates.zone.as_ref()).is_some();
        if self.unclear_zone.is_none() && !is_settled(DateOrder::DayFirst) && !is_settled(DateOrder::MonthFirst) {
            self.unclear_zone = Some(if let Zone::Unclear(name) = &stamp.zone { name.clone() } else { "none".into() });
        }
        self.records += 1;
        Ok(true)
    }

    fn finish(mut self: Box<Self>, context: &mut Context<'_>) -> Grouped {
        if self.records == 0 {
            return Grouped::Other(match self.has_gemini {
                true => "Gemini activity without a readable prompt",
                false => "the activity of another Google product, not that of Gemini Apps",
            });
        }
        // An exchange is known by its time, so a wrong guess would double it when the next export comes.
        if let Some(name) = self.unclear_zone {
            return Grouped::Ambiguous(format!(
                "the zone of its times ({name}) could mean more than one offset; give the offset that it had when \
                 the export was made, such as --time-zone +08:00"
            ));
        }
        let order = match self.dates.settle(&context.dates) {
            Ok(order) => order,
            Err(cause) => return Grouped::Ambiguous(cause),
        };
        // HTML has whole seconds, and both formats must give the same threads.
        let second = |stamp: &Stamp| stamp.instant(order, context.dates.zone.as_ref()).unwrap_or(0).div_euclid(1000);
        let mut unlinked: Vec<(i64, u32)> =
            self.unlinked.iter().map(|(record, stamp)| (second(stamp), *record)).collect();
        unlinked.sort_unstable();
        let mut chats = Vec::new();
        for run in unlinked.chunk_by(|a, b| b.0 - a.0 <= MAX_GAP) {
            let mut records: Vec<u32> = run.iter().map(|(_, record)| *record).collect();
            records.sort_unstable();
            chats.push((records, Threading::Guessed, String::new()));
            context.notices.add(Notice::GuessedThread);
        }
        chats.extend(
            self.places.drain().map(|(id, place)| (std::mem::take(&mut self.linked[place]), Threading::Linked, id)),
        );
        chats.extend(self.canvases.iter().map(|record| (vec![*record], Threading::Whole, String::new())));
        // The file is newest first.
        chats.sort_unstable_by(|a, b| (b.0.last(), &a.2).cmp(&(a.0.last(), &b.2)));
        let cut = self.cut;
        let group = move |(records, threading, id)| Group {
            records,
            assembler: Box::new(Thread::new(cut, order, threading, id)),
        };
        Grouped::Groups(Box::new(chats.into_iter().map(group)))
    }
}
