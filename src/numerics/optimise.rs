//! Minimisation of smooth functions of a few parameters.

use argmin::core::{CostFunction, Error, Executor, Gradient};
use argmin::solver::{brent::BrentOpt, linesearch::MoreThuenteLineSearch, quasinewton::LBFGS};
use ndarray::{Array1, ArrayView2};
use std::cell::RefCell;

/// Minimises a function that returns its value and gradient, by L-BFGS, and returns the best point seen.
///
/// It stops when a step gains less than `tolerance`, after `evaluations` calls, or where `f` has no value.
/// The parameters should be scaled so that a change of one is a large but sane step.
pub(crate) fn minimise(
    f: impl Fn(&[f64]) -> Option<(f64, Vec<f64>)>,
    start: Vec<f64>,
    tolerance: f64,
    evaluations: usize,
) -> Vec<f64> {
    let seen = RefCell::new(Vec::new());
    let objective = Objective { f, seen: &seen, evaluations };
    // L-BFGS takes its first step as long as the gradient, so the function is scaled to a unit gradient.
    if let Ok(first) = objective.at(&start) {
        let scale = first.gradient.iter().map(|g| g * g).sum::<f64>().sqrt().max(1e-12).recip();
        let solver = LBFGS::new(MoreThuenteLineSearch::new(), 12).with_tolerance_cost(tolerance * scale);
        let executor = Executor::new(Scaled(objective, scale), solver.expect("a positive tolerance"));
        // A failed line search only ends the descent: the best point so far is still the answer.
        let _ = executor.configure(|state| state.param(start.clone())).run();
    }
    seen.into_inner().into_iter().min_by(|a, b| a.value.total_cmp(&b.value)).map_or(start, |best| best.point)
}

#[derive(Clone)]
struct Evaluation {
    point: Vec<f64>,
    value: f64,
    gradient: Vec<f64>,
}

struct Objective<'a, F> {
    f: F,
    seen: &'a RefCell<Vec<Evaluation>>,
    evaluations: usize,
}

impl<F: Fn(&[f64]) -> Option<(f64, Vec<f64>)>> Objective<'_, F> {
    fn at(&self, point: &[f64]) -> Result<Evaluation, Error> {
        if let Some(known) = self.seen.borrow().iter().rfind(|seen| seen.point == point) {
            return Ok(known.clone());
        }
        let allowed = self.seen.borrow().len() < self.evaluations;
        let finite = |(value, gradient): &(f64, Vec<f64>)| (value + gradient.iter().sum::<f64>()).is_finite();
        let (value, gradient) =
            allowed.then(|| (self.f)(point)).flatten().filter(finite).ok_or(Error::msg("stop"))?;
        let evaluation = Evaluation { point: point.to_vec(), value, gradient };
        self.seen.borrow_mut().push(evaluation.clone());
        Ok(evaluation)
    }
}

struct Scaled<'a, F>(Objective<'a, F>, f64);

impl<F: Fn(&[f64]) -> Option<(f64, Vec<f64>)>> CostFunction for Scaled<'_, F> {
    type Param = Vec<f64>;
    type Output = f64;
    fn cost(&self, point: &Vec<f64>) -> Result<f64, Error> {
        Ok(self.0.at(point)?.value * self.1)
    }
}

impl<F: Fn(&[f64]) -> Option<(f64, Vec<f64>)>> Gradient for Scaled<'_, F> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;
    fn gradient(&self, point: &Vec<f64>) -> Result<Vec<f64>, Error> {
        Ok(self.0.at(point)?.gradient.iter().map(|g| g * self.1).collect())
    }
}

/// Minimises a function of one variable: the best of `steps + 1` even points, refined by Brent's method.
pub(crate) fn minimise_scalar(f: impl Fn(f64) -> f64, (low, high): (f64, f64), steps: usize) -> f64 {
    struct Scalar<F>(F);
    impl<F: Fn(f64) -> f64> CostFunction for Scalar<F> {
        type Param = f64;
        type Output = f64;
        fn cost(&self, x: &f64) -> Result<f64, Error> {
            Ok(self.0(*x))
        }
    }
    let step = (high - low) / steps as f64;
    let coarse = (0..=steps).map(|i| low + step * i as f64).map(|x| (x, f(x)));
    let (best, least) =
        coarse.fold((high, f64::INFINITY), |best, next| if next.1 < best.1 { next } else { best });
    let solver =
        BrentOpt::new((best - step).max(low), (best + step).min(high)).set_tolerance(1e-8, step / 100.0);
    let refined = Executor::new(Scalar(f), solver).configure(|state| state.max_iters(20)).run().ok();
    refined.filter(|run| run.state.best_cost < least).and_then(|run| run.state.best_param).unwrap_or(best)
}

/// The non-negative weights of sum one that minimise wᵀ G w, for a positive semidefinite G.
///
/// Each step moves weight between the two entries where that gains most, starting from the best single entry.
pub(crate) fn minimise_on_simplex(gram: ArrayView2<f64>) -> Array1<f64> {
    let n = gram.nrows();
    let mut weights = Array1::zeros(n);
    let Some(best) = (0..n).min_by(|&a, &b| gram[[a, a]].total_cmp(&gram[[b, b]])) else { return weights };
    weights[best] = 1.0;
    for _ in 0..1000 {
        let slopes = gram.dot(&weights);
        let moves =
            (0..n).filter(|&from| weights[from] > 0.0).flat_map(|from| (0..n).map(move |to| (from, to)));
        let gains = moves.filter(|&(from, to)| slopes[from] > slopes[to]).map(|(from, to)| {
            let curvature = (gram[[from, from]] + gram[[to, to]] - 2.0 * gram[[from, to]]).max(0.0);
            let amount: f64 = ((slopes[from] - slopes[to]) / curvature).min(weights[from]);
            (amount * (2.0 * (slopes[from] - slopes[to]) - amount * curvature), from, to, amount)
        });
        match gains.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((gain, from, to, amount)) if gain > 1e-10 * gram[[best, best]] => {
                weights[from] -= amount;
                weights[to] += amount;
            }
            _ => break,
        }
    }
    weights
}
