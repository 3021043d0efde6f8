//! Finds every chat that matches, and counts its terms.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use chatmill_formats::Role;
use fearless_simd::Level;
use foldhash::HashSet;
use rusqlite::types::ValueRef;
use rusqlite::{CachedStatement, Connection, Row};

use super::fold::Folder;
use super::query::Query;
use super::term::Term;
use super::{Order, Search};
use crate::error::Inner;
use crate::{ChatId, Result, Store};

/// Threads take this many revisions at a time. A store with no more than that is searched without any.
const BLOCK: i64 = 1024;
/// In a larger store, a chat is read only until each term has occurred this often as a whole word, and its
/// counts are scaled up from there. BM25 has all but saturated by then.
const ENOUGH: u32 = 12;

/// How often a term occurs in a chat.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Count {
    pub whole: u32,
    /// Whole or not.
    pub all: u32,
    /// Whether it is in a title, and if so whether as a whole word.
    pub in_title: Option<bool>,
}

impl Count {
    fn is_found(&self) -> bool {
        self.all > 0 || self.in_title.is_some()
    }
}

pub(super) struct Match {
    pub chat: ChatId,
    pub updated_at: Option<i64>,
    pub text_len: u64,
    /// One for each required term.
    pub counts: Box<[Count]>,
}

/// What a scan learnt about the store, as far as ranking needs it.
#[derive(Default)]
pub(super) struct Scanned {
    pub matches: Vec<Match>,
    pub revisions: u64,
    pub text_len: u64,
    /// How many chats were read.
    pub read: u64,
    /// For each required term, the signatures that allowed it and the chats read that had it.
    pub terms: Vec<(u64, u64)>,
}

impl Scanned {
    fn add(mut self, other: Scanned) -> Scanned {
        self.matches.extend(other.matches);
        self.terms.iter_mut().zip(other.terms).for_each(|(own, other)| *own = (own.0 + other.0, own.1 + other.1));
        Scanned {
            revisions: self.revisions + other.revisions,
            text_len: self.text_len + other.text_len,
            read: self.read + other.read,
            ..self
        }
    }
}

pub(super) fn scan(store: &Store, search: &Search, query: &Query) -> Result<Scanned> {
    let (last, unsigned) = store.read(|connection| {
        let last: i64 = connection.query_row("SELECT ifnull(max(revision), 0) FROM signature", [], |row| row.get(0))?;
        Ok((last, with_unsigned_text(connection, search, query)?))
    })?;
    let next = AtomicI64::new(0);
    let work = || {
        store.read(|connection| {
            let mut scanner = Scanner::new(connection, search, query, last > BLOCK)?;
            let mut signatures = connection.prepare_cached(
                "SELECT revision, text_len, bits FROM signature WHERE revision > ?1 AND revision <= ?1 + ?2",
            )?;
            while let Some(first) = Some(next.fetch_add(BLOCK, Relaxed)).filter(|first| *first < last) {
                let mut rows = signatures.query([first, BLOCK])?;
                while let Some(row) = rows.next()? {
                    let (revision, text_len) = (row.get(0)?, row.get(1)?);
                    if scanner.allows(text_len, bytes(row, 2)?) || unsigned.contains(&revision) {
                        scanner.read_chat(revision, text_len)?;
                    }
                }
            }
            Ok(scanner.scanned)
        })
    };
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let helpers = if last > BLOCK { cores().min(1 + (last / BLOCK) as usize).min(8) - 1 } else { 0 };
    std::thread::scope(|scope| {
        // Whatever a thread that cannot start would have done, the others do.
        let helpers: Vec<_> =
            (0..helpers).filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
        helpers.into_iter().fold(work(), |own, helper| {
            let other = helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok(own?.add(other?))
        })
    })
}

/// The current revisions of the chats that may match through text which that revision's signature does not cover.
fn with_unsigned_text(connection: &Connection, search: &Search, query: &Query) -> Inner<HashSet<i64>> {
    let (mut revisions, mut counter) = (HashSet::default(), Counter::new(query));
    let mut titled = connection
        .prepare_cached("SELECT revision, own_title FROM chat WHERE own_title IS NOT NULL AND revision IS NOT NULL")?;
    let mut rows = titled.query([])?;
    while let Some(row) = rows.next()? {
        counter.start(u32::MAX);
        counter.count(bytes(row, 1)?, true);
        if counter.counts.iter().any(Count::is_found) {
            revisions.insert(row.get(0)?);
        }
    }
    if search.everywhere {
        let mut revised = connection.prepare_cached(
            "SELECT (SELECT revision FROM chat WHERE id = r.chat) FROM revision r GROUP BY r.chat HAVING count(*) > 1",
        )?;
        for revision in revised.query_map([], |row| row.get::<_, Option<i64>>(0))? {
            revisions.extend(revision?);
        }
    }
    Ok(revisions)
}

fn bytes<'r>(row: &'r Row<'_>, column: usize) -> Inner<&'r [u8]> {
    Ok(match row.get_ref(column)? {
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => bytes,
        _ => &[],
    })
}

/// Counts a query's terms in the texts of one chat.
struct Counter<'q> {
    query: &'q Query,
    folder: Folder,
    level: Level,
    counts: Vec<Count>,
    is_excluded: bool,
    enough: u32,
}

impl<'q> Counter<'q> {
    fn new(query: &'q Query) -> Counter<'q> {
        let counts = vec![Count::default(); query.required.len()];
        Counter { query, folder: Folder::default(), level: Level::new(), counts, is_excluded: false, enough: 0 }
    }

    fn start(&mut self, enough: u32) {
        self.counts.fill(Count::default());
        (self.is_excluded, self.enough) = (false, enough);
    }

    fn count(&mut self, text: &[u8], is_title: bool) {
        if text.is_empty() {
            return;
        }
        let folded = self.folder.fold(text);
        for (term, count) in self.query.required.iter().zip(&mut self.counts) {
            let (mut whole, mut all) = (0, 0);
            term.find(self.level, folded, |found| (whole, all) = (whole + u32::from(found.is_whole), all + 1));
            match is_title {
                true => count.in_title = count.in_title.max((all > 0).then_some(whole > 0)),
                false => (count.whole, count.all) = (count.whole.saturating_add(whole), count.all.saturating_add(all)),
            }
        }
        let mut exclude = |term: &Term| term.find(self.level, folded, |_| self.is_excluded = true);
        self.query.excluded.iter().for_each(&mut exclude);
    }

    /// Whether reading on could change neither the outcome nor, by much, the rank.
    fn is_settled(&self) -> bool {
        self.is_excluded
            || (self.query.excluded.is_empty() && self.counts.iter().all(|count| count.whole >= self.enough))
    }
}

/// One thread's share of a scan.
struct Scanner<'s> {
    search: &'s Search,
    counter: Counter<'s>,
    enough: u32,
    /// The filter's values are bound once, and the revision at this index each time.
    chat: (CachedStatement<'s>, usize),
    earlier: CachedStatement<'s>,
    parts: CachedStatement<'s>,
    scanned: Scanned,
}

impl<'s> Scanner<'s> {
    fn new(connection: &'s Connection, search: &'s Search, query: &'s Query, is_large: bool) -> Inner<Scanner<'s>> {
        let (condition, values) = search.filter.to_sql();
        let slot = values.len() + 1;
        let mut chat = connection.prepare_cached(&format!(
            "SELECT r.first_part, {last}, r.title, {summary}, c.id, c.updated_at, c.own_title
             FROM revision r CROSS JOIN chat c ON c.id = r.chat AND c.revision = r.id WHERE {condition} AND r.id = ?{slot}",
            last = if search.everywhere { "r.last_part" } else { "r.last_current_part" },
            summary = if search.everywhere { "r.summary" } else { "NULL" },
        ))?;
        (1_usize..).zip(values).try_for_each(|(at, value)| chat.raw_bind_parameter(at, value))?;
        let role = match search.filter.role.map(Role::as_seen) {
            Some(Role::Assistant) => format!("AND role IN ({}, {})", Role::Assistant as u8, Role::Tool as u8),
            Some(role) => format!("AND role = {}", role as u8),
            None => String::new(),
        };
        let shown = if search.everywhere { "" } else { "AND shown" };
        Ok(Scanner {
            search,
            counter: Counter::new(query),
            enough: match search.order {
                Order::Date => 1,
                Order::Relevance if is_large => ENOUGH,
                Order::Relevance => u32::MAX,
            },
            chat: (chat, slot),
            earlier: connection.prepare_cached(
                "SELECT first_part, last_part, title, summary FROM revision WHERE chat = ? AND id <> ?",
            )?,
            parts: connection
                .prepare_cached(&format!("SELECT name, text FROM part WHERE id BETWEEN ? AND ? {shown} {role}"))?,
            scanned: Scanned { terms: vec![(0, 0); query.required.len()], ..Scanned::default() },
        })
    }

    /// Whether a signature allows every required term.
    fn allows(&mut self, text_len: u64, signature: &[u8]) -> bool {
        self.scanned.revisions += 1;
        self.scanned.text_len += text_len;
        let mut allows_all = true;
        for (term, (allowed, _)) in self.counter.query.required.iter().zip(&mut self.scanned.terms) {
            let allows = term.probe.is_allowed_by(signature);
            *allowed += u64::from(allows);
            allows_all &= allows;
        }
        allows_all
    }

    /// Reads the chat whose current state this revision is, if it is one and the filter takes it.
    fn read_chat(&mut self, revision: i64, text_len: u64) -> Inner<()> {
        let Scanner { search, counter, enough, chat: (chat, slot), earlier, parts, scanned } = self;
        chat.raw_bind_parameter(*slot, revision)?;
        let mut rows = chat.raw_query();
        let Some(row) = rows.next()? else { return Ok(()) };
        let (id, updated_at) = (row.get(4)?, row.get(5)?);
        let has_titles = search.filter.role.is_none();
        // Returns how many bytes it read before it could stop, if it stopped early.
        let mut read_revision = |counter: &mut Counter<'_>, row: &Row<'_>| -> Inner<Option<usize>> {
            if has_titles {
                counter.count(bytes(row, 2)?, true);
                counter.count(bytes(row, 3)?, false);
            }
            let (mut parts, mut read) = (parts.query([row.get::<_, i64>(0)?, row.get(1)?])?, 0);
            while !counter.is_settled() {
                let Some(part) = parts.next()? else { return Ok(None) };
                let text = bytes(part, 1)?;
                counter.count(bytes(part, 0)?, false);
                counter.count(text, false);
                read += text.len();
            }
            Ok(Some(read))
        };

        counter.start(*enough);
        if has_titles {
            counter.count(bytes(row, 6)?, true);
        }
        let stopped_at = read_revision(counter, row)?;
        let scale = stopped_at.map_or(1.0, |read| (text_len as f32 / read.max(1) as f32).max(1.0));
        let scaled = |count: u32| (count as f32 * scale) as u32;
        let mut counts: Box<[Count]> = counter
            .counts
            .iter()
            .map(|count| Count { whole: scaled(count.whole), all: scaled(count.all), ..*count })
            .collect();
        if search.everywhere && stopped_at.is_none() {
            let mut states = earlier.query([id, revision])?;
            while let Some(state) = states.next()? {
                read_revision(counter, state)?;
            }
            // Earlier states mostly repeat the current one, so they count only for what it lacks.
            counts
                .iter_mut()
                .zip(&counter.counts)
                .filter(|(count, _)| !count.is_found())
                .for_each(|(count, ever)| *count = *ever);
        }

        scanned.read += 1;
        scanned.terms.iter_mut().zip(&counts).for_each(|((_, had), count)| *had += u64::from(count.is_found()));
        if !counter.is_excluded && counts.iter().all(Count::is_found) {
            scanned.matches.push(Match { chat: ChatId(id), updated_at, text_len, counts });
        }
        Ok(())
    }
}
