//! The sizes past which a job is refused. Each is far above real use.

use crate::{Error, Result};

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
/// Random numbers that plain sampling may draw in one study: some hours of one core.
pub const DRAWS: f64 = 1e13;
/// Characters in a formula.
pub const FORMULA_LENGTH: usize = 1000;
/// Nested parentheses in a formula.
pub const FORMULA_DEPTH: usize = 50;
/// Bytes in a study file.
pub const STUDY_BYTES: u64 = 1 << 20;
/// Bytes in a data or model file, and in a compressed file once unpacked.
pub const FILE_BYTES: u64 = 1 << 32;

/// Refuses `job` if `bytes` cannot be had, before any of them is touched.
pub(crate) fn check_memory(job: &str, bytes: f64) -> Result<()> {
    if bytes < 1e8 {
        return Ok(());
    }
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let machine = if sysinfo::IS_SUPPORTED_SYSTEM { system.available_memory() } else { u64::MAX };
    let available = system.cgroup_limits().map_or(machine, |group| machine.min(group.total_memory)) as f64;
    let shortfall = if bytes > available {
        format!("only {:.1} GB is free", available / 1e9)
    } else if Vec::<u8>::new().try_reserve_exact(bytes as usize).is_err() {
        "this process may not have that much".into()
    } else {
        return Ok(());
    };
    Err(Error::TooLarge(format!("{job} needs about {:.1} GB of memory, and {shortfall}", bytes / 1e9)))
}
