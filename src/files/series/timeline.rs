//! The time of each step of a recording that was read, and values at those steps as the bytes of a file.

use super::time::{Kind, Times};
use crate::Result;
use crate::files::write::{Format, encode_table};
use crate::files::{dates, encode, encode_channels};
use crate::fit::Recording;
use crate::numerics::rounded;
use ndarray::{Array1, ArrayD, ArrayRef, ArrayViewD, Axis, IxDyn};
use std::path::Path;

/// When each step of a recording was.
pub struct Timeline {
    /// Those of the file that gave the grid.
    pub(super) times: Option<Times>,
    pub(super) spans: Vec<Span>,
    /// Where each row of the first input is, in steps through all runs, or NaN.
    pub(super) places: Vec<f64>,
}

/// The grid of one run.
pub(super) struct Span {
    pub name: Option<String>,
    pub start: f64,
    pub step: f64,
    /// For each step, the row that has its time.
    pub rows: Vec<Option<usize>>,
}

impl Timeline {
    /// The time of a step of some span: as it was read, or in the same spelling.
    fn speller(&self) -> Option<impl Fn(&Span, usize) -> String> {
        let times = self.times.as_ref()?;
        let example = times.texts.iter().zip(&*times.values).take(100).max_by_key(|(text, _)| text.len())?;
        let format = dates::format_of(example.0, *example.1);
        Some(move |span: &Span, step: usize| {
            let time = span.start + step as f64 * span.step;
            match (span.rows[step], times.kind) {
                (Some(row), _) => times.texts[row].clone(),
                (None, Kind::Numbers) => rounded(time, 13).to_string(),
                // Months are not all as long, so the nearest day is taken that is the example's in its month.
                (None, Kind::Dates) if span.step > 29.0 => {
                    let is_like = |day: &f64| dates::spell(*day, "%d") == dates::spell(*example.1, "%d");
                    let mut days =
                        (-3..=3).map(|shift| time.floor() + f64::from(shift) + example.1.rem_euclid(1.0));
                    dates::spell(days.find(is_like).unwrap_or(time), &format)
                }
                (None, Kind::Dates) => dates::spell(time, &format),
                (None, Kind::Hours) => dates::spell(time / 24.0, "%H:%M:%S%.f"),
            }
        })
    }

    /// The time of a step, counted from 0 through all runs, as the file would spell it.
    pub fn spell(&self, mut step: usize) -> Option<String> {
        let span = self
            .spans
            .iter()
            .find(|span| step.checked_sub(span.rows.len()).map(|rest| step = rest).is_none())?;
        Some(self.speller()?(span, step))
    }

    /// A signal at the times of the first input's rows, in their order. It is NaN outside the span that the inputs share,
    /// and runs straight between two steps.
    ///
    /// # Panics
    /// Unless the signal has a value for each step.
    pub fn at_rows(&self, signal: &ArrayRef<f64, IxDyn>) -> ArrayD<f64> {
        let value = |&place: &f64| match (place as usize, place.fract()) {
            (step, 0.0) => signal[step],
            (step, share @ 0.0..) => (1.0 - share) * signal[step] + share * signal[step + 1],
            _ => f64::NAN,
        };
        Array1::from_iter(self.places.iter().map(value)).into_dyn()
    }

    /// The name and the text of each column that labels the steps: the time and the run, where they are known.
    fn labels(&self) -> Vec<(String, Vec<String>)> {
        let steps = || self.spans.iter().flat_map(|span| (0..span.rows.len()).map(move |step| (span, step)));
        let times = self.times.as_ref().zip(self.speller()).map(|(times, spell)| {
            (times.name.clone(), steps().map(|(span, step)| spell(span, step)).collect())
        });
        let runs = steps()
            .map(|(span, _)| span.name.clone())
            .collect::<Option<_>>()
            .map(|names| ("run".into(), names));
        times.into_iter().chain(runs).collect()
    }

    pub(super) fn summary(&self, recording: &Recording) -> String {
        let (steps, step) = (recording.steps(), rounded(recording.step, 6));
        match (self.spell(0).zip(self.spell(steps.saturating_sub(1))), self.spans.len()) {
            (None, 1) => format!(
                "{steps} steps; there is no column of times, so the rows are taken to be evenly spaced"
            ),
            (None, runs) => format!(
                "{steps} steps in {runs} runs; there is no column of times, so the rows are taken to be evenly spaced"
            ),
            (Some((first, last)), 1) => {
                format!("{steps} steps of {step} ({}), from {first} to {last}", recording.unit)
            }
            (Some(_), runs) => format!("{steps} steps of {step} ({}) in {runs} runs", recording.unit),
        }
    }

    /// The bytes of a file with a row for each step and a column for each of the named `signals`. Text has a header, and
    /// before them the time and the run. A `.npz` file has an array for each of several.
    ///
    /// # Panics
    /// Unless each signal has a value for each step.
    pub fn encode(&self, path: &Path, signals: &[(&str, ArrayViewD<f64>)]) -> Result<Vec<u8>> {
        let all = ndarray::stack(Axis(1), &Vec::from_iter(signals.iter().map(|own| own.1.view())))
            .expect("a value for each step");
        let delimiter = match Format::of(path)? {
            Format::Text(delimiter) => delimiter,
            Format::Archive if signals.len() > 1 => return encode_channels(path, signals, &[], 1),
            _ => return encode(path, &all, &[]),
        };
        let (mut header, labels): (Vec<String>, Vec<Vec<String>>) = self.labels().into_iter().unzip();
        header.extend(signals.iter().map(|own| own.0.into()));
        Ok(encode_table(delimiter, &header, &labels, all.view()))
    }
}
