//! What a file leaves open, and the answers that settle it.

use std::fmt::{Display, Formatter, Result};

/// The mark between a number's whole part and its fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decimal {
    /// 1.5, and 1,234.5.
    Point,
    /// 1,5, and 1.234,5.
    Comma,
}

/// How much of a table's top is header, or of its left side labels. Words are, whatever is stated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Margin {
    /// The first line is. If that is words, so is a line of numbers after it that is unlike the data.
    Yes,
    /// This many lines, those of words included.
    Lines(usize),
}

/// A setting of [`Options`](crate::files::Options), with its value for the first file and for the last.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Answer {
    /// The rows of the header.
    Header([Margin; 2]),
    /// The columns of labels.
    Labels([Margin; 2]),
    /// Whether each function is a column.
    Columns([bool; 2]),
    /// Whether the file is a long table, as in [`Sources`](crate::files::Sources).
    Long([bool; 2]),
    /// The decimal mark.
    Decimal([Decimal; 2]),
    /// Labels and names are not matched.
    ByPosition,
    /// Functions of another shape cover the same domain.
    Resample,
    /// The second axis counts channels.
    ChannelAxis,
    /// Whether dates have the day before the month, as in [`SeriesSources`](crate::files::SeriesSources).
    DayFirst(bool),
}

/// Something that only the user can settle.
#[derive(Debug, Clone, PartialEq)]
pub struct Question {
    /// What was found, and where.
    pub problem: String,
    /// Each answer, and the case in which it is right.
    pub answers: Vec<(Answer, &'static str)>,
}

impl Question {
    /// The questions as text. `spell` says how the user gives an answer, or `None` if it cannot be given.
    pub fn list(questions: &[Self], spell: impl Fn(Answer) -> Option<String>) -> String {
        let line = |&(answer, case): &(Answer, &str)| Some(format!("\n  If {case}: {}", spell(answer)?));
        let text = |question: &Self| {
            question.problem.clone() + &question.answers.iter().filter_map(line).collect::<String>()
        };
        questions.iter().map(text).collect::<Vec<_>>().join("\n")
    }
}

impl Answer {
    /// The setting's name, and its value in words. One value stands for both files.
    pub fn words(self) -> (&'static str, String) {
        let yes = |answer: bool| if answer { "yes" } else { "no" }.to_string();
        let margin = |margin| match margin {
            Margin::Lines(count @ 1..) => count.to_string(),
            _ => yes(margin == Margin::Yes),
        };
        let mark = |mark| if mark == Decimal::Point { "point" } else { "comma" }.to_string();
        let (name, [first, last]) = match self {
            Self::Header(margins) => ("header", margins.map(margin)),
            Self::Labels(margins) => ("labels", margins.map(margin)),
            Self::Columns(answers) => ("columns", answers.map(yes)),
            Self::Long(answers) => ("long", answers.map(yes)),
            Self::Decimal(marks) => ("decimal", marks.map(mark)),
            Self::Resample => ("resample", [true; 2].map(yes)),
            Self::ChannelAxis => ("channel_axis", [1; 2].map(|axis| axis.to_string())),
            Self::DayFirst(answer) => ("day_first", [answer; 2].map(yes)),
            Self::ByPosition => ("by_position", [true; 2].map(yes)),
        };
        (name, if first == last { first } else { format!("{first},{last}") })
    }
}

impl Display for Answer {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let (name, value) = self.words();
        write!(f, "set the option `{name}` to {value}")
    }
}
