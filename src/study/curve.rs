//! A learning curve: the test error against the sample size.

use super::Method;
use super::measure::Reading;
use super::rates::Theory;
use crate::diagonal::Parts;
use crate::model::{Estimator, Setting};
use crate::numerics::{Slope, Summary};
use crate::theory::{NoRate, Rate};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

/// An estimator's relative squared error (4.1) at one N.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Point {
    /// N.
    pub n: u64,
    /// The exact expectation or, for a matrix, the prediction.
    pub expected: Option<f64>,
    /// The parts (A.1) of the posterior's exact expectation.
    pub parts: Option<Parts>,
    /// The mean and spread over the replicates.
    pub sampled: Option<Summary>,
    /// The best setting of the cut-off or of ridge, or the median exponent that empirical Bayes found.
    pub setting: Setting,
}

impl Point {
    /// The expected error, or else the sampled one.
    pub fn error(&self) -> Option<f64> {
        self.expected.or(self.sampled.map(|sampled| sampled.mean))
    }
}

/// One estimator's error under one test measure, with its rates.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Curve {
    /// The test measure's name.
    pub name: String,
    /// The estimator.
    pub estimator: Estimator,
    /// Where its expected error comes from.
    pub method: Method,
    /// By increasing N.
    pub points: Vec<Point>,
    /// The asymptotic rate, or why none is claimed.
    #[serde(flatten, serialize_with = "two_fields")]
    pub theory: Result<Rate, NoRate>,
    /// What that rate rests on, and how far it is proved.
    pub grounds: Vec<&'static str>,
    /// Where the curve is not what its rate suggests, and why.
    pub remarks: Vec<String>,
    /// The slope of the expected error.
    pub expected_slope: Option<Slope>,
    /// The slope of the sampled means.
    pub sampled_slope: Option<Slope>,
    /// The slopes of the single replicates.
    pub replicate_slopes: Option<Summary>,
}

/// One of `theory` and `no_rate` is null.
fn two_fields<S: Serializer>(theory: &Result<Rate, NoRate>, serializer: S) -> Result<S::Ok, S::Error> {
    let mut fields = serializer.serialize_map(Some(2))?;
    fields.serialize_entry("theory", &theory.as_ref().ok())?;
    fields.serialize_entry("no_rate", &theory.as_ref().err())?;
    fields.end()
}

impl Curve {
    /// The name of the generalization gap's curve.
    pub const GAP: &str = "generalization gap";

    /// Fits the slopes over the points from `first` on.
    pub(super) fn new(
        name: &str,
        estimator: Estimator,
        method: Method,
        readings: Vec<Reading>,
        theory: Result<Theory, NoRate>,
        first: u64,
    ) -> Self {
        let window =
            || readings.iter().filter(|own| own.point.n >= first).map(|own| (own.point.n as f64, own));
        let expected = Vec::from_iter(window().filter_map(|(n, own)| Some((n, own.point.expected?))));
        let sampled = Vec::from_iter(window().filter_map(|(n, own)| Some((n, own.point.sampled?))));
        let single = |replicate: usize| {
            Some(Slope::of_exact(&Vec::from_iter(window().map(|(n, own)| (n, own.draws[replicate]))))?.rate)
        };
        let singles = Vec::from_iter((0..readings[0].draws.len()).filter_map(single));
        Self {
            name: name.into(),
            estimator,
            method,
            grounds: theory.as_ref().map_or(Vec::new(), |theory| theory.grounds.clone()),
            remarks: theory.iter().filter_map(|theory| theory.slow_power).map(slow_factor).collect(),
            theory: theory.map(|theory| theory.rate),
            expected_slope: Slope::of_exact(&expected),
            sampled_slope: Slope::of_sampled(&sampled),
            replicate_slopes: (!singles.is_empty()).then(|| Summary::of(singles)),
            points: readings.into_iter().map(|reading| reading.point).collect(),
        }
    }

    /// The points (N, expected error).
    pub fn expected(&self) -> Vec<(f64, f64)> {
        self.points.iter().filter_map(|point| Some((point.n as f64, point.expected?))).collect()
    }

    /// The measured rate: the slope of the expected error, or else of the sampled one. NaN if there is neither.
    pub fn rate(&self) -> f64 {
        self.expected_slope.or(self.sampled_slope).map_or(f64::NAN, |slope| slope.rate)
    }

    /// The largest distance of a sampled mean from the expected error, in standard errors, from N = `first` on.
    pub fn largest_deviation(&self, first: u64) -> Option<f64> {
        let deviation = |point: &Point| {
            let (expected, sampled) = (point.expected?, point.sampled.filter(|sampled| sampled.count > 1)?);
            Some((sampled.mean - expected).abs() / sampled.standard_error().max(1e-8 * expected))
        };
        self.points.iter().filter(|point| point.n >= first).filter_map(deviation).reduce(f64::max)
    }
}

/// Names a slowly varying factor of about this power of log j.
fn slow_factor(power: f64) -> String {
    format!(
        "The eigenvalues have a slowly varying factor S(j), about log j to the power {power:.1}. Beside its power of N, \
         the squared bias has the factor S(J_N)², about log N to the power {:.1}.",
        2.0 * power
    )
}
