//! Seeded random streams that are the same on every machine and for any number of threads.

use ndarray::{Array, Dimension, ShapeBuilder};
use rand::{RngExt, SeedableRng};

/// The crate's random generator.
pub type Stream = rand::rngs::ChaCha8Rng;

/// The stream that `seed` names.
pub fn stream(seed: u64) -> Stream {
    substream(seed, 0, 0)
}

/// One of many independent streams under a seed. Each replicate takes its own.
pub(crate) fn substream(seed: u64, group: u64, member: u64) -> Stream {
    let mut key = [0; 32];
    for (bytes, word) in key.chunks_mut(8).zip([seed, group, member]) {
        bytes.copy_from_slice(&word.to_le_bytes());
    }
    Stream::from_seed(key)
}

#[inline]
pub(crate) fn normal(rng: &mut Stream) -> f64 {
    rng.sample(rand_distr::StandardNormal)
}

/// An array of independent standard normal numbers.
pub fn normals<D: Dimension>(shape: impl ShapeBuilder<Dim = D>, rng: &mut Stream) -> Array<f64, D> {
    Array::from_shape_simple_fn(shape, || normal(rng))
}
