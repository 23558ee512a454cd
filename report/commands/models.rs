//! What the commands that use a fitted model have in common.

use crate::files::Models;
use crate::report::{page, terminal};
use crate::{Error, Result};
use std::path::PathBuf;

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
    crate::files::write_together(files)?;
    announce(files.iter().map(|(path, _)| path))
}

pub fn announce<'a>(written: impl IntoIterator<Item = &'a PathBuf>) -> Result<()> {
    written.into_iter().try_for_each(|path| terminal::say(format!("Wrote {}", path.display())))
}
