//! A counter that long computations advance and a display may read from another thread.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How much of a job is done.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicU64,
    total: AtomicU64,
}

impl Progress {
    /// Announces `steps` more steps.
    pub fn expect(&self, steps: usize) {
        self.total.fetch_add(steps as u64, Relaxed);
    }

    /// Records one finished step.
    pub fn advance(&self) {
        super::checkpoint();
        self.done.fetch_add(1, Relaxed);
    }

    /// The steps done and the steps announced.
    pub fn steps(&self) -> (u64, u64) {
        (self.done.load(Relaxed), self.total.load(Relaxed))
    }
}
