//! Periodic convolution on a torus (section 1.3.1).

use super::Modes;
use crate::Result;
use crate::error::{ensure, require};
use crate::numerics::{Transform, frequencies, position};
use ndarray::{ArrayD, ArrayRef, Dimension};
use num_complex::Complex64;
use serde::Serialize;
use std::f64::consts::PI;

/// A blur followed by a translation on the unit torus. It multiplies exp(2πi k·z) by the gain
/// (1 + (2π w |k|)²)^(−order/2) exp(−2πi k·shift).
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Filter {
    width: f64,
    order: f64,
    shift: Vec<f64>,
}

impl Filter {
    /// A filter of width w. The length of `shift`, 1 to 3, is the torus's dimension.
    pub fn new(width: f64, order: f64, shift: &[f64]) -> Result<Self> {
        require!(width > 0.0 && width.is_finite(), "operator.width", "{width} is not a positive number");
        require!(order.is_finite(), "operator.order", "{order} is not a finite number");
        require!(
            (1..=3).contains(&shift.len()) && shift.iter().all(|shift| shift.is_finite()),
            "operator.shift",
            "give one finite number for each of the torus's 1 to 3 dimensions, not {shift:?}"
        );
        Ok(Self { width, order, shift: shift.into() })
    }

    /// The complex gain at the frequency k.
    pub fn gain(&self, frequency: &[f64]) -> Complex64 {
        let square: f64 = frequency.iter().map(|k| (2.0 * PI * self.width * k).powi(2)).sum();
        let delay: f64 = frequency.iter().zip(&self.shift).map(|(k, shift)| k * shift).sum();
        Complex64::from_polar((1.0 + square).powf(-self.order / 2.0), -2.0 * PI * delay)
    }

    /// Filters functions sampled on a grid. The first axis counts the functions.
    pub fn apply<D: Dimension>(&self, functions: &ArrayRef<f64, D>) -> Result<ArrayD<f64>> {
        let axes = self.shift.len() + 1;
        ensure!(
            functions.ndim() == axes && !functions.is_empty(),
            "this filter takes a non-empty array of {axes} axes"
        );
        let (shape, basis) = (&functions.shape()[1..], Transform::Hartley);
        let rows = functions
            .to_shape((functions.shape()[0], shape.iter().product::<usize>()))
            .expect("as many points");
        let coefficients = basis.forward(rows.view(), shape);
        let (mut filtered, all) = (coefficients.clone(), frequencies(basis, shape));
        let gain = |mode: usize| self.gain(&all[mode].map(|k| k as f64));
        for (mode, k) in all.iter().enumerate() {
            let partner = position(basis, shape, k.map(|k| -k)).expect("−k is on the grid");
            // The grid cannot tell its highest frequency from the opposite one, so there the two gains are averaged.
            let gain = (gain(mode) + gain(partner).conj()) / 2.0;
            filtered
                .column_mut(mode)
                .assign(&(&coefficients.column(mode) * gain.re - &coefficients.column(partner) * gain.im));
        }
        Ok(basis
            .inverse(filtered.view(), shape)
            .into_shape_with_order(functions.shape())
            .expect("as many points"))
    }

    /// s*: the gains, in order of |k|, decay as j^(−order/d).
    pub(super) fn smoothness(&self) -> f64 {
        self.order / self.shift.len() as f64 - 0.5
    }

    /// The gains in order of |k|. Modes that stand for many take the radius of a ball of j lattice cells.
    pub(super) fn gains(&self, modes: &Modes) -> Vec<Complex64> {
        let (dimension, listed) = (self.shift.len(), modes.consecutive());
        let radius = |j: f64| (j / [2.0, PI, 4.0 * PI / 3.0][dimension - 1]).powf(1.0 / dimension as f64);
        let mut lattice =
            frequencies(Transform::Hartley, &vec![2 * radius(listed as f64) as usize + 5; dimension]);
        lattice.sort_by_key(|k| k.iter().map(|k| k * k).sum::<i64>());
        let near = lattice[..listed].iter().map(|k| self.gain(&k.map(|k| k as f64)));
        near.chain(modes.numbers[listed..].iter().map(|&j| self.gain(&[radius(j)]))).collect()
    }
}
