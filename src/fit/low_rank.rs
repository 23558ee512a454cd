//! The posterior under a separable prior, kept as factors so that no dense operator is formed.

use super::sample::{Sample, energies};
use crate::matrix::Spectrum;
use crate::numerics::linalg::product;
use ndarray::{Array1, Array2, Axis};

/// With d = x · directions, the response is d · weightsᵀ.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct LowRank {
    /// K × r.
    pub directions: Array2<f64>,
    /// J × r.
    pub weights: Array2<f64>,
    /// The inputs' singular value along each direction.
    pub values: Array1<f64>,
    /// The input factor b_k of the prior.
    pub input_prior: Array1<f64>,
    /// How much of Σ b_k x_k² each d² accounts for. The rest lies where no input went.
    pub explained: Array1<f64>,
    /// The output factor of the prior over the noise variance, a_j / γ_j².
    pub ratios: Array1<f64>,
    /// γ_j².
    pub noise: Array1<f64>,
    /// An estimate of the eigenvalues of the inputs' covariance, each times its prior factor.
    pub power: Array1<f64>,
}

/// Outputs along the left singular vectors of the inputs.
pub(super) struct Projected {
    /// J × r.
    pub along: Array2<f64>,
    /// What is left of each output mode's sum of squares.
    rest: Array1<f64>,
}

impl Projected {
    pub fn new(spectrum: &Spectrum, outputs: &Array2<f64>) -> Self {
        let along = product(outputs.t(), spectrum.samples.view());
        Self { rest: energies(&(outputs - product(spectrum.samples.view(), along.t()))), along }
    }

    /// yᵀ (I + t X B Xᵀ)⁻¹ y for each output mode, a row, and each ratio t, a column.
    pub fn misfits(&self, values: &Array1<f64>, ratios: &Array1<f64>) -> Array2<f64> {
        let kept = Array2::from_shape_fn((values.len(), ratios.len()), |(r, t)| {
            1.0 / (1.0 + ratios[t] * values[r].powi(2))
        });
        product(self.along.pow2().view(), kept.view()) + self.rest.view().insert_axis(Axis(1))
    }

    /// The same with one ratio for each mode.
    pub fn misfit(&self, values: &Array1<f64>, ratios: &Array1<f64>) -> Array1<f64> {
        let own = |j: usize| {
            self.along.row(j).iter().zip(values).map(|(y, s)| y * y / (1.0 + ratios[j] * s * s)).sum::<f64>()
        };
        Array1::from_shape_fn(ratios.len(), own) + &self.rest
    }
}

impl LowRank {
    /// `by_mode` holds the prior-weighted variances of the input modes. They stand in for the eigenvalues where there
    /// are too few pairs to see those.
    pub(super) fn new(
        sample: &Sample,
        spectrum: &Spectrum,
        projected: Projected,
        input_prior: Array1<f64>,
        ratios: Array1<f64>,
        noise: Array1<f64>,
        by_mode: Array1<f64>,
    ) -> Self {
        let rank = spectrum.values.len();
        Self {
            weights: spectrum.weights(projected.along, ratios.view()),
            directions: spectrum.directions.clone(),
            values: spectrum.values.clone(),
            explained: Array1::ones(rank),
            power: if 1.2 * (rank as f64) < sample.freedom {
                spectrum.values.pow2() / sample.freedom
            } else {
                by_mode
            },
            input_prior,
            ratios,
            noise,
        }
    }

    pub(super) fn respond(&self, inputs: &Array2<f64>) -> Array2<f64> {
        product(product(inputs.view(), self.directions.view()).view(), self.weights.t())
    }

    pub(super) fn variances(&self, inputs: &Array2<f64>) -> Array2<f64> {
        let seen = product(inputs.view(), self.directions.view()).pow2();
        let unseen =
            (inputs.pow2().dot(&self.input_prior) - seen.dot(&self.explained)).mapv(|energy| energy.max(0.0));
        let kept = Array2::from_shape_fn(self.weights.dim(), |(j, r)| {
            1.0 / (1.0 + self.ratios[j] * self.values[r].powi(2))
        });
        (product(seen.view(), kept.t()) + unseen.insert_axis(Axis(1))) * (&self.ratios * &self.noise)
    }
}
