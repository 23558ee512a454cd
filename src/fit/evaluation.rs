//! How well a model predicts a test set.

use super::{Assessment, At, Band, Channel, Extent, Model};
use crate::Result;
use crate::error::ensure;
use crate::numerics::Summary;
use crate::space::{Degree, Law};
use ndarray::{Array1, Axis, Zip};
use serde::Serialize;

/// A model's errors on test pairs. Norms are integrals, with the weights of the test outputs' points.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Evaluation {
    /// The pairs in which both sides have values.
    pub pairs: usize,
    /// The squared error, over that of always predicting the training outputs' mean.
    pub error: f64,
    /// The mean over the pairs of ‖y − prediction‖ / ‖y‖. An output that is zero is left out.
    pub relative_l2: f64,
    /// The share of the values inside the pointwise band for an observation, at [`Assessment::LEVEL`].
    pub coverage: f64,
}

impl Model {
    /// Scores the model on test pairs. Like the inputs, the `output` may have any points inside the domain.
    pub fn score(&self, inputs: &[Channel], output: &Channel) -> Result<Evaluation> {
        super::data::check_counts(inputs, output)?;
        let has_values = |&row: &usize| !output.is_empty(row) && inputs.iter().any(|own| !own.is_empty(row));
        let rows = Vec::from_iter((0..output.count()).filter(has_values).map(Some));
        ensure!(!rows.is_empty(), "no pair has values on both sides");
        let (inputs, output) =
            (Vec::from_iter(inputs.iter().map(|own| own.select(&rows))), output.select(&rows));

        // Predictions go to the points of a grid. Visits are filed under the model's own, and each counts once.
        let (own, visits) = (&output.layout, output.as_visits().is_some());
        let at = match own.coordinates().zip(self.output.coordinates()) {
            _ if visits || output.is_on(&self.output) => None,
            _ if let Some(mesh) = own.mesh() => Some(At::Nodes(mesh.points().clone())),
            Some((points, _)) => Some(At::Points(points.into())),
            None => output.is_resampled.then(|| At::Shape(own.shape().into())),
        };
        let (mut query, layout) = (self.given(&inputs)?, if at.is_some() { own } else { &self.output });
        if let Some(at) = &at {
            query = query.at(at)?;
        }
        let measured = output.onto(layout, true)?;
        let weights = if visits { Array1::ones(layout.points()) } else { layout.weights() };
        let [mean, half] = query.with_half_widths(Band::Observation, Extent::Pointwise, Assessment::LEVEL)?;
        let usual =
            query.moved(self.blend.predict(&Law::means(&self.laws).insert_axis(Axis(0))), Degree::Cubic);
        let usual = usual.broadcast(mean.dim()).expect("one row").to_owned();
        let all = Vec::from_iter(0..rows.len());
        let [misses, spread] =
            [mean, usual].map(|guess| &measured.values - measured.where_measured(&all, guess));

        let [errors, baselines, sizes] =
            [misses.view(), spread.view(), measured.values.view()].map(|values| {
                values.mapv(|value| if value.is_nan() { 0.0 } else { value * value }).dot(&weights)
            });
        let relative = errors
            .iter()
            .zip(&sizes)
            .filter(|(_, size)| **size > 0.0)
            .map(|(error, size)| (error / size).sqrt());
        let inside = Zip::from(&misses)
            .and(&half)
            .fold(0.0, |count, miss, &half| count + f64::from(miss.abs() <= half));
        Ok(Evaluation {
            pairs: rows.len(),
            error: errors.sum() / baselines.sum(),
            relative_l2: Summary::of(relative).mean,
            coverage: inside / (misses.len() - measured.gaps()) as f64,
        })
    }
}
