//! Where the training inputs went, to recognise an input that lies elsewhere.

use super::sample::{Sample, energies};
use super::smooth::Neighbours;
use crate::numerics::Transform;
use crate::numerics::linalg::product;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};

/// An input is unfamiliar if one of its three distances is this many times the largest in training.
const MARGIN: f64 = 6.0;
const MOST_DIRECTIONS: usize = 64;

/// Three squared distances from the mean input: along the leading principal components, away from them,
/// and mode by mode in the Fourier basis.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Reach {
    /// The leading principal components, K × r.
    pub directions: Array2<f64>,
    /// The inputs' variance along each.
    pub variances: Array1<f64>,
    /// Their variance in each Fourier mode.
    pub spectrum: Array1<f64>,
    /// The largest of each distance in training.
    pub largest: Array1<f64>,
}

impl Reach {
    /// `inputs` are some or all of the training inputs.
    pub(super) fn new(sample: &Sample, inputs: ArrayView2<f64>) -> Self {
        let values = &sample.principal.values;
        // With more components than half the pairs, the training inputs would look closer than new ones from their law.
        let rank = values.iter().filter(|&&value| value > 1e-6 * values[0]).count();
        let kept = rank
            .min(MOST_DIRECTIONS)
            .min(sample.freedom as usize / if (rank as f64) < sample.freedom { 2 } else { 4 });
        let spectrum = energies(&sample.inputs_in(Transform::Hartley)) / sample.freedom;
        let borrowed = Neighbours::new(Transform::Hartley, &sample.grids.input).mean(&spectrum, 1)
            / sample.freedom.powi(4);
        let mut reach = Self {
            directions: sample.principal.directions.slice(s![.., ..kept]).to_owned(),
            variances: values.slice(s![..kept]).pow2() / sample.freedom,
            spectrum: (spectrum + borrowed).mapv(|variance| variance.max(1e-12)),
            largest: Array1::zeros(3),
        };
        reach.largest =
            reach
                .distances(inputs, &sample.grids.input)
                .fold_axis(Axis(0), 1e-9, |largest, distance| distance.max(*largest));
        reach
    }

    fn distances(&self, inputs: ArrayView2<f64>, shape: &[usize]) -> Array2<f64> {
        let along = product(inputs, self.directions.view()).pow2();
        let away = inputs.pow2().sum_axis(Axis(1)) - along.sum_axis(Axis(1));
        let by_mode = Transform::Hartley.forward(inputs, shape).pow2().dot(&self.spectrum.recip());
        ndarray::stack![Axis(1), along.dot(&self.variances.recip()), away, by_mode]
    }

    /// The rows of centred `inputs` that are far from all training inputs.
    pub(super) fn unfamiliar(&self, inputs: ArrayView2<f64>, shape: &[usize]) -> Vec<usize> {
        let ratios = self.distances(inputs, shape) / &self.largest;
        (0..inputs.nrows()).filter(|&row| ratios.row(row).iter().any(|&ratio| ratio > MARGIN)).collect()
    }
}
