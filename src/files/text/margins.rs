//! Numbers that are not data: a first row of grid points, and a first column of row numbers.

use super::rows::Sheet;
use crate::files::{Data, Options};
use crate::{Error, Result};
use ndarray::{Array2, ArrayView1, Axis, s};
use std::collections::HashSet;
use std::path::Path;

/// Column names that announce labels.
const LABEL_NAMES: [&str; 12] =
    ["", "id", "index", "label", "name", "sample", "subject", "row", "no", "run", "trial", "unnamed: 0"];

pub(super) fn trim(sheet: Sheet, path: &Path, options: &Options) -> Result<Data> {
    let Sheet { mut values, top, side: mut labels, named_corner, line, mut empty } = sheet;
    let unsure = |what: &str, flag: &str| {
        Error::at_line(path, line, format!("{what}; say which with --{flag} yes or --{flag} no"))
    };
    let (row, column) = if options.columns { ("column", "row") } else { ("row", "column") };
    // With a header of numbers over a column of labels, the corner is empty or a word.
    let cornered = match &labels {
        Some(labels) => top.is_none() && announces_labels(&labels[0]),
        None => {
            named_corner
                || top.is_none()
                    && values[[0, 0]].is_nan()
                    && values.nrows() > 1
                    && are_identifiers(values.slice(s![1.., 0]))
        }
    };
    let cornered = cornered && is_monotone(values.slice(s![0, usize::from(labels.is_none())..]));
    if named_corner && !cornered {
        return Err(Error::at_line(
            path,
            line,
            "column 1 is not a number; leave a missing value empty, or write NA",
        ));
    }

    if labels.is_none() && values.ncols() > 1 {
        let first = values.column(0);
        let announced = top.as_ref().is_some_and(|names| announces_labels(&names[0]));
        let numbered = match options.labels {
            Some(stated) => stated,
            None if cornered
                || announced
                || first.len() >= 5 && are_identifiers(first) && is_count(first) =>
            {
                true
            }
            None if first.len() >= 5
                && are_identifiers(first)
                && values.iter().any(|value| value.fract().abs() > 0.0) =>
            {
                return Err(unsure(
                    &format!("the first {column} has distinct whole numbers, which may be labels or data"),
                    "labels",
                ));
            }
            None if first.len() >= 8
                && is_monotone(first)
                && is_even(first)
                && !is_even(values.column(1)) =>
            {
                let doubt = format!(
                    "the first {column} is evenly spaced. If it is the grid, {} --columns. Otherwise it \
                     may be labels or data",
                    if options.columns { "leave out" } else { "add" }
                );
                return Err(unsure(&doubt, "labels"));
            }
            None => false,
        };
        if numbered {
            labels = Some(first.iter().map(f64::to_string).collect());
            values.slice_collapse(s![.., 1..]);
        }
    }

    let mut grid = top.as_ref().and_then(|names| {
        names[names.len() - values.ncols()..]
            .iter()
            .map(|name| name.parse().ok())
            .collect::<Option<Vec<f64>>>()
    });
    let has_grid = match options.header {
        _ if top.is_some() || values.nrows() < 2 => false,
        Some(stated) => stated,
        None if cornered => true,
        None => is_grid(&values).ok_or_else(|| {
            unsure(
                &format!(
                    "the first {row} counts up, or rises or falls steadily, so it may be a header or a function"
                ),
                "header",
            )
        })?,
    };
    if has_grid {
        grid = Some(values.row(0).to_vec());
        values.slice_collapse(s![1.., ..]);
        labels.iter_mut().for_each(|labels| drop(labels.remove(0)));
        empty = empty.iter().filter_map(|above| above.checked_sub(1)).collect();
    }
    let grid = grid.filter(|grid| is_monotone(grid.into()));
    Ok(Data {
        path: path.into(),
        values: values.into_dyn(),
        header: top.is_some() || has_grid,
        grid,
        labels,
        empty_rows: empty,
    })
}

fn announces_labels(name: &str) -> bool {
    let name = name.to_lowercase();
    LABEL_NAMES.contains(&&*name) || name.ends_with("_id") || name.ends_with(" id")
}

fn is_monotone(values: ArrayView1<f64>) -> bool {
    let steps = || values.windows(2).into_iter().map(|pair| pair[1] - pair[0]);
    !values.is_empty()
        && !values[0].is_nan()
        && (steps().all(|step| step > 0.0) || steps().all(|step| step < 0.0))
}

pub(in crate::files) fn is_even(values: ArrayView1<f64>) -> bool {
    let step = (values[values.len() - 1] - values[0]) / (values.len() - 1) as f64;
    values
        .iter()
        .enumerate()
        .all(|(at, value)| (value - values[0] - step * at as f64).abs() < 0.05 * step.abs())
}

fn are_identifiers(values: ArrayView1<f64>) -> bool {
    let mut seen = HashSet::new();
    values.iter().all(|value| *value >= 0.0 && value.fract() == 0.0 && seen.insert(value.to_bits()))
}

/// Whether distinct whole numbers are 0, 1, 2, … or 1, 2, 3, …, in any order.
fn is_count(values: ArrayView1<f64>) -> bool {
    let (least, most) =
        values.fold((f64::MAX, 0.0f64), |(least, most), &value| (least.min(value), most.max(value)));
    least <= 1.0 && most - least + 1.0 == values.len() as f64
}

/// Whether the first row is the grid, or `None` if that cannot be told.
fn is_grid(values: &Array2<f64>) -> Option<bool> {
    let (first, others) = (values.row(0), values.slice(s![1..values.nrows().min(500), ..]));
    if !is_monotone(first) {
        return Some(false);
    }
    let counts = are_identifiers(first) && is_count(first) && first[0] <= 1.0;
    if first.len() < 3 {
        // pandas heads one or two columns with 0 and 1.
        let fractional = others.iter().filter(|value| value.fract().abs() > 0.0).count() == others.len();
        return if counts && first[0] == 0.0 && fractional {
            (first.len() == 2).then_some(true)
        } else {
            Some(false)
        };
    }

    let even = is_even(first) && !others.rows().into_iter().any(is_even);
    let mean = others.map_axis(Axis(0), |column| {
        column.iter().filter(|value| !value.is_nan()).sum::<f64>() / column.len() as f64
    });
    let distance = |row: ArrayView1<f64>| {
        row.iter().zip(&mean).map(|(value, mean)| (value - mean).powi(2).max(0.0)).sum::<f64>().sqrt()
    };
    let outlying =
        others.nrows() >= 3 && others.rows().into_iter().all(|row| distance(first) > 5.0 * distance(row));
    // A short row is evenly spaced by chance often enough; a grid's points are round too.
    let round = first.iter().all(|value| (value * 1e4).round() / 1e4 == *value);
    match (even && (counts || round || first.len() >= 8), outlying) {
        (true, _) if counts || outlying => Some(true),
        (true, _) if first.len() >= 5 => None,
        _ if outlying && others.nrows() >= 8 && first.len() >= 5 => Some(true),
        _ if first.len() >= 12 && others.nrows() >= 3 && !others.rows().into_iter().any(is_monotone) => None,
        _ => Some(false),
    }
}
