//! One record of My Activity, whichever format it was exported in.

use std::borrow::Cow;

use serde::Deserialize;

use crate::DecodeError;
use crate::dates::Stamp;
use crate::json::lenient::{List, Objects, Text};
use crate::reader::parse;

/// What precedes the prompt in a record's title, in the languages that are known.
const PROMPT_VERBS: &[&str] = &[
    "Prompted",
    "Branched",
    "Asked",
    "Said",
    "Live Prompt",
    "Eingegebener Prompt:",
    "Has dicho:",
    "Hiciste la petición",
    "Prompt :",
    "Prompt\u{a0}:",
    "送信したメッセージ:",
    "Υποβλήθηκε το ερώτημα",
];
const CANVAS_VERB: &str = "Created Gemini Canvas titled";
const EVENTS: &[&str] = &[
    "Used an Assistant feature",
    "Used Gemini Apps",
    "Selected preferred draft",
    "Gave feedback",
    "Answered survey question",
    "Cleared previous feedback",
];

/// A line under a record's title: a file, a canvas's text or a remark.
pub(super) struct Note<'a> {
    pub text: Cow<'a, str>,
    pub url: Option<Cow<'a, str>>,
}

#[derive(Default)]
pub(super) struct Activity<'a> {
    pub product: Cow<'a, str>,
    pub title: Cow<'a, str>,
    pub stamp: Option<Stamp>,
    pub notes: Vec<Note<'a>>,
    /// Alternative answers, as HTML.
    pub answers: Vec<Cow<'a, str>>,
    /// The names under which its files are stored.
    pub files: Vec<Cow<'a, str>>,
    /// The IDs of the chats that it belongs to.
    pub chats: Vec<String>,
}

/// What a record is about.
pub(super) enum Kind<'t> {
    Prompt(&'t str),
    /// With its title.
    Canvas(&'t str),
    Event,
}

impl Activity<'_> {
    pub fn kind(&self) -> Kind<'_> {
        let after = |verb: &str| {
            let rest = self.title.strip_prefix(verb)?;
            rest.strip_prefix([' ', '\u{a0}']).or(rest.is_empty().then_some(rest))
        };
        if let Some(prompt) = PROMPT_VERBS.iter().find_map(|verb| after(verb)) {
            Kind::Prompt(prompt)
        } else if !self.answers.is_empty() {
            Kind::Prompt(&self.title)
        } else if self.title.contains("Canvas") && !self.notes.is_empty() {
            Kind::Canvas(after(CANVAS_VERB).unwrap_or(&self.title))
        } else if EVENTS.iter().any(|event| self.title.starts_with(event)) {
            Kind::Event
        } else {
            Kind::Prompt(&self.title)
        }
    }

    /// Notes the chat that `url` leads to, if it is such a link.
    pub fn add_link(&mut self, url: &str) {
        let path = url.strip_prefix("https://gemini.google.com/").and_then(|rest| rest.split(['?', '#']).next());
        let mut steps = path.unwrap_or("").trim_end_matches('/').rsplit('/');
        if let (Some(id), Some(above)) = (steps.next(), steps.next())
            && (above == "app" || steps.next() == Some("gem"))
            && !self.chats.iter().any(|known| known == id)
        {
            self.chats.push(id.to_owned());
        }
    }
}

/// Whether a product's or a folder's name, in any language, is Gemini's.
pub(super) fn names_gemini(name: &str) -> bool {
    name.split(|c: char| !c.is_ascii_alphabetic()).any(|word| word == "Gemini" || word == "Bard")
}

/// `Answer` is what is read of each answer, which can be nothing.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a, Answer: Deserialize<'de>"))]
struct Wire<'a, Answer> {
    #[serde(default)]
    safe_html_item: Objects<Answer>,
    #[serde(default)]
    header: Text<'a>,
    #[serde(default)]
    products: List<Text<'a>>,
    #[serde(default)]
    title: Text<'a>,
    #[serde(default)]
    title_url: Text<'a>,
    #[serde(default)]
    time: Text<'a>,
    #[serde(default)]
    subtitles: Objects<Link<'a>>,
    #[serde(default)]
    details: Objects<Link<'a>>,
    #[serde(default)]
    attached_files: List<Text<'a>>,
    #[serde(default)]
    image_file: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Link<'a> {
    name: Text<'a>,
    url: Text<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Answer<'a> {
    html: Text<'a>,
}

/// Reads a record of the JSON export.
pub(super) fn from_json(record: &str) -> Result<Activity<'_>, DecodeError> {
    read(record, |mut answer: Answer<'_>| answer.html.take_or_empty())
}

/// The same with each answer left empty, which is much quicker.
pub(super) fn outline_json(record: &str) -> Result<Activity<'_>, DecodeError> {
    read(record, |_: serde::de::IgnoredAny| Cow::Borrowed(""))
}

fn read<'a, A: Deserialize<'a>>(
    record: &'a str,
    html: impl Fn(A) -> Cow<'a, str>,
) -> Result<Activity<'a>, DecodeError> {
    let mut wire: Wire<'a, A> = parse(record)?;
    // Android's activity has the name of an app for its header, so the list of products decides.
    let product =
        wire.products.0.into_iter().filter_map(|product| product.0).max_by_key(|product| names_gemini(product));
    let mut activity = Activity {
        product: product.or(wire.header.0).ok_or(DecodeError::NotAChat("it has no `header`"))?,
        title: wire.title.take_or_empty(),
        stamp: Stamp::parse(&wire.time),
        notes: wire
            .subtitles
            .take()
            .map(|mut line| Note { text: line.name.take_or_empty(), url: line.url.0 })
            .collect(),
        answers: wire.safe_html_item.take().map(html).collect(),
        files: wire.attached_files.0.into_iter().chain([wire.image_file]).filter_map(|file| file.0).collect(),
        chats: Vec::new(),
    };
    activity.add_link(&wire.title_url);
    wire.details.iter().for_each(|detail| activity.add_link(detail.url.get().unwrap_or(&detail.name)));
    Ok(activity)
}
