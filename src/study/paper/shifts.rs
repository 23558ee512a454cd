//! Figures 4 and 5: the rates of the excess risk and of the generalization gap against the prior's shift.

use super::Truth;
use crate::error::ensure;
use crate::numerics::{Slope, Summary};
use crate::study::{Curve, Study, Sweep};
use crate::{Error, Result, powers_of_two};
use serde::Serialize;

/// The slopes of Figure 4 are fitted over N = 2⁷, …, 2²¹.
pub const SWEEP_WINDOW: std::ops::RangeInclusive<u32> = 7..=21;
/// Its truncation c J_N reaches this many modes at the largest N.
pub const SWEEP_MODES: usize = 1 << 14;

/// A rate under one prior.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RateAtShift {
    /// z.
    pub shift: f64,
    /// The exponent of the upper bound for A in its own eigenbasis.
    pub theory: f64,
    /// The slope of the mean over the replicates.
    pub of_mean: Slope,
    /// The slopes of the single replicates.
    pub replicates: Summary,
}

/// Both rates at one noise level.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RatesByShift {
    /// γ.
    pub noise_std: f64,
    /// The excess risk (2.11), against Corollary 3.10.
    pub excess_risk: Vec<RateAtShift>,
    /// The absolute generalization gap (2.12), against Theorem 3.11.
    pub gap: Vec<RateAtShift>,
}

/// Figure 4: both rates for z = −1.75, −1.5, …, 1.5, with little noise and with much. The paper does not state its
/// two levels; these show the two terms of the gap.
pub fn figure_4(seed: u64) -> Result<[RatesByShift; 2]> {
    let shifts: Vec<f64> = (-7..=6).map(|quarter| f64::from(quarter) / 4.0).collect();
    let [quiet, loud] = [0.1, 1000.0].map(|noise_std| sweep(noise_std, &shifts, 250, seed));
    Ok([quiet?, loud?])
}

/// Measures both rates of the negative Laplacian for each shift z > −2, with a truncation that grows as J_N.
pub fn sweep(noise_std: f64, shifts: &[f64], replicates: usize, seed: u64) -> Result<RatesByShift> {
    ensure!(replicates > 1, "a sweep needs at least two replicates");
    rates_by_shift(noise_std, shifts, seed, |shift| {
        let exponents = Truth::Unbounded.exponents(shift);
        let study =
            Truth::Unbounded.setting(shift).sample_sizes(powers_of_two(SWEEP_WINDOW)).replicates(replicates);
        study.modes(SWEEP_MODES).modes_growth(0.5 / (exponents.inputs + exponents.prior))
    })
}

/// Figure 5: the same for the elliptic operator in the setting of section 4.2, over N = 2⁷, …, 2¹⁴.
///
/// Its greater noise is 10. This prior is a hundred times narrower than that of Figure 4, and the largest N a hundred
/// times smaller, so the data then weigh as much against it.
///
/// With little noise it starts at z = 0. Under a rougher prior every one of the 4096 input modes is active in
/// some row, and one shift would take minutes.
pub fn figure_5(seed: u64) -> Result<[RatesByShift; 2]> {
    let shifts = [-0.75, -0.375, 0.0, 0.375, 0.75, 1.125, 1.5];
    let [quiet, loud] = [(0.1, &shifts[2..]), (10.0, &shifts[..])].map(|(noise_std, shifts)| {
        rates_by_shift(noise_std, shifts, seed, |shift| {
            Truth::Unbounded.matrix_study(shift).sample_sizes(powers_of_two(7..=14))
        })
    });
    Ok([quiet?, loud?])
}

/// Sweeps a study over the shifts, each with a seed of its own, and tests it on its training measure.
fn rates_by_shift(
    noise_std: f64,
    shifts: &[f64],
    seed: u64,
    study: impl Fn(f64) -> Study,
) -> Result<RatesByShift> {
    let bounds = |shift: f64| {
        let exponents = Truth::Unbounded.exponents(shift);
        let bounds = exponents.corollary_3_10().and_then(|risk| Ok([risk, exponents.theorem_3_11()?]));
        bounds.map_err(|reason| Error::setting("shift", reason))
    };
    let mut seeds = (0..).map(|index| seed.wrapping_add(index));
    let sweep = Sweep::grid(&[("z", shifts)], |values| {
        bounds(values[0])?;
        let mut own = study(values[0])
            .noise_std(noise_std)
            .gap(true)
            .slope_from(1)
            .seed(seeds.next().expect("endless"));
        own.tests.clear();
        Ok(own)
    })?;
    let members = sweep.run()?.members;
    let rates = |which: usize| {
        let rate = |member: &crate::study::Member| {
            let (shift, curve): (f64, &Curve) =
                (member.values[0], member.outcome.all_curves().nth(which).expect("risk and gap"));
            let (of_mean, replicates) = curve
                .sampled_slope
                .zip(curve.replicate_slopes)
                .ok_or_else(|| Error::Numerical("the errors underflow".into()))?;
            Ok(RateAtShift { shift, theory: bounds(shift)?[which].exponent, of_mean, replicates })
        };
        members.iter().map(rate).collect::<Result<Vec<_>>>()
    };
    Ok(RatesByShift { noise_std, excess_risk: rates(0)?, gap: rates(1)? })
}
