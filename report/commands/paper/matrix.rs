//! Section 4.2: the nondiagonal estimator, Figure 5, and the control that explains its rates.

use crate::matrix::TRUSTED_FROM;
use crate::numerics::Progress;
use crate::report::page::Report;
use crate::study::paper::{self, RateAtShift, SHIFTS, TESTS, Truth, beyond};
use crate::study::{Outcome, Point};
use crate::view::paper as figures;
use crate::view::{Cell, Figure, Table, learning_curves, number};
use crate::{Result, row, stream};
use serde_json::json;

pub const STEPS: usize = 3 * SHIFTS.len() + 3;
const NAMES: [&str; 3] = ["Elliptic", "Identity", "Inverse elliptic"];
/// The heat maps show this corner of one exact fit with these modes and pairs.
const MAP: (usize, usize, u64) = (64, 512, 1024);

pub const POINT_COLUMNS: [&str; 8] =
    ["operator", "z", "alpha_test", "n", "expected", "mean", "sd", "replicates"];

pub fn point_row(operator: &str, shift: f64, test: usize, point: &Point) -> Vec<Cell> {
    let (sampled, replicates) = (point.sampled, point.sampled.map_or(0, |sampled| sampled.count as u64));
    row![
        operator,
        shift,
        TESTS[test].1,
        point.n,
        point.expected,
        sampled.map(|s| s.mean),
        sampled.and_then(|s| s.sd),
        replicates
    ]
}

pub fn add(report: &mut Report, seed: u64, progress: &Progress) -> Result<()> {
    let usual = Truth::ALL.into_iter().flat_map(|truth| SHIFTS.map(|shift| (truth, shift)));
    let run = |(index, (truth, shift)): (usize, (Truth, f64))| {
        let study = truth.matrix_study(shift).seed(seed.wrapping_mul(9).wrapping_add(index as u64));
        // Under the rough prior every input mode is active in some row, and sampling would take minutes.
        let sampled = SHIFTS[1..].contains(&shift);
        let outcome = if sampled { study } else { study.replicates(0) }.run()?;
        progress.advance();
        Ok((truth, shift, outcome))
    };
    let cases = usual.enumerate().map(run).collect::<Result<Vec<_>>>()?;
    curves(report, &cases);
    against_shift(report, seed)?;
    progress.advance();
    super::add_family(report, "control", "The identity: two bases, two priors", &beyond::output_bases()?);
    progress.advance();

    let problem = Truth::Unbounded.matrix_study(0.0).modes(MAP.1).matrix()?;
    let posterior = problem.posterior(&problem.observe(MAP.2, &mut stream(seed))?)?;
    report.figure("matrices", figures::matrices(&problem, posterior.mean(), MAP.0));
    report.fact("map", json!({ "corner": MAP.0, "modes": MAP.1, "n": MAP.2 }));
    progress.advance();
    Ok(())
}

/// The slope between the last three sample sizes.
fn final_rate(outcome: &Outcome, test: usize) -> f64 {
    let points = outcome.curves[test].expected();
    crate::numerics::Slope::of_exact(&points[points.len() - 3..]).map_or(f64::NAN, |slope| slope.rate)
}

fn curves(report: &mut Report, cases: &[(Truth, f64, Outcome)]) {
    let panels = cases.iter().map(|(truth, shift, outcome)| {
        learning_curves(&format!("{}, z = {}", NAMES[*truth as usize], number(*shift, 3)), &outcome.curves)
    });
    report.figure("matrix-curves", Figure::new(panels));
    let points = || {
        cases.iter().flat_map(|case| {
            (0..TESTS.len())
                .flat_map(move |test| case.2.curves[test].points.iter().map(move |point| (case, test, point)))
        })
    };
    report.data(
        "matrix_curves",
        Table::new(
            &POINT_COLUMNS,
            points()
                .map(|((truth, shift, _), test, point)| point_row(truth.matrix_name(), *shift, test, point)),
        ),
    );

    let theory =
        |truth: Truth, shift| truth.exponents(shift).theorem_3_5().map_or(f64::NAN, |rate| rate.exponent);
    let rows = cases.iter().map(|(truth, shift, outcome)| {
        let curve = &outcome.curves[0];
        let [theory, predicted, last] =
            [theory(*truth, *shift), curve.rate(), final_rate(outcome, 0)].map(|rate| format!("{rate:.3}"));
        row![
            NAMES[*truth as usize],
            *shift,
            theory,
            predicted,
            curve.sampled_slope.map(|slope| slope.to_string()),
            last
        ]
    });
    report.table(
        "matrix",
        &Table::new(
            &["operator", "z", "diagonal theory", "predicted", "Monte Carlo", "predicted, at the end"],
            rows,
        ),
    );

    let miss = |first: u64| {
        let misses = points()
            .filter(|(.., point)| point.n >= first)
            .filter_map(|(.., point)| Some((point.sampled?.mean / point.expected? - 1.0).abs()));
        misses.fold(0.0, f64::max)
    };
    let matching = [1, 4, 7].map(|index| &cases[index].2);
    let ordered = |outcome: &Outcome| {
        [1, 0, 2].map(|test| outcome.curves[test].expected().last().map(|point| -point.1)).is_sorted()
    };
    let truncated = |(truth, shift, outcome): &(Truth, f64, Outcome)| {
        let cause = outcome.warnings.first()?.split(". ").next()?;
        Some(format!("{}, z = {}: {cause}", NAMES[*truth as usize], number(*shift, 3)))
    };
    report.fact("matrix", json!({
        "study": matching[0].study, "trusted_from": TRUSTED_FROM, "miss": miss(TRUSTED_FROM), "miss_everywhere": miss(0),
        "final": matching.map(|outcome| final_rate(outcome, 0)),
        "theory": Truth::ALL.map(|truth| theory(truth, 0.0)),
        "slower": Truth::ALL.iter().zip(matching).all(|(truth, outcome)| final_rate(outcome, 0) < theory(*truth, 0.0)),
        "operators_ordered": matching.map(|outcome| final_rate(outcome, 0)).is_sorted(),
        "tests_ordered": cases.iter().all(|case| ordered(&case.2)),
        "truncated": cases.iter().filter_map(truncated).collect::<Vec<_>>(),
    }));
}

/// Figure 5.
fn against_shift(report: &mut Report, seed: u64) -> Result<()> {
    let sweeps = paper::figure_5(seed)?;
    report.figure("matrix-rates", figures::sweeps(&sweeps));
    report.data("matrix_sweeps", super::sweep_table(&sweeps));
    let [quiet, loud] = &sweeps;
    let ends = |rates: &[RateAtShift]| {
        [&rates[0], &rates[rates.len() - 1]]
            .map(|rate| json!({ "shift": rate.shift, "rate": rate.of_mean.rate }))
    };
    let quiet_gap = quiet.gap.iter().map(|rate| (rate.of_mean.rate - 0.5).abs()).fold(0.0, f64::max);
    report.fact(
        "matrix_sweeps",
        json!({
            "noise": [quiet.noise_std, loud.noise_std],
                "quiet_risk": ends(&quiet.excess_risk), "loud_risk": ends(&loud.excess_risk),
                "quiet_gap": quiet_gap, "loud_gap": ends(&loud.gap),
        }),
    );
    Ok(())
}
