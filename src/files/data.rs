//! The functions in a file, and the options for reading them.

use super::{Decimal, Margin, Source};
use crate::space::is_even;
use ndarray::{ArrayD, Axis};
use std::path::PathBuf;

/// What a file cannot say for itself. The default works it out, and asks where there is doubt.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Options {
    /// Whether each function is a column, and not a row. In a stack of images, the last axis then counts them.
    pub columns: Option<bool>,
    /// The functions at the start that are really a header, such as the grid's points.
    pub header: Option<Margin>,
    /// The values at the start of each function that are really its labels.
    pub labels: Option<Margin>,
    /// The axis of an array that counts channels, from 0, or from −1 at the end. It becomes the second axis of the
    /// values. An array of one or two axes has none.
    pub channel_axis: Option<isize>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Rows are paired in order whatever their labels say, and columns go to a model in order whatever their names say.
    pub by_position: bool,
}

/// The functions in a file. Its `Display` form says what was read.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Data {
    /// The file, with any `:NAME`.
    pub path: PathBuf,
    /// One function along the first axis, with NaN in the gaps.
    pub values: ArrayD<f64>,
    /// The rows of the header.
    pub header: usize,
    /// The name that it gives each point.
    pub names: Option<Vec<String>>,
    /// The points of the grid, if it has them.
    pub grid: Option<Vec<f64>>,
    /// The columns of labels, as they were typed.
    pub labels: Vec<Vec<String>>,
    /// Rows of nothing but separators were skipped. For each, the number of functions above it.
    pub empty_rows: Vec<usize>,
    /// Whether the functions were put in the order of their partners.
    pub is_reordered: bool,
    pub(super) remarks: Vec<String>,
    pub(super) options: Options,
    /// Whether they were given in memory, where positions count from 0.
    pub(super) is_held: bool,
}

impl Data {
    /// Without any functions yet.
    pub(super) fn of(source: &Source, options: Options) -> Self {
        Self { path: source.to_path_buf(), is_held: source.is_held(), options, ..Self::default() }
    }

    /// The number of functions.
    pub fn count(&self) -> usize {
        self.values.len_of(Axis(0))
    }

    /// The number of missing values.
    pub fn gaps(&self) -> usize {
        self.values.iter().filter(|value| value.is_nan()).count()
    }

    /// A function's labels as one text, if it has any.
    pub fn title(&self, row: usize) -> Option<String> {
        self.labels
            .iter()
            .filter_map(|column| column.get(row).cloned())
            .reduce(|all, label| all + " " + &label)
    }

    /// Makes a function without values of each empty row that has fewer than `end` functions above it.
    pub(super) fn count_empty_rows(&mut self, end: usize) {
        let counted = self.empty_rows.partition_point(|&above| above < end);
        if counted == 0 {
            return;
        }
        let places = Vec::from_iter(
            self.empty_rows.drain(..counted).enumerate().map(|(earlier, above)| above + earlier),
        );
        self.empty_rows.iter_mut().for_each(|above| *above += counted);
        let function = |row: usize| places.binary_search(&row).err().map(|empty_above| row - empty_above);
        self.select(&Vec::from_iter((0..self.count() + counted).map(function)));
    }

    /// Keeps these functions, in this order. `None` is one without values.
    pub(super) fn select(&mut self, rows: &[Option<usize>]) {
        self.values = self.values.select(Axis(0), &Vec::from_iter(rows.iter().map(|row| row.unwrap_or(0))));
        for (mut function, _) in self.values.outer_iter_mut().zip(rows).filter(|(_, row)| row.is_none()) {
            function.fill(f64::NAN);
        }
        for column in &mut self.labels {
            *column = rows.iter().map(|row| row.map(|row| column[row].clone()).unwrap_or_default()).collect();
        }
    }

    /// The header and the labels in words, each after a semicolon.
    pub(super) fn margins(&self) -> String {
        let grid = self.grid.as_ref().map(|grid| {
            let uneven = if grid.len() > 2 && !is_even(grid) { ", uneven" } else { "" };
            format!(" (grid from {} to {}{uneven})", grid[0], grid[grid.len() - 1])
        });
        let margin = |count: usize, name: &str| match count {
            0 => String::new(),
            1 => format!("; {name}"),
            _ => format!("; {count} lines of {name}"),
        };
        margin(self.header, "header") + &grid.unwrap_or_default() + &margin(self.labels.len(), "labels")
    }
}

impl std::fmt::Display for Data {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let has_channels = self.options.channel_axis.is_some();
        let (count, shape) = (self.count(), &self.values.shape()[1 + usize::from(has_channels)..]);
        let plural = |count: usize| if count == 1 { "" } else { "s" };
        let sizes = shape.iter().map(ToString::to_string).collect::<Vec<_>>().join(" × ");
        match shape {
            [] | [1] => write!(f, "{count} single value{}", plural(count))?,
            [_] => write!(f, "{count} curve{} of {sizes} points", plural(count))?,
            [_, _] => write!(f, "{count} image{} of {sizes} points", plural(count))?,
            _ => write!(f, "{count} volume{} of {sizes} points", plural(count))?,
        }
        if has_channels {
            write!(f, ", in {} channel{}", self.values.shape()[1], plural(self.values.shape()[1]))?;
        }
        write!(f, "{}", self.margins())?;
        self.remarks.iter().try_for_each(|remark| write!(f, "; {remark}"))?;
        if !self.empty_rows.is_empty() {
            write!(f, "; skipped {} empty row{}", self.empty_rows.len(), plural(self.empty_rows.len()))?;
        }
        let gapped =
            self.values.outer_iter().filter(|function| function.iter().any(|value| value.is_nan())).count();
        if gapped > 0 {
            write!(f, "; {} gap{} in {gapped} of them", self.gaps(), plural(self.gaps()))?;
        }
        Ok(())
    }
}
