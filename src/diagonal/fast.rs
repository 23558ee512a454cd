//! Monte Carlo at a cost that does not grow with N, for independent Gaussian modes.
//!
//! The sufficient statistics are drawn directly: G = Σ g² is ϑ² χ²_N, and Σ g ξ is √G Z. High modes barely
//! fluctuate, so only the leading ones are drawn, and the rest add their exact mean.

use super::exact::Shrinkage;
use super::{Coupling, Expectation, Parts, Problem, Statistics};
use crate::Result;
use crate::error::{ensure, require};
use crate::model::Law;
use crate::numerics::{Stream, normal, substream};
use ndarray::{Array1, Array2, s};
use rand::RngExt;
use rayon::prelude::*;

/// The share of the variance that the modes which are not drawn may hold.
const UNDRAWN: f64 = 1e-4;

/// One mode in one replicate.
struct Draw {
    /// Σ g².
    energy: f64,
    /// Σ g γξ.
    noise: f64,
    /// The posterior mean less the truth.
    error: f64,
}

impl Problem {
    /// Whether [`Self::fast_errors`] applies.
    pub fn has_fast_route(&self) -> bool {
        self.law == Law::Gaussian && !matches!(self.coupling, Coupling::Mixed(_))
    }

    /// The test errors of the posterior mean on independent data sets: a row for each replicate, and
    /// a column for each test measure. Inputs for which the χ² law would be wrong are refused.
    pub fn fast_errors(&self, n: u64, replicates: usize, seed: u64) -> Result<Array2<f64>> {
        self.fast_draws_given(&self.expectation()?, n, replicates, seed, false)
    }

    /// The same from the `whole` expectation. With `gap`, the generalization gap is one more column.
    pub(crate) fn fast_draws_given(
        &self,
        whole: &Expectation,
        n: u64,
        replicates: usize,
        seed: u64,
        gap: bool,
    ) -> Result<Array2<f64>> {
        self.check_fast(n)?;
        let variances: Vec<f64> =
            self.typical_parts(n as f64).map(|parts| error_variance(parts, n)).collect();
        let needed =
            |test: &Array1<f64>| leading(variances.iter().zip(test).map(|(variance, w)| variance * w * w));
        let modes = self.tests.iter().map(needed).max().unwrap_or(0);
        let drawn = self.expectation_of_first(modes).at(n);
        let rest: Array1<f64> = whole
            .at(n)
            .iter()
            .zip(drawn)
            .map(|(all, drawn)| (all.mean_error() - drawn.mean_error()).max(0.0))
            .collect();

        let gap = gap.then(|| self.gap_modes(n));
        let mut all = Array2::zeros((replicates, self.tests.len() + usize::from(gap.is_some())));
        all.outer_iter_mut().into_par_iter().enumerate().for_each(|(replicate, mut row)| {
            let (rng, most) =
                (&mut substream(seed, n, replicate as u64), gap.map_or(modes, |gap| gap.0.max(modes)));
            let draws = Vec::from_iter(self.draws(n, most, rng));
            let squares = Array1::from_iter(draws[..modes].iter().map(|draw| draw.error.powi(2)));
            let errors =
                self.tests.iter().zip(&rest).map(|(test, rest)| test.slice(s![..modes]).dot(&squares) + rest);
            let gap = gap.map(|(modes, rest)| self.gap_of(&draws[..modes], n) + rest);
            row.iter_mut().zip(errors.chain(gap)).for_each(|(to, value)| *to = value);
        });
        Ok(all)
    }

    /// The generalization gaps (2.12) of independent data sets, by the three sums of (A.4).
    pub fn fast_gaps(&self, n: u64, replicates: usize, seed: u64) -> Result<Vec<f64>> {
        Ok(self
            .fast_draws_given(&self.expectation()?, n, replicates, seed, true)?
            .column(self.tests.len())
            .to_vec())
    }

    /// How many modes the gap draws, and its exact mean over the rest.
    fn gap_modes(&self, n: u64) -> (usize, f64) {
        let (count, equations) = (n as f64, self.equations());
        let variances = self.typical_parts(count).enumerate().map(|(j, parts)| {
            let (power, truth) = (equations * self.inputs[j], self.truth[j].powi(2));
            let overfit = self.noise[j] / count * (1.0 - parts.spread / self.prior[j].max(f64::MIN_POSITIVE));
            power * truth * (power * truth / 2.0 + overfit * count) / count + 2.0 * overfit.powi(2)
        });
        let modes = leading(variances);
        (modes, self.expected_gap_from(modes, n))
    }

    /// The gap in the first modes, from their `draws`.
    fn gap_of(&self, draws: &[Draw], n: u64) -> f64 {
        let (per_pair, equations) = (1.0 / n as f64, self.equations());
        let term = |((draw, input), truth): ((&Draw, &f64), &f64)| {
            let surplus = draw.energy * per_pair - equations * input;
            0.5 * surplus * (truth.powi(2) - draw.error.powi(2))
                + draw.noise * per_pair * (truth + draw.error)
        };
        draws.iter().zip(&self.inputs).zip(&self.truth).map(term).sum()
    }

    /// The exact mean of the signed gap over the modes from `first` on.
    fn expected_gap_from(&self, first: usize, n: u64) -> f64 {
        let rest = s![first..];
        let terms = n as f64 * self.equations();
        let (ratios, truth) = (self.signal_to_noise(), self.truth.slice(rest).pow2());
        let (inputs, noise) =
            (&self.inputs.slice(rest) * self.equations(), &self.noise.slice(rest) / n as f64);
        // With r = s W, the empirical variance Σ g² / N is inputs · r / (terms · s).
        let inverse = ratios.slice(rest).mapv(|s| if s > 0.0 { 1.0 / (terms * s) } else { 0.0 });
        let bias = &inputs * &truth * ratios.slice(rest).mapv(|s| f64::from(s * terms > 1e-12));
        let weights = [&inputs * &self.prior.slice(rest), &bias * &inverse, bias, noise.clone()];
        let sums = Shrinkage::new(self.law, ratios.slice(rest), &weights).at(terms);
        let learnt = noise.sum() - sums[3].kept;
        0.5 * (sums[0].mixed - sums[1].mixed + sums[2].kept_squared + sums[3].mixed + learnt)
    }

    pub(super) fn check_fast(&self, n: u64) -> Result<()> {
        ensure!(n > 0, "a data set needs at least one pair");
        require!(
            self.has_fast_route(),
            "inputs",
            "the χ² shortcut holds only for independent Gaussian modes; use plain sampling"
        );
        Ok(())
    }

    /// The statistics of the first `modes` modes.
    pub(super) fn draw_statistics(&self, n: u64, modes: usize, rng: &mut Stream) -> Statistics {
        let sums = self
            .draws(n, modes, rng)
            .zip(&self.truth)
            .map(|(draw, l)| (draw.energy, draw.energy * l + draw.noise));
        let (energy, cross): (Vec<f64>, Vec<f64>) = sums.unzip();
        Statistics { count: n, energy: energy.into(), cross: cross.into() }
    }

    fn draws<'a>(&'a self, n: u64, modes: usize, rng: &'a mut Stream) -> impl Iterator<Item = Draw> {
        let chi_squared = rand_distr::ChiSquared::new(n as f64 * self.equations()).expect("n is positive");
        let complex = matches!(self.coupling, Coupling::Complex);
        let mut unit_energy = 0.0;
        (0..modes).map(move |j| {
            if !complex || j % 2 == 0 {
                unit_energy = rng.sample(chi_squared);
            }
            let (energy, prior, variance) = (self.inputs[j] * unit_energy, self.prior[j], self.noise[j]);
            let noise = (variance * energy).sqrt() * normal(rng);
            // (2.4) less the truth, in a form that does not cancel.
            Draw {
                energy,
                noise,
                error: (prior * noise - variance * self.truth[j]) / (prior * energy + variance),
            }
        })
    }
}

/// Roughly the variance of one mode's squared error: that of a normal square, plus the bias's response to Σ g².
fn error_variance(Parts { bias, variance, spread }: Parts, n: u64) -> f64 {
    let learnt = if spread > 0.0 { variance / spread } else { 0.0 };
    2.0 * variance * (variance + 2.0 * bias) + 8.0 * (bias * learnt).powi(2) / n as f64
}

/// How many leading terms hold all but [`UNDRAWN`] of the sum.
fn leading(variances: impl Iterator<Item = f64>) -> usize {
    let mut total = 0.0;
    let running: Vec<f64> = variances
        .map(|variance| {
            total += variance;
            total
        })
        .collect();
    running.len().min(running.partition_point(|&sum| sum < (1.0 - UNDRAWN) * total) + 1)
}
