//! Carries the files that were inside records from the decoding threads to the sink.

use chatmill_formats::{Chat, EmbeddedFile};
use chatmill_store::{CHUNK_LEN, ChunkDigest};
use foldhash::HashSet;

use super::Sink;
use crate::limits::exceeded;
use crate::policy::Dropped;
use crate::{Error, ReadOptions};

/// A file, with the digest of each of its chunks.
pub(super) struct Embedded(EmbeddedFile, Vec<ChunkDigest>);

impl Embedded {
    /// Those of `files` that are to be stored with `chat`, after the policy was applied to it.
    pub fn select(
        mut files: Vec<EmbeddedFile>,
        chat: &Chat<'_>,
        options: &ReadOptions,
        dropped: &mut Dropped,
    ) -> Result<Vec<Embedded>, String> {
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let mut wanted: HashSet<&str> = chat.parts().filter_map(|part| part.file_reference()).collect();
        files.retain(|file| wanted.remove(&*file.note.reference));
        if options.policy.drops_files() {
            *dropped.entry("files").or_default() += files.drain(..).len() as u64;
        }
        let limit = options.limits.attachment_bytes;
        if files.iter().any(|file| file.bytes.len() as u64 > limit) {
            return Err(exceeded("an attachment in it", limit, "bytes", "attachment-bytes"));
        }
        let hash = |file: EmbeddedFile| {
            let digests = file.bytes.chunks(CHUNK_LEN).map(ChunkDigest::of).collect();
            Embedded(file, digests)
        };
        Ok(files.into_iter().map(hash).collect())
    }

    /// Returns whether the file was new, or `None` if the sink did not want it.
    pub fn write(self, sink: &mut impl Sink, entry: u64) -> Result<Option<bool>, Error> {
        let Embedded(file, digests) = self;
        if !sink.begin_file(&file.note, entry)? {
            return Ok(None);
        }
        file.bytes.chunks(CHUNK_LEN).zip(digests).try_for_each(|(chunk, digest)| sink.chunk(chunk, digest))?;
        sink.end_file(true).map(Some)
    }
}
