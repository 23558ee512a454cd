//! The estimators that a study can compare.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A way to estimate the operator from the pairs.
///
/// The cut-off and ridge get the setting of least expected error for each N and each test measure. That takes
/// the truth, so no rule that chooses one setting for all data sets can do better.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Estimator {
    /// The posterior mean under the study's prior.
    Posterior,
    /// The posterior mean under the power-law prior that makes each data set most likely. Diagonal only.
    EmpiricalBayes,
    /// Least squares on the first modes, and zero beyond.
    Cutoff,
    /// Least squares with one penalty on the squares of all unknowns.
    Ridge,
    /// Least squares on all modes. Diagonal only.
    LeastSquares,
}

/// The values that an estimator was given, or found, by name.
pub type Setting = BTreeMap<&'static str, f64>;

/// A prior this many times wider than the noise of one pair is flat: its posterior mean is least squares.
/// It shrinks by about 10⁻⁴⁰, far below rounding, and its square is still a number.
const FLAT: f64 = 1e40;

/// The variance of a flat prior, where inputs and noise have these variances.
pub(crate) fn flat_prior(input: f64, noise: f64) -> f64 {
    if input > 0.0 { (noise / input * FLAT).min(1e280) } else { 0.0 }
}

impl std::fmt::Display for Estimator {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(["posterior", "empirical-bayes", "cutoff", "ridge", "least-squares"][*self as usize])
    }
}
