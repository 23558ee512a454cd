//! From text to rows: its lines, their separator, and quotes.

use super::number::{is_number, parse};
use super::{Doubt, JOINT, Row};
use crate::files::Decimal;
use crate::{Error, Result};
use csv_core::{ReadFieldResult, Reader, ReaderBuilder};
use rayon::prelude::*;
use std::borrow::Cow;
use std::path::Path;

/// Those that are rarest within a cell come first. Blanks divide cells only where none of these does.
const SEPARATORS: [char; 4] = ['\t', ';', '|', ','];

/// A line's number from 1, and its text.
type Line<'a> = (usize, &'a str);

/// The rows of a table of numbers.
pub(in crate::files) fn rows<'a>(
    text: &'a str,
    path: &Path,
    decimal: Option<Decimal>,
) -> Result<(Vec<Row<'a>>, Doubt)> {
    let mut lines = lines(text, path)?;
    let separator = separator(&lines);
    lines.par_iter_mut().with_min_len(256).for_each(|(_, line)| *line = uncommented(line, separator));
    let (separator, doubt) = one_column(&lines, separator, decimal);
    Ok((split(&lines, separator), doubt))
}

/// The rows of a table of names, which may have blanks in them.
pub(in crate::files) fn names<'a>(text: &'a str, path: &Path) -> Result<Vec<Row<'a>>> {
    let lines = lines(text, path)?;
    let sample = sample(&lines, |line| !line.trim().is_empty());
    let divides = |&separator: &char| {
        2 * split(&sample, separator).iter().filter(|row| row.cells().count() > 1).count() > sample.len()
    };
    Ok(split(&lines, SEPARATORS.into_iter().find(divides).unwrap_or('\t')))
}

pub(super) fn is_marked(line: &str) -> bool {
    ["#", "%", "//"].iter().any(|mark| line.trim_start().starts_with(mark))
}

/// The lines, under any line ends. A quoted cell may run over several.
fn lines<'a>(text: &'a str, path: &Path) -> Result<Vec<Line<'a>>> {
    if let Some(at) = text.find(JOINT) {
        let problem = "it has a NUL byte, so this is not a text file, nor in any other format that is read; save it as CSV \
                       in UTF-8, a workbook, .npy, .mat or HDF5";
        return Err(Error::at_line(path, text[..at].matches('\n').count() + 1, problem));
    }
    let pieces = text.split_terminator('\n').flat_map(|piece| piece.trim_end_matches('\r').split('\r'));
    let offset = |piece: &str| piece.as_ptr().addr() - text.as_ptr().addr();
    let (mut lines, mut open) = (Vec::new(), None);
    for (index, piece) in pieces.enumerate() {
        let (number, start) = open.unwrap_or((index + 1, offset(piece)));
        let is_odd = piece.contains('"') && piece.matches('"').count() % 2 == 1;
        // A mark for inches opens nothing, and nor does one in a comment.
        let opens = || {
            let unpaired = piece.match_indices('"').step_by(2).map(|(at, _)| &piece[..at]).last();
            let before = unpaired.and_then(|before| before.chars().next_back());
            !is_marked(piece) && before.is_none_or(|c| " \"".contains(c) || SEPARATORS.contains(&c))
        };
        open = (if open.is_some() { !is_odd } else { is_odd && opens() }).then_some((number, start));
        if open.is_none() {
            lines.push((number, &text[start..offset(piece) + piece.len()]));
        }
    }
    match open {
        Some((number, _)) => Err(Error::at_line(path, number, "a quotation mark is never closed")),
        None => Ok(lines),
    }
}

/// The last few lines that pass the test, cut short. Titles stand at the top, and comments count only if little else does.
fn sample<'a>(lines: &[Line<'a>], test: impl Fn(&str) -> bool) -> Vec<Line<'a>> {
    let last = |with_marked: bool| {
        let passed = lines.iter().rev().filter(|(_, line)| test(line) && (with_marked || !is_marked(line)));
        Vec::from_iter(
            passed.take(12).map(|&(number, line)| (number, &line[..line.floor_char_boundary(4000)])),
        )
    };
    Some(last(false)).filter(|sample| sample.len() > 1).unwrap_or_else(|| last(true))
}

/// The first separator that divides most lines soundly: into cells that hold a number, and no numbers run together.
fn separator(lines: &[Line]) -> char {
    let sample = sample(lines, |line| line.contains(|c: char| c.is_ascii_digit()));
    let is_run = |cell: &str| {
        let mut pieces =
            cell.split(|c| c == ' ' || SEPARATORS.contains(&c)).filter(|piece| !piece.is_empty());
        !cell.is_empty() && !is_number(cell) && pieces.all(is_number)
    };
    let tally = |separator: char| {
        let rows = split(&sample, separator);
        let numbers = |row: &Row| row.cells().filter(|cell| is_number(cell)).count();
        let is_sound = |row: &Row| {
            // A label may be 2019 3, unless the comma after it may be a decimal one.
            let is_label = !row.cell(0).contains('.') && (separator != ',' || row.cells().count() > 2);
            row.cells().count() > 1 && numbers(row) > 0 && !row.cells().skip(is_label.into()).any(is_run)
        };
        // In a short file, titles may outnumber the rows, but the last line is a row.
        let is_sound = 2 * rows.iter().filter(|row| is_sound(row)).count() > rows.len()
            || rows.len() < 6 && rows.first().is_some_and(is_sound);
        (is_sound, rows.iter().map(numbers).sum::<usize>(), separator)
    };
    let tallies = SEPARATORS.map(tally);
    let richest = || tallies.into_iter().chain([tally(' ')]).rev().max_by_key(|&(_, numbers, _)| numbers);
    tallies.into_iter().find(|&(is_sound, ..)| is_sound).or_else(richest).expect("several separators").2
}

/// One column of 1,5 or of 1 234 looks like two. It is one if only that explains a leading zero or a short line.
fn one_column(lines: &[Line], separator: char, stated: Option<Decimal>) -> (char, Doubt) {
    if !matches!(separator, ',' | ' ') {
        return (separator, None);
    }
    let filled =
        || lines.iter().map(|&(number, line)| (number, line.trim())).filter(|(_, line)| !line.is_empty());
    let titles = filled()
        .take(20)
        .take_while(|(_, line)| line.starts_with(',') || !is_number(line))
        .collect::<Vec<_>>();
    let body = || filled().skip(titles.len()).filter(|(_, line)| !is_marked(line));
    let is_one = |mark| {
        stated.is_none_or(|stated| stated == mark) && body().all(|(_, line)| parse(line, mark).is_some())
    };
    let is_headed =
        titles.last().is_some_and(|(_, line)| separator == ',' && line.contains(',') && !is_marked(line));
    let (point, comma) = (is_one(Decimal::Point), is_one(Decimal::Comma));
    let example = body().find(|(_, line)| line.contains(separator));
    let Some((line, example)) = example.filter(|_| (point || comma) && !is_headed) else {
        return (separator, None);
    };
    let is_padded =
        |piece: &str| piece.starts_with('0') && piece[1..].starts_with(|c: char| c.is_ascii_digit());
    let is_padded = body().any(|(_, line)| line.split(separator).skip(1).any(is_padded));
    let is_ragged =
        body().any(|(_, line)| line.matches(separator).count() != example.matches(separator).count());
    match separator == ',' && comma {
        true if stated.is_none() && !is_padded && body().count() > 2 => {
            (';', Some((line, format!("`{example}` may be two numbers, or one with a decimal comma"))))
        }
        true if stated.is_some() => (';', None),
        _ => (if is_padded || is_ragged { ';' } else { separator }, None),
    }
}

fn split<'a>(lines: &[Line<'a>], separator: char) -> Vec<Row<'a>> {
    // A reader of quotes is slow to build, so it is shared, and built only if it is needed.
    let row = |reader: &mut Option<Reader>, &(line, text): &Line<'a>| {
        let (is_marked, mut text) = (is_marked(text), Cow::from(text));
        if separator == ' ' && text.contains('\t') {
            text = text.replace('\t', " ").into();
        }
        if !text.contains('"') {
            return Row { line, text, separator, is_marked, ..Row::default() };
        }
        let reader = reader.get_or_insert_with(|| ReaderBuilder::new().delimiter(separator as u8).build());
        Row {
            line,
            text: unquoted(reader, &text, separator).into(),
            separator: JOINT,
            is_marked,
            ..Row::default()
        }
    };
    lines.par_iter().with_min_len(256).map_init(|| None, row).collect()
}

/// A line without the comment after its last cell. In a label such as run # 1, the row goes on.
fn uncommented(line: &str, separator: char) -> &str {
    let is_comment = |(before, after): &(&str, &str)| {
        let ends_row = !after.contains(separator) || separator == ' ';
        let last =
            before.rsplit(separator).find(|cell| !cell.is_empty()).filter(|last| last.len() < before.len());
        !line.contains('"')
            && !is_marked(line)
            && (ends_row || last.is_some_and(|last| is_number(last.trim())))
    };
    let halves = line.contains('#').then(|| line.match_indices(" # ").map(|(at, _)| line.split_at(at)));
    halves.and_then(|mut halves| halves.find(is_comment)).map_or(line, |(before, _)| before)
}

/// A line's cells without their quotes, between joints.
fn unquoted(reader: &mut Reader, line: &str, separator: char) -> String {
    let line = line.trim_end_matches(' ');
    let (mut input, mut output, mut end) = (line.as_bytes(), vec![0; line.len() + 1], 0);
    let unquoted = line.len() - line.rfind('"').map_or(0, |at| at + 1);
    reader.reset();
    while input.len() > unquoted {
        // A blank may stand before a quotation mark.
        input = &input[input.iter().take_while(|&&byte| byte == b' ').count()..];
        let (result, read, written) = reader.read_field(input, &mut output[end..]);
        (input, end) = (&input[read..], end + written + usize::from(result != ReadFieldResult::InputEmpty));
    }
    output.truncate(end);
    // After the last quote, as in most of a row of R's, only the separators change.
    if separator == ' ' {
        output.extend(
            input.split(|&byte| byte == b' ').filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join(&0),
        );
    } else {
        output.extend(input.iter().map(|&byte| if byte == separator as u8 { 0 } else { byte }));
    }
    String::from_utf8(output).expect("only quotes and separators were taken out")
}
