//! A set of bits per revision that rules out most chats without reading them.
//!
//! Every four bytes of folded text set one bit. A chat can contain a term only if all of the term's bits are
//! set. Making this costs about one cycle per byte, where a word index would cost more than the whole import.

use chatmill_formats::Chat;
use fearless_simd::{Level, dispatch, prelude::*, u8x64, u32x16};

use super::fold::Folder;

const MULTIPLIER: u32 = 0x9E37_79B1;
const MIN_BITS: usize = 128;
const MAX_BITS: usize = 1 << 22;

#[inline(always)]
fn hash(window: [u8; 4]) -> u32 {
    u32::from_le_bytes(window).wrapping_mul(MULTIPLIER)
}

/// Which of `bits` bits, a power of two, a hash sets.
#[inline(always)]
fn slot(hash: u32, bits: usize) -> usize {
    (hash >> (32 - bits.trailing_zeros())) as usize & (bits - 1)
}

/// The bits that a term needs.
#[derive(Debug, PartialEq)]
pub(super) struct Probe(Vec<u32>);

impl Probe {
    pub fn of(folded: &[u8]) -> Probe {
        Probe(folded.array_windows().map(|window| hash(*window)).collect())
    }

    /// A signature of a length that none has is damaged, and rules nothing out.
    pub fn is_allowed_by(&self, signature: &[u8]) -> bool {
        let bits = signature.len() * 8;
        !(bits.is_power_of_two() && bits <= MAX_BITS)
            || self.0.iter().map(|hash| slot(*hash, bits)).all(|slot| signature[slot / 8] >> (slot % 8) & 1 == 1)
    }
}

/// Makes signatures, reusing its buffers.
#[derive(Default)]
pub(crate) struct Signer {
    folder: Folder,
    /// A byte for each bit: plain stores are several times faster than setting bits.
    slots: Vec<u8>,
}

impl Signer {
    /// The signature of all of a chat's text, collapsed parts included.
    pub fn sign(&mut self, chat: &Chat<'_>) -> Vec<u8> {
        let parts = || chat.parts().flat_map(|part| [Some(&*part.text), part.name.as_deref()]);
        let texts = || [chat.title.as_deref(), chat.summary.as_deref()].into_iter().chain(parts()).flatten();
        // About a bit per byte leaves a third of them set.
        let bits = (texts().map(str::len).sum::<usize>() / 4 * 3).clamp(MIN_BITS, MAX_BITS).next_power_of_two();
        self.slots.clear();
        self.slots.resize(bits, 0);
        let level = Level::new();
        for text in texts() {
            let folded = self.folder.fold(text.as_bytes());
            dispatch!(level, simd => mark(simd, folded, &mut self.slots));
        }
        dispatch!(level, simd => pack(simd, &self.slots))
    }
}

#[inline(always)]
fn mark<S: Simd>(simd: S, mut folded: &[u8], slots: &mut [u8]) {
    let bits = slots.len();
    assert!(bits >= MIN_BITS);
    let mut found = [[0; 16]; 4];
    while let Some(block) = folded.first_chunk::<67>() {
        // Each of the four offsets gives every fourth window of the block.
        for (offset, found) in found.iter_mut().enumerate() {
            let windows: u32x16<S> = u8x64::from_slice(simd, &block[offset..offset + 64]).bitcast();
            ((windows * MULTIPLIER) >> (32 - bits.trailing_zeros())).store_slice(found);
        }
        // Loading the slots back is faster than taking the vectors apart, which the compiler would prefer.
        for slot in std::hint::black_box(&found).as_flattened() {
            slots[*slot as usize & (bits - 1)] = 1;
        }
        folded = &folded[64..];
    }
    for window in folded.array_windows() {
        slots[slot(hash(*window), bits)] = 1;
    }
}

#[inline(always)]
fn pack<S: Simd>(simd: S, slots: &[u8]) -> Vec<u8> {
    let mut bits = Vec::with_capacity(slots.len() / 8);
    for block in slots.as_chunks().0 {
        bits.extend_from_slice(&u8x64::load_array_ref(simd, block).simd_eq(1).to_bitmask().to_le_bytes());
    }
    bits
}
