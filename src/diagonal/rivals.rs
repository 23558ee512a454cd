//! Least squares, the cut-off and ridge. Each is the posterior mean under a prior of its own, so the three
//! routes to the error serve them too.

use super::Problem;
use super::exact::Shrinkage;
use crate::model::{Law, flat_prior};
use crate::numerics::optimise::minimise_scalar;
use ndarray::{Array1, Zip, array};

impl Problem {
    /// This problem under another prior.
    pub(crate) fn with_prior(&self, prior: Array1<f64>) -> Self {
        Self { prior, ..self.clone() }
    }

    /// The problem whose posterior mean is least squares, Σ y g / Σ g², on the first `modes` modes and zero beyond.
    pub fn with_cutoff(&self, modes: usize) -> Self {
        let places = modes.saturating_mul(self.equations() as usize);
        self.with_prior(
            Zip::indexed(&self.inputs).and(&self.noise).map_collect(|place, &input, &noise| {
                if place < places { flat_prior(input, noise) } else { 0.0 }
            }),
        )
    }

    /// The problem whose posterior mean is ridge, Σ y g / (`penalty` + Σ g²).
    pub fn with_ridge(&self, penalty: f64) -> Self {
        self.with_prior((&self.noise / penalty).mapv(|variance| variance.min(1e280)))
    }

    /// Whether least squares has a finite expected error. One over a sum of two squares has no mean.
    pub fn least_squares_is_finite(&self, n: u64) -> bool {
        n as f64 * self.equations() > 2.0 || self.law == Law::Rademacher
    }

    /// The number of modes at which the cut-off has the least expected error under one test measure,
    ///
    /// ```text
    /// Σ_{j ≤ m} ϑ′_j² γ_j² / ϑ_j² · E 1/W  +  Σ_{j > m} ϑ′_j² l_j²,
    /// ```
    ///
    /// where W is the sum of N squared unit draws. For Gaussian inputs E 1/W is 1 / (N − 2).
    pub fn best_cutoff(&self, n: u64, test: usize) -> usize {
        if !self.least_squares_is_finite(n) {
            return 0;
        }
        let (parts, flat) = (self.equations() as usize, array![flat_prior(1.0, 1.0)]);
        let inverse = Shrinkage::new(self.law, flat.view(), std::slice::from_ref(&flat))
            .at((n * parts as u64) as f64)[0]
            .mixed;
        // The bias is summed from the far end, where its terms are small, so that nothing cancels.
        let (weights, mut kept) = (&self.tests[test], 0.0);
        let mut dropped = vec![0.0; weights.len() + 1];
        (0..weights.len())
            .rev()
            .for_each(|j| dropped[j] = dropped[j + 1] + weights[j] * self.truth[j].powi(2));
        let mut best = (dropped[0], 0);
        for (j, weight) in weights.iter().enumerate() {
            kept += match self.inputs[j] {
                0.0 => weight * self.truth[j].powi(2),
                input => weight / input * self.noise[j] * inverse,
            };
            if (j + 1) % parts == 0 && kept + dropped[j + 1] < best.0 {
                best = (kept + dropped[j + 1], (j + 1) / parts);
            }
        }
        best.1
    }

    /// The penalty at which ridge has the least expected error under one test measure.
    pub fn best_ridge(&self, n: u64, test: usize) -> f64 {
        let terms = n as f64 * self.equations();
        // A mode alone is best at γ_j² / l_j², so no less can be best for all.
        let own = Zip::from(&self.noise)
            .and(&self.truth)
            .fold(f64::MAX, |least, noise, l| least.min(noise / (l * l)));
        let weights = [&self.tests[test] * self.truth.pow2(), &self.tests[test] * &self.noise];
        // Far above every Σ g², the error is a parabola in one over the penalty, with its least at this ratio.
        let parabola = weights[1].dot(&self.inputs) / weights[0].dot(&self.inputs);
        let most = (1e6 * terms * self.inputs.fold(0.0, |most, input| input.max(most)))
            .max(10.0 * parabola)
            .clamp(1e-100, 1e200);
        let least = own.clamp(1e-100 * most, most / 2.0);
        let shrinkage = Shrinkage::new(self.law, (&self.inputs / least).view(), &weights);
        let error = |excess: f64| {
            let sums = shrinkage.scaled_at((-excess).exp(), terms);
            (sums[0].kept_squared + sums[1].mixed / (least * excess.exp())).ln()
        };
        // Each mode's error turns over a few units of ln penalty, so steps of 2 miss no valley.
        let span = (most / least).ln();
        least * minimise_scalar(error, (0.0, span), (span / 2.0).ceil() as usize).exp()
    }
}
