//! Noise that grows with the signal.

use super::{Scatter, per};
use crate::fit::validation::Part;
use crate::numerics::linalg::dot;
use crate::store::{ANY, Loaded, Reader, Store};
use ndarray::{Array1, Array2, Axis};

/// Four shares are fitted to this many residuals at most.
const RESIDUALS: usize = 4000;
/// Growth counts if it raises the log likelihood by this much for each residual, beyond a chance gain of 10.
const WORTHWHILE: f64 = 0.005;

/// The factor on the noise variance for a prediction y: a mixture of 1, |y|, y² and (y − centre)², each over its own
/// mean at that point. The middle two are the noise of counts and of relative errors.
#[derive(Debug, Clone)]
pub(in crate::fit) struct Growth {
    /// The factors on the four, with a column for each point.
    coefficients: Array2<f64>,
    centre: Array1<f64>,
}

fn shapes(value: f64, centre: f64) -> [f64; 4] {
    [1.0, value.abs(), value * value, (value - centre).powi(2)]
}

/// A residual's square, the operator's variance there, and the noise variance under each shape alone.
type Residual = (f64, f64, [f64; 4]);

/// The negative log likelihood of the shares.
fn surprise(seen: &[Residual], shares: &[f64; 4]) -> f64 {
    let of_one = |(square, own, noises): &Residual| {
        let variance = own + dot(shares, noises);
        0.5 * (variance.ln() + square / variance)
    };
    seen.iter().map(of_one).sum()
}

/// The falling and the rising part of its gradient. Multiplying a share by their ratio descends, and keeps it positive.
fn slopes(seen: &[Residual], shares: &[f64; 4]) -> [[f64; 4]; 2] {
    let [mut falling, mut rising] = [[f64::MIN_POSITIVE; 4]; 2];
    for (square, own, noises) in seen {
        let precision = 1.0 / (own + dot(shares, noises));
        for (shape, noise) in noises.iter().enumerate() {
            falling[shape] += 0.5 * noise * precision * precision * square;
            rising[shape] += 0.5 * noise * precision;
        }
    }
    [falling, rising]
}

impl Growth {
    pub fn none(points: usize) -> Self {
        Self {
            coefficients: Array2::from_shape_fn((4, points), |(shape, _)| f64::from(shape == 0)),
            centre: Array1::zeros(points),
        }
    }

    /// The mixture under which these parts' residuals are most probable, where `steady` has no growth.
    pub fn fit(parts: &[&Part], steady: &Scatter) -> Self {
        let means = || parts.iter().flat_map(|part| part.prediction.mean.rows());
        let (points, count, per_unit) = (steady.unit.len(), means().count(), per(&steady.unit));
        let centre = means().fold(Array1::zeros(points), |sum, mean| sum + mean) / count as f64;
        let mut typical = Array2::<f64>::zeros((points, 4));
        for mean in means() {
            for (point, mut sums) in typical.rows_mut().into_iter().enumerate() {
                sums.iter_mut()
                    .zip(shapes(mean[point], centre[point]))
                    .for_each(|(sum, shape)| *sum += shape / count as f64);
            }
        }
        let relative = typical.mapv(|typical| if typical > 1e-250 { 1.0 / typical } else { 0.0 });

        let (stride, mut seen) = ((count * points).div_ceil(RESIDUALS) | 1, Vec::new());
        for part in parts {
            let own = steady.of_mean(&part.prediction);
            for at in (0..own.len()).step_by(stride).map(|flat| (flat / points, flat % points)) {
                if part.measured[at] * steady.noise[at.1] > 0.0 {
                    let shapes = shapes(part.prediction.mean[at], centre[at.1]);
                    let noises: [f64; 4] = std::array::from_fn(|shape| {
                        steady.noise[at.1] * shapes[shape] * relative[[at.1, shape]]
                    });
                    seen.push(((part.residuals[at] * per_unit[at.1]).powi(2), own[at], noises));
                }
            }
        }
        // A few updates show whether there is any growth, and many more find its shape.
        let updated = |shares: [f64; 4], times: usize| {
            (0..times).fold(shares, |shares, _| {
                let [falling, rising] = slopes(&seen, &shares);
                std::array::from_fn(|shape| shares[shape] * falling[shape] / rising[shape])
            })
        };
        let shares = updated([0.25; 4], 15);
        let gain = surprise(&seen, &[shares.iter().sum(), 0.0, 0.0, 0.0]) - surprise(&seen, &shares);
        if gain > 10.0 + WORTHWHILE * seen.len() as f64 {
            let shares = updated(shares, 100);
            let total: f64 = shares.iter().sum();
            let shares = Array1::from_iter(shares).insert_axis(Axis(1)) / total;
            return Self { coefficients: &relative.t() * &shares, centre };
        }
        Self::none(points)
    }

    pub fn at(&self, predictions: &Array2<f64>) -> Array2<f64> {
        let [steady, linear, square, centred] = [0, 1, 2, 3].map(|shape| self.coefficients.row(shape));
        if steady.iter().all(|&share| share == 1.0) {
            return Array2::ones(predictions.dim());
        }
        predictions.abs() * linear
            + predictions.pow2() * square
            + (predictions - &self.centre).pow2() * centred
            + steady
    }

    pub fn save(&self) -> Store {
        Store::default().array("coefficients", &self.coefficients).array("centre", &self.centre)
    }

    pub fn load(reader: &Reader, points: usize) -> Loaded<Self> {
        Ok(Self {
            coefficients: reader.matrix("coefficients", 4, points, 0.0)?,
            centre: reader.vector("centre", points, ANY)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_matches_finite_differences() {
        let (seen, shares) =
            ([(0.7, 0.1, shapes(1.5, 0.2)), (2.0, 0.3, shapes(-0.4, 0.5))], [0.4, 0.3, 0.2, 0.1]);
        let [falling, rising] = slopes(&seen, &shares);
        for shape in 0..4 {
            let moved = |step: f64| {
                surprise(&seen, &std::array::from_fn(|at| shares[at] + step * f64::from(at == shape)))
            };
            assert!(((moved(1e-6) - moved(-1e-6)) / 2e-6 - (rising[shape] - falling[shape])).abs() < 1e-8);
        }
    }
}
