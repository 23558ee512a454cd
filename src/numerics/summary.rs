//! Means, quantiles and fitted slopes, each with its uncertainty.

use serde::Serialize;
use statrs::distribution::{ContinuousCDF, Normal, StudentsT};

/// The mean and spread of independent draws.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Summary {
    /// The sample mean.
    pub mean: f64,
    /// The sample standard deviation. One draw has none.
    pub sd: Option<f64>,
    /// The number of draws.
    pub count: usize,
}

impl Summary {
    /// Summarises at least one draw.
    pub fn of(draws: impl IntoIterator<Item = f64>) -> Self {
        let draws: Vec<f64> = draws.into_iter().collect();
        let count = draws.len();
        let mean = draws.iter().sum::<f64>() / count as f64;
        let norm = draws.iter().fold(0.0, |norm: f64, draw| norm.hypot(draw - mean));
        Self { mean, sd: (count > 1).then(|| norm / (count as f64 - 1.0).sqrt()), count }
    }

    /// The standard error of the mean; infinite for one draw.
    pub fn standard_error(&self) -> f64 {
        self.sd.map_or(f64::INFINITY, |sd| sd / (self.count as f64).sqrt())
    }
}

/// The exponent r of a power law y ≈ c x⁻ʳ, fitted by least squares to the logarithms.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Slope {
    /// r, positive for a falling curve.
    pub rate: f64,
    /// For sampled points, the sampling error. For exact ones, the usual estimate from the residuals,
    /// which measures how much the curve bends. Two exact points leave no residual, and it is infinite.
    pub standard_error: f64,
    /// The least and the greatest x of the fit.
    pub window: (f64, f64),
}

impl Slope {
    /// Fits exact points `(x, y)`. Needs two distinct x, and positive values.
    pub fn of_exact(points: &[(f64, f64)]) -> Option<Self> {
        let (slope, weights) = Self::fit(points)?;
        let flattened = Summary::of(points.iter().map(|(x, y)| y.ln() + slope.rate * x.ln()));
        let count = points.len() as f64;
        let spread = flattened.sd? * ((count - 1.0) * weights.iter().map(|w| w * w).sum::<f64>()).sqrt();
        let standard_error = if points.len() > 2 { spread / (count - 2.0).sqrt() } else { f64::INFINITY };
        Some(Self { standard_error, ..slope })
    }

    /// Fits means of independent samples, and propagates their standard errors.
    pub fn of_sampled(points: &[(f64, Summary)]) -> Option<Self> {
        let means: Vec<_> = points.iter().map(|(x, y)| (*x, y.mean)).collect();
        let (slope, weights) = Self::fit(&means)?;
        let terms = weights.iter().zip(points).map(|(w, (_, y))| (w * y.standard_error() / y.mean).powi(2));
        let standard_error = terms.sum::<f64>().sqrt();
        standard_error.is_finite().then_some(Self { standard_error, ..slope })
    }

    /// The slope, and the weight of each ln y in it.
    fn fit(points: &[(f64, f64)]) -> Option<(Self, Vec<f64>)> {
        let centre = Summary::of(points.iter().map(|p| p.0.ln())).mean;
        let spread: f64 = points.iter().map(|p| (p.0.ln() - centre).powi(2)).sum();
        let weights: Vec<f64> = points.iter().map(|p| (p.0.ln() - centre) / spread).collect();
        let rate = -weights.iter().zip(points).map(|(w, p)| w * p.1.ln()).sum::<f64>();
        let xs = || points.iter().map(|p| p.0);
        let window = (xs().reduce(f64::min)?, xs().reduce(f64::max)?);
        (rate.is_finite() && window.0 < window.1)
            .then_some((Self { rate, standard_error: 0.0, window }, weights))
    }
}

/// The quantile of sorted values at `level`, interpolated linearly.
///
/// # Panics
/// If there are no values.
pub fn quantile(sorted: &[f64], level: f64) -> f64 {
    let place = level.clamp(0.0, 1.0) * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    below + place.fract() * (above - below)
}

/// The middle of some values, or the upper of the two in the middle.
pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

/// The z with P(|Z| ≤ z) = `level` for a standard normal Z.
pub(crate) fn normal_quantile(level: f64) -> f64 {
    -Normal::standard().inverse_cdf((1.0 - level) / 2.0)
}

/// The same for Student's law.
pub(crate) fn student_quantile(level: f64, freedom: f64) -> f64 {
    match StudentsT::new(0.0, 1.0, freedom) {
        Ok(law) if freedom < 1e4 => -law.inverse_cdf((1.0 - level) / 2.0),
        _ => normal_quantile(level),
    }
}
