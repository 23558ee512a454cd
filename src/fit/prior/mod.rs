//! Priors whose log variances are linear in their parameters, and the one routine that tunes them.
//!
//! A family lays out its [`Terms`], describes some rows of the operator as [`Regression`]s, and calls [`tune`].

mod likelihood;
mod rows;
mod terms;
mod tune;

pub(super) use likelihood::{Correlated, Independent, Joint, Part, split, split_off};
pub(super) use rows::representatives;
pub(super) use terms::{Curve, Feature, NONE, NoiseTerms, Terms, Variance};
pub(super) use tune::{Regression, Tuned, tune};
