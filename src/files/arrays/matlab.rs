//! MATLAB's format of versions 5 to 7: a header, and then elements that each state their type and length.
//!
//! The crates for it fail on a whole file for one variable that they do not know, and unpack without a limit.

use super::{CELLS, COMPLEX, Item, OBJECT, SPARSE, TEXT, choose};
use crate::files::bytes::{check_size, gather};
use crate::limits::FILE_BYTES;
use ndarray::{ArrayD, IxDyn, ShapeBuilder};
use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

const HEADER: usize = 128;
const COMPRESSED: u32 = 15;
const DAMAGED: &str =
    "not a MATLAB file of version 5 or later, or a damaged one; save it with save(file, '-v7')";

/// Structs within structs are followed this deep, which keeps a damaged file from filling the stack.
const DEPTH: usize = 16;

/// The elements in some bytes.
#[derive(Clone, Copy)]
struct Elements<'a> {
    rest: &'a [u8],
    is_big_endian: bool,
}

/// A real array's shape and the element with its values, or why a variable is not read.
type Variable<'a> = Item<Result<(Vec<usize>, Elements<'a>), &'static str>>;

pub(in crate::files) fn begins(bytes: &[u8]) -> bool {
    matches!(bytes.get(HEADER - 4..HEADER), Some(b"\x00\x01IM" | b"\x01\x00MI"))
}

/// The array that is named, or the only one. A struct's field is named as in `run.force`.
pub(in crate::files) fn array(bytes: &[u8], path: &Path, name: Option<&str>) -> Result<ArrayD<f64>, String> {
    if !begins(bytes) {
        return Err(DAMAGED.into());
    }
    let file = Elements { rest: &bytes[HEADER..], is_big_endian: bytes[HEADER - 2] == b'M' };
    let (unpacked, mut variables) = (file.unpacked()?, Vec::new());
    for rest in &unpacked {
        Elements { rest, ..file }.list(None, DEPTH, &mut variables).ok_or(DAMAGED)?;
    }
    let Item { name, content, .. } = choose(variables, "array", path, name)?;
    let (shape, mut values) = content.map_err(|reason| format!("`{name}` {reason}"))?;
    // Each value takes a byte at least, so a shape that the file cannot hold is found out below.
    let count =
        shape.iter().fold(1, |count: usize, &length| count.saturating_mul(length)).min(values.rest.len());
    check_size(count as u64, FILE_BYTES, 8.0)?;
    let array = values.numbers().and_then(|values| ArrayD::from_shape_vec(IxDyn(&shape).f(), values).ok());
    Ok(array.ok_or(DAMAGED)?)
}

impl<'a> Elements<'a> {
    fn word(&self, at: usize) -> Option<u32> {
        let bytes = *self.rest.get(at..)?.first_chunk()?;
        Some(if self.is_big_endian { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) })
    }

    /// The next element's type and content. One of at most four bytes shares a word with its length.
    fn next(&mut self) -> Option<(u32, Self)> {
        let (kind, start, length) = match self.word(0)? {
            kind @ ..0x10000 => (kind, 8, self.word(4)? as usize),
            both => (both & 0xffff, 4, both as usize >> 16),
        };
        let (content, end) = (self.rest.get(start..start + length)?, start + length);
        self.rest =
            self.rest.get(if kind == COMPRESSED { end } else { end.next_multiple_of(8) }..).unwrap_or(&[]);
        Some((kind, Self { rest: content, ..*self }))
    }

    /// The next element, of any numeric type.
    fn numbers(&mut self) -> Option<Vec<f64>> {
        let (kind, content) = self.next()?;
        macro_rules! of_type {
            ($($kind:literal: $number:ty),+) => {
                match kind {
                    $($kind => {
                        let read = if self.is_big_endian { <$number>::from_be_bytes } else { <$number>::from_le_bytes };
                        Some(content.rest.as_chunks().0.iter().map(|&bytes| read(bytes) as f64).collect())
                    })+
                    _ => None,
                }
            };
        }
        of_type!(1: i8, 2: u8, 3: i16, 4: u16, 5: i32, 6: u32, 7: f32, 9: f64, 12: i64, 13: u64)
    }

    /// The content of each variable. One that is compressed states its size first, and may grow only to that.
    fn unpacked(mut self) -> Result<Vec<Cow<'a, [u8]>>, String> {
        let (mut all, mut total) = (Vec::new(), 0);
        while self.rest.len() >= 8 {
            let (kind, content) = self.next().ok_or(DAMAGED)?;
            if kind != COMPRESSED {
                all.push(content.rest.into());
                continue;
            }
            let (mut stream, mut tag) = (flate2::read::ZlibDecoder::new(content.rest), [0; 8]);
            stream.read_exact(&mut tag).map_err(|_| DAMAGED)?;
            let size = u64::from(Elements { rest: &tag, ..self }.word(4).ok_or(DAMAGED)?);
            total += size;
            check_size(total, FILE_BYTES / 2, 1.0)?;
            all.push(gather(stream, size, size).map_err(|_| DAMAGED)?.into());
        }
        Ok(all)
    }

    /// Adds the variable with this content, and the fields that it has. A field has its name from outside.
    fn list(mut self, name: Option<String>, depth: usize, all: &mut Vec<Variable<'a>>) -> Option<()> {
        if self.rest.is_empty() {
            return Some(());
        }
        let flags = self.next()?.1.word(0)?;
        let (class, is_complex) = (flags & 0xff, flags & 0x800 != 0);
        // An object of class 17 has no shape.
        let shape = if class == 17 { Vec::new() } else { self.numbers()? };
        let (size, own) = (shape.iter().product::<f64>(), String::from_utf8_lossy(self.next()?.1.rest));
        let (name, mut inner) = (name.unwrap_or(own.into()), Vec::new());
        let (is_data, content) = match class {
            1 | 2 if depth > 0 => {
                let fields = if class == 2 { self.field_names()? } else { Vec::new() };
                let mut names = fields.iter().map(|field| format!("{name}.{field}"));
                while let Some((_, field)) = self.next() {
                    field.list(names.next().or(Some(name.clone())), depth - 1, &mut inner)?;
                }
                if class == 2 && size == 1.0 {
                    all.append(&mut inner);
                    (false, Err("is a struct; name one of its fields after a full stop"))
                } else {
                    (inner.iter().any(|item| item.is_data), Err(CELLS))
                }
            }
            4 => (false, Err(TEXT)),
            5 => (true, Err(SPARSE)),
            6..=15 if is_complex => (size > 1.0, Err(COMPLEX)),
            6..=15 => (size > 1.0, Ok((shape.iter().map(|&length| length as usize).collect(), self))),
            16 => (false, Err("is a function handle, and holds no numbers")),
            // After its name come those of its system of types and of its class.
            17 if self.next().and(self.next())?.1.rest == b"string" => (false, Err(TEXT)),
            _ => (true, Err(OBJECT)),
        };
        // MATLAB keeps the insides of objects in a variable without a name.
        all.extend((!name.is_empty()).then_some(Item { name, is_data, content }));
        Some(())
    }

    fn field_names(&mut self) -> Option<Vec<String>> {
        let length = self.next()?.1.word(0)?.max(1) as usize;
        let name = |padded| String::from_utf8_lossy(padded).trim_end_matches('\0').into();
        Some(self.next()?.1.rest.chunks(length).map(name).collect())
    }
}
