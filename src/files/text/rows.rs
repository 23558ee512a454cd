//! From lines to a rectangle of numbers, with any text above it and to its left.

use super::fields::{Line, delimiter, lines, split};
use super::number::parse;
use crate::files::Decimal;
use crate::{Error, Result};
use ndarray::Array2;
use std::collections::BTreeMap;
use std::path::Path;

/// The numbers of a file, and the names along two of their sides.
pub(super) struct Sheet {
    pub values: Array2<f64>,
    /// A name for each column.
    pub top: Option<Vec<String>>,
    /// A name for each row.
    pub side: Option<Vec<String>>,
    /// Whether the first value stands for text, as the corner of a numeric header may.
    pub named_corner: bool,
    /// The line of the first row.
    pub line: usize,
    /// For each row of nothing but separators, the number of rows above it.
    pub empty: Vec<usize>,
}

impl Sheet {
    pub fn transposed(self) -> Self {
        Self {
            values: self.values.reversed_axes(),
            top: self.side,
            side: self.top,
            empty: Vec::new(),
            ..self
        }
    }
}

struct Row {
    line: usize,
    /// NaN for gaps and for text.
    values: Vec<f64>,
    /// The fields that are text, with their columns.
    texts: Vec<(usize, String)>,
    /// The first field that is not empty, as it was written.
    first: String,
    /// From the first to past the last field that is not empty.
    filled: std::ops::Range<usize>,
    /// A number with a comma in it.
    comma: Option<String>,
}

impl Row {
    fn new(line: usize, fields: &[&str], decimal: Decimal) -> Option<Self> {
        let filled = fields.iter().position(|field| !field.is_empty())?
            ..fields.iter().rposition(|field| !field.is_empty())? + 1;
        let mut texts = Vec::new();
        let value = |(column, field): (usize, &&str)| {
            parse(field, decimal).unwrap_or_else(|| {
                texts.push((column, field.to_string()));
                f64::NAN
            })
        };
        let values = fields.iter().enumerate().map(value).collect();
        let comma = fields.iter().find(|field| {
            field.as_bytes().contains(&b',')
                && parse(field, Decimal::Comma).or(parse(field, Decimal::Point)).is_some()
        });
        Some(Self {
            line,
            values,
            texts,
            first: fields[filled.start].into(),
            filled,
            comma: comma.map(ToString::to_string),
        })
    }

    fn numbers(&self) -> usize {
        self.values.iter().filter(|value| !value.is_nan()).count()
    }

    fn name(&self, column: usize) -> String {
        match self.texts.binary_search_by_key(&column, |(column, _)| *column) {
            Ok(at) => self.texts[at].1.clone(),
            Err(_) => self
                .values
                .get(column)
                .filter(|value| !value.is_nan())
                .map(f64::to_string)
                .unwrap_or_default(),
        }
    }
}

/// The rows, under the decimal mark that reads more of them as numbers.
fn rows(lines: &[Line], path: &Path, stated: Option<Decimal>) -> Result<Vec<Row>> {
    let read = |delimiter, decimal| {
        split(lines, delimiter, |line, fields| Row::new(line, fields, decimal))
            .into_iter()
            .flatten()
            .collect::<Vec<Row>>()
    };
    let ambiguous = |line, text: &str, readings: &str| {
        Error::at_line(
            path,
            line,
            format!("`{text}` may be {readings}; say which with --decimal point or --decimal comma"),
        )
    };
    let mut delimiter = delimiter(lines);
    // One column with decimal commas looks like two columns of whole numbers.
    let whole = |text: &str| !text.is_empty() && text.bytes().all(|digit| digit.is_ascii_digit());
    let halved = |(_, line): &Line| {
        line.trim().trim_start_matches('-').split_once(',').is_some_and(|(a, b)| whole(a) && whole(b))
    };
    if delimiter == b','
        && stated != Some(Decimal::Point)
        && lines.len() > 2
        && lines[1..].iter().all(halved)
        && (halved(&lines[0]) || !lines[0].1.contains(','))
    {
        if stated.is_none()
            && !lines[1..].iter().any(|(_, line)| line.contains(",0") && !line.trim().ends_with(",0"))
        {
            return Err(ambiguous(
                lines[1].0,
                lines[1].1.trim(),
                "two whole numbers, or one with a decimal comma",
            ));
        }
        delimiter = b';';
    }
    let rows = read(delimiter, stated.unwrap_or(Decimal::Point));
    let Some((line, example)) =
        rows.iter().rev().find_map(|row| Some((row.line, row.comma.clone()?))).filter(|_| stated.is_none())
    else {
        return Ok(rows);
    };
    let others = read(delimiter, Decimal::Comma);
    let texts = |rows: &[Row]| rows.iter().map(|row| row.texts.len()).sum::<usize>();
    match texts(&rows).cmp(&texts(&others)) {
        std::cmp::Ordering::Less => Ok(rows),
        std::cmp::Ordering::Greater => Ok(others),
        std::cmp::Ordering::Equal => {
            Err(ambiguous(line, &example, "a decimal fraction, or grouped in thousands"))
        }
    }
}

pub(super) fn sheet(text: &str, path: &Path, decimal: Option<Decimal>) -> Result<Sheet> {
    let lines = lines(text, path)?;
    let mut rows = rows(&lines, path, decimal)?;
    let mut widths = BTreeMap::new();
    rows.iter()
        .filter(|row| row.numbers() > 0)
        .for_each(|row| *widths.entry(row.values.len()).or_insert(0) += 1);
    let width = widths
        .into_iter()
        .max_by_key(|(_, count)| *count)
        .ok_or_else(|| Error::file(path, "the file holds no numbers"))?
        .0;

    // Titles and headers are mostly words. A row of numbers with one word in it is a mistake, and is reported below.
    let is_heading = |row: &Row| {
        let beyond_first = row.texts.iter().filter(|(column, _)| *column > row.filled.start).count();
        let short =
            row.filled.len() == 1 || row.values.len() != width && row.numbers() < width.div_ceil(2).max(2);
        !row.texts.is_empty() && (short || beyond_first > 0 && row.texts.len() >= row.numbers())
    };
    let headings: Vec<Row> = rows.drain(..rows.iter().take_while(|row| is_heading(row)).count()).collect();
    let first = rows.first().ok_or_else(|| Error::file(path, "the file holds no rows of numbers"))?;
    if let Some(row) = rows
        .iter()
        .find(|row| row.values.len() != width && (row.values.len() < width || row.filled.end > width))
    {
        let problem = format!(
            "it has {} fields, but most lines have {width}; each line must hold one whole function",
            row.values.len()
        );
        return Err(Error::at_line(path, row.line, problem));
    }
    let mut header = headings
        .iter()
        .max_by_key(|row| row.filled.len())
        .filter(|row| row.filled.len() + 1 >= width || row.filled.len() > 2);
    // Columns that are empty throughout are margins, unless the header names them.
    let start = rows.iter().map(|row| row.filled.start).min().unwrap_or(0);
    let end = rows
        .iter()
        .map(|row| row.filled.end)
        .chain(header.map(|row| row.filled.end).filter(|&end| end <= width))
        .max()
        .unwrap_or(width);
    header = header.filter(|row| (end.saturating_sub(1)..=end).contains(&row.filled.end));
    // R leaves out the name above its row names.
    let mut top: Option<Vec<String>> = header.map(|row| {
        (start..end)
            .map(|column| {
                (column + row.filled.end).checked_sub(end).map_or(String::new(), |column| row.name(column))
            })
            .collect()
    });

    let is_named = |row: &Row| row.texts.first().is_some_and(|(column, _)| *column == start);
    let named = rows.iter().filter(|row| is_named(row)).count();
    let has_side = end - start > 1
        && (2 * named > rows.len() || named > 0 && top.as_ref().is_some_and(|names| names[0].is_empty()));
    let is_word = !first.first.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
    let named_corner =
        top.is_none() && is_named(first) && is_word && rows.len() > 1 && end - start > 1 && !has_side;
    for (index, row) in rows.iter().enumerate() {
        let excused = usize::from(is_named(row) && (has_side || named_corner && index == 0));
        if let Some((column, text)) = row.texts.get(excused) {
            let remedy = match rows.iter().all(|row| row.texts.iter().any(|(other, _)| other == column)) {
                true => "only the first column may hold labels, so move this one there or remove it",
                false => "leave a missing value empty, or write NA",
            };
            return Err(Error::at_line(
                path,
                row.line,
                format!("`{text}` in column {} is not a number; {remedy}", column + 1),
            ));
        }
        if let Some(column) = row.values.iter().position(|value| value.is_infinite()) {
            return Err(Error::at_line(
                path,
                row.line,
                format!("column {} is infinite; leave a missing value empty, or write NA", column + 1),
            ));
        }
    }
    let side = has_side.then(|| {
        rows.iter()
            .map(|row| if row.filled.start == start { row.first.clone() } else { String::new() })
            .collect()
    });
    let start = start + usize::from(has_side);
    top.iter_mut().for_each(|names| drop(names.drain(..usize::from(has_side))));
    let below_headings =
        lines.iter().filter(|(line, _)| headings.last().is_none_or(|heading| heading.line < *line));
    let empty = below_headings
        .filter_map(|(line, _)| rows.binary_search_by_key(line, |row| row.line).err())
        .collect();
    let (line, shape) = (first.line, (rows.len(), end - start));
    let mut values = Vec::with_capacity(shape.0 * shape.1);
    rows.into_iter().for_each(|row| values.extend(&row.values[start..end]));
    Ok(Sheet {
        values: Array2::from_shape_vec(shape, values).expect("equal rows"),
        top,
        side,
        named_corner,
        line,
        empty,
    })
}
