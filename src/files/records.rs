//! A small table whose columns differ in kind: covariates, groups, coordinates, or cells.

use super::content::Content;
use super::sheet::number::{decimal, is_number, parse};
use super::sheet::{Row, text};
use super::{Answer, Decimal, Frame, Margin, Options, Question, Source, dates};
use crate::{Error, Result};

/// Its cells as text, column by column.
pub(super) struct Records<'a> {
    pub path: &'a Source,
    /// The frame that it is, if it is one.
    pub frame: Option<&'a Frame>,
    /// The columns that the source names.
    pub picks: Option<&'a str>,
    /// The header, if the first row has no number in it.
    pub names: Option<Vec<String>>,
    pub columns: Vec<Vec<String>>,
    /// Each row's line in the file, or its position in memory from 1.
    lines: Vec<usize>,
    decimal: Decimal,
}

impl<'a> Records<'a> {
    pub fn read(path: &'a Source, options: &Options) -> Result<Self> {
        let (content, picks) = path.open()?;
        let of_columns = |frame, names, columns: Vec<Vec<String>>| {
            let lines = (1..=columns[0].len()).collect();
            Ok(Self { path, frame, picks, names, columns, lines, decimal: Decimal::Point })
        };
        let (rows, doubt) = match content {
            Content::Frame(frame) => {
                let (names, columns) =
                    frame.columns.iter().map(|(name, own)| (name.clone(), own.texts())).unzip();
                return of_columns(Some(frame), Some(names), columns);
            }
            Content::Cells(rows) => (rows, None),
            Content::Text(ref text, _) => match text::rows(text, path, options.decimal)? {
                (rows, doubt) if rows.iter().any(|row| row.cells().any(is_number)) => (rows, doubt),
                _ => (text::names(text, path)?, None),
            },
            Content::Array(array) if (1..=2).contains(&array.ndim()) && !array.is_empty() => {
                let table = array
                    .to_shape((array.shape()[0], array.len() / array.shape()[0]))
                    .expect("as many values");
                let columns =
                    table.columns().into_iter().map(|column| column.iter().map(f64::to_string).collect());
                return of_columns(None, None, columns.collect());
            }
            Content::Array(array) => {
                return Err(Error::file(
                    path,
                    format!("the array has the shape {:?}; give a vector or a table", array.shape()),
                ));
            }
        };
        let (mark, other) = options.decimal.map_or_else(|| decimal(&rows), |stated| (stated, None));
        if let Some((line, doubt)) = doubt.or(other) {
            let answers =
                [(Decimal::Point, "the decimal mark is a point"), (Decimal::Comma, "it is a comma")];
            let answers = answers.map(|(mark, case)| (Answer::Decimal([mark; 2]), case)).into();
            return Err(Error::Questions(vec![Question {
                problem: format!("{}: in line {line}, {doubt}", path.display()),
                answers,
            }]));
        }
        let (mut lines, mut rows): (Vec<usize>, Vec<Vec<String>>) = cells(rows).into_iter().unzip();
        let is_name = |cell: &String| !is_number(cell) && dates::read(std::slice::from_ref(cell)).is_err();
        // pandas numbers the columns that have no names.
        let is_default = |row: &[String]| {
            let mut names = row.iter().skip_while(|name| name.is_empty()).enumerate();
            row.len() > 1 && names.all(|(at, name)| *name == at.to_string())
        };
        let has_header = rows.len() > 1
            && (rows[0].iter().all(is_name)
                || is_default(&rows[0])
                || options.header == Some(Margin::Lines(1)));
        let names = has_header.then(|| (lines.remove(0), rows.remove(0)).1);
        let width = rows.first().ok_or_else(|| Error::file(path, "it holds no values"))?.len();
        let columns =
            (0..width).map(|at| rows.iter_mut().map(|row| std::mem::take(&mut row[at])).collect()).collect();
        Ok(Self { path, frame: None, picks, names, columns, lines, decimal: mark })
    }

    /// Takes the header as the first row of values after all.
    pub fn unname(&mut self) {
        self.columns
            .iter_mut()
            .zip(self.names.take().unwrap_or_default())
            .for_each(|(column, cell)| column.insert(0, cell));
        self.lines.insert(0, self.lines[0] - 1);
    }

    /// A cell's value, NaN for a gap, or `None` for a word.
    pub fn value(&self, cell: &str) -> Option<f64> {
        // A workbook's numbers have a point, whatever its text has.
        parse(cell, self.decimal).or_else(|| parse(cell, Decimal::Point))
    }

    /// Keeps the rows that are marked.
    pub fn keep(&mut self, is_kept: &[bool]) {
        fn keep<T>(all: &mut Vec<T>, is_kept: &[bool]) {
            let mut marks = is_kept.iter();
            all.retain(|_| marks.next() == Some(&true));
        }
        keep(&mut self.lines, is_kept);
        self.columns.iter_mut().for_each(|column| keep(column, is_kept));
    }

    pub fn fault(&self, row: usize, problem: impl ToString) -> Error {
        let line = self.lines[row.min(self.lines.len() - 1)];
        match self.path.is_held() {
            true => Error::file(self.path, format!("position {}: {}", line - 1, problem.to_string())),
            false => Error::at_line(self.path, line, problem),
        }
    }
}

/// Each row's line and cells, without comments, titles and padding.
pub(super) fn cells(mut rows: Vec<Row>) -> Vec<(usize, Vec<String>)> {
    rows.iter_mut().for_each(|row| row.parse(Decimal::Point, 0));
    rows.retain(|row| !row.filled.is_empty() && !row.is_prose() && !row.cell(0).starts_with("sep="));
    let start = rows.iter().map(|row| row.filled.start).min().unwrap_or(0);
    let end = rows.iter().rev().take(rows.len().div_ceil(2)).map(|row| row.filled.end).max().unwrap_or(0);
    let is_title = |row: &&Row| row.filled.end + 1 < end || row.filled.len() == 1 && row.filled.end < end;
    let cells = |row: &Row| {
        (row.line, row.cells().chain(std::iter::repeat("")).take(end).skip(start).map(String::from).collect())
    };
    rows.iter().skip_while(is_title).map(cells).collect()
}
