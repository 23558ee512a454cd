//! `oplearn plan`.

use crate::{arguments, terminal};
use oplearn::files::{Models, StudyFile};
use oplearn::fit::Forecast;
use oplearn::study::assignment;
use oplearn::view::{Table, number};
use oplearn::{Error, Result, row};
use serde_json::json;

pub fn run(arguments: &arguments::Plan) -> Result<()> {
    let is_model =
        arguments.source.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npz"));
    let (json, text) = if is_model { of_model(arguments)? } else { of_study(arguments)? };
    terminal::say(if arguments.json { format!("{json:#}") } else { text })
}

fn of_study(arguments: &arguments::Plan) -> Result<(serde_json::Value, String)> {
    let file = StudyFile::read(&arguments.source)?;
    file.notes.iter().for_each(terminal::note);
    let error = arguments
        .error
        .ok_or_else(|| Error::setting("--error", "a study needs a target, such as --error 0.001"))?;
    let plans = terminal::with_progress("planning", |_| file.sweep.each(|study| study.plan(error))).map_err(
        |error| match error {
            Error::Setting { ref key, .. } if key == "target" => error,
            _ => file.locate(error),
        },
    )?;
    let (names, mut members, mut text) = (file.sweep.names(), Vec::new(), String::new());
    for ((values, _), plan) in file.sweep.members().iter().zip(&plans) {
        let label = if names.is_empty() { String::new() } else { format!("{}: ", assignment(names, values)) };
        terminal::warn(&Vec::from_iter(plan.warnings.iter().map(|warning| format!("{label}{warning}"))));
        let reasons = plan
            .tests
            .iter()
            .filter(|test| test.answer.n.is_none() && plan.tests.len() > 1)
            .map(|test| format!("{}: {}\n", test.name, test.answer));
        text += &format!(
            "{label}For an error of at most {}: {} ({})\n\n{}\n{}",
            number(error, 6),
            plan.answer,
            plan.method,
            plan.table(),
            reasons.collect::<String>()
        );
        members.push(json!({ "values": values, "plan": plan }));
    }
    Ok((if names.is_empty() { json!(plans[0]) } else { json!({ "names": names, "members": members }) }, text))
}

fn of_model(arguments: &arguments::Plan) -> Result<(serde_json::Value, String)> {
    let (target, noise_free) = (arguments.error, arguments.noise_free);
    // Without a target there is no plan, and only the outlook. The model of a recording counts steps, each of some time.
    let (answer, step) = match super::models::load(&arguments.source, arguments.output.as_deref())? {
        Models::Pairs(models) => {
            let model = only(&models, |model| &model.output().name)?;
            let plan = |error| if noise_free { model.plan_noise_free(error) } else { model.plan(error) };
            (target.map(plan).ok_or_else(|| model.outlook()), None)
        }
        Models::Series(models) => {
            let model = only(&models, |model| model.output())?;
            let plan = |error| if noise_free { model.plan_noise_free(error) } else { model.plan(error) };
            (target.map(plan).ok_or_else(|| model.outlook()), Some((model.step(), model.unit().to_string())))
        }
    };
    let table = |curve: &[Forecast]| {
        let ranged = |error: f64, [low, high]: [f64; 2]| {
            format!("{} ({} to {})", number(error, 3), number(low, 2), number(high, 2))
        };
        let of_point = |at: &Forecast| {
            row![at.n, ranged(at.error, at.error_range), ranged(at.noise_free_error, at.noise_free_range)]
        };
        format!(
            "{}\nErrors are relative to the outputs' variance, and each range holds about four times in five.\n\
             The noise is at least {}, and at most the {} that the model leaves unexplained.",
            Table::new(
                &[
                    if step.is_some() { "steps" } else { "pairs" },
                    "error on new measurements",
                    "error on the noise-free response"
                ],
                curve.iter().map(of_point)
            ),
            number(curve[0].least_noise, 3),
            number(curve[0].noise_floor, 3)
        )
    };
    let plan = match answer {
        Ok(plan) => plan?,
        Err(curve) => {
            return Ok((json!({ "noise_floor": curve[0].noise_floor, "curve": curve }), table(&curve)));
        }
    };
    let target = if plan.noise_free { "the noise-free response" } else { "new measurements" };
    let range = match plan.range {
        _ if plan.answer.reason.is_some() => String::new(),
        [Some(best), Some(worst)] => format!("; from {best} to {worst}"),
        [best, _] => best.map(|best| format!("; from {best}, and perhaps never")).unwrap_or_default(),
    };
    let (mut json, mut length) = (json!(plan), String::new());
    if let Some(((step, unit), steps)) = step.as_ref().zip(plan.answer.n) {
        (json["duration"], json["unit"]) = (json!(step * steps as f64), json!(unit));
        length = format!(
            "\nN counts steps, so the recording would last {} ({unit})",
            number(step * steps as f64, 4)
        );
    }
    let text = format!(
        "For an error of at most {} on {target}: {} ({}{range}){length}\n\n{}",
        number(plan.error, 6),
        plan.answer,
        plan.method,
        table(&plan.curve)
    );
    Ok((json, text))
}

fn only<T>(models: &[T], name: fn(&T) -> &str) -> Result<&T> {
    let [model] = models else {
        let names = Vec::from_iter(models.iter().map(name)).join("`, `");
        return Err(Error::setting("--output", format!("name the one to plan for: `{names}`")));
    };
    Ok(model)
}
