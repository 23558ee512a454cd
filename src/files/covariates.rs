//! Covariates: a column for each, of numbers or of words.

use super::matching::{folded, numbers_rows, picked, places, shared};
use super::part::Part;
use super::records::Records;
use super::table::announces;
use super::{Column, Options, Source, dates, listed, variety};
use crate::fit::{Channel, Layout};
use crate::{Error, Result};
use std::collections::HashMap;

/// `others` are the labels of the functions that they go with, and `wanted` the covariates of a model, if they are for one.
pub(super) fn read(
    path: &Source,
    options: Options,
    others: &[Vec<String>],
    wanted: Option<&[&Layout]>,
) -> Result<Part> {
    let mut records = Records::read(path, &options)?;
    let width = records.columns.len();
    let names =
        records.names.clone().unwrap_or_else(|| (1..=width).map(|at| format!("covariate {at}")).collect());
    let is_named = records.names.is_some();
    let picks = records.picks.map(|picks| picked(picks, &names)).transpose();
    let picks = picks.map_err(|problem| Error::file(path, problem))?;

    let is_id = |&at: &usize| {
        let column = &records.columns[at];
        let is_wanted = wanted.into_iter().flatten().any(|layout| folded(&layout.name) == folded(&names[at]));
        let (is_words, is_unique) =
            (column.iter().any(|cell| records.value(cell).is_none()), variety(column) == column.len());
        let is_shared = !shared(others, std::slice::from_ref(column)).is_empty();
        // Numbers may be those of the labels by chance, as ages are, unless they stand first and name each row.
        let looks_so = if is_words {
            is_unique && column.len() > 3 && (at == 0 || days(&records, at).is_none()) || is_shared && at == 0
        } else {
            at == 0 && is_unique && is_shared
        };
        let is_announced = is_named && announces(&names[at]) && (at == 0 || is_unique || is_shared);
        if path.is_held() {
            return records.frame.is_some_and(|frame| at < frame.labels)
                || is_announced && at + 1 < width && !is_wanted;
        }
        picks.as_ref().is_none_or(|picks| !picks.contains(&at))
            && !(is_wanted && is_named)
            && (is_announced || looks_so && width > 1)
    };
    let mut ids = Vec::from_iter((0..width).filter(is_id));
    let mut kept = picks.unwrap_or_else(|| (0..width).filter(|at| !ids.contains(at)).collect());
    // Row numbers without a name are no ids, unless the functions have just those, or they are all that a frame has.
    let is_index = records.frame.is_some() && ids.len() == 1 && !others.is_empty();
    ids.retain(|&at| {
        let own = &records.columns[at];
        !names[at].is_empty()
            || is_index
            || !numbers_rows(own)
            || others.iter().any(|labels| places(labels, own).is_ok() && labels.len() == own.len())
    });
    if let Some(wanted) = wanted {
        let [wanted_names, found] = [
            Vec::from_iter(wanted.iter().map(|own| own.name.clone())),
            kept.iter().map(|&at| names[at].clone()).collect(),
        ];
        let is_in_order = kept.len() == wanted.len()
            && (!is_named || options.by_position || wanted_names[0] == "covariate 1");
        let order = if is_in_order { Ok((0..kept.len()).collect()) } else { places(&wanted_names, &found) };
        let order = order.map_err(|problem| {
            Error::file(path, format!("its columns are not the model's covariates: {problem}"))
        })?;
        kept = order.into_iter().map(|at| kept[at]).collect();
    }
    if kept.is_empty() {
        return Err(Error::file(path, "nothing is left beside its ids"));
    }
    // Only a column of ids that the functions share can say that two rows are of one subject.
    let key = ids.iter().copied().find(|&at| !shared(others, &records.columns[at..=at]).is_empty());
    if let Some(key) = key.filter(|&key| !others.contains(&records.columns[key])) {
        collapse(&mut records, key, &kept, &names)?;
        ids = vec![key];
    }

    let of_column =
        |(place, &at): (usize, &usize)| channel(&records, at, &names[at], wanted.map(|wanted| wanted[place]));
    let channels = kept.iter().enumerate().map(of_column).collect::<Result<Vec<_>>>()?;
    let (count, labels) =
        (channels[0].count(), Vec::from_iter(ids.iter().map(|&at| records.columns[at].clone())));
    let gaps = channels.iter().map(|own| (0..count).filter(|&row| own.is_empty(row)).count()).sum::<usize>();
    let title = |own: &Channel| match own.as_words() {
        Some(words) => {
            format!("{} (levels: {})", own.layout.name, variety(words.iter().filter(|word| !word.is_empty())))
        }
        None => own.layout.name.clone(),
    };
    let mut summary = format!("the covariates {}; rows: {count}", listed(channels.iter().map(title)));
    summary += &ids.iter().map(|&at| format!("; ids in column {}", at + 1)).collect::<String>();
    summary += &if gaps > 0 { format!("; {gaps} missing") } else { String::new() };
    Ok(Part::of_records(path, options, labels, channels, summary))
}

/// Keeps one row for each id, as a long table repeats its covariates at every visit. An empty cell may be filled in another row.
fn collapse(records: &mut Records, key: usize, kept: &[usize], names: &[String]) -> Result<()> {
    let (mut firsts, mut is_first) = (HashMap::new(), Vec::new());
    for row in 0..records.columns[key].len() {
        let first = *firsts.entry(records.columns[key][row].clone()).or_insert(row);
        is_first.push(first == row);
        for &at in kept {
            let [known, own] = [first, row].map(|row| records.columns[at][row].clone());
            if is_gap(records, &known) {
                records.columns[at][first] = own;
            } else if !is_gap(records, &own) && folded(&own) != folded(&known) {
                let (id, name) = (&records.columns[key][row], &names[at]);
                return Err(records.fault(row, format!("`{id}` has both {known} and {own} for `{name}`; a covariate has one value for each subject")));
            }
        }
    }
    records.keep(&is_first);
    Ok(())
}

/// `None` is a level, as of a treatment, and no gap. A frame leaves its gaps empty, so any word in it is a level.
fn is_gap(records: &Records, cell: &str) -> bool {
    if records.frame.is_some() {
        return cell.is_empty();
    }
    records.value(cell).is_some_and(f64::is_nan) && !cell.eq_ignore_ascii_case("none")
}

/// A column of dates or times as numbers.
fn days(records: &Records, at: usize) -> Option<Vec<f64>> {
    let (cells, is_given) = (&records.columns[at], |cell: &&String| !is_gap(records, cell));
    let mut days = dates::read(&Vec::from_iter(cells.iter().filter(is_given).cloned())).ok()?.0.into_iter();
    cells.iter().map(|cell| if is_given(&cell) { days.next() } else { Some(f64::NAN) }).collect()
}

/// A column is a factor if the model's is or, without one, if it has more words than numbers.
fn channel(records: &Records, at: usize, name: &str, wanted: Option<&Layout>) -> Result<Channel> {
    let cells = &records.columns[at];
    let values = Vec::from_iter(cells.iter().map(|cell| records.value(cell)));
    let words = values.iter().filter(|value| value.is_none()).count();
    let numbers = values.iter().flatten().filter(|value| !value.is_nan()).count();
    let has_levels = records.frame.is_some_and(|frame| matches!(frame.columns[at].1, Column::Levels(_)));
    let is_factor = wanted.map(|layout| layout.levels().is_some()).or(has_levels.then_some(true));
    if words > 0
        && is_factor != Some(true)
        && let Some(days) = days(records, at)
    {
        return Channel::scalar(name, days);
    } else if is_factor.unwrap_or(words > numbers) {
        // Words that differ only in case or in Unicode form are one level.
        let known = wanted.and_then(Layout::levels).unwrap_or_default();
        let mut spellings =
            HashMap::<_, &str>::from_iter(known.iter().map(|level| (folded(level), &**level)));
        let words = cells.iter().map(|cell| {
            if is_gap(records, cell) { "" } else { *spellings.entry(folded(cell)).or_insert(cell) }
        });
        return Ok(Channel::factor(name, words));
    }
    match values.iter().position(|value| value.is_none_or(f64::is_infinite)) {
        Some(row) => {
            let problem = format!(
                "`{}` is not a number, as `{name}` otherwise is; leave a missing value empty, or write NA",
                cells[row]
            );
            Err(records.fault(row, problem))
        }
        None => Channel::scalar(name, values.into_iter().flatten()),
    }
}
