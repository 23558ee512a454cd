//! Excel and OpenDocument workbooks. Errors are plain messages, to which callers add the file.

use super::{JOINT, Row};
use crate::files::arrays::{Item, choose};
use crate::files::bytes::{Zip, check_size, unzip};
use crate::limits::FILE_BYTES;
use calamine::{Data, Range, Reader, SheetType, Sheets};
use std::io::{Cursor, Read};
use std::path::Path;

/// The rows of the sheet that is named, or of the only one with numbers, and the columns that the name goes on to pick.
pub(in crate::files) fn rows<'a>(
    bytes: &[u8],
    path: &Path,
    name: Option<&'a str>,
) -> Result<(Vec<Row<'static>>, Option<&'a str>), String> {
    if bytes.starts_with(b"PK") {
        check_unpacked(unzip(bytes)?)?;
    }
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes))
        .map_err(|_| "it is damaged, has a password, or is no workbook; save it again as .xlsx or CSV")?;
    let sheets = book.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets: Vec<String> = sheets.map(|sheet| sheet.name.clone()).collect();
    let mut cells = |sheet: &str| {
        read(&mut book, sheet).map_err(|error| format!("the sheet `{sheet}` cannot be read: {error}"))
    };
    let parts =
        name.map(|name| name.split_once(':').map_or((name, None), |(sheet, rest)| (sheet, Some(rest))));
    if let Some((sheet, columns)) = parts.filter(|(sheet, _)| sheets.iter().any(|known| known == sheet)) {
        return Ok((of_sheet(&cells(sheet)?), columns));
    }
    let item = |name: String| {
        let content = cells(&name);
        // A sheet of notes may have a date and a version.
        let has_digit = |cell: &&Data| cell.to_string().contains(|c: char| c.is_ascii_digit());
        let is_data =
            content.as_ref().map_or(true, |range| range.rows().flatten().filter(has_digit).nth(2).is_some());
        Item { name, is_data, content }
    };
    let items: Vec<_> = sheets.into_iter().map(item).collect();
    // A name that is no sheet's picks columns, if it is clear from which sheet.
    let unknown = parts
        .filter(|(_, columns)| columns.is_some() || items.iter().filter(|item| item.is_data).count() > 1);
    Ok((of_sheet(&choose(items, "sheet", path, unknown.map(|(sheet, _)| sheet))?.content?), name))
}

/// A sheet in which each cell of a merged block has the block's value, as the outer labels of pandas need.
fn read(book: &mut Sheets<Cursor<&[u8]>>, sheet: &str) -> Result<Range<Data>, calamine::Error> {
    let mut range = book.worksheet_range(sheet)?;
    let (Sheets::Xlsx(book), Some(end)) = (book, range.end()) else { return Ok(range) };
    // Finding the blocks reads the sheet again.
    if range.rows().skip(1).flatten().any(|cell| *cell == Data::Empty) {
        for block in book.merge_cells_by_sheet_name(sheet)? {
            let (Some(value), (top, left)) = (range.get_value(block.start).cloned(), block.start) else {
                continue;
            };
            for row in top..=block.end.0.min(end.0) {
                (left..=block.end.1.min(end.1))
                    .for_each(|column| range.set_value((row, column), value.clone()));
            }
        }
    }
    Ok(range)
}

/// The library unpacks without a limit, so the sizes that the archive states are checked first.
fn check_unpacked(mut archive: Zip) -> Result<(), String> {
    // A cell of 30 bytes as XML takes about four times that in memory.
    check_size(archive.decompressed_size().unwrap_or(0) as u64, FILE_BYTES, 4.0)?;
    for index in 0..archive.len() {
        let entry = archive.by_index(index).map_err(|error| format!("it is damaged: {error}"))?;
        let size = entry.size();
        if std::io::copy(&mut entry.take(size + 1), &mut std::io::sink()).ok() != Some(size) {
            return Err("it is damaged: a part is not what the archive states".into());
        }
    }
    Ok(())
}

fn of_sheet(range: &Range<Data>) -> Vec<Row<'static>> {
    let (top, left) = range.start().map_or((0, 0), |(top, left)| (top as usize, left as usize));
    let row = |(index, cells): (usize, &[Data])| {
        let cells = std::iter::repeat_n(&Data::Empty, left).chain(cells);
        let texts: Vec<String> = cells.clone().map(text).collect();
        Row {
            line: top + index + 1,
            is_marked: super::text::is_marked(&texts[left]),
            text: texts.join(&JOINT.to_string()).into(),
            separator: JOINT,
            typed: cells.map(|cell| matches!(cell, Data::Int(_) | Data::Float(_))).collect(),
            ..Row::default()
        }
    };
    range.rows().enumerate().map(row).collect()
}

/// A cell as a text file would have it. A date is a count of days inside, and must not pass for a value.
fn text(cell: &Data) -> String {
    let Data::DateTime(time) = cell else { return cell.to_string().replace(JOINT, " ") };
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    let fraction = if milli > 0 { format!(".{milli:03}") } else { String::new() };
    let (date, clock) =
        (format!("{year}-{month:02}-{day:02}"), format!(":{minute:02}:{second:02}{fraction}"));
    match time.as_f64() {
        days if time.is_duration() || days < 1.0 => {
            format!("{:02}{clock}", 24 * days as u64 + u64::from(hour))
        }
        days if days.fract() == 0.0 => date,
        _ => format!("{date} {hour:02}{clock}"),
    }
}
