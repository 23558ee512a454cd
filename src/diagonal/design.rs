//! The best inputs: principle (P2) of the paper, made optimal.

use super::Problem;
use ndarray::Array1;

impl Problem {
    /// The same problem with its inputs' total power shared out for `n` pairs and one test measure.
    ///
    /// With each Σ g² at its mean, the error under the prior is Σ ϑ′_j² / (1/σ_j² + N ϑ_j² / γ_j²). It is least at
    ///
    /// ```text
    /// ϑ_j² = max(0, ν ϑ′_j γ_j − γ_j² / (N σ_j²)),
    /// ```
    ///
    /// where the level ν spends the power. A mode gets none until ν passes its threshold, as water fills a basin.
    pub fn with_best_inputs(&self, n: u64, test: usize) -> Self {
        let terms = n as f64 * self.equations();
        let widths = (&self.tests[test] / &self.counts).sqrt() * self.noise.sqrt();
        let thresholds = &self.noise / &self.prior / terms / &widths;
        let mut order = Vec::from_iter((0..widths.len()).filter(|&j| thresholds[j].is_finite()));
        order.sort_unstable_by(|&a, &b| thresholds[a].total_cmp(&thresholds[b]));

        // The level rises from one threshold to the next while the power lasts. Differences keep their digits.
        let (mut left, mut surface, mut level, mut filled) = (self.inputs.dot(&self.counts), 0.0, 0.0, 0);
        for &j in &order {
            let cost = surface * (thresholds[j] - level);
            if cost > left {
                break;
            }
            (left, surface, level, filled) =
                (left - cost, surface + self.counts[j] * widths[j], thresholds[j], filled + 1);
        }
        let mut inputs = Array1::zeros(widths.len());
        for &j in &order[..filled] {
            inputs[j] = widths[j] * (level - thresholds[j]) + widths[j] / surface * left;
        }
        Self { inputs, ..self.clone() }
    }
}
