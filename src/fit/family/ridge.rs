//! Plain ridge regression on the grid: one prior variance for all entries of a row.

use super::low_rank::{self, InputPrior};
use super::{Bases, Earlier, Family, Fitted, on_the_grid, vectors};
use crate::Result;
use crate::fit::Basis;
use crate::fit::sample::Sample;
use ndarray::Array1;

pub(super) const FAMILY: Family = Family {
    title: "plain ridge",
    presumption: 0,
    entries: vectors,
    offer: on_the_grid,
    fit,
    load: low_rank::load,
};

fn fit(sample: &Sample, _: Basis, [inputs, outputs]: &Bases, earlier: Earlier) -> Result<Fitted> {
    let spectrum = sample.principal()?;
    let prior = |_| {
        Ok(InputPrior {
            variances: Array1::ones(inputs.modes()),
            explained: Array1::ones(spectrum.values.len()),
            by_mode: sample.input_energies(Basis::Cosine) / sample.freedom,
            spectrum: spectrum.clone(),
        })
    };
    low_rank::fit(sample, outputs, (1, &prior), earlier)
}
