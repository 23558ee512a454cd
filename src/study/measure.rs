//! What each estimator gives at one sample size.

use super::problem::{Prepared, Problem};
use super::{Method, Point, Sampling, Study};
use crate::diagonal::Parts;
use crate::model::{Estimator, Law, Setting};
use crate::numerics::{Summary, median};
use crate::{Error, Result};
use ndarray::{Array1, Array2};

/// A point of a curve, with the replicates behind it.
pub(super) struct Reading {
    pub point: Point,
    pub draws: Array1<f64>,
}

impl Reading {
    fn new(n: u64, expected: Option<f64>, draws: Array1<f64>) -> Self {
        let sampled = (!draws.is_empty()).then(|| Summary::of(draws.to_vec()));
        Self { point: Point { n, expected, parts: None, sampled, setting: Setting::new() }, draws }
    }

    fn with_setting(mut self, setting: impl Into<Setting>) -> Self {
        self.point.setting = setting.into();
        self
    }
}

impl Study {
    /// Where an estimator's expected error comes from.
    pub(super) fn method_of(&self, estimator: Estimator) -> Method {
        let is_gaussian = self.law == Law::Gaussian;
        match (estimator, self.operator.is_matrix()) {
            (Estimator::EmpiricalBayes, _) => Method::Sampled,
            (Estimator::Cutoff, true) if is_gaussian => Method::Exact,
            (_, true) => Method::Predicted,
            (_, false) if self.commuting || is_gaussian => Method::Exact,
            (_, false) => Method::Sampled,
        }
    }

    /// The sampling that is asked for, unless the inputs rule the shortcut out.
    pub(super) fn route(&self) -> Sampling {
        let shortcut = self.operator.is_matrix() || (self.commuting && self.law == Law::Gaussian);
        if shortcut { self.sampling } else { Sampling::Plain }
    }

    /// A reading for each estimator and test measure, in that order, and then one of the gap if it is asked for.
    ///
    /// All estimators of a diagonal study see the same data sets.
    pub(super) fn readings(&self, problem: &Problem, prepared: &Prepared, n: u64) -> Result<Vec<Reading>> {
        let tests = 0..self.tests.len().max(1);
        let (mut readings, mut gap) = (Vec::new(), None);
        for &estimator in self.compared() {
            match (estimator, problem) {
                (Estimator::Posterior, _) => {
                    readings.extend(self.posterior_readings(problem, prepared, n, self.gap)?);
                    gap = readings.pop_if(|_| self.gap);
                }
                (Estimator::EmpiricalBayes, Problem::Diagonal(problem)) => {
                    let adapted = match self.route() {
                        Sampling::Fast => problem.fast_empirical_bayes(n, self.replicates, self.seed),
                        Sampling::Plain => problem.plain_empirical_bayes(n, self.replicates, self.seed),
                    }?;
                    let exponent = median(adapted.priors.iter().map(|prior| prior.exponent).collect());
                    let of = |test| Reading::new(n, None, adapted.errors.column(test).to_owned());
                    readings.extend(
                        tests.clone().map(|test| of(test).with_setting([("prior_exponent", exponent)])),
                    );
                }
                (Estimator::LeastSquares, Problem::Diagonal(diagonal)) => {
                    let mut own = self.rival_readings(diagonal.with_cutoff(usize::MAX), n)?;
                    own.iter_mut().for_each(|own| {
                        own.point.expected =
                            own.point.expected.filter(|_| diagonal.least_squares_is_finite(n))
                    });
                    readings.extend(own);
                }
                _ => readings.extend(
                    tests
                        .clone()
                        .map(|test| self.at_best(estimator, problem, n, test))
                        .collect::<Result<Vec<_>>>()?,
                ),
            }
        }
        readings.extend(gap);
        if !readings
            .iter()
            .all(|own| own.point.expected.iter().chain(&own.draws).all(|error| error.is_finite()))
        {
            return Err(Error::Numerical(format!(
                "the error at N = {n} overflows; use an operator and variances in units near 1"
            )));
        }
        Ok(readings)
    }

    /// The cut-off or ridge at its best setting for one test measure.
    fn at_best(&self, estimator: Estimator, problem: &Problem, n: u64, test: usize) -> Result<Reading> {
        let is_cutoff = estimator == Estimator::Cutoff;
        match problem.tested_on(test) {
            Problem::Diagonal(problem) => {
                let (rival, setting) = if is_cutoff {
                    let modes = problem.best_cutoff(n, 0);
                    (problem.with_cutoff(modes), ("modes", modes as f64))
                } else {
                    let penalty = problem.best_ridge(n, 0);
                    (problem.with_ridge(penalty), ("penalty", penalty))
                };
                Ok(self.rival_readings(rival, n)?.remove(0).with_setting([setting]))
            }
            // A matrix of prior variances is large, and only sampling needs it.
            Problem::Matrix(problem) => {
                let is_sampled = self.replicates > 0;
                let (expected, setting, rival) = if is_cutoff {
                    let best = problem.best_cutoff(n, 0);
                    let setting = [("modes", best.columns as f64), ("output_modes", best.rows as f64)];
                    (
                        best.error,
                        Setting::from(setting),
                        is_sampled.then(|| problem.with_cutoff(best.rows, best.columns)),
                    )
                } else {
                    let (penalty, error) = problem.best_ridge(n, 0);
                    (error, [("penalty", penalty)].into(), is_sampled.then(|| problem.with_ridge(penalty)))
                };
                let draws =
                    self.draws(&Problem::Matrix(rival.unwrap_or(problem)), &Prepared::Unknown, n, false)?;
                Ok(Reading::new(n, Some(expected), draws.column(0).to_owned()).with_setting(setting))
            }
        }
    }

    /// A rival's prior is only a device, so its error has no parts.
    fn rival_readings(&self, rival: crate::diagonal::Problem, n: u64) -> Result<Vec<Reading>> {
        let rival = Problem::Diagonal(rival);
        let mut readings = self.posterior_readings(&rival, &rival.prepare(n), n, false)?;
        readings.iter_mut().for_each(|reading| reading.point.parts = None);
        Ok(readings)
    }

    fn posterior_readings(
        &self,
        problem: &Problem,
        prepared: &Prepared,
        n: u64,
        gap: bool,
    ) -> Result<Vec<Reading>> {
        let parts: Vec<Parts> =
            if let Prepared::Exact(expectation) = prepared { expectation.at(n) } else { Vec::new() };
        let (expected, draws) = (prepared.at(n), self.draws(problem, prepared, n, gap)?);
        let reading = |column: usize| {
            let mut reading = Reading::new(n, expected.get(column).copied(), draws.column(column).abs());
            reading.point.parts = parts.get(column).copied();
            reading
        };
        Ok((0..draws.ncols()).map(reading).collect())
    }

    /// The posterior mean's errors: a row for each replicate, a column for each test measure, and one for the `gap`.
    pub(super) fn draws(
        &self,
        problem: &Problem,
        prepared: &Prepared,
        n: u64,
        gap: bool,
    ) -> Result<Array2<f64>> {
        let (replicates, seed) = (self.replicates, self.seed);
        match (problem, self.route(), prepared) {
            _ if replicates == 0 => Ok(Array2::zeros((0, problem.test_count()))),
            (Problem::Matrix(problem), Sampling::Fast, Prepared::Predicted(prediction)) => {
                problem.fast_draws_given(prediction, n, replicates, seed, gap)
            }
            (Problem::Matrix(problem), Sampling::Fast, _) => problem.fast_draws(n, replicates, seed, gap),
            (Problem::Matrix(problem), Sampling::Plain, _) => problem.plain_draws(n, replicates, seed, gap),
            (Problem::Diagonal(problem), Sampling::Fast, Prepared::Exact(whole)) => {
                problem.fast_draws_given(whole, n, replicates, seed, gap)
            }
            (Problem::Diagonal(problem), ..) => problem.plain_draws(n, replicates, seed, gap),
        }
    }
}
