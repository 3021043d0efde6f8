//! Reads many chats, one at a time, for an export.

use super::chat::{load_chat, require_chat};
use super::{Filter, Page, StoredChat};
use crate::error::Fault;
use crate::{ChatId, Result, Store, StoreError};

impl Store {
    /// The IDs of the chats that [`list`](Self::list) would give, in its order. An ID that the filter names must
    /// exist.
    pub fn list_ids(&self, filter: &Filter, page: Page) -> Result<Vec<ChatId>> {
        self.read(|connection| {
            filter.ids.iter().try_for_each(|id| require_chat(connection, *id))?;
            super::list::page_of_ids(connection, filter, page)
        })
    }

    /// The chats that were imported as copies and so have no identity, in ascending order.
    pub fn copies(&self) -> Result<Vec<ChatId>> {
        self.read(|connection| {
            let mut select = connection.prepare("SELECT id FROM chat WHERE identity IS NULL ORDER BY id")?;
            Ok(select.query_map([], |row| row.get(0).map(ChatId))?.collect::<rusqlite::Result<_>>()?)
        })
    }

    /// Hands chats to `take` until it returns false, all from one snapshot. A chat that is gone by now is passed
    /// over. Returns the IDs that were not reached.
    pub fn read_chats<'i>(&self, ids: &'i [ChatId], mut take: impl FnMut(StoredChat) -> bool) -> Result<&'i [ChatId]> {
        self.read(|connection| {
            for (index, id) in ids.iter().enumerate() {
                match load_chat(connection, *id, None).map(&mut take) {
                    Ok(true) | Err(Fault::Store(StoreError::NoSuchChat(_))) => {}
                    Ok(false) => return Ok(&ids[index + 1..]),
                    Err(fault) => return Err(fault),
                }
            }
            Ok(&[])
        })
    }
}
