//! How a model's error would fall with more pairs.
//!
//! Each of the main candidates has a learning curve, and a new fit would favour whichever is lowest. The noise floor
//! is what that curve leaves of the held-out error, but no less than the estimated noise.

use super::{Model, learning};
use crate::Result;
use crate::limits::SAMPLE_SIZE;
use crate::numerics::least_passing;
use crate::study::{Answer, Method, check_target};
use serde::Serialize;

/// Two estimates of the noise may differ by this factor. More than that is an error that a candidate cannot learn away.
const SAME_NOISE: f64 = 1.25;

/// What planning needs from the fit. Errors are mean squares in standard units.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Outlook {
    pub pairs: u64,
    /// The number of pairs that a fold trained on.
    pub trained_on: u64,
    /// The outputs' variance.
    pub variance: f64,
    /// The blend's held-out error, less that of the folds' means.
    pub held_out: f64,
    /// The share of the noise in the outputs' mean that the model keeps.
    pub intercept_share: f64,
    /// The component of least held-out error, the mean aside.
    pub leader: Option<usize>,
    /// The diagonal component, if it is about as good as the blend.
    pub diagonal: Option<usize>,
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
    /// Their difference, which no number of pairs removes.
    pub noise_floor: f64,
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
        self.forecast(&[self.outlook.pairs])[0].noise_floor
    }

    /// The errors foretold for each number of pairs.
    pub fn forecast(&self, sample_sizes: &[u64]) -> Vec<Forecast> {
        let sizes = sample_sizes.iter().map(|n| (*n).clamp(1, SAMPLE_SIZE));
        sizes.clone().map(self.forecaster(sizes.max().unwrap_or(1))).collect()
    }

    /// The errors foretold for the present number of pairs and its first doublings.
    pub fn outlook(&self) -> Vec<Forecast> {
        self.forecast(&self.doublings().collect::<Vec<_>>())
    }

    fn doublings(&self) -> impl Iterator<Item = u64> {
        (0..8).map(|doublings| self.outlook.pairs << doublings)
    }

    /// Plans the least number of pairs whose error against new measurements is at most `error`. It is never below the
    /// present number, because the forecast takes for granted the structure that these pairs have shown.
    pub fn plan(&self, error: f64) -> Result<ModelPlan> {
        self.plan_above(error, false)
    }

    /// The same for the error against the noise-free response.
    pub fn plan_noise_free(&self, error: f64) -> Result<ModelPlan> {
        self.plan_above(error, true)
    }

    fn plan_above(&self, error: f64, noise_free: bool) -> Result<ModelPlan> {
        check_target(error)?;
        let (forecast, pairs) = (self.forecaster(SAMPLE_SIZE), self.outlook.pairs);
        let noise_floor = forecast(pairs).noise_floor;
        let floor = if noise_free { 0.0 } else { noise_floor };
        let n = least_passing(|n| n >= pairs && forecast(n).noise_free_error + floor <= error, SAMPLE_SIZE);
        let reason = n.is_none().then(|| match error <= floor {
            true => format!("the noise in new measurements sets a floor of {floor:.3e}"),
            false => format!(
                "the error is still above {error:e} at N = {SAMPLE_SIZE:e}, the largest that is planned for"
            ),
        });
        Ok(ModelPlan {
            answer: Answer { n, reason },
            error,
            noise_free,
            method: Method::Predicted,
            pairs,
            noise_floor,
            curve: self.doublings().map(forecast).collect(),
        })
    }

    fn forecaster(&self, largest: u64) -> impl Fn(u64) -> Forecast {
        let Outlook { trained_on, variance, held_out, intercept_share, leader, .. } = self.outlook;
        let main = self.components.iter().enumerate().filter(|(at, c)| c.is_main() || leader == Some(*at));
        let curves: Vec<_> = main
            .filter_map(|(_, c)| {
                Some((c.weight, c.noise()?, learning::curve(c, &self.grids, largest.max(trained_on))?))
            })
            .collect();
        let noise = curves.iter().max_by(|a, b| a.0.total_cmp(&b.0)).map_or(held_out, |heaviest| heaviest.1);
        // Centring takes one pair.
        let operator = move |n: u64| {
            let errors =
                curves.iter().map(|(_, own, curve)| curve(n - 1) + (own - SAME_NOISE * noise).max(0.0));
            errors.reduce(f64::min).unwrap_or(0.0)
        };
        let floor = (held_out - operator(trained_on)).max(noise.min(held_out));
        move |n| {
            let operator = operator(n);
            let noise_free_error = (operator + (intercept_share * floor + operator) / n as f64) / variance;
            Forecast {
                n,
                error: noise_free_error + floor / variance,
                noise_free_error,
                noise_floor: floor / variance,
            }
        }
    }
}
