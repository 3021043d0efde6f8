//! Counts what is read, reports progress, and stops the reading when a limit is met or the run is over.

use std::cell::Cell;
use std::io::{self, Read};
use std::time::{Duration, Instant};

use crate::Limits;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(50);

/// Why reading has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Halt {
    /// The run was cancelled, or its writer has failed.
    Stopped,
    /// The current file expands too much. Only this one does not end the run.
    Expansion,
    Entries,
    TotalBytes,
}

/// Takes the bytes of input and the bytes of content read so far.
type OnProgress<'m> = &'m dyn Fn(u64, u64);

pub(crate) struct Meter<'m> {
    limits: Limits,
    should_stop: &'m dyn Fn() -> bool,
    on_progress: OnProgress<'m>,
    reported_at: Cell<Instant>,
    halt: Cell<Option<Halt>>,
    /// The size of the files that are done.
    done: Cell<u64>,
    /// The current file's size if known, the bytes read from it, and the bytes that they expanded to.
    file_len: Cell<Option<u64>>,
    raw: Cell<u64>,
    expanded: Cell<u64>,
    content: Cell<u64>,
}

impl<'m> Meter<'m> {
    pub fn new(limits: Limits, should_stop: &'m dyn Fn() -> bool, on_progress: OnProgress<'m>) -> Meter<'m> {
        Meter {
            limits,
            should_stop,
            on_progress,
            reported_at: Cell::new(Instant::now()),
            halt: Cell::new(None),
            done: Cell::new(0),
            file_len: Cell::new(None),
            raw: Cell::new(0),
            expanded: Cell::new(0),
            content: Cell::new(0),
        }
    }

    pub fn halt(&self) -> Option<Halt> {
        if (self.should_stop)() {
            self.stop(Halt::Stopped);
        }
        self.halt.get()
    }

    pub fn stop(&self, halt: Halt) {
        self.halt.set(self.halt.get().or(Some(halt)));
    }

    pub fn input_bytes(&self) -> u64 {
        self.done.get() + self.consumed()
    }

    pub fn content_bytes(&self) -> u64 {
        self.content.get()
    }

    pub(super) fn start_file(&self, len: Option<u64>) {
        self.file_len.set(len);
        self.expanded.set(0);
    }

    /// Returns what stopped the file, if anything did.
    pub(super) fn end_file(&self) -> Option<Halt> {
        let halt = self.halt();
        let read = self.consumed();
        self.done.update(|done| done + self.file_len.take().filter(|_| halt.is_none()).unwrap_or(read));
        self.raw.set(0);
        self.halt.set(halt.filter(|halt| *halt != Halt::Expansion));
        halt
    }

    /// Entries that overlap read the same bytes again, which must not count as more input.
    fn consumed(&self) -> u64 {
        self.raw.get().min(self.file_len.get().unwrap_or(u64::MAX))
    }

    /// Whether `output` is too much to come from `input`.
    pub(super) fn is_bomb(&self, input: u64, output: u64) -> bool {
        output > Limits::EXPANSION_FLOOR && output > input.saturating_mul(self.limits.expansion)
    }

    /// Counts bytes of the input itself.
    pub(super) fn add_raw(&self, len: usize) -> io::Result<()> {
        self.raw.update(|raw| raw + len as u64);
        self.go_on()
    }

    /// Counts bytes that came out of an archive or a decompressor.
    pub(super) fn add_expanded(&self, len: usize) -> io::Result<()> {
        self.expanded.update(|expanded| expanded + len as u64);
        if self.is_bomb(self.file_len.get().unwrap_or(self.raw.get()), self.expanded.get()) {
            self.stop(Halt::Expansion);
        }
        self.go_on()
    }

    /// Counts bytes of chats or attachments.
    pub(super) fn add_content(&self, len: usize) -> io::Result<()> {
        self.content.update(|content| content + len as u64);
        if self.content.get() > self.limits.total_bytes {
            self.stop(Halt::TotalBytes);
        }
        self.go_on()
    }

    pub(super) fn raw<R: Read>(&'m self, reader: R) -> impl Read + use<'m, R> {
        Counted { reader, count: |len| self.add_raw(len) }
    }

    pub(super) fn content<R: Read>(&'m self, reader: R) -> impl Read + use<'m, R> {
        Counted { reader, count: |len| self.add_content(len) }
    }

    pub(super) fn report_if_due(&self) {
        if self.reported_at.get().elapsed() >= PROGRESS_INTERVAL {
            self.report();
        }
    }

    fn go_on(&self) -> io::Result<()> {
        self.report_if_due();
        self.halt().map_or(Ok(()), |_| Err(io::Error::other("reading was stopped")))
    }

    pub fn report(&self) {
        self.reported_at.set(Instant::now());
        (self.on_progress)(self.input_bytes(), self.content.get());
    }
}

/// A reader that tells `count` the length of each read, and fails when that does.
pub(super) struct Counted<R, F> {
    pub reader: R,
    pub count: F,
}

impl<R: Read, F: FnMut(usize) -> io::Result<()>> Read for Counted<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.reader.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => (self.count)(0)?,
                result => return result.and_then(|len| (self.count)(len).map(|()| len)),
            }
        }
    }
}
