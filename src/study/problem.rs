//! From a study's settings to the numbers of a finite problem.

use super::Study;
use crate::diagonal::Coupling;
use crate::error::require;
use crate::limits::check_memory;
use crate::model::{Modes, Operator, Sign, Values, bases};
use crate::{Error, Result, diagonal, matrix};
use ndarray::{Array1, Axis};

/// Either kind of problem.
#[derive(Clone)]
pub(super) enum Problem {
    Diagonal(diagonal::Problem),
    Matrix(matrix::Problem),
}

/// What is known of the posterior mean's error without sampling.
pub(super) enum Prepared {
    Exact(diagonal::Expectation),
    Predicted(matrix::Prediction),
    Unknown,
}

impl Prepared {
    /// The error under each test measure, or none.
    pub fn at(&self, n: u64) -> Vec<f64> {
        match self {
            Self::Exact(expectation) => expectation.at(n).iter().map(|parts| parts.mean_error()).collect(),
            Self::Predicted(prediction) => prediction.at(n),
            Self::Unknown => Vec::new(),
        }
    }
}

impl Problem {
    pub fn with_noise_scaled(&self, factor: f64) -> Self {
        match self {
            Self::Diagonal(problem) => Self::Diagonal(problem.with_noise_scaled(factor)),
            Self::Matrix(problem) => Self::Matrix(problem.with_noise_scaled(factor)),
        }
    }

    pub fn test_count(&self) -> usize {
        match self {
            Self::Diagonal(problem) => problem.tests.len(),
            Self::Matrix(problem) => problem.tests.len(),
        }
    }

    /// The same with only one of its test measures.
    pub fn tested_on(&self, test: usize) -> Self {
        let mut own = self.clone();
        let (Self::Diagonal(diagonal::Problem { tests, .. }) | Self::Matrix(matrix::Problem { tests, .. })) =
            &mut own;
        *tests = vec![tests.swap_remove(test)];
        own
    }

    /// Prepares the error for N up to `largest`.
    pub fn prepare(&self, largest: u64) -> Prepared {
        match self {
            Self::Diagonal(problem) => problem.expectation().map_or(Prepared::Unknown, Prepared::Exact),
            Self::Matrix(problem) => Prepared::Predicted(problem.prediction(largest)),
        }
    }
}

impl Study {
    /// Whether the noise and the inputs are the same for every N.
    pub(super) fn is_steady(&self) -> bool {
        self.noise_decay == 0.0 && self.optimal_for.is_none()
    }

    /// The problem with the noise and the inputs that go with `n` pairs.
    pub(super) fn adapted(&self, problem: &Problem, n: u64) -> Problem {
        match problem {
            Problem::Diagonal(problem) => Problem::Diagonal(self.adapted_diagonal(problem, n)),
            Problem::Matrix(_) => problem.with_noise_scaled(self.noise_factor(n)),
        }
    }

    pub(super) fn adapted_diagonal(&self, problem: &diagonal::Problem, n: u64) -> diagonal::Problem {
        let problem = problem.with_noise_scaled(self.noise_factor(n));
        if let Some(test) = self.optimal_test() { problem.with_best_inputs(n, test) } else { problem }
    }

    /// The expected or predicted error under each test measure, as a function of N up to `largest`.
    pub(super) fn forecast<'a>(
        &'a self,
        problem: &'a Problem,
        largest: u64,
    ) -> impl Fn(u64) -> Vec<f64> + Sync + 'a {
        let steady = self.is_steady().then(|| problem.prepare(largest));
        move |n| {
            steady.as_ref().map_or_else(|| self.adapted(problem, n).prepare(n).at(n), |steady| steady.at(n))
        }
    }

    /// The diagonal problem of this study, for working with its pieces directly.
    pub fn diagonal(&self) -> Result<diagonal::Problem> {
        require!(!self.operator.is_matrix(), "operator", "this operator is a matrix; call `matrix` instead");
        let modes = self.size(&self.sample_sizes)?.columns;
        self.diagonal_on(&Modes::all(modes), modes)
    }

    /// The matrix problem of this study, for working with its pieces directly.
    pub fn matrix(&self) -> Result<matrix::Problem> {
        require!(self.operator.is_matrix(), "operator", "this operator is diagonal; call `diagonal` instead");
        let size = self.size(&self.sample_sizes)?;
        self.matrix_on(&Modes::all(size.rows), size.columns)
    }

    /// The problem on the output modes `rows`, with inputs of `columns` modes.
    pub(super) fn problem_on(&self, rows: &Modes, columns: usize) -> Result<Problem> {
        Ok(if self.operator.is_matrix() {
            Problem::Matrix(self.matrix_on(rows, columns)?)
        } else {
            Problem::Diagonal(self.diagonal_on(rows, columns)?)
        })
    }

    /// Refuses a size that is past the limits or the memory, before anything is allocated.
    pub(super) fn check_size(&self, rows: usize, columns: usize) -> Result<()> {
        let (threads, tests) = (rayon::current_num_threads() as f64, self.tests.len().max(1) as f64);
        let bytes = 8.0
            * match (self.operator.is_matrix(), self.sampling) {
                (true, super::Sampling::Fast) => 2.5 * rows as f64 * columns as f64,
                (true, super::Sampling::Plain) => (2.0 + 30.0 * threads) * (rows.max(columns) as f64).powi(2),
                (false, _) => (8.0 + 3.0 * tests + 6.0 * threads) * rows as f64,
            };
        let job = format!("a study with {} modes", rows.max(columns));
        if rows.max(columns) > self.mode_limit() {
            let problem = format!(
                "{job} would need about {:.1} GB of memory; the limit is {} modes",
                bytes / 1e9,
                self.mode_limit()
            );
            return Err(Error::setting("modes", problem));
        }
        check_memory(&job, bytes)
            .map_err(|error| Error::setting("modes", format!("{error}; use fewer modes")))
    }

    pub(super) fn diagonal_on(&self, modes: &Modes, sine_modes: usize) -> Result<diagonal::Problem> {
        let truth = self.operator.diagonal(modes)?;
        let complex = truth.len() > modes.len();
        // The parts of a complex mode share its variance, and both carry its whole test weight.
        let spread = |values: Array1<f64>, share: f64| {
            if complex { values.iter().flat_map(|v| [v * share; 2]).collect() } else { values }
        };
        let sines =
            |key: &str, values: &Values| values.sequence(key, &Modes::all(sine_modes), Sign::NonNegative);
        let variances = |key: &str, values: &Values| match self.commuting {
            true => values.sequence(key, modes, Sign::NonNegative),
            false => Ok(bases::cosine_variances(
                sines(key, values)?.insert_axis(Axis(0)).view(),
                1,
                &modes.numbers,
            )
            .remove_axis(Axis(0))),
        };
        let prior = spread(self.prior.sequence("prior.variances", modes, Sign::NonNegative)?, 0.5);
        let (inputs, squares, counts) =
            (variances("inputs.variances", &self.inputs)?, truth.pow2(), Array1::from(modes.counts.clone()));
        let tests = self.scaled_tests(&squares, |key, values| {
            let own = if values == &self.inputs { inputs.clone() } else { variances(key, values)? };
            Ok(spread(own * &counts, 1.0))
        })?;
        let coupling = match (complex, self.commuting) {
            (true, _) => Coupling::Complex,
            (false, true) => Coupling::Independent,
            (false, false) => Coupling::Mixed(sines("inputs.variances", &self.inputs)?.sqrt()),
        };
        let (inputs, noise) = (spread(inputs, 0.5), spread(self.noise_variances(modes)?, 0.5));
        let counts = spread(counts, 1.0);
        Ok(diagonal::Problem { truth, prior, inputs, noise, tests, counts, law: self.law, coupling })
    }

    pub(super) fn matrix_on(&self, rows: &Modes, columns: usize) -> Result<matrix::Problem> {
        let variances =
            |key: &str, values: &Values| values.sequence(key, &Modes::all(columns), Sign::NonNegative);
        let (inputs, noise) = (variances("inputs.variances", &self.inputs)?, self.noise_variances(rows)?);
        let (truth, prior) =
            (self.operator.matrix(rows, columns)?, self.operator.matrix_prior(&self.prior, rows, columns)?);
        let (truth, prior, row_counts) = (truth.into(), prior.into(), rows.counts.clone().into());
        let problem =
            matrix::Problem { truth, prior, inputs, noise, row_counts, tests: Vec::new(), law: self.law };
        Ok(matrix::Problem { tests: self.scaled_tests(&problem.column_energies(), variances)?, ..problem })
    }

    fn noise_variances(&self, modes: &Modes) -> Result<Array1<f64>> {
        let colour = match &self.noise_colour {
            // Noise cannot be zero, so a list keeps its last value.
            Some(colour) => {
                let end = colour.shape().map_or(f64::INFINITY, |(rows, columns)| (rows * columns) as f64);
                let numbers = modes.numbers.iter().map(|j| j.min(end)).collect();
                colour.sequence(
                    "noise.variances",
                    &Modes { numbers, counts: Vec::new() },
                    Sign::NonNegative,
                )?
            }
            None => Array1::ones(modes.len()),
        };
        require!(
            colour.iter().any(|&v| v > 0.0),
            "noise.variances",
            "all are zero; the model needs noise, so use positive values"
        );
        // A fast decay underflows, and a variance of zero cannot be divided by.
        Ok(colour.mapv(|variance| (variance * self.noise_std.powi(2)).clamp(1e-300, 1e300)))
    }

    /// Each test measure's variances over the squared norm of the truth under it, the denominator of (4.1).
    fn scaled_tests(
        &self,
        squares: &Array1<f64>,
        variances: impl Fn(&str, &Values) -> Result<Array1<f64>>,
    ) -> Result<Vec<Array1<f64>>> {
        let greatest = squares.fold(0.0, |most, square| square.max(most));
        require!(
            greatest.is_normal(),
            match self.operator {
                Operator::Eigenvalues(_) => "operator.eigenvalues",
                Operator::Entries(_) => "operator.entries",
                _ => "operator",
            },
            "the operator is {} in the study's modes, so no error relative to it exists; give it values in units near 1",
            if greatest < 1.0 { "zero, or all but zero," } else { "too large to be squared" }
        );
        let scale = |(index, test): (usize, super::TestMeasure)| {
            let key = if self.tests.is_empty() {
                "inputs.variances".into()
            } else {
                format!("tests.{}.variances", index + 1)
            };
            let variances = variances(&key, &test.variances)?;
            let norm = variances.dot(squares);
            require!(
                norm.is_normal(),
                key,
                "the operator's squared norm under `{}` is {norm}, so no error relative to it \
                 exists; give weight to a mode where the operator is not zero, in units near 1",
                test.name
            );
            Ok(variances / norm)
        };
        self.test_measures().into_iter().enumerate().map(scale).collect()
    }
}
