//! The posterior mean of one block.

use crate::Result;
use crate::fit::prior::{split, split_off};
use crate::matrix::{Posterior, Row, Statistics};
use crate::numerics::linalg::{gathered, product};
use ndarray::{Array1, Array2, ArrayView2, Axis};

/// The mean (4.3) for these inputs and outputs.
pub(super) fn exact(
    [x, y]: [ArrayView2<f64>; 2],
    prior: &Array2<f64>,
    noise: &Array1<f64>,
) -> Result<Array2<f64>> {
    Ok(Posterior::with_coloured_noise(&Statistics::from_pairs(&x, &y)?, prior, noise)?.mean().clone())
}

/// Nearly the same, in a third of the time. A row is solved on its strong modes alone if the others, taken as noise, add
/// less than half to it, and to the error that the fit has anyway. Between the points of fields it always is: a window
/// of the strongest neighbours stands for the others, which are much like them.
pub(super) fn mean(
    [x, y]: [ArrayView2<f64>; 2],
    prior: &Array2<f64>,
    noise: &Array1<f64>,
    freedom: f64,
    is_local: bool,
) -> Result<Array2<f64>> {
    let (gram, crosses) = (product(x.t(), x), product(y.t(), x));
    let (energy, mut mean, mut others) = (gram.diag().to_owned(), Array2::zeros(prior.dim()), Vec::new());
    for (j, prior) in prior.rows().into_iter().enumerate() {
        let is_slight = |(strong, weak): &(Vec<usize>, Array1<f64>)| {
            is_local || weak.sum() <= 0.5 * noise[j] * ((strong.len() + 10) as f64 / freedom).min(1.0)
        };
        // On more modes than this, the exact mean by the dual form costs less.
        let wider =
            || Some(split_off(prior, &energy, noise[j], freedom, 3 * x.nrows() / 2)).filter(is_slight);
        let solved = |(strong, weak): (Vec<usize>, Array1<f64>)| {
            let own = strong.iter().map(|&k| prior[k]).collect();
            let row = Row::from_products(&gram, crosses.row(j), 0.0, &strong, own, noise[j] + weak.sum());
            Some(strong.into_iter().zip(row.ok()?.mean()))
        };
        match Some(split(prior, &energy, noise[j], freedom)).filter(is_slight).or_else(wider).and_then(solved)
        {
            Some(values) => values.for_each(|(k, value)| mean[[j, k]] = value),
            None => others.push(j),
        }
    }
    if !others.is_empty() {
        let (y, prior, noise) =
            (gathered(&y, &others), prior.select(Axis(0), &others), noise.select(Axis(0), &others));
        let solved = exact([x.view(), y.view()], &prior, &noise)?;
        others.into_iter().zip(solved.rows()).for_each(|(j, row)| mean.row_mut(j).assign(&row));
    }
    Ok(mean)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::{normals, stream};

    #[test]
    fn leaving_out_weak_modes_costs_little_of_the_error_at_any_noise() {
        let rng = &mut stream(1);
        let prior = Array2::from_shape_fn((100, 100), |(j, k)| (1.0 + j.abs_diff(k) as f64).powi(-4));
        let (truth, x) = (prior.sqrt() * normals(prior.dim(), rng), normals((70, 100), rng));
        for noise in [1e-10f64, 1e-4, 1.0] {
            let y = x.dot(&truth.t()) + noise.sqrt() * normals(x.dim(), rng);
            let (pairs, noise) = ([x.view(), y.view()], Array1::from_elem(100, noise));
            let (fast, plain) =
                (mean(pairs, &prior, &noise, 70.0, false).unwrap(), exact(pairs, &prior, &noise).unwrap());
            assert!((fast - &plain).pow2().sum() < 0.5 * (plain - &truth).pow2().sum());
        }
    }
}
