//! The sizes past which a job is refused. Each is far above real use.

use crate::{Error, Result};
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

/// Modes of a diagonal study.
pub const MODES: usize = 1 << 24;
/// Modes of a matrix study, or of one whose inputs do not commute with the operator.
pub const MATRIX_MODES: usize = 1 << 15;
/// The largest sample size of a study or a plan.
pub const SAMPLE_SIZE: u64 = 1_000_000_000_000_000;
/// Sample sizes in one study.
pub const SAMPLE_SIZES: usize = 1000;
/// Replicates for each sample size.
pub const REPLICATES: usize = 1_000_000;
/// Test measures in one study.
pub const TESTS: usize = 100;
/// Studies in one sweep.
pub const SWEPT_STUDIES: usize = 10_000;
/// Random numbers that plain sampling may draw in one study: some hours of one core.
pub const DRAWS: f64 = 1e13;
/// Characters in a formula.
pub const FORMULA_LENGTH: usize = 1000;
/// Nested parentheses in a formula.
pub const FORMULA_DEPTH: usize = 50;
/// Steps of a recording, gaps included.
pub const STEPS: usize = 100_000_000;
/// Inputs of a recording.
pub const SIGNALS: usize = 100;
/// Bytes in a study file.
pub const STUDY_BYTES: u64 = 1 << 20;
/// Bytes in a data or model file, and in a compressed file once unpacked.
pub const FILE_BYTES: u64 = 1 << 32;

/// Refuses `job` if `bytes` cannot be had, before any of them is touched.
pub(crate) fn check_memory(job: &str, bytes: f64) -> Result<()> {
    // Asking the system takes longer than a smaller job does.
    if bytes < 1e8 {
        return Ok(());
    }
    // A figure of zero is one that the system would not give.
    let least = memory().into_iter().filter(|&(free, _)| free > 0).min();
    match least.filter(|&(free, _)| bytes > free as f64) {
        Some((free, limit)) => Err(Error::TooLarge(format!(
            "{job} needs about {:.1} GB of memory, and {limit} {:.1} GB",
            (bytes / 1e8).ceil() / 10.0,
            (free as f64 / 1e8).floor() / 10.0
        ))),
        None => Ok(()),
    }
}

/// The bytes that each limit leaves to this process.
fn memory() -> Vec<(u64, &'static str)> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    system.refresh_memory();
    if !cfg!(target_os = "linux") {
        // macOS and Windows make room by compressing and swapping, so what is free now is no limit.
        return vec![(system.total_memory() + system.total_swap(), "the machine has only")];
    }
    #[cfg(target_os = "linux")]
    let addresses = rustix::process::getrlimit(rustix::process::Resource::As).current;
    #[cfg(not(target_os = "linux"))]
    let addresses = None;
    let id = Pid::from_u32(std::process::id());
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[id]),
        false,
        ProcessRefreshKind::nothing().with_memory(),
    );
    let process = system.process(id);
    // A control group gives up its cached files when it must, so only the rest is taken.
    let group = process.and_then(|process| process.cgroup_limits()).or_else(|| system.cgroup_limits());
    let left = |limit: Option<u64>, used: u64| limit.map_or(0, |limit| limit.saturating_sub(used).max(1));
    vec![
        (system.available_memory(), "the machine has only"),
        (group.map_or(0, |group| left(Some(group.total_memory), group.rss)), "its control group leaves only"),
        (left(addresses, process.map_or(0, |process| process.virtual_memory())), "ulimit -v leaves only"),
    ]
}
