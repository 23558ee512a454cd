//! The basis of a causal response: damped waves pᵗ, and a recording filtered by each.

use crate::numerics::linalg::add_product;
use ndarray::{Array2, ArrayRef2, ArrayView2, s};
use num_complex::Complex64;
use std::f64::consts::PI;

/// Steps are filtered this many at a time, so that their columns stay in the cache.
const BLOCK: usize = 128;

/// Poles inside the unit circle. Each has a column for the real part of z_t = p z_{t−1} + u_t, and a complex one has
/// another for the imaginary part. All real parts come first.
#[derive(Debug, Clone, Default)]
pub(in crate::fit) struct Waves {
    /// The complex poles come first.
    real: Vec<f64>,
    imaginary: Vec<f64>,
}

impl Waves {
    /// Of two conjugate poles, give one. The real ones keep their order.
    pub fn new(poles: impl IntoIterator<Item = Complex64>) -> Self {
        let (complex, real): (Vec<Complex64>, Vec<_>) = poles.into_iter().partition(|pole| pole.im != 0.0);
        Self {
            real: complex.iter().chain(&real).map(|pole| pole.re).collect(),
            imaginary: complex.iter().map(|pole| pole.im).collect(),
        }
    }

    /// Waves that fall by e in `memory` steps, at frequencies 1 / `memory` apart. From `quality` times that frequency
    /// on, the spacing and the damping grow in proportion to it.
    pub fn spaced(memory: f64, quality: f64) -> Self {
        let damping = |frequency: f64| (frequency / quality).max(1.0 / memory);
        let frequencies =
            std::iter::successors(Some(0.0), |&last| Some(last + damping(last)).filter(|&next| next < PI));
        Self::new(frequencies.map(|frequency| Complex64::new(-damping(frequency), frequency).exp()))
    }

    pub fn poles(&self) -> impl ExactSizeIterator<Item = Complex64> {
        (0..self.real.len()).map(|column| self.pole(column))
    }

    /// The number of columns for one input.
    pub fn width(&self) -> usize {
        self.real.len() + self.imaginary.len()
    }

    /// The place among the poles of the one that a column belongs to.
    pub fn place(&self, column: usize) -> usize {
        if column < self.real.len() { column } else { column - self.real.len() }
    }

    pub fn pole(&self, column: usize) -> Complex64 {
        let place = self.place(column);
        Complex64::new(self.real[place], self.imaginary.get(place).copied().unwrap_or(0.0))
    }

    /// The column of a pole's imaginary part.
    pub fn imaginary_column(&self, place: usize) -> Option<usize> {
        (place < self.imaginary.len()).then_some(self.real.len() + place)
    }

    /// Hands the columns of all the `inputs`, which start from zero, to `visit`: some rows at a time, with the step of
    /// the first new one. The `history` rows before that stand on top.
    pub fn filter(&self, inputs: &[&[f64]], history: usize, mut visit: impl FnMut(usize, ArrayView2<f64>)) {
        let (steps, width, kept) = (inputs[0].len(), inputs.len() * self.width(), history.max(1));
        let mut rows = vec![0.0; (kept + BLOCK.min(steps)) * width];
        for first in (0..steps).step_by(BLOCK) {
            let count = BLOCK.min(steps - first);
            let rows_now = &mut rows[(kept - 1) * width..(kept + count) * width];
            pulp::Arch::new().dispatch(Fill { waves: self, rows: rows_now, inputs, first });
            let block = &rows[(kept - history) * width..(kept + count) * width];
            visit(first, ArrayView2::from_shape((history + count, width), block).expect("whole rows"));
            rows.copy_within(count * width..(kept + count) * width, 0);
            // A wave that has died away must not linger among the subnormal numbers, which are a hundred times slower.
            rows[..kept * width]
                .iter_mut()
                .filter(|value| value.abs() < 1e-30)
                .for_each(|value| *value = 0.0);
        }
    }

    /// Hands the responses under each column of `weights` to `visit`, some steps at a time.
    pub fn responses(
        &self,
        inputs: &[&[f64]],
        weights: &ArrayRef2<f64>,
        mut visit: impl FnMut(ArrayView2<f64>),
    ) {
        let mut responses = Array2::zeros((BLOCK, weights.ncols()));
        self.filter(inputs, 0, |_, columns| {
            let mut own = responses.slice_mut(s![..columns.nrows(), ..]);
            own.fill(0.0);
            add_product(own.view_mut(), columns, weights.view());
            visit(own.view());
        });
    }

    /// The response under these `weights`, one for each column.
    pub fn respond(&self, inputs: &[&[f64]], weights: &[f64]) -> Vec<f64> {
        let mut response = Vec::with_capacity(inputs[0].len());
        let weights = ArrayView2::from_shape((weights.len(), 1), weights).expect("a column");
        self.responses(inputs, &weights, |some| response.extend(some));
        response
    }

    /// Each column's complex gain at this frequency, in radians a step.
    pub fn gains(&self, frequency: f64) -> impl Iterator<Item = Complex64> {
        let delay = Complex64::cis(-frequency);
        // The parts of z are (1 − a d) u and b d u, over (1 − p d)(1 − p̄ d), for p = a + i b and the delay d.
        (0..self.width()).map(move |column| {
            let (pole, is_real_part) = (self.pole(column), column < self.real.len());
            let (damped, turned) = (1.0 - pole.re * delay, pole.im * delay);
            (if is_real_part { damped } else { turned }) / (damped * damped + turned * turned)
        })
    }

    /// The matrix A of z_t = A z_{t−1} + b u_t, and b.
    pub fn recursion(&self) -> (Array2<f64>, Vec<f64>) {
        let mut matrix = Array2::zeros((self.width(), self.width()));
        for (x, pole) in self.poles().enumerate() {
            matrix[[x, x]] = pole.re;
            if let Some(y) = self.imaginary_column(x) {
                (matrix[[y, y]], matrix[[x, y]], matrix[[y, x]]) = (pole.re, -pole.im, pole.im);
            }
        }
        (matrix, (0..self.width()).map(|column| f64::from(column < self.real.len())).collect())
    }
}

/// Each of the `rows` after the first, from the one before it and the `inputs` from the step `first` on.
struct Fill<'a> {
    waves: &'a Waves,
    rows: &'a mut [f64],
    inputs: &'a [&'a [f64]],
    first: usize,
}

impl pulp::WithSimd for Fill<'_> {
    type Output = ();

    /// Most of a fit's time is spent here. The loops are too short for the compiler to use vectors by itself.
    #[inline(always)]
    fn with_simd<S: pulp::Simd>(self, simd: S) {
        let Waves { real, imaginary } = self.waves;
        let (poles, complex, width) = (real.len(), imaginary.len(), self.waves.width());
        let (cosines, (sines, odd)) = (S::as_simd_f64s(real).0, S::as_simd_f64s(imaginary));
        let mut rows = self.rows.chunks_exact_mut(self.inputs.len() * width);
        let mut last = rows.next().expect("the last state");
        for (step, next) in rows.enumerate() {
            for (at, input) in self.inputs.iter().enumerate() {
                let ((x, y), input) = (last[at * width..][..width].split_at(poles), input[self.first + step]);
                let (next_x, next_y) = next[at * width..][..width].split_at_mut(poles);
                let (xs, ys, inputs) = (S::as_simd_f64s(x).0, S::as_simd_f64s(y).0, simd.splat_f64s(input));
                let (next_xs, next_ys) = (S::as_mut_simd_f64s(next_x).0, S::as_mut_simd_f64s(next_y).0);
                for k in 0..sines.len() {
                    let turned =
                        simd.sub_f64s(simd.mul_f64s(cosines[k], xs[k]), simd.mul_f64s(sines[k], ys[k]));
                    next_xs[k] = simd.add_f64s(turned, inputs);
                    next_ys[k] =
                        simd.add_f64s(simd.mul_f64s(cosines[k], ys[k]), simd.mul_f64s(sines[k], xs[k]));
                }
                for k in complex - odd.len()..complex {
                    next_x[k] = real[k] * x[k] - imaginary[k] * y[k] + input;
                    next_y[k] = real[k] * y[k] + imaginary[k] * x[k];
                }
                for k in complex..poles {
                    next_x[k] = real[k] * x[k] + input;
                }
            }
            last = next;
        }
    }
}

/// So many steps, all zero but the one `at`.
pub(in crate::fit) fn impulse(steps: usize, at: usize) -> Vec<f64> {
    (0..steps).map(|step| f64::from(step == at)).collect()
}
