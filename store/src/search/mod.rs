//! Substring search, ready as soon as a chat is stored.

mod fold;
mod signature;

pub(crate) use signature::Signer;
