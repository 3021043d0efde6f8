//! Cuts text that is not JSON into records: rows of CSV, or the stretches that begin with a marker.

use chatmill_formats::RowScanner;
use memchr::memmem::Finder;

use super::{Damage, Frame, Window};

/// What ends a record.
pub(crate) enum Boundary {
    Marker(Box<Finder<'static>>),
    Row(RowScanner),
}

/// An iterator over the frames of one input.
pub(crate) struct TextFramer<'w, 'r> {
    window: &'w mut Window<'r>,
    boundary: Boundary,
    record_bytes: u64,
    at: u64,
}

impl<'w, 'r> TextFramer<'w, 'r> {
    /// Frames what `window` shows from `at` on.
    pub fn new(window: &'w mut Window<'r>, at: u64, boundary: Boundary, record_bytes: u64) -> Self {
        let mut framer = TextFramer { window, boundary, record_bytes, at };
        if matches!(framer.boundary, Boundary::Marker(_)) {
            framer.at = framer.find_end(at, at);
        }
        framer
    }

    /// Finds the first boundary from `scanned` on, keeping the record at `start` in memory while it may be.
    fn find_end(&mut self, start: u64, mut scanned: u64) -> u64 {
        loop {
            let bytes = self.window.from(scanned);
            let (found, overlap) = match &mut self.boundary {
                Boundary::Marker(marker) => (marker.find(bytes), marker.needle().len() - 1),
                Boundary::Row(scanner) => (scanner.find_end(bytes), 0),
            };
            if let Some(len) = found {
                return scanned + len as u64;
            }
            scanned += bytes.len().saturating_sub(overlap) as u64;
            if !self.window.advance(if scanned - start > self.record_bytes { scanned } else { start }) {
                return self.window.end();
            }
        }
    }
}

impl Iterator for TextFramer<'_, '_> {
    type Item = Frame;

    fn next(&mut self) -> Option<Frame> {
        while matches!(self.window.at_least(self.at, 1).first()?, b'\r' | b'\n') {
            self.at += 1;
        }
        let start = self.at;
        self.at = self.find_end(start, start + u64::from(matches!(self.boundary, Boundary::Marker(_))));
        let is_unclosed = matches!(&self.boundary, Boundary::Row(scanner) if scanner.is_in_quotes());
        let damage = match self.at - start {
            len if len > self.record_bytes => Some(Damage::TooLarge),
            _ if is_unclosed || (self.at == self.window.end() && self.window.has_failed()) => Some(Damage::CutOff),
            _ => None,
        };
        let bytes = if damage.is_some() { Vec::new().into() } else { self.window.span(start..self.at) };
        Some(Frame { offset: start, len: self.at - start, bytes, damage })
    }
}
