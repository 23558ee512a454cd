//! Predictions for functions of which some may be empty, and simulations of a recording.

use super::{Chosen, refuse_for_series};
use crate::files::{Dataset, SeriesData, SeriesSources, Sources};
use crate::fit::{Assessment, At, Band, Channel, Extent, Interval, Model, Recording, SeriesModel};
use crate::{Error, Result};
use ndarray::{ArrayD, Axis};
use std::collections::BTreeSet;

/// The band that is meant if none is named.
pub const BAND: Band = Band::Observation;
/// A warning names no more functions than this.
const NAMED: usize = 10;

/// What is wanted beside the mean.
#[derive(Clone, Copy)]
pub enum Spread {
    None,
    /// The lower and the upper edge, at a level.
    Band(Band, Extent, f64),
    /// The standard deviations that give the pointwise band whose coverage is assessed.
    Sd(Band),
}

impl Spread {
    fn arrays(
        self,
        mean: impl FnOnce() -> Result<ArrayD<f64>>,
        banded: impl FnOnce(Band, Extent, f64) -> Result<Interval>,
    ) -> Result<Vec<ArrayD<f64>>> {
        match self {
            Self::None => Ok(vec![mean()?]),
            Self::Band(band, extent, level) => {
                banded(band, extent, level).map(|own| vec![own.mean, own.lower, own.upper])
            }
            Self::Sd(band) => {
                let interval = banded(band, Extent::Pointwise, Assessment::LEVEL)?;
                let sd = interval.sd(Assessment::LEVEL);
                Ok(vec![interval.mean, sd])
            }
        }
    }
}

pub struct Request {
    pub spread: Spread,
    pub at: Option<At>,
    /// Outputs are given, and their inputs are wanted.
    pub inverse: bool,
}

pub struct Predicted {
    /// For each output, the mean and then what its spread asks for.
    pub arrays: Vec<Vec<ArrayD<f64>>>,
    /// The functions without values, and those that are unlike the training inputs.
    doubtful: [Vec<usize>; 2],
}

impl Request {
    /// Reads what is given, which `sources` and the result have as their inputs even if it is outputs.
    pub fn read(&self, models: &[Model], mut sources: Sources) -> Result<Dataset> {
        if !self.inverse {
            return sources.read_for(models);
        }
        Chosen::Pairs(models).require_one("to start from")?;
        (sources.options[1], sources.long[1]) = (sources.options[0], sources.long.contains(&true));
        std::mem::swap(&mut sources.inputs, &mut sources.outputs);
        let mut data = sources.read_for(models)?;
        std::mem::swap(&mut data.inputs, &mut data.outputs);
        Ok(data)
    }

    /// A function without values gets NaN.
    pub fn predict(&self, models: &[Model], given: &[Channel]) -> Result<Predicted> {
        let count = given[0].count();
        let (known, empty): (Vec<usize>, Vec<usize>) =
            (0..count).partition(|&row| given.iter().any(|own| !own.is_empty(row)));
        if known.is_empty() {
            return Err(Error::Data(format!("`{}` holds only gaps", given[0].layout.name)));
        } else if !empty.is_empty() {
            let rows = Vec::from_iter(known.iter().copied().map(Some));
            let Predicted { mut arrays, doubtful: [_, unfamiliar] } =
                self.predict(models, &Vec::from_iter(given.iter().map(|own| own.select(&rows))))?;
            arrays.iter_mut().flatten().for_each(|array| *array = among_gaps(array, &known, count));
            return Ok(Predicted {
                arrays,
                doubtful: [empty, unfamiliar.iter().map(|&at| known[at]).collect()],
            });
        }
        let (arrays, unfamiliar): (_, Vec<Vec<usize>>) =
            models.iter().map(|model| self.of_output(model, given)).collect::<Result<_>>()?;
        Ok(Predicted { arrays, doubtful: [empty, Vec::from_iter(BTreeSet::from_iter(unfamiliar.concat()))] })
    }

    fn of_output(&self, model: &Model, given: &[Channel]) -> Result<(Vec<ArrayD<f64>>, Vec<usize>)> {
        if self.inverse {
            return Ok((vec![model.restore_channel(&given[0])?], Vec::new()));
        }
        let query = self.at.iter().try_fold(model.given(given)?, |query, at| query.at(at))?;
        let banded = |band, extent, level| query.predict_with_band(band, extent, level);
        Ok((self.spread.arrays(|| query.predict(), banded)?, query.unfamiliar()))
    }

    pub fn read_series(&self, models: &[SeriesModel], sources: &SeriesSources) -> Result<SeriesData> {
        refuse_for_series(&[("--at", self.at.is_some()), ("--inverse", self.inverse)])?;
        sources.read_for(models)
    }

    pub fn simulate(&self, models: &[SeriesModel], recording: &Recording) -> Result<Predicted> {
        let simulate = |model: &SeriesModel| {
            let banded = |band, extent, level| model.simulate_with_band(recording, band, extent, level);
            self.spread.arrays(|| Ok(model.simulate(recording)?.into_dyn()), banded)
        };
        Ok(Predicted {
            arrays: models.iter().map(simulate).collect::<Result<_>>()?,
            doubtful: Default::default(),
        })
    }
}

impl Predicted {
    /// What is doubtful about some of the functions, which are called by their `name`.
    pub fn warnings(&self, name: impl Fn(usize) -> String) -> Vec<String> {
        let findings = [
            "have no values, so their rows are NaN",
            "lie where the training inputs never went, so their predictions are extrapolations",
        ];
        let warning = |(rows, finding): (&Vec<usize>, &str)| {
            let names = rows.iter().take(NAMED).map(|&row| name(row));
            let names = Vec::from_iter(names.chain((rows.len() > NAMED).then(|| "and more".into())));
            format!("{} of the functions {finding}: {}", rows.len(), names.join(", "))
        };
        self.doubtful.iter().zip(findings).filter(|(rows, _)| !rows.is_empty()).map(warning).collect()
    }
}

/// `count` functions, with these in their `rows` and NaN in the others.
fn among_gaps(functions: &ArrayD<f64>, rows: &[usize], count: usize) -> ArrayD<f64> {
    let mut all = ArrayD::from_elem([&[count], &functions.shape()[1..]].concat(), f64::NAN);
    rows.iter()
        .zip(functions.outer_iter())
        .for_each(|(&row, function)| all.index_axis_mut(Axis(0), row).assign(&function));
    all
}
