//! Functions on one domain, with a record of which values were measured.

use super::Domain;
use crate::error::ensure;
use crate::{Error, Result};
use ndarray::{ArcArray2, Array1, ArrayRef, ArrayViewMut1, Axis, Dimension};
use rayon::prelude::*;

/// One function a row. A NaN marks a value that was not measured.
#[derive(Debug, Clone)]
pub(crate) struct Functions {
    pub domain: Domain,
    /// Copies share them until one is changed.
    pub values: ArcArray2<f64>,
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
        let domain = Domain::grid(if full.len() == 1 { &[1] } else { &full[1..] });
        let rows = array.to_shape((full[0], domain.points())).expect("as many values");
        let values = rows.as_standard_layout().into_owned().into_shared();
        if let Some(at) = values.iter().position(|value| value.is_infinite()) {
            let (function, point) = (at / values.ncols() + 1, at % values.ncols() + 1);
            return Err(Error::Data(format!(
                "function {function} of the {what} is infinite at point {point}; mark a missing value as NaN"
            )));
        }
        Ok(Self { domain, values })
    }

    /// The same for a known domain, where an array of the shape of one function is one function. None may be empty.
    pub fn on<D: Dimension>(domain: &Domain, array: &ArrayRef<f64, D>, what: &'static str) -> Result<Self> {
        let mut functions = Self::new(array, what)?;
        if functions.domain != *domain {
            if array.shape() != domain.shape() && array.shape() != [domain.points(), 1] {
                return Err(Error::Shape {
                    what,
                    found: array.shape().into(),
                    wanted: domain.shape().into(),
                });
            }
            let values =
                functions.values.into_shape_with_order((1, domain.points())).expect("as many values");
            functions = Self { domain: domain.clone(), values };
        }
        match (0..functions.count()).find(|&row| functions.is_empty(row)) {
            Some(row) => {
                Err(Error::Data(format!("function {} of the {what} has no values; remove it", row + 1)))
            }
            None => Ok(functions),
        }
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
        Self { domain: self.domain.clone(), values: self.values.select(Axis(0), rows).into() }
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

impl Domain {
    /// Fills each gap from the nearest measured value in both directions of each axis, weighted by nearness. On a curve
    /// that is a straight line. A gap with no such value gets `otherwise`.
    pub(super) fn bridge(&self, mut values: ArrayViewMut1<f64>, otherwise: f64) {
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
