//! `oplearn paper`. Each module fills the part of the report whose template has its name.

mod beyond;
mod diagonal;
mod matrix;
mod theory;

use crate::Result;
use crate::numerics::Progress;
use crate::report::page::{self, Report};
use crate::report::{arguments, terminal};
use crate::row;
use crate::study::Family;
use crate::study::paper::{RateAtShift, RatesByShift};
use crate::view::Table;
use serde_json::json;

/// A part of the report, and the number of steps by which it advances the progress bar.
type Part = (fn(&mut Report, u64, &Progress) -> Result<()>, usize);

const PARTS: [Part; 4] = [
    (diagonal::add, diagonal::STEPS),
    (matrix::add, matrix::STEPS),
    (theory::add, theory::STEPS),
    (beyond::add, beyond::STEPS),
];

pub fn run(arguments: &arguments::Paper) -> Result<()> {
    page::check(&arguments.out, &[])?;
    let mut report = Report::default();
    report.fact("seed", arguments.seed);
    terminal::with_progress("recomputing the paper", |progress| {
        PARTS.iter().for_each(|(_, steps)| progress.expect(*steps));
        PARTS.iter().try_for_each(|(add, _)| add(&mut report, arguments.seed, progress))
    })?;
    terminal::say(format!("Report: {}", report.pages("paper.md").write(&arguments.out, &[])?.display()))
}

/// Adds a family's figure, its table of rates and its numbers under one name. The facts are each variant's
/// `rates`, the largest `gap` between one of them and the theory, and the `studies` as they were run.
fn add_family(report: &mut Report, name: &str, title: &str, family: &Family) {
    let curves = family.curves();
    let gaps =
        curves.iter().filter_map(|curve| Some((curve.rate() - curve.theory.as_ref().ok()?.exponent).abs()));
    let studies: Vec<_> = family
        .members
        .iter()
        .map(|(name, outcome)| json!({ "name": name, "modes": outcome.modes, "settings": outcome.study }))
        .collect();
    let rates: Vec<f64> = curves.iter().map(|curve| curve.rate()).collect();
    report.fact(name, json!({ "rates": rates, "gap": gaps.fold(0.0, f64::max), "studies": studies }));
    report.figure(name, crate::view::learning_curves(title, &curves));
    report.table(name, &family.table());
    let points = curves.iter().flat_map(|curve| {
        curve.points.iter().map(|p| {
            row![&*curve.name, p.n, p.expected, p.sampled.map(|s| s.mean), p.sampled.and_then(|s| s.sd)]
        })
    });
    report.data(name, Table::new(&["variant", "n", "expected", "mean", "sd"], points));
}

/// The numbers of Figure 4 or 5.
fn sweep_table(sweeps: &[RatesByShift]) -> Table {
    let columns = [
        "quantity",
        "noise_std",
        "z",
        "theory",
        "slope_of_mean",
        "slope_of_mean_se",
        "mean_slope",
        "sd_of_slopes",
    ];
    let mut table = Table::new(&columns, []);
    for sweep in sweeps {
        for (quantity, rates) in [("excess-risk", &sweep.excess_risk), ("gap", &sweep.gap)] {
            table.rows.extend(rates.iter().map(|RateAtShift { shift, theory, of_mean, replicates }| {
                row![
                    quantity,
                    sweep.noise_std,
                    *shift,
                    *theory,
                    of_mean.rate,
                    of_mean.standard_error,
                    replicates.mean,
                    replicates.sd
                ]
            }));
        }
    }
    table
}
