//! The estimator (2.4) for an operator with a known eigenbasis, and its errors.
//!
//! [`Statistics`] and [`Posterior`] work on any data. A [`Problem`] adds a known truth, and gives the test error
//! by three routes that check each other: [`Problem::expected`], [`Problem::fast_errors`] and
//! [`Problem::plain_errors`]. It also has the posterior's rivals, and the best inputs.

mod bounds;
mod design;
mod empirical;
mod exact;
mod fast;
mod plain;
mod posterior;
mod problem;
mod rivals;
mod statistics;
mod uncertainty;

pub use empirical::{Adapted, PowerLaw};
pub use exact::Expectation;
pub use posterior::{Parts, Posterior};
pub(crate) use problem::Coupling;
pub use problem::Problem;
pub use statistics::Statistics;
pub(crate) use statistics::penalty;
