//! One question for each thing that one or two files leave open, with answers that suit both.

use super::draft::Draft;
use super::table::Span;
use super::{Answer, Decimal, Margin, Question};
use crate::{Error, Result};

/// The first file and the last, which may be the same.
type Both<'a> = [&'a Draft<'a>; 2];

/// Fails with all that is in doubt.
pub(super) fn ask(both: Both) -> Result<()> {
    let questions: Vec<Question> =
        [decimal, header, labels, last, stack].iter().filter_map(|topic| topic(both)).collect();
    if questions.is_empty() { Ok(()) } else { Err(Error::Questions(questions)) }
}

fn decimal(both: Both) -> Option<Question> {
    let doubt =
        |draft: &Draft| draft.decimal_doubt.as_ref().map(|(line, doubt)| format!("in line {line}, {doubt}"));
    let marks = |mark| {
        Answer::Decimal(both.map(|draft| draft.decimal_doubt.as_ref().map_or(draft.decimal, |_| mark)))
    };
    let answers = vec![
        (marks(Decimal::Point), "the decimal mark is a point"),
        (marks(Decimal::Comma), "it is a comma"),
    ];
    Some(Question { problem: problem(both, doubt)?, answers })
}

fn header(both: Both) -> Option<Question> {
    let [most, least] = margins(both.map(|draft| &draft.header)).map(Answer::Header);
    let answers = vec![(most, "it is a header"), (least, "it is a function")];
    Some(Question { problem: problem(both, |draft| draft.header.doubt.clone())?, answers })
}

fn labels(both: Both) -> Option<Question> {
    let [most, least] = margins(both.map(|draft| &draft.labels)).map(Answer::Labels);
    let mut answers = vec![(most, "these are labels")];
    answers.extend((most != least).then_some((least, "they are data")));
    let are_long = both.map(|draft| draft.labels.may_be_long);
    if are_long.contains(&true) {
        answers.insert(0, (Answer::Long(are_long), "a row is one measurement"));
    }
    if let Some(turning) = both.iter().find(|draft| draft.labels.may_turn) {
        let is_alike = |draft: &Draft| draft.labels.most > 0 && draft.shape()[0] == turning.shape()[0];
        let turns = turned(both, |draft| draft.labels.may_turn || is_alike(draft));
        answers.push((turns, "they are the grid, and the functions run along it"));
    }
    Some(Question { problem: problem(both, |draft| draft.labels.doubt.clone())?, answers })
}

fn last(both: Both) -> Option<Question> {
    Some(Question { problem: problem(both, |draft| draft.last.clone())?, answers: Vec::new() })
}

fn stack(both: Both) -> Option<Question> {
    let count = both.iter().find(|draft| draft.may_count_last())?.shape().last();
    let doubt = |draft: &Draft| {
        let doubt =
            format!("its shape is {:?}, and its last axis seems to count the functions", draft.shape());
        draft.may_count_last().then_some(doubt)
    };
    let turns = turned(both, |draft| draft.options.columns.is_none() && draft.shape().last() == count);
    let answers = vec![(turns, "it does"), (turned(both, |_| false), "the first axis does")];
    Some(Question { problem: problem(both, doubt)?, answers })
}

/// A line for each file that has the doubt.
fn problem(both: Both, doubt: impl Fn(&Draft) -> Option<String>) -> Option<String> {
    let lines =
        both.into_iter().filter_map(|draft| Some(format!("{}: {}", draft.path.display(), doubt(draft)?)));
    lines.reduce(|first, last| if first == last { first } else { format!("{first}\n{last}") })
}

/// The answer that turns these files from the way in which they were read.
fn turned(both: Both, turns: impl Fn(&Draft) -> bool) -> Answer {
    Answer::Columns(both.map(|draft| turns(draft) != (draft.options.columns == Some(true))))
}

/// The answers that make the most of each file margin, and the least. A plain yes does where one line is all there is.
fn margins(spans: [&Span; 2]) -> [[Margin; 2]; 2] {
    let is_plain = spans.iter().all(|span| span.most <= 1 && !span.may_be_long);
    let margin = |count| if is_plain && count == 1 { Margin::Yes } else { Margin::Lines(count) };
    [spans.map(|span| margin(span.most)), spans.map(|span| margin(span.least))]
}
