//! What leaving out an input costs.

use super::folds::Fold;
use crate::fit::ensemble::Ensemble;
use crate::fit::ensemble::trained::Trained;
use crate::fit::sample::Sample;
use crate::fit::task::Task;
use ndarray::{Array1, Axis};
use rayon::prelude::*;

/// The sum of squared held-out residuals when the fold's likeliest candidate is tuned and fitted again without each of
/// several inputs, and last with them all. It is NaN where that fit breaks down.
pub(super) fn errors(task: &Task, fold: &Fold, ensemble: &Ensemble, samples: &[Sample]) -> Array1<f64> {
    let channels = Vec::from_iter(task.domain().channels().map(|(points, _)| points));
    if channels.len() == 1 {
        return Array1::zeros(0);
    }
    let Some(Ok(whole)) = ensemble.likeliest(task, &task.allowed()).map(|at| &ensemble.fits[at]) else {
        return Array1::from_elem(channels.len() + 1, f64::NAN);
    };
    let rows = fold.parts.concat();
    let (inputs, outputs) = (task.inputs.values.select(Axis(0), &rows), task.outputs.select(&rows));
    let error =
        |fit: &Trained| (outputs.misses(fit.member.predict(&inputs)) * &task.units[1].roots).pow2().sum();
    let candidate = whole.member.candidate;
    let without = |points| {
        let sample = samples[usize::from(candidate.rescaled)].without(points);
        Trained::new(candidate, &sample, task, None).map_or(f64::NAN, |fit| error(&fit))
    };
    channels.into_par_iter().map(without).chain([error(whole)]).collect::<Vec<_>>().into()
}

/// What those `errors` say of a `blend`'s without each input. It loses as much as the candidate, or gains in proportion.
pub(in crate::fit) fn of_blend(errors: &[f64], blend: f64) -> Vec<f64> {
    let Some((whole, without)) = errors.split_last() else { return Vec::new() };
    without.iter().map(|own| (blend + own - whole).max(blend * own / whole)).collect()
}
