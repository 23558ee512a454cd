//! The ingredients of an experiment: true operators, variance sequences, input laws and bases.

pub mod bases;
mod convolution;
mod darcy;
mod eit;
mod elliptic;
mod estimator;
mod example;
mod formula;
mod law;
mod modes;
mod operator;
mod order;
mod oscillator;
mod values;

pub use convolution::Filter;
pub use darcy::Darcy;
pub use eit::Layers;
pub(crate) use estimator::flat_prior;
pub use estimator::{Estimator, Setting};
pub use example::{Example, with_noise};
pub use formula::Formula;
pub(crate) use law::Laplace;
pub use law::Law;
pub(crate) use modes::Modes;
pub use operator::{Operator, OutputBasis};
pub(crate) use order::Order;
pub use oscillator::Oscillator;
pub(crate) use values::Sign;
pub use values::{Values, matern};
