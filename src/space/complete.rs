//! From what was measured to whole functions: each channel's conditional mean under its own Gaussian law.
//!
//! This one step serves gaps, sparse visits, other points and noise. An operator is linear, so regressing on that mean
//! is unbiased, and the conditional covariance goes through the operator into the bands.

use super::gaussian::Gaussian;
use super::sparse::{self, Unseen};
use super::{Functions, Grid, Units};
use crate::Result;
use crate::numerics::linalg::{energies, scattered};
use crate::store::{Loaded, Reader, Store};
use ndarray::{ArcArray2, Array1, Array2, Axis};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::ops::Range;

/// What is in doubt about the functions of one channel.
pub(super) struct Doubts {
    /// For each function that has a doubt, its place among them.
    places: Vec<Option<usize>>,
    kind: Kind,
}

enum Kind {
    /// Some points of so many, and rows of errors there whose outer products sum to the conditional covariance.
    Errors(usize, Vec<(Vec<usize>, Array2<f64>)>),
    Visits(Unseen),
}

impl Doubts {
    pub fn of_errors(
        places: Vec<Option<usize>>,
        points: usize,
        errors: Vec<(Vec<usize>, Array2<f64>)>,
    ) -> Self {
        Self { places, kind: Kind::Errors(points, errors) }
    }

    pub fn of_visits(places: Vec<Option<usize>>, unseen: Unseen) -> Self {
        Self { places, kind: Kind::Visits(unseen) }
    }

    /// Adds the variance that they cause in a linear `response`, with a row for each of `rows`.
    pub fn add_variances(
        &self,
        rows: &[usize],
        variances: &mut Array2<f64>,
        response: impl Fn(&Array2<f64>) -> Array2<f64> + Sync,
    ) {
        let mut sharing = BTreeMap::<usize, Vec<usize>>::new();
        for (at, &row) in rows.iter().enumerate() {
            self.places[row].inspect(|&place| sharing.entry(place).or_default().push(at));
        }
        let places = Vec::from_iter(sharing.keys().copied());
        let found: Vec<Array1<f64>> = match &self.kind {
            Kind::Visits(unseen) => unseen.variances(&places, response),
            Kind::Errors(points, errors) => {
                let of_place = |&place: &usize| {
                    energies(&response(&scattered(&errors[place].1, &errors[place].0, *points)))
                };
                places.par_iter().map(of_place).collect()
            }
        };
        for (rows, variance) in sharing.values().zip(found) {
            rows.iter().for_each(|&at| variances.row_mut(at).scaled_add(1.0, &variance));
        }
    }
}

/// Functions without gaps, with their channels side by side.
pub(crate) struct Completion {
    pub values: ArcArray2<f64>,
    /// Each doubt, after the points of its channel.
    doubts: Vec<(Range<usize>, Doubts)>,
}

impl Completion {
    fn of(channels: Vec<(ArcArray2<f64>, Vec<Doubts>)>) -> Self {
        let (mut doubts, mut values, mut end) = (Vec::new(), Vec::new(), 0);
        for (own, its_doubts) in channels {
            let points = end..end + own.ncols();
            doubts.extend(its_doubts.into_iter().map(|doubt| (points.clone(), doubt)));
            values.push(own);
            end = points.end;
        }
        Self { values: super::functions::side_by_side(values), doubts }
    }

    /// The variance that the doubt about each of `rows` causes in a linear `response` of `points` values.
    /// There is none if those rows were measured in full and without noise.
    pub fn variances(
        &self,
        rows: &[usize],
        points: usize,
        response: impl Fn(&Array2<f64>) -> Array2<f64> + Sync,
    ) -> Option<Array2<f64>> {
        let mut variances = None;
        for (own, doubts) in &self.doubts {
            let own = Vec::from_iter(own.clone());
            if rows.iter().any(|&row| doubts.places[row].is_some()) {
                let sum = variances.get_or_insert_with(|| Array2::zeros((rows.len(), points)));
                doubts.add_variances(rows, sum, |changes| {
                    response(&scattered(changes, &own, self.values.ncols()))
                });
            }
        }
        variances
    }
}

/// The law of one channel's functions, and of the noise with which they are measured.
#[derive(Debug, Clone)]
pub(crate) struct Law {
    gaussian: Gaussian,
    /// The noise variance. Where it is zero, any noise counts as part of the functions.
    pub noise: f64,
    /// Whether it was learnt from sparse curves.
    pub is_sparse: bool,
}

impl Law {
    /// The most points on which a law is conditioned on visits. That takes about a second, and the time is cubic.
    pub const VISITED_POINTS: usize = 1024;

    /// Learns each channel's law from the functions in `rows`, which are in order, and completes all of them.
    /// `noise` has the variance of each channel's, where that is known.
    pub fn learn(
        functions: Functions,
        units: &Units,
        rows: &[usize],
        noise: &[Option<f64>],
    ) -> Result<(Vec<Self>, Completion)> {
        let of_channel = |((own, points), &noise): ((Functions, Range<usize>), &Option<f64>)| {
            let (units, grid) = (units.of_points(points), &own.domain.0[0]);
            if own.are_sparse() {
                let (gaussian, found) = sparse::learn(&own, &units, rows, noise)?;
                // On a grid, values that have little to do with their neighbours are rough, and are not thrown away.
                if own.positions.is_some() || noise.is_some() || found < 0.5 * units.common[0].powi(2) {
                    let law = Self { gaussian, noise: found, is_sparse: true };
                    return law.condition(own).map(|completed| (law, completed));
                }
            }
            let (gaussian, values, doubts) = Gaussian::learn(own.clone(), &units, rows)?;
            let Some(noise) = noise.filter(|&noise| noise > 0.0) else {
                return Ok((Self { gaussian, noise: 0.0, is_sparse: false }, (values, vec![doubts])));
            };
            let examples = values.select(Axis(0), &Gaussian::examples(rows, grid)).into();
            let gaussian = Gaussian::under_noise(grid, &examples, units.common[0], noise)?;
            let law = Self { gaussian, noise, is_sparse: false };
            law.condition(own).map(|completed| (law, completed))
        };
        let points = Vec::from_iter(functions.domain.channels().map(|(points, _)| points));
        let channels = functions.channels().into_par_iter().zip(points).zip(noise);
        let (laws, completed) = channels.map(of_channel).collect::<Result<Vec<_>>>()?.into_iter().unzip();
        Ok((laws, Completion::of(completed)))
    }

    /// Completes new functions, with a law for each of their channels.
    pub fn complete(laws: &[Self], channels: Vec<Functions>) -> Result<Completion> {
        let completed = laws.iter().zip(channels).map(|(law, own)| law.condition(own));
        Ok(Completion::of(completed.collect::<Result<_>>()?))
    }

    fn condition(&self, functions: Functions) -> Result<(ArcArray2<f64>, Vec<Doubts>)> {
        if self.is_sparse || functions.positions.is_some() {
            let noise = (self.is_sparse || self.noise > 0.0).then_some(self.noise);
            let (values, doubts) = sparse::complete(&self.gaussian, noise, &functions)?;
            return Ok((values.into(), vec![doubts]));
        }
        if self.noise == 0.0 {
            return self.gaussian.fill(functions.values).map(|(values, doubts)| (values, vec![doubts]));
        }
        let measured = self.gaussian.plus_noise(self.noise)?;
        let (values, gaps) = measured.fill(functions.values)?;
        let (values, errors) = self.gaussian.denoise(&measured, self.noise, &values);
        let (count, points) = values.dim();
        let noise = Doubts::of_errors(vec![Some(0); count], points, vec![((0..points).collect(), errors)]);
        Ok((values.into(), vec![gaps, noise]))
    }

    /// The mean function of each channel, side by side.
    pub fn means(laws: &[Self]) -> Array1<f64> {
        laws.iter().flat_map(|law| law.gaussian.mean.iter().copied()).collect()
    }

    pub fn save(&self) -> Store {
        self.gaussian.save().number("noise", self.noise).number("sparse", self.is_sparse.into())
    }

    pub fn load(reader: &Reader, grid: &Grid) -> Loaded<Self> {
        let is_sparse = reader.number("sparse", 0.0)? > 0.0;
        if is_sparse && (!grid.is_curve() || grid.points() > Self::VISITED_POINTS) {
            return Err(reader.damaged("sparse"));
        }
        Ok(Self { gaussian: Gaussian::load(reader, grid)?, noise: reader.number("noise", 0.0)?, is_sparse })
    }
}
