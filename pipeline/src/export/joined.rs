//! Joins chats' records into one file, or into as many as a target's size limit asks for.

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use chatmill_formats::Chat;
use chatmill_formats::writers::{Labels, Layout, Loss, Losses, Writer};

use super::destination::{Guard, OutputError, Place};
use super::outlet::{Outlet, Staged};
use super::{Destination, ExportReport};

/// One chat as a target has it. It is empty if the target cannot hold the chat.
pub(super) struct Record {
    pub bytes: Vec<u8>,
    pub losses: Losses,
}

impl Record {
    pub fn of(writer: &dyn Writer, chat: &Chat<'_>, labels: &Labels) -> Record {
        let text: usize = chat.parts().filter(|part| part.is_shown()).map(|part| part.text.len()).sum();
        let (mut bytes, mut losses) = (Vec::with_capacity(text + text / 8 + 256), Losses::default());
        writer.write(chat, labels, &mut bytes, &mut losses);
        if writer.layout().max_bytes.is_some_and(|max| bytes.len() as u64 > max) {
            losses.add(Loss::OversizeChats, 1);
        }
        Record { bytes, losses }
    }
}

/// Where a record was written.
#[derive(Clone, Copy, Default)]
pub(super) struct Location {
    part: usize,
    offset: u64,
    pub len: usize,
}

pub(super) struct Joined<'a> {
    layout: Layout,
    /// The first file's path, after which the others are named. A stream has none, and is never split.
    path: Option<PathBuf>,
    guard: Guard,
    closed: Vec<Staged>,
    closed_bytes: u64,
    open: Outlet<'a>,
}

impl<'a> Joined<'a> {
    pub fn open(writer: &dyn Writer, Destination { place, guard }: Destination<'a>) -> Result<Self, OutputError> {
        let layout = writer.layout();
        let place = match place {
            Place::Path(path) if names_a_folder(&path) => {
                Place::Path(path.join(writer.name()).with_extension(layout.extension))
            }
            place => place,
        };
        Joined::start(layout, place, guard)
    }

    fn start(layout: Layout, place: Place<'a>, guard: Guard) -> Result<Self, OutputError> {
        let path = if let Place::Path(path) = &place { Some(path.clone()) } else { None };
        let open = Outlet::open(place, &guard)?;
        let path = path.filter(|_| !open.is_stream());
        Ok(Joined { layout, path, guard, closed: Vec::new(), closed_bytes: 0, open })
    }

    /// The name of the destination, if it is a stream.
    pub fn stream(&self) -> Option<&str> {
        self.open.is_stream().then(|| self.open.name())
    }

    pub fn push(&mut self, record: &[u8]) -> Result<Location, OutputError> {
        if record.is_empty() {
            return Ok(Location::default());
        }
        let Layout { head, separator, tail, max_bytes, .. } = self.layout;
        let len_with_record = self.open.len() + (separator.len() + record.len() + tail.len()) as u64;
        if let Some(path) = &self.path
            && self.open.len() > 0
            && max_bytes.is_some_and(|max| len_with_record > max)
        {
            let next = Outlet::open(Place::Path(part_path(path, self.closed.len() + 2)), &self.guard)?;
            self.write(tail.as_bytes())?;
            self.closed_bytes += self.open.len();
            self.closed.extend(std::mem::replace(&mut self.open, next).close()?);
        }
        self.write(if self.open.len() == 0 { head } else { separator }.as_bytes())?;
        let location = Location { part: self.closed.len(), offset: self.open.len(), len: record.len() };
        self.write(record).map(|()| location)
    }

    fn write(&mut self, bytes: &[u8]) -> Result<(), OutputError> {
        self.open.write_all(bytes).map_err(|cause| self.open.error(cause))
    }

    pub fn flush(&mut self) -> Result<(), OutputError> {
        self.open.flush().map_err(|cause| self.open.error(cause))
    }

    /// Writes the files anew, with only the records at these locations, which must be in order. A stream stays as
    /// it is.
    pub fn keep_only(mut self, locations: impl Iterator<Item = Location>) -> Result<Self, OutputError> {
        let Some(path) = self.path else { return Ok(self) };
        self.closed.extend(self.open.close()?);
        let mut kept = Joined::start(self.layout, Place::Path(path.clone()), self.guard)?;
        let (mut locations, mut record) = (locations.filter(|location| location.len > 0).peekable(), Vec::new());
        for (part, staged) in self.closed.into_iter().enumerate() {
            let mut file = staged.reopen()?;
            while let Some(Location { offset, len, .. }) = locations.next_if(|location| location.part == part) {
                record.resize(len, 0);
                let read = file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut record));
                read.map_err(OutputError::at(&path))?;
                kept.push(&record)?;
            }
        }
        Ok(kept)
    }

    /// Puts the files in their places.
    pub fn finish(mut self, report: &mut ExportReport) -> Result<(), OutputError> {
        self.write(self.layout.tail.as_bytes())?;
        report.bytes = self.closed_bytes + self.open.len();
        self.closed.extend(self.open.close()?);
        let parts = self.closed.len();
        for staged in self.closed {
            report.outputs.push(staged.commit()?.display().to_string());
        }
        if let Some(path) = self.path.filter(|_| self.layout.max_bytes.is_some()) {
            let left_over = (parts + 1..).take_while(|number| part_path(&path, *number).exists()).count();
            let first = part_path(&path, parts + 1);
            let message = format!("files from {} on, which are left from an earlier export", first.display());
            report.warn("earlier_parts", &message, left_over as u64);
        }
        Ok(())
    }
}

pub(super) fn names_a_folder(path: &Path) -> bool {
    path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator)
}

/// `chats-002.json` for the second part of `chats.json`.
fn part_path(first: &Path, number: usize) -> PathBuf {
    let mut name = first.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{number:03}"));
    first.with_file_name(name).with_added_extension(first.extension().unwrap_or_default())
}
