//! How many pairs, or steps, a study or a model needs.

use super::Chosen;
use crate::files::StudyFile;
use crate::fit::Forecast;
use crate::study::assignment;
use crate::view::{Table, number};
use crate::{Error, Result, row};
use serde_json::{Value, json};

pub struct Planned {
    pub json: Value,
    pub text: String,
    pub warnings: Vec<String>,
    /// The errors that a model foretells. A study has none.
    pub curve: Vec<Forecast>,
}

impl Planned {
    /// For each study of the file's sweep.
    pub fn of_study(file: &StudyFile, error: f64) -> Result<Self> {
        let plans = file.sweep.each(|study| study.plan(error)).map_err(|error| match error {
            Error::Setting { ref key, .. } if key == "target" => error,
            _ => file.locate(error),
        })?;
        let (names, mut members, mut text, mut warnings) =
            (file.sweep.names(), Vec::new(), String::new(), Vec::new());
        for ((values, _), plan) in file.sweep.members().iter().zip(&plans) {
            let label =
                if names.is_empty() { String::new() } else { format!("{}: ", assignment(names, values)) };
            warnings.extend(plan.warnings.iter().map(|warning| format!("{label}{warning}")));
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
        let json =
            if names.is_empty() { json!(plans[0]) } else { json!({ "names": names, "members": members }) };
        Ok(Self { json, text, warnings, curve: Vec::new() })
    }

    /// Without a `target` there is no plan, and only the outlook.
    pub fn of_model(models: Chosen, target: Option<f64>, noise_free: bool) -> Result<Self> {
        models.require_one("to plan for")?;
        // The model of a recording counts steps, each of some time.
        let (answer, step) = match models {
            Chosen::Pairs(models) => {
                let model = &models[0];
                let plan = |error| if noise_free { model.plan_noise_free(error) } else { model.plan(error) };
                (target.map(plan).ok_or_else(|| model.outlook()), None)
            }
            Chosen::Series(models) => {
                let model = &models[0];
                let plan = |error| if noise_free { model.plan_noise_free(error) } else { model.plan(error) };
                (
                    target.map(plan).ok_or_else(|| model.outlook()),
                    Some((model.step(), model.unit().to_string())),
                )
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
                let json = json!({ "noise_floor": curve[0].noise_floor, "curve": curve });
                return Ok(Self { json, text: table(&curve), warnings: Vec::new(), curve });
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
        Ok(Self { json, text, warnings: Vec::new(), curve: plan.curve })
    }
}
