//! One module for each command.

pub mod example;
pub mod fit;
pub mod kernel;
mod models;
pub mod paper;
pub mod plan;
pub mod predict;
pub mod score;
pub mod study;
