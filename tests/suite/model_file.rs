//! Saved models.

use crate::common::*;
use oplearn::fit::{Band, Basis, Extent, Model, Settings, Structure};
use oplearn::model::Example;
use oplearn::{files, stream};
use std::io::{Cursor, Write};

/// The archive with one array replaced.
fn tampered(bytes: &[u8], name: &str, array: Vec<u8>) -> Vec<u8> {
    let (mut old, mut new) =
        (zip::ZipArchive::new(Cursor::new(bytes)).unwrap(), zip::ZipWriter::new(Cursor::new(Vec::new())));
    new.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    new.write_all(&array).unwrap();
    let skipped = old.index_for_name(name).unwrap();
    (0..old.len())
        .filter(|&index| index != skipped)
        .for_each(|index| new.raw_copy_file(old.by_index(index).unwrap()).unwrap());
    new.finish().unwrap().into_inner()
}

#[test]
fn a_reloaded_model_is_the_same_model() {
    let (folder, (x, y)) = (Folder::new(), Example::Diffusion.pairs(12, 10, 0.05, &mut stream(0)).unwrap());
    let structures =
        [Structure::Mean, Structure::Ridge, Structure::Diagonal, Structure::Banded, Structure::Separable];
    for settings in structures
        .map(|structure| Settings::default().structure(structure))
        .into_iter()
        .chain([Settings::default().basis(Basis::Principal)])
    {
        let mut model = settings.fit(&x, &y).unwrap().model;
        model.output_grid = Some((0..10).map(f64::from).collect());
        model.save(folder.path("model.npz")).unwrap();
        let loaded = Model::load(folder.path("model.npz")).unwrap();
        let band =
            |model: &Model| model.predict_with_band(&x, Band::Observation, Extent::Pointwise, 0.9).unwrap();
        assert!(loaded == model);
        assert_eq!(band(&loaded), band(&model));
    }
}

#[test]
fn a_damaged_or_newer_model_is_refused() {
    let (folder, (x, y)) = (Folder::new(), Example::Blur.pairs(8, 8, 0.05, &mut stream(0)).unwrap());
    let model = oplearn::fit(&x, &y).unwrap().model;
    let bytes = model.to_npz();
    let load = |bytes: &[u8]| Model::load(folder.write("model.npz", bytes));
    let number = |value: f64| files::encode("a.npy".as_ref(), &oplearn::ndarray::arr0(value), None).unwrap();
    assert_refused(load(&tampered(&bytes, "format_version.npy", number(2.0))), &["version is 2", "upgrade"]);
    assert_refused(load(&tampered(&bytes, "bands_noise.npy", number(1.0))), &["bands_noise", "damaged"]);
    assert_refused(load(&tampered(&bytes, "input_scale.npy", number(f64::NAN))), &["input_scale", "damaged"]);
    assert_refused(load(&bytes[..bytes.len() / 2]), &["damaged"]);
    for at in (0..bytes.len()).step_by(11) {
        let mut flipped = bytes.clone();
        flipped[at] ^= 0x10;
        assert!(load(&flipped).is_err() || load(&flipped).unwrap() == model, "byte {at}");
    }
}

/// The fixture was written by the first release. It must load, and predict as it did, in every later one.
#[test]
fn format_version_1_still_predicts_as_it_did() {
    let read = |name: &str| {
        files::read(project_file(&format!("tests/fixtures/version-1-answers.npz:{name}"))).unwrap().values
    };
    let model = Model::load(project_file("tests/fixtures/version-1.npz")).unwrap();
    let interval =
        model.predict_with_band(&read("inputs"), Band::Observation, Extent::Pointwise, 0.95).unwrap();
    assert!(
        distance(&interval.mean, &read("mean")) < 1e-10 && distance(&interval.upper, &read("upper")) < 1e-10
    );
    let structures: Vec<Structure> = model.blend().iter().map(|(candidate, _)| candidate.structure).collect();
    assert!(
        [Structure::Diagonal, Structure::Banded, Structure::Separable]
            .iter()
            .all(|structure| structures.contains(structure))
    );
}
