//! What held-out residuals say of the size of a prediction's error.

use super::sample::Sample;
use super::smooth::Neighbours;
use super::validation::Validation;
use crate::numerics::{Transform, quantile};
use ndarray::{Array1, Array2, Zip};

/// The most standardised residuals that a model keeps.
const KEPT: usize = 2001;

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

/// The held-out residuals, summed part by part so that any parts can be left out cheaply.
pub(super) struct Calibrator<'a> {
    validation: &'a Validation,
    fixed_noise: Option<f64>,
    neighbours: Neighbours,
    /// For each part, three rows: the number of values at each point, their squares, and their posterior variances.
    sums: Vec<Array2<f64>>,
}

impl<'a> Calibrator<'a> {
    pub fn new(validation: &'a Validation, sample: &Sample) -> Self {
        let Validation { residuals, measured, variances, parts, .. } = validation;
        let sum = |rows: &std::ops::Range<usize>| {
            let mut sums = Array2::zeros((3, residuals.ncols()));
            for row in rows.clone() {
                sums.row_mut(0).scaled_add(1.0, &measured.row(row));
                sums.row_mut(1).scaled_add(1.0, &residuals.row(row).pow2());
                sums.row_mut(2).scaled_add(1.0, &(&variances.row(row) * &measured.row(row)));
            }
            sums
        };
        let neighbours = Neighbours::new(Transform::Identity, &sample.grids.output);
        Self { validation, fixed_noise: sample.noise, neighbours, sums: parts.iter().map(sum).collect() }
    }

    /// The calibration on all parts but `skipped`.
    ///
    /// Each part's residuals are sized by the variances of the others. By its own, a large residual would look small.
    pub fn without(&self, skipped: Option<usize>) -> Calibration {
        let Validation { residuals, measured, variances, parts, .. } = self.validation;
        let used: Vec<usize> = (0..parts.len()).filter(|&part| Some(part) != skipped).collect();
        let (mut all, mut largest) = (Vec::new(), Vec::new());
        // Quantiles need no more than some hundred thousand values.
        let stride = (residuals.len() / (100 * KEPT)).clamp(1, residuals.ncols());
        for &part in &used {
            let others: Vec<usize> =
                used.iter().copied().filter(|&other| other != part || used.len() == 1).collect();
            let [factor, noise, intercept] = self.variances(&others);

            let own = [factor, noise + intercept];
            // A spike in one curve shows in the others' residuals too, through the mean, and must not excuse itself.
            let smooth = own.each_ref().map(smoothed);
            let sizes = |row: usize, [factor, rest]: &[Array1<f64>; 2]| {
                residuals.row(row).abs() / (&variances.row(row) * factor + rest).sqrt()
            };
            for row in parts[part].clone() {
                largest.push(sizes(row, &smooth).fold(0.0, |largest, size| size.max(largest)));
                let scored = sizes(row, &own)
                    .into_iter()
                    .zip(measured.row(row))
                    .filter(|(_, measured)| **measured > 0.0);
                all.extend(scored.map(|(size, _)| size).skip(row % stride).step_by(stride));
            }
        }
        all.sort_unstable_by(f64::total_cmp);
        largest.sort_unstable_by(f64::total_cmp);
        let kept = all.len().min(KEPT);
        let pointwise =
            Array1::from_shape_fn(kept, |rank| quantile(&all, rank as f64 / (kept - 1).max(1) as f64));
        let [factor, noise, intercept] = self.variances(&used);
        Calibration { factor, noise, intercept, pointwise, whole_curve: largest.into() }
    }

    /// The factor, the noise and the intercept's variance that these parts show.
    fn variances(&self, used: &[usize]) -> [Array1<f64>; 3] {
        let Validation { parts, trained_on, least_noise, .. } = self.validation;
        let sums =
            used.iter().fold(Array2::<f64>::zeros(self.sums[0].dim()), |sum, &part| sum + &self.sums[part]);
        let counts = sums.row(0).to_owned();
        let [squares, claimed] = [1, 2].map(|row| {
            let overall = sums.row(row).sum() / counts.sum().max(1.0);
            Zip::from(sums.row(row))
                .and(&counts)
                .map_collect(|sum, &count| if count > 0.0 { sum / count } else { overall })
        });
        let pairs: usize = used.iter().map(|&part| parts[part].len()).sum();
        let errors = self.neighbours.moderate(&squares, pairs as f64, 1e-30);
        let factor = factors(&squares, &claimed, &counts, *least_noise);
        let noise = match self.fixed_noise {
            Some(noise) => Array1::from_elem(errors.len(), noise),
            None => Zip::from(&errors)
                .and(&(&factor * &claimed))
                .map_collect(|error, claimed| (error - claimed).max(0.05 * error) / (1.0 + 1.0 / trained_on)),
        };
        [factor, noise, errors / (trained_on + 1.0)]
    }
}

/// Variances for a whole-curve band: averaged over nearby points. Among many points, some look quiet by
/// chance, and a new curve would break out there.
pub(super) fn smoothed(variances: &Array1<f64>) -> Array1<f64> {
    Neighbours::new(Transform::Identity, &[variances.len()]).mean(variances, 0)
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
