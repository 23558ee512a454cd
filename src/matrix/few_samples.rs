//! The posterior mean by the dual form, whose systems are N × N.

use crate::Result;
use crate::numerics::linalg::{Cholesky, add_product, product};
use ndarray::{Array2, Array3, ArrayView2, Axis, s};

/// How many rows to solve together. Each keeps its N × N factor meanwhile.
pub(super) fn batch(samples: usize) -> usize {
    ((1 << 20) / (samples * samples + 1)).clamp(8, 128)
}

/// Each row's mean Σ Xᵀ (γ² I + X Σ Xᵀ)⁻¹ y. `noise` is a column.
pub(super) fn mean(
    design: ArrayView2<f64>,
    targets: ArrayView2<f64>,
    prior: ArrayView2<f64>,
    noise: ArrayView2<f64>,
) -> Result<Array2<f64>> {
    // X Σ Xᵀ is linear in the prior, so one product gives a line of it for all rows.
    let mut kernels = Array3::zeros((prior.nrows(), design.nrows(), design.nrows()));
    for (i, sample) in design.rows().into_iter().enumerate() {
        add_product(kernels.slice_mut(s![.., i, i..]), prior, (&design.slice(s![i.., ..]) * &sample).t());
        kernels.slice_mut(s![.., i, i]).scaled_add(1.0, &noise.index_axis(Axis(1), 0));
    }
    let factors =
        kernels.outer_iter().map(|kernel| Cholesky::new(kernel.to_owned())).collect::<Result<Vec<_>>>()?;
    // Forming the kernel rounds away the weak modes. Refining against the data brings them back.
    let (mut mean, mut dual) = (Array2::zeros(prior.dim()), Array2::<f64>::zeros(targets.dim()));
    for _ in 0..4 {
        let mut steps = -product(mean.view(), design.t()) + targets - &dual * &noise;
        for (mut step, factor) in steps.rows_mut().into_iter().zip(&factors) {
            factor.solve(step.as_slice_mut().expect("standard layout"));
        }
        mean += &(product(steps.view(), design) * prior);
        dual += &steps;
        // Each pass leaves as small a share of the error as the first did.
        if steps
            .rows()
            .into_iter()
            .zip(dual.rows())
            .all(|(step, dual)| step.dot(&step) <= 1e-14 * dual.dot(&dual))
        {
            break;
        }
    }
    Ok(mean)
}
