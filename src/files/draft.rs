//! A file half read: its cells are known, and which of them are data may be in doubt.

use super::content::{Content, Opened};
use super::matching::{picked, places};
use super::sheet::number::decimal;
use super::sheet::{Doubt, text};
use super::table::{Context, FUNCTIONS, POINTS, Span, Table, is_count, smoother};
use super::{Data, Decimal, Margin, Options, Source, unravelled};
use crate::{Error, Result};
use ndarray::{ArrayD, Axis};
use std::path::Path;

pub(super) struct Draft<'a> {
    pub path: &'a Source,
    pub options: Options,
    /// The columns that the source names.
    pub picks: Option<&'a str>,
    /// Empty, if the functions are in `stack`.
    pub table: Table<'a>,
    /// An array that has not two axes, and so no margins.
    stack: Option<ArrayD<f64>>,
    pub decimal: Decimal,
    pub decimal_doubt: Doubt,
    pub header: Span,
    pub labels: Span,
    /// The doubt about its last column.
    pub last: Option<String>,
    /// The functions and the points that are data, where they are picked by name.
    kept: [Option<Vec<usize>>; 2],
}

impl<'a> Draft<'a> {
    pub fn new(
        path: &'a Source,
        opened: &'a mut Opened,
        mut options: Options,
        points: Option<usize>,
    ) -> Result<Self> {
        if path.is_held() {
            options.columns = Some(false);
        }
        let (picks, is_turned) = (opened.1, options.columns == Some(true));
        let (mut mark, mut decimal_doubt, mut stack) = (Decimal::Point, None, None);
        let mut of_rows = |rows: Vec<_>, doubt: Doubt| {
            let (found, other) = options.decimal.map_or_else(|| decimal(&rows), |stated| (stated, None));
            (mark, decimal_doubt) = (found, doubt.or(other));
            Table::of_rows(rows, found, points.filter(|_| !is_turned), path)
        };
        let mut table = match &mut opened.0 {
            Content::Text(text, code_page) => {
                let (rows, doubt) = text::rows(text, path, options.decimal)?;
                let mut table = of_rows(rows, doubt)?;
                table.remarks.extend(code_page.map(|name| format!("taken as {name}")));
                table
            }
            Content::Cells(rows) => of_rows(std::mem::take(rows), None)?,
            Content::Frame(frame) => Table::of_frame(frame)?,
            Content::Array(array) => match checked(std::mem::take(array), path)? {
                array if array.ndim() == 2 => Table::of_array(array.into_dimensionality().expect("two axes")),
                array => {
                    stack = Some(arranged(array, options, path)?);
                    Table::default()
                }
            },
        };
        if path.is_held() {
            table.is_held = true;
            options.header = Some(Margin::Lines(usize::from(!table.is_array())));
        }
        options.channel_axis =
            options.channel_axis.filter(|_| stack.as_ref().is_some_and(|stack| stack.ndim() > 2));
        let table = if is_turned { table.turned() } else { table };
        let (header, labels, last, kept) = Default::default();
        Ok(Self {
            path,
            options,
            picks,
            table,
            stack,
            decimal: mark,
            decimal_doubt,
            header,
            labels,
            last,
            kept,
        })
    }

    /// `is_meant` says that a stated `Yes` is about this file, and not only about its partner.
    pub fn find_header(&mut self, is_meant: bool, context: Context) {
        self.header = self.table.header(self.options.header, is_meant, context);
        self.table.trim(self.header.most);
    }

    pub fn find_labels(&mut self, is_meant: bool, context: Context) {
        if self.table.is_held {
            self.labels = Span::of(self.table.frame_labels());
            return;
        }
        self.labels = self.table.labels(self.header.most, self.options.labels, is_meant, context);
        if self.picks.is_none() && matches!(context, Context::Alone | Context::Partner(..)) {
            self.last = self.table.doubt_last(self.header.most, self.labels.most);
        }
    }

    pub fn shape(&self) -> &[usize] {
        self.stack.as_ref().map_or(self.table.values.shape(), |stack| stack.shape())
    }

    /// Whether a stack may have its count on the last axis: it has the shape for that, or is smooth along its first.
    pub fn may_count_last(&self) -> bool {
        let stack = self.stack.as_ref().filter(|stack| {
            stack.ndim() > 2 && self.options.columns.is_none() && self.options.channel_axis.is_none()
        });
        stack.is_some_and(|stack| {
            let (last, shape) = (stack.ndim() - 1, stack.shape());
            let is_square = shape[..last].iter().all(|&length| length == shape[0]) && shape[0] != shape[last];
            let smoother = smoother(stack.view(), [Axis(0), Axis(last)]);
            shape[0] > 2 && shape[last] > 4 && smoother.map_or(is_square, |axis| axis == Axis(0))
        })
    }

    /// Keeps the columns that the source names. No other is data then, so the labels are not in doubt, unless the table
    /// may be a long one.
    pub fn pick(&mut self) -> Result<()> {
        let (Some(picks), axis) = (self.picks, self.table.columns()) else { return Ok(()) };
        let namings = match axis {
            POINTS => self.namings(),
            _ => (0..self.labels.most).map(|at| self.table.texts(POINTS, at).collect()).collect(),
        };
        let unnamed = format!("it has no header, so no column is named `{picks}`");
        let places = first_of(&namings, |names| picked(picks, names)).unwrap_or(Err(unnamed));
        self.kept[axis.0] = Some(places.map_err(|problem| Error::file(self.path, problem))?);
        if axis == POINTS {
            self.labels = Span::of(self.labels.least);
            if self.kept[1].as_ref().is_some_and(|kept| kept.len() == 1)
                && !matches!(self.options.labels, Some(Margin::Lines(_)))
            {
                self.table.doubt_visits(self.header.most, &mut self.labels);
            }
        }
        Ok(())
    }

    /// Keeps the points that have these names, in their order, or says why not. Picked ones may have other names.
    pub fn find(&mut self, wanted: &[String]) -> Result<(), String> {
        let (own, all) = (self.points(), Vec::from_iter(0..self.table.values.ncols()));
        let among = |points: &[usize], names: &[String]| {
            let places = places(wanted, &Vec::from_iter(points.iter().map(|&point| names[point].clone())))?;
            Ok::<_, String>(Vec::from_iter(places.into_iter().map(|place| points[place])))
        };
        let is_picked = self.kept[1].is_some();
        let found = |names: &[String]| {
            among(&own, names).or_else(|problem| if is_picked { Err(problem) } else { among(&all, names) })
        };
        match first_of(&self.namings(), found) {
            Some(Ok(points)) => {
                let spare = own.len().saturating_sub(points.len());
                self.table
                    .remarks
                    .extend((spare > 0).then(|| format!("columns that the model does not take: {spare}")));
                (self.kept[1], self.labels.doubt) = (Some(points), None);
            }
            Some(Err(problem)) if !is_picked => return Err(problem),
            _ => {}
        }
        Ok(())
    }

    /// Whether its header only counts more columns than so many `points`, as that of pandas does on a finer grid.
    pub fn counts_past(&self, points: usize) -> bool {
        let grid = self.table.grid(self.header.most, &self.points());
        grid.is_some_and(|grid| grid.len() > points && is_count(grid.into_iter()))
    }

    fn namings(&self) -> Vec<Vec<String>> {
        self.table.namings(self.header.most, self.labels.most)
    }

    pub fn points(&self) -> Vec<usize> {
        self.kept[1].clone().unwrap_or_else(|| (self.labels.most..self.table.end()).collect())
    }

    pub fn finish(mut self, context: Context) -> Result<Data> {
        let data = Data::of(self.path, self.options);
        if let Some(values) = self.stack {
            return Ok(Data { values, ..data });
        }
        let (header, points, names) = (self.header.most, self.points(), self.namings().into_iter().next());
        let mut table = self.table;
        if header >= table.values.nrows() || points.is_empty() {
            return Err(Error::file(self.path, "nothing is left beside its header and its labels"));
        }
        let mut is_data = vec![false; table.values.ncols()];
        points.iter().for_each(|&point| is_data[point] = true);
        let is_label = |&at: &usize| !is_data[at] && (at < self.labels.most || table.can_label(header, at));
        let labels = Vec::from_iter((0..is_data.len()).filter(is_label));
        let unread =
            (table.end()..is_data.len()).filter(|at| !labels.contains(at) && self.kept[1].is_none()).count();
        table.remarks.extend((unread > 0).then(|| format!("columns of remarks: {unread}")));
        let label = labels.iter().copied().rfind(|&at| at < self.labels.most);
        let functions = self.kept[0].take().unwrap_or_else(|| table.functions(header, label, context));
        if functions.is_empty() {
            return Err(Error::file(self.path, "it only repeats its header"));
        }
        table.check(self.path, [&functions, &points])?;
        let column = |&at: &usize| functions.iter().map(|&row| table.text(row, at)).collect();
        let (labels, grid) = (labels.iter().map(column).collect(), table.grid(header, &points));
        let mut values = table.values;
        for (axis, kept) in [(FUNCTIONS, &functions), (POINTS, &points)] {
            match kept.windows(2).all(|pair| pair[0] + 1 == pair[1]) {
                true => values.slice_axis_inplace(axis, (kept[0]..kept[0] + kept.len()).into()),
                false => values = values.select(axis, kept),
            }
        }
        Ok(Data {
            values: values.into_dyn(),
            names: names.map(|names| points.iter().map(|&point| names[point].clone()).collect()),
            empty_rows: table
                .empty
                .iter()
                .filter(|&&above| above >= header)
                .map(|&above| functions.partition_point(|&row| row < above))
                .collect(),
            remarks: table.remarks,
            header,
            grid,
            labels,
            ..data
        })
    }
}

/// The first result that is good, or else the first.
fn first_of<T>(
    namings: &[Vec<String>],
    find: impl Fn(&[String]) -> Result<T, String>,
) -> Option<Result<T, String>> {
    namings.iter().map(|names| find(names)).min_by_key(Result::is_err)
}

/// The array with the axis that counts its functions first, and then any that counts channels.
fn arranged(array: ArrayD<f64>, options: Options, path: &Path) -> Result<ArrayD<f64>> {
    let (mut axes, count) = (Vec::from_iter(0..array.ndim()), array.ndim() as isize);
    let channels = match options.channel_axis.filter(|_| count > 2) {
        Some(axis) if (-count..count).contains(&axis) => Some(axes.remove(axis.rem_euclid(count) as usize)),
        Some(axis) => {
            return Err(Error::file(
                path,
                format!("the array has the shape {:?}, and so no axis {axis}", array.shape()),
            ));
        }
        None => None,
    };
    axes.rotate_right(usize::from(options.columns == Some(true)));
    if let Some(axis) = channels {
        axes.insert(1, axis);
    }
    Ok(array.permuted_axes(axes))
}

fn checked(array: ArrayD<f64>, path: &Source) -> Result<ArrayD<f64>> {
    let problem = if array.ndim() == 0 || array.is_empty() {
        format!("the array has the shape {:?}, so it holds no functions", array.shape())
    } else if let Some(at) = array.iter().position(|value| value.is_infinite()) {
        let width = array.len() / array.shape()[0];
        let place = match path.is_held() {
            true => format!("the value at {:?}", unravelled(at, array.shape())),
            false => format!("row {}, value {}", at / width + 1, at % width + 1),
        };
        format!("{place} is infinite; mark a missing value as NaN")
    } else {
        return Ok(array);
    };
    Err(Error::file(path, problem))
}
