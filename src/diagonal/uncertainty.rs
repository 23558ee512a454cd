//! What the whole posterior does: contraction, concentration over the design, and coverage.
//!
//! Distances are squared and relative, under the problem's first test measure.

use super::plain::data_sets;
use super::{Posterior, Problem};
use crate::Result;
use crate::error::ensure;
use crate::numerics::{Stream, Summary, normal, quantile};
use ndarray::Array1;

/// Posterior draws for each data set.
const DRAWS: usize = 200;

impl Problem {
    /// The posterior mass at a squared distance of `radius_squared` or more from the truth, as in (3.9).
    /// The summary is over the data sets.
    pub fn mass_outside(&self, radius_squared: f64, n: u64, replicates: usize, seed: u64) -> Result<Summary> {
        self.over_posteriors(n, replicates, seed, |posterior, rng| {
            let distances = self.distances(posterior, &(posterior.mean() - &self.truth), rng);
            Ok(distances.iter().filter(|&&distance| distance >= radius_squared).count() as f64 / DRAWS as f64)
        })
    }

    /// Quantiles, over the random inputs, of a posterior sample's error given those inputs (Theorem 3.9).
    pub fn design_quantiles(&self, levels: &[f64], n: u64, replicates: usize, seed: u64) -> Result<Vec<f64>> {
        ensure!(replicates > 0, "quantiles need at least one replicate");
        let mut errors = self.posteriors(n, replicates, seed, |posterior, _| {
            Ok(posterior.parts(&self.truth, &self.tests[0])?.sample_error())
        })?;
        errors.sort_by(f64::total_cmp);
        Ok(levels.iter().map(|&level| quantile(&errors, level)).collect())
    }

    /// How often the truth lies in the ball around the posterior mean that has the posterior mass `level`.
    pub fn coverage(&self, level: f64, n: u64, replicates: usize, seed: u64) -> Result<Summary> {
        ensure!(level > 0.0 && level < 1.0, "the level is {level}; it must lie between 0 and 1");
        self.over_posteriors(n, replicates, seed, |posterior, rng| {
            let mut distances = self.distances(posterior, &Array1::zeros(self.truth.len()), rng);
            distances.sort_by(f64::total_cmp);
            Ok(f64::from(
                posterior.squared_error(&self.truth, &self.tests[0])? <= quantile(&distances, level),
            ))
        })
    }

    fn over_posteriors(
        &self,
        n: u64,
        replicates: usize,
        seed: u64,
        measure: impl Fn(&Posterior, &mut Stream) -> Result<f64> + Sync,
    ) -> Result<Summary> {
        ensure!(replicates > 0, "an average needs at least one replicate");
        Ok(Summary::of(self.posteriors(n, replicates, seed, measure)?))
    }

    /// The `measure` of the posteriors of independent data sets, whose statistics are drawn directly where they can be.
    fn posteriors(
        &self,
        n: u64,
        replicates: usize,
        seed: u64,
        measure: impl Fn(&Posterior, &mut Stream) -> Result<f64> + Sync,
    ) -> Result<Vec<f64>> {
        data_sets(n, replicates, seed, |rng| {
            let statistics = if n > 0 && self.has_fast_route() {
                self.draw_statistics(n, self.truth.len(), rng)
            } else {
                self.observe(n, rng)
            };
            measure(&self.posterior(&statistics)?, rng)
        })
    }

    /// The squared distances of posterior draws from the point that lies `offset` below the posterior mean.
    fn distances(&self, posterior: &Posterior, offset: &Array1<f64>, rng: &mut Stream) -> Vec<f64> {
        let scales = self.tests[0].sqrt();
        let (centres, deviations) = (offset * &scales, posterior.variance().sqrt() * &scales);
        let mut distance =
            || centres.iter().zip(&deviations).map(|(centre, sd)| (centre + sd * normal(rng)).powi(2)).sum();
        (0..DRAWS).map(|_| distance()).collect()
    }
}
