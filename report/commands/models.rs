//! What the commands that use a fitted model have in common.

use crate::page;
use oplearn::files::Models;
use oplearn::fit::Evaluation;
use oplearn::{Error, Result};
use std::path::{Path, PathBuf};

/// The notes on the test files, and each output's name and score.
pub type Scores = (Vec<String>, Vec<(String, Evaluation)>);

/// The models in a file: one for each output, or only that of the `output` that is named.
pub fn load(path: &Path, output: Option<&str>) -> Result<Models> {
    fn chosen<T>(mut models: Vec<T>, name: fn(&T) -> &str, output: Option<&str>) -> Result<Vec<T>, String> {
        let names = Vec::from_iter(models.iter().map(name)).join("`, `");
        models.retain(|model| output.is_none_or(|output| name(model) == output));
        match output.filter(|_| models.is_empty()) {
            Some(name) => Err(format!("it has no output `{name}`; it has `{names}`")),
            None => Ok(models),
        }
    }
    match Models::load(path)? {
        Models::Pairs(models) => chosen(models, |model| &model.output().name, output).map(Models::Pairs),
        Models::Series(models) => chosen(models, |model| model.output(), output).map(Models::Series),
    }
    .map_err(|problem| Error::file(path, problem))
}

/// Refuses to write over one of the `sources`, or over any model.
pub fn check_targets<'a>(targets: impl IntoIterator<Item = &'a PathBuf>, sources: &[PathBuf]) -> Result<()> {
    for target in targets {
        page::refuse_inputs(target, sources)?;
        if target.extension().is_some_and(|extension| extension == "npz") && Models::load(target).is_ok() {
            return Err(Error::file(
                target,
                "this is a model, and would be overwritten; write somewhere else",
            ));
        }
    }
    Ok(())
}

/// Writes all the files or none, and names them.
pub fn write(files: &[(PathBuf, Vec<u8>)]) -> Result<()> {
    oplearn::files::write_together(files)?;
    files.iter().try_for_each(|(path, _)| crate::terminal::say(format!("Wrote {}", path.display())))
}
