//! One reader for every file of numbers.

use super::{decode, extension, matlab, numpy, read_bytes, text};
use crate::{Error, Result, limits};
use ndarray::{ArrayD, Axis};
use std::path::{Path, PathBuf};

/// The mark between a number's whole part and its fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decimal {
    /// 1.5, and 1,234.5.
    Point,
    /// 1,5, and 1.234,5.
    Comma,
}

/// What a file cannot say for itself. The default works it out, and refuses to guess where it is ambiguous.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Options {
    /// Each function is a column, and not a row.
    pub columns: bool,
    /// Whether a first function of numbers is really the grid's points.
    pub header: Option<bool>,
    /// Whether the first number of each function is really its label.
    pub labels: Option<bool>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
}

/// The functions in a file. Its `Display` form says what was read.
#[derive(Debug, Clone, PartialEq)]
pub struct Data {
    /// The file.
    pub path: PathBuf,
    /// One function along the first axis, with NaN in the gaps.
    pub values: ArrayD<f64>,
    /// Whether there was a header.
    pub header: bool,
    /// The points of the grid, if the header was numeric.
    pub grid: Option<Vec<f64>>,
    /// Each function's label.
    pub labels: Option<Vec<String>>,
    /// Rows of nothing but separators were skipped. For each, the number of functions above it.
    pub empty_rows: Vec<usize>,
}

/// Reads text, `.npy`, `.npz` or `.mat`. `FILE:NAME` picks one of several arrays.
pub fn read(path: impl AsRef<Path>) -> Result<Data> {
    Options::default().read(path)
}

/// Splits `FILE:NAME` into the file and the array's name.
pub fn array_path(path: &Path) -> (&Path, Option<&str>) {
    match path.to_str().and_then(|text| text.rsplit_once(':')) {
        Some((file, name)) if matches!(&*extension(Path::new(file)), "npz" | "mat") => {
            (Path::new(file), Some(name))
        }
        _ => (path, None),
    }
}

impl Options {
    /// Like [`read`], under these options.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Data> {
        let (path, name) = array_path(path.as_ref());
        let bytes = read_bytes(path, limits::FILE_BYTES)?;
        let values = match &*extension(path) {
            "npy" => numpy::array(&bytes),
            "npz" => numpy::Archive::open(&bytes)
                .and_then(|mut archive| archive.array(&choose(archive.names(), name, path)?)),
            "mat" => matlab::array(&bytes, |names| choose(names, name, path)),
            _ => return text::read(&decode(&bytes), path, self),
        };
        let mut values = values.map_err(|problem| Error::file(path, problem))?;
        if values.ndim() == 0 || values.is_empty() {
            return Err(Error::file(
                path,
                format!("the array has the shape {:?}, so it holds no functions", values.shape()),
            ));
        }
        if let Some(at) = values.iter().position(|value| value.is_infinite()) {
            let width = values.len() / values.shape()[0];
            return Err(Error::file(
                path,
                format!(
                    "row {}, value {} is infinite; mark a missing value as NaN",
                    at / width + 1,
                    at % width + 1
                ),
            ));
        }
        if self.columns {
            let last = values.ndim() - 1;
            values = values.permuted_axes(std::iter::once(last).chain(0..last).collect::<Vec<_>>());
        }
        Ok(Data {
            path: path.into(),
            values,
            header: false,
            grid: None,
            labels: None,
            empty_rows: Vec::new(),
        })
    }
}

/// The array that is named, or the only one.
fn choose(names: Vec<String>, wanted: Option<&str>, path: &Path) -> Result<String, String> {
    match (wanted, &names[..]) {
        (Some(name), _) if names.iter().any(|known| known == name) => Ok(name.into()),
        (None, [only]) => Ok(only.clone()),
        (_, []) => Err("it holds no numeric arrays; structs, cells and sparse matrices are not read".into()),
        (Some(name), _) => Err(format!("it has no array named `{name}`; it holds {}", names.join(", "))),
        (None, [first, ..]) => Err(format!(
            "it holds several arrays: {}. Name one, as in {}:{first}",
            names.join(", "),
            path.display()
        )),
    }
}

impl Data {
    /// The number of functions.
    pub fn count(&self) -> usize {
        self.values.len_of(Axis(0))
    }

    /// The number of missing values.
    pub fn gaps(&self) -> usize {
        self.values.iter().filter(|value| value.is_nan()).count()
    }
}

impl std::fmt::Display for Data {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (count, shape) = (self.count(), &self.values.shape()[1..]);
        let plural = |count: usize| if count == 1 { "" } else { "s" };
        let sizes = shape.iter().map(ToString::to_string).collect::<Vec<_>>().join(" × ");
        match shape {
            [] | [1] => write!(f, "{count} single value{}", plural(count))?,
            [_] => write!(f, "{count} curve{} of {sizes} points", plural(count))?,
            [_, _] => write!(f, "{count} image{} of {sizes} points", plural(count))?,
            _ => write!(f, "{count} volume{} of {sizes} points", plural(count))?,
        }
        match &self.grid {
            Some(grid) => {
                let uneven = if grid.len() > 2 && !text::is_even(grid.into()) {
                    ", uneven but taken as even"
                } else {
                    ""
                };
                write!(f, "; header (grid from {} to {}{uneven})", grid[0], grid[grid.len() - 1])?
            }
            None if self.header => write!(f, "; header")?,
            None => {}
        }
        if self.labels.is_some() {
            write!(f, "; labels")?;
        }
        let skipped = self.empty_rows.iter().filter(|&&above| above < count).count();
        if skipped > 0 {
            write!(f, "; skipped {skipped} empty row{}", plural(skipped))?;
        }
        let gapped =
            self.values.outer_iter().filter(|function| function.iter().any(|value| value.is_nan())).count();
        if gapped > 0 {
            write!(f, "; {} gap{} in {gapped} of them", self.gaps(), plural(self.gaps()))?;
        }
        Ok(())
    }
}
