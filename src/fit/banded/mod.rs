//! The banded candidate: the matrix estimator (4.3) under a tuned prior of the form (4.4).

mod tune;

use super::Grids;
use super::gains::unit;
use super::sample::{Sample, energies};
use super::smooth::Neighbours;
use crate::Result;
use crate::matrix::{Posterior, Row, Statistics};
use crate::model::{Modes, Sign};
use crate::numerics::Transform;
use crate::numerics::linalg::{gram_of_upper, product};
use ndarray::{Array1, Array2, ArrayView1, Axis, s};
use rayon::prelude::*;

/// Curves of more points than this keep only their lowest `WIDEST / 2` modes.
pub(super) const WIDEST: usize = 1024;

/// The posterior on the kept modes, in order of frequency.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Banded {
    /// The posterior mean, J × K.
    pub matrix: Array2<f64>,
    pub prior: Array2<f64>,
    pub noise: Array1<f64>,
    /// R, with Rᵀ R = Xᵀ X.
    pub design: Array2<f64>,
    /// The degrees of freedom behind R.
    pub freedom: f64,
}

impl Banded {
    /// How many modes are kept of a curve of this many points.
    pub(crate) fn kept(points: usize) -> usize {
        if points > WIDEST { WIDEST / 2 } else { points }
    }

    pub(super) fn fit(sample: &Sample, basis: Transform) -> Result<Self> {
        let (inputs, outputs) = (lowest(basis, &sample.grids.input), lowest(basis, &sample.grids.output));
        let x = sample.inputs_in(basis).select(Axis(1), &inputs.0);
        let statistics = Statistics::from_pairs(&x, &sample.outputs_in(basis).select(Axis(1), &outputs.0))?;
        let fixed = sample.prior.map(|(values, factor)| {
            let rows = Modes::all(outputs.0.len());
            Ok::<_, crate::Error>(
                values.matrix("prior", &rows, x.ncols(), Sign::NonNegative)?
                    * (factor / unit(sample.grids).powi(2)),
            )
        });
        let (prior, noise) =
            tune::tune(sample, &statistics, basis, [inputs.1, outputs.1], fixed.transpose()?);
        let matrix = Posterior::with_coloured_noise(&statistics, &prior, &noise)?.mean().clone();
        Ok(Self { matrix, prior, noise, design: statistics.design, freedom: sample.freedom })
    }

    pub(super) fn respond(&self, inputs: &Array2<f64>, basis: Transform, grids: &Grids) -> Array2<f64> {
        scatter(
            product(inputs.select(Axis(1), &lowest(basis, &grids.input).0).view(), self.matrix.t()),
            basis,
            grids,
        )
    }

    /// Each row's strongest modes are treated jointly, and the others one by one.
    pub(super) fn variances(&self, inputs: &Array2<f64>, basis: Transform, grids: &Grids) -> Array2<f64> {
        let by_mode = inputs.t().select(Axis(0), &lowest(basis, &grids.input).0);
        let (gram, mut weak) = (gram_of_upper(self.design.view()), self.prior.clone());
        let (energy, nothing) = (gram.diag().to_owned(), Array1::zeros(self.prior.ncols()));
        let mut variances = Array2::zeros((self.noise.len(), inputs.nrows()));
        variances.outer_iter_mut().into_par_iter().zip(weak.outer_iter_mut()).enumerate().for_each(
            |(j, (mut variances, mut weak))| {
                let (strong, noise) = split(weak.view(), &energy, self.noise[j], self.freedom);
                let prior = weak.select(Axis(0), &strong);
                let row = Row::from_products(&gram, nothing.view(), 0.0, &strong, prior.clone(), noise)
                    .unwrap_or_else(|_| {
                        Row::exact(
                            self.design.select(Axis(1), &strong).view(),
                            Array1::zeros(self.design.nrows()).view(),
                            prior.view(),
                            noise,
                        )
                    });
                variances.assign(&row.prediction_variances(by_mode.select(Axis(0), &strong).t()));
                weak.zip_mut_with(&energy, |prior, energy| *prior /= 1.0 + *prior * energy / noise);
                strong.iter().for_each(|&k| weak[k] = 0.0);
            },
        );
        scatter((variances + product(weak.view(), by_mode.pow2().view())).reversed_axes(), basis, grids)
    }
}

/// Whether most of the variance of these centred curves lies in modes that are not kept.
pub(super) fn misses_most_of(curves: &Array2<f64>) -> bool {
    let points = curves.ncols();
    points > WIDEST && {
        let some = curves.slice(s![..;curves.nrows().div_ceil(64), ..]);
        let energies = energies(&Transform::Cosine.forward(some, &[points]));
        2.0 * energies.slice(s![..Banded::kept(points)]).sum() < energies.sum()
    }
}

/// The places and the numbers of the kept modes.
fn lowest(basis: Transform, shape: &[usize]) -> (Vec<usize>, Array1<f64>) {
    let Neighbours { numbers, mut order, .. } = Neighbours::new(basis, shape);
    order.truncate(Banded::kept(order.len()));
    let numbers = numbers.select(Axis(0), &order);
    (order, numbers)
}

/// Puts values for the kept output modes in their places among all.
fn scatter(values: Array2<f64>, basis: Transform, grids: &Grids) -> Array2<f64> {
    let (places, mut all) =
        (lowest(basis, &grids.output).0, Array2::zeros((values.nrows(), grids.points().1)));
    for (from, mut to) in values.rows().into_iter().zip(all.rows_mut()) {
        places.iter().zip(from).for_each(|(&place, value)| to[place] = *value);
    }
    all
}

/// A row's strongest modes, in order, and its noise variance with the signal of the other modes added.
fn split(prior: ArrayView1<f64>, energy: &Array1<f64>, noise: f64, freedom: f64) -> (Vec<usize>, f64) {
    let (signals, most) = (&prior * energy, (freedom as usize / 5).clamp(40, 160));
    let mut strong: Vec<usize> = (0..signals.len()).filter(|&k| signals[k] > 0.02 * noise).collect();
    if strong.len() > most {
        strong.select_nth_unstable_by(most, |&a, &b| signals[b].total_cmp(&signals[a]));
        strong.truncate(most);
        strong.sort_unstable();
    }
    let mut weak = signals;
    strong.iter().for_each(|&k| weak[k] = 0.0);
    (strong, noise + weak.sum() / freedom)
}
