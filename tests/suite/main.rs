//! The integration tests, in one binary so that they link once.

mod beyond;
#[cfg(feature = "cli")]
mod command_line;
mod common;
mod diagonal;
mod fit;
mod matrix;
mod model_file;
mod operators;
mod plan;
mod properties;
mod rates;
mod readers;
mod theory;
