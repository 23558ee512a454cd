//! Operators from sampled functions, with nothing to tune.
//!
//! Several candidates, each a prior for the diagonal or the matrix estimator, are tuned by marginal likelihood.
//! Cross-validation, with the tuning repeated in every fold, then races and weighs them, and calibrates the bands.
//!
//! ```
//! # let (x, y) = oplearn::model::Example::Blur.pairs(20, 32, 0.05, &mut oplearn::stream(1))?;
//! let fit = oplearn::fit(&x, &y)?;
//! let predicted = fit.model.predict(&x)?;
//! assert!(fit.assessment.error < 0.01);
//! # Ok::<(), oplearn::Error>(())
//! ```

mod assessment;
mod basis;
mod candidate;
mod channel;
mod data;
mod ensemble;
mod evaluation;
mod family;
mod forecast;
mod kernel;
mod layout;
mod member;
mod model;
mod noise;
mod novelty;
mod prior;
mod query;
mod run;
mod sample;
mod screen;
mod series;
mod settings;
mod task;
mod validation;

pub use crate::space::Mesh;
pub use assessment::{Assessment, Findings, HeldOut, Score};
pub use basis::Basis;
pub use candidate::Candidate;
pub use channel::Channel;
pub use data::Side;
pub use evaluation::Evaluation;
pub use family::{Response, Structure};
pub use forecast::{Forecast, ModelPlan};
pub use kernel::{Intercept, Kernel};
pub use layout::Layout;
pub use model::Model;
pub use noise::bands::{Band, Extent, Interval};
pub use query::{At, Query};
pub use run::{Fit, fit};
pub use screen::cells::BadCell;
pub use series::{
    Excitation, Gain, Lag, Recording, SeriesAssessment, SeriesFit, SeriesModel, SeriesScore, Signal, Spike,
    Stretch,
};
pub use settings::Settings;
