//! The bases that a candidate can have, as users name them.

use crate::numerics::Transform;
use crate::space::{Domain, Expansion};
use serde::Serialize;

/// The bases of the inputs and of the outputs.
pub(super) type Bases = [Expansion; 2];

/// The basis in which a candidate has its structure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    /// Sines, for functions that vanish at the ends.
    Sine,
    /// Cosines, for functions with free ends.
    Cosine,
    /// Complex waves, for periodic functions.
    Fourier,
    /// The point values.
    Grid,
    /// The principal components of the inputs, with cosines for the outputs.
    Principal,
}

impl Basis {
    /// Every basis.
    pub const ALL: &[Self] = &[Self::Sine, Self::Cosine, Self::Fourier, Self::Grid, Self::Principal];

    /// Its name on the command line and in a model file.
    pub fn name(self) -> &'static str {
        self.facts().0
    }

    pub(super) fn on(self, [inputs, outputs]: [&Domain; 2]) -> Bases {
        let [from, to] = self.facts().2;
        [Expansion::new(from, inputs), Expansion::new(to, outputs)]
    }

    /// Its words in a candidate's title.
    pub(super) fn words(self) -> &'static str {
        self.facts().1
    }

    /// Its name, its words in a candidate's title, and the transforms of the inputs and of the outputs.
    fn facts(self) -> (&'static str, &'static str, [Transform; 2]) {
        match self {
            Self::Sine => ("sine", "in sines", [Transform::Sine; 2]),
            Self::Cosine => ("cosine", "in cosines", [Transform::Cosine; 2]),
            Self::Fourier => ("fourier", "in Fourier modes", [Transform::Hartley; 2]),
            Self::Grid => ("grid", "on the grid", [Transform::Identity; 2]),
            Self::Principal => {
                ("principal", "in principal components", [Transform::Identity, Transform::Cosine])
            }
        }
    }
}
