//! Sequences and matrices in a study file.

use crate::error::require;
use crate::files::{Decimal, Options, array_path};
use crate::model::Values;
use crate::{Error, Result};
use ndarray::Axis;
use serde::Deserialize;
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
    header: Option<bool>,
    labels: Option<bool>,
    decimal: Option<Decimal>,
}

const FORMS: &str =
    r#"write a formula in quotes, { matern = EXPONENT, tau = TAU }, { file = "PATH" } or { paper = Z }"#;

/// Reads the files that a study names, and remembers them.
pub(super) struct Loader<'a> {
    pub folder: &'a Path,
    pub sources: Vec<PathBuf>,
    pub notes: Vec<String>,
}

impl Loader<'_> {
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
                self.table(key, &file, Options { columns: false, header, labels, decimal })
            }
            _ => Err(Error::setting(key, FORMS)),
        }
    }

    fn table(&mut self, key: &str, file: &Path, options: Options) -> Result<Values> {
        let path = self.folder.join(file);
        let in_keys = |error: Error| {
            let flags = [
                ("--header yes or --header no", "header = true or false"),
                ("--labels yes or --labels no", "labels = true or false"),
                ("--decimal point or --decimal comma", r#"decimal = "point" or "comma""#),
            ];
            Error::setting(
                key,
                flags.iter().fold(error.to_string(), |message, (flag, keys)| {
                    message.replace(flag, &format!("{keys} beside `file`"))
                }),
            )
        };
        let data = options.read(&path).map_err(in_keys)?;
        let source = file.display().to_string();
        let values = if data.values.ndim() == 1 { data.values.insert_axis(Axis(1)) } else { data.values };
        require!(values.ndim() == 2, key, "{source} has {} axes; give a sequence or a matrix", values.ndim());
        let margins = [(data.header, "; header"), (data.labels.is_some(), "; labels")]
            .map(|(present, note)| if present { note } else { "" });
        self.notes.push(format!(
            "{source}: {} × {} values{}",
            values.shape()[0],
            values.shape()[1],
            margins.concat()
        ));
        self.sources.push(array_path(&path).0.into());
        Ok(Values::Table { source, numbers: values.into_dimensionality().expect("two axes").into() })
    }
}
