//! The points of one channel, with their coordinates and quadrature weights.

use super::uneven::Waves;
use crate::Result;
use crate::error::ensure;
use crate::store::{ANY, Loaded, Reader, Store};
use ndarray::{Array1, ArrayView1};
use std::ops::RangeInclusive;

/// A step is a hole, such as a band cut out of a spectrum, if it is this many times the longest of the four steps on
/// either side. Among random points that happens to one step in ten thousand.
const HOLE: f64 = 8.0;

/// One to three axes, whose points are counted in row-major order. A single value is a grid of one.
#[derive(Debug, Clone, Default)]
pub(crate) struct Grid {
    shape: Vec<usize>,
    /// Only a curve has them. They rise or fall steadily.
    coordinates: Option<Vec<f64>>,
    /// The domain reaches half a step past the end points, or this far if that is more.
    margin: f64,
    /// Whether its points are a covariate, or the levels of one, and so have no order.
    pub is_covariate: bool,
    pub(super) waves: Waves,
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
        self.shape.len() == 1
    }

    pub fn coordinates(&self) -> Option<&[f64]> {
        self.coordinates.as_deref()
    }

    /// The coordinates along an axis, or else the points' indices.
    pub fn nodes(&self, axis: usize) -> Vec<f64> {
        self.coordinates.clone().unwrap_or_else(|| (0..self.shape[axis]).map(|at| at as f64).collect())
    }

    pub fn is_even(&self) -> bool {
        self.coordinates().is_none_or(is_even)
    }

    /// Whether both have the same shape, and the same coordinates to a twentieth of a step if both have any.
    pub fn is_like(&self, other: &Self) -> bool {
        let are_near = |(own, theirs): (&[f64], &[f64])| {
            own.len() == 1
                || (0..own.len()).all(|at| {
                    (own[at] - theirs[at]).abs() < 0.05 * (own[at.max(1)] - own[at.max(1) - 1]).abs()
                })
        };
        self.shape == other.shape && self.coordinates().zip(other.coordinates()).is_none_or(are_near)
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
    /// and 1 without coordinates.
    pub fn widths(&self) -> Array1<f64> {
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

    /// Every line of points along an axis, as its first point, its stride and its length.
    pub fn lines(&self) -> impl Iterator<Item = (usize, usize, usize)> {
        self.shape.iter().enumerate().flat_map(|(axis, &length)| {
            let stride: usize = self.shape[axis + 1..].iter().product();
            let first = move |line: usize| line / stride * stride * length + line % stride;
            (0..self.points() / length).map(move |line| (first(line), stride, length))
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
        Store::default()
            .text("domain", if self.is_covariate { "covariate" } else { "grid" })
            .indices("shape", &self.shape)
            .array("points", &ArrayView1::from(self.coordinates().unwrap_or_default()))
            .number("margin", self.margin)
    }

    pub fn load(reader: &Reader) -> Loaded<Self> {
        let is_covariate = reader.choice("domain", &["grid", "covariate"], |kind| kind)? == "covariate";
        let shape = reader.indices("shape", u32::MAX as usize)?;
        let points = shape.iter().map(|&length| length as f64).product::<f64>();
        if !(1..=3).contains(&shape.len()) || !(1.0..u32::MAX.into()).contains(&points) {
            return Err(reader.damaged("shape"));
        }
        let coordinates = reader.vector("points", None, ANY)?.to_vec();
        let grid = match coordinates.is_empty() {
            true => Some(Self::new(&shape)),
            false => Self::at(&coordinates).ok().filter(|grid| grid.shape == shape),
        };
        let grid = grid.ok_or_else(|| reader.damaged("points"))?;
        Ok(Self { is_covariate, margin: reader.number("margin", 0.0)?, ..grid })
    }
}

/// Whether the steps are equal within a twentieth of one, which allows for rounding.
pub(crate) fn is_even(values: &[f64]) -> bool {
    let step = (values[values.len() - 1] - values[0]) / (values.len() - 1) as f64;
    let is_in_place =
        |(at, value): (usize, &f64)| (value - values[0] - step * at as f64).abs() < 0.05 * step.abs();
    values.len() == 1 || values.iter().enumerate().all(is_in_place)
}
