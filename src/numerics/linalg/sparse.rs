//! Sparse positive definite matrices: their factors, and their lowest eigenvectors. Both back ends use faer's factors.

use super::{add_product, product, standard, svd};
use crate::numerics::{normals, stream};
use crate::{Error, Result};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::cholesky::{LltRef, SymbolicCholesky, factorize_symbolic_cholesky};
use faer::sparse::{SparseColMat, Triplet};
use faer::{Conj, Par, Side};
use faer_ext::IntoFaer;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

/// Lanczos's iteration advances this many vectors at once. It finds an eigenvalue as often as that, if it repeats.
const BLOCK: usize = 16;
/// Work is shared among threads in this many parts, whatever their number, so that no digit depends on it.
const PARTS: usize = 4;

/// The Cholesky factor of a sparse matrix.
pub(crate) struct Factor {
    symbolic: SymbolicCholesky<usize>,
    values: Vec<f64>,
}

impl Factor {
    /// The `entries` are (row, column, value) in either triangle, and those in one place add up.
    pub fn new(size: usize, entries: impl Iterator<Item = (usize, usize, f64)>) -> Result<Self> {
        let fault = |_: &dyn std::fmt::Debug| Error::Numerical("a sparse matrix cannot be factorised".into());
        let entries = Vec::from_iter(entries.map(|(a, b, value)| Triplet::new(a.min(b), a.max(b), value)));
        let matrix = SparseColMat::try_new_from_triplets(size, size, &entries).map_err(|why| fault(&why))?;
        let symbolic = factorize_symbolic_cholesky(
            matrix.symbolic(),
            Side::Upper,
            Default::default(),
            Default::default(),
        )
        .map_err(|why| fault(&why))?;
        let mut values = vec![0.0; symbolic.len_val()];
        let mut memory =
            MemBuffer::new(symbolic.factorize_numeric_llt_scratch::<f64>(Par::Seq, Default::default()));
        let (matrix, stack) = (matrix.as_ref(), MemStack::new(&mut memory));
        symbolic
            .factorize_numeric_llt(
                &mut values,
                matrix,
                Side::Upper,
                Default::default(),
                Par::Seq,
                stack,
                Default::default(),
            )
            .map_err(|why| fault(&why))?;
        Ok(Self { symbolic, values })
    }

    /// The matrix's inverse times each row.
    pub fn solve(&self, rows: Array2<f64>) -> Array2<f64> {
        let (height, mut rows) = (rows.nrows().div_ceil(PARTS).max(1), standard(rows));
        rows.axis_chunks_iter_mut(Axis(0), height).into_par_iter().for_each(|some| {
            let mut memory = MemBuffer::new(self.symbolic.solve_in_place_scratch::<f64>(height, Par::Seq));
            let (columns, stack) = (some.reversed_axes().into_faer(), MemStack::new(&mut memory));
            LltRef::new(&self.symbolic, &self.values).solve_in_place_with_conj(
                Conj::No,
                columns,
                Par::Seq,
                stack,
            );
        });
        rows
    }

    /// The `count` least eigenvalues of the matrix, and their eigenvectors as orthonormal rows.
    ///
    /// They are the Ritz pairs of block Lanczos on the inverse, in a space of two and a half times as many vectors. The
    /// last few have not quite converged there, and are mixtures of eigenvectors with nearby eigenvalues.
    pub fn lowest(&self, count: usize) -> Result<(Array1<f64>, Array2<f64>)> {
        let (size, steps) = (self.symbolic.nrows(), (5 * count / 2).div_ceil(BLOCK) + 4);
        let (basis, inverse) = if size <= (steps + 1) * BLOCK {
            (Array2::eye(size), self.solve(Array2::eye(size)))
        } else {
            self.lanczos(steps)?
        };
        let (ritz, kept) = (svd(inverse.view())?, count.min(size));
        let mut vectors = Array2::zeros((kept, size));
        add_in_parts(&mut vectors, ritz.left.slice(s![.., ..kept]).t(), basis.view());
        Ok((ritz.values.slice(s![..kept]).recip(), vectors))
    }

    /// Orthonormal rows Q that span a Krylov space of the inverse, and Q A⁻¹ Qᵀ, which is block tridiagonal.
    fn lanczos(&self, steps: usize) -> Result<(Array2<f64>, Array2<f64>)> {
        let (size, count) = (self.symbolic.nrows(), steps * BLOCK);
        let (mut basis, mut inverse) = (Array2::zeros((count, size)), Array2::zeros((count, count)));
        let mut next = normals((BLOCK, size), &mut stream(0));
        for top in (0..count).step_by(BLOCK) {
            // The last two blocks hold all that it shares with the basis, but for rounding. A second pass removes that.
            let (last, end) = (top.saturating_sub(BLOCK), top + BLOCK);
            for first in [last.saturating_sub(BLOCK), 0] {
                let earlier = basis.slice(s![first..top, ..]);
                let along = -inner(next.view(), earlier);
                add_in_parts(&mut next, along.view(), earlier);
                next = standard(svd(next.t())?.left.reversed_axes());
            }
            basis.slice_mut(s![top..end, ..]).assign(&next);
            next = self.solve(next);
            let entries = inner(next.view(), basis.slice(s![last..end, ..]));
            inverse.slice_mut(s![top..end, last..end]).assign(&entries);
            inverse.slice_mut(s![last..end, top..end]).assign(&entries.t());
        }
        Ok((basis, inverse))
    }
}

/// a bᵀ, for long rows.
fn inner(a: ArrayView2<f64>, b: ArrayView2<f64>) -> Array2<f64> {
    let [a, b] = [&a, &b].map(|rows| rows.axis_chunks_iter(Axis(1), rows.ncols().div_ceil(PARTS)));
    let parts: Vec<_> = a.into_par_iter().zip(b).map(|(a, b)| product(a, b.t())).collect();
    parts.into_iter().reduce(|sum, part| sum + part).expect("some columns")
}

/// Adds a b to the long rows of `sum`.
fn add_in_parts(sum: &mut Array2<f64>, a: ArrayView2<f64>, b: ArrayView2<f64>) {
    let width = b.ncols().div_ceil(PARTS);
    let parts =
        sum.axis_chunks_iter_mut(Axis(1), width).into_par_iter().zip(b.axis_chunks_iter(Axis(1), width));
    parts.for_each(|(sum, b)| add_product(sum, a, b));
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::f64::consts::PI;

    #[test]
    fn the_lowest_eigenvalues_of_a_square_are_found_with_their_repeats() {
        // The small grid is solved whole, and the large one by Lanczos's iteration.
        for side in [9, 40] {
            let size = side * side;
            let across = (0..size).filter(|at| at % side > 0).map(|at| (at - 1, at, -1.0));
            let down = (side..size).map(|at| (at, at - side, -1.0));
            let factor =
                Factor::new(size, across.chain(down).chain((0..size).map(|at| (at, at, 4.0)))).unwrap();
            let (values, vectors) = factor.lowest(60).unwrap();

            let along = |k: usize| 2.0 - 2.0 * (PI * (k + 1) as f64 / (side + 1) as f64).cos();
            let mut exact = Vec::from_iter((0..size).map(|at| along(at / side) + along(at % side)));
            exact.sort_by(f64::total_cmp);
            assert!(
                (0..60).all(|at| (values[at] / exact[at] - 1.0).abs() < if at < 30 { 1e-6 } else { 1e-2 })
            );
            assert!(
                (vectors.dot(&vectors.t()) - Array2::<f64>::eye(60)).iter().all(|miss| miss.abs() < 1e-10)
            );
            let misses = factor.solve(vectors.clone()) * values.insert_axis(Axis(1)) - vectors;
            assert!(misses.slice(s![..30, ..]).iter().all(|miss| miss.abs() < 1e-4));
        }
    }
}
