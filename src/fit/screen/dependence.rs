//! Pairs whose noise is shared within groups, or carried from row to row, and the rows that make it independent.

use super::groups::{Classes, by_key, members};
use ndarray::{Array2, Axis};

/// The correlation of the noise between pairs.
#[derive(Debug, Clone, Copy)]
pub(in crate::fit) enum Dependence<'a> {
    None,
    /// Any two pairs of a group have this correlation.
    Grouped(&'a Classes, f64),
    /// Rows that are d apart have its d-th power.
    Serial(f64),
}

impl Dependence<'_> {
    /// Multiplies `values`, which belong to these `rows` in order, by an inverse root of their correlation matrix.
    /// Returns that matrix's log determinant.
    pub fn whiten(self, rows: &[usize], values: &mut Array2<f64>) -> f64 {
        let mut ln_determinant = 0.0;
        match self {
            Self::None => {}
            Self::Grouped(groups, correlation) => {
                for places in members(&by_key(rows.iter().map(|&row| groups[row]))) {
                    // The eigenvalues along the group's mean, and across it.
                    let (size, across) = (places.len() as f64, 1.0 - correlation);
                    let along = across + size * correlation;
                    let mean = values.select(Axis(0), &places).sum_axis(Axis(0)) / size;
                    for &at in &places {
                        let whitened = (&values.row(at) - &mean) / across.sqrt() + &mean / along.sqrt();
                        values.row_mut(at).assign(&whitened);
                    }
                    ln_determinant += along.ln() + (size - 1.0) * across.ln();
                }
            }
            Self::Serial(correlation) => {
                for at in (1..rows.len()).rev() {
                    let carried = correlation.powf((rows[at] - rows[at - 1]) as f64);
                    let fresh = 1.0 - carried * carried;
                    let whitened = (&values.row(at) - &values.row(at - 1) * carried) / fresh.sqrt();
                    values.row_mut(at).assign(&whitened);
                    ln_determinant += fresh.ln();
                }
            }
        }
        ln_determinant
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::linalg::Cholesky;

    #[test]
    fn whitening_undoes_the_correlation() {
        let (groups, rows) = (vec![0, 1, 0, 0, 4, 1, 6], [1, 2, 3, 5, 6]);
        for dependence in [Dependence::Grouped(&groups, 0.7), Dependence::Serial(0.7)] {
            let correlations = Array2::from_shape_fn((5, 5), |(a, b)| match dependence {
                Dependence::Grouped(..) if a != b => 0.7 * f64::from(groups[rows[a]] == groups[rows[b]]),
                _ => 0.7f64.powi(rows[a].abs_diff(rows[b]) as i32),
            });
            let mut root = Array2::eye(5);
            let ln_determinant = dependence.whiten(&rows, &mut root);
            assert!(
                (root.dot(&correlations).dot(&root.t()) - Array2::<f64>::eye(5))
                    .iter()
                    .all(|miss| miss.abs() < 1e-12)
            );
            assert!((ln_determinant - Cholesky::new(correlations).unwrap().ln_determinant()).abs() < 1e-12);
        }
    }
}
