//! `oplearn fit`.

use crate::files::Source;
use crate::fit::Settings;
use crate::report::jobs::fit::{Fitted, Request, like_a_recording, titles};
use crate::report::{arguments, page, terminal};
use crate::{Error, Result};
use std::path::PathBuf;

pub fn run(arguments: &arguments::Fit) -> Result<()> {
    let (fitted, said, files) = if arguments.rows.series { series(arguments)? } else { pairs(arguments)? };
    fitted.notes[said..].iter().try_for_each(terminal::say)?;
    let page = fitted.pages()?.write(&arguments.out, &files)?;
    let model = arguments.out.join("model.npz");
    terminal::say(format!("{}\nModel: {}\nReport: {}", fitted.summary(), model.display(), page.display()))
}

/// The fits, how many of their notes have been said, and the files that were read.
type Done = (Fitted, usize, Vec<PathBuf>);

fn pairs(arguments: &arguments::Fit) -> Result<Done> {
    arguments.rows.refuse_for_pairs(true)?;
    let sources = arguments.pairs.sources(&arguments.layout)?;
    let settings = Settings {
        structure: arguments.structure,
        basis: arguments.basis,
        prior: arguments.prior.clone().map(Into::into),
        noise_std: arguments.noise,
        input_noise: arguments.input_noise.clone(),
        no_intercept: arguments.no_intercept,
        groups: None,
    };
    let request = Request { settings, groups: arguments.rows.groups.clone(), series: "--series" };
    let files = [sources.files(), Vec::from_iter(request.groups.as_ref().and_then(Source::file))].concat();
    page::check(&arguments.out, &files)?;
    let data = sources.read().inspect_err(|error| {
        let recording = || arguments.rows.sources(sources.clone()).and_then(|sources| sources.read());
        if !matches!(error, Error::TooLarge(_)) && recording().is_ok_and(|data| data.looks_so()) {
            terminal::note(like_a_recording(request.series));
        }
    })?;
    data.notes.iter().try_for_each(terminal::say)?;
    let fit = |progress: &_| Fitted::pairs(&request, titles(&sources), &data, progress);
    Ok((terminal::with_progress("fitting", fit)?, data.notes.len(), files))
}

fn series(arguments: &arguments::Fit) -> Result<Done> {
    let sources = arguments.rows.sources(arguments.pairs.sources(&arguments.layout)?)?;
    page::check(&arguments.out, &sources.files())?;
    let data = sources.read()?;
    data.notes.iter().try_for_each(terminal::say)?;
    let fitted = terminal::with_progress("fitting", |progress| Fitted::series(&data, progress))?;
    Ok((fitted, data.notes.len(), sources.files()))
}
