//! A mesh's cells: checking them, and the Laplacian of linear finite elements with lumped masses.

use super::Laplacian;
use crate::error::ensure;
use crate::numerics::linalg::dot;
use crate::numerics::nearest::{Nearest, Point, centroid, offset};
use crate::{Error, Result};
use ndarray::{Array1, Array2, ArrayRef2};
use rayon::prelude::*;
use std::collections::HashSet;

/// A cell is flat if its squared measure is below this, in units of its longest side. Rounding leaves about 1e-16.
const FLAT: f64 = 1e-14;
/// The cell that holds a point is sought among this many with the nearest middles, about as many as meet at a node.
const AROUND: usize = 12;

/// The distinct cells as simplices, counted from 0. The nodes have so many `axes`.
pub(super) fn simplices(cells: &ArrayRef2<usize>, nodes: &[Point], axes: usize) -> Result<Array2<usize>> {
    let (count, corners) = (nodes.len(), cells.ncols());
    ensure!(
        (2..=4).contains(&corners) && !cells.is_empty(),
        "the cells have the shape {:?}; give the two, three or four corners of one in each row",
        cells.shape()
    );
    let first = usize::from(!cells.iter().any(|&node| node == 0));
    if let Some(((cell, _), node)) = cells.indexed_iter().find(|(_, node)| **node >= count + first) {
        let (cell, last) = (cell + 1, count + first - 1);
        return Err(Error::Data(format!(
            "cell {cell} has the corner {node}, but the {count} points are counted from {first} to {last}"
        )));
    }
    ensure!(
        first == 0 || cells.iter().any(|&node| node == count),
        "no cell has the corner 0 or {count}, so they could be counted from 0 or from 1; check that they belong to \
         these {count} points, and remove those that are in no cell"
    );
    let parts: &[&[usize]] =
        if corners == 4 && axes == 2 { &[&[0, 1, 2], &[0, 2, 3]] } else { &[&[0, 1, 2, 3][..corners]] };
    let (mut all, mut seen, mut numbers) = (Vec::new(), HashSet::new(), Vec::new());
    for (at, cell) in cells.rows().into_iter().enumerate() {
        for part in parts {
            let mut simplex = Vec::from_iter(part.iter().map(|&corner| cell[corner] - first));
            let fault = |what: &str| format!("cell {}, with the corners {cell}, {what}", at + 1);
            ensure!(
                element(nodes, &simplex).is_some(),
                "{}",
                fault("is flat; remove it, or correct its corners")
            );
            simplex.sort_unstable();
            if !seen.insert(simplex.clone()) {
                continue;
            }
            numbers.push(at + 1);
            all.extend(simplex);
        }
    }
    let simplices = Vec::from_iter(all.chunks(parts[0].len()));
    let is_flat = nodes.iter().all(|node| node[2] == nodes[0][2]);
    if parts[0].len() == if is_flat { 3 } else { 4 }
        && let Some([a, b]) = overlap(nodes, &simplices)
    {
        return Err(Error::Data(format!(
            "cell {} overlaps cell {}; check the corners of both",
            numbers[a], numbers[b]
        )));
    }
    Ok(Array2::from_shape_vec((seen.len(), parts[0].len()), all).expect("whole cells"))
}

/// A simplex whose middle lies inside another, as that of one with a wrong corner does, and that other. They must fill their
/// space.
fn overlap(nodes: &[Point], simplices: &[&[usize]]) -> Option<[usize; 2]> {
    let corners = |at: usize| simplices[at].iter().map(|&corner| nodes[corner]);
    let middles = Vec::from_iter((0..simplices.len()).map(|at| centroid(corners(at))));
    let nearest = Nearest::new(middles.iter().copied().enumerate());
    let holds = |at: usize, point: Point| {
        let whole = signed_volume(corners(at));
        let part = |moved: usize| {
            corners(at).enumerate().map(move |(own, corner)| if own == moved { point } else { corner })
        };
        (0..simplices[at].len()).all(|moved| signed_volume(part(moved)) / whole > -1e-9)
    };
    let around = |at: usize| {
        nearest.to(middles[at]).take(AROUND).find(|&other| other != at && holds(other, middles[at]))
    };
    (0..simplices.len()).into_par_iter().find_map_first(|at| Some([at, around(at)?]))
}

/// A multiple of the area of a triangle in the plane, or of the volume of a tetrahedron.
fn signed_volume(mut corners: impl Iterator<Item = Point>) -> f64 {
    let first = corners.next().expect("some corners");
    let [a, b, c] = [(); 3].map(|()| corners.next().map_or([0.0, 0.0, 1.0], |own| offset(first, own)));
    (0..3).map(|at| a[at] * (b[(at + 1) % 3] * c[(at + 2) % 3] - b[(at + 2) % 3] * c[(at + 1) % 3])).sum()
}

/// The sides of a simplex, each padded to three nodes.
fn facets(simplex: &[usize]) -> impl Iterator<Item = [usize; 3]> {
    (0..simplex.len()).map(move |skipped| {
        let corner = |at: usize| at.min(simplex.len() - 2);
        std::array::from_fn(|at| simplex[corner(at) + usize::from(corner(at) >= skipped)])
    })
}

/// The measure of a simplex, and the integrals of the products of its hat functions' gradients. A flat one has none.
pub(super) fn element(nodes: &[Point], corners: &[usize]) -> Option<(f64, [[f64; 4]; 4])> {
    let sides = Vec::from_iter(corners[1..].iter().map(|&corner| offset(nodes[corners[0]], nodes[corner])));
    let (dimension, longest) = (sides.len(), sides.iter().map(|side| dot(side, side)).fold(0.0, f64::max));
    // The sides' inner products, padded with the identity. Their inverse holds those of the gradients.
    let gram = |a: usize, b: usize| match (a % 3, b % 3) {
        (a, b) if a.max(b) < dimension => dot(&sides[a], &sides[b]) / longest,
        (a, b) => f64::from(a == b),
    };
    let cofactor = |a, b| gram(a + 1, b + 1) * gram(a + 2, b + 2) - gram(a + 1, b + 2) * gram(a + 2, b + 1);
    let determinant: f64 = (0..3).map(|b| gram(0, b) * cofactor(0, b)).sum();
    let measure = (determinant * longest.powi(dimension as i32)).sqrt() / [1.0, 2.0, 6.0][dimension - 1];
    let mut stiffness = [[0.0; 4]; 4];
    for (a, b) in (0..dimension).flat_map(|a| (0..dimension).map(move |b| (a, b))) {
        let entry = measure * cofactor(a, b) / (determinant * longest);
        // The first corner's hat function is one less the others'.
        for (row, column, sign) in [(a + 1, b + 1, 1.0), (0, b + 1, -1.0), (a + 1, 0, -1.0), (0, 0, 1.0)] {
            stiffness[row][column] += sign * entry;
        }
    }
    (determinant > FLAT).then_some((measure, stiffness))
}

/// The Laplacian on these simplices, none of which is flat, and whether each node is on the boundary.
pub(super) fn laplacian(nodes: &[Point], cells: &Array2<usize>) -> (Laplacian, Vec<bool>) {
    let (mut masses, mut edges, mut sides) = (Array1::<f64>::zeros(nodes.len()), Vec::new(), Vec::new());
    for cell in cells.rows().into_iter().map(|cell| cell.to_vec()) {
        let (measure, stiffness) = element(nodes, &cell).expect("no flat cell");
        for (a, &node) in cell.iter().enumerate() {
            masses[node] += measure / cell.len() as f64;
            edges.extend((0..a).map(|b| (cell[b], node, -stiffness[a][b])));
        }
        sides.extend(facets(&cell));
    }
    edges.sort_by_key(|&(a, b, _)| (a, b));
    let sum = |same: &[(usize, usize, f64)]| (same[0].0, same[0].1, same.iter().map(|edge| edge.2).sum());
    let edges = edges.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(sum).collect();
    sides.sort_unstable();
    let mut is_on_boundary = vec![false; nodes.len()];
    let outer = sides.chunk_by(|a, b| a == b).filter(|same| same.len() == 1);
    outer.flat_map(|side| side[0]).for_each(|node| is_on_boundary[node] = true);
    // A node that is in no cell weighs as little as any.
    let least = masses.iter().copied().filter(|&mass| mass > 0.0).fold(f64::MAX, f64::min);
    masses.mapv_inplace(|mass| mass.max(least));
    (Laplacian { masses, edges, dimension: cells.ncols() - 1 }, is_on_boundary)
}
