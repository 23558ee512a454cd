//! A model as a `.npz` file of named arrays. `docs/model-format.md` describes each.

mod version_1;
mod version_2;

use super::arrays::numpy::{Archive, encode_archive};
use super::{bytes, write_together};
use crate::fit::{Model, SeriesModel};
use crate::store::{Loaded, Store};
use crate::{Error, Result, limits};
use std::path::Path;

/// The version of the model format that is written, and the newest that is read.
pub const MODEL_VERSION: u32 = 3;

/// What a model file holds: a model for each output. There is at least one, and all have the same inputs.
#[derive(Debug, Clone)]
pub enum Models {
    /// Of pairs of functions.
    Pairs(Vec<Model>),
    /// Of a recording.
    Series(Vec<SeriesModel>),
}

impl Models {
    /// Reads a file of either kind.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        if path.as_ref().is_dir() {
            return Err(Error::file(path.as_ref(), "this is a folder; name the model.npz in it"));
        }
        Self::from_npz(&bytes::read(path.as_ref(), limits::FILE_BYTES)?)
            .map_err(|error| Error::file(path.as_ref(), error))
    }

    /// The same from its bytes.
    pub fn from_npz(bytes: &[u8]) -> Result<Self> {
        from_npz(bytes).map_err(|problem| Error::Data(format!("cannot be read as a model: {problem}")))
    }

    /// The bytes of its file.
    pub fn to_npz(&self) -> Vec<u8> {
        match self {
            Self::Pairs(models) => Model::all_to_npz(models),
            Self::Series(models) => SeriesModel::all_to_npz(models),
        }
    }
}

impl SeriesModel {
    /// Writes the model atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_together(&[(path.as_ref().into(), Self::all_to_npz([self]))])
    }

    /// Reads the model of each output, which then simulates as it did.
    pub fn load_all(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        match Models::load(&path)? {
            Models::Series(models) => Ok(models),
            Models::Pairs(_) => Err(Error::file(
                path.as_ref(),
                "this is a model of pairs of functions, and not of a recording",
            )),
        }
    }

    /// The bytes of one file for the models of several outputs, which must have the same inputs.
    pub fn all_to_npz<'a>(
        models: impl IntoIterator<Item = &'a Self, IntoIter: ExactSizeIterator>,
    ) -> Vec<u8> {
        to_npz(models.into_iter().map(Self::to_store))
    }
}

impl Model {
    /// Writes the model atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_together(&[(path.as_ref().into(), self.to_npz())])
    }

    /// Reads a model, which then predicts as it did. A damaged or a newer file is refused, and so is one of several outputs.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let mut models = Self::load_all(&path)?;
        match models.len() {
            1 => Ok(models.remove(0)),
            count => Err(Error::file(
                path.as_ref(),
                format!("it has a model for each of {count} outputs; load them all"),
            )),
        }
    }

    /// Reads the model of each output. There is at least one, and all have the same inputs.
    pub fn load_all(path: impl AsRef<Path>) -> Result<Vec<Self>> {
        match Models::load(&path)? {
            Models::Pairs(models) => Ok(models),
            Models::Series(_) => Err(Error::file(
                path.as_ref(),
                "this is a model of a recording, and not of pairs of functions",
            )),
        }
    }

    /// The bytes that [`Self::save`] writes.
    pub fn to_npz(&self) -> Vec<u8> {
        Self::all_to_npz([self])
    }

    /// The bytes of one file for the models of several outputs, which must have the same inputs.
    pub fn all_to_npz<'a>(
        models: impl IntoIterator<Item = &'a Self, IntoIter: ExactSizeIterator>,
    ) -> Vec<u8> {
        to_npz(models.into_iter().map(Self::to_store))
    }
}

fn to_npz(models: impl ExactSizeIterator<Item = Store>) -> Vec<u8> {
    let store = Store::default().list("models", models);
    encode_archive(store.linked("modes/vectors").number("format_version", MODEL_VERSION.into()))
}

fn from_npz(bytes: &[u8]) -> Loaded<Models> {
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
    if version <= 2.0 {
        store = version_2::migrate(&store)?;
    }
    let reader = store.reader();
    let (models, kinds) = if reader.line("models/0/kind").is_ok_and(|kind| kind == "series") {
        let models = reader.list("models", SeriesModel::from_store)?;
        let kinds = super::variety(models.iter().map(|model| (model.inputs(), model.step().to_bits())));
        (Models::Series(models), kinds)
    } else {
        let models = reader.list("models", Model::from_store)?;
        let inputs =
            |model: &Model| Vec::from_iter(model.inputs().iter().map(|own| (own.name.clone(), own.points())));
        let kinds = super::variety(models.iter().map(inputs));
        (Models::Pairs(models), kinds)
    };
    if kinds == 1 { Ok(models) } else { Err(reader.damaged("models/count")) }
}
