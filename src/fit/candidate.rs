//! Which models are tried.

use super::family::{Offer, are_curves};
use super::{Basis, Settings, Structure};
use crate::Result;
use crate::error::require;
use crate::model::Values;
use crate::space::Domain;
use serde::Serialize;

/// A structure in a basis.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Candidate {
    /// The structure.
    pub structure: Structure,
    /// The basis.
    pub basis: Basis,
    /// Whether it first brings points that appear to have different units to one size.
    pub rescaled: bool,
}

impl std::fmt::Display for Candidate {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let title = self.structure.family().title.replace("{basis}", self.basis.words());
        write!(f, "{title}{}", if self.rescaled { ", rescaled" } else { "" })
    }
}

impl Candidate {
    /// The output does not depend on the input.
    pub const MEAN: Self = Self { structure: Structure::Mean, basis: Basis::Grid, rescaled: false };
    /// Plain ridge regression on the data as they are given.
    pub const RIDGE: Self = Self { structure: Structure::Ridge, basis: Basis::Grid, rescaled: false };

    pub(super) fn offer(self, domains: [&Domain; 2]) -> Offer {
        if self.basis.suits(domains) {
            (self.structure.family().offer)(self.basis, domains)
        } else {
            Offer::Never
        }
    }

    /// Every candidate that is fitted. The mean and plain ridge come first, and are always there as yardsticks.
    pub(super) fn list(
        domains: [&Domain; 2],
        mixed_units: bool,
        is_designed: bool,
        settings: &Settings,
    ) -> Result<Vec<Self>> {
        require!(
            matches!(settings.prior, None | Some(Values::Formula(_))),
            "prior",
            "a fit takes its prior as a formula"
        );
        require!(
            settings.prior.is_none() || domains[0].is_single(),
            "prior",
            "a formula is for one input, with no other and no covariate beside it"
        );
        let (implied, structure) = (settings.implied_structure(), settings.fixed_structure());
        require!(
            implied.is_none() || structure == Some(Structure::Banded) || structure == implied,
            "prior",
            "a formula in j goes with the diagonal structure, and one in j and k with the banded"
        );
        require!(
            implied.is_none() || structure != Some(Structure::Banded) || are_curves(domains),
            "prior",
            "a banded prior can be fixed only between curves"
        );
        let all = Structure::ALL.iter().flat_map(|&structure| {
            Basis::ALL.iter().map(move |&basis| Self { structure, basis, rescaled: false })
        });
        let allowed: Vec<Self> = all.filter(|&candidate| settings.allows(candidate)).collect();
        let offered =
            |least| allowed.iter().copied().filter(move |candidate| candidate.offer(domains) >= least);
        // Designed inputs are few, and only one candidate is kept, so the choice is made as wide as it can be.
        let asked = is_designed || settings.basis.is_some() || offered(Offer::Always).next().is_none();
        let chosen: Vec<Self> = offered(if asked { Offer::OnRequest } else { Offer::Always }).collect();
        require!(
            !chosen.is_empty(),
            "structure",
            "no candidate has this structure and basis for inputs of shape {:?} and outputs of shape {:?}. \
             Diagonal needs like domains on both sides, ridge is on the grid and separable is not, and principal \
             components go with separable. Laplacian modes need an image, a volume or a mesh, and a mesh has no other waves",
            domains[0].shape(),
            domains[1].shape()
        );
        // What is fixed in the data's units has no meaning in others.
        let rescales = mixed_units && settings.prior.is_none() && settings.noise_std.is_none();
        let twins = chosen.iter().filter(|_| rescales).map(|&candidate| Self { rescaled: true, ..candidate });
        let yardsticks = [Self::MEAN, Self::RIDGE];
        let others = chosen.iter().copied().filter(|candidate| !yardsticks.contains(candidate));
        Ok(yardsticks.into_iter().chain(others).chain(twins).collect())
    }
}

impl Settings {
    fn implied_structure(&self) -> Option<Structure> {
        self.prior
            .as_ref()
            .map(|prior| if prior.is_matrix() { Structure::Banded } else { Structure::Diagonal })
    }

    /// The structure that is named, or that a fixed prior implies.
    pub(super) fn fixed_structure(&self) -> Option<Structure> {
        self.structure.or(self.implied_structure())
    }

    /// Whether a candidate may enter the blend.
    pub(super) fn allows(&self, candidate: Candidate) -> bool {
        self.fixed_structure().is_none_or(|structure| structure == candidate.structure)
            && self.basis.is_none_or(|basis| basis == candidate.basis)
    }
}
