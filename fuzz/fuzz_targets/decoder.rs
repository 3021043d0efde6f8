//! Decodes any bytes as one record of the source that `FORMAT` names, or else of the one that they look like.
//! Whatever comes out must be a well-formed chat that merging with itself leaves alone.
#![no_main]

use std::sync::LazyLock;

use chatmill_formats::{Context, Item, READERS, Record, detect, merge};
use chatmill_store::Preparer;

static FORMAT: LazyLock<Option<String>> = LazyLock::new(|| std::env::var("FORMAT").ok());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let source = FORMAT.as_deref().or_else(|| Some(detect(bytes)?.name()));
    let record = Record::new(bytes);
    for reader in READERS.iter().filter(|reader| Some(reader.name()) == source) {
        let Ok(Item::Chat(chat)) = record.decode(*reader, &mut Context::default()) else { continue };
        assert!(chat.current_len <= chat.messages.len());
        for (index, message) in chat.messages.iter().enumerate() {
            assert!(message.parent.is_none_or(|parent| parent < index));
            assert!(index >= chat.current_len || message.parent == index.checked_sub(1));
        }
        Preparer::default().prepare(&chat);
        let mut merged = chat.clone();
        merge(&mut merged, chat.clone());
        assert!(merged.transcript().eq(chat.transcript()));
    }
});
