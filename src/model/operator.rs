//! The true operators of a study.

use super::values::tabulate;
use super::{Filter, Layers, Modes, Sign, Values, bases, elliptic};
use crate::error::require;
use crate::{Error, Result};
use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};
use std::f64::consts::PI;

/// The operator L† that generates the data. A formula converts to its eigenvalues.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Operator {
    /// Diagonal, with these eigenvalues or singular values.
    Eigenvalues(Values),
    /// A = −Δ on (0, 1) with Dirichlet conditions: (jπ)².
    Laplacian,
    /// Id, as a diagonal operator.
    Identity,
    /// A⁻¹: (jπ)⁻².
    InverseLaplacian,
    /// Integration from 0, with the singular values 1 / ((j − ½)π) between the two Volterra bases.
    Volterra,
    /// The heat semigroup exp(−tA).
    Heat {
        /// t.
        time: f64,
    },
    /// The Helmholtz Cauchy problem on the unit square: from the values on one side to those on the opposite,
    /// insulated side. The eigenvalues are 1 / cosh √((jπ)² − κ²).
    Helmholtz {
        /// κ.
        wavenumber: f64,
    },
    /// Radial EIT, from voltages to currents. Modes 2n − 1 and 2n are cos(nθ) and sin(nθ).
    DirichletToNeumann(Layers),
    /// Radial EIT, from currents to voltages.
    NeumannToDirichlet(Layers),
    /// Periodic convolution of complex signals, with complex gains in order of |k|.
    Convolution(Filter),
    /// A matrix with these entries.
    Entries(Values),
    /// A_a u = −(a u′)′ of section 4.2, from sines to Volterra cosines, for a formula a(z).
    Elliptic(String),
    /// Its inverse.
    InverseElliptic(String),
    /// Id, as a matrix from sines to this basis.
    IdentityMatrix(OutputBasis),
}

/// The basis in which the identity's outputs are expanded.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OutputBasis {
    /// The basis of section 4.2, in which the matrix is dense.
    VolterraCosine,
    /// The inputs' own basis, in which it is diagonal.
    Sine,
}

impl From<&str> for Operator {
    fn from(eigenvalues: &str) -> Self {
        Self::Eigenvalues(eigenvalues.into())
    }
}

impl Operator {
    /// The paper's coefficient a(z).
    pub const COEFFICIENT: &str = "exp(-3*z)";

    /// A_a with the paper's coefficient.
    pub fn elliptic() -> Self {
        Self::Elliptic(Self::COEFFICIENT.into())
    }

    /// A_a⁻¹ with the paper's coefficient.
    pub fn inverse_elliptic() -> Self {
        Self::InverseElliptic(Self::COEFFICIENT.into())
    }

    /// Whether the whole matrix is to be estimated, and not only a diagonal.
    pub fn is_matrix(&self) -> bool {
        matches!(
            self,
            Self::Entries(_) | Self::Elliptic(_) | Self::InverseElliptic(_) | Self::IdentityMatrix(_)
        )
    }

    /// The eigenvalues or entries of an operator that is not built in.
    pub(crate) fn values(&self) -> Option<&Values> {
        if let Self::Eigenvalues(values) | Self::Entries(values) = self { Some(values) } else { None }
    }

    /// s* of a built-in diagonal operator, whose eigenvalues are of the order j^(−1/2−s*).
    /// It is infinite where they decay faster than any power.
    pub fn smoothness(&self) -> Option<f64> {
        match self {
            Self::Laplacian => Some(-2.5),
            Self::DirichletToNeumann(_) => Some(-1.5),
            Self::Identity => Some(-0.5),
            Self::Volterra | Self::NeumannToDirichlet(_) => Some(0.5),
            Self::InverseLaplacian => Some(1.5),
            Self::Heat { .. } | Self::Helmholtz { .. } => Some(f64::INFINITY),
            Self::Convolution(filter) => Some(filter.smoothness()),
            _ => None,
        }
    }

    /// The first `modes` eigenvalues of a diagonal operator. Each complex gain gives two numbers,
    /// its real and its imaginary part.
    pub fn eigenvalues(&self, modes: usize) -> Result<Array1<f64>> {
        self.diagonal(&Modes::all(modes))
    }

    /// The leading `modes` × `modes` block of a matrix operator.
    pub fn entries(&self, modes: usize) -> Result<Array2<f64>> {
        require!(modes > 0, "modes", "a matrix needs at least one mode");
        self.matrix(&Modes::all(modes), modes)
    }

    pub(crate) fn diagonal(&self, modes: &Modes) -> Result<Array1<f64>> {
        let each = |value: &dyn Fn(f64) -> f64| Ok(modes.numbers.iter().map(|&j| value(j)).collect());
        match self {
            Self::Eigenvalues(values) => values.sequence("operator.eigenvalues", modes, Sign::Any),
            Self::Laplacian => each(&|j| (j * PI).powi(2)),
            Self::Identity => each(&|_| 1.0),
            Self::InverseLaplacian => each(&|j| (j * PI).powi(-2)),
            Self::Volterra => each(&|j| 1.0 / ((j - 0.5) * PI)),
            &Self::Heat { time } => {
                require!(time > 0.0 && time.is_finite(), "operator.time", "{time} is not a positive number");
                each(&|j| (-time * (j * PI).powi(2)).exp())
            }
            &Self::Helmholtz { wavenumber } => {
                require!(
                    (0.0..=1e6).contains(&wavenumber),
                    "operator.wavenumber",
                    "{wavenumber} is not between 0 and 1e6"
                );
                each(&|j| match (j * PI).powi(2) - wavenumber.powi(2) {
                    square @ 0.0.. => 1.0 / square.sqrt().cosh(),
                    square => 1.0 / (-square).sqrt().cos(),
                })
            }
            Self::DirichletToNeumann(layers) => each(&|j| layers.dirichlet_to_neumann((j / 2.0).ceil())),
            Self::NeumannToDirichlet(layers) => {
                each(&|j| 1.0 / layers.dirichlet_to_neumann((j / 2.0).ceil()))
            }
            Self::Convolution(filter) => {
                Ok(filter.gains(modes).iter().flat_map(|gain| [gain.re, gain.im]).collect())
            }
            _ => Err(Error::setting("operator", "this operator is a matrix, and has no known eigenvalues")),
        }
    }

    pub(crate) fn matrix(&self, rows: &Modes, columns: usize) -> Result<Array2<f64>> {
        match self {
            Self::Entries(values) => values.matrix("operator.entries", rows, columns, Sign::Any),
            Self::Elliptic(coefficient) => elliptic::forward(coefficient, rows, columns),
            Self::InverseElliptic(coefficient) => elliptic::inverse(coefficient, rows, columns),
            Self::IdentityMatrix(OutputBasis::VolterraCosine) => Ok(tabulate(rows, columns, |j, row| {
                (1..).zip(row).for_each(|(k, entry): (i32, _)| *entry = bases::overlap(j as f64, k.into()));
            })),
            Self::IdentityMatrix(OutputBasis::Sine) => Ok(tabulate(rows, columns, |j, row| {
                row.get_mut(j - 1).into_iter().for_each(|entry| *entry = 1.0)
            })),
            _ => Err(Error::setting("operator", "this operator is diagonal, and has no matrix of entries")),
        }
    }

    /// The prior variances σ²_jk that `prior` states for this operator.
    pub(crate) fn matrix_prior(&self, prior: &Values, rows: &Modes, columns: usize) -> Result<Array2<f64>> {
        const KEY: &str = "prior.variances";
        let &Values::Paper { shift } = prior else {
            return prior.matrix(KEY, rows, columns, Sign::NonNegative);
        };
        require!(
            shift.abs() <= 10.0,
            KEY,
            "the shift z of the prior (4.4) is {shift}; keep it between -10 and 10"
        );
        // (4.4) is (jk)^(−power) times the square of a band.
        fn banded(
            rows: &Modes,
            columns: usize,
            power: f64,
            band: impl Fn(f64, f64) -> f64 + Sync,
        ) -> Array2<f64> {
            let ks = Modes::all(columns).numbers;
            let decays: Vec<f64> = ks.iter().map(|k| k.powf(-power)).collect();
            tabulate(rows, columns, |j, row| {
                let (j, own) = (j as f64, (j as f64).powf(-power));
                for ((entry, &k), decay) in row.iter_mut().zip(&ks).zip(&decays) {
                    *entry = own * decay * band(j, k).powi(2);
                }
            })
        }
        Ok(match self {
            Self::Elliptic(_) => {
                banded(rows, columns, shift - 2.0, |j, k| (j * j + k * k) / (j * j * (1.0 + (j - k).powi(2))))
            }
            Self::IdentityMatrix(_) => {
                banded(rows, columns, shift, |j, k| k * (j + 1.0) / (j * (1.0 + j + (j - k).powi(2))))
            }
            Self::InverseElliptic(_) => {
                banded(rows, columns, shift + 2.0, |j, k| (k + j) / (k * (1.0 + (j - k).powi(2))))
            }
            _ => {
                return Err(Error::setting(
                    KEY,
                    "(4.4) has priors for elliptic, identity and inverse-elliptic only; give a formula",
                ));
            }
        })
    }
}

impl std::fmt::Display for Operator {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Eigenvalues(values) => write!(f, "eigenvalues {values}"),
            Self::Laplacian => write!(f, "negative Laplacian"),
            Self::Identity | Self::IdentityMatrix(OutputBasis::Sine) => write!(f, "identity"),
            Self::InverseLaplacian => write!(f, "inverse Laplacian"),
            Self::Volterra => write!(f, "integration"),
            Self::Heat { time } => write!(f, "heat semigroup, t = {time}"),
            Self::Helmholtz { wavenumber } => write!(f, "Helmholtz, κ = {wavenumber}"),
            Self::DirichletToNeumann(_) => write!(f, "Dirichlet-to-Neumann"),
            Self::NeumannToDirichlet(_) => write!(f, "Neumann-to-Dirichlet"),
            Self::Convolution(_) => write!(f, "periodic convolution"),
            Self::Entries(values) => write!(f, "entries {values}"),
            Self::Elliptic(coefficient) => write!(f, "elliptic, a(z) = {coefficient}"),
            Self::InverseElliptic(coefficient) => write!(f, "inverse elliptic, a(z) = {coefficient}"),
            Self::IdentityMatrix(OutputBasis::VolterraCosine) => write!(f, "identity, into Volterra cosines"),
        }
    }
}
