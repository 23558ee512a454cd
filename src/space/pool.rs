//! Borrowing strength from neighbouring modes.

use super::Expansion;
use ndarray::{Array1, ArrayRef1};

impl Expansion {
    /// For each mode, the mean of `values` over `least` neighbours on either side, and more as the frequency rises.
    /// On the grid, a sixteenth of the points are added.
    pub fn local_mean(&self, values: &ArrayRef1<f64>, least: usize) -> Array1<f64> {
        let count = self.modes();
        // Running sums start from the highest mode, where values are smallest, so that those keep their digits.
        let mut tails = vec![0.0; count + 1];
        for (rank, &mode) in self.order.iter().enumerate().rev() {
            tails[rank] = tails[rank + 1] + values[mode];
        }
        let mut means = Array1::zeros(count);
        for (rank, &mode) in self.order.iter().enumerate() {
            let reach = least + if self.is_grid() { count / 32 } else { rank / 8 };
            let (first, end) = (rank.saturating_sub(reach), count.min(rank + reach + 1));
            means[mode] = (tails[first] - tails[end]) / (end - first) as f64;
        }
        means
    }

    /// The same `values`, with their mean in all the modes that only hold what the eigenvectors leave.
    pub fn pool_the_rest(&self, mut values: Array1<f64>) -> Array1<f64> {
        let rest = &self.order[self.resolved()..];
        let mean = rest.iter().map(|&mode| values[mode]).sum::<f64>() / rest.len() as f64;
        rest.iter().for_each(|&mode| values[mode] = mean);
        values
    }

    /// Variances, each estimated with `freedom` degrees of freedom, drawn towards those of their neighbours
    /// as far as their scatter is no more than chance.
    pub fn moderate(&self, variances: &ArrayRef1<f64>, freedom: f64, floor: f64) -> Array1<f64> {
        let variances = variances.mapv(|variance| variance.max(floor));
        let logarithms = variances.ln();
        let local = self.local_mean(&logarithms, 2);
        // The mean and the variance of ln(χ²_ν / ν), by their series in 1/ν.
        let (bias, chance) =
            (-1.0 / freedom - 1.0 / (3.0 * freedom.powi(2)), 2.0 / freedom + 2.0 / freedom.powi(2));
        let scatter = self.local_mean(&(logarithms - &local).pow2(), 8);
        Array1::from_shape_fn(variances.len(), |mode| {
            let borrowed = 2.0 / (scatter[mode] - chance).max(0.01);
            (freedom * variances[mode] + borrowed * (local[mode] - bias).exp()) / (freedom + borrowed)
        })
    }
}
