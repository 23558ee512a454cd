//! The rows above the data, and the names that they give.

use super::margins::{APART, Context, EVEN, FAR, Look, ROUND, SORTED, Span, announces};
use super::signs::{Signs, is_count, is_monotone};
use super::{FUNCTIONS, POINTS, Table};
use crate::files::matching::loosely;
use crate::files::sheet::number::is_text;
use crate::files::{Margin, variety};
use ndarray::s;
use std::collections::HashSet;

impl Table<'_> {
    pub fn header(&self, stated: Option<Margin>, is_meant: bool, context: Context) -> Span {
        let has_names = |at: usize| match context {
            Context::Model(known @ [_, _, ..], _) if !self.is_array() => {
                let names: HashSet<String> = self.row_of_names(at).iter().map(|name| loosely(name)).collect();
                known.iter().all(|name| names.contains(&loosely(name)))
            }
            _ => false,
        };
        self.span(FUNCTIONS, stated, is_meant, |at| {
            match ((0..=at).find(|&row| has_names(row)), self.row(at, context)) {
                (Some(named), _) if named == at => Look::Words,
                // The model was fitted under this header, and what follows it is new.
                (Some(_), Look::Open(_)) => Look::Data,
                (_, look) => look,
            }
        })
    }

    fn row(&self, at: usize, context: Context) -> Look {
        let (side, corner) = (self.words[1], self.text(at, 0));
        let is_named = side == 0 && is_text(&corner) && corner.starts_with(char::is_alphabetic);
        let rows = self.values.slice(s![at.., side..]);
        // Row numbers may have a number for their corner too.
        let is_numbered = rows.nrows() >= 5 && rows.ncols() > 1 && is_count(rows.column(0).iter().copied());
        let signs = Signs::of(rows.slice(s![.., usize::from(is_numbered)..]));
        let Signs { length, others, is_monotone, .. } = signs;
        if length == 0 {
            // Units under a header of numbers, or the row in which pandas names its index.
            let is_units = self.texts(FUNCTIONS, at).skip(side.max(1)).any(|cell| is_text(&cell))
                && !corner.contains(|c: char| c.is_ascii_digit());
            let names_index = !corner.is_empty() && (at > 1 || is_named || announces(&corner));
            return if at > 0 && !self.is_array() && (is_units || names_index) {
                Look::Words
            } else {
                Look::Data
            };
        }

        let below = rows.slice(s![1.., ..]);
        // Over labels that are numbers, the corner is empty or a word. Over data, a word is a slip.
        let has_corner =
            side == 0 && (is_named || corner.is_empty()) && may_be_labels(&below.column(0).to_vec())
                || side > 0 && announces(&corner)
                || is_named && (signs.is_sorted || signs.is_round);
        let (is_first, is_plain) = (at == 0, self.is_plain(context));
        let (counts, is_apart) = (signs.counts && is_monotone, signs.excess[0] > APART);
        // A step or an impulse is round too.
        let is_round = signs.is_round && signs.distinct >= if is_apart { 3 } else { length.clamp(3, 5) };
        // A short row is evenly spaced by chance often enough, and a second header is rarer than a first.
        let is_even = signs.is_even && (length >= 8 || is_round || is_first && signs.is_exact);
        let starts_at_zero =
            is_first && signs.has_fractions && rows.row(0).iter().find(|value| !value.is_nan()) == Some(&0.0);
        let is_lone = is_first && length >= 5 && signs.excess[1] > 2.0 * APART;
        // What is given to a model may well be larger than the rest, and is named as unfamiliar then.
        let is_new = matches!(context, Context::Model(..));
        let is_far_grid = is_round && (is_monotone || signs.is_whole())
            || is_monotone
                && is_first
                && length >= 5
                && others >= 8
                && !matches!(context, Context::Model([], _));
        let look = if has_corner && (is_monotone && is_first || is_even || is_round)
            || is_even && (signs.distance > APART || counts && (is_first || is_round))
            || is_apart && is_far_grid && !is_plain
        {
            Look::Clear
        } else if self.is_array() {
            Look::Data
        } else if length < 3 && counts && starts_at_zero && below.iter().all(|value| value.fract() != 0.0) {
            // pandas heads one or two columns with 0 and 1.
            if length == 2 { Look::Clear } else { ROUND }
        } else if is_even && (length >= 5 || starts_at_zero) {
            EVEN
        } else if is_plain || is_new && !is_monotone {
            Look::Data
        } else if is_round {
            ROUND
        } else if is_monotone && signs.is_sorted && others >= 3 && length >= 12 && (is_first || is_apart) {
            SORTED
        } else if is_lone && (others >= 8 || is_monotone) {
            FAR
        } else if signs.is_whole() && 2 * signs.distinct <= length {
            Look::Level
        } else {
            Look::Data
        };
        self.weighed(look, &signs, self.is_shared(FUNCTIONS, at, 0, false, context))
    }

    /// A row as names. A number has one spelling, whatever the file's decimal mark.
    pub(super) fn row_of_names(&self, at: usize) -> Vec<String> {
        let name = |(cell, value): (String, &f64)| match cell.parse::<f64>() {
            Err(_) if value.is_finite() => value.to_string(),
            _ => cell.split_whitespace().collect::<Vec<_>>().join(" "),
        };
        self.texts(FUNCTIONS, at).zip(self.values.row(at)).map(name).collect()
    }

    /// The ways in which a `header` of so many rows names the columns: by each row, and by all together. Those that tell
    /// the columns after the `labels` apart come first.
    pub fn namings(&self, header: usize, labels: usize) -> Vec<Vec<String>> {
        let mut namings: Vec<Vec<String>> = (0..header).map(|at| self.row_of_names(at)).collect();
        let joined = |point: usize| {
            let levels = namings.iter().map(|names| &*names[point]).filter(|name| !name.is_empty());
            levels.collect::<Vec<_>>().join(" ")
        };
        let joined = Vec::from_iter((0..self.values.len_of(POINTS)).map(joined));
        // Names stand above their units. But above a narrow table, a title cannot be told from names.
        if joined.len() <= 2 {
            namings.reverse();
        }
        namings.extend((header > 1).then_some(joined));
        namings.sort_by_cached_key(|names| {
            std::cmp::Reverse(variety(names[labels..].iter().filter(|name| !name.is_empty())))
        });
        namings
    }

    /// The coordinates of these points, if a row of the header has them in order.
    pub fn grid(&self, header: usize, points: &[usize]) -> Option<Vec<f64>> {
        let row = |at: usize| Vec::from_iter(points.iter().map(|&point| self.values[[at, point]]));
        (0..header)
            .map(row)
            .find(|grid| grid.len() > 1 && is_monotone(grid) && grid.iter().all(|point| point.is_finite()))
    }
}

fn may_be_labels(values: &[f64]) -> bool {
    let mut seen = HashSet::new();
    values.iter().all(|value| value.fract() == 0.0 && seen.insert(value.to_bits()))
        || values.len() >= 8 && is_monotone(values)
}
