//! JSON as exports really have it.

mod canonical;
pub(crate) mod lenient;
mod outline;
mod surrogates;

pub(crate) use canonical::canonical;
pub use outline::{Envelope, describe, find_envelope, outline};
pub(crate) use outline::{has, items};
pub(crate) use surrogates::{parse_nested, replace_lone_surrogates};
