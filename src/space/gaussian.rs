//! The Gaussian law that a set of functions appears to follow.
//!
//! Its covariance is a mixture of two estimates. One is diagonal in cosines, and so knows how smooth the functions are
//! from very few of them. The other is the sample covariance, which knows everything else once there are many.

use super::{Domain, Expansion};
use crate::Result;
use crate::numerics::linalg::{Svd, energies, product, svd};
use crate::numerics::optimise::minimise_scalar;
use crate::numerics::{Stream, Transform, normals};
use crate::store::{ANY, Loaded, POSITIVE, Reader, Store};
use ndarray::{ArcArray2, Array1, Array2, Axis, s};

/// Together these floors keep the precision's condition number under 1e14, so that its blocks can be factorised:
/// on a cosine's variance, as a share of the greatest,
const FAINTEST: f64 = 1e-10;
/// and on the share of the diagonal estimate in the mixture.
const LEAST_SHARE: f64 = 1e-4;

/// The cosine coefficients of (x − mean) / scale, over the root of `spectrum`, have the covariance
/// I + directionsᵀ diag(strengths) directions.
#[derive(Debug, Clone)]
pub(crate) struct Gaussian {
    cosines: Expansion,
    pub(super) mean: Array1<f64>,
    pub(super) scale: Array1<f64>,
    spectrum: Array1<f64>,
    /// Orthonormal rows.
    directions: Array2<f64>,
    strengths: Array1<f64>,
}

impl Gaussian {
    /// The law of complete `functions`, and the factor on each one's outer product in its covariance.
    pub(super) fn estimate(
        domain: &Domain,
        functions: &ArcArray2<f64>,
        scale: &Array1<f64>,
    ) -> Result<(Self, f64)> {
        let (cosines, freedom) = (Expansion::new(Transform::Cosine, domain), functions.nrows() as f64 - 1.0);
        let mean = functions.mean_axis(Axis(0)).expect("some functions");
        let coefficients = cosines.coefficients(&((functions - &mean) / scale));
        let variances = energies(&coefficients) / freedom.max(1.0);
        let floor = FAINTEST * variances.fold(1.0, |most: f64, &variance| most.max(variance));
        let spectrum = cosines.moderate(&variances, freedom.max(1.0), floor);
        let whitened = svd((coefficients / spectrum.sqrt()).view())?;
        let share = if freedom < 2.0 {
            1.0
        } else {
            minimise_scalar(|ln| surprise(&whitened, ln.exp()), (LEAST_SHARE.ln(), 0.0), 9).exp()
        };
        let factor = (1.0 - share) / freedom.max(1.0);
        let strengths = whitened.values.pow2() * (factor / share);
        let kept = strengths.iter().filter(|&&strength| strength > 1e-8).count();
        let law = Self {
            spectrum: spectrum * share,
            directions: whitened.right.t().slice(s![..kept, ..]).as_standard_layout().into_owned(),
            strengths: strengths.slice_move(s![..kept]),
            scale: scale.clone(),
            cosines,
            mean,
        };
        Ok((law, factor))
    }

    pub fn domain(&self) -> &Domain {
        &self.cosines.domain
    }

    pub(super) fn precision(&self) -> Precision<'_> {
        let shares = (&self.strengths / (1.0 + &self.strengths)).sqrt().insert_axis(Axis(1));
        // A function of the cosines' frequencies, mirrored, is one of the Fourier frequencies of a grid twice as long.
        let doubled = Domain::grid(&self.domain().shape().iter().map(|n| 2 * n).collect::<Vec<_>>());
        let fourier = Expansion::new(Transform::Hartley, &doubled);
        let mirrored = |wave: [i64; 3]| {
            self.cosines.mode_of(wave.map(i64::abs)).map_or(0.0, |mode| 1.0 / self.spectrum[mode])
        };
        let table =
            fourier.one(Expansion::values, &fourier.waves().into_iter().map(mirrored).collect::<Array1<_>>());
        Precision {
            law: self,
            pulls: self.cosines.values(&(&self.directions * &shares / self.spectrum.sqrt())),
            table: table / (doubled.points() as f64).sqrt(),
        }
    }

    pub fn save(&self) -> Store {
        Store::default()
            .array("mean", &self.mean)
            .array("scale", &self.scale)
            .array("spectrum", &self.spectrum)
            .array("directions", &self.directions)
            .array("strengths", &self.strengths)
    }

    pub fn load(reader: &Reader, domain: &Domain) -> Loaded<Self> {
        let (points, strengths) = (domain.points(), reader.vector("strengths", None, 0.0)?);
        Ok(Self {
            mean: reader.vector("mean", points, ANY)?,
            scale: reader.vector("scale", points, POSITIVE)?,
            spectrum: reader.vector("spectrum", points, POSITIVE)?,
            directions: reader.matrix("directions", strengths.len(), points, ANY)?,
            cosines: Expansion::new(Transform::Cosine, domain),
            strengths,
        })
    }
}

/// Twice the negative log likelihood of each whitened function under the law of the others, summed, if the diagonal
/// estimate has this `share`. Leaving one out is a change of rank one.
fn surprise(Svd { left, values, right }: &Svd, share: f64) -> f64 {
    let (count, squares) = (left.nrows() as f64, values.pow2());
    let (factor, lever) = ((1.0 - share) / (count - 1.0), count / (count - 1.0));
    let variances = share + factor * &squares;
    let ln_determinant = variances.ln().sum() + (right.nrows() - values.len()) as f64 * share.ln();
    let of_function = |distance: &f64| {
        let left = (1.0 - lever * factor * distance).max(f64::EPSILON);
        ln_determinant + left.ln() + lever * lever * distance / left
    };
    left.pow2().dot(&(squares / variances)).iter().map(of_function).sum()
}

/// The inverse Q of a law's covariance, on (x − mean) / scale: a part that is diagonal in cosines, less pullsᵀ pulls.
pub(super) struct Precision<'a> {
    law: &'a Gaussian,
    pulls: Array2<f64>,
    /// The first part's entry for two points is this table's sum over the lags from one to the other's mirror images.
    table: Array1<f64>,
}

impl Precision<'_> {
    /// Q times each row.
    pub fn apply(&self, rows: &Array2<f64>) -> Array2<f64> {
        let Gaussian { cosines, spectrum, .. } = self.law;
        let pulled = product(product(rows.view(), self.pulls.t()).view(), self.pulls.view());
        cosines.values(&(cosines.coefficients(rows) / spectrum)) - pulled
    }

    /// Q's upper triangle on some points.
    pub fn block(&self, points: &[usize]) -> Array2<f64> {
        let (domain, pulls) = (self.law.domain(), self.pulls.select(Axis(1), points));
        let indices: Vec<[usize; 3]> = points.iter().map(|&point| domain.indices(point)).collect();
        let mut block = -product(pulls.t(), pulls.view());
        for (i, p) in indices.iter().enumerate() {
            for (entry, q) in block.row_mut(i).into_iter().zip(&indices).skip(i) {
                for mirrors in 0..1 << domain.shape().len() {
                    let lag = |axis: usize| match mirrors >> axis & 1 {
                        0 => p[axis].abs_diff(q[axis]),
                        _ => p[axis] + q[axis] + 1,
                    };
                    let axes = domain.shape().iter().enumerate();
                    *entry += self.table[axes.fold(0, |flat, (axis, length)| flat * 2 * length + lag(axis))];
                }
            }
        }
        block
    }

    /// Random rows whose covariance is Q.
    pub fn draws(&self, count: usize, rng: &mut Stream) -> Array2<f64> {
        let Gaussian { cosines, spectrum, directions, strengths, .. } = self.law;
        let white = normals((count, cosines.modes()), rng);
        let along = product(white.view(), directions.t()) * (1.0 - (1.0 + strengths).sqrt().recip());
        cosines.values(&((white - product(along.view(), directions.view())) / spectrum.sqrt()))
    }
}
