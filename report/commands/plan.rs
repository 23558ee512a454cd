//! `oplearn plan`.

use crate::{arguments, terminal};
use oplearn::files::StudyFile;
use oplearn::fit::{Forecast, Model};
use oplearn::view::number;
use oplearn::{Error, Result};
use serde_json::json;

pub fn run(arguments: &arguments::Plan) -> Result<()> {
    let is_model =
        arguments.source.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npz"));
    let (json, text) = if is_model { of_model(arguments)? } else { of_study(arguments)? };
    terminal::say(if arguments.json { format!("{json:#}") } else { text });
    Ok(())
}

fn of_study(arguments: &arguments::Plan) -> Result<(serde_json::Value, String)> {
    let file = StudyFile::read(&arguments.source)?;
    file.notes.iter().for_each(terminal::note);
    let error = arguments
        .error
        .ok_or_else(|| Error::setting("--error", "a study needs a target, such as --error 0.001"))?;
    let plan =
        terminal::with_progress("planning", |_| file.study.plan(error)).map_err(|error| match error {
            Error::Setting { ref key, .. } if key == "target" => error,
            _ => file.locate(error),
        })?;
    terminal::warn(&plan.warnings);
    let reasons = plan
        .tests
        .iter()
        .filter(|test| test.answer.n.is_none() && plan.tests.len() > 1)
        .map(|test| format!("{}: {}\n", test.name, test.answer));
    let text = format!(
        "For an error of at most {}: {} ({})\n\n{}\n{}",
        number(error, 6),
        plan.answer,
        plan.method,
        plan.table(),
        reasons.collect::<String>()
    );
    Ok((json!(plan), text))
}

fn of_model(arguments: &arguments::Plan) -> Result<(serde_json::Value, String)> {
    let model = Model::load(&arguments.source)?;
    let table = |curve: &[Forecast]| {
        format!(
            "{}\nErrors are relative to the outputs' variance. The noise floor is {}.",
            Forecast::table(curve),
            number(curve[0].noise_floor, 3)
        )
    };
    let Some(error) = arguments.error else {
        let curve = model.outlook();
        return Ok((json!({ "noise_floor": curve[0].noise_floor, "curve": curve }), table(&curve)));
    };
    let plan = if arguments.noise_free { model.plan_noise_free(error)? } else { model.plan(error)? };
    let target = if plan.noise_free { "the noise-free response" } else { "new measurements" };
    let text = format!(
        "For an error of at most {} on {target}: {} ({})\n\n{}",
        number(error, 6),
        plan.answer,
        plan.method,
        table(&plan.curve)
    );
    Ok((json!(plan), text))
}
