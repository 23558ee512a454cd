//! Borrowing strength from neighbouring modes.

use crate::model::Modes;
use crate::numerics::{Transform, frequencies};
use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, Axis};

/// The modes of a basis, in order of frequency.
pub(super) struct Neighbours {
    /// Each mode's number j, from 1: its frequency in half cycles, plus one where there is a constant mode.
    pub numbers: Array1<f64>,
    /// The modes from the lowest number to the highest.
    pub order: Vec<usize>,
    on_grid: bool,
}

impl Neighbours {
    pub fn new(basis: Transform, shape: &[usize]) -> Self {
        let radius = |k: [i64; 3]| (k.iter().map(|k| k * k).sum::<i64>() as f64).sqrt();
        let number = |(mode, k): (usize, [i64; 3])| match basis {
            Transform::Identity => mode as f64 + 1.0,
            Transform::Sine => radius(k),
            Transform::Cosine => radius(k) + 1.0,
            Transform::Hartley => 2.0 * radius(k) + 1.0,
        };
        let numbers: Array1<f64> = frequencies(basis, shape).into_iter().enumerate().map(number).collect();
        let mut order: Vec<usize> = (0..numbers.len()).collect();
        order.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
        Self { numbers, order, on_grid: basis == Transform::Identity }
    }

    /// Some of the modes, how many each stands for, and their own neighbourhood.
    pub fn thinned(&self, per_octave: usize) -> (Vec<usize>, Array1<f64>, Self) {
        let ranks = Modes::thinned(self.order.len(), per_octave);
        let places: Vec<usize> = ranks.numbers.iter().map(|&rank| self.order[rank as usize - 1]).collect();
        let thinned = Self {
            numbers: self.numbers.select(Axis(0), &places),
            order: (0..places.len()).collect(),
            ..*self
        };
        (places, ranks.counts.into(), thinned)
    }

    /// For each mode, a row of `values`: the mean of the rows in a window that widens with the frequency,
    /// and the number of rows in it.
    pub fn pool(&self, values: &ArrayRef2<f64>, least: usize) -> (Array2<f64>, Array1<f64>) {
        let count = self.order.len();
        // Running sums start from the highest mode, where values are smallest, so that those keep their digits.
        let mut tails = Array2::<f64>::zeros((count + 1, values.ncols()));
        for (rank, &mode) in self.order.iter().enumerate().rev() {
            let (mut above, below) = tails.view_mut().split_at(Axis(0), rank + 1);
            ndarray::azip!((sum in above.row_mut(rank), tail in below.row(0), value in values.row(mode)) *sum = tail + value);
        }
        let (mut means, mut sizes) = (Array2::zeros(values.dim()), Array1::zeros(count));
        for (rank, &mode) in self.order.iter().enumerate() {
            let reach = least + if self.on_grid { count / 32 } else { rank / 8 };
            let (first, end) = (rank.saturating_sub(reach), count.min(rank + reach + 1));
            let size = (end - first) as f64;
            ndarray::azip!((mean in means.row_mut(mode), a in tails.row(first), b in tails.row(end)) *mean = (a - b) / size);
            sizes[mode] = size;
        }
        (means, sizes)
    }

    pub fn mean(&self, values: &ArrayRef1<f64>, least: usize) -> Array1<f64> {
        self.pool(&values.view().insert_axis(Axis(1)), least).0.remove_axis(Axis(1))
    }

    /// Variances, each estimated with `freedom` degrees of freedom, drawn towards those of their neighbours
    /// as far as their scatter is no more than chance.
    pub fn moderate(&self, variances: &ArrayRef1<f64>, freedom: f64, floor: f64) -> Array1<f64> {
        let variances = variances.mapv(|variance| variance.max(floor));
        let logarithms = variances.ln();
        let local = self.mean(&logarithms, 2);
        // The mean and the variance of ln(χ²_ν / ν), by their series in 1/ν.
        let (bias, chance) =
            (-1.0 / freedom - 1.0 / (3.0 * freedom.powi(2)), 2.0 / freedom + 2.0 / freedom.powi(2));
        let scatter = self.mean(&(logarithms - &local).pow2(), 8);
        Array1::from_shape_fn(variances.len(), |mode| {
            let borrowed = 2.0 / (scatter[mode] - chance).max(0.01);
            (freedom * variances[mode] + borrowed * (local[mode] - bias).exp()) / (freedom + borrowed)
        })
    }
}
