//! Whether pairs of a few values each are really the moments of one recording.

use crate::space::Functions;
use ndarray::ArrayView1;

/// A recording has at least this many steps, and this many for each signal. Functions seldom outnumber their points so.
const STEPS: usize = 100;
const STEPS_EACH: usize = 20;
/// So many signals of each side are compared, over so many steps and lags.
const SIGNALS: usize = 8;
const SEEN: usize = 2000;
const LAGS: usize = 30;

/// They are if an output goes with its own last value, or with an earlier input, by more than five standard errors.
pub(in crate::fit) fn is_likely(sides: &[Functions; 2]) -> bool {
    let (count, widths) = (sides[0].count(), sides.each_ref().map(|side| side.values.ncols()));
    if count < STEPS.max(STEPS_EACH * (widths[0] + widths[1])) || widths[1] > SIGNALS {
        return false;
    }
    let steps = count.min(SEEN);
    let standardised = |column: ArrayView1<f64>| {
        let known = || column.iter().take(steps).filter(|value| !value.is_nan());
        let mean = known().sum::<f64>() / known().count() as f64;
        let size = known().map(|value| (value - mean).powi(2)).sum::<f64>().sqrt();
        Vec::from_iter(
            column.iter().take(steps).map(|value| if value.is_nan() { 0.0 } else { (value - mean) / size }),
        )
    };
    let [inputs, outputs] = sides
        .each_ref()
        .map(|side| Vec::from_iter(side.values.columns().into_iter().take(SIGNALS).map(standardised)));
    let follows = |later: &[f64], earlier: &[f64], lag: usize| {
        crate::numerics::linalg::dot(&later[lag..], &earlier[..steps - lag]).abs()
            > 5.0 / (steps as f64).sqrt()
    };
    outputs.iter().any(|output| {
        follows(output, output, 1)
            || inputs.iter().any(|input| (1..=LAGS).any(|lag| follows(output, input, lag)))
    })
}
