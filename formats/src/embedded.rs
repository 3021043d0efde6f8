//! Files whose bytes are inside a record, as Base64.

use std::borrow::Cow;

use twox_hash::XxHash3_128;

use crate::{Context, FileNote, Part, PartKind};

/// A file that was taken out of a record. An attachment of the chat refers to it.
#[derive(Debug, PartialEq, Eq)]
pub struct EmbeddedFile {
    /// Its reference, which is made from its bytes, and its type.
    pub note: FileNote,
    /// Its content.
    pub bytes: Vec<u8>,
}

impl<'a> Part<'a> {
    /// An attachment whose bytes, if the export has them, are elsewhere.
    pub(crate) fn file(reference: Option<Cow<'a, str>>, media_type: Option<Cow<'a, str>>) -> Self {
        Part { reference, media_type, ..Part::new(PartKind::Attachment, "") }
    }
}

impl Context<'_> {
    /// The attachment that `base64` holds. Data that is not Base64 is kept as it is, out of the transcript.
    pub(crate) fn embed<'a>(&mut self, base64: &str, media_type: Option<Cow<'a, str>>) -> Part<'a> {
        let decoded = base64_simd::forgiving_decode_to_vec(base64.as_bytes());
        let Ok(bytes) = decoded.or_else(|_| base64_simd::URL_SAFE_NO_PAD.decode_to_vec(base64.trim_end_matches('=')))
        else {
            return self.unknown("undecodable file".into(), base64.to_owned().into());
        };
        if bytes.is_empty() {
            return Part::file(None, media_type);
        }
        let reference = format!("embedded-{:032x}", XxHash3_128::oneshot(&bytes));
        let known_type = media_type.as_deref().filter(|kind| !kind.ends_with('*')).map(str::to_owned);
        let note = FileNote { reference: reference.clone(), media_type: known_type, ..FileNote::default() };
        self.files.push(EmbeddedFile { note, bytes });
        Part::file(Some(reference.into()), media_type)
    }

    /// The attachment at `url`, which holds the bytes itself if it is a `data:` URL.
    pub(crate) fn attachment<'a>(&mut self, url: Option<Cow<'a, str>>, media_type: Option<Cow<'a, str>>) -> Part<'a> {
        let Some((head, data)) = url.as_deref().and_then(|url| url.strip_prefix("data:")?.split_once(',')) else {
            return Part::file(url, media_type);
        };
        let stated = head.split(';').next().filter(|kind| kind.contains('/'));
        let media_type = stated.map(|kind| kind.to_owned().into()).or(media_type);
        if head.ends_with(";base64") {
            self.embed(data, media_type)
        } else {
            self.unknown("data URL".into(), url.unwrap_or_default())
        }
    }

    /// Counts content of a type that no reader knows, and returns the part that keeps it.
    pub(crate) fn unknown<'a>(&mut self, type_name: Cow<'a, str>, text: Cow<'a, str>) -> Part<'a> {
        self.notices.unknown(&type_name);
        Part::new(PartKind::Unknown, text).named(Some(type_name))
    }
}
