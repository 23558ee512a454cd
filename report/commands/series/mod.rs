//! `fit --series`, and the commands that use the model of a recording.

mod report;

use super::{fit, models};
use crate::{arguments, page, terminal};
use oplearn::Result;
use oplearn::files::{Kernels, SeriesData};
use oplearn::fit::SeriesModel;
use oplearn::view::number;

pub fn fit(arguments: &arguments::Fit) -> Result<()> {
    let sources = arguments.rows.sources(arguments.pairs.sources(&arguments.layout)?)?;
    page::check(&arguments.out, &sources.files())?;
    let data = sources.read()?;
    data.notes.iter().try_for_each(terminal::say)?;
    let fits = terminal::with_progress("fitting", |progress| data.recording.fit_with(progress))?;
    let place = |step: usize| data.timeline.spell(step).unwrap_or_else(|| format!("step {}", step + 1));
    let notes = fit::merged(&Vec::from_iter(fits.iter().map(|fit| (fit.model.output(), fit.notes(place)))));
    notes.iter().try_for_each(terminal::say)?;

    let page = report::new(&fits, &[data.notes, notes].concat())?.write(
        "series.md",
        &arguments.out,
        &sources.files(),
    )?;
    for fit in &fits {
        let (output, error) = (fit.model.output(), number(fit.assessment.error, 3));
        let mut scores =
            Vec::from_iter(fit.assessment.scores.iter().map(|score| (&score.candidate, score.weight)));
        scores.sort_by(|a, b| b.1.total_cmp(&a.1));
        terminal::say(format!(
            "Held-out simulation error of {output}: {error} (the mean 1)\n{}",
            fit::blend(scores)
        ))?;
    }
    fit::finish(&arguments.out, &page)
}

pub fn predict(arguments: &arguments::Predict, models: &[SeriesModel]) -> Result<()> {
    arguments::refuse(
        &[("--at", arguments.at.is_some()), ("--inverse", arguments.inverse)],
        "it does not go with the model of a recording",
    )?;
    let sources = arguments.rows.sources(arguments.sources()?)?;
    let SeriesData { recording, timeline, notes } = sources.read_for(models)?;
    notes.iter().try_for_each(terminal::say)?;
    let simulate = |model: &SeriesModel| {
        let Some((band, extent)) = arguments.band() else {
            return Ok(vec![model.simulate(&recording)?.into_dyn()]);
        };
        let interval = model.simulate_with_band(&recording, band, extent, arguments.level)?;
        Ok(vec![interval.mean, interval.lower, interval.upper])
    };
    let results =
        terminal::with_progress("simulating", |_| models.iter().map(simulate).collect::<Result<Vec<_>>>())?;
    let encode = |(kind, path): (usize, &std::path::PathBuf)| {
        let signals = Vec::from_iter(
            models.iter().zip(&results).map(|(model, own)| (model.output(), own[kind].view())),
        );
        Ok((path.clone(), timeline.encode(path, &signals)?))
    };
    models::write(&arguments.targets().map(encode).collect::<Result<Vec<_>>>()?)
}

pub fn score(arguments: &arguments::Score, models: &[SeriesModel]) -> Result<models::Scores> {
    let data = arguments.rows.sources(arguments.sources()?)?.read_for(models)?;
    let score = |model: &SeriesModel| Ok((model.output().into(), model.score(&data.recording)?));
    let scores = terminal::with_progress("scoring", |_| models.iter().map(score).collect::<Result<_>>())?;
    Ok((data.notes, scores))
}

/// β at the lags that any of the responses lasts.
pub fn kernels(models: &[SeriesModel], input: Option<&str>) -> Result<Kernels> {
    let lags = models.iter().map(SeriesModel::memory).max().expect("some models");
    let inputs = input.map_or_else(|| models[0].inputs(), |name| vec![name]);
    let of_output = |model: &SeriesModel| {
        Ok((
            inputs.iter().map(|name| model.kernel_of(name, lags)).collect::<Result<_>>()?,
            model.intercept(lags),
        ))
    };
    models.iter().map(of_output).collect::<Result<_>>().map(Kernels)
}
