//! The nearest of many points in space.

use rstar::{RTree, primitives::GeomWithData};

/// A point of up to three coordinates. Those that it lacks are zero.
pub(crate) type Point = [f64; 3];

pub(crate) struct Nearest(RTree<GeomWithData<Point, usize>>);

impl Nearest {
    /// Finite points, each after its index.
    pub fn new(points: impl Iterator<Item = (usize, Point)>) -> Self {
        Self(RTree::bulk_load(points.map(|(index, point)| GeomWithData::new(point, index)).collect()))
    }

    /// The indices, from that of the nearest point outwards.
    pub fn to(&self, point: Point) -> impl Iterator<Item = usize> {
        self.0.nearest_neighbor_iter(point).map(|found| found.data)
    }
}

/// From `a` to `b`.
pub(crate) fn offset(a: Point, b: Point) -> Point {
    [b[0] - a[0], b[1] - a[1], b[2] - a[2]]
}

pub(crate) fn length(vector: Point) -> f64 {
    (vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]).sqrt()
}

pub(crate) fn centroid(points: impl ExactSizeIterator<Item = Point>) -> Point {
    let count = points.len() as f64;
    points.fold([0.0; 3], |sum, point| std::array::from_fn(|axis| sum[axis] + point[axis] / count))
}

/// The least and the greatest coordinate along each axis.
pub(crate) fn extents(points: impl Iterator<Item = Point>) -> [[f64; 2]; 3] {
    points.fold([[f64::MAX, f64::MIN]; 3], |all, point| {
        std::array::from_fn(|axis| [all[axis][0].min(point[axis]), all[axis][1].max(point[axis])])
    })
}
