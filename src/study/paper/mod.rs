//! The experiments of de Hoop, Kovachki, Nelsen and Stuart (2023), at their own sizes, and some that go on from them.

pub mod beyond;
mod overlap;
mod shifts;
mod tables;

pub use overlap::{CosineVariances, OVERLAP_EXPONENTS, cosine_variances};
pub use shifts::{RateAtShift, RatesByShift, SWEEP_MODES, SWEEP_WINDOW, figure_4, figure_5, sweep};
pub use tables::{INPUT_EXPONENT, SHIFTS, TESTS, Truth};
