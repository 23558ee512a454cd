//! NumPy's `.npy` and `.npz` formats.

use super::{CELLS, COMPLEX, Item, SPARSE, TEXT, choose};
use crate::files::bytes::{Zip, gather, unzip};
use crate::limits::{FILE_BYTES, check_memory};
use crate::store::{Entry, Store};
use ndarray::{ArrayD, ArrayViewD, IxDyn, ShapeBuilder};
use npyz::{DType, NpyFile, Order, TypeChar, WriterBuilder};
use std::io::{Cursor, Write};
use std::panic::catch_unwind;
use std::path::Path;

pub(in crate::files) const PYTORCH: &str =
    "this is a PyTorch file; save each tensor with numpy.save(name, tensor.detach().cpu().numpy())";

/// An array of any real type, order and endianness.
pub(in crate::files) fn array(bytes: &[u8]) -> Result<ArrayD<f64>, String> {
    numbers(entry(bytes)?)
}

fn numbers(entry: Entry) -> Result<ArrayD<f64>, String> {
    match entry {
        Entry::Numbers(array) => Ok(array),
        Entry::Text(_) => Err(format!("the array {TEXT}")),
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
        return Err(format!("the array {CELLS}"));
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
        (TypeChar::UnicodeStr | TypeChar::ByteStr, _) => return Err(format!("the array {TEXT}")),
        (TypeChar::Complex, _) => return Err(format!("the array {COMPLEX}")),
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
pub(in crate::files) fn encode(array: ArrayViewD<f64>) -> Vec<u8> {
    after(header(array.shape()), array)
}

/// What such a file has before its values.
pub(in crate::files) fn header(shape: &[usize]) -> Vec<u8> {
    let (shape, mut bytes) = (Vec::from_iter(shape.iter().map(|&length| length as u64)), Vec::new());
    let options = npyz::WriteOptions::<f64>::new().dtype(DType::Plain("<f8".parse().expect("a valid type")));
    drop(options.shape(&shape).writer(&mut bytes).begin_nd().expect("writing to memory cannot fail"));
    bytes
}

/// These `bytes`, and then the values of an array as such a file has them.
pub(in crate::files) fn after(mut bytes: Vec<u8>, array: ArrayViewD<f64>) -> Vec<u8> {
    let values = array.as_standard_layout();
    bytes.extend(values.as_slice().expect("standard layout").iter().flat_map(|value| value.to_le_bytes()));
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
pub(in crate::files) fn encode_archive(store: Store) -> Vec<u8> {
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
pub(in crate::files) struct Archive<'a>(Zip<'a>);

impl<'a> Archive<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, String> {
        unzip(bytes).map(Self)
    }

    pub fn names(&self) -> Vec<String> {
        self.0.file_names().filter_map(|name| Some(name.ok()?.strip_suffix(".npy")?.into())).collect()
    }

    /// The array that is named, or the only one.
    pub fn chosen(&mut self, path: &Path, name: Option<&str>) -> Result<ArrayD<f64>, String> {
        let names = self.names();
        let has = |name: &str| names.iter().any(|known| known == name);
        if self.0.file_names().flatten().any(|name| name.ends_with("/data.pkl")) {
            return Err(PYTORCH.into());
        } else if names.is_empty() {
            return Err("this archive holds no NumPy arrays and is no workbook; unpack it first".into());
        } else if has("format") && has("shape") && has("data") {
            return Err(format!("its matrix {SPARSE}"));
        }
        let items = names.into_iter().map(|name| Item { name, is_data: true, content: () });
        self.array(&choose(items.collect(), "array", path, name)?.name)
    }

    pub fn array(&mut self, name: &str) -> Result<ArrayD<f64>, String> {
        numbers(self.entry(name)?)
    }

    pub fn entry(&mut self, name: &str) -> Result<Entry, String> {
        let unread = |cause: &dyn std::fmt::Display| format!("the array `{name}` cannot be read: {cause}");
        let packed = self.0.by_name(&format!("{name}.npy")).map_err(|error| unread(&error))?;
        // Reading to the end checks the entry's checksum.
        let size = packed.size();
        entry(&gather(packed, size, size.min(FILE_BYTES)).map_err(|problem| unread(&problem))?)
    }
}
