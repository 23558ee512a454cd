//! Bands around predictions, calibrated on held-out residuals.

use super::smooth::Neighbours;
use crate::numerics::{Transform, normal_quantile, quantile, student_quantile};
use ndarray::{Array1, Array2, ArrayD, Axis, Zip};

/// What a band should hold.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Band {
    /// The noise-free response.
    Mean,
    /// A new measurement, noise included.
    Observation,
}

/// Where a band should hold it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// At each point on its own.
    Pointwise,
    /// At all points of a function at once.
    WholeCurve,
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

/// The most standardised residuals that a model keeps.
const KEPT: usize = 2001;

/// How posterior variances become bands, in standard units.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Calibration {
    /// The factor on the posterior variances.
    pub factor: f64,
    /// The noise variance at each output point.
    pub noise: Array1<f64>,
    /// The error variance of the response to the mean input.
    pub intercept: Array1<f64>,
    /// Evenly spaced quantiles of the held-out residuals' sizes, in standard deviations.
    pub pointwise: Array1<f64>,
    /// The largest such size in each held-out function, sorted.
    pub whole_curve: Array1<f64>,
}

impl Calibration {
    /// From held-out residuals and the posterior variances that went with them. Each fold trained on `trained_on` pairs.
    pub(super) fn new(
        residuals: &Array2<f64>,
        measured: &Array2<f64>,
        variances: &Array2<f64>,
        shape: &[usize],
        trained_on: f64,
        fixed_noise: Option<f64>,
    ) -> Self {
        let counts = measured.sum_axis(Axis(0));
        let by_point = |values: Array2<f64>| {
            let (sums, overall) =
                ((&values * measured).sum_axis(Axis(0)), (values * measured).sum() / counts.sum().max(1.0));
            Zip::from(&sums)
                .and(&counts)
                .map_collect(|sum, &count| if count > 0.0 { sum / count } else { overall })
        };
        let (squares, claimed) = (by_point(residuals.pow2()), by_point(variances.clone()));
        let errors =
            Neighbours::new(Transform::Identity, shape).moderate(&squares, residuals.nrows() as f64, 1e-30);
        // The operator's error cannot exceed the whole held-out error.
        let factor = (squares.sum() / claimed.sum().max(1e-300)).min(1.0);
        let noise = match fixed_noise {
            Some(noise) => Array1::from_elem(errors.len(), noise),
            None => Zip::from(&errors).and(&claimed).map_collect(|error, claimed| {
                (error - factor * claimed).max(0.05 * error) / (1.0 + 1.0 / trained_on)
            }),
        };
        let intercept = &errors / (trained_on + 1.0);
        let sizes = residuals.abs() / (variances * factor + &noise + &intercept).sqrt();
        let mut all: Vec<f64> = sizes
            .iter()
            .zip(measured)
            .filter(|(_, measured)| **measured > 0.0)
            .map(|(size, _)| *size)
            .collect();
        let mut largest =
            sizes.map_axis(Axis(1), |row| row.fold(0.0, |largest, size| size.max(largest))).to_vec();
        all.sort_unstable_by(f64::total_cmp);
        largest.sort_unstable_by(f64::total_cmp);
        let kept = all.len().min(KEPT);
        let pointwise =
            Array1::from_shape_fn(kept, |rank| quantile(&all, rank as f64 / (kept - 1).max(1) as f64));
        Self { factor, noise, intercept, pointwise, whole_curve: largest.into() }
    }

    /// The half widths of a band, from the posterior variances of the response.
    pub(super) fn half_widths(
        &self,
        variances: Array2<f64>,
        band: Band,
        extent: Extent,
        level: f64,
    ) -> Array2<f64> {
        let mut variances = variances * self.factor + &self.intercept;
        if band == Band::Observation {
            variances += &self.noise;
        }
        // Šidák's level holds for all points at once, however they are correlated.
        let each =
            if extent == Extent::WholeCurve { level.powf(1.0 / self.noise.len() as f64) } else { level }
                .min(1.0 - 1e-15);
        // The variances rest on few functions, whose errors vary as a whole.
        let gaussian = student_quantile(each, 3.0 * self.whole_curve.len() as f64);
        let seen = if extent == Extent::WholeCurve { &self.whole_curve } else { &self.pointwise }
            .as_slice()
            .expect("standard layout");
        let observed = quantile(seen, level * (1.0 + 1.0 / seen.len() as f64));
        let multiplier = match (band, extent) {
            (Band::Mean, _) => gaussian,
            (_, Extent::Pointwise) if (1.0 - level) * seen.len() as f64 >= 5.0 => {
                observed * gaussian / normal_quantile(each)
            }
            _ => observed.max(gaussian),
        };
        variances.sqrt() * multiplier
    }
}
