//! The posterior mean by the dual form, whose systems are N × N.

use crate::Result;
use crate::numerics::linalg::{Cholesky, product};
use ndarray::{Array1, ArrayView1, ArrayView2};

/// One row's mean Σ Xᵀ (γ² I + X Σ Xᵀ)⁻¹ y.
pub(super) fn mean(
    design: ArrayView2<f64>,
    target: ArrayView1<f64>,
    prior: ArrayView1<f64>,
    noise: f64,
) -> Result<Array1<f64>> {
    let weighted = &design * &prior;
    let mut kernel = product(weighted.view(), design.t());
    kernel.diag_mut().mapv_inplace(|entry| entry + noise);
    let factor = Cholesky::new(kernel)?;
    // Forming the kernel rounds away the weak modes. Refining against the data brings them back.
    let (mut mean, mut dual) = (Array1::zeros(prior.len()), Array1::zeros(target.len()));
    for _ in 0..4 {
        let mut step = &target - &design.dot(&mean) - noise * &dual;
        factor.solve(step.as_slice_mut().expect("a fresh array"));
        weighted.rows().into_iter().zip(&step).for_each(|(sample, &step)| mean.scaled_add(step, &sample));
        dual += &step;
    }
    Ok(mean)
}
