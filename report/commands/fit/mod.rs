//! `oplearn fit`.

mod report;

use crate::{arguments, page, terminal};
use oplearn::fit::{Fit, Settings};
use oplearn::view::number;
use oplearn::{Result, files};

pub fn run(arguments: &arguments::Fit) -> Result<()> {
    let sources = arguments.pairs.sources(&arguments.layout)?;
    let mut files = sources.files();
    files.extend(arguments.groups.iter().map(|path| files::array_path(path).0.into()));
    page::check(&arguments.out, &files)?;
    let data = sources.read()?;
    data.notes.iter().try_for_each(terminal::say)?;

    let (mut settings, mut notes) = (Settings::default(), Vec::new());
    (settings.structure, settings.basis, settings.noise_std) =
        (arguments.structure, arguments.basis, arguments.noise);
    (settings.no_intercept, settings.input_noise) = (arguments.no_intercept, arguments.input_noise.clone());
    settings.prior = arguments.prior.clone().map(Into::into);
    if let Some(path) = &arguments.groups {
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
    // What is found for every output is said once.
    let found =
        Vec::from_iter(fits.iter().enumerate().map(|(at, fit)| fit.notes(|cell| data.place(cell, at))));
    let is_common = |note: &&String| found.iter().all(|own| own.contains(note));
    notes.extend(found[0].iter().filter(is_common).cloned());
    for (fit, own) in fits.iter().zip(&found) {
        notes.extend(
            own.iter()
                .filter(|note| !is_common(note))
                .map(|note| format!("For {}: {note}", fit.model.output().name)),
        );
    }
    notes.iter().try_for_each(terminal::say)?;

    let notes = [data.notes.clone(), notes].concat();
    let page =
        report::new(&fits, &settings, &sources, &data, &notes).write("fit.md", &arguments.out, &files)?;
    for fit in &fits {
        let output = if fits.len() > 1 { format!(" of {}", fit.model.output().name) } else { String::new() };
        let (error, ridge) = (number(fit.assessment.error, 3), report::ridge_error(&fit.assessment));
        let blend = fit.model.blend().into_iter().filter(|(_, weight)| *weight > 0.005);
        let blend =
            Vec::from_iter(blend.map(|(candidate, weight)| format!("{:.0}% {candidate}", 100.0 * weight)));
        terminal::say(format!(
            "Held-out error{output}: {error} (plain ridge {ridge}, the mean 1)\nBlend: {}",
            blend.join(", ")
        ))?;
        let without = fit.model.inputs().iter().zip(&fit.assessment.errors_without);
        let without =
            Vec::from_iter(without.map(|(input, error)| format!("{} {}", input.name, number(*error, 3))));
        if !without.is_empty() {
            terminal::say(format!("Without each input: {}", without.join(", ")))?;
        }
    }
    terminal::say(format!("Model: {}\nReport: {}", arguments.out.join("model.npz").display(), page.display()))
}
