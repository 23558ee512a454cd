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

use super::Ensemble;
use super::trained::Trained;
use crate::fit::member::Member;
use crate::fit::screen::dependence::Dependence;
use crate::fit::task::Task;
use crate::fit::{Basis, Candidate, Structure};
use crate::{Error, Result};
use ndarray::{ArcArray2, Array2, Axis, Zip, s};
use rayon::prelude::*;

/// Fitted values have settled when they move by less than this share of their posterior variance.
const SETTLED: f64 = 0.02;
/// All values at one point weigh at most this many times as much as those at an average point, as where every subject
/// is seen on the first day. Otherwise a candidate that differs there from the one that was solved would overshoot.
const CROWDED: f64 = 1.5;
/// The most turns of tuning and solving for one candidate, and the most steps of one solution. Both are reached only
/// without noise, where no variance ever hides what is left.
const TURNS: usize = 8;
const STEPS: usize = 30;

/// The candidate that makes the first working outputs from sparse ones.
pub(in crate::fit) const SMOOTH: Candidate =
    Candidate { structure: Structure::Separable, basis: Basis::Cosine, rescaled: false };

/// Complete outputs that stand for the measured ones.
pub(in crate::fit) struct Working {
    pub outputs: ArcArray2<f64>,
    /// p.
    pub information: f64,
}

/// The place of the candidate that makes the next working outputs: the likeliest.
///
/// Sparse outputs are another matter. Their `first` guesses are mostly straight lines, so a smooth candidate begins. Later
/// their noise is uneven, and the likelihood says more of that than of the operator. So generalised cross-validation on the
/// measured values decides.
pub(super) fn leader(task: &Task, rows: &[usize], ensemble: &Ensemble, is_first: bool) -> Option<usize> {
    let allowed =
        Vec::from_iter(task.allowed().into_iter().filter(|&at| task.sees_gaps(task.candidates[at])));
    if !task.outputs.are_sparse() {
        return ensemble.likeliest(task, &allowed);
    } else if is_first {
        let first =
            allowed.iter().copied().find(|&at| task.candidates[at] == SMOOTH && ensemble.fits[at].is_ok());
        return first.or_else(|| ensemble.likeliest(task, &allowed));
    }
    let (inputs, measured) = (task.inputs.values.select(Axis(0), rows), task.outputs.select(rows));
    let spread = measured.values.len() as f64 / (measured.values.len() - measured.gaps()) as f64;
    let error = |&at: &usize| {
        let member = &ensemble.fits[at].as_ref().ok()?.member;
        let squares = measured.misses(member.predict(&inputs)).pow2().sum();
        Some((at, squares / (1.0 - (spread * leverage(task, member, &inputs).1).min(0.9)).powi(2)))
    };
    allowed.par_iter().filter_map(error).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at)
}

/// The mean posterior variance of a fitted value in standard units, and a complete value's share in its own fit.
fn leverage(task: &Task, member: &Member, inputs: &Array2<f64>) -> (f64, f64) {
    let squares = task.units[1].scale(member.candidate.rescaled).pow2();
    let some = inputs.slice(s![..;inputs.nrows().div_ceil(32), ..]).to_owned();
    let variance = (member.variances(&some) / &squares).mean().unwrap_or(0.0);
    (variance, (variance / (member.noise() / squares).mean().unwrap_or(1.0)).min(0.9))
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
            let trained = Trained::new(
                candidate,
                &task.sample(&centred, candidate.rescaled, now.information),
                task,
                None,
            )?;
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
        let shares = weights.sum_axis(Axis(0));
        let most = CROWDED * shares.mean().unwrap_or(1.0);
        weights /= &shares.mapv(|share| (share / most).max(1.0));
        // A value's share in its own fit is h. The weights W / p leave the fit as well determined as weights of 1 would
        // if W / (p (1 − h) + W h) is 1 on average.
        let (variance, leverage) = leverage(task, member, &inputs);
        let mut information = self.information;
        for _ in 0..3 {
            let share = |weight: f64| weight / (information * (1.0 - leverage) + weight * leverage);
            information *= weights.mapv(share).mean().unwrap_or(1.0).max(0.05);
        }
        weights /= information;

        let misses = measured - task.outputs.where_measured(rows, fitted.clone());
        let misses = (misses / &scale).mapv(|miss| if miss.is_nan() { 0.0 } else { miss });
        // The mean itself misses by about one standard unit.
        if misses.pow2().sum() > 10.0 * misses.iter().filter(|&&miss| miss != 0.0).count() as f64
            && self.information < 1.0
        {
            return Err(Error::Numerical("its fit around the gaps does not settle".into()));
        }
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
