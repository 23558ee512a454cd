//! The times of a file's rows, and their unit.

use super::clock::Clock;
use super::sheet::Sheet;
use crate::files::table::POINTS;
use crate::files::{Answer, Question, dates, listed};
use crate::{Error, Result};
use std::sync::Arc;

/// The units that can be converted: their names, and their length in seconds.
const UNITS: [(&[&str], f64); 7] = [
    (&["ns"], 1e-9),
    (&["us", "µs", "μs"], 1e-6),
    (&["ms", "msec"], 1e-3),
    (&["s", "sec", "secs", "second", "seconds"], 1.0),
    (&["min", "minute", "minutes"], 60.0),
    (&["h", "hr", "hour", "hours"], 3600.0),
    (&["d", "day", "days"], 86_400.0),
];

/// How times are written.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Numbers,
    /// Their unit is a day.
    Dates,
    /// Times of day, whose unit is an hour.
    Hours,
}

#[derive(Clone)]
pub(super) struct Times {
    pub name: String,
    /// The name of the first column that they come from.
    pub column: String,
    /// Where they are, in words.
    pub place: String,
    pub kind: Kind,
    pub values: Arc<[f64]>,
    /// As they were typed.
    pub texts: Arc<[String]>,
}

impl Times {
    pub fn read(sheet: &Sheet, clock: &Clock, day_first: Option<bool>) -> Result<Self> {
        let (Sheet { table, names, rows, .. }, columns) = (sheet, clock.columns());
        let text = |&row: &usize| match clock {
            Clock::Calendar(_) => iso(columns.iter().map(|&at| table.values[[row, at]])),
            _ => Vec::from_iter(columns.iter().map(|&at| table.text(row, at))).join(" "),
        };
        let mut texts = Vec::from_iter(rows.iter().map(text));
        let (values, kind) = match clock {
            &Clock::Column(column) if !table.is_words(column) => of_numbers(sheet, column, &mut texts)?,
            _ => of_words(sheet, &mut texts, day_first)?,
        };
        let (name, place) = match (clock, &*names[columns[0]]) {
            (_, "") => ("time".into(), table.place(POINTS, columns[0])),
            (Clock::Column(_), name) => (name.into(), format!("the column {name}")),
            _ => ("date".into(), format!("the columns {}", listed(columns.iter().map(|&at| &names[at])))),
        };
        Ok(Self {
            name,
            column: names[columns[0]].clone(),
            place,
            kind,
            values: values.into(),
            texts: texts.into(),
        })
    }

    /// That of `time_s` or `Time (s)` is `s`, and that of `year` is its name.
    pub fn unit(&self) -> &str {
        let (word, rest) =
            self.name.split_at(self.name.find(|c: char| !c.is_alphabetic()).unwrap_or(self.name.len()));
        match (self.kind, rest.trim_matches(|c: char| !c.is_alphanumeric())) {
            (Kind::Dates, _) => "day",
            (Kind::Hours, _) => "hour",
            _ if !["t", "time", "timestamp"].contains(&&*word.to_lowercase()) => &self.name,
            (_, "") => "unit of time",
            (_, unit) => unit,
        }
    }

    /// One of this `unit` in their own, if both are known.
    pub fn length_of(&self, unit: &str) -> Option<f64> {
        let seconds = |unit: &str| {
            UNITS.iter().find(|known| known.0.contains(&&*unit.to_lowercase())).map(|known| known.1)
        };
        Some(seconds(unit)? / seconds(self.unit())?)
    }

    /// Whether they have a time zone, if they have a date and a time of day.
    pub fn has_zone(&self) -> Option<bool> {
        (self.kind == Kind::Dates && self.texts[0].contains(':'))
            .then(|| self.texts[0].parse::<jiff::Timestamp>().is_ok())
    }
}

/// A date from its year, its month and any further parts.
fn iso(parts: impl Iterator<Item = f64>) -> String {
    let text = String::from_iter(
        ["", "-", "-", " ", ":", ":"].iter().zip(parts).map(|(mark, part)| format!("{mark}{part:02}")),
    );
    if text.len() == 13 { text + ":00" } else { text }
}

/// Whole numbers such as 20210301 are dates if all of them can be.
fn of_numbers(sheet: &Sheet, column: usize, texts: &mut [String]) -> Result<(Vec<f64>, Kind)> {
    let values = Vec::from_iter(sheet.rows.iter().map(|&row| sheet.table.values[[row, column]]));
    if let Some(at) = values.iter().position(|value| !value.is_finite()) {
        return Err(sheet.fault(
            sheet.rows[at],
            if texts[at].is_empty() {
                "it has no time".into()
            } else {
                format!("`{}` is no time", texts[at])
            },
        ));
    }
    let spread = |text: &String| {
        let is_compact = [6, 8, 10, 12, 14].contains(&text.len())
            && text.bytes().all(|digit| digit.is_ascii_digit())
            && ("1800".."2200").contains(&&text[..4]);
        let parts = std::iter::once(0..4).chain((4..text.len()).step_by(2).map(|at| at..at + 2));
        is_compact.then(|| iso(parts.map(|part| text[part].parse().expect("digits"))))
    };
    if let Some(Ok((days, _))) =
        texts.iter().map(spread).collect::<Option<Vec<_>>>().map(|texts| dates::read(&texts))
    {
        return Ok((days, Kind::Dates));
    }
    // Predictions are written with a decimal point.
    texts
        .iter_mut()
        .zip(&values)
        .filter(|(text, value)| text.parse() != Ok(**value))
        .for_each(|(text, value)| *text = value.to_string());
    Ok((values, Kind::Numbers))
}

fn of_words(sheet: &Sheet, texts: &mut [String], day_first: Option<bool>) -> Result<(Vec<f64>, Kind)> {
    let (mut values, is_dated) = dates::read_as(texts, day_first).map_err(|(at, problem)| {
        if day_first.is_some() || dates::read_as(texts, Some(true)).is_err() {
            return sheet
                .fault(sheet.rows[at], if texts[at].is_empty() { "it has no time".into() } else { problem });
        }
        Error::Questions(vec![Question {
            problem: format!("{}: `{}` may have the day or the month first", sheet.path.display(), texts[at]),
            answers: vec![
                (Answer::DayFirst(true), "the day is first"),
                (Answer::DayFirst(false), "the month is"),
            ],
        }])
    })?;
    // A clock that goes back by most of a day has passed midnight.
    for at in (1..values.len()).filter(|_| !is_dated) {
        values[at] += 24.0 * ((values[at - 1] - values[at] + 6.0) / 24.0).floor().max(0.0);
    }
    // A workbook shows its midnights as dates alone.
    if is_dated && texts.iter().any(|text| text.len() == 19 && text.as_bytes()[10] == b' ') {
        texts.iter_mut().filter(|text| text.len() == 10).for_each(|text| *text += " 00:00:00");
    }
    Ok((values, if is_dated { Kind::Dates } else { Kind::Hours }))
}
