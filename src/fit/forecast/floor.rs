//! The least noise that the data prove. No number of pairs brings the error on new measurements below it.

use crate::Result;
use crate::fit::Basis;
use crate::fit::member::Blend;
use crate::fit::sample::Sample;
use crate::numerics::linalg::{energies, gathered};
use ndarray::Array1;

/// Bounds are this many standard errors below their estimates.
const STANDARD_ERRORS: f64 = 3.0;

/// A lower bound on the mean noise variance of the `sample`, in the data's units.
///
/// With more pairs than input directions, it is what no operator can fit. With fewer, an unstructured operator could
/// explain anything, but it would show most along the inputs' strongest components. Then the bound is what does not, in
/// the quietest eighth of the residuals' frequencies, and the others are taken to be at least as noisy.
pub(in crate::fit) fn least_noise(sample: &Sample, blend: &Blend, held_out: f64) -> Result<f64> {
    let (principal, [input_scale, output_scale]) = (sample.principal()?, &sample.scales);
    let cosines = &sample.bases(Basis::Cosine)[1];
    let spare = sample.freedom - principal.values.len() as f64;

    let rest = energies(&cosines.coefficients(&(principal.split(&sample.outputs).1 * output_scale)));
    let shares = &rest / rest.sum().max(f64::MIN_POSITIVE);
    let caution = (-STANDARD_ERRORS * (2.0 * shares.dot(&shares) / spare).sqrt()).exp();
    let by_squares = if spare >= 1.0 { caution * rest.mean().unwrap_or(0.0) / spare } else { 0.0 };

    let residuals = cosines
        .coefficients(&(&sample.outputs - blend.respond(&(&sample.inputs * input_scale)) / output_scale));
    let squares = energies(&residuals);
    let least_square = output_scale.fold(f64::MAX, |least, scale| scale.min(least)).powi(2);
    // A fit that leaves its own pairs under a tenth of its held-out error has swallowed the noise, if there is any.
    // So may any fit to a handful.
    if sample.freedom < 7.0 || squares.mean().unwrap_or(0.0) * least_square < 0.1 * held_out * sample.freedom
    {
        return Ok(by_squares);
    }
    let mean = |modes: &[usize]| modes.iter().map(|&mode| squares[mode]).sum::<f64>() / modes.len() as f64;
    let bands = cosines.order.rchunks_exact(cosines.modes().div_ceil(8));
    let quiet = bands.min_by(|a, b| mean(a).total_cmp(&mean(b))).expect("some modes");
    let (along, rest) = principal.split(&gathered(&residuals, quiet));
    let (rest, along, count) = (rest.pow2().sum(), energies(&along), sample.freedom * quiet.len() as f64);
    // The likelihood of each ratio of signal to noise, with the noise at its best.
    let strengths = principal.values.pow2() / principal.values.first().map_or(1.0, |top| top * top);
    let profile = |ln_ratio: f64| {
        let variances = 1.0 + ln_ratio.exp() * &strengths;
        let noise = ((&along / &variances).sum() + rest) / count + f64::MIN_POSITIVE;
        (-0.5 * (count * noise.ln() + quiet.len() as f64 * variances.ln().sum()), noise)
    };
    let profiles = Array1::linspace(-8.0, 40.0, 193).mapv(profile);
    let cut = profiles.fold(f64::MIN, |best, own| best.max(own.0)) - 0.5 * STANDARD_ERRORS.powi(2);
    let plausible = profiles.iter().filter(|own| own.0 >= cut);
    let white = plausible
        .map(|(own, noise)| noise * (-2.0 * ((own - cut) / count).sqrt()).exp())
        .fold(f64::MAX, f64::min);
    Ok((white * least_square).max(by_squares))
}
