//! Values between the points of a grid.

use super::{Ends, Grid};
use ndarray::{Array2, ArrayRef2};
use rayon::prelude::*;

/// A cubic's weights may sum to this in size, against 1.25 in the middle of an even grid and 1.63 at its end. Past it,
/// as beside two points that nearly coincide, the cubic would amplify noise and a straight line is taken.
const AMPLIFICATION: f64 = 2.0;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Degree {
    /// Between the two neighbours, and level past the ends. What is positive stays so.
    Linear,
    Cubic,
}

/// The weights of up to four neighbouring nodes in the value at one coordinate.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stencil {
    first: usize,
    count: usize,
    weights: [f64; 4],
}

impl Stencil {
    pub fn new(nodes: &[f64], at: f64, degree: Degree) -> Self {
        Self::within(nodes, at, degree, 0.5)
    }

    /// Nothing is extrapolated by more than `reach` steps.
    fn within(nodes: &[f64], at: f64, degree: Degree, reach: f64) -> Self {
        let (passed, last) = (passed(nodes, at), nodes.len() - 1);
        let reach = if degree == Degree::Linear { 0.0 } else { reach };
        let within = |end: usize, next: usize| {
            let step = (nodes[end] - nodes[next]).abs();
            at.clamp(nodes[end] - reach * step, nodes[end] + reach * step)
        };
        let at = match passed {
            0 => within(0, last.min(1)),
            _ if passed > last => within(last, last.saturating_sub(1)),
            _ => at,
        };
        let lagrange = |count: usize| {
            let count = count.min(nodes.len());
            let first = passed.saturating_sub(count / 2).min(nodes.len() - count);
            let own = &nodes[first..first + count];
            let weight = |k: usize| {
                (0..count)
                    .filter(|&other| other != k)
                    .map(|other| (at - own[other]) / (own[k] - own[other]))
                    .product()
            };
            Self { first, count, weights: std::array::from_fn(|k| if k < count { weight(k) } else { 0.0 }) }
        };
        let is_steady =
            |cubic: &Self| cubic.weights.iter().map(|weight| weight.abs()).sum::<f64>() <= AMPLIFICATION;
        (degree == Degree::Cubic).then(|| lagrange(4)).filter(is_steady).unwrap_or_else(|| lagrange(2))
    }

    /// Its nodes, each with its weight.
    #[inline]
    pub fn terms(&self) -> impl Iterator<Item = (usize, f64)> + use<> {
        (self.first..self.first + self.count).zip(self.weights)
    }

    #[inline]
    pub fn of(&self, value: impl Fn(usize) -> f64) -> f64 {
        self.terms().filter(|(_, weight)| *weight != 0.0).map(|(node, weight)| weight * value(node)).sum()
    }
}

/// How many of the nodes come before this coordinate, in their own direction.
pub(super) fn passed(nodes: &[f64], at: f64) -> usize {
    let rises = nodes[0] <= nodes[nodes.len() - 1];
    nodes.partition_point(|&node| if rises { node < at } else { node > at })
}

pub(super) fn nearest(nodes: &[f64], at: f64) -> usize {
    let next = passed(nodes, at).min(nodes.len() - 1);
    let before = next.saturating_sub(1);
    if (nodes[before] - at).abs() < (nodes[next] - at).abs() { before } else { next }
}

/// From the values on a grid to those at other coordinates along each of its axes.
pub(crate) struct Interpolation {
    from: Vec<usize>,
    axes: Vec<Vec<Stencil>>,
}

impl Interpolation {
    pub fn new(grid: &Grid, coordinates: &[Vec<f64>], degree: Degree) -> Self {
        let of_axis = |(axis, targets): (usize, &Vec<f64>)| {
            let (mut nodes, mut turn) = (grid.nodes(axis), 0.0);
            // A periodic axis is laid out three times, and the targets lie in the second.
            if grid.ends(axis) == Ends::PERIODIC && grid.coordinates().is_none() {
                (turn, nodes) = (nodes.len() as f64, (0..3 * nodes.len()).map(|at| at as f64).collect());
            }
            targets
                .iter()
                .map(|&at| Stencil::within(&nodes, at + turn, degree, grid.ends(axis).gap.max(0.5)))
                .collect()
        };
        Self { from: grid.shape().into(), axes: coordinates.iter().enumerate().map(of_axis).collect() }
    }

    /// From the values of one shape to those on a model's `grid`, whose ends both have.
    pub fn between(own: &Grid, grid: &Grid) -> Self {
        let own = own.with_ends(&grid.all_ends());
        Self::new(&own, &own.divided(grid.shape()), Degree::Cubic)
    }

    /// Functions are rows. A value that needs a gap is a gap.
    pub fn apply(&self, rows: &ArrayRef2<f64>) -> Array2<f64> {
        let mut all = Array2::zeros((rows.nrows(), self.axes.iter().map(Vec::len).product()));
        all.outer_iter_mut().into_par_iter().zip(rows.outer_iter()).for_each(|(mut to, from)| {
            let mut values = from.to_vec();
            for (axis, stencils) in self.axes.iter().enumerate() {
                let stride: usize = self.from[axis + 1..].iter().product();
                let mut next = Vec::with_capacity(values.len() / self.from[axis] * stencils.len());
                for slab in values.chunks(self.from[axis] * stride) {
                    for stencil in stencils {
                        let value = |node: usize, inner: usize| slab[node % self.from[axis] * stride + inner];
                        next.extend((0..stride).map(|inner| stencil.of(|node| value(node, inner))));
                    }
                }
                values = next;
            }
            to.iter_mut().zip(values).for_each(|(to, value)| *to = value);
        });
        all
    }
}

impl Grid {
    /// Along each axis, the coordinates of an even grid of this `shape` on the same domain. Without coordinates, its points
    /// lie between the ends as this grid's do. With them, each is the middle of a cell if this grid begins half a step from
    /// zero, and otherwise both have the same end points.
    pub fn divided(&self, shape: &[usize]) -> Vec<Vec<f64>> {
        let are_middles = |own: &[f64]| self.edges(0)[0].abs() < 0.05 * own[0].abs();
        let of_axis = |(axis, &count): (usize, &usize)| {
            let (ends, length) = (self.ends(axis), self.shape()[axis]);
            let (first, last, cells, offset) = match self.coordinates() {
                Some(own) if count > 1 && !are_middles(own) => (own[0], own[own.len() - 1], count - 1, 0.0),
                None if ends.gap != 0.5 || ends == Ends::PERIODIC => {
                    let [first, second] = [0, 1].map(|point| ends.place(point, length));
                    return (0..count).map(|at| (ends.place(at, count) - first) / (second - first)).collect();
                }
                _ => (self.edges(axis)[0], self.edges(axis)[1], count, 0.5),
            };
            (0..count).map(|at| first + (last - first) * (at as f64 + offset) / cells as f64).collect()
        };
        shape.iter().enumerate().map(of_axis).collect()
    }
}
