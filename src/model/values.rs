//! Sequences and matrices as a study states them.

use super::{Formula, Modes};
use crate::error::{ensure, require};
use crate::{Error, Result};
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;
use serde::Serialize;
use std::f64::consts::PI;
use std::sync::Arc;

/// A sequence in j, or a matrix in j (output) and k (input), both counted from 1.
///
/// A string converts to a formula, and an array to a table.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Values {
    /// A [`Formula`].
    Formula(String),
    /// The Matérn-like sequence (4.2): τ^(2α−1) ((jπ)² + τ²)^(−α), which decays as j^(−2α).
    Matern {
        /// α.
        exponent: f64,
        /// τ, an inverse length scale.
        tau: f64,
    },
    /// The prior (4.4) that goes with a built-in matrix operator.
    Paper {
        /// z: negative for a rough prior, 0 for the matching one, positive for a smooth one.
        shift: f64,
    },
    /// Numbers given one by one. A sequence has one row or one column, and is zero beyond its end.
    Table {
        /// Where they come from, for messages.
        source: String,
        /// The numbers.
        #[serde(skip)]
        numbers: Arc<Array2<f64>>,
    },
}

/// The Matérn-like sequence (4.2) with exponent α and inverse length scale τ.
pub fn matern(exponent: f64, tau: f64) -> Values {
    Values::Matern { exponent, tau }
}

impl From<&str> for Values {
    fn from(formula: &str) -> Self {
        Self::Formula(formula.into())
    }
}

impl From<String> for Values {
    fn from(formula: String) -> Self {
        Self::Formula(formula)
    }
}

impl From<Array2<f64>> for Values {
    fn from(numbers: Array2<f64>) -> Self {
        Self::Table { source: "the array".into(), numbers: numbers.into() }
    }
}

impl From<Array1<f64>> for Values {
    fn from(numbers: Array1<f64>) -> Self {
        numbers.insert_axis(Axis(1)).into()
    }
}

impl std::fmt::Display for Values {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Formula(text) => write!(f, "{text}"),
            Self::Matern { exponent, tau } => write!(f, "Matérn, exponent {exponent}, τ = {tau}"),
            Self::Paper { shift } => write!(f, "(4.4) with z = {shift}"),
            Self::Table { source, .. } => write!(f, "from {source}"),
        }
    }
}

/// Which values a setting admits, besides being finite.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sign {
    Any,
    NonNegative,
}

impl Sign {
    /// Refuses the first value that is not admitted; `place` names it from its position.
    fn check(self, values: &[f64], place: impl Fn(usize) -> String) -> Result<()> {
        let least = if self == Self::Any { f64::MIN } else { 0.0 };
        let Some(at) = values.iter().position(|value| !(least..=f64::MAX).contains(value)) else {
            return Ok(());
        };
        let (value, place) = (values[at], place(at));
        Err(Error::Data(if value.is_finite() {
            format!(
                "the value at {place} is {value}, but a variance cannot be negative; use values of 0 or more"
            )
        } else {
            format!(
                "the value at {place} is {value}; make it finite there (look for a division by zero, \
                 an overflow, or the root or logarithm of a negative number)"
            )
        }))
    }
}

impl Values {
    /// The first `modes` values of a sequence.
    ///
    /// ```
    /// assert_eq!(oplearn::Values::from("1/j").first(2)?, oplearn::ndarray::array![1.0, 0.5]);
    /// # Ok::<(), oplearn::Error>(())
    /// ```
    pub fn first(&self, modes: usize) -> Result<Array1<f64>> {
        self.sequence("sequence", &Modes::all(modes), Sign::Any)
    }

    /// The sequence at `modes`. Errors are blamed on the setting `key`.
    pub(crate) fn sequence(&self, key: &str, modes: &Modes, sign: Sign) -> Result<Array1<f64>> {
        let values = self.unchecked(&modes.numbers).map_err(|error| Error::setting(key, error))?;
        sign.check(&values, |at| format!("j = {}", modes.numbers[at]))
            .map_err(|error| self.blame(key, error))?;
        Ok(values.into())
    }

    fn unchecked(&self, numbers: &[f64]) -> Result<Vec<f64>> {
        match self {
            Self::Formula(text) => {
                let formula = Formula::parse(text, &["j"])?;
                Ok(numbers.par_chunks(4096).flat_map_iter(|part| formula.evaluate(part, 0.0)).collect())
            }
            &Self::Matern { exponent, tau } => {
                ensure!(tau > 0.0 && tau.is_finite(), "tau is {tau}; make it a positive number");
                ensure!(exponent.is_finite(), "the Matérn exponent is {exponent}; make it a finite number");
                let value = |j: &f64| (1.0 + (j * PI / tau).powi(2)).powf(-exponent) / tau;
                Ok(numbers.par_iter().with_min_len(4096).map(value).collect())
            }
            Self::Paper { .. } => {
                Err(Error::Data("the prior (4.4) is a matrix, but a sequence is needed here".into()))
            }
            Self::Table { source, numbers: table } => {
                let (rows, columns) = table.dim();
                ensure!(
                    rows.min(columns) == 1,
                    "{source} is {rows} × {columns}; a sequence has one row or one column"
                );
                let list = table.index_axis(Axis(usize::from(rows > 1)), 0);
                Ok(numbers.iter().map(|&j| list.get(j as usize - 1).copied().unwrap_or(0.0)).collect())
            }
        }
    }

    /// The matrix at `rows` and the first `columns` columns.
    pub(crate) fn matrix(&self, key: &str, rows: &Modes, columns: usize, sign: Sign) -> Result<Array2<f64>> {
        let matrix = match self {
            Self::Formula(text) => {
                let formula =
                    Formula::parse(text, &["k", "j"]).map_err(|error| Error::setting(key, error))?;
                let ks = Modes::all(columns).numbers;
                tabulate(rows, columns, |j, row| row.copy_from_slice(&formula.evaluate(&ks, j as f64)))
            }
            Self::Table { source, numbers } => {
                let (height, width) = numbers.dim();
                require!(
                    (height, width) == (rows.len(), columns),
                    key,
                    "{source} is {height} × {width}, but the study needs {} × {columns}; give one row \
                     for each output mode, or change `modes`",
                    rows.len()
                );
                numbers.as_standard_layout().into_owned()
            }
            _ => {
                return Err(Error::setting(
                    key,
                    "a matrix is needed here: give a formula in j and k, or a file",
                ));
            }
        };
        let place = |at: usize| format!("j = {}, k = {}", rows.numbers[at / columns], at % columns + 1);
        sign.check(matrix.as_slice().expect("standard layout"), place)
            .map_err(|error| self.blame(key, error))?;
        Ok(matrix)
    }

    fn blame(&self, key: &str, error: Error) -> Error {
        match self {
            Self::Table { source, .. } => Error::setting(key, format!("in {source}, {error}")),
            _ => Error::setting(key, error),
        }
    }

    /// The shape of a table.
    pub(crate) fn shape(&self) -> Option<(usize, usize)> {
        if let Self::Table { numbers, .. } = self { Some(numbers.dim()) } else { None }
    }

    /// Whether these values can only be a matrix.
    pub(crate) fn is_matrix(&self) -> bool {
        match self {
            Self::Formula(text) => {
                Formula::parse(text, &["j"]).is_err() && Formula::parse(text, &["k", "j"]).is_ok()
            }
            Self::Matern { .. } => false,
            Self::Paper { .. } => true,
            Self::Table { numbers, .. } => numbers.nrows().min(numbers.ncols()) > 1,
        }
    }
}

/// Builds a matrix in parallel; `fill` gets a row's mode number, from 1, and the row.
pub(super) fn tabulate(rows: &Modes, columns: usize, fill: impl Fn(usize, &mut [f64]) + Sync) -> Array2<f64> {
    let mut matrix = Array2::zeros((rows.len(), columns));
    let entries = matrix.as_slice_mut().expect("standard layout");
    entries.par_chunks_mut(columns).zip(&rows.numbers).for_each(|(row, &j)| fill(j as usize, row));
    matrix
}
