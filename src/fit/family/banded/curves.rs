//! The band between curves: in waves, and on their points.

use super::decays;
use crate::fit::family::blocks::{Channel, Entries, Sorted};
use crate::fit::family::{POINT_REACH, relative_logarithms};
use crate::fit::prior::{Curve, Feature, Terms, Variance};
use crate::numerics::Transform;
use crate::numerics::linalg::{gathered, product};
use crate::space::Expansion;
use ndarray::{ArrayRef1, ArrayView2, Axis};

/// The columns from `reach` before the `first` row's strongest place to as far past the `last` one's. Column k lies from
/// k to k + 1.
fn around([first, last]: [f64; 2], reach: f64, width: usize) -> Vec<usize> {
    ((first - reach) as usize..width.min((last + reach) as usize + 1)).collect()
}

/// A wave, as the prior sees it.
struct Wave {
    /// ln j, and j^(−1/4).
    ln: f64,
    narrowing: f64,
    /// Its frequency, in steps of the basis. One that is too fine for the output grid shows there as its alias.
    place: usize,
    decay: [Feature; 2],
}

/// ln σ²_jk is a decay in j, one in k, a band in j − k, one that widens with j and k, and a skew. The diagonal has a
/// factor of its own, and so has odd j − k, which a symmetric operator leaves empty.
pub(super) struct OfWaves {
    waves: [Vec<Wave>; 2],
    /// For each |j − k|: the band, and the parity.
    by_lag: Vec<[Feature; 3]>,
    widening: Curve,
    skew: Curve,
    diagonal: [usize; 2],
}

impl OfWaves {
    pub fn new(terms: &mut Terms, channel: &Channel, outputs: &Expansion, sorted: &Sorted) -> Self {
        let bases @ [inputs, _] = [&channel.modes, outputs];
        let decays = decays(terms, channel, outputs, sorted);
        let (period, constant) = (2 * outputs.modes(), usize::from(!inputs.is(Transform::Sine)));
        let step = 1 + usize::from(inputs.is(Transform::Hartley));
        let waves = [0, 1].map(|side| {
            let wave = |&mode: &usize| {
                let number = bases[side].numbers[mode];
                let frequency = (number as usize - constant) % period;
                let place = frequency.min(period - frequency) / step;
                Wave {
                    ln: number.ln(),
                    narrowing: number.powf(-0.25),
                    place,
                    decay: decays[side].at(number.ln()),
                }
            };
            bases[side].order.iter().map(wave).collect()
        });
        let lags = (0.0, (outputs.modes() as f64).ln_1p());
        let (band, odd) = (terms.curve(lags, 0.6, 1.5, 5.0, |lag| -3.0 * lag), terms.value(0.0, 5.0));
        let of_lag = |lag: usize| {
            let [near, far] = band.at((lag as f64).ln_1p());
            [near, far, (odd, (lag % 2) as f64)]
        };
        Self {
            by_lag: (0..=outputs.modes()).map(of_lag).collect(),
            widening: terms.curve(lags, 0.7, 1.0, 2.0, |_| 0.0),
            skew: terms.curve((-3.0, 3.0), 1.0, 1.0, 2.0, |_| 0.0),
            diagonal: [terms.value(0.0, 5.0), terms.value(0.0, 1.0)],
            waves,
        }
    }
}

impl Entries<13> for OfWaves {
    #[inline(always)]
    fn variance(&self, j: usize, k: usize) -> Variance<13> {
        let (input, output) = (&self.waves[0][k], &self.waves[1][j]);
        let lag = output.place.abs_diff(input.place);
        let (on_diagonal, relative) = (f64::from(lag == 0), lag as f64 * output.narrowing * input.narrowing);
        let diagonal = [(self.diagonal[0], on_diagonal), (self.diagonal[1], on_diagonal * (output.ln - 2.0))];
        let (widening, skew) = (self.widening.at((1.0 + relative).ln()), self.skew.at(output.ln - input.ln));
        Variance::new(0.0, &[&output.decay, &input.decay, &self.by_lag[lag], &widening, &skew, &diagonal])
    }

    fn columns(&self, rows: &[usize], reach: f64) -> Vec<usize> {
        around([rows[0], rows[rows.len() - 1]].map(|j| j as f64 + 0.5), reach, self.waves[0].len())
    }
}

/// ln σ²_jk is a band in the signed lag from a delay, and for each of the two points a trend along the curve and a power
/// of its own variance. The diagonal has a factor of its own, and so has the half that a causal operator leaves empty.
pub(super) struct OfPoints {
    points: [Vec<[Feature; 3]>; 2],
    /// The input points for each output point.
    stretch: f64,
    delay: f64,
    band: Curve,
    diagonal: usize,
    acausal: usize,
}

impl OfPoints {
    pub fn new(
        terms: &mut Terms,
        Channel { inputs, energy, ln_share, .. }: &Channel,
        sorted: &Sorted,
    ) -> Self {
        let mut side = |energies: &ArrayRef1<f64>| {
            let (trend, power) = (terms.curve((0.0, 1.0), 0.5, 3.0, 5.0, |_| 0.0), terms.value(0.0, 1.0));
            let point = |(at, &ln): (usize, &f64)| {
                let [near, far] = trend.at((at as f64 + 0.5) / energies.len() as f64);
                [near, far, (power, ln)]
            };
            relative_logarithms(energies, POINT_REACH).iter().enumerate().map(point).collect()
        };
        let points = [side(energy), side(&sorted.totals)];
        let (width, level) =
            (energy.len() as f64, ((sorted.totals.sum() + 1e-9) / (energy.sum() + 1e-9)).ln() + ln_share);
        // The knots are even in asinh(lag), and one is at the delay.
        let far = width.asinh();
        let spacing = far / (far / 0.6).round().clamp(1.0, 12.0);
        Self {
            band: terms
                .curve((-far, far), spacing, 3.0, Terms::FREE, |lag| level - 1.5 - 3.0 * lag.cosh().ln()),
            stretch: width / sorted.totals.len() as f64,
            delay: delay(inputs.view(), sorted.outputs.view()),
            diagonal: terms.value(0.0, 5.0),
            acausal: terms.value(0.0, 5.0),
            points,
        }
    }
}

impl Entries<10> for OfPoints {
    #[inline(always)]
    fn variance(&self, j: usize, k: usize) -> Variance<10> {
        let lag = (j as f64 + 0.5) * self.stretch - (k as f64 + 0.5);
        let halves = [(self.diagonal, f64::from(lag.abs() < 0.5)), (self.acausal, f64::from(lag <= -0.5))];
        // This is asinh, several times faster than the standard library's.
        let from_delay = lag - self.delay;
        let band = self
            .band
            .at((from_delay.abs() + (1.0 + from_delay * from_delay).sqrt()).ln().copysign(from_delay));
        Variance::new(0.0, &[&band, &halves, &self.points[0][k], &self.points[1][j]])
    }

    fn height(&self, reach: f64) -> usize {
        (reach / self.stretch) as usize + 1
    }

    fn columns(&self, rows: &[usize], reach: f64) -> Vec<usize> {
        around(
            [rows[0], rows[rows.len() - 1]].map(|j| (j as f64 + 0.5) * self.stretch - self.delay),
            reach,
            self.points[0].len(),
        )
    }
}

/// The lag, in input points, at which the steps of the inputs and of the outputs are most alike, if they are twice as
/// alike there as without one.
fn delay<'a>(inputs: ArrayView2<'a, f64>, outputs: ArrayView2<'a, f64>) -> f64 {
    let (width, height) = (inputs.ncols(), outputs.ncols());
    let [inputs, outputs] = [inputs, outputs].map(|side| side.diff(1.min(side.ncols() - 1), Axis(1)));
    let rows: Vec<usize> = (0..outputs.ncols()).step_by(height.div_ceil(64)).collect();
    let (products, mut sums) = (product(gathered(&outputs, &rows).t(), inputs.view()), vec![0.0; 2 * width]);
    for (j, row) in rows.into_iter().zip(products.rows()) {
        let place = (j + 1) * width / height + width - 1;
        row.iter().enumerate().for_each(|(k, product)| sums[place - k] += product * product);
    }
    let best = (0..sums.len()).max_by(|&a, &b| sums[a].total_cmp(&sums[b])).expect("some lags");
    if sums[best] > 2.0 * sums[width] { best as f64 - width as f64 } else { 0.0 }
}
