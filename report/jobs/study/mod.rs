//! The run of a study file, and what is said of it.

mod notes;

pub use notes::warnings;

use crate::files::StudyFile;
use crate::numerics::Progress;
use crate::report::page::{Pages, Report};
use crate::study::{Curve, Method, Outcome, Swept, assignment};
use crate::view::{Table, number};
use crate::{Estimator, Result, row};
use notes::no_rate;
use serde_json::json;

/// A summary has no more remarks than this, and leaves the rest to the report.
const REMARKS: usize = 6;

/// A `seed` takes the place of the file's.
pub fn run(file: &StudyFile, seed: Option<u64>, progress: &Progress) -> Result<Swept> {
    let sweep = seed.map_or(file.sweep.clone(), |seed| file.sweep.seed(seed));
    sweep.run_with(progress).map_err(|error| file.locate(error))
}

/// The rates, and the first remarks on them.
pub fn summary(swept: &Swept) -> String {
    let mut remarks =
        notes::of_curves(swept, |curve| curve.remarks.iter().cloned().chain(no_rate(curve)).collect());
    if remarks.len() > REMARKS {
        remarks
            .splice(REMARKS - 1.., [format!("The report has {} more remarks.", remarks.len() + 1 - REMARKS)]);
    }
    let first = &swept.members[0].outcome;
    let is_comparison = swept.names.is_empty() && first.study.estimators.len() > 1;
    format!(
        "{}Rate exponents with {} modes; the expected error is {}.\n{}{}",
        if is_comparison { format!("{}\n", first.comparison()) } else { String::new() },
        range(swept, |outcome| outcome.modes),
        first.method,
        swept.table(),
        String::from_iter(remarks.iter().map(|remark| format!("- {remark}\n"))),
    )
}

/// The least and the greatest of a count over the sweep.
fn range(swept: &Swept, count: fn(&Outcome) -> usize) -> String {
    let counts = || swept.members.iter().map(|member| count(&member.outcome));
    let (least, most) = (counts().min().unwrap_or(0), counts().max().unwrap_or(0));
    if least == most { least.to_string() } else { format!("{least} to {most}") }
}

pub fn pages(swept: &Swept) -> Pages {
    let (outcome, mut report) = (&swept.members[0].outcome, Report::default());
    let (study, curves) =
        (&outcome.study, || swept.members.iter().flat_map(|member| member.outcome.all_curves()));
    report.fact(
        "title",
        study.title.as_deref().filter(|title| !title.trim().is_empty()).unwrap_or("A learning curve"),
    );
    report.fact("seed", study.seed);
    // Least squares on few pairs has no variance, so its sampled mean has no standard error to stray by.
    let exact = curves().filter(|curve| curve.method == Method::Exact);
    let from = |curve: &Curve| if curve.estimator == Estimator::Posterior { 0 } else { 5 };
    report.fact("deviation", exact.filter_map(|curve| curve.largest_deviation(from(curve))).reduce(f64::max));
    // The largest of n normal distances passes √(2 ln 100n) in one report of several hundred.
    let points: usize = curves().map(|curve| curve.points.len()).sum();
    report.view("deviation_limit", (2.0 * (100.0 * points as f64).ln()).sqrt().max(4.0));
    report.view("warnings", warnings(swept));
    report.view(
        "grounds",
        notes::of_curves(swept, |curve| {
            curve.grounds.iter().map(ToString::to_string).chain(no_rate(curve)).collect()
        }),
    );
    report.view("remarks", notes::of_curves(swept, |curve| curve.remarks.clone()));
    report.view("swept", &swept.names);
    report.view("first", json!({
        "values": assignment(&swept.names, &swept.members[0].values), "label": outcome.label(&outcome.curves[0]),
        "method": outcome.method, "sampling": outcome.sampling, "study": study, "is_matrix": study.operator.is_matrix(),
        "has_parts": outcome.curves[0].points[0].parts.is_some(),
    }));
    if swept.names.is_empty() {
        single(&mut report, outcome);
    } else {
        report.fact("sweep", swept);
        report.figure("rates", swept.figure());
        report.figure("errors", swept.error_figure());
        report.figure("curves", swept.curves_figure());
    }
    report.table("rates", &swept.table());
    report.data("rates", swept.rate_numbers());
    report.data("curve", swept.points_table());
    report.table("settings", &settings(outcome));
    report.pages("study.md")
}

/// The facts of a study that sweeps nothing.
fn single(report: &mut Report, outcome: &Outcome) {
    report.fact("outcome", outcome);
    let reason = |curve: &Curve| Some(format!("{}: {}", outcome.label(curve), curve.theory.as_ref().err()?));
    report.fact("without_rate", Vec::from_iter(outcome.all_curves().filter_map(reason)));
    let last = outcome.curves[0].points.last().expect("at least one sample size");
    report.fact("last", json!({ "n": last.n, "error": last.error() }));
    let figure = outcome.figure();
    report
        .figure("curves", if last.parts.is_some() { figure.beside(outcome.parts_figure()) } else { figure });
    report.table("curve", &outcome.points_table());
    if outcome.study.estimators.len() > 1 {
        report.table("comparison", &outcome.comparison());
    }
}

fn settings(outcome: &Outcome) -> Table {
    let study = &outcome.study;
    let modes = match (study.modes, outcome.modes == outcome.input_modes) {
        (_, false) => format!("{} × {}", outcome.modes, outcome.input_modes),
        (Some(modes), _) if study.modes_growth > 0.0 => {
            format!("growing as N^{} up to {modes}", number(study.modes_growth, 4))
        }
        (Some(modes), _) => format!("{modes}, as stated"),
        (None, _) => outcome.modes.to_string(),
    };
    let inputs = match (&study.optimal_for, study.commuting) {
        (Some(test), _) => format!("the best for “{test}”, with the power of {}", study.inputs),
        (None, true) => format!("variances {}", study.inputs),
        (None, false) => format!(
            "variances {}; in sines, while the operator is diagonal in Volterra cosines",
            study.inputs
        ),
    };
    let colour = study.noise_colour.as_ref().map_or("white".into(), |colour| format!("variances {colour}"));
    let decay = if study.noise_decay > 0.0 {
        format!(", shrinking as N^−{}", study.noise_decay)
    } else {
        String::new()
    };
    let settings = [
        row!["operator", study.operator.to_string()],
        row!["prior variances", study.prior.to_string()],
        row!["training inputs", format!("{}; {inputs}", study.law)],
        row!["noise", format!("γ = {}{decay}; {colour}", number(study.noise_std, 6))],
        row!["modes", modes],
    ];
    let tests = study
        .tests
        .iter()
        .map(|test| row![format!("test: {}", test.name), format!("variances {}", test.variances)]);
    Table::new(&["setting", "value"], settings.into_iter().chain(tests))
}
