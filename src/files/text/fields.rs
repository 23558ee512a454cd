//! From text to lines, and from lines to fields.

use super::number::parse;
use crate::files::Decimal;
use crate::{Error, Result};
use rayon::prelude::*;
use std::path::Path;

/// A blank stands for any run of white space.
const DELIMITERS: [u8; 5] = [b',', b';', b'\t', b'|', b' '];

/// These begin like a comment, but are a row's first value.
const SPREADSHEET_ERRORS: [&str; 7] = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"];

/// A line that is neither empty nor a comment, with its number from 1.
pub(super) type Line<'a> = (usize, &'a str);

pub(super) fn lines<'a>(text: &'a str, path: &Path) -> Result<Vec<Line<'a>>> {
    if text.contains('\0') {
        return Err(Error::file(
            path,
            "this is not a text file; save it as CSV in UTF-8, or as .npy, .npz or .mat",
        ));
    }
    let ending = if text.contains('\n') { '\n' } else { '\r' };
    let (mut lines, mut offset, mut open) = (Vec::new(), 0, None);
    for (index, piece) in text.split_inclusive(ending).enumerate() {
        let trimmed = piece.trim();
        let comment = (trimmed.starts_with(['#', '%']) || trimmed.starts_with("//"))
            && !SPREADSHEET_ERRORS.iter().any(|error| trimmed.starts_with(error));
        let (number, start) = open.unwrap_or((index + 1, offset));
        offset += piece.len();
        if open.is_none() && (trimmed.is_empty() || comment) {
            continue;
        }
        // A quoted field may run over several lines.
        let line = text[start..offset].trim_end_matches(['\r', '\n']);
        let opens = piece.contains('"') && piece.matches('"').count() % 2 == 1;
        let starts_field =
            || piece.rfind('"').is_some_and(|at| at == 0 || DELIMITERS.contains(&piece.as_bytes()[at - 1]));
        open = (if open.is_some() { !opens } else { opens && starts_field() }).then_some((number, start));
        if open.is_none() {
            lines.push((
                number,
                if line.contains('"') { line } else { line.split_once(" # ").map_or(line, |(data, _)| data) },
            ));
        }
    }
    match open {
        Some((number, _)) => Err(Error::at_line(path, number, "a quotation mark is never closed")),
        None => Ok(lines),
    }
}

/// Applies `read` to each line's trimmed fields.
pub(super) fn split<T: Send>(
    lines: &[Line],
    delimiter: u8,
    read: impl Fn(usize, &[&str]) -> T + Sync,
) -> Vec<T> {
    let chunk = |lines: &[Line]| {
        // One reader takes all the lines that have quotes, since a reader is slow to build.
        let unindent = |line: &'_ str| {
            if delimiter == b'\t' {
                line.to_owned()
            } else {
                line.replace('\t', " ").replace(", \"", ",\"").trim().to_owned()
            }
        };
        let quoted: String = lines
            .iter()
            .filter(|(_, line)| line.contains('"'))
            .map(|(_, line)| unindent(line) + "\n")
            .collect();
        let reader = || {
            csv::ReaderBuilder::new()
                .delimiter(delimiter)
                .has_headers(false)
                .flexible(true)
                .from_reader(quoted.as_bytes())
        };
        let mut records = (!quoted.is_empty()).then(|| reader().into_records()).into_iter().flatten();
        let row = |&(number, line): &Line| {
            let record = line.contains('"').then(|| records.next().and_then(Result::ok).unwrap_or_default());
            let fields: Vec<&str> = match (&record, delimiter) {
                (Some(record), b' ') => {
                    record.iter().filter(|field| !field.is_empty()).map(str::trim).collect()
                }
                (Some(record), _) => record.iter().map(str::trim).collect(),
                (None, b' ') => line.split_ascii_whitespace().collect(),
                (None, _) => line.split(delimiter as char).map(str::trim).collect(),
            };
            read(number, &fields)
        };
        lines.iter().map(row).collect::<Vec<T>>()
    };
    lines.par_chunks(256).flat_map_iter(chunk).collect()
}

/// The delimiter under which the last lines are most nearly all numbers. Of two, the one that finds more fields.
pub(super) fn delimiter(lines: &[Line]) -> u8 {
    let sample: Vec<Line> = lines
        .iter()
        .rev()
        .take(12)
        .map(|&(number, line)| (number, &line[..line.floor_char_boundary(4000)]))
        .collect();
    let score = |delimiter: &u8| {
        let is_number =
            |field: &&&str| parse(field, Decimal::Point).or(parse(field, Decimal::Comma)).is_some();
        let counts =
            split(&sample, *delimiter, |_, fields| (fields.iter().filter(is_number).count(), fields.len()));
        let share = counts.iter().map(|&(numbers, all)| 1000 * numbers / all.max(1)).sum::<usize>();
        (share, counts.iter().map(|(numbers, _)| numbers).sum::<usize>())
    };
    DELIMITERS.into_iter().rev().max_by_key(score).expect("several delimiters")
}

/// Each line's fields that are not empty, as text. Blanks do not divide fields here.
pub(in crate::files) fn records(text: &str, path: &Path) -> Result<Vec<Vec<String>>> {
    let lines = lines(text, path)?;
    let on_lines =
        |delimiter: &u8| lines.iter().filter(|(_, line)| line.contains(*delimiter as char)).count();
    let delimiter = DELIMITERS[..3].iter().copied().rev().max_by_key(on_lines).expect("several delimiters");
    let records = split(&lines, delimiter, |_, fields| {
        fields.iter().filter(|field| !field.is_empty()).map(|&field| field.into()).collect::<Vec<String>>()
    });
    Ok(records.into_iter().filter(|record| !record.is_empty()).collect())
}
