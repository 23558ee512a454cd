//! Pairs with a known truth, and the measures that the tests of `fit` hold a model to.

use crate::common::*;
use oplearn::fit::{Band, Extent, Fit, Interval, Model};
use oplearn::ndarray::{Array1, Array2, Axis, Zip};
use oplearn::numerics::{Stream, Summary, Transform};
use oplearn::{normals, stream};

/// The standard deviation of the noise in [`pairs`], a twentieth of the signal's or so.
pub const NOISE: f64 = 0.05;

/// Curves that are as rough as a random walk, and of size one.
pub fn curves(count: usize, points: usize, rng: &mut Stream) -> Array2<f64> {
    let decay = Array1::from_shape_fn(points, |k| (points as f64).sqrt() / (k + 1) as f64);
    Transform::Cosine.inverse((normals((count, points), rng) * decay).view(), &[points])
}

/// A blur that is diagonal in no basis, because it narrows along the curve.
pub fn blur(inputs: &Array2<f64>) -> Array2<f64> {
    let points = inputs.ncols() as f64;
    let kernel = Array2::from_shape_fn((inputs.ncols(), inputs.ncols()), |(k, j)| {
        (-((j as f64 - k as f64 + 1.0) / (0.1 * points - 0.05 * j as f64)).powi(2)).exp()
    });
    inputs.dot(&(&kernel / kernel.sum_axis(Axis(0))))
}

pub fn noisy(values: &Array2<f64>, size: f64, rng: &mut Stream) -> Array2<f64> {
    values + size * normals(values.dim(), rng)
}

pub fn pairs(count: usize, points: usize, rng: &mut Stream) -> (Array2<f64>, Array2<f64>) {
    let inputs = curves(count, points, rng);
    let outputs = noisy(&blur(&inputs), NOISE, rng);
    (inputs, outputs)
}

pub fn mean_square_error(model: &Model, inputs: &Array2<f64>, truth: &Array2<f64>) -> f64 {
    (model.predict(inputs).unwrap() - truth).pow2().mean().unwrap()
}

/// The error against the noise-free blur of new curves.
pub fn blur_error(model: &Model) -> f64 {
    let inputs = curves(300, model.input_shape()[0], &mut stream(99));
    mean_square_error(model, &inputs, &blur(&inputs))
}

pub fn band(model: &Model, inputs: &Array2<f64>, band: Band) -> Interval {
    model.predict_with_band(inputs, band, Extent::Pointwise, 0.95).unwrap()
}

/// The share of the `chosen` values that a band holds.
pub fn held(band: &Interval, values: &Array2<f64>, chosen: impl Fn((usize, usize)) -> bool) -> f64 {
    band.coverage(&Zip::indexed(values).map_collect(|at, &value| if chosen(at) { value } else { f64::NAN }))
}

/// The logarithm of the reported error over that on new pairs. Both are relative to the training mean's error there.
pub fn flattery(fit: &Fit, outputs: &Array2<f64>, new: &(Array2<f64>, Array2<f64>)) -> f64 {
    let baseline = (&new.1 - outputs.mean_axis(Axis(0)).unwrap()).pow2().mean().unwrap();
    (mean_square_error(&fit.model, &new.0, &new.1) / baseline / fit.assessment.error).ln()
}

/// One figure from each of eight data sets, so that a test knows its own standard error.
pub fn over_seeds(figure: impl Fn(&mut Stream) -> f64) -> Summary {
    Summary::of((0..8).map(|seed| figure(&mut stream(seed))))
}

/// The mean is no more than `most`, and is known well enough to tell it from `fault`.
#[track_caller]
pub fn assert_at_most(figure: Summary, most: f64, fault: f64) {
    let margin = STANDARD_ERRORS * figure.standard_error();
    assert!(figure.mean < most + margin && figure.mean + margin < fault, "{figure:?}");
}

/// A 95% band misses no more than it may, and clearly fewer than three times as many.
#[track_caller]
pub fn assert_covers(held: impl Fn(&mut Stream) -> f64) {
    assert_at_most(over_seeds(|rng| 1.0 - held(rng)), 0.05, 0.15);
}
