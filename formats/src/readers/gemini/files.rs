//! Uploads and generated images, which lie beside the activity as `<stem>-<16 hex digits>.<extension>`.

use crate::{FileNote, Part, base_name};

const IMAGE_EXTENSIONS: &[&str] = &["avif", "gif", "heic", "jpeg", "jpg", "png", "webp"];

/// The stem and the digits of a stored name. On disk the extension can differ, and `(1)` can be added.
fn reference(name: &str) -> Option<&str> {
    name.rmatch_indices('-').find_map(|(at, _)| {
        let (digits, rest) = name[at + 1..].split_at_checked(16)?;
        let is_id = digits.bytes().all(|byte| byte.is_ascii_hexdigit())
            && (rest.is_empty() || rest.starts_with(['.', '(', ' ']));
        is_id.then_some(&name[..at + 17])
    })
}

/// What the name of an entry says, if it is such a file.
pub(super) fn note(path: &str) -> Option<FileNote> {
    Some(FileNote { reference: reference(base_name(path))?.to_owned(), ..FileNote::default() })
}

/// The attachment that a record calls `stored`, which is percent-encoded where it is a link.
pub(super) fn part(stored: &str, name: Option<&str>) -> Part<'static> {
    let stored = percent_encoding::percent_decode_str(stored).decode_utf8_lossy();
    let extension = stored.rsplit('.').next().unwrap_or("");
    let is_image = IMAGE_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension));
    let reference = reference(&stored).unwrap_or(&stored).to_owned();
    Part::file(Some(reference.into()), is_image.then_some("image/*".into()))
        .named(Some(name.unwrap_or(&stored).to_owned().into()))
}

/// Whether a note in a record that has files only counts them, as "Attached 2 files." does in any language.
pub(super) fn is_remark_on_files(note: &str) -> bool {
    let digits = note.bytes().filter(u8::is_ascii_digit).count();
    (1..=2).contains(&digits) && note.chars().count() <= 40 && note.ends_with(['.', '。'])
}
