//! Coordinates that are written as dates or as times of day.

use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;

/// The spellings of a date beside ISO 8601. Each may have one of the `CLOCKS` after it.
const SPELLINGS: [&str; 10] = [
    "%Y/%m/%d",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d-%b-%Y",
    "%d %b %Y",
    "%d%b%Y",
    "%b %d, %Y",
];
const CLOCKS: [&str; 5] = ["", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S %p"];

fn days(time: Timestamp) -> f64 {
    time.as_duration().as_secs_f64() / 86_400.0
}

/// A date without a time zone is taken to be in UTC. A year needs all its digits.
fn in_utc(time: DateTime) -> Option<f64> {
    TimeZone::UTC.to_timestamp(time).ok().filter(|_| time.year() >= 1000).map(days)
}

/// A month alone, as in 2021-03, is its first day.
fn iso(cell: &str) -> Option<f64> {
    let month = || (cell.len() == 7).then(|| format!("{cell}-01").parse().ok())?;
    cell.parse().ok().map(days).or_else(|| in_utc(cell.parse().ok().or_else(month)?))
}

/// The cells as days since 1970 or, if they are times of day, as hours; and whether they are dates. They must all be
/// spelt in one way. A failure has the place of a cell at fault.
pub(super) fn read(cells: &[String]) -> Result<(Vec<f64>, bool), (usize, String)> {
    read_as(cells, None)
}

/// The same where it may be known whether the day comes before the month.
pub(super) fn read_as(
    cells: &[String],
    day_first: Option<bool>,
) -> Result<(Vec<f64>, bool), (usize, String)> {
    let all = |parse: &dyn Fn(&str) -> Option<f64>| {
        cells.iter().enumerate().map(|(at, cell)| parse(cell).ok_or(at)).collect::<Result<Vec<f64>, usize>>()
    };
    let spelt = |spelling: &str| {
        let formats = CLOCKS.map(|clock| format!("{spelling}{clock}"));
        all(&|cell| formats.iter().find_map(|format| in_utc(DateTime::strptime(format, cell).ok()?)))
    };
    let hours = |cell: &str| {
        // pandas writes a duration as 2 days 06:00:00.
        let (days, cell) = cell.split_once(" days ").unwrap_or(("0", cell));
        let time = ["%H:%M", "%H:%M:%S%.f"].iter().find_map(|format| Time::strptime(format, cell).ok())?;
        Some(
            24.0 * f64::from(days.parse::<u16>().ok()?)
                + time.duration_since(Time::midnight()).as_secs_f64() / 3600.0,
        )
    };
    if let Ok(hours) = all(&hours) {
        return Ok((hours, false));
    }
    let is_allowed = |spelling: &&str| match day_first {
        Some(true) => !spelling.starts_with("%m"),
        Some(false) => !["%d/%m/%Y", "%d-%m-%Y"].contains(spelling),
        None => true,
    };
    let readings =
        Vec::from_iter([all(&iso)].into_iter().chain(SPELLINGS.into_iter().filter(is_allowed).map(spelt)));
    let mut sound = readings.iter().flatten();
    let Some(days) = sound.next() else {
        let at = readings.iter().filter_map(|reading| reading.as_ref().err()).max().copied().unwrap_or(0);
        return Err((
            at,
            format!("`{}` is no number, and no date like the others; write a date as 2021-03-01", cells[at]),
        ));
    };
    match sound.find_map(|other| (0..days.len()).find(|&at| other[at] != days[at])) {
        Some(at) => Err((
            at,
            format!("`{}` may have the day or the month first; write the dates as 2021-03-01", cells[at]),
        )),
        None => Ok((days.clone(), true)),
    }
}

/// So many days since 1970 in this `format`, to the microsecond.
pub(super) fn spell(days: f64, format: &str) -> String {
    // Days in a double are off by a fraction of a microsecond, and a grid that was fitted to them by some more.
    let seconds = days * 86_400.0;
    let seconds = if (seconds - seconds.round()).abs() < 1e-4 { seconds.round() } else { seconds };
    Timestamp::from_microsecond((seconds * 1e6).round() as i64)
        .map_or_else(|_| days.to_string(), |time| time.strftime(format).to_string())
}

/// The format in which this `cell` spells so many days, or else ISO 8601 in UTC.
pub(super) fn format_of(cell: &str, days: f64) -> String {
    let clocks = || CLOCKS.into_iter().chain([" %H:%M:%S%.3f", "T%H:%M", "T%H:%M:%S%.f", "T%H:%M:%S%.fZ"]);
    let formats = ["%Y-%m-%d"]
        .into_iter()
        .chain(SPELLINGS)
        .flat_map(|date| clocks().map(move |clock| format!("{date}{clock}")));
    let unpadded =
        |format: String| [format.replace("%d", "%-d").replace("%m", "%-m").replace("%H", "%-H"), format];
    let compact = ["%Y-%m", "%Y%m", "%Y%m%d", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S"].map(String::from);
    let mut formats = formats.flat_map(|format| unpadded(format).into_iter().rev()).chain(compact);
    formats.find(|format| spell(days, format) == cell).unwrap_or("%Y-%m-%d %H:%M:%S%.f+00:00".into())
}
