//! What the pool does to a batch: decode each record, apply the policy, and prepare it for the sink.

use std::sync::Arc;

use chatmill_formats::{DecodeError, Item, Notices, Reader, Record, detect};

use super::Prepare;
use crate::frame::{Damage, Frame, Span};
use crate::limits::exceeded;
use crate::policy::Dropped;
use crate::walk::Entry;
use crate::{Cancel, Failure, ReadOptions};

self_cell::self_cell! {
    /// An item together with the bytes that it borrows from, so that it can cross threads uncopied.
    pub(super) struct Held {
        owner: Record<Span>,
        #[covariant]
        dependent: Item,
    }
}

pub(super) enum Outcome<P> {
    /// An item of this source; `prepared` is set for a chat that is not empty.
    Read { held: Held, source: &'static str, prepared: Option<P> },
    /// `is_record` is false for damage between records.
    Failed { failure: Box<Failure>, is_record: bool },
}

pub(super) struct Decoded<P> {
    pub outcomes: Vec<Outcome<P>>,
    pub notices: Notices,
    pub dropped: Dropped,
}

#[derive(Clone)]
pub(super) struct Decoder<P> {
    pub options: Arc<ReadOptions>,
    pub prepare: P,
    pub cancel: Cancel,
}

impl<P: Prepare> Decoder<P> {
    pub fn decode(
        mut self,
        entry: &Entry,
        reader: &'static dyn Reader,
        first: u64,
        frames: Vec<Frame>,
    ) -> Decoded<P::Output> {
        let mut decoded = Decoded {
            outcomes: Vec::with_capacity(frames.len()),
            notices: Notices::default(),
            dropped: Dropped::new(),
        };
        for (number, frame) in (first..).zip(frames) {
            if self.cancel.is_cancelled() {
                break;
            }
            let (offset, len) = (frame.offset, frame.len);
            let outcome = self.decode_frame(frame, reader, &mut decoded).unwrap_or_else(|(cause, at)| {
                let is_record = len > 0;
                let failure = Failure {
                    record: is_record.then_some(number),
                    offset: Some(offset + at as u64),
                    unread_bytes: is_record.then_some(len),
                    ..Failure::of_file(&entry.name, cause)
                };
                Outcome::Failed { failure: Box::new(failure), is_record }
            });
            decoded.outcomes.push(outcome);
        }
        decoded
    }

    /// The error is the cause, and where it is in the frame.
    fn decode_frame(
        &mut self,
        frame: Frame,
        mut reader: &'static dyn Reader,
        decoded: &mut Decoded<P::Output>,
    ) -> Result<Outcome<P::Output>, (String, usize)> {
        let ReadOptions { limits, policy, format, .. } = &*self.options;
        match frame.damage {
            Some(Damage::Broken(error)) => return Err(explain(&error)),
            Some(Damage::CutOff) => {
                return Err((
                    "the JSON is cut off; download the export again for the rest".to_owned(),
                    frame.len as usize,
                ));
            }
            Some(Damage::TooLarge) => {
                return Err((exceeded("the record", limits.record_bytes, "bytes", "record-bytes"), 0));
            }
            Some(Damage::TooDeep) => return Err((exceeded("its JSON", limits.json_depth, "levels", "json-depth"), 0)),
            None if (frame.bytes.as_ref().len() as u64) < frame.len => return Err(("it is not a chat".to_owned(), 0)),
            None => {}
        }
        let notices = &mut decoded.notices;
        let mut held = Held::try_new(Record::new(frame.bytes), |record| {
            record.decode(reader, notices).or_else(|error| {
                // Exports that were joined into one file need not all come from one source.
                let may_differ = format.is_none() && matches!(error, DecodeError::NotAChat(_));
                reader = may_differ.then(|| detect(record.bytes())).flatten().ok_or(error)?;
                record.decode(reader, notices)
            })
        })
        .map_err(|error| explain(&error))?;

        let prepared = held.with_dependent_mut(|_, item| {
            let Item::Chat(chat) = item else { return Ok(None) };
            if chat.messages.len() as u64 > limits.messages {
                return Err((exceeded("the chat", limits.messages, "messages", "messages"), 0));
            }
            chat.ensure_source_id();
            policy.apply(chat, &mut decoded.dropped);
            Ok((!chat.is_empty()).then(|| self.prepare.prepare(chat)))
        })?;
        Ok(Outcome::Read { held, source: reader.name(), prepared })
    }
}

fn explain(error: &DecodeError) -> (String, usize) {
    let advice = match error {
        DecodeError::Encoding { .. } => "; save the file as UTF-8, or import the original download",
        DecodeError::Syntax { .. } => "; mend it there, or import the original download",
        DecodeError::NotAChat(_) => "",
    };
    (format!("{error}{advice}"), error.offset())
}
