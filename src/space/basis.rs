//! From values to coefficients, and back.

use super::{Domain, Grid};
use crate::numerics::linalg::{joined, product};
use crate::numerics::{Planned, Step, Transform, frequencies, position};
use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, ArrayView2, Axis, s};
use std::sync::Arc;

/// An orthonormal basis on each channel of a domain. Functions and their coefficients are rows.
///
/// It expands values that are multiplied by the roots of the domain's weights. A covariate is its own coefficient.
#[derive(Debug, Clone)]
pub(crate) struct Expansion {
    pub transform: Transform,
    pub domain: Domain,
    /// Each mode's number j, from 1: its frequency in half cycles, plus one where there is a constant mode.
    /// On the grid it counts the points.
    pub numbers: Array1<f64>,
    /// The modes of each channel in turn, from the lowest number to the highest.
    pub order: Vec<usize>,
    maps: Vec<Map>,
}

/// One channel's transform.
#[derive(Debug, Clone)]
enum Map {
    Fast(Planned),
    /// The basis functions, as rows.
    Dense(Arc<Array2<f64>>),
}

impl Map {
    fn apply(&self, rows: ArrayView2<f64>, step: Step) -> Array2<f64> {
        match (self, step) {
            (Self::Fast(planned), _) => planned.apply(rows, step),
            (Self::Dense(waves), Step::Forward) => product(rows, waves.t()),
            (Self::Dense(waves), Step::Inverse) => product(rows, waves.view()),
            (Self::Dense(waves), Step::Variances) => product(rows, waves.pow2().view()),
        }
    }
}

impl Expansion {
    pub fn new(transform: Transform, domain: &Domain) -> Self {
        let length = |wave: [i64; 3]| (wave.iter().map(|k| k * k).sum::<i64>() as f64).sqrt();
        let (mut numbers, mut order, mut maps) = (Vec::new(), Vec::from_iter(0..domain.points()), Vec::new());
        for (points, grid) in domain.channels() {
            let own = if grid.is_covariate { Transform::Identity } else { transform };
            let number = |(mode, wave): (usize, [i64; 3])| match own {
                Transform::Identity if grid.is_covariate => 1.0,
                Transform::Identity => mode as f64 + 1.0,
                Transform::Sine => length(wave),
                Transform::Cosine => length(wave) + 1.0,
                Transform::Hartley => 2.0 * length(wave) + 1.0,
            };
            numbers.extend(frequencies(own, grid.shape()).into_iter().enumerate().map(number));
            order[points].sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
            maps.push(grid.waves(own).map_or_else(|| Map::Fast(own.planned(grid.shape())), Map::Dense));
        }
        Self { transform, domain: domain.clone(), numbers: numbers.into(), order, maps }
    }

    /// The points of a curve of this length.
    pub fn of_points(count: usize) -> Self {
        Self::new(Transform::Identity, &Grid::new(&[count]).into())
    }

    /// The same basis on one of its channels.
    pub fn on(&self, grid: &Grid) -> Self {
        Self::new(self.transform, &grid.clone().into())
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
        self.apply(functions, Step::Forward)
    }

    pub fn values(&self, coefficients: &ArrayRef2<f64>) -> Array2<f64> {
        self.apply(coefficients, Step::Inverse)
    }

    /// The variances at the points, from those of independent coefficients.
    pub fn pointwise(&self, variances: &ArrayRef2<f64>) -> Array2<f64> {
        self.apply(variances, Step::Variances).mapv_into(|variance| variance.max(0.0))
    }

    /// The variance in each mode of a noise that has the variance 1 at every point.
    pub fn white(&self) -> Array1<f64> {
        let weights = self.domain.weights();
        match &self.maps[..] {
            [Map::Dense(waves)] => waves.pow2().dot(&weights),
            _ if self.is_grid() => weights,
            _ => Array1::ones(weights.len()),
        }
    }

    fn apply(&self, rows: &ArrayRef2<f64>, step: Step) -> Array2<f64> {
        let channels = self.maps.iter().zip(self.domain.channels());
        let mut parts =
            Vec::from_iter(channels.map(|(map, (points, _))| map.apply(rows.slice(s![.., points]), step)));
        if parts.len() == 1 { parts.remove(0) } else { joined(parts.iter().map(|part| part.view()), 1) }
    }

    /// Applies `coefficients`, `values` or `pointwise` to a single row.
    pub fn one(&self, map: fn(&Self, &ArrayRef2<f64>) -> Array2<f64>, row: &ArrayRef1<f64>) -> Array1<f64> {
        map(self, &row.view().insert_axis(Axis(0))).remove_axis(Axis(0))
    }

    /// Each mode's wave vector in the first channel: signed cycles for the Fourier basis, half cycles for sines and cosines, and the
    /// point's indices on the grid.
    pub fn waves(&self) -> Vec<[i64; 3]> {
        frequencies(self.transform, self.domain.shape())
    }

    /// The mode of a wave vector, if the grid resolves it.
    pub fn mode_of(&self, wave: [i64; 3]) -> Option<usize> {
        position(self.transform, self.domain.shape(), wave)
    }
}
