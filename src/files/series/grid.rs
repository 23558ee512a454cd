//! Bringing the files of each run to one even grid: that of the input with the longest step.

use super::runs::Run;
use super::timeline::{Span, Timeline};
use super::{Part, time::Times};
use crate::error::ensure;
use crate::files::{Answer, Question};
use crate::fit::{Recording, SeriesModel, Signal};
use crate::limits::{STEPS, check_memory};
use crate::numerics::{median, rounded};
use crate::{Error, Result};
use std::collections::BTreeSet;

/// A time is on the grid if it is within this share of a step. Calendar months are within 0.08.
const NEAR: f64 = 0.1;
/// Two steps are the same if they differ by less than this share.
const SAME: f64 = 0.02;
/// After a pause of more steps than this, a logger may have been started again, off its old grid.
const PAUSE: f64 = 20.0;

/// The files' times must be comparable.
fn check_kinds(parts: &[Part]) -> Result<()> {
    let mut timed = parts.iter().filter_map(|part| Some((&part.source, part.times.as_ref()?)));
    let Some((first, known)) = timed.next() else { return Ok(()) };
    for (source, own) in timed {
        let remedy = match known.has_zone().zip(own.has_zone()) {
            _ if own.kind != known.kind => "write both as dates, or both as numbers",
            _ if own.length_of(known.unit()).is_some_and(|length| length != 1.0) => "write both in one unit",
            Some((known, own)) if known != own => "write both with a time zone, or both without",
            _ => continue,
        };
        return Err(Error::file(
            source,
            format!("its times are not like those in {}; {remedy}", first.display()),
        ));
    }
    Ok(())
}

/// The grid has the step of the `model`, if there is one.
pub(super) fn align(
    parts: &[Part],
    runs: Vec<Run>,
    model: Option<&SeriesModel>,
    resample: bool,
    notes: &mut Vec<String>,
) -> Result<(Recording, Timeline)> {
    check_kinds(parts)?;
    let wanted = model.map(|model| {
        model.step() * parts[0].times.as_ref().and_then(|own| own.length_of(model.unit())).unwrap_or(1.0)
    });
    let times_of = |run: &Run, at: usize| match &parts[at].times {
        Some(times) => Vec::from_iter(run.rows[at].iter().map(|&row| times.values[row])),
        None => Vec::from_iter((0..run.rows[at].len()).map(|step| step as f64 * wanted.unwrap_or(1.0))),
    };
    let inputs = Vec::from_iter((0..parts.len()).filter(|&at| parts[at].side == 0));
    let steps = Vec::from_iter(
        (0..parts.len()).map(|at| typical_step(runs.iter().map(|run| times_of(run, at)), wanted)),
    );
    let longest = inputs.iter().filter_map(|&at| steps[at]).reduce(f64::max).or(wanted);
    let longest = longest.ok_or_else(|| Error::file(&parts[0].source, "no run has two steps"))?;
    let main = inputs
        .iter()
        .copied()
        .find(|&at| steps[at].is_some_and(|own| own > (1.0 - SAME) * longest))
        .unwrap_or(0);
    let (own, clock) = (steps[main].unwrap_or(longest), parts[main].times.clone());
    let (step, unit) = (
        wanted.filter(|wanted| (own / wanted - 1.0).abs() > SAME).unwrap_or(own),
        clock.as_ref().map_or("step", Times::unit),
    );
    if let Some(model) = model.filter(|_| step != own && !resample) {
        let (source, own, wanted) = (parts[main].source.display(), rounded(own, 4), rounded(model.step(), 4));
        let problem =
            format!("{source}: its step is {own} ({unit}), but the model's is {wanted} ({})", model.unit());
        return Err(Error::Questions(vec![Question {
            problem,
            answers: vec![(Answer::Resample, "that is so")],
        }]));
    }

    let (mut spans, mut moved) = (Vec::new(), BTreeSet::new());
    let mut places = vec![f64::NAN; parts[0].rows()];
    let mut columns = Vec::from_iter(parts.iter().map(|part| vec![Vec::new(); part.columns.len()]));
    for run in &runs {
        let times = Vec::from_iter((0..parts.len()).map(|at| times_of(run, at)));
        let [first, last] = [
            inputs.iter().map(|&at| times[at][0]).fold(f64::MIN, f64::max),
            inputs.iter().map(|&at| times[at][times[at].len() - 1]).fold(f64::MAX, f64::min),
        ];
        ensure!(first <= last + NEAR * step, "the inputs have no time in common");
        let own = &times[main];
        let shared = own.partition_point(|&time| time < first - 0.5 * step)
            ..own.partition_point(|&time| time <= last + 0.5 * step);
        let is_kept = |gap: f64| {
            gap <= PAUSE || gap <= shared.len().max(1000) as f64 && (gap - gap.round()).abs() < NEAR
        };
        for piece in Vec::from_iter(shared.clone()).chunk_by(|&a, &b| is_kept((own[b] - own[a]) / step)) {
            let grid = Grid::new(&own[piece[0]..=piece[piece.len() - 1]], step);
            let total =
                spans.iter().map(|span: &Span| span.rows.len()).sum::<usize>().saturating_add(grid.count);
            if total > STEPS {
                return Err(Error::TooLarge(format!(
                    "with its gaps, the recording has more steps than the limit of {STEPS}"
                )));
            }
            check_memory(
                "this recording",
                (8 * total * (4 + columns.iter().map(Vec::len).sum::<usize>())) as f64,
            )?;
            for (at, part) in parts.iter().enumerate() {
                let inside = [-1.0, grid.count as f64 - 1e-6]
                    .map(|end| times[at].partition_point(|&time| grid.place(time) < end));
                let (times, rows) = (&times[at][inside[0]..inside[1]], &run.rows[at][inside[0]..inside[1]]);
                let way = grid.way(times, steps[at], part.side == 0);
                moved.extend((way != Way::Exact).then_some((at, way)));
                for (all, column) in columns[at].iter_mut().zip(&part.columns) {
                    let readings =
                        times.iter().zip(rows).map(|(&time, &row)| (grid.place(time), column[row]));
                    all.extend(grid.values(readings, way, steps[at].map_or(1.0, |own| own / step)));
                }
            }
            let own_rows =
                [-0.5, grid.count as f64].map(|end| times[0].partition_point(|&time| grid.place(time) < end));
            for at in own_rows[0]..own_rows[1] {
                places[run.rows[0][at]] = (total - grid.count) as f64 + grid.within(times[0][at]);
            }
            let mut rows = vec![None; grid.count];
            for &at in piece
                .iter()
                .filter(|&&at| (grid.place(own[at]) - grid.place(own[at]).round()).abs() <= grid.near)
            {
                rows.get_mut(grid.place(own[at]).round() as usize)
                    .into_iter()
                    .for_each(|row| *row = Some(run.rows[main][at]));
            }
            spans.push(Span { name: run.name.clone(), start: grid.start, step: grid.step, rows });
        }
    }
    notes.extend(
        moved.into_iter().map(|(at, way)| format!("{}: {}", parts[at].source.display(), way.words())),
    );

    let mut recording = model.map_or_else(
        || Recording::new(rounded(step, 9), unit),
        |model| Recording::new(model.step(), model.unit()),
    );
    recording.runs = spans.iter().map(|span| span.rows.len()).collect();
    for (part, columns) in parts.iter().zip(columns) {
        for (name, values) in part.names.iter().zip(columns).filter(|(name, _)| !name.is_empty()) {
            if values.iter().all(|value| value.is_nan()) {
                return Err(Error::file(
                    &part.source,
                    format!("`{name}` has no value within the time that the inputs share"),
                ));
            }
            if part.side == 0 { &mut recording.inputs } else { &mut recording.outputs }
                .push(Signal { name: name.clone(), values });
        }
    }
    Ok((recording, Timeline { times: clock, spans, places }))
}

/// The mean of the steps that are about as long as the median one. Times that were rounded have steps of two lengths.
/// Of a few steps, it is enough that one is nearly as long as is `wanted`.
fn typical_step(runs: impl Iterator<Item = Vec<f64>>, wanted: Option<f64>) -> Option<f64> {
    let steps = Vec::from_iter(
        runs.flat_map(|times| Vec::from_iter(times.windows(2).map(|pair| pair[1] - pair[0])))
            .filter(|&step| step > 0.0),
    );
    let is_seen =
        |wanted: &f64| steps.len() < 12 && steps.iter().any(|step| (step / wanted - 1.0).abs() < NEAR);
    if let Some(wanted) = wanted.filter(is_seen) {
        return Some(wanted);
    }
    let middle = (!steps.is_empty()).then(|| median(steps.clone()))?;
    let usual = Vec::from_iter(steps.into_iter().filter(|step| (0.6 * middle..1.6 * middle).contains(step)));
    Some(middle + usual.iter().map(|step| step - middle).sum::<f64>() / usual.len() as f64)
}

/// How readings come to the steps of a grid.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Exact,
    Nearest,
    Mean,
    Line,
}

impl Way {
    fn words(self) -> &'static str {
        match self {
            Self::Exact => "its times are on the grid",
            Self::Nearest => "each reading was taken to be at the nearest step",
            Self::Mean => "its steps are shorter, so its values were averaged over each step",
            Self::Line => "its times are not on the even grid, so it was resampled along straight lines",
        }
    }
}

struct Grid {
    start: f64,
    step: f64,
    count: usize,
    /// How far from it a time may be, in steps.
    near: f64,
}

impl Grid {
    /// From the first of these `times` to the last, with about this `step`.
    fn new(times: &[f64], step: f64) -> Self {
        let (start, length) = (times[0], times[times.len() - 1] - times[0]);
        // Times that are printed with few digits are off by up to the last one.
        let is_multiple = |unit: &f64| {
            times.iter().take(1000).all(|time| (time / unit - (time / unit).round()).abs() < 1e-3)
        };
        let digit = Some(10f64.powf((step / 2.5).log10().floor())).filter(is_multiple).unwrap_or(0.0);
        let (steps, near) = (
            times.windows(2).map(|pair| ((pair[1] - pair[0]) / step).round()).sum::<f64>(),
            NEAR.max(1.01 * digit / step),
        );
        let even = Self { start, step: length / steps, count: steps as usize + 1, near };
        if (even.step / step - 1.0).abs() < NEAR && even.holds(times) {
            return even;
        }
        Self { start, step, count: (length / step + NEAR) as usize + 1, near: 1e-6 }
    }

    fn place(&self, time: f64) -> f64 {
        (time - self.start) / self.step
    }

    /// The same place, but not past the ends, and on a step if it is near one.
    fn within(&self, time: f64) -> f64 {
        let place = self.place(time).clamp(0.0, (self.count - 1) as f64);
        if (place - place.round()).abs() <= self.near { place.round() } else { place }
    }

    fn holds(&self, times: &[f64]) -> bool {
        times.iter().all(|&time| (self.place(time) - self.place(time).round()).abs() <= self.near)
    }

    /// The way for these `times`, whose steps are usually as long as `own`. Only an input is taken to hold over its step.
    fn way(&self, times: &[f64], own: Option<f64>, is_input: bool) -> Way {
        match own.map_or(f64::INFINITY, |own| own / self.step) {
            _ if self.holds(times) => Way::Exact,
            ..0.6 if is_input => Way::Mean,
            1.5.. if !is_input => Way::Nearest,
            _ => Way::Line,
        }
    }

    /// The value at each step from `readings` at their places, which are usually this far `apart`.
    fn values(&self, readings: impl Iterator<Item = (f64, f64)>, way: Way, apart: f64) -> Vec<f64> {
        let (readings, mut values) =
            (Vec::from_iter(readings.filter(|own| !own.1.is_nan())), vec![f64::NAN; self.count]);
        if way == Way::Line {
            // A line does not bridge what is a gap among the readings.
            for pair in readings
                .windows(2)
                .filter(|pair| pair[1].0 > pair[0].0 && pair[1].0 - pair[0].0 <= 4.0 * apart.max(1.0))
            {
                let [(from, first), (to, last)] = [pair[0], pair[1]];
                let steps =
                    (from - 1e-6).ceil().max(0.0) as usize..self.count.min((to + 1.0 + 1e-6) as usize);
                steps.for_each(|step| {
                    values[step] = first + (last - first) * (step as f64 - from) / (to - from)
                });
            }
            return values;
        }
        let step = |place: f64| (place + if way == Way::Mean { 0.5 * apart } else { 0.5 }).floor();
        for some in readings.chunk_by(|a, b| step(a.0) == step(b.0)).filter(|some| step(some[0].0) >= 0.0) {
            let mean = some.iter().map(|own| own.1).sum::<f64>() / some.len() as f64;
            values.get_mut(step(some[0].0) as usize).into_iter().for_each(|value| *value = mean);
        }
        values
    }
}
