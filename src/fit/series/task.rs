//! A recording's inputs, made ready for all its outputs.

use super::blend::Blend;
use super::source::{Completed, Source};
use super::{Recording, Signal};
use crate::error::ensure;
use crate::fit::family::causal::{BASES, COLUMNS, train};
use crate::fit::validation::folds::STRETCHES;
use crate::limits::{SIGNALS, check_memory};
use crate::numerics::{Progress, median};
use crate::{Error, Result};

/// With fewer values, a fold has too few to tune even the noise on.
const FEWEST: usize = 24;

pub(super) struct Task<'a> {
    pub recording: &'a Recording,
    pub sources: Vec<Source>,
    pub inputs: Completed,
}

/// The likeliest candidate for one output, without any validation.
pub(super) struct Draft {
    blend: Blend,
    /// Its log evidence for each measured value.
    pub ln_evidence: f64,
    /// Its simulation, in standard units.
    pub simulation: Vec<f64>,
    /// The variance of most of what that misses.
    pub noise: f64,
}

impl<'a> Task<'a> {
    pub fn new(recording: &'a Recording) -> Result<Self> {
        let (runs, inputs, outputs) = (recording.ranges()?, &recording.inputs, &recording.outputs);
        ensure!(!outputs.is_empty(), "the recording has no output");
        if inputs.len() > SIGNALS {
            return Err(Error::TooLarge(format!(
                "the recording has {} inputs, past the limit of {SIGNALS}",
                inputs.len()
            )));
        }
        let shortest = FEWEST / 3;
        ensure!(
            runs.iter().any(|run| run.len() >= shortest),
            "no run has {shortest} steps, so none shows a response; give fewer and longer runs"
        );
        // Each thread holds some copies of the signals, and some matrices for each run.
        let each = recording.steps() * (4 * inputs.len() + 16) + runs.len() * 4 * COLUMNS * COLUMNS;
        check_memory(
            "this fit",
            (8 * each * rayon::current_num_threads().min(STRETCHES * outputs.len())) as f64,
        )?;

        let sources = Vec::from_iter(inputs.iter().map(|input| Source::new(&input.name, &input.values)));
        ensure!(
            sources.iter().any(|source| !source.is_constant),
            "{} constant, so the recording shows no response; if that is a step, include some steps from before it",
            if let [only] = &sources[..] {
                format!("the input `{}` is", only.name)
            } else {
                "every input is".into()
            }
        );
        let inputs = Completed::new(sources.iter().zip(inputs.iter().map(|input| &input.values[..])), runs);
        Ok(Self { recording, sources, inputs })
    }

    /// One of the outputs, and its values in standard units.
    pub fn output(&self, at: usize) -> Result<(Source, Vec<f64>)> {
        let Signal { name, values } = &self.recording.outputs[at];
        let (source, given) =
            (Source::new(name, values), values.iter().filter(|value| !value.is_nan()).count());
        ensure!(given >= FEWEST, "`{name}` has {given} values, and a recording needs at least {FEWEST}");
        ensure!(!source.is_constant, "the output `{name}` is constant, so there is no response to learn");
        let values = source.standardised(values);
        Ok((source, values))
    }

    pub fn draft(&self, output: &[f64], progress: &Progress) -> Result<Draft> {
        progress.expect(BASES.len());
        let trained = train(&self.inputs.record(output), progress)?;
        let fit = trained.likeliest().1;
        let blend = Blend::new(vec![(1.0, fit.member.clone())], &self.inputs);
        let simulation = blend.simulate(&self.inputs);
        let squares = output.iter().zip(&simulation).map(|(own, simulated)| (own - simulated).powi(2));
        // The median of a squared normal number is 0.455.
        let noise = median(squares.filter(|square| !square.is_nan()).collect()) / 0.455;
        Ok(Draft { blend, ln_evidence: fit.ln_evidence / fit.count, simulation, noise })
    }

    /// The `output` without the values that owe more to gaps in the inputs than to the noise. At least half of them stay.
    pub fn without_wakes(&self, mut output: Vec<f64>, progress: &Progress) -> Result<Vec<f64>> {
        let measured = Vec::from_iter((0..output.len()).filter(|&step| !output[step].is_nan()));
        if self.inputs.filled.iter().all(Vec::is_empty) || measured.len() < 2 * FEWEST {
            return Ok(output);
        }
        let draft = self.draft(&output, progress)?;
        let doubt = draft.blend.doubt_of_gaps(&self.inputs);
        let most = median(measured.iter().map(|&step| doubt[step]).collect()).max(draft.noise);
        measured.into_iter().filter(|&step| doubt[step] > most).for_each(|step| output[step] = f64::NAN);
        Ok(output)
    }

    /// Whether each input does nearly all its changing within one of the `folds`, as in a step test. Held out, that fold
    /// shows only that the others teach nothing.
    pub fn is_designed(&self, folds: &[Vec<usize>; STRETCHES]) -> bool {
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
