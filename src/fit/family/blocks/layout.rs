//! Which rows share a block, and which columns act on them.

use super::Entries;
use crate::fit::family::{Bases, are_curves};
use crate::fit::sample::Sample;
use crate::numerics::nearest::{Nearest, Point, centroid, extents};
use std::ops::Range;

/// The band of the mode of rank r reaches this many modes over r to either side. On the grid r is the number of points.
/// That keeps a few million entries at any size.
const BUDGET: usize = 1 << 18;
/// No row reaches fewer than this.
pub(super) const LEAST_REACH: usize = 16;
/// The rows of a field share a block in tiles of at most this many. Larger tiles hold more entries that are of no use.
const TILE: usize = 16;

/// At most how many means and prior variances a layout has.
pub fn entries([inputs, outputs]: [f64; 2]) -> f64 {
    2.0 * (inputs * outputs).min(48.0 * outputs.max(inputs) + 10.0 * BUDGET as f64)
}

/// The ranks of each block's rows, and of the columns within its band.
///
/// N pairs tell apart no more than a few N entries of a row, unless a prior that is fixed by hand says which. Between fields
/// a reach of N gave nearly all that more did.
pub(super) fn layout<const N: usize>(
    sample: &Sample,
    [from, to]: &Bases,
    entries: &impl Entries<N>,
) -> Vec<(Vec<usize>, Vec<usize>)> {
    let (are_fields, pairs) = (!are_curves([&from.domain, &to.domain]), sample.freedom as usize);
    let useful = match sample.prior {
        Some(_) => usize::MAX,
        None if are_fields => pairs.max(50),
        None => 3 * pairs,
    };
    let reach = |first: usize| {
        (BUDGET / if to.is_grid() { to.modes() } else { first + 1 }).min(useful).clamp(LEAST_REACH, 512)
            as f64
    };
    let block = |rows: Vec<usize>| {
        let columns = entries.columns(&rows, reach(rows[0]));
        (rows, columns)
    };
    if are_fields {
        let grid = &to.domain.0[0];
        let places = if to.is_grid() {
            grid.positions(grid)
        } else {
            to.places().iter().map(|own| own.map(f64::abs)).collect()
        };
        let (places, mut all) = (Vec::from_iter(to.order.iter().map(|&mode| places[mode])), Vec::new());
        for rows in [0..to.resolved(), to.resolved()..to.modes()] {
            tiles(&places, rows.collect(), &mut all);
        }
        return all.into_iter().map(block).collect();
    }
    let (mut layout, mut first) = (Vec::new(), 0);
    while first < to.modes() {
        let rows = first..to.modes().min(first.saturating_add(entries.height(reach(first))));
        first = rows.end;
        layout.extend(Some(block(rows.collect())).filter(|(_, columns)| !columns.is_empty()));
    }
    layout
}

/// Halves the `rows` across the longest side of their `places`, until each part is a tile.
fn tiles(places: &[Point], mut rows: Vec<usize>, all: &mut Vec<Vec<usize>>) {
    if rows.len() <= TILE {
        rows.sort_unstable();
        return all.extend(Some(rows).filter(|rows| !rows.is_empty()));
    }
    let sides = extents(rows.iter().map(|&row| places[row])).map(|[low, high]| high - low);
    let (axis, half) =
        ((0..3).max_by(|&a, &b| sides[a].total_cmp(&sides[b])).expect("three axes"), rows.len() / 2);
    rows.select_nth_unstable_by(half, |&a, &b| places[a][axis].total_cmp(&places[b][axis]).then(a.cmp(&b)));
    let upper = rows.split_off(half);
    [rows, upper].into_iter().for_each(|rows| tiles(places, rows, all));
}

/// The columns around a tile, so many that each of its `places` has about twice `reach` of them nearby; and some `others`.
pub fn around(
    nearest: &Nearest,
    places: Vec<Point>,
    reach: f64,
    dimension: usize,
    others: Range<usize>,
) -> Vec<usize> {
    let side = |count: f64| count.powf(1.0 / dimension as f64);
    let count = (side(2.0 * reach) + side(places.len() as f64) - 1.0).powi(dimension as i32);
    let mut columns =
        Vec::from_iter(nearest.to(centroid(places.into_iter())).take(count as usize).chain(others));
    columns.sort_unstable();
    columns.dedup();
    columns
}
