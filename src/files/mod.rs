//! Reading and writing: tables of numbers as people save them, study files and models.

mod data;
mod matlab;
mod model;
mod numpy;
mod pairing;
mod study;
mod text;
mod write;

pub use data::{Data, Decimal, Options, array_path, read};
pub use model::MODEL_VERSION;
pub use pairing::{align, read_groups};
pub use study::StudyFile;
pub(crate) use write::spreadsheet_safe;
pub use write::{encode, write, write_together};

use crate::{Error, Result};
use std::io::Read;
use std::path::Path;

/// A file's bytes, unless there are more than `limit`.
fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let too_large = || Error::file(path, format!("the file is larger than the limit of {} MiB", limit >> 20));
    let file = std::fs::File::open(path).map_err(|error| Error::file(path, error))?;
    let length = file.metadata().map_or(0, |metadata| metadata.len());
    if length > limit {
        return Err(too_large());
    }
    crate::limits::check_memory(&format!("reading {}", path.display()), 3.0 * length as f64)?;
    let mut bytes = Vec::with_capacity(length as usize);
    file.take(limit + 1).read_to_end(&mut bytes).map_err(|error| Error::file(path, error))?;
    if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(bytes) }
}

/// UTF-8, or what a byte-order mark says.
fn decode(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A file's extension in lower case.
fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
