//! The predicted test error: the deterministic equivalent of ridge regression, row by row.
//!
//! Put μ_k = σ²_jk λ_k² and v_k = L_jk λ_k. Solve Σ μ/(μ + κ) + γ²/κ = N for κ, and let h = μ/(μ + κ). Then
//!
//! ```text
//! λ_k² E|error_jk|² ≈ (1 − h)² v² + h² c,    c = (γ² + Σ (1 − h)² v²) / (N − Σ h²).
//! ```
//!
//! This is not in the paper, and it is not exact: it runs low for N below about 100.

use super::Problem;
use crate::numerics::linalg::dot;
use rayon::prelude::*;

/// Below this many pairs the prediction runs low, so a plan samples instead.
pub(crate) const TRUSTED_FROM: u64 = 128;
/// Modes whose h can never exceed this are summed once, as a series in μ/κ.
pub(super) const FAINT: f64 = 1e-3;

/// The predicted error of a [`Problem`], for any N up to the one that it was prepared for.
#[derive(Debug, Clone)]
pub struct Prediction {
    pub(super) rows: Vec<RowTerms>,
    /// λ′_k² for each measure. The first is the training measure, unscaled.
    pub(super) measures: Vec<Vec<f64>>,
    pub(super) largest: u64,
}

#[derive(Debug, Clone)]
pub(super) struct RowTerms {
    noise: f64,
    count: f64,
    /// k, μ_k, σ²_jk and L²_jk of the modes that are not faint.
    pub strong: Vec<(usize, f64, f64, f64)>,
    /// Σ μ over the faint modes.
    pub faint_signal: f64,
    /// Σ λ′² L², Σ λ′² L² μ and Σ λ′² σ² μ over the faint modes, for each measure.
    pub faint: Vec<[f64; 3]>,
}

impl Problem {
    /// Prepares the predicted error for sample sizes up to `largest`, in one pass over the matrix.
    pub fn prediction(&self, largest: u64) -> Prediction {
        let measures: Vec<Vec<f64>> =
            std::iter::once(&self.inputs).chain(&self.tests).map(|w| w.to_vec()).collect();
        let modes = self.inputs.len();
        let terms = |sums: &mut [Vec<f64>; 4], j: usize| {
            let (threshold, mut strong) = (FAINT * self.noise[j] / largest as f64, Vec::new());
            let entries = self
                .prior
                .row(j)
                .to_slice()
                .expect("standard layout")
                .iter()
                .zip(self.truth.row(j).to_slice().expect("standard layout"));
            let [priors, squares, weighted, spreads] = sums;
            for (k, ((&prior, truth), input)) in entries.zip(&measures[0]).enumerate() {
                let (signal, square) = (prior * input, truth * truth);
                let faint = signal <= threshold;
                if !faint {
                    strong.push((k, signal, prior, square));
                }
                (priors[k], squares[k]) = if faint { (prior, square) } else { (0.0, 0.0) };
                (weighted[k], spreads[k]) = (squares[k] * signal, priors[k] * signal);
            }
            let faint =
                measures.iter().map(|w| [dot(w, squares), dot(w, weighted), dot(w, spreads)]).collect();
            RowTerms {
                noise: self.noise[j],
                count: self.row_counts[j],
                strong,
                faint_signal: dot(priors, &measures[0]),
                faint,
            }
        };
        let rows = (0..self.noise.len())
            .into_par_iter()
            .map_init(|| std::array::from_fn(|_| vec![0.0; modes]), terms)
            .collect();
        Prediction { rows, measures, largest }
    }

    /// The predicted error at N for each test measure.
    pub fn predicted(&self, n: u64) -> Vec<f64> {
        self.prediction(n).at(n)
    }
}

impl Prediction {
    /// The predicted error at N for each test measure.
    ///
    /// # Panics
    /// If N is above the largest that was prepared.
    pub fn at(&self, n: u64) -> Vec<f64> {
        assert!(n <= self.largest, "prepared for N up to {}, not {n}", self.largest);
        let rows: Vec<Vec<f64>> =
            self.rows.par_iter().with_min_len(16).map(|row| row.errors(n as f64, &self.measures)).collect();
        (0..self.measures.len() - 1).map(|test| rows.iter().map(|row| row[test]).sum()).collect()
    }
}

impl RowTerms {
    /// t = 1/κ. The equation is concave and increasing in t, so Newton's method rises to the root from 0.
    fn inverse_ridge(&self, n: f64) -> f64 {
        let (linear, mut t) = (self.noise + self.faint_signal, 0.0);
        for _ in 0..500 {
            let (mut value, mut slope) = (linear * t, linear);
            for &(_, signal, ..) in &self.strong {
                let kept = 1.0 / (1.0 + signal * t);
                value += signal * t * kept;
                slope += signal * kept * kept;
            }
            let step = (n - value) / slope;
            t += step;
            if step <= 1e-9 * t {
                break;
            }
        }
        t
    }

    fn errors(&self, n: f64, measures: &[Vec<f64>]) -> Vec<f64> {
        let t = self.inverse_ridge(n);
        // For each measure, Σ λ′² (1 − h)² L² and Σ λ′² h² / λ².
        let mut sums: Vec<[f64; 2]> =
            self.faint.iter().map(|sums| [sums[0] - 2.0 * t * sums[1], t * (t * sums[2])]).collect();
        // N − Σ h², written with the equation for t so that nothing cancels.
        let mut freedom = (self.noise + self.faint_signal) * t;
        for &(k, signal, prior, square) in &self.strong {
            let kept = 1.0 / (1.0 + signal * t);
            let learnt = signal * t * kept;
            freedom += learnt * kept;
            for (sums, measure) in sums.iter_mut().zip(measures) {
                *sums = [
                    sums[0] + measure[k] * kept * kept * square,
                    sums[1] + measure[k] * learnt * prior * t * kept,
                ];
            }
        }
        let c = if n > 0.0 { (self.noise + sums[0][0]) / freedom } else { 0.0 };
        sums[1..].iter().map(|[bias, variance]| self.count * (bias + variance * c)).collect()
    }
}
