//! The experiments of de Hoop, Kovachki, Nelsen and Stuart (2023), at their own sizes, and some that go on from them.

pub mod beyond;
mod overlap;
mod sweep;
mod tables;

pub use overlap::{CosineVariances, OVERLAP_EXPONENTS, cosine_variances};
pub use sweep::{RateAtShift, SWEEP_MODES, SWEEP_WINDOW, Sweep, figure_4, sweep};
pub use tables::{INPUT_EXPONENT, SHIFTS, TESTS, Truth};
