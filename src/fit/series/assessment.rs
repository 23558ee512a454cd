//! How well a response simulates stretches that it has not seen.

use super::task::Task;
use super::validation::Validation;
use super::{Excitation, SeriesModel, Spike};
use crate::fit::Assessment;
use crate::fit::family::causal::{BASES, Trained, are_alike};
use serde::Serialize;

/// One candidate's result.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct SeriesScore {
    /// Its waves, and its noise.
    pub candidate: String,
    /// The squared error of its held-out simulations, over that of the mean. It is infinite if the candidate broke down.
    pub error: f64,
    /// Its weight in the blend.
    pub weight: f64,
    /// Why it broke down, if it did.
    pub failure: Option<String>,
}

/// The last held-out stretch, in the data's units.
#[derive(Debug, Clone, PartialEq)]
pub struct Stretch {
    /// Its first step, from 0.
    pub first: usize,
    /// The output, with NaN in its gaps.
    pub measured: Vec<f64>,
    /// The simulation.
    pub simulated: Vec<f64>,
    /// The half width of the band for an observation.
    pub half_width: f64,
}

/// What cross-validation says of a fit to a recording. Every error is that of a simulation from the inputs alone.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SeriesAssessment {
    /// The blend's held-out squared error, over that of the mean.
    pub error: f64,
    /// The same for each candidate.
    pub scores: Vec<SeriesScore>,
    /// The share of held-out values inside the pointwise band for an observation.
    pub pointwise_coverage: f64,
    /// How many stretches were held out, one at a time.
    pub folds: usize,
    /// How many values were scored in them.
    pub held_out: usize,
    /// The output values that were learnt from.
    pub measured: usize,
    /// Those that were left out because they owe much to gaps in the inputs.
    pub left_out: usize,
    /// The input values that were missing, and were completed.
    pub filled: usize,
    /// The values that were treated as gaps.
    pub spikes: Vec<Spike>,
    /// Whether the output clearly depends on the inputs. If not, the model is its mean.
    pub depends: bool,
    /// Whether each input changes within one stretch only, so that held-out errors say little.
    pub designed: bool,
    /// Whether the runs were found to start at rest.
    pub at_rest: bool,
    /// How many measured values are worth one with independent noise.
    pub correlation_length: f64,
    /// The inputs that never change.
    pub constant: Vec<String>,
    /// The pairs of inputs that are nearly proportional.
    pub alike: Vec<[String; 2]>,
    /// The spectra of the others.
    pub excitation: Vec<Excitation>,
    /// A held-out simulation.
    #[serde(skip)]
    pub example: Stretch,
}

impl SeriesAssessment {
    /// For the output `at` this place.
    pub(super) fn new(
        task: &Task,
        at: usize,
        model: &SeriesModel,
        last: &Trained,
        validation: &Validation,
        excitation: &[Excitation],
        spikes: &[Spike],
    ) -> Self {
        let (output, &Validation { measured, folds, .. }) = (&task.recording.outputs[at], validation);
        let is_own = |spike: &&Spike| spike.signal == output.name || model.inputs().contains(&&*spike.signal);
        let score = |(at, error): (usize, &Result<f64, String>)| SeriesScore {
            candidate: format!("{} ({} noise)", BASES[at / 2], ["white", "coloured"][at % 2]),
            error: error.as_ref().map_or(f64::INFINITY, |error| error / validation.baseline),
            weight: validation.weights[at],
            failure: error.clone().err(),
        };
        let multiplier = model.multiplier(Assessment::LEVEL);
        let inside = validation.parts.iter().enumerate().map(|(at, part)| {
            let half_width = multiplier * validation.mean_square(Some(at)).sqrt();
            part.iter().filter(|residual| residual.abs() <= half_width).count()
        });
        let (values, name) = (&task.inputs.values, |at: usize| task.sources[at].name.clone());
        let is_alike = |&[a, b]: &[usize; 2]| are_alike(&values[a], &values[b]);
        let pairs = (0..values.len()).flat_map(|later| (0..later).map(move |earlier| [earlier, later]));
        let ((span, simulated), source) = (&validation.example, &model.output);
        Self {
            error: validation.mean_square(None) * validation.values() / validation.baseline,
            scores: validation.errors.iter().enumerate().map(score).collect(),
            pointwise_coverage: inside.sum::<usize>() as f64 / validation.values(),
            folds,
            held_out: validation.values() as usize,
            measured,
            left_out: output.values.iter().filter(|value| !value.is_nan()).count() - measured,
            filled: task.inputs.filled.iter().map(Vec::len).sum(),
            depends: last.depends,
            spikes: spikes.iter().filter(is_own).cloned().collect(),
            designed: validation.is_designed,
            at_rest: model.blend.members[0].1.timing.rests,
            correlation_length: measured as f64 / model.independent,
            constant: (0..values.len()).filter(|&at| task.sources[at].is_constant).map(name).collect(),
            alike: pairs.filter(is_alike).map(|pair| pair.map(name)).collect(),
            excitation: excitation.into(),
            example: Stretch {
                first: span.start,
                measured: output.values[span.clone()].into(),
                simulated: simulated.iter().map(|value| source.mean + source.scale * value).collect(),
                half_width: multiplier * model.noise_std(),
            },
        }
    }
}
