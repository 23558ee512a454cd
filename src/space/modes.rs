//! The lowest eigenvectors of a Laplacian, completed to an orthonormal basis.
//!
//! With the eigenvectors as the columns of V, the reflection
//!
//! ```text
//! H = I − (V + E P) M (V + E P)ᵀ,    M = (I + Pᵀ Eᵀ V)⁻¹,
//! ```
//!
//! takes them to some *pivots* E among the nodes, if P is the polar factor of Eᵀ V. So the other entries of H x expand
//! the *rest* of x, which no eigenvector holds. Each is nearly its own node's value of that rest. A function then has as
//! many coefficients as values, as on a grid, and nothing that uses a basis needs to know of meshes.

use crate::Result;
use crate::numerics::Step;
use crate::numerics::linalg::{Cholesky, Svd, add_product, energies, gathered, product, svd};
use crate::numerics::nearest::{Point, extents};
use crate::store::{ANY, Loaded, Reader, Store};
use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis};
use rayon::prelude::*;
use std::f64::consts::PI;
use std::sync::OnceLock;

/// Functions are transformed this many at a time, which keeps the products at full speed.
const BATCH: usize = 48;
/// A slow coefficient has this many cosines: up to three half cycles across a square. More gained nothing.
const SLOWEST: usize = 9;
/// Where the eigenvectors are copied, it is on this many nodes at a time.
const STRETCH: usize = 4096;

#[derive(Debug)]
pub(crate) struct Modes {
    /// The boundary condition, in words.
    pub boundary: String,
    /// In half cycles across the domain, rising.
    pub frequencies: Array1<f64>,
    /// The coefficient of each eigenvector stands at this node.
    pub pivots: Vec<usize>,
    /// Vᵀ. It includes the roots of the weights.
    pub(super) vectors: Array2<f64>,
    /// P and M.
    rotation: Array2<f64>,
    mixing: Array2<f64>,
    overlaps: OnceLock<Array2<f64>>,
}

impl Modes {
    pub(super) fn new(
        boundary: &str,
        frequencies: Array1<f64>,
        pivots: Vec<usize>,
        vectors: Array2<f64>,
    ) -> Result<Self> {
        let Svd { left, right, .. } = svd(gathered(&vectors, &pivots).t())?;
        let rotation = product(left.view(), right.t());
        Self {
            boundary: boundary.into(),
            frequencies,
            pivots,
            vectors,
            rotation,
            mixing: Array2::eye(0),
            overlaps: OnceLock::new(),
        }
        .mixed()
    }

    fn mixed(self) -> Result<Self> {
        let overlap = product(gathered(&self.vectors, &self.pivots).view(), self.rotation.view());
        let root = Cholesky::new(overlap + Array2::<f64>::eye(self.pivots.len()))?.inverse_factor();
        Ok(Self { mixing: product(root.view(), root.t()), ..self })
    }

    pub(super) fn apply(&self, rows: ArrayView2<f64>, step: Step) -> Array2<f64> {
        let mut result = rows.as_standard_layout().into_owned();
        let batches = result.axis_chunks_iter_mut(Axis(0), BATCH).into_par_iter();
        match step {
            Step::Forward => batches.for_each(|rows| self.forward(rows)),
            Step::Inverse => batches.for_each(|rows| self.inverse(rows)),
            Step::Variances => self.variances(&mut result),
        }
        result
    }

    fn forward(&self, mut rows: ArrayViewMut2<f64>) {
        let along = product(rows.view(), self.vectors.t());
        let sum = product(gathered(&rows, &self.pivots).view(), self.rotation.view()) + &along;
        add_product(rows.view_mut(), (-product(sum.view(), self.mixing.view())).view(), self.vectors.view());
        self.at_pivots(rows, &along, |_, along| along);
    }

    fn inverse(&self, mut rows: ArrayViewMut2<f64>) {
        let along = gathered(&rows, &self.pivots);
        self.at_pivots(rows.view_mut(), &along, |_, _| 0.0);
        let mixed = product(product(rows.view(), self.vectors.t()).view(), self.mixing.view());
        add_product(rows.view_mut(), (along - &mixed).view(), self.vectors.view());
        self.at_pivots(rows, &product(mixed.view(), self.rotation.t()), |own, turned| own - turned);
    }

    /// This is exact if all of the rest has one variance. Otherwise each node has that of its own coefficient, and
    /// a pivot the mean of those in the region.
    fn variances(&self, rows: &mut Array2<f64>) {
        let (along, held) = (gathered(rows, &self.pivots), energies(&self.vectors));
        self.at_pivots(rows.view_mut(), &along, |_, _| 0.0);
        let is_inside = held.mapv(|share| f64::from(share > 0.0));
        let usual =
            rows.dot(&is_inside).insert_axis(Axis(1)) / (is_inside.sum() - self.pivots.len() as f64).max(1.0);
        self.at_pivots(rows.view_mut(), &(Array2::zeros(along.dim()) + usual), |_, usual| usual);
        *rows *= &(1.0 - held);
        let parts = rows.axis_chunks_iter_mut(Axis(1), STRETCH).into_par_iter();
        let parts = parts.zip(self.vectors.axis_chunks_iter(Axis(1), STRETCH));
        parts.for_each(|(rows, vectors)| add_product(rows, along.view(), vectors.pow2().view()));
    }

    /// The variance of each coefficient, if the values are independent and have these.
    pub(super) fn white(&self, mut variances: Array1<f64>) -> Array1<f64> {
        let of_vector = |vector: ndarray::ArrayView1<f64>| vector.pow2().dot(&variances);
        let own = self.vectors.map_axis(Axis(1), of_vector);
        self.pivots.iter().zip(own).for_each(|(&pivot, own)| variances[pivot] = own);
        variances
    }

    /// The mean of ⟨φ_j, g φ_k⟩² over smooth random functions g of the nodes' `positions`. It says which modes a slowly varying
    /// coefficient couples, as wave vectors do on a grid.
    pub fn overlaps(&self, positions: impl FnOnce() -> Vec<Point>) -> &Array2<f64> {
        self.overlaps.get_or_init(|| {
            let (positions, count) = (positions(), self.pivots.len());
            let (extents, mut sum) = (extents(positions.iter().copied()), Array2::zeros((count, count)));
            let sides = extents.map(|[low, high]| high - low);
            let longest = sides.iter().copied().fold(0.0, f64::max);
            // The slowest cosines of the box around the nodes, and their squared frequencies.
            let square = |wave: &[usize; 3]| {
                (0..3)
                    .map(|axis| (wave[axis] as f64 * longest / sides[axis].max(1e-9 * longest)).powi(2))
                    .sum::<f64>()
            };
            let mut waves = Vec::from_iter((1..1000).map(|at| [at / 100, at / 10 % 10, at % 10]));
            waves.sort_by(|a, b| square(a).total_cmp(&square(b)));
            for wave in &waves[..SLOWEST] {
                let along = |at: &Point, axis: usize| {
                    (PI * wave[axis] as f64 * (at[axis] - extents[axis][0]) / sides[axis].max(1e-9 * longest))
                        .cos()
                };
                let mut overlaps = Array2::zeros((count, count));
                for (vectors, positions) in
                    self.vectors.axis_chunks_iter(Axis(1), STRETCH).zip(positions.chunks(STRETCH))
                {
                    let factor = Array1::from_iter(
                        positions.iter().map(|at| (0..3).map(|axis| along(at, axis)).product::<f64>()),
                    );
                    add_product(overlaps.view_mut(), (&vectors * &factor).view(), vectors.t());
                }
                sum.scaled_add(square(wave).recip(), &overlaps.pow2());
            }
            sum
        })
    }

    fn at_pivots(&self, mut rows: ArrayViewMut2<f64>, others: &Array2<f64>, new: impl Fn(f64, f64) -> f64) {
        for (mut row, others) in rows.rows_mut().into_iter().zip(others.rows()) {
            self.pivots.iter().zip(others).for_each(|(&pivot, &other)| row[pivot] = new(row[pivot], other));
        }
    }

    pub(super) fn save(&self) -> Store {
        Store::default()
            .text("boundary", &self.boundary)
            .array("frequencies", &self.frequencies)
            .indices("pivots", &self.pivots)
            .array("vectors", &self.vectors)
            .array("rotation", &self.rotation)
    }

    pub(super) fn load(reader: &Reader, points: usize) -> Loaded<Option<Self>> {
        let Some(boundary) = reader.lines("boundary", 1)? else { return Ok(None) };
        let pivots = reader.indices("pivots", points)?;
        let count = std::collections::BTreeSet::from_iter(&pivots).len();
        let modes = Self {
            boundary: boundary.concat(),
            frequencies: reader.vector("frequencies", pivots.len().max(1), 0.0)?,
            vectors: reader.matrix("vectors", pivots.len(), points, ANY)?,
            rotation: reader.matrix("rotation", count, pivots.len(), ANY)?,
            mixing: Array2::eye(0),
            overlaps: OnceLock::new(),
            pivots,
        };
        let is_square = modes.rotation.is_square().then(|| modes.mixed().ok());
        is_square.flatten().map(Some).ok_or_else(|| reader.damaged("rotation"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::{normals, stream};

    #[test]
    fn the_basis_is_orthonormal_and_holds_the_eigenvectors() {
        let (pivots, identity) = (vec![2, 9, 5], Array2::<f64>::eye(12));
        let vectors = svd(normals((12, 3), &mut stream(1)).view()).unwrap().left.reversed_axes();
        let modes = Modes::new("free", Array1::ones(3), pivots.clone(), vectors.clone()).unwrap();
        let basis = modes.apply(identity.view(), Step::Inverse);
        let variances =
            Array2::from_shape_fn((1, 12), |(_, at)| if pivots.contains(&at) { at as f64 } else { 0.3 });
        for misses in [
            basis.dot(&basis.t()) - &identity,
            modes.apply(basis.view(), Step::Forward) - &identity,
            basis.select(Axis(0), &pivots) - vectors,
            modes.apply(variances.view(), Step::Variances) - variances.dot(&basis.pow2()),
        ] {
            assert!(misses.iter().all(|miss| miss.abs() < 1e-12));
        }
    }
}
