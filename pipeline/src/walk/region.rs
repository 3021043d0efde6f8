//! A stretch of a file that can be read in any order, by several readers at once.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use memmap2::Mmap;

use super::Meter;

#[derive(Clone)]
pub(super) struct Region<'f> {
    file: &'f File,
    /// Set for an input, whose reads are progress; not for a temporary copy.
    meter: Option<&'f Meter<'f>>,
    start: u64,
    len: u64,
    at: u64,
}

impl<'f> Region<'f> {
    pub fn new(file: &'f File, len: u64, meter: Option<&'f Meter<'f>>) -> Region<'f> {
        Region { file, meter, start: 0, len, at: 0 }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// Up to `len` bytes from `offset`; fewer if the region ends first.
    pub fn slice(&self, offset: u64, len: u64) -> Region<'f> {
        let offset = offset.min(self.len);
        Region { start: self.start + offset, len: len.min(self.len - offset), at: 0, ..*self }
    }

    /// The same bytes, without counting as progress.
    pub fn unmetered(&self) -> Region<'f> {
        Region { meter: None, ..*self }
    }

    /// Another handle on the file, and where in it the region starts.
    pub fn share(&self) -> io::Result<(File, u64)> {
        Ok((self.file.try_clone()?, self.start))
    }

    /// Maps the region if it is a whole file and the system agrees.
    #[allow(unsafe_code)]
    pub fn map(&self) -> Option<Mmap> {
        // SAFETY: a mapping is unsound only if another program changes the file meanwhile. This is called only
        // when the caller has accepted that through `ReadOptions::map_files`.
        (self.start == 0).then(|| unsafe { Mmap::map(self.file) }.ok()).flatten()
    }
}

impl Read for Region<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.len.saturating_sub(self.at).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        #[cfg(unix)]
        let len = std::os::unix::fs::FileExt::read_at(self.file, &mut buffer[..wanted], self.start + self.at)?;
        #[cfg(windows)]
        let len = std::os::windows::fs::FileExt::seek_read(self.file, &mut buffer[..wanted], self.start + self.at)?;
        self.at += len as u64;
        self.meter.map_or(Ok(()), |meter| meter.add_raw(len)).map(|()| len)
    }
}

impl Seek for Region<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let at = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.len.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.at.checked_add_signed(offset),
        };
        self.at = at.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.at)
    }
}
