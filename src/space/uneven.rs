//! Sines, cosines and Fourier modes on an uneven grid.
//!
//! The waves are sampled at the true coordinates, times the roots of the weights, and made orthonormal from the slowest
//! up. Those that the grid resolves hardly change. Each comes from the last by one of the addition formulas, as in
//! Arnoldi's iteration, which stays stable where the sampled waves are nearly dependent.

use super::Grid;
use crate::numerics::Transform;
use ndarray::{Array1, Array2, s};
use std::f64::consts::{FRAC_1_SQRT_2, PI};
use std::sync::{Arc, OnceLock};

/// The waves of this many points take a tenth of a second, and the time is cubic. A longer grid keeps the fast
/// transforms, as waves in a coordinate that is stretched where the points are close.
const DENSE: usize = 512;

/// The waves of each kind, as rows, once they have been asked for.
pub(super) type Cache = [Arc<OnceLock<Arc<Array2<f64>>>>; 3];

/// The stretch of a long grid must be smooth, or smooth functions would look rough. So its weights are averaged over
/// about a tenth of its points.
pub(super) fn smooth_if_long(widths: Array1<f64>) -> Array1<f64> {
    let count = widths.len();
    if count <= DENSE {
        return widths;
    }
    let nearby = |widths: &Array1<f64>, at: usize| {
        let reach = (count / 32).min(256);
        widths.slice(s![at.saturating_sub(reach)..count.min(at + reach + 1)]).mean().expect("a point")
    };
    (0..2).fold(widths, |widths, _| Array1::from_shape_fn(count, |at| nearby(&widths, at)))
}

impl Grid {
    /// The basis as orthonormal rows, in the order of the fast transform, if that will not do.
    pub(super) fn waves(&self, transform: Transform) -> Option<Arc<Array2<f64>>> {
        let kinds = [Transform::Sine, Transform::Cosine, Transform::Hartley];
        let kind = kinds.iter().position(|&kind| kind == transform)?;
        let make = || {
            let [first, last] = self.edges(0);
            let places = (Array1::from(self.nodes(0)) - first) / (last - first);
            Arc::new(orthonormal(transform, &places, self.widths().sqrt()))
        };
        (self.is_curve() && !self.is_even() && self.points() <= DENSE)
            .then(|| self.waves[kind].get_or_init(make).clone())
    }
}

/// `places` lie between 0 and 1.
fn orthonormal(transform: Transform, places: &Array1<f64>, roots: Array1<f64>) -> Array2<f64> {
    let count = places.len();
    let angles = places * if transform == Transform::Hartley { 2.0 * PI } else { PI };
    // This is cos − 1, which keeps the digits of points that crowd near the start.
    let (cosines, sines) = (-2.0 * (&angles / 2.0).sin().pow2(), angles.sin());
    let mut rows = Array2::<f64>::zeros((count, count));
    for mode in 0..count {
        let row = |back: usize| rows.row(mode - back);
        let mut next = match (transform, mode) {
            (Transform::Sine, 0) => &roots * &sines,
            (_, 0) => roots.clone(),
            (Transform::Hartley, 2) => &row(2) * &sines,
            (Transform::Hartley, _) if mode + 1 == count && mode % 2 == 1 => {
                // The fastest wave of an even count has no partner, and alternates in sign.
                Array1::from_shape_fn(count, |at| roots[at] * if at % 2 == 0 { 1.0 } else { -1.0 })
            }
            (Transform::Hartley, 3..) if mode % 2 == 1 => &row(2) * &cosines - &row(1) * &sines,
            (Transform::Hartley, 3..) => &row(2) * &cosines + &row(3) * &sines,
            _ => &row(1) * &cosines,
        };
        for _ in 0..2 {
            for earlier in rows.slice(s![..mode, ..]).rows() {
                let along = earlier.dot(&next);
                next.scaled_add(-along, &earlier);
            }
            next = &next / next.dot(&next).sqrt();
        }
        rows.row_mut(mode).assign(&next);
    }
    if transform != Transform::Hartley {
        return rows;
    }
    // From 1, cos, sin, cos, sin, … to cos + sin at k and cos − sin at −k.
    Array2::from_shape_fn((count, count), |(mode, at)| match mode.min(count - mode) {
        0 => rows[[0, at]],
        k if 2 * k == count => rows[[count - 1, at]],
        k => FRAC_1_SQRT_2 * (rows[[2 * k - 1, at]] + rows[[2 * k, at]] * if k == mode { 1.0 } else { -1.0 }),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_waves_are_orthonormal_on_any_grid_and_the_fast_ones_on_an_even_grid() {
        for transform in [Transform::Sine, Transform::Cosine, Transform::Hartley] {
            for count in [3, 8, 9, 200] {
                let (identity, shift) =
                    (Array2::<f64>::eye(count), f64::from(transform != Transform::Hartley));
                let even = Array1::from_shape_fn(count, |at| (at as f64 + 0.5 * shift) / count as f64);
                let misses = orthonormal(transform, &even, Array1::ones(count))
                    - transform.inverse(identity.view(), &[count]);
                assert!(misses.iter().all(|miss| miss.abs() < 1e-9), "{transform:?} {count}");

                for points in
                    [Array1::logspace(10.0, 6.0, 0.0, count), Array1::linspace(0.0f64, 1.0, count).powi(3)]
                {
                    let waves = Grid::at(&points.to_vec()).unwrap().waves(transform).unwrap();
                    assert!((waves.dot(&waves.t()) - &identity).iter().all(|miss| miss.abs() < 1e-9));
                }
            }
        }
    }
}
