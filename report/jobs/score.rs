//! A model's errors on test data.

use crate::files::{Dataset, SeriesData};
use crate::fit::{Assessment, Evaluation, Model, SeriesModel};
use crate::view::Table;
use crate::{Result, row};
use serde_json::{Value, json};

pub struct Scores {
    /// What is counted: pairs, or the values of a recording.
    counted: &'static str,
    outputs: Vec<(String, Evaluation)>,
}

impl Scores {
    pub fn of_pairs(models: &[Model], data: &Dataset) -> Result<Self> {
        let score = |(model, output): (&Model, _)| {
            Ok((model.output().name.clone(), model.score(&data.inputs, output)?))
        };
        Ok(Self {
            counted: "pairs",
            outputs: models.iter().zip(&data.outputs).map(score).collect::<Result<_>>()?,
        })
    }

    pub fn of_series(models: &[SeriesModel], data: &SeriesData) -> Result<Self> {
        let score = |model: &SeriesModel| Ok((model.output().into(), model.score(&data.recording)?));
        Ok(Self { counted: "values", outputs: models.iter().map(score).collect::<Result<_>>()? })
    }

    /// The means over the outputs, the `notes` on the data, and each output's own.
    pub fn json(&self, notes: &[String]) -> Value {
        let mean = |of: fn(&Evaluation) -> f64| {
            self.outputs.iter().map(|(_, score)| of(score)).sum::<f64>() / self.outputs.len() as f64
        };
        let outputs = self.outputs.iter().map(|(name, score)| (name.clone(), json!(score)));
        json!({
            "error": mean(|score| score.error),
            "relative_l2": mean(|score| score.relative_l2),
            "coverage": mean(|score| score.coverage),
            "notes": notes,
            "outputs": serde_json::Map::from_iter(outputs),
        })
    }

    pub fn text(&self) -> String {
        let rows = self.outputs.iter();
        let rows =
            rows.map(|(name, own)| row![&**name, own.pairs as u64, own.error, own.relative_l2, own.coverage]);
        format!(
            "{}\nThe error is squared, over that of the training mean. The relative L² error is the mean of ‖miss‖ / ‖y‖.\n\
             The coverage is that of the band for a new measurement, which aims at {}.",
            Table::new(&["output", self.counted, "error", "relative L² error", "coverage"], rows),
            Assessment::LEVEL
        )
    }
}
