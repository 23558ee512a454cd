//! What the inputs show when they are compared with each other: copies, persistence, and design.

use super::groups::{Classes, Joined, firsts};
use crate::Result;
use crate::numerics::linalg::{Svd, energies, product, svd};
use crate::numerics::optimise::minimise_scalar;
use crate::numerics::{median, normals, stream};
use ndarray::{Array1, Array2, ArrayRef2, ArrayView2, Axis, s};
use rayon::prelude::*;

/// Inputs are compared in this many random directions, which keep squared distances to about a fifth.
const SKETCH: usize = 48;
/// Near-copies differ by at most this share of their squared size, which is a correlation of 7/8.
const NEAR: f64 = 0.25;
/// About this many pairs of rows are compared. That is all of them up to 4096 rows, and after that, those in a leaf.
const COMPARISONS: usize = 1 << 24;

/// The inputs' scores on their leading principal components.
pub(in crate::fit) struct Sketch {
    scores: Array2<f64>,
    variances: Array1<f64>,
    /// Each one's squared distance from zero, on the same scale.
    sizes: Array1<f64>,
}

impl Sketch {
    /// `standard` brings rows of the inputs to one size, about their mean.
    pub fn new(
        inputs: &ArrayRef2<f64>,
        standard: impl Fn(ArrayView2<f64>) -> Array2<f64> + Sync,
    ) -> Result<Self> {
        let points = inputs.ncols();
        let directions =
            if points <= SKETCH { Array2::eye(points) } else { normals((points, SKETCH), &mut stream(0)) };
        let mut sketch = Array2::zeros((inputs.nrows(), directions.ncols()));
        let batches = sketch
            .axis_chunks_iter_mut(Axis(0), 256)
            .into_par_iter()
            .zip(inputs.axis_chunks_iter(Axis(0), 256));
        batches.for_each(|(mut to, from)| to.assign(&product(standard(from).view(), directions.view())));
        let zero = standard(Array2::zeros((1, points)).view()).dot(&directions);
        let sizes = energies(&(&sketch - &zero).t());
        let Svd { left, values, .. } = svd(sketch.view())?;
        let rank = values.iter().filter(|&&value| value > 1e-9 * values[0]).count();
        let values = values.slice_move(s![..rank]);
        Ok(Self {
            sizes,
            scores: &left.slice(s![.., ..rank]) * &values,
            variances: values.pow2() / (inputs.nrows() as f64 - 1.0),
        })
    }

    /// The classes of near-copies, and those of exact copies.
    ///
    /// Near-copies are much closer than their own size, and twice as close as independent Gaussian inputs would come
    /// by chance, since skewed ones come closer.
    pub fn copies(&self) -> [Classes; 2] {
        let count = self.scores.nrows();
        // An input's size is taken from the median, which a few large inputs do not move, or from zero if that is less:
        // inputs of small amplitude are close without being alike.
        let scores = &self.scores - &medians(&self.scores);
        let squares = energies(&scores.t());
        let sizes = ndarray::Zip::from(&squares).and(&self.sizes).map_collect(|a, b| a.min(*b));
        let (exact, by_chance) = (1e-12 * self.variances.sum(), self.closest_by_chance() / 4.0);
        let classes = |are_alike: &dyn Fn(f64, f64) -> bool| {
            let (mut joined, mut rows) = (Joined::new(count), Vec::from_iter(0..count));
            // Halving may part a class, so the first rows of the classes are compared again while that joins a tenth.
            loop {
                let (before, leaves) =
                    (rows.len(), leaves(&scores, (COMPARISONS / rows.len()).max(128), rows, 0));
                for rows in &leaves {
                    let own = scores.select(Axis(0), rows);
                    for (i, &a) in rows.iter().enumerate() {
                        let products = product(own.slice(s![..i, ..]), own.slice(s![i..=i, ..]).t());
                        for (&b, product) in rows.iter().zip(products) {
                            if are_alike(squares[a] + squares[b] - 2.0 * product, sizes[a].min(sizes[b])) {
                                joined.join(a, b);
                            }
                        }
                    }
                }
                let classes = joined.classes();
                rows = firsts(&classes);
                if leaves.len() == 1 || 10 * rows.len() > 9 * before {
                    return classes;
                }
            }
        };
        let near = classes(&|distance, size| distance <= exact || distance < by_chance.min(NEAR * size));
        let exact = if firsts(&near).len() == count {
            near.clone()
        } else {
            classes(&|distance, _| distance <= exact)
        };
        [near, exact]
    }

    /// The squared distance within which two independent Gaussian inputs fall in one data set of a hundred. With the
    /// eigenvalues λ, Chernoff's bound is P(d² < t) ≤ exp(s t) Π (1 + 4 s λ)^(−1/2) for every s.
    fn closest_by_chance(&self) -> f64 {
        let (count, total) = (self.scores.nrows() as f64, self.variances.sum());
        let ln_chance = (0.02 / (count * count)).ln();
        let distance = |ln: f64| {
            let s = ln.exp() / total;
            (ln_chance
                + 0.5 * self.variances.iter().map(|variance| (4.0 * s * variance).ln_1p()).sum::<f64>())
                / s
        };
        distance(minimise_scalar(|ln| -distance(ln), (0.0, 30.0), 30))
    }

    /// For each leading component, the correlation of each of these `rows` with the next.
    pub fn persistence(&self, rows: &[usize]) -> Array1<f64> {
        let leading = self.scores.ncols().min(16).min(rows.len() / 4);
        let of_component = |scores: ndarray::ArrayView1<f64>| {
            let centred = &scores - scores.mean().unwrap_or(0.0);
            centred.slice(s![1..]).dot(&centred.slice(s![..-1]))
                / centred.dot(&centred).max(f64::MIN_POSITIVE)
        };
        self.scores
            .slice(s![.., ..leading])
            .select(Axis(0), rows)
            .columns()
            .into_iter()
            .map(of_component)
            .collect()
    }
}

/// The rows, halved along their leading components until at `most` so many are left, so that close ones nearly always stay together.
fn leaves(scores: &Array2<f64>, most: usize, mut rows: Vec<usize>, depth: usize) -> Vec<Vec<usize>> {
    if rows.len() <= most || scores.ncols() == 0 {
        return rows.chunks(most).map(<[usize]>::to_vec).collect();
    }
    let (along, half) = (scores.column(depth % scores.ncols().min(4)), rows.len() / 2);
    rows.select_nth_unstable_by(half, |&a, &b| along[a].total_cmp(&along[b]));
    let upper = rows.split_off(half);
    [rows, upper].into_iter().flat_map(|rows| leaves(scores, most, rows, depth + 1)).collect()
}

/// Whether each of these distinct inputs lies outside what the others excite, as impulses and eigenfunctions do,
/// alone, on top of a common baseline, or each on top of the last, as steps are.
///
/// Among K points, K cos² of two random inputs is below 0.05 at most once in five times. Here nearly all are. Two thirds
/// are enough if they span the space, so that no prediction needs what only held-out pairs could test.
pub(in crate::fit) fn are_designed(
    inputs: &ArrayRef2<f64>,
    scale: &Array1<f64>,
    distinct: &[usize],
) -> Result<bool> {
    let points = inputs.ncols();
    if distinct.len() < 3 || distinct.len() > points + 1 {
        return Ok(false);
    }
    let some = inputs
        .select(Axis(0), &Vec::from_iter(distinct.iter().copied().step_by(distinct.len().div_ceil(64))))
        / scale;
    let orthogonal = |inputs: Array2<f64>| {
        let (gram, count) = (product(inputs.view(), inputs.t()), inputs.nrows());
        // A zero input is orthogonal to all.
        let overlaps = |((a, b), product): &((usize, usize), &f64)| {
            a < b && points as f64 * (**product / gram[[*a, *a]]) * (**product / gram[[*b, *b]]) >= 0.05
        };
        1.0 - gram.indexed_iter().filter(overlaps).count() as f64 / (count * (count - 1) / 2) as f64
    };
    let views = [&some - &medians(&some), some.diff(1, Axis(0)), some];
    let share = views.into_iter().filter(|view| view.nrows() >= 3).map(orthogonal).fold(0.0, f64::max);
    if !(2.0 / 3.0..=0.95).contains(&share) || distinct.len() + 1 < points {
        return Ok(share > 0.95);
    }
    let values = svd((inputs.select(Axis(0), distinct) / scale).view())?.values;
    Ok(values.iter().filter(|&&value| value > 1e-4 * values[0]).count() + 1 >= points)
}

fn medians(rows: &Array2<f64>) -> Array1<f64> {
    rows.map_axis(Axis(0), |column| median(column.to_vec()))
}
