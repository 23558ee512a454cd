//! The ways to read functions: alone, in pairs, and for a model.

use super::content::Opened;
use super::draft::Draft;
use super::questions::ask;
use super::table::{Context, is_count, is_monotone};
use super::{Answer, Data, Margin, Options, Question, Source, align};
use crate::fit::Layout;
use crate::{Error, Result};
use ndarray::Axis;
use std::path::Path;

/// Reads a table or an array in any of the formats of `docs/files.md`. `FILE:NAME` picks from what the file holds.
pub fn read(path: impl AsRef<Path>) -> Result<Data> {
    Options::default().read(path)
}

/// Reads inputs and outputs, and [pairs](align) them. Each file helps to tell the other's header and labels from its data.
pub fn read_pairs(sources: [impl Into<Source>; 2], mut options: [Options; 2]) -> Result<[Data; 2]> {
    let [x, y] = &sources.map(Into::into);
    let (inputs, outputs) = rayon::join(|| x.open(), || y.open());
    let (mut inputs, mut outputs) = (inputs?, outputs?);
    // One channel axis for both files is that of the one with an axis to spare, if only one has.
    let axes = [inputs.0.axes(), outputs.0.axes()];
    if options[0].channel_axis == options[1].channel_axis && axes[0] != axes[1] {
        options[usize::from(axes[1] < axes[0])].channel_axis = None;
    }
    let drafts = rayon::join(
        || Draft::new(x, &mut inputs, options[0], None),
        || Draft::new(y, &mut outputs, options[1], None),
    );
    let mut drafts = [drafts.0?, drafts.1?];
    // One answer for both files is about the table, if the other is an array.
    let is_meant = |side: usize| !drafts[side].table.is_array() || drafts[1 - side].table.is_array();
    let is_meant = [0, 1].map(is_meant);
    let [x, y] = &mut drafts;
    x.find_header(is_meant[0], Context::Partner(&y.table, 0));
    y.find_header(is_meant[1], Context::Partner(&x.table, 0));
    x.find_labels(is_meant[0], Context::Partner(&y.table, y.header.most));
    y.find_labels(is_meant[1], Context::Partner(&x.table, x.header.most));
    let picked = drafts.each_mut().map(Draft::pick);
    ask(drafts.each_ref())?;
    picked.into_iter().collect::<Result<()>>()?;

    // Columns of one table are paired as they stand.
    let table = |draft: &Draft| draft.path.to_str()?.strip_suffix(draft.picks?).map(String::from);
    let is_one_table = table(&drafts[0]).is_some() && table(&drafts[0]) == table(&drafts[1]);
    let [inputs, outputs] = drafts.map(|draft| draft.finish(Context::Alone));
    let (mut inputs, mut outputs) = (inputs?, outputs?);
    outputs.options.by_position |= is_one_table;
    align(&mut inputs, &mut outputs)?;
    refuse_last_grid([&inputs, &outputs])?;
    Ok([inputs, outputs])
}

/// A header may stand last, where no option reaches it. It alone rises steadily and is the same in both files.
fn refuse_last_grid(both: [&Data; 2]) -> Result<()> {
    let is_grid = |row: usize| {
        let [x, y] = both.map(|data| data.values.index_axis(Axis(0), row));
        x.len() >= 8 && x == y && is_monotone(&Vec::from_iter(x.iter().copied()))
    };
    match both[0].count().checked_sub(2) {
        Some(before) if !both[0].is_held && is_grid(before + 1) && !is_grid(before) => Err(Error::file(
            &both[0].path,
            "its last function is the same in the outputs, and looks like the grid; move it to the front, or leave it out",
        )),
        _ => Ok(()),
    }
}

impl Options {
    /// Like [`read`], under these options.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Data> {
        self.read_in(&path.into(), Context::Alone)
    }

    pub(super) fn read_in(&self, path: &Source, context: Context) -> Result<Data> {
        let mut opened = path.open()?;
        let mut draft = self.draft(path, &mut opened, context)?;
        let picked = draft.pick();
        ask([&draft; 2])?;
        picked.and_then(|()| draft.finish(context))
    }

    /// Reads functions for one channel of a model, in its shape unless they have other coordinates or `may_differ`.
    /// Their columns are found by the model's names, if both have names. An empty row between others is a function without values.
    pub fn read_for(&self, source: impl Into<Source>, layout: &Layout, may_differ: bool) -> Result<Data> {
        let (path, shape, names) = (&source.into(), layout.shape(), layout.titles());
        let context = Context::Model(&names, layout.points());
        let mut opened = path.open()?;
        let channel_axis = self.channel_axis.filter(|_| opened.0.axes() == shape.len() + 2);
        let mut draft = Self { channel_axis, ..*self }.draft(path, &mut opened, context)?;
        draft.options.columns.get_or_insert(false);
        let picked = draft.pick();
        // One function may be given as a column.
        let is_column =
            draft.points().len() == 1 && [draft.table.values.nrows() - draft.header.most] == *shape;
        let is_finer = may_differ && draft.counts_past(layout.points());
        let named = if names.is_empty() || self.by_position || is_column || is_finer {
            Ok(())
        } else {
            draft.find(&names)
        };
        // No answer about its margins helps a table that fits only the other way round.
        if draft.table.values.ncols() < shape[0] && shape.len() == 1 {
            (draft.header.doubt, draft.labels.doubt) = (None, None);
        }
        ask([&draft; 2])?;
        let (labels, mut data) = (draft.labels.most, picked.and_then(|()| draft.finish(context))?);
        if data.labels.is_empty() {
            data.count_empty_rows(data.count());
        }

        let (found, skipped) = (data.values.shape().to_vec(), 1 + usize::from(channel_axis.is_some()));
        let fits = found[skipped..] == *shape || found.len() == 1 && shape == [1];
        // A single function may come as a column, or without an axis that counts it.
        if !fits && (found == shape || found == [layout.points(), 1]) {
            let values = data.values.to_shape([&[1], shape].concat()).expect("as many values").into_owned();
            return Ok(Data { values, labels: Vec::new(), names: None, grid: None, ..data });
        }
        if self.by_position && fits {
            return Ok(Data { names: None, grid: None, ..data });
        }
        let problem = match named {
            _ if data.grid.as_deref().is_some_and(|grid| is_grid_for(grid, layout)) => return Ok(data),
            _ if may_differ && !fits => return Ok(Data { grid: None, ..data }),
            Err(_) if layout.coordinates().is_some() && data.grid.as_deref().is_some_and(|grid| !is_count(grid.iter().copied())) && !fits => {
                "its points span under half of the model's domain, as if in another unit; if they are right, also give \
                 them as its points".into()
            }
            Err(problem) if !may_differ && !is_near(data.grid.as_deref(), &names) => {
                format!("its columns are not the model's: {problem}")
            }
            _ if !fits => format!("it has {data}, but the model takes functions of the shape {shape:?}"),
            _ => return Ok(Data { grid: None, ..data }),
        };
        let is_turned =
            found[..found.len() - 1] == *shape || found.len() == 2 && [found[0] + data.header] == *shape;
        let spare = found.get(1).filter(|_| shape.len() == 1).and_then(|width| width.checked_sub(shape[0]));
        let answers = [
            (!fits && layout.coordinates().is_some() && found[1..].iter().sum::<usize>() <= 4)
                .then_some((Answer::Long([true; 2]), "a row is one measurement")),
            fits.then_some((Answer::ByPosition, "they are in the model's order")),
            (!fits && !is_turned && found.len() == shape.len() + skipped && data.names.is_none())
                .then_some((Answer::Resample, "they cover the same domain")),
            (!fits && found.len() == shape.len() + 2)
                .then_some((Answer::ChannelAxis, "its second axis counts channels")),
            (is_turned && self.columns.is_none())
                .then_some((Answer::Columns([true; 2]), "the functions are in columns")),
            spare
                .filter(|spare| (1..=3).contains(spare) && self.labels.is_none() && data.names.is_none())
                .map(|spare| {
                    (Answer::Labels([Margin::Lines(labels + spare); 2]), "the first values are labels")
                }),
        ];
        let problem = format!("{}: {problem}", path.display());
        Err(Error::Questions(vec![Question { problem, answers: answers.into_iter().flatten().collect() }]))
    }

    fn draft<'a>(&self, path: &'a Source, opened: &'a mut Opened, context: Context) -> Result<Draft<'a>> {
        let points = if let Context::Model(_, points) = context { Some(points) } else { None };
        let mut draft = Draft::new(path, opened, *self, points)?;
        // The options of a fit may be passed on as they were, whatever kind of file is predicted for.
        let is_meant = !draft.table.is_array() || points.is_none();
        draft.find_header(is_meant, context);
        draft.find_labels(is_meant, context);
        Ok(draft)
    }
}

/// Whether a header gives coordinates in a model's domain. One that counts the columns does not, and one that spans under
/// half of the domain is likely in another unit.
fn is_grid_for(grid: &[f64], layout: &Layout) -> bool {
    let span = |points: &[f64]| (points[points.len() - 1] - points[0]).abs();
    !is_count(grid.iter().copied()) && layout.coordinates().is_some_and(|own| 2.0 * span(grid) >= span(own))
}

/// Whether a grid is the one that these names spell, but for rounding to a twentieth of a step.
fn is_near(grid: Option<&[f64]>, names: &[String]) -> bool {
    grid.filter(|grid| grid.len() == names.len() && grid.len() > 1).is_some_and(|grid| {
        let step = |at: usize| (grid[at.max(1)] - grid[at.max(1) - 1]).abs();
        names
            .iter()
            .enumerate()
            .all(|(at, name)| name.parse().is_ok_and(|point: f64| (point - grid[at]).abs() < 0.05 * step(at)))
    })
}
