//! The least number of samples that reaches a target error.

use super::problem::Problem;
use super::{Method, Study};
use crate::error::require;
use crate::limits::SAMPLE_SIZE;
use crate::model::{Law, Modes};
use crate::numerics::{Summary, least_passing, least_passing_near};
use crate::{Result, diagonal, matrix};
use ndarray::{Array1, Axis};
use rayon::prelude::*;
use serde::Serialize;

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
    /// The number of modes behind the answer, if they were all listed.
    pub modes: Option<usize>,
    /// The N needed with half the noise's standard deviation.
    pub half_noise: Option<u64>,
    /// The N needed if the training variances are multiplied by j, and rescaled to the same power.
    pub rougher_inputs: Option<u64>,
    /// The N needed if the prior variances are the squares of the true values: no diagonal prior does better.
    pub better_prior: Option<u64>,
}

/// How many samples a study needs for a target error.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Plan {
    /// What is enough for every test measure.
    #[serde(flatten)]
    pub answer: Answer,
    /// The target for the relative squared error (4.1).
    pub error: f64,
    /// Where the answers come from. The alternatives of a sampled plan take the inputs as Gaussian.
    pub method: Method,
    /// The plan for each test measure.
    pub tests: Vec<TestPlan>,
    /// What a reader of the plan must know, such as a truncation that is too short.
    pub warnings: Vec<String>,
}

impl Study {
    /// Plans the least N whose expected error is at most `error`, for each test measure.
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
        let gaussian = if self.method() == Method::Sampled { self.law(Law::Gaussian) } else { self.clone() };
        let (sketch, modes) = gaussian.sketch()?;
        let variants =
            [sketch.clone(), sketch.with_noise_scaled(0.5), rougher(&sketch, &modes), best_prior(&sketch)];
        let search = |problem: &Problem| {
            let forecast = problem.forecast(&gaussian, SAMPLE_SIZE)?;
            Ok((0..self.tests.len().max(1))
                .map(|test| least_passing(|n| forecast(n)[test] <= error, SAMPLE_SIZE))
                .collect())
        };
        let found: Vec<Vec<Option<u64>>> = variants.par_iter().map(search).collect::<Result<_>>()?;

        let (mut tests, mut warnings) = (Vec::new(), Vec::new());
        for (index, test) in self.test_measures().into_iter().enumerate() {
            let (n, modes) = match found[0][index] {
                Some(guess) => self.refine(guess, index, error, &mut warnings)?,
                None => (None, None),
            };
            let answer = Answer { n, reason: n.is_none().then(|| never(&sketch, index, error)) };
            // The alternatives stay on the sketch, and take the same small correction as the answer.
            let correction = n.zip(found[0][index]).map_or(1.0, |(n, guess)| n as f64 / guess as f64);
            let corrected = |variant: usize| {
                found[variant][index].map(|n| (n as f64 * correction).round().max(1.0) as u64)
            };
            let [half_noise, rougher_inputs, better_prior] = [1, 2, 3].map(corrected);
            tests.push(TestPlan { name: test.name, answer, modes, half_noise, rougher_inputs, better_prior });
        }
        let hardest =
            tests.iter().max_by_key(|test| test.answer.n.unwrap_or(u64::MAX)).expect("at least one test");
        warnings.dedup();
        Ok(Plan { answer: hardest.answer.clone(), error, method: self.method(), tests, warnings })
    }

    /// A cheap stand-in for the study's problem, with its output modes.
    fn sketch(&self) -> Result<(Problem, Modes)> {
        if self.tabulated_size().is_some() {
            let size = self.size(&[])?;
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

    /// The answer near `guess` on the problem that a study at that N would run, with its number of modes.
    fn refine(
        &self,
        guess: u64,
        test: usize,
        error: f64,
        warnings: &mut Vec<String>,
    ) -> Result<(Option<u64>, Option<usize>)> {
        let size = self.size(&[guess])?;
        warnings.extend(size.warning);
        let chosen = self.modes.is_none() && self.tabulated_size().is_none();
        if chosen
            && size.rows > DENSE_MODES[usize::from(self.operator.is_matrix())]
            && self.method() != Method::Sampled
        {
            return Ok((Some(guess), None));
        }
        let problem = self.problem_on(&Modes::all(size.rows), size.columns)?;
        let reach = guess.saturating_mul(8).saturating_add(64).min(SAMPLE_SIZE);
        let n = match &problem {
            Problem::Diagonal(problem) if self.method() == Method::Sampled => {
                let replicates = self.replicates.max(REPLICATES);
                self.check_draws(size.columns, 1e3 * guess as f64, replicates)?;
                let mean = |n| {
                    let errors = problem
                        .with_noise_scaled(self.noise_factor(n))
                        .plain_errors(n, replicates, self.seed);
                    errors.map(|errors| Summary::of(errors.column(test).to_vec()).mean)
                };
                least_passing_near(|n| mean(n).is_ok_and(|mean| mean <= error), guess, reach)
            }
            _ => {
                let forecast = problem.forecast(self, reach)?;
                least_passing_near(|n| forecast(n)[test] <= error, guess, reach)
            }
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

/// The same problem with training variances of half a degree less smoothness and, over the first modes, the same sum.
fn rougher(problem: &Problem, modes: &Modes) -> Problem {
    let roughen = |inputs: &Array1<f64>, modes: &Modes| {
        let parts = inputs.len() / modes.len();
        let rough = Array1::from_shape_fn(inputs.len(), |at| inputs[at] * modes.numbers[at / parts]);
        let power = |variances: &Array1<f64>| variances.iter().take(256).sum::<f64>().max(f64::MIN_POSITIVE);
        &rough * (power(inputs) / power(&rough))
    };
    match problem.clone() {
        Problem::Diagonal(p) => {
            Problem::Diagonal(diagonal::Problem { inputs: roughen(&p.inputs, modes), ..p })
        }
        Problem::Matrix(p) => {
            Problem::Matrix(matrix::Problem { inputs: roughen(&p.inputs, &Modes::all(p.inputs.len())), ..p })
        }
    }
}

fn best_prior(problem: &Problem) -> Problem {
    match problem.clone() {
        Problem::Diagonal(p) => Problem::Diagonal(diagonal::Problem { prior: p.truth.pow2(), ..p }),
        Problem::Matrix(p) => Problem::Matrix(matrix::Problem { prior: p.truth.pow2().into(), ..p }),
    }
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
    let unexcited = weights.dot(&(squares * inputs.mapv(zero)));
    let excluded = weights.dot(&(barred * inputs.mapv(|input| 1.0 - zero(input))));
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
