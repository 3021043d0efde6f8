//! A folder of output. Its files gather in a hidden folder, and are moved into place when all are complete.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use chatmill_formats::writers::names::Names;
use foldhash::HashMap;
use tempfile::TempDir;
use twox_hash::{XxHash3_64, XxHash3_128};
use walkdir::WalkDir;

use super::ExportReport;
use super::destination::{Existing, Guard, OutputError, create_folder, partial};
use super::manifest::{self, Hashing, Line, hash_of};
use crate::Error;

/// What became of a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Put {
    Written,
    /// It is there already.
    Unchanged,
    /// The user has changed it, so it stays as it is.
    Edited,
}

/// A file whose bytes are arriving.
pub(super) type NewFile = Hashing<BufWriter<File>>;

pub(super) struct Folder {
    /// The destination as the caller named it, and where that really is.
    path: PathBuf,
    real: PathBuf,
    existed: bool,
    guard: Guard,
    /// What an earlier export wrote and this one has not come to yet.
    earlier: HashMap<u128, Line>,
    names: Names,
    manifest: BufWriter<File>,
    bytes: u64,
    hidden: TempDir,
}

impl Folder {
    pub fn open(path: &Path, guard: Guard) -> Result<Folder, OutputError> {
        let (real, at) = (guard.admit(path)?, OutputError::at(path));
        let existed = real.symlink_metadata().is_ok();
        if existed && !real.is_dir() {
            return Err(OutputError::unsuitable(
                path,
                "it is a file, and this output is a folder; choose another path",
            ));
        }
        if existed && guard.existing == Existing::Refuse && fs::read_dir(&real).map_err(&at)?.next().is_some() {
            return Err(OutputError::Exists(path.to_owned()));
        }
        let (earlier, mut names) = (manifest::read(&real)?, Names::default());
        earlier.values().for_each(|line| _ = names.reserve(&line.path));
        if existed && guard.existing == Existing::Update {
            for entry in fs::read_dir(&real).map_err(&at)? {
                names.reserve(&entry.map_err(&at)?.file_name().to_string_lossy());
            }
        }
        let beside = real.parent().filter(|_| !existed).unwrap_or(&real);
        let hidden = create_folder(beside).and_then(|()| partial().tempdir_in(beside)).map_err(&at)?;
        // The new files go one level down, where a folder can be created for the owner alone.
        let manifest = create_file(&hidden.path().join("new").join(manifest::NAME)).map_err(&at)?;
        Ok(Folder { path: path.to_owned(), real, existed, guard, earlier, names, manifest, bytes: 0, hidden })
    }

    /// A private place for working files, which goes when the folder is finished or dropped.
    pub fn workspace(&self) -> Result<PathBuf, OutputError> {
        let path = self.hidden.path().join("work");
        create_folder(&path).map(|()| path).map_err(OutputError::at(&self.path))
    }

    /// Names the destination in an error from writing `path`.
    pub fn error(&self, path: &str, cause: io::Error) -> OutputError {
        OutputError::at(&self.path.join(path))(cause)
    }

    /// The path of a chat's file: the one that it had, or else a free one.
    pub fn path_for(&mut self, key: u128, stem: &str, extension: &str) -> String {
        self.earlier.get(&key).map_or_else(|| self.names.claim(stem, extension), |line| line.path.clone())
    }

    /// Adds a file that is in memory.
    pub fn put(&mut self, key: u128, path: &str, bytes: &[u8]) -> Result<Put, Error> {
        let (size, hash) = (bytes.len() as u64, XxHash3_64::oneshot(bytes));
        let found = self.found(path)?;
        if found == Some(hash) {
            self.earlier.remove(&key);
            return self.list(Line { key, path: path.to_owned(), size, hash, before: None }, Put::Unchanged);
        }
        self.put_unless_edited(key, path, found, |file| Ok(file.write_all(bytes)))
    }

    /// Adds a file whose bytes `copy` streams. One that an update finds is not even read if its source still has
    /// the same size.
    pub fn put_streamed(
        &mut self,
        path: &str,
        size: u64,
        copy: impl FnOnce(&mut NewFile) -> Result<io::Result<()>, Error>,
    ) -> Result<Put, Error> {
        let key = key_of(path);
        let is_there = self.guard.existing == Existing::Update && self.real.join(path).exists();
        match self.earlier.get(&key).filter(|line| is_there && line.size == size && line.before.is_none()) {
            Some(_) => self.earlier.remove(&key).map_or(Ok(Put::Unchanged), |line| self.list(line, Put::Unchanged)),
            None => self.put_unless_edited(key, path, self.found(path)?, copy),
        }
    }

    /// The hash of what an update would replace.
    fn found(&self, path: &str) -> Result<Option<u64>, OutputError> {
        if self.guard.existing == Existing::Update { hash_of(&self.real.join(path)) } else { Ok(None) }
    }

    fn put_unless_edited(
        &mut self,
        key: u128,
        path: &str,
        found: Option<u64>,
        write: impl FnOnce(&mut NewFile) -> Result<io::Result<()>, Error>,
    ) -> Result<Put, Error> {
        if found.is_some_and(|found| self.earlier.get(&key).is_none_or(|line| !line.wrote(found))) {
            return self.earlier.remove(&key).map_or(Ok(Put::Edited), |line| self.list(line, Put::Edited));
        }
        let mut file = self.begin(path)?;
        write(&mut file)?.map_err(|cause| self.error(path, cause))?;
        self.end(key, path, file)
    }

    /// Starts a file, which replaces any that is at its path.
    pub fn begin(&self, path: &str) -> Result<NewFile, OutputError> {
        if self.existed && self.guard.admit(&self.path.join(path))?.is_dir() {
            return Err(OutputError::unsuitable(&self.path.join(path), "it is a folder; move it away"));
        }
        create_file(&self.hidden.path().join("new").join(path))
            .map(Hashing::new)
            .map_err(|cause| self.error(path, cause))
    }

    pub fn end(&mut self, key: u128, path: &str, mut file: NewFile) -> Result<Put, Error> {
        file.flush().map_err(|cause| self.error(path, cause))?;
        self.bytes += file.size;
        let (size, hash) = (file.size, file.hash());
        let before = match self.earlier.remove(&key) {
            Some(line) => hash_of(&self.real.join(path))?.filter(|found| *found != hash && line.wrote(*found)),
            None => None,
        };
        self.list(Line { key, path: path.to_owned(), size, hash, before }, Put::Written)
    }

    fn list(&mut self, line: Line, put: Put) -> Result<Put, Error> {
        Ok(line.write_to(&mut self.manifest).map(|()| put).map_err(|cause| self.error(manifest::NAME, cause))?)
    }

    /// Moves the files into place. Replacing an export also deletes the rest of it, but for what the user has edited.
    pub fn finish(mut self, report: &mut ExportReport) -> Result<(), Error> {
        let mut rest = Vec::from_iter(std::mem::take(&mut self.earlier).into_values());
        rest.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        let mut stale = Vec::new();
        for line in rest {
            let path = self.real.join(&line.path);
            let replaces = self.guard.existing == Existing::Replace && self.guard.admit(&path).is_ok();
            if replaces && hash_of(&path)?.is_none_or(|found| line.wrote(found)) {
                stale.push(path);
            } else {
                self.list(line, Put::Unchanged)?;
            }
        }
        let Folder { path, real, existed, manifest, bytes, hidden, .. } = self;
        let (new, at) = (hidden.path().join("new"), OutputError::at(&path));
        manifest.into_inner().map_err(io::Error::from).and_then(|file| file.sync_data()).map_err(&at)?;
        stale.retain(|path| path.exists());
        stale.iter().try_for_each(|path| fs::remove_file(path).map_err(OutputError::at(path)))?;
        report.warn(
            "removed_files",
            "files of the earlier export, deleted because this one lacks them",
            stale.len() as u64,
        );
        if existed { move_into(&new, &real) } else { fs::rename(&new, &real) }.map_err(&at)?;
        (report.bytes, report.outputs) = (bytes, vec![path.display().to_string()]);
        Ok(())
    }
}

/// The key of a file that is no chat's.
pub(super) fn key_of(path: &str) -> u128 {
    XxHash3_128::oneshot(path.as_bytes())
}

/// Creates a file and its folder, for the owner's eyes only.
fn create_file(path: &Path) -> io::Result<BufWriter<File>> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create_new(true);
    let file =
        options.open(path).or_else(|_| create_folder(path.parent().unwrap_or(path)).and_then(|()| options.open(path)));
    file.map(BufWriter::new)
}

fn move_into(new: &Path, folder: &Path) -> io::Result<()> {
    fs::rename(new.join(manifest::NAME), folder.join(manifest::NAME))?;
    // Sorting reads each folder to its end before anything is moved out of it.
    for entry in WalkDir::new(new).min_depth(1).sort_by_file_name() {
        let entry = entry?;
        let target = folder.join(entry.path().strip_prefix(new).map_err(io::Error::other)?);
        if entry.file_type().is_dir() { create_folder(&target) } else { fs::rename(entry.path(), target) }?;
    }
    Ok(())
}
