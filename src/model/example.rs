//! Simulated pairs of sampled functions, to try a fit on.

use super::bases::random_functions;
use super::{Filter, Layers};
use crate::Result;
use crate::error::ensure;
use crate::numerics::{Stream, Transform, frequencies, normals};
use ndarray::{Array1, Array2, ArrayD, ArrayRef, Axis, Dimension};

/// An operator on curves, with random inputs that suit it.
#[derive(Debug, Clone, PartialEq)]
pub enum Example {
    /// The solution u of −(a u′)′ = f with u(0) = u(1) = 0 and a(z) = exp(−3z), from the forcing f.
    Diffusion,
    /// A periodic blur with a delay.
    Blur,
    /// Radial EIT: the voltage around the unit circle from the current through it.
    Tank(Layers),
}

impl Example {
    /// `count` inputs on `points` points, and their outputs with white noise of `noise` times their root mean square.
    pub fn pairs(
        &self,
        count: usize,
        points: usize,
        noise: f64,
        rng: &mut Stream,
    ) -> Result<(Array2<f64>, Array2<f64>)> {
        ensure!(count > 0 && points > 1, "an example needs at least one curve of two points");
        let curves = |functions: ArrayD<f64>| functions.into_dimensionality().expect("curves");
        let basis = if *self == Self::Diffusion { Transform::Sine } else { Transform::Hartley };
        let mut inputs: Array2<f64> = curves(random_functions(basis, count, &[points], 1.0, rng)?);
        let outputs = match self {
            Self::Diffusion => diffuse(&inputs),
            Self::Blur => curves(Filter::new(0.02, 2.0, &[0.05])?.apply(&inputs)?),
            Self::Tank(layers) => {
                // What flows in flows out.
                inputs -= &(inputs.sum_axis(Axis(1)) / points as f64).insert_axis(Axis(1));
                let gain = |k: [i64; 3]| {
                    if k[0] == 0 { 0.0 } else { 1.0 / layers.dirichlet_to_neumann(k[0].abs() as f64) }
                };
                let gains: Array1<f64> = frequencies(basis, &[points]).into_iter().map(gain).collect();
                basis.inverse((basis.forward(inputs.view(), &[points]) * gains).view(), &[points])
            }
        };
        Ok((inputs, with_noise(&outputs, noise, rng)))
    }
}

/// The values plus white noise of `level` times their root mean square.
pub fn with_noise<D: Dimension>(
    values: &ArrayRef<f64, D>,
    level: f64,
    rng: &mut Stream,
) -> ndarray::Array<f64, D> {
    normals(values.raw_dim(), rng) * (level * values.pow2().mean().unwrap_or(0.0).sqrt()) + values.view()
}

/// Integrates twice by the midpoint rule; the flux at 0 is the one that brings u back to 0 at 1.
fn diffuse(forcings: &Array2<f64>) -> Array2<f64> {
    let step = 1.0 / forcings.ncols() as f64;
    let integral = |values: &Array2<f64>| {
        let mut sums = values.clone();
        sums.accumulate_axis_inplace(Axis(1), |before, sum| *sum += before);
        (sums - values / 2.0) * step
    };
    let resistance =
        Array1::from_shape_fn(forcings.ncols(), |point| (3.0 * (point as f64 + 0.5) * step).exp());
    let lost = integral(forcings) * &resistance;
    let flux = lost.sum_axis(Axis(1)).insert_axis(Axis(1)) / resistance.sum();
    integral(&(flux * resistance - lost))
}
