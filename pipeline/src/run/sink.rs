//! Where a run's chats go.

use chatmill_formats::archive::Fact;
use chatmill_formats::{Chat, FileNote};
use chatmill_store::{ChunkDigest, ImportId, Written};

use crate::{Error, Report};

/// The part of a sink's work that is done on the decoding threads. It is cloned for each batch.
pub(crate) trait Prepare: Clone + Send + 'static {
    type Output: Send + 'static;

    /// Whether it takes every state of a chat in an archive, and not only the current one.
    const TAKES_HISTORY: bool = false;

    fn prepare(&mut self, chat: Chat<'_>) -> Self::Output;
}

/// Takes chats and files in the order of the input, on one thread.
///
/// The first error ends the run, and [`finish`](Self::finish) is then not called. `entry` numbers the file that
/// something came from.
pub(crate) trait Sink: Send {
    type Prepare: Prepare;

    fn preparer(&self) -> Self::Prepare;

    fn chat(&mut self, chat: <Self::Prepare as Prepare>::Output, entry: u64) -> Result<Written, Error>;

    /// Takes what an export of `source` says about a file.
    fn note(&mut self, _source: &str, _note: &FileNote, _entry: u64) -> Result<(), Error> {
        Ok(())
    }

    /// Takes a line of an archive that is no chat.
    fn fact(&mut self, _fact: &Fact, _entry: u64) -> Result<(), Error> {
        Ok(())
    }

    /// Starts a file. If this returns false, neither its chunks nor its end follow.
    fn begin_file(&mut self, note: &FileNote, entry: u64) -> Result<bool, Error>;

    fn chunk(&mut self, _bytes: &[u8], _digest: ChunkDigest) -> Result<(), Error> {
        Ok(())
    }

    /// Ends the file, which is to be discarded unless it is `whole`. Returns whether it was new.
    fn end_file(&mut self, whole: bool) -> Result<bool, Error>;

    fn has_file(&mut self, reference: &str) -> Result<bool, Error>;

    /// Takes back everything from `first_entry` on, because it failed its checksum.
    fn withdraw(&mut self, first_entry: u64) -> Result<(), Error>;

    /// Nothing has arrived for a while, so whatever blocks others should be let go.
    fn pause(&mut self) -> Result<(), Error> {
        Ok(())
    }

    /// Ends the run, also a cancelled one. `found_any` says whether the inputs held any export.
    fn finish(self, report: &mut Report, found_any: bool) -> Result<Option<ImportId>, Error>;
}
