//! Minimisation along a line, and on a simplex.

use argmin::core::{CostFunction, Error, Executor};
use argmin::solver::brent::BrentOpt;
use ndarray::{Array1, ArrayView2};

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
    super::checkpoint();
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
            Some((gain, from, to, amount)) if gain > 1e-8 * gram[[best, best]] => {
                weights[from] -= amount;
                weights[to] += amount;
            }
            _ => break,
        }
    }
    weights
}
