//! General numerical tools. Nothing here knows about operator learning.

mod convolve;
pub mod linalg;
pub(crate) mod nearest;
pub(crate) mod optimise;
mod progress;
pub(crate) mod quadrature;
mod random;
mod search;
mod stop;
mod summary;
mod transform;

pub(crate) use convolve::{convolve, power_spectrum};
pub use progress::Progress;
pub use random::{Stream, normals, stream};
pub(crate) use random::{normal, substream};
pub(crate) use search::{least_passing, least_passing_near};
pub use stop::Stop;
pub(crate) use stop::checkpoint;
pub use summary::{Slope, Summary, quantile};
pub(crate) use summary::{median, normal_quantile, student_quantile};
pub use transform::Transform;
pub(crate) use transform::{Planned, Step, frequencies, position};

/// To so many significant `digits`. With 13, it drops only what is rounding: 0.07 for 7 × 0.01.
pub(crate) fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().expect("a number")
}

/// The sample sizes 2^a, …, 2^b.
///
/// ```
/// assert_eq!(oplearn::powers_of_two(4..=6), [16, 32, 64]);
/// ```
pub fn powers_of_two(exponents: std::ops::RangeInclusive<u32>) -> Vec<u64> {
    exponents.map(|exponent| 2u64.saturating_pow(exponent)).collect()
}
