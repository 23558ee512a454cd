//! Plain sampling of (1.6): every input and every noise is drawn. It is the reference for the other routes,
//! and the only one for inputs that are not Gaussian or do not commute with the operator.

use super::{Coupling, Problem, Statistics};
use crate::Result;
use crate::model::{Law, bases::overlap};
use crate::numerics::linalg::{add_product, dot};
use crate::numerics::{Stream, substream};
use ndarray::{Array1, Array2, Axis, s};
use rayon::prelude::*;

/// Pairs drawn at a time, which bounds the memory.
const BATCH: u64 = 512;

/// Runs `one` in parallel, on the random numbers of each of so many data sets of `n` pairs.
pub(super) fn data_sets<T: Send>(
    n: u64,
    replicates: usize,
    seed: u64,
    one: impl Fn(&mut Stream) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    (0..replicates as u64).into_par_iter().map(|replicate| one(&mut substream(seed, n, replicate))).collect()
}

impl Problem {
    /// Draws `n` pairs of input and output coefficients, one pair a row.
    ///
    /// Complex coefficients take two columns, for the real and the imaginary part.
    pub fn pairs(&self, n: usize, rng: &mut Stream) -> (Array2<f64>, Array2<f64>) {
        let shape = (n, self.truth.len());
        let (mut inputs, mut outputs) = (Array2::zeros(shape), Array2::zeros(shape));
        self.draw(n, rng, |first, g, y| {
            let columns = s![.., first..first + g.len() / n.max(1)];
            inputs.slice_mut(columns).reversed_axes().iter_mut().zip(g).for_each(|(to, from)| *to = *from);
            outputs.slice_mut(columns).reversed_axes().iter_mut().zip(y).for_each(|(to, from)| *to = *from);
        });
        (inputs, outputs)
    }

    /// The statistics of `n` fresh pairs, in memory that does not grow with `n`.
    pub fn observe(&self, n: u64, rng: &mut Stream) -> Statistics {
        let mut statistics = Statistics { count: n, ..Statistics::new(self.truth.len()) };
        for done in (0..n).step_by(BATCH as usize) {
            let batch = BATCH.min(n - done) as usize;
            self.draw(batch, rng, |j, g, y| {
                let energy = dot(g, g);
                statistics.energy[j] += energy;
                statistics.cross[j] += dot(g, y);
                if g.len() > batch {
                    statistics.energy[j + 1] += energy;
                    statistics.cross[j + 1] += dot(&g[..batch], &y[batch..]) - dot(&g[batch..], &y[..batch]);
                }
            });
        }
        statistics
    }

    /// The test errors of the posterior mean on independent data sets: a row for each replicate, and
    /// a column for each test measure.
    pub fn plain_errors(&self, n: u64, replicates: usize, seed: u64) -> Result<Array2<f64>> {
        self.plain_draws(n, replicates, seed, false)
    }

    /// The same. With `gap`, the generalization gap is one more column.
    pub(crate) fn plain_draws(&self, n: u64, replicates: usize, seed: u64, gap: bool) -> Result<Array2<f64>> {
        let rows = self.replicate(n, replicates, seed, |statistics, _| {
            let posterior = self.posterior(statistics)?;
            let errors = self.tests.iter().map(|test| posterior.squared_error(&self.truth, test));
            errors.chain(gap.then(|| self.generalization_gap(statistics))).collect::<Result<Vec<_>>>()
        })?;
        Ok(Array2::from_shape_vec((replicates, self.tests.len() + usize::from(gap)), rows.concat())
            .expect("a value for each column"))
    }

    /// Applies `measure` to the statistics of independent data sets, in parallel.
    pub fn replicate<T: Send>(
        &self,
        n: u64,
        replicates: usize,
        seed: u64,
        measure: impl Fn(&Statistics, &mut Stream) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        data_sets(n, replicates, seed, |rng| measure(&self.observe(n, rng), rng))
    }

    /// The cosine coefficients of `n` inputs, one input a column.
    fn mix(&self, deviations: &Array1<f64>, n: usize, rng: &mut Stream) -> Array2<f64> {
        let (mut units, mut mixed) =
            (Array2::zeros((deviations.len(), n)), Array2::zeros((self.truth.len(), n)));
        self.law.fill(units.as_slice_mut().expect("standard layout"), rng);
        for (block, rows) in mixed.axis_chunks_iter_mut(Axis(0), 256).enumerate() {
            let entry = |(j, k): (usize, usize)| {
                overlap((256 * block + j + 1) as f64, (k + 1) as f64) * deviations[k]
            };
            let mixing = Array2::from_shape_fn((rows.nrows(), deviations.len()), entry);
            add_product(rows, mixing.view(), units.view());
        }
        mixed
    }

    /// Hands each mode's `n` inputs and outputs to `take`. A complex mode has its real parts first.
    fn draw(&self, n: usize, rng: &mut Stream, mut take: impl FnMut(usize, &[f64], &[f64])) {
        let parts = self.equations() as usize;
        let mixed = if let Coupling::Mixed(deviations) = &self.coupling {
            Some(self.mix(deviations, n, rng))
        } else {
            None
        };
        let (mut g, mut y) = (vec![0.0; parts * n], vec![0.0; parts * n]);
        for j in (0..self.truth.len()).step_by(parts) {
            let scale = if let Some(mixed) = &mixed {
                g.copy_from_slice(mixed.row(j).as_slice().expect("standard layout"));
                1.0
            } else {
                self.law.fill(&mut g, rng);
                self.inputs[j].sqrt()
            };
            Law::Gaussian.fill(&mut y, rng);
            let (truth, noise) = (self.truth[j], self.noise[j].sqrt());
            for (g, y) in g.iter_mut().zip(&mut y) {
                *g *= scale;
                *y = truth * *g + noise * *y;
            }
            if parts == 2 {
                for i in 0..n {
                    y[i] -= self.truth[j + 1] * g[n + i];
                    y[n + i] += self.truth[j + 1] * g[i];
                }
            }
            take(j, &g, &y);
        }
    }
}
