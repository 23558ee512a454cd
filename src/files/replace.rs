//! Writing files so that a failure leaves the earlier ones whole.

use super::extension;
use crate::{Error, Result};
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// Begins the name of a file that is being written.
const PARTIAL: &str = ".oplearn-partial-";

/// Linux gives up after this many links too.
const LINKS: usize = 40;

/// Writes all the files or none. Each goes to a temporary file beside its place, and only when all are complete
/// are they renamed, in order. A symbolic link is written through, and a file keeps its permissions.
pub fn write_together(files: &[(PathBuf, Vec<u8>)]) -> Result<()> {
    let failed = |path: &Path, error| Error::file(path, format!("cannot be written: {error}"));
    let targets = files.iter().map(|(path, _)| target(path).map_err(|error| failed(path, error)));
    let targets = targets.collect::<Result<Vec<_>>>()?;
    if let Some(at) = (0..targets.len()).find(|&at| targets[..at].contains(&targets[at])) {
        return Err(Error::file(
            &files[at].0,
            "two results would go to this one place; name different files",
        ));
    }
    BTreeSet::from_iter(targets.iter().filter_map(|target| target.parent())).into_iter().for_each(sweep);
    let stage = |((path, bytes), target): (&(PathBuf, Vec<u8>), &PathBuf)| {
        stage(target, bytes).map_err(|error| failed(path, error))
    };
    let staged = files.iter().zip(&targets).map(stage).collect::<Result<Vec<_>>>()?;
    for (((path, bytes), target), staged) in files.iter().zip(&targets).zip(staged) {
        let placed = match staged {
            Some(file) => file.persist(target).map(drop).map_err(|failure| failure.error),
            None => fs::write(target, bytes),
        };
        placed.map_err(|error| failed(path, error))?;
    }
    Ok(())
}

/// Where a path leads, even if no file is there yet. Its folder is made.
fn target(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    if is_special(&path) {
        return if path.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { Ok(path) };
    }
    for _ in 0..LINKS {
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(io::ErrorKind::InvalidFilename)?;
        let Ok(next) = path.read_link() else {
            fs::create_dir_all(folder)?;
            return Ok(folder.canonicalize()?.join(name));
        };
        path = folder.join(next);
    }
    Err(io::Error::other("its links lead in a circle"))
}

/// A pipe or a device is written to, and never replaced.
fn is_special(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file())
}

fn stage(target: &Path, bytes: &[u8]) -> io::Result<Option<NamedTempFile>> {
    let Some(folder) = target.parent().filter(|_| !is_special(target)) else { return Ok(None) };
    let mut file = tempfile::Builder::new().prefix(PARTIAL).make_in(folder, |path| File::create_new(path))?;
    // The lock tells `sweep` that the file's writer lives. Where there are no locks, nothing is swept.
    let _ = file.as_file().try_lock();
    if let Ok(replaced) = target.metadata() {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Its group where the user belongs to that, and its owner where the user may give files away.
            let _ = (fchown(&file, None, Some(replaced.gid())), fchown(&file, Some(replaced.uid()), None));
        }
        file.as_file().set_permissions(replaced.permissions())?;
    }
    file.as_file_mut().write_all(bytes)?;
    // A report can be made again in seconds; a model should survive a power cut too.
    if extension(target) == "npz" {
        file.as_file().sync_all()?;
    }
    Ok(Some(file))
}

/// Removes what an interrupted run left in a folder.
fn sweep(folder: &Path) {
    // A file is empty for a moment before it is locked.
    let is_settled = |metadata: fs::Metadata| {
        let age = metadata.modified().ok().and_then(|time| time.elapsed().ok());
        metadata.is_file() && (metadata.len() > 0 || age.is_some_and(|age| age.as_secs() >= 10))
    };
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PARTIAL)
            && entry.metadata().is_ok_and(is_settled)
            && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
