//! The complete training data that candidates are fitted to.

use super::basis::{Bases, Basis};
use crate::Result;
use crate::matrix::Spectrum;
use crate::model::Values;
use crate::numerics::linalg::{energies, joined, triangularise};
use ndarray::{Array1, Array2, Axis, concatenate, s};
use rayon::prelude::*;
use std::sync::{Arc, OnceLock};

/// No noise variance is taken to be below this share of the outputs' variance.
pub(super) const QUIETEST: f64 = 1e-13;

/// Pairs as their mean, and independent rows that hold the rest. Both are in the data's units.
pub(super) struct Centred {
    pub rows: [Array2<f64>; 2],
    pub means: [Array1<f64>; 2],
    /// The number of pairs.
    pub count: f64,
    /// The number of independent pairs whose mean would be as sure as this one.
    pub weight: f64,
}

impl Centred {
    /// `pairs` gives the inputs and the outputs of a range of rows, and `constant` is the input of the intercept in each.
    /// Rows past the number of columns add nothing but sums of products, so they are folded in by QR.
    pub fn new(
        constant: &Array1<f64>,
        pairs: impl Fn(std::ops::Range<usize>) -> [Array2<f64>; 2] + Sync,
    ) -> Self {
        let (count, weight) = (constant.len(), constant.dot(constant));
        let [inputs, outputs] = pairs(0..1).map(|first| first.ncols());
        let height = (16 * (inputs + outputs)).max(4096);
        let block = |top: usize| {
            let rows = top..count.min(top + height);
            let [x, y] = pairs(rows.clone());
            joined([constant.slice(s![rows]).insert_axis(Axis(1)), x.view(), y.view()], 1)
        };
        let shorten =
            |rows: Array2<f64>| if rows.nrows() > rows.ncols() { triangularise(rows.view()) } else { rows };
        let blocks: Vec<_> =
            (0..count).into_par_iter().step_by(height).map(|top| shorten(block(top))).collect();
        let mut all = shorten(joined(blocks.iter().map(|block| block.view()), 0));
        let constant = all.column(0).to_owned();
        let means = constant.dot(&all) / weight;
        all.rows_mut().into_iter().zip(constant).for_each(|(mut row, share)| row.scaled_add(-share, &means));
        let sides = [1..1 + inputs, 1 + inputs..1 + inputs + outputs];
        Self {
            rows: sides.clone().map(|side| all.slice(s![.., side]).to_owned()),
            means: sides.map(|side| means.slice(s![side]).to_owned()),
            count: count as f64,
            weight,
        }
    }
}

/// Independent rows of a linear model without an intercept, in standard units.
pub(super) struct Sample<'a> {
    pub inputs: Array2<f64>,
    pub outputs: Array2<f64>,
    /// The number of pairs that the rows stand for, less one if they are centred.
    pub freedom: f64,
    /// The mean input and output, and the number of independent pairs whose mean would be as sure.
    pub means: [Array1<f64>; 2],
    pub weight: f64,
    /// The standard unit of each input and output point.
    pub scales: [Array1<f64>; 2],
    /// In the order of [`Basis::ALL`].
    pub all_bases: &'a [Arc<Bases>],
    /// A noise variance that the user fixed.
    pub noise: Option<f64>,
    /// Prior variances that the user fixed, and the factor that brings them to standard units.
    pub prior: Option<(&'a Values, f64)>,
    /// Whether each input lies outside what the others excite.
    pub is_designed: bool,
    /// Whether the candidates are compared by their marginal likelihoods.
    pub is_ranked: bool,
    pub principal: OnceLock<Result<Spectrum>>,
}

impl Sample<'_> {
    /// The rows of a model that is known to take the first of `origin` to the second: the mean is one more pair.
    pub fn through(&self, origin: &[Array1<f64>; 2]) -> Self {
        let [input, output] = [0, 1].map(|side| (&self.means[side] - &origin[side]) * self.weight.sqrt());
        let add =
            |rows: &Array2<f64>, row: Array1<f64>| concatenate![Axis(0), *rows, row.insert_axis(Axis(0))];
        Self {
            inputs: add(&self.inputs, input),
            outputs: add(&self.outputs, output),
            freedom: self.freedom + 1.0,
            means: self.means.clone(),
            scales: self.scales.clone(),
            principal: OnceLock::new(),
            ..*self
        }
    }

    /// The same rows as if these input `points` had always been zero.
    pub fn without(&self, points: std::ops::Range<usize>) -> Self {
        let (mut inputs, mut means) = (self.inputs.clone(), self.means.clone());
        inputs.slice_mut(s![.., points.clone()]).fill(0.0);
        means[0].slice_mut(s![points]).fill(0.0);
        Self {
            inputs,
            outputs: self.outputs.clone(),
            means,
            scales: self.scales.clone(),
            principal: OnceLock::new(),
            ..*self
        }
    }

    pub fn bases(&self, basis: Basis) -> &Arc<Bases> {
        &self.all_bases[basis as usize]
    }

    /// The inputs' sum of squares in each mode of a basis.
    pub fn input_energies(&self, basis: Basis) -> Array1<f64> {
        energies(&self.bases(basis)[0].coefficients(&self.inputs))
    }

    /// The inputs' principal components.
    pub fn principal(&self) -> Result<&Spectrum> {
        let decompose = || Spectrum::new(self.inputs.view(), Array1::ones(self.inputs.ncols()).view());
        self.principal.get_or_init(decompose).as_ref().map_err(Clone::clone)
    }
}
