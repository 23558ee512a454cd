//! Sufficient statistics of the matrix model (1.3).

use crate::Result;
use crate::diagonal::penalty;
use crate::error::ensure;
use crate::numerics::linalg::{Projection, product, project, standard};
use ndarray::{Array1, Array2, ArrayRef2, Axis, concatenate};

/// All that (4.3) needs from pairs of coefficients, in memory that does not grow with their number.
///
/// They are kept as square roots: the R of X = Q R, and Qᵀ Y. The products XᵀX of the normal equations would
/// lose the small directions of X, which matter when the noise is tiny.
#[derive(Debug, Clone, PartialEq)]
pub struct Statistics {
    pub(crate) count: u64,
    /// R, with min(N, K) rows.
    pub(crate) design: Array2<f64>,
    /// (Qᵀ Y)ᵀ, with a row for each output mode.
    pub(crate) targets: Array2<f64>,
    /// What no operator can fit of each output mode, as a sum of squares.
    pub(crate) residuals: Array1<f64>,
}

impl Statistics {
    /// The statistics of no data.
    pub fn new(input_modes: usize, output_modes: usize) -> Self {
        let (design, targets) = (Array2::zeros((0, input_modes)), Array2::zeros((output_modes, 0)));
        Self { count: 0, design, targets, residuals: Array1::zeros(output_modes) }
    }

    /// The statistics of N × K input and N × J output coefficients.
    pub fn from_pairs(inputs: &ArrayRef2<f64>, outputs: &ArrayRef2<f64>) -> Result<Self> {
        ensure!(
            inputs.nrows() == outputs.nrows(),
            "there are {} inputs and {} outputs",
            inputs.nrows(),
            outputs.nrows()
        );
        let finite = |values: &ArrayRef2<f64>| values.fold(0.0, |sum, value| sum + value * value).is_finite();
        ensure!(
            finite(inputs) && finite(outputs),
            "the coefficients hold a NaN or an infinity, or their squares overflow"
        );
        let Projection { upper, projected, residuals } = project(inputs.view(), outputs.view());
        Ok(Self {
            count: inputs.nrows() as u64,
            design: standard(upper),
            targets: standard(projected.reversed_axes()),
            residuals,
        })
    }

    /// Adds more pairs. After an error the statistics are as they were.
    pub fn add(&mut self, inputs: &ArrayRef2<f64>, outputs: &ArrayRef2<f64>) -> Result<()> {
        self.merge(&Self::from_pairs(inputs, outputs)?)
    }

    /// Pools these statistics with those of other pairs.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        ensure!(
            self.shape() == other.shape(),
            "cannot pool the shapes {:?} and {:?}",
            self.shape(),
            other.shape()
        );
        if self.count == 0 {
            self.clone_from(other);
            return Ok(());
        }
        let mut pooled = Self::from_pairs(
            &concatenate![Axis(0), self.design, other.design],
            &concatenate![Axis(1), self.targets, other.targets].t(),
        )?;
        pooled.count = self.count + other.count;
        pooled.residuals += &(&self.residuals + &other.residuals);
        *self = pooled;
        Ok(())
    }

    /// The operator's shape, J × K.
    pub fn shape(&self) -> (usize, usize) {
        (self.targets.nrows(), self.design.ncols())
    }

    /// N.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The empirical risk (2.9) of the matrix `estimate`: the mean of ½‖Lx‖² − ⟨y, Lx⟩ over the pairs.
    pub fn empirical_risk(&self, estimate: &ArrayRef2<f64>) -> Result<f64> {
        ensure!(self.count > 0, "the empirical risk needs at least one pair");
        ensure!(
            estimate.dim() == self.shape(),
            "the estimate is {:?}, not {:?}",
            estimate.dim(),
            self.shape()
        );
        let images = product(estimate.view(), self.design.t());
        Ok(((0.5 * &images - &self.targets) * &images).sum() / self.count as f64)
    }

    /// The regularised risk (2.10): the empirical risk plus Σ L_jk² / (2N w_jk), with the `weights` w_jk of W.
    /// The posterior mean minimises it for w_jk = σ²_jk / γ².
    pub fn regularised_risk(&self, estimate: &ArrayRef2<f64>, weights: &ArrayRef2<f64>) -> Result<f64> {
        let risk = self.empirical_risk(estimate)?;
        Ok(risk + penalty(estimate, weights)? / self.count as f64)
    }

    /// Σₙ x²_kn for each input mode.
    pub fn energy(&self) -> Array1<f64> {
        self.design.pow2().sum_axis(Axis(0))
    }
}
