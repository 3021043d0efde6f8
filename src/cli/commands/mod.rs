//! One module per subcommand. The comment on its `Args` is its help.

pub mod attachment;
pub mod check;
pub mod convert;
pub mod edit;
pub mod export;
pub mod import;
pub mod imports;
pub mod list;
pub mod remove;
pub mod search;
pub mod show;
pub mod stats;
pub mod undo;
