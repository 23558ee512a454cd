//! The paper's convergence rates as functions of five smoothness exponents.
//!
//! ```
//! use oplearn::theory::{Claim, Exponents};
//!
//! // The negative Laplacian under the matching prior, as in Table 1.
//! let setting = Exponents::new(4.5, -2.0, -2.5);
//! let rate = setting.theorem_3_5()?;
//! assert_eq!((rate.exponent, rate.claim, rate.logarithm), (0.8, Claim::Sharp, false));
//! assert!(setting.tested_on(2.0).theorem_3_5().unwrap_err().to_string().contains("(A5)"));
//! # Ok::<(), oplearn::theory::NoRate>(())
//! ```

mod extensions;

use serde::Serialize;

/// Exponents closer than this are equal, so that 0.1 + 0.5 is on the boundary at 0.6.
const TIE: f64 = 1e-9;

/// The exponents of Assumption 3.1 and Corollary 3.6.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Exponents {
    /// α: the training inputs' variances are of the order j^(−2α).
    pub inputs: f64,
    /// α′: the same for the test inputs.
    pub test_inputs: f64,
    /// p: the prior variances are of the order j^(−2p).
    pub prior: f64,
    /// s: the eigenvalues lie in Hˢ or, for Theorem 3.5, are of the order j^(−1/2−s).
    pub truth: f64,
    /// β: the noise variances are of the order j^(−2β). White noise has 0.
    pub noise: f64,
}

/// What a theorem says of its rate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    /// The error is of exactly this order.
    Sharp,
    /// The error falls at least this fast.
    UpperBound,
    /// The error falls at most this fast.
    LowerBound,
    /// The order follows from balancing bias and variance as the paper does, but is no theorem of it.
    Heuristic,
    /// The order is sharp for infinitely many modes, but the study has too few to show it.
    Untruncated,
}

/// A factor beside the power of N that changes more slowly than any power.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Factor {
    /// S(J_N)² of Theorem 3.5, for eigenvalues with a slowly varying factor S.
    SlowlyVarying,
    /// τ_N of Theorem 3.4, which tends to zero as slowly as one likes.
    Vanishing,
}

/// The order N^(−exponent), possibly times log N.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Rate {
    /// The exponent.
    pub exponent: f64,
    /// Whether there is a factor log N.
    pub logarithm: bool,
    /// Whether the order is exact or a bound.
    pub claim: Claim,
    /// A further factor, without which the claim does not hold.
    pub factor: Option<Factor>,
}

/// Why no rate is claimed: the hypothesis that fails.
#[derive(Debug, Clone, PartialEq, Serialize, thiserror::Error)]
#[error("{0}")]
pub struct NoRate(pub String);

fn needs(holds: bool, failure: impl FnOnce() -> String) -> Result<(), NoRate> {
    if holds { Ok(()) } else { Err(NoRate(failure())) }
}

impl Exponents {
    /// α, p and s, with white noise and tests on the training measure.
    pub fn new(inputs: f64, prior: f64, truth: f64) -> Self {
        Self { inputs, test_inputs: inputs, prior, truth, noise: 0.0 }
    }

    /// The same with test inputs of exponent α′.
    pub fn tested_on(self, test_inputs: f64) -> Self {
        Self { test_inputs, ..self }
    }

    /// The same with coloured noise of exponent β. By Corollary 3.6, α becomes α − β in every rate.
    pub fn with_noise(self, noise: f64) -> Self {
        Self { noise, ..self }
    }

    /// Checks (A4) and (A5).
    pub fn check(&self) -> Result<(), NoRate> {
        let Self { inputs, test_inputs, prior, truth, noise } = *self;
        let finite = (inputs + test_inputs + prior + noise).is_finite() && !truth.is_nan();
        needs(finite, || "the exponents must be finite numbers".into())?;
        needs(inputs > 0.5, || format!("(A4) needs α > 1/2, but α = {inputs}"))?;
        needs(test_inputs >= 0.0, || format!("(A4) needs α′ ≥ 0, but α′ = {test_inputs}"))?;
        needs(noise >= 0.0, || format!("Corollary 3.6 needs β ≥ 0, but β = {noise}"))?;
        let least = self.whitened().min(test_inputs);
        let name = if noise == 0.0 { "min(α, α′)" } else { "min(α − β, α′)" };
        let shown = |sum: f64| (sum * 1e6).round() / 1e6 + 0.0;
        needs(least + truth > TIE, || {
            format!("(A5) needs {name} + s > 0, but it is {}", shown(least + truth))
        })?;
        let sum = least + prior - 0.5;
        needs(sum > TIE, || format!("(A5) needs {name} + p − 1/2 > 0, but it is {}", shown(sum)))
    }

    fn whitened(&self) -> f64 {
        self.inputs - self.noise
    }

    /// J_N of (3.4): the last mode in which N samples outweigh the prior, up to a constant factor.
    pub fn cutoff(&self, n: u64) -> Result<f64, NoRate> {
        self.check()?;
        Ok(((n as f64).powf(0.5 / (self.whitened() + self.prior)) * (1.0 + 1e-14)).floor())
    }

    /// The order of ρ_N in (3.4), which is that of the variance and of the posterior's spread.
    pub fn rho(&self) -> Result<Rate, NoRate> {
        self.check()?;
        let shortfall = self.whitened() + 0.5 - self.test_inputs;
        let exponent = if shortfall > TIE { 1.0 - shortfall / (self.whitened() + self.prior) } else { 1.0 };
        Ok(Rate { logarithm: shortfall.abs() <= TIE, ..Rate::sharp(exponent) })
    }

    /// The exponent (α′ + s) / (α + p) of the squared bias. The bias itself never falls faster than N⁻².
    pub fn bias_exponent(&self) -> Result<f64, NoRate> {
        self.check()?;
        Ok((self.test_inputs + self.truth) / (self.whitened() + self.prior))
    }

    /// Theorem 1.3: the upper bound for Gaussian inputs and α′ < α + 1/2.
    pub fn theorem_1_3(&self) -> Result<Rate, NoRate> {
        let rate = self.theorem_3_3()?;
        let limit = self.whitened() + 0.5;
        needs(self.test_inputs < limit - TIE, || {
            format!("Theorem 1.3 needs α′ < α + 1/2, but α′ = {}", self.test_inputs)
        })?;
        Ok(rate)
    }

    /// Theorem 3.3: the upper bound on the expected test error, the slower of ρ_N and the bias.
    /// It also gives ε_N² of Corollary 3.7, and the bound of Theorem 3.9.
    pub fn theorem_3_3(&self) -> Result<Rate, NoRate> {
        let (rho, bias) = (self.rho()?, self.bias_exponent()?);
        let slower =
            if bias < rho.exponent - TIE { Rate { exponent: bias, logarithm: false, ..rho } } else { rho };
        Ok(Rate { claim: Claim::UpperBound, ..slower })
    }

    /// (3.6): the order of the worst error over a ball of Hˢ. See [`crate::diagonal::Problem::worst_case`].
    /// For the posterior mean, its lower bound carries τ_N where ρ_N leads.
    pub fn worst_case(&self) -> Result<Rate, NoRate> {
        Ok(Rate { claim: Claim::Sharp, ..self.theorem_3_3()? })
    }

    /// (3.6) under the matching prior: (2α + 2s) / (1 + 2α + 2s), which no estimator beats over a ball of Hˢ.
    /// The paper cites that for tests on the training measure only.
    pub fn minimax(&self) -> Result<Rate, NoRate> {
        needs(self.test_inputs == self.inputs && self.noise == 0.0, || {
            "the minimax rate is stated for α′ = α and white noise".into()
        })?;
        self.matched().worst_case()
    }

    /// The same under the matching prior, p = s + 1/2.
    pub fn matched(self) -> Self {
        Self { prior: self.truth + 0.5, ..self }
    }

    /// Theorem 3.4: the lower bound τ_N ρ_N for the posterior mean; a posterior draw needs no τ_N.
    /// Its other term depends on the truth: see [`crate::diagonal::Problem::tail_term`].
    pub fn theorem_3_4(&self) -> Result<Rate, NoRate> {
        Ok(Rate { claim: Claim::LowerBound, factor: Some(Factor::Vanishing), ..self.rho()? })
    }

    /// Theorem 3.5: the exact order of a posterior draw's error, for eigenvalues j^(−1/2−s) S(j). A slowly varying S
    /// multiplies the bias by S(J_N)². The posterior mean has the same order, except that its lower bound carries
    /// τ_N where ρ_N leads.
    pub fn theorem_3_5(&self) -> Result<Rate, NoRate> {
        Ok(Rate { claim: Claim::Sharp, ..self.theorem_3_3()? })
    }

    /// Which of the two terms of Theorem 3.5 falls more slowly: the bias's power of N (`Greater`), or ρ_N (`Less`).
    pub fn bias_against_variance(&self) -> Result<std::cmp::Ordering, NoRate> {
        let lead = self.rho()?.exponent - self.bias_exponent()?;
        Ok(if lead.abs() <= TIE { std::cmp::Ordering::Equal } else { lead.total_cmp(&0.0) })
    }

    /// (3.11) of Theorem 3.9: for all sub-Gaussian designs but an exponentially small share, the error given the design
    /// is at least of the order ρ_N, without τ_N. [`crate::diagonal::Problem::lower_bound`] adds the other term.
    pub fn theorem_3_9_lower(&self) -> Result<Rate, NoRate> {
        Ok(Rate { claim: Claim::LowerBound, ..self.rho()? })
    }

    /// Corollary 3.10: the upper bound (3.12) on the expected excess risk.
    pub fn corollary_3_10(&self) -> Result<Rate, NoRate> {
        self.tested_on(self.inputs).theorem_3_3()
    }

    /// Corollary 3.10: the lower bound (3.13).
    pub fn corollary_3_10_lower(&self) -> Result<Rate, NoRate> {
        self.tested_on(self.inputs).theorem_3_4()
    }

    /// Theorem 3.11: the upper bound (3.14) on the expected absolute generalization gap.
    pub fn theorem_3_11(&self) -> Result<Rate, NoRate> {
        let rho = self.corollary_3_10_lower()?;
        needs(self.noise == 0.0, || "Theorem 3.11 needs white noise".into())?;
        Ok(Rate { claim: Claim::UpperBound, ..Rate::sharp(rho.exponent.min(0.5)) })
    }

    /// Theorem 3.11: the lower bound (3.15).
    pub fn theorem_3_11_lower(&self) -> Result<Rate, NoRate> {
        self.theorem_3_11()?;
        let Self { inputs, prior, truth, .. } = *self;
        let holds = (inputs + truth) / (inputs + prior) >= 2.0 || prior < 1.0 + inputs + 2.0 * truth;
        needs(holds, || {
            format!("(3.15) needs p < 1 + α + 2s, but p = {prior} and α + 2s = {}", inputs + 2.0 * truth)
        })?;
        self.corollary_3_10_lower()
    }
}

impl Rate {
    fn sharp(exponent: f64) -> Self {
        Self { exponent, logarithm: false, claim: Claim::Sharp, factor: None }
    }

    /// The order at N, without a constant.
    pub fn at(&self, n: f64) -> f64 {
        n.powf(-self.exponent) * if self.logarithm { n.ln() } else { 1.0 }
    }
}

impl std::fmt::Display for Rate {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let claim =
            ["sharp", "upper bound", "lower bound", "heuristic", "without truncation"][self.claim as usize];
        let claim = match (self.claim, self.factor) {
            (_, None) => claim.into(),
            (Claim::Sharp, Some(Factor::SlowlyVarying)) => "up to a slowly varying factor".into(),
            (_, Some(Factor::SlowlyVarying)) => format!("{claim}, up to a slowly varying factor"),
            (_, Some(Factor::Vanishing)) => format!("{claim}, up to τ_N"),
        };
        write!(f, "{:.3}{} ({claim})", self.exponent, if self.logarithm { ", with log N" } else { "" })
    }
}
