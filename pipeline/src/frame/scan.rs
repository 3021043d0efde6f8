//! Finds where a JSON object or array ends, 64 bytes at a time. It validates nothing; the decoder does.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

const BLOCK: usize = 64;
const EVEN_BITS: u64 = 0x5555_5555_5555_5555;

/// The state of a search for the end of one value.
#[derive(Clone, Copy, Debug)]
pub struct Scanner {
    level: Level,
    depth: u64,
    deepest: u64,
    /// All ones inside a string.
    in_string: u64,
    /// 1 if the next byte is escaped.
    escaped: u64,
}

impl Scanner {
    /// Starts outside any string, `depth` brackets deep.
    pub fn new(depth: u64) -> Scanner {
        Scanner::with_level(Level::new(), depth)
    }

    pub(super) fn with_level(level: Level, depth: u64) -> Scanner {
        Scanner { level, depth, deepest: depth, in_string: 0, escaped: 0 }
    }

    /// The greatest depth so far.
    pub fn deepest(&self) -> u64 {
        self.deepest
    }

    /// Returns the length up to and including the bracket that closes the value. Otherwise returns, as the error,
    /// how many bytes are done with: call again with the rest and more.
    pub fn find_end(&mut self, bytes: &[u8]) -> Result<usize, usize> {
        dispatch!(self.level, simd => self.scan(simd, bytes))
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, bytes: &[u8]) -> Result<usize, usize> {
        let (blocks, tail) = bytes.as_chunks::<BLOCK>();
        let mut state = *self;
        for (index, block) in blocks.iter().enumerate() {
            if let Some(end) = state.block(simd, block) {
                *self = state;
                return Ok(index * BLOCK + end);
            }
        }
        *self = state;
        let mut padded = [b' '; BLOCK];
        padded[..tail.len()].copy_from_slice(tail);
        let end = state.block(simd, &padded).ok_or(blocks.len() * BLOCK)?;
        *self = state;
        Ok(blocks.len() * BLOCK + end)
    }

    #[inline(always)]
    fn block<S: Simd>(&mut self, simd: S, block: &[u8; BLOCK]) -> Option<usize> {
        let bytes = u8x64::load_array_ref(simd, block);
        let escaped = self.escaped_bytes(bytes.simd_eq(b'\\').to_bitmask());
        let strings = running_parity(bytes.simd_eq(b'"').to_bitmask() & !escaped) ^ self.in_string;
        self.in_string = ((strings as i64) >> 63) as u64;

        // Square brackets differ from braces in one bit.
        let brackets = bytes | 0x20;
        let opens = brackets.simd_eq(b'{').to_bitmask() & !strings;
        let closes = brackets.simd_eq(b'}').to_bitmask() & !strings;
        let (open_count, close_count) = (u64::from(opens.count_ones()), u64::from(closes.count_ones()));
        if close_count < self.depth && self.depth + open_count <= self.deepest {
            self.depth = self.depth + open_count - close_count;
            return None;
        }
        let mut remaining = opens | closes;
        while remaining != 0 {
            let at = remaining.trailing_zeros();
            remaining &= remaining - 1;
            self.depth = if opens >> at & 1 == 1 { self.depth + 1 } else { self.depth.saturating_sub(1) };
            self.deepest = self.deepest.max(self.depth);
            if self.depth == 0 {
                return Some(at as usize + 1);
            }
        }
        None
    }

    /// The bytes that follow an odd number of backslashes.
    #[inline(always)]
    fn escaped_bytes(&mut self, backslashes: u64) -> u64 {
        let backslashes = backslashes & !self.escaped;
        let run_starts = backslashes & !(backslashes << 1);
        // Adding a run's first bit carries to the byte after the run. The run is odd if that byte's position has
        // the other parity.
        let after_even_start = backslashes.wrapping_add(run_starts & EVEN_BITS) & !backslashes;
        let (after_odd_start, runs_on) = backslashes.overflowing_add(run_starts & !EVEN_BITS);
        let escaped = (after_even_start & !EVEN_BITS) | (after_odd_start & !backslashes & EVEN_BITS) | self.escaped;
        self.escaped = u64::from(runs_on);
        escaped
    }
}

/// Each bit becomes the parity of itself and all lower bits, which turns quotes into the strings between them.
#[inline(always)]
fn running_parity(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].into_iter().fold(bits, |bits, shift| bits ^ bits << shift)
}
