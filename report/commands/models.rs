//! What the commands that use a fitted model have in common.

use crate::page;
use oplearn::fit::Model;
use oplearn::{Error, Result};
use std::path::{Path, PathBuf};

/// The models in a file: one for each output, or only that of the `output` that is named.
pub fn load(path: &Path, output: Option<&str>) -> Result<Vec<Model>> {
    let mut models = Model::load_all(path)?;
    let names = Vec::from_iter(models.iter().map(|model| model.output().name.clone())).join("`, `");
    models.retain(|model| output.is_none_or(|name| model.output().name == name));
    match output.filter(|_| models.is_empty()) {
        Some(name) => Err(Error::file(path, format!("it has no output `{name}`; it has `{names}`"))),
        None => Ok(models),
    }
}

/// Refuses to write over one of the `sources`, or over any model.
pub fn check_targets<'a>(targets: impl IntoIterator<Item = &'a PathBuf>, sources: &[PathBuf]) -> Result<()> {
    for target in targets {
        page::refuse_inputs(target, sources)?;
        if target.extension().is_some_and(|extension| extension == "npz") && Model::load_all(target).is_ok() {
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
