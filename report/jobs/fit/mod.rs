//! A model for each output, and what is said of them. `pairs.rs` and `series.rs` have the facts of the two reports.

mod pairs;
mod series;

pub use series::{frequency_response, impulse_response};

use crate::Result;
use crate::files::{Dataset, Models, SeriesData, Source, Sources};
use crate::fit::{Fit, SeriesFit, Settings};
use crate::numerics::Progress;
use crate::report::page::Pages;
use crate::view::{Table, number};
use serde_json::{Value, json};
use std::collections::HashSet;

pub struct Fitted {
    fits: Fits,
    /// What was read, and then what was found.
    pub notes: Vec<String>,
    /// What those say was changed, left out or is in doubt.
    pub notices: Vec<String>,
}

enum Fits {
    Pairs(Vec<Fit>, Box<pairs::Origin>),
    Series(Vec<SeriesFit>),
}

/// What is said of pairs that look like a recording. `series` is the option that fits one.
pub fn like_a_recording(series: &str) -> String {
    format!(
        "These data look like one recording, in which an output responds to earlier inputs too. If each row is a \
         moment in time, fit them with {series}"
    )
}

/// A fit to pairs, but for the data.
pub struct Request {
    pub settings: Settings,
    pub groups: Option<Source>,
    /// How the user would ask for a recording instead.
    pub series: &'static str,
}

/// What the inputs and the outputs are called in a report's title.
pub fn titles(sources: &Sources) -> [String; 2] {
    let sides = [[&sources.inputs, sources.scalars.as_slice()].concat(), sources.outputs.clone()];
    sides.map(|side| Vec::from_iter(side.iter().map(Source::short_name)).join(", "))
}

impl Fitted {
    pub fn pairs(request: &Request, files: [String; 2], data: &Dataset, progress: &Progress) -> Result<Self> {
        let (mut settings, mut notes) = (request.settings.clone(), data.notes.clone());
        if let Some(source) = &request.groups {
            let groups = source.groups(&data.rows)?;
            let distinct = groups.iter().collect::<HashSet<_>>().len();
            notes.push(format!("{}: {distinct} groups, each held out as a whole", source.display()));
            settings.groups = Some(groups);
        }
        let fit = |output| settings.fit_with(&data.inputs, output, progress);
        let fits = data.outputs.iter().map(fit).collect::<Result<Vec<Fit>>>()?;

        let named = || fits.iter().map(|fit| (&*fit.model.output().name, fit));
        let mut found = merged(
            named().enumerate().map(|(at, (name, fit))| (name, fit.notes(|cell| data.place(cell, at)))),
        );
        let is_recording = fits.iter().any(|fit| fit.assessment.findings.like_a_recording);
        found.extend(is_recording.then(|| like_a_recording(request.series)));
        notes.extend(merged(named().map(|(name, fit)| (name, fit.boundary_notes()))));
        let titles = (0..data.rows.count()).map(|row| data.rows.title(row)).collect();
        let fits = Fits::Pairs(fits, pairs::Origin { settings, files, titles }.into());
        Ok(Self::new(fits, notes, &data.notices, found))
    }

    pub fn series(data: &SeriesData, progress: &Progress) -> Result<Self> {
        let fits = data.recording.fit_with(progress)?;
        let place = |step: usize| data.timeline.spell(step).unwrap_or_else(|| format!("step {}", step + 1));
        let found = merged(fits.iter().map(|fit| (fit.model.output(), fit.notes(place))));
        Ok(Self::new(Fits::Series(fits), data.notes.clone(), &data.notices, found))
    }

    fn new(fits: Fits, notes: Vec<String>, notices: &[String], found: Vec<String>) -> Self {
        Self { fits, notices: [notices, &found].concat(), notes: [notes, found].concat() }
    }

    pub fn models(&self) -> Models {
        match &self.fits {
            Fits::Pairs(fits, _) => Models::Pairs(fits.iter().map(|fit| fit.model.clone()).collect()),
            Fits::Series(fits) => Models::Series(fits.iter().map(|fit| fit.model.clone()).collect()),
        }
    }

    /// For each output, its assessment as in `results.json`, and its table of candidates.
    pub fn assessments(&self) -> Vec<(Value, Table)> {
        match &self.fits {
            Fits::Pairs(fits, _) => fits.iter().map(|fit| (json!(fit.assessment), fit.table())).collect(),
            Fits::Series(fits) => fits.iter().map(|fit| (json!(fit.assessment), fit.table())).collect(),
        }
    }

    /// The report, with the model.
    pub fn pages(&self) -> Result<Pages> {
        Ok(match &self.fits {
            Fits::Pairs(fits, origin) => pairs::report(fits, origin, &self.notes).pages("fit.md"),
            Fits::Series(fits) => series::report(fits, &self.notes)?.pages("series.md"),
        })
    }

    /// The held-out error and the blend of each output.
    pub fn summary(&self) -> String {
        let lines: Vec<String> = match &self.fits {
            Fits::Pairs(fits, _) => fits.iter().flat_map(|fit| of_pairs(fit, fits.len() > 1)).collect(),
            Fits::Series(fits) => fits.iter().flat_map(of_series).collect(),
        };
        lines.join("\n")
    }
}

fn of_pairs(Fit { model, assessment }: &Fit, is_named: bool) -> Vec<String> {
    let output = if is_named { format!(" of {}", model.output().name) } else { String::new() };
    let (error, ridge) = (number(assessment.error, 3), pairs::ridge_error(assessment));
    let mut lines = vec![
        format!("Held-out error{output}: {error} (plain ridge {ridge}, the mean 1)"),
        blend(model.blend()),
    ];
    let without = model.inputs().iter().zip(&assessment.errors_without);
    let without =
        Vec::from_iter(without.map(|(input, error)| format!("{} {}", input.name, number(*error, 3))));
    lines.extend((!without.is_empty()).then(|| format!("Without each input: {}", without.join(", "))));
    lines
}

fn of_series(SeriesFit { model, assessment }: &SeriesFit) -> [String; 2] {
    let mut scores = Vec::from_iter(assessment.scores.iter().map(|score| (&score.candidate, score.weight)));
    scores.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (output, error) = (model.output(), number(assessment.error, 3));
    [format!("Held-out simulation error of {output}: {error} (the mean 1)"), blend(scores)]
}

/// The notes on each named output. What is found for all is said once.
fn merged<'a>(found: impl Iterator<Item = (&'a str, Vec<String>)>) -> Vec<String> {
    let found = Vec::from_iter(found);
    let is_common = |note: &&String| found.iter().all(|(_, own)| own.contains(note));
    let own = found.iter().flat_map(|(name, own)| {
        own.iter().filter(|note| !is_common(note)).map(move |note| format!("For {name}: {note}"))
    });
    found[0].1.iter().filter(is_common).cloned().chain(own).collect()
}

/// Candidates with their weights, in words.
fn blend(weighted: Vec<(impl std::fmt::Display, f64)>) -> String {
    let shown = weighted.iter().filter(|(_, weight)| *weight > 0.005);
    format!(
        "Blend: {}",
        Vec::from_iter(shown.map(|(candidate, weight)| format!("{:.0}% {candidate}", 100.0 * weight)))
            .join(", ")
    )
}
