//! The separable candidate: the prior a_j b_k, with a noise variance and a scale a_j for each output mode.

use super::low_rank::Projected;
use super::sample::{QUIETEST, Sample, energies};
use super::smooth::Neighbours;
use super::{Basis, LowRank};
use crate::Result;
use crate::matrix::Spectrum;
use crate::numerics::Transform;
use ndarray::{Array1, Axis};

/// b_k = k^(−2q) is tried for these q.
const DECAYS: [f64; 4] = [-1.0, 0.0, 1.0, 2.0];
/// In principal components, b_k is the k-th eigenvalue to these powers.
const POWERS: [f64; 3] = [-0.5, 0.0, 0.5];
/// The input prior is chosen on this many output modes in each octave.
const PER_OCTAVE: usize = 16;

/// One choice of the input factor b_k.
struct InputPrior {
    spectrum: Spectrum,
    variances: Array1<f64>,
    /// As in [`LowRank`].
    explained: Array1<f64>,
    by_mode: Array1<f64>,
}

/// The estimate under the input prior of greatest marginal likelihood.
pub(super) fn fit(sample: &Sample, basis: Basis) -> Result<LowRank> {
    let to = basis.transforms().1;
    let (outputs, neighbours) = (sample.outputs_in(to), Neighbours::new(to, &sample.grids.output));
    let (places, counts, thinned) = neighbours.thinned(PER_OCTAVE);
    let some = outputs.select(Axis(1), &places);
    let scored = input_priors(sample, basis)?.into_iter().map(|prior| {
        let projected = Projected::new(&prior.spectrum, &some);
        (tune(sample, &prior.spectrum.values, &projected, &thinned).0.dot(&counts), prior)
    });
    let InputPrior { spectrum, variances, explained, by_mode } =
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).expect("several priors").1;

    let projected = Projected::new(&spectrum, &outputs);
    let ratios = tune(sample, &spectrum.values, &projected, &neighbours).1;
    let noise = match sample.noise {
        Some(noise) => Array1::from_elem(ratios.len(), noise),
        None => (projected.misfit(&spectrum.values, &ratios) / sample.freedom)
            .mapv(|noise| noise.max(1e-6 * QUIETEST)),
    };
    Ok(LowRank { explained, ..LowRank::new(sample, &spectrum, projected, variances, ratios, noise, by_mode) })
}

fn input_priors(sample: &Sample, basis: Basis) -> Result<Vec<InputPrior>> {
    let from = if basis == Basis::Principal { Transform::Cosine } else { basis.transforms().0 };
    let inputs = sample.inputs_in(from);
    let power = energies(&inputs) / sample.freedom;
    if basis != Basis::Principal {
        let numbers = Neighbours::new(from, &sample.grids.input).numbers;
        let of_decay = |decay: &f64| {
            let variances = numbers.powf(-2.0 * decay);
            let spectrum = Spectrum::new(inputs.view(), variances.view())?;
            Ok(InputPrior {
                explained: Array1::ones(spectrum.values.len()),
                by_mode: &variances * &power,
                spectrum,
                variances,
            })
        };
        return DECAYS.iter().map(of_decay).collect();
    }
    let Spectrum { samples, values, directions } = &sample.principal;
    let top = values.first().map_or(1.0, |value| value * value / sample.freedom);
    let of_exponent = |exponent: f64| {
        let scales = values.mapv(|value| (value / values[0]).max(1e-6).powf(exponent));
        // Directions that no input took are given the prior of the weakest one that did.
        let unseen = scales.last().map_or(1.0, |scale| scale * scale);
        InputPrior {
            spectrum: Spectrum {
                samples: samples.clone(),
                values: values * &scales,
                directions: directions * &scales,
            },
            variances: Array1::from_elem(inputs.ncols(), unseen),
            explained: unseen / scales.pow2(),
            by_mode: power.mapv(|power| power * (power / top).max(1e-12).powf(exponent)),
        }
    };
    Ok(POWERS.map(of_exponent).into())
}

/// Each output mode's log marginal likelihood, and its ratio a_j / γ_j², tuned on the likelihood pooled with its
/// neighbours'. `values` are the singular values of the inputs under their prior.
fn tune(
    sample: &Sample,
    values: &Array1<f64>,
    projected: &Projected,
    neighbours: &Neighbours,
) -> (Array1<f64>, Array1<f64>) {
    let freedom = sample.freedom;
    let exponents = Array1::linspace(-7.0, 30.0, 50) - values.first().map_or(0.0, |value| 2.0 * value.ln());
    let complexity = |ratio: f64| values.iter().map(|value| (ratio * value * value).ln_1p()).sum::<f64>();
    // Without a fixed noise variance, each mode's is profiled out.
    let surprise = |misfit: f64| {
        sample.noise.map_or_else(|| freedom * (misfit + freedom * QUIETEST).ln(), |noise| misfit / noise)
    };
    let ratios = exponents.exp();
    let evidence = -0.5 * (projected.misfits(values, &ratios).mapv_into(surprise) + ratios.mapv(complexity));
    let (mut pooled, sizes) = neighbours.pool(&evidence, 1);
    let (mut totals, mut ratios) = (Array1::zeros(sizes.len()), Array1::zeros(sizes.len()));
    for (mode, (mut weights, own)) in pooled.rows_mut().into_iter().zip(evidence.rows()).enumerate() {
        // The neighbours count for less than the mode itself, since their true ratios differ from its own.
        let share = (sizes[mode] - 1.0).min(16.0) * 0.5;
        weights.zip_mut_with(&own, |score, own| *score = own + share * *score);
        let best = weights.fold(f64::MIN, |best, &score| best.max(score));
        weights.mapv_inplace(|score| if score > best - 20.0 { (score - best).exp() } else { 0.0 });
        totals[mode] = weights.dot(&own) / weights.sum();
        ratios[mode] = (weights.dot(&exponents) / weights.sum()).exp();
    }
    (totals, ratios)
}
