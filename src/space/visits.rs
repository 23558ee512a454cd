//! Curves that are measured at points of their own, such as a patient's visits.
//!
//! Each value is filed under a nearby node of a grid, beside its true coordinate, and the other nodes are gaps. So all
//! that handles gaps handles these, and whatever compares a value with a function does so at the true coordinate.

use super::interpolate::{Stencil, nearest, passed};
use super::{Degree, Functions, Grid};
use crate::Result;
use ndarray::{Array1, Array2, azip};
use rayon::prelude::*;

/// For each function, its coordinates in rising order, each with its value.
pub(crate) type Visits = Vec<Vec<(f64, f64)>>;

/// Cubics on this many nodes follow six cycles to a third of a per cent, which is more than sparse data tell.
const NODES: usize = 64;
/// A value whose node is taken goes to one of the next two. Past them it is averaged with the one before.
const SPILL: usize = 2;
/// With less than this share of a grid, most values have no neighbour to show what is noise.
const SPARSE: f64 = 1.0 / 3.0;
/// Points are as close as the nodes if their step is under this many of the nodes'. That allows for rounding.
const CLOSE: f64 = 1.1;

impl Grid {
    /// The grid for these curves: their own coordinates if they share few enough, and otherwise an even one of at
    /// `most` so many nodes.
    pub fn for_visits(visits: &Visits, most: usize) -> Result<Self> {
        let mut all = coordinates(visits);
        let values = all.len();
        all.dedup();
        let longest = visits.iter().map(Vec::len).max().unwrap_or(0);
        // Each node should have a few values, and each value a node.
        let nodes = (2 * longest).max(NODES.min(values / 4)).max(2);
        if all.len() == 1 || all.len() <= nodes && 3 * all.len() <= values {
            return Self::at(&all);
        }
        let (first, last) = (all[0], all[all.len() - 1]);
        // The true domain ends more than ten mean steps past the last of many random points once in 20,000 times.
        let margin = (last - first) * (10.0 / all.len() as f64).min(0.05);
        Ok(Self::at(&Array1::linspace(first, last, nodes.min(most)).to_vec())?.with_margin(margin))
    }

    /// The same curves with a value at each node around which their points are as close as the nodes are, or at
    /// `every` node among their points. Those values stand in for the visits nearby.
    fn gather(&self, visits: &Visits, every: bool) -> Visits {
        let nodes = self.nodes(0);
        let steps = Vec::from_iter(nodes.windows(2).map(|pair| (pair[1] - pair[0]).abs()));
        let step = |node: usize| steps[node.saturating_sub(1)].max(steps[node.min(steps.len() - 1)]);
        let of_curve = |own: &Vec<(f64, f64)>| {
            if own.len() < 2 || steps.is_empty() {
                return own.clone();
            }
            let points = Vec::from_iter(own.iter().map(|visit| visit.0));
            let value = |node: usize| {
                let at = nodes[node];
                let next = passed(&points, at).clamp(1, points.len() - 1);
                let (low, high) = (points[next - 1], points[next]);
                let is_close = (every || high - low < CLOSE * step(node))
                    && (2.0 * at - low - high).abs() <= 2.0 * (high - low);
                is_close.then(|| (at, Stencil::new(&points, at, Degree::Cubic).of(|visit| own[visit].1)))
            };
            let mut values = Vec::from_iter((0..nodes.len()).map(value));
            // What fills a gap rests on the values beside it, so those must be the true ones, or safely between them.
            if !every && values.contains(&None) {
                let is_crowded = |node: usize| {
                    passed(&points, nodes[node] + step(node)) > passed(&points, nodes[node] - step(node)) + 2
                };
                let is_inside = |at: f64| (points[0]..=points[points.len() - 1]).contains(&at);
                (0..nodes.len())
                    .filter(|&node| !(is_crowded(node) && is_inside(nodes[node])))
                    .for_each(|node| values[node] = None);
            }
            let others = own.iter().filter(|visit| !every && values[nearest(&nodes, visit.0)].is_none());
            let mut all = Vec::from_iter(values.iter().flatten().chain(others).copied());
            all.sort_by(|a, b| a.0.total_cmp(&b.0));
            all
        };
        visits.par_iter().map(of_curve).collect()
    }
}

/// The coordinate of every visit, in rising order.
fn coordinates(visits: &Visits) -> Vec<f64> {
    let mut all = Vec::from_iter(visits.iter().flatten().map(|visit| visit.0));
    all.sort_unstable_by(f64::total_cmp);
    all
}

/// A coordinate that lies far from nearly all others, as one with a mistyped year does. It would leave most of a grid empty.
pub(crate) fn stray(visits: &Visits) -> Option<f64> {
    let all = coordinates(visits);
    // Past the last of a few hundred exponential times, a gap twice their span comes about once in 10,000 times.
    let (few, last) = (all.len() / 200 + usize::from(all.len() >= 50), all.len().checked_sub(1)?);
    let (low, high) = (all[few], all[last - few]);
    let is_far = |gap: f64| high > low && gap > 2.0 * (high - low);
    let before = (0..few).find(|&at| is_far(all[at + 1] - all[at]));
    before.or_else(|| (last + 1 - few..=last).find(|&at| is_far(all[at] - all[at - 1]))).map(|at| all[at])
}

impl Functions {
    /// The most points on which a law is learnt from sparse curves. That takes about a second, and the time is cubic.
    pub const SPARSE_POINTS: usize = 256;

    /// Whether the curves of this one channel have points of their own, or only a few of their grid's.
    pub fn are_sparse(&self) -> bool {
        let grid = &self.domain.0[0];
        let may_be =
            grid.is_curve() && !grid.is_covariate && (4..=Self::SPARSE_POINTS).contains(&grid.points());
        self.positions.is_some() || may_be && self.gaps() as f64 > (1.0 - SPARSE) * self.values.len() as f64
    }

    pub fn of_visits(grid: &Grid, visits: &Visits) -> Self {
        let nodes = grid.nodes(0);
        let [mut values, mut positions] =
            [(); 2].map(|()| Array2::from_elem((visits.len(), nodes.len()), f64::NAN));
        for (row, own) in visits.iter().enumerate() {
            let mut own = own.clone();
            if nodes[0] > nodes[nodes.len() - 1] {
                own.reverse();
            }
            // Each node that is used, with the number of its values, and the sums of their coordinates and of them.
            let mut filed: Vec<(usize, f64, f64, f64)> = Vec::new();
            for (at, value) in own {
                let near = nearest(&nodes, at);
                let node = filed.last().map_or(near, |last| near.max(last.0 + 1));
                match filed.last_mut().filter(|_| node > near + SPILL || node == nodes.len()) {
                    Some(last) => *last = (last.0, last.1 + 1.0, last.2 + at, last.3 + value),
                    None => filed.push((node, 1.0, at, value)),
                }
            }
            for (node, count, at, value) in filed {
                (positions[[row, node]], values[[row, node]]) = (at / count, value / count);
            }
        }
        let is_moved = positions.indexed_iter().any(|((_, node), &at)| !at.is_nan() && at != nodes[node]);
        Self {
            domain: grid.clone().into(),
            values: values.into(),
            positions: is_moved.then(|| positions.into()),
        }
    }

    /// The same from values that are [gathered](Grid::gather) at the nodes. They are only nearly right, so if gaps
    /// remain, those are completed as from visits.
    pub fn gathered(grid: &Grid, visits: &Visits, every: bool) -> Self {
        let (mut all, nodes) = (Self::of_visits(grid, &grid.gather(visits, every)), grid.nodes(0));
        let is_moved = || visits.iter().flatten().any(|visit| visit.0 != nodes[nearest(&nodes, visit.0)]);
        if !every && all.positions.is_none() && all.gaps() > 0 && is_moved() {
            all.positions = Some((&all.values * 0.0 + Array1::from(nodes)).into());
        }
        all
    }

    /// The measured values of each curve, if its points have these `coordinates`.
    pub fn at(&self, coordinates: &[f64]) -> Visits {
        let of_row = |row: usize| {
            let mut visits = self.visits(row, coordinates);
            visits.sort_by(|a, b| a.0.total_cmp(&b.0));
            visits
        };
        (0..self.count()).map(of_row).collect()
    }

    /// The measured values of one curve, each after its coordinate. `nodes` are those of its grid.
    pub(super) fn visits(&self, row: usize, nodes: &[f64]) -> Vec<(f64, f64)> {
        let at =
            |node: usize| self.positions.as_ref().map_or(nodes[node], |positions| positions[[row, node]]);
        let measured = self.values.row(row).into_iter().enumerate().filter(|(_, value)| !value.is_nan());
        measured.map(|(node, &value)| (at(node), value)).collect()
    }

    /// Other curves on the same grid, one for each of these `rows`, at the coordinates where those were measured.
    pub fn where_measured(&self, rows: &[usize], mut others: Array2<f64>) -> Array2<f64> {
        let Some(positions) = &self.positions else { return others };
        let nodes = self.domain.0[0].nodes(0);
        for (&row, mut other) in rows.iter().zip(others.rows_mut()) {
            let on_nodes = other.to_owned();
            azip!((value in &mut other, &at in positions.row(row)) if !at.is_nan() {
                *value = Stencil::new(&nodes, at, Degree::Cubic).of(|node| on_nodes[node]);
            });
        }
        others
    }

    /// The measured values less a guess for each curve, at their true coordinates. It is zero in the gaps.
    pub fn misses(&self, guesses: Array2<f64>) -> Array2<f64> {
        let guesses = self.where_measured(&Vec::from_iter(0..self.count()), guesses);
        (&self.values - guesses).mapv_into(|miss| if miss.is_nan() { 0.0 } else { miss })
    }
}
