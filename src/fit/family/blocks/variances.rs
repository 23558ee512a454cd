//! The posterior variances of one block's responses.
//!
//! Each row's strongest modes are treated jointly, and the others one by one. With many pairs there are many strong modes, and
//! the next rows have nearly the same. Those rows take them one by one too, and borrow the factor by which that was off.

use crate::fit::prior::split;
use crate::matrix::Row;
use crate::numerics::linalg::{add_product, gathered, product};
use ndarray::{Array1, Array2, Zip};
use rayon::prelude::*;

/// At most this many rows share one factorisation. Further on, the prior has moved too far.
pub(super) const SHARING: usize = 8;
/// A row with no more strong modes than this is cheap, and does not borrow.
const FEW: usize = 40;

/// A row for each row of the `prior`, and a column for each input. `by_mode` has a row for each of their modes.
pub(super) fn of(
    design: &Array2<f64>,
    freedom: f64,
    prior: &Array2<f64>,
    noise: &Array1<f64>,
    by_mode: Array2<f64>,
    sharing: usize,
) -> Array2<f64> {
    let gram = product(design.t(), design.view());
    let (energy, nothing) = (gram.diag().to_owned(), Array1::zeros(prior.ncols()));
    let (mut weak, mut alone, mut rows) = (prior.clone(), Array2::zeros(prior.dim()), Vec::new());
    for (j, mut weak) in weak.rows_mut().into_iter().enumerate() {
        let (strong, added) = split(weak.view(), &energy, noise[j], freedom);
        let noise = noise[j] + added.sum();
        weak.zip_mut_with(&energy, |prior, energy| *prior /= 1.0 + *prior * energy / noise);
        strong.iter().for_each(|&k| alone[[j, k]] = std::mem::take(&mut weak[k]));
        rows.push((strong, noise));
    }
    let mut lenders: Vec<usize> = Vec::new();
    for (j, (strong, _)) in rows.iter().enumerate() {
        let lends = |&last: &usize| {
            let shared = || strong.iter().filter(|&&k| alone[[last, k]] > 0.0).count();
            strong.len() > FEW
                && j < last + sharing
                && 10 * shared() >= 9 * strong.len().max(rows[last].0.len())
        };
        // Under a symmetric operator, even and odd rows have modes of their own.
        lenders.push(lenders.iter().rev().take(2).copied().find(lends).unwrap_or(j));
    }

    let mut variances = Array2::zeros((prior.nrows(), by_mode.ncols()));
    variances.outer_iter_mut().into_par_iter().enumerate().with_min_len(32).for_each(|(j, mut variances)| {
        let (strong, noise) = &rows[j];
        if lenders[j] == j && !strong.is_empty() {
            let own = Array1::from_iter(strong.iter().map(|&k| prior[[j, k]]));
            let exact = |_| {
                Row::exact(
                    gathered(design, strong).view(),
                    Array1::zeros(design.nrows()).view(),
                    own.view(),
                    *noise,
                )
            };
            let row = Row::from_products(&gram, nothing.view(), 0.0, strong, own.clone(), *noise)
                .unwrap_or_else(exact);
            row.set_variances(&by_mode, strong, variances.as_slice_mut().expect("standard layout"));
        }
    });
    let squares = by_mode.mapv_into(|x| x * x);
    if (0..lenders.len()).any(|j| lenders[j] != j) {
        let alone = product(alone.view(), squares.view());
        for (j, &lender) in lenders.iter().enumerate().filter(|(j, lender)| j != *lender) {
            let borrowed = Zip::from(alone.row(j)).and(alone.row(lender)).and(variances.row(lender));
            let borrowed = borrowed
                .map_collect(|own, other, joint| if *other > 0.0 { own * (joint / other) } else { *own });
            variances.row_mut(j).assign(&borrowed);
        }
    }
    add_product(variances.view_mut(), weak.view(), squares.view());
    variances
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::{normals, stream};
    use ndarray::Axis;

    #[test]
    fn borrowing_moves_a_deviation_by_a_few_per_cent() {
        let (rng, noise) = (&mut stream(1), Array1::from_elem(200, 1e-4));
        let prior = Array2::from_shape_fn((200, 200), |(j, k)| (1.0 + j.abs_diff(k) as f64).powi(-4));
        // The modes are independent, or as alike as the points of a rough curve.
        for memory in [0.0, 0.9] {
            let mut x = normals((1040, 200), rng);
            x.accumulate_axis_inplace(Axis(1), |last, own| *own += memory * last);
            let (design, new) = x.view().split_at(Axis(0), 1000);
            let by_mode = new.t().as_standard_layout().into_owned();
            let [fast, plain] = [SHARING, 1]
                .map(|sharing| of(&design.to_owned(), 1000.0, &prior, &noise, by_mode.clone(), sharing));
            let changes = 0.5 * (fast / plain).ln();
            let (bias, size) = (changes.mean().unwrap(), changes.pow2().mean().unwrap().sqrt());
            assert!(bias.abs() < 0.01 && size > 0.0 && size < 0.05, "{memory}: {bias}, {size}");
        }
    }
}
