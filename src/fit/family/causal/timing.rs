//! Proposals for the inputs' dead times and for a start at rest. The evidence decides on each.

use super::member::Causal;
use super::problem::{Problem, Timing};
use super::record::Record;
use crate::fit::noise::colour::Colour;
use crate::numerics::convolve;

/// An input holds its level if its first three values are within this many standard deviations of it.
const HELD: f64 = 0.05;

/// A start at rest, if in every run each input begins by holding one level, as in a step test.
pub(super) fn at_rest(record: &Record) -> Option<Timing> {
    let level = |input: &Vec<f64>| {
        let mut openings = record.runs.iter().flat_map(|run| input[run.clone()].iter().take(3));
        openings.all(|value| (value - input[0]).abs() < HELD).then_some(input[0])
    };
    let origins = record.inputs.iter().map(level).collect::<Option<_>>()?;
    Some(Timing { origins, rests: true, ..Timing::plain(record.inputs.len()) })
}

/// For each input, the step before the first at which it clearly tells of what the others leave of the output under a
/// `pilot` without delays. Both are whitened, which gathers their correlation at the onset of the response.
pub(super) fn delayed(problem: &Problem, pilot: &Causal) -> Option<Timing> {
    let (waves, lags) = (&pilot.waves, problem.longest() as usize / 4);
    let whitened = |values: Vec<f64>| {
        let whitened = Colour::new(&values, &problem.runs).whiten(&values, &problem.runs);
        let size = whitened.variance().sqrt();
        Vec::from_iter(whitened.values.iter().map(|value| value / size))
    };
    let delay = |(input, drive): (usize, &Vec<f64>)| {
        let mut others = pilot.weights.to_vec();
        others[input * waves.width()..][..waves.width()].fill(0.0);
        let output = whitened(problem.residuals(&problem.simulate(waves, &others, &pilot.states)).0);
        let backwards = Vec::from_iter(whitened(drive.clone()).into_iter().rev());
        let sums = convolve(&output, &backwards);
        let scores =
            Vec::from_iter(sums[drive.len() - 1..][..lags].iter().map(|sum| sum / problem.count.sqrt()));
        // The greatest of so many normal numbers is hardly ever this large.
        let clear = (2.0 * (lags as f64).ln()).sqrt() + 1.0;
        let Some(first) = scores.iter().position(|score| score.abs() > clear) else { return 0 };
        scores[..first].iter().rposition(|score| score * scores[first].signum() <= 1.0).unwrap_or(0)
    };
    let delays = Vec::from_iter(problem.drives.iter().enumerate().map(delay));
    let longest = delays.iter().copied().max().filter(|&longest| longest > 0)?;
    Some(Timing { delays, lead: if problem.timing.rests { 0 } else { longest }, ..problem.timing.clone() })
}
