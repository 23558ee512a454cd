//! Which leading lines are not data. Data look like their neighbours, and are not the same in the inputs and the outputs.

use super::signs::Signs;
use super::{POINTS, Table};
use crate::files::Margin;
use ndarray::Axis;

/// No more lines than this are in doubt at once.
const DEPTH: usize = 4;

/// A line lies apart if it is this many times further out than any other. Without another sign it takes twice that.
pub(super) const APART: f64 = 5.0;

/// Names that announce a column of labels.
const LABEL_NAMES: [&str; 12] =
    ["", "id", "index", "label", "name", "sample", "subject", "row", "no", "run", "trial", "unnamed: 0"];

/// What else is known about a table.
#[derive(Clone, Copy)]
pub(in crate::files) enum Context<'a> {
    Alone,
    /// It is a matrix, whose rows need not be alike.
    Matrix,
    /// The other side of the pairs, and the rows of its header once they are known.
    Partner(&'a Table<'a>, usize),
    /// The names that a model knows, and its number of points.
    Model(&'a [String], usize),
}

/// How many lines are margin: surely, and perhaps.
#[derive(Clone, Default)]
pub(in crate::files) struct Span {
    pub least: usize,
    pub most: usize,
    /// What is in doubt.
    pub doubt: Option<String>,
    /// Whether the table may have its functions the other way round.
    pub may_turn: bool,
    /// Whether it may be a long table.
    pub may_be_long: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Look {
    Data,
    /// Data, unless a margin follows: the upper level of a header, or a label that is the same for all.
    Level,
    Open(&'static str),
    Clear,
    /// A margin, which settles the doubt about those before it.
    Words,
}

pub(super) const EVEN: Look = Look::Open("is evenly spaced, unlike the others");
pub(super) const SORTED: Look = Look::Open("rises or falls steadily, unlike the others");
pub(super) const ROUND: Look = Look::Open("has rounder numbers than the others");
pub(super) const FAR: Look = Look::Open("lies far from the others");

impl Table<'_> {
    pub(super) fn span(
        &self,
        axis: Axis,
        stated: Option<Margin>,
        is_meant: bool,
        look: impl Fn(usize) -> Look,
    ) -> Span {
        let (words, lines) =
            (self.words[axis.0], if axis == POINTS { self.end() } else { self.values.nrows() });
        if let Some(Margin::Lines(count)) = stated {
            return Span::of(count.max(words).min(lines));
        }
        let mut span = Span::of(words);
        for at in words..lines.saturating_sub(1) {
            if at >= span.least + DEPTH {
                break;
            }
            let look = look(at);
            let is_odd = !matches!(look, Look::Data | Look::Level);
            let is_stated = stated.is_some() && at == words && (is_odd || words == 0 && is_meant);
            let why = match look {
                _ if is_stated || look == Look::Words || look == Look::Clear && span.least == at => {
                    span = Span::of(at + 1);
                    continue;
                }
                Look::Data => break,
                Look::Level => continue,
                Look::Open(why) => why,
                _ => "is unlike the others",
            };
            span.most = at + 1;
            span.doubt.get_or_insert_with(|| format!("{} {why}", self.place(axis, at)));
        }
        span
    }

    /// The look of a line, given whether the partner has it too. Arrays seldom have margins, and lose none unasked.
    pub(super) fn weighed(&self, look: Look, signs: &Signs, is_shared: bool) -> Look {
        let is_shared =
            is_shared && signs.distinct > 2 && (!self.is_array() || signs.is_sorted && signs.length >= 8);
        match look {
            Look::Clear if self.is_array() && signs.length < 8 && !signs.has_fractions => Look::Data,
            Look::Clear if self.is_array() => Look::Open("looks like a grid or a count"),
            Look::Open(_) if is_shared => Look::Clear,
            Look::Data | Look::Level if is_shared => Look::Open("is the same in the inputs and the outputs"),
            look => look,
        }
    }

    /// Whether the partner begins with this line too. If it has the lines further in as well, the outputs repeat the inputs.
    pub(super) fn is_shared(
        &self,
        axis: Axis,
        at: usize,
        header: usize,
        in_any_order: bool,
        context: Context,
    ) -> bool {
        let Context::Partner(partner, other) = context else { return false };
        let line = |table: &Table, at: usize, header: usize| {
            let values = table.values.index_axis(axis, at).into_iter().skip(header);
            Vec::from_iter(values.copied().filter(|value| !value.is_nan()))
        };
        let sorted = |line: &[f64]| {
            let mut line = line.to_vec();
            line.sort_by(f64::total_cmp);
            line
        };
        let is_in = |at: usize, depth: usize| {
            let own = line(self, at, header);
            let may_be_shuffled =
                |theirs: &[f64]| in_any_order && own.first().is_some_and(|first| theirs.contains(first));
            let matches = |theirs: Vec<f64>| {
                own == theirs || may_be_shuffled(&theirs) && sorted(&own) == sorted(&theirs)
            };
            let lines = (partner.words[axis.0] + depth).min(partner.values.len_of(axis));
            (0..lines).map(|at| line(partner, at, other)).any(matches)
        };
        is_in(at, DEPTH) && !is_in((at + DEPTH).min(self.values.len_of(axis) - 1), 3 * DEPTH)
    }

    /// Whether only the plainest signs count.
    pub(super) fn is_plain(&self, context: Context) -> bool {
        self.is_array() || matches!(context, Context::Matrix)
    }
}

impl Span {
    pub fn of(count: usize) -> Self {
        Self { least: count, most: count, ..Self::default() }
    }
}

/// Whether a column of this name holds labels.
pub(in crate::files) fn announces(name: &str) -> bool {
    let name = name.to_lowercase();
    LABEL_NAMES.contains(&&*name) || name.ends_with("_id") || name.ends_with(" id")
}

/// Whether a column's name says that it is the coordinate of a long table.
pub(in crate::files) fn names_time(name: &str) -> bool {
    let names = [
        "t",
        "time",
        "date",
        "day",
        "days",
        "week",
        "month",
        "year",
        "hour",
        "timestamp",
        "datetime",
        "argvals",
    ];
    names.iter().any(|known| name.eq_ignore_ascii_case(known))
}
