//! From values to coefficients, and back.

use super::ends::{self, Line};
use super::{Domain, Ends, Grid, Modes};
use crate::numerics::linalg::{joined, product};
use crate::numerics::nearest::{Point, length};
use crate::numerics::{Planned, Step, Transform, frequencies, position};
use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, ArrayView2, Axis, s};
use std::sync::Arc;

/// The kind of a basis. On a mesh, all but the points themselves are the eigenvectors of its Laplacian.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Waves {
    Fixed(Transform),
    /// Those that meet the grid's own ends.
    Own,
    /// The eigenvectors of the points in the grid's mask, if it has one.
    Masked,
}

impl From<Transform> for Waves {
    fn from(transform: Transform) -> Self {
        Self::Fixed(transform)
    }
}

/// An orthonormal basis on each channel of a domain. Functions and their coefficients are rows.
///
/// It expands values that are multiplied by the roots of the domain's weights. A covariate is its own coefficient.
#[derive(Debug, Clone)]
pub(crate) struct Expansion {
    pub kind: Waves,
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
    Fast(Transform, Planned),
    /// The basis functions, as rows.
    Dense(Transform, Arc<Array2<f64>>),
    Lines(Arc<[Line]>),
    Modes(Arc<Modes>),
}

/// What the eigenvectors leave is given this many times their highest frequency, so that a curve in ln j tells it from them.
const REST: f64 = 2.0;

impl Map {
    fn new(kind: Waves, grid: &Grid) -> Self {
        let fixed = |transform: Transform| match grid.waves(transform) {
            Some(waves) => Self::Dense(transform, waves),
            None => Self::Fast(transform, transform.planned(grid.shape())),
        };
        match (kind, &grid.modes, &grid.lines) {
            _ if grid.is_covariate || kind == Transform::Identity.into() => fixed(Transform::Identity),
            (_, Some(modes), _) if kind == Waves::Masked || grid.mesh.is_some() => Self::Modes(modes.clone()),
            (Waves::Fixed(transform), ..) => fixed(transform),
            // A shift mixes k with −k alone in this basis, and with more in a product over the axes.
            _ if grid.is_torus() => fixed(Transform::Hartley),
            (.., Some(lines)) => Self::Lines(lines.clone()),
            _ => fixed(Transform::Cosine),
        }
    }

    fn apply(&self, rows: ArrayView2<f64>, step: Step) -> Array2<f64> {
        match (self, step) {
            (Self::Fast(_, planned), _) => planned.apply(rows, step),
            (Self::Dense(_, waves), Step::Forward) => product(rows, waves.t()),
            (Self::Dense(_, waves), Step::Inverse) => product(rows, waves.view()),
            (Self::Dense(_, waves), Step::Variances) => product(rows, waves.pow2().view()),
            (Self::Lines(lines), _) => ends::apply(lines, rows, step),
            (Self::Modes(modes), _) => modes.apply(rows, step),
        }
    }

    fn places(&self, grid: &Grid) -> Vec<Point> {
        match self {
            Self::Fast(transform, _) | Self::Dense(transform, _) => {
                let unit = if *transform == Transform::Hartley { 2.0 } else { 1.0 };
                frequencies(*transform, grid.shape())
                    .into_iter()
                    .map(|k| k.map(|k| k as f64 * unit))
                    .collect()
            }
            Self::Lines(lines) => {
                let along = |at: [usize; 3], axis: usize| {
                    lines.get(axis).map_or(0.0, |own| own.frequencies[at[axis]])
                };
                (0..grid.points())
                    .map(|mode| std::array::from_fn(|axis| along(grid.indices(mode), axis)))
                    .collect()
            }
            Self::Modes(modes) => {
                let highest = modes.frequencies[modes.pivots.len() - 1];
                let mut places = vec![[REST * highest, 0.0, 0.0]; grid.points()];
                modes.pivots.iter().zip(&modes.frequencies).for_each(|(&mode, &own)| places[mode][0] = own);
                places
            }
        }
    }
}

impl Expansion {
    pub fn new(kind: impl Into<Waves>, domain: &Domain) -> Self {
        let kind = kind.into();
        let (mut numbers, mut order, mut maps) = (Vec::new(), Vec::from_iter(0..domain.points()), Vec::new());
        for (points, grid) in domain.channels() {
            let map = Map::new(kind, grid);
            let lengths = Vec::from_iter(map.places(grid).into_iter().map(length));
            let constant = (1.0 - lengths.iter().copied().fold(f64::MAX, f64::min)).max(0.0);
            numbers.extend(lengths.into_iter().enumerate().map(|(mode, length)| match map {
                _ if grid.is_covariate => 1.0,
                Map::Fast(Transform::Identity, _) => mode as f64 + 1.0,
                _ => length + constant,
            }));
            order[points].sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
            maps.push(map);
        }
        Self { kind, domain: domain.clone(), numbers: numbers.into(), order, maps }
    }

    /// The points of a curve of this length.
    pub fn of_points(count: usize) -> Self {
        Self::new(Transform::Identity, &Grid::new(&[count]).into())
    }

    /// The same basis on one of its channels.
    pub fn on(&self, grid: &Grid) -> Self {
        Self::new(self.kind, &grid.clone().into())
    }

    pub fn modes(&self) -> usize {
        self.numbers.len()
    }

    pub fn is_grid(&self) -> bool {
        self.is(Transform::Identity)
    }

    pub fn is(&self, transform: Transform) -> bool {
        self.kind == transform.into()
    }

    /// The eigenvectors behind the first channel's modes, if it has any. They come first in the order.
    pub fn eigenvectors(&self) -> Option<&Arc<Modes>> {
        if let Map::Modes(modes) = &self.maps[0] { Some(modes) } else { None }
    }

    /// How many of the first channel's modes are waves. The others only hold what those leave.
    pub fn resolved(&self) -> usize {
        self.eigenvectors().map_or(self.domain.0[0].points(), |modes| modes.pivots.len())
    }

    /// Whether the first channel's waves repeat along an axis, and so come in steps of a whole cycle.
    pub fn is_periodic(&self, axis: usize) -> bool {
        match &self.maps[0] {
            Map::Fast(transform, _) | Map::Dense(transform, _) => *transform == Transform::Hartley,
            Map::Lines(lines) => lines.get(axis).is_some_and(|line| line.ends == Ends::PERIODIC),
            Map::Modes(_) => false,
        }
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
            [Map::Dense(_, waves)] => waves.pow2().dot(&weights),
            [Map::Modes(modes)] => modes.white(weights),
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

    /// Each mode's wave vector in the first channel, in half cycles across the domain. An eigenvector has only the length
    /// of one, and on the grid it is the point's indices.
    pub fn places(&self) -> Vec<Point> {
        self.maps[0].places(&self.domain.0[0])
    }

    /// A label for each mode in the first channel, which it keeps on a finer grid. That of a Fourier mode counts its cycles.
    pub fn waves(&self) -> Vec<[i64; 3]> {
        match &self.maps[0] {
            Map::Fast(transform, _) | Map::Dense(transform, _) => {
                frequencies(*transform, self.domain.shape())
            }
            Map::Lines(_) => self.places().into_iter().map(|place| place.map(|own| own as i64)).collect(),
            Map::Modes(_) => (0..self.domain.0[0].points()).map(|mode| [mode as i64, 0, 0]).collect(),
        }
    }

    /// The mode of such a label, if the grid resolves it.
    pub fn mode_of(&self, wave: [i64; 3]) -> Option<usize> {
        match &self.maps[0] {
            Map::Fast(transform, _) | Map::Dense(transform, _) => {
                position(*transform, self.domain.shape(), wave)
            }
            Map::Lines(lines) => lines.iter().zip(wave).try_fold(0, |flat, (Line { frequencies, .. }, k)| {
                Some(flat * frequencies.len() + frequencies.iter().position(|&own| own as i64 == k)?)
            }),
            Map::Modes(_) => Some(wave[0] as usize),
        }
    }
}
