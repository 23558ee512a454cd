//! What an expert may fix instead of having it learnt.

use super::{Basis, Structure};
use crate::Result;
use crate::error::require;
use crate::model::Values;
use crate::space::{Domain, Grid};
use ndarray::Array1;
use serde::Serialize;
use std::ops::Range;

/// Choices for a fit. The default fixes nothing.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Settings {
    /// Use only candidates of this structure.
    pub structure: Option<Structure>,
    /// Use only candidates in this basis.
    pub basis: Option<Basis>,
    /// The prior variances, in the data's units, as a formula: in j for a diagonal operator, in j and k for a matrix.
    pub prior: Option<Values>,
    /// The standard deviation of white noise at each output point, in the data's units.
    pub noise_std: Option<f64>,
    /// The standard deviation of white noise in the inputs that are functions: one for all, or one for each. The
    /// operator then acts on what is under the noise.
    pub input_noise: Vec<f64>,
    /// The operator is linear: a zero input has a zero output.
    pub no_intercept: bool,
    /// A name for each pair. Pairs of one name are held out together.
    #[serde(skip)]
    pub groups: Option<Vec<String>>,
}

impl Settings {
    /// Fixes the structure.
    pub fn structure(self, structure: Structure) -> Self {
        Self { structure: Some(structure), ..self }
    }

    /// Fixes the basis.
    pub fn basis(self, basis: Basis) -> Self {
        Self { basis: Some(basis), ..self }
    }

    /// Fixes the prior variances.
    pub fn prior(self, variances: impl Into<Values>) -> Self {
        Self { prior: Some(variances.into()), ..self }
    }

    /// Fixes the noise.
    pub fn noise_std(self, noise_std: f64) -> Self {
        Self { noise_std: Some(noise_std), ..self }
    }

    /// States the noise in the inputs.
    pub fn input_noise(self, stds: impl IntoIterator<Item = f64>) -> Self {
        Self { input_noise: stds.into_iter().collect(), ..self }
    }

    /// Removes the intercept.
    pub fn no_intercept(self) -> Self {
        Self { no_intercept: true, ..self }
    }

    /// Names the group of each pair.
    pub fn groups(self, groups: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { groups: Some(groups.into_iter().map(|group| group.to_string()).collect()), ..self }
    }

    /// The noise variance of each channel of the `inputs`, where it is stated. `sizes` has each point's spread.
    pub(super) fn input_variances(&self, inputs: &Domain, sizes: &Array1<f64>) -> Result<Vec<Option<f64>>> {
        let (given, functions) = (self.input_noise.len(), inputs.functions().count());
        require!(
            given == functions || given <= functions.min(1),
            "input noise",
            "there are {given} values for {functions} inputs that are functions; give one for all, or one for each"
        );
        let mut stds = self.input_noise.iter().cycle();
        let of_channel = |(points, grid): (Range<usize>, &Grid)| {
            let Some(&std) = (!grid.is_covariate).then(|| stds.next()).flatten() else { return Ok(None) };
            let size = sizes[points.start];
            require!(
                std == 0.0 || grid.mesh.is_none(),
                "input noise",
                "it cannot be taken out of an input on a mesh; give 0 for that one"
            );
            require!(
                (0.0..size).contains(&std),
                "input noise",
                "{std} must be from 0 to below {size:.3e}, the standard deviation of the input with its noise"
            );
            Ok(Some(std * std))
        };
        inputs.channels().map(of_channel).collect()
    }
}
