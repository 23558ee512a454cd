//! The primitives on the system's OpenBLAS, through ndarray-linalg.

use super::{Projection, Svd, product};
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};
use ndarray_linalg::{CholeskyInplace, Diag, JobSvd, QRInto, SVDDCInto, SolveTriangularInto, UPLO};

/// The library that factorises matrices in this build.
pub const BACKEND: &str = "OpenBLAS";

/// A row-major copy with plain strides, which LAPACK needs even along an axis of length one.
fn copy(a: ArrayView2<f64>) -> Array2<f64> {
    Array2::from_shape_fn(a.dim(), |at| a[at])
}

pub fn add_product(mut sum: ArrayViewMut2<f64>, a: ArrayView2<f64>, b: ArrayView2<f64>) {
    general_mat_mul(1.0, &a, &b, 1.0, &mut sum);
}

pub fn cholesky(matrix: &mut Array2<f64>) -> bool {
    matrix.is_empty()
        || (matrix.cholesky_inplace(UPLO::Upper).is_ok() && matrix.diag().iter().all(|u| u.is_finite()))
}

pub fn invert_upper(upper: ArrayView2<f64>) -> Array2<f64> {
    let identity = Array2::eye(upper.nrows());
    if upper.is_empty() {
        return identity;
    }
    copy(upper)
        .solve_triangular_into(UPLO::Upper, Diag::NonUnit, identity)
        .expect("a factor has no zero pivot")
}

pub fn project(x: ArrayView2<f64>, y: ArrayView2<f64>) -> Projection {
    let (basis, upper) = copy(x).qr_into().expect("QR cannot break down");
    let projected = product(basis.t(), y);
    let residuals = (&y - product(basis.view(), projected.view())).pow2().sum_axis(Axis(0));
    Projection { upper, projected, residuals }
}

pub fn svd(a: ArrayView2<f64>) -> Option<Svd> {
    let (left, values, right) = copy(a).svddc_into(JobSvd::Some).ok()?;
    Some(Svd { left: left?, values, right: right?.reversed_axes() })
}
