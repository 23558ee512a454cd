//! Cross-validation, in which every candidate is tuned and fitted without the pairs that it is scored on.

pub(super) mod folds;
pub(super) mod leaders;
pub(super) mod omission;
pub(super) mod race;
mod trials;
pub(super) mod weights;

use crate::fit::Structure;
use crate::fit::ensemble::{Ensemble, Exit};
use crate::fit::member::{Blend, Prediction};
use crate::fit::task::Task;
use crate::{Error, Result};
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;
use trials::{Scored, Trial, parts};

/// Held-out pairs under the blend, with weights from the other parts.
pub(super) struct Part {
    pub rows: Vec<usize>,
    /// 1 where a value was measured, else 0.
    pub measured: Array2<f64>,
    /// Zero where nothing was measured.
    pub residuals: Array2<f64>,
    pub prediction: Prediction,
}

/// What cross-validation found, in the data's units. Sums of squares have the weights of the output's points.
pub(super) struct Validation {
    pub parts: Vec<Part>,
    /// Each candidate's sum of squared residuals, or why it has none.
    pub errors: Vec<Result<f64, Exit>>,
    /// For each candidate, the pairs that it was scored on, and its error on all as those suggest it.
    pub standings: Vec<(usize, f64)>,
    /// The same sum for the mean of the training outputs: plain or smoothed, whichever is better. Otherwise a good
    /// intercept would pass for a dependence on the inputs.
    pub baseline: f64,
    /// Each candidate's weight at each output point.
    pub weights: Array2<f64>,
    /// Each fold's training pairs, and its fits with those weights. They are large, and may be taken away.
    pub blends: Vec<(Vec<usize>, Blend)>,
    /// The number of folds, and the mean number of pairs that one trained on.
    pub folds: usize,
    pub trained_on: f64,
    /// Those of [`omission::errors`], over all folds.
    pub omissions: Array1<f64>,
    /// The roots of those weights.
    roots: Array1<f64>,
}

impl Validation {
    /// The candidates' operators are compared as they are in `last`. One that left there, or in any fold, gets no weight.
    pub fn new(task: &Task, trials: &[Trial], last: &Ensemble) -> Result<Self> {
        let count = task.candidates.len();
        let error_of = |at: usize| {
            // One that broke down after the first fold was not beaten.
            let ensembles = trials.iter().map(|trial| &trial.ensemble).chain([last]);
            let exits = ensembles.filter_map(|ensemble| ensemble.fits[at].as_ref().err());
            let error: f64 = parts(trials).filter_map(|part| part.errors[at]).sum();
            match exits.min_by_key(|&exit| *exit == Exit::Beaten) {
                _ if !error.is_finite() => Err(Exit::Broken("its predictions overflow".into())),
                Some(exit) => Err(exit.clone()),
                None => Ok(error),
            }
        };
        let errors = Vec::from_iter((0..count).map(error_of));
        let allowed = || task.allowed().into_iter();
        let usable: Vec<usize> = allowed().filter(|&at| errors[at].is_ok()).collect();
        if usable.is_empty() {
            let reason = |at: usize| match &errors[at] {
                Err(Exit::Broken(reason)) => Some(format!("`{}` broke down: {reason}", task.candidates[at])),
                _ => None,
            };
            return Err(Error::Numerical(allowed().filter_map(reason).collect::<Vec<_>>().join("; ")));
        }

        let (classes, responses) = (task.units[1].classes(), weights::responses(task, last));
        let of_class = |(class, points): (usize, &Vec<usize>)| {
            trials::products(trials, class, weights::operators(&responses, points))
        };
        let products = Vec::from_iter(classes.iter().enumerate().map(of_class));
        drop(responses);
        let views = Vec::from_iter(task.candidates.iter().map(|candidate| candidate.rescaled));
        let weights_without = |skipped: Option<usize>, ensemble: &Ensemble| {
            let mut weights = Array2::zeros((count, task.outputs.domain.points()));
            match ensemble.likeliest(task, &usable) {
                // Where cross-validation is blind, each fit is its own judge.
                Some(best) if task.is_designed => weights.row_mut(best).fill(1.0),
                _ => classes.iter().zip(&products).for_each(|(points, products)| {
                    let own = products.weigh(&views, &usable, skipped);
                    points.iter().for_each(|&point| weights.column_mut(point).assign(&own));
                }),
            }
            weights
        };
        let weights = weights_without(None, last);
        let blend_of = |Trial { fold, ensemble, .. }: &Trial| {
            let own = task.is_designed.then(|| weights_without(None, ensemble));
            (fold.training.clone(), ensemble.blend(own.as_ref().unwrap_or(&weights), &[]))
        };
        let blends: Vec<_> = trials.iter().map(blend_of).collect();
        let held = trials.iter().zip(&blends).flat_map(|(Trial { ensemble, parts, .. }, (_, blend))| {
            parts.iter().map(move |part| (ensemble, blend, part))
        });
        let blended = |(index, &(ensemble, blend, part)): (usize, &(&Ensemble, &Blend, &Scored))| {
            let mut misses = Array2::zeros(part.measured.dim());
            for (own, weights) in part.misses.iter().zip(weights_without(Some(index), ensemble).rows()) {
                if let Some(own) = own.as_ref().filter(|_| weights.sum() > 0.0) {
                    misses += &(own * &weights);
                }
            }
            let residuals = -&misses * &part.measured;
            let outputs = task.outputs.values.select(Axis(0), part.rows);
            let mean = misses + outputs.mapv(|value| if value.is_nan() { 0.0 } else { value });
            let prediction = blend.around(mean, &task.inputs, part.rows);
            Part { rows: part.rows.to_vec(), measured: part.measured.clone(), residuals, prediction }
        };
        let smoothed =
            task.candidates.iter().zip(&errors).filter(|(own, _)| own.structure == Structure::Mean);
        let smoothed = smoothed.filter_map(|(_, error)| error.clone().ok());
        Ok(Self {
            parts: held.collect::<Vec<_>>().par_iter().enumerate().map(blended).collect(),
            baseline: smoothed
                .fold(parts(trials).map(|part| part.baseline).sum(), f64::min)
                .max(f64::MIN_POSITIVE),
            omissions: trials
                .iter()
                .map(|trial| trial.omissions.clone())
                .reduce(|a, b| a + b)
                .expect("some folds"),
            roots: task.units[1].roots.clone(),
            standings: race::standings(trials, &errors),
            folds: trials.len(),
            trained_on: trials.iter().map(|trial| trial.fold.training.len() as f64).sum::<f64>()
                / trials.len() as f64,
            errors,
            weights,
            blends,
        })
    }

    /// The blend's sum of squared residuals.
    pub fn error(&self) -> f64 {
        self.parts.iter().map(|part| (&part.residuals * &self.roots).pow2().sum()).sum()
    }

    /// The number of values that were scored.
    pub fn values(&self) -> f64 {
        self.parts.iter().map(|part| part.measured.sum()).sum::<f64>().max(1.0)
    }
}
