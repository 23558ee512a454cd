//! The group of each pair.

use super::matching::{self, folded, numbers_rows, picked, shared};
use super::sheet::{Row, text};
use super::source::{self, Content};
use super::{Data, Decimal};
use crate::{Error, Result};
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// The group of each function in `data`, from a vector, or a table's last column or the one that `FILE:NAME` picks.
/// Other columns with the data's labels give the order. Names that differ only in case or Unicode form are one group.
pub fn read_groups(path: &Path, data: &Data) -> Result<Vec<String>> {
    let (content, name) = source::open(path)?;
    let rows = match content {
        Content::Array(array) if array.shape().iter().filter(|&&length| length > 1).count() <= 1 => array
            .iter()
            .map(|group| vec![if group.is_nan() { String::new() } else { group.to_string() }])
            .collect(),
        Content::Array(array) => {
            return Err(Error::file(
                path,
                format!("the array has the shape {:?}; give one group for each pair", array.shape()),
            ));
        }
        Content::Text(text) => cells(text::names(&text, path)?),
        Content::Cells(rows) => cells(rows),
    };
    let groups = in_order(rows, name, data).map_err(|problem| Error::file(path, problem))?;
    let mut spellings = HashMap::new();
    Ok(groups.into_iter().map(|group| spellings.entry(folded(&group)).or_insert(group).clone()).collect())
}

/// The table's cells, without comments, titles and padding.
fn cells(mut rows: Vec<Row>) -> Vec<Vec<String>> {
    rows.iter_mut().for_each(|row| row.parse(Decimal::Point, 0));
    rows.retain(|row| !row.filled.is_empty() && !row.is_prose() && !row.cell(0).starts_with("sep="));
    let start = rows.iter().map(|row| row.filled.start).min().unwrap_or(0);
    let end = rows.iter().rev().take(rows.len().div_ceil(2)).map(|row| row.filled.end).max().unwrap_or(0);
    let is_title = |row: &&Row| row.filled.end + 1 < end || row.filled.len() == 1 && row.filled.end < end;
    let cells = |row: &Row| {
        row.cells().chain(std::iter::repeat("")).take(end).skip(start).map(String::from).collect()
    };
    rows.iter().skip_while(is_title).map(cells).collect()
}

fn in_order(mut rows: Vec<Vec<String>>, name: Option<&str>, data: &Data) -> Result<Vec<String>, String> {
    let count = data.count();
    if rows.len() == 1 || rows.len() == 2 && count > 2 && rows[1].len() == count {
        rows = rows.pop().into_iter().flatten().map(|group| vec![group]).collect();
    }
    let width = rows.first().ok_or("it holds no groups")?.len();
    let column = match name {
        Some(name) => {
            let found = rows.iter().take(20).enumerate().map(|(at, names)| Ok((at, picked(name, names)?)));
            let (at, places): (usize, Vec<usize>) =
                found.min_by_key(Result::<_, String>::is_err).expect("a row")?;
            rows.drain(..=at);
            places
        }
        None => {
            // One more row than there are pairs is a header.
            rows.drain(..usize::from(rows.len() == count + 1));
            vec![width - 1]
        }
    };
    let group = |row: &Vec<String>| Vec::from_iter(column.iter().map(|&at| &*row[at])).join(" ");
    let others = (0..width).filter(|at| !column.contains(at));
    let labels: Vec<Vec<String>> =
        others.map(|at| rows.iter().map(|row| row[at].clone()).collect()).collect();
    let is_distinct = |labels: &Vec<String>| HashSet::<&String>::from_iter(labels).len() == labels.len();
    let is_keyed = !shared(&data.labels, &labels).is_empty();
    let is_foreign =
        name.is_none() && !data.labels.is_empty() && labels.iter().any(|labels| !numbers_rows(labels));
    let order = if is_keyed || is_foreign {
        matching::rows(&data.labels, &labels)
            .map_err(|problem| format!("its labels do not match the data's: {problem}"))?
    } else if rows.len() != count {
        return Err(format!(
            "it has {} lines for {count} pairs; give each pair one line, with its group or its label and its group",
            rows.len()
        ));
    } else if name.is_none() && !labels.iter().all(is_distinct) {
        return Err(format!(
            "it has {width} columns, and more than the last may be groups; pick one as FILE:NAME"
        ));
    } else {
        (0..count).collect()
    };
    let groups: Vec<String> = order.into_iter().map(|row| group(&rows[row])).collect();
    match groups.iter().position(|group| group.trim().is_empty()) {
        Some(pair) => Err(format!("pair {} has no group", pair + 1)),
        None => Ok(groups),
    }
}
