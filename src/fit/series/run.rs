//! From a recording to a model for each output.

use super::blend::Blend;
use super::source::Source;
use super::task::Task;
use super::validation::{Trial, Validation};
use super::{Excitation, Recording, SeriesAssessment, SeriesModel, spikes};
use crate::Result;
use crate::fit::family::causal::{BASES, Trained, train};
use crate::fit::forecast::Outlook;
use crate::fit::validation::folds::{ENOUGH, STRETCHES, stretches};
use crate::numerics::Progress;
use rayon::prelude::*;

/// The model of one output of a recording, and the evidence for it.
#[derive(Debug, Clone)]
pub struct SeriesFit {
    /// The fitted response.
    pub model: SeriesModel,
    /// Its held-out error, and what was found in the data.
    pub assessment: SeriesAssessment,
}

impl Recording {
    /// Learns each output's response to all the inputs. Its length, its delay, the starting state of each run and the
    /// noise's colour are learnt with it.
    pub fn fit(&self) -> Result<Vec<SeriesFit>> {
        self.fit_with(&Progress::default())
    }

    /// The same, with a step of `progress` for each kind of candidate in each fold.
    pub fn fit_with(&self, progress: &Progress) -> Result<Vec<SeriesFit>> {
        self.ranges()?;
        // Inside the pool no factorisation is split among threads, so their number changes no digit.
        let (recording, spikes) = rayon::scope(|_| spikes::removed(self, progress))?;
        let task = Task::new(&recording)?;
        let excitation = Excitation::of(&task.sources, &task.inputs, self.step);
        let fit = |at: usize| {
            let (source, output) = task.output(at)?;
            let output = task.without_wakes(output, progress)?;
            let (last, validation) = validate(&task, &output, progress)?;
            let model = model(&task, source, &output, &last, &validation)?;
            let assessment =
                SeriesAssessment::new(&task, at, &model, &last, &validation, &excitation, &spikes);
            Ok(SeriesFit { model, assessment })
        };
        rayon::scope(|_| (0..self.outputs.len()).into_par_iter().map(fit).collect())
    }
}

/// The fits to all of the `output`, and what the folds find.
fn validate(task: &Task, output: &[f64], progress: &Progress) -> Result<(Trained, Validation)> {
    let folds = stretches(output, &task.inputs.runs);
    let trial = |fold: usize| Trial::new(&task.inputs, output, &folds[fold], progress);
    progress.expect(2 * BASES.len());
    let (last, latest) =
        rayon::join(|| train(&task.inputs.record(output), progress), || trial(STRETCHES - 1));
    let (last, mut trials, is_designed) = (last?, vec![latest?], task.is_designed(&folds));
    // If the last stretch has a fair share of what happens, it will do with enough independent values, and two with enough values.
    let (own, enough) = (Source::new("", &output[trials[0].span.clone()]), (STRETCHES * ENOUGH) as f64);
    let more: &[usize] = match !is_designed && !own.is_constant && own.scale > 0.5 {
        true if last.independent() >= enough => &[],
        true if last.likeliest().1.count >= enough => &[1],
        _ => &[0, 1, 2],
    };
    progress.expect(more.len() * BASES.len());
    trials.extend(more.par_iter().with_max_len(1).map(|&fold| trial(fold)).collect::<Result<Vec<_>>>()?);
    let validation = Validation::new(&trials, output, &last, is_designed);
    Ok((last, validation))
}

fn model(
    task: &Task,
    source: Source,
    output: &[f64],
    last: &Trained,
    validation: &Validation,
) -> Result<SeriesModel> {
    let fit = |at: usize| last.fits[at].as_ref().expect("a candidate with a weight, or its twin");
    let (mut weights, likeliest) = (validation.weights.clone(), last.likeliest().1);
    // Where the noise is white, twins are the same fit.
    for white in (0..weights.len())
        .step_by(2)
        .filter(|&at| last.fits[at].as_ref().is_ok_and(|fit| fit.residuals.colour.is_white()))
    {
        weights[white] += std::mem::take(&mut weights[white + 1]);
    }
    let weighted = || (0..weights.len()).filter(|&at| weights[at] > 0.0);
    let heaviest = weighted().max_by(|&a, &b| weights[a].total_cmp(&weights[b])).expect("some weights");
    let [white, coloured] = [0, 1].map(|at| fit(heaviest / 2 * 2 + at));
    let [noise, baseline] = match validation.is_designed {
        true => [likeliest.residuals.variance, 1.0],
        false => [validation.mean_square(None), validation.baseline / validation.values()],
    };
    let steps = task.inputs.record(output).span as u64;
    Ok(SeriesModel {
        step: task.recording.step,
        unit: task.recording.unit.clone(),
        inputs: task.sources.clone(),
        output: source,
        blend: Blend::new(weighted().map(|at| (weights[at], fit(at).member.clone())).collect(), &task.inputs),
        independent: last.independent(),
        fitted: white.residuals.variance.min(noise),
        curve: coloured.learning_curve(white)?,
        outlook: Outlook {
            pairs: steps,
            trained_on: steps - steps / STRETCHES as u64,
            baseline,
            held_out: noise,
            intercept: noise * steps as f64 / last.independent(),
            // What even the earlier residuals do not foretell, less three standard errors.
            least_noise: likeliest.residuals.innovation * (-3.0 * (2.0 / likeliest.count).sqrt()).exp(),
            leader: None,
        },
    })
}
