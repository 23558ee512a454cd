//! From pairs of functions to a model.

use super::calibration::Calibrator;
use super::pairs::Pairs;
use super::sample::{MANY, Sample};
use super::validation::{Folds, Validation, fit_all};
use super::{Assessment, Candidate, Model, Outlook, Reach, Settings, Structure, candidate, intercept};
use crate::Result;
use crate::error::require;
use crate::limits::check_memory;
use crate::numerics::Progress;
use ndarray::{ArrayRef, Axis, Dimension};

/// A model counts as diagonal if a diagonal candidate's held-out error is within this factor of the blend's.
const NEARLY: f64 = 1.1;

/// A model, and the evidence for it.
#[derive(Debug, Clone, PartialEq)]
pub struct Fit {
    /// The fitted operator.
    pub model: Model,
    /// Its held-out errors and coverage.
    pub assessment: Assessment,
}

/// Learns the operator that takes each input to its output.
///
/// The first axis counts the functions, and up to three more hold each one's values on a regular grid.
/// A NaN marks a gap. See [`Settings`] for what can be fixed by hand.
pub fn fit<D: Dimension, E: Dimension>(inputs: &ArrayRef<f64, D>, outputs: &ArrayRef<f64, E>) -> Result<Fit> {
    Settings::default().fit(inputs, outputs)
}

impl Settings {
    /// Like [`fit`], under these settings.
    pub fn fit<D: Dimension, E: Dimension>(
        &self,
        inputs: &ArrayRef<f64, D>,
        outputs: &ArrayRef<f64, E>,
    ) -> Result<Fit> {
        self.fit_with(inputs, outputs, &Progress::default())
    }

    /// The same, with a step of `progress` for each candidate in each fold.
    pub fn fit_with<D: Dimension, E: Dimension>(
        &self,
        inputs: &ArrayRef<f64, D>,
        outputs: &ArrayRef<f64, E>,
        progress: &Progress,
    ) -> Result<Fit> {
        let (values, given) =
            ((inputs.len() + outputs.len()) as f64, inputs.shape().first().copied().unwrap_or(1));
        let kept = (MANY as f64).max(values / given as f64).min(given as f64) / given as f64;
        // Copies of the data for the folds, and each thread's likelihoods for all points.
        let by_point = 100.0 * (1 + rayon::current_num_threads()) as f64 * values / given as f64;
        check_memory("this fit", 8.0 * (values * (2.0 + 30.0 * kept) + by_point))?;
        if let Some(std) = self.noise_std {
            require!(std > 0.0 && std.is_finite(), "noise", "{std} is not a positive number");
        }
        self.fit_pairs(Pairs::new(inputs, outputs)?, given, progress)
    }

    fn fit_pairs(&self, pairs: Pairs, given: usize, progress: &Progress) -> Result<Fit> {
        let (list, folds) =
            (Candidate::list(&pairs, self)?, Folds::new(&pairs, self.groups.as_deref(), given)?);
        let (candidates, count): (Vec<Candidate>, _) =
            (list.iter().map(|(candidate, _)| *candidate).collect(), pairs.rows.len());
        progress.expect(candidates.len() * (folds.count() + 1));
        let (validation, sample) = rayon::join(
            || Validation::new(&pairs, &folds, &list, self, progress),
            || Sample::new(&pairs, &(0..count).collect::<Vec<_>>(), &folds.groups, self),
        );
        let (validation, sample) = (validation?, sample?);

        let Validation { blend, errors, residuals, .. } = &validation;
        let best = |wanted: &dyn Fn(Structure) -> bool| {
            (0..list.len())
                .filter(|&at| list[at].1 && wanted(candidates[at].structure))
                .min_by(|&a, &b| errors[a].total_cmp(&errors[b]))
        };
        let diagonal = best(&|structure| structure == Structure::Diagonal)
            .filter(|&at| errors[at] <= NEARLY * residuals.pow2().sum() || self.structure.is_some());
        let leader = best(&|structure| structure != Structure::Mean);
        let needed: Vec<usize> = (0..list.len())
            .filter(|&at| blend.shares(at).sum() > 0.0 || [diagonal, leader].contains(&Some(at)))
            .collect();
        (needed.len()..list.len()).for_each(|_| progress.advance());
        let calibrator = Calibrator::new(&validation, &sample);
        let (components, assessment) = rayon::join(
            || fit_all(&needed.iter().map(|&at| candidates[at]).collect::<Vec<_>>(), &sample, progress),
            || Assessment::new(&pairs, &sample, &validation, &calibrator, &candidates, given, folds.count()),
        );
        let mut components = components?;
        for (component, &at) in components.iter_mut().zip(&needed) {
            if component.candidate != candidates[at] {
                return Err(crate::Error::Numerical(format!(
                    "the candidate `{}` broke down on the full data; fix another structure",
                    candidates[at]
                )));
            }
            blend.assign(at, component);
        }

        let mut calibration = calibrator.without(None);
        let (mut input_units, mut output_units) = (pairs.input_units.clone(), pairs.output_units.clone());
        input_units.mean.scaled_add(input_units.scale, &sample.input_mean);
        output_units.mean.scaled_add(output_units.scale, &sample.output_mean);
        let (change, remaining) = intercept::denoise(
            [&input_units, &output_units].map(|units| &units.mean / units.scale),
            |inputs| candidate::respond(&components, inputs, &pairs.grids),
            residuals,
            count,
            &pairs.grids.output,
        );
        output_units.mean.scaled_add(output_units.scale, &change);
        calibration.intercept *= remaining * (validation.trained_on + 1.0) / count as f64;

        let place = |at: Option<usize>| needed.iter().position(|&needed| Some(needed) == at);
        // A fold's mean has an error of its own, which is no part of the outputs' variance or of the noise.
        let values = validation.measured.sum() * (1.0 + 1.0 / validation.trained_on);
        let outlook = Outlook {
            pairs: count as u64,
            trained_on: validation.trained_on.round() as u64,
            variance: (errors[0] / values).max(1e-300),
            held_out: residuals.pow2().sum() / values,
            intercept_share: remaining,
            leader: place(leader),
            diagonal: place(diagonal),
        };
        let reach =
            Reach::new(&sample, (pairs.inputs.select(Axis(0), &validation.rows) - &sample.input_mean).view());
        let grids = pairs.grids.clone();
        let model = Model {
            grids,
            input_units,
            output_units,
            components,
            calibration,
            reach,
            outlook,
            input_grid: None,
            output_grid: None,
        };
        Ok(Fit { model, assessment })
    }
}
