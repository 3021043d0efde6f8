//! Everything that changes a store.

mod checkpoint;
mod files;
mod history;
mod import;
mod preview;
mod remove;
mod revision;
mod session;
mod undo;

pub use files::{CHUNK_LEN, ChunkDigest};
pub(crate) use history::{merged_state, states};
pub use import::{ChatCounts, ImportMode, ImportWriter, Outcome, Written};
pub use preview::ImportPreview;
pub use remove::Removed;
pub use revision::{Prepared, Preparer};
pub(crate) use session::Session;
pub use undo::Undone;
