//! A learning curve: the test error against the sample size.

use crate::diagonal::Parts;
use crate::numerics::{Slope, Summary};
use crate::theory::{NoRate, Rate};
use serde::Serialize;

/// The relative squared error (4.1) of the posterior mean at one N.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Point {
    /// N.
    pub n: u64,
    /// The exact expectation or, for a matrix, the prediction.
    pub expected: Option<f64>,
    /// The parts (A.1) of an exact expectation.
    pub parts: Option<Parts>,
    /// The mean and spread over the replicates.
    pub sampled: Option<Summary>,
}

/// The error under one test measure, with its rates.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Curve {
    /// The test measure's name.
    pub name: String,
    /// By increasing N.
    pub points: Vec<Point>,
    /// The asymptotic rate, or why none is claimed.
    pub theory: Result<Rate, NoRate>,
    /// The slope of the expected error.
    pub expected_slope: Option<Slope>,
    /// The slope of the sampled means.
    pub sampled_slope: Option<Slope>,
}

impl Curve {
    /// Fits the slopes over the points from `first` on.
    pub(super) fn new(name: String, points: Vec<Point>, theory: Result<Rate, NoRate>, first: u64) -> Self {
        let window = || points.iter().filter(|point| point.n >= first);
        let expected: Vec<_> = window().filter_map(|point| Some((point.n as f64, point.expected?))).collect();
        let sampled: Vec<_> = window().filter_map(|point| Some((point.n as f64, point.sampled?))).collect();
        Self {
            name,
            theory,
            expected_slope: Slope::of_exact(&expected),
            sampled_slope: Slope::of_sampled(&sampled),
            points,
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
