//! A diagonal learning problem whose truth is known.

use super::{Parts, Posterior, Statistics};
use crate::Result;
use crate::error::ensure;
use crate::model::Law;
use ndarray::{Array1, ArrayRef1, s};

/// The model (1.6) on finitely many modes, with checked values. [`crate::Study::diagonal`] makes one.
///
/// Test errors are relative, as in (4.1), and come in the order of the study's test measures.
#[derive(Debug, Clone)]
pub struct Problem {
    pub(crate) truth: Array1<f64>,
    pub(crate) prior: Array1<f64>,
    /// ϑ_j², the variance of each mode on its own.
    pub(crate) inputs: Array1<f64>,
    /// γ² λ_j(Γ).
    pub(crate) noise: Array1<f64>,
    /// ϑ′_j² for each test measure, scaled so that Σ ϑ′_j² l_j² = 1.
    pub(crate) tests: Vec<Array1<f64>>,
    /// How many modes each stands for, where they are thinned. The test variances include it.
    pub(crate) counts: Array1<f64>,
    pub(crate) law: Law,
    pub(crate) coupling: Coupling,
}

/// How the modes' input coefficients depend on each other.
#[derive(Debug, Clone)]
pub(crate) enum Coupling {
    Independent,
    /// Consecutive modes are the real and imaginary parts of one gain. A pair of functions gives two real
    /// equations for them, with the same energy Σ g² for both.
    Complex,
    /// The operator is diagonal in the Volterra cosines, but the inputs have independent sine coefficients
    /// with these standard deviations, as in (2.3).
    Mixed(Array1<f64>),
}

impl Problem {
    /// The true eigenvalues l†_j. A complex gain takes two places.
    pub fn truth(&self) -> &Array1<f64> {
        &self.truth
    }

    /// The prior variances σ_j².
    pub fn prior(&self) -> &Array1<f64> {
        &self.prior
    }

    /// The input variances ϑ_j².
    pub fn inputs(&self) -> &Array1<f64> {
        &self.inputs
    }

    /// The noise variances γ² λ_j(Γ).
    pub fn noise(&self) -> &Array1<f64> {
        &self.noise
    }

    /// The test variances ϑ′_j² of each measure, scaled to give relative errors.
    pub fn tests(&self) -> &[Array1<f64>] {
        &self.tests
    }

    /// σ_j² ϑ_j² / (γ² λ_j(Γ)): what one sample weighs against the prior in each mode.
    pub fn signal_to_noise(&self) -> Array1<f64> {
        &self.prior * &self.inputs / &self.noise
    }

    /// The same problem with the noise's standard deviation multiplied by `factor`.
    pub(crate) fn with_noise_scaled(&self, factor: f64) -> Self {
        Self { noise: (&self.noise * factor.powi(2)).mapv(|v| v.max(f64::MIN_POSITIVE)), ..self.clone() }
    }

    /// The problem on its first places only. Errors stay relative to the whole truth.
    pub(crate) fn first(&self, places: usize) -> Self {
        let cut = |values: &Array1<f64>| values.slice(s![..places]).to_owned();
        let [truth, prior, inputs, noise, counts] =
            [&self.truth, &self.prior, &self.inputs, &self.noise, &self.counts].map(cut);
        let tests = self.tests.iter().map(cut).collect();
        Self { truth, prior, inputs, noise, tests, counts, law: self.law, coupling: self.coupling.clone() }
    }

    /// Real equations that one pair gives for each mode.
    pub(crate) fn equations(&self) -> f64 {
        if matches!(self.coupling, Coupling::Complex) { 2.0 } else { 1.0 }
    }

    /// The posterior under this problem's prior and noise.
    pub fn posterior(&self, statistics: &Statistics) -> Result<Posterior> {
        Posterior::with_coloured_noise(statistics, &self.prior, &self.noise)
    }

    /// Each mode's share of (A.1), before the test weights, if Σ g² equalled its mean.
    pub(crate) fn typical_parts(&self, n: f64) -> impl Iterator<Item = Parts> {
        let equations = n * self.equations();
        (0..self.truth.len()).map(move |j| {
            let ratio = equations * self.prior[j] * self.inputs[j] / self.noise[j];
            let kept = 1.0 / (1.0 + ratio);
            let spread = self.prior[j] * kept;
            Parts { bias: (self.truth[j] * kept).powi(2), variance: spread * (ratio * kept).min(1.0), spread }
        })
    }

    /// The error under each test measure, if each Σ g² equalled its mean.
    pub(crate) fn typical_errors(&self, n: u64) -> Vec<f64> {
        let errors: Array1<f64> = self.typical_parts(n as f64).map(|parts| parts.mean_error()).collect();
        self.tests.iter().map(|test| test.dot(&errors)).collect()
    }

    /// The excess risk (2.11) of the eigenvalues `estimate`: E‖L†x − Lx‖² under the training measure.
    pub fn excess_risk(&self, estimate: &ArrayRef1<f64>) -> Result<f64> {
        ensure!(
            estimate.len() == self.truth.len(),
            "the estimate has {} modes, not {}",
            estimate.len(),
            self.truth.len()
        );
        Ok(self.equations() * self.inputs.dot(&(&self.truth - &estimate.view()).pow2()))
    }

    /// The expected risk (2.8), which is ½ (excess risk − E‖L†x‖²).
    pub fn expected_risk(&self, estimate: &ArrayRef1<f64>) -> Result<f64> {
        Ok(0.5 * (self.excess_risk(estimate)? - self.equations() * self.inputs.dot(&self.truth.pow2())))
    }

    /// The generalization gap (2.12) of the posterior mean: its expected risk less its empirical risk.
    pub fn generalization_gap(&self, statistics: &Statistics) -> Result<f64> {
        let posterior = self.posterior(statistics)?;
        Ok(self.expected_risk(posterior.mean())? - statistics.empirical_risk(posterior.mean())?)
    }
}
