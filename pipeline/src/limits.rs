//! Bounds on what an input may demand.

/// Limits that real exports stay well under. Each refusal names the one that it met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Bytes of one record, which is usually one chat. A larger one is skipped.
    pub record_bytes: u64,
    /// Bytes of all records of a chat that is spread over many, such as a transcript. A larger one is skipped.
    pub chat_bytes: u64,
    /// Messages in one chat. A longer one is skipped.
    pub messages: u64,
    /// Bytes of one attachment. A larger one is skipped.
    pub attachment_bytes: u64,
    /// Archives inside one another. A deeper one is skipped.
    pub nesting: u64,
    /// How many times its own size compressed data may expand to, once past [`Limits::EXPANSION_FLOOR`].
    pub expansion: u64,
    /// Files and archive entries in one run. Reading stops there.
    pub entries: u64,
    /// Bytes read in one run, after decompression. Reading stops there.
    pub total_bytes: u64,
    /// Levels of JSON in one record. A deeper one is skipped.
    pub json_depth: u64,
}

impl Limits {
    /// Small files can compress very well, so any ratio is allowed below this size.
    pub const EXPANSION_FLOOR: u64 = 64 << 20;
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            record_bytes: 128 << 20,
            chat_bytes: 2 << 30,
            messages: 1_000_000,
            attachment_bytes: 4 << 30,
            nesting: 3,
            expansion: 200,
            entries: 2_000_000,
            total_bytes: 1 << 40,
            json_depth: 100_000,
        }
    }
}

/// Says that a limit was met, and how to raise it.
pub(crate) fn exceeded(what: &str, limit: u64, unit: &str, name: &str) -> String {
    format!("{what} is over the limit of {limit} {unit}; if it is genuine, raise the limit (--max-{name})")
}
