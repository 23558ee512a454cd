//! The families of priors. Each is one file, and answers for its own tuning, response, variance, learning curve and
//! stored arrays.

mod banded;
mod blocks;
pub(super) mod causal;
mod diagonal;
mod low_rank;
mod mean;
mod ridge;
mod separable;

pub(super) use diagonal::Gains;
pub use diagonal::Response;

use super::basis::{Bases, Basis};
use super::prior::Tuned;
use super::sample::Sample;
use crate::Result;
use crate::numerics::median;
use crate::space::{Domain, Grid};
use crate::store::{Loaded, Reader, Store};
use ndarray::{Array1, Array2, ArrayRef1};
use std::sync::Arc;

/// Makes [`Structure`] from the list of families.
macro_rules! families {
    ($($(#[$doc:meta])* $variant:ident => $file:ident,)+) => {
        /// What a candidate assumes of the operator.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
        #[serde(rename_all = "lowercase")]
        #[non_exhaustive]
        pub enum Structure {
            $($(#[$doc])* $variant,)+
        }

        impl Structure {
            /// Every structure.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// Its name on the command line and in a model file.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($file),)+
                }
            }

            pub(super) fn family(self) -> &'static Family {
                match self {
                    $(Self::$variant => &$file::FAMILY,)+
                }
            }
        }
    };
}

families! {
    /// The output does not depend on the input.
    Mean => mean,
    /// Nothing: ridge regression on the grid.
    Ridge => ridge,
    /// One gain for each mode, as in (2.4).
    Diagonal => diagonal,
    /// Each mode acts mostly on its neighbours, as in (4.4).
    Banded => banded,
    /// The prior is a product of an input and an output factor.
    Separable => separable,
}

impl Sample<'_> {
    pub(super) fn fit(&self, structure: Structure, basis: Basis, earlier: Earlier) -> Result<Fitted> {
        (structure.family().fit)(self, basis, self.bases(basis), earlier)
    }
}

/// Whether a family has a candidate in some basis, for some domains.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Offer {
    Never,
    /// It costs more than it is likely to gain.
    OnRequest,
    Always,
}

pub(super) struct Family {
    /// A candidate's name, in which `{basis}` stands for its basis.
    pub title: &'static str,
    /// How much it takes for granted: 0 for nothing, 1 for a pattern in the prior, and 2 if it rules operators out.
    pub presumption: u8,
    /// How many numbers a fit keeps for so many input and output points, beyond a few for each training value.
    pub entries: fn([f64; 2]) -> f64,
    pub offer: fn(Basis, [&Domain; 2]) -> Offer,
    /// Tunes the prior and the noise, and conditions on the sample.
    pub fit: fn(&Sample, Basis, &Bases, Earlier) -> Result<Fitted>,
    pub load: fn(&Reader, &Bases) -> Loaded<Arc<dyn Posterior>>,
}

pub(super) struct Fitted {
    pub posterior: Arc<dyn Posterior>,
    /// The log marginal likelihood of the sample, less the price of tuning. It may be rough unless the sample `is_ranked`.
    pub ln_evidence: f64,
    pub tuning: Tuning,
}

/// Where a tuning ended.
#[derive(Clone)]
pub(super) struct Tuning {
    /// The place of the best form of the prior, if the family tries several.
    choice: usize,
    parameters: Vec<f64>,
}

impl From<Tuned> for Tuning {
    fn from(tuned: Tuned) -> Self {
        Self { choice: 0, parameters: tuned.parameters }
    }
}

/// The tuning of the same candidate on other pairs of the same data, if there is one to begin from.
pub(super) type Earlier<'a> = Option<&'a Tuning>;

fn parameters(earlier: Earlier<'_>) -> Option<&[f64]> {
    earlier.map(|tuning| &tuning.parameters[..])
}

/// Some output modes that are alike, for a learning curve.
pub(super) struct Signals {
    pub modes: f64,
    pub noise: f64,
    /// The variance that each independent direction of the inputs is expected to cause in one of them.
    pub strengths: Array1<f64>,
}

/// A posterior over linear maps from input to output coefficients, which are rows.
pub(super) trait Posterior: std::fmt::Debug + Send + Sync {
    /// The posterior mean's response.
    fn respond(&self, bases: &Bases, inputs: &Array2<f64>) -> Array2<f64>;

    /// The posterior variance of that response.
    fn variances(&self, bases: &Bases, inputs: &Array2<f64>) -> Array2<f64>;

    /// The noise variance of each output mode.
    fn noise(&self) -> &Array1<f64>;

    /// The fitted values for other `outputs` of the training `inputs`, under the same prior and noise.
    fn smooth(&self, bases: &Bases, inputs: &Array2<f64>, outputs: &Array2<f64>) -> Result<Array2<f64>>;

    fn signals(&self, bases: &Bases) -> Vec<Signals>;

    fn save(&self) -> Store;

    /// The gains, if it is diagonal.
    fn gains(&self) -> Option<&Gains> {
        None
    }
}

/// A learning curve is computed on about this many output modes.
const CURVE_MODES: usize = 64;

/// On the grid, a prior follows a point's variance up to this logarithm. Points that differ more have other units, or
/// were never excited.
const POINT_REACH: f64 = 5.0;

/// The entries of a family that keeps no matrix beyond its training values: at most 16 vectors over the outputs.
fn vectors([_, outputs]: [f64; 2]) -> f64 {
    16.0 * outputs
}

/// The offer of a family to which a basis means nothing.
fn on_the_grid(basis: Basis, _: [&Domain; 2]) -> Offer {
    if basis == Basis::Grid { Offer::Always } else { Offer::Never }
}

/// Whether both sides have several points. Between single values all structures are the same.
fn are_functions(domains: [&Domain; 2]) -> bool {
    domains.iter().all(|domain| domain.points() > 1)
}

/// Whether no channel is a field: an image, a volume or a mesh.
pub(super) fn are_curves(domains: [&Domain; 2]) -> bool {
    domains.iter().flat_map(|domain| &domain.0).all(Grid::is_curve)
}

/// The gain between functions when that between orthonormal coefficients is 1.
fn unit_gain([inputs, outputs]: &Bases) -> f64 {
    (inputs.modes() as f64 / outputs.modes() as f64).sqrt()
}

/// Logarithms about their median, as a feature by which a prior follows these variances. They stay within `reach`.
fn relative_logarithms(variances: &ArrayRef1<f64>, reach: f64) -> Array1<f64> {
    let logarithms = variances.mapv(|variance| (variance + 1e-30).ln());
    let median = median(logarithms.to_vec());
    logarithms.mapv(|ln| (ln - median).clamp(-reach, reach))
}
