//! The few linear-algebra primitives that the crate needs.
//!
//! They run on faer, or on the system's OpenBLAS with the feature `lapack`. No other module knows which.

#[cfg_attr(feature = "lapack", path = "lapack.rs")]
#[cfg_attr(not(feature = "lapack"), path = "faer.rs")]
mod backend;
mod small;
mod sparse;

use super::checkpoint;
use crate::{Error, Result};
pub use backend::BACKEND;
use ndarray::{Array1, Array2, ArrayRef2, ArrayView2, ArrayViewMut2, Axis, s};
pub(crate) use sparse::Factor;

/// The matrix product a b.
pub fn product(a: ArrayView2<f64>, b: ArrayView2<f64>) -> Array2<f64> {
    let mut result = Array2::zeros((a.nrows(), b.ncols()));
    add_product(result.view_mut(), a, b);
    result
}

/// Adds a b to `sum`.
pub(crate) fn add_product(sum: ArrayViewMut2<f64>, a: ArrayView2<f64>, b: ArrayView2<f64>) {
    checkpoint();
    backend::add_product(sum, a, b);
}

/// The rows of an upper triangular or trapezoidal matrix in bands, each with its start and without its
/// leading zeros. Products over the bands take about half the work.
pub(crate) fn bands(upper: ArrayView2<'_, f64>) -> impl Iterator<Item = (usize, ArrayView2<'_, f64>)> {
    let height = (upper.ncols() / 12).max(64);
    let rows = upper.nrows();
    (0..rows).step_by(height).map(move |top| (top, upper.slice_move(s![top..rows.min(top + height), top..])))
}

/// Uᵀ U for an upper triangular or trapezoidal U.
pub(crate) fn gram_of_upper(upper: ArrayView2<f64>) -> Array2<f64> {
    let mut gram = Array2::zeros((upper.ncols(), upper.ncols()));
    for (top, band) in bands(upper) {
        add_product(gram.slice_mut(s![top.., top..]), band.t(), band);
    }
    gram
}

/// The factor U of a positive definite matrix A = Uᵀ U.
#[derive(Debug, Clone)]
pub struct Cholesky {
    /// Row-major. What lies below the diagonal is never read.
    upper: Array2<f64>,
}

impl Cholesky {
    /// Factorises the matrix of which only the upper triangle is read.
    pub fn new(matrix: Array2<f64>) -> Result<Self> {
        checkpoint();
        let mut upper = standard(matrix);
        let is_definite = match upper.nrows() {
            n @ ..=small::ROWS => small::cholesky(upper.as_slice_mut().expect("standard layout"), n),
            _ => backend::cholesky(&mut upper),
        };
        if !is_definite {
            return Err(Error::Numerical(
                "a linear system is singular to working precision: the signal-to-noise ratio is too high"
                    .into(),
            ));
        }
        Ok(Self { upper })
    }

    /// Takes a factor that is already known, such as the R of a QR factorisation.
    pub(crate) fn from_upper(upper: Array2<f64>) -> Self {
        Self { upper: standard(upper) }
    }

    /// Overwrites b with A⁻¹ b.
    pub fn solve(&self, b: &mut [f64]) {
        self.solve_lower(b);
        self.solve_upper(b);
    }

    /// Overwrites b with U⁻ᵀ b.
    pub(crate) fn solve_lower(&self, b: &mut [f64]) {
        small::solve_lower(self.entries(), b);
    }

    /// Overwrites b with U⁻¹ b.
    pub(crate) fn solve_upper(&self, b: &mut [f64]) {
        for (i, row) in self.rows().enumerate().rev() {
            b[i] = (b[i] - dot(&row[i + 1..], &b[i + 1..])) / row[i];
        }
    }

    /// U⁻¹, whose product with its own transpose is A⁻¹.
    pub(crate) fn inverse_factor(&self) -> Array2<f64> {
        if self.upper.is_empty() { self.upper.clone() } else { backend::invert_upper(self.upper.view()) }
    }

    /// A⁻¹.
    pub(crate) fn inverse(&self) -> Array2<f64> {
        if self.upper.nrows() > small::ROWS {
            let root = self.inverse_factor();
            return product(root.view(), root.t());
        }
        let inverse = small::inverse(self.entries(), self.upper.nrows());
        Array2::from_shape_vec(self.upper.dim(), inverse).expect("a square")
    }

    /// Sets each of the `forms` to bᵀ A⁻¹ b for its own b. The entry k of all the b is a line, times a scale.
    pub(crate) fn inverse_forms(&self, lines: &[(&[f64], f64)], forms: &mut [f64]) {
        small::solved_norms(self.entries(), lines, forms);
    }

    /// U.
    pub(crate) fn upper(mut self) -> Array2<f64> {
        self.upper
            .indexed_iter_mut()
            .filter(|((row, column), _)| row > column)
            .for_each(|(_, entry)| *entry = 0.0);
        self.upper
    }

    /// ln det A.
    pub fn ln_determinant(&self) -> f64 {
        2.0 * self.upper.diag().iter().map(|u| u.abs().ln()).sum::<f64>()
    }

    fn rows(&self) -> std::slice::ChunksExact<'_, f64> {
        self.entries().chunks_exact(self.upper.ncols().max(1))
    }

    fn entries(&self) -> &[f64] {
        self.upper.as_slice().expect("standard layout")
    }
}

/// A least-squares problem ‖y − x w‖², for each column of y, rotated so that x is triangular.
pub(crate) struct Projection {
    /// R of x = Q R, with min(rows, columns) rows.
    pub upper: Array2<f64>,
    /// Qᵀ y.
    pub projected: Array2<f64>,
    /// The squared norm of what Q misses of each column of y.
    pub residuals: Array1<f64>,
}

/// Rotates x and y by the QR factorisation of x.
pub(crate) fn project(x: ArrayView2<f64>, y: ArrayView2<f64>) -> Projection {
    if x.is_empty() {
        let (upper, projected) = (Array2::zeros((0, x.ncols())), Array2::zeros((0, y.ncols())));
        return Projection { upper, projected, residuals: y.pow2().sum_axis(Axis(0)) };
    }
    checkpoint();
    backend::project(x, y)
}

/// An upper triangular or trapezoidal R with Rᵀ R = xᵀ x.
pub(crate) fn triangularise(x: ArrayView2<f64>) -> Array2<f64> {
    project(x, x.slice(s![.., ..0])).upper
}

/// A thin singular value decomposition, a = left · diag(values) · rightᵀ, largest value first.
pub(crate) struct Svd {
    pub left: Array2<f64>,
    pub values: Array1<f64>,
    pub right: Array2<f64>,
}

pub(crate) fn svd(a: ArrayView2<f64>) -> Result<Svd> {
    if a.is_empty() {
        let empty = |rows| Array2::zeros((rows, 0));
        return Ok(Svd { left: empty(a.nrows()), values: Array1::zeros(0), right: empty(a.ncols()) });
    }
    checkpoint();
    backend::svd(a).ok_or_else(|| Error::Numerical("a singular value decomposition did not converge".into()))
}

/// The eigenvalues of a small square matrix. They are faer's on either back end.
pub(crate) fn eigenvalues(a: ArrayView2<f64>) -> Result<Vec<num_complex::Complex64>> {
    let found =
        a.iter().all(|entry| entry.is_finite()).then(|| faer_ext::IntoFaer::into_faer(a).eigenvalues().ok());
    found.flatten().ok_or_else(|| Error::Numerical("a search for eigenvalues did not converge".into()))
}

/// The inner product of two slices.
#[inline]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    if a.len() < 16 {
        return a.iter().zip(b).map(|(a, b)| a * b).sum();
    }
    assert_eq!(a.len(), b.len());
    small::dot(a, b)
}

/// The same matrix in row-major order.
pub(crate) fn standard(matrix: Array2<f64>) -> Array2<f64> {
    if matrix.is_standard_layout() { matrix } else { matrix.as_standard_layout().into_owned() }
}

/// The sum of squares of each column.
pub(crate) fn energies(rows: &ArrayRef2<f64>) -> Array1<f64> {
    let mut sums = Array1::zeros(rows.ncols());
    rows.rows().into_iter().for_each(|row| sums.zip_mut_with(&row, |sum, value| *sum += value * value));
    sums
}

/// Rows of `width` values that hold `rows` in these `columns`, and are zero elsewhere.
pub(crate) fn scattered(rows: &ArrayRef2<f64>, columns: &[usize], width: usize) -> Array2<f64> {
    let mut all = Array2::zeros((rows.nrows(), width));
    for (from, mut to) in rows.rows().into_iter().zip(all.rows_mut()) {
        columns.iter().zip(from).for_each(|(&column, value)| to[column] = *value);
    }
    all
}

/// These `columns` of each row. Unlike `select`, it reads and writes row by row.
pub(crate) fn gathered(rows: &ArrayRef2<f64>, columns: &[usize]) -> Array2<f64> {
    let mut some = Vec::with_capacity(rows.nrows() * columns.len());
    for row in rows.rows() {
        // A slice is indexed without a stride, which is much faster.
        match row.as_slice() {
            Some(row) => some.extend(columns.iter().map(|&column| row[column])),
            None => some.extend(columns.iter().map(|&column| row[column])),
        }
    }
    Array2::from_shape_vec((rows.nrows(), columns.len()), some).expect("a value for each")
}

/// The transpose, in row-major order. A few rows are read at a time, so that each write fills a line of the cache.
pub(crate) fn transposed(rows: &ArrayRef2<f64>) -> Array2<f64> {
    let mut columns = Array2::zeros((rows.ncols(), rows.nrows()));
    for (from, mut to) in rows.axis_chunks_iter(Axis(0), 8).zip(columns.axis_chunks_iter_mut(Axis(1), 8)) {
        to.assign(&from.t());
    }
    columns
}

/// The columns in another `order`, without a second array.
pub(crate) fn reordered(mut rows: Array2<f64>, order: &[usize]) -> Array2<f64> {
    if !order.is_sorted() {
        for mut row in rows.rows_mut() {
            let own = Array1::from_iter(order.iter().map(|&column| row[column]));
            row.assign(&own);
        }
    }
    rows
}

/// Blocks side by side or one above the other, in row-major order.
pub(crate) fn joined<'a>(blocks: impl IntoIterator<Item = ArrayView2<'a, f64>>, axis: usize) -> Array2<f64> {
    let blocks: Vec<_> = blocks.into_iter().collect();
    let mut shape = blocks[0].raw_dim();
    shape[axis] = blocks.iter().map(|block| block.len_of(Axis(axis))).sum();
    let (mut all, mut start) = (Array2::zeros(shape), 0);
    for block in blocks {
        let end = start + block.len_of(Axis(axis));
        all.slice_axis_mut(Axis(axis), (start..end).into()).assign(&block);
        start = end;
    }
    all
}
