//! The columns to the left of the data, and what they say about the table's shape.

use super::margins::{APART, Context, DEPTH, EVEN, FAR, Look, SORTED, Span, announces};
use super::signs::{Signs, is_count, is_monotone, smoother};
use super::{FUNCTIONS, POINTS, Table};
use crate::files::Margin;
use ndarray::{Axis, s};
use std::collections::{HashMap, HashSet};

/// The rows whose text is looked at.
const SAMPLE: usize = 1000;

impl Table<'_> {
    /// The columns of labels, under a `header` of so many rows.
    pub fn labels(&self, header: usize, stated: Option<Margin>, is_meant: bool, context: Context) -> Span {
        let mut span = self.span(POINTS, stated, is_meant, |at| self.column(at, header, context));
        let (count, width) = (span.most, self.values.ncols());
        if let Context::Model(_, points) = context {
            let fitting = width.checked_sub(points).filter(|fitting| (span.least..=count).contains(fitting));
            return fitting.map_or(span, Span::of);
        }
        if matches!(stated, Some(Margin::Lines(_))) || count == 0 || matches!(context, Context::Matrix) {
            return span;
        }
        if self.is_long(header, count, context) {
            span.doubt = Some(format!(
                "its first {count} columns look like the ids and coordinates of a long table. If it is one, give each \
                 function a row of its own first, as pandas' pivot does"
            ));
        } else if stated.is_none() && self.is_axis(header, count - 1) {
            // Fewer functions, or fewer points, do not show which way they run.
            if width >= count + 5
                && self.values.nrows() >= header + 8
                && self.smoother(header, count) == Some(FUNCTIONS)
            {
                let (place, kind) = (self.place(POINTS, count - 1), self.kind(POINTS));
                span.doubt =
                    Some(format!("{place} looks like a grid, and the values run smoothly along each {kind}"));
            }
            span.may_turn = span.doubt.is_some();
        }
        span
    }

    /// Whether a column can name the functions, wherever it stands.
    pub fn can_label(&self, header: usize, at: usize) -> bool {
        let name = self.text(header.saturating_sub(1), at);
        self.is_words(at) || header > 0 && !name.is_empty() && announces(&name)
    }

    fn column(&self, at: usize, header: usize, context: Context) -> Look {
        let signs = Signs::of(self.values.slice(s![header.., at..]).t());
        let Signs { length, others, distinct, .. } = signs;
        let (is_whole, last) = (signs.decimals == Some(0), self.values.ncols() - 1);
        let names = header.checked_sub(1).map_or(Vec::new(), |row| self.row_of_names(row));
        // NO is also a gas.
        let is_announced = names
            .get(at)
            .is_some_and(|name| announces(name) && (is_whole || at == 0 && !name.eq_ignore_ascii_case("no")));
        let is_corner = (0..header).any(|row| {
            self.values[[row, at]].is_nan()
                && self.values.slice(s![row, at + 1..]).iter().rev().take(3).all(|point| point.is_finite())
        });
        let (texts, are_words) =
            (HashSet::<String>::from_iter(self.sample(header, at).take(20)), self.is_words(at));
        let look = if length == 0
            && (texts.len() > 2 || are_words && texts.iter().any(|text| text.contains(char::is_alphanumeric)))
        {
            Look::Words
        } else if is_announced
            || is_corner
            || signs.counts && length >= 5 && (at == 0 || signs.is_round || signs.is_even)
        {
            Look::Clear
        } else if self.is_array() {
            Look::Data
        } else if self.has_codes(header, at) && !self.has_codes(header, last) {
            Look::Clear
        } else if are_words {
            Look::Open("has more words than numbers")
        } else if distinct <= 1
            || (at + 1..(at + DEPTH).min(last / 2)).any(|later| self.is_words(later)) && !signs.is_round
        {
            Look::Level
        } else if signs.is_even && length >= 8 {
            EVEN
        } else if is_whole
            && length >= 5
            && (distinct == length && at == 0 && signs.has_fractions
                || signs.is_round && !self.is_plain(context))
        {
            Look::Open("has whole numbers, and the others have fractions")
        } else if self.is_plain(context) || length < if is_whole && distinct == length { 5 } else { 8 } {
            Look::Data
        } else if signs.is_sorted && distinct >= 8 || at > 0 && self.rises_within(header, at) {
            SORTED
        } else if signs.distance[1] > 2.0 * APART && others >= 4
            || signs.jump > 2.0 && is_named_apart(&names, at)
        {
            FAR
        } else {
            Look::Data
        };
        match self.weighed(look, &signs, self.is_shared(POINTS, at, header, context)) {
            // Times in both files may as well be the grid of functions in columns.
            Look::Clear
                if look != Look::Clear
                    && signs.is_monotone
                    && self.smoother(header, at + 1) != Some(POINTS) =>
            {
                look
            }
            look => look,
        }
    }

    fn sample(&self, header: usize, at: usize) -> impl Iterator<Item = String> {
        self.texts(POINTS, at).skip(header).take(SAMPLE)
    }

    fn smoother(&self, header: usize, labels: usize) -> Option<Axis> {
        smoother(self.values.slice(s![header.., labels..]).into_dyn(), [FUNCTIONS, POINTS])
    }

    /// No program writes a value as 007, and no double holds more than 15 digits.
    fn has_codes(&self, header: usize, at: usize) -> bool {
        self.sample(header, at).take(20).any(|cell| {
            cell.bytes().all(|digit| digit.is_ascii_digit())
                && (cell.len() > 15 || cell.len() > 1 && cell.starts_with('0'))
        })
    }

    /// Whether a column rises among the rows that have the same label before it, as the times of a long table do.
    fn rises_within(&self, header: usize, at: usize) -> bool {
        let mut last = HashMap::new();
        let cells = self.sample(header, at - 1).zip(self.values.slice(s![header.., at]));
        let rises: Vec<bool> =
            cells.filter_map(|(label, &value)| Some(last.insert(label, value)? < value)).collect();
        // Fourteen rises happen by chance at most once in 16,000 times.
        rises.len() >= 14 && rises.iter().all(|&rises| rises)
    }

    /// Whether a row may be one measurement: a label that repeats, another, and only a few values. Beside a wide partner
    /// with as many rows, it is a function of few points.
    fn is_long(&self, header: usize, labels: usize, context: Context) -> bool {
        const FEW: usize = 3;
        let (rows, width) = self.values.dim();
        let is_paired = matches!(context, Context::Partner(partner, other)
            if partner.values.ncols() > width + FEW && partner.values.nrows() - other == rows - header);
        let repeats = |at| {
            let mut seen = HashSet::new();
            !self.texts(POINTS, at).skip(header).all(|label| seen.insert(label))
        };
        labels > 1 && width - labels <= FEW && !is_paired && repeats(labels - 2)
    }

    /// Whether a column of labels may be a grid: dates or times, or numbers in order that are not just the rows' own.
    fn is_axis(&self, header: usize, at: usize) -> bool {
        let values = self.values.slice(s![header.., at]).to_vec();
        let is_time = |cell: String| {
            cell.starts_with(|c: char| c.is_ascii_digit()) && cell.contains(['-', '/', ':', '.'])
        };
        let grid = self.grid(header, &Vec::from_iter(at + 1..self.values.ncols()));
        let is_named = header > 0 && !announces(&self.text(header - 1, at));
        let is_ordered = match values.first() {
            Some(first) if first.is_nan() => self.sample(header, at).all(is_time),
            _ => is_monotone(&values) && (is_named || !is_count(values.iter().copied())),
        };
        is_ordered && values.len() >= 5 && grid.is_none_or(|grid| is_count(grid.into_iter()))
    }
}

/// Whether the names after this one differ only in their numbers, and it is not one of them.
fn is_named_apart(names: &[String], at: usize) -> bool {
    let mut stems = names.iter().skip(at).map(|name| name.replace(|c: char| !c.is_alphabetic(), ""));
    let (own, next) = (stems.next(), stems.next());
    own != next && stems.all(|stem| Some(stem) == next)
}
