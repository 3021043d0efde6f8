//! Reads one record of the HTML export. Its frame is written by a template and its text is escaped, so a search
//! finds each piece, and only the answer needs a parser.

use std::borrow::Cow;
use std::sync::LazyLock;

use html_escape::decode_html_entities;
use memchr::memmem::Finder;

use super::activity::{Activity, Kind, Note, names_gemini};
use super::files::is_remark_on_files;
use crate::dates::{Stamp, Zone};
use crate::{DecodeError, markdown};

/// How each record starts.
pub(super) const RECORD: &str = "<div class=\"outer-cell";
static CELL: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("<div class=\"content-cell"));

pub(super) fn from_html(record: &str) -> Result<Activity<'_>, DecodeError> {
    if !["</div>", "</body>", "</html>"].iter().any(|end| record.trim_end().ends_with(end)) {
        return Err(DecodeError::Malformed("it is cut off; download the export again for the rest"));
    }
    let starts: Vec<usize> = CELL.find_iter(record.as_bytes()).chain([record.len()]).collect();
    let mut cells = starts.windows(2).filter_map(|ends| record[ends[0]..ends[1]].split_once('>'));
    let (_, content) = cells.next().ok_or(DecodeError::NotAChat("it has no content cell"))?;
    let mut activity = Activity { product: text_of(&record[..starts[0]]), ..Activity::default() };
    for (class, cell) in cells {
        if class.contains("--caption") {
            // The first heading is "Products:", which decides as it does in JSON.
            let products = cell.split("</b>").nth(1).and_then(|rest| rest.split("<b>").next()).map(text_of);
            activity.product = products.filter(|products| !products.trim().is_empty()).unwrap_or(activity.product);
            values(cell, "href").for_each(|url| activity.add_link(&url));
        } else {
            activity
                .files
                .extend(values(cell, "src").chain(values(cell, "href")).filter(|url| !markdown::is_web_url(url)));
        }
    }
    if names_gemini(&activity.product) {
        read_content(content, &mut activity);
    }
    Ok(activity)
}

/// Reads the title, the notes, the date and the answer.
fn read_content<'a>(content: &'a str, activity: &mut Activity<'a>) {
    let (lines, starts): (Vec<&str>, Vec<usize>) = lines(content).into_iter().unzip();
    // A prompt can have dates in it too, but they come before the record's own.
    let is_dated = |stamp: &Stamp| stamp.zone != Zone::Unstated;
    let date_at = |at: usize| Some((at, Stamp::parse(&text_of(lines[at])).filter(is_dated)?));
    let Some((date, stamp)) = (1..lines.len()).rev().find_map(date_at) else { return };
    activity.stamp = Some(stamp);

    let mut answer = content[starts[date] + lines[date].len()..].trim();
    while let Some(inner) = ["</html>", "</body>", "</div>", "<br>"]
        .iter()
        .find_map(|tag| answer.strip_suffix(tag))
        .or(answer.strip_prefix("<br>"))
    {
        answer = inner.trim();
    }
    activity.answers.extend((!answer.is_empty()).then_some(answer.into()));

    activity.title = text_of(lines[0]);
    values(lines[0], "href").take(1).for_each(|url| activity.add_link(&url));
    let note = |line: &&'a str| Note { text: text_of(line), url: values(line, "href").next() };
    activity.notes = lines[1..date].iter().map(note).collect();
    if let Kind::Prompt(_) = activity.kind() {
        let has_files = !activity.files.is_empty()
            || activity.notes.iter().any(|note| note.url.is_some())
            || answer.contains("<img");
        let is_note = |note: &Note<'_>| {
            note.url.is_some()
                || note.text.contains(" was used in this chat")
                || (has_files && is_remark_on_files(&note.text))
        };
        let typed = activity.notes.iter().rposition(|note| !is_note(note)).map_or(0, |last| last + 1);
        for line in activity.notes.drain(..typed) {
            activity.title.to_mut().extend(["\n", &line.text]);
        }
    }
}

/// The lines before the first block of the answer, each with its offset.
fn lines(content: &str) -> Vec<(&str, usize)> {
    let (mut lines, mut start) = (Vec::new(), 0);
    for at in memchr::memchr_iter(b'<', content.as_bytes()) {
        let tag = content[at + 1..].split_inclusive('>').next().unwrap_or("");
        if at < start || tag.starts_with("a ") || tag == "/a>" {
            continue;
        }
        lines.push((&content[start..at], start));
        if !matches!(tag, "br>" | "br/>" | "br />") {
            break;
        }
        start = at + 1 + tag.len();
    }
    lines
}

/// The text of some HTML without its tags.
fn text_of(html: &str) -> Cow<'_, str> {
    if !html.contains('<') {
        return decode_html_entities(html);
    }
    let mut pieces = html.split('<');
    let first = pieces.next().unwrap_or("");
    let text: String =
        [first].into_iter().chain(pieces.map(|piece| piece.split_once('>').map_or("", |(_, text)| text))).collect();
    decode_html_entities(&text).into_owned().into()
}

/// The values of one attribute in the tags of some HTML.
pub(super) fn values<'a>(html: &'a str, attribute: &'a str) -> impl Iterator<Item = Cow<'a, str>> {
    let value = move |tag: &'a str| {
        let mut pieces = tag.split('"');
        pieces.find(|piece| {
            piece
                .strip_suffix('=')
                .and_then(|name| name.strip_suffix(attribute))
                .is_some_and(|rest| rest.ends_with(' '))
        })?;
        pieces.next().map(decode_html_entities)
    };
    html.split('<').skip(1).filter_map(move |piece| value(piece.split('>').next()?))
}
