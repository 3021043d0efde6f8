//! Turns an answer's HTML back into the Markdown that the model wrote.

use std::borrow::Cow;
use std::sync::LazyLock;

use htmd::HtmlToMarkdown;
use htmd::options::{BulletListMarker, HrStyle, NestingDepthLimit, Options};
use memchr::memmem;

use super::{files, page};
use crate::model::push_unless_blank;
use crate::{Context, Part, PartKind, markdown};

/// Conversion recurses, and parsing slows down with every element that is left open.
const MAX_DEPTH: usize = 100;
/// What the converter would escape, and maths needs as it is. Meanwhile each is a noncharacter from [`STAND_IN`] on.
const MATHS: [char; 6] = ['$', '\\', '_', '*', '[', ']'];
const STAND_IN: u32 = 0xFDD0;
/// The first two bytes of every stand-in.
const STAND_IN_BYTES: &[u8] = b"\xEF\xB7";

static CONVERTER: LazyLock<HtmlToMarkdown> = LazyLock::new(|| {
    let options = Options {
        hr_style: HrStyle::Dashes,
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        pad_table_cells: false,
        bare_pre_as_code_block: true,
        nesting_depth_limit: NestingDepthLimit::Error(MAX_DEPTH),
        ..Options::default()
    };
    HtmlToMarkdown::builder().options(options).skip_tags(vec!["script", "style"]).build()
});

/// The answer's text, then its images.
pub(super) fn parts(html: &str, context: &mut Context<'_>) -> Vec<Part<'static>> {
    let (text, images) = take_images(html);
    let mut parts = Vec::new();
    match to_markdown(&text) {
        Some(text) => push_unless_blank(&mut parts, Part::new(PartKind::Text, text)),
        None => parts.push(context.unknown("HTML that is nested too deeply".into(), html.to_owned().into())),
    }
    parts.extend(images);
    parts
}

/// Takes out the images that are not on the web, since a link to them would lead nowhere.
fn take_images(html: &str) -> (Cow<'_, str>, Vec<Part<'static>>) {
    let (mut text, mut images, mut done) = (String::new(), Vec::new(), 0);
    for at in memmem::find_iter(html.as_bytes(), "<img ") {
        let tag = html[at..].split_inclusive('>').next().unwrap_or("");
        if let Some(source) =
            page::values(tag, "src").next().filter(|source| at >= done && !markdown::is_web_url(source))
        {
            text.push_str(&html[done..at]);
            done = at + tag.len();
            let alt = page::values(tag, "alt").next().filter(|alt| !alt.is_empty());
            images.push(match source.starts_with("image_agent_tag_") {
                true => Part::file(None, Some("image/*".into())).named(alt).into_owned(),
                false => files::part(&source, alt.as_deref()),
            });
        }
    }
    (if done == 0 { html.into() } else { (text + &html[done..]).into() }, images)
}

fn to_markdown(html: &str) -> Option<String> {
    if !html.contains('$') || memmem::find(html.as_bytes(), STAND_IN_BYTES).is_some() {
        return CONVERTER.convert(html).ok();
    }
    let restore = |c: char| *MATHS.get((c as u32).wrapping_sub(STAND_IN) as usize).unwrap_or(&c);
    Some(CONVERTER.convert(hide_maths(html)).ok()?.chars().map(restore).collect())
}

/// Replaces every dollar sign, and whatever else would be escaped inside `$…$` and `$$…$$`.
fn hide_maths(html: &str) -> String {
    let hide = |c: char| {
        MATHS.iter().zip(STAND_IN..).find(|(own, _)| **own == c).and_then(|(_, code)| char::from_u32(code)).unwrap_or(c)
    };
    let (mut hidden, mut rest) = (String::with_capacity(html.len() + 64), html);
    while let Some(at) = rest.find('$') {
        let (maths, after) = rest[at..].split_at(maths_len(&rest[at..]).unwrap_or(1));
        hidden.push_str(&rest[..at]);
        hidden.extend(maths.chars().map(hide));
        rest = after;
    }
    hidden + rest
}

/// The length of the formula that `text` begins with. Prices differ from inline maths by the space before the second.
fn maths_len(text: &str) -> Option<usize> {
    let fence = if text.starts_with("$$") { "$$" } else { "$" };
    let (formula, after) = text[fence.len()..].split_at(text[fence.len()..].find('$')?);
    let is_tight = formula.trim() == formula && !formula.contains(['<', '\n']);
    (after.starts_with(fence) && (fence == "$$" || is_tight) && !formula.contains("</p>"))
        .then_some(formula.len() + 2 * fence.len())
}
