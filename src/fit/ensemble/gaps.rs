//! Leaving missing outputs out of the likelihood, while every family sees complete ones.
//!
//! Let W weigh each output value: 0 in a gap, 1 where it was measured, and less where a gap in the input adds to its
//! noise. The posterior mean f under these weights is also the posterior mean for the complete *working outputs*
//!
//! ```text
//! f + W (y − f) / p,
//! ```
//!
//! if their noise variance is that of a measurement over p. For the right p they scatter about the truth as complete
//! data with that noise would, so priors can be tuned on them, and posterior variances hold on average.

use super::trained::Trained;
use crate::Result;
use crate::fit::Candidate;
use crate::fit::screen::dependence::Dependence;
use crate::fit::task::Task;
use ndarray::{ArcArray2, Array2, Axis, Zip, s};

/// Fitted values have settled when they move by less than this share of their posterior variance.
const SETTLED: f64 = 0.02;
/// The most turns of tuning and solving for one candidate, and the most steps of one solution. Both are reached only
/// without noise, where no variance ever hides what is left.
const TURNS: usize = 8;
const STEPS: usize = 30;

/// Complete outputs that stand for the measured ones.
pub(in crate::fit) struct Working {
    pub outputs: ArcArray2<f64>,
    /// p.
    pub information: f64,
}

impl Working {
    pub fn first(task: &Task, rows: &[usize]) -> Self {
        Self { outputs: task.first_outputs(rows), information: 1.0 }
    }

    /// Tunes one candidate and renews the working outputs, in turns. There are none if these were good enough.
    pub fn improve(&self, task: &Task, rows: &[usize], candidate: Candidate) -> Result<Option<Self>> {
        let mut best: Option<Self> = None;
        for _ in 0..TURNS {
            let now = best.as_ref().unwrap_or(self);
            let centred = task.centred(rows, &now.outputs, Dependence::None);
            let trained =
                Trained::new(candidate, &task.sample(&centred, candidate.rescaled, now.information), task)?;
            match now.renew(task, rows, &trained)? {
                Some(next) => best = Some(next),
                None => break,
            }
        }
        Ok(best)
    }

    fn renew(&self, task: &Task, rows: &[usize], trained: &Trained) -> Result<Option<Self>> {
        let (member, inputs) = (&trained.member, task.inputs.values.select(Axis(0), rows));
        let (scale, noise) = (task.units[1].scale(member.candidate.rescaled), member.noise());
        let (measured, fitted) = (task.outputs.values.select(Axis(0), rows), member.predict(&inputs));
        let mut weights = measured.mapv(|value| f64::from(!value.is_nan()));
        if let Some(doubts) = task.inputs.variances(rows, noise.len(), |changes| member.respond(changes)) {
            weights /= &(1.0 + doubts / (&noise * self.information + f64::MIN_POSITIVE));
        }
        let some = inputs.slice(s![..;rows.len().div_ceil(32), ..]).to_owned();
        let variance = (member.variances(&some) / scale.pow2()).mean().unwrap_or(0.0);
        // A value's share in its own fit is h. The weights W / p leave the fit as well determined as weights of 1 would
        // if W / (p (1 − h) + W h) is 1 on average.
        let leverage = (variance / (&noise / scale.pow2()).mean().unwrap_or(1.0)).min(0.9);
        let mut information = self.information;
        for _ in 0..3 {
            let share = |weight: f64| weight / (information * (1.0 - leverage) + weight * leverage);
            information *= weights.mapv(share).mean().unwrap_or(1.0).max(0.05);
        }
        weights /= information;

        let misses = ((measured - &fitted) / &scale).mapv(|miss| if miss.is_nan() { 0.0 } else { miss });
        let coefficients = member.operator.bases[0].coefficients(&member.standard(&inputs));
        let settled = SETTLED * variance * misses.len() as f64;
        let residuals = &weights * &misses - (&self.outputs - &fitted) / &scale;
        let change = solve(residuals, &weights, |changes| trained.smooth(&coefficients, changes), settled)?;
        let moved = change.pow2().sum();
        let has_moved = moved > settled || (information / self.information).ln().abs() > 0.1;
        Ok(has_moved.then(|| Self {
            outputs: (fitted + (weights * (misses - &change) + change) * scale).into(),
            information,
        }))
    }
}

/// Solves (H⁻¹ − I + W) change = `residuals` by conjugate gradients, where H is the complete-data `smooth`er.
/// H is also the preconditioner, so H⁻¹ of each direction is known without inverting it.
fn solve(
    mut residuals: Array2<f64>,
    weights: &Array2<f64>,
    smooth: impl Fn(&Array2<f64>) -> Result<Array2<f64>>,
    settled: f64,
) -> Result<Array2<f64>> {
    let dot = |a: &Array2<f64>, b: &Array2<f64>| Zip::from(a).and(b).fold(0.0, |sum, a, b| sum + a * b);
    let (mut change, mut direction, mut source) =
        (Array2::zeros(weights.dim()), smooth(&residuals)?, residuals.clone());
    let mut progress = dot(&residuals, &direction);
    for _ in 0..STEPS {
        let image = &source + (weights - 1.0) * &direction;
        let step = progress / dot(&direction, &image);
        if !(step > 0.0 && step.is_finite()) {
            break;
        }
        change.scaled_add(step, &direction);
        residuals.scaled_add(-step, &image);
        // The next turn tunes afresh, so a large change need not be exact.
        if step * step * dot(&direction, &direction) < (0.1 * settled).max(1e-3 * dot(&change, &change)) {
            break;
        }
        let smoothed = smooth(&residuals)?;
        let next = dot(&residuals, &smoothed);
        direction = smoothed + direction * (next / progress);
        source = &residuals + source * (next / progress);
        progress = next;
    }
    Ok(change)
}
