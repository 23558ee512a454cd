//! One module for each command.

pub mod example;
pub mod fit;
pub mod paper;
pub mod plan;
pub mod predict;
pub mod study;
