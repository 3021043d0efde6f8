//! Tells what a person typed from what a coding agent put around it in tags of its own.

use std::borrow::Cow;

use crate::model::push_unless_blank;
use crate::{Part, PartKind};

/// What is between `<tag>` and `</tag>`.
pub(super) fn inside<'t>(text: &'t str, tag: &str) -> Option<&'t str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0.trim())
}

/// Adds a prompt. Elements named in `tags` that open it, or close it on lines of their own, become context; one in
/// the middle is the person's own quotation.
pub(super) fn push_prompt(text: Cow<'_, str>, tags: &[&'static str], parts: &mut Vec<Part<'static>>) {
    let context = |tag: &'static str, text: &str| Part::new(PartKind::Context, text.to_owned()).named(Some(tag.into()));
    let (mut typed, mut after) = (&*text, Vec::new());
    while let Some((tag, element, rest)) = split_first(typed, tags) {
        parts.push(context(tag, element));
        typed = rest.trim_start();
    }
    while let Some((tag, rest, element)) = split_last(typed, tags) {
        after.push(context(tag, element));
        typed = rest.trim_end();
    }
    let typed = if typed.len() == text.len() { text.into_owned() } else { typed.to_owned() };
    push_unless_blank(parts, Part::new(PartKind::Text, typed));
    parts.extend(after.into_iter().rev());
}

fn split_first<'t>(text: &'t str, tags: &[&'static str]) -> Option<(&'static str, &'t str, &'t str)> {
    let text = text.trim_start();
    let name = text.strip_prefix('<')?;
    let tag = tags.iter().find(|tag| name.strip_prefix(**tag).is_some_and(|rest| rest.starts_with(['>', ' '])))?;
    let (element, rest) = text.split_at(text.find(&format!("</{tag}>"))? + tag.len() + "</>".len());
    Some((tag, element, rest))
}

fn split_last<'t>(text: &'t str, tags: &[&'static str]) -> Option<(&'static str, &'t str, &'t str)> {
    let text = text.trim_end();
    let name = text.strip_suffix('>')?;
    let tag = tags.iter().find(|tag| name.strip_suffix(**tag).is_some_and(|rest| rest.ends_with("</")))?;
    let (rest, element) = text.split_at(text.rfind(&format!("\n<{tag}>"))? + 1);
    Some((tag, rest, element))
}
