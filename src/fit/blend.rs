//! Weighing the candidates by their held-out residuals.

use super::pairs::Pairs;
use super::sample::{Sample, energies};
use super::{Candidate, Component};
use crate::numerics::linalg::product;
use crate::numerics::optimise::minimise_on_simplex;
use ndarray::{Array1, Array2, ArrayView2, Axis, Zip};

/// A smaller weight is not worth a component.
const LEAST_WEIGHT: f64 = 0.002;
/// The place of plain ridge among the candidates.
const RIDGE: usize = 1;

/// One part's pairs, as the candidates that never saw them predict them. A value that was not measured has no residual.
pub(super) struct Part {
    pub fold: usize,
    /// The inputs, centred as that fold's training inputs were.
    pub inputs: Array2<f64>,
    /// A row for each candidate, with the residuals of all the part's values.
    residuals: Array2<f64>,
    pub products: Array2<f64>,
}

impl Part {
    pub fn new(
        fold: usize,
        pairs: &Pairs,
        rows: &[usize],
        sample: &Sample,
        components: &[Component],
    ) -> Self {
        let inputs = pairs.inputs.select(Axis(0), rows) - &sample.input_mean;
        let (outputs, measured) = (
            pairs.outputs.select(Axis(0), rows) - &sample.output_mean,
            pairs.measured.select(Axis(0), rows).mapv(f64::from),
        );
        let mut residuals = Array2::zeros((components.len(), outputs.len()));
        for (mut row, component) in residuals.rows_mut().into_iter().zip(components) {
            row.assign(&((&outputs - component.respond(inputs.view(), &pairs.grids)) * &measured).flatten());
        }
        Self { fold, inputs, products: product(residuals.view(), residuals.t()), residuals }
    }

    /// One candidate's residuals, with a row for each pair.
    fn of(&self, candidate: usize) -> ArrayView2<'_, f64> {
        let pairs = self.inputs.nrows();
        self.residuals
            .row(candidate)
            .into_shape_with_order((pairs, self.residuals.ncols() / pairs))
            .expect("a row for each pair")
    }
}

/// The weights of the candidates, and the output points at which plain ridge stands in for them.
///
/// A basis spreads the error of large points over small ones. Where the outputs' scale jumps, as between two sensors,
/// that swamps the small points, and hardly shows in the total error. Ridge treats each point on its own.
pub(super) struct Blend {
    pub weights: Array1<f64>,
    /// 1 at those points, and 0 at the others.
    pub to_ridge: Array1<f64>,
}

impl Blend {
    pub fn new<'a>(parts: impl Iterator<Item = &'a Part>, list: &[(Candidate, bool)]) -> Self {
        let parts: Vec<&Part> = parts.collect();
        let products =
            parts.iter().fold(Array2::zeros((list.len(), list.len())), |sum, part| sum + &part.products);
        let mut blend = Self {
            weights: weigh(products.view(), list),
            to_ridge: Array1::zeros(parts[0].of(RIDGE).ncols()),
        };
        if list[RIDGE].1 {
            let by_point = |residuals: &dyn Fn(&Part) -> Array2<f64>| {
                parts
                    .iter()
                    .fold(Array1::zeros(blend.to_ridge.len()), |sum, part| sum + energies(&residuals(part)))
            };
            let (own, ridge) =
                (by_point(&|part| blend.residuals(part)), by_point(&|part| part.of(RIDGE).to_owned()));
            // With few pairs, the two differ widely by chance.
            let pairs: usize = parts.iter().map(|part| part.inputs.nrows()).sum();
            let margin = 4.0 + (20.0 / pairs as f64).powi(3);
            blend.to_ridge = Zip::from(&own)
                .and(&ridge)
                .map_collect(|own: &f64, ridge: &f64| f64::from(*own > margin * ridge));
        }
        blend
    }

    /// The candidate's weight at each output point.
    pub fn shares(&self, candidate: usize) -> Array1<f64> {
        self.to_ridge.mapv(|to_ridge| {
            if to_ridge > 0.0 { f64::from(candidate == RIDGE) } else { self.weights[candidate] }
        })
    }

    /// Gives a fit of the candidate its place in the blend.
    pub fn assign(&self, candidate: usize, component: &mut Component) {
        (component.weight, component.shares) = (self.weights[candidate], self.shares(candidate));
    }

    pub fn residuals(&self, part: &Part) -> Array2<f64> {
        let mut sum = Array2::zeros(part.of(RIDGE).dim());
        for candidate in (0..self.weights.len()).filter(|&at| self.weights[at] > 0.0 || at == RIDGE) {
            Zip::from(&mut sum)
                .and(part.of(candidate))
                .and_broadcast(&self.shares(candidate))
                .for_each(|sum, residual, share| *sum += residual * share);
        }
        sum
    }
}

/// The weights, on the candidates that are allowed, whose blend has the least sum of squared residuals.
fn weigh(products: ArrayView2<f64>, list: &[(Candidate, bool)]) -> Array1<f64> {
    let mut allowed: Vec<usize> =
        (0..list.len()).filter(|&index| list[index].1 && products[[index, index]].is_finite()).collect();
    loop {
        let found = minimise_on_simplex(products.select(Axis(0), &allowed).select(Axis(1), &allowed).view());
        let mut weights = Array1::zeros(list.len());
        allowed.iter().zip(&found).for_each(|(&index, weight)| weights[index] = *weight);
        if found.iter().all(|&weight| weight == 0.0 || weight >= LEAST_WEIGHT) {
            return weights;
        }
        allowed.retain(|&index| weights[index] >= LEAST_WEIGHT);
    }
}
