//! The prior a_j b_k, with the best of a few input factors b_k.

use super::low_rank::{self, InputPrior};
use super::{Bases, Family, Fitted, Offer, vectors};
use crate::Result;
use crate::fit::Basis;
use crate::fit::sample::Sample;
use crate::matrix::Spectrum;
use crate::numerics::linalg::energies;
use crate::space::{Domain, Expansion};
use ndarray::Array1;

/// b_k = k^(−2q) is tried for these q, from a first derivative to a second integral.
const DECAYS: [f64; 4] = [-1.0, 0.0, 1.0, 2.0];
/// In principal components, b_k is the k-th eigenvalue to these powers.
const POWERS: [f64; 3] = [-0.5, 0.0, 0.5];

pub(super) const FAMILY: Family =
    Family { title: "separable {basis}", presumption: 1, entries: vectors, offer, fit, load: low_rank::load };

fn offer(basis: Basis, domains: [&Domain; 2]) -> Offer {
    match basis {
        Basis::Grid => Offer::Never,
        Basis::Cosine | Basis::Principal if domains.iter().all(|domain| domain.is_curve()) => Offer::Always,
        _ => Offer::OnRequest,
    }
}

fn fit(sample: &Sample, basis: Basis, [inputs, outputs]: &Bases) -> Result<Fitted> {
    let priors = if basis == Basis::Principal { principal(sample)? } else { decaying(sample, inputs)? };
    low_rank::fit(sample, outputs, priors)
}

fn decaying(sample: &Sample, modes: &Expansion) -> Result<Vec<InputPrior>> {
    let inputs = modes.coefficients(&sample.inputs);
    let power = energies(&inputs) / sample.freedom;
    let of_decay = |decay: &f64| {
        let variances = modes.numbers.powf(-2.0 * decay);
        let spectrum = Spectrum::new(inputs.view(), variances.view())?;
        let explained = Array1::ones(spectrum.values.len());
        Ok(InputPrior { by_mode: &variances * &power, spectrum, variances, explained })
    };
    DECAYS.iter().map(of_decay).collect()
}

fn principal(sample: &Sample) -> Result<Vec<InputPrior>> {
    let power = sample.input_energies(Basis::Cosine) / sample.freedom;
    let Spectrum { samples, values, directions } = sample.principal()?;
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
            variances: Array1::from_elem(power.len(), unseen),
            explained: unseen / scales.pow2(),
            by_mode: power.mapv(|power| power * (power / top).max(1e-12).powf(exponent)),
        }
    };
    Ok(POWERS.map(of_exponent).into())
}
