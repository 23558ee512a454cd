//! A user's functions, checked, with their gaps filled, and in units of their own spread.

use super::Grids;
use crate::Result;
use crate::error::ensure;
use ndarray::{Array1, Array2, ArrayRef, ArrayViewMut1, Axis, Dimension, Zip};

/// The mean function and the typical distance from it, which carry data to and from standard units.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Units {
    pub mean: Array1<f64>,
    pub scale: f64,
}

impl Units {
    fn of(functions: &Array2<f64>, what: &str) -> Result<Self> {
        // Sums are taken from a measured value, so that a constant column comes out exactly constant.
        let mut origin = Array1::from_elem(functions.ncols(), f64::NAN);
        let (mut sums, mut counts) = (Array1::<f64>::zeros(origin.len()), Array1::<f64>::zeros(origin.len()));
        let mut largest = 0.0f64;
        for row in functions.rows() {
            Zip::from(row).and(&mut origin).and(&mut sums).and(&mut counts).for_each(
                |&value, origin, sum, count| {
                    if !value.is_nan() {
                        *origin = if origin.is_nan() { value } else { *origin };
                        (*sum, *count, largest) =
                            (*sum + (value - *origin), *count + 1.0, largest.max((value - *origin).abs()));
                    }
                },
            );
        }
        if let Some(point) = counts.iter().position(|&count| count == 0.0) {
            return Err(crate::Error::Data(format!(
                "point {} of the {what} is missing in every function; remove that column",
                point + 1
            )));
        }
        ensure!(largest > 0.0, "all the {what} are the same function, so there is nothing to learn from");
        ensure!(
            (1e-150..1e150).contains(&largest),
            "the {what} vary by {largest:e}; rescale them to between 1e-150 and 1e150"
        );
        let mean = origin + sums / &counts;
        let square = |row: ndarray::ArrayView1<f64>| {
            row.iter().zip(&mean).map(|(value, mean)| (value - mean).powi(2).max(0.0)).sum::<f64>()
        };
        let scale = (functions.rows().into_iter().map(square).sum::<f64>() / counts.sum()).sqrt();
        Ok(Self { mean, scale })
    }

    /// To standard units. A gap follows the mean function, offset by a line between its measured neighbours.
    pub fn standardise(&self, mut functions: Array2<f64>) -> Array2<f64> {
        for mut row in functions.rows_mut() {
            row.zip_mut_with(&self.mean, |value, mean| *value = (*value - mean) / self.scale);
            if row.iter().any(|value| value.is_nan()) {
                fill(row);
            }
        }
        functions
    }

    pub fn restore(&self, functions: Array2<f64>) -> Array2<f64> {
        functions * self.scale + &self.mean
    }
}

/// Past the last measured point the offset fades, over a tenth of the curve.
fn fill(mut row: ArrayViewMut1<f64>) {
    let known: Vec<usize> = (0..row.len()).filter(|&at| !row[at].is_nan()).collect();
    let reach = 1.0 + row.len() as f64 / 10.0;
    for at in 0..row.len() {
        let Err(next) = known.binary_search(&at) else { continue };
        row[at] = match (next.checked_sub(1).map(|before| known[before]), known.get(next).copied()) {
            (Some(a), Some(b)) => row[a] + (row[b] - row[a]) * (at - a) as f64 / (b - a) as f64,
            (Some(end), None) | (None, Some(end)) => row[end] * (-(at.abs_diff(end) as f64) / reach).exp(),
            (None, None) => 0.0,
        };
    }
}

/// One function a row, and the shape of each. A vector counts as one value for each function.
pub(super) fn flatten<D: Dimension>(
    functions: &ArrayRef<f64, D>,
    what: &str,
) -> Result<(Array2<f64>, Vec<usize>)> {
    let full = functions.shape();
    ensure!(
        (1..=4).contains(&full.len()),
        "the {what} have the shape {full:?}; give one function along the first axis, on 1 to 3 axes of its own"
    );
    ensure!(!functions.is_empty(), "the {what} have the shape {full:?}, which holds no values");
    let shape = if full.len() == 1 { vec![1] } else { full[1..].to_vec() };
    let rows = functions
        .to_shape((full[0], shape.iter().product::<usize>()))
        .expect("as many values")
        .as_standard_layout()
        .into_owned();
    if let Some(at) = rows.iter().position(|value| value.is_infinite()) {
        let (function, point) = (at / rows.ncols() + 1, at % rows.ncols() + 1);
        return Err(crate::Error::Data(format!(
            "function {function} of the {what} is infinite at point {point}; mark a missing value as NaN"
        )));
    }
    Ok((rows, shape))
}

/// Training pairs in standard units.
pub(super) struct Pairs {
    pub inputs: Array2<f64>,
    pub outputs: Array2<f64>,
    /// Which outputs were measured. Only those are scored.
    pub measured: Array2<bool>,
    /// Each pair's row in the user's arrays.
    pub rows: Vec<usize>,
    pub grids: Grids,
    pub input_units: Units,
    pub output_units: Units,
    /// How many input and output values were filled.
    pub filled: [usize; 2],
}

impl Pairs {
    pub fn new<D: Dimension, E: Dimension>(
        inputs: &ArrayRef<f64, D>,
        outputs: &ArrayRef<f64, E>,
    ) -> Result<Self> {
        let ((mut x, input), (mut y, output)) = (flatten(inputs, "inputs")?, flatten(outputs, "outputs")?);
        ensure!(
            x.nrows() == y.nrows(),
            "the inputs have the shape {:?} and the outputs {:?}; each input needs one output",
            inputs.shape(),
            outputs.shape()
        );
        let present =
            |functions: &Array2<f64>, row: usize| functions.row(row).iter().any(|value| !value.is_nan());
        let rows: Vec<usize> = (0..x.nrows()).filter(|&row| present(&x, row) && present(&y, row)).collect();
        ensure!(rows.len() >= 3, "a fit needs at least 3 pairs, and there are {}", rows.len());
        if rows.len() < x.nrows() {
            (x, y) = (x.select(Axis(0), &rows), y.select(Axis(0), &rows));
        }
        let (input_units, output_units) = (Units::of(&x, "inputs")?, Units::of(&y, "outputs")?);
        Ok(Self {
            filled: [&x, &y].map(|functions| functions.iter().filter(|value| value.is_nan()).count()),
            measured: y.mapv(|value| !value.is_nan()),
            inputs: input_units.standardise(x),
            outputs: output_units.standardise(y),
            rows,
            grids: Grids { input, output },
            input_units,
            output_units,
        })
    }
}
