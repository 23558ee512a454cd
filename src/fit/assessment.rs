//! How well a fit predicts pairs that it has not seen.

use super::data::Data;
use super::ensemble::Exit;
use super::sample::Sample;
use super::screen::{groups, recording};
use super::task::Task;
use super::validation::{Validation, omission};
use super::{BadCell, Basis, Candidate};
use crate::numerics::nearest::length;
use crate::space::{Expansion, Functions, Units};
use ndarray::{Array1, Array2, Axis, s};
use serde::Serialize;

/// One candidate's result.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Score {
    /// The candidate.
    pub candidate: Candidate,
    /// Its held-out squared error, over that of the mean. It is infinite if the candidate broke down.
    pub error: f64,
    /// How many held-out pairs it was scored on. If it dropped out early, its error is an estimate from those.
    pub held_out: usize,
    /// Its weight in the blend.
    pub weight: f64,
    /// Why it broke down, if it did.
    pub failure: Option<String>,
}

/// What was found in the data, and so handled differently. [`Fit::notes`](super::Fit::notes) puts it in words.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Findings {
    /// Pairs that repeat an earlier one exactly, and count once.
    pub repeated: usize,
    /// Pairs that are held out with another because they share its input, or nearly.
    pub copies: usize,
    /// The number of sets of pairs that are held out together.
    pub groups: usize,
    /// If the rows drift, and are held out in blocks: the number of groups on either side that are not trained on.
    pub gap: Option<usize>,
    /// The noise's correlation from row to row if they drift, and otherwise within a group.
    pub correlation: f64,
    /// Whether each input lies outside what the others excite, so that held-out errors say little.
    pub designed: bool,
    /// Whether the pairs look like the moments of one [`Recording`](super::Recording).
    pub like_a_recording: bool,
    /// The values that were treated as gaps.
    pub bad_cells: Vec<BadCell>,
    /// Whether the input and the output points appear to have several units.
    pub mixed_units: [bool; 2],
    /// How many input and output points were never measured.
    pub never_measured: [usize; 2],
}

/// One held-out pair, in the data's units.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct HeldOut {
    /// Its row, from 0.
    pub row: usize,
    /// Its mean squared error, over that of the mean on all pairs.
    pub error: f64,
    /// The input channels side by side, with NaN in their gaps.
    #[serde(skip)]
    pub input: Array1<f64>,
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

/// What cross-validation says of a fit. No fit, weight or band rests on the pairs that it is measured on.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Assessment {
    /// The pairs that were used.
    pub pairs: usize,
    /// Pairs that were left out because one function had no values at all.
    pub dropped: usize,
    /// How many input and output values were missing. The nodes between visits do not count. Those of the inputs are completed, and the others left out.
    pub filled: [usize; 2],
    /// What else was found in the data.
    pub findings: Findings,
    /// How many times the candidates were refitted.
    pub folds: usize,
    /// How many pairs were held out.
    pub held_out: usize,
    /// The blend's held-out squared error, over that of the mean.
    pub error: f64,
    /// The same for each candidate. The mean and plain ridge come first.
    pub scores: Vec<Score>,
    /// What the error would be without each input, if there are several.
    pub errors_without: Vec<f64>,
    /// The share of held-out values inside the pointwise band for an observation.
    pub pointwise_coverage: f64,
    /// The share of held-out functions wholly inside the whole-curve band.
    pub whole_curve_coverage: f64,
    /// The held-out pair of median error.
    pub typical: HeldOut,
    /// The one of greatest error.
    pub worst: HeldOut,
    /// The number of independent directions that the inputs excite. An unknown intercept takes up that of their mean.
    pub input_rank: usize,
    /// (cycles across the domain, the first input's variance there as a share of the greatest), by frequency.
    #[serde(skip)]
    pub input_spectrum: Vec<(f64, f64)>,
}

impl Assessment {
    /// The level of the bands whose coverage is measured.
    pub const LEVEL: f64 = 0.95;
    /// A frequency with less than this share of the greatest variance counts as not excited.
    pub const UNEXCITED: f64 = 1e-6;

    /// Whether a candidate was beaten, and so dropped out before all pairs had been held out.
    pub fn has_dropped(&self, score: &Score) -> bool {
        score.failure.is_none() && score.held_out < self.held_out
    }

    /// `half_widths` are those of each part's pointwise and whole-curve band, and `samples` those of all pairs.
    /// `origin` is the input about which the model is linear.
    pub(super) fn new(
        data: &Data,
        bad_cells: Vec<BadCell>,
        task: &Task,
        samples: &[Sample],
        origin: &Array1<f64>,
        validation: &Validation,
        half_widths: &[Vec<Array2<f64>>; 2],
    ) -> crate::Result<Self> {
        let (Validation { parts, baseline, .. }, values) = (validation, validation.values());
        // Rounding is no miss where the output is constant.
        let misses = |half_widths: &[Array2<f64>]| -> Vec<f64> {
            let outside =
                parts.iter().zip(half_widths).map(|(part, half)| (part.residuals.abs() - half) * half);
            outside
                .flat_map(|excess| excess.mapv(|excess| f64::from(excess > 0.0)).sum_axis(Axis(1)))
                .collect()
        };
        let mut pairs = Vec::new();
        for (index, part) in parts.iter().enumerate() {
            let weights = task.units[1].roots.pow2();
            let errors =
                part.residuals.pow2().dot(&weights) / (part.measured.dot(&weights) + f64::MIN_POSITIVE);
            pairs.extend(
                errors.into_iter().enumerate().map(|(at, error)| (error * values / baseline, index, at)),
            );
        }
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let example = |(error, index, at): (f64, usize, usize)| HeldOut {
            row: data.rows[parts[index].rows[at]],
            error,
            input: data.sides[0].values.row(parts[index].rows[at]).to_owned(),
            measured: task.outputs.values.row(parts[index].rows[at]).to_owned(),
            predicted: parts[index].prediction.mean.row(at).to_owned(),
            half_width: half_widths[0][index].row(at).to_owned(),
        };
        let score = |(at, error): (usize, &Result<f64, Exit>)| Score {
            candidate: task.candidates[at],
            error: validation.standings[at].1 / baseline,
            held_out: validation.standings[at].0,
            weight: validation.weights.row(at).mean().unwrap_or(0.0),
            failure: if let Err(Exit::Broken(reason)) = error { Some(reason.clone()) } else { None },
        };
        let unmeasured = |units: &Units| units.counts.iter().filter(|&&count| count == 0.0).count();
        let findings = Findings {
            repeated: data.repeated,
            copies: task.copies,
            groups: groups::firsts(&task.groups).len(),
            gap: task.gap,
            correlation: task.correlation,
            designed: task.is_designed,
            like_a_recording: recording::is_likely(&data.sides),
            mixed_units: task.units.each_ref().map(Units::are_mixed),
            never_measured: task.units.each_ref().map(unmeasured),
            bad_cells,
        };
        Ok(Self {
            pairs: task.count(),
            dropped: data.dropped,
            filled: data.sides.each_ref().map(missing),
            findings,
            folds: validation.folds,
            held_out: pairs.len(),
            error: validation.error() / baseline,
            scores: validation.errors.iter().enumerate().map(score).collect(),
            errors_without: omission::of_blend(
                &(&validation.omissions / *baseline).to_vec(),
                validation.error() / baseline,
            ),
            pointwise_coverage: 1.0 - misses(&half_widths[0]).iter().sum::<f64>() / values,
            whole_curve_coverage: misses(&half_widths[1]).iter().filter(|&&misses| misses == 0.0).count()
                as f64
                / pairs.len() as f64,
            typical: example(pairs[pairs.len() / 2]),
            worst: example(pairs[pairs.len() - 1]),
            input_rank: rank(&samples[samples.len() - 1], origin)?,
            input_spectrum: spectrum(&samples[0], origin),
        })
    }

    /// The score of a candidate, if it was tried.
    pub fn score(&self, candidate: Candidate) -> Option<&Score> {
        self.scores.iter().find(|score| score.candidate == candidate)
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

fn missing(side: &Functions) -> usize {
    side.channels().iter().filter(|own| own.positions.is_none()).map(Functions::gaps).sum()
}

/// What the mean input adds to the centred ones, as one more row. It is zero if the mean is the `origin`.
fn mean_row(sample: &Sample, origin: &Array1<f64>) -> Array1<f64> {
    (&sample.means[0] - origin / &sample.scales[0]) * sample.weight.sqrt()
}

fn rank(sample: &Sample, origin: &Array1<f64>) -> crate::Result<usize> {
    let (principal, mean) = (sample.principal()?, mean_row(sample, origin));
    let least = 1e-8 * principal.values.first().map_or(1.0, |top| top.max(1.0));
    let centred = principal.values.iter().filter(|&&value| value > least).count();
    let directions = principal.directions.slice(s![.., ..centred]);
    let beyond = &mean - directions.dot(&mean.dot(&directions));
    Ok(centred + usize::from(centred < mean.len() && beyond.dot(&beyond).sqrt() > least))
}

/// The mean variance of the Fourier modes at each whole number of cycles.
fn spectrum(sample: &Sample, origin: &Array1<f64>) -> Vec<(f64, f64)> {
    let mut rings: Vec<(f64, f64)> = Vec::new();
    let fourier = &sample.bases(Basis::Fourier)[0];
    let of_mean = fourier.one(Expansion::coefficients, &mean_row(sample, origin)).pow2();
    let (places, energies) = (fourier.places(), sample.input_energies(Basis::Fourier) + of_mean);
    for &mode in &fourier.order[..fourier.resolved()] {
        let (ring, energy) = ((length(places[mode]) / 2.0).round() as usize, energies[mode]);
        rings.resize(rings.len().max(ring + 1), (0.0, 0.0));
        rings[ring] = (rings[ring].0 + energy, rings[ring].1 + 1.0);
    }
    let greatest = rings.iter().fold(f64::MIN_POSITIVE, |greatest, (sum, count)| (sum / count).max(greatest));
    (0..)
        .map(f64::from)
        .zip(rings)
        .filter(|(_, (_, count))| *count > 0.0)
        .map(|(ring, (sum, count))| (ring, sum / count / greatest))
        .collect()
}
