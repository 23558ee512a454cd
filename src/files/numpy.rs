//! NumPy's `.npy` and `.npz` formats. Errors are plain messages, to which callers add the file.

use crate::limits::{FILE_BYTES, check_memory};
use crate::store::{Entry, Store};
use ndarray::{ArrayD, ArrayViewD, IxDyn, ShapeBuilder};
use npyz::{DType, NpyFile, Order, TypeChar, WriterBuilder};
use std::io::{Cursor, Read, Write};
use std::panic::catch_unwind;

/// An array of any real type, order and endianness.
pub(super) fn array(bytes: &[u8]) -> Result<ArrayD<f64>, String> {
    numbers(entry(bytes)?)
}

fn numbers(entry: Entry) -> Result<ArrayD<f64>, String> {
    match entry {
        Entry::Numbers(array) => Ok(array),
        Entry::Text(_) => Err("the array holds text, and no numbers".into()),
    }
}

/// The same, or a single string.
fn entry(bytes: &[u8]) -> Result<Entry, String> {
    let damaged = |cause: &dyn std::fmt::Display| format!("not a valid .npy array: {cause}");
    // From version 2 on, the header's own length has four bytes, and is allocated as it is stated.
    if bytes.get(6).is_some_and(|&version| version > 1) && bytes.get(10..12) != Some(&[0, 0]) {
        return Err(damaged(&"its header is too long"));
    }
    // With overflow checks on, the parser panics at a shape whose product is too large.
    let file = catch_unwind(|| NpyFile::new(bytes)).map_err(|_| damaged(&"its shape is impossible"))?;
    let file = file.map_err(|error| damaged(&error))?;
    let DType::Plain(kind) = file.dtype() else {
        return Err("the array has named fields; save a plain array of numbers".into());
    };
    let (shape, fortran): (Vec<usize>, _) =
        (file.shape().iter().map(|&length| length as usize).collect(), file.order() == Order::Fortran);
    let count = shape.iter().map(|&length| length as f64).product::<f64>();
    let size = kind.num_bytes().unwrap_or(0);
    if count * size as f64 > bytes.len() as f64 {
        return Err(damaged(&format!(
            "it states the shape {shape:?}, but has only {} bytes; it may be cut short",
            bytes.len()
        )));
    }
    check_memory("this array", 8.0 * count).map_err(|error| error.to_string())?;
    fn values<T: npyz::Deserialize>(
        file: NpyFile<&[u8]>,
        convert: impl Fn(T) -> f64,
    ) -> std::io::Result<Vec<f64>> {
        Ok(file.into_vec::<T>()?.into_iter().map(convert).collect())
    }
    let values = match (kind.type_char(), size) {
        (TypeChar::Float, 8) => file.into_vec(),
        (TypeChar::Float, 4) => values::<f32>(file, f64::from),
        (TypeChar::Float, 2) => values::<npyz::half::f16>(file, f64::from),
        (TypeChar::Int, 1) => values::<i8>(file, f64::from),
        (TypeChar::Int, 2) => values::<i16>(file, f64::from),
        (TypeChar::Int, 4) => values::<i32>(file, f64::from),
        (TypeChar::Int, 8) => values::<i64>(file, |value| value as f64),
        (TypeChar::Uint, 1) => values::<u8>(file, f64::from),
        (TypeChar::Uint, 2) => values::<u16>(file, f64::from),
        (TypeChar::Uint, 4) => values::<u32>(file, f64::from),
        (TypeChar::Uint, 8) => values::<u64>(file, |value| value as f64),
        (TypeChar::Bool, _) => values::<bool>(file, f64::from),
        (TypeChar::UnicodeStr, _) if shape.is_empty() => {
            return file
                .into_vec()
                .map(|texts: Vec<String>| Entry::Text(texts.concat()))
                .map_err(|error| damaged(&error));
        }
        (TypeChar::Complex, _) => {
            return Err("the array is complex; save its real and imaginary parts as real arrays".into());
        }
        _ => {
            return Err(format!(
                "the array's type is {kind}, which is not read; save it with .astype(float)"
            ));
        }
    };
    ArrayD::from_shape_vec(IxDyn(&shape).set_f(fortran), values.map_err(|error| damaged(&error))?)
        .map(Entry::Numbers)
        .map_err(|error| damaged(&error))
}

/// An array as a `.npy` file of little-endian doubles.
pub(super) fn encode(array: ArrayViewD<f64>) -> Vec<u8> {
    let shape: Vec<u64> = array.shape().iter().map(|&length| length as u64).collect();
    let mut bytes = Vec::with_capacity(128 + 8 * array.len());
    let writer = npyz::WriteOptions::new().default_dtype().shape(&shape).writer(&mut bytes).begin_nd();
    let values = array.as_standard_layout();
    let written =
        writer.and_then(|mut writer| writer.extend(values.iter().copied()).and_then(|()| writer.finish()));
    written.expect("writing to memory cannot fail");
    bytes
}

/// A string as a `.npy` file without axes.
fn encode_text(text: &str) -> Vec<u8> {
    let (kind, mut bytes) = (format!("<U{}", text.chars().count().max(1)), Vec::new());
    let options = npyz::WriteOptions::<str>::new().dtype(DType::Plain(kind.parse().expect("a valid type")));
    let writer = options.shape(&[]).writer(&mut bytes).begin_nd();
    writer
        .and_then(|mut writer| writer.push(text).and_then(|()| writer.finish()))
        .expect("writing to memory cannot fail");
    bytes
}

/// Named arrays as a `.npz` file.
pub(super) fn encode_archive(store: Store) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, entry) in store.0 {
        let bytes = match entry {
            Entry::Numbers(array) => encode(array.view()),
            Entry::Text(text) => encode_text(&text),
        };
        let options = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored)
            .large_file(bytes.len() >> 31 > 0);
        archive.start_file(format!("{name}.npy"), options).expect("distinct names");
        archive.write_all(&bytes).expect("writing to memory cannot fail");
    }
    archive.finish().expect("writing to memory cannot fail").into_inner()
}

/// An open `.npz` file.
pub(super) struct Archive<'a>(zip::ZipArchive<Cursor<&'a [u8]>>);

impl<'a> Archive<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, String> {
        let archive = zip::ZipArchive::new(Cursor::new(bytes))
            .map_err(|error| format!("not a valid .npz file, or a damaged one: {error}"))?;
        match archive.decompressed_size() {
            Some(size) if size > FILE_BYTES.into() => {
                Err(format!("it unpacks to {} MiB, past the limit of {} MiB", size >> 20, FILE_BYTES >> 20))
            }
            _ => Ok(Self(archive)),
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.0.file_names().filter_map(|name| Some(name.ok()?.strip_suffix(".npy")?.into())).collect()
    }

    pub fn array(&mut self, name: &str) -> Result<ArrayD<f64>, String> {
        numbers(self.entry(name)?)
    }

    pub fn entry(&mut self, name: &str) -> Result<Entry, String> {
        let damaged =
            |cause: &dyn std::fmt::Display| format!("the array `{name}` is missing or damaged: {cause}");
        let entry = self.0.by_name(&format!("{name}.npy")).map_err(|error| damaged(&error))?;
        let size = entry.size();
        if size > FILE_BYTES {
            return Err(format!(
                "the array `{name}` unpacks to {} MiB, past the limit of {} MiB",
                size >> 20,
                FILE_BYTES >> 20
            ));
        }
        check_memory(&format!("the array `{name}`"), 2.0 * size as f64).map_err(|error| error.to_string())?;
        // Reading to the end checks the entry's checksum.
        let mut bytes = Vec::with_capacity(size as usize);
        entry.take(size + 1).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
        if bytes.len() as u64 > size {
            Err(damaged(&"it is longer than it states"))
        } else {
            self::entry(&bytes)
        }
    }
}
