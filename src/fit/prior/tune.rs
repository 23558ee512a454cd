//! The parameters of greatest marginal likelihood, by damped Newton steps on the average information.

use super::likelihood::Likelihood;
use super::{Feature, Terms, Variance};
use crate::numerics::linalg::{Cholesky, add_product};
use crate::{Error, Result};
use ndarray::{Array1, Array2, s};

/// A step that promises less than this in the log likelihood is no evidence.
const TOLERANCE: f64 = 1.0;
/// Most tunings take about ten evaluations. This only stops one that crawls.
const EVALUATIONS: usize = 40;
/// No log variance moves by more than this in one step, since the quadratic model holds no further.
const LONGEST_STEP: f64 = 4.0;

/// One row of the operator, as a regression whose variances are log-linear in the parameters.
pub struct Regression<L, const N: usize> {
    /// The factor on its log likelihood.
    pub weight: f64,
    pub prior: Vec<Variance<N>>,
    /// The parts whose sum is the noise variance.
    pub noise: [Variance<2>; 3],
    pub likelihood: L,
}

impl<L, const N: usize> Regression<L, N> {
    /// The prior variances, and the parts of the noise.
    pub fn variances(&self, parameters: &[f64]) -> (Array1<f64>, [f64; 3]) {
        (
            self.prior.iter().map(|variance| variance.at(parameters)).collect(),
            self.noise.map(|part| part.at(parameters)),
        )
    }
}

pub struct Tuned {
    pub parameters: Vec<f64>,
    /// What tuning them costs in log evidence, by Laplace's approximation.
    pub price: f64,
}

/// A penalised negative log likelihood.
struct Objective {
    value: f64,
    gradient: Array1<f64>,
    information: Array2<f64>,
}

pub fn tune<L: Likelihood, const N: usize>(terms: &Terms, rows: &[Regression<L, N>]) -> Result<Tuned> {
    let mut parameters = terms.start.clone();
    let mut best = evaluate(terms, rows, &parameters)
        .ok_or_else(|| Error::Numerical("its likelihood cannot be computed in double precision".into()))?;
    let mut reach = LONGEST_STEP;
    for _ in 1..EVALUATIONS {
        let step = best.step(reach)?;
        let promised = -best.gradient.dot(&step) - 0.5 * step.dot(&best.information.dot(&step));
        if promised < TOLERANCE {
            break;
        }
        let trial: Vec<f64> = parameters.iter().zip(&step).map(|(now, step)| now + step).collect();
        let found = evaluate(terms, rows, &trial);
        let gained = found.as_ref().map_or(0.0, |found| best.value - found.value);
        reach = if gained < 0.25 * promised { longest(&step) / 3.0 } else { LONGEST_STEP.min(2.0 * reach) };
        if let Some(found) = found.filter(|_| gained > 0.0) {
            (parameters, best) = (trial, found);
        }
    }
    let (belief, _, before) = terms.penalty(&parameters);
    let narrowing = damped(&best.information, 0.0)?.ln_determinant() - damped(&before, 0.0)?.ln_determinant();
    Ok(Tuned { parameters, price: belief + 0.5 * narrowing })
}

impl Objective {
    /// Adds some rows by the chain rule, from their log variances to the parameters.
    fn add<L: Likelihood, const N: usize>(&mut self, rows: &[Regression<L, N>], parameters: &[f64]) -> Option<()> {
        let score = |row: &Regression<L, N>| {
            let (prior, noise) = row.variances(parameters);
            Some((row.likelihood.score(prior.view(), noise.iter().sum())?, noise))
        };
        let scores: Vec<_> = rows.iter().map(score).collect::<Option<_>>()?;
        let height = scores.iter().map(|(score, _)| score.gradient.len()).sum();
        let [mut slopes, mut weighted] = [(); 2].map(|()| Array2::zeros((height, parameters.len())));
        let mut top = 0;
        for (row, (score, noise)) in rows.iter().zip(scores) {
            let (own, last) = (top..top + score.gradient.len(), score.strong.len());
            let mut add = |at: usize, features: &[Feature], share: f64| {
                for &(parameter, factor) in features {
                    slopes[[top + at, parameter]] += share * factor;
                    self.gradient[parameter] += row.weight * score.gradient[at] * share * factor;
                }
            };
            score.strong.iter().enumerate().for_each(|(at, &k)| add(at, &row.prior[k].features, 1.0));
            // The noise is a sum, and a part that is under a millionth of it moves nothing.
            let total = noise.iter().sum::<f64>() + score.weak.sum();
            row.noise.iter().zip(noise).for_each(|(part, size)| add(last, &part.features, size / total));
            let weak = row.prior.iter().zip(&score.weak).filter(|(_, size)| **size > 1e-6 * total);
            weak.for_each(|(part, size)| add(last, &part.features, size / total));
            self.value += row.weight * score.value;
            let (own, information) = (s![own, ..], score.information * row.weight);
            add_product(weighted.slice_mut(own), information.view(), slopes.slice(own));
            top += last + 1;
        }
        add_product(self.information.view_mut(), slopes.t(), weighted.view());
        Some(())
    }

    /// Newton's step, damped until no parameter moves by more than `reach`.
    fn step(&self, reach: f64) -> Result<Array1<f64>> {
        let mut damping = 0.0;
        loop {
            let mut step = -&self.gradient;
            damped(&self.information, damping)?.solve(step.as_slice_mut().expect("standard layout"));
            if longest(&step) <= reach {
                return Ok(step);
            }
            damping = (damping * (1.3 * longest(&step) / reach).max(2.0)).max(0.01);
        }
    }
}

fn longest(step: &Array1<f64>) -> f64 {
    step.fold(0.0, |longest, change| change.abs().max(longest))
}

/// Features that are sums of others leave the information singular but for the penalty, which rounding may swamp.
fn damped(information: &Array2<f64>, damping: f64) -> Result<Cholesky> {
    let mut matrix = information.clone();
    matrix.diag_mut().mapv_inplace(|entry| entry * (1.0 + 1e-6) + damping);
    Cholesky::new(matrix)
}

/// The penalised objective at these parameters. Rows go a few at a time, so that their arrays stay in the cache.
fn evaluate<L: Likelihood, const N: usize>(
    terms: &Terms,
    rows: &[Regression<L, N>],
    parameters: &[f64],
) -> Option<Objective> {
    let (value, gradient, information) = terms.penalty(parameters);
    let mut objective = Objective { value, gradient, information };
    let width = rows.first().map_or(1, |row| row.prior.len());
    rows.chunks((128 / width).max(2)).try_for_each(|rows| objective.add(rows, parameters))?;
    (objective.value + objective.gradient.sum() + objective.information.sum()).is_finite().then_some(objective)
}
