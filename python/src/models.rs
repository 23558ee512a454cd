//! A model for each output: their file, their scores, their kernels and their plan.

use crate::data::Data;
use crate::errors::raised;
use crate::running;
use numpy::IntoPyArray;
use oplearn::files::{self, write_together};
use oplearn::fit::{Forecast, Layout, Model, SeriesModel};
use oplearn::report::jobs::fit::{frequency_response, impulse_response};
use oplearn::report::jobs::{Chosen, kernel::kernels, plan::Planned, score::Scores};
use oplearn::view::Figure;
use oplearn::{Error, Result};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use serde_json::json;
use std::path::PathBuf;

#[pyclass(frozen, module = "oplearn._native")]
pub struct Models(pub files::Models);

impl Models {
    pub fn chosen(&self, output: Option<&str>) -> PyResult<Chosen<'_>> {
        Chosen::among(&self.0, output).map_err(raised)
    }
}

/// What `oplearn._forms` needs to know of a channel.
#[derive(IntoPyObject, Default)]
struct Channel {
    name: String,
    /// That of a signal is empty.
    shape: Vec<usize>,
    is_covariate: bool,
    titles: Vec<String>,
    coordinates: Option<Vec<f64>>,
    is_dated: bool,
    axis: Option<String>,
}

impl Channel {
    fn new(layout: &Layout) -> Self {
        Self {
            name: layout.name.clone(),
            shape: layout.shape().into(),
            is_covariate: layout.is_covariate(),
            titles: layout.titles(),
            coordinates: layout.coordinates().map(Vec::from),
            is_dated: layout.is_dated,
            axis: layout.axis.clone(),
        }
    }
}

#[pymethods]
impl Models {
    #[new]
    fn new(py: Python, bytes: &[u8]) -> PyResult<Self> {
        running::brief(py, || files::Models::from_npz(bytes)).map(Self)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyBytes>,)> {
        Ok((PyBytes::new(py, &running::brief(py, || Ok(self.0.to_npz()))?),))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        running::long(py, "loading", |_| files::Models::load(&path)).map(Self)
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        running::brief(py, || write_together(&[(path.clone(), self.0.to_npz())]))
    }

    fn is_series(&self) -> bool {
        matches!(self.0, files::Models::Series(_))
    }

    /// The inputs, and the outputs.
    fn channels(&self) -> PyResult<[Vec<Channel>; 2]> {
        let signal = |name: &&str| Channel { name: name.to_string(), ..Channel::default() };
        Ok(match self.chosen(None)? {
            Chosen::Pairs(models) => [
                models[0].inputs().iter().map(Channel::new).collect(),
                models.iter().map(Model::output).map(Channel::new).collect(),
            ],
            all => [all.inputs(), all.outputs()].map(|names| names.iter().map(signal).collect()),
        })
    }

    /// For each output that has any, the coordinates of an even grid of so many `points`.
    fn coordinates_of(&self, points: usize) -> Vec<Option<Vec<f64>>> {
        let files::Models::Pairs(models) = &self.0 else { return Vec::new() };
        models.iter().map(|model| model.output().coordinates_of(points)).collect()
    }

    /// The scores in JSON, and the notices.
    fn score(&self, py: Python, data: Data, output: Option<&str>) -> PyResult<(String, Vec<String>)> {
        let (json, notices) = match self.chosen(output)? {
            Chosen::Pairs(models) => {
                let sources = data.pairs(None)?;
                running::long(py, "scoring", |_| {
                    let data = sources.read_for(models)?;
                    Ok((Scores::of_pairs(models, &data)?.json(&data.notes), data.notices))
                })
            }
            Chosen::Series(models) => {
                let sources = data.series()?;
                running::long(py, "scoring", |_| {
                    let data = sources.read_for(models)?;
                    Ok((Scores::of_series(models, &data)?.json(&data.notes), data.notices))
                })
            }
        }?;
        Ok((json.to_string(), notices))
    }

    /// The fields of `oplearn.Kernel`.
    fn kernel<'py>(
        &self,
        py: Python<'py>,
        input: Option<&str>,
        output: Option<&str>,
    ) -> PyResult<Bound<'py, PyDict>> {
        let models = self.chosen(output)?;
        let (all, fields) = (running::long(py, "working", |_| kernels(models, input))?, PyDict::new(py));
        fields.set_item("values", all.matrix(false).into_pyarray(py))?;
        fields.set_item("sd", all.matrix(true).into_pyarray(py))?;
        fields.set_item("intercept", all.intercept(false).into_pyarray(py))?;
        fields.set_item("intercept_sd", all.intercept(true).into_pyarray(py))?;
        let weights = Vec::from_iter(all.inputs().into_iter().flat_map(Layout::weights));
        fields.set_item("weights", weights.into_pyarray(py))?;
        fields.set_item("rows", all.labels())?;
        fields.set_item("columns", all.columns())?;
        fields.set_item("summary", all.to_string())?;
        Ok(fields)
    }

    /// In SVG, those of the kernel if that is wanted, and otherwise each model's own.
    fn figures(
        &self,
        py: Python,
        of_kernel: bool,
        input: Option<&str>,
        output: Option<&str>,
    ) -> PyResult<Vec<String>> {
        let models = self.chosen(output)?;
        let inputs = models.inputs().into_iter().enumerate();
        let inputs = Vec::from_iter(inputs.filter(|(_, name)| input.is_none_or(|input| input == *name)));
        let of_pairs = |model: &Model| match of_kernel {
            true => Figure::new(inputs.iter().flat_map(|&(at, _)| model.kernel_panels(at))),
            false => model.figure(),
        };
        let of_series = |model: &SeriesModel| {
            let figure = if of_kernel { SeriesModel::response_figure } else { SeriesModel::bode_figure };
            Vec::from_iter(inputs.iter().map(|(_, name)| figure(model, name)))
        };
        running::long(py, "drawing", |_| match models {
            Chosen::Pairs(models) => Ok(models.iter().map(|model| of_pairs(model).svg()).collect()),
            Chosen::Series(models) => {
                models.iter().flat_map(of_series).map(|figure| Ok(figure?.svg())).collect()
            }
        })
    }

    /// In JSON, the table of a recording's responses against frequency, or else against the lag.
    fn response(&self, py: Python, by_frequency: bool) -> PyResult<String> {
        let Chosen::Series(models) = self.chosen(None)? else {
            return Err(raised(Error::Data(
                "only the model of a recording has this response; see kernel()".into(),
            )));
        };
        let table = if by_frequency { frequency_response } else { impulse_response };
        running::long(py, "working", |_| Ok(json!(table(models)?).to_string()))
    }

    fn plan(
        &self,
        py: Python,
        error: Option<f64>,
        noise_free: bool,
        output: Option<&str>,
    ) -> PyResult<String> {
        let models = self.chosen(output)?;
        running::long(py, "planning", |_| {
            let planned = Planned::of_model(models, error, noise_free)?;
            let figure = match models {
                Chosen::Pairs(_) => Forecast::figure(&planned.curve),
                Chosen::Series(_) => Forecast::steps_figure(&planned.curve),
            };
            plan_json(&planned, &[figure])
        })
    }
}

/// What `oplearn.Plan` is made of.
pub fn plan_json(Planned { json, text, warnings, .. }: &Planned, figures: &[Figure]) -> Result<String> {
    let figures = Vec::from_iter(figures.iter().map(Figure::svg));
    Ok(json!({ "details": json, "text": text, "warnings": warnings, "figures": figures }).to_string())
}
