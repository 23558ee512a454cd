//! Experiments with a known truth: learning curves, their rates, and how many samples a target error needs.

mod changes;
mod check;
mod curve;
mod family;
mod lists;
mod measure;
pub mod paper;
mod plan;
mod problem;
mod rates;
mod remarks;
mod run;
mod settings;
mod sweep;
mod truncation;

pub use curve::{Curve, Point};
pub use family::Family;
pub(crate) use plan::check_target;
pub use plan::{Answer, Plan, TestPlan};
pub use run::{Method, Outcome};
pub use settings::{Sampling, Study, TestMeasure};
pub use sweep::{Member, Sweep, Swept, assignment};
