//! The bases that a candidate can have, as users name them.

use crate::numerics::Transform;
use crate::space::{Domain, Expansion, Waves};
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
    /// The eigenfunctions of the Laplacian on an image, a volume or a mesh, under the boundary conditions that the data choose.
    Laplacian,
    /// Those on the points of an image or a volume that are not masked.
    Masked,
}

impl Basis {
    /// Every basis.
    pub const ALL: &[Self] = &[
        Self::Sine,
        Self::Cosine,
        Self::Fourier,
        Self::Grid,
        Self::Principal,
        Self::Laplacian,
        Self::Masked,
    ];

    /// Its name on the command line and in a model file.
    pub fn name(self) -> &'static str {
        self.facts().0
    }

    pub(super) fn on(self, [inputs, outputs]: [&Domain; 2]) -> Bases {
        let [from, to] = self.facts().2;
        [Expansion::new(from, inputs), Expansion::new(to, outputs)]
    }

    /// Whether it means anything on these domains, and something else than another basis does.
    pub(super) fn suits(self, domains @ [_, outputs]: [&Domain; 2]) -> bool {
        let grids = || domains.into_iter().flat_map(|domain| &domain.0);
        match self {
            Self::Sine | Self::Cosine | Self::Fourier => grids().all(|grid| grid.mesh.is_none()),
            Self::Grid | Self::Principal => true,
            Self::Laplacian => grids().any(|grid| !grid.is_curve()),
            Self::Masked => outputs.0[0].is_masked(),
        }
    }

    /// Its words in a candidate's title.
    pub(super) fn words(self) -> &'static str {
        self.facts().1
    }

    /// Its name, its words in a candidate's title, and the waves of the inputs and of the outputs.
    fn facts(self) -> (&'static str, &'static str, [Waves; 2]) {
        match self {
            Self::Sine => ("sine", "in sines", [Transform::Sine.into(); 2]),
            Self::Cosine => ("cosine", "in cosines", [Transform::Cosine.into(); 2]),
            Self::Fourier => ("fourier", "in Fourier modes", [Transform::Hartley.into(); 2]),
            Self::Grid => ("grid", "on the grid", [Transform::Identity.into(); 2]),
            Self::Principal => (
                "principal",
                "in principal components",
                [Transform::Identity, Transform::Cosine].map(Waves::from),
            ),
            Self::Laplacian => ("laplacian", "in Laplacian modes", [Waves::Own; 2]),
            Self::Masked => ("masked", "in the mask's modes", [Waves::Masked; 2]),
        }
    }
}
