//! The colour of noise in time: what each measured value owes to those before it.

use crate::numerics::linalg::dot;
use crate::numerics::optimise::minimise_scalar;
use std::ops::Range;

/// The highest order of an autoregression, which has room for a daily cycle in hourly data.
const ORDER: usize = 32;
/// At least this share of a variance is taken to be new at each step. Whitening amplifies rounding by its inverse.
const LEAST_NEW: f64 = 1e-5;

/// An autoregression between neighbouring steps, and a correlation that fades with the distance across gaps.
/// Whitening keeps the variance. The default is white.
#[derive(Clone)]
pub(in crate::fit) struct Colour {
    /// For each number of measured steps right before a value: the factors on it and on them, going back.
    filters: Vec<Vec<f64>>,
    /// The correlation across a gap falls by e in this many steps.
    memory: f64,
}

impl Default for Colour {
    fn default() -> Self {
        Self { filters: vec![vec![1.0]], memory: 0.0 }
    }
}

/// What a measured value is conditioned on.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::fit) enum Given {
    /// So many steps right before it.
    Neighbours(usize),
    /// The last measured value, with this correlation.
    Earlier(f64),
}

impl Given {
    /// The factors on a value and on an earlier one.
    pub fn bridge(correlation: f64) -> [f64; 2] {
        [1.0, -correlation].map(|factor| factor / (1.0 - correlation * correlation).sqrt())
    }
}

impl Colour {
    /// That of some `runs` of values about zero, with NaN in their gaps. Each parameter must gain half the logarithm of
    /// their number in likelihood, as in Schwarz's criterion.
    pub fn new(values: &[f64], runs: &[Range<usize>]) -> Self {
        let (mut stretches, mut bridges, mut count) = (Vec::new(), Vec::new(), 0.0);
        for run in runs.iter().map(|run| &values[run.clone()]) {
            stretches.extend(run.split(|value| value.is_nan()).filter(|own| own.len() > 1));
            let mut last: Option<usize> = None;
            for step in (0..run.len()).filter(|&step| !run[step].is_nan()) {
                let earlier = last.replace(step).filter(|earlier| earlier + 1 < step);
                bridges.extend(earlier.map(|earlier| [(step - earlier) as f64, run[earlier], run[step]]));
                count += 1.0;
            }
        }
        Self { filters: burg(&stretches, f64::ln(count)), memory: memory(&bridges, f64::ln(count)) }
    }

    pub fn order(&self) -> usize {
        self.filters.len() - 1
    }

    pub fn filter(&self, neighbours: usize) -> &[f64] {
        &self.filters[neighbours]
    }

    pub fn is_white(&self) -> bool {
        self.order() == 0 && self.memory == 0.0
    }

    /// The measured steps of one run.
    pub fn steps<'a>(&'a self, run: &'a [f64]) -> impl Iterator<Item = (usize, Given)> + 'a {
        let (mut last, mut neighbours) = (None, 0);
        (0..run.len()).filter(|&step| !run[step].is_nan()).map(move |step| {
            let distance = last.replace(step).map(|last| step - last);
            neighbours = if distance == Some(1) { self.order().min(neighbours + 1) } else { 0 };
            match distance {
                Some(distance @ 2..) if self.memory > 0.0 => {
                    (step, Given::Earlier((-(distance as f64) / self.memory).exp()))
                }
                _ => (step, Given::Neighbours(neighbours)),
            }
        })
    }

    /// The whitened values, with zero in the gaps.
    pub fn whiten(&self, values: &[f64], runs: &[Range<usize>]) -> Whitened {
        let mut found =
            Whitened { values: vec![0.0; values.len()], ln_determinant: 0.0, count: 0.0, independent: 0.0 };
        let summary = |filter: &[f64]| (filter[0].ln(), filter.iter().sum::<f64>());
        let backwards = Vec::from_iter(
            self.filters.iter().map(|own| (Vec::from_iter(own.iter().rev().copied()), summary(own))),
        );
        for run in runs {
            let (own, mut last) = (&values[run.clone()], 0.0);
            for (step, given) in self.steps(own) {
                let (value, (ln_gain, of_constant)) = match given {
                    Given::Neighbours(count) => {
                        (dot(&backwards[count].0, &own[step - count..=step]), backwards[count].1)
                    }
                    Given::Earlier(correlation) => {
                        let filter = Given::bridge(correlation);
                        (dot(&filter, &[own[step], last]), summary(&filter))
                    }
                };
                (found.values[run.start + step], last) = (value, own[step]);
                found.ln_determinant -= 2.0 * ln_gain;
                found.independent += of_constant * of_constant;
                found.count += 1.0;
            }
        }
        found
    }

    /// What its parameters cost in log evidence.
    pub fn price(&self, count: f64) -> f64 {
        0.5 * (self.order() + usize::from(self.memory > 0.0)) as f64 * count.ln()
    }
}

pub(in crate::fit) struct Whitened {
    pub values: Vec<f64>,
    /// That of their correlation matrix.
    pub ln_determinant: f64,
    /// The number of measured values, and that of independent ones whose mean would be as sure.
    pub count: f64,
    pub independent: f64,
}

impl Whitened {
    pub fn variance(&self) -> f64 {
        dot(&self.values, &self.values) / self.count
    }
}

/// The filters of Burg's method, up to the order that gains most in twice the log likelihood, at this `price` for each.
fn burg(stretches: &[&[f64]], price: f64) -> Vec<Vec<f64>> {
    let mut errors = Vec::from_iter(stretches.iter().map(|own| (own.to_vec(), own.to_vec())));
    let (mut filters, mut filter, mut new) = (vec![vec![1.0]], vec![1.0], 1.0);
    let (mut gain, mut best) = (0.0, (0.0, 0));
    for order in 1..=ORDER {
        errors.retain(|(forward, _)| forward.len() > order);
        let (mut cross, mut total, mut count) = (0.0, f64::MIN_POSITIVE, 0.0);
        for (forward, backward) in &errors {
            let (forward, backward) = (&forward[order..], &backward[..backward.len() - order]);
            cross += dot(forward, backward);
            total += dot(forward, forward) + dot(backward, backward);
            count += forward.len() as f64;
        }
        // Few values would be fitted exactly. And after eight orders in vain, hardly any gains.
        if count < 5.0 * order as f64 || order > best.1 + 8 {
            break;
        }
        let most = f64::sqrt(1.0 - f64::min(LEAST_NEW / new, 1.0));
        let reflection = (-2.0 * cross / total).clamp(-most, most);
        for (forward, backward) in &mut errors {
            for (forward, backward) in forward[order..].iter_mut().zip(backward) {
                (*forward, *backward) =
                    (*forward + reflection * *backward, *backward + reflection * *forward);
            }
        }
        filter.push(0.0);
        filter = filter
            .iter()
            .zip(filter.iter().rev())
            .map(|(own, mirrored)| own + reflection * mirrored)
            .collect();
        new *= 1.0 - reflection * reflection;
        filters.push(filter.iter().map(|factor| factor / new.sqrt()).collect());
        gain -= count * (1.0 - reflection * reflection).ln() + price;
        if gain > best.0 {
            best = (gain, order);
        }
    }
    filters.truncate(best.1 + 1);
    filters
}

/// The likeliest memory for `bridges` of a distance, an earlier value and a later one; or zero if it is not worth its `price`.
fn memory(bridges: &[[f64; 3]], price: f64) -> f64 {
    // Fewer cannot tell it from chance, and more do not fix it better than it need be.
    if bridges.len() < 10 {
        return 0.0;
    }
    let bridges = Vec::from_iter(bridges.iter().step_by(bridges.len().div_ceil(500)));
    let surprise = |ln_memory: f64| {
        let (mut squares, mut ln_determinant) = (f64::MIN_POSITIVE, 0.0);
        for &&[distance, earlier, later] in &bridges {
            let filter = Given::bridge((-distance / ln_memory.exp()).exp());
            squares += dot(&filter, &[later, earlier]).powi(2);
            ln_determinant -= 2.0 * filter[0].ln();
        }
        bridges.len() as f64 * squares.ln() + ln_determinant
    };
    let best = minimise_scalar(surprise, (-1.0, -LEAST_NEW.ln()), 12);
    if surprise(best) + price < surprise(f64::NEG_INFINITY) { best.exp() } else { 0.0 }
}
