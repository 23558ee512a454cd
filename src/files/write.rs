//! Functions as the bytes of a file.

use super::arrays::numpy;
use super::{extension, write_together};
use crate::store::Store;
use crate::{Error, Result};
use ndarray::{ArrayRef, ArrayViewD, Axis, CowArray, Dimension};
use rayon::prelude::*;
use std::io::Write;
use std::ops::Range;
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
    encode_channels(path, &[("values", functions.view().into_dyn())], labels, 1)
}

/// The same for named channels. A `.npz` file has an array for each, and text has them side by side. So has a `.npy` file,
/// unless they have one shape: then this `axis` counts them, from 0, or from −1 at the end.
pub fn encode_channels(
    path: &Path,
    channels: &[(&str, ArrayViewD<f64>)],
    labels: &[Vec<String>],
    axis: isize,
) -> Result<Vec<u8>> {
    Block::whole(channels[0].1.shape().first().copied().unwrap_or(0)).encode(path, channels, labels, axis)
}

/// Whether a file of so many `channels` can be written a block of functions at a time.
pub fn takes_blocks(path: &Path, channels: usize, axis: isize) -> bool {
    match Format::of(path) {
        Ok(Format::Text(_)) => true,
        Ok(Format::Array) => channels == 1 || axis == 1 || axis == -1,
        _ => false,
    }
}

/// Some consecutive functions among those of a file.
#[derive(Debug, Clone)]
pub struct Block {
    /// Their places.
    pub rows: Range<usize>,
    /// How many the file has.
    pub count: usize,
}

impl Block {
    /// All of so many.
    pub fn whole(count: usize) -> Self {
        Self { rows: 0..count, count }
    }

    /// Their part of the bytes of [`encode_channels`]. The `labels` are those of the whole file.
    pub fn encode(
        &self,
        path: &Path,
        channels: &[(&str, ArrayViewD<f64>)],
        labels: &[Vec<String>],
        axis: isize,
    ) -> Result<Vec<u8>> {
        let (format, views) = (Format::of(path)?, Vec::from_iter(channels.iter().map(|own| own.1.view())));
        let (are_curves, axes) =
            (views.iter().all(|own| (1..=2).contains(&own.ndim())), views[0].ndim() as isize + 1);
        let all: CowArray<f64, _> = match (format, &views[..]) {
            (Format::Archive, [only]) => {
                return Ok(numpy::encode_archive(Store::default().array("values", only)));
            }
            (Format::Archive, _) => {
                return Ok(numpy::encode_archive(
                    channels.iter().fold(Store::default(), |all, (name, own)| all.array(name, own)),
                ));
            }
            (Format::Text(_), _) if !are_curves => {
                return Err(Error::file(
                    path,
                    "a text file holds only curves; write images and volumes as .npy",
                ));
            }
            (_, [only]) => only.view().into(),
            (Format::Array, _)
                if let Ok(stack) = ndarray::stack(Axis(axis.rem_euclid(axes) as usize), &views) =>
            {
                stack.into()
            }
            _ => ndarray::concatenate(Axis(1), &views)
                .ok()
                .filter(|_| are_curves)
                .ok_or_else(|| {
                    Error::file(
                        path,
                        "the outputs have different shapes; write them as .npz, or one at a time",
                    )
                })?
                .into(),
        };
        Ok(match format {
            Format::Text(delimiter) => {
                let own = |column: &Vec<String>| {
                    column.iter().skip(self.rows.start).take(self.rows.len()).cloned().collect()
                };
                encode_table(delimiter, &[], &Vec::from_iter(labels.iter().map(own)), all.view())
            }
            _ if self.rows.len() == self.count => numpy::encode(all.view()),
            _ if self.rows.start == 0 => {
                numpy::after(numpy::header(&[&[self.count], &all.shape()[1..]].concat()), all.view())
            }
            _ => numpy::after(Vec::new(), all.view()),
        })
    }
}

/// What a file's extension asks for.
#[derive(Clone, Copy)]
pub(super) enum Format {
    Array,
    Archive,
    /// With its delimiter.
    Text(u8),
}

impl Format {
    pub fn of(path: &Path) -> Result<Self> {
        match &*extension(path) {
            "npy" => Ok(Self::Array),
            "npz" => Ok(Self::Archive),
            "csv" => Ok(Self::Text(b',')),
            "tsv" | "txt" => Ok(Self::Text(b'\t')),
            _ => Err(Error::file(
                path,
                "the extension names no format that can be written; use .csv, .tsv, .txt, .npy or .npz",
            )),
        }
    }
}

/// A row of text for each function, after its `labels`, and under the `header` if that has any names.
pub(super) fn encode_table(
    delimiter: u8,
    header: &[String],
    labels: &[Vec<String>],
    functions: ArrayViewD<f64>,
) -> Vec<u8> {
    let block = |first: usize| {
        let (mut writer, mut text) =
            (csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new()), Vec::new());
        if first == 0 && !header.is_empty() {
            writer.write_record(header.iter().map(|name| spreadsheet_safe(name)))?;
        }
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
    blocks.expect("writing to memory cannot fail").concat()
}

/// Text that a spreadsheet will not run as a formula.
pub(crate) fn spreadsheet_safe(text: &str) -> String {
    let runs = text.trim_start().starts_with(['=', '+', '-', '@']) && text.parse::<f64>().is_err();
    if runs { format!("'{text}") } else { text.into() }
}
