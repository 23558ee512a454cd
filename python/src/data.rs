//! Arrays and tables from Python, as the library's sources.

use crate::errors::{raised, typed};
use numpy::{PyReadonlyArray1, PyReadonlyArrayDyn};
use oplearn::files::{self, Column, Frame, Options, SeriesSources, Sources};
use oplearn::report::jobs::{refuse_for_pairs, refuse_for_series};
use pyo3::prelude::*;

#[pyclass(frozen, from_py_object, module = "oplearn._native")]
#[derive(Clone)]
pub struct Source(pub files::Source);

#[derive(FromPyObject)]
enum Cells<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    /// With whether they are the levels of a factor.
    Text(Vec<String>, bool),
}

#[pymethods]
impl Source {
    #[staticmethod]
    fn array(name: &str, values: PyReadonlyArrayDyn<f64>) -> Self {
        Self(files::Source::array(name, values.as_array().to_owned()))
    }

    #[staticmethod]
    fn frame(name: &str, columns: &Bound<PyAny>, labels: usize) -> PyResult<Self> {
        // One at a time: NumPy's borrows of one array are each checked against all the others.
        let column = |named: PyResult<Bound<PyAny>>| {
            Ok(match named?.extract()? {
                (name, Cells::Numbers(numbers)) => (name, Column::Numbers(numbers.as_array().to_vec())),
                (name, Cells::Text(cells, false)) => (name, Column::Text(cells)),
                (name, Cells::Text(cells, true)) => (name, Column::Levels(cells)),
            })
        };
        let columns = columns.try_iter()?.map(column).collect::<PyResult<_>>()?;
        Ok(Self(files::Source::frame(name, Frame { columns, labels })))
    }
}

/// `oplearn._data.Data`. What has two values has them for the inputs and for the outputs.
#[derive(FromPyObject)]
pub struct Data<'py> {
    inputs: Vec<Source>,
    outputs: Vec<Source>,
    scalars: Option<Source>,
    points: [Vec<Source>; 2],
    cells: Vec<Source>,
    groups: Option<Source>,
    long: [bool; 2],
    channel_axis: Bound<'py, PyAny>,
    time: Option<String>,
    resample: bool,
}

fn all(sources: &[Source]) -> Vec<files::Source> {
    sources.iter().map(|source| source.0.clone()).collect()
}

impl Data<'_> {
    pub fn groups(&self) -> Option<files::Source> {
        self.groups.clone().map(|source| source.0)
    }

    /// `series` is how to ask for a recording, if these pairs are to be fitted.
    pub fn pairs(&self, series: Option<&str>) -> PyResult<Sources> {
        let given = [("time", self.time.is_some()), ("groups", self.groups.is_some() && series.is_none())];
        refuse_for_pairs(&given, series).map_err(raised)?;
        let axes: [Option<isize>; 2] = match self.channel_axis.extract() {
            Ok(both) => [both; 2],
            Err(_) => typed("channel_axis", &self.channel_axis, "an axis, or a pair of them for X and y")?,
        };
        Ok(Sources {
            inputs: all(&self.inputs),
            outputs: all(&self.outputs),
            scalars: self.scalars.clone().map(|source| source.0),
            long: self.long,
            points: self.points.each_ref().map(|side| all(side)),
            cells: all(&self.cells),
            resample: self.resample,
            options: axes.map(|channel_axis| Options { channel_axis, ..Options::default() }),
        })
    }

    pub fn series(&self) -> PyResult<SeriesSources> {
        let given = [
            ("scalars", self.scalars.is_some()),
            ("long", self.long.contains(&true)),
            ("points", self.points.iter().any(|side| !side.is_empty())),
            ("cells", !self.cells.is_empty()),
            ("channel_axis", !self.channel_axis.is_none()),
        ];
        refuse_for_series(&given).map_err(raised)?;
        Ok(SeriesSources {
            inputs: all(&self.inputs),
            outputs: all(&self.outputs),
            time: self.time.clone(),
            groups: self.groups(),
            resample: self.resample,
            ..SeriesSources::default()
        })
    }
}
