//! The channels of one file, and whose they are.

use super::matching::partly;
use super::points::Support;
use super::{Answer, Data, Options, Question, Source, dates, listed, variety};
use crate::fit::Channel;
use crate::{Error, Result};
use ndarray::{ArrayD, Axis};
use std::path::Path;

pub(super) struct Part {
    /// Its path, its options and its labels. The values are in the channels.
    pub rows: Data,
    pub channels: Vec<Channel>,
    /// What was read.
    pub summary: String,
    /// Whether it has a function in each row, or in each column.
    pub is_wide: bool,
}

impl Part {
    pub fn of_records(
        source: &Source,
        options: Options,
        labels: Vec<Vec<String>>,
        channels: Vec<Channel>,
        summary: String,
    ) -> Self {
        let values = ArrayD::zeros(vec![channels[0].count(), 0]);
        Self { rows: Data { values, labels, ..Data::of(source, options) }, channels, summary, is_wide: false }
    }

    /// `name` is that of its channel. `points` is a file of coordinates and what it holds, which takes the place of the header's.
    pub fn of_functions(name: &str, mut data: Data, points: Option<(&Path, &Support)>) -> Result<Self> {
        let (summary, empty) = (data.to_string(), ArrayD::zeros(vec![data.count(), 0]));
        let (values, names) = (std::mem::replace(&mut data.values, empty), data.names.take());
        let of_names = || {
            dates::read(names.as_ref().filter(|names| names.len() > 1)?)
                .ok()
                .filter(|(days, _)| days.is_sorted_by(|a, b| a < b))
        };
        let of_header = data.grid.take().map(|grid| (grid, false)).or_else(of_names);
        let of_header = of_header.map(|(points, is_dated)| Support::Line(points, is_dated));
        let support = points.or(of_header.as_ref().map(|own| (&*data.path, own)));
        let summary = match support {
            Some((_, Support::Mesh(mesh))) => {
                format!("{}; on {mesh}", summary.replacen("curve", "function", 1))
            }
            _ => summary,
        };
        let channel = |name: &str, values: ndarray::ArrayViewD<f64>| {
            let mut channel = Channel::new(name, &values)?;
            if let Some((path, support)) = support {
                channel.layout.is_dated = matches!(support, Support::Line(_, true));
                let placed = match support {
                    Support::Line(coordinates, _) => channel.at(coordinates),
                    Support::Mesh(mesh) => channel.on(mesh),
                };
                channel = placed.map_err(|problem| Error::file(path, problem))?;
            }
            channel.layout.names = names.clone();
            Ok(channel)
        };
        let channels = match data.options.channel_axis {
            Some(_) => values
                .axis_iter(Axis(1))
                .zip(1..)
                .map(|(own, at)| channel(&format!("{name} {at}"), own))
                .collect(),
            None => channel(name, values.view()).map(|own| vec![own]),
        };
        Ok(Self { channels: channels?, rows: data, summary, is_wide: true })
    }

    /// Puts its functions in the order of the `first` part's, and says what that left out or left empty.
    pub fn join(&mut self, first: &Data) -> Result<Vec<String>> {
        let (own, path, other) = (&self.rows, self.rows.path.display().to_string(), first.path.display());
        let by_label = [own, first].iter().all(|rows| !rows.labels.is_empty() && !rows.options.by_position);
        if !by_label && own.count() != first.count() {
            let counts = format!("{other} has {} pairs, and {path} has {}", first.count(), own.count());
            return Err(Error::Data(format!("{counts}; give both the same rows, or both a column of ids")));
        }
        if !by_label || own.labels == first.labels {
            let is_blind = !self.is_wide && own.labels.is_empty() != first.labels.is_empty();
            return Ok(Vec::from_iter(
                is_blind.then(|| format!("{other} and {path} are paired in order, since only one has ids")),
            ));
        }
        let order = partly(&first.labels, &own.labels).map_err(|problem| {
            let answers = (own.count() == first.count())
                .then_some((Answer::ByPosition, "the rows are paired in order"));
            let problem = format!("{path}: its ids do not match those of {other}: {problem}");
            Error::Questions(vec![Question { problem, answers: answers.into_iter().collect() }])
        })?;
        let mut is_used = vec![false; own.count()];
        order.iter().flatten().for_each(|&row| is_used[row] = true);
        let missing = Vec::from_iter(
            (0..order.len()).filter(|&row| order[row].is_none()).filter_map(|row| first.title(row)),
        );
        let spare =
            Vec::from_iter((0..own.count()).filter(|&row| !is_used[row]).filter_map(|row| own.title(row)));
        let notes = [
            (!missing.is_empty()).then(|| {
                format!(
                    "{path} has nothing for {} of the ids in {other}: {}",
                    variety(&missing),
                    listed(&missing)
                )
            }),
            (!spare.is_empty()).then(|| {
                format!(
                    "Left out {} of the ids in {path}, which {other} lacks: {}",
                    spare.len(),
                    listed(&spare)
                )
            }),
        ];
        if !order.iter().copied().eq((0..own.count()).map(Some)) {
            self.channels = self.channels.iter().map(|channel| channel.select(&order)).collect();
            self.rows.select(&order);
            self.rows.is_reordered = true;
        }
        Ok(notes.into_iter().flatten().collect())
    }
}
