//! MATLAB's version 5 `.mat` format. Errors are plain messages, to which callers add the file.

use crate::limits::{FILE_BYTES, check_memory};
use matfile::{MatFile, NumericData};
use ndarray::{ArrayD, IxDyn, ShapeBuilder};
use std::io::Read;
use std::panic::catch_unwind;

const HEADER: usize = 128;
const COMPRESSED: u32 = 15;
const DAMAGED: &str = "not a MATLAB version 5 file, or a damaged one";

/// The array that `choose` picks from the names of the numeric ones.
pub(super) fn array(
    bytes: &[u8],
    choose: impl FnOnce(Vec<String>) -> Result<String, String>,
) -> Result<ArrayD<f64>, String> {
    if bytes.starts_with(b"MATLAB 7.3") {
        return Err("this is MATLAB's HDF5 format; save it again with save(file, '-v7')".into());
    }
    let plain = unpack(bytes)?;
    // With overflow checks on, the parser panics at a shape whose product is too large.
    let file = catch_unwind(|| MatFile::parse(&plain[..]).ok()).ok().flatten().ok_or(DAMAGED)?;
    let name = choose(file.arrays().iter().map(|array| array.name().into()).collect())?;
    let array = file.find_by_name(&name).ok_or(DAMAGED)?;
    macro_rules! real {
        ($($kind:ident),+) => {
            match array.data() {
                $(NumericData::$kind { real, imag: None } => real.iter().map(|&value| value as f64).collect(),)+
                NumericData::Double { real, imag: None } => real.clone(),
                _ => return Err(format!("`{name}` is complex; save its real and imaginary parts as real arrays")),
            }
        };
    }
    let values = real!(Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64, Single);
    ArrayD::from_shape_vec(IxDyn(array.size()).f(), values).map_err(|_| DAMAGED.into())
}

/// The same file without compression. The parser would unpack without a limit; here each element may grow
/// only to the size that it states, and that is checked first.
fn unpack(bytes: &[u8]) -> Result<Vec<u8>, String> {
    let (header, mut rest) = bytes.split_at_checked(HEADER).ok_or(DAMAGED)?;
    let word = if header.ends_with(b"IM") { u32::from_le_bytes } else { u32::from_be_bytes };
    let tag = |tag: &[u8; 8]| {
        (word([tag[0], tag[1], tag[2], tag[3]]), word([tag[4], tag[5], tag[6], tag[7]]) as usize)
    };
    let mut plain = header.to_vec();
    while let Some((kind, length)) = rest.first_chunk().map(tag) {
        let (element, after) = rest.split_at_checked(8 + length).ok_or(DAMAGED)?;
        if kind == COMPRESSED {
            let (mut stream, mut inner) = (flate2::read::ZlibDecoder::new(&element[8..]), [0; 8]);
            stream.read_exact(&mut inner).map_err(|_| DAMAGED)?;
            let (kind, length) = tag(&inner);
            let size = (plain.len() + length) as u64;
            if size > FILE_BYTES / 2 {
                return Err(format!(
                    "it unpacks to {} MiB or more, past the limit of {} MiB",
                    size >> 20,
                    FILE_BYTES >> 21
                ));
            }
            check_memory("unpacking it", 5.0 * size as f64).map_err(|error| error.to_string())?;
            plain.extend(inner);
            let read = stream.take(length as u64 + 1).read_to_end(&mut plain).map_err(|_| DAMAGED)?;
            if kind == COMPRESSED || read != length {
                return Err(DAMAGED.into());
            }
        } else {
            plain.extend(element);
        }
        rest = after;
    }
    Ok(plain)
}
