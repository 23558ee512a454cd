//! Arrays, workbooks and compressed files. The fixtures were written by NumPy, SciPy, h5py, netCDF4, hdf5storage and pandas.

use crate::common::*;
use oplearn::files::{self, Data};
use oplearn::ndarray::{Array, array};
use std::io::Write;

fn fixture(source: &str) -> oplearn::Result<Data> {
    files::read(project_file(&format!("tests/fixtures/{source}")))
}

#[test]
fn arrays_of_any_real_type_are_read() {
    let wanted = Array::range(0.0, 24.0, 1.0).into_shape_with_order((2, 3, 4)).unwrap().into_dyn();
    for name in
        ["npz:half", "npz:big_endian", "npz:fortran", "npz:bytes", "npz:long", "mat:double", "mat:short"]
    {
        assert_eq!(
            files::read(project_file(&format!("tests/fixtures/arrays.{name}"))).unwrap().values,
            wanted,
            "{name}"
        );
    }
    assert_refused(
        files::read(project_file("tests/fixtures/arrays.mat")),
        &["several arrays", "double, short"],
    );
    assert_refused(files::read(project_file("tests/fixtures/arrays.npz:complex")), &["complex"]);
    let folder = Folder::new();
    for name in ["a.npy", "a.npz"] {
        files::write(folder.path(name), &wanted).unwrap();
        assert_eq!(files::read(folder.path(name)).unwrap().values, wanted);
    }
}

#[test]
fn a_stated_size_is_checked_before_it_is_allocated() {
    let folder = Folder::new();
    let header = "{'descr': '<f8', 'fortran_order': False, 'shape': (4000000000, 4000000000, 9)}\n";
    let huge = [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes()].concat();
    assert_refused(files::read(folder.write("huge.npy", huge)), &["huge.npy", "not a valid"]);

    let mut packed = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(&[14, 0, 0, 0, 0, 0, 0, 0xf0]).unwrap();
    let (packed, header) =
        (packed.finish().unwrap(), std::fs::read(project_file("tests/fixtures/arrays.mat")).unwrap());
    let bomb = [&header[..128], &[15, 0, 0, 0], &(packed.len() as u32).to_le_bytes(), &packed].concat();
    assert_refused(files::read(folder.write("bomb.mat", bomb)), &["past the limit"]);
    assert_refused(fixture("sets.h5:huge"), &["past the limit"]);

    // An archive that understates what it unpacks to.
    let mut book = std::fs::read(project_file("tests/fixtures/book.xlsx")).unwrap();
    let entry = book.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    book[entry + 24..entry + 28].copy_from_slice(&9u32.to_le_bytes());
    assert_refused(files::read(folder.write("book.xlsx", book)), &["damaged"]);
}

#[test]
fn each_format_gives_the_same_table() {
    let wanted = array![[1.5, -2.25, 3.0], [0.5, 4.0, -1.0], [2.0, 0.125, 7.5], [-3.0, 1.0, 0.25]].into_dyn();
    for source in [
        "book.xlsx:train",
        "book.xlsx:typed",
        "book.xlsx:wide:a..c",
        "book.ods",
        "sets.h5:train/x",
        "sets.h5:/half",
        "packed.nc",
        "hdf5.mat",
        "mixed.mat:values",
        "mixed.mat:run.force",
    ] {
        assert_eq!(fixture(source).map(|data| data.values), Ok(wanted.clone()), "{source}");
    }
    assert_eq!(fixture("book.xlsx:train").unwrap().labels[0][..2], ["2021-03-01", "2021-03-02 06:30:00"]);

    assert_eq!(fixture("book.xlsx:merged").unwrap().labels[0], ["p", "p", "q", "q"]);

    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(b"c,a,b\n3,1.5,-2.25\n-1,0.5,4\n7.5,2,0.125\n0.25,-3,1\n").unwrap();
    let (folder, packed) = (Folder::new(), packed.finish().unwrap());
    folder.write("12:30.csv.gz", &packed);
    assert_eq!(files::read(folder.path("12:30.csv.gz:a,B,c")).unwrap().values, wanted);
    assert_refused(files::read(folder.write("cut.gz", &packed[..packed.len() - 9])), &["cannot be unpacked"]);
}

#[test]
fn fill_values_are_gaps() {
    assert_eq!(fixture("gaps.nc:stated").unwrap().to_string(), "4 curves of 3 points; 1 gap in 1 of them");
    assert_eq!(
        fixture("gaps.nc:unwritten").unwrap().to_string(),
        "4 curves of 3 points; 3 gaps in 1 of them"
    );
}

#[test]
fn what_is_not_read_gets_the_cause_and_the_way_out() {
    for (source, words) in [
        ("sparse.mat", ["several arrays", "matrix, times"]),
        ("sparse.mat:matrix", ["sparse", "full(A)"]),
        ("mixed.mat:wave", ["complex", "real and imaginary"]),
        ("mixed.mat:run", ["struct", "fields"]),
        ("sets.h5:wave", ["complex", "real and imaginary"]),
        ("sets.h5:x", ["no data set named `x`", "train/x"]),
        ("book.xlsx", ["several sheets", "train, typed, wide, merged."]),
        ("book.xlsx:test", ["no sheet named `test`", "notes, train"]),
        ("book.xlsx:wide:a,z", ["lacks `z`", "its columns are"]),
        ("none.csv:a", ["none.csv: ", "os error 2"]),
    ] {
        assert_refused(fixture(source), &words);
    }
    let folder = Folder::new();
    let mut tensor = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    tensor.start_file("a/data.pkl", zip::write::SimpleFileOptions::default()).unwrap();
    assert_refused(
        files::read(folder.write("a.pt", tensor.finish().unwrap().into_inner())),
        &["PyTorch", "numpy.save"],
    );
    folder.write("a.csv", "1.5,2\n");
    assert_refused(files::read(folder.path("a.csv:x")), &["no header"]);
}
