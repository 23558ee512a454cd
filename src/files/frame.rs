//! A table in memory. Unlike a file, it says for itself what its header and its labels are.

use super::Decimal;
use super::sheet::number::parse;

/// The cells of one column. A missing one is NaN, or empty.
#[derive(Debug, Clone)]
pub enum Column {
    /// Numbers.
    Numbers(Vec<f64>),
    /// Text, which is read as in a file: it may spell numbers or dates.
    Text(Vec<String>),
    /// The levels of a factor, even if they spell numbers.
    Levels(Vec<String>),
}

impl Column {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Numbers(numbers) => numbers.len(),
            Self::Text(cells) | Self::Levels(cells) => cells.len(),
        }
    }

    pub(super) fn text(&self, row: usize) -> String {
        match self {
            Self::Numbers(numbers) if numbers[row].is_nan() => String::new(),
            Self::Numbers(numbers) => numbers[row].to_string(),
            Self::Text(cells) | Self::Levels(cells) => cells[row].clone(),
        }
    }

    pub(super) fn texts(&self) -> Vec<String> {
        (0..self.len()).map(|row| self.text(row)).collect()
    }

    /// A cell's value, NaN for a gap, or `None` for a word.
    pub(super) fn value(&self, row: usize) -> Option<f64> {
        match self {
            Self::Numbers(numbers) => Some(numbers[row]),
            Self::Text(cells) | Self::Levels(cells) => parse(&cells[row], Decimal::Point),
        }
    }
}

/// Named columns of one length, as in a data frame. [`Source::frame`](super::Source::frame) lets it stand for a file.
#[derive(Debug, Clone)]
pub struct Frame {
    /// Each column's name, which may be empty, and its cells.
    pub columns: Vec<(String, Column)>,
    /// How many of the first columns label the rows.
    pub labels: usize,
}

impl Frame {
    pub(super) fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, column)| column.len())
    }

    /// Why it is no table with values, if it is none.
    pub(super) fn fault(&self) -> Option<String> {
        let (rows, width) = (self.rows(), self.columns.len().saturating_sub(self.labels));
        match self.columns.iter().find(|(_, column)| column.len() != rows) {
            Some((name, column)) => {
                Some(format!("the column `{name}` has {} rows, and the first has {rows}", column.len()))
            }
            None => (rows * width == 0)
                .then(|| format!("it has {rows} rows of {width} columns, so it holds no values")),
        }
    }

    /// A cell as text. The header is line 0.
    pub(super) fn text(&self, line: usize, column: usize) -> String {
        let (name, cells) = &self.columns[column];
        line.checked_sub(1).map_or_else(|| name.clone(), |row| cells.text(row))
    }
}
