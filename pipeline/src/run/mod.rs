//! Joins the three parts of a run: the calling thread reads, the engine's pool decodes, and one thread writes.
//!
//! Each batch takes its place in the writer's queue before it is decoded, so output order equals input order.
//! The queue is bounded in bytes by the run's share of the engine's budget.

mod collect;
mod decode;
mod embedded;
mod sink;
mod tally;

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, channel, sync_channel};
use std::time::Instant;

use chatmill_formats::{format_names, reader_named};
use chatmill_store::ChunkDigest;

use self::collect::Collector;
use self::decode::{Decoded, Decoder};
pub(crate) use self::decode::{explain, explain_damage, record_failure};
pub(crate) use self::sink::{Prepare, Sink};
use crate::engine::Charge;
use crate::frame::{Buffers, Span};
use crate::walk::{Entry, Meter, Step, Walker, total_size};
use crate::{Cancel, Engine, Error, Input, Progress, ReadOptions, Report};

/// What a step without bytes counts for against the budget, so that millions of them cannot pile up.
const STEP_CHARGE: usize = 2 << 10;

/// A step in the writer's queue.
enum Job<P> {
    Ready(Step),
    Records(Arc<Entry>, Receiver<Decoded<P>>),
    Chunk(Receiver<(Span, ChunkDigest)>),
}

/// Everything about a run but where its chats go.
pub(crate) struct Run<'a> {
    pub inputs: Vec<Input<'a>>,
    pub options: ReadOptions,
    pub engine: Option<Engine>,
    pub cancel: Cancel,
    pub on_progress: Option<Box<dyn FnMut(Progress) + 'a>>,
    pub buffers: Buffers,
}

impl<'a> Run<'a> {
    pub fn new(inputs: Vec<Input<'a>>) -> Run<'a> {
        let (options, cancel, buffers) = Default::default();
        Run { inputs, options, engine: None, cancel, on_progress: None, buffers }
    }

    /// Reads the inputs into `sink`, never opening the files in `off_limits`.
    pub fn into_sink<S: Sink>(self, sink: S, off_limits: &[PathBuf]) -> Result<Report, Error> {
        let Run { inputs, options, engine, cancel, on_progress, buffers } = self;
        let started = Instant::now();
        let forced = options.format.as_ref().map(|name| reader_named(name).ok_or(Error::UnknownFormat(name.clone())));
        let forced = forced.transpose()?;
        let engine = engine.map_or_else(|| Engine::new(0, Engine::DEFAULT_MEMORY), Ok)?;
        let share = engine.join();
        let decoder = Decoder { options: Arc::new(options.clone()), prepare: sink.preparer(), cancel: cancel.clone() };
        let (chats, writer_is_done) = (AtomicU64::new(0), AtomicBool::new(false));

        let input_total = on_progress.as_ref().and_then(|_| total_size(&inputs));
        let on_progress = on_progress.map(RefCell::new);
        let report_progress = |input_bytes, bytes| {
            if let Some(on_progress) = &on_progress {
                on_progress.borrow_mut()(Progress { input_bytes, input_total, bytes, chats: chats.load(Relaxed) });
            }
        };
        let should_stop = || cancel.is_cancelled() || writer_is_done.load(Relaxed);
        let meter = Meter::new(options.limits, &should_stop, &report_progress);

        let result = std::thread::scope(|scope| {
            let (queue, jobs) = channel::<(Job<_>, Charge)>();
            let collector = Collector::new(sink, &options, &cancel, &chats);
            let writer = std::thread::Builder::new().name("chatmill-write".into()).spawn_scoped(scope, || {
                let result = collector.run(jobs);
                writer_is_done.store(true, Relaxed);
                result
            });
            let writer = writer.map_err(|error| Error::Threads(error.to_string()))?;
            let mut emit = |step: Step| {
                let (job, bytes) = schedule(step, &engine, &decoder);
                // The queue is closed only when the writer has stopped, which `should_stop` sees.
                let _ = queue.send((job, share.charge(bytes + STEP_CHARGE)));
                share.wait_for_room(should_stop);
            };
            Walker::new(&options, forced, off_limits, &meter, buffers, &mut emit).walk(inputs);
            drop(queue);
            writer.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        meter.report();

        let (mut report, found_any) = result?;
        (report.bytes, report.seconds) = (meter.content_bytes(), started.elapsed().as_secs_f64());
        if found_any || report.cancelled { Ok(report) } else { Err(Error::NothingRead(Box::new(report))) }
    }
}

/// Starts a step's work on the pool. Returns its job, and the memory that it holds until it is written.
fn schedule<P: Prepare>(step: Step, engine: &Engine, decoder: &Decoder<P>) -> (Job<P::Output>, usize) {
    fn later<T: Send + 'static>(engine: &Engine, work: impl FnOnce() -> T + Send + 'static) -> Receiver<T> {
        let (done, result) = sync_channel(1);
        engine.spawn(move || drop(done.send(work())));
        result
    }
    match step {
        Step::Records { entry, reader, first, frames } => {
            // Decoded chats take about as much again as their JSON.
            let held = frames.first().map_or(0, |frame| frame.bytes.footprint());
            let decoded: usize = frames.iter().map(|frame| frame.bytes.as_ref().len() + 512).sum();
            let (decoder, name) = (decoder.clone(), entry.clone());
            (Job::Records(entry, later(engine, move || decoder.decode(&name, reader, first, frames))), held + decoded)
        }
        Step::Groups(groups) => {
            let (decoder, entry, held) = (decoder.clone(), groups.entry.clone(), groups.bytes.saturating_mul(2));
            (Job::Records(entry, later(engine, move || decoder.assemble(groups))), held.min(1 << 30) as usize)
        }
        Step::FileChunk(chunk) => {
            let held = chunk.footprint();
            let hash = move || {
                let digest = ChunkDigest::of(chunk.as_ref());
                (chunk, digest)
            };
            (Job::Chunk(later(engine, hash)), held)
        }
        step => (Job::Ready(step), 0),
    }
}

/// Says that something matched no format, and what to do about it.
pub(crate) fn no_chats_in(found: &str) -> String {
    let formats = Vec::from_iter(format_names()).join(", ");
    format!("no chats found, only {found}; give an export as it was downloaded (known formats: {formats})")
}
