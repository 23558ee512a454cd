//! Figure 2: the variances of Matérn inputs in a basis that is not their own.

use crate::Result;
use crate::model::{Modes, Sign, bases, matern};
use crate::numerics::Slope;
use ndarray::{Array2, Axis, stack};
use rayon::prelude::*;
use serde::Serialize;

/// The exponents α̃ of Figure 2.
pub const OVERLAP_EXPONENTS: [f64; 10] = [0.75, 1.0, 1.25, 1.5, 1.75, 2.0, 2.5, 3.0, 3.75, 4.5];
const TERMS: usize = 1 << 21;
const BLOCK: usize = 1 << 14;

/// ϑ_j² in the Volterra cosine basis, for inputs whose sine coefficients have one Matérn exponent.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CosineVariances {
    /// α̃.
    pub exponent: f64,
    /// (j, ϑ_j²) for j = 1, 2, 4, …, 2²¹.
    pub variances: Vec<(f64, f64)>,
    /// The fitted decay 2α, over j = 2¹⁰, …, 2¹⁸: past the bend, and well short of the last term.
    pub decay: Slope,
}

/// Sums 2²¹ terms of (2.3) for each exponent α̃, with τ = 15.
pub fn cosine_variances(exponents: &[f64]) -> Result<Vec<CosineVariances>> {
    let modes: Vec<f64> = (0..=TERMS.ilog2()).map(|power| f64::from(1 << power)).collect();
    let block = |index: usize| {
        let first = index * BLOCK + 1;
        let ks =
            Modes { numbers: (first..first + BLOCK).map(|k| k as f64).collect(), counts: vec![1.0; BLOCK] };
        let rows =
            exponents.iter().map(|&exponent| matern(exponent, 15.0).sequence("exponent", &ks, Sign::Any));
        let rows = rows.collect::<Result<Vec<_>>>()?;
        let sines =
            stack(Axis(0), &rows.iter().map(|row| row.view()).collect::<Vec<_>>()).unwrap_or_default();
        Ok(bases::cosine_variances(sines.view(), first, &modes))
    };
    let blocks: Vec<Array2<f64>> = (0..TERMS / BLOCK).into_par_iter().map(block).collect::<Result<_>>()?;
    let sums = blocks.into_iter().reduce(|sum, block| sum + block).expect("at least one block");
    let fit = |(&exponent, row): (&f64, ndarray::ArrayView1<f64>)| {
        let variances: Vec<_> = modes.iter().copied().zip(row.to_vec()).collect();
        let decay = Slope::of_exact(&variances[10..=18])
            .ok_or_else(|| crate::Error::setting("exponent", "the variances underflow"))?;
        Ok(CosineVariances { exponent, variances, decay })
    };
    exponents.iter().zip(sums.rows()).map(fit).collect()
}
