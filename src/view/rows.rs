//! The tables of curves. A single study is a sweep over no names, and has the same ones.

use super::{Cell, Table, number};
use crate::row;
use crate::study::{Curve, Outcome, Point};

pub(super) const RATE_COLUMNS: [&str; 4] = ["theory", "expected", "Monte Carlo", "over N"];

pub(super) fn rate_cells(curve: &Curve) -> Vec<Cell> {
    let theory = curve.theory.as_ref().map_or("none".into(), ToString::to_string);
    let window = curve
        .expected_slope
        .or(curve.sampled_slope)
        .map(|slope| format!("{} to {}", size(slope.window.0), size(slope.window.1)));
    let [expected, sampled] =
        [curve.expected_slope, curve.sampled_slope].map(|slope| slope.map(|slope| slope.to_string()));
    row![theory, expected, sampled, window]
}

pub(super) fn size(n: f64) -> String {
    if n >= 1e5 && n.log2().fract() == 0.0 { super::power(2, n.log2() as i32) } else { n.to_string() }
}

/// Studies with the values of their swept names.
pub(super) struct Rows<'a>(pub &'a [String], pub Vec<(&'a [f64], &'a Outcome)>);

impl Rows<'_> {
    /// A table whose rows start with the swept values and the curve's name, and end with its `cells`.
    pub fn table(
        &self,
        by_estimator: bool,
        columns: &[&str],
        cells: impl Fn(&Outcome, &Curve) -> Vec<Vec<Cell>>,
    ) -> Table {
        let by_estimator =
            by_estimator || self.1.iter().any(|(_, outcome)| !outcome.study.estimators.is_empty());
        let keys =
            self.0.iter().map(String::as_str).chain(by_estimator.then_some("estimator")).chain(["test"]);
        let mut table = Table::new(&Vec::from_iter(keys.chain(columns.iter().copied())), []);
        for &(values, outcome) in &self.1 {
            for curve in outcome.all_curves() {
                let mut start = Vec::from_iter(values.iter().map(|&value| Cell::from(value)));
                start.extend(by_estimator.then(|| curve.estimator.to_string().into()));
                start.push((*curve.name).into());
                table
                    .rows
                    .extend(cells(outcome, curve).into_iter().map(|rest| [start.clone(), rest].concat()));
            }
        }
        table
    }

    /// For people. A swept value keeps the digits that tell it from its neighbours.
    pub fn rates(&self) -> Table {
        let mut table = self.table(false, &RATE_COLUMNS, |_, curve| vec![rate_cells(curve)]);
        for cell in table.rows.iter_mut().flat_map(|row| &mut row[..self.0.len()]) {
            if let Cell::Number(value) = *cell {
                *cell = number(value, 8).into();
            }
        }
        table
    }

    pub fn points(&self, with_settings: bool) -> Table {
        let last = if with_settings { "setting" } else { "replicates" };
        self.table(false, &["n", "expected", "mean", "sd", last], |outcome, curve| {
            let named = |(name, value): (&&str, &f64)| {
                format!(
                    "{} {}",
                    name.replace('_', " "),
                    number(*value, if value.fract() == 0.0 { 5 } else { 3 })
                )
            };
            let cells = |point: &Point| {
                let last = match with_settings {
                    true => Cell::from(Vec::from_iter(point.setting.iter().map(named)).join(", ")),
                    false => Cell::from(outcome.study.replicates as u64),
                };
                row![
                    point.n,
                    point.expected,
                    point.sampled.map(|s| s.mean),
                    point.sampled.and_then(|s| s.sd),
                    last
                ]
            };
            curve.points.iter().map(cells).collect()
        })
    }
}
