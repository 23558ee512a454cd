//! The one account of a prediction's error, from which the bands and the forecast are made.
//!
//! ```text
//! variance = factor · posterior + gaps in the input + unseen + noise · growth(prediction)
//! ```

pub(super) mod bands;
pub(super) mod calibrate;
pub(super) mod colour;
pub(super) mod growth;

use crate::fit::member::Prediction;
use crate::fit::validation::Part;
use crate::space::Expansion;
use crate::store::{Loaded, Reader, Store};
use growth::Growth;
use ndarray::{Array1, Array2, Axis};

/// The terms above, at each output point. Variances are in squares of `unit`.
#[derive(Debug, Clone)]
pub(super) struct Scatter {
    /// It is zero where the output is constant.
    pub unit: Array1<f64>,
    factor: Array1<f64>,
    /// The noise variance, on average over the predictions.
    pub noise: Array1<f64>,
    /// An error that no held-out residual shows, as at a point that was never measured.
    pub unseen: Array1<f64>,
    growth: Growth,
}

impl Scatter {
    /// The variance of the error against the noise-free response.
    pub fn of_mean(&self, prediction: &Prediction) -> Array2<f64> {
        let per_square = per(&self.unit).pow2();
        let own = &prediction.variances * &(&self.factor * &per_square) + &self.unseen;
        prediction.from_gaps.iter().fold(own, |own, gaps| own + gaps * &per_square)
    }

    /// The standard errors, in the data's units, of what has these posterior `variances`.
    pub fn deviations(&self, variances: Array2<f64>) -> Array2<f64> {
        (variances * &self.factor).sqrt()
    }

    /// The noise variance of new measurements. If `smoothed`, it is averaged over nearby points: among many, some look
    /// quiet by chance, and a new curve would break out there.
    pub fn of_noise(&self, prediction: &Prediction, smoothed: bool) -> Array2<f64> {
        let noise = if smoothed { self.smoothed(&self.noise) } else { self.noise.clone() };
        self.growth.at(&prediction.mean) * noise
    }

    fn smoothed(&self, values: &Array1<f64>) -> Array1<f64> {
        over_free(&self.unit, values, |points, values| points.local_mean(values, 0))
    }

    /// The sizes of a part's residuals in standard deviations, with zero where none was scored.
    fn sizes(&self, part: &Part, smoothed: bool) -> Array2<f64> {
        let variances = self.of_mean(&part.prediction) + self.of_noise(&part.prediction, smoothed);
        part.residuals.abs() * per(&self.unit) / (variances + f64::MIN_POSITIVE).sqrt()
    }
}

/// Applies `pool` to the values at the points that are not constant, as if those were a curve.
fn over_free(
    unit: &Array1<f64>,
    values: &Array1<f64>,
    pool: impl Fn(&Expansion, &Array1<f64>) -> Array1<f64>,
) -> Array1<f64> {
    let (free, mut all) =
        (Vec::from_iter((0..unit.len()).filter(|&point| unit[point] > 0.0)), Array1::zeros(unit.len()));
    let pooled = pool(&Expansion::of_points(free.len()), &values.select(Axis(0), &free));
    free.iter().zip(pooled).for_each(|(&point, value)| all[point] = value);
    all
}

/// The variances, and the law of the residuals that they standardise.
#[derive(Debug, Clone)]
pub(super) struct Noise {
    pub scatter: Scatter,
    /// Evenly spaced quantiles of the held-out residuals' sizes, in standard deviations. Designed inputs give none.
    pub pointwise: Array1<f64>,
    /// The largest such size in each held-out function, sorted.
    pub whole_curve: Array1<f64>,
    /// The number of functions behind the variances.
    pub functions: f64,
}

impl Noise {
    pub fn save(&self) -> Store {
        let Scatter { unit, factor, noise, unseen, growth } = &self.scatter;
        Store::default()
            .array("unit", unit)
            .array("factor", factor)
            .array("variance", noise)
            .array("unseen", unseen)
            .part("growth", growth.save())
            .array("pointwise", &self.pointwise)
            .array("whole_curve", &self.whole_curve)
            .number("functions", self.functions)
    }

    pub fn load(reader: &Reader, points: usize) -> Loaded<Self> {
        let vector = |name| reader.vector(name, points, 0.0);
        let scatter = Scatter {
            unit: vector("unit")?,
            factor: vector("factor")?,
            noise: vector("variance")?,
            unseen: vector("unseen")?,
            growth: Growth::load(&reader.part("growth"), points)?,
        };
        Ok(Self {
            pointwise: reader.vector("pointwise", None, 0.0)?,
            whole_curve: reader.vector("whole_curve", None, 0.0)?,
            functions: reader.number("functions", 1.0)?,
            scatter,
        })
    }
}

/// 1 / unit, and 0 where the output is pinned.
pub(super) fn per(unit: &Array1<f64>) -> Array1<f64> {
    unit.mapv(|unit| if unit > 0.0 { 1.0 / unit } else { 0.0 })
}
