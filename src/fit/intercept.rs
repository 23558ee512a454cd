//! The response to the mean input.
//!
//! The mean of N outputs carries 1/N of the noise in every mode. Where the operator is well determined, that would be
//! the largest part of the error, so modes in which the mean is no more than noise are shrunk.

use super::sample::energies;
use super::smooth::Neighbours;
use crate::numerics::Transform;
use ndarray::{Array1, Array2, Axis};

/// The change that denoises the `mean` of `count` outputs, and the share of its error variance that remains.
/// `residuals` show the noise.
pub(super) fn denoise(
    mean: &Array1<f64>,
    residuals: &Array2<f64>,
    count: usize,
    shape: &[usize],
) -> (Array1<f64>, f64) {
    let level = mean.mean().unwrap_or(0.0);
    let in_basis = |basis: Transform| {
        let neighbours = Neighbours::new(basis, shape);
        let coefficients =
            basis.forward((mean - level).insert_axis(Axis(0)).view(), shape).remove_axis(Axis(0));
        let rows = residuals.nrows() as f64;
        let noise =
            neighbours.moderate(&(energies(&basis.forward(residuals.view(), shape)) / rows), rows, 1e-300)
                / count as f64;
        let strengths = (coefficients.pow2() / &noise).mapv(|strength| strength.min(1e6));
        // A Wiener filter for the strength nearby. A mode that stands out by itself is kept whatever its neighbours do.
        let local = neighbours.mean(&strengths, 6);
        let mut removed = Array1::from_shape_fn(mean.len(), |mode| {
            (1.2 / local[mode]).min((12.0 / strengths[mode]).powi(2)).min(1.0)
        });
        removed[0] = 0.0;
        let change =
            basis.inverse((-&removed * coefficients).insert_axis(Axis(0)).view(), shape).remove_axis(Axis(0));
        (change, (1.0 - removed).dot(&noise) / noise.sum())
    };
    let [cosine, fourier] = [Transform::Cosine, Transform::Hartley].map(in_basis);
    if cosine.1 <= fourier.1 { cosine } else { fourier }
}
