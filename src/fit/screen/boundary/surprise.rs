//! How well a basis suits the pairs.

use super::Choice;
use crate::numerics::linalg::{dot, standard};
use crate::space::{Expansion, Grid, Waves};
use ndarray::{Array1, aview1};
use std::collections::HashMap;

impl Choice {
    /// The negative log likelihood that bears on a `group`, if each mode has a variance of its own. Each output mode is a
    /// regression on the modes at its place in the inputs that are akin. Any other input stands alone.
    pub(super) fn surprise(&self, grids: &[Grid], kind: Waves, group: &[usize]) -> f64 {
        let expand = |&at: &usize| {
            let modes = Expansion::new(kind, &grids[at].clone().into());
            let weights = modes.domain.weights();
            (
                standard(modes.coefficients(&(&self.values[at] * weights.sqrt())).reversed_axes()),
                modes,
                weights,
            )
        };
        let is_akin =
            |own: &Grid| own.is_akin(&grids[0]) && (own.mesh.is_none() || own.mesh == grids[0].mesh);
        let mut channels = self.those(is_akin);
        if !channels.contains(&group[0]) {
            channels = vec![group[0]];
        }
        let all = Vec::from_iter(channels.iter().map(expand));
        let keys = |modes: &Expansion| match modes.eigenvectors() {
            Some(_) => modes.waves(),
            None => modes.places().iter().map(|place| place.map(|own| own.abs() as i64)).collect(),
        };
        let mut causes = HashMap::<[i64; 3], Vec<&[f64]>>::new();
        for (coefficients, modes, _) in &all[1..] {
            let (keys, rows) = (keys(modes), coefficients.as_slice().expect("standard layout"));
            for &mode in &modes.order[..modes.resolved()] {
                causes
                    .entry(keys[mode])
                    .or_default()
                    .push(&rows[mode * coefficients.ncols()..][..coefficients.ncols()]);
            }
        }
        let ((effects, modes, weights), freedom) = (&all[0], self.values[0].nrows() as f64 - 1.0);
        let of_mode = |(effect, key): (ndarray::ArrayView1<f64>, [i64; 3])| {
            let causes = causes.get(&key).map_or(&[][..], |own| &own[..own.len().min(freedom as usize / 2)]);
            let (squares, used) = residual(effect.as_slice().expect("standard layout"), causes);
            // The logarithm of a variance with few degrees of freedom is too low by about one over their number.
            squares / (freedom - used) * (freedom - used).recip().exp()
        };
        let variances =
            modes.pool_the_rest(effects.rows().into_iter().zip(keys(modes)).map(of_mode).collect());
        let floor = 1e-12 * effects.pow2().mean().unwrap_or(0.0) + f64::MIN_POSITIVE;
        0.5 * freedom * ((variances + floor).ln().sum() - weights.ln().sum())
    }
}

/// The squared residual of a least-squares fit, and the degrees of freedom that it used. Values are at most 1, so a cause
/// that adds under 1e-10 to the others is rounding.
fn residual(effect: &[f64], causes: &[&[f64]]) -> (f64, f64) {
    let mut directions = Vec::<Array1<f64>>::new();
    for &cause in causes {
        let mut own = Array1::from(cause.to_vec());
        for earlier in &directions {
            let along = own.dot(earlier);
            own.scaled_add(-along, earlier);
        }
        let size = own.dot(&own).sqrt();
        directions.extend((size > 1e-10).then(|| own / size));
    }
    let explained: f64 = directions.iter().map(|own| own.dot(&aview1(effect)).powi(2)).sum();
    ((dot(effect, effect) - explained).max(0.0), directions.len() as f64)
}
