//! A study, from its file or from the same keys as keywords.

use crate::errors::{raised, typed};
use crate::{models::plan_json, report::Report, running};
use numpy::PyReadonlyArrayDyn;
use oplearn::Error;
use oplearn::files::{Source, StudyFile};
use oplearn::report::jobs::{plan::Planned, study};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyList};
use serde_json::json;
use std::path::PathBuf;
use toml::Value;

#[pyclass(frozen, module = "oplearn._native")]
pub struct Study(StudyFile);

/// The value of a `key` as a study file has it. An array is added to those `held`, and stands as the file of its key.
fn in_toml(key: &str, value: &Bound<PyAny>, held: &mut Vec<Source>) -> PyResult<Value> {
    let refusal =
        || raised(Error::setting(key, format!("{value:?} is no number, text, list, dict or array")));
    Ok(if let Ok(table) = value.cast::<PyDict>() {
        let entry = |(name, value): (Bound<PyAny>, _)| {
            Ok((name.to_string(), in_toml(&format!("{key}.{name}"), &value, held)?))
        };
        Value::Table(table.iter().map(entry).collect::<PyResult<_>>()?)
    } else if let Ok(list) = value.cast::<PyList>() {
        let item = |(number, value)| in_toml(&format!("{key}.{number}"), &value, held);
        Value::Array((1..).zip(list).map(item).collect::<PyResult<_>>()?)
    } else if let Ok(array) = value.extract::<PyReadonlyArrayDyn<f64>>() {
        held.push(Source::array(key, array.as_array().to_owned()));
        Value::Table(toml::Table::from_iter([("file".into(), key.into())]))
    } else if let Ok(flag) = value.cast::<PyBool>() {
        flag.is_true().into()
    } else {
        let number = || value.extract().map(Value::Integer).or_else(|_| value.extract().map(Value::Float));
        value.extract().map(Value::String).or_else(|_| number()).map_err(|_| refusal())?
    })
}

#[pymethods]
impl Study {
    #[new]
    fn new(py: Python, keys: &Bound<PyDict>) -> PyResult<Self> {
        let mut held = Vec::new();
        let line = |(key, value): (Bound<PyAny>, _)| {
            Ok((key.to_string(), in_toml(&key.to_string(), &value, &mut held)?.to_string()))
        };
        let keys = keys.iter().map(line).collect::<PyResult<Vec<_>>>()?;
        running::brief(py, || StudyFile::of_keys(&keys, &held)).map(Self)
    }

    #[staticmethod]
    fn read(py: Python, path: PathBuf) -> PyResult<Self> {
        running::long(py, "reading", |_| StudyFile::read(&path)).map(Self)
    }

    /// The report and, in JSON, the two tables, the main figure and what is said of them.
    fn run(&self, py: Python, seed: &Bound<PyAny>) -> PyResult<(Report, String)> {
        let seed = typed("seed", seed, "a whole number of 0 or more")?;
        let (swept, found) = running::long(py, "sampling", |progress| {
            let swept = study::run(&self.0, seed, progress)?;
            let figure =
                if swept.names.is_empty() { swept.members[0].outcome.figure() } else { swept.figure() };
            let found = json!({
                "rates": swept.rate_numbers(), "curves": swept.points_table(), "figure": figure.svg(),
                "summary": study::summary(&swept), "warnings": study::warnings(&swept),
            });
            Ok((swept, found.to_string()))
        })?;
        Ok((Report::of(self.0.sources.clone(), move || Ok(study::pages(&swept))), found))
    }

    fn plan(&self, py: Python, error: f64) -> PyResult<String> {
        running::long(py, "planning", |_| plan_json(&Planned::of_study(&self.0, error)?, &[]))
    }
}
