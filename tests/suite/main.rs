//! The integration tests, in one binary so that they link once.

mod bad_cells;
mod beyond;
#[cfg(feature = "cli")]
mod command_line;
mod common;
mod designed;
mod diagonal;
mod fit;
mod forecast;
mod formats;
mod gaps;
mod held_out;
mod margins;
mod matrix;
mod model_file;
mod operators;
mod plan;
mod properties;
mod rates;
mod readers;
mod simulated;
mod theory;
mod units;
