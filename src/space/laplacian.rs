//! The Laplacian of a region, as a network of conductances: from a mesh, a cloud of points, or the pixels in a mask.

use super::{Grid, Modes};
use crate::Result;
use crate::limits::check_memory;
use crate::numerics::linalg::{Factor, scattered};
use ndarray::Array1;
use std::f64::consts::PI;

/// Its energy is Σ conductance · (u_a − u_b)², against the squared norm Σ mass · u².
#[derive(Debug)]
pub(crate) struct Laplacian {
    pub masses: Array1<f64>,
    /// Each pair of neighbours once, with its conductance.
    pub edges: Vec<(usize, usize, f64)>,
    /// That of the region: 2 for a surface in space.
    pub dimension: usize,
}

/// A boundary condition.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Boundary {
    pub name: &'static str,
    /// Each node's conductance to zero. An infinite one holds it there.
    pub leaks: Array1<f64>,
}

impl Laplacian {
    /// That of the points of a `grid` that are `inside`, with the conditions that its coast may have. The frame keeps those
    /// of the grid's ends.
    pub fn of_mask(grid: &Grid, inside: &[bool]) -> (Self, Vec<Boundary>) {
        let (mut edges, [mut coast, mut frame]) =
            (Vec::new(), [(); 2].map(|()| Array1::<f64>::zeros(inside.len())));
        for (axis, (first, stride, length)) in grid.lines() {
            let (ends, last) = (grid.ends(axis), first + stride * (length - 1));
            let wraps = (ends == super::Ends::PERIODIC).then_some((last, first));
            for (a, b) in (first..last).step_by(stride).map(|a| (a, a + stride)).chain(wraps) {
                match (inside[a], inside[b]) {
                    (true, true) => edges.push((a, b, 1.0)),
                    (is_first, _) => coast[if is_first { a } else { b }] += 1.0,
                }
            }
            for (point, _) in [first, last].into_iter().zip(ends.zero).filter(|end| end.1) {
                frame[point] += 1.0 / ends.gap;
            }
        }
        let coasts = [("free", 0.0), ("zero", 2.0), ("zero a step outside", 1.0)];
        let boundaries =
            coasts.map(|(name, leak): (_, f64)| Boundary { name, leaks: &coast * leak + &frame });
        (Self { masses: grid.weights(), edges, dimension: grid.shape().len() }, boundaries.into())
    }

    /// The nodes that may move under this condition. One without a neighbour is left out.
    pub fn free(&self, boundary: &Boundary) -> Vec<usize> {
        let mut is_joined = vec![false; self.masses.len()];
        self.edges.iter().for_each(|&(a, b, _)| (is_joined[a], is_joined[b]) = (true, true));
        (0..is_joined.len()).filter(|&node| is_joined[node] && boundary.leaks[node].is_finite()).collect()
    }

    /// The lowest `count` eigenvectors, or all if there are fewer. Some node must be free.
    pub fn modes(&self, boundary: &Boundary, count: usize) -> Result<Modes> {
        // Lanczos's vectors, and two copies of the result.
        check_memory("the modes of this domain", 8.0 * 5.0 * count as f64 * self.masses.len() as f64)?;
        let (free, dimension) = (self.free(boundary), self.dimension as f64);
        let (mut places, mut diagonal) = (vec![None; self.masses.len()], boundary.leaks.clone());
        free.iter().enumerate().for_each(|(place, &node)| places[node] = Some(place));
        self.edges.iter().for_each(|&(a, b, own)| [a, b].into_iter().for_each(|node| diagonal[node] += own));
        // A free piece has the eigenvalue zero. So all are raised, by roughly a hundredth of the next.
        let [stiffness, mass] =
            [&diagonal, &self.masses].map(|all| free.iter().map(|&at| all[at]).sum::<f64>());
        let unit = stiffness / mass * (free.len() as f64).powf(-2.0 / dimension);
        let (masses, shift) = (&self.masses * unit, 0.01);
        let between = |&(a, b, own): &(usize, usize, f64)| {
            Some((places[a]?, places[b]?, -own / masses[a].sqrt() / masses[b].sqrt()))
        };
        let own = free.iter().enumerate().map(|(at, &node)| (at, at, diagonal[node] / masses[node] + shift));
        let (values, vectors) =
            Factor::new(free.len(), self.edges.iter().filter_map(between).chain(own))?.lowest(count)?;

        // The scale is Weyl's: a cube has this many modes up to the highest frequency.
        let (count, roots) = (values.len(), values.mapv(|value| (value - shift).max(1e-12).sqrt()));
        let ball = [2.0, PI, 4.0 * PI / 3.0][self.dimension - 1];
        let frequencies = &roots * (2.0 * (count as f64 / ball).powf(1.0 / dimension) / roots[count - 1]);
        let pivots = (0..count).map(|at| free[at * free.len() / count]).collect();
        Modes::new(boundary.name, frequencies, pivots, scattered(&vectors, &free, self.masses.len()))
    }
}
