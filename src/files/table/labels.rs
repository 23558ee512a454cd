//! The columns to the left of the data, and what they say about the table's shape.

use super::margins::{APART, Context, EVEN, FAR, Look, SORTED, Span, announces, names_time};
use super::signs::{Signs, is_count, is_monotone, smoother};
use super::{FUNCTIONS, POINTS, Table};
use crate::files::Margin;
use crate::files::sheet::number::is_text;
use ndarray::{Axis, s};
use std::collections::{HashMap, HashSet};

/// The rows whose text is looked at.
const SAMPLE: usize = 1000;

const WHOLE: Look = Look::Open("has whole numbers, and the others have fractions");

impl Table<'_> {
    /// The columns of labels, under a `header` of so many rows.
    pub fn labels(&self, header: usize, stated: Option<Margin>, is_meant: bool, context: Context) -> Span {
        let mut span = self.span(POINTS, stated, is_meant, |at| self.column(at, header, context));
        let (count, width) = (span.most, self.end());
        if let Context::Model(_, points) = context {
            let fitting = width.checked_sub(points).filter(|fitting| (span.least..=count).contains(fitting));
            return fitting.map_or(span, Span::of);
        }
        if matches!(stated, Some(Margin::Lines(_))) || count == 0 || matches!(context, Context::Matrix) {
            return span;
        }
        // Times in no order look like data, but for their name.
        let leading =
            count + usize::from(header > 0 && count + 1 < width && names_time(&self.text(header - 1, count)));
        if self.is_long(header, leading, context) {
            span.doubt = Some(format!(
                "its first {leading} columns look like the ids and coordinates of a long table"
            ));
            span.may_be_long = true;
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

    /// Doubts the `span` of labels if columns are named as ids and as times, and the ids repeat.
    pub fn doubt_visits(&self, header: usize, span: &mut Span) {
        let names = header.checked_sub(1).map(|row| self.row_of_names(row)).unwrap_or_default();
        let has_ids = (0..names.len()).any(|at| announces(&names[at]) && self.repeats(header, at));
        if has_ids && names.iter().any(|name| names_time(name)) {
            (span.doubt, span.may_be_long) =
                (Some("it has the ids and the times of a long table".into()), true);
        }
    }

    /// Whether a column that is not data can help to name the functions: words that vary and leave none out, or ids.
    pub fn can_label(&self, header: usize, at: usize) -> bool {
        let name = header.checked_sub(1).map(|row| self.text(row, at));
        let tell_apart = || {
            let texts = HashSet::<String>::from_iter(self.sample(header, at));
            !texts.contains("") && texts.len() > usize::from(self.values.nrows() > header + 1)
        };
        name.is_some_and(|name| !name.is_empty() && announces(&name)) || self.is_words(at) && tell_apart()
    }

    fn column(&self, at: usize, header: usize, context: Context) -> Look {
        let signs = Signs::of(self.values.slice(s![header.., at..]).t());
        let is_apart = header > 0 && is_named_apart(&self.row_of_names(header - 1)[..self.end()], at);
        let look = self
            .by_text(at, header, &signs)
            .unwrap_or_else(|| self.by_values(at, header, &signs, is_apart, context));
        // Two columns of a few different values have the same ones by chance.
        let in_any_order = signs.distinct >= 8 || matches!(look, Look::Open(_));
        let weighed = self.weighed(look, &signs, self.is_shared(POINTS, at, header, in_any_order, context));
        // Times in both files may as well be the grid of functions in columns.
        let is_across = |table: &Table, header| {
            table.smoother(header, (at + 1).min(table.values.ncols())) == Some(POINTS)
        };
        let may_be_grid = || {
            signs.is_monotone
                && !is_across(self, header)
                && !matches!(context, Context::Partner(partner, other) if is_across(partner, other))
        };
        if matches!(look, Look::Open(_)) && may_be_grid() { look } else { weighed }
    }

    /// What a column's name and spelling say, if anything.
    fn by_text(&self, at: usize, header: usize, signs: &Signs) -> Option<Look> {
        if self.is_array() {
            return None;
        }
        let name = header.checked_sub(1).map(|row| self.text(row, at));
        // NO is also a gas.
        let is_announced = name.is_some_and(|name| {
            announces(&name) && (signs.is_whole() || at == 0 && !name.eq_ignore_ascii_case("no"))
        });
        let is_corner = (0..header).any(|row| {
            let grid = self.values.slice(s![row, at + 1..self.end()]);
            self.values[[row, at]].is_nan() && grid.iter().rev().take(3).all(|point| point.is_finite())
        });
        // A column without numbers may be a point that was never measured, and has only marks for gaps then.
        let texts = HashSet::<String>::from_iter(self.sample(header, at).take(if signs.length == 0 {
            SAMPLE
        } else {
            20
        }));
        let has_letters = texts.iter().any(|text| is_text(text) && text.contains(char::is_alphanumeric));
        if signs.length == 0 && (has_letters || texts.len() > 2) {
            Some(Look::Words)
        } else if is_announced
            || is_corner
            || self.has_codes(header, at) && !self.has_codes(header, self.end() - 1)
        {
            Some(Look::Clear)
        } else {
            (has_letters && self.is_words(at)).then_some(Look::Open("has more words than numbers"))
        }
    }

    pub(super) fn by_values(
        &self,
        at: usize,
        header: usize,
        signs: &Signs,
        is_named_apart: bool,
        context: Context,
    ) -> Look {
        let &Signs { length, distinct, .. } = signs;
        let are_ids = signs.is_whole() && distinct == length && length >= 5;
        if are_ids && signs.counts && (at == 0 || signs.is_round || signs.is_even) {
            Look::Clear
        } else if self.is_array() {
            Look::Data
        } else if signs.is_even && length >= 8 {
            EVEN
        } else if are_ids && at == 0 && signs.has_fractions {
            WHOLE
        } else if self.is_plain(context) {
            Look::Data
        } else if signs.is_whole() && signs.is_round && distinct > 1 && length >= 5 {
            WHOLE
        } else if distinct <= 1 || signs.is_whole() && self.is_words(at + 1) {
            Look::Level
        } else if length < 8 && !are_ids {
            Look::Data
        } else if signs.is_sorted && distinct >= 8 && (header == 0 || is_named_apart || signs.jump > 2.0)
            || at > 0 && self.rises_within(header, at)
        {
            SORTED
        } else if signs.is_whole() && signs.is_coarse && at > 0 {
            Look::Open("has only a few different values, unlike the others")
        } else if signs.excess[1] > 2.0 * APART && signs.others >= 4 || signs.jump > 2.0 && is_named_apart {
            FAR
        } else {
            Look::Data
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
        labels > 1 && width - labels <= FEW && !is_paired && self.repeats(header, labels - 2)
    }

    fn repeats(&self, header: usize, at: usize) -> bool {
        let mut seen = HashSet::new();
        !self.texts(POINTS, at).skip(header).all(|label| seen.insert(label))
    }

    /// Whether a column of labels may be a grid: dates or times, or numbers in order that are not just the rows' own.
    fn is_axis(&self, header: usize, at: usize) -> bool {
        let values = self.values.slice(s![header.., at]).to_vec();
        let is_time = |cell: String| cell.starts_with(|c: char| c.is_ascii_digit());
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
pub(super) fn is_named_apart(names: &[String], at: usize) -> bool {
    let mut stems = names.iter().skip(at).map(|name| name.replace(|c: char| !c.is_alphabetic(), ""));
    let (own, next) = (stems.next(), stems.next());
    own != next && stems.all(|stem| Some(stem) == next)
}
