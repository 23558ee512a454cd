//! Matching the rows of two files, and of a file of groups.

use super::{Data, decode, extension, read_bytes, text};
use crate::error::ensure;
use crate::{Error, Result, limits};
use ndarray::Axis;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

/// Puts the outputs in the order of the inputs, and says whether that moved any.
///
/// Where both have labels, rows are matched by label and never by position.
pub fn align(inputs: &mut Data, outputs: &mut Data) -> Result<bool> {
    let labelled = inputs.labels.is_some() && outputs.labels.is_some();
    if !labelled {
        settle_empty_rows(inputs, outputs)?;
    }
    if inputs.count() != outputs.count() {
        let last = |data: &Data| data.values.shape()[data.values.ndim() - 1];
        let flag = match (last(inputs), last(outputs)) {
            (x, y) if x == y => Some("--columns"),
            (x, _) if x == outputs.count() => Some("--columns=x"),
            (_, y) if y == inputs.count() => Some("--columns=y"),
            _ => None,
        };
        let remedy = match (lone_label(inputs, outputs), flag) {
            (Some(label), _) => format!(". Only one of them has the label `{label}`"),
            (None, Some(flag)) => format!(". If the functions are in columns, add {flag}"),
            (None, None) => String::new(),
        };
        let (x, y) = (inputs.path.display(), outputs.path.display());
        return Err(Error::Data(format!(
            "each input needs one output, but {x} has {inputs}, and {y} has {outputs}{remedy}"
        )));
    }
    let (Some(wanted), Some(found)) = (&inputs.labels, &outputs.labels) else { return Ok(false) };
    // Labels such as in_7 and out_7 agree in their numbers.
    let digits = |labels: &[String]| {
        labels.iter().map(|label| label.replace(|c: char| !c.is_ascii_digit(), "")).collect::<Vec<_>>()
    };
    if wanted == found {
        return Ok(false);
    }
    let disjoint = !found.contains(&wanted[0]) && !wanted.contains(&found[0]);
    let order = order(wanted, found).or_else(|problem| {
        if disjoint { order(&digits(wanted), &digits(found)).map_err(|_| problem) } else { Err(problem) }
    });
    let remedy = "Make the labels agree, or add --by-position to pair the rows in order";
    let order = order.map_err(|problem| {
        Error::file(
            &outputs.path,
            format!("its labels do not match those of {}: {problem}. {remedy}", inputs.path.display()),
        )
    })?;
    outputs.values = outputs.values.select(Axis(0), &order);
    outputs.labels = Some(wanted.clone());
    Ok(!order.is_sorted())
}

/// A label that only one file has, if they share others.
fn lone_label<'a>(inputs: &'a Data, outputs: &'a Data) -> Option<&'a String> {
    let (x, y) =
        (BTreeSet::from_iter(inputs.labels.as_ref()?), BTreeSet::from_iter(outputs.labels.as_ref()?));
    x.symmetric_difference(&y).next().copied().filter(|_| !x.is_disjoint(&y))
}

/// A row of separators is padding to a spreadsheet, and a function without values to pandas. It counts as a function
/// if only that makes the files equally long.
fn settle_empty_rows(inputs: &mut Data, outputs: &mut Data) -> Result<()> {
    let length = |data: &Data| data.count() + data.empty_rows.len();
    if length(inputs) != length(outputs) || inputs.empty_rows == outputs.empty_rows {
        return Ok(());
    }
    ensure!(
        inputs.count() != outputs.count(),
        "{} and {} have empty rows in different places, so their pairing is in doubt; delete \
         those rows, or write NA in them if they are missing functions",
        inputs.path.display(),
        outputs.path.display()
    );
    for data in [inputs, outputs] {
        let mut rows: Vec<Option<usize>> = (0..data.count()).map(Some).collect();
        std::mem::take(&mut data.empty_rows).into_iter().rev().for_each(|above| rows.insert(above, None));
        data.values =
            data.values.select(Axis(0), &rows.iter().map(|row| row.unwrap_or(0)).collect::<Vec<_>>());
        data.values
            .outer_iter_mut()
            .zip(&rows)
            .filter(|(_, row)| row.is_none())
            .for_each(|(mut function, _)| function.fill(f64::NAN));
        data.labels = data.labels.take().map(|labels| {
            rows.iter().map(|row| row.map_or(String::new(), |row| labels[row].clone())).collect()
        });
    }
    Ok(())
}

/// The place of each wanted label among those found.
fn order(wanted: &[String], found: &[String]) -> Result<Vec<usize>, String> {
    let mut places = HashMap::new();
    if let Some((_, label)) =
        found.iter().enumerate().find(|(place, label)| places.insert(*label, *place).is_some())
    {
        return Err(format!("`{label}` appears twice"));
    }
    wanted
        .iter()
        .map(|label| places.remove(label).ok_or_else(|| format!("`{label}` has no partner")))
        .collect()
}

/// The group of each function in `data`, from a text file with one name a line, or a label and a name.
/// One more line than there are functions is taken as a header.
pub fn read_groups(path: &Path, data: &Data) -> Result<Vec<String>> {
    if matches!(&*extension(path), "npy" | "npz" | "mat") {
        return Err(Error::file(path, "groups are read from a text file, with one name a line"));
    }
    let mut records = text::records(&decode(&read_bytes(path, limits::FILE_BYTES)?), path)?;
    let count = data.count();
    if records.len() == count + 1 {
        records.remove(0);
    }
    if records.len() == 1 {
        records = records.remove(0).into_iter().map(|name| vec![name]).collect();
    }
    if records.len() != count
        || records.iter().any(|record| record.len() != records[0].len() || record.len() > 2)
    {
        return Err(Error::file(
            path,
            format!(
                "it has {} lines for {count} pairs; give each pair one line, with its group or its label and its group",
                records.len()
            ),
        ));
    }
    let labels: Vec<String> = records.iter().map(|record| record[0].clone()).collect();
    if records[0].len() == 2 && data.labels.is_none() && order(&labels, &labels).is_err() {
        return Err(Error::file(
            path,
            "it has two columns, and the first does not name each pair once; keep only the column of groups",
        ));
    }
    let order = match data.labels.as_ref().filter(|wanted| records[0].len() == 2 && **wanted != labels) {
        Some(wanted) => order(wanted, &labels)
            .map_err(|problem| Error::file(path, format!("its labels do not match the data's: {problem}")))?,
        None => (0..count).collect(),
    };
    Ok(order.into_iter().map(|line| records[line].last().cloned().unwrap_or_default()).collect())
}
