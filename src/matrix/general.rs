//! The posterior mean under any prior, by preconditioned conjugate gradients on many rows at once.
//!
//! With S = diag(σ_jk / γ_j), row j minimises ‖y/γ − R S u‖² + ‖u‖², and its mean is σ u. An iteration is two
//! matrix products for a whole batch of rows. Each row is preconditioned by the exact factor on its active
//! modes and by the diagonal elsewhere, so a handful of iterations reach rounding error.

use super::row::{Row, scaled_block};
use super::{ACTIVE, EXTREME};
use crate::numerics::linalg::{Cholesky, add_product, bands, gram_of_upper};
use crate::{Error, Result};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut1, Axis, Zip, s};

/// The error of each row, relative to the row, in the norm weighted by the inputs' energies.
const TOLERANCE: f64 = 1e-10;
const ITERATIONS: usize = 300;

/// How many rows to solve together. Each keeps its factor meanwhile, so wide active sets make for small batches.
pub(super) fn batch(widest: usize) -> usize {
    ((1 << 24) / (widest * widest + 1)).clamp(1, 96)
}

pub(super) struct System<'a> {
    design: ArrayView2<'a, f64>,
    gram: Array2<f64>,
    energy: Array1<f64>,
}

/// One row's preconditioner and the state of its iteration.
struct Descent {
    active: Vec<usize>,
    factor: Cholesky,
    /// The signal-to-noise ratio of each mode.
    ratios: Array1<f64>,
    /// The last gradient's squared norm under the preconditioner; zero once the row has converged.
    progress: f64,
}

impl<'a> System<'a> {
    pub fn new(design: ArrayView2<'a, f64>) -> Self {
        let gram = gram_of_upper(design);
        Self { design, energy: gram.diag().to_owned(), gram }
    }

    /// The means of some rows. `noise` is a column.
    pub fn mean(
        &self,
        targets: ArrayView2<f64>,
        prior: ArrayView2<f64>,
        noise: ArrayView2<f64>,
    ) -> Result<Array2<f64>> {
        let (deviations, noise) = (prior.sqrt(), noise.sqrt());
        Ok(self.solve(&deviations / &noise, &targets / &noise, ITERATIONS)? * deviations)
    }

    fn solve(
        &self,
        scales: Array2<f64>,
        mut residuals: Array2<f64>,
        iterations: usize,
    ) -> Result<Array2<f64>> {
        let mut rows =
            scales.rows().into_iter().map(|scales| self.descent(scales)).collect::<Result<Vec<_>>>()?;
        let (mut solution, mut directions) = (Array2::zeros(scales.dim()), Array2::zeros(scales.dim()));
        let (mut gradients, mut images) = (Array2::zeros(scales.dim()), Array2::zeros(residuals.dim()));
        for _ in 0..iterations {
            gradients.fill(0.0);
            for (top, band) in bands(self.design) {
                add_product(
                    gradients.slice_mut(s![.., top..]),
                    residuals.slice(s![.., top..top + band.nrows()]),
                    band,
                );
            }
            Zip::from(&mut gradients)
                .and(&scales)
                .and(&solution)
                .for_each(|gradient, scale, u| *gradient = *gradient * scale - u);
            for (j, row) in rows.iter_mut().enumerate() {
                row.turn(directions.row_mut(j), gradients.row(j), solution.row(j));
            }
            if rows.iter().all(|row| row.progress == 0.0) {
                return Ok(solution);
            }
            let scaled = &directions * &scales;
            images.fill(0.0);
            for (top, band) in bands(self.design) {
                add_product(
                    images.slice_mut(s![.., top..top + band.nrows()]),
                    scaled.slice(s![.., top..]),
                    band.t(),
                );
            }
            for (j, row) in rows.iter().enumerate().filter(|(_, row)| row.progress != 0.0) {
                let (direction, image) = (directions.row(j), images.row(j));
                let step = row.progress / (image.dot(&image) + direction.dot(&direction));
                solution.row_mut(j).scaled_add(step, &direction);
                residuals.row_mut(j).scaled_add(-step, &image);
            }
        }
        Err(Error::Numerical(format!(
            "the posterior mean did not converge in {iterations} iterations; the signal-to-noise \
             ratio may be too high for double precision"
        )))
    }

    fn descent(&self, scales: ArrayView1<f64>) -> Result<Descent> {
        let ratios = scales.pow2() * &self.energy;
        let active: Vec<usize> = (0..ratios.len()).filter(|&k| ratios[k] > ACTIVE).collect();
        let own = scales.select(Axis(0), &active);
        let factor = if ratios.sum() > EXTREME {
            let (columns, target) =
                (self.design.select(Axis(1), &active), Array1::zeros(self.design.nrows()));
            Row::exact(columns.view(), target.view(), own.pow2().view(), 1.0).into_factor()
        } else {
            scaled_block(&self.gram, &active, &own.to_vec())?
        };
        Ok(Descent { active, factor, ratios, progress: f64::INFINITY })
    }
}

impl Descent {
    /// Sets the next conjugate direction, or marks the row as converged.
    fn turn(
        &mut self,
        mut direction: ArrayViewMut1<f64>,
        gradient: ArrayView1<f64>,
        solution: ArrayView1<f64>,
    ) {
        if self.progress == 0.0 {
            return;
        }
        let mut step =
            Zip::from(gradient).and(&self.ratios).map_collect(|gradient, ratio| gradient / (1.0 + ratio));
        let mut block: Vec<f64> = self.active.iter().map(|&k| gradient[k]).collect();
        self.factor.solve(&mut block);
        self.active.iter().zip(block).for_each(|(&k, value)| step[k] = value);
        // The preconditioned gradient is close to the remaining error.
        let norm = |values: ArrayView1<f64>| values.pow2().dot(&self.ratios);
        // Repeated inputs with different outputs leave this much rounding in the gradient.
        let tolerance = (f64::EPSILON * self.ratios.sum().sqrt()).clamp(TOLERANCE, 50.0 * TOLERANCE);
        if norm(step.view()) <= tolerance.powi(2) * norm(solution) {
            self.progress = 0.0;
            return;
        }
        let progress = step.dot(&gradient);
        let memory = progress / self.progress;
        direction.zip_mut_with(&step, |direction, step| *direction = step + memory * *direction);
        self.progress = progress;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::{linalg::triangularise, normals, stream};

    #[test]
    fn running_out_of_iterations_is_an_error() {
        let rng = &mut stream(1);
        let design = triangularise(normals((30, 20), rng).view());
        let system = System::new(design.view());
        let (scales, targets) = (Array2::from_elem((2, 20), 0.01), normals((2, 20), rng));
        assert!(matches!(system.solve(scales.clone(), targets.clone(), 2), Err(Error::Numerical(_))));
        assert!(system.solve(scales, targets, ITERATIONS).is_ok());
    }
}
