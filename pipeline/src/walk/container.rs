//! Recognises archives and compression by their first bytes, and opens all but zip.

use std::cell::Cell;
use std::io::{self, BufReader, BufWriter, Read, Write};

use super::layers::{CUT_OFF, Compressed, Gunzip};
use super::region::Region;
use super::{Place, Step, Used, Walker};
use crate::limits::exceeded;

/// How much compressed input is read at a time.
pub(super) const READ_LEN: usize = 128 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Container {
    Zip,
    Tar,
    Gzip,
    Zstd,
}

impl Container {
    pub fn sniff(head: &[u8]) -> Option<Container> {
        match head {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Container::Zip),
            [0x1F, 0x8B, ..] => Some(Container::Gzip),
            [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some(Container::Zstd),
            // JSON can have "mustard" at this offset, but never the NUL that follows in a header.
            _ => matches!(head.get(257..265), Some(b"ustar\x0000" | b"ustar  \0")).then_some(Container::Tar),
        }
    }
}

impl Walker<'_> {
    pub(super) fn container(
        &mut self,
        container: Container,
        place: Place<'_>,
        stream: &mut dyn Read,
        region: Option<&Region<'_>>,
    ) -> Used {
        (self.emit)(Step::Container(place.name.to_owned()));
        let shares_a_level = container == Container::Tar && place.is_decompressed;
        let place = Place { depth: place.depth + u64::from(!shares_a_level), ..place };
        let limit = self.options.limits.nesting;
        if place.depth > limit {
            self.fail_entry(place.name, exceeded("its nesting", limit, "archives", "nesting"));
            return false;
        }
        let taken = Cell::new(0);
        let compressed = |reader| BufReader::with_capacity(READ_LEN, Compressed { reader, taken: &taken });
        let inside = Place { is_decompressed: true, ..place };
        match (container, region) {
            (Container::Zip, Some(region)) => {
                // Its entries have checksums of their own.
                self.zip(place, region);
                return false;
            }
            (Container::Zip, None) => self.spool_zip(place, stream),
            (Container::Tar, _) => self.tar(place, stream),
            (Container::Gzip, _) => {
                _ = self.visit_layer(inside, &mut Gunzip::new(compressed(stream)), &taken, None, false)
            }
            (Container::Zstd, _) => match zstd::Decoder::with_buffer(compressed(stream)) {
                Ok(mut output) => _ = self.visit_layer(inside, &mut output, &taken, None, false),
                Err(error) => self.fail_to_read(place.name, &error),
            },
        }
        true
    }

    /// The temporary file has no name and only its owner can read it, so not even a crash leaves it behind.
    fn spool_zip(&mut self, place: Place<'_>, stream: &mut dyn Read) {
        let mut read_error = None;
        let mut spool = || -> io::Result<_> {
            let mut file = BufWriter::new(tempfile::tempfile()?);
            let (mut buffer, mut total) = (vec![0; READ_LEN], 0);
            loop {
                let mut len = 0;
                read_error = crate::frame::fill(stream, &mut buffer, &mut len).err();
                file.write_all(&buffer[..len])?;
                total += len as u64;
                if total > self.options.limits.total_bytes {
                    self.meter.stop(super::Halt::TotalBytes);
                }
                if len < buffer.len() || self.meter.halt().is_some() {
                    return Ok((file.into_inner()?, total));
                }
            }
        };
        match spool() {
            Ok((file, len)) => self.zip(place, &Region::new(&file, len, None)),
            Err(error) => {
                let advice = "free space in the temporary folder, or save the zip and import that file";
                self.fail_entry(place.name, format!("cannot copy it to a temporary file: {error}; {advice}"));
            }
        }
        read_error.inspect(|error| self.fail_to_read(place.name, error));
    }

    fn tar(&mut self, place: Place<'_>, stream: &mut dyn Read) {
        let mut archive = tar::Archive::new(stream);
        let mut read_entries = || -> io::Result<bool> {
            for entry in archive.entries()? {
                let mut entry = entry?;
                let name =
                    format!("{}/{}", place.name, String::from_utf8_lossy(&entry.path_bytes()).trim_start_matches("./"));
                match entry.header().entry_type() {
                    kind if kind.is_file() || kind.is_contiguous() => {
                        let size = entry.size();
                        self.visit(place.inside(&name), &mut Exact::new(&mut entry, size), None);
                    }
                    kind if kind.is_dir() || kind.is_pax_global_extensions() => {}
                    _ => self.pass_over(&name, "a link or a special file"),
                }
                if self.meter.halt().is_some() {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        match read_entries() {
            // An archive ends with two empty blocks, and the loop has consumed one.
            Ok(false) if archive.into_inner().read(&mut [0]).is_ok_and(|len| len == 0) => {
                self.fail(place.name, CUT_OFF)
            }
            Ok(_) => {}
            Err(error) if error.to_string().contains("EOF") || error.to_string().contains("entire block") => {
                self.fail(place.name, CUT_OFF);
            }
            Err(error) => self.fail_to_read(place.name, &error),
        }
    }
}

/// A reader that must give a known number of bytes.
pub(super) struct Exact<R>(io::Take<R>);

impl<R: Read> Exact<R> {
    pub fn new(reader: R, len: u64) -> Exact<R> {
        Exact(reader.take(len))
    }
}

impl<R: Read> Read for Exact<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 && !buffer.is_empty() => Err(io::ErrorKind::UnexpectedEof.into()),
            len => Ok(len),
        }
    }
}
