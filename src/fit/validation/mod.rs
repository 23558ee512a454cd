//! Cross-validation in which every candidate is tuned afresh without the pairs that it is scored on.

pub(super) mod folds;
pub(super) mod leaders;
pub(super) mod omission;
pub(super) mod weights;

use crate::fit::Structure;
use crate::fit::ensemble::trained::Trained;
use crate::fit::ensemble::{Ensemble, train};
use crate::fit::member::{Blend, Prediction};
use crate::fit::task::Task;
use crate::numerics::Progress;
use crate::numerics::linalg::gathered;
use crate::{Error, Result};
use folds::Fold;
use ndarray::{Array1, Array2, Array3, Axis};
use rayon::prelude::*;
use weights::Products;

/// Some held-out pairs, as the candidates that never saw them predict them.
struct Scored<'a> {
    rows: &'a [usize],
    /// 1 where a value was measured, else 0.
    measured: Array2<f64>,
    /// For each candidate, its predictions less the measured values, or less nothing in a gap.
    misses: Array3<f64>,
    /// The sum of squared residuals of the training outputs' mean.
    baseline: f64,
}

/// The folds' fits before they are weighed, and what each fold loses without each input.
pub(super) struct Trials<'a>(Vec<(&'a Fold, Ensemble, Vec<Scored<'a>>)>, Vec<Array1<f64>>);

impl<'a> Trials<'a> {
    pub fn new(task: &Task, folds: &'a [Fold], progress: &Progress) -> Result<Self> {
        let run = |fold: &'a Fold| {
            let (ensemble, samples) = train(task, &fold.training, progress)?;
            let omissions = omission::errors(task, fold, &ensemble, &samples);
            drop(samples);
            let (mean, roots) = (task.outputs.select(&fold.training).mean(), &task.units[1].roots);
            let score = |rows: &'a Vec<usize>| {
                let (inputs, outputs) =
                    (task.inputs.values.select(Axis(0), rows), task.outputs.values.select(Axis(0), rows));
                let measured = outputs.mapv(|value| f64::from(!value.is_nan()));
                let outputs = outputs.mapv(|value| if value.is_nan() { 0.0 } else { value });
                let mut misses = Array3::zeros((ensemble.fits.len(), rows.len(), outputs.ncols()));
                for (mut misses, fit) in misses.outer_iter_mut().zip(&ensemble.fits) {
                    let predict =
                        |fit: &Trained| task.outputs.where_measured(rows, fit.member.predict(&inputs));
                    fit.iter().for_each(|fit| misses.assign(&(predict(fit) - &outputs)));
                }
                Scored {
                    rows,
                    baseline: ((outputs - &mean) * &measured * roots).pow2().sum(),
                    measured,
                    misses,
                }
            };
            let parts = fold.parts.iter().map(score).collect();
            Ok(((fold, ensemble, parts), omissions))
        };
        let (fits, omissions) = folds.par_iter().with_max_len(1).map(run).collect::<Result<_>>()?;
        Ok(Self(fits, omissions))
    }

    /// The fits of the first fold.
    pub fn first(&self) -> &Ensemble {
        &self.0[0].1
    }

    fn parts(&self) -> impl Iterator<Item = &Scored<'a>> {
        self.0.iter().flat_map(|(_, _, parts)| parts)
    }
}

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
    pub errors: Vec<Result<f64, String>>,
    /// The same sum for the mean of the training outputs: plain or smoothed, whichever is better. Otherwise a good
    /// intercept would pass for a dependence on the inputs.
    pub baseline: f64,
    /// Each candidate's weight at each output point.
    pub weights: Array2<f64>,
    /// Each fold's training pairs, and its fits with those weights.
    pub blends: Vec<(Vec<usize>, Blend)>,
    /// Those of [`omission::errors`], over all folds.
    pub omissions: Array1<f64>,
    /// The roots of those weights.
    roots: Array1<f64>,
}

impl Validation {
    /// `last` is the fit to all pairs. A candidate that broke down there, or in any fold, gets no weight.
    pub fn new(task: &Task, trials: &Trials, last: &Ensemble) -> Result<Self> {
        let (count, roots) = (task.candidates.len(), &task.units[1].roots);
        let error_of = |at: usize| {
            let mut ensembles = trials.0.iter().map(|(_, ensemble, _)| ensemble).chain([last]);
            ensembles.try_for_each(|ensemble| ensemble.fits[at].as_ref().map(drop))?;
            let of_part =
                |part: &Scored| (&part.misses.index_axis(Axis(0), at) * &part.measured * roots).pow2().sum();
            let error: f64 = trials.parts().map(of_part).sum();
            if error.is_finite() { Ok(error) } else { Err("its predictions overflow".to_string()) }
        };
        let errors: Vec<_> = (0..count).into_par_iter().map(error_of).collect();
        let allowed = || task.allowed().into_iter();
        let usable: Vec<usize> = allowed().filter(|&at| errors[at].is_ok()).collect();
        if usable.is_empty() {
            let reason = |at: usize| {
                format!("`{}` broke down: {}", task.candidates[at], errors[at].as_ref().unwrap_err())
            };
            return Err(Error::Numerical(allowed().map(reason).collect::<Vec<_>>().join("; ")));
        }

        // Outputs of different sizes are weighed apart, or the small ones would count for nothing. For the same reason
        // each value counts once here, however close its neighbours are.
        let (classes, responses) = (task.units[1].classes(), weights::responses(task, last));
        let products_of = |points: &Vec<usize>| {
            let own = |part: &Scored| {
                let mut own = Array3::zeros((count, part.rows.len(), points.len()));
                let measured = gathered(&part.measured, points);
                for (mut own, misses) in own.outer_iter_mut().zip(part.misses.outer_iter()) {
                    own.assign(&(gathered(&misses, points) * &measured));
                }
                own
            };
            let values = trials.parts().map(|part| gathered(&part.measured, points).sum()).sum();
            Products::new(trials.parts().map(own), values, weights::operators(&responses, points))
        };
        let products: Vec<Products> = classes.par_iter().map(products_of).collect();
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
        let blend_of = |(fold, ensemble, _): &(&Fold, Ensemble, _)| {
            let own = task.is_designed.then(|| weights_without(None, ensemble));
            (fold.training.clone(), ensemble.blend(own.as_ref().unwrap_or(&weights), &[]))
        };
        let blends: Vec<_> = trials.0.iter().map(blend_of).collect();
        let held = trials.0.iter().zip(&blends).flat_map(|((_, ensemble, parts), (_, blend))| {
            parts.iter().map(move |part| (ensemble, blend, part))
        });
        let blended = |(index, &(ensemble, blend, part)): (usize, &(&Ensemble, &Blend, &Scored))| {
            let mut misses = Array2::zeros(part.measured.dim());
            for (own, weights) in part.misses.outer_iter().zip(weights_without(Some(index), ensemble).rows())
            {
                if weights.sum() > 0.0 {
                    misses += &(&own * &weights);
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
                .fold(trials.parts().map(|part| part.baseline).sum(), f64::min)
                .max(f64::MIN_POSITIVE),
            omissions: trials.1.iter().cloned().reduce(|a, b| a + b).expect("some folds"),
            roots: roots.clone(),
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

    /// The mean number of pairs that a fold trained on.
    pub fn trained_on(&self) -> f64 {
        self.blends.iter().map(|(rows, _)| rows.len() as f64).sum::<f64>() / self.blends.len() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fit::data::Data;
    use crate::fit::{Basis, Channel, Settings};

    #[test]
    fn a_candidate_that_breaks_down_is_named_and_the_others_go_on() {
        let (x, y) = crate::model::Example::Blur.pairs(20, 16, 0.05, &mut crate::stream(1)).unwrap();
        let validate = |settings: Settings, in_a_fold: bool| {
            let task = Task::new(
                Data::new(&[Channel::new("x", &x).unwrap()], &Channel::new("y", &y).unwrap(), None)
                    .unwrap()
                    .sides,
                None,
                &settings,
            )
            .unwrap();
            let (folds, progress) = (task.folds(), &Progress::default());
            let mut trials = Trials::new(&task, &folds, progress).unwrap();
            let mut last = train(&task, &Vec::from_iter(0..20), progress).unwrap().0;
            let best = task
                .candidates
                .iter()
                .position(|own| own.to_string() == "diagonal in Fourier modes")
                .unwrap();
            if in_a_fold { &mut trials.0[2].1 } else { &mut last }.fits[best] = Err("on purpose".into());
            Validation::new(&task, &trials, &last).map(|validation| (validation, best))
        };
        for in_a_fold in [true, false] {
            let (validation, best) = validate(Settings::default(), in_a_fold).unwrap();
            assert_eq!(
                (&validation.errors[best], validation.weights.row(best).sum()),
                (&Err("on purpose".into()), 0.0)
            );
            assert!(validation.error() < 0.1 * validation.baseline);
        }
        let alone = validate(Settings::default().structure(Structure::Diagonal).basis(Basis::Fourier), true);
        assert_eq!(alone.err().unwrap().to_string(), "`diagonal in Fourier modes` broke down: on purpose");
    }
}
