//! A writer's connection: its transactions, its turn among other writers, and the IDs that it issues.

use std::ops::Deref;
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode};

use super::checkpoint::Checkpointer;
use crate::error::Inner;
use crate::{StoreError, schema};

/// Holds a transaction's pages and the hot parts of the indexes.
const CACHE_KIB: usize = 8 << 10;
/// SQLite's write lock has no queue. Waiting writers poll this often, and a busy one pauses for longer than that.
const POLL: Duration = Duration::from_micros(400);
const PAUSE: Duration = Duration::from_millis(1);
const TURN: Duration = Duration::from_millis(100);

/// The next ID of each kind. It is valid inside a transaction only.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Counters {
    pub chat: i64,
    pub revision: i64,
    pub part: i64,
    pub file: i64,
}

/// Takes the next `count` IDs from a counter, and returns the first.
pub(crate) fn issue(counter: &mut i64, count: usize) -> i64 {
    std::mem::replace(counter, *counter + count as i64)
}

pub(crate) struct Session {
    checkpointer: Checkpointer,
    connection: Connection,
    pub next: Counters,
    give_up: Box<dyn Fn() -> bool + Send>,
    turn_started: Instant,
}

impl Deref for Session {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

impl Session {
    /// `give_up` is asked while another writer holds the store.
    pub fn open(path: &Path, give_up: Box<dyn Fn() -> bool + Send>) -> Inner<Session> {
        let connection = schema::connect(path)?;
        // Deleting securely at all times leaves no stale copy of a row behind when pages are rebalanced, so
        // that `remove` can erase a chat without rewriting the file.
        connection.execute_batch(&format!(
            "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 0;
             PRAGMA cache_size = -{CACHE_KIB}; PRAGMA temp_store = MEMORY; PRAGMA foreign_keys = OFF"
        ))?;
        connection.busy_timeout(Duration::ZERO)?;
        let checkpointer = Checkpointer::new(path);
        Ok(Session { checkpointer, connection, next: Counters::default(), give_up, turn_started: Instant::now() })
    }

    pub fn in_transaction(&self) -> bool {
        !self.connection.is_autocommit()
    }

    /// Starts a transaction, waiting as long as another writer needs.
    pub fn begin(&mut self) -> Inner<()> {
        if self.turn_started.elapsed() > TURN {
            std::thread::sleep(PAUSE);
            self.turn_started = Instant::now();
        }
        while let Err(error) = self.connection.prepare_cached("BEGIN IMMEDIATE").and_then(|mut begin| begin.execute([]))
        {
            if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) {
                return Err(error.into());
            }
            if (self.give_up)() {
                return Err(StoreError::GaveUp.into());
            }
            std::thread::sleep(POLL);
            self.turn_started = Instant::now();
        }
        let (chat, revision, part, file) = self
            .connection
            .prepare_cached("SELECT chat, revision, part, file FROM counter")?
            .query_row([], |row| row.try_into())?;
        self.next = Counters { chat, revision, part, file };
        Ok(())
    }

    /// Starts a transaction whose commit syncs the log, and with it every earlier commit.
    pub fn begin_durable(&mut self) -> Inner<()> {
        self.connection.execute_batch("PRAGMA synchronous = FULL")?;
        self.begin()
    }

    pub fn commit(&mut self) -> Inner<()> {
        let Counters { chat, revision, part, file } = self.next;
        self.connection
            .prepare_cached("UPDATE counter SET chat = ?, revision = ?, part = ?, file = ?")?
            .execute([chat, revision, part, file])?;
        self.connection.prepare_cached("COMMIT")?.execute([])?;
        self.checkpointer.after_commit(&self.connection)
    }
}
