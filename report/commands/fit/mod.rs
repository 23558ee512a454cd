//! `oplearn fit`.

mod report;

use super::series;
use crate::{arguments, page, terminal};
use oplearn::fit::{Fit, Settings};
use oplearn::view::number;
use oplearn::{Error, Result, files};
use std::path::Path;

const RECORDING: &str = "These data look like one recording, in which an output responds to earlier inputs too. If each row is a \
                         moment in time, fit them with --series";

pub fn run(arguments: &arguments::Fit) -> Result<()> {
    if arguments.rows.series {
        return series::fit(arguments);
    }
    arguments.rows.refuse_for_pairs(true)?;
    let sources = arguments.pairs.sources(&arguments.layout)?;
    let mut files = sources.files();
    files.extend(arguments.rows.groups.iter().map(|path| files::array_path(path).0.into()));
    page::check(&arguments.out, &files)?;
    let data = sources.read().inspect_err(|error| {
        let recording = || arguments.rows.sources(sources.clone()).and_then(|sources| sources.read());
        if !matches!(error, Error::TooLarge(_)) && recording().is_ok_and(|data| data.looks_so()) {
            terminal::note(RECORDING);
        }
    })?;
    data.notes.iter().try_for_each(terminal::say)?;

    let (mut settings, mut notes) = (Settings::default(), Vec::new());
    (settings.structure, settings.basis, settings.noise_std) =
        (arguments.structure, arguments.basis, arguments.noise);
    (settings.no_intercept, settings.input_noise) = (arguments.no_intercept, arguments.input_noise.clone());
    settings.prior = arguments.prior.clone().map(Into::into);
    if let Some(path) = &arguments.rows.groups {
        let groups = files::read_groups(path, &data.rows)?;
        let distinct = groups.iter().collect::<std::collections::HashSet<_>>().len();
        notes.push(format!("{}: {distinct} groups, each held out as a whole", path.display()));
        settings.groups = Some(groups);
    }
    let fits = terminal::with_progress("fitting", |progress| {
        data.outputs
            .iter()
            .map(|output| settings.fit_with(&data.inputs, output, progress))
            .collect::<Result<Vec<Fit>>>()
    })?;
    let found = fits
        .iter()
        .enumerate()
        .map(|(at, fit)| (&*fit.model.output().name, fit.notes(|cell| data.place(cell, at))));
    notes.extend(merged(&Vec::from_iter(found)));
    notes.extend(fits.iter().any(|fit| fit.assessment.findings.like_a_recording).then(|| RECORDING.into()));
    notes.iter().try_for_each(terminal::say)?;

    let notes = [data.notes.clone(), notes].concat();
    let page =
        report::new(&fits, &settings, &sources, &data, &notes).write("fit.md", &arguments.out, &files)?;
    for fit in &fits {
        let output = if fits.len() > 1 { format!(" of {}", fit.model.output().name) } else { String::new() };
        let (error, ridge) = (number(fit.assessment.error, 3), report::ridge_error(&fit.assessment));
        terminal::say(format!(
            "Held-out error{output}: {error} (plain ridge {ridge}, the mean 1)\n{}",
            blend(fit.model.blend())
        ))?;
        let without = fit.model.inputs().iter().zip(&fit.assessment.errors_without);
        let without =
            Vec::from_iter(without.map(|(input, error)| format!("{} {}", input.name, number(*error, 3))));
        if !without.is_empty() {
            terminal::say(format!("Without each input: {}", without.join(", ")))?;
        }
    }
    finish(&arguments.out, &page)
}

/// The notes on each named output. What is found for all is said once.
pub(super) fn merged(found: &[(&str, Vec<String>)]) -> Vec<String> {
    let is_common = |note: &&String| found.iter().all(|(_, own)| own.contains(note));
    let own = found.iter().flat_map(|(name, own)| {
        own.iter().filter(|note| !is_common(note)).map(move |note| format!("For {name}: {note}"))
    });
    found[0].1.iter().filter(is_common).cloned().chain(own).collect()
}

/// Candidates with their weights, in words.
pub(super) fn blend(weighted: Vec<(impl std::fmt::Display, f64)>) -> String {
    let shown = weighted.iter().filter(|(_, weight)| *weight > 0.005);
    format!(
        "Blend: {}",
        Vec::from_iter(shown.map(|(candidate, weight)| format!("{:.0}% {candidate}", 100.0 * weight)))
            .join(", ")
    )
}

pub(super) fn finish(folder: &Path, page: &Path) -> Result<()> {
    terminal::say(format!("Model: {}\nReport: {}", folder.join("model.npz").display(), page.display()))
}
