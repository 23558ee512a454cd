//! The law of the inputs' Karhunen–Loève coefficients (Assumptions 3.2 and 3.8).

use crate::Result;
use crate::error::require;
use crate::numerics::{Stream, normal};
use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

/// A centred law of unit variance.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Law {
    /// The standard normal law.
    #[default]
    Gaussian,
    /// Uniform on (−√3, √3).
    Uniform,
    /// ±1 with equal probability.
    Rademacher,
    /// Student's law with these degrees of freedom, rescaled. The variance needs more than 2,
    /// and Assumption 3.2 more than 4.
    Student(f64),
}

/// The Laplace transform M(v) = E exp(−v ζ²) at one point.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Laplace {
    /// ln M(v).
    pub ln: f64,
    /// −v M′(v) / M(v).
    pub elasticity: f64,
}

impl Law {
    pub(crate) fn check(self) -> Result<()> {
        if let Self::Student(freedom) = self {
            require!(
                freedom > 2.0 && freedom.is_finite(),
                "inputs.law",
                "Student's law with {freedom} degrees of freedom has no variance; use a finite number above 2"
            );
        }
        Ok(())
    }

    /// Fills `values` with independent draws.
    pub(crate) fn fill(self, values: &mut [f64], rng: &mut Stream) {
        crate::numerics::checkpoint();
        match self {
            Self::Gaussian => values.fill_with(|| normal(rng)),
            Self::Uniform => values.fill_with(|| (rng.random::<f64>() - 0.5) * 12f64.sqrt()),
            Self::Rademacher => values.chunks_mut(64).for_each(|values| {
                let bits = rng.next_u64();
                values
                    .iter_mut()
                    .enumerate()
                    .for_each(|(i, value)| *value = (bits >> i & 1) as f64 * 2.0 - 1.0);
            }),
            Self::Student(freedom) => {
                let law = rand_distr::StudentT::new(freedom).expect("checked degrees of freedom");
                let scale = (1.0 - 2.0 / freedom).sqrt();
                values.fill_with(|| scale * rng.sample(law));
            }
        }
    }

    /// The Laplace transform of ζ² at increasing points, to full relative accuracy however small they are.
    pub(crate) fn laplace(self, points: &[f64]) -> Vec<Laplace> {
        // The trapezoid rule in t, with |ζ| ≈ eᵗ near 0, is accurate at every scale.
        let lowest = -30.0 - points.last().map_or(0.0, |v| v.ln().max(0.0) / 2.0);
        let steps =
            |highest: f64| (0..((highest - lowest) / 0.15) as usize).map(move |i| lowest + 0.15 * i as f64);
        let rule: Vec<(f64, f64)> = match self {
            Self::Gaussian => {
                let at = |&v: &f64| Laplace { ln: -0.5 * (2.0 * v).ln_1p(), elasticity: v / (1.0 + 2.0 * v) };
                return points.iter().map(at).collect();
            }
            Self::Rademacher => return points.iter().map(|&v| Laplace { ln: -v, elasticity: v }).collect(),
            Self::Uniform => {
                let logistic = |t: f64| 1.0 / (1.0 + (-t).exp());
                steps(30.0).map(|t| (3.0 * logistic(t).powi(2), logistic(t) * logistic(-t))).collect()
            }
            Self::Student(freedom) => {
                let density = |square: f64| -0.5 * (freedom + 1.0) * (square / (freedom - 2.0)).ln_1p();
                let node = |t: f64| ((2.0 * t).exp(), (t + density((2.0 * t).exp())).exp());
                steps((4.0 + 30.0 / (freedom - 2.0)).min(100.0)).map(node).collect()
            }
        };
        let total: f64 = rule.iter().map(|node| node.1).sum();
        let at = |&v: &f64| {
            let (mut kept, mut lost, mut slope) = (0.0, 0.0, 0.0);
            for &(square, weight) in &rule {
                let x = v * square;
                let (keep, lose) = match x {
                    ..1e-6 => (1.0 - x, x * (1.0 - x / 2.0)),
                    40.0.. => (0.0, 1.0),
                    _ => ((-x).exp(), -(-x).exp_m1()),
                };
                kept += weight * keep;
                lost += weight * lose;
                slope += weight * keep * x.min(40.0);
            }
            let ln = if lost < kept { (-lost / total).ln_1p() } else { (kept / total).ln() };
            Laplace { ln, elasticity: slope / kept }
        };
        points.iter().map(at).collect()
    }
}

impl std::fmt::Display for Law {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Gaussian => write!(f, "Gaussian"),
            Self::Uniform => write!(f, "uniform"),
            Self::Rademacher => write!(f, "Rademacher"),
            Self::Student(freedom) => write!(f, "Student ({freedom})"),
        }
    }
}
