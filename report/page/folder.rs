//! Replacing the report in a folder without harming anything else in it.

use crate::{Error, Result, files};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Lists the files in the folder that oplearn wrote. Only those are ever replaced or removed.
const MANIFEST: &str = ".oplearn-files";

fn written(folder: &Path) -> BTreeSet<PathBuf> {
    std::fs::read_to_string(folder.join(MANIFEST)).unwrap_or_default().lines().map(PathBuf::from).collect()
}

fn is_among(path: &Path, others: &[PathBuf]) -> bool {
    path.canonicalize()
        .is_ok_and(|path| others.iter().any(|other| other.canonicalize().is_ok_and(|other| other == path)))
}

/// Refuses to write to a file that the command reads.
pub fn refuse_inputs(target: &Path, inputs: &[PathBuf]) -> Result<()> {
    if is_among(target, inputs) {
        Err(Error::file(target, "this is an input, and would be overwritten; write somewhere else"))
    } else {
        Ok(())
    }
}

pub(super) fn check(folder: &Path, names: &[PathBuf], inputs: &[PathBuf]) -> Result<()> {
    if folder.exists() && !folder.is_dir() {
        return Err(Error::file(folder, "this is a file; a report needs a folder"));
    }
    let ours = written(folder);
    for name in names {
        let target = folder.join(name);
        refuse_inputs(&target, inputs)?;
        if target.exists() && !ours.contains(name) {
            return Err(Error::file(
                &target,
                "oplearn did not write this file, and will not replace it; move it, or choose another folder",
            ));
        }
    }
    Ok(())
}

/// Writes `files`, named relative to the folder, and then removes the figures and tables of an earlier report.
pub(super) fn replace(folder: &Path, files: Vec<(PathBuf, Vec<u8>)>, inputs: &[PathBuf]) -> Result<()> {
    let names: Vec<PathBuf> = files.iter().map(|(name, _)| name.clone()).collect();
    check(folder, &names, inputs)?;
    let mut ours: BTreeSet<PathBuf> =
        written(folder).into_iter().filter(|name| folder.join(name).exists()).chain(names.clone()).collect();
    let manifest = |ours: &BTreeSet<PathBuf>| {
        (
            folder.join(MANIFEST),
            ours.iter().map(|name| format!("{}\n", name.display())).collect::<String>().into_bytes(),
        )
    };
    // The manifest goes first, so that an interrupted run leaves no file unaccounted for.
    let all = std::iter::once(manifest(&ours))
        .chain(files.into_iter().map(|(name, bytes)| (folder.join(name), bytes)));
    files::write_together(&all.collect::<Vec<_>>())?;

    let is_part = |name: &Path| {
        name.parent().is_some_and(|parent| parent == Path::new("figures") || parent == Path::new("tables"))
    };
    let before = ours.len();
    ours.retain(|name| {
        names.contains(name)
            || !is_part(name)
            || is_among(&folder.join(name), inputs)
            || std::fs::remove_file(folder.join(name)).is_err()
    });
    if ours.len() < before { files::write_together(&[manifest(&ours)]) } else { Ok(()) }
}
