//! Figure 4: the rates of the excess risk and of the generalization gap against the prior's shift.

use super::Truth;
use crate::error::ensure;
use crate::model::Modes;
use crate::numerics::{Slope, Summary};
use crate::{Error, Result, powers_of_two};
use rayon::prelude::*;
use serde::Serialize;

/// The slopes are fitted over N = 2⁷, …, 2²¹.
pub const SWEEP_WINDOW: std::ops::RangeInclusive<u32> = 7..=21;
/// The truncation c J_N reaches this many modes at the largest N.
pub const SWEEP_MODES: f64 = 16384.0;

/// A rate under one prior.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RateAtShift {
    /// z.
    pub shift: f64,
    /// The exponent of the upper bound.
    pub theory: f64,
    /// The slope of the mean over the replicates.
    pub of_mean: Slope,
    /// The slopes of the single replicates.
    pub replicates: Summary,
}

/// Both rates for the negative Laplacian at one noise level.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Sweep {
    /// γ.
    pub noise_std: f64,
    /// The excess risk (2.11), against Corollary 3.10.
    pub excess_risk: Vec<RateAtShift>,
    /// The absolute generalization gap (2.12), against Theorem 3.11.
    pub gap: Vec<RateAtShift>,
}

/// Figure 4: both rates for z = −1.75, −1.5, …, 1.5, with little noise and with much. The paper does not state its
/// two levels; these show the two terms of the gap.
pub fn figure_4(seed: u64) -> Result<[Sweep; 2]> {
    let shifts: Vec<f64> = (-7..=6).map(|quarter| f64::from(quarter) / 4.0).collect();
    let (quiet, loud) = rayon::join(|| sweep(0.1, &shifts, 250, seed), || sweep(1000.0, &shifts, 250, seed));
    Ok([quiet?, loud?])
}

/// Measures both rates for each shift z > −2, with a truncation that grows as J_N.
pub fn sweep(noise_std: f64, shifts: &[f64], replicates: usize, seed: u64) -> Result<Sweep> {
    ensure!(replicates > 1, "a sweep needs at least two replicates");
    let sizes = powers_of_two(SWEEP_WINDOW);
    let rates = |(index, &shift): (usize, &f64)| {
        let (exponents, study) =
            (Truth::Unbounded.exponents(shift), Truth::Unbounded.setting(shift).noise_std(noise_std));
        let theory = exponents.corollary_3_10().and_then(|risk| Ok((risk, exponents.theorem_3_11()?)));
        let (risk_bound, gap_bound) = theory.map_err(|reason| Error::setting("shift", reason))?;
        study.check()?;
        let seed = seed.wrapping_add(index as u64);
        let (mut risks, mut gaps) = (Vec::new(), Vec::new());
        for &n in &sizes {
            let growth =
                (n as f64 / sizes[sizes.len() - 1] as f64).powf(0.5 / (exponents.inputs + exponents.prior));
            let modes = (SWEEP_MODES * growth).ceil() as usize;
            let problem = study.diagonal_on(&Modes::all(modes), modes)?;
            risks.push(problem.fast_errors(n, replicates, seed)?.column(0).to_vec());
            gaps.push(problem.fast_gaps(n, replicates, seed)?.iter().map(|gap| gap.abs()).collect());
        }
        Ok((fit(shift, risk_bound.exponent, &sizes, &risks)?, fit(shift, gap_bound.exponent, &sizes, &gaps)?))
    };
    let (excess_risk, gap) = shifts.par_iter().enumerate().map(rates).collect::<Result<_>>()?;
    Ok(Sweep { noise_std, excess_risk, gap })
}

/// `values` has the replicates for each N.
fn fit(shift: f64, theory: f64, sizes: &[u64], values: &[Vec<f64>]) -> Result<RateAtShift> {
    let points = || sizes.iter().map(|&n| n as f64).zip(values);
    let single = |replicate: usize| {
        Slope::of_exact(&points().map(|(n, values)| (n, values[replicate])).collect::<Vec<_>>())
    };
    let of_mean =
        Slope::of_sampled(&points().map(|(n, values)| (n, Summary::of(values.clone()))).collect::<Vec<_>>());
    let replicates = Summary::of((0..values[0].len()).filter_map(single).map(|slope| slope.rate));
    Ok(RateAtShift {
        shift,
        theory,
        of_mean: of_mean.ok_or_else(|| Error::Numerical("the errors underflow".into()))?,
        replicates,
    })
}
