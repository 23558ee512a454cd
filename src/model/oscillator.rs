//! A simulated test rig, to try the fit of a recording on.

use crate::numerics::{Stream, normals};
use ndarray::Array1;
use num_complex::Complex64;
use std::f64::consts::TAU;

/// A mass on a spring with a damper, which a force reaches after a dead time. Its gain at rest is 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Oscillator {
    /// The time between two samples.
    pub step: f64,
    /// The frequency at which it rings, in cycles per unit of time.
    pub frequency: f64,
    /// The time in which its ringing falls by e.
    pub decay: f64,
    /// The dead time, in steps.
    pub delay: usize,
}

/// In seconds: 50 samples in each, a resonance at 2 Hz that lasts a few cycles, and a tenth of a second of delay.
impl Default for Oscillator {
    fn default() -> Self {
        Self { step: 0.02, frequency: 2.0, decay: 0.8, delay: 5 }
    }
}

impl Oscillator {
    /// A random force of variance 1, with this correlation from step to step: 0 is white, and near 1 is smooth.
    pub fn force(steps: usize, persistence: f64, rng: &mut Stream) -> Array1<f64> {
        let mut force = normals(steps, rng);
        (1..steps).for_each(|step| {
            force[step] =
                persistence * force[step - 1] + (1.0 - persistence * persistence).sqrt() * force[step]
        });
        force
    }

    /// a and b of y_t = a y_{t−1} + b y_{t−2} + (1 − a − b) x_{t−delay}.
    fn recursion(&self) -> [f64; 2] {
        let radius = (-self.step / self.decay).exp();
        [2.0 * radius * (TAU * self.frequency * self.step).cos(), -radius * radius]
    }

    /// The displacement under this `force`, from rest and without noise.
    pub fn respond(&self, force: &Array1<f64>) -> Array1<f64> {
        let ([a, b], mut last) = (self.recursion(), [0.0; 2]);
        Array1::from_shape_fn(force.len(), |step| {
            let felt = step.checked_sub(self.delay).map_or(0.0, |step| force[step]);
            last = [a * last[0] + b * last[1] + (1.0 - a - b) * felt, last[0]];
            last[0]
        })
    }

    /// The gain, and the unwrapped phase in degrees, at this `frequency`.
    pub fn gain(&self, frequency: f64) -> (f64, f64) {
        let ([a, b], angle) = (self.recursion(), TAU * frequency * self.step);
        let gain = (1.0 - a - b) / (1.0 - a * Complex64::cis(-angle) - b * Complex64::cis(-2.0 * angle));
        (gain.norm(), (gain.arg() - angle * self.delay as f64).to_degrees())
    }
}
