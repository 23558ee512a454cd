//! `oplearn score`.

use crate::Result;
use crate::files::Models;
use crate::report::jobs::{Chosen, score::Scores};
use crate::report::{arguments, terminal};

pub fn run(arguments: &arguments::Score) -> Result<()> {
    let (scores, notes) = match Chosen::among(&Models::load(&arguments.model)?, arguments.output.as_deref())?
    {
        Chosen::Pairs(models) => {
            arguments.rows.refuse_for_pairs(false)?;
            let data = arguments.sources()?.read_for(models)?;
            (terminal::with_progress("scoring", |_| Scores::of_pairs(models, &data))?, data.notes)
        }
        Chosen::Series(models) => {
            let data = arguments.rows.sources(arguments.sources()?)?.read_for(models)?;
            (terminal::with_progress("scoring", |_| Scores::of_series(models, &data))?, data.notes)
        }
    };
    if arguments.json {
        return terminal::say(format!("{:#}", scores.json(&notes)));
    }
    notes.into_iter().chain([scores.text()]).try_for_each(terminal::say)
}
