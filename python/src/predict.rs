//! Predictions, bands and the inverse.

use crate::data::{Data, Source};
use crate::errors::{named, raised, typed};
use crate::{models::Models, running};
use numpy::{IntoPyArray, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use oplearn::files::read_points;
use oplearn::fit::{At, Band, Channel, Extent, Layout};
use oplearn::report::jobs::Chosen;
use oplearn::report::jobs::predict::{Predicted, Request, Spread};
use pyo3::prelude::*;

/// So many values, in and out, are predicted with their bands in about a tenth of a second.
const BRIEF: usize = 1 << 18;

/// The mean of each output, and then the same for what the spread asks for.
type Arrays<'py> = Vec<Vec<Bound<'py, PyArrayDyn<f64>>>>;

/// In columns.
type Labels = Vec<Vec<String>>;

#[derive(FromPyObject)]
pub enum Place {
    Points(Source),
    Shape(Vec<usize>),
}

/// `spread` is `None`, `(band,)` for standard deviations, or `(band, whole_curve, level)`.
fn spread_of(spread: Option<Vec<Bound<PyAny>>>) -> PyResult<Spread> {
    let band = |value| named("band", value, &Band::ALL, Band::name);
    Ok(match spread.as_deref() {
        Some([name]) => Spread::Sd(band(name)?),
        Some([name, is_whole, level]) => {
            let extent = if is_whole.is_truthy()? { Extent::WholeCurve } else { Extent::Pointwise };
            Spread::Band(band(name)?, extent, typed("level", level, "a number")?)
        }
        _ => Spread::None,
    })
}

fn arrays(py: Python<'_>, predicted: Predicted) -> Arrays<'_> {
    let mut kinds = vec![Vec::new(); predicted.arrays[0].len()];
    for output in predicted.arrays {
        kinds.iter_mut().zip(output).for_each(|(kind, array)| kind.push(array.into_pyarray(py)));
    }
    kinds
}

fn position(row: usize) -> String {
    format!("position {row}")
}

/// The arrays, with a row for each function or moment of the first input; those functions' labels; and the notices.
#[pyfunction]
pub fn predict<'py>(
    py: Python<'py>,
    models: &Models,
    data: Data,
    spread: Option<Vec<Bound<PyAny>>>,
    at: Option<Place>,
    inverse: bool,
    output: Option<&str>,
) -> PyResult<(Arrays<'py>, Labels, Vec<String>)> {
    let at = at.map(|at| match at {
        Place::Points(source) => read_points(source.0, None).map(At::from).map_err(raised),
        Place::Shape(shape) => Ok(At::Shape(shape)),
    });
    let request = Request { spread: spread_of(spread)?, at: at.transpose()?, inverse };
    match models.chosen(output)? {
        Chosen::Pairs(models) => {
            let sources = data.pairs(None)?;
            let (predicted, data) = running::long(py, "predicting", |_| {
                let data = request.read(models, sources.clone())?;
                Ok((request.predict(models, &data.inputs)?, data))
            })?;
            let warnings =
                predicted.doubts.warnings(|row| data.rows.title(row).unwrap_or_else(|| position(row)));
            Ok((arrays(py, predicted), data.rows.labels, [data.notices, warnings].concat()))
        }
        Chosen::Series(models) => {
            let sources = data.series()?;
            let (predicted, notices) = running::long(py, "simulating", |_| {
                let data = request.read_series(models, &sources)?;
                let mut predicted = request.simulate(models, &data.recording)?;
                predicted.arrays.iter_mut().flatten().for_each(|own| *own = data.timeline.at_rows(own));
                Ok((predicted, data.notices))
            })?;
            Ok((arrays(py, predicted), Vec::new(), notices))
        }
    }
}

/// The same for `values` that are doubles on the very points of a model's only input. Nothing needs to be matched then,
/// and they are copied only once. `labels` names the rows.
///
/// Anything else gets `None`, and so does a fault, which the readers name better.
#[pyfunction]
pub fn predict_array<'py>(
    py: Python<'py>,
    models: &Models,
    values: &Bound<PyAny>,
    spread: Option<Vec<Bound<PyAny>>>,
    labels: Option<Bound<PyAny>>,
) -> PyResult<Option<(Arrays<'py>, Vec<String>)>> {
    let (Chosen::Pairs(models), Ok(values)) = (models.chosen(None)?, values.cast_exact::<PyArrayDyn<f64>>())
    else {
        return Ok(None);
    };
    let is_shaped = |input: &Layout| !input.is_covariate() && values.shape().get(1..) == Some(input.shape());
    if !matches!(models[0].inputs(), [only] if is_shaped(only)) || !values.is_aligned() {
        return Ok(None);
    }
    let (request, values) =
        (Request { spread: spread_of(spread)?, at: None, inverse: false }, values.readonly());
    let (values, points) =
        (values.as_array(), models.iter().map(|model| model.output().points()).sum::<usize>());
    let job = || Ok(Channel::new("X", &values).and_then(|given| request.predict(models, &[given])).ok());
    let predicted = match values.len() + values.shape()[0] * points <= BRIEF {
        true => running::brief(py, job)?,
        false => running::long(py, "predicting", |_| job())?,
    };
    let label = |row: usize| Some(labels.as_ref()?.get_item(row).ok()?.to_string());
    Ok(predicted.map(|predicted| {
        let warnings = predicted.doubts.warnings(|row| label(row).unwrap_or_else(|| position(row)));
        (arrays(py, predicted), warnings)
    }))
}
