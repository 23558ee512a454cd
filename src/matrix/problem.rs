//! A matrix learning problem whose truth is known, and plain sampling of it.

use super::{Posterior, Statistics};
use crate::Result;
use crate::error::ensure;
use crate::model::Law;
use crate::numerics::linalg::product;
use crate::numerics::{Stream, normals, substream};
use ndarray::{Array1, Array2, ArrayRef2, Axis};
use rayon::prelude::*;
use std::sync::Arc;

/// The model (1.3) on finitely many modes, with checked values. [`crate::Study::matrix`] makes one.
///
/// Test errors are relative, as in (4.1), and come in the order of the study's test measures.
#[derive(Debug, Clone)]
pub struct Problem {
    pub(crate) truth: Arc<Array2<f64>>,
    pub(crate) prior: Arc<Array2<f64>>,
    /// λ_k².
    pub(crate) inputs: Array1<f64>,
    /// γ² λ_j(Γ).
    pub(crate) noise: Array1<f64>,
    /// How many output modes each row stands for, where they are thinned.
    pub(crate) row_counts: Array1<f64>,
    /// λ′_k² for each test measure, scaled so that Σ λ′_k² L_jk² = 1.
    pub(crate) tests: Vec<Array1<f64>>,
    pub(crate) law: Law,
}

impl Problem {
    /// The true matrix L†.
    pub fn truth(&self) -> &Array2<f64> {
        &self.truth
    }

    /// The prior variances σ²_jk.
    pub fn prior(&self) -> &Array2<f64> {
        &self.prior
    }

    /// The input variances λ_k².
    pub fn inputs(&self) -> &Array1<f64> {
        &self.inputs
    }

    /// The same problem with the noise's standard deviation multiplied by `factor`.
    pub(crate) fn with_noise_scaled(&self, factor: f64) -> Self {
        Self { noise: (&self.noise * factor.powi(2)).mapv(|v| v.max(f64::MIN_POSITIVE)), ..self.clone() }
    }

    /// Draws `n` pairs of input and output coefficients, one pair a row.
    pub fn pairs(&self, n: usize, rng: &mut Stream) -> (Array2<f64>, Array2<f64>) {
        let inputs = self.unit_inputs(n, self.inputs.len(), rng) * self.inputs.sqrt();
        let outputs =
            normals((n, self.noise.len()), rng) * self.noise.sqrt() + product(inputs.view(), self.truth.t());
        (inputs, outputs)
    }

    pub(super) fn unit_inputs(&self, n: usize, modes: usize, rng: &mut Stream) -> Array2<f64> {
        let mut inputs = Array2::zeros((n, modes));
        self.law.fill(inputs.as_slice_mut().expect("standard layout"), rng);
        inputs
    }

    /// The statistics of `n` fresh pairs, in memory that does not grow with `n`.
    pub fn observe(&self, n: u64, rng: &mut Stream) -> Result<Statistics> {
        let mut statistics = Statistics::new(self.inputs.len(), self.noise.len());
        for size in batches(n, self.inputs.len()) {
            let (inputs, outputs) = self.pairs(size, rng);
            statistics.add(&inputs, &outputs)?;
        }
        Ok(statistics)
    }

    /// The posterior under this problem's prior and noise.
    pub fn posterior(&self, statistics: &Statistics) -> Result<Posterior> {
        Posterior::with_coloured_noise(statistics, &self.prior, &self.noise)
    }

    /// The error of the matrix `estimate` under each test measure.
    pub fn errors(&self, estimate: &ArrayRef2<f64>) -> Result<Vec<f64>> {
        ensure!(
            estimate.dim() == self.truth.dim(),
            "the estimate is {:?}, not {:?}",
            estimate.dim(),
            self.truth.dim()
        );
        let columns = (&*self.truth - &estimate.view()).pow2().sum_axis(Axis(0));
        Ok(self.tests.iter().map(|test| test.dot(&columns)).collect())
    }

    /// Σ_j L_jk² for each input mode.
    pub(crate) fn column_energies(&self) -> Array1<f64> {
        let mut squares = Array1::zeros(self.inputs.len());
        for (row, count) in self.truth.rows().into_iter().zip(&self.row_counts) {
            squares.zip_mut_with(&row, |sum, entry| *sum += count * entry * entry);
        }
        squares
    }

    /// The generalization gap (2.12) of the matrix `estimate`: its expected risk (2.8) less its empirical risk.
    pub fn generalization_gap(&self, statistics: &Statistics, estimate: &ArrayRef2<f64>) -> Result<f64> {
        let empirical = statistics.empirical_risk(estimate)?;
        ensure!(estimate.dim() == self.truth.dim(), "the statistics are of another shape than the problem");
        let estimate = estimate.view();
        Ok(((0.5 * &estimate - &*self.truth) * estimate).sum_axis(Axis(0)).dot(&self.inputs) - empirical)
    }

    /// The test errors of the exact posterior mean on fully drawn data sets: a row for each replicate, and
    /// a column for each test measure. This is the reference for [`Self::fast_errors`].
    pub fn plain_errors(&self, n: u64, replicates: usize, seed: u64) -> Result<Array2<f64>> {
        self.plain_draws(n, replicates, seed, false)
    }

    /// The same. With `gap`, the generalization gap is one more column.
    pub fn plain_draws(&self, n: u64, replicates: usize, seed: u64, gap: bool) -> Result<Array2<f64>> {
        self.replicate(n, replicates, seed, gap, |rng| {
            let statistics = self.observe(n, rng)?;
            let posterior = self.posterior(&statistics)?;
            let mut row = self.errors(posterior.mean())?;
            row.extend(gap.then(|| self.generalization_gap(&statistics, posterior.mean())).transpose()?);
            Ok(row)
        })
    }

    pub(super) fn replicate(
        &self,
        n: u64,
        replicates: usize,
        seed: u64,
        gap: bool,
        row: impl Fn(&mut Stream) -> Result<Vec<f64>> + Sync,
    ) -> Result<Array2<f64>> {
        let one = |replicate: usize| row(&mut substream(seed, n, replicate as u64));
        let rows = (0..replicates).into_par_iter().map(one).collect::<Result<Vec<_>>>()?;
        Ok(Array2::from_shape_vec((replicates, self.tests.len() + usize::from(gap)), rows.concat())
            .expect("a value for each column"))
    }
}

/// Splits `n` samples into batches that are tall enough for QR to be efficient.
pub(super) fn batches(n: u64, modes: usize) -> impl Iterator<Item = usize> {
    let batch = (4 * modes).max(2048);
    (0..n).step_by(batch).map(move |done| (n - done).min(batch as u64) as usize)
}
