//! Proposals for the inputs' dead times and for a start at rest. The evidence decides on each.

use super::member::Causal;
use super::problem::{Problem, Timing};
use super::record::Record;
use crate::fit::noise::colour::Colour;
use crate::numerics::convolve;

/// An input holds its level if its first three values are within this many standard deviations of it.
const HELD: f64 = 0.2;
/// A blow or a few steps take this many steps of a run at most.
const FEW: usize = 20;

/// A start at rest, if in every run each input begins by holding one level, and does nine tenths of its changing in a few
/// steps, as in a step test. With livelier inputs nothing much depends on the start.
pub(super) fn at_rest(record: &Record) -> Option<Timing> {
    let is_abrupt = |input: &[f64]| {
        let mut changes = Vec::from_iter(input.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)));
        let (total, least) = (
            changes.iter().sum::<f64>(),
            changes.len() - (FEW * record.runs.len()).min(changes.len() / 10).max(1),
        );
        changes.select_nth_unstable_by(least, f64::total_cmp).0.iter().sum::<f64>() <= 0.1 * total
    };
    let level = |input: &Vec<f64>| {
        let mut openings = record.runs.iter().flat_map(|run| input[run.clone()].iter().take(3));
        (openings.all(|value| (value - input[0]).abs() < HELD) && is_abrupt(input)).then_some(input[0])
    };
    let origins = record.inputs.iter().map(level).collect::<Option<_>>()?;
    Some(Timing { origins, rests: true, ..Timing::plain(record.inputs.len()) })
}

/// Each input's dead time, from a `pilot` that has none.
pub(super) fn delayed(problem: &Problem, pilot: &Causal) -> Option<Timing> {
    let (lags, rests) = (problem.longest() as usize / 4, problem.timing.rests);
    let delay = |input: usize| {
        onset(problem, pilot, input, lags).or_else(|| rests.then(|| foot(pilot, input, lags))?)
    };
    let delays = Vec::from_iter((0..problem.drives.len()).map(|input| delay(input).unwrap_or(0)));
    let longest = delays.iter().copied().max().filter(|&longest| longest > 0)?;
    Some(Timing { delays, lead: if rests { 0 } else { longest }, ..problem.timing.clone() })
}

/// The lag before the first at which this `input` clearly tells of what the others leave of the output. Both are
/// whitened, which gathers their correlation at the onset of the response.
fn onset(problem: &Problem, pilot: &Causal, input: usize, lags: usize) -> Option<usize> {
    let whitened = |values: &[f64]| {
        let whitened = Colour::new(values, &problem.runs).whiten(values, &problem.runs);
        let size = whitened.variance().sqrt();
        Vec::from_iter(whitened.values.iter().map(|value| value / size))
    };
    let (mut others, width) = (pilot.weights.to_vec(), pilot.waves.width());
    others[input * width..][..width].fill(0.0);
    let output = whitened(&problem.residuals(&problem.simulate(&pilot.waves, &others, &pilot.states)).0);
    let backwards = Vec::from_iter(whitened(&problem.drives[input]).into_iter().rev());
    let sums = convolve(&output, &backwards);
    let scores =
        Vec::from_iter(sums[output.len() - 1..][..lags].iter().map(|sum| sum / problem.count.sqrt()));
    // The greatest of so many normal numbers is hardly ever this large.
    let clear = (2.0 * (lags as f64).ln()).sqrt() + 1.0;
    let first = scores.iter().position(|score| score.abs() > clear)?;
    scores[..first].iter().rposition(|score| score * scores[first].signum() <= 1.0)
}

/// A few steps have no clear correlation. Then the rise of the step response, from a tenth to three tenths of its
/// height, is followed back to its foot. A lag of the first order has it 0.42 of that time earlier, and too early is safer.
fn foot(pilot: &Causal, input: usize, lags: usize) -> Option<usize> {
    let response = pilot.response(input, &vec![1.0; 2 * lags]);
    let height = response.iter().fold(0.0, |height: f64, own| own.abs().max(height));
    let reaches = |share: f64| response.iter().position(|own| own.abs() > share * height);
    let (first, second) = (reaches(0.1)?, reaches(0.3)?);
    first.checked_sub(1 + (second - first) / 2).filter(|&foot| foot < lags)
}
