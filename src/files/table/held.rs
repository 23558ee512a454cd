//! The table of a frame in memory.

use super::{Table, announces};
use crate::files::Decimal;
use crate::files::frame::Frame;
use crate::files::sheet::number::parse;
use crate::limits::check_memory;
use crate::{Error, Result};
use ndarray::{Array2, ShapeBuilder};
use std::path::Path;

impl<'a> Table<'a> {
    /// Its names are the first row.
    pub fn of_frame(frame: &'a Frame) -> Result<Self> {
        let shape = (frame.rows() + 1, frame.columns.len());
        check_memory("reading this table", 16.0 * shape.0 as f64 * shape.1 as f64)?;
        let mut values = Vec::with_capacity(shape.0 * shape.1);
        for (name, column) in &frame.columns {
            let cells = [parse(name, Decimal::Point)]
                .into_iter()
                .chain((0..column.len()).map(|row| column.value(row)));
            values.extend(cells.map(|value| value.unwrap_or(f64::NAN)));
        }
        let values = Array2::from_shape_vec(shape.f(), values).expect("as many values");
        Ok(Self { values, words: [1, 0], frame: Some(frame), is_held: true, ..Self::default() })
    }

    /// The columns that a frame says are labels.
    pub fn stated_labels(&self) -> usize {
        self.frame.map_or(0, |frame| frame.labels)
    }

    /// Those, and then any ids that came with it from a file.
    pub fn frame_labels(&mut self) -> usize {
        let Some(frame) = self.frame else { return 0 };
        let is_id = |&at: &usize| {
            let (name, column) = &frame.columns[at];
            let values = || (0..column.len()).map(|row| column.value(row));
            // NO is also a gas.
            announces(name)
                && !name.eq_ignore_ascii_case("no")
                && values().all(|value| value.is_none_or(|value| value.fract() == 0.0))
        };
        let ids = Vec::from_iter((frame.labels..frame.columns.len() - 1).take_while(is_id));
        self.remarks.extend(ids.iter().map(|&at| format!("`{}` is taken as labels", frame.columns[at].0)));
        frame.labels + ids.len()
    }
}

impl Frame {
    /// Whether most of a column is words.
    pub(in crate::files) fn is_words(&self, column: usize) -> bool {
        let cells = &self.columns[column].1;
        2 * (0..cells.len()).filter(|&row| cells.value(row).is_none()).count() > cells.len()
    }

    /// Refuses words and infinities in some `lines` and `columns` of its table.
    pub(super) fn check(&self, path: &Path, [lines, columns]: [&[usize]; 2]) -> Result<()> {
        for &at in columns {
            let (name, column) = &self.columns[at];
            let mut rows = lines.iter().filter_map(|line| line.checked_sub(1));
            if let Some(row) = rows.find(|&row| column.value(row).is_none_or(f64::is_infinite)) {
                let remedy = match self.is_words(at) {
                    true => "leave the column out, make it the index, or name it among the scalars",
                    false => "mark a missing value as NaN",
                };
                let cell = column.text(row);
                return Err(Error::file(
                    path,
                    format!("`{cell}` at position {row} of the column `{name}` is not a number; {remedy}"),
                ));
            }
        }
        Ok(())
    }
}
