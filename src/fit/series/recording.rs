//! Signals that were sampled together, at even steps.

use crate::error::ensure;
use crate::limits::STEPS;
use crate::{Error, Result};
use std::collections::HashSet;
use std::ops::Range;

/// One quantity at each step of a recording.
#[derive(Debug, Clone, PartialEq)]
pub struct Signal {
    /// Its name, by which a model finds it.
    pub name: String,
    /// Its values, with NaN where it was not measured.
    pub values: Vec<f64>,
}

/// Inputs and outputs against time. [`Self::fit`] learns how each output responds to the inputs.
///
/// ```
/// use oplearn::fit::Recording;
///
/// let force = oplearn::normals(400, &mut oplearn::stream(1));
/// let shift = (0..400).map(|step| if step < 3 { 0.0 } else { 2.0 * force[step - 3] });
/// let recording = Recording::new(0.01, "s").input("force", force.clone()).output("shift", shift);
/// let model = &recording.fit()?[0].model;
/// assert!((model.impulse_response("force")?[3].step - 2.0).abs() < 1e-3);
/// assert_eq!(model.simulate(&recording)?.len(), 400);
/// # Ok::<(), oplearn::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Recording {
    /// The time from one step to the next.
    pub step: f64,
    /// The name of its unit.
    pub unit: String,
    /// What drives the system.
    pub inputs: Vec<Signal>,
    /// What responds.
    pub outputs: Vec<Signal>,
    /// The number of steps in each of several runs, which follow each other in the signals. Each has its own starting state.
    pub runs: Vec<usize>,
}

impl Recording {
    /// A recording without signals, whose steps are so many of this `unit` apart.
    pub fn new(step: f64, unit: &str) -> Self {
        Self { step, unit: unit.into(), inputs: Vec::new(), outputs: Vec::new(), runs: Vec::new() }
    }

    /// Adds an input.
    pub fn input(mut self, name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        self.inputs.push(Signal { name: name.into(), values: values.into_iter().collect() });
        self
    }

    /// Adds an output.
    pub fn output(mut self, name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        self.outputs.push(Signal { name: name.into(), values: values.into_iter().collect() });
        self
    }

    /// Divides it into runs of these lengths.
    pub fn runs(self, lengths: impl IntoIterator<Item = usize>) -> Self {
        Self { runs: lengths.into_iter().collect(), ..self }
    }

    /// The number of steps in all runs.
    pub fn steps(&self) -> usize {
        self.inputs.first().map_or(0, |input| input.values.len())
    }

    /// The steps of each run, if the signals fit together.
    pub(super) fn ranges(&self) -> Result<Vec<Range<usize>>> {
        let steps = self.steps();
        ensure!(steps > 0, "the recording has no input values");
        ensure!(
            (1e-100..1e100).contains(&self.step),
            "the step must be a positive time, and not {}",
            self.step
        );
        if steps > STEPS {
            return Err(Error::TooLarge(format!(
                "the recording has {steps} steps, past the limit of {STEPS}"
            )));
        }
        for side in [&self.inputs, &self.outputs] {
            let mut names = HashSet::new();
            for Signal { name, values } in side {
                ensure!(names.insert(name), "two signals are named `{name}`");
                ensure!(
                    values.len() == steps,
                    "`{name}` has {} steps, but `{}` has {steps}",
                    values.len(),
                    self.inputs[0].name
                );
                ensure!(values.iter().any(|value| !value.is_nan()), "`{name}` has no values");
                if let Some(step) = values.iter().position(|value| value.abs() > 1e100) {
                    return Err(Error::Data(format!(
                        "`{name}` is {:e} at step {}; mark a gap with NaN",
                        values[step],
                        step + 1
                    )));
                }
            }
        }
        let (lengths, mut end) = (if self.runs.is_empty() { &[steps] } else { &self.runs[..] }, 0usize);
        let ranges = Vec::from_iter(lengths.iter().filter(|&&length| length > 0).map(|&length| {
            let start = end;
            end = end.saturating_add(length);
            start..end
        }));
        ensure!(end == steps, "the runs have {end} steps in all, but the signals have {steps}");
        Ok(ranges)
    }
}

/// The values of the signal of this name, which is an input or an output as `side` says.
pub(super) fn named<'a>(signals: &'a [Signal], name: &str, side: &str) -> Result<&'a [f64]> {
    let found = signals.iter().find(|signal| signal.name == name).map(|signal| &signal.values[..]);
    found.ok_or_else(|| Error::Data(format!("the recording lacks the model's {side} `{name}`")))
}
