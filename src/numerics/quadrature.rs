//! Fourier integrals of a function on (0, 1), all frequencies at once.

use num_complex::Complex64;
use std::f64::consts::FRAC_PI_2;

/// Composite five-point Gauss–Legendre quadrature on equal panels.
pub(crate) struct Panels {
    count: usize,
    highest: usize,
}

impl Panels {
    /// Panels over which the fastest wave, m = `highest`, turns by at most an eighth of a period.
    pub fn new(highest: usize) -> Self {
        Self { count: (2 * highest).max(4096).next_power_of_two(), highest }
    }

    /// Nodes and weights on (0, 1).
    fn rule() -> [(f64, f64); 5] {
        let node = |sign: f64| (5.0 + sign * 2.0 * (10.0f64 / 7.0).sqrt()).sqrt() / 3.0;
        let weight = |sign: f64| (322.0 - sign * 13.0 * 70f64.sqrt()) / 900.0;
        let (inner, outer) = ((node(-1.0), weight(-1.0)), (node(1.0), weight(1.0)));
        [(-outer.0, outer.1), (-inner.0, inner.1), (0.0, 128.0 / 225.0), inner, outer]
            .map(|(x, w)| ((x + 1.0) / 2.0, w / 2.0))
    }

    /// The points at which [`Self::integrals`] needs the function.
    pub fn nodes(&self) -> Vec<f64> {
        let across = |(x, _)| (0..self.count).map(move |panel| (panel as f64 + x) / self.count as f64);
        Self::rule().into_iter().flat_map(across).collect()
    }

    /// ∫₀¹ f(z) exp(i m π z / 2) dz for m = 0, …, highest. The sum over the panels is an FFT.
    pub fn integrals(&self, values: &[f64]) -> Vec<Complex64> {
        let fft = rustfft::FftPlanner::new().plan_fft_inverse(4 * self.count);
        let width = 1.0 / self.count as f64;
        let mut integrals = vec![Complex64::ZERO; self.highest + 1];
        for ((x, weight), values) in Self::rule().into_iter().zip(values.chunks(self.count)) {
            let mut sums: Vec<Complex64> = values.iter().map(Complex64::from).collect();
            sums.resize(4 * self.count, Complex64::ZERO);
            fft.process(&mut sums);
            // A product of two turns costs far less than a sine.
            let turn = |m: usize| Complex64::cis(m as f64 * FRAC_PI_2 * x * width);
            let fine: [Complex64; 64] = std::array::from_fn(turn);
            for (chunk, (integrals, sums)) in integrals.chunks_mut(64).zip(sums.chunks(64)).enumerate() {
                let coarse = turn(64 * chunk) * weight * width;
                integrals
                    .iter_mut()
                    .zip(sums)
                    .zip(fine)
                    .for_each(|((integral, sum), fine)| *integral += sum * coarse * fine);
            }
        }
        integrals
    }
}
