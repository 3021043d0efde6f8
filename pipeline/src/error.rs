//! What can stop a run.

use chatmill_store::StoreError;

use crate::Report;

/// Why a run failed as a whole. Faults that cost only part of it are in its [`Report`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The store could not be used. What was committed before is intact.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// No chat could be read. The report's failures say why.
    #[error("no chats were read{}", .0.failures.iter().take(10).map(|failure| format!("\n  {failure}")).collect::<String>())]
    NothingRead(Box<Report>),
    /// No reader has this name.
    #[error("there is no format `{0}`; choose one of {names}", names = Vec::from_iter(chatmill_formats::format_names()).join(", "))]
    UnknownFormat(String),
    /// The system would not start a thread.
    #[error("cannot start a thread: {0}; ask for fewer threads")]
    Threads(String),
}
