//! Rows of cells, from text or from a workbook. Each cell keeps its text beside its value.

pub(super) mod number;
pub(super) mod text;
#[cfg(feature = "excel")]
pub(super) mod workbook;

use super::Decimal;
use std::borrow::Cow;
use std::ops::Range;

/// Divides cells that may hold any separator. Text never has it.
const JOINT: char = '\0';

/// A line at which the decimal mark is in doubt, and why.
pub(super) type Doubt = Option<(usize, String)>;

#[derive(Clone, Default)]
pub(super) struct Row<'a> {
    /// The line in the file, or the row in the workbook, from 1.
    pub line: usize,
    text: Cow<'a, str>,
    /// A blank stands for any run of blanks.
    separator: char,
    /// Whether it begins as a comment does.
    pub is_marked: bool,
    /// The cells that a workbook holds as numbers, whatever the decimal mark of those that it holds as text.
    typed: Vec<bool>,
    /// A value for each cell, once it is parsed. Gaps and words are NaN.
    pub values: Vec<f64>,
    /// The columns that hold words.
    pub words: Vec<usize>,
    /// From the first to past the last cell that is not empty.
    pub filled: Range<usize>,
}

impl Row<'_> {
    /// The cells as they were typed, without the blanks around them.
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        let is_run = self.separator == ' ';
        self.text.split(self.separator).filter(move |cell| !(is_run && cell.is_empty())).map(str::trim)
    }

    pub fn cell(&self, column: usize) -> &str {
        self.cells().nth(column).unwrap_or_default()
    }

    /// The first cell without its mark.
    pub fn unmarked(&self) -> &str {
        self.cell(self.filled.start).trim_start_matches(['#', '%', '/'])
    }

    /// Whether it begins with a mark that is not a spreadsheet's error.
    pub fn may_be_comment(&self) -> bool {
        self.is_marked && self.words.first() == Some(&self.filled.start)
    }

    /// Whether it is set off as prose is: by a mark and a blank.
    pub fn is_prose(&self) -> bool {
        let is_bare = || self.unmarked().is_empty() && (self.separator == ' ' || self.filled.len() == 1);
        self.is_marked && (self.unmarked().starts_with(char::is_whitespace) || is_bare())
    }

    /// The cells whose value depends on the decimal mark.
    fn punctuated(&self) -> impl Iterator<Item = &str> {
        let has_mark = self.text.contains('.') || self.separator != ',' && self.text.contains(',');
        let cells = self.cells().take(if has_mark { usize::MAX } else { 0 }).enumerate();
        cells.filter(|(at, cell)| !self.is_typed(*at) && cell.contains(['.', ','])).map(|(_, cell)| cell)
    }

    fn is_typed(&self, column: usize) -> bool {
        self.typed.get(column) == Some(&true)
    }

    /// Gives the cells their values. `width` is a guess at their number.
    pub fn parse(&mut self, decimal: Decimal, width: usize) {
        let (mut values, mut words, mut filled) = (Vec::with_capacity(width), Vec::new(), 0..0);
        for (column, cell) in self.cells().enumerate() {
            let value = number::parse(cell, if self.is_typed(column) { Decimal::Point } else { decimal });
            values.push(value.unwrap_or(f64::NAN));
            words.extend(value.is_none().then_some(column));
            if !cell.is_empty() {
                filled = if filled.is_empty() { column } else { filled.start }..column + 1;
            }
        }
        (self.values, self.words, self.filled) = (values, words, filled);
    }

    pub fn numbers(&self) -> usize {
        self.values.iter().filter(|value| !value.is_nan()).count()
    }

    /// The same row with an empty cell in front.
    pub fn indented(&self, decimal: Decimal) -> Self {
        let text = self.cells().flat_map(|cell| std::iter::once(JOINT).chain(cell.chars())).collect();
        let mut row = Self { line: self.line, text, separator: JOINT, ..Self::default() };
        row.parse(decimal, 0);
        row
    }
}
