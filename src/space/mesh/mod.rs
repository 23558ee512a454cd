//! Nodes in the plane or in space, with the cells between them or without.

mod cells;
mod cloud;
mod resample;

pub(crate) use resample::Resampling;

use super::{Boundary, Laplacian};
use crate::Result;
use crate::error::ensure;
use crate::numerics::nearest::{Point, extents};
use crate::store::{ANY, Loaded, Reader, Store};
use ndarray::{Array1, Array2, ArrayRef2, Axis};
use std::sync::Arc;

/// A mesh, or a cloud of points. Copies share their arrays.
///
/// ```
/// use oplearn::fit::Mesh;
/// use oplearn::ndarray::array;
///
/// let corners = array![[0.0, 0.0], [2.0, 0.0], [2.0, 1.0], [0.0, 1.0]];
/// let plate = Mesh::new(&corners, &array![[0, 1, 2], [0, 2, 3]])?;
/// assert!((plate.weights().sum() - 2.0).abs() < 1e-12);
/// # Ok::<(), oplearn::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Mesh(Arc<Parts>);

#[derive(Debug)]
struct Parts {
    points: Array2<f64>,
    cells: Array2<usize>,
    laplacian: Laplacian,
    is_on_boundary: Vec<bool>,
    neighbours: Vec<Vec<usize>>,
}

/// Meshes are equal if their points and their cells are.
impl PartialEq for Mesh {
    fn eq(&self, other: &Self) -> bool {
        self.points() == other.points() && self.cells() == other.cells()
    }
}

impl std::fmt::Display for Mesh {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.cells().dim() {
            (0, _) => write!(f, "a cloud of dimension {}", self.laplacian().dimension),
            (count, corners) => {
                write!(f, "a mesh of {count} {}", ["segments", "triangles", "tetrahedra"][corners - 2])
            }
        }
    }
}

impl Mesh {
    /// `points` has two or three coordinates in each row. A row of `cells` has the corners of a segment, a triangle, a
    /// quadrilateral in the plane, or a tetrahedron, counted from 0 or from 1.
    pub fn new(points: &ArrayRef2<f64>, cells: &ArrayRef2<usize>) -> Result<Self> {
        let nodes = checked(points)?;
        let cells = cells::simplices(cells, &nodes, points.ncols())?;
        Ok(Self::of(points, cells::laplacian(&nodes, &cells), cells))
    }

    /// Points without cells. In the plane they are joined by Delaunay's triangles, less those that span a hole. Where that
    /// leaves a point out, and in space, each is joined to its nearest neighbours.
    pub fn cloud(points: &ArrayRef2<f64>) -> Result<Self> {
        let nodes = checked(points)?;
        let graph = cloud::laplacian(&nodes)?;
        let is_plane = graph.0.dimension == 2 && nodes.iter().all(|node| node[2] == nodes[0][2]);
        Ok(match is_plane.then(|| cloud::triangles(&nodes, &graph.0.masses)).flatten() {
            Some(cells) => Self::of(points, cells::laplacian(&nodes, &cells), cells),
            None => Self::of(points, graph, Array2::zeros((0, 0))),
        })
    }

    fn of(
        points: &ArrayRef2<f64>,
        (laplacian, is_on_boundary): (Laplacian, Vec<bool>),
        cells: Array2<usize>,
    ) -> Self {
        let mut neighbours = vec![Vec::new(); points.nrows()];
        for &(a, b, _) in &laplacian.edges {
            neighbours[a].push(b);
            neighbours[b].push(a);
        }
        Self(Arc::new(Parts { points: points.to_owned(), cells, laplacian, is_on_boundary, neighbours }))
    }

    /// The coordinates, a node a row.
    pub fn points(&self) -> &Array2<f64> {
        &self.0.points
    }

    /// The corners of each cell, from 0. A quadrilateral is two triangles, and a cloud may have no cells.
    pub fn cells(&self) -> &Array2<usize> {
        &self.0.cells
    }

    /// Each node's share of the length, the area or the volume. In a cloud it is estimated from the nearest neighbours.
    pub fn weights(&self) -> &Array1<f64> {
        &self.0.laplacian.masses
    }

    pub(crate) fn laplacian(&self) -> &Laplacian {
        &self.0.laplacian
    }

    pub(crate) fn nodes(&self) -> Vec<Point> {
        padded(self.points())
    }

    pub(crate) fn neighbours(&self) -> &[Vec<usize>] {
        &self.0.neighbours
    }

    pub(crate) fn is_on_boundary(&self, node: usize) -> bool {
        self.0.is_on_boundary[node]
    }

    /// The side of a node's mean share.
    pub(crate) fn spacing(&self) -> f64 {
        self.weights().mean().unwrap_or(1.0).powf(1.0 / self.laplacian().dimension as f64)
    }

    /// The condition that holds some nodes of the boundary at zero, and leaves the others free.
    pub(crate) fn held(&self, name: &'static str, is_held: impl Fn(usize) -> bool) -> Boundary {
        let leak = |node| if self.is_on_boundary(node) && is_held(node) { f64::INFINITY } else { 0.0 };
        Boundary { name, leaks: Array1::from_shape_fn(self.weights().len(), leak) }
    }

    pub(super) fn save(&self) -> Store {
        Store::default().array("nodes", self.points()).array("cells", &self.cells().mapv(|node| node as f64))
    }

    pub(super) fn load(reader: &Reader, count: usize) -> Loaded<Self> {
        let (points, cells) =
            (reader.matrix("nodes", count, None, ANY)?, reader.matrix("cells", None, None, 0.0)?);
        let cells = cells.mapv(|node| node as usize);
        let nodes = checked(&points).map_err(|_| reader.damaged("nodes"))?;
        if cells.is_empty() {
            return Self::cloud(&points).map_err(|_| reader.damaged("nodes"));
        }
        let is_sound = (2..=4).contains(&cells.ncols())
            && cells.iter().all(|&node| node < count)
            && cells.axis_iter(Axis(0)).all(|cell| cells::element(&nodes, &cell.to_vec()).is_some());
        let mesh = is_sound.then(|| Self::of(&points, cells::laplacian(&nodes, &cells), cells));
        mesh.ok_or_else(|| reader.damaged("cells"))
    }
}

fn padded(points: &ArrayRef2<f64>) -> Vec<Point> {
    let point =
        |row: ndarray::ArrayView1<f64>| std::array::from_fn(|axis| row.get(axis).copied().unwrap_or(0.0));
    points.rows().into_iter().map(point).collect()
}

fn checked_axes(points: &ArrayRef2<f64>, axes: usize) -> Result<Vec<Point>> {
    ensure!(
        points.ncols() == axes,
        "the points have {} coordinates, and those of the mesh {axes}",
        points.ncols()
    );
    let nodes = padded(points);
    let odd = nodes.iter().position(|node| !node.iter().all(|own| own.abs() < 1e100));
    ensure!(odd.is_none(), "point {} has a coordinate that is not a finite number", odd.unwrap_or(0) + 1);
    Ok(nodes)
}

fn checked(points: &ArrayRef2<f64>) -> Result<Vec<Point>> {
    ensure!(
        (2..=3).contains(&points.ncols()) && points.nrows() >= 3,
        "the points have the shape {:?}; give at least three, with two or three coordinates in each row",
        points.shape()
    );
    let nodes = checked_axes(points, points.ncols())?;
    // A tetrahedron's squared volume has the sixth power of this.
    let span = extents(nodes.iter().copied()).iter().fold(0.0, |most: f64, [low, high]| most.max(high - low));
    ensure!((1e-30..1e30).contains(&span), "the points span {span:e}; it must be between 1e-30 and 1e30");
    Ok(nodes)
}
