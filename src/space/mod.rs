//! What functions live on: their domain, bases, units and gaps. Nothing here knows of operators.

mod basis;
mod complete;
mod domain;
mod functions;
mod gaussian;
mod pool;
mod unit;

pub(crate) use basis::Expansion;
pub(crate) use complete::Completion;
pub(crate) use domain::Domain;
pub(crate) use functions::Functions;
pub(crate) use gaussian::Gaussian;
pub(crate) use unit::Units;
