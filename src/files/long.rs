//! A long table: a row is an id, a coordinate, and one or more values.

use super::draft::Draft;
use super::matching::{folded, picked};
use super::part::Part;
use super::questions::ask;
use super::table::{Context, POINTS, Table, announces, names_time};
use super::{Margin, Options, Source, dates, listed};
use crate::fit::Channel;
use crate::{Error, Result};
use std::collections::HashMap;

/// `wanted` are the names that a model knows. If it has any of them, no other column is read.
pub(super) fn read(path: &Source, options: Options, wanted: &[&str]) -> Result<Part> {
    let mut opened = path.open()?;
    let draft =
        Draft::new(path, &mut opened, Options { columns: Some(false), channel_axis: None, ..options }, None)?;
    ask([&draft; 2])?;
    let (picks, mut table, options) = (draft.picks, draft.table, draft.options);
    let (count, width) = table.values.dim();
    if width < 3 {
        return Err(Error::file(
            path,
            "a long table needs at least three columns: an id, a coordinate and a value",
        ));
    }
    // pandas numbers the columns that have no names.
    let is_default = table
        .values
        .row(0)
        .iter()
        .skip_while(|value| value.is_nan())
        .zip(0..)
        .all(|(&name, at)| name == f64::from(at));
    let stated = if let Some(Margin::Lines(lines)) = options.header {
        lines
    } else {
        usize::from(is_default && !table.is_array())
    };
    let header = table.header(Some(Margin::Lines(stated)), true, Context::Alone).most;
    let (names, rows) = (
        table.namings(header, 0).into_iter().next(),
        table.functions(header.min(count), None, Context::Alone),
    );
    let (id, axis, values) =
        roles(names.as_deref(), width, picks, wanted).map_err(|problem| Error::file(path, problem))?;
    if rows.is_empty() {
        return Err(Error::file(path, "it has only a header"));
    }
    let fault = |row: usize, problem: &str| {
        Error::file(path, format!("{}: {problem}", table.place(ndarray::Axis(0), row)))
    };
    if let Some(&words) = values.iter().find(|&&at| table.is_words(at)) {
        let name =
            names.as_ref().map_or_else(|| table.place(POINTS, words), |names| format!("`{}`", names[words]));
        return Err(Error::file(
            path,
            format!("{name} holds words; pick the columns of values by name{}", path.as_in("NAME")),
        ));
    }
    // A first row with a word for a value looks like more of the header, but for its id.
    let ids: Vec<String> = table.texts(POINTS, id).collect();
    let strays =
        (1..header).filter(|&row| rows.iter().any(|&other| ids[other] == ids[row]) && !ids[row].is_empty());
    table.check(path, [&Vec::from_iter(strays.chain(rows.iter().copied())), &values])?;

    // A row without values needs neither an id nor a coordinate.
    let has_values = |&row: &usize| values.iter().any(|&at| !table.values[[row, at]].is_nan());
    let measured = Vec::from_iter(rows.iter().copied().filter(has_values));
    if let Some(&row) = measured.iter().find(|&&row| ids[row].is_empty()) {
        return Err(fault(row, "it has no id; repeat the id in each row"));
    }
    let (coordinates, is_dated) =
        coordinates(&table, axis, &measured).map_err(|(at, problem)| fault(measured[at], &problem))?;
    let (mut places, mut labels) = (HashMap::new(), Vec::new());
    for id in rows.iter().map(|&row| &ids[row]).filter(|id| !id.is_empty()) {
        places.entry(id).or_insert_with(|| (labels.len(), labels.push(id.clone())).0);
    }

    let (mut channels, mut given) = (Vec::new(), 0);
    for &at in &values {
        let mut curves = vec![Vec::new(); labels.len()];
        for (&row, &coordinate) in
            measured.iter().zip(&coordinates).filter(|(row, _)| !table.values[[**row, at]].is_nan())
        {
            curves[places[&ids[row]]].push((coordinate, table.values[[row, at]]));
            given += 1;
        }
        // Both sides may well call their one column `value`.
        let name = names
            .as_ref()
            .map(|names| names[at].clone())
            .filter(|name| name.contains(char::is_alphabetic) && folded(name) != "value");
        let mut channel = Channel::visits(&name.unwrap_or_else(|| path.title()), curves)?;
        (channel.layout.axis, channel.layout.is_dated) =
            (names.as_ref().map(|names| names[axis].clone()), is_dated);
        channels.push(channel);
    }
    let kept =
        channels.iter().flat_map(|own| own.as_visits().unwrap_or_default()).map(Vec::len).sum::<usize>();
    let averaged = format!("values that repeat a subject's coordinate, and were averaged: {}", given - kept);
    let remarks = Vec::from_iter((given > kept).then_some(averaged).into_iter().chain(table.remarks));
    let summary = summary(&channels, &remarks);
    // A row of its own for each subject is a wide table. A single visit each is possible, but not among many subjects and columns.
    if labels.len() == measured.len() && measured.len() > 20 && values.len() > 3 {
        return Err(Error::file(
            path,
            "no id has two rows, so this is not a long table; if only the other side is, say which",
        ));
    }
    let mut part = Part::of_records(path, options, vec![labels], channels, summary);
    part.rows.remarks = remarks;
    Ok(part)
}

/// The columns of the ids, of the coordinates and of the values. They stand in that order unless their `names` say otherwise.
fn roles(
    names: Option<&[String]>,
    width: usize,
    picks: Option<&str>,
    wanted: &[&str],
) -> Result<(usize, usize, Vec<usize>), String> {
    let name = |at: usize| names.map(|names| folded(&names[at]));
    let is_index = |at: usize| {
        at == 0 && width > 3 && name(at).is_some_and(|name| name.is_empty() || name == "unnamed: 0")
    };
    let picks = picks.map(|picks| {
        picked(picks, names.ok_or(format!("it has no header, so no column is named `{picks}`"))?)
    });
    let (picks, mut free) = (picks.transpose()?, Vec::from_iter((0..width).filter(|&at| !is_index(at))));
    let is_axis = |at: usize| name(at).is_some_and(|name| names_time(&name));
    // Among the first two, a name only says which is which. A later one must be `id` itself, or the like, to be no value.
    let is_id = |at: usize| name(at).is_some_and(|name| announces(&name) && name != "no");
    let place =
        free.iter().position(|&at| is_id(at)).unwrap_or(usize::from(is_axis(free[0]) && !is_axis(free[1])));
    let id = free.remove(place);
    let is_picked = |at: usize| picks.as_ref().is_some_and(|picks| picks.len() < 3 && picks.contains(&at));
    // A `time` beside one other column may be the value, and so may a `T` anywhere.
    let has_choice = free.len() > 2 || is_picked(free[0]);
    let is_named =
        |at: usize| has_choice && is_axis(at) && !is_picked(at) && name(at).is_some_and(|name| name != "t");
    let place = if is_axis(free[0]) { 0 } else { free.iter().position(|&at| is_named(at)).unwrap_or(0) };
    let axis = free.remove(place);
    let known = Vec::from_iter(
        free.iter().copied().filter(|&at| wanted.iter().any(|own| Some(folded(own)) == name(at))),
    );
    let values = match picks {
        Some(picks) => picks.into_iter().filter(|at| free.contains(at)).collect(),
        None if known.is_empty() => free,
        None => known,
    };
    if values.is_empty() { Err("no column of values is picked".into()) } else { Ok((id, axis, values)) }
}

/// The coordinate of each of these `rows`, and whether they are dates. A failure has the place among them of one at fault.
fn coordinates(table: &Table, axis: usize, rows: &[usize]) -> Result<(Vec<f64>, bool), (usize, String)> {
    let numbers = Vec::from_iter(rows.iter().map(|&row| table.values[[row, axis]]));
    let Some(first) = numbers.iter().position(|number| !number.is_finite()) else {
        return Ok((numbers, false));
    };
    let cells = Vec::from_iter(rows.iter().map(|&row| table.text(row, axis)));
    match cells.iter().position(String::is_empty) {
        Some(at) => Err((at, "it has a value but no coordinate".into())),
        None if numbers.iter().any(|number| number.is_finite()) => {
            Err((first, format!("`{}` is no coordinate", cells[first])))
        }
        None => dates::read(&cells).map_err(|(at, problem)| {
            let is_word = !cells[at].starts_with(|c: char| c.is_ascii_digit());
            (at, if is_word { format!("`{}` is no coordinate; put the ids and the coordinates first, or name them id and time", cells[at]) } else { problem })
        }),
    }
}

/// What was read.
fn summary(channels: &[Channel], remarks: &[String]) -> String {
    let curves = || channels.iter().flat_map(|own| own.as_visits().unwrap_or_default());
    let lengths = || curves().map(Vec::len);
    let layout = &channels[0].layout;
    let [first, last] = [f64::min, f64::max].map(|pick| curves().flatten().map(|visit| visit.0).reduce(pick));
    let (count, least, most) =
        (channels[0].count(), lengths().min().unwrap_or(0), lengths().max().unwrap_or(0));
    let mut text = format!(
        "{count} curve{} of {}, with {} values each",
        if count == 1 { "" } else { "s" },
        listed(channels.iter().map(|own| &own.layout.name)),
        if least == most { most.to_string() } else { format!("{least} to {most}") }
    );
    if let (Some(first), Some(last)) = (first, last) {
        let shown = |at: f64| {
            layout.spell(format!("{at:.*e}", if layout.is_dated { 12 } else { 5 }).parse().expect("a number"))
        };
        text += &format!(
            "; {} from {} to {}",
            layout.axis.as_deref().unwrap_or("coordinates"),
            shown(first),
            shown(last)
        );
    }
    remarks.iter().fold(text, |text, remark| text + "; " + remark)
}
