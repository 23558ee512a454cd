//! The group of each pair.

use super::content::Content;
use super::matching::{self, folded, numbers_rows, picked, shared};
use super::sheet::{Row, text};
use super::{Data, Source, records, variety};
use crate::{Error, Result};
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// The group of each function in `data`, from a vector, or a column of a table, which `FILE:NAME` may pick.
/// Other columns with the data's labels give the order. Names that differ only in case or Unicode form are one group.
pub fn read_groups(path: &Path, data: &Data) -> Result<Vec<String>> {
    Source::from(path).groups(data)
}

impl Source {
    /// Like [`read_groups`]. A frame has the groups in its last column.
    pub fn groups(&self, data: &Data) -> Result<Vec<String>> {
        let (content, mut name) = self.open()?;
        let rows = match content {
            Content::Array(array) if array.shape().iter().filter(|&&length| length > 1).count() <= 1 => array
                .iter()
                .map(|group| vec![if group.is_nan() { String::new() } else { group.to_string() }])
                .collect(),
            Content::Array(array) => {
                return Err(Error::file(
                    self,
                    format!("the array has the shape {:?}; give one group for each pair", array.shape()),
                ));
            }
            Content::Text(text, _) => cells(text::names(&text, self)?),
            Content::Cells(rows) => cells(rows),
            Content::Frame(frame) => {
                name = frame.columns.last().map(|(name, _)| &**name);
                let line = |line| (0..frame.columns.len()).map(|column| frame.text(line, column)).collect();
                (0..=frame.rows()).map(line).collect()
            }
        };
        let groups = in_order(rows, name, data).map_err(|problem| Error::file(self, problem))?;
        let mut spellings = HashMap::new();
        Ok(groups.into_iter().map(|group| spellings.entry(folded(&group)).or_insert(group).clone()).collect())
    }
}

fn cells(rows: Vec<Row>) -> Vec<Vec<String>> {
    records::cells(rows).into_iter().map(|(_, cells)| cells).collect()
}

fn in_order(mut rows: Vec<Vec<String>>, name: Option<&str>, data: &Data) -> Result<Vec<String>, String> {
    let count = data.count();
    if rows.last().is_some_and(|last| last.len() == count) && rows.len() <= 2 {
        rows = rows.pop().into_iter().flatten().map(|group| vec![group]).collect();
    }
    let mut width = rows.first().ok_or("it holds no groups")?.len();
    let named = name.map(|name| {
        // The header may stand under a few titles.
        let found = rows.iter().take(20).enumerate().map(|(at, names)| Ok((at + 1, picked(name, names)?)));
        found.min_by_key(Result::<_, String>::is_err).expect("a row")
    });
    // Otherwise, one more row than there are pairs is a header.
    let (header, mut picks) =
        named.transpose()?.unwrap_or((usize::from(rows.len() == count + 1), Vec::new()));
    rows.drain(..header);
    let is_id = |&at: &usize| !shared(&data.labels, &[column(&rows, at)]).is_empty();
    // A long table repeats each subject's group at every visit.
    if !picks.is_empty()
        && rows.len() > count
        && let Some(id) = (0..width).find(is_id)
    {
        rows = distinct(&rows, &[&[id], &picks[..]].concat());
        (width, picks) = (picks.len() + 1, (1..=picks.len()).collect());
    }
    let column = |at: usize| column(&rows, at);
    let picks = if picks.is_empty() {
        vec![of_groups(&Vec::from_iter((0..width).map(column)), data)?]
    } else {
        picks
    };
    let labels = Vec::from_iter((0..width).filter(|at| !picks.contains(at)).map(column));

    let has_other_labels =
        name.is_none() && !data.labels.is_empty() && !labels.iter().all(|labels| numbers_rows(labels));
    let order = if has_other_labels || !shared(&data.labels, &labels).is_empty() {
        matching::rows(&data.labels, &labels)
            .map_err(|problem| format!("its labels do not match the data's: {problem}"))?
    } else if rows.len() == count {
        (0..count).collect()
    } else {
        let found = rows.len();
        return Err(format!(
            "it has {found} rows for {count} pairs; give each pair one row, with its group or its label and its group"
        ));
    };
    let group = |(pair, row): (usize, usize)| {
        let group = Vec::from_iter(picks.iter().map(|&at| &*rows[row][at])).join(" ");
        if group.trim().is_empty() { Err(format!("pair {} has no group", pair + 1)) } else { Ok(group) }
    };
    order.into_iter().enumerate().map(group).collect()
}

fn column(rows: &[Vec<String>], at: usize) -> Vec<String> {
    rows.iter().map(|row| row[at].clone()).collect()
}

/// These `columns` of the rows, without repeats.
fn distinct(rows: &[Vec<String>], columns: &[usize]) -> Vec<Vec<String>> {
    let mut seen = HashSet::new();
    let cut = |row: &Vec<String>| Vec::from_iter(columns.iter().map(|&at| row[at].clone()));
    rows.iter().map(cut).filter(|row| seen.insert(row.clone())).collect()
}

/// The column that holds the groups: the one whose names repeat, but are not all the same, nor the data's labels.
fn of_groups(columns: &[Vec<String>], data: &Data) -> Result<usize, String> {
    // The first cell may be a header.
    let varies = |at: usize| variety(columns[at].iter().skip(1)) > 1;
    let repeats = |at: usize| variety(&columns[at]) < columns[at].len();
    let mut found =
        Vec::from_iter((0..columns.len()).filter(|&at| repeats(at) && (varies(at) || columns.len() < 3)));
    if found.len() > 1 {
        found.retain(|&at| shared(&data.labels, &columns[at..=at]).is_empty());
    }
    match found[..] {
        [] => Ok(columns.len() - 1),
        [only] => Ok(only),
        _ => Err("several of its columns may be the groups; pick one by its name, as in FILE:NAME".into()),
    }
}
