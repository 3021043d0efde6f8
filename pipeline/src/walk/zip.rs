//! Reads a zip by its central directory or, when a cut-off download has lost that, by its local headers.
//!
//! The `zip` crate reads the directory, an entry at a time. Entries are inflated here, by an inflater twice as
//! fast as that crate's.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};

use zip::read::{ArchiveOffset, Config, ZipFileEntry};
use zip::unstable::read::ZipIterable;
use zip::{CompressionMethod, ZipReadOptions};

use super::container::{Exact, READ_LEN};
use super::layers::{CUT_OFF, Compressed};
use super::region::Region;
use super::{Place, Walker};

const LOCAL_SIGNATURE: &[u8] = b"PK\x03\x04";
const DESCRIPTOR_SIGNATURE: &[u8] = b"PK\x07\x08";
const LOCAL_HEADER_LEN: u64 = 30;
const ENCRYPTED: &str = "it is encrypted; unpack the zip with its password and import the folder";

/// The header in front of an entry's data.
struct LocalHeader {
    flags: u16,
    method: u16,
    crc: u32,
    compressed_len: u64,
    name: String,
    is_zip64: bool,
    data_start: u64,
}

impl LocalHeader {
    fn read(zip: &Region<'_>, offset: u64) -> io::Result<Option<LocalHeader>> {
        let mut reader = zip.unmetered().slice(offset, u64::MAX);
        let mut fixed = [0; LOCAL_HEADER_LEN as usize];
        reader.read_exact(&mut fixed)?;
        if !fixed.starts_with(LOCAL_SIGNATURE) {
            return Ok(None);
        }
        let (name_len, extra_len) = (number(&fixed[26..28]) as usize, number(&fixed[28..30]) as usize);
        let mut variable = vec![0; name_len + extra_len];
        reader.read_exact(&mut variable)?;
        let (name, mut extra) = variable.split_at(name_len);
        let (mut compressed_len, mut is_zip64) = (number(&fixed[18..22]), false);
        while let Some((field, rest)) = extra.get(2..4).and_then(|len| extra.split_at_checked(4 + number(len) as usize))
        {
            if number(&field[..2]) == 1 {
                is_zip64 = true;
                compressed_len =
                    field.get(12..20).filter(|_| compressed_len == u64::from(u32::MAX)).map_or(compressed_len, number);
            }
            extra = rest;
        }
        Ok(Some(LocalHeader {
            flags: number(&fixed[6..8]) as u16,
            method: number(&fixed[8..10]) as u16,
            crc: number(&fixed[14..18]) as u32,
            compressed_len,
            name: String::from_utf8_lossy(name).into_owned(),
            is_zip64,
            data_start: offset + LOCAL_HEADER_LEN + variable.len() as u64,
        }))
    }

    /// Whether its checksum and sizes follow the data, because the zip was written as a stream.
    fn has_descriptor(&self) -> bool {
        self.flags & 8 != 0
    }
}

fn number(little_endian: &[u8]) -> u64 {
    little_endian.iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

/// An entry's bytes, which end in an error if their checksum is wrong.
struct Checked<R, F> {
    reader: R,
    crc: crc32fast::Hasher,
    /// Gives the right checksum, once the data has ended.
    expected: Option<F>,
}

impl<R: Read, F: FnOnce(&mut R) -> io::Result<u32>> Checked<R, F> {
    fn new(reader: R, expected: F) -> Self {
        Checked { reader, crc: crc32fast::Hasher::new(), expected: Some(expected) }
    }
}

impl<R: Read, F: FnOnce(&mut R) -> io::Result<u32>> Read for Checked<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.reader.read(buffer)?;
        self.crc.update(&buffer[..len]);
        if let Some(expected) = self.expected.take_if(|_| len == 0 && !buffer.is_empty())
            && expected(&mut self.reader)? != self.crc.clone().finalize()
        {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "its checksum is wrong"));
        }
        Ok(len)
    }
}

/// An entry that is all there and still runs out is corrupt, not cut off.
struct Whole<R>(R);

impl<R: Read> Read for Whole<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::new(io::ErrorKind::InvalidData, "its data ends too soon"),
            _ => error,
        })
    }
}

type Inflater<'t, 'f> = sirocco::inflate::Reader<BufReader<Compressed<'t, Region<'f>>>>;

fn inflater<'t, 'f>(data: Region<'f>, taken: &'t Cell<u64>) -> Inflater<'t, 'f> {
    let capacity = data.len().clamp(64, READ_LEN as u64) as usize;
    sirocco::inflate::Reader::new(
        sirocco::Format::Deflate,
        BufReader::with_capacity(capacity, Compressed { reader: data, taken }),
    )
}

impl Walker<'_> {
    pub(super) fn zip(&mut self, place: Place<'_>, zip: &Region<'_>) {
        // Without a known offset, a cut-off zip could pass for a zip that is stored inside it.
        let config = Config { archive_offset: ArchiveOffset::Known(0) };
        let Ok(mut directory) = ZipIterable::try_new(BufReader::new(zip.unmetered()), config) else {
            return self.zip_by_local_headers(place, zip);
        };
        let mut is_first = true;
        for entry in directory.files().into_iter().flatten() {
            match entry {
                Ok(entry) => self.zip_entry(place, zip, entry),
                Err(_) if is_first => return self.zip_by_local_headers(place, zip),
                Err(error) => {
                    return self.fail(place.name, format!("its directory is corrupt ({error}); download it again"));
                }
            }
            is_first = false;
            if self.meter.halt().is_some() {
                return;
            }
        }
    }

    fn zip_entry(&mut self, place: Place<'_>, zip: &Region<'_>, entry: ZipFileEntry<'_>) {
        // Many archivers write UTF-8 names without saying so.
        let own_name =
            std::str::from_utf8(entry.name_raw()).map(Into::into).or_else(|_| entry.name()).unwrap_or_default();
        let name = format!("{}/{own_name}", place.name);
        if entry.is_dir() {
            return;
        } else if entry.is_symlink() {
            return self.pass_over(&name, "a link");
        } else if entry.encrypted() {
            return self.fail_entry(&name, ENCRYPTED);
        }
        let Ok(Some(header)) = LocalHeader::read(zip, entry.header_start()) else {
            return self.fail_entry(&name, "the zip's directory points to no such entry; download it again");
        };
        let (data, crc) = (zip.slice(header.data_start, entry.compressed_size()), entry.crc32());
        let (place, taken) = (place.inside(&name), Cell::new(0));
        match entry.compression() {
            CompressionMethod::STORE => self.stored_entry(place, &data, data.len(), Some(crc)),
            CompressionMethod::DEFLATE => {
                let mut output = Whole(Checked::new(inflater(data, &taken), |_| Ok(crc)));
                self.visit_layer(place, &mut output, &taken, None, false);
            }
            method => {
                taken.set(data.len());
                match entry.with_reader(&mut zip.clone(), ZipReadOptions::new()) {
                    Ok(output) => _ = self.visit_layer(place, &mut Whole(output), &taken, None, false),
                    Err(_) => self.fail_entry(&name, unsupported(method)),
                }
            }
        }
    }

    fn stored_entry(&mut self, place: Place<'_>, data: &Region<'_>, len: u64, crc: Option<u32>) {
        let taken = Cell::new(0);
        let bytes = Exact::new(Compressed { reader: data.clone(), taken: &taken }, len);
        let mut output = Checked::new(bytes, |_| crc.ok_or(io::ErrorKind::UnexpectedEof.into()));
        self.visit_layer(place, &mut output, &taken, Some(data), false);
    }

    fn zip_by_local_headers(&mut self, place: Place<'_>, zip: &Region<'_>) {
        let mut next = Some(0);
        while let Some(Ok(Some(header))) =
            next.filter(|_| self.meter.halt().is_none()).map(|at| LocalHeader::read(zip, at))
        {
            let name = format!("{}/{}", place.name, header.name);
            next = self.local_entry(place.inside(&name), zip, &header);
        }
        if self.meter.halt().is_none() {
            self.fail(place.name, format!("the zip has no directory at its end, so {CUT_OFF}"));
        }
    }

    /// Visits the entry after `header`. Returns where the next one starts, if that can be told.
    fn local_entry(&mut self, place: Place<'_>, zip: &Region<'_>, header: &LocalHeader) -> Option<u64> {
        let rest = zip.slice(header.data_start, u64::MAX);
        let is_dir = header.name.ends_with(['/', '\\']);
        let stated_len = (!header.has_descriptor()).then_some(header.compressed_len);
        let len = if header.flags & 1 != 0 || !matches!(header.method, 0 | 8) {
            self.fail_entry(
                place.name,
                if header.flags & 1 != 0 { ENCRYPTED.to_owned() } else { unsupported(header.method) },
            );
            stated_len?
        } else if header.method == 0 {
            let len = stated_len.or_else(|| stored_len(&rest));
            let crc = len.and_then(|len| crc_of(header, &rest, len).ok());
            if !is_dir {
                self.stored_entry(place, &rest.slice(0, len.unwrap_or(u64::MAX)), len.unwrap_or(u64::MAX), crc);
            }
            len?
        } else {
            let taken = Cell::new(0);
            let consumed = |inflater: &Inflater<'_, '_>| taken.get() - inflater.get_ref().buffer().len() as u64;
            let mut output =
                Checked::new(inflater(rest.clone(), &taken), |inflater| crc_of(header, &rest, consumed(inflater)));
            let finished = match is_dir {
                true => io::copy(&mut (&mut output).take(1), &mut io::sink()).is_ok(),
                false => self.visit_layer(place, &mut output, &taken, None, stated_len.is_none()),
            };
            stated_len.or(finished.then(|| consumed(&output.reader)))?
        };
        let end = header.data_start.checked_add(len)?;
        if !header.has_descriptor() {
            return Some(end);
        }
        // A descriptor's signature is optional, and not every writer announces its 64-bit sizes.
        let lens = if header.is_zip64 { [24, 20, 16, 12] } else { [16, 12, 24, 20] };
        lens.into_iter().map(|len| end + len).find(|next| matches!(LocalHeader::read(zip, *next), Ok(Some(_))))
    }
}

fn unsupported(method: impl std::fmt::Display) -> String {
    format!("its compression method ({method}) is not supported; unpack the zip and import the folder")
}

/// The checksum of an entry whose data is the first `len` bytes of `rest`.
fn crc_of(header: &LocalHeader, rest: &Region<'_>, len: u64) -> io::Result<u32> {
    if !header.has_descriptor() {
        return Ok(header.crc);
    }
    let mut descriptor = [0; 8];
    rest.unmetered().slice(len, 8).read_exact(&mut descriptor)?;
    Ok(number(descriptor.strip_prefix(DESCRIPTOR_SIGNATURE).unwrap_or(&descriptor[..4])) as u32)
}

/// The length of stored data that nothing announced: it ends at the first descriptor that states it.
fn stored_len(rest: &Region<'_>) -> Option<u64> {
    let mut reader = BufReader::with_capacity(READ_LEN, rest.unmetered());
    let mut offset = 0;
    loop {
        let bytes = reader.fill_buf().ok().filter(|bytes| !bytes.is_empty())?;
        let may_start = |at: &usize| DESCRIPTOR_SIGNATURE.iter().zip(&bytes[*at..]).all(|(a, b)| a == b);
        for at in memchr::memchr_iter(b'P', bytes).filter(may_start).map(|at| offset + at as u64) {
            let mut descriptor = [0; 12];
            rest.unmetered().slice(at, 12).read_exact(&mut descriptor).ok()?;
            if descriptor.starts_with(DESCRIPTOR_SIGNATURE) && number(&descriptor[8..]) == at & u64::from(u32::MAX) {
                return Some(at);
            }
        }
        let len = bytes.len();
        reader.consume(len);
        offset += len as u64;
    }
}
