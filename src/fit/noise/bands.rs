//! Bands around predictions, calibrated on held-out residuals.

use super::Noise;
use crate::Result;
use crate::error::ensure;
use crate::fit::member::Prediction;
use crate::numerics::{normal_quantile, quantile, student_quantile};
use ndarray::{Array2, ArrayD};

/// What a band should hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Band {
    /// The noise-free response.
    Mean,
    /// A new measurement, noise included.
    Observation,
}

impl Band {
    /// Both.
    pub const ALL: [Self; 2] = [Self::Mean, Self::Observation];

    /// Its name on the command line and in Python.
    pub fn name(self) -> &'static str {
        if self == Self::Mean { "mean" } else { "observation" }
    }
}

/// Where a band should hold it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// At each point on its own.
    Pointwise,
    /// At all points of a function at once.
    WholeCurve,
}

impl Extent {
    /// The level at each of so many `points`. Šidák's holds for all at once, however they are correlated.
    pub(in crate::fit) fn level_at_each(self, level: f64, points: f64) -> f64 {
        if self == Self::WholeCurve { level.powf(1.0 / points) } else { level }.min(1.0 - 1e-15)
    }
}

pub(in crate::fit) fn check_level(level: f64) -> Result<()> {
    ensure!(level > 0.0 && level < 1.0, "the level is {level}; it must lie between 0 and 1, such as 0.95");
    Ok(())
}

/// Predictions with a band around them.
#[derive(Debug, Clone, PartialEq)]
pub struct Interval {
    /// The predictions.
    pub mean: ArrayD<f64>,
    /// The band's lower edge.
    pub lower: ArrayD<f64>,
    /// Its upper edge.
    pub upper: ArrayD<f64>,
}

impl Interval {
    /// The standard deviations of the normal laws that have this pointwise band at its `level`.
    pub fn sd(&self, level: f64) -> ArrayD<f64> {
        (&self.upper - &self.lower) / (2.0 * normal_quantile(level))
    }

    /// The share of `values` inside the band. Gaps are not counted.
    pub fn coverage<'a>(&self, values: impl IntoIterator<Item = &'a f64>) -> f64 {
        let measured =
            values.into_iter().zip(self.lower.iter().zip(&self.upper)).filter(|(value, _)| !value.is_nan());
        crate::numerics::Summary::of(
            measured.map(|(value, (lower, upper))| f64::from(lower <= value && value <= upper)),
        )
        .mean
    }
}

/// The operator's error is less even along a curve than its posterior says, and the noise hides where. Its extremes
/// are taken as those of Student's law with this many degrees of freedom, a variance that is uncertain by half.
const UNEVEN: f64 = 8.0;

impl Noise {
    /// The half widths of a band.
    pub(in crate::fit) fn half_widths(
        &self,
        prediction: &Prediction,
        band: Band,
        extent: Extent,
        level: f64,
    ) -> Array2<f64> {
        let (is_whole, unit) = (extent == Extent::WholeCurve, &self.scatter.unit);
        let points = unit.iter().filter(|&&unit| unit > 0.0).count().max(1) as f64;
        let mut variances = self.scatter.of_mean(prediction);
        if is_whole {
            // A basis whose functions all vanish somewhere claims a certainty there that the data have not earned.
            for mut row in variances.rows_mut() {
                let mean = row.sum() / points;
                row.mapv_inplace(|variance| variance.max(mean));
            }
        }
        if band == Band::Observation {
            variances += &self.scatter.of_noise(prediction, is_whole);
        }
        let each = extent.level_at_each(level, points);
        // The variances rest on few functions, whose errors vary as a whole.
        let gaussian = student_quantile(each, 3.0 * self.functions);
        let seen =
            if is_whole { &self.whole_curve } else { &self.pointwise }.as_slice().expect("standard layout");
        let observed =
            if seen.is_empty() { 0.0 } else { quantile(seen, level * (1.0 + 1.0 / seen.len() as f64)) };
        let multiplier = match (band, extent) {
            (Band::Mean, Extent::Pointwise) => gaussian,
            (Band::Mean, Extent::WholeCurve) => student_quantile(each, UNEVEN).max(gaussian),
            (_, Extent::Pointwise) if (1.0 - level) * seen.len() as f64 >= 5.0 => {
                observed * gaussian / normal_quantile(each)
            }
            _ => observed.max(gaussian),
        };
        variances.sqrt() * (unit * multiplier)
    }
}
