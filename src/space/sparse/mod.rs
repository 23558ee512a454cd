//! Curves that are seen at a few noisy points each.
//!
//! With S the interpolation from the nodes to a curve's own points, its values have the covariance K = S C Sᵀ + σ² I.
//! The curve then has the mean μ + C Sᵀ K⁻¹ (w − S μ), and the covariance C − C Sᵀ K⁻¹ S C.

mod learn;

pub(super) use learn::learn;

use super::complete::Doubts;
use super::gaussian::Gaussian;
use super::interpolate::Stencil;
use super::{Degree, Functions};
use crate::Result;
use crate::numerics::linalg::{Cholesky, dot, energies, product};
use crate::numerics::optimise::minimise_scalar;
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// No noise is fainter than this share of the curves' variance, so that K can be factorised.
const FAINTEST: f64 = 1e-9;

/// S, for one set of points.
struct Points(Vec<Stencil>);

impl Points {
    fn new(nodes: &[f64], visits: &[(f64, f64)]) -> Self {
        Self(visits.iter().map(|&(at, _)| Stencil::new(nodes, at, Degree::Cubic)).collect())
    }

    /// S times a matrix with a row for each node.
    fn rows(&self, matrix: &Array2<f64>) -> Array2<f64> {
        let mut rows = Array2::zeros((self.0.len(), matrix.ncols()));
        for (stencil, mut row) in self.0.iter().zip(rows.rows_mut()) {
            stencil.terms().for_each(|(node, weight)| row.scaled_add(weight, &matrix.row(node)));
        }
        rows
    }

    /// The factor of K.
    fn factor(&self, covariance: &Array2<f64>, noise: f64) -> Result<Cholesky> {
        let entry = |(a, b): (usize, usize)| match a <= b {
            true => self.0[a].of(|i| self.0[b].of(|k| covariance[[i, k]])) + noise * f64::from(a == b),
            false => 0.0,
        };
        Cholesky::new(Array2::from_shape_fn((self.0.len(), self.0.len()), entry))
    }

    /// K⁻¹ (w − S μ), and twice the negative log likelihood of w.
    fn dual(&self, factor: &Cholesky, visits: &[(f64, f64)], mean: &Array1<f64>) -> (Vec<f64>, f64) {
        let miss = |(stencil, visit): (&Stencil, &(f64, f64))| visit.1 - stencil.of(|node| mean[node]);
        let misses: Vec<f64> = self.0.iter().zip(visits).map(miss).collect();
        let mut dual = misses.clone();
        factor.solve(&mut dual);
        let surprise = factor.ln_determinant() + dot(&misses, &dual);
        (dual, surprise)
    }
}

/// What the visits leave in doubt: the law's covariance, less what each set of points tells.
pub(super) struct Unseen {
    /// Rows whose outer products sum to C.
    root: Array2<f64>,
    /// Each set of points, and the inverse of its factor.
    seen: Vec<(Points, Array2<f64>)>,
}

impl Unseen {
    /// For some of the sets of points, the variance that is left in a linear `response`.
    pub fn variances(
        &self,
        sets: &[usize],
        response: impl Fn(&Array2<f64>) -> Array2<f64>,
    ) -> Vec<Array1<f64>> {
        let responses = response(&self.root);
        let (before, cross) = (energies(&responses), product(self.root.t(), responses.view()));
        let left = |&set: &usize| {
            let (points, inverse) = &self.seen[set];
            (&before - energies(&product(inverse.t(), points.rows(&cross).view()))).mapv(|left| left.max(0.0))
        };
        sets.par_iter().map(left).collect()
    }
}

/// The variance of what a cubic misses between the nodes: up to a 24th of a curve's fourth difference. Under a law that
/// is nearly singular, a miss that passed for part of the curve would be blown up wherever it is extrapolated.
fn interpolation_error(root: &Array2<f64>) -> f64 {
    if root.ncols() < 5 {
        return 0.0;
    }
    energies(&(root.diff(4, Axis(1)) / 24.0)).mean().unwrap_or(0.0)
}

/// The conditional mean of each curve. Without a `noise` variance, that under which they are most probable is taken.
pub(super) fn complete(
    law: &Gaussian,
    noise: Option<f64>,
    curves: &Functions,
) -> Result<(Array2<f64>, Doubts)> {
    let (nodes, root) = (curves.domain.0[0].nodes(0), law.deviations(&Array2::eye(law.mean.len())));
    let covariance = product(root.t(), root.view());
    let visits: Vec<_> = (0..curves.count()).into_par_iter().map(|row| curves.visits(row, &nodes)).collect();
    let mut sharing = BTreeMap::<Vec<u64>, Vec<usize>>::new();
    for (row, own) in visits.iter().enumerate() {
        sharing.entry(own.iter().map(|visit| visit.0.to_bits()).collect()).or_default().push(row);
    }
    let sets: Vec<_> =
        sharing.into_values().map(|rows| (Points::new(&nodes, &visits[rows[0]]), rows)).collect();

    let variance = covariance.diag().fold(0.0, |most: f64, &own| most.max(own));
    // A few dozen sets of points, with as many curves each, fix one variance well enough.
    let surprise = |ln: f64| {
        let of_set = |(points, rows): &(Points, Vec<usize>)| {
            points.factor(&covariance, variance * ln.exp()).map_or(f64::INFINITY, |factor| {
                rows.iter().take(50).map(|&row| points.dual(&factor, &visits[row], &law.mean).1).sum()
            })
        };
        sets.iter().step_by(sets.len().div_ceil(50)).map(of_set).sum()
    };
    let noise = noise.unwrap_or_else(|| {
        (variance * minimise_scalar(surprise, (FAINTEST.ln(), 2.0), 8).exp()).max(interpolation_error(&root))
    });

    let solve = |(points, rows): &(Points, Vec<usize>)| {
        let (factor, cross) =
            (points.factor(&covariance, noise.max(FAINTEST * variance))?, points.rows(&covariance));
        let mean = |&row: &usize| {
            let mut mean = law.mean.clone();
            let dual = points.dual(&factor, &visits[row], &law.mean).0;
            dual.iter().zip(cross.rows()).for_each(|(&weight, row)| mean.scaled_add(weight, &row));
            mean
        };
        Ok((rows.iter().map(mean).collect::<Vec<_>>(), factor.inverse_factor()))
    };
    let solved: Vec<_> = sets.par_iter().map(solve).collect::<Result<_>>()?;
    let (mut values, mut places) = (Array2::zeros(curves.values.dim()), vec![None; curves.count()]);
    let mut seen = Vec::new();
    for ((points, rows), (means, inverse)) in sets.into_iter().zip(solved) {
        for (row, mean) in rows.into_iter().zip(means) {
            values.row_mut(row).assign(&mean);
            places[row] = Some(seen.len());
        }
        seen.push((points, inverse));
    }
    Ok((values, Doubts::of_visits(places, Unseen { root, seen })))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::{normals, stream};
    use crate::space::Grid;
    use ndarray::Axis;

    #[test]
    fn a_curve_gets_the_conditional_law_of_its_coefficients() {
        // The curves are cubics, which interpolation holds exactly.
        let powers =
            |at: &[f64]| Array2::from_shape_fn((4, at.len()), |(power, point)| at[point].powi(power as i32));
        let (nodes, at, noise) = (Array1::linspace(-1.0, 1.0, 20).to_vec(), [-0.83, 0.21, 0.22], 0.3);
        let (basis, seen, values) = (powers(&nodes), powers(&at), normals(3, &mut stream(1)));
        let law = Gaussian::of_root(Array1::ones(20), &basis, 1.0).unwrap();
        let visits = vec![at.into_iter().zip(values.clone()).collect(), Vec::new()];
        let (means, doubts) =
            complete(&law, Some(noise), &Functions::of_visits(&Grid::at(&nodes).unwrap(), &visits)).unwrap();

        let root =
            Cholesky::new(Array2::<f64>::eye(4) + seen.dot(&seen.t()) / noise).unwrap().inverse_factor();
        let mean = root.dot(&root.t()).dot(&seen.dot(&(values - 1.0))).dot(&basis) / noise + 1.0;
        let wanted = ndarray::stack![
            Axis(0),
            mean,
            Array1::ones(20),
            energies(&root.t().dot(&basis)),
            energies(&basis)
        ];
        let mut variances = Array2::zeros((2, 20));
        doubts.add_variances(&[0, 1], &mut variances, Array2::clone);
        assert!(
            (ndarray::concatenate![Axis(0), means, variances] - wanted).iter().all(|miss| miss.abs() < 1e-6)
        );
    }
}
