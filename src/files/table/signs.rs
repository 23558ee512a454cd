//! The ways in which a line of numbers can be unlike its neighbours.

use crate::numerics::median;
use crate::space::is_even;
use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewD, Axis, Slice};

/// A line is compared with this many others, and at this many places. More would change little, and cost time.
const OTHERS: usize = 200;
const PLACES: usize = 1000;

/// A sign counts if data would show it less often than this.
const CHANCE: f64 = 1e-4;

/// How the first of some lines stands out from the others.
#[derive(Default)]
pub(super) struct Signs {
    /// How many numbers it has, and how many of them differ.
    pub length: usize,
    pub distinct: usize,
    pub others: usize,
    /// The decimals that it needs, if they are few enough for a person to type.
    decimals: Option<i32>,
    /// It is 0, 1, 2, … or 1, 2, 3, …, in any order.
    pub counts: bool,
    /// Its steps are equal, but for a few jumps as at midnight. The others' are not.
    pub is_even: bool,
    /// Its steps are equal to all digits, or it has few enough for a person to type.
    pub is_exact: bool,
    /// It only rises or only falls,
    pub is_monotone: bool,
    /// or stays level at times, and the others go both ways.
    pub is_sorted: bool,
    /// It has fewer decimals than the others.
    pub is_round: bool,
    /// It has a third as many different values as the next line, or fewer.
    pub is_coarse: bool,
    /// The others are not all whole numbers.
    pub has_fractions: bool,
    /// How much further it lies from the others than any of them does.
    pub distance: f64,
    /// The same over all places and at the median place, but beyond what the second line shows. Lines may shrink one
    /// after another, as the responses to eigenfunctions do.
    pub excess: [f64; 2],
    /// How much more it differs from the next line than that does from the one after.
    pub jump: f64,
}

impl Signs {
    pub fn is_whole(&self) -> bool {
        self.decimals == Some(0)
    }

    pub fn of(lines: ArrayView2<f64>) -> Self {
        let own = lines.row(0);
        let places: Vec<usize> = (0..own.len()).filter(|&at| own[at].is_finite()).take(PLACES).collect();
        let count = lines.nrows().min(OTHERS + 1);
        let (length, others) = (places.len(), count - 1);
        if length == 0 {
            return Self::default();
        }
        let line = |index: usize| {
            Vec::from_iter(places.iter().map(|&at| lines[[index, at]]).filter(|value| !value.is_nan()))
        };
        // A long row of data may start with its label.
        let is_rare = |test: fn(&[f64]) -> bool, allowed: usize| {
            let passes =
                |line: &Vec<f64>| line.len() > 2 && (test(line) || line.len() > 5 && test(&line[1..]));
            (1..count).map(line).filter(passes).nth(allowed).is_none()
        };
        let variety = |mut line: Vec<f64>| {
            line.sort_by(f64::total_cmp);
            line.chunk_by(|a, b| a == b).count()
        };
        let (values, distinct) = (line(0), variety(line(0)));
        let spread: Vec<usize> = places.iter().copied().step_by(length.div_ceil(64)).collect();
        let sample = Array2::from_shape_fn((count, spread.len()), |(index, at)| lines[[index, spread[at]]]);
        let decimals = (0..=4).find(|&decimals| values.iter().all(|&value| fits(value, decimals)));
        let step = |index: usize| {
            (&sample.row(index) - &sample.row(index + 1)).mapv(|step| step.abs().max(0.0)).sum()
        };
        let has_fractions = sample.iter().skip(sample.ncols()).any(|value| value.fract().abs() > 0.0);
        let is_ruled =
            steps(&Vec::from_iter(steps(&values))).all(|change| change.abs() < 1e-9 * values[1].abs());
        // A margin may have another beside it. Among fractions, short lines are nearly even by chance, but not exactly.
        let beside = usize::from(length.min(others) >= 8);
        let even = if is_ruled && has_fractions { (others / 5).max(2 * beside) } else { 2 * beside };
        let ratios = if others >= 3 { distances(&sample) } else { Default::default() };
        Self {
            length,
            distinct,
            is_coarse: others > 0 && 3 * distinct <= variety(line(1)),
            others,
            decimals,
            counts: is_count(own.iter().copied().filter(|value| !value.is_nan())),
            is_even: length > 2 && is_mostly_even(&values) && is_rare(is_mostly_even, even),
            is_exact: decimals.is_some() || is_ruled,
            has_fractions,
            is_monotone: is_monotone(&values),
            is_sorted: is_sorted(&values) && is_rare(is_sorted, beside),
            is_round: decimals.is_some_and(|decimals| is_rounder(&values, decimals, &sample)),
            distance: ratios[0][0],
            excess: ratios.map(|[first, second]| first / second.max(1.0)),
            jump: if others >= 3 { step(0) / step(1).max(step(2)) } else { 0.0 },
        }
    }
}

fn steps(values: &[f64]) -> impl Iterator<Item = f64> {
    values.windows(2).map(|pair| pair[1] - pair[0])
}

pub(in crate::files) fn is_monotone(values: &[f64]) -> bool {
    values.first().is_some_and(|first| !first.is_nan())
        && (steps(values).all(|step| step > 0.0) || steps(values).all(|step| step < 0.0))
}

fn is_sorted(values: &[f64]) -> bool {
    steps(values).all(|step| step >= 0.0) || steps(values).all(|step| step <= 0.0)
}

fn is_mostly_even(values: &[f64]) -> bool {
    let usual = median(steps(values).collect());
    let equal = steps(values).filter(|step| (step - usual).abs() < 1e-3 * usual.abs()).count();
    is_even(values) || equal >= 5 && 4 * equal >= 3 * (values.len() - 1)
}

pub(in crate::files) fn is_count(values: impl Iterator<Item = f64> + Clone) -> bool {
    if !values.clone().all(|value| value >= 0.0 && value.fract() == 0.0) {
        return false;
    }
    let mut sorted = Vec::from_iter(values);
    sorted.sort_by(f64::total_cmp);
    sorted.first().is_some_and(|&first| first <= 1.0) && steps(&sorted).all(|step| step == 1.0)
}

fn fits(value: f64, decimals: i32) -> bool {
    let scale = 10f64.powi(decimals);
    (value * scale).round() / scale == value
}

/// Whether so many values would hardly have so few decimals by chance. One more decimal may be only a smaller size.
fn is_rounder(values: &[f64], decimals: i32, sample: &Array2<f64>) -> bool {
    let others = sample.iter().skip(sample.ncols()).filter(|value| value.abs() > 0.0);
    let as_round = others.clone().filter(|&&value| fits(value, decimals + decimals.signum())).count();
    let share = (as_round + 1) as f64 / (others.count() + 1) as f64;
    // Neighbours in a curve repeat a value, so only the changes count.
    let changes = values.chunk_by(|a, b| a == b).filter(|run| run[0] != 0.0).count();
    share < 0.5 && share.powi(changes as i32) < CHANCE
}

/// In two norms, the distances of the first two lines from the mean, over the largest of the lines after them.
fn distances(sample: &Array2<f64>) -> [[f64; 2]; 2] {
    let others = sample.slice_axis(Axis(0), Slice::from(1..));
    let mean = others.map_axis(Axis(0), |place| {
        let known = place.iter().filter(|value| value.is_finite());
        known.clone().sum::<f64>() / known.count() as f64
    });
    let offsets = (sample - &mean).mapv(|offset| offset.abs().max(0.0));
    let norms: [fn(ArrayView1<f64>) -> f64; 2] =
        [|line| line.dot(&line).sqrt(), |line| median(line.to_vec())];
    norms.map(|norm| {
        let sizes: Vec<f64> = offsets.outer_iter().map(norm).collect();
        let ratio =
            |index: usize| sizes[index] / sizes[index + 1..].iter().fold(0.0, |most, size| size.max(most));
        [ratio(0), ratio(1)]
    })
}

/// The one of two axes along which neighbours are alike, if along the other they are no more so than any two.
/// The points of a function are like that, and the functions of a sample are not.
pub(in crate::files) fn smoother(values: ArrayViewD<f64>, axes: [Axis; 2]) -> Option<Axis> {
    // The mean squared step over twice the variance: 1 for noise, and near 0 for a smooth curve.
    let roughness = |axis: Axis| {
        let lanes = values.lanes(axis).into_iter();
        let stride = lanes.len().div_ceil(OTHERS).max(1);
        let sums = |lane: ArrayView1<f64>| {
            let known: Vec<f64> =
                lane.iter().copied().filter(|value| value.is_finite()).take(PLACES).collect();
            let mean = known.iter().sum::<f64>() / known.len() as f64;
            [
                steps(&known).map(|step| step * step).sum(),
                known.iter().map(|value| 2.0 * (value - mean).powi(2)).sum(),
            ]
        };
        let [steps, spread] =
            lanes.step_by(stride).map(sums).fold([0.0; 2], |a, b: [f64; 2]| [a[0] + b[0], a[1] + b[1]]);
        steps / spread
    };
    let [first, last] = axes.map(roughness);
    let is_clear =
        first.max(last) > 0.65 && first.min(last) < 0.6 * first.max(last) && !(first + last).is_nan();
    is_clear.then_some(axes[usize::from(last < first)])
}
