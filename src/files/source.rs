//! Where numbers come from: `FILE:NAME`, or an array or a table that is held in memory.

use super::content::{self, Content, Opened};
use super::frame::Frame;
use crate::{Error, Result};
use ndarray::ArrayD;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A file, made from its path, or values in memory that stand for one. Those are joined, matched to a model and refused
/// as a file is, but none of their rows or columns is guessed to be anything else than data.
///
/// ```
/// use oplearn::files::{Column, Frame, Source, Sources};
///
/// let table = |name: &str, ids: [&str; 2], values: [f64; 2]| {
///     let ids = ("id".into(), Column::Text(ids.map(String::from).into()));
///     Source::frame(name, Frame { columns: vec![ids, (name.into(), Column::Numbers(values.into()))], labels: 1 })
/// };
/// let (inputs, outputs) = (vec![table("x", ["a", "b"], [1.0, 2.0])], vec![table("y", ["b", "a"], [4.0, 2.0])]);
/// let data = Sources { inputs, outputs, ..Default::default() }.read()?;
/// assert_eq!(data.notices, ["y was in another order, and was matched by label"]);
/// # Ok::<(), oplearn::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Source {
    /// For values in memory, their name.
    path: PathBuf,
    held: Option<Arc<Held>>,
}

#[derive(Debug)]
enum Held {
    Array(ArrayD<f64>),
    Frame(Frame),
}

impl<P: AsRef<Path>> From<P> for Source {
    fn from(path: P) -> Self {
        Self { path: path.as_ref().into(), held: None }
    }
}

impl From<&Source> for Source {
    fn from(source: &Source) -> Self {
        source.clone()
    }
}

impl std::ops::Deref for Source {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.path
    }
}

impl Source {
    /// An array under this name, with NaN in its gaps.
    pub fn array(name: &str, values: ArrayD<f64>) -> Self {
        Self { path: name.into(), held: Some(Held::Array(values).into()) }
    }

    /// A table under this name.
    pub fn frame(name: &str, frame: Frame) -> Self {
        Self { path: name.into(), held: Some(Held::Frame(frame).into()) }
    }

    /// The file, unless it is held in memory.
    pub fn file(&self) -> Option<PathBuf> {
        (!self.is_held()).then(|| self.split().0.into())
    }

    /// Its name without any folders.
    pub fn short_name(&self) -> String {
        let (file, name) = self.split();
        let file = if self.is_held() { file.as_os_str() } else { file.file_name().unwrap_or_default() };
        name.map_or(file.display().to_string(), |name| format!("{}:{name}", file.display()))
    }

    pub(super) fn is_held(&self) -> bool {
        self.held.is_some()
    }

    /// The file, and the name after it.
    pub(super) fn split(&self) -> (&Path, Option<&str>) {
        if self.is_held() { (&self.path, None) } else { array_path(&self.path) }
    }

    /// The same without that name.
    pub(super) fn whole(&self) -> Self {
        Self { path: self.split().0.into(), held: self.held.clone() }
    }

    /// What its channel is called: by the name after the colon, or else by that of the file.
    pub(super) fn title(&self) -> String {
        match self.split() {
            (_, Some(name)) => name.into(),
            (name, None) if self.is_held() => name.display().to_string(),
            (file, None) => file.file_stem().unwrap_or_default().display().to_string(),
        }
    }

    /// The end of a message that asks for some columns to be picked, which only a file needs a syntax for.
    pub(super) fn as_in(&self, picks: &str) -> String {
        if self.is_held() { String::new() } else { format!(", as in FILE:{picks}") }
    }

    pub(super) fn open(&self) -> Result<Opened<'_>> {
        let (path, name) = self.split();
        match self.held.as_deref() {
            None => content::read(path, name),
            Some(Held::Array(array)) => Ok((Content::Array(array.clone()), None)),
            Some(Held::Frame(frame)) => frame.fault().map_or(Ok((Content::Frame(frame), None)), Err),
        }
        .map_err(|problem| Error::file(path, problem))
    }
}

/// Splits `FILE:NAME` into the file and the name. The file is the longest part before a colon that exists.
pub fn array_path(source: &Path) -> (&Path, Option<&str>) {
    let Some(text) = source.to_str().filter(|_| !source.exists()) else { return (source, None) };
    let splits = || text.rmatch_indices(':').map(|(at, _)| (Path::new(&text[..at]), Some(&text[at + 1..])));
    let existing = splits().find(|(file, _)| file.exists());
    existing.or_else(|| splits().find(|(file, _)| file.extension().is_some())).unwrap_or((source, None))
}
