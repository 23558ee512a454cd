//! Sufficient statistics of the sequence model (1.6).

use crate::Result;
use crate::error::ensure;
use ndarray::{Array1, ArrayRef, ArrayRef1, ArrayRef2, Dimension, Zip};

/// All that (2.4) needs from pairs of coefficients, in memory that does not grow with their number.
#[derive(Debug, Clone, PartialEq)]
pub struct Statistics {
    pub(crate) count: u64,
    pub(crate) energy: Array1<f64>,
    pub(crate) cross: Array1<f64>,
}

impl Statistics {
    /// The statistics of no data.
    pub fn new(modes: usize) -> Self {
        Self { count: 0, energy: Array1::zeros(modes), cross: Array1::zeros(modes) }
    }

    /// The statistics of input and output coefficients, with one pair a row and one mode a column.
    pub fn from_pairs(inputs: &ArrayRef2<f64>, outputs: &ArrayRef2<f64>) -> Result<Self> {
        let mut statistics = Self::new(inputs.ncols());
        statistics.add(inputs, outputs)?;
        Ok(statistics)
    }

    /// Adds more pairs. After an error the statistics are as they were.
    pub fn add(&mut self, inputs: &ArrayRef2<f64>, outputs: &ArrayRef2<f64>) -> Result<()> {
        ensure!(
            inputs.dim() == outputs.dim(),
            "the inputs are {:?} and the outputs {:?}; they must match",
            inputs.dim(),
            outputs.dim()
        );
        let mut batch = Self { count: inputs.nrows() as u64, ..Self::new(inputs.ncols()) };
        for (input, output) in inputs.rows().into_iter().zip(outputs.rows()) {
            Zip::from(&mut batch.energy).and(&mut batch.cross).and(input).and(output).for_each(
                |energy, cross, g, y| {
                    *energy += g * g;
                    *cross += g * y;
                },
            );
        }
        let finite = batch.energy.iter().chain(&batch.cross).all(|sum| sum.is_finite());
        ensure!(finite, "the coefficients hold a NaN or an infinity, or their squares overflow");
        self.merge(&batch)
    }

    /// Pools these statistics with those of other pairs.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        ensure!(self.modes() == other.modes(), "cannot pool {} modes with {}", self.modes(), other.modes());
        self.count += other.count;
        self.energy += &other.energy;
        self.cross += &other.cross;
        Ok(())
    }

    /// J.
    pub fn modes(&self) -> usize {
        self.energy.len()
    }

    /// N.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// Σₙ g²_jn for each mode.
    pub fn energy(&self) -> &Array1<f64> {
        &self.energy
    }

    /// Σₙ y_jn g_jn for each mode.
    pub fn cross(&self) -> &Array1<f64> {
        &self.cross
    }

    /// The empirical risk (2.9) of the eigenvalues `estimate`: the mean of ½‖Lx‖² − ⟨y, Lx⟩ over the pairs.
    pub fn empirical_risk(&self, estimate: &ArrayRef1<f64>) -> Result<f64> {
        ensure!(self.count > 0, "the empirical risk needs at least one pair");
        ensure!(
            estimate.len() == self.modes(),
            "the estimate has {} modes, not {}",
            estimate.len(),
            self.modes()
        );
        Ok((0.5 * self.energy.dot(&estimate.pow2()) - self.cross.dot(estimate)) / self.count as f64)
    }

    /// The regularised risk (2.10): the empirical risk plus Σ l_j² / (2N w_j), with the `weights` w_j of W.
    /// The posterior mean minimises it for w_j = σ_j² / γ².
    pub fn regularised_risk(&self, estimate: &ArrayRef1<f64>, weights: &ArrayRef1<f64>) -> Result<f64> {
        let risk = self.empirical_risk(estimate)?;
        Ok(risk + penalty(estimate, weights)? / self.count as f64)
    }
}

/// ½ ‖W^(−1/2) L‖² of (2.10), for a W that weighs each entry on its own.
pub(crate) fn penalty<D: Dimension>(estimate: &ArrayRef<f64, D>, weights: &ArrayRef<f64, D>) -> Result<f64> {
    ensure!(
        weights.shape() == estimate.shape() && weights.iter().all(|weight| *weight > 0.0),
        "give a positive weight for each of the estimate's {} values",
        estimate.len()
    );
    Ok(Zip::from(estimate).and(weights).fold(0.0, |sum, value, weight| sum + 0.5 * value * value / weight))
}
