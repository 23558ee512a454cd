//! The inputs and one output of a recording, as a regression on filtered inputs and on each run's starting state.

use super::moments::moments;
use super::record::Record;
use super::waves::{Waves, impulse};
use crate::Result;
use crate::fit::noise::colour::Colour;
use crate::numerics::linalg::{Cholesky, add_product, gathered, product};
use ndarray::{Array1, Array2, Axis, s};
use std::ops::Range;

/// How the inputs reach the waves.
#[derive(Debug, Clone, PartialEq)]
pub(in crate::fit) struct Timing {
    /// The level at which each input is taken to have stood before a run.
    pub origins: Vec<f64>,
    /// Whether it really did, so that runs start at rest.
    pub rests: bool,
    /// Each input's dead time, in steps.
    pub delays: Vec<usize>,
    /// The step at which a run's starting state acts. Until then, delayed inputs from before the run come through.
    pub lead: usize,
}

impl Timing {
    pub fn plain(inputs: usize) -> Self {
        Self { origins: vec![0.0; inputs], rests: false, delays: vec![0; inputs], lead: 0 }
    }

    /// One run of this `input`, about its origin and delayed.
    pub fn drive(&self, input: usize, run: &[f64]) -> Vec<f64> {
        let (origin, waiting) = (self.origins[input], std::iter::repeat_n(0.0, self.delays[input]));
        waiting.chain(run.iter().map(|value| value - origin)).take(run.len()).collect()
    }
}

pub(super) struct Problem {
    pub timing: Timing,
    /// The inputs as they reach the waves.
    pub drives: Vec<Vec<f64>>,
    /// Those of [`Record::twins`].
    pub twins: Vec<Option<usize>>,
    /// The input through which the starting states act.
    kicks: Vec<f64>,
    pub output: Vec<f64>,
    /// Each ends with its last measured value, and so may be empty.
    pub runs: Vec<Range<usize>>,
    /// The number of measured values.
    pub count: f64,
    /// That of the record.
    pub span: f64,
    /// The longest memory for which it is evidence, in steps. It has room for 16 such responses, and a slower one
    /// can follow any drift. From rest, as in a step test, one response is watched to its end.
    pub memory: f64,
}

impl Problem {
    pub fn new(record: &Record, timing: Timing) -> Self {
        let runs = || record.runs.iter().cloned();
        let of_input =
            |(at, input): (usize, &Vec<f64>)| runs().flat_map(|run| timing.drive(at, &input[run])).collect();
        let mut output = record.output.to_vec();
        runs().for_each(|run| output[run].iter_mut().take(timing.lead).for_each(|value| *value = f64::NAN));
        let trimmed = |run: Range<usize>| {
            run.start..run.clone().rfind(|&step| !output[step].is_nan()).map_or(run.start, |last| last + 1)
        };
        let span = record.span as f64;
        Self {
            span,
            memory: (span / if timing.rests { 4.0 } else { 16.0 }).max(4.0),
            drives: record.inputs.iter().enumerate().map(of_input).collect(),
            twins: record.twins(),
            kicks: runs().flat_map(|run| impulse(run.len(), timing.lead)).collect(),
            runs: runs().map(trimmed).collect(),
            count: output.iter().filter(|value| !value.is_nan()).count() as f64,
            output,
            timing,
        }
    }

    pub fn longest(&self) -> f64 {
        self.runs.iter().map(Range::len).fold(1, usize::max) as f64
    }

    /// One run of the drives, of `more`, and of the kicks.
    fn signals<'a>(&'a self, more: Option<&'a [f64]>, run: &Range<usize>) -> Vec<&'a [f64]> {
        self.drives
            .iter()
            .map(Vec::as_slice)
            .chain(more)
            .chain([&self.kicks[..]])
            .map(|own| &own[run.clone()])
            .collect()
    }

    /// The sums of products of the whitened columns of the drives and of one `more` input.
    pub fn sums(&self, waves: &Waves, more: Option<&[f64]>, colour: &Colour) -> Sums {
        let width = (self.drives.len() + usize::from(more.is_some())) * waves.width();
        let (states, shared) = (
            width..width + waves.width(),
            Vec::from_iter((0..width).chain([0, 1].map(|at| width + waves.width() + at))),
        );
        let mut sums = Sums { shared: Array2::zeros((width + 2, width + 2)), runs: Vec::new() };
        for (at, run) in self.runs.iter().enumerate().filter(|(_, run)| !run.is_empty()) {
            let all = moments(waves, &self.signals(more, run), &self.output[run.clone()], colour);
            let sides = gathered(&all, &shared);
            sums.shared
                .rows_mut()
                .into_iter()
                .zip(&shared)
                .for_each(|(mut sum, &row)| sum += &sides.row(row));
            let own = [all.slice(s![states.clone(), states.clone()]), sides.slice(s![states.clone(), ..])];
            sums.runs.push((at, own.map(|part| part.to_owned())));
        }
        sums
    }

    /// The response under these `weights`, from these starting `states`, at each step of the runs.
    pub fn simulate(&self, waves: &Waves, weights: &[f64], states: &Array2<f64>) -> Vec<f64> {
        let mut all = vec![0.0; self.output.len()];
        for (run, state) in self.runs.iter().zip(states.rows()) {
            let weights = Vec::from_iter(weights.iter().chain(state).copied());
            all[run.clone()].copy_from_slice(&waves.respond(&self.signals(None, run), &weights));
        }
        all
    }

    /// What a `simulation` leaves of the output, about its mean; and that mean.
    pub fn residuals(&self, simulation: &[f64]) -> (Vec<f64>, f64) {
        let mut residuals =
            Vec::from_iter(self.output.iter().zip(simulation).map(|(output, simulated)| output - simulated));
        let level = residuals.iter().filter(|value| !value.is_nan()).sum::<f64>() / self.count;
        residuals.iter_mut().for_each(|value| *value -= level);
        (residuals, level)
    }
}

pub(super) struct Sums {
    /// Of the inputs' columns, the constant and the output.
    shared: Array2<f64>,
    /// For each run that has values: its place, the sums of its state's columns, and theirs with the shared ones.
    runs: Vec<(usize, [Array2<f64>; 2])>,
}

/// The sums for the weights alone: the starting states and the intercept are integrated out.
pub(super) struct Marginal {
    pub gram: Array2<f64>,
    pub cross: Array1<f64>,
    pub total: f64,
    /// What integrating them out adds to the logarithm of the data's determinant.
    pub ln_determinant: f64,
    /// The intercept that each column, and last the output, would have on its own.
    means: Array1<f64>,
    /// The same for the state of each run: the product of these two.
    states: Vec<(usize, [Array2<f64>; 2])>,
}

impl Sums {
    /// `ratios` are the prior variances of a starting state over that of the noise.
    pub fn marginal(&self, ratios: &Array1<f64>) -> Result<Marginal> {
        let (mut all, mut ln_determinant, mut states) = (self.shared.clone(), 0.0, Vec::new());
        let (scales, width) = (ratios.sqrt().insert_axis(Axis(1)), all.ncols() - 2);
        for (run, [own, sides]) in &self.runs {
            let factor = Cholesky::new(own * &scales * scales.t() + Array2::<f64>::eye(ratios.len()))?;
            let root = factor.inverse_factor() * &scales;
            let seen = product(root.t(), sides.view());
            add_product(all.view_mut(), (-&seen).t(), seen.view());
            ln_determinant += factor.ln_determinant();
            states.push((*run, [root, seen]));
        }
        let (constant, weight) = (all.row(width).to_owned(), all[[width, width]]);
        let means = &constant / weight;
        all.rows_mut().into_iter().zip(constant).for_each(|(mut row, share)| row.scaled_add(-share, &means));
        Ok(Marginal {
            gram: all.slice(s![..width, ..width]).to_owned(),
            cross: all.slice(s![width + 1, ..width]).to_owned(),
            total: all[[width + 1, width + 1]].max(0.0),
            ln_determinant: ln_determinant + weight.ln(),
            means,
            states,
        })
    }
}

impl Marginal {
    /// The starting state of each of so many `runs` under these `weights`. Any further columns have none.
    pub fn states(&self, weights: &[f64], runs: usize) -> Array2<f64> {
        let (width, mut residual) = (self.gram.ncols(), Array1::zeros(self.means.len()));
        residual.iter_mut().zip(weights).for_each(|(own, weight)| *own = -weight);
        residual[width + 1] = 1.0;
        residual[width] = -self.means.dot(&residual);
        let mut states = Array2::zeros((runs, self.states[0].1[0].nrows()));
        self.states
            .iter()
            .for_each(|(run, [root, seen])| states.row_mut(*run).assign(&root.dot(&seen.dot(&residual))));
        states
    }
}
