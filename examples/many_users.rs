//! The core of a store service: a store for each user, and one engine that bounds threads and memory for all.
//!
//! ```sh
//! cargo run --example many_users -- fixtures/chatgpt-export.zip fixtures/sources/claude/conversations.json
//! ```
//!
//! Each file stands for another user's upload.

use std::error::Error;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use chatmill::{Cancel, ChatSummary, Engine, Filter, Import, Input, Page, Report, Store, StoreError};

struct Service {
    folder: PathBuf,
    engine: Engine,
    shutdown: Cancel,
}

impl Service {
    /// Opening is cheap, so each request does it. The file is named by a number, never by what a user typed.
    fn store(&self, user: u64) -> Result<Store, StoreError> {
        Store::open(self.folder.join(format!("{user}.db")))
    }

    fn upload(&self, user: u64, body: impl Read + Send + 'static) -> Result<Report, chatmill::Error> {
        Import::new([Input::stream("upload", body)])
            .engine(&self.engine)
            .cancel(&self.shutdown)
            .on_progress(|progress| eprintln!("user {user}: {} chats so far", progress.chats))
            .run(&self.store(user)?)
    }

    /// This works while the same user's import runs.
    fn recent(&self, user: u64) -> Result<Vec<ChatSummary>, StoreError> {
        self.store(user)?.list(&Filter::default(), Page::first(3))
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let service =
        Service { folder: folder.path().to_owned(), engine: Engine::new(2, 32 << 20)?, shutdown: Cancel::default() };
    let uploads = std::env::args_os().skip(1).map(File::open).collect::<Result<Vec<_>, _>>()?;
    std::thread::scope(|scope| {
        for (user, body) in (1..).zip(uploads) {
            let service = &service;
            scope.spawn(move || {
                match service.upload(user, body).and_then(|report| Ok((report, service.recent(user)?))) {
                    Ok((report, recent)) => {
                        let titles: Vec<_> = recent.into_iter().filter_map(|chat| chat.title).collect();
                        println!("user {user}: {} chats added; the latest are {titles:?}", report.chats.added);
                    }
                    Err(error) => println!("user {user}: {error}"),
                }
            });
        }
    });
    Ok(())
}
