//! Reading and writing: tables of numbers as people save them, study files and models.

mod arrays;
mod bytes;
mod content;
mod covariates;
mod data;
mod dates;
mod draft;
mod frame;
mod groups;
mod kernels;
mod long;
mod matching;
mod model;
mod pairing;
mod part;
mod points;
mod questions;
mod reading;
mod records;
mod replace;
mod series;
mod sheet;
mod source;
mod sources;
mod study;
mod table;
mod write;

pub use crate::question::{Answer, Decimal, Margin, Question};
pub use data::{Data, Options};
pub use frame::{Column, Frame};
pub use groups::read_groups;
pub use kernels::Kernels;
pub use model::{MODEL_VERSION, Models};
pub use pairing::align;
pub use points::{Points, read_cells, read_points};
pub use reading::{read, read_pairs};
pub use replace::{Staged, write_together};
pub use series::{SeriesData, SeriesSources, Timeline};
pub use source::{Source, array_path};
pub use sources::{Dataset, Sources};
pub use study::StudyFile;
pub(crate) use write::spreadsheet_safe;
pub use write::{Block, encode, encode_channels, takes_blocks, write};

/// A file's extension in lower case.
fn extension(path: &std::path::Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// How many different items there are.
fn variety<T: std::hash::Hash + Eq>(items: impl IntoIterator<Item = T>) -> usize {
    std::collections::HashSet::<T>::from_iter(items).len()
}

/// The first few names, for a message.
fn listed(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(12).map(|name| name.as_ref().into()).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// The index along each axis of an array of this `shape`, of the value that comes at this `place` in it.
fn unravelled(place: usize, shape: &[usize]) -> Vec<usize> {
    (0..shape.len()).map(|axis| place / shape[axis + 1..].iter().product::<usize>() % shape[axis]).collect()
}
