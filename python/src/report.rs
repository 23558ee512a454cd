//! A report, which is made only when it is written or pickled.

use crate::running;
use oplearn::Result;
use oplearn::report::page::Pages;
use pyo3::prelude::*;
use std::path::PathBuf;

#[pyclass(frozen, module = "oplearn._native")]
pub struct Report {
    pages: Box<dyn Fn() -> Result<Pages> + Send + Sync>,
    /// The files that it must not replace.
    inputs: Vec<PathBuf>,
}

impl Report {
    pub fn of(inputs: Vec<PathBuf>, pages: impl Fn() -> Result<Pages> + Send + Sync + 'static) -> Self {
        Self { pages: Box::new(pages), inputs }
    }
}

/// Each file's name and bytes.
type Files = Vec<(String, Vec<u8>)>;

#[pymethods]
impl Report {
    #[new]
    fn new(files: Files, inputs: Vec<PathBuf>) -> Self {
        let pages = Pages(files.into_iter().map(|(name, bytes)| (name.into(), bytes)).collect());
        Self::of(inputs, move || Ok(pages.clone()))
    }

    /// No file format holds all that a report is made of, so a pickle has the finished pages.
    fn __getnewargs__(&self, py: Python) -> PyResult<(Files, Vec<PathBuf>)> {
        let Pages(files) = running::long(py, "drawing", |_| (self.pages)())?;
        let files = files.into_iter().map(|(name, bytes)| (name.display().to_string(), bytes));
        Ok((files.collect(), self.inputs.clone()))
    }

    fn write(&self, py: Python, folder: PathBuf) -> PyResult<PathBuf> {
        running::long(py, "drawing", |_| (self.pages)()?.write(&folder, &self.inputs))
    }
}
