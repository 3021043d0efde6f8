//! Finds what each marker in an answer refers to.
//!
//! Full exports say which text a reference matches. Slim ones only list references in order, so they are paired
//! by position when the counts agree and by search result ID when they do not. A marker that none of these
//! settles names no source: a wrong link would be worse than none.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};

use super::markers::{BRACKET, Marker};
use super::wire::{Metadata, Reference};
use crate::json::lenient::Objects;
use crate::{Part, PartKind, markdown};

/// A page or a file that an answer cites.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Source {
    pub url: Option<String>,
    title: Option<String>,
    site: Option<String>,
}

impl Source {
    fn of(reference: &Reference<'_>) -> Option<Source> {
        let url = reference.url.get().filter(|url| markdown::is_web_url(url)).map(str::to_owned);
        let title = reference.title.get().or(reference.name.get()).map(str::to_owned);
        let is_file = &*reference.kind == "file" && title.is_some();
        (url.is_some() || is_file).then(|| Source { url, title, site: reference.attribution.get().map(str::to_owned) })
    }

    /// Every page or file that a reference lists.
    fn collect(reference: &Reference<'_>, found: &mut Vec<Source>) {
        found.extend(Source::of(reference));
        let items = if reference.items.0.is_empty() { &reference.fallback_items } else { &reference.items };
        for nested in items.iter().chain(reference.supporting_websites.iter()).chain(reference.sources.iter()) {
            Source::collect(nested, found);
        }
    }

    /// Every link in a reference's ready-made Markdown.
    fn collect_from_alt(alt: &str, found: &mut Vec<Source>) {
        for (label, rest) in alt.split('[').skip(1).filter_map(|link| link.split_once("](")) {
            let url = rest.split([')', ' ']).next().filter(|url| markdown::is_web_url(url));
            found.extend(url.map(|url| Source {
                url: Some(url.to_owned()),
                title: Some(label.to_owned()),
                site: None,
            }));
        }
    }

    pub fn link(&self) -> Option<String> {
        let url = self.url.as_deref()?;
        let host = || url.split('/').nth(2).unwrap_or(url);
        Some(markdown::link(self.site.as_deref().or(self.title.as_deref()).unwrap_or_else(host), url))
    }
}

/// The references of one answer, paired with its markers.
pub(super) struct Sources<'m, 'a> {
    metadata: &'m Metadata<'a>,
    /// For each marker, its reference; empty if the message has none.
    paired: Vec<Option<&'m Reference<'a>>>,
    by_result_id: Option<HashMap<String, Source>>,
    /// The URLs and file names that already have a citation part.
    listed: HashSet<String>,
}

impl<'m, 'a> Sources<'m, 'a> {
    pub fn new(text: &str, markers: &[Marker<'_>], metadata: &'m Metadata<'a>) -> Self {
        let mut paired = Vec::new();
        if !metadata.content_references.0.is_empty() || !metadata.citations.0.is_empty() {
            paired = pair_references(markers, metadata);
            pair_citations(text, markers, metadata, &mut paired);
        }
        Sources { metadata, paired, by_result_id: None, listed: HashSet::default() }
    }

    /// The Markdown that the export offers in place of a marker.
    pub fn alt(&self, index: usize) -> Option<&'m str> {
        self.paired.get(index).copied()??.alt.get()
    }

    /// What a marker cites. Each source gets a citation part the first time.
    pub fn cite(&mut self, index: usize, marker: &Marker<'_>, parts: &mut Vec<Part<'_>>) -> Vec<Source> {
        let mut found = Vec::new();
        if let Some(Some(reference)) = self.paired.get(index) {
            Source::collect(reference, &mut found);
            if found.is_empty() {
                Source::collect_from_alt(&reference.alt, &mut found);
            }
        }
        if found.is_empty() && (!self.paired.is_empty() || self.metadata.search_result_groups.is_some()) {
            let by_id = self.by_result_id.get_or_insert_with(|| index_results(self.metadata));
            found.extend(marker.arguments().filter_map(|id| by_id.get(id).cloned()));
        }
        found.dedup_by(|a, b| a.url.is_some() && a.url == b.url);
        // The text links a page, so only a file needs to be shown again.
        found.iter().for_each(|source| self.list(source, source.url.is_some(), parts));
        found
    }

    /// Adds the pages that are listed under the answer but cited nowhere in it.
    pub fn push_footnotes(&mut self, parts: &mut Vec<Part<'_>>) {
        let mut found = Vec::new();
        let lists = self.metadata.content_references.iter();
        for list in lists.filter(|list| matches!(&*list.kind, "sources_footnote" | "nav_list")) {
            Source::collect(list, &mut found);
        }
        found.iter().for_each(|source| self.list(source, true, parts));
    }

    fn list(&mut self, source: &Source, collapsed: bool, parts: &mut Vec<Part<'_>>) {
        if self.listed.insert(source.url.clone().or_else(|| source.title.clone()).unwrap_or_default()) {
            let (name, reference) = (source.title.clone().map(Cow::Owned), source.url.clone().map(Cow::Owned));
            parts.push(Part { name, reference, collapsed, ..Part::new(PartKind::Citation, "") });
        }
    }
}

fn pair_references<'m, 'a>(markers: &[Marker<'_>], metadata: &'m Metadata<'a>) -> Vec<Option<&'m Reference<'a>>> {
    let is_inline = |reference: &&Reference<'_>| !matches!(&*reference.kind, "sources_footnote" | "followup_a");
    let references: Vec<&Reference<'a>> = metadata.content_references.iter().filter(is_inline).collect();
    let by_text: HashMap<&str, &Reference<'a>> =
        references.iter().rev().filter_map(|reference| Some((reference.matched_text.get()?, *reference))).collect();
    if !by_text.is_empty() {
        return markers.iter().map(|marker| by_text.get(marker.text).copied()).collect();
    }

    type Selection = (fn(&Marker<'_>) -> bool, fn(&str) -> bool);
    let attempts: [Selection; 4] = [
        (|_| true, |_| true),
        (|marker| !marker.kind.is_empty(), |_| true),
        (|marker| !marker.kind.is_empty(), |kind| kind != "hidden"),
        (|marker| marker.is_citation(), |kind| kind.contains("webpage") || kind == "file"),
    ];
    for (takes_marker, takes_reference) in attempts {
        let mut taken = references.iter().copied().filter(|reference| takes_reference(&reference.kind));
        if taken.clone().count() == markers.iter().filter(|marker| takes_marker(marker)).count() {
            return markers.iter().map(|marker| if takes_marker(marker) { taken.next() } else { None }).collect();
        }
    }
    vec![None; markers.len()]
}

/// Pairs `【n†source】` markers with `citations`, whose offsets may count code points or UTF-16 units.
fn pair_citations<'m, 'a>(
    text: &str,
    markers: &[Marker<'_>],
    metadata: &'m Metadata<'a>,
    paired: &mut [Option<&'m Reference<'a>>],
) {
    let cited = || metadata.citations.iter().filter_map(|citation| Some((citation, citation.metadata.0.as_ref()?)));
    let by_offset: HashMap<usize, &Reference<'a>> =
        cited().filter_map(|(citation, reference)| Some((citation.start_ix.parse().ok()?, reference))).collect();
    let counts_agree = cited().count() == markers.iter().filter(|marker| marker.kind == BRACKET).count();
    let mut in_order = cited().map(|(_, reference)| reference).filter(|_| counts_agree);
    let (mut counted, mut points, mut units) = (0, 0, 0);
    for (marker, pair) in markers.iter().zip(paired).filter(|(marker, _)| marker.kind == BRACKET) {
        for c in text[counted..marker.range.start].chars() {
            (points, units) = (points + 1, units + c.len_utf16());
        }
        counted = marker.range.start;
        let found = by_offset.get(&points).or(by_offset.get(&units)).copied().or(in_order.next());
        *pair = pair.filter(|reference| &*reference.kind != "hidden").or(found);
    }
}

/// The search results that the message describes, by the ID that markers use.
fn index_results(metadata: &Metadata<'_>) -> HashMap<String, Source> {
    let groups: Objects<Reference<'_>> =
        metadata.search_result_groups.and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
    let cited = metadata.content_references.iter().flat_map(|reference| reference.items.iter());
    let mut index = HashMap::default();
    for page in groups.iter().flat_map(|group| group.entries.iter()).chain(cited) {
        // A page's later `refs` belong to its supporting websites.
        if let (Some(id), Some(source)) = (page.ref_id.0.as_ref().or(page.refs.iter().next()), Source::of(page)) {
            index.insert(format!("turn{}{}{}", &*id.turn_index, &*id.ref_type, &*id.ref_index), source);
        }
    }
    index
}
