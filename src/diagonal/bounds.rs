//! The terms of the paper's bounds that depend on the truth.

use super::Problem;
use super::exact::Shrinkage;
use crate::Result;
use crate::theory::{Exponents, NoRate};
use ndarray::{array, s};

impl Problem {
    /// The tail Σ_{j > J_N} j^(−2α′) |l†_j|² in the lower bounds (3.7) and (3.11), over this problem's modes.
    pub fn tail_term(&self, exponents: &Exponents, n: u64) -> Result<f64, NoRate> {
        let cutoff = exponents.cutoff(n)?;
        let modes = self.mode_numbers().zip(&self.truth);
        Ok(modes
            .filter(|(j, _)| *j > cutoff)
            .map(|(j, l)| j.powf(-2.0 * exponents.test_inputs) * l * l)
            .sum())
    }

    /// The lower bound (3.11) without its constant: ρ_N plus the tail.
    pub fn lower_bound(&self, exponents: &Exponents, n: u64) -> Result<f64, NoRate> {
        Ok(exponents.theorem_3_9_lower()?.at(n as f64) + self.tail_term(exponents, n)?)
    }

    /// The left side of (3.6) for the posterior mean: its greatest expected error, under the first test measure, over
    /// all eigenvalues with Σ j^(2s) l_j² ≤ 1. It is relative to this problem's own truth.
    ///
    /// The variance does not depend on the truth, and the bias is linear in the l_j². So the worst truth has one mode.
    pub fn worst_case(&self, smoothness: f64, n: u64) -> Result<f64> {
        let (ratios, mut worst) = (self.signal_to_noise(), 0.0);
        for ((place, j), test) in self.mode_numbers().enumerate().zip(&self.tests[0]) {
            // A mode's bias is at most its whole weight.
            let weight = test * j.powf(-2.0 * smoothness);
            if weight > worst {
                let own = Shrinkage::new(self.law, ratios.slice(s![place..=place]), &[array![weight]]);
                worst = own.at(n as f64 * self.equations())[0].kept_squared.max(worst);
            }
        }
        Ok(worst + self.expected(n)?[0].variance)
    }

    /// j at each place. The parts of a complex gain share theirs.
    fn mode_numbers(&self) -> impl Iterator<Item = f64> {
        (0..self.truth.len()).map(|place| (place as f64 / self.equations()).floor() + 1.0)
    }
}
