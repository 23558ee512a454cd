//! What related entries say of each other.
//!
//! The rows of (4.3) are independent, but those of a physical operator are not. Many are symmetric, and where a coefficient
//! varies slowly, the entry (j, k) is much like (j + e, k + e). Other rows have other noise, so what they say of an entry
//! can serve as its prior. This is one sweep of belief propagation, on the tree
//!
//! ```text
//! transpose ── entry ── what its neighbours share ── neighbour ── the neighbour's transpose
//! ```
//!
//! Its two correlations are those that foretell best what each entry's own row says. At zero, nothing changes.

use super::Entries;
use crate::fit::prior::split;
use crate::matrix::Row;
use crate::numerics::linalg::product;
use ndarray::{Array1, Array2, ArrayView2, Axis};
use std::collections::BTreeMap;

/// An entry takes part if all the pairs together give it this share of the noise's variance.
const SEEN: f64 = 0.02;
/// The correlations are tuned on about this many entries, which fix them to a few hundredths.
const TUNED: usize = 1000;
/// The sizes that are tried for them: even steps in the logarithm of what they leave unexplained.
const SIZES: [f64; 9] = [0.0, 0.4, 0.65, 0.8, 0.9, 0.95, 0.98, 0.995, 0.999];

/// A row and a column.
pub type Entry = (usize, usize);

/// An entry's relatives. Entries of one `kind` have the same correlations.
pub struct Kin {
    pub kind: usize,
    pub transpose: Option<Entry>,
    /// Each with its own transpose.
    pub neighbours: Vec<(Entry, Option<Entry>)>,
}

/// The likelihood exp(pull · z − precision · z² / 2) of an entry's z, which is its value over its prior `deviation`.
#[derive(Clone, Copy, Default)]
pub struct Message {
    precision: f64,
    pull: f64,
    deviation: f64,
}

impl Message {
    /// What it says of w, if z is `factor` · w plus a variance of `rest`.
    fn through(self, factor: f64, rest: f64) -> Self {
        let share = factor / (1.0 + rest * self.precision);
        Self { precision: share * factor * self.precision, pull: share * self.pull, ..self }
    }

    fn and(self, other: Self) -> Self {
        Self { precision: self.precision + other.precision, pull: self.pull + other.pull, ..self }
    }

    /// It together with what its `transpose` says. Symmetry holds between the values, whatever their priors.
    fn with(self, transpose: Self, symmetry: f64) -> Self {
        let factor =
            if transpose.deviation > 0.0 { symmetry * self.deviation / transpose.deviation } else { 0.0 };
        self.and(transpose.through(factor, 1.0 - symmetry * symmetry))
    }
}

/// What each row of a block says of the `columns` that it sees.
pub(super) fn messages(
    [x, y]: [ArrayView2<f64>; 2],
    columns: &[usize],
    prior: &Array2<f64>,
    noise: &Array1<f64>,
    freedom: f64,
) -> Vec<Vec<(usize, Message)>> {
    let (gram, crosses) = (product(x.t(), x), product(y.t(), x));
    let energy = gram.diag().to_owned();
    let of_row = |j: usize| {
        let (prior, cross) = (prior.row(j), crosses.row(j));
        let (strong, weak) = split(prior, &energy, noise[j], freedom);
        let all = noise[j] + weak.sum();
        let row = Row::from_products(&gram, cross, 0.0, &strong, prior.select(Axis(0), &strong), all).ok()?;
        let (left, mean) = (row.remaining(), row.mean());
        let spare = (1.0 - (strong.len() as f64 - left.sum()) / freedom).max(0.0);
        // The posterior of a strong entry is divided by its prior. A weak one is seen in what the strong ones leave.
        let message = |k: usize| {
            let (precision, pull) = match strong.binary_search(&k) {
                Ok(at) => ((1.0 / left[at] - 1.0).max(0.0), row.standardised[at] / left[at]),
                Err(_) => {
                    let explained: f64 =
                        strong.iter().zip(&mean).map(|(&other, mean)| gram[[k, other]] * mean).sum();
                    (spare * prior[k] * energy[k] / all, prior[k].sqrt() * (cross[k] - explained) / all)
                }
            };
            (columns[k], Message { precision, pull, deviation: prior[k].sqrt() })
        };
        Some((0..columns.len()).filter(|&k| prior[k] * energy[k] > SEEN * noise[j]).map(message).collect())
    };
    (0..prior.nrows()).map(|j| of_row(j).unwrap_or_default()).collect()
}

/// The messages on one entry's tree.
struct Tree {
    entry: Entry,
    own: Message,
    transpose: Message,
    neighbours: Vec<[Message; 2]>,
}

impl Tree {
    /// The mean and the variance of the entry's z, given its relatives alone.
    fn prior(&self, [symmetry, likeness]: [f64; 2]) -> (f64, f64) {
        let (blank, link) =
            (Message { deviation: self.own.deviation, ..Message::default() }, likeness.sqrt());
        let shared = self
            .neighbours
            .iter()
            .map(|[own, transpose]| own.with(*transpose, symmetry).through(link, 1.0 - likeness));
        let all = blank
            .with(self.transpose, symmetry)
            .and(shared.fold(blank, Message::and).through(link, 1.0 - likeness));
        (all.pull / (1.0 + all.precision), 1.0 / (1.0 + all.precision))
    }

    /// The negative log likelihood of its own message under that prior, up to a constant.
    fn surprise(&self, correlations: [f64; 2]) -> f64 {
        let ((mean, variance), Message { precision, pull, .. }) = (self.prior(correlations), self.own);
        let spread = 1.0 + variance * precision;
        0.5 * (spread.ln() + (pull - precision * mean).powi(2) / (precision * spread + f64::MIN_POSITIVE))
    }
}

/// For each row, the columns whose prior changes: each with its new mean, and the factor on its variance.
/// `messages` has those of each row, by rising column.
pub(super) fn priors<const N: usize>(
    entries: &impl Entries<N>,
    messages: &[Vec<(usize, Message)>],
) -> Vec<Vec<(usize, f64, f64)>> {
    let find = |entry: Option<Entry>| {
        let found = entry
            .and_then(|(j, k)| Some(messages[j][messages[j].binary_search_by_key(&k, |own| own.0).ok()?].1));
        found.unwrap_or_default()
    };
    let mut kinds = BTreeMap::<usize, Vec<Tree>>::new();
    for (j, k, own) in
        messages.iter().enumerate().flat_map(|(j, row)| row.iter().map(move |&(k, own)| (j, k, own)))
    {
        let Some(Kin { kind, transpose, neighbours }) = entries.kin(j, k) else { continue };
        let neighbours = neighbours.into_iter().map(|(own, transpose)| [Some(own), transpose].map(find));
        let neighbours = neighbours.filter(|[own, _]| own.deviation > 0.0).collect();
        kinds.entry(kind).or_default().push(Tree {
            entry: (j, k),
            own,
            transpose: find(transpose),
            neighbours,
        });
    }
    let mut priors = vec![Vec::new(); messages.len()];
    for trees in kinds.values() {
        let correlations = tune(trees);
        for tree in trees {
            let (mean, variance) = tree.prior(correlations);
            priors[tree.entry.0].push((tree.entry.1, mean * tree.own.deviation, variance));
        }
    }
    priors
}

/// The symmetry, which may be negative, and the likeness of neighbours: each in turn, twice.
fn tune(trees: &[Tree]) -> [f64; 2] {
    let telling = Vec::from_iter(trees.iter().filter(|tree| tree.own.precision > 0.5));
    let some = Vec::from_iter(telling.iter().step_by(telling.len().div_ceil(TUNED).max(1)));
    let mut best = [0.0; 2];
    for which in [1, 0, 1, 0] {
        let sizes = SIZES.into_iter().chain(SIZES.map(|size| -size).into_iter().filter(|_| which == 0));
        let attempt = |size: f64| {
            let mut correlations = best;
            correlations[which] = size;
            (some.iter().map(|tree| tree.surprise(correlations)).sum::<f64>(), correlations)
        };
        best = sizes.map(attempt).min_by(|a, b| a.0.total_cmp(&b.0)).expect("some sizes").1;
    }
    best
}
