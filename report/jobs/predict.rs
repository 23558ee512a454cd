//! Predictions for functions of which some may be empty, and simulations of a recording.

use super::{Chosen, refuse_for_series};
use crate::files::{Block, Dataset, SeriesData, SeriesSources, Sources};
use crate::fit::{Assessment, At, Band, Channel, Extent, Interval, Model, Query, Recording, SeriesModel};
use crate::{Error, Result};
use ndarray::{ArrayD, Axis};
use std::collections::BTreeSet;
use std::ops::Range;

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

/// For each output, the mean and then what its spread asks for.
pub type Arrays = Vec<Vec<ArrayD<f64>>>;

pub struct Predicted {
    pub arrays: Arrays,
    pub doubts: Doubts,
}

/// The functions without values, and those that are unlike the training inputs.
#[derive(Default)]
pub struct Doubts([Vec<usize>; 2]);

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
        let mut arrays = Vec::new();
        let doubts = self.in_blocks(models, given, false, &mut |_, own| {
            arrays = own;
            Ok(())
        })?;
        Ok(Predicted { arrays, doubts })
    }

    /// The same, handed to `take` in order: in blocks of rows if it `may_split`, and otherwise at once.
    pub fn in_blocks(
        &self,
        models: &[Model],
        given: &[Channel],
        may_split: bool,
        take: &mut dyn FnMut(Block, Arrays) -> Result<()>,
    ) -> Result<Doubts> {
        let (mut known, empty): (Vec<usize>, Vec<usize>) =
            (0..given[0].count()).partition(|&row| given.iter().any(|own| !own.is_empty(row)));
        let given = if known.is_empty() {
            return Err(Error::Data(format!("`{}` holds only gaps", given[0].layout.name)));
        } else if empty.is_empty() {
            given
        } else {
            let rows = Vec::from_iter(known.iter().copied().map(Some));
            &Vec::from_iter(given.iter().map(|own| own.select(&rows)))
        };
        if self.inverse {
            let restored = models[0].restore_channel(&given[0])?;
            let block = Block::whole(restored.shape()[0] + empty.len());
            take(block.clone(), vec![vec![among_gaps(restored, &known, &block.rows)]])?;
            return Ok(Doubts([empty, Vec::new()]));
        }
        let queries = models.iter().map(|model| self.at.iter().try_fold(model.given(given)?, Query::at));
        let queries = queries.collect::<Result<Vec<_>>>()?;
        // An array in the shape of one function is one function.
        known.truncate(queries[0].count());
        let count = known.len() + empty.len();
        let size = queries.iter().map(Query::block).min().filter(|_| may_split).unwrap_or(count);
        for rows in (0..count).step_by(size).map(|first| first..count.min(first + size)) {
            let [start, end] = [rows.start, rows.end].map(|edge| known.partition_point(|&row| row < edge));
            let arrays = |query: &Query| {
                let query = query.rows(start..end);
                let banded = |band, extent, level| query.predict_with_band(band, extent, level);
                let arrays = self.spread.arrays(|| query.predict(), banded)?.into_iter();
                Ok(arrays.map(|own| among_gaps(own, &known[start..end], &rows)).collect())
            };
            let arrays = queries.iter().map(arrays).collect::<Result<_>>()?;
            take(Block { rows, count }, arrays)?;
        }
        let unfamiliar = BTreeSet::from_iter(queries.iter().flat_map(Query::unfamiliar));
        Ok(Doubts([empty, unfamiliar.into_iter().map(|at| known[at]).collect()]))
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
            doubts: Default::default(),
        })
    }
}

impl Doubts {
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
        self.0.iter().zip(findings).filter(|(rows, _)| !rows.is_empty()).map(warning).collect()
    }
}

/// A function for each of `all` rows: these in the `known` ones, and NaN in the others.
fn among_gaps(functions: ArrayD<f64>, known: &[usize], all: &Range<usize>) -> ArrayD<f64> {
    if functions.shape()[0] == all.len() {
        return functions;
    }
    let mut block = ArrayD::from_elem([&[all.len()], &functions.shape()[1..]].concat(), f64::NAN);
    for (row, function) in known.iter().zip(functions.outer_iter()) {
        block.index_axis_mut(Axis(0), row - all.start).assign(&function);
    }
    block
}
