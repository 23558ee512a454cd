//! The response as a result: y(t) = a + Σ ∫ β(τ) x(t − τ) dτ, against the lag τ and against frequency.

use super::SeriesModel;
use super::blend::mixture;
use super::source::{Completed, Source};
use crate::fit::family::causal::{Causal, impulse};
use crate::fit::{Intercept, Kernel, Layout};
use crate::numerics::rounded;
use crate::space::Grid;
use crate::{Error, Result};
use ndarray::{Array2, arr1};
use num_complex::Complex64;
use rayon::prelude::*;
use serde::Serialize;
use std::f64::consts::{PI, TAU};

/// A response has ended where all later lags cause less than this share of its variance.
const ENDED: f64 = 1e-4;
/// Frequencies are at most a hundredth apart, and at most this far in radians a step, so that a phase can be followed.
const SPACING: f64 = PI / 400.0;

/// The response at one lag, in the output's units for each of the input's.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Lag {
    /// The time since the input.
    pub lag: f64,
    /// β: the response to a pulse of one step whose area is 1.
    pub impulse: f64,
    /// Its standard error.
    pub impulse_sd: f64,
    /// The response to an input that rose by 1 and stayed there.
    pub step: f64,
    /// Its standard error.
    pub step_sd: f64,
}

/// The response at one frequency.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Gain {
    /// In cycles per unit of time.
    pub frequency: f64,
    /// The output's amplitude over the input's.
    pub gain: f64,
    /// Its standard error.
    pub gain_sd: f64,
    /// In degrees, unwrapped. A delay makes it fall.
    pub phase: f64,
    /// Its standard error, up to 180.
    pub phase_sd: f64,
}

impl SeriesModel {
    /// The place of the input of this name, and the unit of a gain from it.
    fn find(&self, name: &str) -> Result<(usize, f64)> {
        let at = self.inputs.iter().position(|input| input.name == name);
        let at = at.ok_or_else(|| {
            Error::Data(format!("the model has no input `{name}`; it has `{}`", self.inputs().join("`, `")))
        })?;
        Ok((at, self.output.scale / self.inputs[at].scale))
    }

    /// For each input, the number of lags after which its response causes less than this `share` of its part of the
    /// output, or of a tenth of the whole if that is more. It is at most the length of the longest training run.
    pub(crate) fn memories(&self, share: f64) -> Vec<usize> {
        let (longest, whole) = (self.blend.longest, self.blend.powers.iter().sum::<f64>());
        let of_input = |(unseen, power): (&Vec<f64>, &f64)| {
            unseen
                .iter()
                .position(|&rest| rest <= share * power.max(0.1 * whole))
                .map_or(longest, |last| (last + 1).max(2))
        };
        self.blend.unseen(&self.inputs, longest).iter().zip(&self.blend.powers).map(of_input).collect()
    }

    /// Each input's share of what the inputs did to the training output, as if they were independent.
    pub fn shares(&self) -> Vec<f64> {
        let whole = self.blend.powers.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        self.blend.powers.iter().map(|power| power / whole).collect()
    }

    /// The number of lags that the responses to all inputs last.
    pub fn memory(&self) -> usize {
        self.memories(ENDED).into_iter().max().expect("some inputs")
    }

    /// The impulse and the step response to the input of this name, for as long as they last.
    pub fn impulse_response(&self, input: &str) -> Result<Vec<Lag>> {
        self.lags(input, self.memory())
    }

    /// The same for so many lags.
    pub fn lags(&self, input: &str, count: usize) -> Result<Vec<Lag>> {
        let (at, unit) = self.find(input)?;
        crate::limits::check_memory("this response", 300.0 * count as f64)?;
        let [pulse, step] = [impulse(count, 0), vec![1.0; count]].map(|input| {
            let own = |(weight, member): &(f64, Causal)| (*weight, member.uncertain_response(at, &input));
            mixture(&self.blend.members.par_iter().map(own).collect::<Vec<_>>())
        });
        let at_lag = |lag: usize| Lag {
            lag: rounded(lag as f64 * self.step, 13),
            impulse: pulse[lag].0 * unit / self.step,
            impulse_sd: pulse[lag].1.sqrt() * unit / self.step,
            step: step[lag].0 * unit,
            step_sd: step[lag].1.sqrt() * unit,
        };
        Ok((0..count).map(at_lag).collect())
    }

    /// The gain and the phase from the input of this name, from one cycle in the longest training run to one in two steps.
    pub fn frequency_response(&self, input: &str) -> Result<Vec<Gain>> {
        let ((at, unit), frequencies, members) = (self.find(input)?, self.frequencies(), &self.blend.members);
        let all: Vec<_> =
            members.par_iter().map(|(weight, member)| (*weight, member.gains(at, &frequencies))).collect();
        let (delay, mut last) = (members[0].1.timing.delays[at] as f64, None);
        let at_frequency = |(row, &frequency): (usize, &f64)| {
            let mean = all.iter().map(|(weight, gains)| weight * gains[[row, 0]]).sum::<Complex64>();
            // Along the mean an error changes the gain, and across it the phase.
            let (mut variances, back) = ([0.0; 2], Complex64::cis(-mean.arg()));
            for (weight, gains) in &all {
                for error in
                    gains.row(row).iter().skip(1).chain([&(gains[[row, 0]] - mean)]).map(|own| own * back)
                {
                    variances = [
                        variances[0] + weight * error.re * error.re,
                        variances[1] + weight * error.im * error.im,
                    ];
                }
            }
            // The dead time is known, so only the rest of the phase needs unwrapping.
            let rest = (mean * Complex64::cis(frequency * delay)).arg();
            let rest =
                *last.insert(last.map_or(rest, |last: f64| rest + TAU * ((last - rest) / TAU).round()));
            Gain {
                frequency: frequency / TAU / self.step,
                gain: mean.norm() * unit,
                gain_sd: variances[0].sqrt() * unit,
                phase: (rest - frequency * delay).to_degrees(),
                phase_sd: (variances[1].sqrt() / mean.norm()).min(PI).to_degrees(),
            }
        };
        Ok(frequencies.iter().enumerate().map(at_frequency).collect())
    }

    /// In radians a step. There are more of them across each resonance that is too sharp for the rest.
    fn frequencies(&self) -> Vec<f64> {
        let (lowest, spacing) = (TAU / self.blend.longest as f64, |at: f64| SPACING.min(0.01 * at));
        let mut all = Vec::from_iter(std::iter::successors(Some(lowest), |&last| {
            (last < PI).then(|| PI.min(last + spacing(last)))
        }));
        for pole in self.blend.members.iter().flat_map(|(_, member)| member.waves.poles()) {
            let (centre, damping) = (pole.arg().abs(), -pole.norm().ln());
            let across = (-12..=12).map(|at| centre + 0.25 * damping * f64::from(at));
            all.extend(across.filter(|own| damping < spacing(centre) && (lowest..PI).contains(own)));
        }
        all.sort_by(f64::total_cmp);
        all.dedup();
        all
    }

    /// β from the input of this name at so many lags, as a kernel of one row.
    pub fn kernel_of(&self, input: &str, lags: usize) -> Result<Kernel> {
        let lags = self.lags(input, lags)?;
        let row = |value: fn(&Lag) -> f64| Array2::from_shape_fn((1, lags.len()), |(_, at)| value(&lags[at]));
        let grid = Grid::at(&Vec::from_iter(lags.iter().map(|own| own.lag)))?;
        let mut output = Layout::new(self.output(), Grid::new(&[1]));
        (output.axis, output.names) = (Some("output".into()), Some(vec![self.output().into()]));
        Ok(Kernel {
            input: Layout::new(input, grid),
            output,
            values: row(|own| own.impulse),
            sd: row(|own| own.impulse_sd),
        })
    }

    /// a, for a kernel of so many `lags`: the output once every input has been zero for that long, after its usual level.
    pub fn intercept(&self, lags: usize) -> Intercept {
        let zeros = vec![0.0; lags.max(1)];
        let inputs =
            Completed::new(self.inputs.iter().map(|input| (input, &zeros[..])), vec![0..zeros.len(); 1]);
        let (mean, variance) = self.blend.simulate_with_variance(&inputs)[zeros.len() - 1];
        let Source { mean: usual, scale, .. } = self.output;
        Intercept {
            values: arr1(&[usual + scale * mean]),
            sd: arr1(&[scale * (variance + self.outlook.held_out / self.independent).sqrt()]),
        }
    }
}
