//! Where a learning curve is not what its rate suggests, and why.

use super::{Curve, Point, Study};
use crate::diagonal::Problem;
use crate::model::Estimator;
use crate::theory::Claim;
use ndarray::Array1;

/// A slope is far from its limit at twice the greatest distance in the paper's Tables 1 and 2.
const FAR: f64 = 0.05;
/// A sampled difference counts from this many standard errors on.
const STANDARD_ERRORS: f64 = 3.0;
/// With fewer learnt modes than this, a sum over them is not near its integral.
const FEW: usize = 4;

impl Study {
    /// Says that an estimator's error has no limit in J, if J was chosen for the others.
    pub(super) fn dependence_on_modes(&self, estimator: Estimator, modes: usize) -> Option<String> {
        let grows = estimator == Estimator::LeastSquares
            || (estimator == Estimator::Ridge && self.operator.is_matrix());
        (grows && self.modes.is_none() && self.tabulated_shape().is_none()).then(|| {
            format!("Its error grows with the number of modes, here {modes}. State `modes` to compare it between studies.")
        })
    }

    /// Says where the error rises, if it does.
    pub(super) fn rise(&self, curve: &Curve) -> Option<String> {
        // An expected error must rise by a percent, which is what truncation may move it by.
        let rises =
            |pair: &[Point]| match ((pair[0].expected, pair[1].expected), (pair[0].sampled, pair[1].sampled))
            {
                ((Some(before), Some(after)), _) => after > 1.01 * before,
                (_, (Some(before), Some(after))) => {
                    after.mean - before.mean
                        > STANDARD_ERRORS * before.standard_error().hypot(after.standard_error())
                }
                _ => false,
            };
        let mut steps = curve.points.windows(2).filter(|pair| rises(pair));
        let first = steps.next()?;
        let bias = |point: &Point| point.parts.map_or(0.0, |parts| parts.bias);
        let cause = match curve.estimator {
            _ if self.modes_growth > 0.0 && bias(&first[1]) >= bias(&first[0]) => {
                "The modes that are added with N bring errors of their own"
            }
            _ if self.operator.is_matrix() => {
                "The prior is wider than the operator, so the first pairs add more variance than they remove bias. With \
                 little noise that peaks when the pairs are about as many as the modes that are fitted"
            }
            Estimator::Posterior => {
                "The prior is wider than the operator in the modes that the data begin to reach, so they gain more \
                 variance than they lose bias"
            }
            _ if self.optimal_for.is_some() => {
                "The inputs change with N to serve the posterior mean, and not this estimator"
            }
            _ => "So few modes stand out of the noise that the prior is fitted to chance",
        };
        Some(format!(
            "The error rises between N = {} and {}. {cause}.",
            first[0].n,
            steps.next_back().unwrap_or(first)[1].n
        ))
    }

    /// Says that the slope is far from its limit, if it is. `test` is `None` for the generalization gap.
    pub(super) fn departure(
        &self,
        curve: &Curve,
        test: Option<usize>,
        problem: &Problem,
        is_truncated: bool,
    ) -> Option<String> {
        let (rate, slope) = (curve.theory.as_ref().ok()?, curve.expected_slope.or(curve.sampled_slope)?);
        let chance =
            if curve.expected_slope.is_some() { 0.0 } else { STANDARD_ERRORS * slope.standard_error };
        let lag = rate.exponent - slope.rate;
        let distance = if rate.claim == Claim::UpperBound && test.is_some() { lag } else { lag.abs() };
        if distance <= FAR + chance {
            return None;
        }
        let [start, end] =
            [slope.window.0, slope.window.1].map(|n| self.learnt(curve.estimator, problem, n as u64));
        let count = |learnt: &[bool]| learnt.iter().filter(|&&is_learnt| is_learnt).count();
        let (fewest, most, first) = (count(&start), count(&end), slope.window.0);
        let skipped = start
            .iter()
            .position(|is_learnt| !is_learnt)
            .filter(|&mode| 2 * mode < fewest && curve.estimator == Estimator::Posterior);
        let grown = self.grown_modes(first as u64).filter(|&modes| modes < fewest);
        let cause = if is_truncated {
            "the study has too few modes, and a finite problem ends up falling as 1/N".into()
        } else if let Some(modes) = grown {
            format!("at N = {first} the study has only {modes} modes, of the {fewest} that could be learnt")
        } else if fewest < FEW {
            format!(
                "the limit needs many modes to be learnt, and at N = {first} their number is {fewest}; \
                 try larger sample sizes, or less noise"
            )
        } else if let Some(mode) = skipped {
            format!(
                "mode {} is not learnt at N = {first}, although later ones are, \
                 because its prior or its input variance is so small",
                mode + 1
            )
        } else if test.is_none() {
            "the gap has a term of the order N^−1/2 and one of the variance's order, \
             and the noise level decides which of them shows"
                .into()
        } else if rate.logarithm || rate.factor.is_some() {
            "a logarithmic factor looks like a change of the exponent at any practical N".into()
        } else if let Some(cause) =
            test.and_then(|test| self.unsettled(curve.estimator, test, problem, (fewest, most)))
        {
            cause
        } else if lag < 0.0 {
            "the error is a sum of terms, and one that falls faster than the limit is still large".into()
        } else {
            "the error's sum over the modes converges slowly, and still grows with each mode that is learnt"
                .into()
        };
        Some(format!(
            "The measured exponent, {:.2}, is far from the limit, {:.2}: {cause}.",
            slope.rate, rate.exponent
        ))
    }

    /// For each mode, whether `n` pairs outweigh the prior or, for a rival, show the truth above the noise.
    fn learnt(&self, estimator: Estimator, problem: &Problem, n: u64) -> Vec<bool> {
        let own = self.adapted_diagonal(problem, n);
        let scales = if estimator == Estimator::Posterior { own.prior.clone() } else { own.truth.pow2() };
        by_mode(&(scales * &own.inputs / &own.noise), problem)
            .into_iter()
            .map(|ratio| n as f64 * ratio > 1.0)
            .collect()
    }

    /// The sequence that is furthest from its power law among the modes where learning stops, if any is far from it.
    fn unsettled(
        &self,
        estimator: Estimator,
        test: usize,
        problem: &Problem,
        (fewest, most): (usize, usize),
    ) -> Option<String> {
        let limits = self.exponents_of(estimator, &self.test_measures()[test].variances).ok()?;
        let sequences = [
            ("squared eigenvalues", Some(problem.truth.pow2()), limits.truth + 0.5),
            ("noise variances", Some(problem.noise.clone()), limits.noise),
            (
                "prior variances",
                (estimator == Estimator::Posterior).then(|| problem.prior.clone()),
                limits.prior,
            ),
            ("test variances", Some(problem.tests[test].clone()), limits.test_inputs),
            ("input variances", self.optimal_for.is_none().then(|| problem.inputs.clone()), limits.inputs),
        ];
        let powers = sequences.into_iter().filter_map(|(name, values, limit)| {
            let values = by_mode(&values?, problem);
            let last = values.len().min(2 * most);
            let local = (values[last - 1] / values[fewest - 1]).ln() / (last as f64 / fewest as f64).ln();
            // A power that is off by a quarter moves a rate by about `FAR`.
            let distance = (local + 2.0 * limit).abs();
            (distance > 0.25 && distance.is_finite()).then_some((
                (distance * 1e6).round(),
                name,
                local,
                0.0 - 2.0 * limit,
            ))
        });
        let (_, name, local, limit) = powers.max_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(format!(
            "learning stops between modes {fewest} and {most}, \
             where the {name} still go as j^{local:.1}, and not yet as j^{limit:.1}"
        ))
    }
}

/// The sum over the parts of each mode.
fn by_mode(values: &Array1<f64>, problem: &Problem) -> Vec<f64> {
    values.exact_chunks(problem.equations() as usize).into_iter().map(|parts| parts.sum()).collect()
}
