//! What is not data at a table's far ends: ids and remarks to the right, and totals or a second header below.

use super::labels::is_named_apart;
use super::margins::{Context, Look, announces};
use super::signs::Signs;
use super::{FUNCTIONS, POINTS, Table};
use crate::files::sheet::number::is_text;
use crate::numerics::median;
use ndarray::{Array1, s};

/// A table may end in this many rows that sum it up.
const SUMMARIES: usize = 6;

/// What such a row may hold, and how far off it may be, as a share of the column's spread. All but the total lie where
/// data do, and must fit closely.
const STATISTICS: [(Statistic, f64); 8] = [
    (|values| values.sum(), 0.01),
    (|values| values.sum() / values.len() as f64, 0.001),
    (|values| values.std(0.0), 0.001),
    (|values| values.std(1.0), 0.001),
    (|values| values.len() as f64, 0.0),
    (|values| values.fold(f64::MAX, |least, &value| least.min(value)), 0.0),
    (|values| values.fold(f64::MIN, |most, &value| most.max(value)), 0.0),
    (|values| (median(values.to_vec()) - median((-values).to_vec())) / 2.0, 0.001),
];

type Statistic = fn(&Array1<f64>) -> f64;

impl Table<'_> {
    /// Sets aside the last columns if they are words, or whole numbers under a name such as `id`.
    pub fn trim(&mut self, header: usize) {
        let is_aside = |&at: &usize| {
            let name = header.checked_sub(1).map(|row| self.text(row, at));
            let mut values = self.values.slice(s![header.., at]).into_iter();
            // Without a header, `2.5;` may be a number with a slip.
            let is_word =
                |cell: String| cell.starts_with(char::is_alphabetic) || name.is_some() && cell.len() > 1;
            match name.as_deref() {
                Some(name) if !name.is_empty() && announces(name) => {
                    values.all(|value| value.fract() == 0.0 || value.is_nan())
                }
                _ => {
                    values.all(|value| value.is_nan())
                        && self.texts(POINTS, at).skip(header).filter(|cell| is_text(cell)).any(is_word)
                }
            }
        };
        let last = if self.is_turned || self.is_array() || self.is_held { 0 } else { self.values.ncols() };
        self.trailing = (self.words[1] + 1..last).rev().take_while(is_aside).count();
    }

    /// The doubt about a last column that is unlike the rest in its name and in its values.
    pub fn doubt_last(&self, header: usize, labels: usize) -> Option<String> {
        let last = self
            .end()
            .checked_sub(1)
            .filter(|_| !self.is_held)
            .filter(|&last| last > labels + 2 && header > 0 && !self.is_turned && !self.is_array())?;
        let names = Vec::from_iter(self.row_of_names(header - 1).drain(labels..=last).rev());
        let signs = Signs::of(self.values.slice(s![header.., labels..=last; -1]).t());
        let is_odd =
            !matches!(self.by_values(0, header, &signs, true, Context::Alone), Look::Data | Look::Level);
        (is_odd && is_named_apart(&names, 0)).then(|| {
            let (first, before, own) = (&names[names.len() - 1], &names[1], &names[0]);
            format!(
                "its last column, `{own}`, is unlike the others. Pick the data as FILE:{first}..{before}, or as \
                 FILE:{first}..{own}"
            )
        })
    }

    /// The functions under the header, without its repeats in files that were joined, and without a summary at the end.
    pub fn functions(&mut self, header: usize, label: Option<usize>, context: Context) -> Vec<usize> {
        let (count, last) = (self.values.nrows(), self.end() - 1);
        if self.is_held {
            return (header..count).collect();
        }
        let is_new = matches!(context, Context::Model(..));
        // In columns, each function may have its own copy of the grid, under its own label.
        let texts =
            |row: usize| self.texts(FUNCTIONS, row).skip(if self.is_turned { self.words[1] } else { 0 });
        let repeats = |row: usize, own: usize| {
            let value = self.values[[own, last]];
            // A few numbers may be the same by chance, and a new input may be the ramp.
            let can_tell = value.is_nan() || last >= 7 && !is_new;
            can_tell && self.values[[row, last]].total_cmp(&value).is_eq() && texts(row).eq(texts(own))
        };
        let mut functions =
            Vec::from_iter((header..count).filter(|&row| !(0..header).any(|own| repeats(row, own))));
        let repeated = count - header - functions.len();
        self.remarks.extend((repeated > 0).then(|| format!("repeats of the header: {repeated}")));

        // To predict for the mean or the extremes is a fair thing to ask.
        let statistics = &STATISTICS[..if is_new { 1 } else { STATISTICS.len() }];
        // Among fewer than four rows, one may well be the sum of the others by design.
        let mut places = functions.len().saturating_sub(SUMMARIES).max(4)..functions.len();
        if let Some(label) = label.filter(|_| !self.is_turned)
            && let Some(at) =
                places.find(|&at| self.is_summary(&functions[..at], functions[at], label, statistics))
        {
            self.remarks.push(format!("left out the summary from `{}` on", self.text(functions[at], label)));
            functions.truncate(at);
        }
        functions
    }

    /// Whether a row has no digit in its `label`, and one of the `statistics` of the rows `above` at each point.
    fn is_summary(&self, above: &[usize], row: usize, label: usize, statistics: &[(Statistic, f64)]) -> bool {
        let points =
            Vec::from_iter((label + 1..self.end()).filter(|&point| !self.values[[row, point]].is_nan()));
        let agrees = |point: usize, &(statistic, share): &(Statistic, f64)| {
            let above = above.iter().map(|&row| self.values[[row, point]]).filter(|value| !value.is_nan());
            let above = Array1::from_iter(above);
            // Impulses add up to a constant input, which is no total.
            let is_impulse = above.iter().filter(|value| **value != 0.0).count() == 1;
            above.len() > 1
                && !is_impulse
                && (self.values[[row, point]] - statistic(&above)).abs() <= share * above.std(0.0)
        };
        // A blank sample is all zeros, and may well be the least.
        points.iter().filter(|&&point| self.values[[row, point]] != 0.0).count() > 1
            && !self.text(row, label).contains(char::is_numeric)
            && statistics.iter().any(|statistic| points.iter().all(|&point| agrees(point, statistic)))
    }
}
