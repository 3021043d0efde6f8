//! The threads and the memory that concurrent runs share, and the means to stop one.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use crate::Error;

/// Decoding threads and a memory budget. Clones share them.
///
/// Each running import gets an equal share of the budget and can always have one batch under way, so a small
/// import finishes while a huge one runs.
#[derive(Clone, Debug)]
pub struct Engine(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    pool: rayon::ThreadPool,
    memory: usize,
    runs: AtomicUsize,
}

impl Engine {
    /// A budget that keeps every core of a large machine busy.
    pub const DEFAULT_MEMORY: usize = 28 << 20;

    /// Starts `threads` threads, or one per core for 0. `memory` bounds the bytes between reading and writing;
    /// each running import needs 20 to 40 MiB more for SQLite.
    pub fn new(threads: usize, memory: usize) -> Result<Engine, Error> {
        // Left at 0, rayon would consult the environment.
        let threads = if threads == 0 { std::thread::available_parallelism().map_or(1, usize::from) } else { threads };
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|index| format!("chatmill-decode-{index}"))
            // A job that panics drops its channel, which its run reports. The default would abort the process.
            .panic_handler(drop)
            .build()
            .map_err(|error| Error::Threads(error.to_string()))?;
        Ok(Engine(Arc::new(Shared { pool, memory, runs: AtomicUsize::new(0) })))
    }

    pub(crate) fn spawn(&self, job: impl FnOnce() + Send + 'static) {
        self.0.pool.spawn_fifo(job);
    }

    pub(crate) fn threads(&self) -> usize {
        self.0.pool.current_num_threads()
    }

    pub(crate) fn join(&self) -> Share {
        self.0.runs.fetch_add(1, Relaxed);
        Share { engine: self.clone(), held: Arc::default() }
    }
}

#[derive(Default)]
struct Held {
    bytes: Mutex<usize>,
    released: Condvar,
}

/// One run's share of the budget.
pub(crate) struct Share {
    engine: Engine,
    held: Arc<Held>,
}

/// Bytes of a share, which return to it when this is dropped.
pub(crate) struct Charge {
    held: Arc<Held>,
    bytes: usize,
}

impl Share {
    pub fn charge(&self, bytes: usize) -> Charge {
        *self.held.bytes.lock().unwrap_or_else(PoisonError::into_inner) += bytes;
        Charge { held: self.held.clone(), bytes }
    }

    /// Waits until the run is within its share, or `stop` says so.
    pub fn wait_for_room(&self, stop: impl Fn() -> bool) {
        let Shared { memory, runs, .. } = &*self.engine.0;
        let mut bytes = self.held.bytes.lock().unwrap_or_else(PoisonError::into_inner);
        while *bytes > memory / runs.load(Relaxed) && !stop() {
            bytes = self
                .held
                .released
                .wait_timeout(bytes, Duration::from_millis(20))
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.engine.0.runs.fetch_sub(1, Relaxed);
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        *self.held.bytes.lock().unwrap_or_else(PoisonError::into_inner) -= self.bytes;
        self.held.released.notify_one();
    }
}

/// Stops a run from another thread. Clones are the same switch.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Asks the run to stop. It keeps the whole chats that it has stored, and returns a partial report.
    pub fn cancel(&self) {
        self.0.store(true, Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Relaxed)
    }
}
