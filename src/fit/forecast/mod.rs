//! How a model's error would fall with more pairs.
//!
//! Each of the main members has a learning curve, and a new fit would favour whichever is lowest. What that curve
//! leaves of the held-out error is noise, or a part of the operator that no candidate has found. A curve may claim too
//! much, so only what the low end of its range leaves is an upper bound on the noise. That is called *unexplained*.

mod floor;
mod learning;
mod outlook;

pub(super) use outlook::Outlook;

use crate::Result;
use crate::fit::Model;
use crate::fit::member::MAIN;
use crate::limits::SAMPLE_SIZE;
use crate::numerics::least_passing;
use crate::study::{Answer, Method, check_target};
use learning::LearningCurve;
use ndarray::Array1;
use serde::Serialize;

/// Two estimates of the noise may differ by this factor. More than that is an error that a candidate cannot learn away.
const SAME_NOISE: f64 = 1.25;

// The ranges are empirical: these four were chosen so that they hold on simulated operators, and are checked on others.
/// From N pairs, the operator's error may be off by the exponential of this over √N,
const DOUBT: f64 = 4.5;
/// and the outputs' variance by that of this.
const VARIANCE_DOUBT: f64 = 1.8;
/// The learning curve's exponent may be off by this.
const DRIFT: f64 = 0.1;
/// While a tenth of the variance is neither explained nor proven to be noise, more pairs may reveal a structure. That
/// steepens the curve by up to this exponent, and gains up to a factor of 100.
const BREAKTHROUGH: f64 = 1.5;

/// The foretold errors with some number of pairs, relative to the outputs' variance.
///
/// Each range is meant to hold the actual error four times in five.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Forecast {
    /// The number of pairs.
    pub n: u64,
    /// The squared error against new measurements, noise included. With the present pairs it is the held-out error.
    pub error: f64,
    /// Its range.
    pub error_range: [f64; 2],
    /// The squared error against the noise-free response.
    pub noise_free_error: f64,
    /// Its range.
    pub noise_free_range: [f64; 2],
    /// What the model leaves unexplained, which is an upper bound on the noise.
    pub noise_floor: f64,
    /// A lower bound on the noise. No number of pairs brings the error against new measurements below it.
    pub least_noise: f64,
}

/// How many pairs a model would need for a target error.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ModelPlan {
    /// The number of pairs in all. If only the low end of the range reaches the target, it is the number there,
    /// and comes with a reason that says so.
    #[serde(flatten)]
    pub answer: Answer,
    /// The numbers at the two ends of the forecast's range. An end that never reaches the target has none.
    pub range: [Option<u64>; 2],
    /// The target.
    pub error: f64,
    /// Whether the target is for the noise-free response, and not for new measurements.
    pub noise_free: bool,
    /// Always [`Method::Predicted`].
    pub method: Method,
    /// The pairs that the model was fitted on.
    pub pairs: u64,
    /// What the model leaves unexplained, which is an upper bound on the noise.
    pub noise_floor: f64,
    /// The errors with the present pairs, twice as many, four times as many, and so on.
    pub curve: Vec<Forecast>,
}

impl Model {
    /// What the model leaves unexplained, relative to the outputs' variance. It is an upper bound on the noise.
    pub fn noise_floor(&self) -> f64 {
        self.forecast(&[self.outlook.pairs])[0].noise_floor
    }

    /// The same bound as a standard deviation at each output point, in the data's units.
    pub fn noise_std(&self) -> Array1<f64> {
        let variances = &self.noise.scatter.noise * self.noise.scatter.unit.pow2();
        let shares = &variances / variances.mean().unwrap_or(0.0).max(f64::MIN_POSITIVE);
        (shares * self.noise_floor() * self.outlook.baseline).sqrt()
    }

    /// The errors foretold for each number of pairs.
    pub fn forecast(&self, sample_sizes: &[u64]) -> Vec<Forecast> {
        let sizes = sample_sizes.iter().map(|n| (*n).clamp(1, SAMPLE_SIZE));
        sizes.clone().map(self.forecaster(sizes.max().unwrap_or(1))).collect()
    }

    /// The errors foretold for the present number of pairs and its first doublings.
    pub fn outlook(&self) -> Vec<Forecast> {
        self.forecast(&self.outlook.doublings().collect::<Vec<_>>())
    }

    /// Plans the least number of pairs whose error against new measurements is at most `error`. It is never below the
    /// present number, because the forecast takes for granted the structure that these pairs have shown.
    pub fn plan(&self, error: f64) -> Result<ModelPlan> {
        self.outlook.plan(self.forecaster(SAMPLE_SIZE), error, false)
    }

    /// The same for the error against the noise-free response.
    pub fn plan_noise_free(&self, error: f64) -> Result<ModelPlan> {
        self.outlook.plan(self.forecaster(SAMPLE_SIZE), error, true)
    }

    fn forecaster(&self, largest: u64) -> impl Fn(u64) -> Forecast {
        let Outlook { pairs, held_out, leader, .. } = self.outlook;
        let leader = leader.map(|at| &self.blend.0[at].1);
        let others = self
            .blend
            .weights()
            .filter(|(_, weight)| *weight >= MAIN)
            .map(|(member, _)| member)
            .filter(|member| leader.is_none_or(|leader| leader.candidate != member.candidate));
        let curves: Vec<_> = leader
            .into_iter()
            .chain(others)
            .filter_map(|member| LearningCurve::new(member, largest.max(pairs)))
            .collect();
        let noise = curves.first().map_or(held_out, |leader| leader.noise);
        let curve = move |n: u64| {
            let errors = curves.iter().map(|curve| curve.at(n) + (curve.noise - SAME_NOISE * noise).max(0.0));
            errors.reduce(f64::min).unwrap_or(0.0)
        };
        self.outlook.forecaster(curve, noise, [pairs as f64; 2])
    }
}

impl Outlook {
    pub fn doublings(&self) -> impl Iterator<Item = u64> {
        (0..8).map(|doublings| self.pairs << doublings)
    }

    pub fn plan(
        &self,
        forecast: impl Fn(u64) -> Forecast,
        error: f64,
        noise_free: bool,
    ) -> Result<ModelPlan> {
        check_target(error)?;
        let pairs = self.pairs;
        let Forecast { noise_floor, least_noise, .. } = forecast(pairs);
        let errors = |n: u64| match forecast(n) {
            at if noise_free => [at.noise_free_range[0], at.noise_free_error, at.noise_free_range[1]],
            at => [at.error_range[0], at.error, at.error_range[1]],
        };
        let is_hopeless = !noise_free && error <= least_noise;
        let [best, likely, worst] = [0, 1, 2]
            .map(|at| least_passing(|n| n >= pairs && !is_hopeless && errors(n)[at] <= error, SAMPLE_SIZE));
        let reason = match (likely, best) {
            (Some(_), _) => None,
            (None, Some(_)) if !noise_free && error <= noise_floor => Some(format!(
                "only if most of the {noise_floor:.3e} that the model leaves unexplained is not noise"
            )),
            (None, Some(_)) => Some("at the low end of the range".into()),
            _ if is_hopeless => {
                Some(format!("the noise in new measurements sets a floor of at least {least_noise:.3e}"))
            }
            _ => Some(format!(
                "the error is still above {error:e} at N = {SAMPLE_SIZE:e}, the largest that is planned for"
            )),
        };
        Ok(ModelPlan {
            answer: Answer { n: likely.or(best), reason },
            range: [best, worst],
            error,
            noise_free,
            method: Method::Predicted,
            pairs,
            noise_floor,
            curve: self.doublings().map(forecast).collect(),
        })
    }

    /// From the operator's learning `curve` under this `noise`. Its error, and the outputs' variance, are as uncertain as
    /// if they came from so many `independent` pairs.
    pub fn forecaster(
        &self,
        curve: impl Fn(u64) -> f64,
        noise: f64,
        independent: [f64; 2],
    ) -> impl Fn(u64) -> Forecast {
        let Self { pairs, trained_on, baseline, held_out, intercept, least_noise, .. } = *self;
        // The present pairs are credited with no more than the folds measured, and the mean takes one more.
        let operator = move |n: u64| {
            let n = if n < pairs { (n * trained_on).div_ceil(pairs) } else { n - (pairs - trained_on) };
            curve(n - 1) + intercept / n as f64
        };
        // As for the bands, the operator's error cannot exceed what the noise leaves of the held-out error.
        let now = operator(pairs).max(f64::MIN_POSITIVE);
        let credit = ((held_out - 0.75 * noise.min(held_out)) / now).min(1.0);
        let (present, rest) = (pairs as f64, held_out - credit * now);
        let (least, present_doubt) = (least_noise.min(rest), (DOUBT / independent[0].sqrt()).exp());
        let (unexplained, unproven) =
            (held_out - credit * now / present_doubt, (held_out - least) / baseline);
        move |n| {
            let (error, share) = (credit * operator(n), (present / n as f64).min(1.0));
            let doubt = present_doubt / share.powf(DRIFT);
            let breakthrough = share.powf(BREAKTHROUGH * (10.0 * unproven).min(1.0).sqrt()).max(0.01);
            // What may not be noise would be learnt as an operator of few entries is.
            let hidden = |noise: f64| (rest - noise).max(0.0) * share;
            let (best, worst, variance) =
                (error / doubt * breakthrough, error * doubt, (VARIANCE_DOUBT / independent[1].sqrt()).exp());
            Forecast {
                n,
                error: (rest + error) / baseline,
                error_range: [
                    (least + hidden(least) * breakthrough + best) / variance,
                    (rest + worst).max(unexplained + error / doubt) * variance,
                ]
                .map(|end| end / baseline),
                noise_free_error: error / baseline,
                noise_free_range: [best, worst + hidden(10.0 * least)].map(|end| end / baseline),
                noise_floor: unexplained / baseline,
                least_noise: least / baseline,
            }
        }
    }
}
