//! A file's column of times.

use super::SeriesSources;
use super::sheet::Sheet;
use crate::files::dates;
use crate::files::table::{POINTS, names_time};
use crate::files::{Answer, Question};
use crate::{Error, Result};
use std::sync::Arc;

/// How times are written.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Numbers,
    /// Their unit is a day.
    Dates,
    /// Times of day, whose unit is an hour.
    Clock,
}

#[derive(Clone)]
pub(super) struct Times {
    pub name: String,
    /// The column, in words.
    pub place: String,
    pub kind: Kind,
    pub values: Arc<[f64]>,
    /// As they were typed.
    pub texts: Arc<[String]>,
}

impl Times {
    /// That of `time_s` or `Time (s)` is `s`, and that of `year` is its name.
    pub fn unit(&self) -> &str {
        match self.kind {
            Kind::Numbers => {
                let (word, rest) = self
                    .name
                    .split_at(self.name.find(|c: char| !c.is_alphabetic()).unwrap_or(self.name.len()));
                match rest.trim_matches(|c: char| !c.is_alphanumeric()) {
                    _ if !["t", "time", "timestamp"].contains(&&*word.to_lowercase()) => &self.name,
                    "" => "unit of time",
                    unit => unit,
                }
            }
            Kind::Dates => "day",
            Kind::Clock => "hour",
        }
    }
}

/// The times, if there are any, and the columns that are no signals. Those that are `taken` are not the time.
///
/// It is the column that is stated; or one that is called so; or else the first, if that has dates or rising numbers.
/// Row numbers give way to such a column after them.
pub(super) fn find(
    sheet: &Sheet,
    sources: &SeriesSources,
    taken: &[usize],
) -> Result<(Option<Times>, Vec<usize>)> {
    let Sheet { table, names, rows, .. } = sheet;
    let is_wanted = sources.time.as_deref() != Some("none");
    let free = Vec::from_iter((0..names.len()).filter(|at| !taken.contains(at) && names.len() > 1));
    let pairs =
        |at: usize| rows.windows(2).map(move |pair| [pair[0], pair[1]].map(|row| table.values[[row, at]]));
    // A time may start again with each run, and a logger may repeat one.
    let rises =
        |at: usize| rows.len() > 2 && 8 * pairs(at).filter(|[a, b]| b > a).count() >= 7 * (rows.len() - 1);
    let is_dated = |at: usize| {
        let last = table.text(rows[rows.len() - 1], at);
        table.is_words(at)
            && last.contains(['-', '/', '.', ':', ' '])
            && last.matches(char::is_numeric).count() >= 3
            && last != table.text(rows[0], at)
            && (last.starts_with(char::is_numeric) || dates::read(&[last]).is_ok())
    };
    let is_called = |at: usize| {
        let word = names[at].split(|c: char| !c.is_alphabetic()).next().unwrap_or_default().to_lowercase();
        ["time", "date", "timestamp", "datetime"].contains(&&*word) || names_time(&word) && rises(at)
    };
    let counts = |at: usize| {
        names[at].is_empty()
            && table.values[[rows[0], at]].fract() == 0.0
            && pairs(at).all(|[a, b]| b == a + 1.0)
    };
    let index = free.first().copied().filter(|&at| at == 0 && counts(at));
    let first = free.iter().copied().find(|&at| Some(at) != index && (is_dated(at) || !table.is_words(at)));
    let is_first = |at: usize| {
        (0..at).all(|before| {
            Some(before) == index
                || table.is_words(before)
                || !free.contains(&before) && sources.groups.is_some()
        })
    };
    let first =
        first.filter(|&at| is_dated(at) || is_first(at) && rises(at) && (index.is_none() || names.len() > 2));
    let stated = sources.time.as_ref().and_then(|name| sheet.find(name));
    let called = free.iter().copied().find(|&at| is_called(at) && (at <= 1 || rises(at) || is_dated(at)));
    let Some(column) = stated.or(first.filter(|&at| is_dated(at))).or(called).or(first).or(index) else {
        return Ok((None, Vec::new()));
    };

    if !is_wanted {
        return Ok((None, Vec::from_iter(Some(column).filter(|&at| table.is_words(at) || is_called(at)))));
    }

    let mut texts = Vec::from_iter(rows.iter().map(|&row| table.text(row, column)));
    // A logger may give the time of day a column of its own.
    let clock = Some(column + 1).filter(|at| {
        free.contains(at)
            && is_dated(column)
            && table.is_words(*at)
            && !texts[0].contains(':')
            && table.text(rows[0], *at).contains(':')
    });
    if let Some(clock) = clock {
        texts
            .iter_mut()
            .zip(rows)
            .for_each(|(text, &row)| *text = format!("{text} {}", table.text(row, clock)));
    }
    let (values, kind) = if table.is_words(column) {
        of_words(sheet, &texts, sources.day_first)?
    } else {
        let values = Vec::from_iter(rows.iter().map(|&row| table.values[[row, column]]));
        if let Some(at) = values.iter().position(|value| !value.is_finite()) {
            return Err(sheet.fault(
                rows[at],
                if texts[at].is_empty() {
                    "it has no time".into()
                } else {
                    format!("`{}` is no time", texts[at])
                },
            ));
        }
        // Predictions are written with a decimal point.
        texts
            .iter_mut()
            .zip(&values)
            .filter(|(text, value)| text.parse() != Ok(**value))
            .for_each(|(text, value)| *text = value.to_string());
        (values, Kind::Numbers)
    };
    let (name, place) = match &*names[column] {
        "" => ("time".into(), table.place(POINTS, column)),
        name => (name.into(), format!("the column {name}")),
    };
    let times = Times { name, place, kind, values: values.into(), texts: texts.into() };
    Ok((
        Some(times),
        [Some(column), clock, index, first.filter(|_| stated.is_some() || called.is_some())]
            .into_iter()
            .flatten()
            .collect(),
    ))
}

fn of_words(sheet: &Sheet, texts: &[String], day_first: Option<bool>) -> Result<(Vec<f64>, Kind)> {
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
    Ok((values, if is_dated { Kind::Dates } else { Kind::Clock }))
}
