//! The posterior under a separable prior σ²_jk = a_j b_k: one decomposition serves all rows.

use crate::Result;
use crate::numerics::linalg::{Svd, add_product, product, svd};
use ndarray::{ArcArray2, Array1, Array2, ArrayView1, ArrayView2, Axis, s};

/// The singular value decomposition U diag(s) Vᵀ of the inputs scaled by √b.
///
/// Along V each row's posterior is that of a diagonal problem with the energies s².
#[derive(Clone)]
pub(crate) struct Spectrum {
    /// U.
    pub samples: Array2<f64>,
    /// s, without the values that are zero to working precision.
    pub values: Array1<f64>,
    /// diag(√b) V. It is as large as the inputs, so copies share it.
    pub directions: ArcArray2<f64>,
}

impl Spectrum {
    pub fn new(design: ArrayView2<f64>, input_prior: ArrayView1<f64>) -> Result<Self> {
        let scales = input_prior.sqrt();
        let Svd { left, values, right } = svd((&design * &scales).view())?;
        let rank = values.iter().filter(|&&value| value > 1e-13 * values[0]).count();
        Ok(Self {
            samples: left.slice_move(s![.., ..rank]),
            values: values.slice_move(s![..rank]),
            directions: (right.slice_move(s![.., ..rank]) * scales.insert_axis(Axis(1))).into(),
        })
    }

    /// The columns of `values` along U, with a row for each, and what that leaves of them.
    pub fn split(&self, values: &Array2<f64>) -> (Array2<f64>, Array2<f64>) {
        let along = product(values.t(), self.samples.view());
        let mut rest = values.clone();
        add_product(rest.view_mut(), (-&self.samples).view(), along.t());
        (along, rest)
    }

    /// The posterior means along the directions, from the targets along U. Both have a row for each
    /// output mode, whose ratio a_j / γ_j² is in `ratios`.
    pub fn weights(&self, mut projected: Array2<f64>, ratios: ArrayView1<f64>) -> Array2<f64> {
        for (mut row, ratio) in projected.rows_mut().into_iter().zip(ratios) {
            row.zip_mut_with(&self.values, |target, s| *target *= ratio * s / (1.0 + ratio * s * s));
        }
        projected
    }

    pub(super) fn mean(&self, targets: ArrayView2<f64>, ratios: ArrayView1<f64>) -> Array2<f64> {
        product(self.weights(product(targets, self.samples.view()), ratios).view(), self.directions.t())
    }
}

/// a and b, if the prior is a_j b_k to rounding.
pub(super) fn factors(prior: ArrayView2<f64>) -> Option<(Array1<f64>, Array1<f64>)> {
    let ((j, k), &pivot) = prior.indexed_iter().find(|(_, variance)| **variance > 0.0)?;
    let (outputs, inputs) = (&prior.column(k) / pivot, prior.row(j).to_owned());
    let agrees = prior
        .indexed_iter()
        .all(|((j, k), variance)| (outputs[j] * inputs[k] - variance).abs() <= 1e-13 * variance);
    agrees.then_some((outputs, inputs))
}
