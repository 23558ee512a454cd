//! With several inputs, each output mode is a regression on the same mode of each, and on the covariates.

use super::links;
use crate::Result;
use crate::fit::family::blocks::{self, Channel, Entries, Sorted};
use crate::fit::family::{Bases, Earlier, Fitted, POINT_REACH, relative_logarithms};
use crate::fit::prior::{Feature, Terms, Variance};
use crate::fit::sample::Sample;
use crate::space::Expansion;
use std::collections::BTreeSet;

/// Rows share no columns, so a block is mostly empty. This many keep both its size and the number of blocks small.
const HEIGHT: usize = 32;

/// For each row, its columns and the terms of their variance.
struct Linked(Vec<(Vec<usize>, [Feature; 3])>);

pub(super) fn fit(sample: &Sample, bases: &Bases, earlier: Earlier) -> Result<Fitted> {
    let sorted = Sorted::new(sample, bases);
    blocks::fit(sample, bases, &sorted, earlier, |terms, channel| {
        Linked::new(terms, channel, &bases[1], &sorted)
    })
}

impl Linked {
    /// The variance is a curve in ln j or, on the grid, a power of the output's own variance.
    fn new(
        terms: &mut Terms,
        Channel { modes, energy, ln_share, .. }: Channel,
        outputs: &Expansion,
        sorted: &Sorted,
    ) -> Self {
        let (columns, rows, mut linked) = (modes.ranks(), outputs.ranks(), vec![Vec::new(); outputs.modes()]);
        for link in links(&[modes, outputs.clone()]) {
            let inputs = [link.input].into_iter().chain(link.partners.map(|(_, partner)| partner));
            linked[rows[link.output]] = inputs.map(|mode| columns[mode]).collect();
        }
        let level = ((sorted.totals.sum() + 1e-9) / (energy.sum() + 1e-9)).ln() + ln_share;
        let (decay, follows) =
            (terms.curve(outputs.ln_range(), 0.6, 6.0, Terms::FREE, |_| level), terms.value(0.0, 1.0));
        let relative = relative_logarithms(&sorted.totals, if outputs.is_grid() { POINT_REACH } else { 0.0 });
        let of_row = |(j, columns): (usize, Vec<usize>)| {
            let [near, far] = decay.at(outputs.ln_number(outputs.order[j]));
            (columns, [near, far, (follows, relative[j])])
        };
        Self(linked.into_iter().enumerate().map(of_row).collect())
    }
}

impl Entries<5> for Linked {
    fn variance(&self, j: usize, k: usize) -> Variance<5> {
        let (columns, features) = &self.0[j];
        if columns.contains(&k) { Variance::new(0.0, &[features]) } else { Variance::fixed(0.0) }
    }

    fn height(&self, _: f64) -> usize {
        HEIGHT
    }

    fn columns(&self, rows: &[usize], _: f64) -> Vec<usize> {
        BTreeSet::from_iter(rows.iter().flat_map(|&row| &self.0[row].0)).into_iter().copied().collect()
    }
}
