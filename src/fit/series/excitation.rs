//! The frequencies that a recording's inputs have, and those that they lack.

use super::source::{Completed, Source};
use crate::fit::Assessment;
use crate::numerics::power_spectrum;
use serde::Serialize;
use std::ops::Range;

/// The longest window, in steps, which spans four decades of frequency.
const WINDOW: usize = 1 << 15;
/// Each band is this many times as high as the last: a third of an octave.
const BAND: f64 = 1.26;

/// The spectrum of one input. Frequencies are in cycles per unit of time.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Excitation {
    /// The input.
    pub input: String,
    /// (frequency, the power density in the band around it as a share of the greatest).
    #[serde(skip)]
    pub spectrum: Vec<(f64, f64)>,
    /// The ranges in which that share is below [`Assessment::UNEXCITED`].
    pub unexcited: Vec<[f64; 2]>,
}

impl Excitation {
    /// One for each input that is not constant.
    pub(super) fn of(sources: &[Source], inputs: &Completed, step: f64) -> Vec<Self> {
        let longest = inputs.runs.iter().map(Range::len).max().expect("some runs");
        let window = (1 << (longest / 2).ilog2()).clamp(8, WINDOW);
        let next = |&last: &usize| {
            (last <= window / 2).then(|| ((last as f64 * BAND).ceil() as usize).min(window / 2 + 1))
        };
        let edges = Vec::from_iter(std::iter::successors(Some(1), next));
        let frequency = |cycles: f64| (cycles / window as f64).min(0.5) / step;
        let of_input = |(source, values): (&Source, &Vec<f64>)| {
            let power = power_spectrum(inputs.runs.iter().map(|run| &values[run.clone()]), window);
            let bands = Vec::from_iter(edges.windows(2).map(|edges| {
                let density = power[edges[0]..edges[1]].iter().sum::<f64>() / (edges[1] - edges[0]) as f64;
                ([edges[0], edges[1]].map(|edge| frequency(edge as f64 - 0.5)), density)
            }));
            let greatest = bands.iter().fold(f64::MIN_POSITIVE, |greatest, band| band.1.max(greatest));
            let is_faint = |band: &([f64; 2], f64)| band.1 < Assessment::UNEXCITED * greatest;
            let faint = bands.chunk_by(|a, b| is_faint(a) == is_faint(b)).filter(|some| is_faint(&some[0]));
            Self {
                input: source.name.clone(),
                unexcited: faint.map(|some| [some[0].0[0], some[some.len() - 1].0[1]]).collect(),
                spectrum: bands
                    .iter()
                    .map(|([low, high], density)| (low.midpoint(*high), density / greatest))
                    .collect(),
            }
        };
        sources.iter().zip(&inputs.values).filter(|(source, _)| !source.is_constant).map(of_input).collect()
    }
}
