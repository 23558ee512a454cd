//! The exact expectation of the test error (A.1) at any N, for any input law.
//!
//! A mode enters through r = s W, where s is its signal-to-noise ratio and W the sum of N squared unit draws.
//! With M(v) = E exp(−v ζ²) and u = v / s,
//!
//! ```text
//! E 1/(1+r)  = ∫ u  e⁻ᵘ M(v)ᴺ d ln v
//! E 1/(1+r)² = ∫ u² e⁻ᵘ M(v)ᴺ d ln v
//! E r/(1+r)² = ∫ u  e⁻ᵘ M(v)ᴺ N (−v M′/M) d ln v.
//! ```
//!
//! N is only in the factors on the right, so the modes are summed once, and each N then costs a few hundred
//! terms of the trapezoid rule. All integrands are positive, so nothing cancels.

use super::{Coupling, Parts, Problem};
use crate::model::{Laplace, Law};
use crate::{Error, Result};
use ndarray::{Array1, ArrayView1, s};

/// The trapezoid rule's step in ln v. Its error is about exp(−π² / STEP).
const STEP: f64 = 1.0 / 3.0;
/// Modes are gathered on a grid in ln s that is this many times finer,
const FINE: i64 = 5;
/// by Lagrange interpolation on this many points.
const STENCIL: usize = 8;
/// Below this ratio a mode stays unlearnt for every N within the limits.
const NEGLIGIBLE: f64 = 1e-28;

/// Weighted sums over the modes of the three expectations.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sums {
    /// Σ w E 1/(1+r).
    pub kept: f64,
    /// Σ w E 1/(1+r)².
    pub kept_squared: f64,
    /// Σ w E r/(1+r)².
    pub mixed: f64,
}

/// Σ w u e⁻ᵘ and Σ w u² e⁻ᵘ at each node, and Σ w and Σ w s over the unlearnt modes.
#[derive(Debug, Clone)]
struct Profile {
    nodes: Vec<[f64; 2]>,
    unlearnt: [f64; 2],
}

/// The sums for several sets of weights, ready for any N.
#[derive(Debug, Clone)]
pub(super) struct Shrinkage {
    law: Law,
    /// v at each node,
    points: Vec<f64>,
    /// and the Laplace transform there.
    laplace: Vec<Laplace>,
    profiles: Vec<Profile>,
}

impl Shrinkage {
    pub fn new(law: Law, ratios: ArrayView1<f64>, weights: &[Array1<f64>]) -> Self {
        let learnt = ratios.iter().filter(|&&s| s >= NEGLIGIBLE);
        let (least, most) =
            learnt.fold((1.0f64, NEGLIGIBLE), |(least, most), &s| (least.min(s), most.max(s)));
        let place = |s: f64| s.min(1e280).ln() * FINE as f64 / STEP;
        let first_bin = place(least.min(most)).floor() as i64 - 3;
        let bin_count = (place(most).floor() as i64 + 5 - first_bin) as usize;

        let mut bins = vec![vec![0.0; bin_count]; weights.len()];
        let mut unlearnt = vec![[0.0; 2]; weights.len()];
        for (j, &s) in ratios.iter().enumerate() {
            if s < NEGLIGIBLE {
                for (sums, w) in unlearnt.iter_mut().zip(weights) {
                    *sums = [sums[0] + w[j], sums[1] + w[j] * s];
                }
                continue;
            }
            let offset = (place(s) - (first_bin + 3) as f64).max(0.0);
            let start = (offset as usize).min(bin_count - STENCIL);
            let shares = lagrange(offset - start as f64 + 3.0);
            for (bins, w) in bins.iter_mut().zip(weights) {
                let weight = w[j];
                bins[start..start + STENCIL]
                    .iter_mut()
                    .zip(shares)
                    .for_each(|(bin, share)| *bin += weight * share);
            }
        }

        let first_node = ((least.min(1e-16) * 1e-13).ln() / STEP) as i64;
        let last_node = ((most.min(1e280) * 100.0).ln() / STEP) as i64 + 1;
        // The kernels at ln u = (FINE · node − bin) fine steps, listed by falling u so that bins run forwards.
        let highest = FINE * last_node - first_bin;
        let kernels: Vec<[f64; 2]> = (FINE * first_node - first_bin - bin_count as i64..=highest)
            .rev()
            .map(|steps| (steps as f64 * STEP / FINE as f64).clamp(-300.0, 6.0).exp())
            .map(|u| [STEP * u * (-u).exp(), STEP * u * u * (-u).exp()])
            .collect();
        let profile = |(bins, unlearnt): (Vec<f64>, [f64; 2])| {
            let at = |node: i64| {
                let terms = bins.iter().zip(&kernels[(FINE * (last_node - node)) as usize..]);
                terms.fold([0.0; 2], |sums, (w, kernel)| [sums[0] + w * kernel[0], sums[1] + w * kernel[1]])
            };
            Profile { nodes: (first_node..=last_node).map(at).collect(), unlearnt }
        };
        let points: Vec<f64> = (first_node..=last_node).map(|node| (node as f64 * STEP).exp()).collect();
        Self {
            law,
            laplace: law.laplace(&points),
            points,
            profiles: bins.into_iter().zip(unlearnt).map(profile).collect(),
        }
    }

    /// The sums for each set of weights when W has `terms` terms.
    pub fn at(&self, terms: f64) -> Vec<Sums> {
        self.sums(&self.laplace, terms, terms)
    }

    /// The same with every ratio s multiplied by a `scale` of at most 1, which only turns M(v) into M(scale v).
    pub fn scaled_at(&self, scale: f64, terms: f64) -> Vec<Sums> {
        let points = Vec::from_iter(self.points.iter().map(|v| scale * v));
        self.sums(&self.law.laplace(&points), terms, scale * terms)
    }

    /// `mean` is that of r / s.
    fn sums(&self, laplace: &[Laplace], terms: f64, mean: f64) -> Vec<Sums> {
        let powers: Vec<f64> = laplace.iter().map(|at| (terms * at.ln).exp()).collect();
        let sum = |Profile { nodes, unlearnt }: &Profile| {
            let mut sums = Sums { kept: unlearnt[0], kept_squared: unlearnt[0], mixed: mean * unlearnt[1] };
            for ((node, power), Laplace { elasticity, .. }) in nodes.iter().zip(&powers).zip(laplace) {
                sums.kept += power * node[0];
                sums.kept_squared += power * node[1];
                sums.mixed += power * elasticity * terms * node[0];
            }
            sums
        };
        self.profiles.iter().map(sum).collect()
    }
}

/// The Lagrange basis on the points 0, …, 7 at x.
fn lagrange(x: f64) -> [f64; STENCIL] {
    let mut shares = [-1.0, 7.0, -21.0, 35.0, -35.0, 21.0, -7.0, 1.0].map(|binomial| binomial / 5040.0);
    let (mut before, mut after) = (1.0, 1.0);
    for i in 0..STENCIL {
        let mirror = STENCIL - 1 - i;
        shares[i] *= before;
        shares[mirror] *= after;
        before *= x - i as f64;
        after *= x - mirror as f64;
    }
    shares
}

/// The exact expected test error of a [`Problem`] as a function of N, to about nine digits.
#[derive(Debug, Clone)]
pub struct Expectation {
    shrinkage: Shrinkage,
    equations: f64,
}

impl Expectation {
    /// The parts of (A.1), averaged over the data, for each test measure.
    pub fn at(&self, n: u64) -> Vec<Parts> {
        let sums = self.shrinkage.at(n as f64 * self.equations);
        let parts = |pair: &[Sums]| Parts {
            bias: pair[0].kept_squared,
            variance: pair[1].mixed,
            spread: pair[1].kept,
        };
        sums.chunks(2).map(parts).collect()
    }
}

impl Problem {
    /// Prepares the exact expectation, after which each N takes microseconds.
    ///
    /// Only each mode's own law enters. That is unknown where inputs that are not Gaussian are mixed
    /// between the modes, which is an error.
    pub fn expectation(&self) -> Result<Expectation> {
        if matches!(self.coupling, Coupling::Mixed(_)) && self.law != Law::Gaussian {
            let problem = "inputs that neither are Gaussian nor commute with the operator have no exact error; sample it";
            return Err(Error::setting("inputs.law", problem));
        }
        Ok(self.expectation_of_first(self.truth.len()))
    }

    /// The exact expected parts of (A.1) at N, for each test measure.
    pub fn expected(&self, n: u64) -> Result<Vec<Parts>> {
        Ok(self.expectation()?.at(n))
    }

    /// The share of the first `modes` modes in the expectation.
    pub(super) fn expectation_of_first(&self, modes: usize) -> Expectation {
        let first = s![..modes];
        let (truth, prior) = (self.truth.slice(first).pow2(), self.prior.slice(first));
        let weights: Vec<_> = self
            .tests
            .iter()
            .flat_map(|test| [&test.slice(first) * &truth, &test.slice(first) * &prior])
            .collect();
        let ratios = &prior * &self.inputs.slice(first) / self.noise.slice(first);
        Expectation {
            shrinkage: Shrinkage::new(self.law, ratios.view(), &weights),
            equations: self.equations(),
        }
    }
}
