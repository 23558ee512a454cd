//! Monte Carlo for large matrices: each row is solved on its active modes only.
//!
//! One design serves all rows. The inactive modes act on the active ones as extra noise, Σ v², and extra ridge,
//! Σ μ, and add their own mean error. Names are as in the predicted error.

use super::active::{ActiveRow, Design};
use super::predicted::{FAINT, Prediction, RowTerms};
use super::problem::batches;
use super::{ACTIVE, Problem};
use crate::Result;
use crate::error::ensure;
use crate::limits::check_memory;
use crate::model::Law;
use crate::numerics::linalg::{dot, triangularise};
use crate::numerics::{Stream, normal};
use ndarray::{Array2, Axis, concatenate};
use rand::RngExt;
use rayon::prelude::*;

/// N pairs cannot inform more than N modes, however little noise there is: κ exceeds the 2N-th strongest μ. So
/// of a mode below this share of that μ, less than this share is learnt, and it is left inactive.
const CROWDED: f64 = 1e-4;

impl Problem {
    /// The test errors of the posterior mean on independent data sets: a row for each replicate, and
    /// a column for each test measure. For Gaussian inputs the cost does not grow with N.
    pub fn fast_errors(&self, n: u64, replicates: usize, seed: u64) -> Result<Array2<f64>> {
        self.fast_draws(n, replicates, seed, false)
    }

    /// The same. With `gap`, the generalization gap (2.12) is one more column.
    pub fn fast_draws(&self, n: u64, replicates: usize, seed: u64, gap: bool) -> Result<Array2<f64>> {
        self.fast_draws_given(&self.prediction(n), n, replicates, seed, gap)
    }

    /// The same, from the sums over the faint entries in a `prediction` for `n` pairs or more.
    pub(crate) fn fast_draws_given(
        &self,
        prediction: &Prediction,
        n: u64,
        replicates: usize,
        seed: u64,
        gap: bool,
    ) -> Result<Array2<f64>> {
        ensure!(n > 0, "a data set needs at least one pair");
        // Where little is learnt, the gap is all in the fluctuation of the strongest modes, however weak they are.
        let least = ACTIVE * if gap { self.strongest(prediction, n as f64) } else { 1.0 };
        let needed = (FAINT * n as f64 / least).ceil();
        let prediction =
            if needed > prediction.largest as f64 { &self.prediction(needed as u64) } else { prediction };
        let of_row = |j: usize| self.active_row(prediction, j, n as f64, least);
        let mut rows: Vec<ActiveRow> = (0..self.noise.len()).into_par_iter().map(of_row).collect();
        let inactive: Vec<f64> = (0..=self.tests.len())
            .map(|at| rows.iter().map(|row| row.count * row.inactive[at]).sum())
            .collect();
        rows.retain(|row| !row.modes.is_empty());
        let mut used = vec![false; self.inputs.len()];
        rows.iter().flat_map(|row| &row.modes).for_each(|&k| used[k] = true);
        let columns: Vec<usize> = (0..used.len()).filter(|&k| used[k]).collect();
        rows.iter_mut()
            .flat_map(|row| &mut row.modes)
            .for_each(|k| *k = columns.partition_point(|column| column < k));
        // A triangular design makes the whole Gram matrix in a third of the operations that a full one would take.
        let width = columns.len() as f64;
        let blocks = rows.iter().filter(|row| !row.is_wide(n)).map(|row| (row.modes.len() as f64).powi(2));
        let shares_gram = 3.0 * blocks.sum::<f64>() > width * width;
        let height = if shares_gram { width } else { width.min(n as f64) };
        check_memory("sampling this study", 32.0 * width * height * rayon::current_num_threads() as f64)?;

        // Signs repeat: 64 samples more than modes make a singular design as rare as a given 64-bit number.
        let rank = n.saturating_sub(if self.law == Law::Rademacher { 64 } else { 0 });
        self.replicate(n, replicates, seed, gap, |rng| {
            let mut design = Design::new(self.unit_design(n, columns.len(), rng), rank, shares_gram);
            let (mut squares, mut noise, mut pull) = (vec![0.0; columns.len()], Vec::new(), Vec::new());
            let mut gaps = inactive[self.tests.len()];
            for row in &rows {
                noise.clear();
                noise.resize_with(design.column(row.modes[row.modes.len() - 1]).len(), || {
                    row.noise_std * normal(rng)
                });
                pull.clear();
                pull.extend(row.modes.iter().zip(&row.scales).map(|(&k, scale)| {
                    let column = design.column(k);
                    scale * dot(column, &noise[..column.len()])
                }));
                let error = design.error(row, &noise, &pull)?;
                for ((&k, scale), error) in row.modes.iter().zip(&row.scales).zip(&error) {
                    squares[k] += row.count * (scale * error).powi(2);
                }
                if gap {
                    gaps += row.count * design.gap(row, &pull, &error, n as f64);
                }
            }
            let active = |test: usize| {
                columns
                    .iter()
                    .zip(&squares)
                    .map(|(&k, square)| self.tests[test][k] / self.inputs[k] * square)
                    .sum::<f64>()
            };
            Ok((0..self.tests.len())
                .map(|test| inactive[test] + active(test))
                .chain(gap.then_some(gaps))
                .collect())
        })
    }

    /// The greatest signal-to-noise ratio of any entry, up to 1.
    fn strongest(&self, prediction: &Prediction, n: f64) -> f64 {
        let rows = prediction.rows.iter().zip(&self.noise);
        let strong = rows.flat_map(|(row, noise)| row.strong.iter().map(move |own| n * own.1 / noise));
        let all =
            || self.prior.indexed_iter().map(|((j, k), prior)| n * prior * self.inputs[k] / self.noise[j]);
        strong.reduce(f64::max).unwrap_or_else(|| all().fold(0.0, f64::max)).min(1.0)
    }

    /// Row j, with the modes whose signal-to-noise ratio is above `least`.
    fn active_row(
        &self,
        Prediction { rows, measures, .. }: &Prediction,
        j: usize,
        n: f64,
        least: f64,
    ) -> ActiveRow {
        let (RowTerms { strong, faint, faint_signal, .. }, noise) = (&rows[j], self.noise[j]);
        let (mut gain, mut crowd) = (n / noise, 0.0);
        let mut signals =
            Vec::from_iter(strong.iter().map(|own| own.1).filter(|signal| gain * signal > least));
        if signals.len() as f64 > 2.0 * n {
            crowd = CROWDED * *signals.select_nth_unstable_by(2 * n as usize, |a, b| b.total_cmp(a)).1;
        }
        let (active, others): (Vec<_>, Vec<_>) =
            strong.iter().partition(|own| gain * own.1 > least && own.1 >= crowd);
        if active.len() < signals.len() {
            gain = 0.0;
        }
        let (mut ridge, mut variance) = (noise + faint_signal, noise + faint[0][0]);
        for &&(k, signal, _, square) in &others {
            (ridge, variance) = (ridge + signal, variance + square * self.inputs[k]);
        }
        // The share of a sample's noise that the inactive modes fit.
        let (fitted, excess) = ((ridge - noise) / ridge, variance / noise);
        let error = |(weights, sums): (&Vec<f64>, &[f64; 3])| {
            let of_mode = |&&(k, signal, prior, square): &&(usize, f64, f64, f64)| {
                weights[k] * (square + gain * signal * prior * excess) / (1.0 + gain * signal).powi(2)
            };
            others.iter().map(of_mode).sum::<f64>() + sums[0] + gain * (excess * sums[2] - 2.0 * sums[1])
        };
        let scales = Vec::from_iter(active.iter().map(|own| (own.1 / ridge).sqrt()));
        let truth = |(&&(k, ..), scale): (&&(usize, _, _, _), &f64)| {
            self.truth[[j, k]] * self.inputs[k].sqrt() / scale
        };
        ActiveRow {
            truth: active.iter().zip(&scales).map(truth).collect(),
            inactive: measures
                .iter()
                .zip(faint)
                .skip(1)
                .map(error)
                .chain([variance * fitted * (1.0 - fitted / 2.0)])
                .collect(),
            count: self.row_counts[j],
            noise_std: variance.sqrt(),
            modes: active.iter().map(|own| own.0).collect(),
            scales,
        }
    }

    /// The triangular factor R of `n` inputs of unit variance. Bartlett's decomposition draws it directly for
    /// Gaussian inputs; other laws are drawn in full.
    fn unit_design(&self, n: u64, modes: usize, rng: &mut Stream) -> Array2<f64> {
        if self.law != Law::Gaussian {
            let add = |design: Array2<f64>, size| {
                triangularise(concatenate![Axis(0), design, self.unit_inputs(size, modes, rng)].view())
            };
            return batches(n, modes).fold(Array2::zeros((0, modes)), add);
        }
        let mut design = Array2::zeros((n.min(modes as u64) as usize, modes));
        for (i, mut row) in design.rows_mut().into_iter().enumerate() {
            let row = row.as_slice_mut().expect("standard layout");
            row[i] =
                rng.sample(rand_distr::ChiSquared::new((n - i as u64) as f64).expect("i is below n")).sqrt();
            self.law.fill(&mut row[i + 1..], rng);
        }
        design
    }
}
