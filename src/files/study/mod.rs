//! Study files. `docs/study-file.md` describes each key.

mod operator;
mod sweep;
mod values;

use super::bytes;
use crate::model::{Estimator, Law};
use crate::study::{Sampling, TestMeasure};
use crate::{Error, Result, Study, Sweep, limits};
use operator::OperatorTable;
use serde::Deserialize;
use std::path::{Path, PathBuf};
use sweep::Template;
use toml::de::{DeTable, DeValue};
use values::{Loader, Source};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    title: Option<String>,
    #[serde(default)]
    seed: u64,
    modes: Option<usize>,
    #[serde(default)]
    modes_growth: f64,
    #[serde(default)]
    estimators: Vec<Estimator>,
    #[serde(default)]
    gap: bool,
    sample_sizes: Option<Vec<Count>>,
    #[serde(default)]
    replicates: usize,
    #[serde(default)]
    sampling: Sampling,
    slope_from: Option<Count>,
    operator: OperatorTable,
    prior: Prior,
    inputs: Inputs,
    noise: Noise,
    #[serde(default)]
    tests: Vec<Test>,
    /// [`Template`] has read it already.
    #[serde(rename = "sweep")]
    _sweep: Option<serde::de::IgnoredAny>,
}

/// A whole number, which may be written as 1e6.
#[derive(Deserialize, Clone, Copy)]
#[serde(try_from = "f64")]
struct Count(u64);

impl TryFrom<f64> for Count {
    type Error = String;
    fn try_from(value: f64) -> Result<Self, String> {
        if value >= 0.0 && value.fract() == 0.0 {
            Ok(Self(value as u64))
        } else {
            Err(format!("{value} is not a whole number of 1 or more"))
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Prior {
    variances: Source,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Inputs {
    variances: Source,
    #[serde(default)]
    law: Law,
    commuting: Option<bool>,
    optimal_for: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Noise {
    std: f64,
    variances: Option<Source>,
    #[serde(default)]
    decay: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Test {
    name: String,
    variances: Source,
}

/// A study, and the files that it came from.
#[derive(Debug, Clone)]
pub struct StudyFile {
    /// The settings, at the first values of a sweep. They are checked when the study runs.
    pub study: Study,
    /// The study for each value in `[sweep]`. Without that table, it has the one study and no names.
    pub sweep: Sweep,
    /// The study file, then each file of numbers that it names.
    pub sources: Vec<PathBuf>,
    /// What was read from each file of numbers.
    pub notes: Vec<String>,
    path: Option<PathBuf>,
    text: String,
}

impl StudyFile {
    /// Reads a study file, and the files that it names.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let text = bytes::decode(bytes::read(path, limits::STUDY_BYTES)?)
            .0
            .replace("\r\n", "\n")
            .replace('\r', "\n");
        Self::parse(text, Some(path), &[])
    }

    /// The study of these keys, each with its value in TOML. A `file` may name one of the arrays that are `held`.
    pub fn of_keys(keys: &[(String, String)], held: &[super::Source]) -> Result<Self> {
        let line = |(key, value): &(String, String)| format!("{} = {value}\n", toml::Value::from(&**key));
        Self::parse(keys.iter().map(line).collect(), None, held).map_err(|error| match error {
            Error::File { line: Some(line), problem, .. } if line <= keys.len() => {
                Error::setting(&keys[line - 1].0, problem)
            }
            Error::File { problem, .. } => Error::Data(problem),
            _ => error,
        })
    }

    fn parse(text: String, path: Option<&Path>, held: &[super::Source]) -> Result<Self> {
        let refuse = |text: &str, error: toml::de::Error| {
            let problem = error
                .message()
                .replace("unknown field", "unknown key")
                .replace("missing field", "missing key");
            let span = error.span().filter(|span| !span.is_empty() || span.start > 0);
            let line = span.map(|span| line_of(text, span.start));
            Error::File { path: path.map(PathBuf::from).unwrap_or_default(), line, problem }
        };
        let root = DeTable::parse(&text).map_err(|error| refuse(&text, error))?;
        let mut loader = Loader::new(path, held);
        let sweep = Template::new(&text, root.get_ref()).and_then(|template| {
            let axes = Vec::from_iter(template.axes.iter().map(|(name, values)| (&**name, &**values)));
            Sweep::grid(&axes, |values| {
                let own = template.filled(values)?;
                toml::from_str::<Document>(&own).map_err(|error| refuse(&own, error))?.study(&mut loader)
            })
        });
        let sweep = sweep.map_err(|error| locate(error, path, &text))?;
        let study = sweep.members()[0].1.clone();
        Ok(Self {
            study,
            sweep,
            sources: loader.sources,
            notes: loader.notes,
            path: path.map(PathBuf::from),
            text,
        })
    }

    /// Adds the file and the line to an error in one of the study's settings.
    pub fn locate(&self, error: Error) -> Error {
        locate(error, self.path.as_deref(), &self.text)
    }
}

impl Document {
    fn study(self, loader: &mut Loader) -> Result<Study> {
        let prior = loader.load("prior.variances", self.prior.variances)?;
        let (smoothness, inputs) =
            (self.operator.smoothness, loader.load("inputs.variances", self.inputs.variances)?);
        let defaults = Study::new(self.operator.operator(&prior, loader)?, prior, inputs, self.noise.std);
        let noise_colour =
            self.noise.variances.map(|source| loader.load("noise.variances", source)).transpose()?;
        let test = |(index, test): (usize, Test)| {
            Ok(TestMeasure {
                name: test.name,
                variances: loader.load(&format!("tests.{}.variances", index + 1), test.variances)?,
            })
        };
        Ok(Study {
            title: self.title,
            seed: self.seed,
            modes: self.modes,
            modes_growth: self.modes_growth,
            estimators: self.estimators,
            gap: self.gap,
            optimal_for: self.inputs.optimal_for,
            sample_sizes: self
                .sample_sizes
                .map_or(defaults.sample_sizes.clone(), |sizes| sizes.iter().map(|size| size.0).collect()),
            replicates: self.replicates,
            sampling: self.sampling,
            slope_from: self.slope_from.map(|size| size.0),
            smoothness,
            law: self.inputs.law,
            commuting: self.inputs.commuting.unwrap_or(true),
            noise_colour,
            noise_decay: self.noise.decay,
            tests: self.tests.into_iter().enumerate().map(test).collect::<Result<_>>()?,
            ..defaults
        })
    }
}

fn line_of(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

/// Follows a dotted key as far as the file has it. A number picks a table from an array, counted from 1.
fn locate(error: Error, path: Option<&Path>, text: &str) -> Error {
    let (Error::Setting { key, .. }, Some(path), Ok(root)) = (&error, path, DeTable::parse(text)) else {
        return error;
    };
    let root = DeValue::Table(root.into_inner());
    let (mut value, mut line) = (&root, None);
    for part in key.split('.') {
        let Some(next) =
            part.parse::<usize>().map_or_else(|_| value.get(part), |number| value.get(number - 1))
        else {
            break;
        };
        (value, line) = (next.get_ref(), Some(line_of(text, next.span().start)));
    }
    Error::File { path: path.into(), line, problem: error.to_string() }
}
