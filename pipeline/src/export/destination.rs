//! Where output goes, and what it may replace.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::import::files_beside;

/// Where an export or a conversion writes.
pub struct Destination<'a> {
    pub(crate) place: Place<'a>,
    pub(crate) guard: Guard,
}

pub(crate) enum Place<'a> {
    Path(PathBuf),
    Stream(String, Box<dyn Write + Send + 'a>),
}

/// What to do if something is at the destination already.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Existing {
    /// Fail, and leave it as it is.
    #[default]
    Refuse,
    /// Replace it, once the new output is complete. In a folder, files that no export wrote stay, unless one has
    /// the name of a new file.
    Replace,
    /// Refresh a folder of Markdown: chats keep their file names, only those that changed are written, and files
    /// that the user has edited stay as they are.
    Update,
}

impl<'a> Destination<'a> {
    /// A file or a folder, which only its owner can read. It appears when it is complete, or not at all.
    pub fn path(path: impl Into<PathBuf>) -> Destination<'a> {
        Destination { place: Place::Path(path.into()), guard: Guard::default() }
    }

    /// Any writer, which errors call `name`. It gets one file's bytes, as they are made.
    pub fn stream(name: impl Into<String>, writer: impl Write + Send + 'a) -> Destination<'a> {
        Destination { place: Place::Stream(name.into(), Box::new(writer)), guard: Guard::default() }
    }

    /// Says what to do if something is there already.
    pub fn existing(mut self, existing: Existing) -> Self {
        self.guard.existing = existing;
        self
    }

    /// Never writes over a file, over the files that SQLite keeps beside it, or into a folder. A run protects its
    /// own store and inputs without being asked.
    pub fn protect(mut self, path: impl AsRef<Path>) -> Self {
        self.guard.protected.extend(resolve(path.as_ref()).iter().flat_map(|path| files_beside(path)));
        self
    }
}

/// Decides which paths may be written.
#[derive(Clone, Debug, Default)]
pub(crate) struct Guard {
    pub existing: Existing,
    protected: Vec<PathBuf>,
}

impl Guard {
    /// Returns where `path` really is, unless that is protected.
    pub fn admit(&self, path: &Path) -> Result<PathBuf, OutputError> {
        let real = resolve(path).map_err(OutputError::at(path))?;
        match self.protected.iter().find(|protected| real.starts_with(protected)) {
            Some(protected) => Err(OutputError::Protected { path: path.to_owned(), protected: protected.clone() }),
            None => Ok(real),
        }
    }
}

/// The absolute form of a path that need not exist yet, with every link followed.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.canonicalize(), path.parent(), path.file_name()) {
        (Err(error), Some(parent), Some(name)) if error.kind() == io::ErrorKind::NotFound => {
            Ok(resolve(parent)?.join(name))
        }
        (result, ..) => result,
    }
}

/// Creates a folder and those above it, for the owner's eyes only.
pub(crate) fn create_folder(path: &Path) -> io::Result<()> {
    let mut folders = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
    folders.recursive(true).create(path)
}

/// Names what is still being written, so that it is hidden and cannot pass for a result.
pub(crate) fn partial() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".chatmill-").suffix(".partial");
    builder
}

/// Why output could not be written. Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OutputError {
    /// Something is there already. It was not changed.
    #[error("{} exists, and was left untouched; choose another path, replace it (--force) or, if it is a folder of Markdown, refresh it (--update)", .0.display())]
    Exists(PathBuf),
    /// The path is a store or an input, or is inside one.
    #[error("writing to {} would change {}, which is a store or an input; choose a path outside it", path.display(), protected.display())]
    Protected {
        /// The destination.
        path: PathBuf,
        /// What it would change.
        protected: PathBuf,
    },
    /// The destination cannot take this output.
    #[error("cannot write to {name}: {advice}")]
    Unsuitable {
        /// The destination.
        name: String,
        /// Why, and what to do instead.
        advice: &'static str,
    },
    /// An input failed its checksum after chats from it had gone to a stream.
    #[error(
        "an input is corrupt, and chats from it have gone to {0} already; discard that output and download the input again"
    )]
    Tainted(String),
    /// The system refused.
    #[error("cannot write to {name}: {cause}; check the path, its permissions and the free space")]
    Io {
        /// The destination.
        name: String,
        /// What the system said.
        cause: io::Error,
    },
}

impl OutputError {
    pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> OutputError {
        move |cause| OutputError::Io { name: path.display().to_string(), cause }
    }

    pub(crate) fn unsuitable(path: &Path, advice: &'static str) -> OutputError {
        OutputError::Unsuitable { name: path.display().to_string(), advice }
    }

    /// Whether the reader of a stream went away, as `head` does when it has enough.
    pub fn is_closed_pipe(&self) -> bool {
        matches!(self, OutputError::Io { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe)
    }
}
