//! `oplearn score`.

use super::models;
use crate::{arguments, terminal};
use oplearn::fit::{Assessment, Evaluation};
use oplearn::view::Table;
use oplearn::{Result, row};
use serde_json::json;

pub fn run(arguments: &arguments::Score) -> Result<()> {
    let models = models::load(&arguments.model, arguments.output.as_deref())?;
    let mut sources = arguments.pairs.sources(&arguments.layout)?;
    sources.resample = arguments.resample;
    let data = sources.read_for(&models)?;
    data.notes.iter().filter(|_| !arguments.json).try_for_each(terminal::say)?;
    let scores = terminal::with_progress("scoring", |_| {
        models
            .iter()
            .zip(&data.outputs)
            .map(|(model, output)| model.score(&data.inputs, output))
            .collect::<Result<Vec<_>>>()
    })?;
    let named = || models.iter().map(|model| &*model.output().name).zip(&scores);
    if arguments.json {
        let mean = |of: fn(&Evaluation) -> f64| scores.iter().map(of).sum::<f64>() / scores.len() as f64;
        let all = json!({
            "error": mean(|score| score.error),
            "relative_l2": mean(|score| score.relative_l2),
            "coverage": mean(|score| score.coverage),
            "notes": data.notes,
            "outputs": serde_json::Map::from_iter(named().map(|(name, score)| (name.into(), json!(score)))),
        });
        return terminal::say(format!("{all:#}"));
    }
    let rows = named()
        .map(|(name, score)| row![name, score.pairs as u64, score.error, score.relative_l2, score.coverage]);
    terminal::say(format!(
        "{}\nThe error is squared, over that of the training mean. The relative L² error is the mean of ‖miss‖ / ‖y‖.\n\
         The coverage is that of the band for a new measurement, which aims at {}.",
        Table::new(&["output", "pairs", "error", "relative L² error", "coverage"], rows),
        Assessment::LEVEL
    ))
}
