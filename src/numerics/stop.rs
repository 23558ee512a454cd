//! Ending a long computation from another thread, as when its user presses Ctrl-C.
//!
//! The inner loops that all long work passes through call `checkpoint`, so no function needs a flag or an error for it.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static REQUESTS: AtomicUsize = AtomicUsize::new(0);

/// While one exists, every computation in the process unwinds at its next step. So run each in [`Stop::catch`].
///
/// ```
/// use oplearn::numerics::Stop;
///
/// let study = oplearn::Study::new("1/j", "j^-2", "j^-4", 0.1).replicates(2);
/// let stop = Stop::request();
/// assert!(Stop::catch(|| study.run()).is_none());
/// drop(stop);
/// assert!(Stop::catch(|| study.run()).is_some());
/// ```
#[must_use]
pub struct Stop(());

struct Stopped;

impl Stop {
    /// Asks all computations to stop.
    pub fn request() -> Self {
        REQUESTS.fetch_add(1, Relaxed);
        Self(())
    }

    /// The result of `job`, or `None` if it was stopped.
    pub fn catch<T>(job: impl FnOnce() -> T) -> Option<T> {
        match catch_unwind(AssertUnwindSafe(job)) {
            Ok(result) => Some(result),
            Err(cause) if cause.is::<Stopped>() => None,
            Err(cause) => resume_unwind(cause),
        }
    }
}

impl Drop for Stop {
    fn drop(&mut self) {
        REQUESTS.fetch_sub(1, Relaxed);
    }
}

#[inline]
pub(crate) fn checkpoint() {
    if REQUESTS.load(Relaxed) > 0 {
        resume_unwind(Box::new(Stopped));
    }
}
