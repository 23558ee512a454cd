//! The columns of one file of a recording: which are signals, which is the time, and which names the runs.

use super::clock::{self, Clock};
use super::time::Times;
use super::{Part, SeriesSources};
use crate::files::content::{Content, Opened};
use crate::files::draft::Draft;
use crate::files::matching::{folded, picked};
use crate::files::questions::ask;
use crate::files::sheet::number::is_text;
use crate::files::table::{Context, FUNCTIONS, POINTS, Table};
use crate::files::{Answer, Margin, Options, Question, Source, dates, listed};
use crate::{Error, Result};
use std::path::Path;

/// What loggers write for a missing value, with either sign. But 99 may well be a percentage.
const CODES: [f64; 13] =
    [99.0, 99.9, 99.99, 999.0, 999.9, 999.99, 9999.0, 9999.9, 99999.0, 999999.0, 32767.0, 32768.0, 65535.0];

/// A part for each source. `wanted` are the names of a model's inputs and outputs. A text file is read once, however
/// many sources name it.
pub(super) fn read(
    sources: &SeriesSources,
    wanted: &[Vec<String>; 2],
    notes: &mut Vec<String>,
) -> Result<Vec<Part>> {
    let sides = [&sources.inputs, &sources.outputs].into_iter().enumerate();
    let all = Vec::from_iter(sides.flat_map(|(side, own)| own.iter().map(move |source| (side, source))));
    let mut parts = Vec::from_iter(all.iter().map(|_| None));
    for (first, &(side, source)) in all.iter().enumerate() {
        if parts[first].is_some() {
            continue;
        }
        let (file, mut opened) = (&source.whole(), source.open()?);
        let (is_shared, picks) = (matches!(opened.0, Content::Text(..)), opened.1);
        let same = Vec::from_iter(
            (0..all.len()).filter(|&at| at == first || !source.is_held() && *all[at].1.split().0 == **file),
        );
        let expected = wanted[side].len();
        let mut sheet =
            Sheet::new(if is_shared { file } else { source }, &mut opened, sources.options[side], expected)?;

        let named = same.iter().filter_map(|&at| sheet.picked(all[at].1.split().1?.rsplit(':').next()?).ok());
        // Without names, as many columns as a model takes are all signals.
        let is_bare =
            sheet.names.len() == expected && sheet.names.concat().is_empty() && !sheet.table.is_words(0);
        let known = (0..sheet.names.len())
            .filter(|&at| is_bare || wanted.iter().any(|names| sheet.is_among(at, names)));
        let mut taken = Vec::from_iter(named.flatten().chain(known));
        let group =
            sources.groups.as_ref().and_then(|groups| sheet.find(groups.split().1?.rsplit(':').next()?));
        taken.extend(group);
        let (clock, margins) = clock::find(&sheet, sources, &taken);
        let beside = || {
            sources
                .time
                .as_ref()
                .filter(|_| sheet.table.is_array() && !source.is_held())
                .and_then(|name| times_beside(file, name, sheet.rows.len()))
        };
        let time =
            clock.map(|clock| Times::read(&sheet, &clock, sources.day_first)).transpose()?.or_else(beside);
        let rows = sheet.rows_of(time.as_ref());
        let groups = group.map(|at| sheet.groups(at, &rows)).transpose()?;
        let rest = Vec::from_iter(
            (sheet.table.stated_labels()..sheet.names.len())
                .filter(|at| !margins.contains(at) && Some(*at) != group),
        );

        for at in same.into_iter().filter(|&at| at == first || is_shared && at > first) {
            let (side, source) = all[at];
            let picks = if is_shared { source.split().1 } else { picks };
            let columns =
                sheet.choose(picks, &rest, &wanted[side]).map_err(|problem| Error::file(source, problem))?;
            let name = |at: usize| match &*sheet.names[at] {
                "" if columns.len() == 1 && picks.is_none() => source.title(),
                "" => format!("{} {}", if picks.is_some() { file } else { source }.title(), at + 1),
                name => name.into(),
            };
            let names = Vec::from_iter(columns.iter().map(|&at| name(at)));
            sheet.table.check(sheet.path, [&sheet.rows, &columns])?;
            let values =
                columns.iter().zip(&names).map(|(&at, name)| sheet.values(at, name, &rows)).collect();
            let timed = time.as_ref().map(|times| format!("; times in {}", times.place)).unwrap_or_default();
            let summary = format!("{}: {} rows of {}{timed}", source.display(), rows.len(), listed(&names));
            let remarks = std::mem::take(&mut sheet.table.remarks);
            notes.push(remarks.iter().fold(summary, |text, remark| text + "; " + remark));
            parts[at] = Some(Part {
                source: source.into(),
                side,
                is_headed: picks.is_none() && columns.iter().all(|&at| !sheet.names[at].is_empty()),
                spare: sheet.table.empty.iter().filter(|&&above| above == sheet.table.values.nrows()).count(),
                columns: values,
                times: time.clone(),
                groups: groups.clone(),
                names,
                remarks,
            });
        }
    }
    Ok(parts.into_iter().flatten().collect())
}

/// The array of this `name` in a `file` of several, as the times of so many `rows`.
fn times_beside(file: &Path, name: &str, rows: usize) -> Option<Times> {
    let source = Source::from(format!("{}:{name}", file.display()));
    let mut opened = source.open().ok()?;
    let mut sheet = Sheet::new(&source, &mut opened, Options::default(), 0)
        .ok()
        .filter(|sheet| sheet.table.values.dim() == (rows, 1))?;
    sheet.names[0] = name.into();
    Times::read(&sheet, &Clock::Column(0), None).ok()
}

pub(super) struct Sheet<'a> {
    pub path: &'a Source,
    pub table: Table<'a>,
    /// Empty where a column has none.
    pub names: Vec<String>,
    /// Those of the table that hold data.
    pub rows: Vec<usize>,
}

impl<'a> Sheet<'a> {
    /// A model may take an `expected` number of signals.
    fn new(path: &'a Source, opened: &'a mut Opened, options: Options, expected: usize) -> Result<Self> {
        if let Content::Array(array) = &mut opened.0
            && array.shape().get(1..) != Some(&[expected])
        {
            let shape =
                Vec::from_iter(array.shape().iter().copied().filter(|&length| length != 1).chain([1, 1]));
            let table = array.to_shape(&shape[..2]).map_err(|_| {
                Error::file(path, format!("the array has the shape {:?}; give a row for each step, and a column for each signal", array.shape()))
            })?;
            // A recording has more steps than signals.
            *array = if shape[0] < shape[1] { table.t().to_owned() } else { table.to_owned() };
        }
        let draft =
            Draft::new(path, opened, Options { columns: Some(false), channel_axis: None, ..options }, None)?;
        ask([&draft; 2])?;
        let (mut table, options) = (draft.table, draft.options);
        let (count, width) = table.values.dim();
        let is_date = |row: usize| dates::read(&[table.text(row, 0)]).is_ok();
        let (corner, is_timed) = (table.text(0, 0), !table.is_words(0) || is_date(count - 1));
        let stated = match options.header {
            Some(Margin::Lines(lines)) => lines,
            Some(Margin::Yes) => 1,
            // Sensors may be named by numbers, beside a `time`.
            None if is_timed
                && corner.starts_with(char::is_alphabetic)
                && is_text(&corner)
                && !is_date(0) =>
            {
                1
            }
            None => usize::from(is_numbered(&table, path)?),
        };
        let header = table.header(Some(Margin::Lines(stated)), true, Context::Alone).most.min(count);
        // A first moment with a word for a value looks like more of the header, but for its date.
        let header = header
            - usize::from(
                header > stated.max(1)
                    && is_date(header - 1)
                    && table.values.row(header - 1).iter().any(|value| !value.is_nan()),
            );
        let names = table.namings(header, 0).into_iter().next().unwrap_or_else(|| vec![String::new(); width]);
        let has_words = names.iter().any(|name| name.contains(char::is_alphabetic));
        let is_name = |name: &String| has_words && !name.starts_with("Unnamed: ");
        let names = names.into_iter().map(|name| if is_name(&name) { name } else { String::new() }).collect();
        let rows = table.functions(header, None, Context::Alone);
        if rows.len() < width && width > 8 + expected || rows.is_empty() {
            return Err(Error::file(
                path,
                format!("it has {} rows of {width} columns; a recording has a row for each step", rows.len()),
            ));
        }
        Ok(Self { path, table, names, rows })
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|own| !own.is_empty() && folded(own) == folded(name))
    }

    /// Columns without names are picked by their numbers from 1.
    fn picked(&self, picks: &str) -> Result<Vec<usize>, String> {
        let numbers = Vec::from_iter((1..=self.names.len()).map(|number| number.to_string()));
        picked(picks, if self.names.concat().is_empty() { &numbers } else { &self.names })
    }

    fn is_among(&self, column: usize, names: &[String]) -> bool {
        names.iter().any(|name| folded(name) == folded(&self.names[column]))
    }

    pub fn fault(&self, row: usize, problem: impl std::fmt::Display) -> Error {
        Error::file(self.path, format!("{}: {problem}", self.table.place(FUNCTIONS, row)))
    }

    /// The row of the table for each moment. Without `times`, an empty line is a moment too.
    fn rows_of(&self, times: Option<&Times>) -> Vec<Option<usize>> {
        let mut empty = self.table.empty.iter().filter(|_| times.is_none()).peekable();
        let with_gaps = |&row: &usize| {
            let gaps = std::iter::from_fn(|| empty.next_if(|&&above| above <= row))
                .filter(|&&above| above == row)
                .count();
            std::iter::repeat_n(None, gaps).chain([Some(row)])
        };
        self.rows.iter().flat_map(with_gaps).collect()
    }

    /// The columns that are picked, or else those of the `rest` that a model knows, or else all of them.
    fn choose(&self, picks: Option<&str>, rest: &[usize], wanted: &[String]) -> Result<Vec<usize>, String> {
        let known = Vec::from_iter(rest.iter().copied().filter(|&at| self.is_among(at, wanted)));
        let columns = match picks {
            Some(picks) => self.picked(picks)?.into_iter().filter(|at| rest.contains(at)).collect(),
            None if known.is_empty() => rest.into(),
            None => known,
        };
        match columns.iter().find(|&&at| self.table.is_words(at)) {
            Some(&at) => Err(format!(
                "{} holds words; pick the signals by name{}",
                self.table.place(POINTS, at),
                self.path.as_in("NAME,NAME")
            )),
            None if columns.is_empty() => Err("it has no column beside its times".into()),
            None => Ok(columns),
        }
    }

    /// One of the [`CODES`] is a gap if it lies far outside all other values, or is the only one below zero.
    fn values(&mut self, column: usize, name: &str, rows: &[Option<usize>]) -> Vec<f64> {
        let mut values = Vec::from_iter(
            rows.iter().map(|row| row.map_or(f64::NAN, |row| self.table.values[[row, column]])),
        );
        let is_code = |value: f64| CODES.contains(&value.abs()) && !(0.0..100.0).contains(&value);
        let others = || values.iter().copied().filter(|&value| !is_code(value));
        let (least, most) = (others().fold(f64::NAN, f64::min), others().fold(f64::NAN, f64::max));
        let is_far = |value: f64| {
            value < 0.0 && least >= 0.0
                || most > least && (value - least.midpoint(most)).abs() > 3.0 * (most - least)
        };
        let codes = values.iter_mut().filter(|value| is_code(**value) && is_far(**value));
        if let [first, more @ ..] = &Vec::from_iter(codes.map(|value| std::mem::replace(value, f64::NAN)))[..]
        {
            self.table.remarks.push(format!(
                "values of {name} that are a code such as {first}, and were taken as gaps: {}",
                more.len() + 1
            ));
        }
        values
    }

    /// An empty cell belongs to the run above it.
    fn groups(&self, column: usize, rows: &[Option<usize>]) -> Result<Vec<String>> {
        let mut groups: Vec<String> = Vec::new();
        for row in rows {
            let own = row.map(|row| self.table.text(row, column)).filter(|text| !text.is_empty());
            groups.push(
                own.or_else(|| groups.last().cloned())
                    .ok_or_else(|| self.fault(self.rows[0], "it has no run"))?,
            );
        }
        Ok(groups)
    }
}

/// Whether the first row is 0, 1, 2, as pandas heads columns that have no names. One or two such cells may be values.
fn is_numbered(table: &Table, path: &Path) -> Result<bool> {
    let cells = Vec::from_iter(table.texts(FUNCTIONS, 0));
    let numbers = cells.strip_prefix(&[String::new()]).unwrap_or(&cells);
    if table.is_array() || numbers.iter().enumerate().any(|(at, cell)| *cell != at.to_string()) {
        return Ok(false);
    }
    let has_fractions = |row: usize| {
        table.texts(FUNCTIONS, row).skip(cells.len() - numbers.len()).all(|cell| cell.contains(['.', ',']))
    };
    if cells.len() > 2 || cells.len() > numbers.len() || !(1..table.values.nrows().min(20)).all(has_fractions)
    {
        return Ok(cells.len() > 2 || cells.len() > numbers.len());
    }
    let answers = [(Margin::Yes, "it is a header"), (Margin::Lines(0), "it is a step of the recording")];
    Err(Error::Questions(vec![Question {
        problem: format!(
            "{}: its first row, {}, may be the numbers that pandas gives to columns",
            path.display(),
            cells.join(", ")
        ),
        answers: answers.map(|(margin, case)| (Answer::Header([margin; 2]), case)).into(),
    }]))
}
