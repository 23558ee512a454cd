//! One row of one simulated data set, solved on its active modes. Names are as in the predicted error.

use super::EXTREME;
use super::row::scaled_block;
use crate::Result;
use crate::numerics::linalg::{Cholesky, dot, gram_of_upper, product, project, standard};
use ndarray::{Array1, Array2, Axis, s};
use std::cell::OnceCell;

/// What does not change between the replicates of one row.
pub(super) struct ActiveRow {
    /// The active modes, as places among the modes that are active in any row.
    pub modes: Vec<usize>,
    /// √(μ / ridge).
    pub scales: Vec<f64>,
    /// v / scale.
    pub truth: Vec<f64>,
    pub noise_std: f64,
    /// How many output modes the row stands for.
    pub count: f64,
    /// The inactive modes' mean error under each test measure, and then their mean gap.
    pub inactive: Vec<f64>,
}

impl ActiveRow {
    /// Whether the samples are so much fewer than the modes that QR in the dual form beats Cholesky's method.
    pub fn is_wide(&self, samples: u64) -> bool {
        4 * samples < self.modes.len() as u64
    }
}

/// The inputs of one replicate, in units of their deviations, as a triangular factor.
pub(super) struct Design<'a> {
    /// A row for each mode. Mode k meets only the first k + 1 samples.
    by_mode: Array2<f64>,
    /// G on all modes, if the rows overlap enough for that to pay.
    gram: Option<OnceCell<Array2<f64>>>,
    /// The number of modes above which the samples may fail to span them.
    rank: u64,
    /// The last row that was factorised. Under a separable prior the next is often the same.
    factor: Option<(&'a ActiveRow, Cholesky)>,
}

impl<'a> Design<'a> {
    pub fn new(factor: Array2<f64>, rank: u64, shares_gram: bool) -> Self {
        Self {
            by_mode: standard(factor.reversed_axes()),
            gram: shares_gram.then(OnceCell::new),
            rank,
            factor: None,
        }
    }

    pub fn column(&self, mode: usize) -> &[f64] {
        let column = self.by_mode.row(mode).to_slice().expect("standard layout");
        &column[..column.len().min(mode + 1)]
    }

    /// The error e in units of the scales, which solves (I + S G S) e = `pull` − v / S, for `pull` = S Xᵀ `noise`.
    pub fn error(&mut self, row: &'a ActiveRow, noise: &[f64], pull: &[f64]) -> Result<Vec<f64>> {
        let (modes, samples) = (row.modes.len(), noise.len());
        // Where G is singular, rounding in S G S swamps the I that stands in for it.
        let is_swamped = modes as u64 > self.rank && dot(&row.scales, &row.scales) * samples as f64 > EXTREME;
        if is_swamped || row.is_wide(samples as u64) {
            return Ok(self.error_by_samples(row, noise));
        }
        if !self.factor.as_ref().is_some_and(|(last, _)| last.modes == row.modes && last.scales == row.scales)
        {
            self.factor = Some((row, self.factorise(row)?));
        }
        let mut error = Vec::from_iter(pull.iter().zip(&row.truth).map(|(pull, truth)| pull - truth));
        self.factor.as_ref().expect("just set").1.solve(&mut error);
        Ok(error)
    }

    /// The factor of I + S G S.
    fn factorise(&self, row: &ActiveRow) -> Result<Cholesky> {
        if let Some(gram) = &self.gram {
            return scaled_block(
                gram.get_or_init(|| gram_of_upper(self.by_mode.t())),
                &row.modes,
                &row.scales,
            );
        }
        let own = self.by_mode.select(Axis(0), &row.modes);
        scaled_block(&product(own.view(), own.t()), &Vec::from_iter(0..own.nrows()), &row.scales)
    }

    /// The error in the dual form, by QR: e = S Xᵀ u − v / S, where u minimises ‖e‖² + ‖u − noise‖².
    fn error_by_samples(&self, row: &ActiveRow, noise: &[f64]) -> Vec<f64> {
        let (modes, samples) = (row.modes.len(), noise.len());
        let mut stacked = Array2::zeros((modes + samples, samples));
        for ((mut line, &k), scale) in stacked.rows_mut().into_iter().zip(&row.modes).zip(&row.scales) {
            line.iter_mut().zip(self.column(k)).for_each(|(to, x)| *to = scale * x);
        }
        stacked.slice_mut(s![modes.., ..]).diag_mut().fill(1.0);
        let wanted = Array1::from([&row.truth[..], noise].concat()).insert_axis(Axis(1));
        let projection = project(stacked.view(), wanted.view());
        let mut dual = projection.projected.column(0).to_vec();
        Cholesky::from_upper(projection.upper).solve_upper(&mut dual);
        let line = |(line, truth): (&[f64], &f64)| dot(line, &dual) - truth;
        stacked.as_slice().expect("standard layout").chunks(samples).zip(&row.truth).map(line).collect()
    }

    /// The row's generalization gap, ½ vᵀ(Ĝ − I) v − ½ dᵀ(Ĝ − I) d + (v + d)ᵀ Xᵀ noise / N, for the error d = S e.
    pub fn gap(&self, row: &ActiveRow, pull: &[f64], error: &[f64], n: f64) -> f64 {
        let (mut image, mut gap) =
            (vec![0.0; self.by_mode.ncols().min(row.modes[row.modes.len() - 1] + 1)], 0.0);
        for (i, &k) in row.modes.iter().enumerate() {
            let (scale, truth, error) = (row.scales[i], row.truth[i], error[i]);
            image.iter_mut().zip(self.column(k)).for_each(|(sum, x)| *sum += scale * truth * x);
            // By the equation for e, dᵀ G d is eᵀ(pull − v / S − e).
            let fitted = error * (pull[i] - truth - error);
            gap += 0.5 * ((scale * error).powi(2) - (scale * truth).powi(2))
                + ((truth + error) * pull[i] - 0.5 * fitted) / n;
        }
        gap + 0.5 * dot(&image, &image) / n
    }
}
