//! Plain ridge regression on the grid: the separable prior with both factors constant.

use super::LowRank;
use super::low_rank::Projected;
use super::sample::{QUIETEST, Sample, energies};
use super::smooth::Neighbours;
use crate::Result;
use crate::numerics::Transform;
use crate::numerics::linalg::{Cholesky, product, triangularise};
use crate::numerics::optimise::minimise_scalar;
use ndarray::{Array1, Array2, Axis};
use std::collections::BTreeMap;

pub(super) fn fit(sample: &Sample) -> Result<LowRank> {
    let (spectrum, (inputs, outputs)) = (&sample.principal, sample.grids.points());
    let largest = spectrum.values.first().map_or(1.0, |value| value * value);
    // The error depends on the outputs only through their inner products, so wide ones can be narrowed.
    let narrow = if outputs > sample.outputs.nrows() {
        triangularise(sample.outputs.t()).reversed_axes()
    } else {
        sample.outputs.clone()
    };
    let validation = LeaveOut::new(sample, narrow);
    let ratio =
        minimise_scalar(|exponent| validation.error(10f64.powf(exponent) / largest), (-3.0, 13.0), 16);
    let ratios = Array1::from_elem(outputs, 10f64.powf(ratio) / largest);

    let projected = Projected::new(spectrum, &sample.outputs);
    let noise = match sample.noise {
        Some(noise) => Array1::from_elem(outputs, noise),
        None => {
            let variances = projected.misfit(&spectrum.values, &ratios) / sample.freedom;
            Neighbours::new(Transform::Identity, &sample.grids.output).moderate(
                &variances,
                sample.freedom,
                1e-6 * QUIETEST,
            )
        }
    };
    let by_mode = energies(&sample.inputs_in(Transform::Cosine)) / sample.freedom;
    Ok(LowRank::new(sample, spectrum, projected, Array1::ones(inputs), ratios, noise, by_mode))
}

/// The error of predicting each group from the others, in closed form.
struct LeaveOut<'a> {
    sample: &'a Sample<'a>,
    /// Uᵀ Y.
    along: Array2<f64>,
    /// Y − U Uᵀ Y.
    rest: Array2<f64>,
    /// The rows of each group, with their block of I − 1/N − U Uᵀ.
    groups: Option<Vec<(Vec<usize>, Array2<f64>)>>,
}

impl<'a> LeaveOut<'a> {
    fn new(sample: &'a Sample, outputs: Array2<f64>) -> Self {
        let basis = &sample.principal.samples;
        let along = product(basis.t(), outputs.view());
        // With as many directions as degrees of freedom nothing is left, and rounding must not pretend otherwise.
        let left = f64::from((basis.ncols() as f64) < sample.freedom);
        let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        sample
            .groups
            .iter()
            .flatten()
            .enumerate()
            .for_each(|(row, &group)| members.entry(group).or_default().push(row));
        let block = |rows: Vec<usize>| {
            let own = basis.select(Axis(0), &rows);
            let block =
                (Array2::eye(rows.len()) - product(own.view(), own.t()) - 1.0 / (sample.freedom + 1.0))
                    * left;
            (rows, block)
        };
        let groups = (members.len() > 1).then(|| members.into_values().map(block).collect());
        Self { sample, rest: (outputs - product(basis.view(), along.view())) * left, along, groups }
    }

    /// For many pairs, or a single group, generalised cross-validation stands in.
    fn error(&self, ratio: f64) -> f64 {
        let Sample { principal, freedom, .. } = self.sample;
        let kept = principal.values.mapv(|value| 1.0 / (1.0 + ratio * value * value));
        let Some(groups) = &self.groups else {
            let misfit = self.rest.pow2().sum() + kept.pow2().dot(&self.along.pow2().sum_axis(Axis(1)));
            return misfit / ((freedom - kept.len() as f64).max(0.0) + kept.sum()).powi(2);
        };
        let shrunk = &principal.samples * &kept;
        let residuals = product(shrunk.view(), self.along.view()) + &self.rest;
        let of_group = |(rows, block): &(Vec<usize>, Array2<f64>)| {
            if let [row] = rows[..] {
                let unexplained = block[[0, 0]].max(0.0) + shrunk.row(row).dot(&principal.samples.row(row));
                return residuals.row(row).dot(&residuals.row(row)) / unexplained.powi(2);
            }
            let unexplained = block
                + product(shrunk.select(Axis(0), rows).view(), principal.samples.select(Axis(0), rows).t());
            let Ok(root) = Cholesky::new(unexplained).map(|factor| factor.inverse_factor()) else {
                return f64::INFINITY;
            };
            product(root.view(), product(root.t(), residuals.select(Axis(0), rows).view()).view())
                .pow2()
                .sum()
        };
        groups.iter().map(of_group).sum()
    }
}
