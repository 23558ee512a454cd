//! How a model's error would fall with more pairs.
//!
//! The leading candidate is taken as the truth, and its learning curve is computed as for a study. The curve is then
//! scaled to pass through the operator's error at the size that cross-validation trained on.

use super::gains::links;
use super::validation::Validation;
use super::{Calibration, Component, Estimate, Model};
use crate::diagonal::Coupling;
use crate::error::require;
use crate::limits::SAMPLE_SIZE;
use crate::model::Law;
use crate::numerics::{Transform, least_passing};
use crate::study::{Answer, Method};
use crate::{Result, diagonal, matrix};
use ndarray::{Array1, Array2, Axis};
use serde::Serialize;

/// A matrix's curve is computed on at most this many of its rows.
const ROWS: usize = 96;

/// What planning needs from the fit. Errors are relative to the outputs' variance.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Outlook {
    pub pairs: u64,
    /// The number of pairs that a fold trained on.
    pub trained_on: u64,
    /// The operator's share of the held-out error.
    pub operator_error: f64,
    /// The error of the response to the mean input.
    pub intercept_error: f64,
    pub noise_floor: f64,
    /// The component of least held-out error, the mean aside.
    pub leader: Option<usize>,
    /// The diagonal component, if it is about as good as the blend.
    pub diagonal: Option<usize>,
}

impl Outlook {
    pub(super) fn new(
        validation: &Validation,
        calibration: &Calibration,
        pairs: usize,
        leader: Option<usize>,
        diagonal: Option<usize>,
    ) -> Self {
        let Validation { measured, trained_on, .. } = validation;
        let (values, inflation) = (measured.sum(), 1.0 + 1.0 / trained_on);
        let variance = (validation.errors[0] / values / inflation).max(1e-300);
        let operator_error =
            calibration.factor * (&validation.variances * measured).sum() / values / variance;
        Self {
            pairs: pairs as u64,
            trained_on: trained_on.round() as u64,
            operator_error,
            intercept_error: calibration.intercept.mean().unwrap_or(0.0) / variance,
            noise_floor: ((validation.residuals.pow2().sum() / values / variance - operator_error)
                / inflation)
                .max(0.0),
            leader,
            diagonal,
        }
    }
}

/// The foretold errors with some number of pairs, relative to the outputs' variance.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Forecast {
    /// The number of pairs.
    pub n: u64,
    /// The squared error against new measurements, noise included.
    pub error: f64,
    /// The squared error against the noise-free response.
    pub noise_free_error: f64,
}

/// How many pairs a model would need for a target error.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ModelPlan {
    /// The number of pairs in all.
    #[serde(flatten)]
    pub answer: Answer,
    /// The target.
    pub error: f64,
    /// Whether the target is for the noise-free response, and not for new measurements.
    pub noise_free: bool,
    /// Always [`Method::Predicted`].
    pub method: Method,
    /// The pairs that the model was fitted on.
    pub pairs: u64,
    /// The error against new measurements that no number of pairs removes.
    pub noise_floor: f64,
    /// The errors with the present pairs, twice as many, four times as many, and so on.
    pub curve: Vec<Forecast>,
}

impl Model {
    /// The error against new measurements that no number of pairs removes, relative to the outputs' variance.
    pub fn noise_floor(&self) -> f64 {
        self.outlook.noise_floor
    }

    /// The errors foretold for each number of pairs.
    pub fn forecast(&self, sample_sizes: &[u64]) -> Vec<Forecast> {
        let sizes = sample_sizes.iter().map(|n| (*n).clamp(1, SAMPLE_SIZE));
        sizes.clone().map(self.forecaster(sizes.max().unwrap_or(1))).collect()
    }

    /// The errors foretold for the present number of pairs and its first doublings.
    pub fn outlook(&self) -> Vec<Forecast> {
        self.forecast(&(0..8).map(|doublings| self.outlook.pairs << doublings).collect::<Vec<_>>())
    }

    /// Plans the least number of pairs whose error against new measurements is at most `error`.
    pub fn plan(&self, error: f64) -> Result<ModelPlan> {
        self.plan_above(error, false)
    }

    /// The same for the error against the noise-free response.
    pub fn plan_noise_free(&self, error: f64) -> Result<ModelPlan> {
        self.plan_above(error, true)
    }

    fn plan_above(&self, error: f64, noise_free: bool) -> Result<ModelPlan> {
        require!(
            error > 0.0 && error.is_finite(),
            "error",
            "the target is {error}; give a positive number, such as 0.001"
        );
        let (forecast, floor) =
            (self.forecaster(SAMPLE_SIZE), if noise_free { 0.0 } else { self.noise_floor() });
        let n = least_passing(|n| n >= 3 && forecast(n).noise_free_error + floor <= error, SAMPLE_SIZE);
        let reason = n.is_none().then(|| match error <= floor {
            true => format!("the noise in new measurements sets a floor of {floor:.3e}"),
            false => format!(
                "the error is still above {error:e} at N = {SAMPLE_SIZE:e}, the largest that is planned for"
            ),
        });
        let (pairs, noise_floor, curve) = (self.outlook.pairs, self.noise_floor(), self.outlook());
        Ok(ModelPlan {
            answer: Answer { n, reason },
            error,
            noise_free,
            method: Method::Predicted,
            pairs,
            noise_floor,
            curve,
        })
    }

    fn forecaster(&self, largest: u64) -> impl Fn(u64) -> Forecast {
        let Outlook { pairs, trained_on, operator_error, intercept_error, noise_floor, leader, .. } =
            self.outlook;
        let curve = leader.and_then(|at| self.learning_curve(&self.components[at], largest.max(trained_on)));
        // Centring takes one pair.
        let risk = move |n: u64| curve.as_ref().map_or(1.0 / n as f64, |curve| curve(n - 1).max(1e-300));
        let (scale, now) = (operator_error / risk(trained_on), pairs.min(largest.max(trained_on)));
        let share = intercept_error * pairs as f64 / (noise_floor + scale * risk(now)).max(1e-300);
        move |n| {
            let operator = scale * risk(n);
            let noise_free_error = operator + share * (noise_floor + operator) / n as f64;
            Forecast { n, error: noise_free_error + noise_floor, noise_free_error }
        }
    }

    /// The component's expected error against N, up to a factor, for operators drawn from its prior.
    fn learning_curve(&self, component: &Component, largest: u64) -> Option<Box<dyn Fn(u64) -> f64>> {
        let spaced = |count: usize| {
            let stride = count.div_ceil(ROWS / 2);
            let rows = (0..count.min(ROWS / 2)).map(|row| (row, 1.0));
            rows.chain((ROWS / 2..count).step_by(stride).map(|row| (row, stride.min(count - row) as f64)))
                .unzip::<_, _, Vec<usize>, Vec<f64>>()
        };
        let (prior, inputs, noise, counts): (Array2<f64>, Array1<f64>, _, _) = match &component.estimate {
            Estimate::Zero => return None,
            Estimate::Gains(gains) => {
                let basis = component.candidate.basis.transforms().0;
                let modes: Vec<usize> = links(basis, &self.grids).iter().map(|link| link.output).collect();
                let [prior, inputs, noise] =
                    [&gains.prior, &gains.power, &gains.noise].map(|values| values.select(Axis(0), &modes));
                let coupling =
                    if basis == Transform::Hartley { Coupling::Complex } else { Coupling::Independent };
                let problem = diagonal::Problem {
                    truth: prior.sqrt(),
                    prior,
                    tests: vec![inputs.clone()],
                    inputs,
                    noise,
                    law: Law::Gaussian,
                    coupling,
                };
                let expectation = problem.expectation().ok()?;
                return Some(Box::new(move |n| expectation.at(n)[0].mean_error()));
            }
            Estimate::Banded(banded) => {
                let (rows, counts) = spaced(banded.noise.len());
                let inputs = banded.design.pow2().sum_axis(Axis(0)) / banded.freedom;
                (banded.prior.select(Axis(0), &rows), inputs, banded.noise.select(Axis(0), &rows), counts)
            }
            Estimate::LowRank(low_rank) => {
                let (rows, counts) = spaced(low_rank.noise.len());
                let scales = (&low_rank.ratios * &low_rank.noise).select(Axis(0), &rows);
                let prior = Array2::from_shape_fn((rows.len(), low_rank.power.len()), |(j, _)| scales[j]);
                (prior, low_rank.power.clone(), low_rank.noise.select(Axis(0), &rows), counts)
            }
        };
        let (prior, tests) = (crate::numerics::linalg::standard(prior), vec![inputs.clone()]);
        let problem = matrix::Problem {
            truth: prior.sqrt().into(),
            prior: prior.into(),
            inputs,
            noise,
            row_counts: counts.into(),
            tests,
            law: Law::Gaussian,
        };
        let prediction = problem.prediction(largest);
        Some(Box::new(move |n| prediction.at(n)[0]))
    }
}
