//! The estimator (4.3) for an operator without a known eigenbasis, and its errors.
//!
//! Row j of the matrix is a ridge regression with its own prior variances σ²_jk. [`Statistics`] and
//! [`Posterior`] work on any data. A [`Problem`] adds a known truth, a predicted error and Monte Carlo.

mod active;
mod few_samples;
mod general;
mod posterior;
mod predicted;
mod problem;
mod rivals;
mod row;
mod separable;
mod simulate;
mod statistics;

pub use posterior::{Posterior, Solver};
pub use predicted::Prediction;
pub(crate) use predicted::TRUSTED_FROM;
pub use problem::Problem;
pub use rivals::Block;
pub(crate) use row::Row;
pub(crate) use separable::Spectrum;
pub use statistics::Statistics;

/// Mode k is *active* in row j if its signal-to-noise ratio σ²_jk Σₙ x²_kn / γ² exceeds this.
const ACTIVE: f64 = 0.01;
/// Above this signal-to-noise ratio a Gram matrix has too few digits left to be factorised with the prior.
const EXTREME: f64 = 1e13;
