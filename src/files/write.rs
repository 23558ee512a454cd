//! Writing files so that a failure leaves the earlier ones whole.

use super::{extension, numpy};
use crate::{Error, Result};
use ndarray::{ArrayRef, Dimension};
use rayon::prelude::*;
use std::io::Write;
use std::path::{Path, PathBuf};

/// Writes all the files or none. Each goes to a temporary file beside its place, and only when all are complete
/// are they renamed, in order.
pub fn write_together(files: &[(PathBuf, Vec<u8>)]) -> Result<()> {
    let stage = |(path, bytes): &(PathBuf, Vec<u8>)| {
        if path.is_dir() {
            return Err(std::io::ErrorKind::IsADirectory.into());
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let create = |path: &Path| std::fs::File::create_new(path);
        let mut file = tempfile::Builder::new().prefix(".oplearn-partial-").make_in(folder, create)?;
        file.write_all(bytes)?;
        // A report can be made again in seconds; a model should survive a power cut too.
        if extension(path) == "npz" {
            file.as_file().sync_all()?;
        }
        Ok::<_, std::io::Error>(file.into_temp_path())
    };
    let failed =
        |path: &Path, error: std::io::Error| Error::file(path, format!("cannot be written: {error}"));
    let staged = files
        .iter()
        .map(|file| stage(file).map_err(|error| failed(&file.0, error)))
        .collect::<Result<Vec<_>>>()?;
    staged
        .into_iter()
        .zip(files)
        .try_for_each(|(file, (path, _))| file.persist(path).map_err(|error| failed(path, error.error)))
}

/// Writes functions, one along the first axis, in the format that the file's extension names.
pub fn write<D: Dimension>(path: impl AsRef<Path>, functions: &ArrayRef<f64, D>) -> Result<()> {
    write_together(&[(path.as_ref().into(), encode(path.as_ref(), functions, None)?)])
}

/// The bytes of a `.npy`, `.npz`, `.csv`, `.tsv` or `.txt` file. Text has each function's label first, if
/// there are any.
pub fn encode<D: Dimension>(
    path: &Path,
    functions: &ArrayRef<f64, D>,
    labels: Option<&[String]>,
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
            labels
                .and_then(|labels| labels.get(row))
                .map_or(Ok(()), |label| writer.write_field(spreadsheet_safe(label)))?;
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
