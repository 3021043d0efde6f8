//! File names that Windows, macOS, Linux and Obsidian all take, whatever text they are made from.

use foldhash::HashMap;
use twox_hash::XxHash3_64;
use unicode_normalization::UnicodeNormalization;

use crate::Chat;
use crate::time::to_rfc3339;

/// File systems take 255 bytes, some more after they have decomposed them, and Windows 260 characters in a path.
const MAX_STEM_BYTES: usize = 80;

/// The usual extension of a media type, for a file whose name has none.
const EXTENSIONS: &[(&str, &str)] = &[
    ("image/png", "png"),
    ("image/jpeg", "jpg"),
    ("image/gif", "gif"),
    ("image/webp", "webp"),
    ("image/avif", "avif"),
    ("image/bmp", "bmp"),
    ("image/heif", "heic"),
    ("image/svg+xml", "svg"),
    ("audio/wav", "wav"),
    ("audio/mpeg", "mp3"),
    ("audio/m4a", "m4a"),
    ("audio/ogg", "ogg"),
    ("video/mp4", "mp4"),
    ("video/webm", "webm"),
    ("application/pdf", "pdf"),
    ("application/json", "json"),
    ("application/zip", "zip"),
    ("text/csv", "csv"),
    ("text/plain", "txt"),
];

/// Text reduced to what can start a file name. It may be empty.
fn clean(text: &str) -> String {
    let is_unsafe = |c: char| {
        // Obsidian cannot link to a name with one of the last four.
        c.is_control()
            || "<>:\"/\\|?*#^[]".contains(c)
            // These are invisible, reorder the name, or are ignored when macOS compares names.
            || matches!(c, '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}')
            || matches!(c, '\u{FEFF}' | '\u{FDD0}'..='\u{FDEF}')
            || c as u32 & 0xFFFE == 0xFFFE
    };
    let spaced: String = text.chars().take(1000).filter(|c| *c != '\u{200D}').nfc().collect();
    let words = Vec::from_iter(spaced.split(|c: char| is_unsafe(c) || c.is_whitespace()).filter(|w| !w.is_empty()));
    let name = words.join(" ");
    let name = name.trim_start_matches(['.', ' ', '-', '~']);
    let name = name[..name.floor_char_boundary(MAX_STEM_BYTES)].trim_end_matches(['.', ' ']);
    // Windows takes these for devices, with any extension.
    let first = name.split('.').next().unwrap_or(name).trim_end().to_ascii_uppercase();
    let port = first.strip_prefix("COM").or(first.strip_prefix("LPT"));
    let is_device = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"].contains(&&*first)
        || port.is_some_and(|number| number.chars().count() == 1 && number.chars().all(char::is_numeric));
    if is_device { format!("_{name}") } else { name.to_owned() }
}

/// What a chat's file is called, before its extension: its first day and its title.
pub fn chat_stem(chat: &Chat<'_>) -> String {
    let title = Some(clean(super::title(chat))).filter(|title| !title.is_empty()).unwrap_or("Untitled".into());
    match chat.created_at.map(to_rfc3339).as_deref().and_then(|time| time.split_once('T')) {
        Some((day, _)) => clean(&format!("{day} {title}")),
        None => title,
    }
}

/// What an attachment's file is called. The hash of its ID keeps it from any other, so no list of names is needed.
pub fn attachment_name(reference: &str, name: Option<&str>, media_type: Option<&str>) -> String {
    let name = crate::base_name(name.unwrap_or(""));
    let is_extension = |word: &str| (1..=10).contains(&word.len()) && word.bytes().all(|b| b.is_ascii_alphanumeric());
    let (stem, extension) = name.rsplit_once('.').filter(|(_, word)| is_extension(word)).unwrap_or_else(|| {
        (name, EXTENSIONS.iter().find(|(known, _)| Some(*known) == media_type).map_or("bin", |known| known.1))
    });
    let stem = Some(clean(stem)).filter(|stem| !stem.is_empty()).unwrap_or("file".into());
    format!("{stem} {:016x}.{}", XxHash3_64::oneshot(reference.as_bytes()), extension.to_ascii_lowercase())
}

/// Whether `path` is relative, and leads only downwards through names that could have been given here.
pub fn is_plain_path(path: &str) -> bool {
    path.split('/').all(|name| !name.is_empty() && !name.starts_with('.') && !name.contains(['\\', ':', '\0']))
}

/// A path as a relative URL.
pub fn to_url(path: &str) -> String {
    let mut url = String::with_capacity(path.len() + 16);
    for c in path.chars() {
        match c {
            c if !c.is_ascii() || c.is_ascii_alphanumeric() || "/-._".contains(c) => url.push(c),
            c => url.push_str(&format!("%{:02X}", c as u32)),
        }
    }
    url
}

/// The paths in use, as a file system that ignores case and normal form sees them.
#[derive(Default)]
pub struct Names(
    /// For the hash of each, the last number that was tried after it.
    HashMap<u64, u32>,
);

impl Names {
    fn key(path: &str) -> u64 {
        XxHash3_64::oneshot(
            path.nfkd().collect::<String>().to_lowercase().to_uppercase().nfkd().collect::<String>().as_bytes(),
        )
    }

    /// Keeps a path from being given out. Returns whether it was free.
    pub fn reserve(&mut self, path: &str) -> bool {
        let known = self.0.len();
        self.0.entry(Names::key(path)).or_insert(1);
        self.0.len() > known
    }

    /// Gives out `stem.extension`, or else `stem (2).extension` and so on.
    pub fn claim(&mut self, stem: &str, extension: &str) -> String {
        let mut path = format!("{stem}.{extension}");
        let key = Names::key(&path);
        while !self.reserve(&path) {
            let number = self.0.entry(key).or_default();
            *number += 1;
            path = format!("{stem} ({number}).{extension}");
        }
        path
    }
}
