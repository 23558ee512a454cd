//! What users ask for, on the command line or in Python. A job prints nothing and writes no file.
//!
//! An error in an option has the key that the command line spells it by, such as `--output`.

pub mod fit;
pub mod kernel;
pub mod plan;
pub mod predict;
pub mod score;
pub mod study;

use crate::files::Models;
use crate::fit::{Model, SeriesModel};
use crate::{Error, Result};

/// The models that a job is about: one for each output, or only one of them.
#[derive(Clone, Copy)]
pub enum Chosen<'a> {
    Pairs(&'a [Model]),
    Series(&'a [SeriesModel]),
}

impl<'a> Chosen<'a> {
    /// All the `models`, or only that of the `output` that is named.
    pub fn among(models: &'a Models, output: Option<&str>) -> Result<Self> {
        let all = match models {
            Models::Pairs(models) => Self::Pairs(models),
            Models::Series(models) => Self::Series(models),
        };
        let Some(output) = output else { return Ok(all) };
        let at = all.outputs().iter().position(|name| *name == output).ok_or_else(|| {
            let names = all.outputs().join("`, `");
            Error::setting("--output", format!("the model has no output `{output}`; it has `{names}`"))
        })?;
        Ok(match all {
            Self::Pairs(models) => Self::Pairs(&models[at..=at]),
            Self::Series(models) => Self::Series(&models[at..=at]),
        })
    }

    pub fn inputs(self) -> Vec<&'a str> {
        match self {
            Self::Pairs(models) => models[0].inputs().iter().map(|input| &*input.name).collect(),
            Self::Series(models) => models[0].inputs(),
        }
    }

    pub fn outputs(self) -> Vec<&'a str> {
        match self {
            Self::Pairs(models) => models.iter().map(|model| &*model.output().name).collect(),
            Self::Series(models) => models.iter().map(SeriesModel::output).collect(),
        }
    }

    /// Refuses several, for a job that is done to one, as `purpose` says.
    fn require_one(self, purpose: &str) -> Result<()> {
        match &self.outputs()[..] {
            [_] => Ok(()),
            names => {
                Err(Error::setting("--output", format!("name the one {purpose}: `{}`", names.join("`, `"))))
            }
        }
    }
}

/// Refuses the first of some `options` that is given.
fn refuse(options: &[(&str, bool)], problem: &str) -> Result<()> {
    options.iter().find(|option| option.1).map_or(Ok(()), |option| Err(Error::setting(option.0, problem)))
}

/// Refuses the first option for recordings that is `given` for pairs. While they are fitted, `series` is the option
/// that would make them a recording.
pub fn refuse_for_pairs(given: &[(&str, bool)], series: Option<&str>) -> Result<()> {
    let problem = series.map(|series| format!("it goes with {series}"));
    refuse(
        given,
        problem.as_deref().unwrap_or("this is a model of pairs of functions, and not of a recording"),
    )
}

/// Refuses the first option for pairs that is `given` for a recording.
pub fn refuse_for_series(given: &[(&str, bool)]) -> Result<()> {
    refuse(given, "it does not go with a recording, in which a row is a moment and each column a signal")
}
