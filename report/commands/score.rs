//! `oplearn score`.

use super::models;
use crate::{arguments, terminal};
use oplearn::files::Models;
use oplearn::fit::{Assessment, Evaluation, Model};
use oplearn::view::Table;
use oplearn::{Result, row};
use serde_json::json;

pub fn run(arguments: &arguments::Score) -> Result<()> {
    let (count, (notes, scores)) = match models::load(&arguments.model, arguments.output.as_deref())? {
        Models::Pairs(models) => ("pairs", of_pairs(arguments, &models)?),
        Models::Series(models) => ("values", super::series::score(arguments, &models)?),
    };
    notes.iter().filter(|_| !arguments.json).try_for_each(terminal::say)?;
    let named = || scores.iter().map(|(name, score)| (&**name, score));
    if arguments.json {
        let mean = |of: fn(&Evaluation) -> f64| {
            named().map(|(_, score)| of(score)).sum::<f64>() / scores.len() as f64
        };
        let all = json!({
            "error": mean(|score| score.error),
            "relative_l2": mean(|score| score.relative_l2),
            "coverage": mean(|score| score.coverage),
            "notes": notes,
            "outputs": serde_json::Map::from_iter(named().map(|(name, score)| (name.into(), json!(score)))),
        });
        return terminal::say(format!("{all:#}"));
    }
    let rows = named()
        .map(|(name, score)| row![name, score.pairs as u64, score.error, score.relative_l2, score.coverage]);
    terminal::say(format!(
        "{}\nThe error is squared, over that of the training mean. The relative L² error is the mean of ‖miss‖ / ‖y‖.\n\
         The coverage is that of the band for a new measurement, which aims at {}.",
        Table::new(&["output", count, "error", "relative L² error", "coverage"], rows),
        Assessment::LEVEL
    ))
}

fn of_pairs(arguments: &arguments::Score, models: &[Model]) -> Result<models::Scores> {
    arguments.rows.refuse_for_pairs(false)?;
    let data = arguments.sources()?.read_for(models)?;
    let score =
        |(model, output): (&Model, _)| Ok((model.output().name.clone(), model.score(&data.inputs, output)?));
    let scores = terminal::with_progress("scoring", |_| {
        models.iter().zip(&data.outputs).map(score).collect::<Result<_>>()
    })?;
    Ok((data.notes, scores))
}
