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

/// Writes all the files or none, as [`Staged`] does.
pub fn write_together(files: &[(PathBuf, Vec<u8>)]) -> Result<()> {
    let paths = Vec::from_iter(files.iter().map(|(path, _)| path.clone()));
    let mut staged = Staged::new(&paths);
    staged.append(&Vec::from_iter(files.iter().map(|(_, bytes)| bytes)))?;
    staged.finish()
}

/// Files that are being written. Each goes to a temporary file beside its place, and only when all are complete are they
/// renamed, in order. A symbolic link is written through, and a file keeps its permissions.
pub struct Staged<'a> {
    paths: &'a [PathBuf],
    /// Where each path leads, and its bytes so far. There are none before the first bytes come.
    files: Vec<(PathBuf, Waiting)>,
}

enum Waiting {
    File(NamedTempFile),
    /// A pipe or a device has no folder to wait in.
    Bytes(Vec<u8>),
}

impl<'a> Staged<'a> {
    /// Nothing is made yet.
    pub fn new(paths: &'a [PathBuf]) -> Self {
        Self { paths, files: Vec::new() }
    }

    /// Adds to each file its own `bytes`.
    pub fn append(&mut self, bytes: &[impl AsRef<[u8]>]) -> Result<()> {
        if self.files.is_empty() {
            self.files = open(self.paths)?;
        }
        for ((path, (_, waiting)), bytes) in self.paths.iter().zip(&mut self.files).zip(bytes) {
            match waiting {
                Waiting::File(file) => file.as_file_mut().write_all(bytes.as_ref()).map_err(failed(path))?,
                Waiting::Bytes(all) => all.extend_from_slice(bytes.as_ref()),
            }
        }
        Ok(())
    }

    /// Puts the files in their places.
    pub fn finish(self) -> Result<()> {
        for (path, (target, waiting)) in self.paths.iter().zip(&self.files) {
            // A report can be made again in seconds; a model should survive a power cut too.
            if let (Waiting::File(file), "npz") = (waiting, &*extension(target)) {
                file.as_file().sync_all().map_err(failed(path))?;
            }
        }
        for (path, (target, waiting)) in self.paths.iter().zip(self.files) {
            let placed = match waiting {
                Waiting::File(file) => file.persist(target).map(drop).map_err(|failure| failure.error),
                Waiting::Bytes(bytes) => fs::write(target, bytes),
            };
            placed.map_err(failed(path))?;
        }
        Ok(())
    }
}

fn failed(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::file(path, format!("cannot be written: {error}"))
}

fn open(paths: &[PathBuf]) -> Result<Vec<(PathBuf, Waiting)>> {
    let targets = paths.iter().map(|path| target(path).map_err(failed(path))).collect::<Result<Vec<_>>>()?;
    if let Some(at) = (0..targets.len()).find(|&at| targets[..at].contains(&targets[at])) {
        return Err(Error::file(&paths[at], "two results would go to this one place; name different files"));
    }
    BTreeSet::from_iter(targets.iter().filter_map(|target| target.parent())).into_iter().for_each(sweep);
    let open =
        |(path, target): (&PathBuf, PathBuf)| stage(&target).map(|own| (target, own)).map_err(failed(path));
    paths.iter().zip(targets).map(open).collect()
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

fn stage(target: &Path) -> io::Result<Waiting> {
    let Some(folder) = target.parent().filter(|_| !is_special(target)) else {
        return Ok(Waiting::Bytes(Vec::new()));
    };
    let file = tempfile::Builder::new().prefix(PARTIAL).make_in(folder, |path| File::create_new(path))?;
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
    Ok(Waiting::File(file))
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
