//! Where a learning curve is not what its rate suggests, and why.

use super::{Curve, Point, Study};
use crate::diagonal::Problem;
use crate::model::{Estimator, Modes, Order, Sign, Values};
use crate::theory::{Claim, Rate};
use ndarray::Zip;

/// A slope is far from its limit at twice the greatest distance in the paper's Tables 1 and 2.
const FAR: f64 = 0.05;
/// A sampled difference counts from this many standard errors on.
const STANDARD_ERRORS: f64 = 3.0;
/// With fewer learnt modes than this, a sum over them is not near its integral.
const FEW: usize = 4;

/// Names a slowly varying factor of about this power of log j.
pub(super) fn slow_factor(power: f64) -> String {
    format!(
        "The eigenvalues have a slowly varying factor S(j), about log j to the power {power:.1}. Beside its power of N, \
         the squared bias has the factor S(J_N)², about log N to the power {:.1}.",
        2.0 * power
    )
}

impl Study {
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
        test: Option<&Values>,
        problem: &Problem,
        is_truncated: bool,
    ) -> Option<String> {
        let (rate, slope) = (curve.theory.as_ref().ok()?, curve.expected_slope.or(curve.sampled_slope)?);
        let chance =
            if curve.expected_slope.is_some() { 0.0 } else { STANDARD_ERRORS * slope.standard_error };
        let lag = rate.exponent - slope.rate;
        let distance = if rate.claim == Claim::UpperBound && test.is_some() { lag } else { lag.abs() };
        let cause = || match is_truncated {
            true => "the study has too few modes, and a finite problem ends up falling as 1/N".into(),
            false => self.cause(curve.estimator, rate, test, problem, slope.window),
        };
        (distance > FAR + chance).then(|| {
            format!(
                "The measured exponent, {:.2}, is far from the limit, {:.2}: {}.",
                slope.rate,
                rate.exponent,
                cause()
            )
        })
    }

    fn cause(
        &self,
        estimator: Estimator,
        rate: &Rate,
        test: Option<&Values>,
        problem: &Problem,
        window: (f64, f64),
    ) -> String {
        // The modes in which the data outweigh the prior or, for a rival, the noise hides the truth no longer.
        let scales =
            if estimator == Estimator::Posterior { problem.prior.clone() } else { problem.truth.pow2() };
        let learnt = |n: f64| {
            let noise = self.noise_factor(n as u64).powi(2);
            let ratios = Zip::from(&scales).and(&problem.inputs).and(&problem.noise);
            ratios.fold(0, |count, scale, input, own| count + usize::from(n * scale * input > noise * own))
                / problem.equations() as usize
        };
        let (fewest, most) = (learnt(window.0), learnt(window.1));
        if fewest < FEW {
            return format!(
                "the limit needs many modes to be learnt, and at N = {} their number is {fewest}; try larger sample sizes, or less noise",
                window.0
            );
        }
        if test.is_none() {
            return "the gap has a term of the order N^−1/2 and one of the variance's order, and the noise level decides \
                    which of them shows".into();
        }
        if rate.logarithm || rate.factor.is_some() {
            return "a logarithmic factor looks like a change of the exponent at any practical N".into();
        }
        let sequences = [
            ("eigenvalues", self.operator.values()),
            ("input variances", Some(&self.inputs)),
            ("test variances", test),
            ("noise variances", self.noise_colour.as_ref()),
            ("prior variances", Some(&self.prior).filter(|_| estimator == Estimator::Posterior)),
        ];
        let span = Modes { numbers: vec![fewest as f64, 2.0 * most as f64], counts: Vec::new() };
        let unsettled = sequences.into_iter().filter_map(|(name, values)| {
            let (Order::Power(limit), ends) = (values?.order(), values?.sequence("", &span, Sign::Any).ok()?)
            else {
                return None;
            };
            let local = (ends[0] / ends[1]).abs().ln() / (span.numbers[1] / span.numbers[0]).ln();
            // An exponent that is off by a quarter moves a rate by about `FAR`.
            ((local - limit).abs() > 0.25 && local.is_finite()).then_some((name, local, limit))
        });
        match unsettled.max_by(|a, b| (a.1 - a.2).abs().total_cmp(&(b.1 - b.2).abs())) {
            Some((name, local, limit)) => format!(
                "learning stops between modes {fewest} and {most}, where the {name} still go as j^{:.1}, and not yet as j^{:.1}; \
                 try larger sample sizes",
                0.0 - local,
                0.0 - limit
            ),
            None => "the error is a sum of terms, and one that falls faster than the limit is still large; try larger sample sizes".into(),
        }
    }
}
