//! From rows to a table: comments, titles and padding are left out.

use super::Table;
use super::pattern::Pattern;
use crate::files::Decimal;
use crate::files::sheet::Row;
use crate::limits::check_memory;
use crate::{Error, Result};
use ndarray::Array2;
use rayon::prelude::*;
use std::path::Path;

impl<'a> Table<'a> {
    /// `points` is the number that each function should have, if that is known.
    pub fn of_rows(
        mut rows: Vec<Row<'a>>,
        decimal: Decimal,
        points: Option<usize>,
        path: &Path,
    ) -> Result<Self> {
        let guess = rows.iter().rev().take(12).map(|row| row.cells().count()).max().unwrap_or(0);
        check_memory(&format!("reading {}", path.display()), (16 * guess + 16) as f64 * rows.len() as f64)?;
        rows.par_iter_mut().for_each(|row| row.parse(decimal, guess));
        let pattern = Pattern::of(&rows).ok_or_else(|| Error::file(path, no_numbers(&rows)))?;
        let (width, remarks) = (pattern.width, pattern.drop_comments(&mut rows));
        let header = pattern.take_header(&mut rows, decimal);
        // A blank line has the cells of a table of one column, and of no other.
        rows.retain(|row| !row.filled.is_empty() || row.values.len() > 1 || width == 1);
        // An instrument may sign off, as with [End].
        rows.pop_if(|row| {
            row.values.len() < width
                && row.filled.len() == 1
                && !row.cell(0).contains(char::is_numeric)
                && !row.words.is_empty()
        });
        let is_ragged = |row: &&Row| {
            !row.filled.is_empty()
                && row.values.len() != width
                && (row.values.len() < width || row.filled.end > width)
        };
        if let Some(row) = rows.iter().find(is_ragged) {
            let found = match row.values.len() {
                1 => format!("only `{}`", shortened(row.cell(0))),
                count => format!("{count} fields"),
            };
            let problem = format!(
                "it has {found}, but most lines have {width} fields; each line must hold one whole function"
            );
            return Err(Error::at_line(path, row.line, problem));
        }
        let (words, mut empty) = (header.len(), Vec::new());
        let mut kept = header;
        kept.reserve(rows.len());
        rows.into_iter()
            .for_each(|row| if row.filled.is_empty() { empty.push(kept.len()) } else { kept.push(row) });
        if kept.len() == words {
            return Err(Error::file(path, "the file holds no rows of numbers"));
        }

        // Columns that are empty throughout are padding, unless the header names them or a model needs them.
        let indent = kept.iter().map(|row| row.filled.start).min().unwrap_or(0);
        let end = kept.iter().map(|row| row.filled.end.min(width)).max().unwrap_or(width);
        let is_whole = words == 0 && points == Some(width - usize::from(pattern.words[0]));
        let (indent, end) = if is_whole { (0, width) } else { (indent, end) };
        let mut values = Array2::from_elem((kept.len(), end - indent), f64::NAN);
        values.outer_iter_mut().into_par_iter().zip(&mut kept).for_each(|(mut values, row)| {
            values
                .iter_mut()
                .zip(std::mem::take(&mut row.values).into_iter().skip(indent))
                .for_each(|(to, from)| *to = from);
            row.words.retain(|column| (indent..end).contains(column));
        });
        let side = usize::from(pattern.words[indent] && end > indent + 1);
        Ok(Self { values, words: [words, side], empty, remarks, rows: kept, indent, ..Self::default() })
    }
}

/// Why a file has no numbers.
fn no_numbers(rows: &[Row]) -> String {
    let has_digit = |cell: &&str| cell.contains(|c: char| c.is_ascii_digit());
    match rows.iter().skip(1).rev().find_map(|row| row.cells().filter(has_digit).last()) {
        Some(cell) => format!("the file holds no numbers; its cells are like `{}`", shortened(cell)),
        None => "the file holds no numbers".into(),
    }
}

fn shortened(cell: &str) -> &str {
    &cell[..cell.floor_char_boundary(60)]
}
