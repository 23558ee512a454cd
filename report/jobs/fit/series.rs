//! The report of a fit to a recording.

use crate::fit::{Assessment, Gain, Lag, SeriesFit, SeriesModel};
use crate::report::page::Report;
use crate::view::{Cell, Figure, Table};
use crate::{Result, row};
use rayon::prelude::*;
use serde_json::{Value, json};

/// The responses to this many inputs are shown: those that matter most. The tables have them all.
const SHOWN: usize = 6;
/// The table of a longer response has every second lag, or every third, and so on. `kernel` writes each.
const LAGS: usize = 5000;

const LAG: [&str; 7] = ["input", "output", "lag", "impulse", "step", "impulse_sd", "step_sd"];
const GAIN: [&str; 7] = ["input", "output", "frequency", "gain", "phase", "gain_sd", "phase_sd"];

fn of_lag(input: &str, model: &SeriesModel, own: &Lag) -> Vec<Cell> {
    row![input, model.output(), own.lag, own.impulse, own.step, own.impulse_sd, own.step_sd]
}

fn of_gain(input: &str, model: &SeriesModel, own: &Gain) -> Vec<Cell> {
    row![input, model.output(), own.frequency, own.gain, own.phase, own.gain_sd, own.phase_sd]
}

/// The report's table of impulse and step responses, with every lag.
pub fn impulse_response(models: &[SeriesModel]) -> Result<Table> {
    Ok(Table::new(&LAG, rows(models, SeriesModel::impulse_response, of_lag)?))
}

/// Its table of gains and phases.
pub fn frequency_response(models: &[SeriesModel]) -> Result<Table> {
    Ok(Table::new(&GAIN, rows(models, SeriesModel::frequency_response, of_gain)?))
}

/// A row for each entry of the `response` of each model to each input.
fn rows<T>(
    models: &[SeriesModel],
    response: fn(&SeriesModel, &str) -> Result<Vec<T>>,
    row: fn(&str, &SeriesModel, &T) -> Vec<Cell>,
) -> Result<Vec<Vec<Cell>>> {
    let mut rows = Vec::new();
    for model in models {
        for input in model.inputs() {
            rows.extend(response(model, input)?.iter().map(|own| row(input, model, own)));
        }
    }
    Ok(rows)
}

/// What a report has of one output.
struct Output {
    facts: Value,
    figures: Vec<(String, Figure)>,
    lags: Vec<Vec<Cell>>,
    gains: Vec<Vec<Cell>>,
}

pub fn report(fits: &[SeriesFit], notes: &[String]) -> Result<Report> {
    let mut report = Report::default();
    let prefix = |at: usize| if fits.len() > 1 { format!("output-{}-", at + 1) } else { String::new() };
    let outputs =
        fits.par_iter().enumerate().map(|(at, fit)| output(fit, &prefix(at))).collect::<Result<Vec<_>>>()?;
    let (mut facts, mut lags, mut gains) = (Vec::new(), Vec::new(), Vec::new());
    for (at, (fit, own)) in fits.iter().zip(outputs).enumerate() {
        own.figures.into_iter().for_each(|(name, figure)| report.figure(&name, figure));
        report.table(&(prefix(at) + "candidates"), &fit.table());
        report.data(&(prefix(at) + "candidates"), fit.table());
        facts.push(own.facts);
        lags.extend(own.lags);
        gains.extend(own.gains);
    }
    report.data("impulse_response", Table::new(&LAG, lags));
    report.data("frequency_response", Table::new(&GAIN, gains));
    report.figure("excitation", fits[0].excitation_figure());
    report.attach("model.npz", SeriesModel::all_to_npz(fits.iter().map(|fit| &fit.model)));

    let model = &fits[0].model;
    report.fact("recording", json!({ "inputs": model.inputs(), "step": model.step(), "unit": model.unit() }));
    report.fact("notes", notes);
    report.fact("level", Assessment::LEVEL);
    report.view("unexcited", Assessment::UNEXCITED);
    report.outputs(facts);
    Ok(report)
}

fn output(fit: &SeriesFit, prefix: &str) -> Result<Output> {
    let (model, inputs, memory) = (&fit.model, fit.model.inputs(), fit.model.memory());
    let (mut lags, mut gains, mut summaries) = (Vec::new(), Vec::new(), Vec::new());
    let mut figures = vec![
        (format!("{prefix}held-out"), fit.held_out_figure()),
        (format!("{prefix}outlook"), model.outlook_figure()),
    ];
    let shares = model.shares();
    for (at, &input) in inputs.iter().enumerate() {
        let (response, spectrum) = (model.lags(input, memory)?, model.frequency_response(input)?);
        lags.extend(response.iter().step_by(memory.div_ceil(LAGS)).map(|own| of_lag(input, model, own)));
        gains.extend(spectrum.iter().map(|own| of_gain(input, model, own)));
        if shares.iter().filter(|&&other| other > shares[at]).count() < SHOWN && summaries.len() < SHOWN {
            let name = format!("{prefix}input-{}", at + 1);
            figures.extend([
                (format!("{name}-response"), model.response_figure(input)?),
                (format!("{name}-bode"), model.bode_figure(input)?),
            ]);
            let peak = spectrum
                .iter()
                .max_by(|a, b| (a.gain - 2.0 * a.gain_sd).total_cmp(&(b.gain - 2.0 * b.gain_sd)));
            // It stands out if it is clearly above the gain at both ends.
            let is_peak = |peak: &&Gain| {
                [spectrum[0], spectrum[spectrum.len() - 1]]
                    .iter()
                    .all(|end| peak.gain - 2.0 * peak.gain_sd > 1.2 * end.gain + 2.0 * end.gain_sd)
            };
            summaries.push(json!({ "input": input, "figure": name, "share": shares[at], "end": response.last(), "peak": peak.filter(is_peak) }));
        }
    }
    let outlook = model.outlook();
    let facts = json!({
        "output": model.output(),
        "prefix": prefix,
        "assessment": fit.assessment,
        "noise": { "std": model.noise_std() },
        "responses": summaries,
        "now": outlook[0],
        "doubled": outlook[1],
    });
    Ok(Output { facts, figures, lags, gains })
}
