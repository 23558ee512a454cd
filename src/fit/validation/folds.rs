//! Which pairs are held out together: by pair, by group, in blocks, or in stretches of a recording.

use crate::fit::screen::groups::{Classes, members};
use ndarray::Array1;
use std::ops::Range;

const FOLDS: usize = 5;
/// Data of few values get up to twice as many folds, which weigh the candidates better, while all folds together hold
/// no more than this.
const FEW_VALUES: usize = 1 << 14;
/// Folds are run until this many independent groups have been held out, which fixes an error to a few per cent.
pub(in crate::fit) const ENOUGH: usize = 1000;
/// Of large functions, each fold costs seconds and hundreds of megabytes. There this many groups will do, which fix an error to
/// about an eighth, once they have this many values.
const FEWEST: usize = 40;
const MANY_VALUES: usize = 1 << 20;
/// Of more held-out pairs than twice this, only some are scored.
const SCORED: usize = 1500;
/// A recording is cut into this many stretches. Shorter ones would be bridged by whatever is slow in a fit.
pub(in crate::fit) const STRETCHES: usize = 4;

pub(in crate::fit) struct Fold {
    /// The pairs that it trains on, in order.
    pub training: Vec<usize>,
    /// The held-out pairs that it scores, in parts. A part's weights and bands come from the other parts.
    pub parts: Vec<Vec<usize>>,
}

/// Groups are dealt out in the order of their `keys`, so the order of the rows changes nothing. With a `gap`, they are
/// cut into blocks as they come instead, and that many groups on either side of a block are not trained on.
pub(in crate::fit) fn folds(
    groups: &Classes,
    gap: Option<usize>,
    keys: &Array1<f64>,
    values: usize,
) -> Vec<Fold> {
    let (count, members) = (groups.len(), members(groups));
    let mut dealt: Vec<Vec<usize>> =
        vec![Vec::new(); (FEW_VALUES / values).clamp(FOLDS, 2 * FOLDS).min(members.len())];
    if gap.is_some() {
        let folds = dealt.len();
        (0..members.len()).for_each(|group| dealt[group * folds / members.len()].push(group));
    } else {
        let key = |group: usize| members[group].iter().map(|&row| keys[row]).sum::<f64>();
        let mut order: Vec<(usize, f64)> = (0..members.len()).map(|group| (group, key(group))).collect();
        order.sort_by(|a, b| members[b.0].len().cmp(&members[a.0].len()).then(a.1.total_cmp(&b.1)));
        let mut sizes = vec![0; dealt.len()];
        for (group, _) in order {
            let least = (0..sizes.len()).min_by_key(|&fold| sizes[fold]).expect("several folds");
            sizes[least] += members[group].len();
            dealt[least].push(group);
        }
    }
    let (gap, all) = (gap.unwrap_or(0), dealt.len());
    let enough = (MANY_VALUES.saturating_mul(members.len()) / values).clamp(FEWEST, ENOUGH) * (1 + gap);
    let holds_enough = |&folds: &usize| dealt[..folds].iter().map(Vec::len).sum::<usize>() >= enough;
    dealt.truncate((1..all).find(holds_enough).unwrap_or(all));
    let (parts, stride) = (all.div_ceil(dealt.len()), (count * dealt.len() / all / SCORED).max(1));
    let fold = |held: &Vec<usize>| {
        let mut trains = vec![true; count];
        let near =
            held.iter().flat_map(|&group| group.saturating_sub(gap)..members.len().min(group + gap + 1));
        near.flat_map(|group| &members[group]).for_each(|&row| trains[row] = false);
        let scored = |groups: &[usize]| {
            groups.iter().flat_map(|&group| &members[group]).copied().step_by(stride).collect()
        };
        Fold {
            training: (0..count).filter(|&row| trains[row]).collect(),
            parts: held.chunks(held.len().div_ceil(parts)).map(scored).collect(),
        }
    };
    dealt.iter().map(fold).collect()
}

/// The measured steps of each stretch of a recording's `output`. The first eighth of each of its `runs` is in none: it
/// shows the starting state, which later values would tell only by running a decay backwards.
pub(in crate::fit) fn stretches(output: &[f64], runs: &[Range<usize>]) -> [Vec<usize>; STRETCHES] {
    let of_run = |run: &Range<usize>| {
        let mut measured = Vec::from_iter(run.clone().filter(|&step| !output[step].is_nan()));
        measured.split_off(measured.len() / 8)
    };
    let steps = Vec::from_iter(runs.iter().flat_map(of_run));
    std::array::from_fn(|at| steps[at * steps.len() / STRETCHES..(at + 1) * steps.len() / STRETCHES].into())
}
