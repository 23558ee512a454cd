//! The integration tests, in one binary so that they link once.

mod bad_cells;
mod beyond;
#[cfg(feature = "cli")]
mod binary;
mod channels;
mod claims;
#[cfg(feature = "cli")]
mod command_line;
mod common;
mod continuum;
mod designed;
mod diagonal;
mod fields;
mod fit;
mod forecast;
#[cfg(all(feature = "excel", feature = "hdf5"))]
mod formats;
mod gaps;
mod held_out;
mod in_memory;
mod long_tables;
mod margins;
mod matrix;
mod meshes;
mod model_file;
mod operators;
mod plan;
mod properties;
mod rates;
mod readers;
#[cfg(feature = "cli")]
mod recording_files;
mod recordings;
mod rivals;
mod sampling;
#[cfg(feature = "cli")]
mod several_files;
mod simulated;
#[cfg(feature = "cli")]
mod sweeps;
mod theory;
mod units;
