//! `OperatorRegressor.fit`.

use crate::data::Data;
use crate::errors::{named, raised, typed};
use crate::{models::Models, report::Report, running};
use oplearn::fit::{Basis, Settings, Structure};
use oplearn::report::jobs::fit::{Fitted, Request, titles};
use oplearn::report::jobs::refuse_for_series;
use pyo3::prelude::*;
use serde_json::json;

const SERIES: &str = "series=True";

/// The models, their report, and in JSON what is said of them.
#[pyfunction]
pub fn fit(py: Python, data: Data, estimator: &Bound<PyAny>) -> PyResult<(Models, Report, String)> {
    let settings = settings(estimator)?;
    let fitted = if typed("series", &estimator.getattr("series")?, "True or False")? {
        let Settings { structure, basis, prior, noise_std, input_noise, no_intercept, .. } = settings;
        let given = [
            ("structure", structure.is_some()),
            ("basis", basis.is_some()),
            ("prior", prior.is_some()),
            ("noise", noise_std.is_some()),
            ("input_noise", !input_noise.is_empty()),
            ("fit_intercept", no_intercept),
        ];
        refuse_for_series(&given).map_err(raised)?;
        let sources = data.series()?;
        running::long(py, "fitting", |progress| Fitted::series(&sources.read()?, progress))?
    } else {
        let (sources, request) =
            (data.pairs(Some(SERIES))?, Request { settings, groups: data.groups(), series: SERIES });
        running::long(py, "fitting", |progress| {
            Fitted::pairs(&request, titles(&sources), &sources.read()?, progress)
        })?
    };
    let said = json!({
        "notes": fitted.notes, "notices": fitted.notices, "summary": fitted.summary(), "outputs": fitted.assessments(),
    });
    Ok((Models(fitted.models()), Report::of(Vec::new(), move || fitted.pages()), said.to_string()))
}

fn settings(estimator: &Bound<PyAny>) -> PyResult<Settings> {
    let given = |key: &str| estimator.getattr(key).map(|value| (!value.is_none()).then_some(value));
    let mut settings = Settings::default();
    if let Some(value) = given("structure")? {
        settings.structure = Some(named("structure", &value, Structure::ALL, Structure::name)?);
    }
    if let Some(value) = given("basis")? {
        settings.basis = Some(named("basis", &value, Basis::ALL, Basis::name)?);
    }
    if let Some(value) = given("prior")? {
        settings.prior = Some(typed::<String>("prior", &value, "a formula")?.into());
    }
    if let Some(value) = given("noise")? {
        settings.noise_std = Some(typed("noise", &value, "a number")?);
    }
    if let Some(value) = given("input_noise")? {
        let each = |_| typed("input_noise", &value, "a number, or one for each input");
        settings.input_noise = value.extract().map(|all| vec![all]).or_else(each)?;
    }
    settings.no_intercept =
        !typed::<bool>("fit_intercept", &estimator.getattr("fit_intercept")?, "True or False")?;
    Ok(settings)
}
