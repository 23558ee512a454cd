//! The prior a_j b_k, with the best of a few input factors b_k.

use super::low_rank::{self, InputPrior, Priors};
use super::{Bases, Earlier, Family, Fitted, Offer, are_curves, vectors};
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
/// Each of several inputs has a level, which takes this many steps. One that is of no use falls about tenfold in each.
const LEVELLINGS: usize = 4;

pub(super) const FAMILY: Family =
    Family { title: "separable {basis}", presumption: 1, entries: vectors, offer, fit, load: low_rank::load };

fn offer(basis: Basis, domains: [&Domain; 2]) -> Offer {
    match basis {
        Basis::Grid => Offer::Never,
        Basis::Cosine if are_curves(domains) => Offer::Always,
        Basis::Principal if are_curves([domains[0]; 2]) => Offer::Always,
        Basis::Laplacian => Offer::Always,
        _ => Offer::OnRequest,
    }
}

fn fit(sample: &Sample, basis: Basis, [modes, outputs]: &Bases, earlier: Earlier) -> Result<Fitted> {
    if basis == Basis::Principal {
        return principal(sample, outputs, earlier);
    }
    let inputs = modes.coefficients(&sample.inputs);
    let power = energies(&inputs) / sample.freedom;
    let prior = |variances: Array1<f64>| {
        let spectrum = Spectrum::new(inputs.view(), variances.view())?;
        let explained = Array1::ones(spectrum.values.len());
        Ok(InputPrior { by_mode: &variances * &power, spectrum, variances, explained })
    };
    let decays: Priors = (DECAYS.len(), &|at| prior(modes.numbers.powf(-2.0 * DECAYS[at])));
    if modes.domain.0.len() == 1 {
        return low_rank::fit(sample, outputs, decays, earlier);
    }
    let (mut variances, tuning) = low_rank::relevel(sample, outputs, decays, earlier, &modes.domain)?;
    for _ in 1..LEVELLINGS {
        variances =
            low_rank::relevel(sample, outputs, (1, &|_| prior(variances.clone())), None, &modes.domain)?.0;
    }
    Ok(Fitted { tuning, ..low_rank::fit(sample, outputs, (1, &|_| prior(variances.clone())), None)? })
}

fn principal(sample: &Sample, outputs: &Expansion, earlier: Earlier) -> Result<Fitted> {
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
                directions: (directions * &scales).into(),
            },
            variances: Array1::from_elem(power.len(), unseen),
            explained: unseen / scales.pow2(),
            by_mode: power.mapv(|power| power * (power / top).max(1e-12).powf(exponent)),
        }
    };
    low_rank::fit(sample, outputs, (POWERS.len(), &|at| Ok(of_exponent(POWERS[at]))), earlier)
}
