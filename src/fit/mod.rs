//! Operators from sampled functions, with nothing to tune.
//!
//! Several candidates, each a prior for the diagonal or the matrix estimator, are tuned by marginal likelihood.
//! Cross-validation, with all tuning repeated in every fold, then weighs them and calibrates the bands.
//!
//! ```
//! # let (x, y) = oplearn::model::Example::Blur.pairs(20, 32, 0.05, &mut oplearn::stream(1))?;
//! let fit = oplearn::fit(&x, &y)?;
//! let predicted = fit.model.predict(&x)?;
//! assert!(fit.assessment.error < 0.01);
//! # Ok::<(), oplearn::Error>(())
//! ```

mod assessment;
mod banded;
mod bands;
mod blend;
mod calibration;
mod candidate;
mod gains;
mod intercept;
mod learning;
mod low_rank;
mod model;
mod pairs;
mod plan;
mod reach;
mod ridge;
mod run;
mod sample;
mod separable;
mod settings;
mod smooth;
mod validation;

pub use assessment::{Assessment, HeldOut, Score};
pub(crate) use banded::Banded;
pub use bands::{Band, Extent, Interval};
pub(crate) use calibration::Calibration;
pub use candidate::{Basis, Candidate, Structure};
pub(crate) use candidate::{Component, Estimate, Grids};
pub(crate) use gains::Gains;
pub use gains::Response;
pub(crate) use low_rank::LowRank;
pub use model::Model;
pub(crate) use pairs::Units;
pub(crate) use plan::Outlook;
pub use plan::{Forecast, ModelPlan};
pub(crate) use reach::Reach;
pub use run::{Fit, fit};
pub use settings::Settings;
