//! What can stop a run.

use chatmill_store::StoreError;

use crate::{ExportReport, OutputError, Report};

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
    /// No writer has this name.
    #[error("there is no target `{0}`; choose one of {names}", names = Vec::from_iter(crate::target_names()).join(", "))]
    UnknownTarget(String),
    /// The output could not be written.
    #[error(transparent)]
    Output(#[from] OutputError),
    /// An export or a conversion had no chat to write, so it left the destination alone.
    #[error("nothing was written: {}", .0.excuse())]
    NothingToWrite(Box<ExportReport>),
    /// An export or a conversion was cancelled.
    #[error("stopped early, and no file was written; run the same command again")]
    Cancelled,
    /// A job on the pool panicked.
    #[error("a fault in chatmill stopped the export; please report it")]
    Fault,
    /// The system would not start a thread.
    #[error("cannot start a thread: {0}; ask for fewer threads")]
    Threads(String),
}
