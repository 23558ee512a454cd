//! Holding out stretches of a recording's output, and simulating them from the inputs alone.

use super::source::Completed;
use crate::Result;
use crate::fit::family::causal::{Trained, impulse, train};
use crate::fit::validation::folds::STRETCHES;
use crate::fit::validation::weights::{Products, batches, inner_products};
use crate::numerics::linalg::dot;
use crate::numerics::{Progress, median};
use ndarray::{Array1, Array2, Array3, NewAxis, s};
use std::ops::Range;

/// Candidates are compared by so many lags of their responses.
const LAGS: usize = 2000;

/// The fits without one stretch, and what they make of it.
pub(super) struct Trial<'a> {
    trained: Trained,
    /// The steps that it holds out, and those that they span.
    steps: &'a [usize],
    pub span: Range<usize>,
    /// Each candidate's simulation of them.
    simulations: Array2<f64>,
    /// The mean of the other outputs.
    mean: f64,
}

impl<'a> Trial<'a> {
    pub fn new(inputs: &Completed, output: &[f64], steps: &'a [usize], progress: &Progress) -> Result<Self> {
        let (mut rest, span) = (output.to_vec(), steps[0]..steps[steps.len() - 1] + 1);
        steps.iter().for_each(|&step| rest[step] = f64::NAN);
        let trained = train(&inputs.record(&rest), progress)?;
        let mut simulations = Array2::zeros((trained.fits.len(), span.len()));
        for (at, run) in
            inputs.runs.iter().enumerate().filter(|(_, run)| run.start < span.end && span.start < run.end)
        {
            let (first, end) = (span.start.max(run.start), span.end.min(run.end));
            for (mut own, fit) in simulations.rows_mut().into_iter().zip(&trained.fits) {
                let Ok(member) = fit.as_ref().map(|fit| &fit.member) else { continue };
                let simulated =
                    Array1::from(member.simulate(&inputs.over(&(run.start..end)), &member.states.row(at)));
                own.slice_mut(s![first - span.start..end - span.start])
                    .assign(&simulated.slice(s![first - run.start..]));
            }
        }
        rest.retain(|value| !value.is_nan());
        Ok(Self { trained, steps, span, simulations, mean: rest.iter().sum::<f64>() / rest.len() as f64 })
    }
}

/// What the trials found, in standard units.
pub(super) struct Validation {
    /// For each part of the held-out steps, the blend's residuals under weights from the other parts.
    pub parts: Vec<Array1<f64>>,
    /// Each candidate's sum of squared residuals, or why it has none.
    pub errors: Vec<Result<f64, String>>,
    /// The same sum for the mean of the training outputs.
    pub baseline: f64,
    pub weights: Array1<f64>,
    pub folds: usize,
    pub is_designed: bool,
    /// The number of values that were learnt from.
    pub measured: usize,
    /// The last trial's span, and its simulation under those weights.
    pub example: (Range<usize>, Array1<f64>),
}

impl Validation {
    /// `last` is the fit to all values. Where the trials are blind, as if the inputs are designed, each fit is
    /// judged by its own evidence.
    pub fn new(trials: &[Trial], output: &[f64], last: &Trained, is_designed: bool) -> Self {
        // Fewer trials are cut into as many parts.
        let parts = trials.iter().flat_map(|trial| {
            trial
                .steps
                .chunks(trial.steps.len().div_ceil(STRETCHES / trials.len()))
                .map(move |steps| (trial, steps))
        });
        let parts = Vec::from_iter(parts);
        let misses = Vec::from_iter(parts.iter().map(|(trial, steps)| {
            let miss = |(candidate, at): (usize, usize)| {
                trial.simulations[[candidate, steps[at] - trial.span.start]] - output[steps[at]]
            };
            Array2::from_shape_fn((last.fits.len(), steps.len()), miss)
        }));
        let values = parts.iter().map(|(_, steps)| steps.len() as f64).sum::<f64>();
        let error_of = |at: usize| {
            let mut all = parts.iter().map(|(trial, _)| &trial.trained).chain([last]);
            all.try_for_each(|own| own.fits[at].as_ref().map(drop).map_err(ToString::to_string))?;
            Ok(misses.iter().map(|own| own.row(at).pow2().sum()).sum::<f64>())
        };
        let errors = Vec::from_iter((0..last.fits.len()).map(error_of));

        // A search for poles may go astray in one fit and not in the others. Then it fits its own values worse than they
        // fit unseen ones.
        let usable = |skipped: Option<usize>, trained: &Trained| {
            let others = || (0..).zip(&misses).filter(|(part, _)| Some(*part) != skipped).map(|(_, own)| own);
            let ratio = |at: usize| {
                let unseen = others().map(|own| own.row(at).pow2().sum()).sum::<f64>();
                let values = others().map(|own| own.ncols() as f64).sum::<f64>();
                Some((at, trained.fits[at].as_ref().ok()?.residuals.variance * values / unseen))
            };
            let ratios = Vec::from_iter((0..errors.len()).filter(|&at| errors[at].is_ok()).filter_map(ratio));
            let most = 2.0 * median(ratios.iter().map(|own| own.1).collect()).max(1.0);
            Vec::from_iter(ratios.iter().filter(|own| own.1 <= most || own.1.is_nan()).map(|own| own.0))
        };

        let independent = values * last.likeliest().1.residuals.independence;
        let of_part = |own: &Array2<f64>| {
            batches((own.nrows(), own.ncols(), 1), |at, steps| {
                Some(own.slice(s![at, steps, NewAxis]).to_owned())
            })
        };
        let products = Products::new(misses.iter().map(of_part).collect(), independent, operators(last));
        let is_blind = is_designed || !parts.iter().any(|(trial, _)| trial.trained.depends);
        let weights_without = |skipped: Option<usize>, trained: &Trained| match is_blind {
            true => Array1::from(impulse(errors.len(), trained.likeliest().0)),
            false => {
                let usable = usable(skipped, trained);
                hedged(products.weigh(&vec![false; errors.len()], &usable, skipped), &usable, &errors)
            }
        };
        let blended = |at: usize| -weights_without(Some(at), &parts[at].0.trained).dot(&misses[at]);
        let baseline = parts
            .iter()
            .flat_map(|(trial, steps)| steps.iter().map(|&step| (output[step] - trial.mean).powi(2)));
        let (latest, _) = parts.iter().max_by_key(|(trial, _)| trial.span.start).expect("some parts");
        Self {
            parts: (0..parts.len()).map(blended).collect(),
            baseline: baseline.sum::<f64>().max(f64::MIN_POSITIVE),
            weights: weights_without(None, last),
            example: (latest.span.clone(), weights_without(None, &latest.trained).dot(&latest.simulations)),
            folds: trials.len(),
            measured: output.iter().filter(|value| !value.is_nan()).count(),
            is_designed,
            errors,
        }
    }

    /// The number of values that were scored.
    pub fn values(&self) -> f64 {
        self.parts.iter().map(|part| part.len() as f64).sum()
    }

    /// The blend's mean squared residual, on all parts but `skipped`.
    pub fn mean_square(&self, skipped: Option<usize>) -> f64 {
        let parts = self
            .parts
            .iter()
            .enumerate()
            .filter(|(at, _)| Some(*at) != skipped)
            .map(|(_, part)| part.to_vec());
        let residuals = Vec::from_iter(parts.flatten());
        dot(&residuals, &residuals) / residuals.len() as f64
    }
}

/// Whitening is the better estimator wherever the response is linear, and few stretches favour white noise by chance. So
/// half of a white candidate's weight goes to its coloured twin, unless that has a quarter more error.
fn hedged(mut weights: Array1<f64>, usable: &[usize], errors: &[Result<f64, String>]) -> Array1<f64> {
    for &white in usable.iter().filter(|&&at| at % 2 == 0 && usable.contains(&(at + 1))) {
        if errors[white + 1] < errors[white].clone().map(|error| 1.25 * error) {
            weights[white] /= 2.0;
            weights[white + 1] += weights[white];
        }
    }
    weights
}

/// Inner products between the candidates' impulse responses.
fn operators(trained: &Trained) -> Array2<f64> {
    let inputs = trained.likeliest().1.member.timing.delays.len();
    let mut all = Array3::zeros((trained.fits.len(), inputs, LAGS));
    for (mut own, fit) in all.outer_iter_mut().zip(&trained.fits) {
        for (input, mut response) in own.rows_mut().into_iter().enumerate() {
            fit.iter()
                .for_each(|fit| response.assign(&Array1::from(fit.member.impulse_response(input, LAGS))));
        }
    }
    inner_products(all.view())
}
