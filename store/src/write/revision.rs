//! Writes and deletes the rows of one revision.

use chatmill_formats::{Chat, Message, Part};
use rusqlite::{Connection, params};

use super::session::{Session, issue};
use crate::error::Inner;
use crate::search::Signer;

/// What storing a chat needs beyond the chat. Any thread can work it out, which spares the one that writes.
#[derive(Debug)]
pub struct Prepared {
    pub(super) digest: [u8; 16],
    signature: Vec<u8>,
}

/// Makes [`Prepared`] values, reusing its buffers.
#[derive(Default)]
pub struct Preparer(Signer);

impl Preparer {
    /// Works out a chat's digest and search signature.
    pub fn prepare(&mut self, chat: &Chat<'_>) -> Prepared {
        Prepared { digest: chat.digest(), signature: self.0.sign(chat) }
    }
}

/// A blank message still takes a row.
fn row_count(messages: &[Message<'_>]) -> usize {
    messages.iter().map(|message| message.parts.len().max(1)).sum()
}

/// Stores one state of the chat with the ID `chat_id`. Returns the revision's ID and roughly its size.
pub(super) fn insert(session: &mut Session, chat_id: i64, chat: &Chat<'_>, prepared: &Prepared) -> Inner<(i64, usize)> {
    let id = issue(&mut session.next.revision, 1);
    let first_part = issue(&mut session.next.part, row_count(&chat.messages));
    let (turns, text_len) = insert_parts(session, first_part, chat)?;

    let visible = chat.current_branch().iter().filter(|message| message.is_visible());
    let roles = visible.fold(0, |roles, message| roles | 1 << message.role.as_seen() as u8);
    let mut models: Vec<&str> = chat.messages.iter().filter_map(|message| message.model.as_deref()).collect();
    models.sort_unstable();
    models.dedup();
    let models: String = models.into_iter().flat_map(|model| [model, "\n"]).collect();
    session.prepare_cached("INSERT INTO revision VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(
        params![
            id,
            chat_id,
            prepared.digest,
            first_part,
            first_part + row_count(chat.current_branch()) as i64 - 1,
            session.next.part - 1,
            chat.created_at,
            chat.updated_at(),
            turns,
            roles,
            chat.archived,
            chat.starred,
            models,
            chat.project,
            chat.title,
            chat.summary,
        ],
    )?;
    session.prepare_cached("INSERT INTO signature VALUES (?, ?)")?.execute(params![id, prepared.signature])?;
    for reference in chat.parts().filter_map(Part::file_reference) {
        session.prepare_cached("INSERT OR IGNORE INTO mention VALUES (?, ?)")?.execute(params![id, reference])?;
    }
    Ok((id, text_len + prepared.signature.len() + 80 * chat.messages.len() + 256))
}

/// Returns the number of turns in the transcript and the bytes of text.
fn insert_parts(connection: &Connection, first_id: i64, chat: &Chat<'_>) -> Inner<(usize, usize)> {
    let mut insert =
        connection.prepare_cached("INSERT INTO part VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?;
    let blank = [Part::default()];
    let (mut id, mut turns, mut text_len) = (first_id, 0, 0);
    for (index, message) in chat.messages.iter().enumerate() {
        let is_blank = message.parts.is_empty();
        let position = (index < chat.current_len && message.is_visible()).then_some(turns);
        turns += usize::from(position.is_some());
        let parts = if is_blank { &blank[..] } else { &message.parts };
        for (nth, part) in parts.iter().enumerate() {
            let head = (nth == 0).then_some(message);
            let frame = part.is_shown().then(|| part.frame()).flatten();
            insert.execute(params![
                id,
                (!is_blank).then_some(part.kind as u8),
                part.is_shown() && !is_blank,
                message.role as u8,
                nth,
                head.map(|_| parts.len() - 1),
                head.and(position),
                head.and_then(|message| index.checked_sub(message.parent?)),
                head.map(|message| &message.source_id),
                head.and_then(|message| message.created_at),
                head.and_then(|message| message.model.as_deref()),
                part.name,
                part.media_type,
                part.reference,
                frame.as_ref().map(|(lead, _)| lead),
                frame.as_ref().map(|(_, tail)| tail),
                part.text,
            ])?;
            id += 1;
            text_len += part.text.len();
        }
    }
    Ok((turns, text_len))
}

pub(super) fn delete(connection: &Connection, revision: i64) -> Inner<()> {
    let parts: (i64, i64) = connection
        .prepare_cached("DELETE FROM revision WHERE id = ? RETURNING first_part, last_part")?
        .query_row([revision], |row| row.try_into())?;
    connection.prepare_cached("DELETE FROM part WHERE id BETWEEN ? AND ?")?.execute(parts)?;
    for table in ["signature", "mention", "sighting"] {
        connection.prepare_cached(&format!("DELETE FROM {table} WHERE revision = ?"))?.execute([revision])?;
    }
    Ok(())
}
