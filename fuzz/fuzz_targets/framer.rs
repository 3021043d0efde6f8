//! Frames any bytes. Frames must come in order, and a valid array must give exactly its elements.
#![no_main]

use chatmill_pipeline::Limits;
use chatmill_pipeline::frame::{Buffers, Frame, Framer, Window};
use serde_json::value::RawValue;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let frame = |limits| -> Vec<Frame> {
        Framer::new(Window::of_stream(&mut &bytes[..], Buffers::of_len(1 + bytes.len() % 200)), limits).collect()
    };
    let frames = frame(Limits::default());
    for frames in [&frames, &frame(Limits { record_bytes: 100, json_depth: 4, ..Limits::default() })] {
        let mut end = 0;
        for frame in frames {
            assert!(frame.offset >= end);
            end = frame.offset + frame.len;
            let covered = &bytes[frame.offset as usize..end as usize];
            assert!(frame.damage.is_some() || frame.bytes.as_ref() == covered);
        }
    }
    // A list inside the list is opened if it holds chats.
    let is_flat = |elements: &Vec<&RawValue>| elements.iter().all(|element| !element.get().starts_with('['));
    if let Some(elements) = serde_json::from_slice(bytes).ok().filter(is_flat) {
        assert!(frames.iter().all(|frame| frame.damage.is_none()));
        assert!(
            frames.iter().map(|frame| frame.bytes.as_ref()).eq(elements.iter().map(|element| element.get().as_bytes()))
        );
    }
});
