//! Functions on one domain, with a record of which values were measured.

use super::{Domain, Grid};
use crate::error::ensure;
use crate::numerics::linalg::joined;
use crate::{Error, Result};
use ndarray::{ArcArray2, Array1, ArrayRef, ArrayViewMut1, Axis, Dimension, s};
use rayon::prelude::*;

/// One function a row. A NaN marks a value that was not measured.
#[derive(Debug, Clone)]
pub(crate) struct Functions {
    pub domain: Domain,
    /// Copies share them until one is changed.
    pub values: ArcArray2<f64>,
    /// The true coordinate of each value, where curves were measured between their grid's points.
    pub positions: Option<ArcArray2<f64>>,
}

impl Functions {
    /// The first axis counts the functions, and a vector holds one value for each. `what` names them in errors.
    pub fn new<D: Dimension>(array: &ArrayRef<f64, D>, what: &str) -> Result<Self> {
        let full = array.shape();
        ensure!(
            (1..=4).contains(&full.len()),
            "the {what} have the shape {full:?}; give one function along the first axis, on 1 to 3 axes of its own"
        );
        ensure!(!array.is_empty(), "the {what} have the shape {full:?}, which holds no values");
        let domain = Domain::from(Grid::new(if full.len() == 1 { &[1] } else { &full[1..] }));
        let rows = array.to_shape((full[0], domain.points())).expect("as many values");
        let values = rows.as_standard_layout().into_owned().into_shared();
        if let Some(at) = values.iter().position(|value| value.is_infinite()) {
            let (function, point) = (at / values.ncols() + 1, at % values.ncols() + 1);
            return Err(Error::Data(format!(
                "function {function} of the {what} is infinite at point {point}; mark a missing value as NaN"
            )));
        }
        Ok(Self { domain, values, positions: None })
    }

    /// Channels of as many functions, side by side.
    pub fn of_channels(channels: Vec<Self>) -> Self {
        let positions = |own: &Self| {
            own.positions.clone().unwrap_or_else(|| ArcArray2::from_elem(own.values.dim(), f64::NAN))
        };
        let has_positions = channels.iter().any(|own| own.positions.is_some());
        Self {
            domain: Domain(channels.iter().flat_map(|own| own.domain.0.clone()).collect()),
            positions: has_positions.then(|| side_by_side(channels.iter().map(positions).collect())),
            values: side_by_side(channels.into_iter().map(|own| own.values).collect()),
        }
    }

    /// Each channel by itself. No value is copied.
    pub fn channels(&self) -> Vec<Self> {
        let of_channel = |(points, grid): (std::ops::Range<usize>, &Grid)| {
            let own = |all: &ArcArray2<f64>| all.clone().slice_move(s![.., points.clone()]);
            let positions = self.positions.as_ref().map(own).filter(|own| own.iter().any(|at| !at.is_nan()));
            Self { domain: grid.clone().into(), values: own(&self.values), positions }
        };
        self.domain.channels().map(of_channel).collect()
    }

    pub fn count(&self) -> usize {
        self.values.nrows()
    }

    pub fn is_empty(&self, row: usize) -> bool {
        self.values.row(row).iter().all(|value| value.is_nan())
    }

    /// The number of values that were not measured.
    pub fn gaps(&self) -> usize {
        self.values.iter().filter(|value| value.is_nan()).count()
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        if rows.iter().copied().eq(0..self.count()) {
            return self.clone();
        }
        let select = |all: &ArcArray2<f64>| all.select(Axis(0), rows).into();
        Self {
            domain: self.domain.clone(),
            values: select(&self.values),
            positions: self.positions.as_ref().map(select),
        }
    }

    /// The values with a first guess in each gap: `centre`, offset as the nearest measured values are,
    /// in multiples of `scale`.
    pub fn bridged(&self, centre: &Array1<f64>, scale: &Array1<f64>) -> ArcArray2<f64> {
        let mut values = self.values.clone();
        if self.gaps() == 0 {
            return values;
        }
        values.outer_iter_mut().into_par_iter().for_each(|mut row| {
            if row.iter().any(|value| value.is_nan()) {
                let mut offsets = (&row - centre) / scale;
                self.domain.bridge(offsets.view_mut(), 0.0);
                let guesses = offsets * scale + centre;
                row.zip_mut_with(&guesses, |value, guess| {
                    *value = if value.is_nan() { *guess } else { *value }
                });
            }
        });
        values
    }
}

/// Arrays with as many rows, as one. A single array is not copied.
pub(super) fn side_by_side(mut parts: Vec<ArcArray2<f64>>) -> ArcArray2<f64> {
    match parts.len() {
        1 => parts.remove(0),
        _ => joined(parts.iter().map(|part| part.view()), 1).into(),
    }
}

impl Domain {
    /// Fills each gap from the nearest measured value in both directions of each axis, weighted by nearness. On a curve
    /// that is a straight line, and on a mesh the neighbours are averaged, ring by ring. A gap with no such value gets `otherwise`.
    pub(super) fn bridge(&self, mut values: ArrayViewMut1<f64>, otherwise: f64) {
        for (points, grid) in self.channels() {
            grid.mesh.iter().for_each(|mesh| mesh.bridge(values.slice_mut(s![points.clone()])));
        }
        let mut sums = Array1::from_elem(values.len(), (0.0, 0.0));
        for (first, stride, length) in self.lines() {
            for backwards in [false, true] {
                let mut last: Option<(usize, f64)> = None;
                for step in 0..length {
                    let point = first + stride * if backwards { length - 1 - step } else { step };
                    if !values[point].is_nan() {
                        last = Some((step, values[point]));
                    } else if let Some((from, value)) = last {
                        let weight = 1.0 / (step - from) as f64;
                        sums[point] = (sums[point].0 + weight * value, sums[point].1 + weight);
                    }
                }
            }
        }
        values.zip_mut_with(&sums, |value, &(sum, weight)| {
            if value.is_nan() {
                *value = if weight > 0.0 { sum / weight } else { otherwise };
            }
        });
    }
}
