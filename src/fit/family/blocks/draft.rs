//! A block between its prior and its posterior.

use super::kin::{self, Message};
use super::{Block, Sorted, is_local, solve};
use crate::Result;
use crate::fit::family::Bases;
use crate::fit::sample::Sample;
use crate::numerics::linalg::{energies, gathered, product};
use ndarray::{Array1, Array2, Axis};

/// An entry is *active* if all the pairs together give it this share of the noise's variance,
const FAINT: f64 = 0.01;
/// or if it has this share of its row's largest prior variance, and so would matter for other inputs than these.
const LARGE: f64 = 0.1;

/// Rows and columns are ranks.
pub(super) struct Draft {
    pub rows: Vec<usize>,
    pub columns: Vec<usize>,
    prior: Array2<f64>,
    noise: Array1<f64>,
    /// The sum of squares that the prior expects of each row's response.
    signals: Array1<f64>,
}

impl Draft {
    pub fn new(
        sorted: &Sorted,
        rows: &[usize],
        columns: &[usize],
        prior: Array2<f64>,
        noise: Array1<f64>,
    ) -> Self {
        let signals = prior.dot(&sorted.energy.select(Axis(0), columns));
        Self { rows: rows.into(), columns: columns.into(), prior, noise, signals }
    }

    /// Whether each column is active in some row.
    pub fn active(&self, sorted: &Sorted) -> Vec<bool> {
        let mut is_active = vec![false; self.columns.len()];
        for (prior, noise) in self.prior.rows().into_iter().zip(&self.noise) {
            let large = LARGE * prior.fold(0.0, |most: f64, &own| most.max(own));
            for ((is_active, &prior), &k) in is_active.iter_mut().zip(prior).zip(&self.columns) {
                *is_active |= prior * sorted.energy[k] > FAINT * noise || prior > large;
            }
        }
        is_active
    }

    /// The same with only those columns.
    pub fn pruned(self, sorted: &Sorted) -> Self {
        let kept = Vec::from_iter((0..).zip(self.active(sorted)).filter(|own| own.1).map(|own| own.0));
        Self {
            columns: kept.iter().map(|&at| self.columns[at]).collect(),
            prior: gathered(&self.prior, &kept),
            ..self
        }
    }

    fn pairs(&self, sorted: &Sorted) -> [Array2<f64>; 2] {
        [gathered(&sorted.inputs, &self.columns), gathered(&sorted.outputs, &self.rows)]
    }

    pub fn messages(&self, sorted: &Sorted, freedom: f64) -> Vec<Vec<(usize, Message)>> {
        let [x, y] = self.pairs(sorted);
        kin::messages([x.view(), y.view()], &self.columns, &self.prior, &self.noise, freedom)
    }

    /// The posterior, under the prior as [`kin::priors`] has `informed` it. Also gives each row's misfit and expected signal.
    pub fn solve(
        mut self,
        sample: &Sample,
        bases @ [from, to]: &Bases,
        sorted: &Sorted,
        informed: &[Vec<(usize, f64, f64)>],
    ) -> Result<(Block, Array1<f64>, Array1<f64>)> {
        let ([x, mut y], mut centre) = (self.pairs(sorted), Array2::zeros(self.prior.dim()));
        for (row, &j) in self.rows.iter().enumerate() {
            for &(k, mean, factor) in &informed[j] {
                let at = self.columns.binary_search(&k).expect("a column of this block");
                (centre[[row, at]], self.prior[[row, at]]) = (mean, self.prior[[row, at]] * factor);
            }
        }
        if self.rows.iter().any(|&j| !informed[j].is_empty()) {
            y -= &product(x.view(), centre.t());
        }
        let (pairs, Self { prior, noise, .. }) = ([x.view(), y.view()], &self);
        let mean = match sample.prior {
            Some(_) => solve::exact(pairs, prior, noise)?,
            None => solve::mean(pairs, prior, noise, sample.freedom, is_local(bases))?,
        };
        let residuals = energies(&(product(x.view(), mean.t()) - y)) / noise;
        let sizes = (mean.pow2() / (prior + f64::MIN_POSITIVE)).sum_axis(Axis(1));
        let [inputs, outputs] = [(from, self.columns), (to, self.rows)]
            .map(|(modes, ranks)| ranks.iter().map(|&at| modes.order[at]).collect());
        Ok((
            Block { outputs, inputs, mean: mean + centre, prior: self.prior },
            residuals + sizes,
            self.signals,
        ))
    }
}
