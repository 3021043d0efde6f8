//! One file of output, or a stream. A file is written under a hidden name, and takes its own when it is complete.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

use tempfile::TempPath;

use super::destination::{Existing, Guard, OutputError, Place, create_folder, partial};

const BUFFER: usize = 256 << 10;
/// After this many bytes, the disk is asked to catch up.
const SYNC_BYTES: u64 = 8 << 20;

/// Takes the bytes of one file. Dropping it leaves nothing behind, unless it is a stream.
pub(crate) struct Outlet<'a> {
    name: String,
    writer: BufWriter<Box<dyn Write + Send + 'a>>,
    len: u64,
    file: Option<(Staged, Syncer)>,
}

impl<'a> Outlet<'a> {
    pub fn open(place: Place<'a>, guard: &Guard) -> Result<Outlet<'a>, OutputError> {
        let (name, writer, file): (_, Box<dyn Write + Send>, _) = match place {
            Place::Stream(name, writer) => (name, writer, None),
            // Renaming a file over a pipe or a device would replace it.
            Place::Path(path) if is_pipe_or_device(&path) => {
                let file = File::options().write(true).open(&path).map_err(OutputError::at(&path))?;
                if file.is_terminal() {
                    return Err(OutputError::unsuitable(&path, "it is a terminal; use standard output (--out -)"));
                }
                (path.display().to_string(), Box::new(file), None)
            }
            Place::Path(path) => {
                let (file, staged) = Staged::create(&path, guard)?;
                let syncer = Syncer { file: file.try_clone().map_err(OutputError::at(&path))?, thread: None };
                (path.display().to_string(), Box::new(file), Some((staged, syncer)))
            }
        };
        Ok(Outlet { name, writer: BufWriter::with_capacity(BUFFER, writer), len: 0, file })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The folder that the file is in, unless this is a stream.
    pub fn folder(&self) -> Option<&Path> {
        self.file.as_ref()?.0.real.parent()
    }

    /// Whether what was written has left for good.
    pub fn is_stream(&self) -> bool {
        self.file.is_none()
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// Names the destination in an error from writing to it.
    pub fn error(&self, cause: io::Error) -> OutputError {
        OutputError::Io { name: self.name.clone(), cause }
    }

    /// Ends the output. A file is then on disk, but not in its place until it is [committed](Staged::commit).
    pub fn close(mut self) -> Result<Option<Staged>, OutputError> {
        self.flush().map_err(|cause| self.error(cause))?;
        let Some((staged, syncer)) = self.file.take() else { return Ok(None) };
        syncer.finish().map_err(|cause| self.error(cause))?;
        Ok(Some(staged))
    }
}

impl Write for Outlet<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer.write_all(bytes)?;
        let before = self.len;
        self.len += bytes.len() as u64;
        if let Some((_, syncer)) = self.file.as_mut().filter(|_| self.len / SYNC_BYTES > before / SYNC_BYTES) {
            syncer.nudge()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

pub(super) fn is_pipe_or_device(path: &Path) -> bool {
    #[cfg(unix)]
    let is_special = |kind: std::fs::FileType| {
        use std::os::unix::fs::FileTypeExt;
        kind.is_fifo() || kind.is_char_device()
    };
    #[cfg(not(unix))]
    let is_special = |_| false;
    path.metadata().is_ok_and(|metadata| is_special(metadata.file_type()))
}

/// A file under its hidden name, which is deleted when this is dropped.
pub(crate) struct Staged {
    hidden: TempPath,
    /// The destination as the caller named it, and where that really is.
    path: PathBuf,
    real: PathBuf,
    replaces: bool,
}

impl Staged {
    fn create(path: &Path, guard: &Guard) -> Result<(File, Staged), OutputError> {
        let (real, replaces) = (guard.admit(path)?, guard.existing == Existing::Replace);
        match real.symlink_metadata() {
            Ok(found) if !found.is_file() && !found.is_symlink() => {
                return Err(OutputError::unsuitable(path, "it is not a file; choose another path"));
            }
            Ok(_) if !replaces => return Err(OutputError::Exists(path.to_owned())),
            _ => {}
        }
        let folder = real.parent().unwrap_or(&real);
        let file = create_folder(folder).and_then(|()| partial().tempfile_in(folder));
        let (file, hidden) = file.map_err(OutputError::at(path))?.into_parts();
        Ok((file, Staged { hidden, path: path.to_owned(), real, replaces }))
    }

    /// Opens what was written, to read it back.
    pub fn reopen(&self) -> Result<File, OutputError> {
        File::open(&self.hidden).map_err(OutputError::at(&self.path))
    }

    /// Gives the file its name, and returns that.
    pub fn commit(self) -> Result<PathBuf, OutputError> {
        let Staged { hidden, path, real, replaces } = self;
        match if replaces { hidden.persist(real) } else { hidden.persist_noclobber(real) } {
            Ok(()) => Ok(path),
            Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Err(OutputError::Exists(path)),
            Err(failure) => Err(OutputError::at(&path)(failure.error)),
        }
    }
}

/// Syncs a large file while it is still being written, so that little is left to wait for at its end.
struct Syncer {
    file: File,
    thread: Option<(SyncSender<()>, JoinHandle<io::Result<()>>)>,
}

impl Syncer {
    fn nudge(&mut self) -> io::Result<()> {
        if self.thread.is_none() {
            let ((nudge, nudges), file) = (sync_channel(1), self.file.try_clone()?);
            let sync = move || nudges.iter().try_for_each(|()| file.sync_data());
            self.thread = Some((nudge, std::thread::Builder::new().name("chatmill-sync".into()).spawn(sync)?));
        }
        // If the queue is full, a sync is due anyway; if it is closed, `finish` has the error.
        let _ = self.thread.as_ref().map(|(nudge, _)| nudge.try_send(()));
        Ok(())
    }

    fn finish(self) -> io::Result<()> {
        if let Some((nudge, thread)) = self.thread {
            drop(nudge);
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        }
        self.file.sync_data()
    }
}
