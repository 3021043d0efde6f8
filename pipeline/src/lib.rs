//! Inputs and archives, framing, limits, the content policy, and the runs that join them to a store.
//!
//! The calling thread reads, a pool decodes, and one thread writes, in the order of the input. This crate prints
//! nothing and reads no environment.

mod engine;
mod error;
mod export;
#[doc(hidden)]
pub mod frame;
mod import;
mod input;
mod limits;
mod policy;
mod report;
mod run;
mod stall;
mod walk;

pub use engine::{Cancel, Engine};
pub use error::Error;
pub use export::{Convert, Destination, Existing, Export, ExportCounts, ExportReport, OutputError, target_names};
pub use import::Import;
pub use input::{Input, ReadOptions};
pub use limits::Limits;
pub use policy::{Branches, Content, Policy};
pub use report::{EntryCounts, Failure, FileCounts, Progress, Report, Unread, Warning};
