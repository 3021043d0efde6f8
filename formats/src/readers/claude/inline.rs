//! The markup inside Claude's answers: 2024's inline artifacts and thinking, and placeholder sentences.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use regex::Regex;

use crate::model::push_unless_blank;
use crate::readers::markup::Element;
use crate::{Part, PartKind};

/// What stands in the text for a block that an old app could not draw.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let sentence = r"(?:This block is not supported on your|Viewing artifacts created via )[^`\n]*";
    Regex::new(&format!(r"\n*(?:```\r?\n{sentence}\n?```|(?m:^){sentence})\n*")).expect("the pattern is valid")
});

/// Adds an answer's text, with its inline artifacts and thinking as parts of their own.
pub(super) fn push_answer<'a>(text: Cow<'a, str>, parts: &mut Vec<Part<'a>>) {
    static SIGNS: LazyLock<[Finder<'static>; 3]> = LazyLock::new(|| {
        ["<ant", "This block is not supported on your", "Viewing artifacts created via "].map(Finder::new)
    });
    let [tag, placeholders @ ..] = &*SIGNS;
    let has_placeholder = placeholders.iter().any(|sign| sign.find(text.as_bytes()).is_some());
    if !has_placeholder && tag.find(text.as_bytes()).is_none() {
        return push_unless_blank(parts, Part::new(PartKind::Text, text));
    }

    let mut pieces = Vec::new();
    let mut rest = &*text;
    let push_prose = |prose: &str, pieces: &mut Vec<Part<'a>>| {
        for piece in if has_placeholder { PLACEHOLDER.split(prose).collect() } else { vec![prose] } {
            let piece = if piece.len() == text.len() { piece } else { piece.trim_matches(['\n', '\r']) };
            push_unless_blank(pieces, Part::new(PartKind::Text, piece.to_owned()));
        }
    };
    while let Some((before, part, after)) = split_at_tag(rest) {
        push_prose(before, &mut pieces);
        push_unless_blank(&mut pieces, part);
        rest = after;
    }
    push_prose(rest, &mut pieces);
    parts.append(&mut pieces);
}

/// The text before the first inline element, the element as a part, and the text after it.
fn split_at_tag(text: &str) -> Option<(&str, Part<'static>, &str)> {
    let (start, name) = text.match_indices("<ant").find_map(|(at, _)| {
        let opens = |tag: &str| text[at..].starts_with(tag);
        let name =
            if opens("<antThinking>") { "antThinking" } else { opens("<antArtifact ").then_some("antArtifact")? };
        Some((at, name))
    })?;
    let (element, after) = Element::read(&text[start..], name)?;
    let (body, attribute) = (element.body, |key| element.attribute(key));
    // An answer that ran out of room ends inside its artifact. Anything else is prose about the tag.
    if !element.is_closed && attribute("identifier").is_none() {
        return None;
    }
    let part = if name == "antThinking" {
        Part::new(PartKind::Reasoning, body.trim().to_owned())
    } else {
        let owned = |text: Option<&str>| text.map(|text| Cow::Owned(text.to_owned()));
        Part {
            name: owned(attribute("title")),
            media_type: owned(language(attribute("language"), attribute("type").unwrap_or(""))),
            reference: owned(attribute("identifier")),
            ..Part::new(PartKind::Artifact, body.trim_matches(['\n', '\r']).to_owned())
        }
    };
    Some((&text[..start], part, after))
}

/// An artifact's language: the one that it states, else the one that its type implies.
pub(super) fn language<'t>(stated: Option<&'t str>, media_type: &str) -> Option<&'t str> {
    stated.or(match media_type {
        "text/html" => Some("html"),
        "text/markdown" => Some("markdown"),
        "image/svg+xml" => Some("svg"),
        "application/vnd.ant.react" => Some("jsx"),
        "application/vnd.ant.mermaid" => Some("mermaid"),
        _ => None,
    })
}
