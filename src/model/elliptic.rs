//! The operator A_a u = −(a u′)′ with u(0) = u(1) = 0, and its inverse, from sines to Volterra cosines.
//!
//! After one integration by parts each entry is a few Fourier integrals of a or 1/a, so a matrix costs one
//! table of integrals. Below, ω = (j − ½)π and S, C are sine and cosine integrals over (0, 1).

use super::values::tabulate;
use super::{Formula, Modes};
use crate::error::require;
use crate::numerics::quadrature::Panels;
use crate::{Error, Result};
use ndarray::Array2;
use num_complex::Complex64;
use std::f64::consts::PI;

const KEY: &str = "operator.coefficient";

/// The integrals of a power of the coefficient against exp(i m π z / 2).
struct Integrals {
    table: Vec<Complex64>,
    at_zero: f64,
}

impl Integrals {
    fn new(coefficient: &str, power: i32, rows: &Modes, columns: usize) -> Result<Self> {
        let formula = Formula::parse(coefficient, &["z"]).map_err(|error| Error::setting(KEY, error))?;
        let panels = Panels::new(2 * (rows.numbers.last().map_or(0, |&j| j as usize) + columns));
        let points = [vec![0.0], panels.nodes()].concat();
        let mut values = formula.evaluate(&points, 0.0);
        for (z, a) in points.iter().zip(&mut values) {
            require!(
                *a > 0.0 && a.is_finite(),
                KEY,
                "a({z:.4}) is {a}; make it positive and finite on all of [0, 1]"
            );
            *a = a.powi(power);
        }
        check_positive(&formula)?;
        Ok(Self { table: panels.integrals(&values[1..]), at_zero: values[0] })
    }

    /// ∫ f sin(ωz) cos(kπz) dz.
    #[inline]
    fn mixed(&self, j: usize, k: usize) -> f64 {
        let difference = if j > k { self.table[2 * (j - k) - 1].im } else { -self.table[2 * (k - j) + 1].im };
        (self.table[2 * (j + k) - 1].im + difference) / 2.0
    }
}

/// Refuses a coefficient that comes down to zero between the nodes of the quadrature, or at an end.
///
/// Rounding leaves cos(π/2) above zero, so the least value is held against those a node's distance away.
fn check_positive(formula: &Formula) -> Result<()> {
    let (mut place, mut reach) = (0.5, 0.5);
    // Each round narrows the search 500 times, so six reach the last digit.
    for _ in 0..6 {
        let points: Vec<f64> =
            (-500..=500).map(|i| (place + reach * f64::from(i) / 500.0).clamp(0.0, 1.0)).collect();
        let values = formula.evaluate(&points, 0.0).into_iter().zip(points).filter(|(a, _)| !a.is_nan());
        place = values.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(place, |least| least.1);
        reach /= 500.0;
    }
    let points =
        Vec::from_iter([place, place - 1e-5, place + 1e-5].into_iter().filter(|z| (0.0..=1.0).contains(z)));
    let values = formula.evaluate(&points, 0.0);
    require!(
        values[1..].iter().any(|near| values[0] > 1e-3 * near.abs()),
        KEY,
        "the coefficient vanishes at z = {place:.4}; make it positive and finite on all of [0, 1]"
    );
    Ok(())
}

/// L_jk = 2kπ (a(0) − ω ∫ a sin(ωz) cos(kπz) dz).
pub(super) fn forward(coefficient: &str, rows: &Modes, columns: usize) -> Result<Array2<f64>> {
    let a = Integrals::new(coefficient, 1, rows, columns)?;
    Ok(tabulate(rows, columns, |j, row| {
        let omega = (j as f64 - 0.5) * PI;
        for (k, entry) in (1..).zip(row) {
            *entry = 2.0 * k as f64 * PI * (a.at_zero - omega * a.mixed(j, k));
        }
    }))
}

/// With b = 1/a: L_jk = 2 (S_b(ω) C_b(kπ) / C_b(0) − ∫ b sin(ωz) cos(kπz) dz) / (ω kπ).
pub(super) fn inverse(coefficient: &str, rows: &Modes, columns: usize) -> Result<Array2<f64>> {
    let b = Integrals::new(coefficient, -1, rows, columns)?;
    Ok(tabulate(rows, columns, |j, row| {
        let (scale, flux) = (2.0 / ((j as f64 - 0.5) * PI * PI), b.table[2 * j - 1].im / b.table[0].re);
        for (k, entry) in (1..).zip(row) {
            *entry = scale * (flux * b.table[2 * k].re - b.mixed(j, k)) / k as f64;
        }
    }))
}
