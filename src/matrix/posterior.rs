//! The Gaussian posterior (4.3) of a whole matrix.

use super::{ACTIVE, EXTREME, Row, Spectrum, Statistics, few_samples, general, separable};
use crate::Result;
use crate::error::ensure;
use crate::numerics::linalg::product;
use crate::numerics::{Stream, normals};
use ndarray::{Array1, Array2, ArrayRef1, ArrayRef2, ArrayView2, Axis, s};
use rayon::prelude::*;

/// How the posterior mean is computed. All give the same answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Solver {
    /// One singular value decomposition, for a prior a_j b_k.
    Separable,
    /// An N × N system for each row.
    FewSamples,
    /// Preconditioned conjugate gradients on many rows at once.
    General,
}

/// The posterior of a J × K matrix with independent priors L_jk ~ N(0, σ²_jk). Its rows are independent, with
///
/// ```text
/// mean_j = (XᵀX + γ² Σ_j⁻¹)⁻¹ Xᵀ y_j,    covariance_j = γ² (XᵀX + γ² Σ_j⁻¹)⁻¹.
/// ```
///
/// The mean and samples are fast at any size. Variances and the marginal likelihood are exact, and factorise
/// each row when asked, in O(J K³) operations.
///
/// ```
/// use oplearn::{matrix::{Posterior, Statistics}, ndarray::{Array2, array}};
///
/// let inputs = array![[1.0, 0.0], [1.0, 1.0], [0.0, 2.0]];
/// let outputs = inputs.dot(&array![[2.0], [-1.0]]);
/// let posterior = Posterior::new(&Statistics::from_pairs(&inputs, &outputs)?, &Array2::ones((1, 2)), 1e-6)?;
/// assert!((posterior.mean()[[0, 1]] + 1.0).abs() < 1e-9);
/// # Ok::<(), oplearn::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Posterior {
    statistics: Statistics,
    prior: Array2<f64>,
    noise: Array1<f64>,
    mean: Array2<f64>,
    solver: Solver,
}

impl Posterior {
    /// The posterior under white noise of standard deviation γ. A prior variance of zero holds its entry at zero.
    pub fn new(statistics: &Statistics, prior_variances: &ArrayRef2<f64>, noise_std: f64) -> Result<Self> {
        ensure!(noise_std > 0.0, "the noise's standard deviation is {noise_std}; it must be positive");
        Self::with_coloured_noise(
            statistics,
            prior_variances,
            &Array1::from_elem(statistics.shape().0, noise_std.powi(2)),
        )
    }

    /// The posterior when each output mode has its own noise variance.
    pub fn with_coloured_noise(
        statistics: &Statistics,
        prior_variances: &ArrayRef2<f64>,
        noise_variances: &ArrayRef1<f64>,
    ) -> Result<Self> {
        let (prior, noise, shape) = (prior_variances, noise_variances, statistics.shape());
        ensure!(shape.0 * shape.1 > 0, "the operator needs at least one input and one output mode");
        ensure!(prior.dim() == shape, "the prior is {:?}, but the operator is {shape:?}", prior.dim());
        ensure!(
            noise.len() == shape.0,
            "there are {} noise variances for {} output modes",
            noise.len(),
            shape.0
        );
        ensure!(
            prior.iter().all(|v| *v >= 0.0 && v.is_finite()),
            "prior variances must be finite and not negative"
        );
        ensure!(
            noise.iter().all(|v| *v > 0.0 && v.is_finite()),
            "noise variances must be finite and positive"
        );
        let (mean, solver) = solve(statistics, statistics.targets.view(), prior, noise)?;
        Ok(Self {
            statistics: statistics.clone(),
            prior: prior.to_owned(),
            noise: noise.to_owned(),
            mean,
            solver,
        })
    }

    /// The posterior mean, J × K.
    pub fn mean(&self) -> &Array2<f64> {
        &self.mean
    }

    /// The solver that was picked.
    pub fn solver(&self) -> Solver {
        self.solver
    }

    /// The posterior mean by one dense factorisation for each row: the slow reference for [`Self::mean`].
    pub fn mean_row_by_row(&self) -> Array2<f64> {
        self.stack(self.mean.ncols(), |_, row| row.mean())
    }

    /// The mean response to each row of `inputs`.
    pub fn predict(&self, inputs: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        self.check(inputs)?;
        Ok(product(inputs.view(), self.mean.t()))
    }

    /// The posterior variance of each entry.
    pub fn variances(&self) -> Array2<f64> {
        self.stack(self.mean.ncols(), |j, row| row.remaining() * self.prior.row(j))
    }

    /// The posterior variance of each coefficient of the noise-free response to each row of `inputs`.
    pub fn prediction_variances(&self, inputs: &ArrayRef2<f64>) -> Result<Array2<f64>> {
        self.check(inputs)?;
        Ok(self.stack(inputs.nrows(), |_, row| row.prediction_variances(inputs.view())).reversed_axes())
    }

    /// The logarithm of the marginal likelihood p(Y | X).
    pub fn ln_marginal_likelihood(&self) -> f64 {
        let Statistics { count, residuals, .. } = &self.statistics;
        let of = |j: usize, row: Row| {
            row.ln_evidence(*count as f64, self.noise[j]) - 0.5 * residuals[j] / self.noise[j]
        };
        self.stack(1, |j, row| Array1::from_elem(1, of(j, row))).sum()
    }

    /// One draw from the posterior: a draw from the prior, corrected by the mean for the data that it fails to explain.
    pub fn sample(&self, rng: &mut Stream) -> Result<Array2<f64>> {
        let Statistics { design, targets, .. } = &self.statistics;
        let draw = self.prior.sqrt() * normals(self.prior.dim(), rng);
        let noise = normals(targets.dim(), rng) * self.noise.sqrt().insert_axis(Axis(1));
        let unexplained = targets - product(draw.view(), design.t()) - noise;
        Ok(draw + solve(&self.statistics, unexplained.view(), &self.prior, &self.noise)?.0)
    }

    fn check(&self, inputs: &ArrayRef2<f64>) -> Result<()> {
        ensure!(
            inputs.ncols() == self.mean.ncols(),
            "the inputs have {} modes, not {}",
            inputs.ncols(),
            self.mean.ncols()
        );
        Ok(())
    }

    /// A matrix with one row of `width` values from each row's posterior.
    fn stack(&self, width: usize, values: impl Fn(usize, Row) -> Array1<f64> + Sync) -> Array2<f64> {
        let Statistics { design, targets, .. } = &self.statistics;
        let mut result = Array2::zeros((self.mean.nrows(), width));
        result.outer_iter_mut().into_par_iter().enumerate().for_each(|(j, mut row)| {
            row.assign(&values(
                j,
                Row::exact(design.view(), targets.row(j), self.prior.row(j), self.noise[j]),
            ));
        });
        result
    }
}

type Rows<'a> = ArrayView2<'a, f64>;
/// From the targets, the prior and the noise of some rows to their means.
type BatchSolver<'a> = dyn Fn(Rows, Rows, Rows) -> Result<Array2<f64>> + Sync + 'a;

/// The mean for the given targets, by the cheapest solver that is accurate.
fn solve(
    statistics: &Statistics,
    targets: ArrayView2<f64>,
    prior: &ArrayRef2<f64>,
    noise: &ArrayRef1<f64>,
) -> Result<(Array2<f64>, Solver)> {
    let (design, energy) = (statistics.design.view(), statistics.energy());
    let (samples, modes) = (design.nrows() as f64, design.ncols() as f64);
    let (mut widest, mut blocks, mut loudest) = (0, 0.0, 0.0f64);
    for (prior, noise) in prior.rows().into_iter().zip(noise) {
        let active = prior
            .iter()
            .zip(&energy)
            .filter(|(variance, energy)| *variance * *energy > ACTIVE * noise)
            .count();
        widest = widest.max(active);
        blocks += (active as f64).powi(3) / 3.0 / targets.nrows() as f64;
        loudest = loudest.max(prior.dot(&energy) / noise);
    }
    let in_batches = |size: usize, solve: &BatchSolver| {
        let mut mean = Array2::zeros(prior.dim());
        let batches = mean.axis_chunks_iter_mut(Axis(0), size).into_par_iter().enumerate().with_max_len(1);
        batches.try_for_each(|(index, mut mean)| {
            let rows = s![index * size..index * size + mean.nrows(), ..];
            let noise = noise.view().insert_axis(Axis(1));
            solve(targets.slice(rows), prior.slice(rows), noise.slice(rows))
                .map(|solved| mean.assign(&solved))
        })?;
        Ok::<_, crate::Error>(mean)
    };
    // Operations for each row. Those of small factorisations take four times as long as those of products.
    let dual_is_cheaper = samples * samples * modes < 4.0 * blocks + 30.0 * samples * modes;
    let (mean, solver) = if let Some((outputs, inputs)) = separable::factors(prior.view()) {
        (Spectrum::new(design, inputs.view())?.mean(targets, (outputs / noise).view()), Solver::Separable)
    } else if samples < modes && loudest < EXTREME && dual_is_cheaper {
        let solve =
            |targets: Rows, prior: Rows, noise: Rows| few_samples::mean(design, targets, prior, noise);
        (in_batches(few_samples::batch(design.nrows()), &solve)?, Solver::FewSamples)
    } else {
        let system = general::System::new(design);
        (
            in_batches(general::batch(widest), &|targets, prior, noise| system.mean(targets, prior, noise))?,
            Solver::General,
        )
    };
    ensure!(
        mean.iter().all(|entry| entry.is_finite()),
        "the posterior mean overflows; rescale the prior or the data"
    );
    Ok((mean, solver))
}
