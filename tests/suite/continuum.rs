//! Pairs of functions on (0, 1) that can be measured at any points, with a known kernel.

use crate::simulated::noisy;
use oplearn::fit::Channel;
use oplearn::ndarray::{Array1, Array2, Axis, s};
use oplearn::normals;
use oplearn::numerics::Stream;
use rand::RngExt;
use std::f64::consts::PI;

/// The inputs have this many cosines, and the kernel answers to the first few. A grid of 22 points tells those from
/// all the others.
const MODES: usize = 40;
const ANSWERED: usize = 4;

/// The middles of so many equal cells.
pub fn even(count: usize) -> Vec<f64> {
    (0..count).map(|at| (at as f64 + 0.5) / count as f64).collect()
}

/// Each orthonormal cosine at these points.
fn cosines(points: &[f64]) -> Array2<f64> {
    Array2::from_shape_fn((MODES, points.len()), |(k, at)| {
        (PI * k as f64 * points[at]).cos() * if k > 0 { 2f64.sqrt() } else { 1.0 }
    })
}

/// The response to each cosine.
fn responses(points: &[f64]) -> Array2<f64> {
    Array2::from_shape_fn((MODES, points.len()), |(k, at)| {
        f64::from(k < ANSWERED) * (k as f64 * (PI * points[at] + 1.0)).cos()
    })
}

/// β(t, s).
pub fn kernel(t: &[f64], s: &[f64]) -> Array2<f64> {
    responses(t).t().dot(&cosines(s))
}

/// The coefficients of each input.
pub struct Subjects(Array2<f64>);

impl Subjects {
    pub fn new(count: usize, rng: &mut Stream) -> Self {
        Self(normals((count, MODES), rng) * Self::sizes())
    }

    /// The same with only so many cosines.
    pub fn smoothed(mut self, modes: usize) -> Self {
        self.0.slice_mut(s![.., modes..]).fill(0.0);
        self
    }

    fn sizes() -> Array1<f64> {
        (1..=MODES).map(|k| 1.0 / k as f64).collect()
    }

    pub fn inputs(&self, points: &[f64]) -> Array2<f64> {
        self.0.dot(&cosines(points))
    }

    pub fn outputs(&self, points: &[f64]) -> Array2<f64> {
        self.0.dot(&responses(points))
    }

    /// One `side` of each, at so many random points of its own, with `noise`.
    pub fn visits(
        &self,
        side: fn(&Self, &[f64]) -> Array2<f64>,
        count: usize,
        noise: f64,
        rng: &mut Stream,
    ) -> Vec<Vec<(f64, f64)>> {
        let of_one = |own| {
            let points = Vec::from_iter((0..count).map(|_| rng.random()));
            let values = noisy(&side(&Self(Array1::insert_axis(own, Axis(0))), &points), noise, rng);
            points.into_iter().zip(values).collect()
        };
        self.0.rows().into_iter().map(|row| row.to_owned()).map(of_one).collect()
    }

    /// The conditional means, under the true law, of inputs that were visited with this `noise`. No estimate beats them.
    pub fn best_guess(visits: &[Vec<(f64, f64)>], noise: f64) -> Self {
        let mut means = Array2::zeros((visits.len(), MODES));
        for (own, mut mean) in visits.iter().zip(means.rows_mut()) {
            let mut covariance = Array2::from_diag(&Self::sizes().pow2());
            for &(at, value) in own {
                let probe = cosines(&[at]);
                let cross = covariance.dot(&probe);
                let gain = &cross / (probe.t().dot(&cross)[[0, 0]] + noise * noise);
                let miss = value - mean.dot(&probe)[0];
                mean.scaled_add(miss, &gain.column(0));
                covariance -= &gain.dot(&cross.t());
            }
        }
        Self(means)
    }
}

pub fn on(name: &str, values: &Array2<f64>, points: &[f64]) -> Channel {
    Channel::new(name, values).unwrap().at(points).unwrap()
}
