//! How the axes of a grid end, and the waves that meet those conditions.
//!
//! They are the eigenvectors of second differences: the discrete sine and cosine transforms of types I, II and IV, and
//! Hartley's. As small dense matrices they are as fast as those, and one formula serves all.

use crate::numerics::Step;
use crate::numerics::linalg::product;
use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;
use std::f64::consts::PI;
use std::sync::OnceLock;

/// The conditions at both ends of an axis.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Ends {
    /// In a model file, and in a report.
    pub name: &'static str,
    /// Whether functions vanish at the first and at the last end. Otherwise their slope does.
    pub zero: [bool; 2],
    /// The steps from an end point to the boundary.
    pub gap: f64,
}

impl Ends {
    pub const FREE: Self = Self::new("free", [false, false], 0.5);
    pub const ZERO: Self = Self::new("zero", [true, true], 0.5);
    pub const PERIODIC: Self = Self::new("periodic", [false, false], 0.5);
    /// Those of the fast transforms.
    pub const USUAL: [Self; 3] = [Self::FREE, Self::ZERO, Self::PERIODIC];
    const ALL: &[Self] = &[
        Self::FREE,
        Self::ZERO,
        Self::PERIODIC,
        Self::new("zero, then free", [true, false], 0.5),
        Self::new("free, then zero", [false, true], 0.5),
        Self::new("free at the end points", [false, false], 0.0),
        Self::new("zero at the end points", [true, true], 0.0),
        Self::new("zero, then free, at the end points", [true, false], 0.0),
        Self::new("free, then zero, at the end points", [false, true], 0.0),
        Self::new("zero a step past the end points", [true, true], 1.0),
    ];
    /// On a longer axis a dense matrix is slow, and the grid keeps the fast cosines.
    pub const LONGEST: usize = 1024;

    /// Those that an axis of this length may have. A very short one has no inside.
    pub fn along(length: usize) -> &'static [Self] {
        if length < 4 { &[Self::FREE] } else { Self::ALL }
    }

    const fn new(name: &'static str, zero: [bool; 2], gap: f64) -> Self {
        Self { name, zero, gap }
    }

    /// Where a point lies between the boundaries, from 0 to 1. The first of a periodic axis is at 0.
    pub fn place(self, point: usize, count: usize) -> f64 {
        let first = if self == Self::PERIODIC { 0.0 } else { self.gap };
        (point as f64 + first) / ((count - 1) as f64 + 2.0 * self.gap).max(1.0)
    }

    /// A point on a free boundary has half a cell. The waves are orthogonal only under that weight.
    pub fn weight(self, point: usize, count: usize) -> f64 {
        let is_free = point == 0 && !self.zero[0] || point + 1 == count && !self.zero[1];
        if self.gap == 0.0 && is_free { 0.5 } else { 1.0 }
    }
}

/// The waves along one axis.
#[derive(Debug)]
pub(crate) struct Line {
    pub ends: Ends,
    /// In half cycles across the domain. Those of a periodic axis have a sign.
    pub frequencies: Vec<f64>,
    /// Made when they are first used, since interpolation needs only the ends.
    waves: OnceLock<Array2<f64>>,
}

impl Line {
    pub fn new(ends: Ends, count: usize) -> Self {
        let frequency = |mode: usize| match ends {
            Ends::PERIODIC => 2.0 * (mode as f64 - if 2 * mode > count { count as f64 } else { 0.0 }),
            _ => mode as f64 + (f64::from(ends.zero[0]) + f64::from(ends.zero[1])) / 2.0,
        };
        Self { ends, frequencies: (0..count).map(frequency).collect(), waves: OnceLock::new() }
    }

    /// Orthonormal rows, which include the roots of the weights.
    fn waves(&self) -> &Array2<f64> {
        let (ends, count) = (self.ends, self.frequencies.len());
        // An end point where every wave vanishes is a mode of its own, after them all.
        let held = [(0, ends.zero[0]), (count - 1, ends.zero[1])].into_iter();
        let held = Vec::from_iter(held.filter(|end| end.1 && ends.gap == 0.0).map(|end| end.0));
        let value = |(mode, point): (usize, usize)| {
            let (sine, cosine) = (PI * self.frequencies[mode] * ends.place(point, count)).sin_cos();
            match (mode + held.len()).checked_sub(count) {
                Some(end) => f64::from(point == held[end]),
                None if ends == Ends::PERIODIC => cosine + sine,
                None => ends.weight(point, count).sqrt() * if ends.zero[0] { sine } else { cosine },
            }
        };
        self.waves.get_or_init(|| {
            let waves = Array2::from_shape_fn((count, count), value);
            let norms: Array1<f64> = waves.pow2().sum_axis(Axis(1)).sqrt();
            waves / norms.insert_axis(Axis(1))
        })
    }
}

/// Transforms each row along every axis in turn.
pub(super) fn apply(lines: &[Line], rows: ArrayView2<f64>, step: Step) -> Array2<f64> {
    let matrix = |line: &Line| match step {
        Step::Forward => line.waves().clone(),
        Step::Inverse => line.waves().t().to_owned(),
        Step::Variances => line.waves().pow2().reversed_axes(),
    };
    let (matrices, mut result) =
        (Vec::from_iter(lines.iter().map(matrix)), rows.as_standard_layout().into_owned());
    result.as_slice_mut().expect("standard layout").par_chunks_mut(rows.ncols()).for_each(|function| {
        // The last axis is transformed and comes first, until all are back in their places.
        for matrix in matrices.iter().rev() {
            let shape = (function.len() / matrix.ncols(), matrix.ncols());
            let lanes = ArrayView2::from_shape(shape, function).expect("whole lines");
            let turned = product(matrix.view(), lanes.t());
            function.copy_from_slice(turned.as_slice().expect("standard layout"));
        }
    });
    result
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::{Transform, normals, stream};

    #[test]
    fn the_waves_of_all_ends_are_orthonormal() {
        for (&ends, count) in Ends::ALL.iter().flat_map(|ends| [(ends, 3), (ends, 8), (ends, 13)]) {
            let waves = Line::new(ends, count).waves().clone();
            let misses = waves.dot(&waves.t()) - Array2::<f64>::eye(count);
            assert!(misses.iter().all(|miss| miss.abs() < 1e-12), "{ends:?} {count}");
        }
    }

    #[test]
    fn on_cells_they_are_the_fast_transforms() {
        let (shape, rows) = ([3, 4, 5], normals((2, 60), &mut stream(1)));
        for (ends, transform) in [(Ends::ZERO, Transform::Sine), (Ends::FREE, Transform::Cosine)] {
            for step in [Step::Forward, Step::Inverse, Step::Variances] {
                let own = apply(&shape.map(|count| Line::new(ends, count)), rows.view(), step);
                let misses = own - transform.planned(&shape).apply(rows.view(), step);
                assert!(misses.iter().all(|miss| miss.abs() < 1e-12));
            }
        }
    }
}
