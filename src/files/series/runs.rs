//! Which rows of the files belong to which run.

use super::Part;
use crate::files::matching::folded;
use crate::{Error, Result};
use std::collections::HashMap;

/// The rows of one run in each part, in order of time.
pub(super) struct Run {
    /// Its group, if the runs are named.
    pub name: Option<String>,
    pub rows: Vec<Vec<usize>>,
}

/// The runs, in the order of the first file. Each group is one, and a time that starts again begins another.
pub(super) fn divide(parts: &[Part], notes: &mut Vec<String>) -> Result<Vec<Run>> {
    let (mut runs, mut places) = (Vec::<Run>::new(), HashMap::new());
    for (at, part) in parts.iter().enumerate() {
        let (mut groups, mut known) = (Vec::<(Option<&String>, Vec<usize>)>::new(), HashMap::new());
        for rows in Vec::from_iter(0..part.rows())
            .chunk_by(|&a, &b| part.groups.as_ref().is_none_or(|groups| groups[a] == groups[b]))
        {
            let name = part.groups.as_ref().map(|groups| &groups[rows[0]]);
            let place = *known.entry(name.map(|name| folded(name))).or_insert(groups.len());
            // Without times, nothing says how a group that comes back goes on.
            if place == groups.len() || part.times.is_none() {
                groups.push((name, rows.into()));
            } else {
                groups[place].1.extend(rows);
            }
        }
        let mut counts = HashMap::new();
        for (name, rows) in groups {
            for rows in in_order(part, rows, notes)? {
                let key = name.map(|name| folded(name));
                let count = *counts.entry(key.clone()).and_modify(|count| *count += 1).or_insert(0);
                let place = *places.entry((key, count)).or_insert(runs.len());
                if place == runs.len() {
                    runs.push(Run { name: name.cloned(), rows: vec![Vec::new(); parts.len()] });
                }
                runs[place].rows[at] = rows;
            }
        }
    }
    for run in &runs {
        if let Some((part, _)) = parts
            .iter()
            .zip(&run.rows)
            .find(|(part, rows)| rows.is_empty() && (part.side == 0 || run.name.is_none()))
        {
            let problem = run.name.as_ref().map_or(
                "its time does not start again where that of another file does; name the runs".into(),
                |name| format!("it lacks the run `{name}`"),
            );
            return Err(Error::file(&part.source, problem));
        }
    }
    Ok(runs)
}

/// Some `rows` sorted by time: as one run, or as several if they go over the same times again and again.
fn in_order(part: &Part, rows: Vec<usize>, notes: &mut Vec<String>) -> Result<Vec<Vec<usize>>> {
    let Some(times) =
        part.times.as_ref().filter(|times| !rows.is_sorted_by(|&a, &b| times.values[a] < times.values[b]))
    else {
        return Ok(vec![rows]);
    };
    let (mut sorted, time) = (rows.clone(), |row: usize| times.values[row]);
    sorted.sort_by(|&a, &b| time(a).total_cmp(&time(b)));
    let repeats =
        Vec::from_iter(sorted.windows(2).filter(|pair| time(pair[0]) == time(pair[1])).map(|pair| pair[0]));
    let rising = Vec::from_iter(rows.chunk_by(|&a, &b| time(a) <= time(b)).map(Vec::from));
    let mut note = |text: String| {
        notes.extend(
            Some(format!("{}: {text}", part.source.split().0.display())).filter(|note| !notes.contains(note)),
        )
    };
    // Clocks that are put back repeat an hour, and a logger may write a row twice. Neither goes back to the start.
    let restarts = |pair: &[Vec<usize>]| {
        let [before, own] = [&pair[0], &pair[1]].map(|rows| [time(rows[0]), time(rows[rows.len() - 1])]);
        own[0] <= before[0] + 0.1 * (before[1] - before[0]) && own[1] > before[0]
    };
    if rising.len() > 1 && 8 * rising.len() <= rows.len() && rising.windows(2).all(restarts) {
        note("each time that its clock starts again, so does a run".into());
        return Ok(rising);
    } else if 10 * repeats.len() > rows.len() {
        let problem = format!(
            "many times repeat, as `{}` does; name the runs if there are several, or the column of times if it is not {}, or `none` for it",
            times.texts[repeats[0]], times.place
        );
        return Err(Error::file(&part.source, problem));
    } else if let Some(&first) = repeats.first() {
        note(format!(
            "rows that repeat a time, such as {}, and were averaged: {}",
            times.texts[first],
            repeats.len()
        ));
    }
    if rising.len() > 1 {
        note("its rows were put in order of time".into());
    }
    Ok(vec![sorted])
}
