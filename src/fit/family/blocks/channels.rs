//! One prior over all input channels: each function has its own copy of a family's terms, and each covariate a level.

use super::{Kin, Sorted};
use crate::fit::family::{Bases, relative_logarithms};
use crate::fit::prior::{Feature, Terms, Variance};
use crate::space::Expansion;
use ndarray::{Array1, ArrayView1, ArrayView2, s};
use std::ops::Range;

/// A prior's variances for one channel. The row j and the column k are ranks in the order of frequency.
pub trait Entries<const N: usize>: Sync {
    fn variance(&self, j: usize, k: usize) -> Variance<N>;

    /// How many rows of a curve share a block, if each may `reach` so many columns to either side.
    fn height(&self, reach: f64) -> usize {
        reach as usize + 1
    }

    /// The columns that act on these rows, in order.
    fn columns(&self, rows: &[usize], reach: f64) -> Vec<usize>;

    /// The entries that may resemble this one. Their kinds are 0 and 1.
    fn kin(&self, _j: usize, _k: usize) -> Option<Kin> {
        None
    }
}

/// One input channel of a sample, in the order of frequency.
pub struct Channel<'a> {
    pub modes: Expansion,
    pub inputs: ArrayView2<'a, f64>,
    pub energy: ArrayView1<'a, f64>,
    /// The logarithm of the share of the outputs that it is taken to explain at the start.
    pub ln_share: f64,
}

enum Kind<E> {
    Function(E),
    /// Its level, and its slope in ln j.
    Covariate([usize; 2]),
}

pub(super) struct Channels<E> {
    channels: Vec<(Range<usize>, Kind<E>)>,
    /// The channel of each column.
    owners: Vec<usize>,
    /// For each row, ln j and what all covariates share: a curve in it, and a power of the row's variance.
    shared: Vec<(f64, [Feature; 3])>,
}

impl<E> Channels<E> {
    pub fn new(
        terms: &mut Terms,
        [from, to]: &Bases,
        sorted: &Sorted,
        entries: impl Fn(&mut Terms, Channel) -> E,
    ) -> Self {
        let (ln_share, relative) =
            (-(from.domain.0.len() as f64).ln(), relative_logarithms(&sorted.totals, f64::INFINITY));
        let (mut channels, mut owners) = (Vec::new(), Vec::new());
        for (columns, grid) in from.domain.channels() {
            let energy = sorted.energy.slice(s![columns.clone()]);
            let kind = if grid.is_covariate {
                let level =
                    ((sorted.totals[0] + 1e-30) / (2.0 * energy.sum() + 1e-9)).ln() - relative[0] + ln_share;
                Kind::Covariate([terms.value(level, 5.0), terms.value(0.0, 1.0)])
            } else {
                let inputs = sorted.inputs.slice(s![.., columns.clone()]);
                Kind::Function(entries(terms, Channel { modes: from.on(grid), inputs, energy, ln_share }))
            };
            owners.resize(columns.end, channels.len());
            channels.push((columns, kind));
        }
        let has_covariates = from.domain.0.iter().any(|grid| grid.is_covariate);
        Self {
            channels,
            owners,
            shared: if has_covariates { shared(terms, to, &relative) } else { Vec::new() },
        }
    }
}

fn shared(terms: &mut Terms, outputs: &Expansion, relative: &Array1<f64>) -> Vec<(f64, [Feature; 3])> {
    let (decay, follows) =
        (terms.curve(outputs.ln_range(), 0.8, 2.0, Terms::FREE, |_| 0.0), terms.value(1.0, 1.0));
    let of_row = |(&mode, &relative): (&usize, &f64)| {
        let [near, far] = decay.at(outputs.ln_number(mode));
        (outputs.ln_number(mode), [near, far, (follows, relative)])
    };
    outputs.order.iter().zip(relative).map(of_row).collect()
}

impl<E: Entries<N>, const N: usize> Entries<N> for Channels<E> {
    #[inline(always)]
    fn variance(&self, j: usize, k: usize) -> Variance<N> {
        match &self.channels[self.owners[k]] {
            (columns, Kind::Function(entries)) => entries.variance(j, k - columns.start),
            (_, Kind::Covariate([level, slope])) => {
                Variance::new(0.0, &[&self.shared[j].1, &[(*level, 1.0), (*slope, self.shared[j].0)]])
            }
        }
    }

    fn height(&self, reach: f64) -> usize {
        let own = |(_, kind): &(_, Kind<E>)| {
            if let Kind::Function(own) = kind { Some(own.height(reach)) } else { None }
        };
        self.channels.iter().filter_map(own).min().unwrap_or(usize::MAX)
    }

    fn columns(&self, rows: &[usize], reach: f64) -> Vec<usize> {
        let own = |(columns, kind): &(Range<usize>, Kind<E>)| match kind {
            Kind::Function(own) => own.columns(rows, reach).into_iter().map(|k| columns.start + k).collect(),
            Kind::Covariate(_) => Vec::from_iter(columns.clone()),
        };
        self.channels.iter().flat_map(own).collect()
    }

    fn kin(&self, j: usize, k: usize) -> Option<Kin> {
        let (columns, Kind::Function(entries)) = &self.channels[self.owners[k]] else { return None };
        let (Kin { kind, transpose, neighbours }, moved) =
            (entries.kin(j, k - columns.start)?, |(j, k)| (j, columns.start + k));
        Some(Kin {
            kind: 2 * self.owners[k] + kind,
            transpose: transpose.map(moved),
            neighbours: neighbours
                .into_iter()
                .map(|(own, transpose)| (moved(own), transpose.map(moved)))
                .collect(),
        })
    }
}
