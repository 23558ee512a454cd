//! Points of a grid that lie outside the domain, as land does in a sea.

use super::Choice;
use crate::Result;
use crate::numerics::linalg::energies;
use crate::numerics::{Transform, median, normals, stream};
use crate::space::{Domain, Expansion, Laplacian};
use ndarray::Array1;

/// Points that are never measured, or never change, are a mask if they are this share of the inside of a grid.
const MASK: f64 = 0.01;
/// The mask is blurred over this much of a half cycle, a twelfth of the domain. A sharper edge would spill into fast waves.
const TAPER: f64 = 0.26;

impl Choice {
    /// Whether the output is an image or a volume with a mask. That leaves a region, and not scattered sensors.
    pub(super) fn is_masked(&self) -> bool {
        let (grid, is_inside) = (&self.grids[0], |&point: &usize| self.is_inside[point]);
        let neighbours = Domain::from(grid.clone()).neighbours();
        let inner = || (0..grid.points()).filter(|&point| neighbours[point].len() == 2 * grid.shape().len());
        let masked = inner().filter(|point| !is_inside(point)).count();
        let surrounded =
            inner().filter(is_inside).filter(|&point| neighbours[point].iter().all(is_inside)).count();
        grid.shape().len() > 1
            && masked as f64 >= MASK * grid.points() as f64
            && 4 * surrounded > inner().count() - masked
    }

    /// Whether a mask covers most of the output's first or last points along an axis.
    pub(super) fn hides_an_end(&self, axis: usize) -> bool {
        let lines = Vec::from_iter(self.grids[0].lines().filter(|own| own.0 == axis).map(|own| own.1));
        let is_hidden = |end: usize| {
            let is_inside = |&&(first, stride, length): &&(usize, usize, usize)| {
                self.is_inside[first + end * stride * (length - 1)]
            };
            2 * lines.iter().filter(is_inside).count() < lines.len()
        };
        self.is_masked() && (is_hidden(0) || is_hidden(1))
    }

    /// The same with functions that fade smoothly into the mask. The first guesses there would speak for other ends than the
    /// measured values do.
    pub(super) fn tapered(&self) -> Self {
        let mut own = self.clone();
        if self.is_masked() {
            let cosines = Expansion::new(Transform::Cosine, &self.grids[0].clone().into());
            let outside = Array1::from_iter(self.is_inside.iter().map(|&inside| f64::from(!inside)));
            let blurred = cosines.one(Expansion::coefficients, &outside)
                * (-0.5 * (&cosines.numbers * TAPER).pow2()).exp();
            let window = (-8.0 * cosines.one(Expansion::values, &blurred)).exp();
            self.those(|grid| grid.shape() == cosines.domain.shape())
                .into_iter()
                .for_each(|at| own.values[at] *= &window);
            // The noise is made good, or a basis would gain by the silence. Most modes hold nothing else.
            let squares = energies(&cosines.coefficients(&own.values[0])) / own.values[0].nrows() as f64;
            let noise = median(squares.to_vec()) / window.pow2().mean().expect("some points");
            let lost = window.mapv(|share| (noise * (1.0 - share * share).max(0.0)).sqrt());
            own.values[0] += &(normals(self.values[0].dim(), &mut stream(0)) * lost);
        }
        own
    }

    /// The eigenvectors of the points inside the output's mask, for it and for the inputs of its shape.
    pub(super) fn mask(&mut self) -> Result<()> {
        let grid = &self.grids[0];
        if !self.is_masked() {
            return Ok(());
        }
        let ((laplacian, all), group) =
            (Laplacian::of_mask(grid, &self.is_inside), self.those(|own| own.shape() == grid.shape()));
        let inside = Array1::from_iter(self.is_inside.iter().map(|&inside| f64::from(inside)));
        group.iter().for_each(|&at| self.values[at] *= &inside);
        if !laplacian.free(&all[0]).is_empty() {
            self.region(&laplacian, all, &group)?;
        }
        Ok(())
    }
}
