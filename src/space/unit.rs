//! The size of functions, and whether all their points share one unit.

use super::Functions;
use crate::Result;
use crate::error::ensure;
use crate::numerics::{quantile, student_quantile};
use ndarray::{Array1, Zip};

/// A curve that rises steadily from zero is 3 times as large at its second point as at its first. A larger jump in
/// the spread between neighbours suggests another unit.
const JUMP: f64 = 4.0;
/// Along a stretch of one unit, the spread of most points differs by no more than this, or than their number.
const RANGE: f64 = 30.0;

/// The mean function, and the typical distance from it.
#[derive(Debug, Clone)]
pub(crate) struct Units {
    pub mean: Array1<f64>,
    /// The typical distance over all points.
    pub common: f64,
    /// That of each point's own stretch.
    pub own: Array1<f64>,
    /// The number of stretches of points that appear to share a unit. There is none if no point varies.
    pub stretches: usize,
    /// The points that never vary.
    pub constant: Vec<usize>,
    /// How many values were measured at each point.
    pub counts: Array1<f64>,
}

impl Units {
    /// `what` names the functions in errors.
    pub fn of(functions: &Functions, what: &str) -> Result<Self> {
        let (mean, squares, counts) = moments(functions);

        let spread_of = |points: &[usize]| {
            let sum = |values: &Array1<f64>| points.iter().map(|&point| values[point]).sum::<f64>();
            (sum(&squares) / sum(&counts)).sqrt()
        };
        let all: Vec<usize> = (0..mean.len()).collect();
        let spreads = (&squares / &counts).sqrt();
        let common = [spread_of(&all), mean.fold(0.0, |most, value| value.abs().max(most)), 1.0]
            .into_iter()
            .find(|&size| size != 0.0)
            .expect("the last is not zero");
        ensure!(
            (1e-100..1e100).contains(&common),
            "the {what} vary by {common:e}; rescale them to between 1e-100 and 1e100"
        );
        // No two units differ by 1e40, and a variation in the last two digits is rounding.
        let varies = |&point: &usize| spreads[point] > (1e-40 * common).max(1e-14 * mean[point].abs());
        let (varying, others): (Vec<usize>, Vec<usize>) = all.into_iter().partition(varies);
        // Among scattered measurements, a point may be seen too seldom to vary.
        let enough = (counts.fold(0.0, |most: f64, &count| most.max(count)) / 2.0).max(3.0);
        let constant = others.into_iter().filter(|&point| counts[point] >= enough).collect();

        let stretches = stretches(&varying, &spreads, &counts);
        let mut own = Array1::from_elem(mean.len(), f64::NAN);
        for stretch in &stretches {
            let spread = if stretches.len() == 1 { common } else { spread_of(stretch) };
            stretch.iter().for_each(|&point| own[point] = spread);
        }
        // Any other point takes the unit of the last one before it that varies.
        let mut last = varying.first().map_or(common, |&point| own[point]);
        own.mapv_inplace(|spread| {
            last = if spread.is_nan() { last } else { spread };
            last
        });
        Ok(Self { mean, common, own, stretches: stretches.len(), constant, counts })
    }

    /// Whether the points appear to have several units.
    pub fn are_mixed(&self) -> bool {
        self.stretches > 1
    }

    /// The points in classes whose scales are within one jump of each other, largest first.
    pub fn classes(&self) -> Vec<Vec<usize>> {
        let mut points = Vec::from_iter(0..self.own.len());
        points.sort_by(|&a, &b| self.own[b].total_cmp(&self.own[a]));
        let mut classes: Vec<Vec<usize>> = Vec::new();
        for point in points {
            match classes.last_mut() {
                Some(class) if self.own[class[0]] < JUMP * self.own[point] => class.push(point),
                _ => classes.push(vec![point]),
            }
        }
        classes
    }

    /// The scale of each point: that of its own stretch if `rescaled`, and otherwise the common one.
    pub fn scale(&self, rescaled: bool) -> Array1<f64> {
        if rescaled { self.own.clone() } else { Array1::from_elem(self.own.len(), self.common) }
    }
}

impl Functions {
    /// The mean of the measured values. A point that has none follows its neighbours.
    pub fn mean(&self) -> Array1<f64> {
        moments(self).0
    }
}

/// Each point's mean, sum of squares about it, and count, by Welford's updates. They keep a constant exactly constant.
fn moments(functions: &Functions) -> (Array1<f64>, Array1<f64>, Array1<f64>) {
    let [mut mean, mut squares, mut counts] =
        [(); 3].map(|()| Array1::<f64>::zeros(functions.domain.points()));
    for row in functions.values.rows() {
        Zip::from(row).and(&mut mean).and(&mut squares).and(&mut counts).for_each(
            |value, mean, square, count| {
                if !value.is_nan() {
                    let step = value - *mean;
                    *count += 1.0;
                    *mean += step / *count;
                    *square += step * (value - *mean);
                }
            },
        );
    }
    let overall = mean.sum() / counts.iter().filter(|&&count| count > 0.0).count().max(1) as f64;
    mean.zip_mut_with(&counts, |mean, &count| *mean = if count > 0.0 { *mean } else { f64::NAN });
    functions.domain.bridge(mean.view_mut(), overall);
    (mean, squares, counts)
}

/// Cuts the points where their spread jumps. In a piece that is still uneven, every point stands alone.
fn stretches(points: &[usize], spreads: &Array1<f64>, counts: &Array1<f64>) -> Vec<Vec<usize>> {
    // The ratio that two spreads reach by chance, anywhere, in one data set of a hundred. For a ratio r of two
    // estimates with ν degrees of freedom, √ν sinh(ln r) follows Student's law.
    let mut freedoms: Vec<f64> = points.iter().map(|&point| counts[point] - 1.0).collect();
    freedoms.sort_by(f64::total_cmp);
    let Some(&freedom) = freedoms.get(points.len() / 4) else { return Vec::new() };
    let level = 1.0 - 0.01 / points.len() as f64;
    let chance = (student_quantile(level, freedom) / freedom.sqrt()).asinh().exp();
    let alike = |a: &usize, b: &usize| (spreads[*a] / spreads[*b]).ln().abs() <= JUMP.max(chance).ln();
    let split = |piece: &[usize]| {
        let mut sorted: Vec<f64> = piece.iter().map(|&point| spreads[point]).collect();
        sorted.sort_by(f64::total_cmp);
        let range = quantile(&sorted, 0.9) / quantile(&sorted, 0.1);
        let is_even = range <= RANGE.min(piece.len() as f64).max(chance);
        piece.chunks(if is_even { piece.len() } else { 1 }).map(<[usize]>::to_vec).collect::<Vec<_>>()
    };
    points.chunk_by(alike).flat_map(split).collect()
}
