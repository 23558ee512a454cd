//! The separable candidate: the prior a_j b_k, with a noise variance and a scale a_j for each output mode.

use super::low_rank::Projected;
use super::sample::{QUIETEST, Sample, energies};
use super::smooth::Neighbours;
use super::{Basis, LowRank};
use crate::Result;
use crate::matrix::Spectrum;
use crate::numerics::Transform;
use ndarray::{Array1, Array2, Axis};

/// b_k = k^(−2q) is tried for these q.
const DECAYS: [f64; 4] = [-1.0, 0.0, 1.0, 2.0];
/// In principal components, b_k is the k-th eigenvalue to these powers.
const POWERS: [f64; 3] = [-0.5, 0.0, 0.5];

/// The estimate under the input prior of greatest marginal likelihood.
pub(super) fn fit(sample: &Sample, basis: Basis) -> Result<LowRank> {
    let (from, to) = basis.transforms();
    let (outputs, neighbours) = (sample.outputs_in(to), Neighbours::new(to, &sample.grids.output));
    let inputs = sample.inputs_in(if basis == Basis::Principal { Transform::Cosine } else { from });
    let variances = energies(&inputs) / sample.freedom;
    let tuned = |spectrum: &Spectrum, input_prior, by_mode| {
        tune(sample, spectrum, &outputs, &neighbours, input_prior, by_mode)
    };

    let estimates: Vec<(f64, LowRank)> = if basis == Basis::Principal {
        let Spectrum { samples, values, directions } = &sample.principal;
        let of_power = |power: f64| {
            let scales = values.mapv(|value| (value / values[0]).max(1e-6).powf(power));
            // Directions that no input took are given the prior of the weakest one that did.
            let unseen = scales.last().map_or(1.0, |scale| scale * scale);
            let spectrum = Spectrum {
                samples: samples.clone(),
                values: values * &scales,
                directions: directions * &scales,
            };
            let top = values.first().map_or(1.0, |value| value * value / sample.freedom);
            let by_mode = variances.mapv(|variance| variance * (variance / top).max(1e-12).powf(power));
            let (evidence, estimate) = tuned(&spectrum, Array1::from_elem(inputs.ncols(), unseen), by_mode);
            (evidence, LowRank { explained: unseen / scales.pow2(), ..estimate })
        };
        POWERS.map(of_power).into()
    } else {
        let numbers = Neighbours::new(from, &sample.grids.input).numbers;
        let of_decay = |decay: &f64| {
            let prior = numbers.powf(-2.0 * decay);
            Ok(tuned(&Spectrum::new(inputs.view(), prior.view())?, prior.clone(), prior * &variances))
        };
        DECAYS.iter().map(of_decay).collect::<Result<_>>()?
    };
    Ok(estimates.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).expect("several priors").1)
}

/// Tunes each output mode's ratio a_j / γ_j² on the likelihood pooled with its neighbours'. Returns the
/// log marginal likelihood too.
fn tune(
    sample: &Sample,
    spectrum: &Spectrum,
    outputs: &Array2<f64>,
    neighbours: &Neighbours,
    input_prior: Array1<f64>,
    by_mode: Array1<f64>,
) -> (f64, LowRank) {
    let (values, freedom, projected) = (&spectrum.values, sample.freedom, Projected::new(spectrum, outputs));
    let exponents = Array1::linspace(-7.0, 30.0, 50) - values.first().map_or(0.0, |value| 2.0 * value.ln());
    let complexity = |ratio: f64| values.iter().map(|value| (ratio * value * value).ln_1p()).sum::<f64>();
    // Without a fixed noise variance, each mode's is profiled out.
    let surprise = |misfit: f64| {
        sample.noise.map_or_else(|| freedom * (misfit + freedom * QUIETEST).ln(), |noise| misfit / noise)
    };
    let ratios = exponents.exp();
    let evidence = -0.5 * (projected.misfits(values, &ratios).mapv(surprise) + ratios.mapv(complexity));

    let (pooled, sizes) = neighbours.pool(&evidence, 1);
    let mut total = 0.0;
    let ratios = Array1::from_shape_fn(outputs.ncols(), |mode| {
        // The neighbours count for less than the mode itself, since their true ratios differ from its own.
        let score = &evidence.row(mode) + &pooled.row(mode) * (sizes[mode] - 1.0).min(16.0) * 0.5;
        let best = score.fold(f64::MIN, |best, &score| best.max(score));
        let weights = score.mapv(|score| if score > best - 20.0 { (score - best).exp() } else { 0.0 });
        total += weights.dot(&evidence.index_axis(Axis(0), mode)) / weights.sum();
        (weights.dot(&exponents) / weights.sum()).exp()
    });
    let noise = match sample.noise {
        Some(noise) => Array1::from_elem(ratios.len(), noise),
        None => (projected.misfit(values, &ratios) / freedom).mapv(|noise| noise.max(1e-6 * QUIETEST)),
    };
    (total, LowRank::new(sample, spectrum, projected, input_prior, ratios, noise, by_mode))
}
