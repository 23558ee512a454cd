//! Learn linear operators from noisy input/output pairs, after de Hoop, Kovachki, Nelsen and Stuart,
//! *Convergence rates for learning linear operators from noisy data*, SIAM/ASA J. Uncertain. Quantif. 11 (2023),
//! [doi:10.1137/21M1442942](https://doi.org/10.1137/21M1442942). Numbers in brackets are that paper's equations.
//!
//! The data are pairs yₙ = L xₙ + γ ξₙ, and the unknown is the operator L. There are two ways in.
//!
//! **Your own functions.** [`fit()`] learns L from two arrays with one function a row, and has nothing to tune.
//!
//! ```
//! # let (inputs, outputs) = oplearn::model::Example::Diffusion.pairs(30, 48, 0.05, &mut oplearn::stream(1))?;
//! let fit = oplearn::fit(&inputs, &outputs)?;
//! let predicted = fit.model.predict(&inputs)?;
//! println!("{}", fit.table());
//! # Ok::<(), oplearn::Error>(())
//! ```
//!
//! For one long recording of inputs and outputs in time, see [`fit::Recording`].
//!
//! **An experiment with a known truth.** A [`Study`] computes learning curves, holds them against the
//! [`theory`], and plans how many samples a target error needs.
//!
//! ```
//! use oplearn::{Operator, Study, matern};
//!
//! let study = Study::new(Operator::Laplacian, matern(-2.0, 1.0), matern(4.5, 15.0), 0.1);
//! println!("{}", study.replicates(50).run()?.table());
//! assert!(study.plan(1e-6)?.answer.n.is_some());
//! # Ok::<(), oplearn::Error>(())
//! ```
//!
//! Both rest on the same two estimators: [`diagonal`] where the eigenbasis is known, and [`matrix`] where it is not.
//!
//! # The paper's symbols
//!
//! | Symbol | Name here | Meaning |
//! |---|---|---|
//! | N | `n`, `sample_sizes` | the number of pairs |
//! | J | `modes` | where sequences are cut off |
//! | l†_j, L†_jk | `truth`, `operator` | the true eigenvalues or entries |
//! | σ_j², σ²_jk | `prior` | the prior variances |
//! | ϑ_j², λ_k² | `inputs` | the variances of the training inputs |
//! | ϑ′_j² | `tests`, `test_variances` | the variances of the test inputs |
//! | γ | `noise_std` | the noise level |
//! | λ_j(Γ) | `noise_colour` | the noise's variance in each mode, over γ² |
//! | α, α′, p, s, β | `inputs`, `test_inputs`, `prior`, `truth`, `noise` of [`theory::Exponents`] | their exponents |
//! | s* | `smoothness` | the supremum of s |
//! | z | `shift` | p − s* − 1/2 |
//! | J_N, ρ_N | `cutoff`, `rho` | see (3.4) |
//! | I₁, I₂, I₃ | `bias`, `variance`, `spread` | the parts of the error (A.1) |

pub mod diagonal;
mod error;
pub mod files;
pub mod fit;
pub mod limits;
pub mod matrix;
pub mod model;
pub mod numerics;
mod question;
#[cfg(feature = "cli")]
#[doc(hidden)]
#[path = "../report/mod.rs"]
pub mod report;
mod space;
mod store;
pub mod study;
pub mod theory;
pub mod view;

pub use error::{Error, Result};
pub use fit::fit;
pub use model::{Estimator, Law, Operator, Values, matern};
pub use ndarray;
pub use numerics::{normals, powers_of_two, stream};
pub use study::{Family, Study, Sweep};

/// The README's examples run as tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
