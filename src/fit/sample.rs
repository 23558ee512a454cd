//! The centred training data that candidates are fitted to.

use super::pairs::Pairs;
use super::{Grids, Settings};
use crate::Result;
use crate::matrix::Spectrum;
use crate::model::Values;
use crate::numerics::Transform;
use crate::numerics::linalg::triangularise;
use ndarray::{Array1, Array2, Axis, concatenate, s};
use rayon::prelude::*;

/// Past this many pairs, tall data are replaced by fewer rows with the same sums of products.
pub(super) const MANY: usize = 1000;
/// No noise variance is taken to be below this share of the outputs' variance.
pub(super) const QUIETEST: f64 = 1e-13;

pub(super) struct Sample<'a> {
    pub inputs: Array2<f64>,
    pub outputs: Array2<f64>,
    pub input_mean: Array1<f64>,
    pub output_mean: Array1<f64>,
    /// The number of pairs, less one for the mean.
    pub freedom: f64,
    /// The group of each row, unless the rows no longer are pairs.
    pub groups: Option<Vec<usize>>,
    pub grids: &'a Grids,
    /// The inputs' principal components.
    pub principal: Spectrum,
    /// A noise variance that the user fixed, in standard units.
    pub noise: Option<f64>,
    /// Prior variances that the user fixed, and the factor that brings them to standard units.
    pub prior: Option<(&'a Values, f64)>,
}

impl<'a> Sample<'a> {
    /// The sample of the given `rows`; `groups` covers all pairs.
    pub fn new(pairs: &'a Pairs, rows: &[usize], groups: &[usize], settings: &'a Settings) -> Result<Self> {
        let mean = |functions: &Array2<f64>| {
            rows.iter().fold(Array1::zeros(functions.ncols()), |sum, &row| sum + functions.row(row))
                / rows.len() as f64
        };
        let (input_mean, output_mean) = (mean(&pairs.inputs), mean(&pairs.outputs));
        let centred = |rows: &[usize]| {
            (
                pairs.inputs.select(Axis(0), rows) - &input_mean,
                pairs.outputs.select(Axis(0), rows) - &output_mean,
            )
        };
        let width = input_mean.len() + output_mean.len();
        let (inputs, outputs) = if rows.len() > MANY.max(width) {
            let block = |rows: &[usize]| {
                let (inputs, outputs) = centred(rows);
                triangularise(concatenate![Axis(1), inputs, outputs].view())
            };
            let blocks: Vec<Array2<f64>> = rows.par_chunks((16 * width).max(4096)).map(block).collect();
            let stacked = concatenate(Axis(0), &blocks.iter().map(|block| block.view()).collect::<Vec<_>>())
                .expect("equal widths");
            let both = triangularise(stacked.view());
            (
                both.slice(s![.., ..input_mean.len()]).to_owned(),
                both.slice(s![.., input_mean.len()..]).to_owned(),
            )
        } else {
            centred(rows)
        };
        let gain = pairs.input_units.scale / pairs.output_units.scale;
        Ok(Self {
            principal: Spectrum::new(inputs.view(), Array1::ones(inputs.ncols()).view())?,
            groups: (rows.len() <= MANY).then(|| rows.iter().map(|&row| groups[row]).collect()),
            freedom: rows.len() as f64 - 1.0,
            noise: settings.noise_std.map(|std| (std / pairs.output_units.scale).powi(2).max(QUIETEST)),
            prior: settings.prior.as_ref().map(|prior| (prior, gain * gain)),
            grids: &pairs.grids,
            inputs,
            outputs,
            input_mean,
            output_mean,
        })
    }

    /// The inputs' coefficients.
    pub fn inputs_in(&self, basis: Transform) -> Array2<f64> {
        basis.forward(self.inputs.view(), &self.grids.input)
    }

    /// The outputs' coefficients.
    pub fn outputs_in(&self, basis: Transform) -> Array2<f64> {
        basis.forward(self.outputs.view(), &self.grids.output)
    }
}

/// Σₙ a_nk² for each column k.
pub(super) fn energies(coefficients: &Array2<f64>) -> Array1<f64> {
    let mut sums = Array1::zeros(coefficients.ncols());
    coefficients
        .rows()
        .into_iter()
        .for_each(|row| sums.zip_mut_with(&row, |sum, value| *sum += value * value));
    sums
}
