//! One word or phrase, and how it is found in folded text.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

use super::fold::first_char;
use super::signature::Probe;

#[derive(Debug, PartialEq)]
pub(super) struct Term {
    folded: Vec<u8>,
    /// Whether the term starts, and ends, with a character that a longer word could continue.
    has_open_edge: (bool, bool),
    pub probe: Probe,
}

/// A place where a term occurs.
pub(super) struct Occurrence {
    pub range: Range<usize>,
    /// Whether it is not part of a longer word.
    pub is_whole: bool,
}

/// Scripts from the CJK blocks on do not mark words with spaces, so every match in them counts as whole.
fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() && c < '\u{2E80}'
}

/// Whether `c` turns the character before it into another one: a kana voicing mark, or a Hangul final consonant.
fn alters_previous(c: char) -> bool {
    matches!(c, '\u{3099}' | '\u{309A}' | '\u{11A8}'..='\u{11FF}')
}

impl Term {
    /// `None` for folded text that has no word.
    pub fn new(folded: &str) -> Option<Term> {
        let folded = Some(folded.trim()).filter(|folded| !folded.is_empty())?;
        Some(Term {
            probe: Probe::of(folded.as_bytes()),
            has_open_edge: (folded.starts_with(is_in_word), folded.ends_with(is_in_word)),
            folded: folded.as_bytes().to_vec(),
        })
    }

    /// Calls `found` for each occurrence in folded text, in order.
    pub fn find(&self, level: Level, text: &[u8], mut found: impl FnMut(Occurrence)) {
        dispatch!(level, simd => find_word(simd, text, &self.folded, #[inline(always)] |at| {
            if let Some(occurrence) = self.around(text, at) {
                found(occurrence);
            }
        }));
    }

    /// The occurrence at `at`, unless what follows changes its last character.
    #[inline(always)]
    fn around(&self, text: &[u8], at: usize) -> Option<Occurrence> {
        let (before, after) = (&text[..at], &text[at + self.folded.len()..]);
        let char_at = |bytes: &[u8]| (!bytes.is_empty()).then(|| first_char(bytes).0);
        let previous = before.iter().rposition(|byte| byte & 0xC0 != 0x80).and_then(|start| char_at(&before[start..]));
        let next = char_at(after);
        let is_continued = (self.has_open_edge.0 && previous.is_some_and(is_in_word))
            || (self.has_open_edge.1 && next.is_some_and(is_in_word));
        (!next.is_some_and(alters_previous))
            .then(|| Occurrence { range: before.len()..text.len() - after.len(), is_whole: !is_continued })
    }
}

/// Calls `found` with each offset of `word`. A general substring search restarts after every hit, which is
/// several times slower for the commonest words.
#[inline(always)]
fn find_word<S: Simd>(simd: S, text: &[u8], word: &[u8], mut found: impl FnMut(usize)) {
    let Some(last_start) = text.len().checked_sub(word.len()) else { return };
    let (middle, last) = (word.len() / 2, word.len() - 1);
    let mut start = 0;
    while start <= last_start {
        let mut candidates = 0;
        if last_start >= 63 {
            // The last block overlaps the one before it rather than run past the end.
            let from = start.min(last_start - 63);
            candidates = u64::MAX;
            for offset in [0, middle, last] {
                candidates &= u8x64::from_slice(simd, &text[from + offset..][..64]).simd_eq(word[offset]).to_bitmask();
            }
            candidates >>= start - from;
        } else {
            for at in 0..=last_start {
                candidates |= u64::from(
                    text[at] == word[0] && text[at + middle] == word[middle] && text[at + last] == word[last],
                ) << at;
            }
        }
        while candidates != 0 {
            let at = start + candidates.trailing_zeros() as usize;
            candidates &= candidates - 1;
            if word.len() <= 3 || text[at..].starts_with(word) {
                found(at);
            }
        }
        start += 64;
    }
}
