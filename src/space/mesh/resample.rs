//! Values between the nodes of a mesh: a quadratic is fitted to the nearest node and two rings of its neighbours.

use super::{Mesh, checked_axes};
use crate::numerics::linalg::{Cholesky, product};
use crate::numerics::nearest::{Nearest, Point, length, offset};
use crate::space::Degree;
use crate::{Error, Result};
use ndarray::{Array1, Array2, ArrayRef2, ArrayViewMut1, Axis};
use rayon::prelude::*;
use std::collections::BTreeSet;

/// The weights may sum to this in size. Past it they would amplify noise, and a polynomial of lower degree is taken.
const AMPLIFICATION: f64 = 3.0;

/// For each point, some nodes and their weights.
pub(crate) struct Resampling(Vec<Vec<(usize, f64)>>);

impl Mesh {
    /// Fills the gaps that have a path to a value, ring by ring, with the mean of their neighbours.
    pub(in crate::space) fn bridge(&self, mut values: ArrayViewMut1<f64>) {
        let mut gaps = Vec::from_iter((0..values.len()).filter(|&node| values[node].is_nan()));
        loop {
            let mean = |&node: &usize| {
                let known = self.neighbours()[node].iter().filter(|&&other| !values[other].is_nan());
                // The boundary may be held at a value that the inside does not have.
                let is_alike = |other: usize| self.is_on_boundary(node) && self.is_on_boundary(other);
                let has_alike = known.clone().any(|&other| is_alike(other));
                let known = known.filter(|&&other| !has_alike || is_alike(other)).map(|&other| values[other]);
                known.clone().sum::<f64>() / known.count() as f64
            };
            let means = Vec::from_iter(gaps.iter().map(mean));
            if means.iter().all(|mean| mean.is_nan()) {
                return;
            }
            gaps.iter().zip(means).for_each(|(&node, mean)| values[node] = mean);
            gaps.retain(|&node| values[node].is_nan());
        }
    }

    /// Refuses a point that is farther from its nearest node than that node's neighbours are.
    pub(crate) fn resampling(&self, points: &ArrayRef2<f64>, degree: Degree) -> Result<Resampling> {
        let (nodes, targets) = (self.nodes(), checked_axes(points, self.points().ncols())?);
        let (tree, neighbours) = (Nearest::new(nodes.iter().copied().enumerate()), self.neighbours());
        let stencil = |(at, &target): (usize, &Point)| {
            let nearest = tree.to(target).next().expect("some nodes");
            let distance = |from: Point, node: usize| length(offset(from, nodes[node]));
            let reach =
                neighbours[nearest].iter().map(|&node| distance(nodes[nearest], node)).fold(0.0, f64::max);
            if distance(target, nearest) <= 1e-9 * reach {
                return Ok(vec![(nearest, 1.0)]);
            } else if distance(target, nearest) > reach {
                return Err(Error::Data(format!(
                    "point {}, at {}, is outside the mesh",
                    at + 1,
                    points.row(at)
                )));
            }
            let rings = neighbours[nearest].iter().flat_map(|node| neighbours[*node].iter().chain([node]));
            let near = BTreeSet::from_iter(rings.copied());
            let offsets =
                Vec::from_iter(near.iter().map(|&node| offset(target, nodes[node]).map(|own| own / reach)));
            let terms: &[usize] = if degree == Degree::Cubic { &[10, 4, 1] } else { &[1] };
            let weights = terms.iter().find_map(|&terms| weights(&offsets, terms)).expect("a mean is steady");
            Ok(near.into_iter().zip(weights).collect())
        };
        targets
            .par_iter()
            .enumerate()
            .map(stencil)
            .collect::<Vec<_>>()
            .into_iter()
            .collect::<Result<_>>()
            .map(Resampling)
    }
}

/// The weights in the value at zero of a least-squares polynomial of so many `terms`, if they are steady. Points count as
/// the fourth power of their nearness, so it passes through one that is very near.
fn weights(offsets: &[Point], terms: usize) -> Option<Array1<f64>> {
    let nearness = Array1::from_iter(offsets.iter().map(|&own| (length(own).powi(2) + 1e-4).powi(-2)));
    let powers = Array2::from_shape_fn((offsets.len(), terms), |(row, term)| {
        let [x, y, z] = offsets[row];
        [1.0, x, y, z, x * x, x * y, y * y, x * z, y * z, z * z][term]
    });
    let weighted = &powers * &nearness.insert_axis(Axis(1));
    let mut gram = product(weighted.t(), powers.view());
    // Points in a plane, or on a curve, leave some terms open. Those are drawn to zero.
    gram.diag_mut().iter_mut().skip(1).for_each(|entry| *entry += 1e-6);
    let mut first = Vec::from_iter((0..terms).map(|term| f64::from(term == 0)));
    Cholesky::new(gram).ok()?.solve(&mut first);
    Some(weighted.dot(&Array1::from(first))).filter(|weights| weights.abs().sum() <= AMPLIFICATION)
}

impl Resampling {
    /// Functions are rows. A value that needs a gap is a gap.
    pub fn apply(&self, rows: &ArrayRef2<f64>) -> Array2<f64> {
        let mut all = Array2::zeros((rows.nrows(), self.0.len()));
        all.outer_iter_mut().into_par_iter().zip(rows.outer_iter()).for_each(|(mut to, from)| {
            let value =
                |terms: &Vec<(usize, f64)>| terms.iter().map(|&(node, weight)| weight * from[node]).sum();
            to.iter_mut().zip(&self.0).for_each(|(to, terms)| *to = value(terms));
        });
        all
    }
}
