//! Each step of an import on its own, and then the whole of it and search, on 20 MB of generated chats.

mod support;

use std::hint::black_box;
use std::io::Write;

use chatmill::{ChatCounts, Import, ImportMode, Input, Limits, Page, Search, Store};
use chatmill_formats::{Chat, Context, Item, Record, detect};
use chatmill_pipeline::frame::{Buffers, Frame, Framer, Window};
use chatmill_store::{Prepared, Preparer};
use criterion::{BatchSize, Criterion, Throughput};

use crate::support::{FORMATS, Generator};

const BYTES: u64 = 20_000_000;

fn frames(json: &[u8]) -> Vec<Frame> {
    Framer::new(Window::of_stream(&mut &json[..], Buffers::default()), Limits::default()).collect()
}

fn empty_store() -> (Store, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    (Store::open(folder.path().join("chats.db")).unwrap(), folder)
}

fn steps(criterion: &mut Criterion, format: &'static str) {
    let mut generator = Generator::new(format, 1);
    let mut json = Vec::new();
    generator.write_array(&mut json, usize::MAX, &mut { BYTES }).unwrap();
    let mut group = criterion.benchmark_group(format);
    group.throughput(Throughput::BytesDecimal(json.len() as u64)).sample_size(10);

    let mut deflater = flate2::write::DeflateEncoder::new(Vec::new(), flate2::Compression::default());
    deflater.write_all(&json).unwrap();
    let deflated = deflater.finish().unwrap();
    group.bench_function("inflate", |bencher| {
        let inflater = || sirocco::inflate::Reader::new(sirocco::Format::Deflate, &deflated[..]);
        bencher.iter(|| std::io::copy(&mut inflater(), &mut std::io::sink()).unwrap());
    });
    group.bench_function("frame", |bencher| {
        bencher.iter(|| Framer::new(Window::of_stream(&mut &json[..], Buffers::default()), Limits::default()).count());
    });

    let frames = frames(&json);
    let reader = detect(frames[0].bytes.as_ref()).unwrap();
    let records: Vec<Record<'_>> = frames.iter().map(|frame| Record::new(frame.bytes.as_ref())).collect();
    let decoded = || {
        records.iter().map(|record| match record.decode(reader, &mut Context::default()) {
            Ok(Item::Chat(chat)) => chat,
            other => panic!("not a chat: {other:?}"),
        })
    };
    group.bench_function("decode", |bencher| bencher.iter(|| decoded().for_each(|chat| drop(black_box(chat)))));

    let (chats, mut preparer): (Vec<Chat<'_>>, _) = (decoded().collect(), Preparer::default());
    group.bench_function("prepare", |bencher| {
        bencher.iter(|| chats.iter().for_each(|chat| drop(black_box(preparer.prepare(chat)))))
    });

    let prepared: Vec<Prepared> = chats.iter().map(|chat| preparer.prepare(chat)).collect();
    group.bench_function("write", |bencher| {
        let write = |(store, _): &mut (Store, _)| {
            let mut writer = store.import_writer(&[], ImportMode::default(), || false).unwrap();
            prepared.iter().for_each(|chat| _ = writer.put_chat(chat, 1).unwrap());
            writer.finish(&ChatCounts::default(), true, true).unwrap()
        };
        bencher.iter_batched_ref(empty_store, write, BatchSize::PerIteration);
    });

    let (store, folder) = empty_store();
    let zip = folder.path().join("export.zip");
    generator.write_export(&zip, BYTES).unwrap();
    let import = |store: &Store| Import::new([Input::path(&zip)]).run(store).unwrap();
    group.bench_function("import", |bencher| {
        bencher.iter_batched_ref(empty_store, |(store, _)| import(store), BatchSize::PerIteration)
    });
    import(&store);
    group.bench_function("import again", |bencher| bencher.iter(|| import(&store)));
    for (name, query) in
        [("search a rare word", "zuvalopi"), ("search a phrase", "\"use that\""), ("search the commonest word", "the")]
    {
        let search = Search { query: query.to_owned(), ..Search::default() };
        group.bench_function(name, |bencher| bencher.iter(|| store.search(&search, Page::first(20)).unwrap()));
    }
    group.finish();
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    FORMATS.into_iter().for_each(|format| steps(&mut criterion, format));
    criterion.final_summary();
}
