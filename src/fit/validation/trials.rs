//! The folds' fits, and how each candidate misses the pairs that they hold out.

use super::folds::Fold;
use super::omission;
use super::weights::{Products, batches};
use crate::Result;
use crate::fit::ensemble::{Ensemble, Start};
use crate::fit::sample::Sample;
use crate::fit::task::Task;
use crate::numerics::linalg::gathered;
use ndarray::{Array1, Array2, Axis, s};
use rayon::prelude::*;

/// Some held-out pairs, as the candidates that never saw them predict them.
pub(super) struct Scored<'a> {
    pub rows: &'a [usize],
    /// 1 where a value was measured, else 0.
    pub measured: Array2<f64>,
    /// For each candidate with a fit, its predictions less the measured values, or less nothing in a gap.
    pub misses: Vec<Option<Array2<f64>>>,
    /// Each one's sum of squared residuals, with the weights of the output's points.
    pub errors: Vec<Option<f64>>,
    /// That of the training outputs' mean.
    pub baseline: f64,
    /// For each class of output points, the number of values, and the inner products of the residuals in each batch.
    products: Vec<(f64, Vec<Array2<f64>>)>,
}

impl<'a> Scored<'a> {
    fn new(task: &Task, rows: &'a [usize], ensemble: &Ensemble, mean: &Array1<f64>) -> Self {
        let (inputs, outputs) =
            (task.inputs.values.select(Axis(0), rows), task.outputs.values.select(Axis(0), rows));
        let measured = outputs.mapv(|value| f64::from(!value.is_nan()));
        let outputs = outputs.mapv_into(|value| if value.is_nan() { 0.0 } else { value });
        let misses = ensemble.fits.par_iter().map(|fit| {
            Some(task.outputs.where_measured(rows, fit.as_ref().ok()?.member.predict(&inputs)) - &outputs)
        });
        let misses: Vec<_> = misses.collect();
        let weights = &measured * &task.units[1].roots;
        let error = |misses: &Array2<f64>| (misses * &weights).pow2().sum();
        // Outputs of different sizes are weighed apart, or the small ones would count for nothing. For the same reason
        // each value counts once here, however close its neighbours are.
        let of_class = |points: &Vec<usize>| {
            let measured = gathered(&measured, points);
            let residuals = |at: usize, rows: std::ops::Range<usize>| {
                let own = gathered(&misses[at].as_ref()?.slice(s![rows.clone(), ..]), points);
                Some(own * measured.slice(s![rows, ..]))
            };
            (measured.sum(), batches((misses.len(), rows.len(), points.len()), residuals))
        };
        Self {
            errors: misses.iter().map(|own| own.as_ref().map(error)).collect(),
            baseline: error(&(outputs - mean)),
            products: task.units[1].classes().iter().map(of_class).collect(),
            rows,
            measured,
            misses,
        }
    }
}

/// Fits the candidates to some rows.
pub(super) type Trainer<'a, 'b> =
    dyn Fn(&[usize], &[Start]) -> Result<(Ensemble, Vec<Sample<'a>>)> + Sync + 'b;

/// One fold, before the candidates are weighed.
pub(in crate::fit) struct Trial<'a> {
    pub(super) fold: &'a Fold,
    pub(super) ensemble: Ensemble,
    pub(super) parts: Vec<Scored<'a>>,
    /// Those of [`omission::errors`].
    pub(super) omissions: Array1<f64>,
}

impl<'a> Trial<'a> {
    pub(super) fn new(task: &Task, fold: &'a Fold, starts: &[Start], train: &Trainer) -> Result<Self> {
        let (ensemble, samples) = train(&fold.training, starts)?;
        let omissions = omission::errors(task, fold, &ensemble, &samples);
        drop(samples);
        let mean = task.outputs.select(&fold.training).mean();
        let parts = fold.parts.iter().map(|rows| Scored::new(task, rows, &ensemble, &mean)).collect();
        Ok(Self { fold, ensemble, parts, omissions })
    }
}

pub(super) fn parts<'a>(trials: &'a [Trial]) -> impl Iterator<Item = &'a Scored<'a>> {
    trials.iter().flat_map(|trial| &trial.parts)
}

/// The products of all parts on one `class` of points, with those of the `operators`.
pub(super) fn products(trials: &[Trial], class: usize, operators: Array2<f64>) -> Products {
    let own = || parts(trials).map(|part| &part.products[class]);
    Products::new(
        own().map(|(_, batches)| batches.clone()).collect(),
        own().map(|(values, _)| values).sum(),
        operators,
    )
}
