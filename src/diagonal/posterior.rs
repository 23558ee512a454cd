//! The Gaussian posterior (2.4) of the eigenvalues.

use super::Statistics;
use crate::Result;
use crate::error::ensure;
use crate::numerics::{Stream, normal_quantile, normals};
use ndarray::{Array1, ArrayRef1};
use serde::Serialize;

/// The posterior of the eigenvalues l_j under the prior N(0, σ_j²): independent normal laws with
///
/// ```text
/// mean = σ² Σ y g / (γ² + σ² Σ g²),    variance = σ² γ² / (γ² + σ² Σ g²).
/// ```
///
/// ```
/// use oplearn::{diagonal::{Posterior, Statistics}, ndarray::array};
///
/// let statistics = Statistics::from_pairs(&array![[1.0], [2.0]], &array![[3.0], [6.0]])?;
/// let posterior = Posterior::new(&statistics, &array![1.0], 1.0)?;
/// assert_eq!(posterior.mean()[0], 15.0 / 6.0);
/// # Ok::<(), oplearn::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Posterior {
    mean: Array1<f64>,
    variance: Array1<f64>,
    /// The share of the prior in each mean, 1 / (1 + σ² Σ g² / γ²).
    shrinkage: Array1<f64>,
}

/// The three parts of the test error (A.1).
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize)]
pub struct Parts {
    /// I₁, the squared bias of the posterior mean.
    pub bias: f64,
    /// I₂, its variance over the noise.
    pub variance: f64,
    /// I₃, the posterior's own spread.
    pub spread: f64,
}

impl Parts {
    /// The test error (2.7) of the posterior mean.
    pub fn mean_error(&self) -> f64 {
        self.bias + self.variance
    }

    /// The test error (2.6) of a posterior sample.
    pub fn sample_error(&self) -> f64 {
        self.mean_error() + self.spread
    }
}

impl Posterior {
    /// The posterior under white noise of standard deviation γ. A prior variance of zero holds its mode at zero.
    pub fn new(statistics: &Statistics, prior_variances: &ArrayRef1<f64>, noise_std: f64) -> Result<Self> {
        ensure!(noise_std > 0.0, "the noise's standard deviation is {noise_std}; it must be positive");
        Self::with_coloured_noise(
            statistics,
            prior_variances,
            &Array1::from_elem(statistics.modes(), noise_std.powi(2)),
        )
    }

    /// The posterior when mode j has the noise variance γ² λ_j(Γ) (Corollary 3.6).
    pub fn with_coloured_noise(
        statistics: &Statistics,
        prior_variances: &ArrayRef1<f64>,
        noise_variances: &ArrayRef1<f64>,
    ) -> Result<Self> {
        let (prior, noise, modes) = (&prior_variances.view(), &noise_variances.view(), statistics.modes());
        ensure!(prior.len() == modes, "there are {} prior variances for {modes} modes", prior.len());
        ensure!(noise.len() == modes, "there are {} noise variances for {modes} modes", noise.len());
        ensure!(
            prior.iter().all(|v| *v >= 0.0 && v.is_finite()),
            "prior variances must be finite and not negative"
        );
        ensure!(
            noise.iter().all(|v| *v > 0.0 && v.is_finite()),
            "noise variances must be finite and positive"
        );
        let total = noise + prior * &statistics.energy;
        let (mean, shrinkage) = (prior * &statistics.cross / &total, noise / &total);
        ensure!(
            mean.iter().all(|mean| mean.is_finite()),
            "the posterior mean overflows; rescale the prior or the data"
        );
        Ok(Self { mean, variance: prior * &shrinkage, shrinkage })
    }

    /// The posterior mean of each eigenvalue.
    pub fn mean(&self) -> &Array1<f64> {
        &self.mean
    }

    /// The posterior variance of each eigenvalue.
    pub fn variance(&self) -> &Array1<f64> {
        &self.variance
    }

    /// One draw from the posterior.
    pub fn sample(&self, rng: &mut Stream) -> Array1<f64> {
        &self.mean + self.variance.sqrt() * normals(self.mean.len(), rng)
    }

    /// The lower and upper ends of each eigenvalue's central credible interval.
    pub fn interval(&self, level: f64) -> Result<(Array1<f64>, Array1<f64>)> {
        ensure!(level > 0.0 && level < 1.0, "the level is {level}; it must lie between 0 and 1");
        let half = self.variance.sqrt() * normal_quantile(level);
        Ok((&self.mean - &half, &self.mean + &half))
    }

    /// The eigenvalues b of an inverse operator, mean / (mean² + variance). They minimise the posterior
    /// expectation of (1 − b l)², the miss of an input that is recovered from its exact output.
    pub fn inverse(&self) -> Array1<f64> {
        &self.mean / (self.mean.pow2() + &self.variance).mapv(|moment| moment.max(f64::MIN_POSITIVE))
    }

    /// Σ ϑ′_j² |l†_j − mean_j|², the squared error of this posterior's mean under the test variances ϑ′_j².
    pub fn squared_error(&self, truth: &ArrayRef1<f64>, test_variances: &ArrayRef1<f64>) -> Result<f64> {
        self.check(truth, test_variances)?;
        Ok(test_variances.dot(&(&self.mean - &truth.view()).pow2()))
    }

    /// The parts (A.1) of the test error, averaged over the noise for the inputs that were seen.
    pub fn parts(&self, truth: &ArrayRef1<f64>, test_variances: &ArrayRef1<f64>) -> Result<Parts> {
        self.check(truth, test_variances)?;
        Ok(Parts {
            bias: test_variances.dot(&(&self.shrinkage * &truth.view()).pow2()),
            variance: test_variances.dot(&(&self.variance * (1.0 - &self.shrinkage))),
            spread: test_variances.dot(&self.variance),
        })
    }

    fn check(&self, truth: &ArrayRef1<f64>, test_variances: &ArrayRef1<f64>) -> Result<()> {
        let (lengths, modes) = ((truth.len(), test_variances.len()), self.mean.len());
        ensure!(
            lengths == (modes, modes),
            "the truth and the test variances have {lengths:?} modes, not {modes}"
        );
        Ok(())
    }
}
