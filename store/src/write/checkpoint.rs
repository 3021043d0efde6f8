//! Keeps the write-ahead log bounded, and copies it into the store while the writer goes on.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

use rusqlite::Connection;

use crate::error::Inner;
use crate::schema::{self, PAGE_SIZE};

/// From this many uncopied pages, a second thread starts copying.
const COPY_FROM: i64 = (4 << 20) / PAGE_SIZE as i64;
/// When the log holds this many full transactions, the writer waits for the copy, so that the log can start again.
const RESTART_AFTER: usize = 6;
/// How long a restart waits for readers of the log. One that is missed is tried again after the next commit.
const READER_WAIT: Duration = Duration::from_millis(100);

pub(super) struct Checkpointer {
    path: PathBuf,
    copier: Option<(SyncSender<()>, JoinHandle<()>)>,
}

/// Runs a checkpoint. Returns whether it was held up, the pages in the log, and how many of them are copied.
pub(super) fn checkpoint(connection: &Connection, mode: &str) -> Inner<(bool, i64, i64)> {
    Ok(connection.query_row(&format!("PRAGMA wal_checkpoint({mode})"), [], |row| row.try_into())?)
}

impl Checkpointer {
    pub fn new(path: &Path) -> Checkpointer {
        Checkpointer { path: path.to_owned(), copier: None }
    }

    pub fn after_commit(&mut self, connection: &Connection, batch_bytes: usize) -> Inner<()> {
        let (_, pages, copied) = checkpoint(connection, "NOOP")?;
        if pages >= (RESTART_AFTER * batch_bytes / PAGE_SIZE) as i64 {
            self.stop();
            connection.busy_timeout(READER_WAIT)?;
            let result = checkpoint(connection, "RESTART");
            connection.busy_timeout(Duration::ZERO)?;
            result?;
        } else if pages - copied >= COPY_FROM {
            if self.copier.is_none() {
                self.copier = Some(self.start()?);
            }
            // A full channel means that a copy is already due.
            let _ = self.copier.as_ref().map(|(wake, _)| wake.try_send(()));
        }
        Ok(())
    }

    fn start(&self) -> Inner<(SyncSender<()>, JoinHandle<()>)> {
        let connection = schema::connect(&self.path)?;
        let (wake, woken) = sync_channel(1);
        let thread = std::thread::Builder::new().name("chatmill-checkpoint".into()).spawn(move || {
            // Whatever fails here stays in the log, and the writer meets the same error at the next restart.
            while woken.recv().is_ok() && checkpoint(&connection, "PASSIVE").is_ok() {}
        })?;
        Ok((wake, thread))
    }

    fn stop(&mut self) {
        if let Some((wake, thread)) = self.copier.take() {
            drop(wake);
            let _ = thread.join();
        }
    }
}

impl Drop for Checkpointer {
    fn drop(&mut self) {
        self.stop();
    }
}
