//! Points without cells: the triangles between them if they cover a part of the plane, and otherwise the graph of their
//! nearest neighbours.

use super::{Laplacian, cells};
use crate::Result;
use crate::error::ensure;
use crate::numerics::linalg::dot;
use crate::numerics::median;
use crate::numerics::nearest::{Nearest, Point, centroid, length, offset};
use ndarray::{Array1, Array2};
use rayon::prelude::*;
use spade::{DelaunayTriangulation, Point2, Triangulation};
use std::f64::consts::PI;

/// Each point is joined to this many. They surround a random point in space, and fix its share of the volume to a quarter.
const NEIGHBOURS: usize = 16;

/// A Delaunay triangle spans a hole or a bay if its circle would hold this share of as many points, at the density around
/// its corners. Among random points, one in ten thousand is as large.
const HOLE: f64 = 0.75;

/// The Delaunay triangles inside a plane region, if they join all its points. `masses` are the points' shares of it.
pub(super) fn triangles(nodes: &[Point], masses: &Array1<f64>) -> Option<Array2<usize>> {
    let points = nodes.iter().map(|node| spade::mitigate_underflow(Point2::new(node[0], node[1]))).collect();
    let all = DelaunayTriangulation::<Point2<f64>>::bulk_load_stable(points).ok()?;
    let (mut kept, mut is_used) = (Vec::new(), vec![false; nodes.len()]);
    for face in all.inner_faces() {
        let mut corners = face.vertices().map(|vertex| vertex.index());
        corners.sort_unstable();
        let share = corners.iter().map(|&corner| masses[corner].cbrt()).product::<f64>();
        if PI * face.circumcircle().1 < HOLE * NEIGHBOURS as f64 * share
            && cells::element(nodes, &corners).is_some()
        {
            corners.iter().for_each(|&corner| is_used[corner] = true);
            kept.push(corners);
        }
    }
    (all.num_vertices() == nodes.len() && !is_used.contains(&false)).then(|| kept.into())
}

/// The graph's Laplacian, and whether each point is on the boundary.
pub(super) fn laplacian(nodes: &[Point]) -> Result<(Laplacian, Vec<bool>)> {
    let (tree, count) = (Nearest::new(nodes.iter().copied().enumerate()), NEIGHBOURS.min(nodes.len() - 1));
    let others = |node: usize| tree.to(nodes[node]).filter(|&other| other != node).take(count).collect();
    let nearest: Vec<Vec<usize>> = (0..nodes.len()).into_par_iter().map(others).collect();
    let distance = |a: usize, b: usize| length(offset(nodes[a], nodes[b]));
    // The mean squared distance to some neighbours grows as their number to the power 2 / dimension.
    let square = |node: usize, count: usize| {
        nearest[node][..count].iter().map(|&other| distance(node, other).powi(2)).sum::<f64>() / count as f64
    };
    let squares = Array1::from_shape_fn(nodes.len(), |node| square(node, count));
    let crowded = squares.iter().position(|&square| square == 0.0);
    ensure!(crowded.is_none(), "point {} is listed more than {count} times", crowded.unwrap_or(0) + 1);
    let growth = median((0..nodes.len()).map(|node| squares[node] / square(node, count / 2)).collect());
    let axes = if nodes.iter().all(|node| node[2] == nodes[0][2]) { 2 } else { 3 };
    let dimension = ((2.0 / growth.log2()).round() as usize).clamp(1, axes);

    let (d, ball) = (dimension as f64, [2.0, PI, 4.0 * PI / 3.0][dimension - 1]);
    let radii = (&squares * ((d + 2.0) / d)).sqrt();
    let masses = radii.powf(d) * (ball / (count + 1) as f64);
    let pairs =
        nearest.iter().enumerate().flat_map(|(a, own)| own.iter().map(move |&b| (a.min(b), a.max(b))));
    let mut pairs = Vec::from_iter(pairs);
    pairs.sort_unstable();
    pairs.dedup();
    // The kernel has fallen to a twentieth at the farthest neighbour, so it matters little where the list is cut.
    let edge = |(a, b): (usize, usize)| {
        let width = radii[a] * radii[b];
        (a, b, width.powf(d / 2.0 - 1.0) * (-3.0 * distance(a, b).powi(2) / width).exp())
    };
    // On the boundary, the neighbours lie well to one side, and none is much beyond the point on the other.
    let is_outermost = |node: usize| {
        let offsets = || nearest[node].iter().map(|&other| offset(nodes[node], nodes[other]));
        let (inwards, radius) = (centroid(offsets()), radii[node]);
        length(inwards) > 0.25 * radius
            && offsets().all(|own| -dot(&own, &inwards) < 0.2 * radius * length(inwards))
    };
    let is_on_boundary = (0..nodes.len()).map(is_outermost).collect();
    Ok((Laplacian { masses, edges: pairs.into_iter().map(edge).collect(), dimension }, is_on_boundary))
}
