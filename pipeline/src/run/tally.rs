//! Keeps a run's account, so that every record and every entry ends in exactly one count.

use std::collections::BTreeMap;

use chatmill_formats::{Manifest, Notices, base_name};
use chatmill_store::{ChatCounts, Outcome, Written};
use foldhash::{HashMap, HashSet};
use twox_hash::XxHash3_64;

use super::decode::ChatFacts;
use super::no_chats_in;
use crate::policy::{Dropped, describe_dropped};
use crate::walk::Verdict;
use crate::{EntryCounts, Error, Failure, FileCounts, Report, Unread, Warning};

/// More distinct warnings than this can only come from made-up type names.
const MAX_WARNINGS: usize = 200;

/// The counts that a failed checksum takes back.
#[derive(Clone, Default)]
struct Counts {
    chats: ChatCounts,
    documents: ChatCounts,
    sources: BTreeMap<&'static str, u64>,
    messages: u64,
    files: FileCounts,
    entries: EntryCounts,
    empty_exports: u64,
}

impl Counts {
    /// How many things show that an input was an export.
    fn evidence(&self) -> u64 {
        let FileCounts { added, unchanged, suppressed, .. } = self.files;
        self.chats.total() - self.chats.failed
            + self.documents.total()
            + self.empty_exports
            + added
            + unchanged
            + suppressed
    }
}

/// The totals when the current input began, and what it has held that nobody knows.
#[derive(Default)]
struct InputStart {
    evidence: u64,
    failures: u64,
    entries: EntryCounts,
    unrecognised: Vec<(String, String)>,
}

#[derive(Default)]
pub(super) struct Tally {
    counts: Counts,
    /// For each open stretch of unverified data, its first entry and the counts before it.
    marks: Vec<(u64, Counts)>,
    failures: Vec<Failure>,
    failure_count: u64,
    unread: Vec<Unread>,
    warnings: BTreeMap<(String, String), u64>,
    /// What the current entry's records turned out to be, if they held nothing to store.
    entry_verdict: Option<Verdict>,
    entry_has_chats: bool,
    input: InputStart,
    /// The inputs that held nothing to import, with what they held instead. That is no fault beside a real export.
    idle_inputs: Vec<(String, &'static str)>,
    /// How often each file name occurred, by its hash.
    names: HashMap<u64, u32>,
    manifests: BTreeMap<u64, (String, Manifest)>,
    mentioned_files: HashSet<String>,
}

/// A zip and the folder that it was unpacked to have the same key.
fn name_key(path: &str) -> u64 {
    let name = base_name(path).to_ascii_lowercase();
    XxHash3_64::oneshot(name.split('.').next().unwrap_or(&name).as_bytes())
}

impl Tally {
    pub fn count_chat(&mut self, chat: ChatFacts, written: Option<Written>) {
        self.entry_has_chats = true;
        let counts = if chat.is_document { &mut self.counts.documents } else { &mut self.counts.chats };
        let Some(written) = written else { return counts.empty += 1 };
        counts.count(written.outcome);
        if written.outcome == Outcome::Suppressed {
            return;
        }
        if written.store_has_more {
            self.warn("store_has_more", "chats of which the store has a newer or fuller state; nothing was removed", 1);
        }
        if chat.is_document {
            return;
        }
        *self.counts.sources.entry(chat.source).or_default() += 1;
        self.counts.messages += chat.turns;
        self.counts.files.missing += chat.files.iter().filter(|file| file.is_none()).count() as u64;
        self.mentioned_files.extend(chat.files.into_iter().flatten());
    }

    /// Counts a whole file; `None` if the sink did not want it.
    pub fn count_file(&mut self, is_new: Option<bool>) {
        let files = &mut self.counts.files;
        *match is_new {
            Some(true) => &mut files.added,
            Some(false) => &mut files.unchanged,
            None => &mut files.suppressed,
        } += 1;
    }

    pub fn count_missing_files(&mut self, mut has_file: impl FnMut(&str) -> Result<bool, Error>) -> Result<(), Error> {
        for reference in self.mentioned_files.drain() {
            self.counts.files.missing += u64::from(!has_file(&reference)?);
        }
        let message =
            "attachments that the export lacks, kept as references; a later export that has them fills them in";
        self.warn("missing_attachments", message, self.counts.files.missing);
        Ok(())
    }

    pub fn add_warnings(&mut self, notices: &Notices, dropped: &Dropped) {
        notices.iter().for_each(|(notice, count)| self.warn(notice.kind(), &notice.message(), count));
        describe_dropped(dropped).for_each(|(kind, message, count)| self.warn(&kind, &message, count));
    }

    fn warn(&mut self, kind: &str, message: &str, count: u64) {
        let mut key = (kind.to_owned(), message.to_owned());
        if self.warnings.len() >= MAX_WARNINGS && kind == "unknown_content" && !self.warnings.contains_key(&key) {
            key.1 = "parts of further unknown types, kept collapsed".to_owned();
        }
        if count > 0 {
            *self.warnings.entry(key).or_default() += count;
        }
    }

    pub fn fail(&mut self, failure: Failure) {
        self.failure_count += 1;
        if self.failures.len() < Report::MAX_LISTED {
            self.failures.push(failure);
        }
    }

    pub fn fail_record(&mut self, failure: Failure, is_record: bool) {
        self.counts.chats.failed += u64::from(is_record);
        self.fail(failure);
    }

    pub fn mark(&mut self, first_entry: u64) {
        self.marks.push((first_entry, self.counts.clone()));
    }

    /// Ends the innermost unverified stretch. If it was corrupt, returns the first entry to withdraw.
    pub fn unmark(&mut self, verified: Result<(), Failure>) -> Option<u64> {
        let (first_entry, before) = self.marks.pop()?;
        self.fail(verified.err()?);
        let after = std::mem::replace(&mut self.counts, before);
        let counts = &mut self.counts;
        counts.chats.failed += after.chats.total() - counts.chats.total();
        counts.documents.failed += after.documents.total() - counts.documents.total();
        counts.entries = EntryCounts {
            imported: counts.entries.imported,
            unread: after.entries.unread + after.entries.imported - counts.entries.imported,
            ..after.entries
        };
        Some(first_entry)
    }

    pub fn note_name(&mut self, path: &str) {
        *self.names.entry(name_key(path)).or_default() += 1;
    }

    pub fn note_unsupported(&mut self, content: &'static str) {
        self.entry_verdict = Some(Verdict::Unsupported(content));
    }

    pub fn note_nothing(&mut self) {
        self.entry_verdict.get_or_insert(Verdict::NoContent);
    }

    /// The parts of one export can each carry the same manifest, which then counts once.
    pub fn expect_files(&mut self, name: &str, manifest: Manifest, hash: u64) {
        self.manifests.insert(hash, (name.to_owned(), manifest));
        self.note_nothing();
    }

    pub fn end_entry(&mut self, name: &str, verdict: Verdict) {
        self.note_name(name);
        let has_chats = std::mem::take(&mut self.entry_has_chats);
        let from_records =
            self.entry_verdict.take().filter(|found| !has_chats || matches!(found, Verdict::Unsupported(_)));
        let entries = &mut self.counts.entries;
        let content = match from_records.unwrap_or(verdict) {
            Verdict::Read => return entries.imported += 1,
            Verdict::EmptyExport => {
                self.counts.empty_exports += 1;
                return entries.imported += 1;
            }
            Verdict::NoContent => return entries.no_content += 1,
            Verdict::Failed => return entries.unread += 1,
            Verdict::Dropped => {
                entries.unread += 1;
                return self.warn("dropped_files", "attachment files dropped as asked", 1);
            }
            Verdict::Unsupported(content) => {
                self.warn(
                    "unsupported_content",
                    &format!("files NOT saved, because chatmill cannot read them yet: {content}"),
                    1,
                );
                content.to_owned()
            }
            Verdict::Unrecognised(content) => {
                self.warn("unrecognised_files", "files NOT saved, because no format matches them", 1);
                if self.input.unrecognised.len() < 3 {
                    self.input.unrecognised.push((name.to_owned(), content.clone()));
                }
                content
            }
        };
        self.counts.entries.unread += 1;
        if self.unread.len() < Report::MAX_LISTED {
            self.unread.push(Unread { file: name.to_owned(), content });
        }
    }

    /// Fails an input that held no export, unless it has failed already or may be one part of an export.
    pub fn end_input(&mut self, name: &str) {
        let (start, entries) = (std::mem::take(&mut self.input), self.counts.entries);
        if self.counts.evidence() == start.evidence && self.failure_count == start.failures {
            let describe = |(file, content): &(String, String)| match file.strip_prefix(name) {
                Some("") => content.clone(),
                inner => format!("{} ({content})", inner.unwrap_or(file).trim_start_matches(['/', '\\'])),
            };
            if !start.unrecognised.is_empty() {
                let more = if entries.unread - start.entries.unread > 3 { " and more" } else { "" };
                let found = start.unrecognised.iter().map(describe).collect::<Vec<_>>().join(", ");
                self.fail(Failure::of_file(name, no_chats_in(&(found + more))));
            } else if entries == start.entries {
                self.fail(Failure::of_file(name, "it holds no files; check that the download finished"));
            } else if entries.unread > start.entries.unread {
                self.idle_inputs.push((name.to_owned(), "content that is dropped or cannot be read yet"));
            } else {
                self.idle_inputs.push((name.to_owned(), "account data or other files without content"));
            }
        }
        let (evidence, failures) = (self.counts.evidence(), self.failure_count);
        self.input = InputStart { evidence, failures, entries, unrecognised: Vec::new() };
    }

    fn check_manifests(&mut self, found_any: bool) {
        for (name, manifest) in std::mem::take(&mut self.manifests).into_values() {
            let mut missing = manifest.files;
            missing.retain(|file| {
                self.names.get_mut(&name_key(file)).filter(|left| **left > 0).map(|left| *left -= 1).is_none()
            });
            if missing.is_empty() {
                continue;
            }
            let more = if missing.len() > 20 { format!(" and {} more", missing.len() - 20) } else { String::new() };
            let listed = missing[..missing.len().min(20)].join(", ") + &more;
            if manifest.essential || !found_any {
                let cause = format!("it lists {listed}, which the input lacks; {}", manifest.advice);
                self.fail(Failure::of_file(&name, cause));
            } else {
                let message = format!("parts of the export that its manifest lists but were not given: {listed}");
                self.warn("missing_parts", &message, missing.len() as u64);
            }
        }
    }

    /// Returns the report, and whether the inputs held any export.
    pub fn finish(mut self, cancelled: bool) -> (Report, bool) {
        let found_any = self.counts.evidence() > self.counts.documents.failed;
        if !cancelled {
            self.check_manifests(found_any);
        }
        if !found_any && self.failure_count == 0 {
            for (name, content) in std::mem::take(&mut self.idle_inputs) {
                self.fail(Failure::of_file(&name, no_chats_in(content)));
            }
        }
        let Counts { chats, documents, sources, messages, files, entries, .. } = self.counts;
        let warnings =
            self.warnings.into_iter().map(|((kind, message), count)| Warning { kind, count, message }).collect();
        let (unread, failures, failure_count) = (self.unread, self.failures, self.failure_count);
        let report = Report {
            cancelled,
            chats,
            documents,
            sources: sources.into_iter().map(|(source, count)| (source.to_owned(), count)).collect(),
            messages,
            files,
            entries,
            unread,
            warnings,
            failures,
            failure_count,
            ..Report::default()
        };
        (report, found_any)
    }
}
