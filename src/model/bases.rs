//! The paper's bases of L²(0, 1), how they overlap, and random functions on a grid.

use crate::Result;
use crate::error::ensure;
use crate::numerics::linalg::product;
use crate::numerics::{Stream, Transform, frequencies, normals};
use ndarray::{Array1, Array2, ArrayD, ArrayView2, Axis, s};
use rayon::prelude::*;
use std::f64::consts::{PI, SQRT_2};

/// An orthonormal family of L²(0, 1), for j = 1, 2, ….
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Family {
    /// √2 sin(jπz), the eigenfunctions of the Dirichlet Laplacian.
    Sine,
    /// √2 cos((j − ½)πz), the right singular functions of integration.
    VolterraCosine,
    /// √2 sin((j − ½)πz), its left singular functions.
    VolterraSine,
}

impl Family {
    /// The first `modes` functions, one a row, at the midpoints of `points` equal cells.
    pub fn functions(self, modes: usize, points: usize) -> Array2<f64> {
        Array2::from_shape_fn((modes, points), |(mode, point)| {
            let (j, angle) = (mode as f64 + 1.0, PI * (point as f64 + 0.5) / points as f64);
            SQRT_2
                * match self {
                    Self::Sine => (j * angle).sin(),
                    Self::VolterraCosine => ((j - 0.5) * angle).cos(),
                    Self::VolterraSine => ((j - 0.5) * angle).sin(),
                }
        })
    }
}

/// ⟨φ_j, ϕ_k⟩ for the Volterra cosine φ_j and the sine ϕ_k.
#[inline]
pub fn overlap(j: f64, k: f64) -> f64 {
    2.0 / PI * k / ((k - j + 0.5) * (k + j - 0.5))
}

/// The variances ϑ_j² = Σ_k ⟨φ_j, ϕ_k⟩² λ_k² of (2.3), in the Volterra cosine basis at the mode numbers `modes`.
///
/// Each row of `sine_variances` holds the λ_k² of one law, from k = `first`, and gives one row of the result.
pub fn cosine_variances(sine_variances: ArrayView2<f64>, first: usize, modes: &[f64]) -> Array2<f64> {
    let mut result = Array2::zeros((sine_variances.nrows(), modes.len()));
    result.axis_chunks_iter_mut(Axis(1), 64).into_par_iter().zip(modes.par_chunks(64)).for_each(
        |(mut part, modes)| {
            for start in (0..sine_variances.ncols()).step_by(1024) {
                let block = sine_variances.slice(s![.., start..sine_variances.ncols().min(start + 1024)]);
                let ks = Array1::from_shape_fn(block.ncols(), |k| (first + start + k) as f64);
                let mut squares = Array2::zeros((modes.len(), ks.len()));
                for (mut row, &j) in squares.rows_mut().into_iter().zip(modes) {
                    row.zip_mut_with(&ks, |square, &k| *square = overlap(j, k).powi(2));
                }
                part += &product(block, squares.t());
            }
        },
    );
    result
}

/// `count` Gaussian random functions of unit mean square on a grid of one to three dimensions.
///
/// The coefficient of a wave of angular frequency ω has a variance proportional to (ω² + 15²)^(−`exponent`),
/// as in (4.2). [`Transform::Hartley`] gives periodic functions, and [`Transform::Sine`] ones that vanish at the edge.
pub fn random_functions(
    basis: Transform,
    count: usize,
    shape: &[usize],
    exponent: f64,
    rng: &mut Stream,
) -> Result<ArrayD<f64>> {
    ensure!(
        (1..=3).contains(&shape.len()) && !shape.contains(&0),
        "a grid has 1 to 3 axes, none empty, not {shape:?}"
    );
    let unit = if basis == Transform::Hartley { 2.0 * PI } else { PI } / 15.0;
    let variance =
        |k: [i64; 3]| (1.0 + k.iter().map(|&k| (k as f64 * unit).powi(2)).sum::<f64>()).powf(-exponent);
    let variances: Array1<f64> = frequencies(basis, shape).into_iter().map(variance).collect();
    let deviations = (&variances * (variances.len() as f64 / variances.sum())).sqrt();
    let functions = basis.inverse((normals((count, deviations.len()), rng) * deviations).view(), shape);
    Ok(functions.into_shape_with_order([&[count], shape].concat()).expect("as many points"))
}
