//! The posterior of one row, by a dense factorisation.

use crate::Result;
use crate::numerics::linalg::{Cholesky, dot, product, project};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

/// The posterior of the weights w in y = X w + noise, under independent priors w_k ~ N(0, σ_k²).
///
/// With S = diag(σ_k / γ) it factorises I + S XᵀX S, whose eigenvalues are at least 1, so it needs no jitter.
pub(crate) struct Row {
    /// σ_k.
    deviations: Array1<f64>,
    factor: Cholesky,
    /// The posterior mean of w_k / σ_k.
    pub standardised: Array1<f64>,
    /// yᵀ (γ² I + X Σ Xᵀ)⁻¹ y.
    pub misfit: f64,
}

impl Row {
    /// By QR of the stacked least-squares problem, which is accurate at any signal-to-noise ratio.
    pub fn exact(
        design: ArrayView2<f64>,
        target: ArrayView1<f64>,
        prior: ArrayView1<f64>,
        noise: f64,
    ) -> Self {
        let ((samples, modes), deviations) = (design.dim(), prior.sqrt());
        let (mut stacked, mut wanted) =
            (Array2::zeros((samples + modes, modes)), Array2::zeros((samples + modes, 1)));
        stacked.slice_mut(s![..samples, ..]).assign(&(&design * &(&deviations / noise.sqrt())));
        stacked.slice_mut(s![samples.., ..]).diag_mut().fill(1.0);
        wanted.slice_mut(s![..samples, 0]).assign(&(&target / noise.sqrt()));
        let projection = project(stacked.view(), wanted.view());
        let (factor, mut standardised) =
            (Cholesky::from_upper(projection.upper), projection.projected.column(0).to_vec());
        factor.solve_upper(&mut standardised);
        Self { deviations, factor, standardised: standardised.into(), misfit: projection.residuals[0] }
    }

    /// From XᵀX, Xᵀy and yᵀy, on the `modes` only. Several times faster, but it loses as many digits as
    /// the signal-to-noise ratio has. `prior` has a value for each of the `modes`.
    pub fn from_products(
        gram: &Array2<f64>,
        cross: ArrayView1<f64>,
        energy: f64,
        modes: &[usize],
        prior: Array1<f64>,
        noise: f64,
    ) -> Result<Self> {
        let deviations = prior.sqrt();
        let scales: Vec<f64> = deviations.iter().map(|sd| sd / noise.sqrt()).collect();
        let factor = scaled_block(gram, modes, &scales)?;
        let right: Vec<f64> =
            modes.iter().zip(&scales).map(|(&k, scale)| scale * cross[k] / noise.sqrt()).collect();
        let mut standardised = right.clone();
        factor.solve(&mut standardised);
        let misfit = (energy / noise - dot(&right, &standardised)).max(0.0);
        Ok(Self { deviations, factor, standardised: standardised.into(), misfit })
    }

    pub fn mean(&self) -> Array1<f64> {
        &self.standardised * &self.deviations
    }

    /// The posterior variance of each weight, as a share of its prior variance.
    pub fn remaining(&self) -> Array1<f64> {
        self.factor.inverse_factor().map_axis(Axis(1), |row| row.dot(&row))
    }

    /// The posterior covariance of the weights over their prior deviations.
    pub fn covariance(&self) -> Array2<f64> {
        self.factor.inverse()
    }

    /// ln det(I + S XᵀX S): how far the data narrow the prior.
    pub fn ln_determinant(&self) -> f64 {
        self.factor.ln_determinant()
    }

    /// The posterior variance of x · w for each row x of `inputs`.
    pub fn prediction_variances(&self, inputs: ArrayView2<f64>) -> Array1<f64> {
        let root = self.factor.inverse_factor() * self.deviations.view().insert_axis(Axis(1));
        product(inputs, root.view()).map_axis(Axis(1), |row| row.dot(&row))
    }

    /// The same by substitution, which is faster on a few modes. `by_mode` has a row for each mode, and these `modes` are the row's.
    pub fn set_variances(&self, by_mode: &Array2<f64>, modes: &[usize], variances: &mut [f64]) {
        let (all, count) = (by_mode.as_slice().expect("standard layout"), by_mode.ncols());
        let lines = modes.iter().zip(&self.deviations).map(|(&k, &sd)| (&all[k * count..][..count], sd));
        self.factor.inverse_forms(&Vec::from_iter(lines), variances);
    }

    /// ln p(y) for `count` samples of this noise variance.
    pub fn ln_evidence(&self, count: f64, noise: f64) -> f64 {
        -0.5 * (count * (std::f64::consts::TAU * noise).ln() + self.factor.ln_determinant() + self.misfit)
    }

    pub fn into_factor(self) -> Cholesky {
        self.factor
    }
}

/// The factor of I + S G S on the given modes, with one of the `scales` for each.
pub(super) fn scaled_block(gram: &Array2<f64>, modes: &[usize], scales: &[f64]) -> Result<Cholesky> {
    let (size, entries) = (modes.len(), gram.as_slice().expect("standard layout"));
    let mut block = vec![0.0; size * size];
    for (i, (&k, scale)) in modes.iter().zip(scales).enumerate() {
        let (from, to) = (&entries[k * gram.ncols()..], &mut block[i * size + i..(i + 1) * size]);
        for ((entry, &l), other) in to.iter_mut().zip(&modes[i..]).zip(&scales[i..]) {
            *entry = scale * other * from[l];
        }
        to[0] += 1.0;
    }
    Cholesky::new(Array2::from_shape_vec((size, size), block).expect("a square"))
}
