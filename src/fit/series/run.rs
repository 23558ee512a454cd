//! From a recording to a model for each output.

use super::blend::Blend;
use super::source::{Completed, Source};
use super::validation::{Trial, Validation};
use super::{Excitation, Recording, SeriesAssessment, SeriesModel, Signal};
use crate::Result;
use crate::error::ensure;
use crate::fit::family::causal::{BASES, COLUMNS, train};
use crate::fit::forecast::Outlook;
use crate::fit::validation::folds::{ENOUGH, STRETCHES, stretches};
use crate::limits::{SIGNALS, check_memory};
use crate::numerics::{Progress, median};
use rayon::prelude::*;

/// With fewer values, a fold has too few to tune even the noise on.
const FEWEST: usize = 24;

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
        let (runs, inputs) = (self.ranges()?, self.inputs.len());
        ensure!(!self.outputs.is_empty(), "the recording has no output");
        if inputs > SIGNALS {
            return Err(crate::Error::TooLarge(format!(
                "the recording has {inputs} inputs, past the limit of {SIGNALS}"
            )));
        }
        ensure!(
            runs.iter().any(|run| 3 * run.len() >= FEWEST),
            "no run has {} steps, so none shows a response; give fewer and longer runs",
            FEWEST / 3
        );
        // Each thread holds some copies of the signals, and some matrices for each run.
        let each = self.steps() * (4 * inputs + 16) + runs.len() * 4 * COLUMNS * COLUMNS;
        check_memory(
            "this fit",
            (8 * each * rayon::current_num_threads().min(STRETCHES * self.outputs.len())) as f64,
        )?;

        let sources = Vec::from_iter(self.inputs.iter().map(|input| Source::new(&input.name, &input.values)));
        ensure!(
            sources.iter().any(|source| !source.is_constant),
            "{} constant, so the recording shows no response; if that is a step, include some steps from before it",
            if inputs == 1 { format!("the input `{}` is", sources[0].name) } else { "every input is".into() }
        );
        let completed =
            Completed::new(sources.iter().zip(self.inputs.iter().map(|input| &input.values[..])), runs);
        let task = Task {
            excitation: Excitation::of(&sources, &completed, self.step),
            recording: self,
            sources,
            inputs: completed,
        };
        self.outputs.par_iter().map(|output| task.fit(output, progress)).collect()
    }
}

/// The inputs made ready, for all outputs.
pub(super) struct Task<'a> {
    pub recording: &'a Recording,
    pub sources: Vec<Source>,
    pub inputs: Completed,
    pub excitation: Vec<Excitation>,
}

impl Task<'_> {
    fn fit(&self, signal: &Signal, progress: &Progress) -> Result<SeriesFit> {
        let (source, name) = (Source::new(&signal.name, &signal.values), &signal.name);
        let given = signal.values.iter().filter(|value| !value.is_nan()).count();
        ensure!(given >= FEWEST, "`{name}` has {given} values, and a recording needs at least {FEWEST}");
        ensure!(!source.is_constant, "the output `{name}` is constant, so there is no response to learn");
        let output = self.without_wakes(source.standardised(&signal.values), progress)?;
        let (measured, folds) =
            (output.iter().filter(|value| !value.is_nan()).count(), stretches(&output, &self.inputs.runs));
        let trial = |fold: usize| Trial::new(&self.inputs, &output, &folds[fold], progress);

        progress.expect(2 * BASES.len());
        let (last, latest) =
            rayon::join(|| train(&self.inputs.record(&output), progress), || trial(STRETCHES - 1));
        let (last, mut trials, is_blind) = (last?, vec![latest?], self.is_blind(&folds));
        let likeliest = &last.likeliest().1.residuals;
        let independent = measured as f64 * likeliest.independence;
        // The last stretch will do if it has enough independent values, and a fair share of what happens.
        let activity = Source::new(name, &output[trials[0].span.clone()]);
        if is_blind
            || independent < (STRETCHES * ENOUGH) as f64
            || activity.is_constant
            || activity.scale < 0.5
        {
            progress.expect((STRETCHES - 1) * BASES.len());
            trials.extend(
                (0..STRETCHES - 1).into_par_iter().with_max_len(1).map(trial).collect::<Result<Vec<_>>>()?,
            );
        }
        let validation = Validation::new(&trials, &output, &last, is_blind);

        let weighted = || {
            validation.weights.iter().zip(&last.fits).enumerate().filter(|(_, (weight, _))| **weight > 0.0)
        };
        let members =
            weighted().flat_map(|(_, (weight, fit))| fit.iter().map(|fit| (*weight, fit.member.clone())));
        let heaviest = weighted().max_by(|a, b| a.1.0.total_cmp(b.1.0)).expect("some weights").0;
        let [white, coloured] =
            [0, 1].map(|at| last.fits[heaviest / 2 * 2 + at].as_ref().expect("a member's twin"));
        let noise = if is_blind { likeliest.variance } else { validation.mean_square(None) };
        let steps = self.inputs.record(&output).span as u64;
        let model = SeriesModel {
            step: self.recording.step,
            unit: self.recording.unit.clone(),
            inputs: self.sources.clone(),
            output: source,
            blend: Blend::new(members.collect(), &self.inputs),
            independent,
            fitted: white.residuals.variance.min(noise),
            curve: coloured
                .learning_curve(white)
                .map(|[strengths, errors]| [strengths, errors / measured as f64])?,
            outlook: Outlook {
                pairs: steps,
                trained_on: steps - steps / STRETCHES as u64,
                baseline: if is_blind { 1.0 } else { validation.baseline / validation.values() },
                held_out: noise,
                intercept: noise * steps as f64 / independent,
                least_noise: likeliest.innovation * (-3.0 * (2.0 / measured as f64).sqrt()).exp(),
                leader: None,
            },
        };
        let assessment = SeriesAssessment::new(
            self,
            &model,
            signal,
            [given, measured, trials.len()],
            &validation,
            &last,
            is_blind,
        );
        Ok(SeriesFit { model, assessment })
    }

    /// The `output` without the values that owe more to gaps in the inputs than to the noise, as a first fit has it.
    fn without_wakes(&self, mut output: Vec<f64>, progress: &Progress) -> Result<Vec<f64>> {
        if self.inputs.filled.iter().all(Vec::is_empty) {
            return Ok(output);
        }
        progress.expect(BASES.len());
        let first = Blend::new(
            vec![(1.0, train(&self.inputs.record(&output), progress)?.likeliest().1.member.clone())],
            &self.inputs,
        );
        let (simulation, doubt) = (first.simulate(&self.inputs), first.doubt_of_gaps(&self.inputs));
        let measured = Vec::from_iter((0..output.len()).filter(|&step| !output[step].is_nan()));
        // The median of a squared normal number is 0.455, and the wakes hardly move it.
        let noise =
            median(measured.iter().map(|&step| (output[step] - simulation[step]).powi(2)).collect()) / 0.455;
        // At least half of the values stay.
        let most = median(measured.iter().map(|&step| doubt[step]).collect()).max(noise);
        if measured.len() >= 2 * FEWEST {
            measured.into_iter().filter(|&step| doubt[step] > most).for_each(|step| output[step] = f64::NAN);
        }
        Ok(output)
    }

    /// Whether each input does nearly all its changing within one fold, as in a step test. Held out, that fold shows only
    /// that the others teach nothing.
    fn is_blind(&self, folds: &[Vec<usize>]) -> bool {
        self.inputs.values.iter().all(|input| {
            let mut changes = [0.0; STRETCHES];
            for step in self.inputs.runs.iter().flat_map(|run| run.clone().skip(1)) {
                let fold = folds.iter().position(|fold| step <= fold[fold.len() - 1]);
                fold.iter().for_each(|&fold| changes[fold] += (input[step] - input[step - 1]).powi(2));
            }
            changes.iter().any(|&own| own >= 0.8 * changes.iter().sum::<f64>())
        })
    }
}
