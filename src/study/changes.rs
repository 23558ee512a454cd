//! What a plan tries besides the study as it is.

use super::problem::Problem;
use crate::model::Modes;
use crate::{diagonal, matrix};
use ndarray::Array1;

/// From a problem and its output modes to another problem.
pub(super) type Change = fn(&Problem, &Modes) -> Problem;

/// No change, half the noise, rougher inputs and the best prior.
pub(super) const CHANGES: [Change; 4] =
    [|problem, _| problem.clone(), |problem, _| problem.with_noise_scaled(0.5), rougher, best_prior];

/// The same problem with training variances of half a degree less smoothness and, over the first modes, the same sum.
fn rougher(problem: &Problem, modes: &Modes) -> Problem {
    let roughen = |inputs: &Array1<f64>, modes: &Modes| {
        let parts = inputs.len() / modes.len();
        let rough = Array1::from_shape_fn(inputs.len(), |at| inputs[at] * modes.numbers[at / parts]);
        let power = |variances: &Array1<f64>| variances.iter().take(256).sum::<f64>().max(f64::MIN_POSITIVE);
        &rough * (power(inputs) / power(&rough))
    };
    match problem.clone() {
        Problem::Diagonal(p) => {
            Problem::Diagonal(diagonal::Problem { inputs: roughen(&p.inputs, modes), ..p })
        }
        Problem::Matrix(p) => {
            Problem::Matrix(matrix::Problem { inputs: roughen(&p.inputs, &Modes::all(p.inputs.len())), ..p })
        }
    }
}

fn best_prior(problem: &Problem, _: &Modes) -> Problem {
    match problem.clone() {
        Problem::Diagonal(p) => Problem::Diagonal(diagonal::Problem { prior: p.truth.pow2(), ..p }),
        Problem::Matrix(p) => Problem::Matrix(matrix::Problem { prior: p.truth.pow2().into(), ..p }),
    }
}
