//! Files of coordinates, and of the cells between them.

use super::records::Records;
use super::{Decimal, Options, Source, dates};
use crate::fit::{At, Mesh};
use crate::{Error, Result};
use ndarray::{Array2, ArrayView1, s};

/// What a file of coordinates holds.
#[derive(Debug, Clone, PartialEq)]
pub enum Points {
    /// One coordinate for each point of a curve, and whether they are dates.
    Line(Vec<f64>, bool),
    /// Two or three in each row.
    Nodes(Array2<f64>),
}

impl From<Points> for At {
    fn from(points: Points) -> Self {
        match points {
            Points::Line(points, _) => Self::Points(points),
            Points::Nodes(nodes) => Self::Nodes(nodes),
        }
    }
}

/// Coordinates: from a vector, from one column or row of a table, or from two or three columns. The `decimal` mark is
/// needed only where the file leaves it open.
pub fn read_points(source: impl Into<Source>, decimal: Option<Decimal>) -> Result<Points> {
    let source = source.into();
    let (records, columns) = table(&source, decimal, 2)?;
    if columns.len() > 1 && (columns[0].len() > 1 || source.is_held()) {
        let nodes = numbers(&records, &columns, "a coordinate", f64::is_finite)?;
        return match nodes.ncols() {
            2 | 3 => Ok(Points::Nodes(nodes)),
            count => Err(Error::file(
                records.path,
                format!(
                    "it has {count} columns; give a point in each row, or pick one to three columns{}",
                    source.as_in("X,Y")
                ),
            )),
        };
    }
    let cells = columns.concat();
    match cells.iter().map(|cell| records.value(cell)).collect::<Option<Vec<f64>>>() {
        None => match dates::read(&cells) {
            Ok((days, is_dated)) => Ok(Points::Line(days, is_dated)),
            Err((row, problem)) => Err(records.fault(row, problem)),
        },
        Some(points) => match points.iter().position(|point| !point.is_finite()) {
            Some(row) => Err(records.fault(row, "a point has no coordinate")),
            None => Ok(Points::Line(points, false)),
        },
    }
}

/// The corners of a cell in each row, as they are counted in the file.
pub fn read_cells(source: impl Into<Source>) -> Result<Array2<usize>> {
    let source = source.into();
    let (records, columns) = table(&source, Some(Decimal::Point), 3)?;
    let is_index = |value: f64| value >= 0.0 && value.fract() == 0.0;
    Ok(numbers(&records, &columns, "the index of a point", is_index)?.mapv(|index| index as usize))
}

/// The columns that the source picks, or else all but one that numbers the rows. That one has no name or is an id, or it
/// counts up beside at `least` so many others, as neither a coordinate nor a corner does.
fn table(path: &Source, decimal: Option<Decimal>, least: usize) -> Result<(Records<'_>, Vec<Vec<String>>)> {
    let mut records = Records::read(path, &Options { decimal, ..Options::default() })?;
    let is_id = |name: &String| {
        ["id", "index", "node", "cell", "element", "unnamed: 0"].contains(&&*name.to_lowercase())
    };
    if path.is_held() {
        let has_ids = records.names.as_ref().is_some_and(|names| names.len() > 1 && is_id(&names[0]));
        let columns = records.columns.split_off(usize::from(has_ids));
        return Ok((records, columns));
    }
    // A first row of 0, 1, … may be the header that pandas makes up. But pandas gives coordinates a decimal point.
    let is_whole = |cell: &String| cell.parse::<i64>().is_ok();
    let is_default =
        records.picks.is_none() && records.names.as_ref().is_some_and(|names| names.iter().all(is_whole));
    if is_default && records.columns.iter().flatten().any(is_whole) {
        records.unname();
    }
    let (mut columns, names) =
        (std::mem::take(&mut records.columns), records.names.clone().unwrap_or_default());
    let counts_from =
        |first: usize| (first..).zip(&columns[0]).all(|(at, cell)| records.value(cell) == Some(at as f64));
    let is_numbered = columns.len() > least && columns[0].len() > 4 && (counts_from(0) || counts_from(1));
    if let Some(picks) = records.picks {
        let places = super::matching::picked(picks, &names).map_err(|problem| Error::file(path, problem))?;
        columns = places.into_iter().map(|at| columns[at].clone()).collect();
    } else if names.len() > 1 && (names[0].is_empty() || is_id(&names[0])) || is_numbered {
        columns.remove(0);
    }
    // Beside several columns of numbers, one of words holds names or remarks.
    let has_numbers =
        |column: &Vec<String>| column.iter().any(|cell| records.value(cell).is_some_and(f64::is_finite));
    if columns.iter().filter(|column| column.len() > 1 && has_numbers(column)).count() > 1 {
        columns.retain(has_numbers);
    }
    Ok((records, columns))
}

fn numbers(
    records: &Records,
    columns: &[Vec<String>],
    what: &str,
    is_sound: fn(f64) -> bool,
) -> Result<Array2<f64>> {
    let mut all = Array2::zeros((columns[0].len(), columns.len()));
    for ((row, column), value) in all.indexed_iter_mut() {
        let cell = &columns[column][row];
        let own = records.value(cell).filter(|&own| is_sound(own));
        *value = own.ok_or_else(|| records.fault(row, format!("`{cell}` is not {what}")))?;
    }
    // MATLAB keeps a point or a cell in each column.
    Ok(if all.nrows() <= 4 && all.ncols() > 4 { all.reversed_axes() } else { all })
}

/// The mesh of these cells. A first one of 0, 1, … is a header, unless it joins the others along a side and overlaps none.
fn mesh(nodes: &Array2<f64>, corners: &Array2<usize>) -> Result<Mesh> {
    let (width, others) = (corners.ncols(), corners.slice(s![1.., ..]));
    let whole = Mesh::new(nodes, corners);
    if others.is_empty() || !corners.row(0).iter().copied().eq(0..width) {
        return whole;
    }
    let shares_a_side = |cell: ArrayView1<usize>| {
        cell.iter().filter(|&&corner| corner < width).count() >= (width - 1).min(nodes.ncols())
    };
    match whole {
        Ok(whole) if others.rows().into_iter().any(shares_a_side) => Ok(whole),
        whole => Mesh::new(nodes, &others).or(whole),
    }
}

/// Where the functions of a file lie.
#[derive(Clone)]
pub(super) enum Support {
    Line(Vec<f64>, bool),
    Mesh(Mesh),
}

/// The support in each of some files of `points`. A file of `cells` goes with the nodes that it counts up to, and all
/// other nodes are a cloud.
pub(super) fn supports(
    points: &[&Source],
    cells: &[Source],
    decimal: Option<Decimal>,
) -> Result<Vec<Support>> {
    let all = points.iter().map(|&path| read_points(path, decimal)).collect::<Result<Vec<_>>>()?;
    let mut meshes = vec![None; all.len()];
    for path in cells {
        let corners = read_cells(path)?;
        // One bad index must not send them to other points, so they are judged by their median.
        let reach =
            2.0 * crate::numerics::median(corners.iter().map(|&corner| corner as f64 + 1.0).collect());
        let open = all.iter().enumerate().filter_map(|(at, own)| match own {
            Points::Nodes(nodes) if meshes[at].is_none() => Some((at, nodes)),
            _ => None,
        });
        let last = corners.iter().max().copied().unwrap_or(0);
        let miss = |nodes: &Array2<f64>| match (last..=last.saturating_add(1)).contains(&nodes.nrows()) {
            true => 0.0,
            false => (nodes.nrows() as f64 / reach).ln().abs(),
        };
        let Some((at, nodes)) = open.min_by(|a, b| miss(a.1).total_cmp(&miss(b.1))) else {
            return Err(Error::file(path, "cells need points, with two or three coordinates in each row"));
        };
        let fault =
            |problem| Error::file(path, format!("with the points in {}: {problem}", points[at].display()));
        let own = if path.is_held() { Mesh::new(nodes, &corners) } else { mesh(nodes, &corners) };
        meshes[at] = Some(own.map_err(fault)?);
    }
    let support = |((own, mesh), path): ((Points, Option<Mesh>), &&Source)| match (own, mesh) {
        (Points::Line(points, is_dated), _) => Ok(Support::Line(points, is_dated)),
        (_, Some(mesh)) => Ok(Support::Mesh(mesh)),
        (Points::Nodes(nodes), None) => {
            Mesh::cloud(&nodes).map(Support::Mesh).map_err(|problem| Error::file(path, problem))
        }
    };
    all.into_iter().zip(meshes).zip(points).map(support).collect()
}
