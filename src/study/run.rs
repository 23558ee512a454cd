//! Running a study.

use super::measure::Reading;
use super::problem::Problem;
use super::truncation::Size;
use super::{Curve, Sampling, Study};
use crate::Result;
use crate::error::require;
use crate::limits::check_memory;
use crate::model::{Estimator, Modes};
use crate::numerics::Progress;
use crate::theory::{Claim, Rate};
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
    /// Where the posterior mean's expected error comes from.
    pub method: Method,
    /// How the replicates were drawn.
    pub sampling: Sampling,
    /// One curve for each estimator and, within that, for each test measure.
    pub curves: Vec<Curve>,
    /// The posterior mean's absolute generalization gap (2.12), if the study asks for it.
    pub gap: Option<Curve>,
    /// What a reader of the results must know, such as a truncation that is too short.
    pub warnings: Vec<String>,
}

impl Outcome {
    /// The curves, and then the gap.
    pub fn all_curves(&self) -> impl Iterator<Item = &Curve> {
        self.curves.iter().chain(&self.gap)
    }
}

impl Study {
    /// Computes the learning curves.
    pub fn run(&self) -> Result<Outcome> {
        self.run_at(self.size(&self.sample_sizes)?, &Progress::default())
    }

    /// The same at a size that has been checked, with a step of `progress` for each sample size.
    pub(super) fn run_at(&self, size: Size, progress: &Progress) -> Result<Outcome> {
        let (sizes, tests) = (self.sizes(), self.test_measures());
        self.check_replicates(&size, &sizes)?;
        let problem = self.problem_on(&Modes::all(size.rows), size.columns)?;
        let mut readings =
            Vec::from_iter(self.all_readings(&problem, &sizes, progress)?.into_iter().map(Vec::into_iter));

        let first = self.slope_from.unwrap_or(sizes[sizes.len() * 3 / 10]);
        // Without a test measure, the curve is that of the gap.
        let mut curve = |estimator: Estimator, test: Option<usize>| {
            let own = readings.iter_mut().map(|at| at.next().expect("a reading for each curve")).collect();
            let (name, method, theory) = match test.map(|test| &tests[test]) {
                Some(test) => {
                    (&*test.name, self.method_of(estimator), self.theory(estimator, &test.variances))
                }
                None => (Curve::GAP, Method::Sampled, self.gap_theory()),
            };
            let mut curve = Curve::new(name, estimator, method, own, theory, first);
            if let Problem::Diagonal(problem) = &problem {
                let departure = self.departure(&curve, test, problem, size.is_short);
                if let (Ok(rate @ Rate { claim: Claim::Sharp, .. }), true) =
                    (&mut curve.theory, size.is_short && departure.is_some())
                {
                    rate.claim = Claim::Untruncated;
                }
                curve.remarks.extend(departure);
            }
            curve.remarks.extend(self.dependence_on_modes(estimator, size.rows));
            curve.remarks.extend(test.and_then(|_| self.rise(&curve)));
            curve
        };
        let pairs =
            self.compared().iter().flat_map(|&estimator| (0..tests.len()).map(move |test| (estimator, test)));
        Ok(Outcome {
            study: self.clone(),
            modes: size.rows,
            input_modes: size.columns,
            method: self.method_of(Estimator::Posterior),
            sampling: self.route(),
            curves: pairs.map(|(estimator, test)| curve(estimator, Some(test))).collect(),
            gap: self.gap.then(|| curve(Estimator::Posterior, None)),
            warnings: size.warnings,
        })
    }

    /// Refuses too few replicates for what has no formula, and too many for the time or the memory.
    fn check_replicates(&self, size: &Size, sizes: &[u64]) -> Result<()> {
        let sampled = [
            (
                self.method_of(Estimator::Posterior) == Method::Sampled,
                "inputs that neither are Gaussian nor commute have no exact error",
            ),
            (self.estimators.contains(&Estimator::EmpiricalBayes), "empirical Bayes has no exact error"),
            (self.gap, "the generalization gap has no formula"),
        ];
        for (is_sampled, reason) in sampled {
            require!(
                !is_sampled || self.replicates > 0,
                "replicates",
                "{reason}; give some, such as replicates = 100"
            );
        }
        self.check_draws(
            size.columns,
            sizes.iter().map(|&n| n as f64).sum(),
            self.replicates * self.compared().len(),
        )?;
        let curves = self.compared().len() * self.tests.len().max(1);
        check_memory("keeping these replicates", 8.0 * (curves * sizes.len() * self.replicates) as f64)
    }

    /// The readings at each N.
    fn all_readings(
        &self,
        problem: &Problem,
        sizes: &[u64],
        progress: &Progress,
    ) -> Result<Vec<Vec<Reading>>> {
        let steady =
            (self.is_steady() && self.modes_growth == 0.0).then(|| problem.prepare(sizes[sizes.len() - 1]));
        let at = |&n: &u64| {
            let readings = if let Some(prepared) = &steady {
                self.readings(problem, prepared, n)
            } else {
                let grown = self.grown_modes(n).map(|modes| self.problem_on(&Modes::all(modes), modes));
                let own = self.adapted(grown.transpose()?.as_ref().unwrap_or(problem), n);
                self.readings(&own, &own.prepare(n), n)
            };
            progress.advance();
            readings
        };
        // A matrix fills the threads by itself, and two sizes at once would double its memory.
        if self.operator.is_matrix() {
            sizes.iter().map(at).collect()
        } else {
            sizes.par_iter().with_max_len(1).map(at).collect()
        }
    }
}
