//! The kernels of a model.

use super::Chosen;
use crate::Result;
use crate::files::Kernels;
use crate::fit::{Model, SeriesModel};

/// Those from all inputs, or from the one that is named. A recording's have the lags that any of its responses lasts.
pub fn kernels(models: Chosen, input: Option<&str>) -> Result<Kernels> {
    let inputs = input.map_or_else(|| models.inputs(), |name| vec![name]);
    let inputs = || inputs.iter();
    match models {
        Chosen::Pairs(models) => {
            let of_output = |model: &Model| {
                Ok((inputs().map(|name| model.kernel_of(name)).collect::<Result<_>>()?, model.intercept()))
            };
            models.iter().map(of_output).collect::<Result<_>>()
        }
        Chosen::Series(models) => {
            let lags = models.iter().map(SeriesModel::memory).max().expect("some models");
            let of_output = |model: &SeriesModel| {
                Ok((
                    inputs().map(|name| model.kernel_of(name, lags)).collect::<Result<_>>()?,
                    model.intercept(lags),
                ))
            };
            models.iter().map(of_output).collect()
        }
    }
    .map(Kernels)
}
