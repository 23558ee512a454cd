//! Each mode acts mostly on its neighbours: the estimator (4.3) under a prior that holds (4.4) as a special case.
//!
//! Between curves the neighbours lie along a line. Between fields they lie around a wave vector, or around a point.

mod curves;
mod points;
mod waves;

use super::blocks::{self, Channel, Sorted};
use super::{Bases, Earlier, Family, Fitted, Offer, are_curves, are_functions};
use crate::Result;
use crate::fit::Basis;
use crate::fit::prior::{Curve, Terms};
use crate::fit::sample::Sample;
use crate::numerics::Slope;
use crate::space::{Domain, Expansion};

/// Each input has forty parameters or more, and the time is quadratic in their number. Past this many it is tried on request.
const CHANNELS: usize = 8;

pub(super) const FAMILY: Family = Family {
    title: "banded {basis}",
    presumption: 1,
    entries: blocks::entries,
    offer,
    fit,
    load: blocks::load,
};

fn offer(basis: Basis, domains @ [inputs, outputs]: [&Domain; 2]) -> Offer {
    let is_usual = are_functions(domains) && (1..=CHANNELS).contains(&inputs.functions().count());
    match basis {
        Basis::Principal => Offer::Never,
        Basis::Grid if inputs.functions().any(|grid| !grid.is_akin(&outputs.0[0])) => Offer::Never,
        Basis::Sine | Basis::Cosine | Basis::Fourier if !are_curves(domains) => Offer::OnRequest,
        _ if is_usual => Offer::Always,
        _ => Offer::OnRequest,
    }
}

fn fit(sample: &Sample, basis: Basis, bases @ [from, to]: &Bases, earlier: Earlier) -> Result<Fitted> {
    let sorted = &Sorted::new(sample, bases);
    match (are_curves([&from.domain, &to.domain]), basis == Basis::Grid) {
        (true, true) => blocks::fit(sample, bases, sorted, earlier, |terms, own| {
            curves::OfPoints::new(terms, &own, sorted)
        }),
        (true, false) => blocks::fit(sample, bases, sorted, earlier, |terms, own| {
            curves::OfWaves::new(terms, &own, to, sorted)
        }),
        (false, true) => blocks::fit(sample, bases, sorted, earlier, |terms, own| {
            points::OfPoints::new(terms, &own, to, sorted)
        }),
        (false, false) => blocks::fit(sample, bases, sorted, earlier, |terms, own| {
            waves::OfWaves::new(terms, &own, to, sorted)
        }),
    }
}

/// The curves in ln k and in ln j. They start from the ratio of output to input variance over the first modes.
fn decays(terms: &mut Terms, channel: &Channel, outputs: &Expansion, sorted: &Sorted) -> [Curve; 2] {
    let inputs = &channel.modes;
    let ratio = |j: usize| {
        (outputs.numbers[outputs.order[j]], (sorted.totals[j] + 1e-9) / (channel.energy[j] + 1e-9))
    };
    let ratios: Vec<(f64, f64)> = (0..16.min(inputs.modes()).min(outputs.modes())).map(ratio).collect();
    let rate = Slope::of_exact(&ratios).map_or(0.0, |slope| slope.rate.clamp(-8.0, 8.0));
    let level = ratios.iter().map(|(j, ratio)| ratio.ln() + rate * j.ln()).sum::<f64>() / ratios.len() as f64;
    [(inputs, 0.0, 10.0, 0.7), (outputs, level - 1.0 + channel.ln_share, Terms::FREE, 1.5)].map(
        |(modes, level, spread, bend)| {
            terms.curve(modes.ln_range(), 0.8, bend, spread, |ln| level - rate / 2.0 * ln)
        },
    )
}
