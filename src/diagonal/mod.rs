//! The estimator (2.4) for an operator with a known eigenbasis, and its errors.
//!
//! [`Statistics`] and [`Posterior`] work on any data. A [`Problem`] adds a known truth, and gives the test error
//! by three routes that check each other: [`Problem::expected`], [`Problem::fast_errors`] and
//! [`Problem::plain_errors`].

mod exact;
mod fast;
mod plain;
mod posterior;
mod problem;
mod statistics;
mod uncertainty;

pub use exact::Expectation;
pub use posterior::{Parts, Posterior};
pub(crate) use problem::Coupling;
pub use problem::Problem;
pub use statistics::Statistics;
