//! Weighing the candidates by their held-out residuals.

use crate::fit::Candidate;
use crate::numerics::linalg::product;
use crate::numerics::optimise::minimise_on_simplex;
use crate::numerics::{normals, stream};
use ndarray::{Array1, Array2, Array3, ArrayView3, Axis};

/// A smaller weight is not worth a member.
const LEAST_WEIGHT: f64 = 0.01;
/// The best weights jump about with the pairs that they are chosen on, so they are averaged over this many resamplings.
const RESAMPLINGS: usize = 32;
/// The pairs of a part are resampled in at most this many batches.
const BATCHES: usize = 8;

/// The inner products of the candidates' residuals on some output points: for each part, a matrix for each batch.
pub(in crate::fit) struct Products(Vec<Vec<Array2<f64>>>);

impl Products {
    /// Each part has the axes candidate, pair and point.
    pub fn new(parts: impl Iterator<Item = Array3<f64>>) -> Self {
        let of_batch = |batch: ArrayView3<f64>| {
            let (candidates, pairs, points) = batch.dim();
            let flat = batch.to_shape((candidates, pairs * points)).expect("as many values");
            product(flat.view(), flat.t())
        };
        let of_part = |part: Array3<f64>| {
            part.axis_chunks_iter(Axis(1), part.dim().1.div_ceil(BATCHES)).map(of_batch).collect()
        };
        Self(parts.map(of_part).collect())
    }

    /// The weights, on the `usable` candidates, whose blend has the least squared residuals on all parts but `skipped`.
    /// The resampling is Rubin's Bayesian bootstrap, which counts each batch an exponential number of times.
    ///
    /// Only one view of the units enters, that of the best single candidate. Points that were merely not excited look
    /// like a small unit, and even a slight weight on that mistake ruins predictions for inputs that go there.
    pub fn weigh(&self, candidates: &[Candidate], usable: &[usize], skipped: Option<usize>) -> Array1<f64> {
        let batches =
            self.0.iter().enumerate().filter(|(part, _)| Some(*part) != skipped).flat_map(|(_, own)| own);
        let error = |at: usize| batches.clone().map(|batch| batch[[at, at]]).sum::<f64>();
        let best =
            usable.iter().min_by(|&&a, &&b| error(a).total_cmp(&error(b))).expect("a usable candidate");
        let usable = Vec::from_iter(
            usable.iter().copied().filter(|&at| candidates[at].rescaled == candidates[*best].rescaled),
        );
        let batches: Vec<_> =
            batches.map(|all| all.select(Axis(0), &usable).select(Axis(1), &usable)).collect();
        let (rng, mut sum) = (&mut stream(0), Array1::<f64>::zeros(usable.len()));
        for _ in 0..RESAMPLINGS {
            let mut resampled = Array2::zeros((usable.len(), usable.len()));
            let counts = normals((2, batches.len()), rng).pow2().sum_axis(Axis(0));
            batches.iter().zip(counts).for_each(|(batch, count)| resampled.scaled_add(count, batch));
            sum += &minimise_on_simplex(resampled.view());
        }
        let kept = sum.mapv(|own| if own >= LEAST_WEIGHT * sum.sum() { own } else { 0.0 });
        let mut weights = Array1::zeros(self.0[0][0].nrows());
        usable.iter().zip(&kept).for_each(|(&at, weight)| weights[at] = weight / kept.sum());
        weights
    }
}
