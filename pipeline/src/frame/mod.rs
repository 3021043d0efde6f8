//! Cuts a stream of JSON into records without parsing them.

mod framer;
mod scan;
mod text;
mod window;

#[cfg(test)]
mod tests;

pub use framer::{Damage, Frame, Framer};
pub use scan::Scanner;
pub(crate) use text::{Boundary, TextFramer};
pub(crate) use window::fill;
pub use window::{Buffers, Span, Window};
