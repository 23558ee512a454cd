//! One field as a number.

use crate::files::Decimal;

const GAPS: [&str; 9] = ["", "na", "n/a", "nan", "-nan", "null", "none", "#n/a", "<na>"];

/// The field's value, NaN for a gap, or `None` for text.
pub(super) fn parse(field: &str, decimal: Decimal) -> Option<f64> {
    if decimal == Decimal::Point
        && let Ok(value) = field.parse()
    {
        return Some(value);
    }
    if GAPS.iter().any(|gap| gap.eq_ignore_ascii_case(field)) {
        return Some(f64::NAN);
    }
    let (mark, group) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let field = field.replace('−', "-");
    let (whole, fraction) =
        field.split_once(mark).map_or((&*field, None), |(whole, fraction)| (whole, Some(fraction)));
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
