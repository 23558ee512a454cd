//! A rectangle of cells, and which of them are data.

mod body;
mod ends;
mod header;
mod held;
mod labels;
mod margins;
mod pattern;
mod signs;

pub(super) use margins::{Context, Span, announces, names_time};
pub(super) use signs::{is_count, is_monotone, smoother};

use super::Frame;
use super::sheet::Row;
use crate::{Error, Result};
use ndarray::{Array2, Axis};
use std::path::Path;

/// The axis that counts the functions, and that of their points.
pub(super) const FUNCTIONS: Axis = Axis(0);
pub(super) const POINTS: Axis = Axis(1);

/// One function a row, with any header above and any labels to the left.
#[derive(Default)]
pub(super) struct Table<'a> {
    /// NaN for gaps and for words.
    pub values: Array2<f64>,
    /// For each axis, how many lines at its start are words.
    words: [usize; 2],
    /// The columns at the end that are not data.
    trailing: usize,
    /// For each row of nothing but separators, the number of rows above it.
    pub empty: Vec<usize>,
    /// What was left out, or might have been expected to be.
    pub remarks: Vec<String>,
    /// The file's rows, for their text. An array has none.
    rows: Vec<Row<'a>>,
    /// A frame has its text itself.
    frame: Option<&'a Frame>,
    /// Whether it was given in memory, so that all of it is meant as it stands.
    pub is_held: bool,
    /// The empty columns to the left of the table.
    indent: usize,
    /// Whether its rows are the file's columns.
    is_turned: bool,
}

impl Table<'_> {
    pub fn of_array(values: Array2<f64>) -> Self {
        Self { values, ..Self::default() }
    }

    pub fn is_array(&self) -> bool {
        self.rows.is_empty() && self.frame.is_none()
    }

    /// The table whose functions are the columns of this one.
    pub fn turned(mut self) -> Self {
        let inner = self.empty.drain(..).filter(|&above| above < self.values.nrows()).count();
        self.remarks.extend((inner > 0).then(|| format!("empty rows skipped: {inner}")));
        self.words.reverse();
        Self { values: self.values.reversed_axes(), is_turned: true, ..self }
    }

    /// Past the last point that may be data.
    pub fn end(&self) -> usize {
        self.values.ncols() - self.trailing
    }

    /// The axis that counts the file's columns.
    pub fn columns(&self) -> Axis {
        if self.is_turned { FUNCTIONS } else { POINTS }
    }

    /// What the file calls a line along this axis.
    pub fn kind(&self, axis: Axis) -> &'static str {
        if axis == self.columns() { "column" } else { "row" }
    }

    /// A line in words, as in "line 3" or "column 1".
    pub fn place(&self, axis: Axis, index: usize) -> String {
        match self.rows.get(index).filter(|_| axis != self.columns()) {
            _ if self.frame.is_some() && axis == FUNCTIONS => format!("position {}", index.saturating_sub(1)),
            _ if let Some(frame) = self.frame => match &*frame.columns[index].0 {
                "" => "the index".into(),
                name => format!("the column `{name}`"),
            },
            Some(row) => format!("line {}", row.line),
            None => format!("{} {}", self.kind(axis), self.indent + index + 1),
        }
    }

    /// The cells of a line, as they were typed.
    pub fn texts(&self, axis: Axis, index: usize) -> Box<dyn Iterator<Item = String> + '_> {
        if self.is_array() {
            Box::new(self.values.index_axis(axis, index).into_iter().map(f64::to_string))
        } else if let Some(frame) = self.frame {
            let text =
                move |at| if axis == FUNCTIONS { frame.text(index, at) } else { frame.text(at, index) };
            Box::new((0..self.values.len_of(Axis(1 - axis.0))).map(text))
        } else if axis == self.columns() {
            Box::new(self.rows.iter().map(move |row| row.cell(self.indent + index).into()))
        } else {
            let cells = self.rows[index].cells().skip(self.indent).chain(std::iter::repeat(""));
            Box::new(cells.take(self.values.len_of(self.columns())).map(String::from))
        }
    }

    pub fn text(&self, function: usize, point: usize) -> String {
        if let Some(frame) = self.frame {
            return frame.text(function, point);
        }
        let (row, column) = if self.is_turned { (point, function) } else { (function, point) };
        let text = self.rows.get(row).map(|row| row.cell(self.indent + column).into());
        text.unwrap_or_else(|| self.values[[function, point]].to_string())
    }

    /// Refuses words and infinities in the functions and points that are kept.
    pub fn check(&self, path: &Path, mut kept: [&[usize]; 2]) -> Result<()> {
        const GAP: &str = "leave a missing value empty, or write NA";
        const WORDS: &str = "move this column to the front if it holds labels, or pick the columns of \
                             data by name, as in FILE:FIRST..LAST";
        if let Some(frame) = self.frame {
            return frame.check(path, kept);
        }
        let values = if self.is_turned { self.values.t() } else { self.values.view() };
        if self.is_turned {
            kept.reverse();
        }
        let mut is_kept = vec![false; values.ncols()];
        kept[1].iter().for_each(|&column| is_kept[column] = true);
        for (row, values) in kept[0].iter().filter_map(|&at| Some((self.rows.get(at)?, values.row(at)))) {
            let fault = |problem| Err(Error::at_line(path, row.line, problem));
            if let Some(&column) =
                row.words.iter().find(|&&column| is_kept.get(column - self.indent) == Some(&true))
            {
                let cell = row.cell(column);
                let remedy = match cell.contains(char::is_numeric) {
                    _ if !self.is_turned && self.is_words(column - self.indent) => WORDS,
                    true => "write it plainly, as -1.5 or 2e-3",
                    false => GAP,
                };
                return fault(format!("`{cell}` in column {} is not a number; {remedy}", column + 1));
            }
            if let Some(column) = kept[1].iter().find(|&&column| values[column].is_infinite()) {
                return fault(format!("column {} is infinite; {GAP}", self.indent + column + 1));
            }
        }
        Ok(())
    }

    /// Whether most functions have a word at this point.
    pub fn is_words(&self, point: usize) -> bool {
        let has_word = |row: &&Row| row.words.binary_search(&(self.indent + point)).is_ok();
        let functions = self.values.nrows() - self.words[0];
        match self.is_turned {
            _ if let Some(frame) = self.frame => frame.is_words(point),
            // A thousand rows are enough to tell.
            false => {
                2 * self.rows.iter().rev().take(functions.min(1000)).filter(has_word).count()
                    > functions.min(1000)
            }
            true => self.rows.get(point).is_some_and(|row| 2 * row.words.len() > functions + self.words[0]),
        }
    }
}
