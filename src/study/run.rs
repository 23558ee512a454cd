//! Running a study.

use super::problem::Problem;
use super::{Curve, Point, Sampling, Study};
use crate::diagonal::{Expectation, Parts};
use crate::error::require;
use crate::model::{Law, Modes};
use crate::numerics::{Progress, Summary};
use crate::{Error, Result, limits};
use ndarray::Array2;
use rayon::prelude::*;
use serde::Serialize;

/// Where a value of the error comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// The exact expectation.
    Exact,
    /// An approximation: for a matrix, the deterministic equivalent.
    Predicted,
    /// An average over simulated data sets.
    Sampled,
}

impl std::fmt::Display for Method {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(["exact", "predicted", "sampled"][*self as usize])
    }
}

/// The results of a [`Study`].
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Outcome {
    /// The settings.
    pub study: Study,
    /// The number of output modes J that was used.
    pub modes: usize,
    /// The number of input modes, which differs only for a rectangular matrix.
    pub input_modes: usize,
    /// Where the expected error comes from.
    pub method: Method,
    /// How the replicates were drawn.
    pub sampling: Sampling,
    /// One curve for each test measure.
    pub curves: Vec<Curve>,
    /// What a reader of the results must know, such as a truncation that is too short.
    pub warnings: Vec<String>,
}

impl Study {
    /// Computes the learning curves.
    pub fn run(&self) -> Result<Outcome> {
        self.run_with(&Progress::default())
    }

    /// The same, with a step of `progress` for each sample size.
    pub fn run_with(&self, progress: &Progress) -> Result<Outcome> {
        let size = self.size(&self.sample_sizes)?;
        let mut sizes = self.sample_sizes.clone();
        sizes.sort_unstable();
        sizes.dedup();
        progress.expect(sizes.len());
        let method = self.method();
        require!(
            method != Method::Sampled || self.replicates > 0,
            "replicates",
            "inputs that neither are Gaussian nor commute have no exact error; give some replicates"
        );
        self.check_draws(size.columns, sizes.iter().map(|&n| n as f64).sum(), self.replicates)?;
        let problem = self.problem_on(&Modes::all(size.rows), size.columns)?;
        let points = self.points(&problem, &sizes, progress)?;

        let first = self.slope_from.unwrap_or(sizes[sizes.len() * 3 / 10]);
        let curve = |(index, test): (usize, super::TestMeasure)| {
            let points = points.iter().map(|tests| tests[index].clone()).collect();
            Curve::new(test.name, points, self.rate(&test.variances), first)
        };
        Ok(Outcome {
            study: self.clone(),
            modes: size.rows,
            input_modes: size.columns,
            method,
            sampling: self.route(),
            curves: self.test_measures().into_iter().enumerate().map(curve).collect(),
            warnings: size.warning.into_iter().collect(),
        })
    }

    pub(super) fn method(&self) -> Method {
        match (self.operator.is_matrix(), self.commuting || self.law == Law::Gaussian) {
            (true, _) => Method::Predicted,
            (false, true) => Method::Exact,
            (false, false) => Method::Sampled,
        }
    }

    /// The sampling that is asked for, unless the inputs rule the shortcut out.
    fn route(&self) -> Sampling {
        let shortcut = self.operator.is_matrix() || (self.commuting && self.law == Law::Gaussian);
        if shortcut { self.sampling } else { Sampling::Plain }
    }

    /// Refuses to draw `samples` inputs for each replicate if that would take days.
    pub(super) fn check_draws(&self, modes: usize, samples: f64, replicates: usize) -> Result<()> {
        let draws = modes as f64 * samples * replicates as f64;
        require!(
            draws <= limits::DRAWS || (self.route() == Sampling::Fast && self.law == Law::Gaussian),
            "replicates",
            "plain sampling would draw {draws:.1e} inputs, past the limit of {:e}; use fewer \
             replicates or smaller sample sizes",
            limits::DRAWS
        );
        Ok(())
    }

    /// For each N, a point for each test measure.
    fn points(&self, problem: &Problem, sizes: &[u64], progress: &Progress) -> Result<Vec<Vec<Point>>> {
        let (expectation, forecast) = match problem {
            Problem::Diagonal(problem) => (problem.expectation().ok(), None),
            Problem::Matrix(_) => (None, Some(problem.forecast(self, sizes[sizes.len() - 1])?)),
        };
        let at = |&n: &u64| {
            let quieter = (self.noise_decay > 0.0).then(|| problem.with_noise_scaled(self.noise_factor(n)));
            let own = if let Some(Problem::Diagonal(problem)) = &quieter {
                problem.expectation().ok()
            } else {
                None
            };
            let expectation = own.as_ref().or(expectation.as_ref());
            let parts = expectation.map(|expectation| expectation.at(n));
            let exact = parts.as_ref().map(|parts| parts.iter().map(Parts::mean_error).collect());
            let expected: Option<Vec<f64>> = exact.or_else(|| forecast.as_ref().map(|forecast| forecast(n)));
            let errors = self.sample(quieter.as_ref().unwrap_or(problem), expectation, n)?;
            if !expected.iter().flatten().chain(errors.iter().flatten()).all(|error| error.is_finite()) {
                return Err(Error::Numerical(format!(
                    "the error at N = {n} overflows; use an operator and variances in units near 1"
                )));
            }
            progress.advance();
            let point = |test: usize| Point {
                n,
                expected: expected.as_ref().map(|errors| errors[test]),
                parts: parts.as_ref().map(|parts| parts[test]),
                sampled: errors.as_ref().map(|errors| Summary::of(errors.column(test).to_vec())),
            };
            Ok((0..self.tests.len().max(1)).map(point).collect())
        };
        // A matrix fills the threads by itself, and two sizes at once would double its memory.
        if self.operator.is_matrix() {
            sizes.iter().map(at).collect()
        } else {
            sizes.par_iter().map(at).collect()
        }
    }

    fn sample(
        &self,
        problem: &Problem,
        expectation: Option<&Expectation>,
        n: u64,
    ) -> Result<Option<Array2<f64>>> {
        let (replicates, seed) = (self.replicates, self.seed);
        let errors = match (problem, self.route(), expectation) {
            _ if replicates == 0 => return Ok(None),
            (Problem::Diagonal(problem), Sampling::Fast, Some(whole)) => {
                problem.fast_errors_given(whole, n, replicates, seed)
            }
            (Problem::Diagonal(problem), ..) => problem.plain_errors(n, replicates, seed),
            (Problem::Matrix(problem), Sampling::Fast, _) => problem.fast_errors(n, replicates, seed),
            (Problem::Matrix(problem), Sampling::Plain, _) => problem.plain_errors(n, replicates, seed),
        };
        errors.map(Some)
    }
}
