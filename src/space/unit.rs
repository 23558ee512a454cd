//! The size of functions, and whether all their points share one unit.

use super::{Expansion, Functions};
use crate::Result;
use crate::error::ensure;
use crate::numerics::{quantile, student_quantile};
use ndarray::{Array1, Zip, s};
use std::ops::Range;

/// A curve that rises steadily from zero is 3 times as large at its second point as at its first. A larger jump in
/// the spread between neighbours suggests another unit.
const JUMP: f64 = 4.0;
/// Along a stretch of one unit, the spread of most points differs by no more than this, or than their number.
const RANGE: f64 = 30.0;

/// An array with an axis no longer than this may be a stack of several quantities.
const STACKED: usize = 8;

/// The mean function, and the typical distance from it.
#[derive(Debug, Clone)]
pub(crate) struct Units {
    pub mean: Array1<f64>,
    /// The typical distance over all the points of each point's channel.
    pub common: Array1<f64>,
    /// That of each point's own stretch.
    pub own: Array1<f64>,
    /// The most stretches of points that appear to share a unit in any channel. There is none if no point varies.
    pub stretches: usize,
    /// The points that never vary.
    pub constant: Vec<usize>,
    /// How many values were measured at each point. Between the points of a grid, it is a mean over a few of them.
    pub counts: Array1<f64>,
    /// The root of each point's weight, which is what a constant of one unit is in standard units.
    pub roots: Array1<f64>,
}

impl Units {
    /// `what` names the functions in errors.
    pub fn of(functions: &Functions, what: &str) -> Result<Self> {
        let channels =
            functions.channels().iter().map(|own| Self::of_channel(own, what)).collect::<Result<Vec<_>>>()?;
        let all = |of: fn(&Self) -> &Array1<f64>| channels.iter().flat_map(of).copied().collect();
        let constant = channels.iter().zip(functions.domain.channels());
        Ok(Self {
            mean: all(|own| &own.mean),
            common: all(|own| &own.common),
            own: all(|own| &own.own),
            counts: all(|own| &own.counts),
            stretches: channels.iter().map(|own| own.stretches).max().unwrap_or(0),
            constant: constant
                .flat_map(|(own, (points, _))| own.constant.iter().map(move |at| points.start + at))
                .collect(),
            roots: functions.domain.weights().sqrt(),
        })
    }

    /// The sizes and the counts of some points, such as those of a channel.
    pub(super) fn of_points(&self, points: Range<usize>) -> Self {
        let [mean, common, own, counts, roots] =
            [&self.mean, &self.common, &self.own, &self.counts, &self.roots]
                .map(|all| all.slice(s![points.clone()]).to_owned());
        Self { mean, common, own, counts, roots, stretches: self.stretches, constant: Vec::new() }
    }

    fn of_channel(functions: &Functions, what: &str) -> Result<Self> {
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

        // Visits are one column of a table, and levels one covariate. A field is one quantity, which may fade to nothing at an edge.
        let grid = &functions.domain.0[0];
        let is_field =
            grid.mesh.is_some() || !grid.is_curve() && grid.shape().iter().all(|&length| length > STACKED);
        let is_one = functions.positions.is_some() || grid.is_covariate || is_field;
        let mut stretches =
            if is_one { vec![varying.clone()] } else { stretches(&varying, &spreads, &counts) };
        stretches.retain(|stretch| !stretch.is_empty());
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
        let counts = match functions.positions {
            Some(_) => Expansion::of_points(counts.len()).local_mean(&counts, 0),
            None => counts,
        };
        let (common, roots) = (Array1::from_elem(own.len(), common), Array1::ones(own.len()));
        Ok(Self { mean, common, own, stretches: stretches.len(), constant, counts, roots })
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

    /// The standard unit of each point: the scale of its own stretch if `rescaled`, and otherwise that of its channel,
    /// over the root of its weight. So a sum of squares in standard units is an integral.
    pub fn scale(&self, rescaled: bool) -> Array1<f64> {
        (if rescaled { &self.own } else { &self.common }) / &self.roots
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
