//! Reads an entry whose chats are spread over many records, and passes its records on chat by chat.

use std::io;
use std::sync::Arc;

use chatmill_formats::{Context, Group, Grouped, Grouper, Notice, Reader};

use super::pile::{Pile, PileWriter};
use super::records::Found;
use super::region::Region;
use super::{Entry, Step, Walker};
use crate::frame::{Damage, Frame};
use crate::run::{explain, explain_damage, record_failure};

/// A batch ends once its records have this many bytes. Each chat counts for [`GROUP_BYTES`] more.
const BATCH_BYTES: u64 = 512 << 10;
const GROUP_BYTES: u64 = 1 << 10;

/// Chats to assemble, and where their records are.
pub(crate) struct Groups {
    pub entry: Arc<Entry>,
    pub reader: &'static dyn Reader,
    pub pile: Arc<Pile>,
    pub groups: Vec<Group>,
    /// About how much memory they hold until they are written.
    pub bytes: u64,
}

impl Walker<'_> {
    /// `source` is the text that `frames` were cut from, if it can be read again.
    pub(super) fn groups(
        &mut self,
        entry: &Arc<Entry>,
        reader: &'static dyn Reader,
        mut grouper: Box<dyn Grouper>,
        frames: impl Iterator<Item = Frame>,
        source: Option<&Region<'_>>,
    ) -> Found {
        let mut context = Context { path: &entry.name, dates: self.options.dates.clone(), ..Context::default() };
        let pile = match self.sort(&mut *grouper, frames, PileWriter::new(source), &mut context) {
            Ok(pile) => Arc::new(pile),
            Err(error) => {
                let advice = "free space in the temporary folder, or unpack it and import that file";
                self.fail(&entry.name, format!("cannot copy it to a temporary file: {error}; {advice}"));
                return Found::Refused;
            }
        };
        let groups = match grouper.finish(&mut context) {
            Grouped::Groups(groups) => groups,
            Grouped::Other(what) => return Found::Other(what.to_owned()),
            Grouped::Ambiguous(cause) => {
                self.fail(&entry.name, cause);
                return Found::Refused;
            }
        };
        (self.emit)(Step::Notices(context.notices));

        let mut groups = groups.peekable();
        // A chat needs the whole entry, so none is passed on once the reading was stopped.
        while groups.peek().is_some() && self.meter.halt().is_none() {
            let mut batch = Groups { entry: entry.clone(), reader, pile: pile.clone(), groups: Vec::new(), bytes: 0 };
            while let Some(group) = groups.next_if(|_| batch.bytes < BATCH_BYTES) {
                batch.bytes += pile.len_of(&group.records) + GROUP_BYTES;
                batch.groups.push(group);
            }
            if groups.peek().is_none() {
                batch.bytes += pile.footprint() as u64;
            }
            (self.emit)(Step::Groups(batch));
            self.meter.report_if_due();
        }
        Found::Records
    }

    /// Shows each record to the grouper, and piles up those that it wants.
    fn sort(
        &mut self,
        grouper: &mut dyn Grouper,
        frames: impl Iterator<Item = Frame>,
        mut pile: PileWriter<'_>,
        context: &mut Context<'_>,
    ) -> io::Result<Pile> {
        let mut frames = frames.peekable();
        for number in 1..u32::MAX {
            let Some(frame) = frames.next() else { return pile.finish() };
            if runs_out(&frame) && frames.peek().is_none() {
                if self.meter.halt().is_some() {
                    continue;
                } else if grouper.is_log() {
                    context.notices.add(Notice::UnfinishedLine);
                    continue;
                }
            }
            let added = explain_damage(&frame, &self.options.limits)
                .and_then(|()| grouper.add(frame.bytes.as_ref(), context).map_err(|error| explain(&error)));
            match added {
                Ok(true) => pile.push(number, frame)?,
                Ok(false) => {}
                Err(fault) => {
                    let failure = record_failure(context.path, number.into(), frame.offset, frame.len, fault);
                    (self.emit)(Step::Failed(failure));
                }
            }
        }
        Err(io::ErrorKind::FileTooLarge.into())
    }
}

/// Whether nothing is wrong with a record but that its end is missing. An editor may have put a line end there.
fn runs_out(frame: &Frame) -> bool {
    match &frame.damage {
        Some(Damage::CutOff) => true,
        Some(Damage::Broken(error)) => error.offset() as u64 + 4 >= frame.len,
        _ => false,
    }
}
