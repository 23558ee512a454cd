//! The crate's one error type.

use crate::question::Question;
use std::path::{Path, PathBuf};

/// Why a computation was refused or failed. The message names the cause and, where there is one, the remedy.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting has a value that cannot be used.
    #[error("{key}: {problem}")]
    Setting {
        /// The setting, spelt as in a study file.
        key: String,
        /// What is wrong with it.
        problem: String,
    },
    /// A file cannot be read or written.
    #[error("{}{}: {problem}", path.display(), line.map(|line| format!(", line {line}")).unwrap_or_default())]
    File {
        /// The file.
        path: PathBuf,
        /// The line at fault, from 1.
        line: Option<usize>,
        /// What is wrong with it.
        problem: String,
    },
    /// Files can be read in more than one way, or not as they stand.
    #[error("{}", Question::list(.0, |answer| Some(answer.to_string())))]
    Questions(Vec<Question>),
    /// Arrays do not fit together, or hold values that cannot be used.
    #[error("{0}")]
    Data(String),
    /// Functions do not have the shape that a model takes.
    #[error("the {what} have the shape {found:?}, but the model takes functions of the shape {wanted:?}")]
    Shape {
        /// Which functions they are.
        what: String,
        /// The shape of their array.
        found: Vec<usize>,
        /// The shape of one function of the model.
        wanted: Vec<usize>,
    },
    /// A factorisation broke down, an iteration did not converge, or a result overflowed.
    #[error("{0}")]
    Numerical(String),
    /// The job is past a limit, or would not fit in memory.
    #[error("{0}")]
    TooLarge(String),
}

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error in the setting `key`.
    pub fn setting(key: impl Into<String>, problem: impl ToString) -> Self {
        Self::Setting { key: key.into(), problem: problem.to_string() }
    }

    /// An error in a file as a whole.
    pub fn file(path: &Path, problem: impl ToString) -> Self {
        Self::File { path: path.into(), line: None, problem: problem.to_string() }
    }

    pub(crate) fn at_line(path: &Path, line: usize, problem: impl ToString) -> Self {
        Self::File { path: path.into(), line: Some(line), problem: problem.to_string() }
    }
}

/// Returns [`Error::Data`] unless the condition holds. A NaN fails every comparison, so it is refused too.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Data(format!($($message)+)));
        }
    };
}

/// Returns [`Error::Setting`] for a key unless the condition holds.
macro_rules! require {
    ($condition:expr, $key:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::setting($key, format!($($message)+)));
        }
    };
}

pub(crate) use {ensure, require};
