//! Weighing the candidates by their held-out residuals.

use crate::fit::ensemble::Ensemble;
use crate::fit::task::Task;
use crate::numerics::linalg::product;
use crate::numerics::optimise::minimise_on_simplex;
use crate::numerics::{normals, stream};
use ndarray::{Array1, Array2, Array3, ArrayView3, Axis};
use std::ops::Range;

/// A smaller weight is not worth a member.
const LEAST_WEIGHT: f64 = 0.01;
/// A candidate with this many times the best one's error could gain the blend a tenth at most. It is left out, since it
/// may be far off where no input went, and even a slight weight would spoil the kernel there.
const FAR_WORSE: f64 = 10.0;
/// The best weights jump about with the pairs that they are chosen on, so they are averaged over this many resamplings.
const RESAMPLINGS: usize = 32;
/// The pairs of a part are resampled in at most this many batches.
const BATCHES: usize = 8;

/// Pairs do not see what a candidate does where no input went. So a blend whose operator differs from the best candidate's
/// by as much as its size must gain this many squared residuals. Chance gains about one.
const DEPARTURE: f64 = 20.0;
/// Operators are compared by their responses to this many white inputs, which fix a squared size to a third or better.
const PROBES: usize = 16;

/// Inner products between the candidates, on some output points.
pub(in crate::fit) struct Products {
    /// Of their residuals: for each part, a matrix for each batch.
    residuals: Vec<Vec<Array2<f64>>>,
    /// Of their operators, where 1 is the size of one that takes a single input of unit size to such an output.
    operators: Array2<f64>,
    /// The number of residuals.
    values: f64,
}

/// The candidates' responses to white inputs, in standard units. The axes are candidate, probe and point.
pub(in crate::fit) fn responses(task: &Task, ensemble: &Ensemble) -> Array3<f64> {
    let [inputs, outputs] = task.units.each_ref().map(|units| units.scale(true));
    let probes = normals((PROBES, inputs.len()), &mut stream(0)) * &inputs * (inputs.len() as f64).sqrt();
    let mut all = Array3::zeros((ensemble.fits.len(), PROBES, outputs.len()));
    for (mut own, fit) in all.outer_iter_mut().zip(&ensemble.fits) {
        fit.iter().for_each(|fit| own.assign(&(fit.member.respond(&probes) / &outputs)));
    }
    all
}

/// The inner products of the candidates, which the first axis counts.
pub(in crate::fit) fn inner_products(all: ArrayView3<f64>) -> Array2<f64> {
    let (candidates, rows, columns) = all.dim();
    let flat = all.to_shape((candidates, rows * columns)).expect("as many values");
    product(flat.view(), flat.t())
}

/// The inner products of the operators at some output `points`, from their [`responses`].
pub(in crate::fit) fn operators(responses: &Array3<f64>, points: &[usize]) -> Array2<f64> {
    inner_products(responses.select(Axis(2), points).view()) / (PROBES * points.len()) as f64
}

/// The inner products of the candidates in each batch of a part with so many candidates, pairs and points. `residuals` gives
/// a candidate's for some of the pairs, if it has any.
pub(in crate::fit) fn batches(
    (candidates, pairs, points): (usize, usize, usize),
    residuals: impl Fn(usize, Range<usize>) -> Option<Array2<f64>>,
) -> Vec<Array2<f64>> {
    let size = pairs.div_ceil(BATCHES);
    let of_batch = |first: usize| {
        let rows = first..pairs.min(first + size);
        let mut all = Array3::zeros((candidates, rows.len(), points));
        for (at, mut own) in all.outer_iter_mut().enumerate() {
            residuals(at, rows.clone()).iter().for_each(|residuals| own.assign(residuals));
        }
        inner_products(all.view())
    };
    (0..pairs).step_by(size).map(of_batch).collect()
}

impl Products {
    /// From the [`batches`] of each part, which hold so many `values` in all.
    pub fn new(residuals: Vec<Vec<Array2<f64>>>, values: f64, operators: Array2<f64>) -> Self {
        Self { residuals, operators, values: values.max(1.0) }
    }

    /// Those of the `usable` candidates that get weight.
    pub fn contenders(&self, usable: &[usize]) -> Vec<usize> {
        if usable.is_empty() {
            return Vec::new();
        }
        let weights = self.weigh(&vec![false; self.operators.nrows()], usable, None);
        Vec::from_iter(usable.iter().copied().filter(|&at| weights[at] > 0.0))
    }

    /// The weights, on the `usable` candidates, whose blend has the least squared residuals on all parts but `skipped`.
    /// The resampling is Rubin's Bayesian bootstrap, which counts each batch an exponential number of times.
    ///
    /// Only one of the `views` of the units enters, that of the best single candidate. Points that were merely not excited look
    /// like a small unit, and even a slight weight on that mistake ruins predictions for inputs that go there.
    pub fn weigh(&self, views: &[bool], usable: &[usize], skipped: Option<usize>) -> Array1<f64> {
        let batches = self
            .residuals
            .iter()
            .enumerate()
            .filter(|(part, _)| Some(*part) != skipped)
            .flat_map(|(_, own)| own);
        let error = |at: usize| batches.clone().map(|batch| batch[[at, at]]).sum::<f64>();
        let best =
            usable.iter().min_by(|&&a, &&b| error(a).total_cmp(&error(b))).expect("a usable candidate");
        let is_near = |&at: &usize| views[at] == views[*best] && error(at) <= FAR_WORSE * error(*best);
        let usable = Vec::from_iter(usable.iter().copied().filter(is_near));
        let batches: Vec<_> =
            batches.clone().map(|all| all.select(Axis(0), &usable).select(Axis(1), &usable)).collect();
        let (of, price) = (&self.operators, DEPARTURE * error(*best) / self.values);
        let departures = Array2::from_shape_fn((usable.len(), usable.len()), |(a, b)| {
            let [a, b, best] = [usable[a], usable[b], *best];
            price * (of[[a, b]] - of[[a, best]] - of[[best, b]] + of[[best, best]]) / (1.0 + of[[best, best]])
        });
        let (rng, mut sum) = (&mut stream(0), Array1::<f64>::zeros(usable.len()));
        for _ in 0..RESAMPLINGS {
            let mut resampled = departures.clone();
            let counts = normals((2, batches.len()), rng).pow2().sum_axis(Axis(0)) / 2.0;
            batches.iter().zip(counts).for_each(|(batch, count)| resampled.scaled_add(count, batch));
            sum += &minimise_on_simplex(resampled.view());
        }
        let kept = sum.mapv(|own| if own >= LEAST_WEIGHT * sum.sum() { own } else { 0.0 });
        let mut weights = Array1::zeros(self.operators.nrows());
        usable.iter().zip(&kept).for_each(|(&at, weight)| weights[at] = weight / kept.sum());
        weights
    }
}
