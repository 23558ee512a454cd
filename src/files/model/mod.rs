//! A model as a `.npz` file of named arrays. `docs/model-format.md` describes each.

mod version_1;

use super::arrays::numpy::{Archive, encode_archive};
use super::{bytes, write_together};
use crate::fit::Model;
use crate::store::{Loaded, Store};
use crate::{Error, Result, limits};
use std::path::Path;

/// The version of the model format that is written, and the newest that is read.
pub const MODEL_VERSION: u32 = 2;

impl Model {
    /// Writes the model atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_together(&[(path.as_ref().into(), self.to_npz())])
    }

    /// Reads a model, which then predicts as it did. A damaged or a newer file is refused.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        if path.as_ref().is_dir() {
            return Err(Error::file(path.as_ref(), "this is a folder; name the model.npz in it"));
        }
        let model = from_npz(&bytes::read(path.as_ref(), limits::FILE_BYTES)?);
        model.map_err(|problem| Error::file(path.as_ref(), format!("cannot be read as a model: {problem}")))
    }

    /// The bytes that [`Self::save`] writes.
    pub fn to_npz(&self) -> Vec<u8> {
        encode_archive(self.to_store().number("format_version", MODEL_VERSION.into()))
    }
}

fn from_npz(bytes: &[u8]) -> Loaded<Model> {
    let mut archive = Archive::open(bytes)?;
    let version = archive.array("format_version").ok().and_then(|array| array.first().copied());
    let version =
        version.ok_or("it has no `format_version`, so `oplearn fit` did not write it, or it is damaged")?;
    if version > MODEL_VERSION.into() {
        return Err(format!(
            "its format version is {version}, newer than the {MODEL_VERSION} that this oplearn reads; upgrade oplearn"
        ));
    }
    let entries = archive.names().into_iter().map(|name| Ok((name.clone(), archive.entry(&name)?)));
    let mut store = Store(entries.collect::<Loaded<_>>()?);
    if version == 1.0 {
        store = version_1::migrate(&store)?;
    }
    Model::from_store(&store.reader())
}
