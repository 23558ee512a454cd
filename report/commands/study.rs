//! `oplearn study`.

use crate::page::{self, Report};
use crate::{arguments, terminal};
use oplearn::files::StudyFile;
use oplearn::study::{Method, Outcome};
use oplearn::view::{Table, number};
use oplearn::{Result, row};

pub fn run(arguments: &arguments::Study) -> Result<()> {
    let file = StudyFile::read(&arguments.study)?;
    file.notes.iter().try_for_each(terminal::say)?;
    page::check(&arguments.out, &file.sources)?;
    let study = file.study.seed(arguments.seed.unwrap_or(file.study.seed));
    let outcome = terminal::with_progress("sampling", |progress| study.run_with(progress))
        .map_err(|error| file.locate(error))?;
    let page = report(&outcome).write("study.md", &arguments.out, &file.sources)?;
    terminal::warn(&outcome.warnings);
    terminal::say(format!(
        "Rate exponents with {} modes; the expected error is {}.\n{}Report: {}",
        outcome.modes,
        outcome.method,
        outcome.table(),
        page.display()
    ))
}

fn report(outcome: &Outcome) -> Report {
    let (study, mut report) = (&outcome.study, Report::default());
    report.fact(
        "title",
        study.title.as_deref().filter(|title| !title.trim().is_empty()).unwrap_or("A learning curve"),
    );
    report.fact("seed", study.seed);
    report.fact("outcome", outcome);
    let no_rate =
        |curve: &oplearn::study::Curve| Some(format!("{}: {}", curve.name, curve.theory.as_ref().err()?));
    report.fact("without_rate", outcome.curves.iter().filter_map(no_rate).collect::<Vec<_>>());
    report.fact(
        "deviation",
        outcome.curves.iter().filter_map(|curve| curve.largest_deviation(0)).reduce(f64::max),
    );
    let last = &outcome.curves[0].points[outcome.curves[0].points.len() - 1];
    let error = last.expected.or(last.sampled.map(|sampled| sampled.mean));
    report.fact("last", serde_json::json!({ "n": last.n, "error": error }));
    report.figure(
        "curves",
        if outcome.method == Method::Exact {
            outcome.figure().beside(outcome.parts_figure())
        } else {
            outcome.figure()
        },
    );
    report.table("rates", &outcome.table());
    report.table("curve", &outcome.points_table());
    report.data("curve", outcome.points_table());

    let modes = match (study.modes, outcome.modes == outcome.input_modes) {
        (_, false) => format!("{} × {}", outcome.modes, outcome.input_modes),
        (Some(modes), _) => format!("{modes}, as stated"),
        (None, _) => outcome.modes.to_string(),
    };
    let basis =
        if study.commuting { "" } else { "; in sines, while the operator is diagonal in Volterra cosines" };
    let colour = study.noise_colour.as_ref().map_or("white".into(), |colour| format!("variances {colour}"));
    let decay = if study.noise_decay > 0.0 {
        format!(", shrinking as N^−{}", study.noise_decay)
    } else {
        String::new()
    };
    let settings = [
        row!["operator", study.operator.to_string()],
        row!["prior variances", study.prior.to_string()],
        row!["training inputs", format!("{}; variances {}{basis}", study.law, study.inputs)],
        row!["noise", format!("γ = {}{decay}; {colour}", number(study.noise_std, 6))],
        row!["modes", modes],
    ];
    let tests = study
        .tests
        .iter()
        .map(|test| row![format!("test: {}", test.name), format!("variances {}", test.variances)]);
    report.table("settings", &Table::new(&["setting", "value"], settings.into_iter().chain(tests)));
    report
}
