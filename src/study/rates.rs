//! Which theorem, if any, speaks of a study. Every hypothesis is checked on the sequences themselves.

use super::Study;
use crate::model::{Estimator, Law, Operator, Order, Values};
use crate::theory::{Claim, Exponents, Factor, NoRate, Rate};
use std::cmp::Ordering;

/// A stated smoothness may be rounded to three decimals.
const ROUNDING: f64 = 1e-3;

// What a rate may rest on.
const BIAS_LEADS: &str = "Theorem 3.5 gives this order for a draw from the posterior. For the posterior mean, which is \
    shown here, Theorems 3.3 and 3.4 give the same.";
const VARIANCE_LEADS: &str = "Theorem 3.5 gives this order for a draw from the posterior. For the posterior mean, which is \
    shown here, the lower bound of Theorem 3.4 carries a factor τ_N that tends to zero as slowly as one likes.";
const ONLY_ABOVE: &str =
    "The eigenvalues dip far below their power law, so only the upper bound of Theorem 3.3 applies.";
const GAP: &str = "Theorem 3.11 bounds the gap from above.";
const MIXED: &str = "In the operator's basis, the exponents of the inputs are capped at 2. The paper observes that in \
    its Figure 2, and it is not a theorem.";
const SHRINKING: &str = "Only N/γ² enters the error, so shrinking noise multiplies the exponent by 1 + 2 × decay. \
    This is not a theorem of the paper, which leaves that limit open.";
const BEST_INPUTS: &str = "The best inputs have the exponent (α′ + β)/2, and the rate is that of such inputs. This is not \
    a theorem of the paper.";
const ADAPTIVE: &str = "The rate is that of the matching prior. This is not a theorem of the paper.";
const RIDGE: &str = "Ridge has the matching prior's rate, but gains nothing from a smoothness beyond α′ + s = 2α. This is \
    not a theorem of the paper.";

/// A rate, with what it rests on.
pub(super) struct Theory {
    pub rate: Rate,
    pub grounds: Vec<&'static str>,
    /// The power of log j that S(j) is about, where it can show.
    pub slow_power: Option<f64>,
}

/// How the eigenvalues stand to j^(−1/2−s).
#[derive(Clone, Copy, PartialEq)]
enum Fit {
    Exact,
    Below,
    /// With a factor S(j) of about this power of log j.
    Slow(f64),
}

fn no_rate<T>(reason: impl Into<String>) -> Result<T, NoRate> {
    Err(NoRate(reason.into()))
}

fn exponent(values: &Values, what: &str) -> Result<f64, NoRate> {
    match values.order() {
        Order::Power(decay) => Ok(decay / 2.0),
        _ => no_rate(format!("the {what} variances do not follow a known power law")),
    }
}

/// The exponent of variances that must all be positive. `loss` says what a zero does.
fn positive_exponent(values: &Values, what: &str, loss: &str) -> Result<f64, NoRate> {
    let exponent = exponent(values, what)?;
    values
        .first_zero()
        .map_or(Ok(exponent), |j| no_rate(format!("the {what} variance is zero at j = {j}, {loss}")))
}

impl Study {
    /// The exponents under test inputs of these variances, or why they are not known.
    pub fn exponents(&self, test_variances: &Values) -> Result<Exponents, NoRate> {
        self.exponents_of(Estimator::Posterior, test_variances)
    }

    /// The posterior mean's theoretical rate under test inputs of these variances, or why none is claimed.
    pub fn rate(&self, test_variances: &Values) -> Result<Rate, NoRate> {
        Ok(self.theory(Estimator::Posterior, test_variances)?.rate)
    }

    /// A rival does not use the prior, and gets the matching one's exponent. Under the best inputs,
    /// α is the exponent of the test measure that they serve.
    pub(super) fn exponents_of(
        &self,
        estimator: Estimator,
        test_variances: &Values,
    ) -> Result<Exponents, NoRate> {
        if self.operator.is_matrix() {
            return no_rate("the paper has no theory for an unknown eigenbasis");
        }
        if let Law::Student(freedom @ ..=4.0) = self.law {
            return no_rate(format!(
                "Assumption 3.2 needs a finite fourth moment, which Student's law with {freedom} degrees of freedom lacks"
            ));
        }
        let (truth, unlearnt) = (self.truth()?.0, "so that mode is never learnt");
        // In the other basis every mode is excited, and variances decay no faster than j⁻⁴ (Figure 2).
        let cap = if self.commuting { f64::INFINITY } else { 2.0 };
        let inputs = match self.optimal_test() {
            Some(test) => positive_exponent(&self.test_measures()[test].variances, "served test", unlearnt),
            None if self.commuting => positive_exponent(&self.inputs, "input", unlearnt),
            None => exponent(&self.inputs, "input"),
        };
        let noise = |colour| positive_exponent(colour, "noise", "which Corollary 3.6 does not allow");
        Ok(Exponents {
            truth,
            inputs: inputs?.min(cap),
            test_inputs: exponent(test_variances, "test")?.min(cap),
            prior: match estimator {
                Estimator::Posterior => positive_exponent(&self.prior, "prior", unlearnt)?,
                _ => truth + 0.5,
            },
            noise: self.noise_colour.as_ref().map_or(Ok(0.0), noise)?,
        })
    }

    /// s, if it is known and the eigenvalues bear it out.
    fn truth(&self) -> Result<(f64, Fit), NoRate> {
        let order = match (&self.operator, self.operator.smoothness()) {
            (Operator::Eigenvalues(eigenvalues), _) => eigenvalues.order(),
            (_, Some(f64::INFINITY)) => Order::Rapid,
            (_, smoothness) => smoothness.map_or(Order::Unknown, |own| Order::Power(own + 0.5)),
        };
        let stated = self.smoothness.or(self.operator.smoothness());
        let (own, fit, slack) = match order {
            Order::Power(decay) => (decay - 0.5, Fit::Exact, 0.0),
            Order::AtMost(decay) => (decay - 0.5, Fit::Below, 0.0),
            // S need not be a power of log j. For log log j, taking it as one moves the exponent by this much.
            Order::Slow { decay, logarithms } => {
                (decay - 0.5, Fit::Slow(logarithms), 0.012 * logarithms.abs().min(1.0))
            }
            Order::Rapid => (f64::INFINITY, Fit::Exact, 0.0),
            Order::Unknown => return no_rate("the eigenvalues do not follow a known power law"),
        };
        let shown = (own * 1e3).round() / 1e3 + 0.0;
        match stated {
            None => no_rate(format!(
                "the operator's smoothness is not stated; its eigenvalues suggest smoothness = {shown}"
            )),
            Some(stated) if stated == own || (stated - own).abs() <= ROUNDING + slack => Ok((stated, fit)),
            Some(stated) if own.is_infinite() => no_rate(format!(
                "the smoothness is stated as {stated}, but the eigenvalues fall faster than any power; state inf"
            )),
            Some(stated) => {
                no_rate(format!("the smoothness is stated as {stated}, but the eigenvalues have {shown}"))
            }
        }
    }

    /// An estimator's rate under test inputs of these variances.
    pub(super) fn theory(&self, estimator: Estimator, test_variances: &Values) -> Result<Theory, NoRate> {
        if estimator == Estimator::LeastSquares {
            return no_rate("least squares fits all J modes, so its error depends on J and falls as 1/N");
        }
        let (exponents, fit) = (self.exponents_of(estimator, test_variances)?, self.truth()?.1);
        self.check_growth(&exponents)?;
        let mut heuristics = self.heuristics();
        let (rate, heuristic) = match (estimator, self.optimal_test(), fit) {
            (Estimator::Posterior, None, _) => (exponents.theorem_3_5()?, None),
            (Estimator::Posterior, Some(_), Fit::Exact) => {
                (exponents.with_best_inputs(exponents.inputs)?, Some(BEST_INPUTS))
            }
            (_, Some(_), _) => {
                return no_rate(
                    "under the best inputs, one is known only for the posterior and a plain power law",
                );
            }
            (Estimator::Ridge, ..) => (exponents.ridge()?, Some(RIDGE)),
            _ => (exponents.adaptive()?, Some(ADAPTIVE)),
        };
        heuristics.extend(heuristic);

        // The bias's term of Theorem 3.5 against ρ_N. At a tie, the greater of S² and 1, or log N, leads.
        let lead = exponents.bias_against_variance().unwrap_or(Ordering::Less);
        let power = if let Fit::Slow(power) = fit { power } else { 0.0 };
        let bias_leads = lead.is_gt() || lead.is_eq() && 2.0 * power > f64::from(rate.logarithm) - ROUNDING;
        // An S that grows can hide a faster power at any practical N, and a rival's tuning follows S either way.
        let shows = bias_leads || power > 0.0 || lead.is_eq() && estimator != Estimator::Posterior;
        let slow_power = (power != 0.0 && shows).then_some(power);
        let rate = if slow_power.is_some() {
            Rate { factor: Some(Factor::SlowlyVarying), logarithm: rate.logarithm && !bias_leads, ..rate }
        } else {
            rate
        };
        let (rate, grounds) = match (fit, heuristics.is_empty()) {
            (Fit::Below, false) => return no_rate("the eigenvalues dip far below their power law"),
            (Fit::Below, true) => (Rate { claim: Claim::UpperBound, ..rate }, vec![ONLY_ABOVE]),
            (_, true) => (rate, vec![if bias_leads { BIAS_LEADS } else { VARIANCE_LEADS }]),
            (_, false) => (rate.heuristic().with_shrinking_noise(self.noise_decay), heuristics),
        };
        Ok(Theory { rate, grounds, slow_power })
    }

    /// The bound on the posterior mean's generalization gap.
    pub(super) fn gap_theory(&self) -> Result<Theory, NoRate> {
        let exponents = self.exponents(&self.inputs)?;
        if !self.heuristics().is_empty() || self.optimal_for.is_some() {
            return no_rate("Theorem 3.11 is not known to hold for these inputs, or for shrinking noise");
        }
        self.check_growth(&exponents)?;
        Ok(Theory { rate: exponents.theorem_3_11()?, grounds: vec![GAP], slow_power: None })
    }

    /// What this study assumes beyond the paper's theorems.
    fn heuristics(&self) -> Vec<&'static str> {
        let all = [(!self.commuting).then_some(MIXED), (self.noise_decay > 0.0).then_some(SHRINKING)];
        all.into_iter().flatten().collect()
    }

    /// A truncation that grows keeps the rates only if it grows as fast as J_N.
    fn check_growth(&self, exponents: &Exponents) -> Result<(), NoRate> {
        let needed = (0.5 + self.noise_decay) / (exponents.inputs - exponents.noise + exponents.prior);
        if self.modes_growth > 0.0 && (self.modes_growth < needed - ROUNDING || self.optimal_for.is_some()) {
            return no_rate("the modes grow more slowly than the number that can be learnt, J_N");
        }
        Ok(())
    }
}
