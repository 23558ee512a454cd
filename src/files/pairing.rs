//! Matching the rows of two files.

use super::matching::{rows, shared};
use super::{Answer, Data, Margin, Question, variety};
use crate::error::ensure;
use crate::{Error, Result};
use std::collections::BTreeSet;

/// Puts the outputs in the order of the inputs, and says whether that moved any.
///
/// Where both have labels, rows are matched by label and never by position.
pub fn align(inputs: &mut Data, outputs: &mut Data) -> Result<bool> {
    let by_label =
        [&inputs, &outputs].iter().all(|data| !data.labels.is_empty() && !data.options.by_position);
    if !by_label {
        settle_empty_rows(inputs, outputs)?;
    }
    if inputs.count() != outputs.count() {
        return Err(Error::Questions(vec![unequal([inputs, outputs])]));
    }
    if !by_label || inputs.labels == outputs.labels {
        return Ok(false);
    }
    let once = |order: Vec<usize>| match variety(&order) == order.len() {
        true => Ok(order),
        false => Err("one of those appears twice".into()),
    };
    let order = rows(&inputs.labels, &outputs.labels).and_then(once).map_err(|problem| {
        let (x, y) = (inputs.path.display(), outputs.path.display());
        let problem = format!("{y}: its labels do not match those of {x}: {problem}");
        Error::Questions(vec![Question {
            problem,
            answers: vec![(Answer::ByPosition, "the rows are paired in order")],
        }])
    })?;
    outputs.is_reordered = !order.is_sorted();
    outputs.select(&Vec::from_iter(order.into_iter().map(Some)));
    Ok(outputs.is_reordered)
}

/// What to say of files with different numbers of functions, and the options that would make them equal.
fn unequal(both @ [inputs, outputs]: [&Data; 2]) -> Question {
    let (x, y) = (inputs.path.display(), outputs.path.display());
    let mut problem = format!("each input needs one output, but {x} has {inputs}, and {y} has {outputs}");
    if let Some(&(x, y)) = shared(&inputs.labels, &outputs.labels).first()
        && let Some(label) = BTreeSet::from_iter(x).symmetric_difference(&BTreeSet::from_iter(y)).next()
    {
        problem += &format!(". Only one of them has the label `{label}`");
        return Question { problem, answers: Vec::new() };
    }
    let count = |data: &Data, turns: bool| match turns {
        false => Some(data.count()),
        true => data.values.shape()[1..].last().copied().filter(|_| data.options.columns != Some(true)),
    };
    let turns = [[true, true], [true, false], [false, true]]
        .into_iter()
        .find(|&[x, y]| count(inputs, x).is_some() && count(inputs, x) == count(outputs, y))
        .map(|turns| [0, 1].map(|side| turns[side] || both[side].options.columns == Some(true)));
    let lacks_header = |own: &Data, other: &Data| {
        own.count() == other.count() + 1
            && own.header == 0
            && other.header == 1
            && own.options.header.is_none()
    };
    let answers = [
        turns.map(|turns| (Answer::Columns(turns), "the functions are in columns")),
        (lacks_header(inputs, outputs) || lacks_header(outputs, inputs))
            .then_some((Answer::Header([Margin::Lines(1); 2]), "both have a header")),
    ];
    Question { problem, answers: answers.into_iter().flatten().collect() }
}

/// A row of separators is padding to a spreadsheet, and a function without values to pandas. It counts as a function
/// if only that makes the files equally long. Those at the end count only if they are needed too.
fn settle_empty_rows(inputs: &mut Data, outputs: &mut Data) -> Result<()> {
    for at_end in [0, 1] {
        let counted = |data: &Data| data.empty_rows.partition_point(|&above| above < data.count() + at_end);
        let (x, y) = (counted(inputs), counted(outputs));
        if inputs.count() + x == outputs.count() + y && inputs.empty_rows[..x] != outputs.empty_rows[..y] {
            ensure!(
                inputs.count() != outputs.count(),
                "{} and {} have empty rows in different places, so their pairing is in doubt; delete \
                 those rows, or write NA in them if they are missing functions",
                inputs.path.display(),
                outputs.path.display()
            );
            [inputs, outputs].into_iter().for_each(|data| data.count_empty_rows(data.count() + at_end));
            break;
        }
    }
    Ok(())
}
