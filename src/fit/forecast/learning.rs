//! A member's learning curve: its error against N for operators drawn from its own prior, computed as for a study.

use crate::fit::member::Member;
use crate::matrix::{Prediction, Problem};
use crate::model::Law;
use ndarray::{Array1, Array2, s};

pub(in crate::fit) struct LearningCurve {
    prediction: Prediction,
    /// The noise variance that the member assumes, on average over the points.
    pub noise: f64,
}

impl LearningCurve {
    /// The curve for N up to `largest`. A member without an operator has none.
    pub fn new(member: &Member, largest: u64) -> Option<Self> {
        let signals = member.operator.posterior.signals(&member.operator.bases);
        let width = signals.iter().map(|row| row.strengths.len()).max().filter(|&width| width > 0)?;
        let mut prior = Array2::zeros((signals.len(), width));
        for (mut row, signals) in prior.rows_mut().into_iter().zip(&signals) {
            row.slice_mut(s![..signals.strengths.len()]).assign(&signals.strengths);
        }
        // From a sum over the modes in standard units to a mean over the points in the data's.
        let weights = member.operator.bases[1].domain.weights();
        let factor = (member.scales[1].pow2() * &weights).mean()? / weights.len() as f64;
        let problem = Problem {
            truth: prior.sqrt().into(),
            prior: prior.into(),
            inputs: Array1::ones(width),
            tests: vec![Array1::ones(width)],
            noise: signals.iter().map(|row| row.noise).collect(),
            row_counts: signals.iter().map(|row| row.modes * factor).collect(),
            law: Law::Gaussian,
        };
        Some(Self { prediction: problem.prediction(largest), noise: (member.noise() * weights).mean()? })
    }

    /// The mean squared error at a point.
    pub fn at(&self, n: u64) -> f64 {
        self.prediction.at(n)[0]
    }
}
