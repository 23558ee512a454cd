//! Sequences and matrices in a study file.

use crate::error::require;
use crate::files::table::Context;
use crate::files::{self, Answer, Decimal, Margin, Options, Question};
use crate::model::Values;
use crate::{Error, Result};
use ndarray::Axis;
use serde::Deserialize;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// A formula, a number, a list of numbers, or a table with the keys below.
pub(super) type Source = toml::Value;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    matern: Option<f64>,
    tau: Option<f64>,
    paper: Option<f64>,
    file: Option<PathBuf>,
    header: Option<Lines>,
    labels: Option<Lines>,
    decimal: Option<Decimal>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "header and labels are true, false or a number of lines")]
enum Lines {
    Any(bool),
    Count(usize),
}

impl From<Lines> for Margin {
    fn from(lines: Lines) -> Self {
        match lines {
            Lines::Any(true) => Self::Yes,
            Lines::Any(false) => Self::Lines(0),
            Lines::Count(count) => Self::Lines(count),
        }
    }
}

/// An answer as a study file gives it.
fn in_keys(answer: Answer) -> Option<String> {
    let (key, value) = answer.words();
    let value = match (answer, &*value) {
        (Answer::Columns(_), _) => return None,
        (Answer::Decimal(_), _) => format!("\"{value}\""),
        (_, "yes" | "no") => (value == "yes").to_string(),
        _ => value,
    };
    Some(format!("write {key} = {value} beside `file`"))
}

const FORMS: &str =
    r#"write a formula in quotes, { matern = EXPONENT, tau = TAU }, { file = "PATH" } or { paper = Z }"#;

/// Reads the files that a study names, and remembers them.
pub(super) struct Loader<'a> {
    folder: &'a Path,
    /// Arrays in memory, which stand for the files of their names.
    held: &'a [files::Source],
    pub sources: Vec<PathBuf>,
    pub notes: Vec<String>,
    /// The file of each key, which all studies of a sweep share.
    tables: HashMap<String, Values>,
}

impl<'a> Loader<'a> {
    /// For the study file at `path`, if there is one.
    pub fn new(path: Option<&'a Path>, held: &'a [files::Source]) -> Self {
        let folder = path.and_then(Path::parent).unwrap_or(Path::new(""));
        Self {
            folder,
            held,
            sources: Vec::from_iter(path.map(PathBuf::from)),
            notes: Vec::new(),
            tables: HashMap::new(),
        }
    }

    pub fn load(&mut self, key: &str, source: Source) -> Result<Values> {
        let refuse = |error: toml::de::Error| {
            Error::setting(key, format!("{}; {FORMS}", error.message().replace("field", "key")))
        };
        let keys: Keys = match source {
            Source::String(formula) => return Ok(formula.into()),
            Source::Integer(value) => return Ok(value.to_string().into()),
            Source::Float(value) if value.is_finite() => return Ok(format!("{value:e}").into()),
            Source::Array(ref list) if !list.is_empty() => {
                return Ok(ndarray::Array1::from(source.try_into::<Vec<f64>>().map_err(refuse)?).into());
            }
            Source::Table(_) => source.try_into().map_err(refuse)?,
            _ => return Err(Error::setting(key, format!("{source} is not a sequence; {FORMS}"))),
        };
        match keys {
            Keys { matern: Some(exponent), tau: Some(tau), paper: None, file: None, .. } => {
                Ok(Values::Matern { exponent, tau })
            }
            Keys { matern: None, tau: None, paper: Some(shift), file: None, .. } => {
                Ok(Values::Paper { shift })
            }
            Keys { matern: None, tau: None, paper: None, file: Some(file), header, labels, decimal } => {
                let [header, labels] = [header, labels].map(|lines| lines.map(Margin::from));
                self.table(
                    key,
                    &file,
                    Options { columns: Some(false), header, labels, decimal, ..Options::default() },
                )
            }
            _ => Err(Error::setting(key, FORMS)),
        }
    }

    fn table(&mut self, key: &str, file: &Path, options: Options) -> Result<Values> {
        if let Some(table) = self.tables.get(key) {
            return Ok(table.clone());
        }
        let path = self
            .held
            .iter()
            .find(|held| ***held == *file)
            .cloned()
            .unwrap_or_else(|| self.folder.join(file).into());
        let data = options.read_in(&path, Context::Matrix).map_err(|error| match error {
            Error::Questions(questions) => Error::setting(key, Question::list(&questions, in_keys)),
            Error::File { problem, .. } if path.is_held() => Error::setting(key, problem),
            _ => Error::setting(key, error),
        })?;
        let margins = data.margins();
        let source = file.display().to_string();
        let values = if data.values.ndim() == 1 { data.values.insert_axis(Axis(1)) } else { data.values };
        require!(values.ndim() == 2, key, "{source} has {} axes; give a sequence or a matrix", values.ndim());
        self.notes.push(format!("{source}: {} × {} values{margins}", values.shape()[0], values.shape()[1]));
        self.sources.extend(path.file());
        let table = Values::Table { source, numbers: values.into_dimensionality().expect("two axes").into() };
        self.tables.insert(key.into(), table.clone());
        Ok(table)
    }
}
