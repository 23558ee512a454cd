//! The response to the mean input.
//!
//! The mean of N outputs carries 1/N of the noise in every mode. Where the operator is well determined, that would be
//! the largest part of the error. So the mean is drawn towards a guess, in the modes where they differ by no more
//! than noise. One guess is a constant, and the other is what the operator makes of the mean input.

use super::sample::energies;
use super::smooth::Neighbours;
use crate::numerics::Transform;
use ndarray::{Array1, Array2, ArrayView2, Axis, stack};

/// The change that denoises the mean of `count` outputs, and the share of its error variance that remains.
/// `respond` is the fitted operator, and `residuals` show the noise.
pub(super) fn denoise(
    [input_mean, output_mean]: [Array1<f64>; 2],
    respond: impl Fn(ArrayView2<f64>) -> Array2<f64>,
    residuals: &Array2<f64>,
    count: usize,
    shape: &[usize],
) -> (Array1<f64>, f64) {
    // Constants, and the response to one, are left free, so that adding one to the data changes nothing.
    let level = |values: Array1<f64>| &values - values.mean().unwrap_or(0.0);
    let responses = respond(stack![Axis(0), Array1::ones(input_mean.len()), level(input_mean)].view());
    let (free, surplus) = (level(responses.row(0).to_owned()), level(&output_mean - &responses.row(1)));
    let size = free.dot(&free) + 1e-12 * responses.row(0).pow2().sum() + f64::MIN_POSITIVE;
    let differences = stack![Axis(0), level(output_mean), &surplus - &free * (surplus.dot(&free) / size)];

    // No point moves by more than its own noise allows, however loud the others are.
    let reach = 4.0 * (energies(residuals) / (residuals.nrows() * count) as f64).sqrt();
    let mut best = (Array1::zeros(differences.ncols()), 1.0);
    for basis in [Transform::Cosine, Transform::Hartley] {
        let (neighbours, rows) = (Neighbours::new(basis, shape), residuals.nrows() as f64);
        let variances = energies(&basis.forward(residuals.view(), shape)) / rows;
        let noise = neighbours.moderate(&variances, rows, 1e-300) / count as f64;
        for coefficients in basis.forward(differences.view(), shape).rows() {
            let removed = removable(&(coefficients.pow2() / &noise), &neighbours);
            let remaining = (1.0 - &removed).dot(&noise) / noise.sum();
            if remaining < best.1 {
                let change = (-removed * coefficients).insert_axis(Axis(0));
                best = (basis.inverse(change.view(), shape).remove_axis(Axis(0)), remaining);
            }
        }
    }
    best.0.zip_mut_with(&reach, |change, reach| *change = change.clamp(-reach, *reach));
    best
}

/// The share of each mode that a Wiener filter for the strength nearby removes. A mode that stands out by itself is
/// kept, whatever its neighbours do.
fn removable(strengths: &Array1<f64>, neighbours: &Neighbours) -> Array1<f64> {
    let local = neighbours.mean(&strengths.mapv(|strength| strength.min(1e6)), 6);
    let mut removed = Array1::from_shape_fn(local.len(), |mode| {
        (1.2 / local[mode]).min((12.0 / strengths[mode]).powi(2)).min(1.0)
    });
    removed[0] = 0.0;
    removed
}
