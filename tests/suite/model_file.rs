//! Saved models.

use crate::common::*;
use oplearn::fit::{Band, Basis, Channel, Extent, Forecast, Model, Settings, Structure};
use oplearn::model::Example;
use oplearn::ndarray::{Array1, ArrayD, array};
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
        let mut output = Channel::new("y", &y)
            .unwrap()
            .at(&Vec::from_iter((0..10).map(|at| f64::from(at).sqrt())))
            .unwrap();
        output.layout.names = Some((0..10).map(|at| "é ".repeat(at % 3)).collect());
        let model = settings.fit_channels(&[Channel::new("x", &x).unwrap()], &output).unwrap().model;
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
    let number = |value: f64| files::encode("a.npy".as_ref(), &oplearn::ndarray::arr0(value), &[]).unwrap();
    assert_refused(load(&tampered(&bytes, "format_version.npy", number(4.0))), &["version is 4", "upgrade"]);
    for (name, value) in [
        ("output/noise/variance", 1.0),
        ("members/0/input_scale", f64::NAN),
        ("members/count", 0.0),
        ("inputs/count", 0.0),
    ] {
        assert_refused(
            load(&tampered(&bytes, &format!("models/0/{name}.npy"), number(value))),
            &[name, "damaged"],
        );
    }
    assert_refused(load(&tampered(&bytes, "models/count.npy", number(0.0))), &["damaged"]);
    assert_refused(load(&bytes[..bytes.len() / 2]), &["damaged"]);
    for at in (0..bytes.len()).step_by(11) {
        let mut flipped = bytes.clone();
        flipped[at] ^= 0x10;
        assert!(load(&flipped).ok().is_none_or(|loaded| loaded == model), "byte {at}");
    }
}

/// A model of a released format, and a reader of what that release computed with it.
fn fixture(name: &str) -> (Model, impl Fn(&str) -> ArrayD<f64>) {
    let path = project_file(&format!("tests/fixtures/{name}")).display().to_string();
    let model = Model::load(format!("{path}.npz")).unwrap();
    (model, move |array: &str| files::read(format!("{path}-answers.npz:{array}")).unwrap().values)
}

#[test]
fn models_of_every_format_predict_as_they_did() {
    for name in ["version-1", "version-1-diagonal", "version-2", "version-3-image", "version-3-mesh"] {
        let (loaded, answer) = fixture(name);
        let saved_again = Model::load(Folder::new().write("model.npz", loaded.to_npz())).unwrap();
        for model in [loaded, saved_again] {
            let band = model
                .predict_with_band(&answer("inputs"), Band::Observation, Extent::Pointwise, 0.95)
                .unwrap();
            assert!(distance(&band.mean, &answer("mean")) < 1e-10, "{name}");
            assert!(distance(&band.upper, &answer("upper")) < 1e-10, "{name}");
        }
    }
    for name in ["version-1", "version-2"] {
        let structures: Vec<Structure> =
            fixture(name).0.blend().iter().map(|(own, _)| own.structure).collect();
        let wanted = [Structure::Diagonal, Structure::Banded, Structure::Separable];
        assert!(wanted.iter().all(|structure| structures.contains(structure)), "{name}");
    }
}

/// In this fixture, plain ridge stands in for the blend at a constant output.
#[test]
fn a_model_of_format_1_still_runs_backwards_plans_and_takes_gaps() {
    let (model, answer) = fixture("version-1-diagonal");
    assert!(distance(&model.restore(&answer("mean")).unwrap(), &answer("restored")) < 1e-10);
    let (then, now) = (answer("outlook"), model.outlook());
    for (then, Forecast { noise_free_range: [best, worst], .. }) in then.iter().zip(&now) {
        assert!(best < then && then < worst);
    }
    assert!(model.plan_noise_free(now[0].noise_free_error / 10.0).unwrap().answer.n > Some(5 * now[0].n));
    assert_eq!(model.plan(now[0].noise_floor / 10.0).unwrap().answer.n, None);

    let mut inputs = answer("inputs");
    inputs[[0, 5]] = f64::NAN;
    let band = model.predict_with_band(&inputs, Band::Mean, Extent::WholeCurve, 0.999).unwrap();
    assert!(
        band.mean[[0, 5]] != answer("mean")[[0, 5]]
            && (3..8).all(|at| band.lower[[0, at]] < answer("mean")[[0, at]])
    );
}

#[test]
fn a_model_of_several_channels_predicts_as_it_did() {
    let (model, answer) = fixture("version-3");
    let inputs = [
        Channel::new("a", &array![[0.5, 1.0, 0.0, -1.0, -0.5, 1.0]]).unwrap(),
        Channel::visits("b", [vec![(0.3, 1.0), (0.8, 2.0)]]).unwrap(),
        Channel::scalar("age", [61.0]).unwrap(),
        Channel::factor("site", ["west"]),
    ];
    let band =
        model.given(&inputs).unwrap().predict_with_band(Band::Observation, Extent::Pointwise, 0.95).unwrap();
    assert!(distance(&band.mean, &answer("mean")) < 1e-8 && distance(&band.upper, &answer("upper")) < 1e-8);
    assert!(distance(&model.kernel_of("b").unwrap().values, &answer("kernel")) < 1e-8);
}

#[test]
fn an_uneven_grid_of_format_2_still_counts_as_even() {
    let ((model, answer), folder) = (fixture("version-2"), Folder::new());
    let points = Array1::range(0.0, model.input_shape()[0] as f64, 1.0).pow2();
    let (bytes, points) = (
        std::fs::read(project_file("tests/fixtures/version-2.npz")).unwrap(),
        files::encode("a.npy".as_ref(), &points, &[]).unwrap(),
    );
    let uneven =
        Model::load(folder.write("model.npz", tampered(&bytes, "inputs/0/points.npy", points))).unwrap();
    assert!(uneven.inputs()[0].coordinates().is_none());
    assert!(distance(&uneven.predict(&answer("inputs")).unwrap(), &answer("mean")) < 1e-10);
}
