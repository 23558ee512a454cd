//! Tuning a prior on some waves, and conditioning on the recording.

use super::member::Causal;
use super::prior::Prior;
use super::problem::{Marginal, Problem, Sums};
use crate::Result;
use crate::fit::noise::colour::Colour;
use crate::fit::prior::{Correlated, Joint, Regression, Variance, tune};
use crate::matrix::Row;
use crate::numerics::linalg::{gathered, product, svd};
use crate::numerics::{normals, stream};
use ndarray::{Array1, Array2, Axis};

/// Likelihoods are computed from sums of squares, which lose their digits under a fainter noise than this share of them.
const FAINTEST: f64 = 1e-10;
/// A posterior of more weights is kept as so many draws, which fix a standard deviation to a tenth.
const DRAWS: usize = 64;

#[derive(Clone)]
pub(in crate::fit) struct Fitted {
    pub member: Causal,
    /// The log marginal likelihood, less the price of tuning.
    pub ln_evidence: f64,
    /// The number of values that it is for.
    pub count: f64,
    /// What its residuals are like.
    pub residuals: Residuals,
    /// Its error over what the posterior of its weights says.
    pub(super) surplus: f64,
    pub(super) parameters: Vec<f64>,
    /// The sums of products of its whitened columns, their prior deviations as a column, and the noise variance.
    gram: Array2<f64>,
    deviations: Array2<f64>,
    noise: f64,
}

#[derive(Clone)]
pub(in crate::fit) struct Residuals {
    pub colour: Colour,
    pub variance: f64,
    /// The variance of what even the earlier residuals do not foretell.
    pub innovation: f64,
    /// The number of independent values that they are worth, for each one.
    pub independence: f64,
    /// Their negative log likelihood under that colour, with its price.
    pub(super) surprise: f64,
}

impl Residuals {
    pub(super) fn new(problem: &Problem, residuals: &[f64]) -> Self {
        let colour = Colour::new(residuals, &problem.runs);
        let whitened = colour.whiten(residuals, &problem.runs);
        let (count, whitened_variance) = (whitened.count, whitened.variance() + FAINTEST);
        Self {
            variance: residuals
                .iter()
                .filter(|value| !value.is_nan())
                .map(|value| value * value)
                .sum::<f64>()
                / count,
            innovation: whitened.variance() * (whitened.ln_determinant / count).exp(),
            independence: (whitened.independent / count).min(1.0),
            surprise: 0.5 * (count * whitened_variance.ln() + whitened.ln_determinant) + colour.price(count),
            colour,
        }
    }
}

impl Prior {
    fn marginal(&self, problem: &Problem, sums: &Sums, parameters: &[f64]) -> Result<Marginal> {
        sums.marginal(&(self.of_states(problem, parameters) / (parameters[self.noise].exp() + FAINTEST)))
    }

    fn row(&self, marginal: &Marginal, parameters: &[f64], noise: f64) -> Result<Row> {
        let all = Vec::from_iter(0..self.weights.len());
        Row::from_products(
            &marginal.gram,
            marginal.cross.view(),
            marginal.total,
            &all,
            self.variances(parameters),
            noise,
        )
    }

    /// The log marginal likelihood, up to a constant, under these `parameters` and the best factor on all variances.
    pub fn ln_evidence(&self, problem: &Problem, colour: &Colour, parameters: &[f64]) -> Result<f64> {
        let marginal = self.marginal(problem, &problem.sums(&self.waves, None, colour), parameters)?;
        let row = self.row(&marginal, parameters, parameters[self.noise].exp() + FAINTEST)?;
        Ok(-0.5 * (problem.count * row.misfit.ln() + row.ln_determinant() + marginal.ln_determinant))
    }

    /// Tuning begins at the parameters of an earlier fit, if there is one.
    pub fn fit(&self, problem: &Problem, colour: &Colour, from: Option<&Fitted>) -> Result<Fitted> {
        let (sums, freedom) = (problem.sums(&self.waves, None, colour), problem.count - 1.0);
        let round = |parameters: Vec<f64>| {
            let marginal = self.marginal(problem, &sums, &parameters)?;
            let Marginal { gram, cross, total, .. } = &marginal;
            let joint =
                Joint { gram, energy: &gram.diag().abs(), cross: cross.clone(), total: *total, freedom };
            let floor = Variance::fixed(FAINTEST * (total / freedom).max(1.0));
            let noise = [floor, Variance::new(0.0, &[&[(self.noise, 1.0)]]), Variance::fixed(0.0)];
            let rows = [Regression {
                weight: 1.0,
                prior: self.weights.clone(),
                noise,
                likelihood: Correlated(joint),
            }];
            let tuned = tune(&self.terms, &rows, Some(&parameters))?;
            let noise = rows[0].variances(&tuned.parameters).1.iter().sum::<f64>();
            Ok::<_, crate::Error>((tuned, noise, marginal))
        };
        // The prior of the starting states follows that of the weights, one round behind.
        let first = round(from.map_or_else(|| self.terms.start(), |from| from.parameters.clone()))?.0;
        let (tuned, noise, marginal) = round(first.parameters)?;

        let row = self.row(&marginal, &tuned.parameters, noise)?;
        let weights = row.mean().to_vec();
        let states = marginal.states(&weights, problem.runs.len());
        let (residuals, level) = problem.residuals(&problem.simulate(&self.waves, &weights, &states));
        let ln_determinant =
            marginal.ln_determinant + colour.whiten(&residuals, &problem.runs).ln_determinant;
        let ln_evidence =
            row.ln_evidence(freedom, noise) - 0.5 * ln_determinant - tuned.price - colour.price(freedom);
        if !(ln_evidence + level).is_finite() {
            return Err(crate::Error::Numerical(
                "its likelihood cannot be computed in double precision".into(),
            ));
        }
        let deviations = self.variances(&tuned.parameters).sqrt().insert_axis(Axis(1));
        let mut spread = row.into_factor().inverse_factor() * &deviations;
        if weights.len() > DRAWS {
            spread = product(spread.view(), normals((weights.len(), DRAWS), &mut stream(0)).view())
                / (DRAWS as f64).sqrt();
        }
        Ok(Fitted {
            member: Causal {
                waves: self.waves.clone(),
                timing: problem.timing.clone(),
                weights: weights.into(),
                spread,
                states,
                level,
            },
            ln_evidence,
            count: problem.count,
            residuals: Residuals::new(problem, &residuals),
            surplus: 1.0,
            parameters: tuned.parameters,
            gram: marginal.gram,
            deviations,
            noise,
        })
    }
}

impl Fitted {
    /// Pairs (λ, c), such that r times the recording leaves a mean squared error of Σ c / (1 + r λ). `white` is the fit of
    /// the same waves without whitening, whose sums measure that error.
    pub fn learning_curve(&self, white: &Self) -> Result<[Array1<f64>; 2]> {
        let [own, plain] = [self, white].map(|fit| &fit.gram * &self.deviations * self.deviations.t());
        // A thousand times the recording would hardly see the others.
        let seen = Vec::from_iter((0..own.nrows()).filter(|&k| own[[k, k]] > 1e-4 * self.noise));
        let [own, plain] = [own, plain].map(|all| gathered(&all.select(Axis(0), &seen), &seen));
        let directions = svd(own.view())?;
        let errors = (product(plain.view(), directions.left.view()) * &directions.left).sum_axis(Axis(0));
        Ok([directions.values / self.noise, errors.abs() * self.surplus / self.count])
    }
}
