//! Section 4.1: Tables 1 and 2, and Figures 1 to 4.

use crate::numerics::{Progress, Summary};
use crate::report::page::Report;
use crate::study::paper::{self, SHIFTS, SWEEP_WINDOW, TESTS, Truth};
use crate::study::{Curve, Outcome};
use crate::view::paper::{self as figures, symbol};
use crate::view::{Figure, Table, learning_curves, power};
use crate::{Result, row};
use serde_json::json;

pub const STEPS: usize = 3;
const PRIORS: [&str; 3] = ["rough", "matching", "smooth"];
/// Slopes within this of the published ones agree with them.
const AGREEMENT: f64 = 0.01;

/// One of the 27 rates.
struct Cell<'a> {
    truth: Truth,
    prior: usize,
    test: usize,
    curve: &'a Curve,
}

impl Cell<'_> {
    fn theory(&self) -> f64 {
        self.curve.theory.as_ref().map_or(f64::NAN, |rate| rate.exponent)
    }

    fn published(&self) -> f64 {
        self.truth.published()[self.prior][self.test]
    }
}

pub fn add(report: &mut Report, seed: u64, progress: &Progress) -> Result<()> {
    report.figure("principles", figures::principles());
    overlap(report)?;
    progress.advance();
    let cases = Truth::ALL.into_iter().flat_map(|truth| SHIFTS.map(|shift| truth.study(shift)));
    let outcomes = cases
        .zip(0..)
        .map(|(study, index)| study.seed(seed.wrapping_mul(9).wrapping_add(index)).run())
        .collect::<Result<Vec<_>>>()?;
    rates(report, &outcomes);
    curves(report, &outcomes);
    progress.advance();
    sweeps(report, seed, progress)
}

fn overlap(report: &mut Report) -> Result<()> {
    let cases = paper::cosine_variances(&paper::OVERLAP_EXPONENTS)?;
    report.figure("overlap", figures::overlap(&cases, &[0.75, 1.5, 2.0, 3.0, 4.5]));
    let gap =
        cases.iter().map(|case| (case.decay.rate / 2.0 - case.exponent.min(2.0)).abs()).fold(0.0, f64::max);
    let [first, last, terms] = [
        cases[0].decay.window.0,
        cases[0].decay.window.1,
        cases[0].variances[cases[0].variances.len() - 1].0,
    ]
    .map(|j| power(2, j.log2() as i32));
    report.fact("overlap", json!({ "gap": gap, "first": first, "last": last, "terms": terms }));
    let rows = cases
        .iter()
        .flat_map(|case| case.variances.iter().map(|&(j, variance)| row![case.exponent, j, variance]));
    report.data("overlap", Table::new(&["alpha_tilde", "j", "variance"], rows));
    Ok(())
}

fn rates(report: &mut Report, outcomes: &[Outcome]) {
    let cell = |index: usize| Cell {
        truth: Truth::ALL[index / 9],
        prior: index / 3 % 3,
        test: index % 3,
        curve: &outcomes[index / 3].curves[index % 3],
    };
    let cells: Vec<Cell> = (0..27).map(cell).collect();
    let rows = cells.iter().map(|cell| {
        let sampled = cell.curve.sampled_slope;
        let (shift, test) = (SHIFTS[cell.prior], TESTS[cell.test].1);
        row![
            cell.truth.name(),
            shift,
            test,
            cell.theory(),
            cell.curve.rate(),
            sampled.map(|s| s.rate),
            sampled.map(|s| s.standard_error),
            cell.published()
        ]
    });
    report.data(
        "rates",
        Table::new(
            &["operator", "z", "alpha_test", "theory", "exact", "monte_carlo", "monte_carlo_se", "published"],
            rows,
        ),
    );
    let points = cells.iter().flat_map(|cell| {
        cell.curve.points.iter().map(move |point| {
            super::matrix::point_row(cell.truth.name(), SHIFTS[cell.prior], cell.test, point)
        })
    });
    report.data("diagonal_curves", Table::new(&super::matrix::POINT_COLUMNS, points));

    for (test, (name, _)) in TESTS.iter().enumerate() {
        let rows = cells.iter().filter(|cell| cell.test == test).map(|cell| {
            let [theory, exact, published] =
                [cell.theory(), cell.curve.rate(), cell.published()].map(|rate| format!("{rate:.3}"));
            row![
                symbol(cell.truth),
                PRIORS[cell.prior],
                theory,
                exact,
                cell.curve.sampled_slope.map(|slope| slope.to_string()),
                published
            ]
        });
        report.table(
            name,
            &Table::new(&["operator", "prior", "theory", "exact", "Monte Carlo", "published"], rows),
        );
    }
    let largest =
        |distance: &dyn Fn(&Cell) -> f64| cells.iter().map(|cell| distance(cell).abs()).fold(0.0, f64::max);
    let (first, last) = cells[0].curve.expected_slope.map_or((0.0, 0.0), |slope| slope.window);
    let deviation = largest(&|cell| {
        cell.curve.sampled_slope.map_or(0.0, |slope| (slope.rate - cell.curve.rate()) / slope.standard_error)
    });
    report.fact("diagonal", json!({
        "count": cells.len(),
        "agreeing": cells.iter().filter(|cell| (cell.curve.rate() - cell.published()).abs() <= AGREEMENT).count(),
        "agreement": AGREEMENT,
        "from_published": largest(&|cell| cell.curve.rate() - cell.published()),
        "from_theory": largest(&|cell| cell.curve.rate() - cell.theory()),
        "deviation": deviation,
        "matching": ([1, 4, 7].map(|index| outcomes[index].curves[0].rate())),
        "first": first, "last": last, "shift": SHIFTS[2], "tests": TESTS.map(|test| test.1),
        "studies": outcomes.iter().map(|outcome| &outcome.study).collect::<Vec<_>>(),
    }));
}

/// Figure 3. Its first panel scales each curve to start at 1, so that only the slopes differ.
fn curves(report: &mut Report, outcomes: &[Outcome]) {
    let smooth = Truth::ALL.map(|truth| {
        let mut curve =
            Curve { name: symbol(truth).into(), ..outcomes[3 * truth as usize + 2].curves[0].clone() };
        let start = curve.points[0].expected.unwrap_or(1.0);
        for point in &mut curve.points {
            point.expected = point.expected.map(|error| error / start);
            point.sampled = point.sampled.map(|own| Summary {
                mean: own.mean / start,
                sd: own.sd.map(|sd| sd / start),
                ..own
            });
        }
        curve
    });
    let mut first = learning_curves("(a) Smooth prior, three operators", &smooth);
    first.y.label = "error, rescaled to start at 1".into();
    let shifted = Truth::ALL.map(|truth| {
        let title = format!("({}) {}, three test measures", ["b", "c", "d"][truth as usize], symbol(truth));
        learning_curves(&title, &outcomes[3 * truth as usize + 1].curves)
    });
    report.figure("curves", Figure::new(std::iter::once(first).chain(shifted)));
}

fn sweeps(report: &mut Report, seed: u64, progress: &Progress) -> Result<()> {
    let sweeps = paper::figure_4(seed)?;
    progress.advance();
    report.figure("sweeps", figures::sweeps(&sweeps));
    report.data("sweeps", super::sweep_table(&sweeps));
    let [quiet, loud] = &sweeps;
    let largest = |distances: &mut dyn Iterator<Item = f64>| distances.map(f64::abs).fold(0.0, f64::max);
    let top = &loud.excess_risk[loud.excess_risk.len() - 1];
    report.fact("sweeps", json!({
        "noise": [quiet.noise_std, loud.noise_std], "replicates": top.replicates.count, "modes": paper::SWEEP_MODES,
        "first": power(2, *SWEEP_WINDOW.start() as i32), "last": power(2, *SWEEP_WINDOW.end() as i32),
        "quiet_risk": largest(&mut quiet.excess_risk.iter().map(|r| r.of_mean.rate - r.theory)),
        "quiet_gap": largest(&mut quiet.gap.iter().map(|r| r.of_mean.rate - 0.5)),
        "loud_top": { "shift": top.shift, "rate": top.of_mean.rate, "theory": top.theory },
        "rough": {
            "shift": quiet.gap[0].shift,
            "quiet": quiet.gap[0].of_mean.rate,
            "loud": loud.gap[0].of_mean.rate,
            "theory": loud.gap[0].theory,
        },
    }));
    Ok(())
}
