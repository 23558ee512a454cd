//! Finding the active entries of a block without computing the prior variance of all the others.

use super::draft::Draft;
use super::layout::LEAST_REACH;
use super::{Entries, Sorted};
use crate::Result;
use ndarray::Array1;

/// Rows are quiet if their variance is under this many times their noise's.
const QUIET: f64 = 1.25;
/// A curve's rows are cut into tiles of this many. Fewer would keep fewer idle entries, but make products slow.
const TILE: usize = 32;

/// The tiles of a block, each on its active columns. `loudness` is each row's variance over its noise's, and `draft` gives
/// the prior on any rows and columns.
pub(super) fn drafts<const N: usize>(
    rows: &[usize],
    columns: &[usize],
    entries: &impl Entries<N>,
    loudness: &Array1<f64>,
    are_fields: bool,
    sorted: &Sorted,
    draft: impl Fn(&[usize], &[usize]) -> Result<Draft>,
) -> Result<Vec<Draft>> {
    if are_fields {
        // Most modes of a fine field hold little but noise, and only their largest entries could show.
        let is_quiet = rows.iter().map(|&j| loudness[j]).sum::<f64>() < QUIET * rows.len() as f64;
        let columns = if is_quiet { &entries.columns(rows, LEAST_REACH as f64) } else { columns };
        return Ok(vec![draft(rows, columns)?.pruned(sorted)]);
    }
    // A band moves steadily through a tile. So it lies within half the tile's span of where it is in the first or the last row.
    let near = |rows: &[usize]| {
        let loudest = rows.iter().max_by(|&&a, &&b| loudness[a].total_cmp(&loudness[b])).expect("some rows");
        let is_active = draft(&[rows[0], *loudest, rows[rows.len() - 1]], columns)?.active(sorted);
        let half = entries.columns(rows, 0.0).len().max(rows.len()) / 2;
        let is_near = |&at: &usize| {
            is_active[at.saturating_sub(half)..columns.len().min(at + half + 1)].contains(&true)
        };
        Ok(Vec::from_iter((0..columns.len()).filter(is_near).map(|at| columns[at])))
    };
    let tiles = rows.chunks(TILE).map(|rows| Ok((rows, near(rows)?))).collect::<Result<Vec<_>>>()?;
    // Where most entries are active, the rows had better share their products.
    if 4 * tiles.iter().map(|tile| tile.1.len()).sum::<usize>() > 3 * tiles.len() * columns.len() {
        return Ok(vec![draft(rows, columns)?.pruned(sorted)]);
    }
    tiles.iter().map(|(rows, columns)| Ok(draft(rows, columns)?.pruned(sorted))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fit::prior::Variance;
    use ndarray::Array2;

    /// A narrow band, and its alias from an input grid of twice the points.
    struct Folded;

    impl Entries<0> for Folded {
        fn variance(&self, j: usize, k: usize) -> Variance<0> {
            Variance::fixed((-3.0 * j.abs_diff(k.min(399 - k)) as f64).exp())
        }

        fn columns(&self, rows: &[usize], _: f64) -> Vec<usize> {
            rows.into()
        }
    }

    #[test]
    fn tiles_keep_just_the_columns_that_all_entries_show_to_be_active() {
        let (rows, columns, none) = (Vec::from_iter(0..200), Vec::from_iter(0..400), Array2::zeros((0, 0)));
        let (energy, totals) = (Array1::ones(400), Array1::ones(200));
        let sorted = &Sorted { inputs: none.clone(), outputs: none, energy, totals };
        let draft = |rows: &[usize], columns: &[usize]| {
            let variance = |(j, k): (usize, usize)| Folded.variance(rows[j], columns[k]).at(&[]);
            let prior = Array2::from_shape_fn((rows.len(), columns.len()), variance);
            Ok(Draft::new(sorted, rows, columns, prior, Array1::from_elem(rows.len(), 0.01)))
        };
        let tiles = drafts(&rows, &columns, &Folded, &sorted.totals, false, sorted, draft).unwrap();
        assert_eq!(
            Vec::from_iter(tiles.iter().map(|tile| &tile.rows[..])),
            Vec::from_iter(rows.chunks(TILE))
        );
        for tile in tiles {
            assert_eq!(tile.columns, draft(&tile.rows, &columns).unwrap().pruned(sorted).columns);
        }
    }
}
