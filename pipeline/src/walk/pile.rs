//! Keeps the records of one entry until it is known which chat each belongs to.
//!
//! A small entry stays in memory. Of a large one only the places of its records do: their bytes are read again
//! from the input where that is a plain file, and otherwise from a temporary file that has no name and that only
//! its owner can read.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};

use super::region::Region;
use crate::frame::{Frame, Span};

/// Records stay in memory while they end within this many bytes of the entry's start.
const IN_MEMORY: u64 = 4 << 20;
/// Neighbouring records are read back together, up to this many bytes and over gaps of up to [`MAX_GAP`].
const READ_LEN: u64 = 256 << 10;
const MAX_GAP: u64 = 1 << 10;

/// Where a record is in its entry.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub offset: u64,
    pub len: u32,
    /// Its place among all records of the entry, from 1.
    pub number: u32,
}

impl Piece {
    fn end(&self) -> u64 {
        self.offset + u64::from(self.len)
    }
}

/// The records of an entry, by the number that its grouper gave them.
#[derive(Default)]
pub(crate) struct Pile {
    pieces: Vec<Piece>,
    spans: Vec<Span>,
    /// A file that has each record at its offset, counted from the position given here.
    file: Option<(File, u64)>,
}

impl Pile {
    /// The bytes of these records together.
    pub fn len_of(&self, records: &[u32]) -> u64 {
        records.iter().map(|record| u64::from(self.pieces[*record as usize].len)).sum()
    }

    /// The memory that its records keep alive.
    pub fn footprint(&self) -> usize {
        self.spans.chunk_by(Span::is_beside).map(|neighbours| neighbours[0].footprint()).sum()
    }

    /// Lends these records to `each` in turn, until it returns false.
    pub fn read(&self, records: &[u32], mut each: impl FnMut(Piece, &[u8]) -> bool) -> io::Result<()> {
        let (mut buffer, mut start) = (Vec::new(), 0);
        for (at, record) in records.iter().enumerate() {
            let piece = self.pieces[*record as usize];
            let bytes = match &self.file {
                None => self.spans[*record as usize].as_ref(),
                Some((file, base)) => {
                    if piece.offset < start || piece.end() > start + buffer.len() as u64 {
                        start = piece.offset;
                        buffer.resize((self.end_of_run(piece, &records[at + 1..]) - start) as usize, 0);
                        Region::new(file, u64::MAX, None).slice(base + start, u64::MAX).read_exact(&mut buffer)?;
                    }
                    &buffer[(piece.offset - start) as usize..][..piece.len as usize]
                }
            };
            if !each(piece, bytes) {
                break;
            }
        }
        Ok(())
    }

    fn end_of_run(&self, first: Piece, others: &[u32]) -> u64 {
        let mut end = first.end();
        for next in others.iter().map(|record| self.pieces[*record as usize]) {
            if !(end..end + MAX_GAP).contains(&next.offset) || next.end() - first.offset > READ_LEN {
                break;
            }
            end = next.end();
        }
        end
    }
}

/// Makes a [`Pile`].
pub(super) struct PileWriter<'r> {
    pile: Pile,
    /// The entry's text, if it can be read again.
    source: Option<&'r Region<'r>>,
    /// The temporary file, and how much of it is written.
    copy: Option<(BufWriter<File>, u64)>,
}

impl<'r> PileWriter<'r> {
    pub fn new(source: Option<&'r Region<'r>>) -> Self {
        PileWriter { pile: Pile::default(), source, copy: None }
    }

    pub fn push(&mut self, number: u32, frame: Frame) -> io::Result<()> {
        let len = u32::try_from(frame.len).map_err(|_| io::ErrorKind::FileTooLarge)?;
        let piece = Piece { offset: frame.offset, len, number };
        self.pile.pieces.push(piece);
        if self.pile.file.is_some() {
            return Ok(());
        }
        self.pile.spans.push(frame.bytes);
        if piece.end() <= IN_MEMORY {
            return Ok(());
        }
        if let Some(source) = self.source {
            (self.pile.file, self.pile.spans) = (Some(source.share()?), Vec::new());
            return Ok(());
        }
        let (copy, written) = match &mut self.copy {
            Some(copy) => copy,
            none => none.insert((BufWriter::with_capacity(READ_LEN as usize, tempfile::tempfile()?), 0)),
        };
        let unwritten = &self.pile.pieces[self.pile.pieces.len() - self.pile.spans.len()..];
        for (piece, bytes) in unwritten.iter().zip(self.pile.spans.drain(..)) {
            match piece.offset - *written {
                gap @ ..MAX_GAP => copy.write_all(&[0; MAX_GAP as usize][..gap as usize])?,
                _ => _ = copy.seek(SeekFrom::Start(piece.offset))?,
            }
            copy.write_all(bytes.as_ref())?;
            *written = piece.end();
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<Pile> {
        if let Some((copy, _)) = self.copy {
            self.pile.file = Some((copy.into_inner()?, 0));
        }
        Ok(self.pile)
    }
}
