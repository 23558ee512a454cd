//! Factors of a few dozen rows, of which a fit makes tens of thousands. At that size a library's blocking costs more than its
//! arithmetic.
//!
//! Matrices are square, row-major slices of `n` columns. Each routine makes a row as a combination of earlier ones.

/// Past this many rows the back end is faster.
pub const ROWS: usize = 160;

/// `from` less the rows that `rows` lists, each times its factor. It stays in registers.
#[inline(always)]
fn less<'a, const W: usize>(mut from: [f64; W], rows: impl Iterator<Item = (f64, &'a [f64])>) -> [f64; W] {
    for (factor, row) in rows {
        from.iter_mut().zip(&row[..W]).for_each(|(sum, value)| *sum -= factor * value);
    }
    from
}

/// Takes from `row[first..]` the same part of each of the `others`, times its factor. Entries before `first` are spoilt.
#[inline(always)]
fn eliminate(row: &mut [f64], first: usize, others: &[f64], factor: impl Fn(usize, &[f64]) -> f64) {
    #[inline(always)]
    fn before<const W: usize>(
        end: usize,
        row: &mut [f64],
        others: &[f64],
        factor: &impl Fn(usize, &[f64]) -> f64,
    ) -> usize {
        let (start, n) = (end - W, row.len());
        let rows = others.chunks_exact(n).enumerate().map(|(at, other)| (factor(at, other), &other[start..]));
        let own: &mut [f64; W] = (&mut row[start..end]).try_into().expect("so many");
        *own = less(*own, rows);
        start
    }
    let mut end = row.len();
    while end > first {
        end = match (end - first, end) {
            (25.., 32..) => before::<32>(end, row, others, &factor),
            (9.., 16..) => before::<16>(end, row, others, &factor),
            (5.., 8..) => before::<8>(end, row, others, &factor),
            (2.., 4..) => before::<4>(end, row, others, &factor),
            _ => before::<1>(end, row, others, &factor),
        };
    }
}

/// Runs `work` compiled for the widest vectors that the processor has.
#[inline(always)]
fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// Overwrites the upper triangle of A with U, where A = Uᵀ U, and tells whether A is positive definite.
pub fn cholesky(matrix: &mut [f64], n: usize) -> bool {
    vectorised(
        #[inline(always)]
        || {
            for i in 0..n {
                let (done, row) = matrix[..(i + 1) * n].split_at_mut(i * n);
                eliminate(row, i, done, |_, other| other[i]);
                if !(row[i] > 0.0 && row[i].is_finite()) {
                    return false;
                }
                let scale = 1.0 / row[i].sqrt();
                row[..i].fill(0.0);
                row[i..].iter_mut().for_each(|entry| *entry *= scale);
            }
            true
        },
    )
}

/// A⁻¹ from U, by Takahashi's recurrence from the last row up.
pub fn inverse(upper: &[f64], n: usize) -> Vec<f64> {
    let mut inverse = vec![0.0; n * n];
    vectorised(
        #[inline(always)]
        || {
            for i in (0..n).rev() {
                let (row, done) = inverse[i * n..].split_at_mut(n);
                let (scale, own) = (1.0 / upper[i * n + i], &upper[i * n + i + 1..(i + 1) * n]);
                eliminate(row, i + 1, done, |at, _| own[at] * scale);
                let mut diagonal = scale;
                for ((entry, other), u) in row[i + 1..].iter().zip(done.chunks_exact_mut(n)).zip(own) {
                    (other[i], diagonal) = (*entry, diagonal - u * entry);
                }
                row[i] = diagonal * scale;
            }
        },
    );
    inverse
}

/// Sets each of the `norms` to ‖U⁻ᵀ b‖², where the entry k of all the b is a line, times a scale.
pub fn solved_norms(upper: &[f64], lines: &[(&[f64], f64)], norms: &mut [f64]) {
    #[inline(always)]
    fn tiles<const W: usize>(upper: &[f64], lines: &[(&[f64], f64)], norms: &mut [f64]) {
        let (n, mut solved) = (lines.len(), vec![[0.0; W]; lines.len()]);
        for (tile, norms) in norms.chunks_mut(W).enumerate() {
            let mut sums = [0.0; W];
            for (k, (line, scale)) in lines.iter().enumerate() {
                let (line, mut own) = (&line[tile * W..], [0.0; W]);
                match line.first_chunk::<W>() {
                    Some(whole) => own = *whole,
                    None => own[..line.len()].copy_from_slice(line),
                }
                own.iter_mut().for_each(|own| *own *= scale);
                let earlier =
                    upper.chunks_exact(n).zip(&solved[..k]).map(|(row, solved)| (row[k], &solved[..]));
                let (mut own, pivot) = (less(own, earlier), 1.0 / upper[k * n + k]);
                for (own, sum) in own.iter_mut().zip(&mut sums) {
                    *own *= pivot;
                    *sum += *own * *own;
                }
                solved[k] = own;
            }
            norms.copy_from_slice(&sums[..norms.len()]);
        }
    }
    vectorised(
        #[inline(always)]
        || if norms.len() <= 8 { tiles::<8>(upper, lines, norms) } else { tiles::<32>(upper, lines, norms) },
    );
}

/// Overwrites b with U⁻ᵀ b.
pub fn solve_lower(upper: &[f64], b: &mut [f64]) {
    vectorised(
        #[inline(always)]
        || {
            for (i, row) in upper.chunks_exact(b.len().max(1)).enumerate() {
                let (head, tail) = b.split_at_mut(i + 1);
                let own = head[i] / row[i];
                head[i] = own;
                tail.iter_mut().zip(&row[i + 1..]).for_each(|(b, u)| *b -= own * u);
            }
        },
    );
}

/// The inner product of two slices. Its sixteen partial sums are the same on every processor.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    vectorised(
        #[inline(always)]
        || {
            let (((a, a_rest), (b, b_rest)), mut sums) =
                ((a.as_chunks::<16>(), b.as_chunks::<16>()), [0.0; 16]);
            for (a, b) in a.iter().zip(b) {
                (0..16).for_each(|at| sums[at] += a[at] * b[at]);
            }
            (0..4).for_each(|at| sums[at] = (sums[at] + sums[at + 4]) + (sums[at + 8] + sums[at + 12]));
            sums[..4].iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
        },
    )
}

#[cfg(test)]
mod tests {
    use super::super::{Cholesky, backend};
    use crate::numerics::{normals, stream};
    use ndarray::{Array2, Axis};

    #[test]
    fn small_factors_agree_with_the_back_end_at_every_size() {
        for n in (1..=50).chain([super::ROWS]) {
            let (x, b) = (normals((n + 3, n), &mut stream(1)), normals((n, 2 * n), &mut stream(2)));
            let (matrix, scale) = (x.t().dot(&x) + Array2::<f64>::eye(n), 0.7);
            let (own, mut plain) = (Cholesky::new(matrix.clone()).unwrap(), matrix.clone());
            assert!(backend::cholesky(&mut plain));
            let (root, mut forms) = (backend::invert_upper(plain.view()), vec![0.0; b.ncols()]);
            let lines = b.as_slice().unwrap().chunks(b.ncols()).map(|line| (line, scale));
            own.inverse_forms(&Vec::from_iter(lines), &mut forms);
            let misses = [
                (own.inverse() - root.dot(&root.t())).abs().sum(),
                ((scale * root.t().dot(&b)).pow2().sum_axis(Axis(0)) - ndarray::aview1(&forms)).abs().sum(),
                (own.upper() - Cholesky::from_upper(plain).upper()).abs().sum(),
                (super::dot(&forms, &forms) - forms.iter().map(|own| own * own).sum::<f64>()).abs(),
            ];
            assert!(misses.iter().all(|&miss| miss < 1e-9), "{n}: {misses:?}");
            assert!(Cholesky::new(-matrix).is_err());
        }
    }
}
