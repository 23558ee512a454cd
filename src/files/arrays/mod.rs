//! Files of named arrays. Errors are plain messages, to which callers add the file.

#[cfg(feature = "hdf5")]
pub(super) mod hdf5;
pub(super) mod matlab;
pub(super) mod numpy;

use super::listed;
use std::path::Path;

// Why an item is not read, and the way out.
const CELLS: &str = "is an array of cells or records; save its numbers as one plain array";
const OBJECT: &str = "is a table or another object; save its numbers as a plain array, or the table as CSV";
const TEXT: &str = "is text, and holds no numbers";
const COMPLEX: &str = "is complex; save its real and imaginary parts as real arrays";
const SPARSE: &str = "is sparse; save it as a dense array, with full(A) in MATLAB or A.toarray() in SciPy";

/// One of the things that a file holds.
pub(super) struct Item<T> {
    pub name: String,
    /// Whether it may be what a bare file name means, whether or not it can be read. Words and single numbers are not.
    pub is_data: bool,
    pub content: T,
}

/// The item that is named, or the only one that is data. `kind` is what the items are called.
pub(super) fn choose<T>(
    mut items: Vec<Item<T>>,
    kind: &str,
    path: &Path,
    wanted: Option<&str>,
) -> Result<Item<T>, String> {
    if let Some(name) = wanted {
        let names = listed(items.iter().map(|item| &item.name));
        let found = items.into_iter().find(|item| item.name == name);
        return found.ok_or(format!("it has no {kind} named `{name}`; it holds {names}"));
    }
    if items.iter().any(|item| item.is_data) {
        items.retain(|item| item.is_data);
    }
    match &items[..] {
        [] => Err(format!("it holds no {kind}s")),
        [_] => Ok(items.remove(0)),
        [first, ..] => Err(format!(
            "it holds several {kind}s: {}. Name one, as in {}:{}",
            listed(items.iter().map(|item| &item.name)),
            path.display(),
            first.name
        )),
    }
}
