//! The band between fields, on their points: each output responds to the inputs around it.

use crate::fit::family::blocks::{Channel, Entries, Sorted, around};
use crate::fit::family::{POINT_REACH, relative_logarithms};
use crate::fit::prior::{Curve, Feature, NONE, Terms, Variance};
use crate::numerics::nearest::{Nearest, Point, length};
use crate::space::{Ends, Expansion, Grid};
use ndarray::ArrayRef1;

/// A row reaches twice this many points at most, a disc of four pixels in radius. A wider response is smooth, and is found in waves.
const REACH: f64 = 24.0;

/// ln σ²_jk is a band in the distance, one in the signed lag along each axis, and for each of the two points a power of
/// its own variance. The diagonal has a factor of its own.
pub(super) struct OfPoints {
    /// Each point in steps of the input, and the term of its variance.
    points: [Vec<(Point, Feature)>; 2],
    /// The length of each axis that is periodic.
    periods: [Option<f64>; 3],
    dimension: usize,
    band: Curve,
    by_axis: Vec<Curve>,
    diagonal: usize,
    nearest: Nearest,
}

impl OfPoints {
    pub fn new(terms: &mut Terms, channel: &Channel, outputs: &Expansion, sorted: &Sorted) -> Self {
        let (from, to) = (&channel.modes.domain.0[0], &outputs.domain.0[0]);
        let mut side = |grid: &Grid, energies: &ArrayRef1<f64>| {
            let power = terms.value(0.0, 1.0);
            let features =
                relative_logarithms(&(energies / grid.weights()), POINT_REACH).mapv(|ln| (power, ln));
            Vec::from_iter(grid.positions(from).into_iter().zip(features))
        };
        let points = [side(from, &channel.energy), side(to, &sorted.totals)];
        let period = |axis: usize| from.shape().get(axis).filter(|_| from.ends(axis) == Ends::PERIODIC);
        let periods = std::array::from_fn(|axis| period(axis).map(|&length| length as f64));
        // Along a periodic axis, each point is also found from across the nearer end.
        let mut images = Vec::from_iter(points[0].iter().map(|own| own.0).enumerate());
        for (axis, period) in periods.iter().enumerate().filter_map(|(axis, period)| Some((axis, (*period)?)))
        {
            for (k, mut image) in images.clone() {
                image[axis] += if image[axis] < period / 2.0 { period } else { -period };
                images.push((k, image));
            }
        }
        let (dimension, far) = (from.dimension(), 2.5);
        let level = ((sorted.totals.sum() + 1e-9) / (channel.energy.sum() + 1e-9)).ln() + channel.ln_share;
        let start = |ln: f64| level - 1.5 - (2.0 + dimension as f64) * ln;
        Self {
            band: terms.curve((0.0, far), 0.35, 3.0, Terms::FREE, start),
            by_axis: (0..dimension).map(|_| terms.curve((-far, far), 0.7, 3.0, 3.0, |_| 0.0)).collect(),
            diagonal: terms.value(0.0, 5.0),
            nearest: Nearest::new(images.into_iter()),
            points,
            periods,
            dimension,
        }
    }
}

impl Entries<11> for OfPoints {
    #[inline(always)]
    fn variance(&self, j: usize, k: usize) -> Variance<11> {
        let ((input, of_input), (output, of_output)) = (self.points[0][k], self.points[1][j]);
        let lag: Point = std::array::from_fn(|axis| {
            let lag = output[axis] - input[axis];
            self.periods[axis].map_or(lag, |period| lag - period * (lag / period).round())
        });
        let along = |axis: usize| {
            self.by_axis
                .get(axis)
                .map_or([NONE; 2], |own| own.at((1.0 + lag[axis].abs()).ln().copysign(lag[axis])))
        };
        let own = [of_input, of_output, (self.diagonal, f64::from(length(lag) < 0.1))];
        Variance::new(0.0, &[&self.band.at((1.0 + length(lag)).ln()), &own, &along(0), &along(1), &along(2)])
    }

    fn columns(&self, rows: &[usize], reach: f64) -> Vec<usize> {
        let places = rows.iter().map(|&j| self.points[1][j].0).collect();
        around(&self.nearest, places, reach.min(REACH), self.dimension, 0..0)
    }
}
