//! The posterior mean of one block.

use crate::Result;
use crate::fit::prior::{split, split_off};
use crate::matrix::{Posterior, Row, Statistics};
use crate::numerics::linalg::{gathered, product};
use ndarray::{Array1, Array2, ArrayView2, Axis, Zip};

/// Conjugate gradients seldom end sooner.
const FEWEST_STEPS: usize = 12;

/// The mean (4.3) for these inputs and outputs.
pub(super) fn exact(
    [x, y]: [ArrayView2<f64>; 2],
    prior: &Array2<f64>,
    noise: &Array1<f64>,
) -> Result<Array2<f64>> {
    Ok(Posterior::with_coloured_noise(&Statistics::from_pairs(&x, &y)?, prior, noise)?.mean().clone())
}

/// The same by conjugate gradients from XᵀX and YᵀX, on all rows at once. It gives up as soon as so many `steps` look too few.
///
/// Many pairs make waves nearly orthogonal, and then a dozen steps do. They end when no entry, nor any sum of entries, can be
/// off by a tenth of its posterior deviation.
fn iterated(
    [gram, crosses]: [&Array2<f64>; 2],
    prior: &Array2<f64>,
    noise: &Array1<f64>,
    steps: usize,
) -> Option<Array2<f64>> {
    // In these scales each row's system has a unit diagonal. What the data `leave` of the prior bounds its eigenvalues below.
    let noises = noise.view().insert_axis(Axis(1));
    let total = prior * &gram.diag() + noises;
    let (scales, leave) = ((prior / &total).sqrt(), &noises / &total);
    let least = leave.fold_axis(Axis(1), 1.0, |least: &f64, own| least.min(*own));
    let dots =
        |a: &Array2<f64>, b: &Array2<f64>| Zip::from(a.rows()).and(b.rows()).map_collect(|a, b| a.dot(&b));
    let ratios = |a: &Array1<f64>, b: &Array1<f64>| (a / (b + f64::MIN_POSITIVE)).insert_axis(Axis(1));

    let (mut solution, mut residuals) = (Array2::zeros(prior.dim()), crosses * &scales);
    let (mut directions, mut sizes) = (residuals.clone(), dots(&residuals, &residuals));
    // Outputs far below the noise still get three digits, since the filling of gaps needs a map that is linear.
    let enough =
        Zip::from(noise).and(&sizes).map_collect(|noise, size| (0.01 * noise).min(1e-6 * size)) * least;
    let excess = |sizes: &Array1<f64>| (sizes / &enough).fold(0.0, |most: f64, &own| most.max(own));
    let first = excess(&sizes);
    for step in 1..=steps {
        let images = product((&directions * &scales).view(), gram.view()) * &scales + &directions * &leave;
        let lengths = ratios(&sizes, &dots(&directions, &images));
        solution += &(&directions * &lengths);
        residuals -= &(images * lengths);
        let earlier = std::mem::replace(&mut sizes, dots(&residuals, &residuals));
        if sizes.iter().zip(&enough).all(|(size, enough)| size <= enough) {
            return Some(solution * scales);
        }
        if step > 1 && excess(&sizes) > first.powf(1.0 - step as f64 / steps as f64) {
            break;
        }
        directions = directions * ratios(&sizes, &earlier) + &residuals;
    }
    None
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
    let modes_of = |j: usize| {
        let is_slight = |(strong, weak): &(Vec<usize>, Array1<f64>)| {
            is_local || weak.sum() <= 0.5 * noise[j] * ((strong.len() + 10) as f64 / freedom).min(1.0)
        };
        // On more modes than this, the exact mean by the dual form costs less.
        let wider =
            || Some(split_off(prior.row(j), &energy, noise[j], freedom, 3 * x.nrows() / 2)).filter(is_slight);
        Some(split(prior.row(j), &energy, noise[j], freedom)).filter(is_slight).or_else(wider)
    };
    // Factorising a row of m modes takes about as long as a step on m³ / 3 entries of XᵀX.
    let modes = modes_of(prior.nrows() / 2).map_or(prior.ncols(), |(strong, _)| strong.len());
    let steps = modes.pow(3) / (3 * gram.len());
    if steps >= FEWEST_STEPS
        && freedom > 2.0 * modes as f64
        && let Some(mean) = iterated([&gram, &crosses], prior, noise, steps)
    {
        return Ok(mean);
    }
    for j in 0..prior.nrows() {
        let solved = |(strong, weak): (Vec<usize>, Array1<f64>)| {
            let own = strong.iter().map(|&k| prior[[j, k]]).collect();
            let row = Row::from_products(&gram, crosses.row(j), 0.0, &strong, own, noise[j] + weak.sum());
            Some(strong.into_iter().zip(row.ok()?.mean()))
        };
        match modes_of(j).and_then(solved) {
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
    use crate::numerics::linalg::energies;
    use crate::numerics::{normals, stream};

    #[test]
    fn conjugate_gradients_are_within_their_bound_or_give_up() {
        let rng = &mut stream(1);
        let prior = Array2::from_shape_fn((30, 100), |(j, k)| {
            (j.min(1) as f64) * (1.0 + j.abs_diff(k) as f64).powi(-3)
        });
        let (truth, noise) = (prior.sqrt() * normals(prior.dim(), rng), Array1::from_elem(30, 1e-4));
        // The modes are independent, or as alike as the points of a smooth curve.
        for (memory, is_solved) in [(0.0, true), (0.99, false)] {
            let mut x = normals((1000, 100), rng);
            x.accumulate_axis_inplace(Axis(1), |last, own| *own += memory * last);
            let y = x.dot(&truth.t()) + 0.01 * normals((1000, 30), rng);
            let fast = iterated([&x.t().dot(&x), &y.t().dot(&x)], &prior, &noise, 30);
            assert_eq!(fast.is_some(), is_solved);
            if let Some(fast) = fast {
                let misses = &fast - exact([x.view(), y.view()], &prior, &noise).unwrap();
                assert!((energies(&x.dot(&misses.t())) / &noise).iter().all(|&size| size < 0.01));
                let faint = iterated([&x.t().dot(&x), &(1e-9 * y.t().dot(&x))], &prior, &noise, 30).unwrap();
                assert!((1e9 * faint - &fast).pow2().sum() < 1e-6 * fast.pow2().sum());
            }
        }
    }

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
