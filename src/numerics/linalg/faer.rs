//! The primitives on faer, in pure Rust.

use super::{Projection, Svd};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::qr::no_pivoting::factor as qr;
use faer::linalg::svd::{self, ComputeSvdVectors::Thin};
use faer::linalg::{householder, matmul::matmul, triangular_inverse::invert_upper_triangular};
use faer::{Accum, Conj, Mat, Par, diag::Diag};
use faer_ext::{IntoFaer, IntoNdarray};
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, ShapeBuilder};

/// The library that factorises matrices in this build.
pub const BACKEND: &str = "faer";

/// The threads of one call into faer. They pay only for large jobs, and not inside a loop that is already parallel.
struct Threads(Par);

impl Threads {
    fn new(operations: usize) -> Self {
        let is_large = operations > 1 << 24 && rayon::current_thread_index().is_none();
        Self(if is_large { Par::rayon(0) } else { Par::Seq })
    }
}

/// faer's assembly leaves the upper halves of the AVX registers in use. Until they are cleared, some processors take
/// ten times as long over each `ln` and `exp`.
impl Drop for Threads {
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        if let Some(simd) = pulp::x86::V3::try_new() {
            simd.avx._mm256_zeroupper();
            if self.0 != Par::Seq {
                rayon::broadcast(|_| simd.avx._mm256_zeroupper());
            }
        }
    }
}

pub fn add_product(sum: ArrayViewMut2<f64>, a: ArrayView2<f64>, b: ArrayView2<f64>) {
    let threads = Threads::new(a.len() * b.ncols());
    matmul(sum.into_faer(), Accum::Add, a.into_faer(), b.into_faer(), 1.0, threads.0);
}

pub fn cholesky(matrix: &mut Array2<f64>) -> bool {
    let n = matrix.nrows();
    let threads = Threads::new(n * n * n / 3);
    let mut memory = MemBuffer::new(llt::cholesky_in_place_scratch::<f64>(n, threads.0, Default::default()));
    let lower = matrix.view_mut().reversed_axes().into_faer();
    llt::cholesky_in_place(
        lower,
        Default::default(),
        threads.0,
        MemStack::new(&mut memory),
        Default::default(),
    )
    .is_ok()
}

pub fn invert_upper(upper: ArrayView2<f64>) -> Array2<f64> {
    let mut inverse = Array2::zeros(upper.dim());
    invert_upper_triangular(
        inverse.view_mut().into_faer(),
        upper.into_faer(),
        Threads::new(upper.len() * upper.nrows()).0,
    );
    inverse
}

pub fn project(x: ArrayView2<f64>, y: ArrayView2<f64>) -> Projection {
    let (rows, columns) = x.dim();
    let (kept, threads) = (rows.min(columns), Threads::new(x.len() * (columns + y.ncols())));
    let block = qr::recommended_block_size::<f64>(rows, columns);
    let (mut factors, mut rotated) = (x.into_faer().to_owned(), y.into_faer().to_owned());
    let mut coefficients = Mat::zeros(block, kept);
    let mut memory = MemBuffer::new(
        qr::qr_in_place_scratch::<f64>(rows, columns, block, threads.0, Default::default()).or(
            householder::apply_block_householder_sequence_transpose_on_the_left_in_place_scratch::<f64>(
                rows,
                block,
                y.ncols(),
            ),
        ),
    );
    let stack = MemStack::new(&mut memory);
    qr::qr_in_place(factors.as_mut(), coefficients.as_mut(), threads.0, stack, Default::default());
    householder::apply_block_householder_sequence_transpose_on_the_left_in_place_with_conj(
        factors.subcols(0, kept),
        coefficients.as_ref(),
        Conj::No,
        rotated.as_mut(),
        threads.0,
        stack,
    );
    Projection {
        upper: Array2::from_shape_fn((kept, columns), |(i, k)| if i <= k { factors[(i, k)] } else { 0.0 }),
        projected: rotated.subrows(0, kept).into_ndarray().to_owned(),
        residuals: rotated
            .subrows(kept, rows - kept)
            .col_iter()
            .map(|column| column.squared_norm_l2())
            .collect(),
    }
}

pub fn svd(a: ArrayView2<f64>) -> Option<Svd> {
    let (rows, columns) = a.dim();
    let kept = rows.min(columns);
    let threads = Threads::new(a.len() * kept);
    let (mut left, mut values, mut right) =
        (Array2::zeros((rows, kept).f()), Diag::zeros(kept), Array2::zeros((columns, kept).f()));
    // Divide and conquer pays from far fewer rows than faer's default.
    let params = svd::SvdParams { recursion_threshold: 16, ..faer::Auto::<f64>::auto() }.into();
    let mut memory = MemBuffer::new(svd::svd_scratch::<f64>(rows, columns, Thin, Thin, threads.0, params));
    let (u, v) = (left.view_mut().into_faer(), right.view_mut().into_faer());
    svd::svd(a.into_faer(), values.as_mut(), Some(u), Some(v), threads.0, MemStack::new(&mut memory), params)
        .ok()?;
    Some(Svd { left, values: Array1::from_iter(values.column_vector().iter().copied()), right })
}
