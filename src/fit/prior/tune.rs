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

/// It begins where the `terms` say, or else at the `earlier` parameters of a like problem.
pub fn tune<L: Likelihood, const N: usize>(
    terms: &Terms,
    rows: &[Regression<L, N>],
    earlier: Option<&[f64]>,
) -> Result<Tuned> {
    let mut parameters = earlier.map_or_else(|| terms.start(), Vec::from);
    let mut best = evaluate(terms, rows, &parameters)
        .ok_or_else(|| Error::Numerical("its likelihood cannot be computed in double precision".into()))?;
    let mut reach = LONGEST_STEP;
    for _ in 1..EVALUATIONS {
        crate::numerics::checkpoint();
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
    fn add<L: Likelihood, const N: usize>(
        &mut self,
        rows: &[Regression<L, N>],
        parameters: &[f64],
    ) -> Option<()> {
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
            let (gradient, width) =
                (self.gradient.as_slice_mut().expect("standard layout"), parameters.len());
            let lines = &mut slopes.as_slice_mut().expect("standard layout")[top * width..];
            let mut add = |at: usize, features: &[Feature], share: f64| {
                let (line, own) = (&mut lines[at * width..][..width], row.weight * score.gradient[at]);
                for &(parameter, factor) in features {
                    line[parameter] += share * factor;
                    gradient[parameter] += own * share * factor;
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
    let width = rows.first().map_or(1, |row| row.prior.len().max(1));
    rows.chunks((128 / width).max(2)).try_for_each(|rows| objective.add(rows, parameters))?;
    (objective.value + objective.gradient.sum() + objective.information.sum())
        .is_finite()
        .then_some(objective)
}

#[cfg(test)]
mod tests {
    use super::super::{Independent, Joint, Part};
    use super::*;
    use crate::numerics::{normals, stream};
    use ndarray::Axis;

    /// A curve over `count` prior variances with one more feature, and a noise of two parts.
    fn model<L>(count: usize, slope: f64, likelihood: L) -> (Terms, Regression<L, 3>) {
        let mut terms = Terms::default();
        let (curve, extra) = (terms.curve((0.0, 1.0), 0.25, 1.0, 3.0, |x| slope * x), terms.value(0.3, 1.0));
        let [white, coloured] = [-1.0, -2.0].map(|start| terms.value(start, 5.0));
        let variance = |k: usize| {
            Variance::new(0.1, &[&curve.at((k as f64 + 0.4) / count as f64), &[(extra, (k as f64).cos())]])
        };
        let noise = [
            Variance::fixed(0.05),
            Variance::new(0.0, &[&[(white, 1.0)]]),
            Variance::new(0.5, &[&[(coloured, 0.7)]]),
        ];
        (terms, Regression { weight: 1.7, prior: (0..count).map(variance).collect(), noise, likelihood })
    }

    fn assert_gradient<L: Likelihood>((terms, row): (Terms, Regression<L, 3>)) {
        let (rows, step) = ([row], 1e-5);
        let point = Array1::from(terms.start()) + 0.3 * normals(terms.start().len(), &mut stream(1));
        let at = |point: &Array1<f64>| evaluate(&terms, &rows, point.as_slice().unwrap()).unwrap();
        for (exact, direction) in at(&point).gradient.iter().zip(Array2::<f64>::eye(point.len()).rows()) {
            let difference = (at(&(&point + &direction * step)).value
                - at(&(&point - &direction * step)).value)
                / (2.0 * step);
            assert!((difference - exact).abs() < 1e-4, "{exact} for {difference}");
        }
    }

    #[test]
    fn gradients_match_finite_differences() {
        let parts = [(3.0, 5.0, 1.0), (0.2, 0.1, 1.0), (0.0, 9.0, 12.0)];
        assert_gradient(model(
            1,
            -2.0,
            Independent(parts.map(|(energy, square, count)| Part { energy, square, count }).into()),
        ));
        // All modes are strong; the last are too faint to be; and there are too many.
        for (count, slope) in [(6, -2.0), (20, -12.0), (60, -3.0)] {
            let (x, y) = (normals((25, count), &mut stream(2)), 2.0 * normals(25, &mut stream(3)));
            let (gram, energy) = (&x.t().dot(&x), &x.pow2().sum_axis(Axis(0)));
            assert_gradient(model(
                count,
                slope,
                Joint { gram, energy, cross: y.dot(&x), total: y.dot(&y), freedom: 25.0 },
            ));
        }
    }

    #[test]
    fn a_row_has_the_likelihood_and_the_information_of_its_dense_covariance() {
        let (x, y, prior) =
            (normals((9, 4), &mut stream(2)), normals(9, &mut stream(3)), Array1::linspace(0.5, 2.0, 4));
        let (gram, energy) = (&x.t().dot(&x), &x.pow2().sum_axis(Axis(0)));
        let joint = Joint { gram, energy, cross: y.dot(&x), total: y.dot(&y), freedom: 9.0 };
        let score = joint.score(prior.view(), 0.3).unwrap();

        let factor = Cholesky::new((&x * &prior).dot(&x.t()) + 0.3 * Array2::<f64>::eye(9)).unwrap();
        let inverse = factor.inverse_factor().dot(&factor.inverse_factor().t());
        let dual = inverse.dot(&y);
        let parts =
            ndarray::concatenate![Axis(1), &x * &(dual.dot(&x) * prior), (0.3 * &dual).insert_axis(Axis(1))];
        assert!((score.value - 0.5 * (factor.ln_determinant() + y.dot(&dual))).abs() < 1e-10);
        assert!(
            (score.information - 0.5 * parts.t().dot(&inverse).dot(&parts))
                .iter()
                .all(|miss| miss.abs() < 1e-10)
        );
    }

    #[test]
    fn tuning_finds_the_variances_that_made_the_data() {
        let mut terms = Terms::default();
        let [level, white] = [8.0, 3.0].map(|start| terms.value(start, Terms::FREE));
        let (count, prior, noise) = (1e4, 0.5f64, 0.01f64);
        let parts = [0.0, 2.0].map(|energy| Part { energy, square: count * (prior * energy + noise), count });
        let of = |at| Variance::new(0.0, &[&[(at, 1.0)]]);
        let noise_parts = [of(white), Variance::fixed(0.0), Variance::fixed(0.0)];
        let row = Regression {
            weight: 1.0,
            prior: vec![of(level)],
            noise: noise_parts,
            likelihood: Independent(parts.into()),
        };
        let found = tune(&terms, &[row], None).unwrap().parameters;
        // It may stop one unit of log likelihood short, where each logarithm has the information count / 2.
        let short = (4.0 * TOLERANCE / count).sqrt();
        assert!(
            (found[level] - prior.ln()).abs() < 1.1 * short
                && (found[white] - noise.ln()).abs() < 1.1 * short
        );
    }
}
