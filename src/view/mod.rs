//! Figures and tables as plain data. A notebook shows them and a report embeds them.
//!
//! Results have `figure` and `table` methods, and show their main figure when they end a notebook cell.

mod axis;
mod draw;
mod fields;
mod figure;
mod fits;
mod guides;
mod image;
mod kernels;
mod latex;
mod notes;
pub mod paper;
mod posteriors;
mod raster;
mod rows;
mod series;
mod studies;
mod sweeps;
mod table;

pub use axis::{Axis, Scale};
pub use figure::{Figure, Mark, Panel, Series};
pub use fits::functions;
pub use image::Image;
pub use studies::{against, learning_curves, rates_table, traces};
pub use table::{Cell, Table, escape_html, escape_markdown, number, power};

/// Prints one MIME type's version of a value for the evcxr kernel.
fn emit(mime: &str, content: &str) {
    println!("EVCXR_BEGIN_CONTENT {mime}\n{content}\nEVCXR_END_CONTENT");
}
