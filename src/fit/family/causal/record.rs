//! What a causal response is learnt from.

use crate::numerics::linalg::dot;
use std::ops::Range;

/// Waves, delays and orders are chosen on this many measured values at most. More would hardly change the choice.
const SEARCHED: usize = 1 << 15;

/// Complete inputs and an output, all in standard units. The output is NaN wherever it is not to be learnt from.
#[derive(Clone)]
pub(in crate::fit) struct Record<'a> {
    pub inputs: &'a [Vec<f64>],
    pub output: &'a [f64],
    pub runs: Vec<Range<usize>>,
    /// The steps from each run's first measured value to its last, summed.
    pub span: usize,
}

impl<'a> Record<'a> {
    pub fn new(inputs: &'a [Vec<f64>], output: &'a [f64], runs: &[Range<usize>]) -> Self {
        let spanned = |run: &Range<usize>| {
            let mut measured = run.clone().filter(|&step| !output[step].is_nan());
            measured.next().map_or(0, |first| measured.next_back().unwrap_or(first) + 1 - first)
        };
        Self { inputs, output, runs: runs.into(), span: runs.iter().map(spanned).sum() }
    }

    /// For each input, an earlier one that begins like it, if there is any.
    pub(super) fn twins(&self) -> Vec<Option<usize>> {
        let start = |at: usize| &self.inputs[at][..self.inputs[at].len().min(SEARCHED)];
        (0..self.inputs.len()).map(|at| (0..at).find(|&other| are_alike(start(at), start(other)))).collect()
    }

    /// The beginning of a long record, if each signal has a fair share of its variance there. It keeps the span of the whole.
    pub(super) fn excerpt(&self) -> Option<Self> {
        let mut measured = (0..self.output.len()).filter(|&step| !self.output[step].is_nan());
        let end = measured.nth(SEARCHED).filter(|_| measured.nth(SEARCHED / 2).is_some())?;
        let variance = |values: &[f64]| {
            ndarray::Array1::from_iter(values.iter().copied().filter(|value| !value.is_nan())).var(0.0)
        };
        let mut signals = self.inputs.iter().map(Vec::as_slice).chain([self.output]);
        let runs = self.runs.iter().filter(|run| run.start < end).map(|run| run.start..run.end.min(end));
        signals.all(|values| variance(&values[..end]) >= 0.25 * variance(values)).then(|| Self {
            output: &self.output[..end],
            runs: runs.collect(),
            ..*self
        })
    }
}

/// Whether two centred inputs are so nearly proportional that no usual noise lets them be told apart.
pub(in crate::fit) fn are_alike(a: &[f64], b: &[f64]) -> bool {
    dot(a, b).abs() > 0.9999 * (dot(a, a) * dot(b, b)).sqrt()
}
