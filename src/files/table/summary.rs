//! The totals and means that a spreadsheet keeps under its data.

use super::Table;
use ndarray::{Array1, s};

/// A table may end in this many such rows.
const SUMMARIES: usize = 5;

/// A total may be off by this share of its column's spread. A mean gets a tenth of it, since data lie near their mean.
const ROUNDING: f64 = 0.01;

impl Table<'_> {
    /// The row from which the table sums itself up, and its label. That has no digit, and its values are the sums of those
    /// above, or their means if `with_mean`.
    pub fn summary(&self, header: usize, label: usize, with_mean: bool) -> Option<(usize, String)> {
        let agrees = |row: usize, point: usize, is_mean: bool| {
            let above = self.values.slice(s![header..row, point]);
            let known = Array1::from_iter(above.iter().copied().filter(|value| !value.is_nan()));
            let (expected, share) =
                if is_mean { (known.sum() / known.len() as f64, 0.1) } else { (known.sum(), 1.0) };
            // Impulses add up to a constant input, which is no total.
            let is_impulse = known.iter().filter(|value| **value != 0.0).count() == 1;
            let value = self.values[[row, point]];
            (!known.is_empty() && !value.is_nan())
                .then(|| !is_impulse && (value - expected).abs() <= share * ROUNDING * known.std(0.0))
        };
        let is_summary = |&(row, ref name): &(usize, String)| {
            let is = |is_mean| {
                let verdicts = (label + 1..self.end()).filter_map(|point| agrees(row, point, is_mean));
                verdicts.clone().all(|agrees| agrees) && verdicts.count() > 1
            };
            !name.contains(char::is_numeric) && (is(false) || with_mean && is(true))
        };
        let count = if self.is_turned { 0 } else { self.values.nrows() };
        // Among fewer than four rows, one may well be the sum of the others by design.
        let rows = count.saturating_sub(SUMMARIES).max(header + 4)..count;
        rows.map(|row| (row, self.text(row, label))).find(is_summary)
    }
}
