//! Canvas documents, whose text exists only as JSON inside calls to the `canmore` tool.

use std::borrow::Cow;

use regex::RegexBuilder;
use serde::Deserialize;

use super::{markers, wire};
use crate::artifacts::{Ancestry, Replay};
use crate::json::lenient::{Flag, Objects, OwnedText};
use crate::json::parse_nested;
use crate::{Notices, Part, PartKind};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Call {
    name: OwnedText,
    #[serde(rename = "type")]
    kind: OwnedText,
    content: OwnedText,
    updates: Objects<Update>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Update {
    pattern: OwnedText,
    replacement: OwnedText,
    multiple: Flag,
}

/// Turns a call that creates a document into an artifact, and adds the version that an update makes.
pub(super) fn apply_call<'a>(
    document: Option<Cow<'a, str>>,
    parts: &mut Vec<Part<'a>>,
    replay: &mut Replay,
    ancestry: Ancestry<'_, 'a>,
    notices: &mut Notices,
) {
    let Some(part) = parts.first_mut() else { return };
    match part.name.as_deref() {
        Some("canmore.create_textdoc") => {
            let Some(Call { name, kind, content: OwnedText(Some(content)), .. }) = parse_nested(&part.text) else {
                return;
            };
            let language = kind.0.map(|kind| kind.strip_prefix("code/").unwrap_or("markdown").to_owned().into());
            *part = Part {
                name: name.0.map(Cow::Owned),
                media_type: language,
                reference: document,
                ..Part::new(PartKind::Artifact, without_markers(content))
            };
        }
        Some("canmore.update_textdoc") => {
            let call: Option<Call> = parse_nested(&part.text);
            // Where the reply to the creating call is missing, its document has no ID to match.
            let is_known =
                |id: &&str| replay.inherited(ancestry, |part| part.reference.as_deref() == Some(id)).is_some();
            let id = document.as_deref().filter(is_known);
            replay.edit(id, ancestry, parts, notices, |text, most| {
                call?
                    .updates
                    .iter()
                    .try_fold(text.to_owned(), |text, update| apply(update, &text, most))
                    .map(without_markers)
            });
        }
        _ => {}
    }
}

/// Applies a pattern as the tool does: `.` matches line ends, and the replacement is literal.
fn apply(update: &Update, text: &str, most: usize) -> Option<String> {
    let replacement = update.replacement.0.as_deref().unwrap_or("");
    let pattern = update.pattern.0.as_deref()?;
    if pattern == ".*" {
        return Some(replacement.to_owned());
    }
    let pattern = RegexBuilder::new(pattern).dot_matches_new_line(true).size_limit(1 << 20).build().ok()?;
    let (mut edited, mut copied) = (None::<String>, 0);
    for found in pattern.find_iter(text).take(if update.multiple.0 { usize::MAX } else { 1 }) {
        let edited = edited.get_or_insert_default();
        edited.extend([&text[copied..found.start()], replacement]);
        copied = found.end();
        if edited.len() > most {
            return None;
        }
    }
    Some(edited? + &text[copied..])
}

fn without_markers(text: String) -> String {
    markers::resolve(&text, &wire::Metadata::default(), &mut Vec::new()).unwrap_or(text)
}
