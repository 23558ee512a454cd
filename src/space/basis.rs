//! From values to coefficients, and back.

use super::Domain;
use crate::numerics::{Planned, Step, Transform, frequencies, position};
use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, Axis};

/// An orthonormal basis on a domain. Functions and their coefficients are rows.
#[derive(Debug, Clone)]
pub(crate) struct Expansion {
    pub transform: Transform,
    pub domain: Domain,
    /// Each mode's number j, from 1: its frequency in half cycles, plus one where there is a constant mode.
    /// On the grid it counts the points.
    pub numbers: Array1<f64>,
    /// The modes from the lowest number to the highest.
    pub order: Vec<usize>,
    planned: Planned,
}

impl Expansion {
    pub fn new(transform: Transform, domain: &Domain) -> Self {
        let length = |wave: [i64; 3]| (wave.iter().map(|k| k * k).sum::<i64>() as f64).sqrt();
        let number = |(mode, wave): (usize, [i64; 3])| match transform {
            Transform::Identity => mode as f64 + 1.0,
            Transform::Sine => length(wave),
            Transform::Cosine => length(wave) + 1.0,
            Transform::Hartley => 2.0 * length(wave) + 1.0,
        };
        let numbers: Array1<f64> =
            frequencies(transform, domain.shape()).into_iter().enumerate().map(number).collect();
        let mut order: Vec<usize> = (0..numbers.len()).collect();
        order.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
        Self { transform, domain: domain.clone(), numbers, order, planned: transform.planned(domain.shape()) }
    }

    /// The points of a curve of this length.
    pub fn of_points(count: usize) -> Self {
        Self::new(Transform::Identity, &Domain::grid(&[count]))
    }

    pub fn modes(&self) -> usize {
        self.numbers.len()
    }

    pub fn is_grid(&self) -> bool {
        self.transform == Transform::Identity
    }

    /// ln j, the scale on which spectra are smooth. On the grid no point is special, and it is 0.
    pub fn ln_number(&self, mode: usize) -> f64 {
        if self.is_grid() { 0.0 } else { self.numbers[mode].ln() }
    }

    /// The least and the greatest ln j.
    pub fn ln_range(&self) -> (f64, f64) {
        (self.ln_number(self.order[0]), self.ln_number(self.order[self.modes() - 1]))
    }

    /// Each mode's place in the order.
    pub fn ranks(&self) -> Vec<usize> {
        let mut ranks = vec![0; self.modes()];
        self.order.iter().enumerate().for_each(|(rank, &mode)| ranks[mode] = rank);
        ranks
    }

    /// The first mode whose ln j is at least `ln`, or the last.
    pub fn nearest(&self, ln: f64) -> usize {
        self.order[self.order.partition_point(|&mode| self.ln_number(mode) < ln).min(self.modes() - 1)]
    }

    pub fn coefficients(&self, functions: &ArrayRef2<f64>) -> Array2<f64> {
        self.planned.apply(functions.view(), Step::Forward)
    }

    pub fn values(&self, coefficients: &ArrayRef2<f64>) -> Array2<f64> {
        self.planned.apply(coefficients.view(), Step::Inverse)
    }

    /// The variances at the points, from those of independent coefficients.
    pub fn pointwise(&self, variances: &ArrayRef2<f64>) -> Array2<f64> {
        self.planned.apply(variances.view(), Step::Variances).mapv_into(|variance| variance.max(0.0))
    }

    /// Applies one of the three above to a single row.
    pub fn one(&self, map: fn(&Self, &ArrayRef2<f64>) -> Array2<f64>, row: &ArrayRef1<f64>) -> Array1<f64> {
        map(self, &row.view().insert_axis(Axis(0))).remove_axis(Axis(0))
    }

    /// Each mode's wave vector: signed cycles for the Fourier basis, half cycles for sines and cosines, and the
    /// point's indices on the grid.
    pub fn waves(&self) -> Vec<[i64; 3]> {
        frequencies(self.transform, self.domain.shape())
    }

    /// The mode of a wave vector, if the grid resolves it.
    pub fn mode_of(&self, wave: [i64; 3]) -> Option<usize> {
        position(self.transform, self.domain.shape(), wave)
    }
}
