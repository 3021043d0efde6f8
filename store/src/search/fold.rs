//! Folds text so that case, accents, normal form and the kind and amount of white space do not matter.
//!
//! Each character folds on its own, except that a space after a space is dropped, so an offset can be traced back.
//! Signatures are made from folded text, which makes these rules part of the store's format.

use std::sync::OnceLock;

use fearless_simd::{Level, dispatch, prelude::*, u8x64};
use unicode_normalization::char::decompose_compatible;

const BLOCK: usize = 64;
/// More than any one character folds to.
const LONGEST_FOLD: usize = 64;

/// Folds text into a buffer that it reuses.
pub(crate) struct Folder {
    level: Level,
    buffer: Vec<u8>,
}

impl Default for Folder {
    fn default() -> Folder {
        Folder { level: Level::new(), buffer: Vec::new() }
    }
}

impl Folder {
    /// Folds UTF-8 text.
    pub fn fold(&mut self, text: &[u8]) -> &[u8] {
        let len = dispatch!(self.level, simd => fold_into(simd, text, &mut self.buffer));
        &self.buffer[..len]
    }
}

/// Folds ASCII a block at a time, up to the next other character or repeated space. Returns the length written.
#[inline(always)]
fn fold_into<S: Simd>(simd: S, text: &[u8], out: &mut Vec<u8>) -> usize {
    let (mut read, mut written) = (0, 0);
    let mut padded = [0; BLOCK];
    while read < text.len() {
        let rest = &text[read..];
        if out.len() < written + BLOCK + LONGEST_FOLD {
            out.resize(written + rest.len() + BLOCK + LONGEST_FOLD, 0);
        }
        let follows_space = out[..written].last() == Some(&b' ');
        if !rest[0].is_ascii() {
            let (c, len) = first_char(rest);
            read += len;
            written += write_after(follows_space, c, &rest[..len], &mut out[written..]);
            continue;
        }
        let block = rest.first_chunk().unwrap_or_else(|| {
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        let bytes = u8x64::load_array_ref(simd, block);
        let lower = (bytes - b'A').simd_lt(26).select(bytes | 0x20, bytes);
        let is_space = bytes.simd_le(b' ');
        is_space.select(u8x64::splat(simd, b' '), lower).store_slice(&mut out[written..written + BLOCK]);
        let spaces = is_space.to_bitmask();
        let repeats = spaces & (spaces << 1 | u64::from(follows_space));
        let plain_len = (bytes.simd_lt(0x80).to_bitmask() & !repeats).trailing_ones();
        let repeated_len = repeats.unbounded_shr(plain_len).trailing_ones();
        read += (plain_len + repeated_len) as usize;
        written += rest.len().min(plain_len as usize);
    }
    written
}

/// The character that `bytes` starts with, and its length. Bytes that are not UTF-8 count as U+FFFD.
#[inline(always)]
pub(super) fn first_char(bytes: &[u8]) -> (char, usize) {
    let low = |byte: u8| u32::from(byte & 0x3F);
    let (code, len) = match *bytes {
        [a @ 0..0x80, ..] => (u32::from(a), 1),
        [a @ 0xC0..0xE0, b, ..] => (u32::from(a & 0x1F) << 6 | low(b), 2),
        [a @ 0xE0..0xF0, b, c, ..] => (u32::from(a & 0x0F) << 12 | low(b) << 6 | low(c), 3),
        [a @ 0xF0..=0xFF, b, c, d, ..] => (u32::from(a & 0x07) << 18 | low(b) << 12 | low(c) << 6 | low(d), 4),
        _ => (0xFFFD, 1),
    };
    (char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER), len)
}

/// A character's folded bytes, with their number in the last place; more than fit means "work it out".
type Entry = [u8; 16];

#[inline(always)]
fn write_folded(c: char, encoded: &[u8], out: &mut [u8]) -> usize {
    static PAGES: [OnceLock<Box<[Entry; 256]>>; 512] = [const { OnceLock::new() }; 512];
    if let ('\u{4E00}'..='\u{9FFF}', Some(han)) = (c, encoded.first_chunk::<3>()) {
        out[..3].copy_from_slice(han);
        return 3;
    }
    let code = c as usize;
    if let Some(page) = PAGES.get(code >> 8) {
        let entry = &page.get_or_init(|| fold_page(code >> 8))[code & 0xFF];
        if usize::from(entry[15]) < entry.len() {
            out[..entry.len()].copy_from_slice(entry);
            return entry[15].into();
        }
    }
    let folded = fold_char(c);
    out[..folded.len()].copy_from_slice(folded.as_bytes());
    folded.len()
}

#[inline(always)]
fn write_after(follows_space: bool, c: char, encoded: &[u8], out: &mut [u8]) -> usize {
    let len = write_folded(c, encoded, out);
    if follows_space && len == 1 && out[0] == b' ' { 0 } else { len }
}

/// How many bytes a character adds to folded text, and whether that then ends in a space.
pub(super) fn folded_len(c: char, follows_space: bool) -> (usize, bool) {
    let mut out = [0; LONGEST_FOLD];
    let len = write_after(follows_space, c, c.encode_utf8(&mut [0; 4]).as_bytes(), &mut out);
    (len, out[..len].last().map_or(follows_space, |last| *last == b' '))
}

#[cold]
fn fold_page(page: usize) -> Box<[Entry; 256]> {
    Box::new(std::array::from_fn(|low| {
        let folded = char::from_u32((page << 8 | low) as u32).map(fold_char).unwrap_or_default();
        let mut entry = [0; 16];
        entry.iter_mut().zip(folded.bytes()).for_each(|(slot, byte)| *slot = byte);
        entry[15] = folded.len() as u8;
        entry
    }))
}

/// The rules, for one character.
fn fold_char(c: char) -> String {
    let mut folded = String::new();
    decompose_compatible(c, |c| {
        // Going through upper case turns ß into ss and a final sigma into a plain one.
        for c in c.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase).filter(|_| !is_ignored(c)) {
            match c {
                'ø' => folded.push('o'),
                'ł' => folded.push('l'),
                'đ' => folded.push('d'),
                '‘' | '’' => folded.push('\''),
                '“' | '”' => folded.push('"'),
                _ if c < ' ' || c.is_whitespace() => folded.push(' '),
                _ => folded.push(c),
            }
        }
    });
    folded
}

/// Accents, Hebrew and Arabic vowel points, and invisible marks. Marks that make another letter, as in Japanese
/// and Indic scripts, stay.
fn is_ignored(c: char) -> bool {
    matches!(c,
        '\u{AD}' | '\u{300}'..='\u{36F}' | '\u{591}'..='\u{5BD}' | '\u{5BF}' | '\u{5C1}'..='\u{5C2}' | '\u{64B}'..='\u{65F}'
        | '\u{670}' | '\u{1AB0}'..='\u{1AFF}' | '\u{1DC0}'..='\u{1DFF}' | '\u{200B}'..='\u{200F}' | '\u{20D0}'..='\u{20FF}'
        | '\u{FE00}'..='\u{FE0F}' | '\u{FE20}'..='\u{FE2F}' | '\u{FEFF}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fold(text: &str) -> String {
        String::from_utf8(Folder::default().fold(text.as_bytes()).to_vec()).unwrap()
    }

    #[test]
    fn case_accents_and_normal_form_do_not_matter() {
        assert_eq!(fold("Crème BRÛLÉE\tStraße ﬁn Ａ’s ΟΔΟΣ οδός İ"), "creme brulee strasse fin a's οδοσ οδοσ i");
        assert_eq!(fold("cafe\u{301}"), fold("café"));
        assert_eq!(fold("か\u{3099}"), fold("が"));
        assert_ne!(fold("か"), fold("が"));
    }

    #[test]
    fn blocks_and_tables_agree_with_the_rules() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut folder = Folder::default();
        for _ in 0..2000 {
            let len = rng.usize(..200);
            let mut pick = |_| match rng.u8(..20) {
                0 => rng.char(..),
                1 => rng.char('\u{80}'..'\u{3200}'),
                2 => ['ﷺ', '漢', '한', '\u{A0}', '\u{301}'][rng.usize(..5)],
                _ => rng.char('\0'..'\u{80}'),
            };
            let text: String = (0..len).map(&mut pick).collect();
            let mut expected = String::new();
            for folded in text.chars().map(fold_char) {
                expected += if folded == " " && expected.ends_with(' ') { "" } else { &folded };
            }
            assert_eq!(folder.fold(text.as_bytes()), expected.as_bytes());
        }
    }
}
