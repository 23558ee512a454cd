//! The prior on the weights of some waves, and on the state that a run starts from.

use super::problem::Problem;
use super::waves::Waves;
use crate::fit::prior::{Terms, Variance};
use ndarray::Array1;
use num_complex::Complex64;
use std::f64::consts::PI;

/// The logarithm of a wave's squared gain, in standard units, from which tuning starts.
const START: f64 = -4.0;
/// A rig warms up, and an aquifer settles, whatever the inputs do. So a run may also start with drifts that fall by e
/// in these shares of its length, and have this share of the output's variance.
const WARM_UPS: [f64; 2] = [1.0 / 8.0, 1.0 / 32.0];
const WARM_UP: f64 = 0.01;
/// A run at rest may still be off by this share of the variance that its state would otherwise have.
const AT_REST: f64 = 1e-4;

/// How the variances of the weights are tied together.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// For each input, the squared gain is a smooth curve in the frequency. The parameters suit any such waves.
    Smooth,
    /// Each pole has its own for each input, about a common level, so that the data can drop it.
    Separate,
    /// The inputs have no effect.
    Nothing,
}

pub(super) struct Prior {
    /// With an instant wave and the warm-ups.
    pub waves: Waves,
    pub terms: Terms,
    pub weights: Vec<Variance<3>>,
    /// The place of the noise's parameter.
    pub noise: usize,
    /// For each column of one input, whether it is a warm-up.
    warms: Vec<bool>,
}

impl Prior {
    pub fn new(problem: &Problem, waves: &Waves, shape: Shape) -> Self {
        let length = problem.span.min(problem.longest());
        let warm_ups = WARM_UPS.map(|share| Complex64::from((-1.0 / (share * length)).exp()));
        let waves = Waves::new(waves.poles().chain([Complex64::ZERO]).chain(warm_ups));
        let (mut terms, mut weights, driven) =
            (Terms::default(), Vec::new(), waves.poles().len() - WARM_UPS.len());
        let noise = terms.value(0.1f64.ln(), Terms::FREE);
        for twin in &problem.twins {
            // With terms of its own, tuning would give the response to one of two like inputs, and be sure of it.
            if let Some(twin) = twin {
                weights.extend_from_within(twin * waves.width()..(twin + 1) * waves.width());
                continue;
            }
            let level = [(terms.value(START, Terms::FREE), 1.0)];
            let smooth = (shape == Shape::Smooth)
                .then(|| terms.curve((-problem.memory.ln(), PI.ln()), 0.7, 0.7, 6.0, |_| 0.0));
            let own = Vec::from_iter(
                (0..driven).filter(|_| shape == Shape::Separate).map(|_| terms.value(0.0, 4.0)),
            );
            weights.extend((0..waves.width()).map(|column| {
                let (place, pole) = (waves.place(column), waves.pole(column));
                // A wave's greatest gain is about 1 / damping, and its energy too.
                let ln_damping = (1.0 - pole.norm()).ln();
                match smooth {
                    _ if place >= driven || shape == Shape::Nothing => Variance::fixed(0.0),
                    Some(curve) => Variance::new(
                        2.0 * ln_damping,
                        &[&level, &curve.at((pole.arg().abs() - pole.norm().ln()).ln())],
                    ),
                    None => Variance::new(ln_damping, &[&level, &[(own[place], 1.0)]]),
                }
            }));
        }
        let warms = (0..waves.width()).map(|column| waves.place(column) >= driven).collect();
        Self { waves, terms, weights, noise, warms }
    }

    pub fn variances(&self, parameters: &[f64]) -> Array1<f64> {
        self.weights.iter().map(|variance| variance.at(parameters)).collect()
    }

    /// The variances of a starting state: what the inputs would have left, had they stood a standard deviation off.
    pub fn of_states(&self, problem: &Problem, parameters: &[f64]) -> Array1<f64> {
        let (weights, width) = (self.variances(parameters), self.waves.width());
        let of_column = |column: usize| match self.warms[column] {
            true => WARM_UP,
            false => {
                weights.iter().skip(column).step_by(width).sum::<f64>()
                    / (1.0 - self.waves.pole(column).norm()).powi(2)
            }
        };
        Array1::from_shape_fn(width, of_column) * if problem.timing.rests { AT_REST } else { 1.0 }
    }
}
