//! The parameters of a prior and of its noise, and what is believed of them before the data are seen.

use crate::fit::sample::{QUIETEST, Sample};
use crate::space::Expansion;
use ndarray::{Array1, Array2};

/// A parameter's place, and the factor on it.
pub type Feature = (usize, f64);

/// A feature that changes nothing.
pub const NONE: Feature = (0, 0.0);

/// A variance whose logarithm is `offset` plus the features times their parameters.
#[derive(Clone, Copy)]
pub struct Variance<const N: usize> {
    pub offset: f64,
    pub features: [Feature; N],
}

impl<const N: usize> Variance<N> {
    /// At most `N` features, in groups.
    #[inline(always)]
    pub fn new(offset: f64, groups: &[&[Feature]]) -> Self {
        let (mut features, mut filled) = ([NONE; N], 0);
        for group in groups {
            features[filled..filled + group.len()].copy_from_slice(group);
            filled += group.len();
        }
        Self { offset, features }
    }

    pub fn fixed(variance: f64) -> Self {
        Self::new(variance.ln(), &[])
    }

    /// The limits keep every product of a few variances within the range of a double.
    #[inline(always)]
    pub fn at(&self, parameters: &[f64]) -> f64 {
        let ln = self.features.iter().fold(self.offset, |sum, &(at, factor)| sum + factor * parameters[at]);
        ln.clamp(-150.0, 150.0).exp()
    }
}

/// A piecewise linear function, whose values at evenly spaced knots are parameters. Past its ends it is constant.
#[derive(Clone, Copy)]
pub struct Curve {
    first: usize,
    pieces: usize,
    low: f64,
    density: f64,
}

impl Curve {
    #[inline(always)]
    pub fn at(&self, x: f64) -> [Feature; 2] {
        let place = ((x - self.low) * self.density).clamp(0.0, self.pieces as f64);
        let knot = (place as usize).min(self.pieces - 1);
        let share = place - knot as f64;
        [(self.first + knot, 1.0 - share), (self.first + knot + 1, share)]
    }
}

/// The parameters, with a Gaussian belief about each.
#[derive(Default)]
pub struct Terms {
    /// Where each starts, and is expected to end.
    start: Vec<f64>,
    spreads: Vec<f64>,
    /// The middle of three knots, and the standard deviation of their second difference.
    bends: Vec<(usize, f64)>,
}

impl Terms {
    /// A spread that says nothing, and only keeps flat directions from drifting.
    pub const FREE: f64 = 20.0;

    pub fn start(&self) -> Vec<f64> {
        self.start.clone()
    }

    /// One parameter, believed to be within about `spread` of `start`.
    pub fn value(&mut self, start: f64, spread: f64) -> usize {
        self.start.push(start);
        self.spreads.push(spread);
        self.start.len() - 1
    }

    /// A curve with knots about `spacing` apart. It stays straight unless the data ask otherwise: its slope is believed
    /// to change by about `bend` over a unit length, and each knot to end within `spread` of its start.
    pub fn curve(
        &mut self,
        (low, high): (f64, f64),
        spacing: f64,
        bend: f64,
        spread: f64,
        start: impl Fn(f64) -> f64,
    ) -> Curve {
        let pieces = (((high - low) / spacing).round() as usize).clamp(1, 24);
        let (first, step) = (self.start.len(), ((high - low) / pieces as f64).max(1e-9));
        for knot in 0..=pieces {
            self.value(start(low + step * knot as f64), spread);
        }
        self.bends.extend((1..pieces).map(|knot| (first + knot, bend * step.powf(1.5))));
        Curve { first, pieces, low, density: 1.0 / step }
    }

    /// The negative log density of the belief, up to a constant, with its gradient and its Hessian.
    pub(super) fn penalty(&self, parameters: &[f64]) -> (f64, Array1<f64>, Array2<f64>) {
        let count = parameters.len();
        let (mut value, mut gradient, mut hessian) =
            (0.0, Array1::zeros(count), Array2::zeros((count, count)));
        let mut add = |features: &[Feature], centre: f64, spread: f64| {
            let size =
                (features.iter().map(|&(at, factor)| factor * parameters[at]).sum::<f64>() - centre) / spread;
            value += 0.5 * size * size;
            for &(at, factor) in features {
                gradient[at] += size * factor / spread;
                features
                    .iter()
                    .for_each(|&(to, other)| hessian[[at, to]] += factor * other / (spread * spread));
            }
        };
        (0..count).for_each(|at| add(&[(at, 1.0)], self.start[at], self.spreads[at]));
        for &(knot, spread) in &self.bends {
            add(&[(knot - 1, 1.0), (knot, -2.0), (knot + 1, 1.0)], 0.0, spread);
        }
        (value, gradient, hessian)
    }
}

/// The noise of every family: white, plus a share of a given colour that changes smoothly with the mode.
pub struct NoiseTerms<'a> {
    modes: &'a Expansion,
    colour: &'a Array1<f64>,
    fixed: Option<f64>,
    white: usize,
    /// The logarithm of each mode's part of a white noise, which is uneven where the weights are.
    whiteness: Array1<f64>,
    /// Designed inputs cannot tell coloured noise from the operator, so there is none.
    share: Option<Curve>,
}

impl<'a> NoiseTerms<'a> {
    /// `colour` has a variance for each output mode. The two parts `start` as these shares of its lower quartile and of it.
    pub fn new(
        terms: &mut Terms,
        sample: &Sample,
        modes: &'a Expansion,
        colour: &'a Array1<f64>,
        start: [f64; 2],
    ) -> Self {
        let mut sorted = Vec::from_iter(colour.iter().copied().filter(|&variance| variance > QUIETEST));
        sorted.sort_unstable_by(f64::total_cmp);
        let quiet = sorted.get(sorted.len() / 4).copied().unwrap_or(0.0);
        Self {
            white: terms.value((start[0] * quiet).max(QUIETEST).ln(), Terms::FREE),
            share: (!sample.is_designed)
                .then(|| terms.curve(modes.ln_range(), 1.4, 1.0, Terms::FREE, |_| start[1].ln())),
            fixed: sample.noise,
            whiteness: modes.white().ln(),
            modes,
            colour,
        }
    }

    /// The parts of a mode's noise variance: a floor, the white and the coloured.
    pub fn parts(&self, mode: usize) -> [Variance<2>; 3] {
        // Likelihoods are computed from sums of squares, which lose their digits under a fainter noise.
        let (floor, none) = (QUIETEST + 1e-10 * self.colour[mode], Variance::fixed(0.0));
        if let Some(noise) = self.fixed {
            return [Variance::fixed((noise * self.whiteness[mode].exp()).max(floor)), none, none];
        }
        let coloured =
            |share: Curve| Variance::new(self.colour[mode].ln(), &[&share.at(self.modes.ln_number(mode))]);
        [
            Variance::fixed(floor),
            Variance::new(self.whiteness[mode], &[&[(self.white, 1.0)]]),
            self.share.map_or(none, coloured),
        ]
    }

    /// Each mode's noise variance.
    pub fn at(&self, parameters: &[f64]) -> Array1<f64> {
        Array1::from_shape_fn(self.colour.len(), |mode| {
            self.parts(mode).iter().map(|part| part.at(parameters)).sum()
        })
    }
}
