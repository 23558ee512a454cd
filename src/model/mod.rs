//! The ingredients of an experiment: true operators, variance sequences, input laws and bases.

pub mod bases;
mod convolution;
mod darcy;
mod eit;
mod elliptic;
mod example;
mod formula;
mod law;
mod modes;
mod operator;
mod oscillator;
mod values;

pub use convolution::Filter;
pub use darcy::Darcy;
pub use eit::Layers;
pub use example::{Example, with_noise};
pub use formula::Formula;
pub use law::Law;
pub(crate) use modes::Modes;
pub use operator::{Operator, OutputBasis};
pub use oscillator::Oscillator;
pub(crate) use values::Sign;
pub use values::{Values, matern};
