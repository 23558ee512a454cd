//! The `oplearn` command.

use oplearn::report::{Allocator, main as run};
use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> ExitCode {
    run(std::env::args_os()).into()
}
