//! The least number of samples that reaches a target error.

use super::changes::{CHANGES, Change};
use super::problem::{Prepared, Problem};
use super::truncation::Size;
use super::{Method, Sampling, Study};
use crate::Result;
use crate::error::require;
use crate::limits::SAMPLE_SIZE;
use crate::matrix::TRUSTED_FROM;
use crate::model::{Estimator, Law, Modes};
use crate::numerics::{Summary, least_passing, least_passing_near};
use ndarray::Axis;
use rayon::prelude::*;
use serde::Serialize;
use std::cell::OnceCell;

/// Above this many modes a plan stays on the thinned ones, whose sums agree to about five digits.
const DENSE_MODES: [usize; 2] = [1 << 17, 1 << 13];
/// The replicates of a sampled plan, if the study has fewer.
const REPLICATES: usize = 100;

/// A number of samples, or the reason why no number is enough.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Answer {
    /// The least N that reaches the target.
    pub n: Option<u64>,
    /// Why there is none, or the condition under which it does.
    pub reason: Option<String>,
}

impl std::fmt::Display for Answer {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.n {
            Some(n) => write!(
                f,
                "N = {n}{}",
                self.reason.as_ref().map(|reason| format!(" {reason}")).unwrap_or_default()
            ),
            None => write!(f, "never: {}", self.reason.as_deref().unwrap_or_default()),
        }
    }
}

/// The plan for one test measure.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TestPlan {
    /// The test measure's name.
    pub name: String,
    /// What the study needs as it is.
    #[serde(flatten)]
    pub answer: Answer,
    /// Where that comes from.
    pub method: Method,
    /// The number of modes behind the answer, if they were all listed.
    pub modes: Option<usize>,
    /// The N needed with half the noise's standard deviation.
    pub half_noise: Option<u64>,
    /// The N needed if the training variances are multiplied by j, and rescaled to the same power.
    pub rougher_inputs: Option<u64>,
    /// The N needed if the prior variances are the squares of the true values: no diagonal prior does better.
    pub better_prior: Option<u64>,
    /// The N needed under the best inputs of the same power for this test.
    /// Only a diagonal study whose inputs commute has them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub best_inputs: Option<Option<u64>>,
}

/// How many samples a study needs for a target error.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Plan {
    /// What is enough for every test measure.
    #[serde(flatten)]
    pub answer: Answer,
    /// The target for the relative squared error (4.1).
    pub error: f64,
    /// Where that answer comes from.
    pub method: Method,
    /// The plan for each test measure.
    pub tests: Vec<TestPlan>,
    /// What a reader of the plan must know, such as a truncation that is too short.
    pub warnings: Vec<String>,
}

impl Study {
    /// Plans the least N at which the posterior mean's expected error is at most `error`, for each test measure.
    ///
    /// ```
    /// let study = oplearn::Study::new("1/j", "j^-2", oplearn::matern(2.0, 15.0), 0.1);
    /// let n = study.plan(1e-3)?.answer.n.unwrap();
    /// let errors = study.sample_sizes([n - 1, n]).run()?.curves[0].expected();
    /// assert!(errors[0].1 > 1e-3 && errors[1].1 <= 1e-3);
    /// # Ok::<(), oplearn::Error>(())
    /// ```
    pub fn plan(&self, error: f64) -> Result<Plan> {
        check_target(error)?;
        self.check()?;
        let method = self.method_of(Estimator::Posterior);
        let gaussian = if method == Method::Sampled { self.law(Law::Gaussian) } else { self.clone() };
        let (sketch, modes) = gaussian.sketch()?;
        let tests = self.test_measures();
        let search = |change: &Change| {
            let problem = change(&sketch, &modes);
            let forecast = gaussian.forecast(&problem, SAMPLE_SIZE);
            Vec::from_iter(
                (0..tests.len()).map(|test| least_passing(|n| forecast(n)[test] <= error, SAMPLE_SIZE)),
            )
        };
        let (found, best_inputs): (Vec<_>, Vec<_>) = rayon::join(
            || CHANGES.par_iter().map(search).collect(),
            || {
                (0..tests.len())
                    .into_par_iter()
                    .map(|test| gaussian.under_best_inputs(&sketch, test, error))
                    .collect()
            },
        );

        let (mut plans, mut warnings) = (Vec::new(), Vec::new());
        for (index, test) in tests.into_iter().enumerate() {
            let guess = found[0][index];
            let size = guess.map(|guess| self.estimators([]).size(&[guess])).transpose()?;
            warnings.extend(size.iter().flat_map(|size| size.warnings.clone()));
            let refined = |change: usize, guess: u64| {
                size.as_ref().map_or(Ok((Some(guess), None)), |size| {
                    self.refine(guess, size, CHANGES[change], index, error)
                })
            };
            let (n, modes) = guess.map_or(Ok((None, None)), |guess| refined(0, guess))?;
            let answer = Answer {
                n,
                reason: n.is_none().then(|| never(&self.adapted(&sketch, SAMPLE_SIZE), index, error)),
            };
            // The alternatives stay on the sketch, and take the same small correction as the answer.
            let is_sampled = |guess: &u64| method == Method::Predicted && *guess < TRUSTED_FROM;
            let correction = n
                .zip(guess.filter(|guess| !is_sampled(guess)))
                .map_or(1.0, |(n, guess)| n as f64 / guess as f64);
            let corrected = |n: Option<u64>| n.map(|n| (n as f64 * correction).round().max(1.0) as u64);
            let alternative = |change: usize| match found[change][index] {
                Some(guess) if is_sampled(&guess) => Ok(refined(change, guess)?.0),
                other => Ok::<_, crate::Error>(corrected(other)),
            };
            plans.push(TestPlan {
                name: test.name,
                answer,
                method: if guess.as_ref().is_some_and(is_sampled) { Method::Sampled } else { method },
                modes,
                half_noise: alternative(1)?,
                rougher_inputs: alternative(2)?,
                better_prior: alternative(3)?,
                best_inputs: best_inputs[index].map(corrected),
            });
        }
        let hardest =
            plans.iter().max_by_key(|test| test.answer.n.unwrap_or(u64::MAX)).expect("at least one test");
        warnings.dedup();
        Ok(Plan { answer: hardest.answer.clone(), error, method: hardest.method, tests: plans, warnings })
    }

    /// A cheap stand-in for the study's problem, with its output modes.
    fn sketch(&self) -> Result<(Problem, Modes)> {
        // Only its size tells whether a list has to end the study.
        let size = (self.tabulated_shape().is_some() || self.listed() > 0)
            .then(|| self.size(&self.sample_sizes))
            .transpose()?;
        if let Some(size) = size.filter(|size| size.is_short || self.tabulated_shape().is_some()) {
            return Ok((self.problem_on(&Modes::all(size.rows), size.columns)?, Modes::all(size.rows)));
        }
        let probe = match self.modes {
            Some(modes) => {
                self.check_size(modes, modes).and_then(|()| self.probe_to(modes).or_else(|_| self.probe()))?
            }
            None => self.probe()?,
        };
        Ok((probe.problem, probe.modes))
    }

    /// The N needed if the inputs are the best for one test measure, where those are known.
    fn under_best_inputs(&self, sketch: &Problem, test: usize, error: f64) -> Option<Option<u64>> {
        let (Problem::Diagonal(problem), true) = (sketch.tested_on(test), self.commuting) else {
            return None;
        };
        let at = |n: u64| problem.with_noise_scaled(self.noise_factor(n)).with_best_inputs(n, 0);
        // Each N has inputs of its own, so the exact error is computed only near the answer. From a million
        // pairs on, the typical error is the exact one to the sketch's five digits.
        let guess = least_passing(|n| at(n).typical_errors(n)[0] <= error, SAMPLE_SIZE);
        let passes = |n: u64| at(n).expected(n).is_ok_and(|parts| parts[0].mean_error() <= error);
        Some(guess.and_then(|guess| {
            if guess > 1 << 20 { Some(guess) } else { least_passing_near(passes, guess, SAMPLE_SIZE) }
        }))
    }

    /// The answer near `guess` on the problem that a study of this size would run, with its number of modes.
    fn refine(
        &self,
        guess: u64,
        size: &Size,
        change: Change,
        test: usize,
        error: f64,
    ) -> Result<(Option<u64>, Option<usize>)> {
        let (method, is_formula) = (self.method_of(Estimator::Posterior), self.tabulated_shape().is_none());
        let is_sampled = method == Method::Sampled || (method == Method::Predicted && guess < TRUSTED_FROM);
        let is_large = size.rows > DENSE_MODES[usize::from(self.operator.is_matrix())];
        if self.modes.is_none() && is_formula && is_large && !is_sampled {
            return Ok((Some(guess), None));
        }
        // Sampling every row of a large matrix would take minutes, and 16 rows an octave give its mean to a percent.
        let rows = if is_sampled && is_formula && self.operator.is_matrix() {
            Modes::thinned(size.rows, 16, 0)
        } else {
            Modes::all(size.rows)
        };
        let problem = change(&self.problem_on(&rows, size.columns)?, &rows);
        let reach = guess.saturating_mul(8).saturating_add(64).min(SAMPLE_SIZE);
        let n = if is_sampled {
            let sampler = self.replicates(self.replicates.max(REPLICATES)).sampling(Sampling::Fast);
            sampler.check_draws(size.columns, 1e3 * guess as f64, sampler.replicates)?;
            let mean = |n| {
                let errors = sampler.draws(&self.adapted(&problem, n), &Prepared::Unknown, n, false);
                errors.map(|errors| Summary::of(errors.column(test).to_vec()).mean)
            };
            let failure = OnceCell::new();
            let passes =
                |n| mean(n).map_err(|error| failure.get_or_init(|| error)).is_ok_and(|mean| mean <= error);
            let n = least_passing_near(|n| failure.get().is_some() || passes(n), guess, reach);
            failure.into_inner().map_or(Ok(n), Err)?
        } else {
            let forecast = self.forecast(&problem, reach);
            least_passing_near(|n| forecast(n)[test] <= error, guess, reach)
        };
        Ok((n, Some(size.rows)))
    }
}

pub(crate) fn check_target(error: f64) -> Result<()> {
    require!(
        error > 0.0 && error.is_finite(),
        "target",
        "{error} is no error to aim at; give a positive number, such as 0.001"
    );
    Ok(())
}

/// Why no N reaches the target: the floor that unlearnable modes leave, or the limit on N.
fn never(problem: &Problem, test: usize, error: f64) -> String {
    let zero = |value: f64| f64::from(value == 0.0);
    let (weights, inputs, squares, barred) = match problem {
        Problem::Diagonal(p) => {
            (&p.tests[test], &p.inputs, p.truth.pow2(), p.truth.pow2() * p.prior.mapv(zero))
        }
        Problem::Matrix(p) => {
            let squares = p.truth.pow2() * p.row_counts.view().insert_axis(Axis(1));
            (
                &p.tests[test],
                &p.inputs,
                squares.sum_axis(Axis(0)),
                (squares * p.prior.mapv(zero)).sum_axis(Axis(0)),
            )
        }
    };
    let excluded = weights.dot(&barred);
    let unexcited = weights.dot(&((squares - barred) * inputs.mapv(zero)));
    match unexcited + excluded {
        floor if floor < error => format!(
            "the error is still above {error:e} at N = {SAMPLE_SIZE:e}, the largest that is planned for"
        ),
        floor if unexcited >= excluded => format!(
            "the error has a floor of {floor:.3e}: the test uses modes that the training inputs never excite"
        ),
        floor => format!(
            "the error has a floor of {floor:.3e}: the prior has zero variance where the operator is not zero"
        ),
    }
}
