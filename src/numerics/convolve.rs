//! Convolutions and spectra of long sequences, by the fast Fourier transform.

use num_complex::Complex64;
use rustfft::FftPlanner;

/// Σ_s a_s b_{t−s}, for each t up to the sum of their lengths.
pub(crate) fn convolve(a: &[f64], b: &[f64]) -> Vec<f64> {
    let (length, mut planner) = ((a.len() + b.len()).next_power_of_two(), FftPlanner::new());
    let [mut product, other] = [a, b].map(|values| {
        let mut padded = Vec::from_iter(values.iter().map(Complex64::from));
        padded.resize(length, Complex64::ZERO);
        planner.plan_fft_forward(length).process(&mut padded);
        padded
    });
    product.iter_mut().zip(other).for_each(|(own, other)| *own *= other);
    planner.plan_fft_inverse(length).process(&mut product);
    product.iter().take(a.len() + b.len()).map(|sum| sum.re / length as f64).collect()
}

/// The power at 0, 1, …, `length` / 2 cycles in `length` steps, summed over windows of that length that overlap by
/// half, as in Welch's method. The window, sin⁴, leaks so little that a power of 10⁻¹⁰ of the greatest can be seen.
pub(crate) fn power_spectrum<'a>(sequences: impl Iterator<Item = &'a [f64]>, length: usize) -> Vec<f64> {
    let (transform, mut power) = (FftPlanner::new().plan_fft_forward(length), vec![0.0; length / 2 + 1]);
    let window = Vec::from_iter(
        (0..length).map(|at| (at as f64 / length as f64 * std::f64::consts::PI).sin().powi(4)),
    );
    for values in sequences.flat_map(|values| values.windows(length).step_by(length / 2)) {
        let mut tapered =
            Vec::from_iter(values.iter().zip(&window).map(|(value, weight)| Complex64::from(value * weight)));
        transform.process(&mut tapered);
        power.iter_mut().zip(tapered).for_each(|(sum, own)| *sum += own.norm_sqr());
    }
    power
}
