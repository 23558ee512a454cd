//! What the data show of how they were collected: bad cells, copies, order in time, and design.

mod boundary;
pub(super) mod cells;
pub(super) mod dependence;
pub(super) mod drift;
pub(super) mod groups;
pub(super) mod outliers;
pub(super) mod recording;
pub(super) mod sketch;
