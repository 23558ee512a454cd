//! The Gaussian law that a set of functions appears to follow.
//!
//! Its covariance is a mixture of two estimates. One is diagonal in cosines, and so knows how smooth the functions are
//! from very few of them. The other is the sample covariance, which knows everything else once there are many.

use super::{Expansion, Grid};
use crate::Result;
use crate::numerics::linalg::{Svd, energies, gathered, product, svd};
use crate::numerics::optimise::minimise_scalar;
use crate::numerics::{Stream, Transform, normals, stream};
use crate::store::{ANY, Loaded, POSITIVE, Reader, Store};
use ndarray::{ArcArray2, Array1, Array2, Axis, s};

/// Together these floors keep the precision's condition number under 1e14, so that its blocks can be factorised:
/// on a cosine's variance, as a share of the greatest,
const FAINTEST: f64 = 1e-10;
/// and on the share of the diagonal estimate in the mixture.
const LEAST_SHARE: f64 = 1e-4;
/// What is left of a known noise is kept as this many random errors, which fix a standard deviation to 6%.
const NOISE_PATTERNS: usize = 128;

/// The cosine coefficients of (x − mean) / scale, over the root of `spectrum`, have the covariance
/// I + directionsᵀ diag(strengths) directions.
#[derive(Debug, Clone)]
pub(super) struct Gaussian {
    /// On the points as if they were evenly spaced. On a mesh they are its eigenvectors.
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
        grid: &Grid,
        functions: &ArcArray2<f64>,
        scale: &Array1<f64>,
    ) -> Result<(Self, f64)> {
        let (cosines, freedom) = (cosines(grid), functions.nrows() as f64 - 1.0);
        let scale = &(scale / cosines.domain.weights().sqrt());
        let mean = functions.mean_axis(Axis(0)).expect("some functions");
        let coefficients = cosines.coefficients(&((functions - &mean) / scale));
        let variances = energies(&coefficients) / freedom.max(1.0);
        let floor = FAINTEST * variances.fold(1.0, |most: f64, &variance| most.max(variance));
        let spectrum = cosines.pool_the_rest(cosines.moderate(&variances, freedom.max(1.0), floor));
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

    /// The law of what is under a white `noise` of this variance in complete `functions`. The noise is taken out of both
    /// estimates: out of each cosine's variance, and out of each eigenvalue of the sample covariance.
    pub(super) fn under_noise(
        grid: &Grid,
        functions: &ArcArray2<f64>,
        scale: f64,
        noise: f64,
    ) -> Result<Self> {
        let (law, factor) = Self::estimate(grid, functions, &Array1::from_elem(grid.points(), scale))?;
        let (noise, freedom) = (noise / (scale * scale), functions.nrows() as f64 - 1.0);
        let Svd { values, right, .. } =
            svd(law.cosines.coefficients(&((functions - &law.mean) / scale)).view())?;
        let squares = values.pow2() - noise * freedom.max(grid.points() as f64);
        let root = (right * squares.mapv(|square| (factor * square.max(0.0)).sqrt())).reversed_axes();
        // No variance is taken to be less than the noise would hide, or the kernel would be blown up to match.
        let hidden = (noise / (2.0 * freedom.max(1.0)).sqrt()).max(FAINTEST);
        let spectrum = law.spectrum.mapv(|own| (own - (1.0 - factor * freedom) * noise).max(hidden));
        law.with(spectrum, root)
    }

    /// The law of a curve whose covariance, in squares of `scale`, is rootᵀ root.
    pub(super) fn of_root(mean: Array1<f64>, root: &Array2<f64>, scale: f64) -> Result<Self> {
        let (points, cosines) = (mean.len(), cosines(&Grid::new(mean.shape())));
        let (root, scale) = (cosines.coefficients(root), Array1::from_elem(points, scale));
        let (spectrum, directions, strengths) = Default::default();
        Self { cosines, mean, scale, spectrum, directions, strengths }
            .with(Array1::from_elem(points, FAINTEST), root)
    }

    /// The same with the covariance diag(spectrum) + rootᵀ root in cosines.
    fn with(self, spectrum: Array1<f64>, root: Array2<f64>) -> Result<Self> {
        let Svd { values, right, .. } = svd((root / spectrum.sqrt()).view())?;
        let directions = right.t().as_standard_layout().into_owned();
        Ok(Self { directions, strengths: values.pow2(), spectrum, ..self })
    }

    /// The law of its functions with white noise of this variance. All points must have one scale.
    pub(super) fn plus_noise(&self, noise: f64) -> Result<Self> {
        let root = &self.directions * &self.strengths.sqrt().insert_axis(Axis(1)) * self.spectrum.sqrt();
        self.clone().with(&self.spectrum + noise / self.scale[0].powi(2), root)
    }

    /// The conditional mean w − σ² Q (w − mean) of the function under each row w, where Q is the precision of the
    /// `measured` law. Also gives rows whose outer products sum to the conditional covariance, on average.
    pub(super) fn denoise(
        &self,
        measured: &Self,
        noise: f64,
        rows: &ArcArray2<f64>,
    ) -> (Array2<f64>, Array2<f64>) {
        let (precision, rng) = (measured.precision(), &mut stream(0));
        let removed = |centred: Array2<f64>| precision.apply(&centred) * (noise / self.scale[0].powi(2));
        let [signal, white] = [(); 2].map(|()| normals((NOISE_PATTERNS, self.mean.len()), rng));
        let errors = &white * noise.sqrt() - removed(self.deviations(&signal) + &white * noise.sqrt());
        (&rows.view() - &removed(&rows.view() - &self.mean), errors / (NOISE_PATTERNS as f64).sqrt())
    }

    /// Rows of independent standard normal values as deviations from the mean.
    pub(super) fn deviations(&self, white: &Array2<f64>) -> Array2<f64> {
        let along = product(white.view(), self.directions.t()) * ((1.0 + &self.strengths).sqrt() - 1.0);
        let coefficients = (product(along.view(), self.directions.view()) + white) * self.spectrum.sqrt();
        self.cosines.values(&coefficients) * &self.scale
    }

    fn grid(&self) -> &Grid {
        &self.cosines.domain.0[0]
    }

    pub(super) fn precision(&self) -> Precision<'_> {
        let shares = (&self.strengths / (1.0 + &self.strengths)).sqrt().insert_axis(Axis(1));
        let pulls = self.cosines.values(&(&self.directions * &shares / self.spectrum.sqrt()));
        if self.grid().mesh.is_some() {
            return Precision { law: self, pulls, table: Array1::zeros(0) };
        }
        // A function of the cosines' frequencies, mirrored, is one of the Fourier frequencies of a grid twice as long.
        let doubled = Grid::new(&self.grid().shape().iter().map(|n| 2 * n).collect::<Vec<_>>()).into();
        let fourier = Expansion::new(Transform::Hartley, &doubled);
        let mirrored = |wave: [i64; 3]| {
            self.cosines.mode_of(wave.map(i64::abs)).map_or(0.0, |mode| 1.0 / self.spectrum[mode])
        };
        let table =
            fourier.one(Expansion::values, &fourier.waves().into_iter().map(mirrored).collect::<Array1<_>>());
        Precision { law: self, pulls, table: table / (doubled.points() as f64).sqrt() }
    }

    pub fn save(&self) -> Store {
        Store::default()
            .array("mean", &self.mean)
            .array("scale", &self.scale)
            .array("spectrum", &self.spectrum)
            .array("directions", &self.directions)
            .array("strengths", &self.strengths)
    }

    pub fn load(reader: &Reader, grid: &Grid) -> Loaded<Self> {
        let (points, strengths) = (grid.points(), reader.vector("strengths", None, 0.0)?);
        Ok(Self {
            mean: reader.vector("mean", points, ANY)?,
            scale: reader.vector("scale", points, POSITIVE)?,
            spectrum: reader.vector("spectrum", points, POSITIVE)?,
            directions: reader.matrix("directions", strengths.len(), points, ANY)?,
            cosines: cosines(grid),
            strengths,
        })
    }
}

fn cosines(grid: &Grid) -> Expansion {
    let grid = if grid.mesh.is_some() { grid.clone() } else { Grid::new(grid.shape()) };
    Expansion::new(Transform::Cosine, &grid.into())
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
    /// On a grid, the first part's entry for two points is this table's sum over the lags from one to the other's mirror images.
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
        let (domain, pulls) = (self.law.grid(), self.pulls.select(Axis(1), points));
        let indices: Vec<[usize; 3]> = points.iter().map(|&point| domain.indices(point)).collect();
        let mut block = -product(pulls.t(), pulls.view());
        if let Some(modes) = self.law.cosines.eigenvectors() {
            // All that the eigenvectors leave has one variance.
            let Gaussian { cosines, spectrum, .. } = self.law;
            let (rest, vectors) =
                (spectrum[cosines.nearest(f64::MAX)].recip(), gathered(&modes.vectors, points));
            let own = &vectors.t() * &(spectrum.select(Axis(0), &modes.pivots).recip() - rest);
            return block + product(own.view(), vectors.view()) + Array2::<f64>::eye(points.len()) * rest;
        }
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
