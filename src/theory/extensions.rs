//! Rates that are not in the paper. Each balances the bias of the modes beyond some J against the variance of
//! those before it, as the paper's proofs do, and is held against exact slopes by a test.

use super::{Claim, Exponents, NoRate, Rate, TIE, needs};

impl Exponents {
    /// The best cut-off and empirical Bayes both end at the rate of the matching prior.
    pub fn adaptive(&self) -> Result<Rate, NoRate> {
        needs(self.truth.is_finite(), || {
            "no power law matches eigenvalues that fall faster than any".into()
        })?;
        Ok(self.matched().theorem_3_5()?.heuristic())
    }

    /// Ridge at its best penalty. It shrinks every mode, so its squared bias falls no faster than J^(−4α).
    pub fn ridge(&self) -> Result<Rate, NoRate> {
        let saturation = 2.0 * self.inputs - self.test_inputs;
        let rate = Self { truth: self.truth.min(saturation), ..*self }.adaptive()?;
        // On the boundary the bias has a logarithm of its own, to a power that `Rate` cannot state.
        needs((self.truth - saturation).abs() > TIE || rate.exponent == 1.0, || {
            "at α′ + s = 2α the bias of ridge has a logarithmic factor".into()
        })?;
        Ok(rate)
    }

    /// The posterior mean when the inputs are the best for a test measure of the exponent `target`.
    /// They then have the exponent (`target` + β) / 2, whatever α is.
    pub fn with_best_inputs(&self, target: f64) -> Result<Rate, NoRate> {
        let inputs = (target + self.noise) / 2.0;
        needs(inputs > 0.5 + TIE, || {
            "the best inputs have a power law of their own only if α′ + β > 1".into()
        })?;
        needs(self.test_inputs + self.truth.min(self.prior - 0.5) > TIE, || {
            "the test error is finite only if α′ + min(p − 1/2, s) > 0".into()
        })?;
        // Where α − β + p is not positive, one pair outweighs the prior in all modes at once.
        let reach = (inputs - self.noise + self.prior).max(0.0);
        let shortfall = inputs - self.noise + 0.5 - self.test_inputs;
        let variance = if shortfall > TIE { 1.0 - shortfall / reach } else { 1.0 };
        let bias = (self.test_inputs + self.truth) / reach;
        let logarithm = shortfall.abs() <= TIE && bias >= 1.0 - TIE;
        Ok(Rate { logarithm, ..Rate::sharp(variance.min(bias)).heuristic() })
    }
}

impl Rate {
    /// The same order, claimed without a theorem.
    pub(crate) fn heuristic(self) -> Self {
        Self { claim: Claim::Heuristic, ..self }
    }

    /// The rate when the noise shrinks as γ N^(−decay). Only N / γ² enters the error, so N becomes N^(1 + 2 decay).
    pub fn with_shrinking_noise(self, decay: f64) -> Self {
        if decay == 0.0 {
            self
        } else {
            Self { exponent: self.exponent * (1.0 + 2.0 * decay), ..self.heuristic() }
        }
    }
}
