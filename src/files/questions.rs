//! One question for each thing that one or two files leave open, with answers that suit both.

use super::draft::Draft;
use super::table::Span;
use super::{Answer, Decimal, Margin, Question};
use crate::{Error, Result};

/// Fails with all that is in doubt.
pub(super) fn ask(drafts: &[&Draft]) -> Result<()> {
    let both = [drafts[0], drafts[drafts.len() - 1]];
    let question = |doubt: &dyn Fn(&Draft) -> Option<String>, answers| {
        let problems =
            drafts.iter().filter_map(|draft| Some(format!("{}{}", draft.path.display(), doubt(draft)?)));
        Some(Question { problem: problems.collect::<Vec<_>>().join("\n"), answers })
            .filter(|asked| !asked.problem.is_empty())
    };
    let turned = |may_turn: &dyn Fn(&Draft) -> bool| {
        both.map(|draft| may_turn(draft) != (draft.options.columns == Some(true)))
    };

    let marks = |mark| both.map(|draft| if draft.decimal_doubt.is_some() { mark } else { draft.decimal });
    let decimal = question(
        &|draft| draft.decimal_doubt.as_ref().map(|(line, doubt)| format!(", line {line}: {doubt}")),
        vec![
            (Answer::Decimal(marks(Decimal::Point)), "the decimal mark is a point"),
            (Answer::Decimal(marks(Decimal::Comma)), "it is a comma"),
        ],
    );
    let [most, least] = margins(both.map(|draft| &draft.header));
    let header = question(
        &|draft| draft.header.doubt.as_ref().map(|doubt| format!(": {doubt}")),
        vec![(Answer::Header(most), "it is a header"), (Answer::Header(least), "it is a function")],
    );
    let [most, least] = margins(both.map(|draft| &draft.labels));
    let may_turn = both.iter().any(|draft| draft.labels.may_turn);
    let answers = [
        Some((Answer::Labels(most), "these are labels")),
        (most != least).then_some((Answer::Labels(least), "they are data")),
        may_turn.then(|| {
            let is_alike = |draft: &Draft| {
                draft.labels.may_turn
                    || draft.table.values.nrows()
                        == both[0].table.values.nrows().max(both[1].table.values.nrows())
                        && draft.labels.most > 0
            };
            (Answer::Columns(turned(&is_alike)), "they are the grid, and the functions run along it")
        }),
    ];
    let labels = question(
        &|draft| draft.labels.doubt.as_ref().map(|doubt| format!(": {doubt}")),
        answers.into_iter().flatten().collect(),
    );

    let shape = |draft: &Draft| {
        draft.stack.as_ref().map_or(draft.table.values.shape(), |stack| stack.shape()).to_vec()
    };
    let last = both.iter().find(|draft| draft.may_count_last()).and_then(|draft| shape(draft).pop());
    let stack = question(
        &|draft| {
            draft.may_count_last().then(|| {
                format!(
                    ": the array has the shape {:?}, and its last axis seems to count the functions",
                    shape(draft)
                )
            })
        },
        vec![
            (
                Answer::Columns(turned(&|draft| {
                    draft.options.columns.is_none() && shape(draft).pop() == last
                })),
                "it does",
            ),
            (Answer::Columns(turned(&|_| false)), "the first axis does"),
        ],
    );
    let questions: Vec<Question> = [decimal, header, labels, stack].into_iter().flatten().collect();
    if questions.is_empty() { Ok(()) } else { Err(Error::Questions(questions)) }
}

/// The answers that make the most of each file margin, and the least. A plain yes does where one line is all there is.
fn margins(spans: [&Span; 2]) -> [[Margin; 2]; 2] {
    let is_plain = spans.iter().all(|span| span.most <= 1);
    let margin = |count| if is_plain && count == 1 { Margin::Yes } else { Margin::Lines(count) };
    [spans.map(|span| margin(span.most)), spans.map(|span| margin(span.least))]
}
