//! Streams an attachment's bytes, in the chunks that the store keeps.

use std::io::Read;
use std::sync::Arc;

use chatmill_formats::FileNote;
use chatmill_store::CHUNK_LEN;

use super::layers::Peeked;
use super::{Entry, Step, Verdict, Walker};
use crate::limits::exceeded;

impl Walker<'_> {
    pub(super) fn attachment(&mut self, entry: &Arc<Entry>, mut note: FileNote, stream: &mut Peeked<'_>) -> Verdict {
        let mut stream = self.meter.content(stream);
        let limit = self.options.limits.attachment_bytes;
        let mut size = 0;
        let whole = loop {
            let mut chunk = Vec::with_capacity(CHUNK_LEN);
            let read = (&mut stream).take(CHUNK_LEN as u64).read_to_end(&mut chunk);
            if size == 0 {
                // Names lie or are missing, so the bytes decide the type where they can.
                let shown = infer::get(&chunk).filter(|kind| kind.matcher_type() != infer::MatcherType::Text);
                note.media_type = shown.map(|kind| kind.mime_type().replace("/x-wav", "/wav")).or(note.media_type);
                (self.emit)(Step::FileStart(entry.clone(), std::mem::take(&mut note)));
            }
            size += chunk.len() as u64;
            if let Err(error) = read {
                self.fail_to_read(&entry.name, &error);
                break false;
            } else if size > limit {
                self.fail(&entry.name, exceeded("the attachment", limit, "bytes", "attachment-bytes"));
                break false;
            }
            let is_last = chunk.len() < CHUNK_LEN;
            if !chunk.is_empty() {
                chunk.shrink_to_fit();
                (self.emit)(Step::FileChunk(chunk.into()));
            }
            if is_last {
                break true;
            }
        };
        (self.emit)(Step::FileEnd { whole });
        if whole { Verdict::Read } else { Verdict::Failed }
    }
}
