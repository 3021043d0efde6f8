//! The hidden list of what an export wrote into a folder, by which a later one tells its own files from the user's.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::path::Path;

use chatmill_formats::writers::names::is_plain_path;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::OutputError;

pub(super) const NAME: &str = ".chatmill.jsonl";

/// One file, on a line of its own.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Line {
    /// A hash of the identity of its chat, or of its path.
    pub key: u128,
    pub path: String,
    pub size: u64,
    pub hash: u64,
    /// The hash of what it replaces. The list is put in place first, so after a crash the file may still be that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<u64>,
}

impl Line {
    /// Whether a file with this hash is as an export left it.
    pub fn wrote(&self, hash: u64) -> bool {
        hash == self.hash || Some(hash) == self.before
    }

    pub fn write_to(&self, out: &mut impl Write) -> io::Result<()> {
        serde_json::to_writer(&mut *out, self)?;
        out.write_all(b"\n")
    }
}

/// The list in `folder` by key, which is empty if there is none.
pub(super) fn read(folder: &Path) -> Result<HashMap<u128, Line>, OutputError> {
    let path = folder.join(NAME);
    let file = match File::open(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(HashMap::default()),
        file => file.map_err(OutputError::at(&path))?,
    };
    let parse = |text: io::Result<Vec<u8>>| {
        let line = serde_json::from_slice::<Line>(&text.map_err(OutputError::at(&path))?).ok();
        let line = line.filter(|line| is_plain_path(&line.path)).ok_or_else(|| {
            OutputError::unsuitable(&path, "this list of exported files is damaged; restore it, or use a new folder")
        })?;
        Ok((line.key, line))
    };
    BufReader::new(file).split(b'\n').map(parse).collect()
}

/// Hashes and counts what passes through to `inner`.
pub(super) struct Hashing<W> {
    pub inner: W,
    pub size: u64,
    hasher: XxHash3_64,
}

impl<W> Hashing<W> {
    pub fn new(inner: W) -> Self {
        Hashing { inner, size: 0, hasher: XxHash3_64::new() }
    }

    pub fn hash(&self) -> u64 {
        std::hash::Hasher::finish(&self.hasher)
    }
}

impl<W: Write> Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = self.inner.write(bytes)?;
        std::hash::Hasher::write(&mut self.hasher, &bytes[..len]);
        self.size += len as u64;
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}

/// The hash of a file, or `None` if there is none.
pub(super) fn hash_of(path: &Path) -> Result<Option<u64>, OutputError> {
    let mut hashing = Hashing::new(io::sink());
    match File::open(path).and_then(|mut file| io::copy(&mut file, &mut hashing)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(|_| Some(hashing.hash())).map_err(OutputError::at(path)),
    }
}
