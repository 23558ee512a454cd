//! Columns in different units, and noise that is not the same everywhere.

use crate::simulated::*;
use oplearn::fit::Band;
use oplearn::ndarray::{Array1, Array2, Axis, concatenate};
use oplearn::{fit, normals, stream};

#[test]
fn columns_on_any_scales_need_no_standardising() {
    let rng = &mut stream(1);
    let ((x, y), new) = (pairs(60, 32, rng), curves(300, 32, rng));
    let plain = blur_error(&fit(&x, &y).unwrap().model);
    let (ones, halves) =
        (Array1::ones(32), Array1::from_shape_fn(32, |point| if point < 16 { 1.0 } else { 1e-8 }));
    let (ramp, random) = (Array1::logspace(10.0, -4.0, 4.0, 32), (5.0 * normals(32, rng)).exp());
    for [a, b] in [[&halves, &ones], [&ones, &halves], [&random, &ones], [&ones, &random], [&ramp, &ramp]] {
        let fit = fit(&(&x * a), &(&y * b)).unwrap();
        assert_eq!(fit.assessment.findings.mixed_units, [a, b].map(|scales| *scales != ones));
        let (mean, truth) = (band(&fit.model, &(&new * a), Band::Mean), blur(&new) * b);
        // The units are estimated, which bends a smooth operator a little. Plain ridge has five times the error.
        let error = ((&mean.mean - &truth) / b).pow2().mean().unwrap();
        assert!(error < 2.0 * plain && mean.coverage(&truth) > 0.9, "{error:e} for {plain:e}");
    }
}

#[test]
fn constant_outputs_are_exact_and_leave_the_others_bands_alone() {
    let misses = over_seeds(|rng| {
        let mut draw = |count| {
            let x = normals((count, 6), rng);
            (concatenate![Axis(1), noisy(&x, 0.1, rng), Array2::from_elem((count, 24), 0.1)], x)
        };
        let ((y, x), (measured, new)) = (draw(100), draw(300));
        let band = band(&fit(&x, &y).unwrap().model, &new, Band::Observation);
        assert!((6..30).all(|point| [band.lower[[0, point]], band.upper[[0, point]]] == [0.1; 2]));
        1.0 - held(&band, &measured, |(_, point)| point < 6)
    });
    assert_at_most(misses, 0.05, 0.1);
    assert!(misses.mean > 0.025);
}

#[test]
fn bands_hold_where_the_noise_grows_with_the_signal() {
    // Relative errors, the same on a scale with another zero, and counts.
    let (relative, counts) = (f64::abs as fn(f64) -> f64, |signal: f64| (signal + 3.0).max(0.01).sqrt());
    for (size, offset) in [(relative, 0.0), (relative, 5.0), (counts, 3.0)] {
        assert_covers(|rng| {
            let mut draw = |count| {
                let x = curves(count, 24, rng);
                let signal = blur(&x);
                (&signal + 0.1 * signal.mapv(size) * normals(x.dim(), rng) + offset, signal, x)
            };
            let ((y, _, x), (measured, signal, new)) = (draw(150), draw(500));
            held(&band(&fit(&x, &y).unwrap().model, &new, Band::Observation), &measured, |at| {
                signal[at] > 2.0
            })
        });
    }
}
