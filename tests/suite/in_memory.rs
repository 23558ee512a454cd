//! Arrays and frames that stand for files.

use crate::common::*;
use oplearn::files::{Column, Frame, SeriesSources, Source, Sources, read_pairs};
use oplearn::model::Example;
use oplearn::ndarray::{Array2, Axis, array};
use oplearn::{fit, stream};

fn numbers(name: &str, values: &[f64]) -> (String, Column) {
    (name.into(), Column::Numbers(values.into()))
}

fn words(name: &str, cells: &[&str]) -> (String, Column) {
    (name.into(), Column::Text(cells.iter().map(|&cell| cell.into()).collect()))
}

fn frame(name: &str, labels: usize, columns: impl Into<Vec<(String, Column)>>) -> Source {
    Source::frame(name, Frame { columns: columns.into(), labels })
}

#[test]
fn a_frame_reads_as_its_file_does() {
    let folder = Folder::new();
    let files = [
        folder.write("x.csv", "id,0.5,2\na,1.5,\nb,3.25,4\n"),
        folder.write("y.csv", "id,v\nb,7.5\na,8.5\n"),
    ];
    let frames = [
        frame("x", 1, [words("id", &["a", "b"]), numbers("0.5", &[1.5, 3.25]), words("2", &["", "4"])]),
        frame("y", 1, [words("id", &["b", "a"]), numbers("v", &[7.5, 8.5])]),
    ];
    let [read, held] =
        [files.map(Source::from), frames].map(|both| read_pairs(both, Default::default()).unwrap());
    for (read, held) in read.iter().zip(&held) {
        assert_eq!(read.values.mapv(f64::to_bits), held.values.mapv(f64::to_bits));
        assert_eq!((&read.labels, &read.names, &read.grid), (&held.labels, &held.names, &held.grid));
    }
    assert_eq!(held[1].values, array![[8.5], [7.5]].into_dyn());
}

#[test]
fn no_row_or_column_of_an_array_is_a_margin() {
    let values = Array2::from_shape_fn((12, 10), |(row, column)| match (row, column) {
        (0 | 11, _) => column as f64 / 2.0,
        (_, 0) => row as f64,
        _ => ((7 * row + column * column) as f64).sin(),
    });
    let sources = ["x", "y"].map(|name| Source::array(name, values.clone().into_dyn()));
    assert_eq!(read_pairs(sources, Default::default()).unwrap()[0].values, values.into_dyn());
}

#[test]
fn a_name_in_memory_is_no_path() {
    let source = |name: &str| vec![Source::array(name, array![[1.0], [2.0]].into_dyn())];
    let sources =
        Sources { inputs: source("m/s.max:raw"), outputs: source("Cargo.toml"), ..Default::default() };
    let data = sources.read().unwrap();
    assert_eq!([&*data.inputs[0].layout.name, &data.outputs[0].layout.name], ["m/s.max:raw", "Cargo.toml"]);
    assert!(sources.files().is_empty() && data.notices.is_empty());
}

#[test]
fn a_ramp_is_a_signal_and_labels_are_the_time() {
    let (ramp, other) = ([1.0, 2.0, 3.0, 4.0], [0.3, 0.1, 0.4, 0.1]);
    let read = |input| {
        let outputs = vec![frame("y", 0, [numbers("shift", &other)])];
        SeriesSources { inputs: vec![input], outputs, ..Default::default() }.read().unwrap().recording
    };
    let bare = read(frame("x", 0, [numbers("load", &ramp), numbers("wind", &other)]));
    assert_eq!((bare.inputs.len(), bare.step), (2, 1.0));
    let timed = read(frame("x", 1, [numbers("", &[0.0, 0.5, 1.0, 1.5]), numbers("load", &ramp)]));
    assert_eq!((&timed.inputs[0].values[..], timed.step), (&ramp[..], 0.5));
}

#[test]
fn a_bad_frame_is_refused_by_its_positions() {
    let read = |source| Sources { inputs: vec![source], ..Default::default() }.read();
    assert_refused(read(frame("x", 0, [numbers("a", &[1.0]), numbers("b", &[])])), &["`b` has 0 rows"]);
    assert_refused(read(frame("x", 1, [numbers("id", &[1.0])])), &["no values"]);
    assert_refused(read(frame("x", 0, [words("a", &["1", "one", "2"])])), &["`one` at position 1", "`a`"]);
}

#[test]
fn unfamiliar_inputs_are_found_in_every_batch() {
    let (x, y) = Example::Blur.pairs(20, 32, 0.05, &mut stream(1)).unwrap();
    let mut many = x.select(Axis(0), &Vec::from_iter((0..40_000).map(|row| row % 20)));
    let rows = [3, 20_000, 39_999];
    rows.iter().for_each(|&row| many.row_mut(row).mapv_inplace(|value| 1e3 * value));
    assert_eq!(fit(&x, &y).unwrap().model.unfamiliar(&many).unwrap(), rows);
}
