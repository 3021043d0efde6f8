//! A sliding view of a stream or a mapped file, whose pieces can be lent to other threads without copying.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use memmap2::Mmap;

/// Small enough to stay in a core's cache from inflating to framing.
const STEP: usize = 512 << 10;
/// Most entries that are not chats are judged from their first bytes, so the first read is short.
const FIRST_STEP: usize = 32 << 10;

/// Buffers that windows have finished with. Reusing them saves faulting in and zeroing new ones.
#[derive(Clone)]
pub struct Buffers {
    step: usize,
    /// Those of a whole step, and those of a first one, which is all that a small file needs.
    free: Arc<[Mutex<Vec<Vec<u8>>>; 2]>,
}

impl Default for Buffers {
    fn default() -> Buffers {
        Buffers::of_len(STEP)
    }
}

impl Buffers {
    /// Buffers of `step` bytes, which is how far a window moves at a time.
    pub fn of_len(step: usize) -> Buffers {
        Buffers { step: step.max(1), free: Arc::default() }
    }

    pub(crate) fn step(&self) -> usize {
        self.step
    }

    fn take(&self, len: usize) -> Vec<u8> {
        self.free_of_len(len).and_then(|mut free| free.pop()).unwrap_or_else(|| vec![0; len])
    }

    fn free_of_len(&self, len: usize) -> Option<MutexGuard<'_, Vec<Vec<u8>>>> {
        let at = [self.step, FIRST_STEP].iter().position(|kept| *kept == len)?;
        Some(self.free[at].lock().unwrap_or_else(PoisonError::into_inner))
    }
}

enum Chunk {
    Heap { bytes: Vec<u8>, home: Option<Buffers> },
    Mapped { map: Arc<Mmap>, range: Range<usize> },
}

impl Chunk {
    fn bytes(&self) -> &[u8] {
        match self {
            Chunk::Heap { bytes, .. } => bytes,
            Chunk::Mapped { map, range } => &map[range.clone()],
        }
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        match self {
            Chunk::Heap { bytes, home: Some(home) } => {
                if let Some(mut free) = home.free_of_len(bytes.len()) {
                    free.push(std::mem::take(bytes));
                }
            }
            Chunk::Heap { .. } => {}
            Chunk::Mapped { map, range } => release_pages(map, range),
        }
    }
}

/// Pages that were read count as the process's memory until they are given back.
#[allow(unsafe_code)]
fn release_pages(map: &Mmap, range: &Range<usize>) {
    #[cfg(unix)]
    if !range.is_empty() {
        // Touching a page maps its neighbours too, which may bring back some that were already released.
        let start = range.start.saturating_sub(2 << 20);
        // SAFETY: the mapping is read-only and backed by a file, so a page that is touched again is read back
        // with the same bytes, and no borrow of it sees a change.
        let _ = unsafe { map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, start, range.end - start) };
    }
    #[cfg(not(unix))]
    let _ = (map, range);
}

/// Bytes that keep their part of a window alive.
#[derive(Clone)]
pub struct Span {
    chunk: Arc<Chunk>,
    range: Range<usize>,
}

impl Span {
    /// The memory that it keeps alive, which its neighbours share.
    pub fn footprint(&self) -> usize {
        self.chunk.bytes().len()
    }

    /// Whether both keep the same memory alive.
    pub fn is_beside(&self, other: &Span) -> bool {
        Arc::ptr_eq(&self.chunk, &other.chunk)
    }
}

impl From<Vec<u8>> for Span {
    fn from(bytes: Vec<u8>) -> Span {
        Span { range: 0..bytes.len(), chunk: Arc::new(Chunk::Heap { bytes, home: None }) }
    }
}

impl AsRef<[u8]> for Span {
    fn as_ref(&self) -> &[u8] {
        &self.chunk.bytes()[self.range.clone()]
    }
}

enum Source<'r> {
    Stream(&'r mut dyn Read),
    Mapped(Arc<Mmap>, &'r dyn Fn(usize) -> io::Result<()>),
}

/// The part of an input that is in memory. Offsets count from the start of the input.
pub struct Window<'r> {
    source: Source<'r>,
    buffers: Buffers,
    chunk: Arc<Chunk>,
    start: u64,
    len: usize,
    is_last: bool,
    error: Option<io::Error>,
}

impl<'r> Window<'r> {
    /// A window on a stream.
    pub fn of_stream(stream: &'r mut dyn Read, buffers: Buffers) -> Window<'r> {
        Window::new(Source::Stream(stream), buffers)
    }

    /// A window on a mapped file. `on_advance` is told of each step, and can end the input with an error.
    pub(crate) fn of_map(map: Mmap, buffers: Buffers, on_advance: &'r dyn Fn(usize) -> io::Result<()>) -> Window<'r> {
        Window::new(Source::Mapped(Arc::new(map), on_advance), buffers)
    }

    fn new(source: Source<'r>, buffers: Buffers) -> Window<'r> {
        let chunk = Arc::new(Chunk::Heap { bytes: Vec::new(), home: None });
        Window { source, buffers, chunk, start: 0, len: 0, is_last: false, error: None }
    }

    /// The offset after the last byte in memory.
    pub(crate) fn end(&self) -> u64 {
        self.start + self.len as u64
    }

    /// Whether the input has no more bytes.
    pub(crate) fn is_last(&self) -> bool {
        self.is_last
    }

    /// Whether an error ended the input early.
    pub(crate) fn has_failed(&self) -> bool {
        self.error.is_some()
    }

    /// The error that ended the input early. The bytes before it are still good.
    pub(crate) fn take_error(&mut self) -> Option<io::Error> {
        self.error.take()
    }

    /// The bytes from `offset` that are in memory.
    pub(crate) fn from(&self, offset: u64) -> &[u8] {
        &self.chunk.bytes()[(offset - self.start) as usize..self.len]
    }

    pub(crate) fn span(&self, range: Range<u64>) -> Span {
        Span {
            chunk: self.chunk.clone(),
            range: (range.start - self.start) as usize..(range.end - self.start) as usize,
        }
    }

    /// Makes sure that `len` bytes from `offset` are in memory, if the input has them.
    pub(crate) fn at_least(&mut self, offset: u64, len: usize) -> &[u8] {
        while self.from(offset).len() < len && self.advance(offset) {}
        self.from(offset)
    }

    /// Reads on, forgetting what is before `keep_from`. Returns whether any bytes came.
    pub(crate) fn advance(&mut self, keep_from: u64) -> bool {
        if self.is_last {
            return false;
        }
        let (old_end, step) = (self.end(), self.buffers.step);
        let kept = (keep_from - self.start) as usize..self.len;
        let capacity = match kept.len() {
            _ if old_end == 0 => step.min(FIRST_STEP),
            len if len <= step / 2 => step,
            len => len + step.max(len / 16),
        };
        (self.start, self.len) = (keep_from, kept.len());
        let result = match &mut self.source {
            Source::Mapped(map, on_advance) => {
                let range = keep_from as usize..map.len().min(keep_from as usize + capacity);
                (self.len, self.is_last) = (range.len(), range.end == map.len());
                let added = range.end - old_end as usize;
                match Arc::get_mut(&mut self.chunk) {
                    // A record that is still growing keeps its pages.
                    Some(Chunk::Mapped { range: own, .. }) if own.start == range.start => *own = range,
                    _ => self.chunk = Arc::new(Chunk::Mapped { map: map.clone(), range }),
                }
                on_advance(added)
            }
            Source::Stream(stream) => {
                match Arc::get_mut(&mut self.chunk) {
                    // Growing in place lets the allocator extend a large record without a second copy of it.
                    Some(Chunk::Heap { bytes, .. }) if kept.start == 0 && capacity > step => bytes.resize(capacity, 0),
                    _ => {
                        let mut bytes = self.buffers.take(capacity);
                        bytes[..kept.len()].copy_from_slice(&self.chunk.bytes()[kept]);
                        self.chunk = Arc::new(Chunk::Heap { bytes, home: Some(self.buffers.clone()) });
                    }
                }
                let Some(Chunk::Heap { bytes, .. }) = Arc::get_mut(&mut self.chunk) else { return false };
                let result = fill(stream, bytes, &mut self.len);
                self.is_last = self.len < capacity;
                result
            }
        };
        self.error = result.err();
        self.is_last |= self.error.is_some();
        self.end() > old_end
    }
}

/// Reads until `buffer` is full or the stream ends, counting in `len` even what comes before an error.
pub(crate) fn fill(stream: &mut dyn Read, buffer: &mut [u8], len: &mut usize) -> io::Result<()> {
    while *len < buffer.len() {
        match stream.read(&mut buffer[*len..]) {
            Ok(0) => break,
            Ok(read) => *len += read,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}
