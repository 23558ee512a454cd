//! What an expert may fix instead of having it learnt.

use super::{Basis, Structure};
use crate::model::Values;
use serde::Serialize;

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

    /// Removes the intercept.
    pub fn no_intercept(self) -> Self {
        Self { no_intercept: true, ..self }
    }

    /// Names the group of each pair.
    pub fn groups(self, groups: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { groups: Some(groups.into_iter().map(|group| group.to_string()).collect()), ..self }
    }
}
