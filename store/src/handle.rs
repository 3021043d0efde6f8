//! The handle through which a store is used.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rusqlite::Connection;

use crate::error::{Fault, Inner};
use crate::write::Session;
use crate::{Result, StoreError, schema};

/// How many idle connections a handle keeps for its next reads.
const IDLE_CONNECTIONS: usize = 8;

/// One user's chats, in one SQLite file.
///
/// A handle is cheap to open and to clone, and can be used from many threads at once. Reads never wait for an
/// import and never see half a chat.
#[derive(Clone, Debug)]
pub struct Store(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    path: PathBuf,
    idle: Mutex<Vec<Connection>>,
}

impl Store {
    /// Opens the store at `path`, first creating it and its folder, for the owner's eyes only, if need be.
    pub fn open(path: impl AsRef<Path>) -> Result<Store> {
        let open = || -> Inner<Store> {
            // An absolute path survives a change of folder, and SQLite cannot take it for a URI.
            let path = std::path::absolute(&path)?;
            schema::create_file(&path)?;
            let idle = Mutex::new(vec![schema::open(&path)?]);
            Ok(Store(Arc::new(Shared { path, idle })))
        };
        open().map_err(|fault| fault.at(path.as_ref()))
    }

    /// Opens the store at `path`, and fails with [`StoreError::Missing`] if there is none.
    pub fn open_existing(path: impl AsRef<Path>) -> Result<Store> {
        match path.as_ref().try_exists() {
            Ok(false) => Err(StoreError::Missing(path.as_ref().to_owned())),
            _ => Store::open(path),
        }
    }

    /// The store's file.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Runs `read` on one snapshot of the store.
    pub(crate) fn read<T>(&self, read: impl FnOnce(&Connection) -> Inner<T>) -> Result<T> {
        let run = || -> Inner<T> {
            let idle = self.idle().pop();
            let connection = idle.map_or_else(|| schema::connect(self.path()), Ok)?;
            connection.prepare_cached("BEGIN")?.execute([])?;
            let result = read(&connection);
            if connection.prepare_cached("ROLLBACK").and_then(|mut end| end.execute([])).is_ok() {
                let mut idle = self.idle();
                if idle.len() < IDLE_CONNECTIONS {
                    idle.push(connection);
                }
            }
            result
        };
        run().map_err(|fault| self.error(fault))
    }

    /// Runs `write` in one transaction, which is on disk when this returns.
    pub(crate) fn write<T>(&self, write: impl FnOnce(&mut Session) -> Inner<T>) -> Result<T> {
        let run = || -> Inner<T> {
            let mut session = Session::open(self.path(), Box::new(|| false))?;
            session.begin_durable()?;
            let value = write(&mut session)?;
            session.commit()?;
            Ok(value)
        };
        run().map_err(|fault| self.error(fault))
    }

    pub(crate) fn error(&self, fault: Fault) -> StoreError {
        fault.at(self.path())
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.0.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
