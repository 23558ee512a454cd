//! Plain ridge regression on the grid: one prior variance for all entries of a row.

use super::low_rank::{self, InputPrior};
use super::{Bases, Family, Fitted, Offer};
use crate::Result;
use crate::fit::Basis;
use crate::fit::sample::Sample;
use crate::numerics::linalg::energies;
use ndarray::Array1;

pub(super) const FAMILY: Family = Family {
    title: "plain ridge",
    presumption: 0,
    entries: |[_, outputs]| 16.0 * outputs,
    offer: |basis, _| if basis == Basis::Grid { Offer::Always } else { Offer::Never },
    fit,
    load: low_rank::load,
};

fn fit(sample: &Sample, _: Basis, [inputs, outputs]: &Bases) -> Result<Fitted> {
    let (spectrum, cosines) = (sample.principal()?.clone(), &sample.bases(Basis::Cosine)[0]);
    let prior = InputPrior {
        variances: Array1::ones(inputs.modes()),
        explained: Array1::ones(spectrum.values.len()),
        by_mode: energies(&cosines.coefficients(&sample.inputs)) / sample.freedom,
        spectrum,
    };
    low_rank::fit(sample, outputs, vec![prior])
}
