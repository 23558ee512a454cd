//! The cut-off and ridge for a matrix. Each is the posterior mean under a prior of its own.

use super::Problem;
use crate::model::flat_prior;
use crate::numerics::optimise::minimise_scalar;
use ndarray::{Array1, Array2, Axis, array};

/// A leading block of the matrix, with the error of least squares on it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Block {
    /// The output modes that are kept.
    pub rows: usize,
    /// The input modes that are kept.
    pub columns: usize,
    /// The expected error, which is exact for Gaussian inputs.
    pub error: f64,
}

impl Problem {
    fn with_prior(&self, variance: impl Fn((usize, usize)) -> f64) -> Self {
        Self { prior: Array2::from_shape_fn(self.truth.dim(), variance).into(), ..self.clone() }
    }

    /// The problem whose posterior mean is least squares on a leading block, and zero outside it.
    pub fn with_cutoff(&self, rows: usize, columns: usize) -> Self {
        self.with_prior(
            |(j, k)| if j < rows && k < columns { flat_prior(self.inputs[k], self.noise[j]) } else { 0.0 },
        )
    }

    /// The problem whose posterior mean is ridge, (XᵀX + `penalty`)⁻¹ Xᵀ y_j in every row.
    pub fn with_ridge(&self, penalty: f64) -> Self {
        self.with_prior(|(j, _)| self.noise[j] / penalty)
    }

    /// The block of least expected error under one test measure. The inputs that it leaves out act as noise,
    /// so a row that is fitted on m inputs has the error
    ///
    /// ```text
    /// Σ_{k ≤ m} λ′_k² / λ_k² · (γ² + Σ_{k > m} λ_k² L_jk²) / (N − m − 1)  +  Σ_{k > m} λ′_k² L_jk².
    /// ```
    pub fn best_cutoff(&self, n: u64, test: usize) -> Block {
        let (weights, inputs) = (&self.tests[test], &self.inputs);
        // For each m: the factor of the noise above. A mode that is never excited is not fitted.
        let (mut fitted, mut sum) = (0.0, 0.0);
        let factors = weights.iter().zip(inputs).map_while(|(weight, &input)| {
            if input > 0.0 {
                (fitted, sum) = (fitted + 1.0, sum + weight / input);
            }
            (n as f64 > fitted + 1.0).then(|| sum / (n as f64 - fitted - 1.0))
        });
        let factors: Vec<f64> = factors.collect();
        let mut dropped = vec![0.0; self.noise.len() + 1];
        for (j, row) in self.truth.outer_iter().enumerate().rev() {
            dropped[j] = dropped[j + 1]
                + self.row_counts[j] * row.iter().zip(weights).map(|(l, w)| w * l * l).sum::<f64>();
        }
        let unexcited = Vec::from_iter((0..inputs.len()).filter(|&k| inputs[k] == 0.0));
        let (mut best, mut kept) =
            (Block { rows: 0, columns: 0, error: dropped[0] }, vec![0.0; factors.len()]);
        for (j, row) in self.truth.outer_iter().enumerate() {
            let (mut noise, mut bias) =
                (self.noise[j], unexcited.iter().map(|&k| weights[k] * row[k].powi(2)).sum::<f64>());
            for k in (0..inputs.len()).rev() {
                if let Some(factor) = factors.get(k) {
                    kept[k] += self.row_counts[j] * (factor * noise + bias);
                    if kept[k] + dropped[j + 1] < best.error {
                        best = Block { rows: j + 1, columns: k + 1, error: kept[k] + dropped[j + 1] };
                    }
                }
                if inputs[k] > 0.0 {
                    (noise, bias) = (noise + inputs[k] * row[k].powi(2), bias + weights[k] * row[k].powi(2));
                }
            }
        }
        best
    }

    /// The penalty of least predicted error under one test measure, and that error.
    pub fn best_ridge(&self, n: u64, test: usize) -> (f64, f64) {
        // All rows shrink alike, and the prediction is linear in L_jk² and γ_j². So they pool into one.
        let pooled = Self {
            truth: self.column_energies().sqrt().insert_axis(Axis(0)).into(),
            noise: array![self.noise.dot(&self.row_counts)],
            row_counts: array![1.0],
            tests: vec![self.tests[test].clone()],
            ..self.clone()
        };
        let error = |ln_penalty: f64| pooled.with_ridge(ln_penalty.exp()).predicted(n)[0];
        // As for a diagonal: no mode is best below γ² / L², and far above Σ x² the error is a parabola.
        let greatest = |values: &Array1<f64>| values.fold(f64::MIN_POSITIVE, |most, value| value.max(most));
        let (squares, weights) = (pooled.truth.row(0).pow2(), &pooled.tests[0] * &self.inputs);
        let parabola = (pooled.noise[0] + squares.dot(&self.inputs)) * weights.sum() / weights.dot(&squares);
        let most = (1e6 * n as f64 * greatest(&self.inputs)).max(10.0 * parabola).min(1e200).ln();
        let least = (pooled.noise[0] / greatest(&squares)).ln().clamp(most - 200.0, most - 1.0);
        let best =
            minimise_scalar(|at| error(at).ln(), (least, most), ((most - least) / 2.0).ceil() as usize);
        (best.exp(), error(best))
    }
}
