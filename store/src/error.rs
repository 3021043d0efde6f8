//! What can go wrong with a store.

use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

use crate::{ChatId, ImportId, RevisionId};

/// Why an operation on a store failed. Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// There is no file at the path.
    #[error("there is no store at {}; import an export to create one", .0.display())]
    Missing(PathBuf),
    /// The file is something else. It was not changed.
    #[error("{} is not a chatmill store, and was left untouched; choose another file", .0.display())]
    NotAStore(PathBuf),
    /// A later release wrote the store. It was not changed.
    #[error("{} has store format {found}, newer than this release reads, and was left untouched; upgrade chatmill", path.display())]
    TooNew {
        /// The store.
        path: PathBuf,
        /// Its format version.
        found: i64,
    },
    /// No chat has this ID.
    #[error("there is no chat {0}; list the chats to see their IDs")]
    NoSuchChat(ChatId),
    /// The chat has no such state.
    #[error("chat {0} has no revision {1}; show its history to see their IDs")]
    NoSuchRevision(ChatId, RevisionId),
    /// No import has this ID.
    #[error("there is no import {0}, or it was undone; list the imports to see their IDs")]
    NoSuchImport(ImportId),
    /// The store has no bytes for this file.
    #[error("the store has no bytes for the file `{0}`; import an export that includes it")]
    NoSuchFile(String),
    /// The request cannot be met, for the reason given.
    #[error("{0}")]
    Invalid(String),
    /// The caller gave up while another writer held the store.
    #[error("stopped while waiting for another writer")]
    GaveUp,
    /// SQLite or the file system failed. Whatever was committed before is intact.
    #[error("{}: {cause}; {advice}", path.display())]
    Storage {
        /// The store.
        path: PathBuf,
        /// What failed.
        cause: String,
        /// What to do about it.
        advice: &'static str,
    },
}

/// An error inside this crate, before it is given the store's path.
#[derive(Debug)]
pub(crate) enum Fault {
    Sql(rusqlite::Error),
    Io(std::io::Error),
    Store(StoreError),
}

pub(crate) type Inner<T> = Result<T, Fault>;

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        Fault::Sql(error)
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Fault::Io(error)
    }
}

impl From<StoreError> for Fault {
    fn from(error: StoreError) -> Self {
        Fault::Store(error)
    }
}

impl Fault {
    pub fn at(self, path: &Path) -> StoreError {
        const ACCESS: &str = "check that the path is a file, and that you may write to it and its folder";
        let (cause, advice) = match self {
            Fault::Store(error) => return error,
            Fault::Io(error) => (error.to_string(), ACCESS),
            Fault::Sql(error) => {
                let advice = match error.sqlite_error_code() {
                    Some(ErrorCode::NotADatabase) => return StoreError::NotAStore(path.to_owned()),
                    Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
                        "check the disk and its free space, then run the same command again to finish the job"
                    }
                    Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => ACCESS,
                    Some(ErrorCode::DatabaseBusy) => "close the other program that is using the store and try again",
                    _ => "check the store, and if it is damaged import your exports into a new one",
                };
                (error.to_string(), advice)
            }
        };
        StoreError::Storage { path: path.to_owned(), cause, advice }
    }
}
