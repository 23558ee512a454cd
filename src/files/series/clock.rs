//! Which columns of a file tell the time.

use super::SeriesSources;
use super::sheet::Sheet;
use crate::files::dates;
use crate::files::table::names_time;

/// The names of the columns that a date may be spread over, from the year down.
const CALENDAR: [&[&str]; 6] = [
    &["year", "yr", "yyyy"],
    &["month", "mnth", "mon", "mo"],
    &["day", "dy", "dd"],
    &["hour", "hr", "hh"],
    &["minute", "min"],
    &["second", "sec"],
];

pub(super) enum Clock {
    Column(usize),
    /// A date, and a time of day.
    Both([usize; 2]),
    /// A year, a month, and perhaps more.
    Calendar(Vec<usize>),
}

impl Clock {
    pub fn columns(&self) -> &[usize] {
        match self {
            Self::Column(column) => std::slice::from_ref(column),
            Self::Both(columns) => columns,
            Self::Calendar(columns) => columns,
        }
    }
}

/// The clock, if there is one, and all the columns that are no signals. Those that are `taken` are signals.
///
/// It is the column that is stated; or else dates; or a column that is called so; or the first, if it has rising numbers.
/// Row numbers come last.
pub(super) fn find(sheet: &Sheet, sources: &SeriesSources, taken: &[usize]) -> (Option<Clock>, Vec<usize>) {
    let Sheet { table, names, rows, .. } = sheet;
    let free = Vec::from_iter((0..names.len()).filter(|at| !taken.contains(at) && names.len() > 1));
    let free = || free.iter().copied();
    // A time may start again with each run, and a logger may repeat one.
    let mostly = |at: usize, holds: fn(f64) -> bool| {
        let pairs =
            rows.windows(2).filter(|pair| holds(table.values[[pair[1], at]] - table.values[[pair[0], at]]));
        8 * pairs.count() >= 7 * (rows.len() - 1)
    };
    let is_called = |at: usize| {
        let word = names[at].split(|c: char| !c.is_alphabetic()).next().unwrap_or_default().to_lowercase();
        let never_falls =
            mostly(at, |change| change >= 0.0) && !mostly(at, |change| change == 0.0) || rows.len() == 1;
        ["time", "date", "timestamp", "datetime"].contains(&&*word)
            && (at <= 1 + table.stated_labels() || never_falls)
            || names_time(&word) && never_falls
    };
    let index = free().next().filter(|&at| {
        at == 0
            && names[0].is_empty()
            && table.values[[rows[0], 0]].fract() == 0.0
            && mostly(0, |change| change == 1.0)
    });
    let is_label = |at: usize| {
        Some(at) == index || table.is_words(at) || taken.contains(&at) && sources.groups.is_some()
    };
    let first = (0..names.len())
        .find(|&at| !is_label(at))
        .filter(|_| rows.len() > 2 && (index.is_none() || names.len() > 2));
    // In memory, an input may be a ramp wherever it stands.
    let first = first.filter(|&at| at < table.stated_labels() || !table.is_held);
    let rising = first.filter(|&at| free().any(|own| own == at) && mostly(at, |change| change > 0.0));

    // A frame's own row numbers say its order, even if it was shuffled.
    let stated = table.stated_labels().checked_sub(1).filter(|&at| !table.is_words(at));

    let last = |at: usize| table.text(rows[rows.len() - 1], at);
    let is_dated = |&at: &usize| {
        let text = last(at);
        let is_spelt = text.starts_with(char::is_numeric)
            && text.contains(['-', '/', '.', ':'])
            && text.matches(char::is_numeric).count() >= 3;
        table.is_words(at) && (is_spelt || dates::read(&[text]).is_ok())
    };
    let (hours, days): (Vec<_>, Vec<_>) =
        free().filter(is_dated).partition(|&at| dates::read(&[last(at)]).is_ok_and(|read| !read.1));
    let varies = |&at: &usize| rows.len() == 1 || last(at) != table.text(rows[0], at);
    let with_hours =
        |day: usize| hours.first().filter(|_| !last(day).contains(':')).map(|&hour| Clock::Both([day, hour]));
    let calendar = CALENDAR.map(|words| free().find(|&at| words.contains(&&*names[at].to_lowercase())));
    let calendar = Vec::from_iter(calendar.into_iter().map_while(|column| column));

    let clock = match sources.time.as_ref().and_then(|name| sheet.find(name)) {
        Some(named) => {
            Some(days.contains(&named).then(|| with_hours(named)).flatten().unwrap_or(Clock::Column(named)))
        }
        None => (days.first().and_then(|&day| with_hours(day)))
            .or_else(|| days.iter().chain(&hours).copied().find(varies).map(Clock::Column))
            .or_else(|| (calendar.len() > 1).then(|| Clock::Calendar(calendar.clone())))
            .or_else(|| free().find(|&at| is_called(at)).or(rising).or(index).or(stated).map(Clock::Column)),
    };
    let is_wanted = sources.time.as_deref() != Some("none");
    // Row numbers and the like stand before the clock.
    let is_before = |at: usize| clock.as_ref().is_some_and(|clock| at <= clock.columns()[0]);
    let others =
        [rising, index].into_iter().flatten().filter(|&at| is_before(at) && (is_wanted || is_called(at)));
    let margins =
        clock.iter().flat_map(Clock::columns).copied().filter(|&at| is_wanted || Some(at) != rising);
    let margins = margins.chain(others).chain(days.iter().chain(&hours).copied()).collect();
    (clock.filter(|_| is_wanted), margins)
}
