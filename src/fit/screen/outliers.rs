//! Values that stand out from the other values of the same side.

use crate::space::Functions;
use ndarray::{ArcArray2, Array1, Array2, ArrayView1, Axis, Zip, s};
use rayon::prelude::*;
use std::collections::BTreeSet;

/// No value within this many standard deviations is bad. It would add less than 64 squares to the noise.
pub(in crate::fit) const FAR: f64 = 8.0;
/// Bad values are this many times as far out as any other. A heavy tail has no such break.
pub(in crate::fit) const BREAK: f64 = 2.5;
/// More than this share of the values are the nature of the data.
const MOST: f64 = 0.1;

/// Whether cells in these `rows` are a trait of the functions: more than two have them, and more than a quarter.
pub(in crate::fit) fn are_common(rows: impl Iterator<Item = usize>, count: usize) -> bool {
    BTreeSet::from_iter(rows).len() > 2.max(count / 4)
}

/// The cells that are far from their column's median, or from all their neighbours.
pub(in crate::fit) fn stand_out(Functions { domain, values, .. }: &Functions) -> BTreeSet<(usize, usize)> {
    // A median and a spread need no more rows than this.
    let some = values.slice(s![..;values.nrows().div_ceil(500), ..]);
    let centre = some.map_axis(Axis(0), |column| order_statistic(column, 0.5));
    let (deviations, neighbours) = (&some - &centre, domain.neighbours());
    let spread = spreads(&deviations);
    let step = |row: ArrayView1<f64>, a: usize, b: usize| {
        (row[a] - centre[a]) / spread[a] - (row[b] - centre[b]) / spread[b]
    };
    let usual_step = spreads(&Array2::from_shape_fn(some.dim(), |(row, point)| {
        neighbours[point]
            .iter()
            .fold(f64::NAN, |most, &other| step(some.row(row), point, other).abs().max(most))
    }));
    let size = |row: ArrayView1<f64>, point: usize| {
        let own = (row[point] - centre[point]) / spread[point];
        // A spike rises above every neighbour, or falls below them all. One that is far out itself is no witness.
        let steps = neighbours[point].iter().map(|&other| step(row, point, other));
        let steps = steps.filter(|step| (own - step).abs() < FAR);
        let (least, most) =
            steps.fold((f64::NAN, f64::NAN), |(least, most), step| (step.min(least), step.max(most)));
        (least.max(-most) / usual_step[point]).max(own.abs())
    };
    let of_row = |(at, row)| {
        let sizes = (0..centre.len()).map(move |point| (size(row, point), (at, point)));
        sizes.filter(|(size, _)| *size > FAR / BREAK)
    };
    let mut far: Vec<_> = values.outer_iter().into_par_iter().enumerate().flat_map_iter(of_row).collect();
    // A code for a missing value may be in every function, but it is always the same. Bumps and bursts are not.
    far.sort_by(|a, b| values[a.1].total_cmp(&values[b.1]));
    let uncoded = far.chunk_by(|a, b| values[a.1] == values[b.1]).filter(|same| same.len() <= 2).flatten();
    if are_common(uncoded.filter(|(size, _)| *size > FAR).map(|(_, cell)| cell.0), values.nrows()) {
        far.clear();
    }
    let mut cells: BTreeSet<_> =
        past_the_break(far, values.len() as f64).chain(farthest(values, &centre)).collect();
    // A column with two values that both recur is a switch.
    let is_switch = |&column: &usize| {
        let mut others =
            values.column(column).into_iter().filter(|&&value| !value.is_nan() && value != centre[column]);
        others
            .next()
            .is_some_and(|first| others.clone().next().is_some() && others.all(|value| value == first))
    };
    let switches = BTreeSet::from_iter(
        BTreeSet::from_iter(cells.iter().map(|cell| cell.1)).into_iter().filter(is_switch),
    );
    cells.retain(|cell| !switches.contains(&cell.1));
    cells
}

/// The cells that hold the value farthest from its column's median, if no other value comes near. This needs no spread.
fn farthest(values: &ArcArray2<f64>, centre: &Array1<f64>) -> Vec<(usize, usize)> {
    let farthest_but = |skipped: f64| {
        let farther = |best: (f64, f64), &value: &f64, centre: &f64| {
            if value != skipped && (value - centre).abs() > best.0 {
                ((value - centre).abs(), value)
            } else {
                best
            }
        };
        Zip::from(values).and_broadcast(centre).fold((0.0, f64::NAN), farther)
    };
    let (first, value) = farthest_but(f64::NAN);
    let second = farthest_but(value).0;
    if second == 0.0 || first <= FAR * second {
        return Vec::new();
    }
    let cells: Vec<_> =
        values.indexed_iter().filter(|(_, own)| **own == value).map(|(cell, _)| cell).collect();
    if cells.len() as f64 <= MOST * values.len() as f64 { cells } else { Vec::new() }
}

/// A standard deviation for each column that a fifth of its values cannot move. Among few rows some columns look quiet
/// by chance, so none is taken to be quieter than the middle of its five neighbours.
fn spreads(deviations: &Array2<f64>) -> Array1<f64> {
    let own = deviations.abs().map_axis(Axis(0), |column| order_statistic(column, 0.75) / 1.15);
    let nearby =
        |point: usize| order_statistic(own.slice(s![point.saturating_sub(2)..own.len().min(point + 3)]), 0.5);
    // A column that is mostly constant has no spread to stand out from.
    Array1::from_shape_fn(own.len(), |point| {
        Some(own[point].max(nearby(point))).filter(|&spread| spread > 0.0).unwrap_or(f64::NAN)
    })
}

/// The measured value at this share of their order, if there are any.
fn order_statistic(values: ArrayView1<f64>, share: f64) -> f64 {
    let mut values: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    let Some(last) = values.len().checked_sub(1) else { return f64::NAN };
    *values.select_nth_unstable_by((share * last as f64) as usize, f64::total_cmp).1
}

/// Of cells with their sizes, all that are above the lowest break. `far` holds every one of `values` that may matter.
pub(in crate::fit) fn past_the_break<T>(mut far: Vec<(f64, T)>, values: f64) -> impl Iterator<Item = T> {
    far.sort_by(|a, b| b.0.total_cmp(&a.0));
    let breaks = |count: usize| far[count - 1].0 > FAR.max(BREAK * far.get(count).map_or(0.0, |next| next.0));
    let count = (1..=far.len().min((MOST * values) as usize)).rev().find(|&count| breaks(count));
    far.into_iter().take(count.unwrap_or(0)).map(|(_, cell)| cell)
}
