//! Seeded random streams that are the same on every machine and for any number of threads.

use ndarray::{Array, Dimension, ShapeBuilder};
use rand::{RngExt, SeedableRng, TryRng, rngs::ChaCha8Rng};
use std::convert::Infallible;

/// The crate's random generator, ChaCha8. It is a type of this crate so that a notebook can keep it between cells.
#[derive(Debug)]
pub struct Stream(ChaCha8Rng);

impl TryRng for Stream {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        self.0.try_next_u32()
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        self.0.try_next_u64()
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        self.0.try_fill_bytes(bytes)
    }
}

/// The stream that `seed` names.
pub fn stream(seed: u64) -> Stream {
    substream(seed, 0, 0)
}

/// One of many independent streams under a seed. Each replicate takes its own.
pub(crate) fn substream(seed: u64, group: u64, member: u64) -> Stream {
    super::checkpoint();
    let mut key = [0; 32];
    for (bytes, word) in key.chunks_mut(8).zip([seed, group, member]) {
        bytes.copy_from_slice(&word.to_le_bytes());
    }
    Stream(ChaCha8Rng::from_seed(key))
}

#[inline]
pub(crate) fn normal(rng: &mut Stream) -> f64 {
    rng.sample(rand_distr::StandardNormal)
}

/// An array of independent standard normal numbers.
pub fn normals<D: Dimension>(shape: impl ShapeBuilder<Dim = D>, rng: &mut Stream) -> Array<f64, D> {
    Array::from_shape_simple_fn(shape, || normal(rng))
}
