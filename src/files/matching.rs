//! Finding labels and names among others, which another program may have spelt another way.

use super::table::is_count;
use super::{listed, variety};
use std::collections::{HashMap, HashSet};
use unicode_normalization::UnicodeNormalization;

/// One spelling for all that differ only in case, in Unicode form or in their blanks.
pub(super) fn folded(text: &str) -> String {
    let text = text.nfkc().collect::<String>().to_uppercase().to_lowercase();
    text.split_whitespace().collect::<Vec<_>>().join(" ").nfc().collect()
}

/// The same, and for 7, 007, 7.0 and R's X7. A number too long for a double stays as it is.
pub(super) fn loosely(text: &str) -> String {
    let number =
        text.strip_prefix('X').unwrap_or(text).parse::<f64>().ok().filter(|number| number.abs() < 1e15);
    number.map_or_else(|| folded(text), |number| number.to_string())
}

/// Labels such as in_7 and out_7 agree in their digits.
fn digits(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii_digit(), "")
}

type Spelling = fn(&str) -> String;

/// From the strictest to the loosest.
const SPELLINGS: [Spelling; 3] = [str::to_string, folded, loosely];

/// The place of each wanted name among those found, or why there is none.
pub(super) fn places(wanted: &[String], found: &[String]) -> Result<Vec<usize>, String> {
    under(&SPELLINGS, &[(wanted, found)])
}

/// The row among those found of each wanted row, by the columns of labels that the two have in common.
pub(super) fn rows(wanted: &[Vec<String>], found: &[Vec<String>]) -> Result<Vec<usize>, String> {
    let mut pairs = shared(wanted, found);
    if pairs.is_empty() {
        let telling = |labels: &&Vec<String>| (!numbers_rows(labels), variety(*labels));
        let [wanted, found] =
            [wanted, found].map(|columns| columns.iter().rev().max_by_key(telling).expect("labels"));
        let pair = (&wanted[..], &found[..]);
        return under(&SPELLINGS, &[pair]).or_else(|problem| under(&[digits], &[pair]).map_err(|_| problem));
    }
    // Row numbers say nothing beside other labels, and nor does anything beside a label that names each row.
    let all = pairs.clone();
    pairs.retain(|(wanted, found)| !(numbers_rows(wanted) && numbers_rows(found)));
    let names_each = |labels: &[String]| variety(labels) == labels.len();
    if let Some(&pair) = pairs.iter().find(|(wanted, found)| names_each(wanted) && names_each(found)) {
        pairs = vec![pair];
    }
    under(&SPELLINGS, if pairs.is_empty() { &all } else { &pairs })
}

/// The same where each side may have rows that the other lacks. They must have most of one column in common.
pub(super) fn partly(wanted: &[Vec<String>], found: &[Vec<String>]) -> Result<Vec<Option<usize>>, String> {
    let problem = match rows(wanted, found) {
        Ok(rows) => return Ok(rows.into_iter().map(Some).collect()),
        Err(problem) => problem,
    };
    // As many rows, numbered from 0 on one side and from 1 on the other, are not one subject short.
    let is_shifted =
        |(a, b): &&(&[String], &[String])| a.len() == b.len() && numbers_rows(a) && numbers_rows(b);
    let Some(&(wanted, found)) = shared(wanted, found).first().filter(|pair| !is_shifted(pair)) else {
        return Err(problem);
    };
    let places =
        HashMap::<_, _>::from_iter(found.iter().enumerate().map(|(place, label)| (loosely(label), place)));
    if places.len() < found.len() {
        return Err(problem);
    }
    Ok(wanted.iter().map(|label| places.get(&loosely(label)).copied()).collect())
}

/// The pairs of columns that have most of their labels in common. The last are the most telling, and choose first.
pub(super) fn shared<'a>(
    wanted: &'a [Vec<String>],
    found: &'a [Vec<String>],
) -> Vec<(&'a [String], &'a [String])> {
    let distinct = |column: &'a Vec<String>| {
        (&column[..], HashSet::from_iter(column.iter().map(|label| loosely(label))))
    };
    let mut free: Vec<(_, HashSet<String>)> = found.iter().map(distinct).collect();
    let pair = |(column, own): (_, HashSet<String>)| {
        let common = |at: &usize| free[*at].1.intersection(&own).count();
        let likeness = |at: &usize| 1000 * common(at) / own.len().max(free[*at].1.len());
        let best = (0..free.len())
            .filter(|at| 2 * common(at) > own.len().min(free[*at].1.len()))
            .max_by_key(likeness)?;
        Some((column, free.remove(best).0))
    };
    wanted.iter().rev().map(distinct).filter_map(pair).collect()
}

/// Whether labels are 0, 1, 2, … or 1, 2, 3, …, in order.
pub(super) fn numbers_rows(labels: &[String]) -> bool {
    let numbers = labels.iter().map(|label| label.parse().unwrap_or(f64::NAN));
    numbers.clone().is_sorted() && is_count(numbers)
}

/// Matches by the first spelling that does. One that makes two labels the same is no use.
fn under(spellings: &[Spelling], columns: &[(&[String], &[String])]) -> Result<Vec<usize>, String> {
    let keys = |spelling: Spelling| {
        [0, 1].map(|side| {
            let columns = Vec::from_iter(columns.iter().rev().map(|pair| [pair.0, pair.1][side]));
            let key =
                |row: usize| Vec::from_iter(columns.iter().map(|column| spelling(&column[row]))).join("`, `");
            Vec::from_iter((0..columns[0].len()).map(key))
        })
    };
    let typed = keys(str::to_string);
    let kinds = typed.each_ref().map(variety);
    let mut problem = String::from("some differ only in their spelling");
    for &spelling in spellings {
        let [wanted, found] = keys(spelling);
        let mut places = HashMap::<_, Vec<usize>>::new();
        found.iter().enumerate().for_each(|(place, key)| places.entry(key).or_default().push(place));
        if variety(&wanted) < kinds[0] || places.len() < kinds[1] {
            break;
        } else if wanted == found {
            return Ok((0..wanted.len()).collect());
        }
        let count = |row: usize| places.get(&wanted[row]).map_or(0, Vec::len);
        let with = |test: fn(usize) -> bool| {
            let mut seen = HashSet::new();
            let rows = (0..wanted.len()).filter(|&row| test(count(row)) && seen.insert(&wanted[row]));
            Vec::from_iter(rows.map(|row| format!("`{}`", typed[0][row])))
        };
        problem = match (with(|count| count == 0), with(|count| count > 1).first()) {
            (missing, _) if !missing.is_empty() => format!("it lacks {}", listed(missing)),
            (_, Some(repeated)) => format!("{repeated} appears twice"),
            _ => return Ok(wanted.iter().map(|key| places[key][0]).collect()),
        };
    }
    Err(problem)
}

/// The places of the names in `A,B` or `FIRST..LAST`.
pub(super) fn picked(picks: &str, names: &[String]) -> Result<Vec<usize>, String> {
    let place = |name: &str| places(&[name.trim().into()], names).map(|places| places[0]);
    let range = |part: &str| match (place(part), part.split_once("..")) {
        (Err(_), Some((first, last))) => match (place(first)?, place(last)?) {
            (start, end) if start <= end => Ok(start..=end),
            _ => Err(format!("`{first}` comes after `{last}`")),
        },
        (place, _) => place.map(|place| place..=place),
    };
    // A name may have a comma in it.
    let ranges = range(picks).map(|range| vec![range]).or_else(|_| picks.split(',').map(range).collect());
    let known = listed(names.iter().filter(|name| !name.is_empty()));
    Ok(ranges
        .map_err(|problem| format!("{problem}; its columns are {known}"))?
        .into_iter()
        .flatten()
        .collect())
}

/// The place of this very `name`, or else of the only one that it shares a telling word with: `wind_test` goes with
/// `wind_train`, and not with `heat_train`.
pub(super) fn namesake(name: &str, names: &[impl AsRef<str>]) -> Option<usize> {
    let words = |name: &str| {
        let name = folded(name);
        Vec::from_iter(
            name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from),
        )
    };
    let only_with = |word: &String| {
        let mut places = (0..names.len()).filter(|&at| words(names[at].as_ref()).contains(word));
        places.next().filter(|_| places.next().is_none())
    };
    let told = HashSet::<usize>::from_iter(words(name).iter().filter_map(only_with));
    let same = names.iter().position(|own| folded(own.as_ref()) == folded(name));
    same.or(told.iter().next().copied().filter(|_| told.len() == 1))
}
