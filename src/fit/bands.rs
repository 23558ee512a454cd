//! Bands around predictions, calibrated on held-out residuals.

use super::sample::Sample;
use super::smooth::Neighbours;
use super::validation::Validation;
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
/// The operator's error is less even along a curve than its posterior says, and the noise hides where. Its extremes
/// are taken as those of Student's law with this many degrees of freedom, a variance that is uncertain by half.
const UNEVEN: f64 = 8.0;

/// How posterior variances become bands, in standard units.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Calibration {
    /// The factor on the posterior variances at each output point.
    pub factor: Array1<f64>,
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
    /// From the held-out residuals of all parts but `skipped`, and the posterior variances that went with them.
    pub(super) fn new(validation: &Validation, sample: &Sample, skipped: Option<usize>) -> Self {
        let Validation { residuals, measured, variances, parts, trained_on, least_noise, .. } = validation;
        let rows: Vec<usize> = (0..parts.len()).filter(|&row| Some(parts[row]) != skipped).collect();
        let [residuals, measured, variances] =
            &[residuals, measured, variances].map(|all| all.select(Axis(0), &rows));
        let shape = &sample.grids.output;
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
        let factor = factors(&squares, &claimed, &counts, *least_noise);
        let noise = match sample.noise {
            Some(noise) => Array1::from_elem(errors.len(), noise),
            None => Zip::from(&errors)
                .and(&(&factor * &claimed))
                .map_collect(|error, claimed| (error - claimed).max(0.05 * error) / (1.0 + 1.0 / trained_on)),
        };
        let intercept = &errors / (trained_on + 1.0);
        let sizes = residuals.abs() / (variances * &factor + &noise + &intercept).sqrt();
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
        let mut variances = variances * &self.factor + &self.intercept;
        if extent == Extent::WholeCurve {
            // A basis whose functions all vanish somewhere claims a certainty there that the data have not earned.
            for mut row in variances.rows_mut() {
                let mean = row.mean().unwrap_or(0.0);
                row.mapv_inplace(|variance| variance.max(mean));
            }
        }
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
            (Band::Mean, Extent::Pointwise) => gaussian,
            (Band::Mean, Extent::WholeCurve) => student_quantile(each, UNEVEN).max(gaussian),
            (_, Extent::Pointwise) if (1.0 - level) * seen.len() as f64 >= 5.0 => {
                observed * gaussian / normal_quantile(each)
            }
            _ => observed.max(gaussian),
        };
        variances.sqrt() * multiplier
    }
}

/// The factor at each point on the `claimed` variances, given the mean squares of `counts` held-out residuals.
///
/// The operator's error cannot exceed what the noise leaves of the held-out error. Where that stands out from the
/// other points by four standard errors, as it often does near the ends, the excess is the operator's too, up to as
/// much again in all.
fn factors(
    squares: &Array1<f64>,
    claimed: &Array1<f64>,
    counts: &Array1<f64>,
    least_noise: f64,
) -> Array1<f64> {
    // The noise is itself an estimate, so it is given only three quarters of its due.
    let left = squares.sum() - 0.75 * squares.sum().min(least_noise * squares.len() as f64);
    let overall = (left / claimed.sum().max(1e-300)).min(1.0);
    let mut rest = (squares - claimed * overall).to_vec();
    rest.sort_unstable_by(f64::total_cmp);
    let (noise, total) = (quantile(&rest, 0.5).max(0.0), overall * claimed.sum());
    let excess = Zip::from(squares).and(claimed).and(counts).map_collect(|square, claimed, count| {
        let usual = overall * claimed + noise;
        if *square > usual * (1.0 + 4.0 * (2.0 / count).sqrt()) { square - usual } else { 0.0 }
    });
    let share = (total / excess.sum().max(1e-300)).min(1.0);
    let least = 1e-3 * claimed.mean().unwrap_or(0.0) + 1e-300;
    excess * share / claimed.mapv(|claimed| claimed.max(least)) + overall
}
