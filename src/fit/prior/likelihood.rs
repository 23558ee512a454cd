//! The marginal likelihood of one row of the operator, with its derivatives in the logarithms of its variances.
//!
//! For y ~ N(0, C) with C = Σ_a C_a, and u_a = C_a C⁻¹ y, the negative log likelihood has in ln C_a
//!
//! ```text
//! the gradient  ½ (tr C⁻¹ C_a − yᵀ C⁻¹ u_a),    and the average information  ½ u_aᵀ C⁻¹ u_b.
//! ```

use crate::matrix::Row;
use crate::numerics::linalg::dot;
use ndarray::{Array1, Array2, ArrayView1, array};

/// A negative log likelihood, without its constant. Derivatives are in the `strong` variances, and last in the noise.
pub struct Score {
    pub value: f64,
    pub gradient: Array1<f64>,
    pub information: Array2<f64>,
    /// The prior variances that are treated in full.
    pub strong: Vec<usize>,
    /// What each of the others adds to the noise. It may be empty.
    pub weak: Array1<f64>,
}

pub trait Likelihood: Sync {
    /// There is none where the factorisation breaks down.
    fn score(&self, prior: ArrayView1<f64>, noise: f64) -> Option<Score>;
}

/// `count` values of the variance prior · energy + noise, and the sum of their squares.
#[derive(Clone, Copy)]
pub struct Part {
    pub energy: f64,
    pub square: f64,
    pub count: f64,
}

/// A row with one prior variance, rotated so that its data are independent.
pub struct Independent(pub Vec<Part>);

impl Independent {
    /// The log likelihood, without its constant.
    pub fn ln_evidence(parts: impl IntoIterator<Item = Part>, prior: f64, noise: f64) -> f64 {
        let of_part = |Part { energy, square, count }| {
            let variance = prior * energy + noise;
            count * variance.ln() + square / variance
        };
        -0.5 * parts.into_iter().map(of_part).sum::<f64>()
    }
}

impl Likelihood for Independent {
    fn score(&self, prior: ArrayView1<f64>, noise: f64) -> Option<Score> {
        let (mut gradient, mut information) = ([0.0; 2], [0.0; 3]);
        for &Part { energy, square, count } in &self.0 {
            let precision = 1.0 / (prior[0] * energy + noise);
            let (signal, rest, size) =
                (prior[0] * energy * precision, noise * precision, 0.5 * square * precision);
            gradient[0] += signal * (0.5 * count - size);
            gradient[1] += rest * (0.5 * count - size);
            information[0] += size * signal * signal;
            information[1] += size * signal * rest;
            information[2] += size * rest * rest;
        }
        Some(Score {
            value: -Self::ln_evidence(self.0.iter().copied(), prior[0], noise),
            gradient: gradient.into_iter().collect(),
            information: array![[information[0], information[1]], [information[1], information[2]]],
            strong: vec![0],
            weak: Array1::zeros(0),
        })
    }
}

/// A row of (4.3), with a prior variance for each input mode, from XᵀX, its diagonal, Xᵀy and yᵀy.
pub struct Joint<'a> {
    pub gram: &'a Array2<f64>,
    pub energy: &'a Array1<f64>,
    pub cross: Array1<f64>,
    pub total: f64,
    pub freedom: f64,
}

impl Likelihood for Joint<'_> {
    fn score(&self, prior: ArrayView1<f64>, noise: f64) -> Option<Score> {
        self.score_of(prior, noise, split(prior, self.energy, noise, self.freedom))
    }
}

/// The same row where the modes are far from orthogonal, so that none that the data see may pass for noise.
pub struct Correlated<'a>(pub Joint<'a>);

impl Likelihood for Correlated<'_> {
    fn score(&self, prior: ArrayView1<f64>, noise: f64) -> Option<Score> {
        self.0.score_of(prior, noise, split_off(prior, self.0.energy, noise, self.0.freedom, usize::MAX))
    }
}

impl Joint<'_> {
    /// With the posterior mean z and covariance P of the weights over their prior deviations, the information is
    /// ½ z_k z_l (I − P)_kl among the weights, and ½ z_k (P z)_k between a weight and the noise.
    fn score_of(
        &self,
        prior: ArrayView1<f64>,
        noise: f64,
        (strong, weak): (Vec<usize>, Array1<f64>),
    ) -> Option<Score> {
        let (own, noise) = (strong.iter().map(|&k| prior[k]).collect(), noise + weak.sum());
        let row = Row::from_products(self.gram, self.cross.view(), self.total, &strong, own, noise).ok()?;
        let (count, z, covariance) = (strong.len(), row.standardised.to_vec(), row.covariance());
        let (mut gradient, mut information) = (vec![0.0; count + 1], vec![0.0; (count + 1) * (count + 1)]);
        let (weights, last) = information.split_at_mut(count * (count + 1));
        let covariance = covariance.as_slice().expect("standard layout").chunks_exact(count.max(1));
        for (k, (from, to)) in covariance.zip(weights.chunks_exact_mut(count + 1)).enumerate() {
            gradient[k] = 0.5 * (1.0 - z[k] * z[k] - from[k]);
            to.iter_mut().zip(from).zip(&z).for_each(|((to, p), other)| *to = -0.5 * z[k] * other * p);
            last[k] = 0.5 * z[k] * dot(from, &z);
            (to[k], to[count]) = (to[k] + 0.5 * z[k] * z[k], last[k]);
        }
        // The derivatives sum to that in a common factor on all variances, which gives the noise's.
        gradient[count] = 0.5 * (self.freedom - row.misfit) - gradient.iter().sum::<f64>();
        last[count] = (0.5 * (row.misfit - dot(&z, &z)) - last.iter().sum::<f64>()).max(0.0);
        let information = Array2::from_shape_vec((count + 1, count + 1), information).ok()?;
        let value = 0.5 * (self.freedom * noise.ln() + row.ln_determinant() + row.misfit);
        Some(Score { value, gradient: gradient.into(), information, strong, weak })
    }
}

/// A row's strongest modes, in order, and the variance that each other mode adds to the noise.
///
/// A mode is weak if all the pairs together hardly see it. Past 40 strong ones, or a fifth of the pairs, more change
/// the tuned prior little, and the cost is their number cubed.
pub fn split(
    prior: ArrayView1<f64>,
    energy: &Array1<f64>,
    noise: f64,
    freedom: f64,
) -> (Vec<usize>, Array1<f64>) {
    split_off(prior, energy, noise, freedom, (freedom as usize / 5).clamp(40, 160))
}

/// The same with at `most` so many strong ones.
pub fn split_off(
    prior: ArrayView1<f64>,
    energy: &Array1<f64>,
    noise: f64,
    freedom: f64,
    most: usize,
) -> (Vec<usize>, Array1<f64>) {
    let mut signals = &prior * energy;
    let mut strong = Vec::with_capacity(signals.len());
    strong.extend(signals.iter().enumerate().filter(|(_, signal)| **signal > 0.02 * noise).map(|(k, _)| k));
    if strong.len() > most {
        strong.select_nth_unstable_by(most, |&a, &b| signals[b].total_cmp(&signals[a]));
        strong.truncate(most);
        strong.sort_unstable();
    }
    strong.iter().for_each(|&k| signals[k] = 0.0);
    (strong, signals * freedom.recip())
}
