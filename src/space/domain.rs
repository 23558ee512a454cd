//! The points of all the channels of one side.

use super::Grid;
use ndarray::Array1;
use std::ops::Range;

/// A grid for each channel. Their points are counted one channel after the other.
#[derive(Debug, Clone)]
pub(crate) struct Domain(pub Vec<Grid>);

impl From<Grid> for Domain {
    fn from(grid: Grid) -> Self {
        Self(vec![grid])
    }
}

impl Domain {
    /// Each channel's points, and its grid.
    pub fn channels(&self) -> impl Iterator<Item = (Range<usize>, &Grid)> {
        self.0.iter().scan(0, |end, grid| {
            *end += grid.points();
            Some((*end - grid.points()..*end, grid))
        })
    }

    /// The grids of the channels that are no covariates.
    pub fn functions(&self) -> impl Iterator<Item = &Grid> {
        self.0.iter().filter(|grid| !grid.is_covariate)
    }

    /// Whether it is one function, with no other and no covariate beside it.
    pub fn is_single(&self) -> bool {
        matches!(&self.0[..], [grid] if !grid.is_covariate)
    }

    /// The shape of the first channel, which on the side of the outputs is the only one.
    pub fn shape(&self) -> &[usize] {
        self.0[0].shape()
    }

    pub fn points(&self) -> usize {
        self.0.iter().map(Grid::points).sum()
    }

    /// The quadrature weights, scaled so that their mean is 1 and every channel has the same share of their sum.
    pub fn weights(&self) -> Array1<f64> {
        let share = self.points() as f64 / self.0.len() as f64;
        let of_grid = |grid: &Grid| {
            let widths = grid.weights();
            &widths * (share / widths.sum())
        };
        self.0.iter().flat_map(of_grid).collect()
    }

    /// Every line of points along an axis, as its first point, its stride and its length.
    pub fn lines(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        self.channels().flat_map(|(points, grid)| {
            grid.lines().map(move |(_, (first, stride, length))| (points.start + first, stride, length))
        })
    }

    /// The points next to each, along the axes or the edges of a mesh.
    pub fn neighbours(&self) -> Vec<Vec<usize>> {
        let mut neighbours = vec![Vec::new(); self.points()];
        for (first, stride, length) in self.lines() {
            for point in (1..length).map(|step| first + step * stride) {
                neighbours[point].push(point - stride);
                neighbours[point - stride].push(point);
            }
        }
        for (points, mesh) in self.channels().filter_map(|(points, grid)| Some((points, grid.mesh.as_ref()?)))
        {
            for (own, others) in neighbours[points.clone()].iter_mut().zip(mesh.neighbours()) {
                own.extend(others.iter().map(|other| points.start + other));
            }
        }
        neighbours
    }
}
