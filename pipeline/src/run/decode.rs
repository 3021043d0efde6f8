//! What the pool does to a batch: decode each record, apply the policy, and prepare it for the sink.

use std::sync::Arc;

use chatmill_formats::{
    Chat, Context, DecodeError, FileNote, Item, Manifest, Notices, PartKind, Reader, Record, detect,
};
use twox_hash::XxHash3_64;

use super::Prepare;
use super::embedded::Embedded;
use crate::frame::{Damage, Frame};
use crate::limits::exceeded;
use crate::policy::Dropped;
use crate::walk::Entry;
use crate::{Cancel, Failure, ReadOptions};

/// What became of one record. It borrows nothing, so the record's buffer is free as soon as it is decoded.
pub(super) enum Outcome<P> {
    /// `prepared` is `None` for an empty chat.
    Chat {
        facts: ChatFacts,
        prepared: Option<P>,
        files: Vec<Embedded>,
    },
    FileNotes {
        source: &'static str,
        notes: Vec<FileNote>,
    },
    /// With a hash of the record.
    Manifest(Manifest, u64),
    Unsupported(&'static str),
    Nothing,
    /// `is_record` is false for damage between records.
    Failed {
        failure: Box<Failure>,
        is_record: bool,
    },
}

/// What the report needs to know about a chat.
pub(super) struct ChatFacts {
    pub source: &'static str,
    pub is_document: bool,
    pub turns: u64,
    /// The attachments that came without text, by their file's ID if they have one.
    pub files: Vec<Option<String>>,
}

impl ChatFacts {
    fn of(chat: &Chat<'_>, source: &'static str) -> ChatFacts {
        let files = chat.parts().filter(|part| part.kind == PartKind::Attachment && part.text.is_empty());
        ChatFacts {
            source,
            is_document: chat.is_document,
            turns: chat.current_branch().iter().filter(|message| message.is_visible()).count() as u64,
            files: files.map(|part| part.file_reference().map(str::to_owned)).collect(),
        }
    }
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
        let (mut outcomes, mut dropped) = (Vec::with_capacity(frames.len()), Dropped::new());
        let mut context = Context { path: &entry.name, ..Context::default() };
        for (number, frame) in (first..).zip(frames) {
            if self.cancel.is_cancelled() {
                break;
            }
            let (offset, len) = (frame.offset, frame.len);
            let outcome = self.decode_frame(frame, reader, &mut context, &mut dropped).unwrap_or_else(|(cause, at)| {
                let is_record = len > 0;
                let failure = Failure {
                    record: is_record.then_some(number),
                    offset: Some(offset + at as u64),
                    unread_bytes: is_record.then_some(len),
                    ..Failure::of_file(&entry.name, cause)
                };
                Outcome::Failed { failure: Box::new(failure), is_record }
            });
            outcomes.push(outcome);
        }
        Decoded { outcomes, notices: context.notices, dropped }
    }

    /// The error is the cause, and where it is in the frame.
    fn decode_frame(
        &mut self,
        frame: Frame,
        mut reader: &'static dyn Reader,
        context: &mut Context<'_>,
        dropped: &mut Dropped,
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
        let record = Record::new(frame.bytes.as_ref());
        let item = record.decode(reader, context).or_else(|error| {
            // Exports that were joined into one file need not all come from one source.
            let may_differ = format.is_none() && matches!(error, DecodeError::NotAChat(_));
            reader = may_differ.then(|| detect(frame.bytes.as_ref())).flatten().ok_or(error)?;
            record.decode(reader, context)
        });
        let files = std::mem::take(&mut context.files);
        Ok(match item.map_err(|error| explain(&error))? {
            Item::Chat(chat) if chat.messages.len() as u64 > limits.messages => {
                return Err((exceeded("the chat", limits.messages, "messages", "messages"), 0));
            }
            Item::Chat(mut chat) => {
                chat.ensure_source_id();
                policy.apply(&mut chat, dropped);
                let files = Embedded::select(files, &chat, &self.options, dropped).map_err(|cause| (cause, 0))?;
                let facts = ChatFacts::of(&chat, reader.name());
                Outcome::Chat { facts, files, prepared: (!chat.is_empty()).then(|| self.prepare.prepare(chat)) }
            }
            Item::FileNotes(notes) => Outcome::FileNotes { source: reader.name(), notes },
            Item::Manifest(manifest) => Outcome::Manifest(manifest, XxHash3_64::oneshot(frame.bytes.as_ref())),
            Item::Unsupported(content) => Outcome::Unsupported(content),
            Item::Nothing => Outcome::Nothing,
        })
    }
}

fn explain(error: &DecodeError) -> (String, usize) {
    let advice = match error {
        DecodeError::Encoding { .. } => "; save the file as UTF-8, or import the original download",
        DecodeError::Syntax { .. } => "; mend it there, or import the original download",
        DecodeError::Version { .. } => "; update chatmill, and import it again",
        DecodeError::NotAChat(_) => "",
    };
    (format!("{error}{advice}"), error.offset())
}
