//! Cells as numbers, and the decimal mark that they use.

use super::{Doubt, Row};
use crate::files::Decimal;

const GAPS: [&str; 8] = ["", "na", "n/a", "nan", "-nan", "null", "none", "<na>"];

/// The cell's value, NaN for a gap, or `None` for a word.
pub(in crate::files) fn parse(cell: &str, decimal: Decimal) -> Option<f64> {
    if decimal == Decimal::Point
        && let Ok(value) = cell.parse()
    {
        return Some(value);
    }
    if GAPS.iter().any(|gap| gap.eq_ignore_ascii_case(cell)) || is_spreadsheet_error(cell) {
        return Some(f64::NAN);
    }
    let (mark, group) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let cell = cell.replace('−', "-");
    let (whole, fraction) =
        cell.split_once(mark).map_or((&*cell, None), |(whole, fraction)| (whole, Some(fraction)));
    let mut groups =
        whole.trim_start_matches(['-', '+']).split([group, '\'', '’', ' ', '\u{a0}', '\u{202f}']);
    let first = groups.next()?;
    let thousands = |digits: &str| digits.len() == 3 && digits.bytes().all(|digit| digit.is_ascii_digit());
    let grouped =
        groups.all(|digits| thousands(digits) && (1..=3).contains(&first.len()) && !first.starts_with('0'));
    let whole: String = whole.chars().filter(|c| c.is_ascii_alphanumeric() || "+-".contains(*c)).collect();
    let plain = match fraction {
        Some("") if decimal == Decimal::Comma => return None,
        // Fortran writes its exponents with a D.
        Some(fraction) => format!("{whole}.{}", fraction.replace(['d', 'D'], "e")),
        None => whole,
    };
    (grouped && first.chars().all(|c| c.is_ascii_alphanumeric() || "+-".contains(c)))
        .then(|| plain.parse().ok())?
}

/// A formula without a value, in any language: #N/A, #NV, #DIV/0!, #¡VALOR!.
fn is_spreadsheet_error(cell: &str) -> bool {
    cell.strip_prefix('#').is_some_and(|name| {
        name.contains(char::is_uppercase)
            && !name
                .contains(|c: char| c.is_lowercase() || c == ' ' || c.is_numeric() && !name.ends_with('!'))
    })
}

/// Whether the cell is neither a number nor a gap, under a decimal point.
pub(in crate::files) fn is_text(cell: &str) -> bool {
    parse(cell, Decimal::Point).is_none()
}

/// Whether the cell is a number under either mark.
pub(in crate::files) fn is_number(cell: &str) -> bool {
    parse(cell, Decimal::Point).or_else(|| parse(cell, Decimal::Comma)).is_some_and(|value| !value.is_nan())
}

/// The mark under which more cells are numbers. If there is none, and it matters, the one that makes them fractions.
pub(in crate::files) fn decimal(rows: &[Row]) -> (Decimal, Doubt) {
    // Titles stand at the top, so the count begins at the bottom. This lead outweighs a footer, and labels such as 1.2.
    const DECISIVE: i32 = 100;
    // A file in which this many cells could be either has no other kind.
    const ENOUGH: usize = 100_000;
    let cells = rows.iter().rev().flat_map(|row| row.punctuated().map(move |cell| (row, cell)));
    let (mut lead, mut either) = (0, None);
    for (row, cell) in cells.take(ENOUGH) {
        match [Decimal::Point, Decimal::Comma].map(|mark| parse(cell, mark).is_some()) {
            [true, true] if either.is_none() || cell.contains(',') => either = Some((row.line, cell)),
            [point, comma] => lead += i32::from(point) - i32::from(comma),
        }
        if lead.abs() >= DECISIVE {
            break;
        }
    }
    match either {
        _ if lead < 0 => (Decimal::Comma, None),
        Some((line, cell)) if lead == 0 && (cell.contains(',') || mixes_whole_numbers(rows)) => {
            let mark = if cell.contains(',') { Decimal::Comma } else { Decimal::Point };
            (mark, Some((line, format!("`{cell}` may be a decimal fraction, or grouped in thousands"))))
        }
        _ => (Decimal::Point, None),
    }
}

/// Whether a column has both 1.234 and 987. What writes three decimals writes them everywhere.
fn mixes_whole_numbers(rows: &[Row]) -> bool {
    let is_mixed = |(a, b): (&str, &str)| a.contains('.') != b.contains('.') && is_number(a) && is_number(b);
    // A header may have whole numbers.
    let mut pairs = rows.windows(2).skip_while(|pair| !pair[0].punctuated().any(is_number));
    pairs.any(|pair| pair[0].cells().zip(pair[1].cells()).any(is_mixed))
}
