//! Recordings: a row is a moment, and each column a signal.
//!
//! `sheet.rs` reads the columns of one file, `clock.rs` finds those that tell the time, and `time.rs` reads them. `runs.rs` divides its rows into runs, and `grid.rs`
//! brings the files of a run to one even grid, which is the `timeline.rs` that predictions are written on.

mod clock;
mod grid;
mod runs;
mod sheet;
mod time;
mod timeline;

pub use timeline::Timeline;

use super::matching::{folded, namesake, places};
use super::{Answer, Data, Options, Question, Source, listed};
use crate::error::ensure;
use crate::fit::{Recording, SeriesModel};
use crate::{Error, Result};
use std::path::PathBuf;
use time::Times;

/// Where the signals of a recording are. What has two values has them for the inputs and for the outputs.
#[derive(Debug, Clone, Default)]
pub struct SeriesSources {
    /// The inputs, each as `FILE` or `FILE:NAME,NAME`.
    pub inputs: Vec<Source>,
    /// The outputs.
    pub outputs: Vec<Source>,
    /// The name of the column of times, if it is not the first; or `none`, to take the rows as even steps.
    pub time: Option<String>,
    /// The run that each row belongs to, as `FILE:NAME`.
    pub groups: Option<Source>,
    /// Whether dates such as 01/02/2021 have the day first, where they leave it open.
    pub day_first: Option<bool>,
    /// Whether signals of another step are brought to that of a model.
    pub resample: bool,
    /// What the files cannot say for themselves.
    pub options: [Options; 2],
}

/// A recording as it was read.
pub struct SeriesData {
    /// The signals, on one even grid.
    pub recording: Recording,
    /// The time of each step.
    pub timeline: Timeline,
    /// What was read from each file, and how they were aligned.
    pub notes: Vec<String>,
    /// What those say was changed or left out.
    pub notices: Vec<String>,
}

impl SeriesData {
    /// Whether files that were not said to be a recording look like one: they have times, and a few long signals.
    pub fn looks_so(&self) -> bool {
        self.timeline.times.is_some()
            && self.recording.steps() >= 50 * (self.recording.inputs.len() + self.recording.outputs.len())
    }
}

/// The signals of one source, row by row.
struct Part {
    source: Source,
    /// 0 for inputs, and 1 for outputs.
    side: usize,
    names: Vec<String>,
    /// Whether the file's header gave those names, and nobody picked them.
    is_headed: bool,
    columns: Vec<Vec<f64>>,
    /// The blank lines at its end, which may be gaps.
    spare: usize,
    times: Option<Times>,
    groups: Option<Vec<String>>,
    /// What was left out of it.
    remarks: Vec<String>,
}

impl Part {
    fn rows(&self) -> usize {
        self.columns[0].len()
    }
}

impl SeriesSources {
    /// Reads them all, and aligns them by their times or else by their rows.
    pub fn read(&self) -> Result<SeriesData> {
        self.gather(&[])
    }

    /// The same for some models, which have the same inputs. Signals are found by name.
    pub fn read_for(&self, models: &[SeriesModel]) -> Result<SeriesData> {
        self.gather(models)
    }

    /// Every file that is named.
    pub fn files(&self) -> Vec<PathBuf> {
        self.inputs.iter().chain(&self.outputs).chain(&self.groups).filter_map(Source::file).collect()
    }

    fn gather(&self, models: &[SeriesModel]) -> Result<SeriesData> {
        ensure!(!self.inputs.is_empty(), "there are no inputs");
        let wanted = [
            models.first().map(SeriesModel::inputs).unwrap_or_default(),
            models.iter().map(SeriesModel::output).collect(),
        ];
        let wanted = wanted.map(|names| Vec::from_iter(names.into_iter().map(String::from)));
        let (mut summaries, mut notes) = (Vec::new(), Vec::new());
        let mut parts = sheet::read(self, &wanted, &mut summaries)?;
        let is_found = |name: &String| {
            let mut times = parts.iter().filter_map(|part| part.times.as_ref());
            name == "none" || times.any(|times| folded(&times.column) == folded(name))
        };
        if let Some(time) = self.time.as_ref().filter(|name| !is_found(name)) {
            return Err(Error::file(&parts[0].source, format!("it has no column of times named `{time}`")));
        }
        tell_apart(&mut parts);
        refuse_shared(&parts)?;
        for side in (0..2).filter(|&side| !models.is_empty() && (side == 0 || !self.outputs.is_empty())) {
            self.rename(&mut parts, side, &wanted[side])?;
        }
        self.share_rows(&mut parts)?;
        let runs = runs::divide(&parts, &mut notes)?;
        let (recording, timeline) = grid::align(&parts, runs, models.first(), self.resample, &mut notes)?;
        let remarks = parts.iter().flat_map(|part| {
            part.remarks.iter().map(|remark| format!("{}: {remark}", part.source.display()))
        });
        let notices = remarks.chain(notes.clone()).collect();
        let notes = [summaries, notes, vec![timeline.summary(&recording)]].concat();
        Ok(SeriesData { recording, timeline, notes, notices })
    }

    /// Gives the signals of one `side` the names that a model knows them by, and drops the others.
    fn rename(&self, parts: &mut [Part], side: usize, wanted: &[String]) -> Result<()> {
        let own = || parts.iter().filter(|part| part.side == side);
        let found = Vec::from_iter(own().flat_map(|part| part.names.clone()));
        let (kind, source) = (["inputs", "outputs"][side], &own().next().expect("a source").source);
        let in_order = || (found.len() == wanted.len()).then(|| Vec::from_iter(0..found.len()));
        let alike = || {
            let places = wanted.iter().map(|name| namesake(name, &found)).collect::<Option<Vec<_>>>()?;
            (super::variety(&places) == wanted.len()).then_some(places)
        };
        let is_open = !own().any(|part| part.is_headed) && !found.iter().any(|name| wanted.contains(name));
        let order =
            in_order().filter(|_| self.options[side].by_position).map_or_else(|| places(wanted, &found), Ok);
        let order = order
            .or_else(|problem| alike().or_else(|| in_order().filter(|_| is_open)).ok_or(problem))
            .map_err(|problem| {
                let problem = format!(
                    "{}: {problem}; the model's {kind} are {}, and these are {}",
                    source.display(),
                    listed(wanted),
                    listed(&found)
                );
                let answers = Vec::from_iter(
                    in_order().map(|_| (Answer::ByPosition, "they are the same, in that order")),
                );
                Error::Questions(vec![Question { problem, answers }])
            })?;
        let mut names = (0..found.len())
            .map(|at| order.iter().position(|&place| place == at).map(|at| wanted[at].clone()));
        for part in parts.iter_mut().filter(|part| part.side == side) {
            part.names = names.by_ref().take(part.columns.len()).map(Option::unwrap_or_default).collect();
        }
        Ok(())
    }

    /// A file without times or runs has those of a file with as many rows.
    fn share_rows(&self, parts: &mut [Part]) -> Result<()> {
        let model = parts.iter().filter(|part| part.times.is_some()).chain(&*parts).next().expect("a part");
        let is_timed = model.times.is_some();
        let longest = parts.iter().map(Part::rows).max().filter(|_| !is_timed).unwrap_or(model.rows());
        for at in 0..parts.len() {
            let own = &parts[at];
            let fits = |rows: usize| (own.rows()..=own.rows() + own.spare).contains(&rows);
            if own.times.is_none() {
                let like = parts.iter().find(|other| other.times.is_some() && fits(other.rows()));
                let (rows, times) = like.map_or((longest, None), |like| (like.rows(), like.times.clone()));
                if !fits(rows) {
                    let other = parts
                        .iter()
                        .find(|other| other.rows() == rows)
                        .expect("the longest")
                        .source
                        .display();
                    let problem = format!(
                        "it has {} rows and {other} has {rows}; give each a first column of times, or as many rows",
                        own.rows()
                    );
                    return Err(Error::file(&own.source, problem));
                }
                parts[at].columns.iter_mut().for_each(|column| column.resize(rows, f64::NAN));
                parts[at].times = times;
            }
            let Some(groups) = self.groups.as_ref().filter(|_| parts[at].groups.is_none()) else { continue };
            let rows = parts[at].rows();
            let like =
                parts.iter().filter(|other| other.rows() == rows).find_map(|other| other.groups.clone());
            let rows = Data { values: ndarray::ArrayD::zeros(vec![rows, 0]), ..Data::default() };
            parts[at].groups = Some(like.map_or_else(|| groups.groups(&rows), Ok)?);
        }
        Ok(())
    }
}

/// Columns of one name in several files, such as `value`, are named after their files, or else after their folders too.
fn tell_apart(parts: &mut [Part]) {
    let file = |part: &Part| part.source.whole();
    let all = Vec::from_iter(parts.iter().map(|part| (file(part), part.names.clone(), part.side)));
    for part in parts {
        let (file, is_alone) = (file(part), part.names.len() == 1);
        // In memory, a side's name would not tell a later table which input it holds.
        let side = file.is_held().then_some(part.side);
        let others =
            || all.iter().filter(|other| *other.0 != *file && side.is_none_or(|side| side == other.2));
        let own = if others().any(|other| other.0.title() == file.title()) {
            file.with_extension("").display().to_string()
        } else {
            file.title()
        };
        for name in &mut part.names {
            if name.eq_ignore_ascii_case("value") && is_alone || others().any(|other| other.1.contains(name))
            {
                (*name, part.is_headed) =
                    (if is_alone { own.clone() } else { format!("{own} {name}") }, false);
            }
        }
    }
}

/// Refuses a column that is both an input and an output.
fn refuse_shared(parts: &[Part]) -> Result<()> {
    let named = |side: usize| {
        parts
            .iter()
            .filter(move |part| part.side == side)
            .flat_map(|part| part.names.iter().map(move |name| (name, part)))
    };
    match named(0).find(|(name, part)| {
        named(1).any(|other| other.0 == *name && other.1.source.split().0 == part.source.split().0)
    }) {
        Some((name, part)) => Err(Error::file(
            &part.source,
            format!(
                "`{name}` is both an input and an output; pick each side's columns, as in FILE:NAME,NAME"
            ),
        )),
        None => Ok(()),
    }
}
