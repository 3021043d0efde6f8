//! Takes any bytes for an input, through archives, detection, framing, grouping and every reader.
#![no_main]

use std::sync::LazyLock;

use chatmill_pipeline::{Engine, Error, Import, Input, Limits, ReadOptions};

static ENGINE: LazyLock<Engine> = LazyLock::new(|| Engine::new(1, Engine::DEFAULT_MEMORY).unwrap());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let limits = Limits { total_bytes: 4 << 20, entries: 200, ..Limits::default() };
    let import = Import::new([Input::reader("input", bytes)]).engine(&ENGINE).buffer_len(4 << 10);
    match import.options(ReadOptions { limits, ..ReadOptions::default() }).dry_run(None) {
        Ok(_) => {}
        Err(Error::NothingRead(report)) => assert!(report.failure_count > 0),
        Err(error) => panic!("{error}"),
    }
});
