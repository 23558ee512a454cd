//! Several files as the channels of one set of pairs.

use super::matching::namesake;
use super::part::Part;
use super::points::{Support, supports};
use super::table::Context;
use super::{Data, Options, Source, covariates, listed, long, read_pairs, unravelled};
use crate::error::ensure;
use crate::fit::{BadCell, Channel, Layout, Model, Side};
use crate::{Error, Result};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Where the channels are. What has two values has them for the inputs and for the outputs.
#[derive(Debug, Clone, Default)]
pub struct Sources {
    /// The inputs that are functions, each as `FILE` or `FILE:NAME`.
    pub inputs: Vec<Source>,
    /// A table with a column for each covariate.
    pub scalars: Option<Source>,
    /// The outputs.
    pub outputs: Vec<Source>,
    /// Whether the files are long tables: a row is an id, a coordinate, and a value for each channel.
    pub long: [bool; 2],
    /// Files of coordinates: one for all the files of a side, or one for each.
    pub points: [Vec<Source>; 2],
    /// Files of cells, one for each mesh among those coordinates. Nodes without any are a cloud.
    pub cells: Vec<Source>,
    /// Whether functions without coordinates cover a model's domain, whatever their shape.
    pub resample: bool,
    /// What the files cannot say for themselves.
    pub options: [Options; 2],
}

/// Channels whose functions are in the same order: that of the first file.
pub struct Dataset {
    /// The inputs, with the covariates last.
    pub inputs: Vec<Channel>,
    /// The outputs.
    pub outputs: Vec<Channel>,
    /// What was read from each file, and how they were joined.
    pub notes: Vec<String>,
    /// What those say was changed or left out.
    pub notices: Vec<String>,
    /// The number of pairs and their labels, without any values.
    pub rows: Data,
    /// For each channel of each side, its file and whether that is a wide table.
    origins: [Vec<(Data, bool)>; 2],
}

impl Sources {
    /// Reads them all. Files that have labels or ids are joined by them, and others in order.
    pub fn read(&self) -> Result<Dataset> {
        self.gather(None)
    }

    /// The same for some models, which have the same inputs. The channels come in the models' order.
    pub fn read_for(&self, models: &[Model]) -> Result<Dataset> {
        let outputs = Vec::from_iter(models.iter().map(Model::output));
        self.gather(Some([models.first().map(Model::inputs).unwrap_or_default().iter().collect(), outputs]))
    }

    /// Every file that is named.
    pub fn files(&self) -> Vec<PathBuf> {
        let all = [&self.inputs, &self.outputs]
            .into_iter()
            .chain(&self.points)
            .flatten()
            .chain(&self.cells)
            .chain(&self.scalars);
        all.filter_map(Source::file).collect()
    }

    fn gather(&self, wanted: Option<[Vec<&Layout>; 2]>) -> Result<Dataset> {
        let functions = |side: usize| {
            wanted
                .as_ref()
                .map(|all| Vec::from_iter(all[side].iter().copied().filter(|own| !own.is_covariate())))
        };
        // The first files of the two sides help to tell each other's margins.
        let pair = self
            .inputs
            .first()
            .zip(self.outputs.first())
            .filter(|_| wanted.is_none() && self.long == [false; 2]);
        let [x, y] = match pair {
            Some((x, y)) => read_pairs([x, y], self.options)?.map(Some),
            None => [None, None],
        };
        let files = BTreeMap::from_iter(self.points.iter().flatten().map(|source| (&**source, source)));
        let supports = BTreeMap::from_iter(files.keys().copied().zip(supports(
            &Vec::from_iter(files.values().copied()),
            &self.cells,
            self.options[0].decimal,
        )?));
        let (inputs, outputs) = rayon::join(
            || self.side(0, x, functions(0), &supports),
            || self.side(1, y, functions(1), &supports),
        );
        let mut parts = [inputs?, outputs?];
        let known = wanted
            .as_ref()
            .map(|all| Vec::from_iter(all[0].iter().copied().filter(|own| own.is_covariate())));
        match (&self.scalars, &known) {
            (Some(path), Some(known)) if known.is_empty() => {
                return Err(Error::file(path, "the model takes no covariates"));
            }
            (Some(path), _) => {
                let labelled = parts.iter().flatten().find(|part| !part.rows.labels.is_empty());
                let labels = labelled.map(|part| &part.rows.labels[..]).unwrap_or_default();
                let part = covariates::read(path, self.options[0], labels, known.as_deref())?;
                parts[0].push(part);
            }
            (None, Some(known)) if !self.inputs.is_empty() => {
                ensure!(
                    known.is_empty(),
                    "the model also takes the covariates {}",
                    listed(known.iter().map(|own| &own.name))
                );
            }
            _ => {}
        }

        let remarks = |part: &Part| {
            Vec::from_iter(
                part.rows.remarks.iter().map(|remark| format!("{}: {remark}", part.rows.path.display())),
            )
        };
        let remarks = Vec::from_iter(parts.iter().flatten().flat_map(remarks));
        let mut notes = Vec::new();
        let summaries = Vec::from_iter(
            parts.iter().flatten().map(|part| format!("{}: {}", part.rows.path.display(), part.summary)),
        );
        let mut all = parts.iter_mut().flatten();
        let mut rows =
            all.next().map(|first| first.rows.clone()).ok_or(Error::Data("there are no inputs".into()))?;
        for part in all {
            notes.extend(part.join(&rows)?);
            if part.rows.is_reordered && part.is_wide {
                notes.push(format!(
                    "{} was in another order, and was matched by label",
                    part.rows.path.display()
                ));
            }
            if rows.labels.is_empty() && !part.rows.labels.is_empty() {
                rows = part.rows.clone();
            }
        }
        let [inputs, outputs] = [0, 1].map(|side| {
            let own = |part: Part| {
                part.channels.into_iter().map(move |own| (own, (part.rows.clone(), part.is_wide)))
            };
            let (mut channels, origins): (Vec<_>, Vec<_>) =
                std::mem::take(&mut parts[side]).into_iter().flat_map(own).unzip();
            let Some(wanted) = wanted.as_ref().filter(|_| !channels.is_empty()) else {
                tell_apart(&mut channels);
                return Ok((channels, origins));
            };
            let wanted = Vec::from_iter(wanted[side].iter().map(|own| own.name.clone()));
            let found = Vec::from_iter(channels.iter().map(|own| own.layout.name.clone()));
            let order = order(&wanted, &found, self.options[side].by_position)?;
            // The one wide file of a model with one channel may have any name.
            let renamed = order
                .iter()
                .zip(&wanted)
                .filter(|(at, name)| found[**at] != **name && (found.len() > 1 || self.long[side]));
            notes.extend(
                renamed.map(|(&at, name)| format!("`{}` is taken as the model's `{name}`", found[at])),
            );
            Ok::<_, Error>(order.into_iter().map(|at| (channels[at].clone(), origins[at].clone())).unzip())
        });
        let ((inputs, x), (outputs, y)) = (inputs?, outputs?);
        let [notes, notices] = [summaries, remarks].map(|first| [first, notes.clone()].concat());
        Ok(Dataset { inputs, outputs, notes, notices, rows, origins: [x, y] })
    }

    /// The files of functions on one side, of which the `first` may have been read.
    fn side(
        &self,
        side: usize,
        mut first: Option<Data>,
        wanted: Option<Vec<&Layout>>,
        supports: &BTreeMap<&Path, Support>,
    ) -> Result<Vec<Part>> {
        let (paths, points, options) =
            ([&self.inputs, &self.outputs][side], &self.points[side], self.options[side]);
        ensure!(
            points.len() <= 1 || points.len() == paths.len(),
            "there are {} sets of coordinates for {} of functions; give one for all, or one for each",
            points.len(),
            paths.len()
        );
        let (mut parts, names) =
            (Vec::<Part>::new(), Vec::from_iter(wanted.iter().flatten().map(|own| &*own.name)));
        for (at, path) in paths.iter().enumerate() {
            let points = points.get(at).or(points.first()).map(|path| (&**path, &supports[&**path]));
            let name = &path.title();
            let place = namesake(name, &names).filter(|_| !options.by_position);
            let place = place.unwrap_or(parts.iter().map(|part| part.channels.len()).sum());
            let mut part = match (first.take(), wanted.as_ref().and_then(|all| all.get(place))) {
                _ if self.long[side] => long::read(path, options, &names)?,
                (Some(data), _) => Part::of_functions(name, data, points)?,
                (_, Some(layout)) => Part::of_functions(
                    name,
                    options.read_for(path, layout, self.resample || points.is_some())?,
                    points,
                )?,
                _ => Part::of_functions(name, options.read_in(path, Context::Alone)?, points)?,
            };
            if self.resample {
                part.channels = part.channels.into_iter().map(Channel::resampled).collect();
            }
            parts.push(part);
        }
        Ok(parts)
    }
}

/// Gives each channel a name of its own.
fn tell_apart(channels: &mut [Channel]) {
    let names = Vec::from_iter(channels.iter().map(|own| own.layout.name.clone()));
    for (at, channel) in channels.iter_mut().enumerate() {
        if names.iter().filter(|name| **name == names[at]).count() > 1 {
            channel.layout.name += &format!(" {}", at + 1);
        }
    }
}

/// The place among those `found` of each of a model's channels. Those with its names go to their places, and the others
/// fill the rest in turn.
fn order(wanted: &[String], found: &[String], by_position: bool) -> Result<Vec<usize>> {
    ensure!(
        wanted.len() == found.len(),
        "the model has {} channels there, {}, but the data have {}: {}",
        wanted.len(),
        listed(wanted),
        found.len(),
        listed(found)
    );
    let mut named = vec![None; wanted.len()];
    for (at, name) in found.iter().enumerate().filter(|_| !by_position) {
        if let Some(place) = namesake(name, wanted) {
            named[place].get_or_insert(at);
        }
    }
    let mut others = (0..found.len()).filter(|&at| !named.contains(&Some(at)));
    Ok(named.iter().filter_map(|at| at.or_else(|| others.next())).collect())
}

impl Dataset {
    /// Where a bad cell is in its file, for the fit of one `output`. A function that was reordered is known only by its label.
    pub fn place(&self, cell: &BadCell, output: usize) -> String {
        let (channels, at) =
            if cell.side == Side::Inputs { (&self.inputs, cell.channel) } else { (&self.outputs, output) };
        let (layout, (data, is_wide)) = (&channels[at].layout, &self.origins[cell.side as usize][at]);
        let name = match data.title(cell.row) {
            Some(label) if data.is_reordered || !is_wide => format!("`{label}`"),
            Some(label) => format!("{} (`{label}`)", cell.row + 1),
            None => (cell.row + 1).to_string(),
        };
        let (mut path, point) = (Path::display(&data.path).to_string(), cell.column);
        if data.options.channel_axis.is_some() || !is_wide {
            path += &format!(", `{}`", layout.name);
        }
        match *layout.shape() {
            _ if !is_wide => format!(
                "{path} of {name}{}",
                cell.coordinate.map(|at| format!(" at {}", layout.spell(at))).unwrap_or_default()
            ),
            _ if data.is_held => match (data.title(cell.row), &layout.names) {
                (Some(label), Some(names)) => format!("{path}, row `{label}`, column `{}`", names[point]),
                _ => format!("{path} at {:?}", [vec![cell.row], unravelled(point, layout.shape())].concat()),
            },
            [_, width] => {
                format!("{path}, image {name}, row {}, column {}", point / width + 1, point % width + 1)
            }
            [_, height, width] => {
                let [slice, row, column] =
                    [point / width / height, point / width % height, point % width].map(|at| at + 1);
                format!("{path}, volume {name}, slice {slice}, row {row}, column {column}")
            }
            _ if data.options.columns == Some(true) => format!("{path}, row {}, column {name}", point + 1),
            _ => format!("{path}, row {name}, column {}", point + 1),
        }
    }
}
