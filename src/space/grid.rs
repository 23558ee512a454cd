//! The points of one channel, with their coordinates and quadrature weights.

use super::ends::Line;
use super::uneven::Cache;
use super::{Ends, Mesh, Modes};
use crate::Result;
use crate::error::ensure;
use crate::numerics::nearest::Point;
use crate::store::{ANY, Loaded, Reader, Store};
use ndarray::{Array1, ArrayView1};
use std::ops::RangeInclusive;
use std::sync::Arc;

/// A step is a hole, such as a band cut out of a spectrum, if it is this many times the longest of the four steps on
/// either side. Among random points that happens to one step in ten thousand.
const HOLE: f64 = 8.0;

/// One to three axes, whose points are counted in row-major order. A single value is a grid of one, and the nodes of a
/// mesh lie along one axis.
#[derive(Debug, Clone, Default)]
pub(crate) struct Grid {
    shape: Vec<usize>,
    /// Only a curve has them. They rise or fall steadily.
    coordinates: Option<Vec<f64>>,
    /// The domain reaches half a step past the end points, or this far if that is more.
    margin: f64,
    /// Whether its points are a covariate, or the levels of one, and so have no order.
    pub is_covariate: bool,
    pub mesh: Option<Mesh>,
    /// The waves along each axis, once a fit has chosen how they end.
    pub(super) lines: Option<Arc<[Line]>>,
    /// The eigenvectors that a fit chose for a mesh, or for the points in a mask.
    pub modes: Option<Arc<Modes>>,
    pub(super) waves: Cache,
}

impl Grid {
    pub fn new(shape: &[usize]) -> Self {
        Self { shape: shape.to_vec(), ..Self::default() }
    }

    pub fn covariate(levels: usize) -> Self {
        Self { is_covariate: true, ..Self::new(&[levels]) }
    }

    /// A curve on these points.
    pub fn at(coordinates: &[f64]) -> Result<Self> {
        let span = coordinates.iter().map(|point| point.abs()).sum::<f64>();
        ensure!(span < 1e300 && !coordinates.is_empty(), "each point needs a finite coordinate");
        ensure!(
            coordinates.is_sorted_by(|a, b| a < b) || coordinates.is_sorted_by(|a, b| a > b),
            "the coordinates must rise or fall steadily, with none repeated; sort the points"
        );
        Ok(Self { coordinates: Some(coordinates.into()), ..Self::new(&[coordinates.len()]) })
    }

    pub fn on(mesh: &Mesh) -> Self {
        Self { mesh: Some(mesh.clone()), ..Self::new(&[mesh.weights().len()]) }
    }

    /// Whether its axes can have ends of their own.
    pub fn has_ends(&self) -> bool {
        !self.is_covariate && self.is_even() && self.shape.iter().all(|length| *length <= Ends::LONGEST)
    }

    pub fn with_ends(&self, ends: &[Ends]) -> Self {
        let lines = ends.iter().zip(&self.shape).map(|(&ends, &length)| Line::new(ends, length));
        Self { lines: Some(lines.collect()), ..self.clone() }
    }

    pub fn ends(&self, axis: usize) -> Ends {
        self.lines.as_ref().map_or(Ends::FREE, |lines| lines[axis].ends)
    }

    pub fn all_ends(&self) -> Vec<Ends> {
        (0..self.shape.len()).map(|axis| self.ends(axis)).collect()
    }

    /// That of the space it fills: 2 for a surface.
    pub fn dimension(&self) -> usize {
        self.mesh.as_ref().map_or(self.shape.len(), |mesh| mesh.laplacian().dimension)
    }

    /// Whether both could be samplings of one domain.
    pub fn is_akin(&self, other: &Self) -> bool {
        let kind = |own: &Self| (own.dimension(), own.mesh.as_ref().map(|mesh| mesh.points().ncols()));
        kind(self) == kind(other)
    }

    /// Where each point lies, in the steps of a grid that is `akin`.
    pub fn positions(&self, akin: &Self) -> Vec<Point> {
        if let Some((mesh, akin)) = self.mesh.as_ref().zip(akin.mesh.as_ref()) {
            let step = akin.spacing();
            return mesh.nodes().into_iter().map(|node| node.map(|own| own / step)).collect();
        }
        let along = |at: [usize; 3], axis: usize| {
            let stretch = akin.shape.get(axis)?.to_owned() as f64 / self.shape[axis] as f64;
            Some((at[axis] as f64 + 0.5) * stretch - 0.5)
        };
        (0..self.points())
            .map(|at| std::array::from_fn(|axis| along(self.indices(at), axis).unwrap_or(0.0)))
            .collect()
    }

    pub fn is_masked(&self) -> bool {
        self.mesh.is_none() && self.modes.is_some()
    }

    pub fn is_torus(&self) -> bool {
        self.all_ends().iter().all(|&ends| ends == Ends::PERIODIC)
    }

    pub(super) fn with_margin(self, margin: f64) -> Self {
        Self { margin, ..self }
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn points(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn is_curve(&self) -> bool {
        self.shape.len() == 1 && self.mesh.is_none()
    }

    pub fn coordinates(&self) -> Option<&[f64]> {
        self.coordinates.as_deref()
    }

    /// The coordinates along an axis, or else the points' indices.
    pub fn nodes(&self, axis: usize) -> Vec<f64> {
        self.coordinates.clone().unwrap_or_else(|| (0..self.shape[axis]).map(|at| at as f64).collect())
    }

    pub fn is_even(&self) -> bool {
        self.mesh.is_none() && self.coordinates().is_none_or(is_even)
    }

    /// Whether both have the same shape, and the same coordinates to a twentieth of a step if both have any. Those of a
    /// mesh must agree to a thousandth of a mean step, since some of its steps may be much shorter.
    pub fn is_like(&self, other: &Self) -> bool {
        let are_near = |(own, theirs): (&[f64], &[f64])| {
            own.len() == 1
                || (0..own.len()).all(|at| {
                    (own[at] - theirs[at]).abs() < 0.05 * (own[at.max(1)] - own[at.max(1) - 1]).abs()
                })
        };
        let have_one_place = |(own, theirs): (&Mesh, &Mesh)| {
            let (near, [own, theirs]) = (1e-3 * own.spacing(), [own, theirs].map(Mesh::points));
            own.dim() == theirs.dim() && own.iter().zip(theirs).all(|(a, b)| (a - b).abs() < near)
        };
        self.shape == other.shape
            && self.coordinates().zip(other.coordinates()).is_none_or(are_near)
            && self.mesh.as_ref().zip(other.mesh.as_ref()).is_none_or(have_one_place)
    }

    /// The outer edges of the first and of the last point's cell.
    pub fn edges(&self, axis: usize) -> [f64; 2] {
        let (nodes, last) = (self.nodes(axis), self.shape[axis] - 1);
        [(0, last.min(1)), (last, last.saturating_sub(1))]
            .map(|(end, next)| 1.5 * nodes[end] - 0.5 * nodes[next])
    }

    /// The coordinates that lie in the domain of a curve.
    pub fn range(&self) -> RangeInclusive<f64> {
        let (nodes, [first, last]) = (self.nodes(0), self.edges(0));
        let ends = [nodes[0], nodes[nodes.len() - 1]];
        let low = first.min(last).min(ends[0].min(ends[1]) - self.margin);
        let high = first.max(last).max(ends[0].max(ends[1]) + self.margin);
        let rounding = 1e-6 * (high - low);
        low - rounding..=high + rounding
    }

    /// Each point's weight in an integral: its step on an even grid, that of the trapezoidal rule on an uneven one,
    /// its share of a mesh, and 1 without coordinates.
    pub fn widths(&self) -> Array1<f64> {
        if let Some(mesh) = &self.mesh {
            return mesh.weights().clone();
        }
        let count = self.points();
        let Some(points) = self.coordinates().filter(|_| count > 1) else { return Array1::ones(count) };
        if self.is_even() {
            return Array1::from_elem(count, (points[count - 1] - points[0]).abs() / (count - 1) as f64);
        }
        let steps: Vec<f64> = points.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
        let mut widths = Array1::zeros(count);
        for (at, &step) in steps.iter().enumerate() {
            let sides = [&steps[at.saturating_sub(4)..at], &steps[at + 1..steps.len().min(at + 5)]];
            let nearby = sides.concat().into_iter().fold(0.0, f64::max);
            let is_hole = step > HOLE * nearby && sides.iter().all(|side| side.len() == 4);
            (at..at + 2).for_each(|point| widths[point] += if is_hole { nearby } else { step } / 2.0);
        }
        super::uneven::smooth_if_long(widths)
    }

    /// The weights under which its waves are orthogonal, up to a factor.
    pub fn weights(&self) -> Array1<f64> {
        let of_point = |point: usize| {
            let axes = self.indices(point).into_iter().zip(&self.shape).enumerate();
            axes.map(|(axis, (at, &length))| self.ends(axis).weight(at, length)).product()
        };
        if self.is_even() { Array1::from_shape_fn(self.points(), of_point) } else { self.widths() }
    }

    /// Every line of points, after its axis, as its first point, its stride and its length. A mesh has none.
    pub fn lines(&self) -> impl Iterator<Item = (usize, (usize, usize, usize))> {
        self.shape.iter().enumerate().filter(|_| self.mesh.is_none()).flat_map(|(axis, &length)| {
            let stride: usize = self.shape[axis + 1..].iter().product();
            let first = move |line: usize| line / stride * stride * length + line % stride;
            (0..self.points() / length).map(move |line| (axis, (first(line), stride, length)))
        })
    }

    /// A point's index along each axis.
    pub fn indices(&self, mut point: usize) -> [usize; 3] {
        let mut indices = [0; 3];
        for (axis, length) in self.shape.iter().enumerate().rev() {
            (indices[axis], point) = (point % length, point / length);
        }
        indices
    }

    pub fn save(&self) -> Store {
        let kind =
            if self.is_covariate { "covariate" } else { self.mesh.as_ref().map_or("grid", |_| "mesh") };
        let ends =
            self.lines.as_ref().map(|lines| Vec::from_iter(lines.iter().map(|own| own.ends.name.into())));
        self.mesh
            .as_ref()
            .map_or_else(Store::default, Mesh::save)
            .part("modes", self.modes.as_deref().map(Modes::save).unwrap_or_default())
            .lines("ends", ends.as_deref())
            .text("domain", kind)
            .indices("shape", &self.shape)
            .array("points", &ArrayView1::from(self.coordinates().unwrap_or_default()))
            .number("margin", self.margin)
    }

    pub fn load(reader: &Reader) -> Loaded<Self> {
        let kind = reader.choice("domain", &["grid", "mesh", "covariate"], |kind| kind)?;
        let shape = reader.indices("shape", u32::MAX as usize)?;
        let points = shape.iter().map(|&length| length as f64).product::<f64>();
        if !(1..=3).contains(&shape.len()) || !(1.0..u32::MAX.into()).contains(&points) {
            return Err(reader.damaged("shape"));
        }
        let coordinates = reader.vector("points", None, ANY)?.to_vec();
        let grid = match coordinates.is_empty() {
            _ if kind == "mesh" => Some(Self::on(&Mesh::load(reader, points as usize)?)),
            true => Some(Self::new(&shape)),
            false => Self::at(&coordinates).ok().filter(|grid| grid.shape == shape),
        };
        let mut grid = grid.ok_or_else(|| reader.damaged("points"))?;
        if let Some(names) = reader.lines("ends", shape.len())? {
            let named = |(name, &length): (&String, &usize)| {
                Ends::along(length).iter().find(|own| own.name == name).copied()
            };
            let ends: Option<Vec<_>> = names.iter().zip(&shape).map(named).collect();
            grid = grid.with_ends(&ends.filter(|_| grid.has_ends()).ok_or_else(|| reader.damaged("ends"))?);
        }
        let modes = Modes::load(&reader.part("modes"), grid.points())?.map(Arc::new);
        if grid.mesh.is_some() && modes.is_none() {
            return Err(reader.damaged("modes/boundary"));
        }
        Ok(Self { is_covariate: kind == "covariate", margin: reader.number("margin", 0.0)?, modes, ..grid })
    }
}

/// Whether the steps are equal within a twentieth of one, which allows for rounding.
pub(crate) fn is_even(values: &[f64]) -> bool {
    let step = (values[values.len() - 1] - values[0]) / (values.len() - 1) as f64;
    let is_in_place =
        |(at, value): (usize, &f64)| (value - values[0] - step * at as f64).abs() < 0.05 * step.abs();
    values.len() == 1 || values.iter().enumerate().all(is_in_place)
}
