//! The readers that sit between an input and its content, and what their errors mean.

use std::cell::Cell;
use std::io::{self, BufRead, ErrorKind, Read};

use super::meter::Meter;
use super::region::Region;
use super::{Place, Step, Walker};
use crate::Failure;
use crate::frame::fill;
use crate::limits::exceeded;

/// Enough for a tar header, whose signature comes latest.
const HEAD_LEN: usize = 512;

/// A stream whose first bytes can be looked at before it is read.
pub(super) struct Peeked<'r> {
    head: io::Cursor<Vec<u8>>,
    error: Option<io::Error>,
    rest: &'r mut dyn Read,
}

impl<'r> Peeked<'r> {
    pub fn new(rest: &'r mut dyn Read) -> Peeked<'r> {
        let (mut head, mut len) = (vec![0; HEAD_LEN], 0);
        let error = fill(rest, &mut head, &mut len).err();
        head.truncate(len);
        Peeked { head: io::Cursor::new(head), error, rest }
    }

    pub fn head(&self) -> &[u8] {
        self.head.get_ref()
    }
}

impl Read for Peeked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.head.read(buffer)? {
            0 if !buffer.is_empty() => self.error.take().map_or_else(|| self.rest.read(buffer), Err),
            len => Ok(len),
        }
    }
}

/// Decompresses every member of a gzip file, as `cat a.gz b.gz` and parallel compressors make them.
pub(super) struct Gunzip<R>(Option<sirocco::inflate::Reader<R>>);

impl<R: BufRead> Gunzip<R> {
    pub fn new(compressed: R) -> Gunzip<R> {
        Gunzip(Some(sirocco::inflate::Reader::new(sirocco::Format::Gzip, compressed)))
    }
}

impl<R: BufRead> Read for Gunzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.0 {
            let len = member.read(buffer)?;
            if len > 0 || buffer.is_empty() {
                return Ok(len);
            }
            let has_more = member.get_mut().fill_buf()?.first() == Some(&0x1F);
            self.0 = self.0.take().filter(|_| has_more).and_then(|member| Gunzip::new(member.into_inner()).0);
        }
        Ok(0)
    }
}

/// An error from beneath a decompressor, which says nothing about the compressed data itself.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct FromBelow(io::Error);

/// Stands in for damage that the layer it belongs to will report.
#[derive(Debug, thiserror::Error)]
#[error("the data around it is damaged")]
struct LayerFault;

pub(super) fn is_reported_by_layer(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|inner| inner.is::<LayerFault>())
}

pub(super) fn explain(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::UnexpectedEof => CUT_OFF.to_owned(),
        _ => format!("cannot read it: {error}; what came before is imported, so try the same command again"),
    }
}

pub(super) const CUT_OFF: &str =
    "it is cut off; everything before the cut is imported, so download it again for the rest";

pub(super) fn bomb(expansion: u64) -> String {
    exceeded("refused as a decompression bomb: its expansion", expansion, "times", "expansion")
}

/// The compressed bytes beneath a decompressor.
pub(super) struct Compressed<'c, R> {
    pub reader: R,
    pub taken: &'c Cell<u64>,
}

impl<R: Read> Read for Compressed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.reader.read(buffer) {
            Ok(len) => {
                self.taken.update(|taken| taken + len as u64);
                Ok(len)
            }
            Err(error) => Err(io::Error::new(error.kind(), FromBelow(error))),
        }
    }
}

enum Fault {
    Corrupt(String),
    CutOff,
    Bomb,
}

/// The output of one decompressor, watched for damage and for expansion.
struct Layer<'l> {
    output: &'l mut dyn Read,
    meter: &'l Meter<'l>,
    taken: &'l Cell<u64>,
    given: u64,
    fault: Option<Fault>,
    is_over: bool,
}

impl Read for Layer<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.fault.is_none() && !self.is_over {
            self.fault = Some(match self.output.read(buffer) {
                Ok(len) if self.meter.is_bomb(self.taken.get(), self.given + len as u64) => Fault::Bomb,
                Ok(len) => {
                    self.given += len as u64;
                    return self.meter.add_expanded(len).map(|()| len);
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
                Err(error) => match error.downcast::<FromBelow>() {
                    Ok(FromBelow(error)) => {
                        self.is_over = true;
                        return Err(error);
                    }
                    Err(error) if error.kind() == ErrorKind::UnexpectedEof => Fault::CutOff,
                    Err(error) => Fault::Corrupt(error.to_string()),
                },
            });
        }
        Err(io::Error::other(LayerFault))
    }
}

impl Walker<'_> {
    /// Visits the output of a decompressor that has taken `taken` bytes so far, and withdraws what came from it
    /// if it turns out corrupt. Returns whether the output was read to its end.
    pub(super) fn visit_layer(
        &mut self,
        place: Place<'_>,
        output: &mut dyn Read,
        taken: &Cell<u64>,
        region: Option<&Region<'_>>,
        must_finish: bool,
    ) -> bool {
        (self.emit)(Step::Unverified { first_entry: self.entries + 1 });
        let mut layer = Layer { output, meter: self.meter, taken, given: 0, fault: None, is_over: false };
        let used = self.visit(place, &mut layer, region);
        let mut finished = false;
        if used || must_finish {
            // The checksum comes last.
            let drained = io::copy(&mut layer, &mut io::sink());
            finished = drained.inspect_err(|error| self.fail_to_read(place.name, error)).is_ok();
        }
        let mut verified = Ok(());
        match layer.fault.filter(|_| self.meter.halt().is_none()) {
            Some(Fault::Corrupt(cause)) => {
                let cause =
                    format!("it is corrupt ({cause}), so whatever came from it is withdrawn; download it again");
                verified = Err(Failure::of_file(place.name, cause));
            }
            Some(Fault::CutOff) => self.fail(place.name, CUT_OFF),
            Some(Fault::Bomb) => self.fail(place.name, bomb(self.options.limits.expansion)),
            None => {}
        }
        (self.emit)(Step::Verified(verified));
        finished
    }
}
