//! The totals and means that a spreadsheet keeps under its data.

use super::Table;
use ndarray::{Array1, s};

/// A table may end in this many such rows.
const SUMMARIES: usize = 5;

/// A summary may be rounded to this share of its column's spread.
const ROUNDING: f64 = 0.01;

impl Table<'_> {
    /// The row from which the table sums itself up, and its label. That has no digit, and its values are the sums of those
    /// above, or their means if `with_mean`.
    pub fn summary(
        &self,
        header: usize,
        label: usize,
        points: &[usize],
        with_mean: bool,
    ) -> Option<(usize, String)> {
        let agrees = |row: usize, point: usize, is_mean: bool| {
            let above = self.values.slice(s![header..row, point]);
            let known = Array1::from_iter(above.iter().copied().filter(|value| !value.is_nan()));
            let expected = known.sum() / if is_mean { known.len() as f64 } else { 1.0 };
            // Impulses add up to a constant input, which is no total.
            let is_impulse = known.iter().filter(|value| **value != 0.0).count() == 1;
            known.is_empty()
                || !is_impulse && (self.values[[row, point]] - expected).abs() <= ROUNDING * known.std(0.0)
        };
        let is_summary = |&(row, ref label): &(usize, String)| {
            let is = |is_mean| points.iter().all(|&point| agrees(row, point, is_mean));
            !label.contains(char::is_numeric) && (is(false) || with_mean && points.len() > 2 && is(true))
        };
        let count = if self.is_turned || points.len() < 2 { 0 } else { self.values.nrows() };
        // Among fewer than four rows, one may well be the sum of the others by design.
        (count.saturating_sub(SUMMARIES).max(header + 4)..count)
            .map(|row| (row, self.text(row, label)))
            .find(is_summary)
    }
}
