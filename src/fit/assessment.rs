//! How well a fit predicts pairs that it has not seen.

use super::calibration::Calibrator;
use super::pairs::Pairs;
use super::sample::{Sample, energies};
use super::validation::Validation;
use super::{Band, Candidate, Extent};
use crate::numerics::{Transform, frequencies};
use ndarray::{Array1, Array2, Axis, s};
use serde::Serialize;

/// One candidate's result.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Score {
    /// The candidate.
    pub candidate: Candidate,
    /// Its held-out squared error, over that of the mean.
    pub error: f64,
    /// Its weight in the blend.
    pub weight: f64,
}

/// One held-out pair, in the data's units.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct HeldOut {
    /// Its row, from 0.
    pub row: usize,
    /// Its mean squared error, over that of the mean on all pairs.
    pub error: f64,
    /// The output, with NaN in its gaps.
    #[serde(skip)]
    pub measured: Array1<f64>,
    /// The prediction.
    #[serde(skip)]
    pub predicted: Array1<f64>,
    /// The half width of the pointwise band for an observation.
    #[serde(skip)]
    pub half_width: Array1<f64>,
}

/// What cross-validation says of a fit. No figure here was tuned on the pairs that it is measured on.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Assessment {
    /// The pairs that were used.
    pub pairs: usize,
    /// Pairs that were left out because one function had no values at all.
    pub dropped: usize,
    /// How many input and output values were filled in. None of them is scored.
    pub filled: [usize; 2],
    /// How many times the candidates were refitted.
    pub folds: usize,
    /// How many pairs were held out.
    pub held_out: usize,
    /// The blend's held-out squared error, over that of the mean.
    pub error: f64,
    /// The same for each candidate. The mean and plain ridge come first.
    pub scores: Vec<Score>,
    /// The number of output points that plain ridge predicts alone, because the blend does far worse there.
    pub ridge_points: usize,
    /// The share of held-out values inside the pointwise band for an observation.
    pub pointwise_coverage: f64,
    /// The share of held-out functions wholly inside the whole-curve band.
    pub whole_curve_coverage: f64,
    /// The held-out pair of median error.
    pub typical: HeldOut,
    /// The one of greatest error.
    pub worst: HeldOut,
    /// The number of independent directions among the centred inputs.
    pub input_rank: usize,
    /// (cycles across the domain, the inputs' variance there as a share of the greatest), by frequency.
    #[serde(skip)]
    pub input_spectrum: Vec<(f64, f64)>,
}

impl Assessment {
    /// The level of the bands whose coverage is measured.
    pub const LEVEL: f64 = 0.95;
    /// A frequency with less than this share of the greatest variance counts as not excited.
    pub const UNEXCITED: f64 = 1e-6;

    pub(super) fn new(
        pairs: &Pairs,
        sample: &Sample,
        validation: &Validation,
        calibrator: &Calibrator,
        candidates: &[Candidate],
        given: usize,
        folds: usize,
    ) -> Self {
        let Validation { residuals, measured, errors, .. } = validation;
        let [pointwise, whole_curve] = half_widths(validation, calibrator);
        let outside = |half: &Array2<f64>| (residuals.abs() - half).mapv(|excess| f64::from(excess > 0.0));
        let baseline = errors[0].max(1e-300);
        let by_pair =
            residuals.pow2().sum_axis(Axis(1)) / measured.sum_axis(Axis(1)) * (measured.sum() / baseline);
        let mut order: Vec<usize> = (0..by_pair.len()).collect();
        order.sort_by(|&a, &b| by_pair[a].total_cmp(&by_pair[b]));
        let example = |at: usize| {
            let (pair, units) = (validation.rows[at], &pairs.output_units);
            let output = &pairs.outputs.row(pair) * units.scale
                + &units.mean
                + measured.row(at).mapv(|m| if m > 0.0 { 0.0 } else { f64::NAN });
            let predicted = &output - &residuals.row(at) * units.scale;
            HeldOut {
                row: pairs.rows[pair],
                error: by_pair[at],
                measured: output,
                predicted,
                half_width: &pointwise.row(at) * units.scale,
            }
        };
        let score = |(at, &candidate): (usize, &Candidate)| Score {
            candidate,
            error: errors[at] / baseline,
            weight: validation.blend.weights[at],
        };
        let values = &sample.principal.values;
        Self {
            pairs: pairs.rows.len(),
            dropped: given - pairs.rows.len(),
            filled: pairs.filled,
            folds,
            held_out: order.len(),
            error: residuals.pow2().sum() / baseline,
            scores: candidates.iter().enumerate().map(score).collect(),
            ridge_points: validation.blend.to_ridge.sum() as usize,
            pointwise_coverage: 1.0 - outside(&pointwise).sum() / measured.sum(),
            whole_curve_coverage: outside(&whole_curve)
                .sum_axis(Axis(1))
                .mapv(|misses| f64::from(misses == 0.0))
                .sum()
                / order.len() as f64,
            typical: example(order[order.len() / 2]),
            worst: example(order[order.len() - 1]),
            input_rank: values.iter().filter(|&&value| value > 1e-8 * values[0]).count(),
            input_spectrum: spectrum(sample),
        }
    }

    /// The frequencies at which the inputs have less than [`Self::UNEXCITED`] of their greatest variance.
    pub fn unexcited(&self) -> Vec<f64> {
        self.input_spectrum
            .iter()
            .filter(|(_, share)| *share < Self::UNEXCITED)
            .map(|(frequency, _)| *frequency)
            .collect()
    }
}

/// The pointwise and the whole-curve band of each held-out pair, calibrated on the other parts.
fn half_widths(validation: &Validation, calibrator: &Calibrator) -> [Array2<f64>; 2] {
    let Validation { residuals, variances, parts, .. } = validation;
    let mut widths = [Array2::zeros(residuals.dim()), Array2::zeros(residuals.dim())];
    for (part, rows) in parts.iter().enumerate() {
        let (calibration, own) = (calibrator.without(Some(part)), s![rows.clone(), ..]);
        for (widths, extent) in widths.iter_mut().zip([Extent::Pointwise, Extent::WholeCurve]) {
            let variances = variances.slice(own).to_owned();
            widths.slice_mut(own).assign(&calibration.half_widths(
                variances,
                Band::Observation,
                extent,
                Assessment::LEVEL,
            ));
        }
    }
    widths
}

/// The mean variance of the Fourier modes at each whole number of cycles.
fn spectrum(sample: &Sample) -> Vec<(f64, f64)> {
    let mut rings: Vec<(f64, f64)> = Vec::new();
    for (k, energy) in frequencies(Transform::Hartley, &sample.grids.input)
        .iter()
        .zip(energies(&sample.inputs_in(Transform::Hartley)))
    {
        let ring = (k.iter().map(|k| k * k).sum::<i64>() as f64).sqrt().round() as usize;
        rings.resize(rings.len().max(ring + 1), (0.0, 0.0));
        rings[ring] = (rings[ring].0 + energy, rings[ring].1 + 1.0);
    }
    let greatest = rings.iter().fold(0.0, |greatest, (sum, count)| (sum / count).max(greatest));
    (0..)
        .map(f64::from)
        .zip(rings)
        .filter(|(_, (_, count))| *count > 0.0)
        .map(|(ring, (sum, count))| (ring, sum / count / greatest))
        .collect()
}
