//! Bytes within the limits, and bytes as text. Errors are plain messages, to which callers add the file.

use crate::limits::{FILE_BYTES, check_memory};
use crate::{Error, Result};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use std::borrow::Cow;
use std::fs::File;
use std::io::{Cursor, Read};
use std::path::Path;

/// A file's bytes, unless there are more than `limit`.
pub(super) fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(|error| Error::file(path, error))?;
    gather(&file, length(&file), limit).map_err(|problem| Error::file(path, problem))
}

/// Zero for a pipe.
pub(super) fn length(file: &File) -> u64 {
    file.metadata().map_or(0, |metadata| metadata.len())
}

/// All of a stream that states its `size`. If it goes on, each doubling is checked before it is allocated.
pub(super) fn gather(mut stream: impl Read, size: u64, limit: u64) -> Result<Vec<u8>, String> {
    let (mut bytes, mut size) = (Vec::new(), size);
    loop {
        check_size(size.max(bytes.len() as u64), limit, 1.0)?;
        let room = size + 1 - bytes.len() as u64;
        bytes.reserve_exact(room as usize);
        if stream.by_ref().take(room).read_to_end(&mut bytes).map_err(|error| error.to_string())?
            < room as usize
        {
            return Ok(bytes);
        }
        size = (2 * size + (1 << 16)).min(limit).max(size + 1);
    }
}

/// Refuses contents of this `size` past the limit, or if there is no memory for so many `copies`.
pub(super) fn check_size(size: u64, limit: u64, copies: f64) -> Result<(), String> {
    if size > limit {
        return Err(format!("it holds {} MiB or more, past the limit of {} MiB", size >> 20, limit >> 20));
    }
    check_memory("reading it", copies * size as f64).map_err(|error| error.to_string())
}

/// A gzip file does not state its whole size, so that is counted before anything is allocated.
pub(super) fn gunzip(packed: &[u8]) -> Result<Vec<u8>, String> {
    let stream = || flate2::read::MultiGzDecoder::new(packed);
    let size = std::io::copy(&mut stream().take(FILE_BYTES + 1), &mut std::io::sink());
    gather(stream(), size.map_err(|error| format!("it cannot be unpacked: {error}"))?, FILE_BYTES)
}

pub(super) type Zip<'a> = zip::ZipArchive<Cursor<&'a [u8]>>;

/// A zip archive that states a size within the limit.
pub(super) fn unzip(bytes: &[u8]) -> Result<Zip<'_>, String> {
    let archive = Zip::new(Cursor::new(bytes))
        .map_err(|error| format!("it is damaged, or is not the archive that its name says: {error}"))?;
    let size = archive.decompressed_size().unwrap_or(0);
    check_size(size.try_into().unwrap_or(u64::MAX), FILE_BYTES, 0.0).map(|()| archive)
}

/// Text in the encoding that chardetng finds, or that a byte-order mark says, and its name unless it is Unicode.
pub(super) fn decode(mut bytes: Vec<u8>) -> (String, Option<&'static str>) {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // Numbers say nothing about an encoding, and would take the detector ten times as long as they take to read.
    // Some hundred words settle it.
    for word in foreign_words(&bytes).take(2000) {
        detector.feed(word, false);
    }
    detector.feed(&[], true);
    let (text, encoding, _) = detector.guess(None, Utf8Detection::Allow).decode(&bytes);
    let code_page = Some(encoding.name()).filter(|name| !name.starts_with("UTF"));
    match text {
        Cow::Owned(text) => (text, code_page),
        Cow::Borrowed(text) => {
            bytes.drain(..bytes.len() - text.len());
            (String::from_utf8(bytes).expect("what was borrowed is UTF-8"), None)
        }
    }
}

/// The words that are not ASCII, each with the byte that ends it.
fn foreign_words(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends_word = |byte: &u8| b",; \t\r\n".contains(byte);
    std::iter::from_fn(move || {
        let within = Some(encoding_rs::Encoding::ascii_valid_up_to(rest)).filter(|&at| at < rest.len())?;
        let start = rest[..within].iter().rposition(ends_word).map_or(0, |at| at + 1);
        let word = rest[start..].split_inclusive(ends_word).next()?;
        rest = &rest[start + word.len()..];
        Some(word)
    })
}
