//! A candidate's learning curve: its error against N for operators drawn from its own prior, computed as for a study.

use super::gains::links;
use super::{Banded, Basis, Component, Estimate, Gains, Grids};
use crate::diagonal::Coupling;
use crate::matrix::Spectrum;
use crate::model::Law;
use crate::numerics::Transform;
use crate::{diagonal, matrix};
use ndarray::{Array1, Array2, Axis, concatenate, s};

/// The mean squared error at a point, in standard units, against N.
type Curve = Box<dyn Fn(u64) -> f64>;

/// A matrix's curve is computed on its first rows, and on about as many of the others.
const ROWS: usize = 48;
/// On the grid, a row's prior is taken to reach over this many points.
const WINDOW: usize = 96;

/// The curve for N up to `largest`. The mean has none.
pub(super) fn curve(component: &Component, grids: &Grids, largest: u64) -> Option<Curve> {
    let points = grids.points().1 as f64;
    let separable = |scales: Array1<f64>, power: Array1<f64>, noise| {
        of_rows(|j, _| scales[j], power, noise, points, largest)
    };
    Some(match &component.estimate {
        Estimate::Zero => return None,
        Estimate::Gains(gains) => of_gains(gains, component.candidate.basis.transforms().0, grids)?,
        Estimate::LowRank(part) => separable(&part.ratios * &part.noise, part.power.clone(), &part.noise),
        Estimate::Banded(part) if component.candidate.basis == Basis::Grid => {
            separable(Array1::ones(part.noise.len()), local_power(part)?, &part.noise)
        }
        Estimate::Banded(part) => {
            let power = part.design.pow2().sum_axis(Axis(0)) / part.freedom;
            of_rows(|j, k| part.prior[[j, k]], power, &part.noise, points, largest)
        }
    })
}

fn of_gains(gains: &Gains, basis: Transform, grids: &Grids) -> Option<Curve> {
    let modes: Vec<usize> = links(basis, grids).iter().map(|link| link.output).collect();
    let [prior, inputs, noise] =
        [&gains.prior, &gains.power, &gains.noise].map(|all| all.select(Axis(0), &modes));
    let (coupling, parts) =
        if basis == Transform::Hartley { (Coupling::Complex, 2.0) } else { (Coupling::Independent, 1.0) };
    let tests = vec![&inputs * parts / grids.points().1 as f64];
    let problem =
        diagonal::Problem { truth: prior.sqrt(), prior, tests, inputs, noise, law: Law::Gaussian, coupling };
    let expectation = problem.expectation().ok()?;
    Some(Box::new(move |n| expectation.at(n)[0].mean_error()))
}

/// For independent input modes of this `power`.
fn of_rows(
    prior: impl Fn(usize, usize) -> f64,
    power: Array1<f64>,
    noise: &Array1<f64>,
    points: f64,
    largest: u64,
) -> Curve {
    let (count, stride) = (noise.len(), noise.len().div_ceil(ROWS));
    let rows: Vec<usize> = (0..count.min(ROWS)).chain((ROWS..count).step_by(stride)).collect();
    let prior = Array2::from_shape_fn((rows.len(), power.len()), |(row, k)| prior(rows[row], k));
    let problem = matrix::Problem {
        truth: prior.sqrt().into(),
        prior: prior.into(),
        tests: vec![&power / points],
        inputs: power,
        noise: noise.select(Axis(0), &rows),
        row_counts: rows.iter().map(|&j| if j < ROWS { 1.0 } else { stride.min(count - j) as f64 }).collect(),
        law: Law::Gaussian,
    };
    let prediction = problem.prediction(largest);
    Box::new(move |n| prediction.at(n)[0])
}

/// Neighbouring points of an input are far from independent. These are the eigenvalues of their covariance, pooled
/// along the curve and weighted by the prior of the middle row.
fn local_power(part: &Banded) -> Option<Array1<f64>> {
    let (rows, columns) = part.prior.dim();
    let width = columns.min(WINDOW);
    let starts = (0..=columns - width).step_by(columns.div_ceil(16));
    let windows: Vec<_> = starts.map(|start| part.design.slice(s![.., start..start + width])).collect();
    let prior = part.prior.slice(s![rows / 2, (columns - width) / 2..(columns + width) / 2]);
    let spectrum = Spectrum::new(concatenate(Axis(0), &windows).ok()?.view(), prior).ok()?;
    Some(spectrum.values.pow2() / (part.freedom * windows.len() as f64))
}
