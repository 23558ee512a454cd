//! The least whole number that passes a test.

/// The least n in 1..=`limit` that passes. It climbs from 1, in small steps at first, because a learning curve
/// can rise before it falls; only the last step is bisected.
pub(crate) fn least_passing(passes: impl Fn(u64) -> bool, limit: u64) -> Option<u64> {
    if !passes(limit) {
        return None;
    }
    let (mut failed, mut next) = (0, 1);
    while !passes(next) {
        (failed, next) = (next, (next + if next < 64 { 1 + next / 5 } else { next }).min(limit));
    }
    Some(bisect(passes, failed, next))
}

/// The n up to `limit`, near `guess`, that passes while n − 1 does not.
pub(crate) fn least_passing_near(passes: impl Fn(u64) -> bool, guess: u64, limit: u64) -> Option<u64> {
    let (mut failed, mut passed, mut step) = (guess, guess, 1 + guess / 256);
    if passes(guess) {
        while failed > 0 && (failed == guess || passes(failed)) {
            (passed, failed, step) = (failed, failed.saturating_sub(step), 4 * step);
        }
    } else {
        while passed == guess || !passes(passed) {
            if passed >= limit {
                return None;
            }
            (failed, passed, step) = (passed, (passed + step).min(limit), 4 * step);
        }
    }
    Some(bisect(passes, failed, passed))
}

fn bisect(passes: impl Fn(u64) -> bool, mut failed: u64, mut passed: u64) -> u64 {
    while passed - failed > 1 {
        super::checkpoint();
        let middle = failed.midpoint(passed);
        if passes(middle) { passed = middle } else { failed = middle }
    }
    passed
}
