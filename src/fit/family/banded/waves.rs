//! The band between fields, in wave vectors.
//!
//! A smooth coefficient multiplies a wave by a few slow ones, which moves its wave vector a little. So the operator is
//! largest where j − k is short, whatever the rank of either mode.

use super::decays;
use crate::fit::family::blocks::{Channel, Entries, Kin, Sorted, around};
use crate::fit::family::{POINT_REACH, relative_logarithms};
use crate::fit::prior::{Curve, Feature, NONE, Terms, Variance};
use crate::numerics::nearest::{Nearest, Point, length};
use crate::space::Expansion;
use ndarray::{Array1, Array2, Axis, s};
use std::collections::HashMap;
use std::sync::Arc;

/// For one, two and three axes: each lag that is shorter than this along all of them has a factor of its own.
const SHORT: [usize; 3] = [7, 7, 4];

/// A wave, as the prior sees it.
struct Wave {
    /// ln j, and j^(−1/4).
    ln: f64,
    narrowing: f64,
    /// Its wave vector in steps of the output's basis, or only its length.
    place: Point,
    decay: [Feature; 2],
    /// The same in whole steps and with its signs, or else its rank.
    label: [i64; 3],
}

/// What j − k means.
#[derive(Clone, Copy, PartialEq)]
enum Lag {
    /// The difference of two wave vectors.
    Vector,
    /// The shorter of j − k and j + k, since a real wave on the torus holds both k and −k.
    Mirrored,
    /// Eigenvectors have only frequencies. The difference of their ranks stands in for the one axis.
    Ranks,
    /// So it is between unlike domains, such as a boundary and a field, where ranks mean nothing.
    Frequencies,
}

/// ln σ²_jk is a decay in |j|, one in |k|, a band in |j − k|, one that widens with j and k, and a skew. Each axis adds a
/// band and a parity in its own lag, and each short lag has a factor of its own. What a region's eigenvectors leave, such as
/// a boundary layer, responds to the slowest waves alone.
pub(super) struct OfWaves {
    waves: [Vec<Wave>; 2],
    lag: Lag,
    /// For each row past the eigenvectors, its level and the power of its own variance; and their common slope in ln k.
    rest: (Vec<[Feature; 2]>, usize),
    /// For each axis and lag along it: the band, and the parity.
    by_axis: Vec<Vec<[Feature; 3]>>,
    /// The first parameter of the short lags.
    short: usize,
    band: Curve,
    widening: Curve,
    skew: Curve,
    diagonal: usize,
    /// Where both sides have the same eigenvectors: a curve, and the logarithms of their overlaps.
    overlaps: Option<(Curve, Array2<f64>)>,
    nearest: Nearest,
    /// The rank of each label, on either side.
    ranks: [HashMap<[i64; 3], usize>; 2],
    /// From a label to those next to it.
    shifts: Vec<[i64; 3]>,
}

impl OfWaves {
    pub fn new(terms: &mut Terms, channel: &Channel, outputs: &Expansion, sorted: &Sorted) -> Self {
        let bases @ [inputs, _] = [&channel.modes, outputs];
        let (shape, decays) = (outputs.domain.shape(), decays(terms, channel, outputs, sorted));
        let is_periodic = |axis: usize| bases.iter().all(|modes| modes.is_periodic(axis));
        let (lag, axes) = match bases.map(|modes| modes.eigenvectors().is_some()) {
            _ if !inputs.domain.0[0].is_akin(&outputs.domain.0[0]) => (Lag::Frequencies, 0),
            [true, true] => (Lag::Ranks, 1),
            [false, false] if (0..shape.len()).all(is_periodic) => (Lag::Mirrored, shape.len()),
            [false, false] => (Lag::Vector, shape.len()),
            _ => (Lag::Frequencies, 0),
        };
        let steps: Point = std::array::from_fn(|axis| if is_periodic(axis) { 2.0 } else { 1.0 });
        let waves = [0, 1].map(|side| {
            let (modes, places) = (bases[side], bases[side].places());
            let wave = |(rank, &mode): (usize, &usize)| {
                let (number, own) = (modes.numbers[mode], places[mode]);
                let place = match lag {
                    Lag::Vector => std::array::from_fn(|axis| own[axis].abs() / steps[axis]),
                    Lag::Mirrored => own.map(|own| own / 2.0),
                    _ => [length(own), 0.0, 0.0],
                };
                let label = match lag {
                    Lag::Vector | Lag::Mirrored => {
                        std::array::from_fn(|axis| (own[axis] / steps[axis]) as i64)
                    }
                    _ => [rank as i64, 0, 0],
                };
                Wave {
                    ln: number.ln(),
                    narrowing: number.powf(-0.25),
                    place,
                    label,
                    decay: decays[side].at(number.ln()),
                }
            };
            Vec::from_iter(modes.order[..modes.resolved()].iter().enumerate().map(wave))
        });

        let lags = (0.0, outputs.ln_range().1);
        let mut of_axis = |axis: usize| {
            let longest = if lag == Lag::Ranks { waves[1].len() } else { shape[axis] };
            let (band, odd) =
                (terms.curve((0.0, (longest as f64).ln()), 0.7, 1.5, 3.0, |_| 0.0), terms.value(0.0, 5.0));
            let of_lag = |lag: usize| {
                let [near, far] = band.at((lag as f64).ln_1p());
                [near, far, (odd, (lag % 2) as f64)]
            };
            (0..=longest).map(of_lag).collect()
        };
        let by_axis = (0..axes).map(&mut of_axis).collect();
        let short = terms.value(0.0, 5.0);
        for _ in 1..SHORT[axes.max(1) - 1].pow(axes as u32) {
            terms.value(0.0, 1.0);
        }
        let fall = if lag == Lag::Frequencies { 1.0 } else { 2.0 + axes as f64 };
        let (grid, shared) = (&outputs.domain.0[0], inputs.eigenvectors().zip(outputs.eigenvectors()));
        let overlaps = shared.filter(|(own, other)| Arc::ptr_eq(own, other)).map(|(modes, _)| {
            (
                terms.curve((-15.0, 0.0), 2.0, 0.3, 5.0, |ln| 0.5 * ln),
                (modes.overlaps(|| grid.positions(grid)) + 1e-30).ln(),
            )
        });
        let rest = rest(terms, channel, outputs, sorted);
        let fall = if overlaps.is_some() { 1.5 } else { fall };
        Self {
            ranks: waves.each_ref().map(|side| side.iter().map(|wave| wave.label).zip(0..).collect()),
            shifts: shifts(axes),
            overlaps,
            rest,
            nearest: Nearest::new(waves[0].iter().map(|wave| wave.place.map(f64::abs)).enumerate()),
            band: terms.curve(lags, 0.45, 1.5, 5.0, |lag| -fall * lag),
            widening: terms.curve(lags, 0.5, 1.0, 2.0, |_| 0.0),
            skew: terms.curve((-3.0, 3.0), 1.0, 1.0, 2.0, |_| 0.0),
            diagonal: terms.value(0.0, 1.0),
            by_axis,
            short,
            waves,
            lag,
        }
    }
}

/// The steps to the nearest eight labels along one or two axes, and to eighteen along three.
fn shifts(axes: usize) -> Vec<[i64; 3]> {
    let (all, longest) =
        ((0..729).map(|at: i64| [at % 9 - 4, at / 9 % 9 - 4, at / 81 - 4]), if axes == 1 { 16 } else { 2 });
    let is_near = |shift: &[i64; 3]| (1..=longest).contains(&shift.iter().map(|own| own * own).sum::<i64>());
    all.filter(|shift| shift[axes..].iter().all(|&own| own == 0)).filter(is_near).collect()
}

/// The terms of the rows past the eigenvectors. At the start a hundredth of their variance is signal.
fn rest(
    terms: &mut Terms,
    channel: &Channel,
    outputs: &Expansion,
    sorted: &Sorted,
) -> (Vec<[Feature; 2]>, usize) {
    let (first, white) = (outputs.resolved(), outputs.domain.weights().select(Axis(0), &outputs.order));
    let totals = sorted.totals.slice(s![first..]);
    let Some(usual) = totals.mean() else { return (Vec::new(), 0) };
    let level =
        terms.value((0.01 * (usual + 1e-30) / (channel.energy.sum() + 1e-9)).ln() + channel.ln_share, 10.0);
    let (follows, slope) = (terms.value(1.0, 2.0), terms.value(0.0, 2.0));
    let relative: Array1<f64> = relative_logarithms(&(&totals / &white.slice(s![first..])), POINT_REACH);
    (relative.iter().map(|&ln| [(level, 1.0), (follows, ln)]).collect(), slope)
}

impl Entries<23> for OfWaves {
    #[inline(always)]
    fn variance(&self, j: usize, k: usize) -> Variance<23> {
        let (input, Some(output)) = (&self.waves[0][k], self.waves[1].get(j)) else {
            return Variance::new(
                0.0,
                &[&self.rest.0[j - self.waves[1].len()], &[(self.rest.1, self.waves[0][k].ln)]],
            );
        };
        let apart =
            |sign: f64| std::array::from_fn(|axis| (output.place[axis] - sign * input.place[axis]).abs());
        let mut lag: Point = apart(1.0);
        if self.lag == Lag::Mirrored && length(apart(-1.0)) < length(lag) {
            lag = apart(-1.0);
        }
        let (distance, axes) = (length(lag), self.by_axis.len());
        let steps =
            if self.lag == Lag::Ranks { [j.abs_diff(k), 0, 0] } else { lag.map(|own| (own + 0.5) as usize) };
        let along =
            |axis: usize| self.by_axis.get(axis).map_or([NONE; 3], |all| all[steps[axis].min(all.len() - 1)]);
        let side = SHORT[axes.max(1) - 1];
        let short = steps[..axes].iter().try_fold(0, |flat, &own| (own < side).then_some(flat * side + own));
        let own = [
            short.map_or(NONE, |at| (self.short + at, 1.0)),
            (self.diagonal, f64::from(short == Some(0)) * (output.ln - 2.0)),
        ];
        let band = self.band.at((1.0 + distance).ln());
        let widening = self.widening.at((1.0 + distance * output.narrowing * input.narrowing).ln());
        let skew = self.skew.at(output.ln - input.ln);
        let overlap = self.overlaps.as_ref().map_or([NONE; 2], |(curve, all)| curve.at(all[[j, k]]));
        let by_axis = [along(0), along(1), along(2)];
        Variance::new(
            0.0,
            &[&output.decay, &input.decay, &band, &widening, &skew, &own, &overlap, by_axis.as_flattened()],
        )
    }

    fn kin(&self, j: usize, k: usize) -> Option<Kin> {
        let (output, input) =
            (self.waves[1].get(j).filter(|_| self.lag != Lag::Frequencies)?.label, self.waves[0][k].label);
        let entry = |output, input| Some((*self.ranks[1].get(&output)?, *self.ranks[0].get(&input)?));
        let transpose = |output, input| if output == input { None } else { entry(input, output) };
        let neighbour = |shift: &[i64; 3]| {
            // Along a periodic axis, a wave near −j moves the other way.
            let sign = |axis: usize| if output[axis] * input[axis] < 0 { -1 } else { 1 };
            let input = std::array::from_fn(|axis| input[axis] + sign(axis) * shift[axis]);
            let output = std::array::from_fn(|axis| output[axis] + shift[axis]);
            Some((entry(output, input)?, transpose(output, input)))
        };
        let neighbours = self.shifts.iter().filter_map(neighbour).collect();
        Some(Kin { kind: usize::from(output == input), transpose: transpose(output, input), neighbours })
    }

    /// The nearest wave vectors, and the slowest waves, which carry most of an input and reach far past a rough coefficient.
    fn columns(&self, rows: &[usize], reach: f64) -> Vec<usize> {
        let slowest = 0..self.waves[0].len().min(reach as usize / 2);
        let Some(places) = rows.iter().map(|&j| Some(self.waves[1].get(j)?.place.map(f64::abs))).collect()
        else {
            return slowest.collect();
        };
        around(&self.nearest, places, reach, self.by_axis.len().max(1), slowest)
    }
}
