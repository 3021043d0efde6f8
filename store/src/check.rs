//! Verifies a store: SQLite's structures, the links between tables, and every stored byte against its hash.

use rusqlite::Connection;

use crate::error::{Fault, Inner};
use crate::read::load_revision;
use crate::search::Signer;
use crate::write::{merged_state, rivals, states};
use crate::{ChunkDigest, Result, Store};

/// Queries that count what must not exist, each with its description.
const INVARIANTS: &[(&str, &str)] = &[
    (
        "chats whose current revision is missing",
        "SELECT count(*) FROM chat c WHERE revision IS NOT NULL
         AND NOT EXISTS (SELECT 1 FROM revision WHERE id = c.revision AND chat = c.id AND updated_at IS c.updated_at)",
    ),
    (
        "revisions of no current chat",
        "SELECT count(*) FROM revision WHERE chat NOT IN (SELECT id FROM chat WHERE revision IS NOT NULL OR threading = 2)",
    ),
    (
        "revisions that nothing holds",
        "SELECT count(*) FROM revision r WHERE NOT EXISTS (SELECT 1 FROM sighting WHERE revision = r.id)
         AND NOT EXISTS (SELECT 1 FROM chat WHERE id = r.chat AND revision = r.id)",
    ),
    (
        "chats that are stored twice",
        "SELECT count(*) FROM chat a JOIN chat b ON b.identity = a.identity AND b.id > a.id
         WHERE (a.source, a.account, a.source_id, a.is_document) IS (b.source, b.account, b.source_id, b.is_document)",
    ),
    (
        "records of a missing import or revision",
        "SELECT count(*) FROM sighting WHERE import NOT IN (SELECT id FROM import) OR revision NOT IN (SELECT id FROM revision)",
    ),
    (
        "parts too many or too few",
        "SELECT abs((SELECT count(*) FROM part) - (SELECT ifnull(sum(last_part - first_part + 1), 0) FROM revision))",
    ),
    (
        "IDs that could be issued again",
        "SELECT (chat <= (SELECT ifnull(max(id), 0) FROM chat)) + (revision <= (SELECT ifnull(max(id), 0) FROM revision))
              + (part <= (SELECT ifnull(max(id), 0) FROM part)) + (file <= (SELECT ifnull(max(id), 0) FROM file)) FROM counter",
    ),
    (
        "files with bytes missing",
        "SELECT count(*) FROM file f WHERE size <>
         (SELECT ifnull(sum(length(k.bytes)), 0) FROM file_chunk c JOIN chunk k ON k.id = c.chunk WHERE c.file = f.id)",
    ),
    (
        "exchanges of a missing revision",
        "SELECT count(*) FROM exchange WHERE revision <> 0 AND revision NOT IN (SELECT id FROM revision)",
    ),
    ("files that no import holds", "SELECT count(*) FROM file WHERE id NOT IN (SELECT file FROM file_sighting)"),
];

impl Store {
    /// Reads the whole store and returns what is wrong with it, which is nothing for a sound one.
    pub fn check(&self) -> Result<Vec<String>> {
        self.read(|connection| {
            let mut problems = Vec::new();
            for step in [check_pages, check_links, check_revisions, check_current_states, check_chunks] {
                match step(connection, &mut problems) {
                    Err(Fault::Sql(error)) => problems.push(format!("part of the store cannot be read: {error}")),
                    result => result?,
                }
            }
            Ok(problems)
        })
    }
}

fn check_pages(connection: &Connection, problems: &mut Vec<String>) -> Inner<()> {
    for line in connection.prepare("PRAGMA integrity_check(20)")?.query_map([], |row| row.get::<_, String>(0))? {
        problems.extend(Some(line?).filter(|line| line != "ok"));
    }
    Ok(())
}

fn check_links(connection: &Connection, problems: &mut Vec<String>) -> Inner<()> {
    for (description, query) in INVARIANTS {
        let count: u64 = connection.query_row(query, [], |row| row.get(0))?;
        problems.extend((count > 0).then(|| format!("{description}: {count}")));
    }
    Ok(())
}

fn check_revisions(connection: &Connection, problems: &mut Vec<String>) -> Inner<()> {
    let mut signer = Signer::default();
    let mut select = connection
        .prepare("SELECT id, chat, digest, (SELECT bits FROM signature WHERE revision = id) FROM revision")?;
    for row in select.query_map([], |row| <(i64, i64, [u8; 16], Option<Vec<u8>>)>::try_from(row))? {
        let (revision, chat, digest, signature) = row?;
        let state = load_revision(connection, revision)?;
        if state.digest() != digest {
            problems.push(format!("revision {revision} of chat {chat} differs from what was imported"));
        } else if signature != Some(signer.sign(&state)) {
            problems.push(format!("search may miss revision {revision} of chat {chat}"));
        }
    }
    Ok(())
}

fn check_current_states(connection: &Connection, problems: &mut Vec<String>) -> Inner<()> {
    // An import joins files to their chats as it ends, so chats that files name may lag behind an interrupted one.
    let mut select = connection.prepare(
        "SELECT c.id, r.digest FROM chat c LEFT JOIN revision r ON r.id = c.revision
         WHERE NOT EXISTS (SELECT 1 FROM file WHERE origin = c.identity)",
    )?;
    for row in select.query_map([], |row| <(i64, Option<[u8; 16]>)>::try_from(row))? {
        let (chat, current) = row?;
        let expected = match &states(connection, chat)?[..] {
            [only] if rivals(connection, chat)?.is_empty() => Some(only.digest),
            states => merged_state(connection, chat, states, None)?.map(|merged| merged.digest()),
        };
        problems
            .extend((expected != current).then(|| format!("chat {chat} is not in the state that its imports give")));
    }
    Ok(())
}

fn check_chunks(connection: &Connection, problems: &mut Vec<String>) -> Inner<()> {
    let mut select = connection.prepare("SELECT id, digest, bytes FROM chunk")?;
    for row in select.query_map([], |row| <(i64, [u8; 32], Vec<u8>)>::try_from(row))? {
        let (chunk, digest, bytes) = row?;
        problems.extend(
            (ChunkDigest::of(&bytes).0 != digest).then(|| format!("chunk {chunk} of an attachment is damaged")),
        );
    }
    Ok(())
}
