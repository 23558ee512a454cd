//! What functions live on: their domain, bases, units and gaps. Nothing here knows of operators.

mod basis;
mod complete;
mod domain;
mod functions;
mod gaps;
mod gaussian;
mod grid;
mod interpolate;
mod pool;
mod sparse;
mod uneven;
mod unit;
mod visits;

pub(crate) use basis::Expansion;
pub(crate) use complete::{Completion, Law};
pub(crate) use domain::Domain;
pub(crate) use functions::Functions;
pub(crate) use grid::{Grid, is_even};
pub(crate) use interpolate::{Degree, Interpolation};
pub(crate) use unit::Units;
pub(crate) use visits::{Visits, stray};
