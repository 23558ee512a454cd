//! The mean, the covariance and the noise of sparse curves, by marginal likelihood.
//!
//! With α = K⁻¹ (w − S μ), and summed over the curves, the likelihood's gradient in C is half of
//!
//! ```text
//! P − R,    where P = Σ Sᵀ α αᵀ S is what was seen and R = Σ Sᵀ K⁻¹ S what was expected.
//! ```
//!
//! Every step multiplies a variance by its ratio of the two. First C is a mixture of stationary kernels, which a few
//! curves determine. Then it is free, for as many steps as held-out curves gain by it.

use super::{FAINTEST, Points};
use crate::Result;
use crate::numerics::linalg::{Cholesky, Svd, product, svd};
use crate::space::gaussian::Gaussian;
use crate::space::{Functions, Units};
use ndarray::{Array1, Array2, Axis, Zip, s};
use rayon::prelude::*;

/// The mixture is fitted to about this many values, and the free covariance to this many. Its error is then a few per cent.
const VALUES: [usize; 2] = [3000, 40_000];
/// Either stage ends when a step gains less than this in the log likelihood, or after so many steps.
const GAIN: f64 = 0.2;
const STEPS: usize = 40;
/// A free step trusts the present covariance as much as this many curves, in every direction.
const DAMPING: f64 = 20.0;

/// Its points, and its values in standard units.
type Curve = (Points, Vec<(f64, f64)>);

#[derive(Clone)]
struct Estimate {
    mean: Array1<f64>,
    covariance: Array2<f64>,
    noise: f64,
}

/// What was seen, and what was expected.
struct Sums {
    /// P and R.
    curves: [Array2<f64>; 2],
    /// Σ αᵀα and Σ tr K⁻¹, the same for the noise.
    noise: [f64; 2],
    /// Σ Sᵀ α.
    pull: Array1<f64>,
    ln_likelihood: f64,
}

impl Sums {
    fn of(curves: &[&Curve], Estimate { mean, covariance, noise }: &Estimate) -> Result<Self> {
        let of_some = |curves: &[&Curve]| {
            let (mut duals, mut expected) =
                (Array2::zeros((curves.len(), mean.len())), Array2::zeros(covariance.dim()));
            let (mut sizes, mut ln_likelihood) = ([0.0; 2], 0.0);
            for ((points, visits), mut spread) in curves.iter().zip(duals.rows_mut()) {
                let factor = points.factor(covariance, *noise)?;
                let ((dual, surprise), root) = (points.dual(&factor, visits, mean), factor.inverse_factor());
                let inverse = product(root.view(), root.t());
                for ((stencil, dual), row) in points.0.iter().zip(dual).zip(inverse.rows()) {
                    sizes[0] += dual * dual;
                    for (node, weight) in stencil.terms() {
                        spread[node] += weight * dual;
                        let sums = expected.row_mut(node).into_slice().expect("standard layout");
                        for (other, entry) in points.0.iter().zip(row) {
                            other.terms().for_each(|(to, share)| sums[to] += weight * entry * share);
                        }
                    }
                }
                (sizes[1], ln_likelihood) = (sizes[1] + inverse.diag().sum(), ln_likelihood - 0.5 * surprise);
            }
            let seen = product(duals.t(), duals.view());
            Ok(Self { curves: [seen, expected], noise: sizes, pull: duals.sum_axis(Axis(0)), ln_likelihood })
        };
        // The parts are the same for any number of threads, and so is their sum.
        let parts: Vec<Self> =
            curves.par_chunks(curves.len().div_ceil(8)).map(of_some).collect::<Result<_>>()?;
        let add = |a: Self, b: Self| Self {
            curves: [0, 1].map(|at| &a.curves[at] + &b.curves[at]),
            noise: [0, 1].map(|at| a.noise[at] + b.noise[at]),
            pull: a.pull + b.pull,
            ln_likelihood: a.ln_likelihood + b.ln_likelihood,
        };
        Ok(parts.into_iter().reduce(add).expect("some curves"))
    }
}

/// A constant, and Gaussian kernels whose lengths halve from that of the domain down to two steps. Their mixtures come
/// close to any of Matérn's.
#[derive(Clone)]
struct Mixture(Vec<(f64, Array2<f64>)>);

impl Mixture {
    fn new(nodes: &[f64]) -> Self {
        let (count, span) = (nodes.len(), (nodes[nodes.len() - 1] - nodes[0]).abs());
        let lengths =
            (0..count.ilog2() as i32).map(|halvings| span * 0.5f64.powi(halvings)).chain([f64::INFINITY]);
        let of_length = |length: f64| {
            let entry =
                |(i, k): (usize, usize)| (-0.5 * ((nodes[i] - nodes[k]) / length).powi(2).min(200.0)).exp();
            (0.15, Array2::from_shape_fn((count, count), entry))
        };
        Self(lengths.map(of_length).collect())
    }

    fn sum(&self) -> Array2<f64> {
        self.0.iter().map(|(weight, kernel)| kernel * *weight).reduce(|a, b| a + b).expect("some kernels")
    }

    fn step(&mut self, both: &[Array2<f64>; 2]) {
        for (weight, kernel) in &mut self.0 {
            let along = |sums: &Array2<f64>| Zip::from(sums).and(&*kernel).fold(0.0, |sum, a, b| sum + a * b);
            *weight = scaled(*weight, both.each_ref().map(along));
        }
    }

    /// The posterior mean of μ under this mixture as its prior, which then takes a step too.
    fn mean(
        &mut self,
        Sums { curves: [_, expected], pull, .. }: &Sums,
        now: &Array1<f64>,
    ) -> Result<Array1<f64>> {
        let (identity, data) = (Array2::<f64>::eye(now.len()), pull + expected.dot(now));
        let prior = self.sum();
        let root = Cholesky::new(&identity * (FAINTEST * prior[[0, 0]]) + prior)?.upper();
        let inner = Cholesky::new(sandwiched(expected, &root) + identity)?.inverse_factor();
        let posterior = product(root.t(), inner.view());
        let mean = posterior.dot(&data.dot(&posterior));
        let dual = (data - expected.dot(&mean)).insert_axis(Axis(0));
        let told = product(expected.view(), posterior.view());
        self.step(&[dual.t().dot(&dual), expected - product(told.view(), told.t())]);
        Ok(mean)
    }
}

/// A variance times the ratio of the seen to the expected, within limits that keep the steps from overshooting.
fn scaled(variance: f64, [seen, expected]: [f64; 2]) -> f64 {
    (variance * (seen / expected.max(f64::MIN_POSITIVE)).clamp(0.1, 4.0)).max(FAINTEST)
}

/// B M Bᵀ.
fn sandwiched(matrix: &Array2<f64>, rows: &Array2<f64>) -> Array2<f64> {
    product(product(rows.view(), matrix.view()).view(), rows.t())
}

/// The law of the curves in `rows`, and the variance of their noise, unless that is `known`.
pub(in crate::space) fn learn(
    functions: &Functions,
    units: &Units,
    rows: &[usize],
    known: Option<f64>,
) -> Result<(Gaussian, f64)> {
    let (nodes, scale) = (functions.domain.0[0].nodes(0), units.common[0]);
    let level = units.mean.dot(&units.counts) / units.counts.sum();
    let share = |most: usize, values: f64| (values / most as f64).ceil().max(1.0) as usize;
    let curve = |&row: &usize| {
        let mut visits = functions.visits(row, &nodes);
        visits.iter_mut().for_each(|visit| visit.1 = (visit.1 - level) / scale);
        (!visits.is_empty()).then(|| (Points::new(&nodes, &visits), visits))
    };
    let curves: Vec<Curve> =
        rows.iter().filter_map(curve).step_by(share(VALUES[1], units.counts.sum())).collect();
    let values = curves.iter().map(|curve| curve.1.len() as f64).sum();
    let noise_after =
        |noise: f64, sums: &Sums| if known.is_some() { noise } else { scaled(noise, sums.noise) };

    let (mut of_curves, mut of_mean) = (Mixture::new(&nodes), Mixture::new(&nodes));
    let noise = known.map_or(0.2, |noise| (noise / scale.powi(2)).max(FAINTEST));
    let mut now = Estimate { mean: Array1::zeros(nodes.len()), covariance: of_curves.sum(), noise };
    let (some, mut best) = (Vec::from_iter(curves.iter().step_by(share(VALUES[0], values))), f64::MIN);
    for step in 0..STEPS {
        let sums = Sums::of(&some, &now)?;
        if (sums.ln_likelihood - best).abs() < GAIN {
            break;
        }
        (now.mean, best) = (of_mean.mean(&sums, &now.mean)?, sums.ln_likelihood);
        // Until the mean is about right, its miss would pass for variance.
        if step > 1 {
            of_curves.step(&sums.curves);
            (now.covariance, now.noise) = (of_curves.sum(), noise_after(now.noise, &sums));
        } else {
            best = f64::MIN;
        }
    }

    let Svd { values, right, .. } = svd(now.covariance.view())?;
    let rank = values.iter().filter(|&&value| value > FAINTEST * values[0]).count();
    let mut root = (right * values.sqrt()).reversed_axes().slice_move(s![..rank, ..]);
    let held = Vec::from_iter(curves.iter().step_by(4));
    let others = Vec::from_iter(curves.chunks(4).flat_map(|four| &four[1..]));
    best = Sums::of(&held, &now)?.ln_likelihood;
    for _ in 0..if others.is_empty() { 0 } else { STEPS } {
        let sums = Sums::of(&others, &now)?;
        // In the coordinates where C is the identity, it becomes R^(−1/2) P R^(−1/2).
        let [seen, expected] =
            sums.curves.each_ref().map(|sum| sandwiched(sum, &root) + DAMPING * Array2::<f64>::eye(rank));
        let Svd { values, right, .. } = svd(expected.view())?;
        let next_root =
            Cholesky::new(seen)?.upper().dot(&(&right / values.sqrt()).dot(&right.t())).dot(&root);
        let next = Estimate {
            mean: of_mean.mean(&sums, &now.mean)?,
            covariance: product(next_root.t(), next_root.view()),
            noise: noise_after(now.noise, &sums),
        };
        let found = Sums::of(&held, &next)?.ln_likelihood;
        if found < best + GAIN {
            break;
        }
        (now, root, best) = (next, next_root, found);
    }
    Ok((Gaussian::of_root(now.mean * scale + level, &root, scale)?, now.noise * scale.powi(2)))
}
