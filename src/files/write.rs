//! Functions as the bytes of a file.

use super::arrays::numpy;
use super::{extension, write_together};
use crate::{Error, Result};
use ndarray::{ArrayRef, Dimension};
use rayon::prelude::*;
use std::io::Write;
use std::path::Path;

/// Writes functions, one along the first axis, in the format that the file's extension names.
pub fn write<D: Dimension>(path: impl AsRef<Path>, functions: &ArrayRef<f64, D>) -> Result<()> {
    write_together(&[(path.as_ref().into(), encode(path.as_ref(), functions, &[])?)])
}

/// The bytes of a `.npy`, `.npz`, `.csv`, `.tsv` or `.txt` file. Text has the columns of `labels` first.
pub fn encode<D: Dimension>(
    path: &Path,
    functions: &ArrayRef<f64, D>,
    labels: &[Vec<String>],
) -> Result<Vec<u8>> {
    let functions = functions.view().into_dyn();
    let delimiter = match (&*extension(path), functions.ndim()) {
        ("npy", _) => return Ok(numpy::encode(functions)),
        ("npz", _) => {
            return Ok(numpy::encode_archive(crate::store::Store::default().array("values", &functions)));
        }
        ("csv" | "tsv" | "txt", 0 | 3..) => {
            return Err(Error::file(path, "a text file holds only curves; write images and volumes as .npy"));
        }
        ("csv", _) => b',',
        ("tsv" | "txt", _) => b'\t',
        _ => {
            return Err(Error::file(
                path,
                "the extension names no format that can be written; use .csv, .tsv, .txt, .npy or .npz",
            ));
        }
    };
    let block = |first: usize| {
        let (mut writer, mut text) =
            (csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new()), Vec::new());
        for (row, function) in functions.outer_iter().enumerate().skip(first).take(256) {
            for label in labels.iter().filter_map(|column| column.get(row)) {
                writer.write_field(spreadsheet_safe(label))?;
            }
            for value in function {
                text.clear();
                write!(text, "{value:?}")?;
                writer.write_field(&text)?;
            }
            writer.write_record(None::<&[u8]>)?;
        }
        writer.into_inner().map_err(|error| error.into_error())
    };
    let blocks: std::io::Result<Vec<_>> =
        (0..functions.shape()[0]).into_par_iter().step_by(256).map(block).collect();
    Ok(blocks.expect("writing to memory cannot fail").concat())
}

/// Text that a spreadsheet will not run as a formula.
pub(crate) fn spreadsheet_safe(text: &str) -> String {
    let runs = text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
    if runs { format!("'{text}") } else { text.into() }
}
