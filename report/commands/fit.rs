//! `oplearn fit`.

use crate::page::{self, Report};
use crate::{arguments, terminal};
use oplearn::files::{self, Data};
use oplearn::fit::{Assessment, BadCell, Candidate, Fit, Forecast, Settings, Side};
use oplearn::view::{Table, number};
use oplearn::{Result, row};
use serde_json::json;
use std::path::PathBuf;

pub fn run(arguments: &arguments::Fit) -> Result<()> {
    let sources: Vec<PathBuf> = [&arguments.x, &arguments.y]
        .into_iter()
        .chain(&arguments.groups)
        .map(|path| files::array_path(path).0.into())
        .collect();
    page::check(&arguments.out, &sources)?;
    let options = arguments.layout.options();
    let [inputs, outputs] = files::read_pairs([&arguments.x, &arguments.y], options)?;
    let mut notes = [&inputs, &outputs].map(|data| format!("{}: {data}", data.path.display())).to_vec();
    notes.iter().try_for_each(terminal::say)?;
    if outputs.is_reordered {
        notes.push("The outputs were in another order, and were matched to the inputs by label".into());
    }

    let mut settings = Settings::default();
    (settings.structure, settings.basis, settings.noise_std) =
        (arguments.structure, arguments.basis, arguments.noise);
    settings.no_intercept = arguments.no_intercept;
    settings.prior = arguments.prior.clone().map(Into::into);
    if let Some(path) = &arguments.groups {
        let groups = files::read_groups(path, &inputs)?;
        let distinct = groups.iter().collect::<std::collections::HashSet<_>>().len();
        notes.push(format!("{}: {distinct} groups, each held out as a whole", path.display()));
        settings.groups = Some(groups);
    }
    let mut fit = terminal::with_progress("fitting", |progress| {
        settings.fit_with(&inputs.values, &outputs.values, progress)
    })?;
    (fit.model.input_grid, fit.model.output_grid) = (inputs.grid.clone(), outputs.grid.clone());
    (fit.model.input_names, fit.model.output_names) = (inputs.names.clone(), outputs.names.clone());
    notes.extend(fit.notes(|cell| match cell.side {
        Side::Inputs => place(cell, &inputs, options[0].columns == Some(true)),
        Side::Outputs => place(cell, &outputs, options[1].columns == Some(true)),
    }));
    notes[2..].iter().try_for_each(terminal::say)?;

    let summary = format!(
        "Held-out error: {} (plain ridge {}, the mean 1)",
        number(fit.assessment.error, 3),
        ridge_error(&fit.assessment)
    );
    let blend: Vec<String> = fit
        .model
        .blend()
        .iter()
        .filter(|(_, weight)| *weight > 0.005)
        .map(|(candidate, weight)| format!("{:.0}% {candidate}", 100.0 * weight))
        .collect();
    let page =
        report(&fit, &settings, [&inputs, &outputs], &notes).write("fit.md", &arguments.out, &sources)?;
    terminal::say(format!(
        "{summary}\nBlend: {}\nModel: {}\nReport: {}",
        blend.join(", "),
        arguments.out.join("model.npz").display(),
        page.display()
    ))
}

/// Where a cell is in its file. A function that was reordered is known only by its label.
fn place(cell: &BadCell, data: &Data, in_columns: bool) -> String {
    let name = match data.title(cell.row) {
        Some(label) if data.is_reordered => format!("`{label}`"),
        Some(label) => format!("{} (`{label}`)", cell.row + 1),
        None => (cell.row + 1).to_string(),
    };
    let (path, point) = (data.path.display(), cell.column);
    match data.values.shape()[1..] {
        [_, width] => {
            format!("{path}, image {name}, row {}, column {}", point / width + 1, point % width + 1)
        }
        [_, height, width] => {
            let [slice, row, column] =
                [point / width / height, point / width % height, point % width].map(|at| at + 1);
            format!("{path}, volume {name}, slice {slice}, row {row}, column {column}")
        }
        _ if in_columns => format!("{path}, row {}, column {name}", point + 1),
        _ => format!("{path}, row {name}, column {}", point + 1),
    }
}

/// Plain ridge's held-out error, in words.
fn ridge_error(assessment: &Assessment) -> String {
    let score = assessment.score(Candidate::RIDGE).filter(|score| score.failure.is_none());
    score.map_or("no result".into(), |score| number(score.error, 3))
}

fn report(fit: &Fit, settings: &Settings, [inputs, outputs]: [&Data; 2], notes: &[String]) -> Report {
    let (Fit { model, assessment }, mut report) = (fit, Report::default());
    let ((bytes, outlook), operator) = rayon::join(|| (model.to_npz(), model.outlook()), || model.figure());
    report.attach("model.npz", bytes);
    let name = |data: &Data| {
        let (file, name) = files::array_path(&data.path);
        let file = file.file_name().unwrap_or_default().display();
        name.map_or(file.to_string(), |name| format!("{file}:{name}"))
    };
    report.fact("files", [name(inputs), name(outputs)]);
    report.fact("notes", notes);
    report.fact("settings", settings);
    let is_fixed = [
        settings.structure.is_some(),
        settings.basis.is_some(),
        settings.prior.is_some(),
        settings.noise_std.is_some(),
    ];
    report.fact("is_fixed", is_fixed.contains(&true));
    report.fact("assessment", assessment);
    report.fact("ridge", ridge_error(assessment));
    report.fact("level", Assessment::LEVEL);
    report.fact(
        "best",
        assessment
            .scores
            .iter()
            .min_by(|a, b| a.error.total_cmp(&b.error))
            .map(|best| best.candidate.to_string()),
    );
    report.fact(
        "noise",
        json!({ "std": model.noise_std().pow2().mean().map(f64::sqrt), "floor": outlook[0].noise_floor }),
    );
    report.fact("input_points", model.input_shape().iter().product::<usize>());
    let unexcited = assessment.unexcited();
    report.fact(
        "unexcited",
        json!({
            "count": unexcited.len(),
            "of": assessment.input_spectrum.len(),
            "list": ranges(&unexcited),
            "share": Assessment::UNEXCITED,
        }),
    );

    report.table("candidates", &fit.table());
    report.data("candidates", fit.table());
    let gains = model.gains();
    report.fact(
        "diagonal",
        gains
            .as_ref()
            .map(|(candidate, _)| json!({ "name": candidate.to_string(), "basis": candidate.basis })),
    );
    if let Some((_, gains)) = gains.filter(|_| model.output_shape().len() == 1) {
        let rows = gains.iter().map(|gain| row![gain.frequency[0], gain.real, gain.imaginary, gain.sd]);
        report.data("gains", Table::new(&["frequency", "real", "imaginary", "sd"], rows));
    }
    report.figure("operator", operator);
    let titles: Option<Vec<String>> =
        (0..inputs.count()).map(|row| inputs.title(row).or_else(|| outputs.title(row))).collect();
    report.figure("held-out", fit.held_out_figure(titles.as_deref()));
    report.figure("excitation", fit.excitation_figure());
    report.figure("outlook", Forecast::figure(&outlook));
    report.data("outlook", Forecast::table(&outlook));
    report.fact("doubled", outlook[1]);
    report.fact("now", outlook[0]);
    report
}

/// Whole numbers as a short list of ranges, such as "0, 5 to 9".
fn ranges(values: &[f64]) -> String {
    let runs: Vec<&[f64]> = values.chunk_by(|a, b| b - a == 1.0).collect();
    let shown = runs.iter().take(8).map(|run| {
        if run.len() == 1 { run[0].to_string() } else { format!("{} to {}", run[0], run[run.len() - 1]) }
    });
    shown.chain((runs.len() > 8).then(|| "and more".into())).collect::<Vec<_>>().join(", ")
}
