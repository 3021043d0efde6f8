//! Turns a Grok response into parts, resolving the tags in its text.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use memchr::memmem::Finder;

use super::wire::{Asset, Card, Response};
use crate::json::lenient::{Text, TextOr};
use crate::json::{canonical, second_look, string_or_canonical};
use crate::model::push_unless_blank;
use crate::readers::blocks::error;
use crate::readers::markup::{Element, push_split, replace};
use crate::readers::search::{Page, push_results};
use crate::{Context, Part, PartKind, markdown};

pub(super) fn convert<'a>(response: &mut Response<'a>, is_user: bool, context: &mut Context<'_>) -> Vec<Part<'a>> {
    static ARTIFACT: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("<xaiArtifact "));
    let mut parts = Vec::new();
    push_work(response, &mut parts);
    let text = response.message.take_or_empty();
    if is_user {
        push_unless_blank(&mut parts, Part::new(PartKind::Text, text));
    } else {
        let mut cards = Vec::new();
        let text = resolve_cards(text, &response.card_attachments_json.0, &mut cards, context);
        push_split(text, &ARTIFACT, &mut parts, read_artifact);
        parts.append(&mut cards);
    }
    response.cited_web_search_results.iter().for_each(|page| page.cite(&mut parts));
    push_unless_blank(&mut parts, error(response.error.map(string_or_canonical).unwrap_or_default()));

    let Response { generated_image_urls, image_attachments, file_attachments, .. } = response;
    let mut listed: HashSet<String> = parts.iter().filter_map(Part::file_reference).map(str::to_owned).collect();
    for (list, is_image) in [(generated_image_urls, true), (image_attachments, true), (file_attachments, false)] {
        for file in list.0.drain(..) {
            let part = match file {
                TextOr::Text(url) => attachment(Asset { url: Text(Some(url)), ..Asset::default() }, is_image, context),
                TextOr::Object(asset) => attachment(asset, is_image, context),
                TextOr::Neither => continue,
            };
            if part.file_reference().is_none_or(|reference| listed.insert(reference.to_owned())) {
                parts.push(part);
            }
        }
    }
    parts
}

/// Adds the thinking and the searches that came before the answer.
fn push_work<'a>(response: &mut Response<'a>, parts: &mut Vec<Part<'a>>) {
    let agents = response.agent_thinking_traces.take().map(|trace| trace.thinking_trace.0);
    for trace in [response.thinking_trace.take()].into_iter().chain(agents).flatten() {
        if parts.first().is_none_or(|first| first.text != trace) {
            push_unless_blank(parts, Part::new(PartKind::Reasoning, trace));
        }
    }
    let tagged = || response.steps.iter().flat_map(|step| step.tagged_text.0.iter().flatten());
    if parts.is_empty() {
        // Each step's keys come in no fixed order, but its header leads.
        let mut lines: Vec<&str> = Vec::new();
        for step in response.steps.iter() {
            let mut texts: Vec<_> =
                step.tagged_text.0.iter().flatten().filter(|(tag, _)| &**tag != "tool_usage_card").collect();
            texts.sort_by_key(|(tag, _)| (&**tag != "header", &**tag));
            lines.extend(texts.into_iter().filter_map(|(_, text)| text.get()));
        }
        push_unless_blank(parts, Part::new(PartKind::Reasoning, lines.join("\n\n")));
    }
    for (_, card) in tagged().filter(|(tag, _)| &**tag == "tool_usage_card") {
        let inside = |name: &str| Some(Element::read(&card[card.find(&format!("<{name}>"))?..], name)?.0.body);
        let arguments =
            inside("xai:tool_args").map(|text| text.trim_start_matches("<![CDATA[").trim_end_matches("]]>"));
        let name = inside("xai:tool_name").map(|name| name.to_owned().into());
        push_unless_blank(parts, Part::new(PartKind::ToolCall, arguments.unwrap_or(card).to_owned()).named(name));
    }
    let mut seen = HashSet::default();
    let pages =
        response.web_search_results.iter().chain(response.steps.iter().flat_map(|step| step.web_search_results.iter()));
    push_results(parts, "search", pages.filter(|page| page.url.get().is_none_or(|url| seen.insert(url))));
}

/// One of a response's cards, which is a page, an image or something unknown.
struct Slot<'j> {
    json: &'j str,
    page: Page<'j>,
    image: Option<Asset<'j>>,
    is_placed: bool,
}

impl<'j> Slot<'j> {
    /// `text` is where its tag stood, if it has one. A page can be cited often, but anything else is kept once.
    fn place(
        &mut self,
        kind: Option<&str>,
        text: Option<&mut String>,
        parts: &mut Vec<Part<'j>>,
        context: &mut Context<'_>,
    ) {
        let is_new = !std::mem::replace(&mut self.is_placed, true);
        match (self.image.take(), text) {
            (Some(image), _) => {
                self.page = Page::default();
                parts.push(attachment(image, true, context));
            }
            (None, Some(text)) if markdown::is_web_url(&self.page.url) => self.page.link(text, parts),
            _ if markdown::is_web_url(&self.page.url) => self.page.cite(parts),
            _ if is_new => {
                parts.push(context.unknown(kind.unwrap_or("Grok card").to_owned().into(), canonical(self.json)))
            }
            _ => {}
        }
    }
}

/// Replaces each `<grok:render>` tag: a citation by its link, and any other card by a part in `parts`.
fn resolve_cards<'a>(
    text: Cow<'a, str>,
    cards: &[Text<'_>],
    parts: &mut Vec<Part<'a>>,
    context: &mut Context<'_>,
) -> Cow<'a, str> {
    static TAG: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new("<grok:render "));
    let (mut slots, mut places, mut found) = (Vec::new(), HashMap::default(), Vec::new());
    for json in cards.iter().filter_map(Text::get) {
        let card: Card<'_> = second_look(json);
        places.extend(card.id.0.map(|id| (id, slots.len())));
        slots.push(Slot {
            json,
            page: second_look(json),
            image: card.image_chunk.0.or(card.image.0),
            is_placed: false,
        });
    }
    let text = replace(text, &TAG, |text, replaced| {
        let (tag, after) = Element::read(text, "grok:render").filter(|(tag, _)| tag.is_closed)?;
        let kind = tag.attribute("card_type");
        match tag.attribute("card_id").and_then(|id| places.get(id)) {
            Some(&at) => slots[at].place(kind, Some(replaced), &mut found, context),
            // Without its card, a citation says nothing.
            None if kind == Some("citation_card") => {}
            None => {
                found.push(context.unknown("grok:render".into(), text[..text.len() - after.len()].to_owned().into()))
            }
        }
        Some(after)
    });
    slots.iter_mut().for_each(|slot| slot.place(None, None, &mut found, context));
    for part in found {
        parts.push(part.into_owned());
    }
    text
}

fn attachment<'a>(asset: Asset<'a>, is_image: bool, context: &mut Context<'_>) -> Part<'a> {
    let url = asset.image_url.0.or(asset.original.0).or(asset.url.0).or(asset.id.0);
    let id = url.as_deref().and_then(asset_id).map(|id| id.to_owned().into());
    let part = context.attachment(id.or(url), is_image.then_some("image/*".into()));
    Part { name: part.name.or(asset.title.0), ..part }
}

/// Grok's own files are at `users/<account>/…/<asset>/<name>`, and the export holds them by the asset's ID.
fn asset_id(url: &str) -> Option<&str> {
    let (_, path) = url.trim_start_matches("https://assets.grok.com/").strip_prefix("users/")?.split_once('/')?;
    path.rsplit('/').take(2).last()
}

fn read_artifact<'a>(text: &str) -> Option<(Vec<Part<'a>>, &str)> {
    let (element, after) = Element::read(text, "xaiArtifact")?;
    // An answer that ran out of room ends inside its artifact. Anything else unclosed is prose about the tag.
    let id = element.attribute("artifact_id");
    if !element.is_closed && id.is_none() {
        return None;
    }
    let language = element.attribute("contentType").and_then(|kind| kind.rsplit(['/', '-']).next());
    let part = Part {
        name: element.attribute("title").map(Cow::Borrowed),
        media_type: language.filter(|language| *language != "plain").map(Cow::Borrowed),
        reference: id.map(Cow::Borrowed),
        ..Part::new(PartKind::Artifact, element.body.trim_matches(['\n', '\r']))
    };
    Some((vec![part.into_owned()], after))
}
