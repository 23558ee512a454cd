//! The candidate models, and what each can do once it is fitted.

use super::pairs::Pairs;
use super::sample::Sample;
use super::{Banded, Gains, LowRank, Settings, banded, ridge, separable};
use crate::Result;
use crate::error::require;
use crate::model::Values;
use crate::numerics::Transform;
use ndarray::{Array1, Array2, ArrayView2};
use serde::Serialize;

/// What a candidate assumes of the operator.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Structure {
    /// The output does not depend on the input.
    Mean,
    /// Nothing: ridge regression on the grid, tuned by leaving one out.
    Ridge,
    /// One gain for each mode, as in (2.4).
    Diagonal,
    /// Each mode acts mostly on its neighbours, as in (4.4).
    Banded,
    /// The prior is a product of an input and an output factor.
    Separable,
}

/// The basis in which a candidate has its structure.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Basis {
    /// The point values.
    Grid,
    /// Sines, for functions that vanish at the ends.
    Sine,
    /// Cosines, for functions with free ends.
    Cosine,
    /// Complex waves, for periodic functions.
    Fourier,
    /// The principal components of the inputs, with cosines for the outputs.
    Principal,
}

impl Basis {
    /// The transforms of the inputs and of the outputs.
    pub(crate) fn transforms(self) -> (Transform, Transform) {
        match self {
            Self::Grid => (Transform::Identity, Transform::Identity),
            Self::Sine => (Transform::Sine, Transform::Sine),
            Self::Cosine => (Transform::Cosine, Transform::Cosine),
            Self::Fourier => (Transform::Hartley, Transform::Hartley),
            Self::Principal => (Transform::Identity, Transform::Cosine),
        }
    }
}

/// A structure in a basis.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Candidate {
    /// The structure.
    pub structure: Structure,
    /// The basis.
    pub basis: Basis,
}

impl std::fmt::Display for Candidate {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let basis = ["on the grid", "in sines", "in cosines", "in Fourier modes", "in principal components"]
            [self.basis as usize];
        match self.structure {
            Structure::Mean => write!(f, "the mean"),
            Structure::Ridge => write!(f, "plain ridge"),
            Structure::Diagonal => write!(f, "diagonal {basis}"),
            Structure::Banded => write!(f, "banded {basis}"),
            Structure::Separable => write!(f, "separable {basis}"),
        }
    }
}

/// The shapes of one input and one output function.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Grids {
    pub input: Vec<usize>,
    pub output: Vec<usize>,
}

impl Grids {
    pub fn points(&self) -> (usize, usize) {
        (self.input.iter().product(), self.output.iter().product())
    }

    pub fn are_curves(&self) -> bool {
        self.input.len() == 1 && self.output.len() == 1
    }
}

impl Candidate {
    pub(super) const MEAN: Self = Self { structure: Structure::Mean, basis: Basis::Grid };
    pub(super) const RIDGE: Self = Self { structure: Structure::Ridge, basis: Basis::Grid };

    /// Every candidate that is fitted, each with whether it may enter the blend. The mean and plain ridge
    /// come first, and are always there as yardsticks.
    pub(super) fn list(pairs: &Pairs, settings: &Settings) -> Result<Vec<(Self, bool)>> {
        use {Basis::*, Structure::*};
        let grids = &pairs.grids;
        require!(
            matches!(settings.prior, None | Some(Values::Formula(_))),
            "prior",
            "a fit takes its prior as a formula"
        );
        let implied = settings.prior.as_ref().map(|prior| if prior.is_matrix() { Banded } else { Diagonal });
        let structure = settings.structure.or(implied);
        let fits_prior = implied.is_none() || structure == Some(Banded) || structure == implied;
        require!(
            fits_prior,
            "prior",
            "a formula in j goes with the diagonal structure, and one in j and k with the banded"
        );
        let allowed = |candidate: &Self| {
            structure.is_none_or(|s| s == candidate.structure)
                && settings.basis.is_none_or(|b| b == candidate.basis)
        };

        let (inputs, outputs) = grids.points();
        let is_too_fine =
            grids.are_curves() && [&pairs.inputs, &pairs.outputs].into_iter().all(banded::misses_most_of);
        // These cost more than they are likely to gain, unless they are asked for.
        let worthwhile = |candidate: &Self| match (candidate.structure, candidate.basis) {
            (Separable, basis) => {
                grids.are_curves() && matches!(basis, Cosine | Principal)
                    || settings.basis == Some(basis)
                    || structure.is_some() && basis == Cosine
            }
            (Banded, _) if is_too_fine => structure.is_some(),
            _ => inputs.min(outputs) > 1 || structure.is_some(),
        };
        let local = [Diagonal, Banded]
            .into_iter()
            .flat_map(|structure| [Sine, Cosine, Fourier, Grid].map(|basis| Self { structure, basis }));
        let all =
            local.chain([Sine, Cosine, Fourier, Principal].map(|basis| Self { structure: Separable, basis }));
        let mut list = [Self::MEAN, Self::RIDGE].map(|candidate| (candidate, allowed(&candidate))).to_vec();
        list.extend(
            all.filter(|c| allowed(c) && c.suits(grids) && worthwhile(c)).map(|candidate| (candidate, true)),
        );
        require!(
            list.iter().any(|(_, allowed)| *allowed),
            "structure",
            "no candidate has this structure and basis for inputs of shape {:?} and outputs of shape {:?}. \
             Diagonal needs as many axes on both sides, banded needs curves, ridge is on the grid and \
             separable is not, and principal components go with separable",
            grids.input,
            grids.output
        );
        Ok(list)
    }

    /// Whether the candidate exists for functions of these shapes.
    pub(crate) fn suits(self, grids: &Grids) -> bool {
        let (inputs, outputs) = grids.points();
        match (self.structure, self.basis) {
            (Structure::Diagonal | Structure::Banded, Basis::Principal) => false,
            (Structure::Diagonal, Basis::Grid) => grids.input == grids.output,
            (Structure::Diagonal, _) => grids.input.len() == grids.output.len(),
            (Structure::Banded, Basis::Grid) => grids.are_curves() && inputs.max(outputs) <= banded::WIDEST,
            (Structure::Banded, _) => grids.are_curves(),
            _ => true,
        }
    }

    pub(super) fn fit(self, sample: &Sample) -> Result<Component> {
        let basis = self.basis.transforms().0;
        let estimate = match self.structure {
            Structure::Mean => Estimate::Zero,
            Structure::Ridge => Estimate::LowRank(ridge::fit(sample)?),
            Structure::Diagonal => Estimate::Gains(Gains::fit(sample, basis)?),
            Structure::Banded => Estimate::Banded(Banded::fit(sample, basis)?),
            Structure::Separable => Estimate::LowRank(separable::fit(sample, self.basis)?),
        };
        Ok(Component { candidate: self, weight: 0.0, shares: Array1::zeros(0), estimate })
    }
}

/// A posterior over operators on coefficients.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Estimate {
    Zero,
    Gains(Gains),
    Banded(Banded),
    LowRank(LowRank),
}

/// A fitted candidate, with its weight in the blend.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Component {
    pub candidate: Candidate,
    pub weight: f64,
    /// Its weight at each output point. It differs from `weight` only where plain ridge stands in for the blend.
    pub shares: Array1<f64>,
    pub estimate: Estimate,
}

impl Component {
    /// Whether its weight is too large to be an accident of the folds.
    pub(super) fn is_main(&self) -> bool {
        self.weight >= 0.1
    }

    /// The noise variance that it assumes, averaged over the modes. The mean assumes none.
    pub(super) fn noise(&self) -> Option<f64> {
        match &self.estimate {
            Estimate::Zero => None,
            Estimate::Gains(Gains { noise, .. })
            | Estimate::Banded(Banded { noise, .. })
            | Estimate::LowRank(LowRank { noise, .. }) => noise.mean(),
        }
    }

    /// Frees a banded mean, once only the variances are still needed.
    pub(super) fn forget_matrix(&mut self) {
        if let Estimate::Banded(banded) = &mut self.estimate {
            banded.matrix = Array2::zeros((0, 0));
        }
    }

    /// The posterior mean's response to centred inputs.
    pub(super) fn respond(&self, inputs: ArrayView2<f64>, grids: &Grids) -> Array2<f64> {
        let (from, to) = self.candidate.basis.transforms();
        let inputs = from.forward(inputs, &grids.input);
        let outputs = match &self.estimate {
            Estimate::Zero => Array2::zeros((inputs.nrows(), grids.points().1)),
            Estimate::Gains(gains) => gains.respond(&inputs, from, grids),
            Estimate::Banded(banded) => banded.respond(&inputs, from, grids),
            Estimate::LowRank(low_rank) => low_rank.respond(&inputs),
        };
        to.inverse(outputs.view(), &grids.output)
    }

    /// The posterior variance of that response at each point.
    pub(super) fn variances(&self, inputs: ArrayView2<f64>, grids: &Grids) -> Array2<f64> {
        let (from, to) = self.candidate.basis.transforms();
        let inputs = from.forward(inputs, &grids.input);
        let variances = match &self.estimate {
            Estimate::Zero => Array2::zeros((inputs.nrows(), grids.points().1)),
            Estimate::Gains(gains) => gains.variances(&inputs, from, grids),
            Estimate::Banded(banded) => banded.variances(&inputs, from, grids),
            Estimate::LowRank(low_rank) => low_rank.variances(&inputs),
        };
        to.pointwise(variances.view(), &grids.output)
    }
}

/// The blend's response to centred inputs.
pub(super) fn respond(components: &[Component], inputs: ArrayView2<f64>, grids: &Grids) -> Array2<f64> {
    blend(components, (inputs.nrows(), grids.points().1), |component| component.respond(inputs, grids))
}

/// The variance of the blend's response. The components' errors are taken as fully correlated.
pub(super) fn variances(components: &[Component], inputs: ArrayView2<f64>, grids: &Grids) -> Array2<f64> {
    blend(components, (inputs.nrows(), grids.points().1), |component| {
        component.variances(inputs, grids).sqrt()
    })
    .pow2()
}

fn blend(
    components: &[Component],
    shape: (usize, usize),
    values: impl Fn(&Component) -> Array2<f64>,
) -> Array2<f64> {
    let mut sum = Array2::zeros(shape);
    components
        .iter()
        .filter(|component| component.shares.sum() > 0.0)
        .for_each(|component| sum += &(values(component) * &component.shares));
    sum
}
