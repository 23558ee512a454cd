//! What functions live on: their domain, bases, units and gaps. Nothing here knows of operators.

mod basis;
mod complete;
mod domain;
mod ends;
mod functions;
mod gaps;
mod gaussian;
mod grid;
mod interpolate;
mod laplacian;
mod mesh;
mod modes;
mod pool;
mod sparse;
mod uneven;
mod unit;
mod visits;

pub(crate) use basis::{Expansion, Waves};
pub(crate) use complete::{Completion, Law};
pub(crate) use domain::Domain;
pub(crate) use ends::Ends;
pub(crate) use functions::Functions;
pub(crate) use grid::{Grid, is_even};
pub(crate) use interpolate::{Degree, Interpolation};
pub(crate) use laplacian::{Boundary, Laplacian};
pub use mesh::Mesh;
pub(crate) use mesh::Resampling;
pub(crate) use modes::Modes;
pub(crate) use unit::Units;
pub(crate) use visits::{Visits, stray};
