//! Builders of archives, from `(name, bytes)` entries.

use std::io::{Cursor, Seek, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

pub type Entry = (String, Vec<u8>);
pub type Entries = [Entry];

pub fn entry(name: &str, bytes: impl AsRef<[u8]>) -> (String, Vec<u8>) {
    (name.to_owned(), bytes.as_ref().to_vec())
}

pub fn stored() -> SimpleFileOptions {
    SimpleFileOptions::default().compression_method(CompressionMethod::Stored)
}

pub fn deflated() -> SimpleFileOptions {
    SimpleFileOptions::default().compression_method(CompressionMethod::Deflated)
}

fn fill<W: Write + Seek>(mut zip: ZipWriter<W>, entries: &Entries, options: SimpleFileOptions) -> W {
    for (name, bytes) in entries {
        zip.start_file(name, options).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap()
}

pub fn zip_with(entries: &Entries, options: SimpleFileOptions) -> Vec<u8> {
    fill(ZipWriter::new(Cursor::new(Vec::new())), entries, options).into_inner()
}

pub fn zip(entries: &Entries) -> Vec<u8> {
    zip_with(entries, deflated())
}

/// A zip written as a stream, whose sizes and checksums follow each entry in a data descriptor.
pub fn streamed_zip(entries: &Entries, options: SimpleFileOptions) -> Vec<u8> {
    fill(ZipWriter::new_stream(Vec::new()), entries, options).into_inner()
}

pub fn tar(entries: &Entries) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, bytes) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, name, &bytes[..]).unwrap();
    }
    tar.into_inner().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(bytes).unwrap();
    gzip.finish().unwrap()
}

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}
