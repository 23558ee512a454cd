//! Causal responses with their weights, in standard units: what they simulate, and what is in doubt about it.

use super::source::{Completed, Filled, Source};
use crate::fit::family::causal::Causal;
use crate::limits::STEPS;
use crate::numerics::convolve;
use crate::numerics::linalg::dot;
use crate::store::{ANY, Loaded, Reader, Store};
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;
use std::ops::Range;

/// A run is recognised by so many steps of its inputs, each to within this many standard deviations.
const OPENING: usize = 64;
const SAME: f64 = 1e-3;
/// The starts of so many training runs show what a start may be like.
const EXAMPLES: usize = 8;

#[derive(Debug, Clone)]
pub(super) struct Blend {
    /// The heaviest comes first.
    pub members: Vec<(f64, Causal)>,
    /// For each input, the mean square of its part of the training output.
    pub powers: Vec<f64>,
    /// The first steps of each training run, with a row for each input.
    openings: Vec<Array2<f64>>,
    /// The length of the longest, which is as far as a response can have been seen.
    pub longest: usize,
}

/// The sum of each member's values, times its weight.
fn mixed(members: &[(f64, Causal)], values: impl Fn(&Causal) -> Vec<f64> + Sync) -> Vec<f64> {
    let all: Vec<_> =
        members.par_iter().map(|(weight, member)| *weight * Array1::from(values(member))).collect();
    all.into_iter().reduce(|sum, own| sum + own).expect("some members").to_vec()
}

/// The mean and the variance of a mixture, from the weight of each part and its means and variances.
pub(super) fn mixture(parts: &[(f64, Vec<(f64, f64)>)]) -> Vec<(f64, f64)> {
    let at = |at: usize| {
        let mean = parts.iter().map(|(weight, own)| weight * own[at].0).sum::<f64>();
        (mean, parts.iter().map(|(weight, own)| weight * (own[at].1 + (own[at].0 - mean).powi(2))).sum())
    };
    (0..parts[0].1.len()).map(at).collect()
}

impl Blend {
    pub fn new(mut members: Vec<(f64, Causal)>, inputs: &Completed) -> Self {
        members.sort_by(|a, b| b.0.total_cmp(&a.0));
        let power = |(input, values): (usize, &Vec<f64>)| {
            let of_run = |run: &Range<usize>| {
                let deviations = Vec::from_iter(
                    values[run.clone()].iter().map(|value| value - members[0].1.timing.origins[input]),
                );
                let part = mixed(&members, |member| member.response(input, &deviations));
                dot(&part, &part)
            };
            inputs.runs.iter().map(of_run).sum::<f64>() / values.len() as f64
        };
        let opening = |run: &Range<usize>| {
            Array2::from_shape_fn((inputs.values.len(), OPENING.min(run.len())), |(input, step)| {
                inputs.values[input][run.start + step]
            })
        };
        Self {
            powers: inputs.values.iter().enumerate().map(power).collect(),
            openings: inputs.runs.iter().map(opening).collect(),
            longest: inputs.runs.iter().map(Range::len).max().expect("some runs"),
            members,
        }
    }

    /// One member's output in a run. If the inputs begin as those of some training runs did, so does the state.
    fn of_member(&self, member: &Causal, inputs: &[&[f64]]) -> Vec<f64> {
        let is_same = |&run: &usize| {
            let mut pairs = self.openings[run]
                .rows()
                .into_iter()
                .zip(inputs)
                .flat_map(|(known, own)| known.into_iter().zip(*own));
            pairs.all(|(known, own)| (known - own).abs() < SAME)
        };
        let same = Vec::from_iter((0..self.openings.len()).filter(is_same));
        let state = member.states.select(Axis(0), &same).mean_axis(Axis(0));
        member.simulate(inputs, &state.unwrap_or_else(|| member.usual_state(self.longest)))
    }

    pub fn simulate(&self, inputs: &Completed) -> Vec<f64> {
        inputs
            .runs
            .iter()
            .flat_map(|run| mixed(&self.members, |member| self.of_member(member, &inputs.over(run))))
            .collect()
    }

    /// The same with the variance that the posterior and the members' disagreement give.
    pub fn simulate_with_variance(&self, inputs: &Completed) -> Vec<(f64, f64)> {
        let of_run = |run: &Range<usize>| {
            let inputs = inputs.over(run);
            let own = |(weight, member): &(f64, Causal)| {
                (
                    *weight,
                    self.of_member(member, &inputs).into_iter().zip(member.variances(&inputs)).collect(),
                )
            };
            mixture(&self.members.par_iter().map(own).collect::<Vec<_>>())
        };
        inputs.runs.iter().flat_map(of_run).collect()
    }

    pub fn impulse_response(&self, input: usize, lags: usize) -> Vec<f64> {
        mixed(&self.members, |member| member.impulse_response(input, lags))
    }

    /// For each input, the variance that its unseen past causes in each of so many first `steps` of a run.
    pub fn unseen(&self, sources: &[Source], steps: usize) -> Vec<Vec<f64>> {
        let of_input = |(input, source): (usize, &Source)| {
            let response = self.impulse_response(input, steps + self.longest);
            let whole = tails(&response[..self.longest], source.persistence)[0].max(f64::MIN_POSITIVE);
            let tails = tails(&response, source.persistence);
            tails[1..=steps].iter().map(|tail| self.powers[input] * (tail / whole).min(1.0)).collect()
        };
        sources.iter().enumerate().map(of_input).collect()
    }

    /// The variance that the unknown start of its run causes at each step: that of the unseen past, or that of the
    /// training runs' own starts if they were further off.
    pub fn doubt_of_starts(&self, sources: &[Source], runs: &[Range<usize>]) -> Vec<f64> {
        let (steps, examples) =
            (runs.iter().map(Range::len).max().unwrap_or(0), self.openings.len().min(EXAMPLES));
        let unseen = self
            .unseen(sources, steps)
            .into_iter()
            .fold(Array1::zeros(steps), |sum, own| sum + Array1::from(own));
        let seen = (0..examples).fold(Array1::zeros(steps), |sum, run| {
            let transient = |member: &Causal| {
                member.transient(&(&member.states.row(run) - member.usual_state(self.longest)), steps)
            };
            sum + Array1::from(mixed(&self.members, transient)).pow2() / examples as f64
        });
        // An integrator may start anywhere in the range of the output.
        let least = self
            .members
            .iter()
            .filter(|(_, member)| member.integrates(self.longest))
            .map(|own| own.0)
            .sum::<f64>();
        let mut doubt = Vec::from_iter(
            unseen.iter().zip(seen).map(|(unseen, seen): (&f64, f64)| unseen.max(seen).max(least * least)),
        );
        // A transient may cross zero, but the doubt only falls.
        (1..steps).rev().for_each(|step| doubt[step - 1] = doubt[step - 1].max(doubt[step]));
        runs.iter().flat_map(|run| &doubt[..run.len()]).copied().collect()
    }

    /// The variance that the gaps in the inputs cause at each step. The values of one gap add up as the input's own do,
    /// but no more than so many values can.
    pub fn doubt_of_gaps(&self, inputs: &Completed) -> Vec<f64> {
        let mut doubt = vec![0.0; inputs.values[0].len()];
        for (input, filled) in inputs.filled.iter().enumerate().filter(|(_, filled)| !filled.is_empty()) {
            let squares =
                Vec::from_iter(self.impulse_response(input, self.longest).iter().map(|value| value * value));
            let (factor, mut variances) =
                (self.powers[input] / squares.iter().sum::<f64>(), vec![0.0; doubt.len()]);
            for &Filled { step, variance, gap } in filled {
                variances[step] = variance * factor.max(1.0 / gap as f64).min(gap as f64);
            }
            for run in &inputs.runs {
                let own = convolve(&variances[run.clone()], &squares[..run.len().min(squares.len())]);
                doubt[run.clone()].iter_mut().zip(own).for_each(|(sum, own)| *sum += own.max(0.0));
            }
        }
        doubt
    }

    pub fn save(&self) -> Store {
        Store::default()
            .list(
                "members",
                self.members.iter().map(|(weight, member)| member.save().number("weight", *weight)),
            )
            .list("runs", self.openings.iter().map(|opening| Store::default().array("opening", opening)))
            .array("powers", &Array1::from(self.powers.clone()))
            .indices("longest", &[self.longest])
    }

    pub fn load(reader: &Reader, inputs: usize) -> Loaded<Self> {
        ["members", "runs"].iter().try_for_each(|list| reader.part(list).number("count", 1.0).map(drop))?;
        let longest = reader
            .indices("longest", STEPS + 1)?
            .pop()
            .filter(|&longest| longest > 1)
            .ok_or_else(|| reader.damaged("longest"))?;
        let openings = reader.list("runs", |own| own.matrix("opening", inputs, None, ANY))?;
        let member = |own: &Reader| {
            Ok((own.number("weight", 0.0)?, Causal::load(own, inputs, openings.len(), longest)?))
        };
        Ok(Self {
            members: reader.list("members", member)?,
            powers: reader.vector("powers", inputs, 0.0)?.to_vec(),
            openings,
            longest,
        })
    }
}

/// For each lag, the variance of the `response` from that lag on, to an autoregression of variance 1.
fn tails(response: &[f64], persistence: f64) -> Vec<f64> {
    let (mut tails, mut later) = (vec![0.0; response.len() + 1], 0.0);
    for (lag, &own) in response.iter().enumerate().rev() {
        tails[lag] = f64::max(tails[lag + 1] + own * (own + 2.0 * persistence * later), 0.0);
        later = own + persistence * later;
    }
    tails
}
