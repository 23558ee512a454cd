//! From a study's settings to the numbers of a finite problem.

use super::Study;
use crate::diagonal::Coupling;
use crate::error::require;
use crate::limits::check_memory;
use crate::model::{Modes, Sign, Values, bases};
use crate::{Error, Result, diagonal, matrix};
use ndarray::{Array1, Axis};

/// Either kind of problem.
#[derive(Clone)]
pub(super) enum Problem {
    Diagonal(diagonal::Problem),
    Matrix(matrix::Problem),
}

/// The expected or predicted error under each test measure, as a function of N.
pub(super) type Forecast<'a> = Box<dyn Fn(u64) -> Vec<f64> + Sync + 'a>;

impl Problem {
    pub fn with_noise_scaled(&self, factor: f64) -> Self {
        match self {
            Self::Diagonal(problem) => Self::Diagonal(problem.with_noise_scaled(factor)),
            Self::Matrix(problem) => Self::Matrix(problem.with_noise_scaled(factor)),
        }
    }

    /// The forecast for N up to `largest`, with the noise shrinking as the study says.
    pub fn forecast<'a>(&'a self, study: &'a Study, largest: u64) -> Result<Forecast<'a>> {
        let fixed = |problem: &Self, largest| -> Result<Forecast<'static>> {
            Ok(match problem {
                Self::Diagonal(problem) => {
                    let expectation = problem.expectation()?;
                    Box::new(move |n| expectation.at(n).iter().map(|parts| parts.mean_error()).collect())
                }
                Self::Matrix(problem) => {
                    let prediction = problem.prediction(largest);
                    Box::new(move |n| prediction.at(n))
                }
            })
        };
        let steady = fixed(self, largest)?;
        if study.noise_decay == 0.0 {
            return Ok(steady);
        }
        Ok(Box::new(move |n| {
            fixed(&self.with_noise_scaled(study.noise_factor(n)), n).expect("only the noise differs")(n)
        }))
    }
}

impl Study {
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
        Ok(diagonal::Problem { truth, prior, inputs, noise, tests, law: self.law, coupling })
    }

    pub(super) fn matrix_on(&self, rows: &Modes, columns: usize) -> Result<matrix::Problem> {
        let variances =
            |key: &str, values: &Values| values.sequence(key, &Modes::all(columns), Sign::NonNegative);
        let (inputs, noise) = (variances("inputs.variances", &self.inputs)?, self.noise_variances(rows)?);
        let (truth, prior) =
            (self.operator.matrix(rows, columns)?, self.operator.matrix_prior(&self.prior, rows, columns)?);
        let mut squares = Array1::zeros(columns);
        for (row, count) in truth.rows().into_iter().zip(&rows.counts) {
            squares.zip_mut_with(&row, |sum, entry| *sum += count * entry * entry);
        }
        let (tests, row_counts) = (self.scaled_tests(&squares, variances)?, rows.counts.clone().into());
        Ok(matrix::Problem {
            truth: truth.into(),
            prior: prior.into(),
            inputs,
            noise,
            row_counts,
            tests,
            law: self.law,
        })
    }

    fn noise_variances(&self, modes: &Modes) -> Result<Array1<f64>> {
        let colour = match &self.noise_colour {
            Some(colour) => colour.sequence("noise.variances", modes, Sign::NonNegative)?,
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

    /// The rows and columns that tables of numbers fix, if there are any.
    pub(super) fn tabulated_size(&self) -> Option<(usize, usize)> {
        let operator = self.operator.values().and_then(Values::shape);
        let length = |values: &Values| values.shape().map(|(rows, columns)| rows * columns);
        let columns =
            length(&self.inputs).or_else(|| self.tests.iter().find_map(|test| length(&test.variances)));
        let rows = self.noise_colour.as_ref().and_then(length);
        match (operator.or(self.prior.shape()), self.operator.is_matrix()) {
            (Some(shape), true) => Some(shape),
            (Some((rows, columns)), false) => Some((rows * columns, rows * columns)),
            (None, true) => rows.or(columns).zip(columns.or(rows)),
            (None, false) => columns.or(rows).map(|modes| (modes, modes)),
        }
    }
}
