//! Assertions and fixtures that the tests share.

use oplearn::ndarray::{Array2, ArrayRef, Dimension};
use oplearn::numerics::Summary;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// A normal mean strays this many standard errors about once in 150,000 times. The suite makes about a thousand
/// such comparisons, so a correct change to the random streams raises a false alarm less than once in a hundred.
pub const STANDARD_ERRORS: f64 = 4.5;

#[track_caller]
pub fn assert_close(found: f64, wanted: f64, relative: f64) {
    assert!(
        (found - wanted).abs() <= relative * wanted.abs(),
        "{found} is not within {relative:e} of {wanted}"
    );
}

#[track_caller]
pub fn assert_within_errors(found: f64, wanted: f64, standard_error: f64) {
    assert!(
        (found - wanted).abs() <= STANDARD_ERRORS * standard_error,
        "{found} is not {wanted} ± {standard_error}"
    );
}

#[track_caller]
pub fn assert_mean(sampled: Summary, wanted: f64) {
    assert_within_errors(sampled.mean, wanted, sampled.standard_error());
}

#[track_caller]
pub fn assert_same_mean(a: Summary, b: Summary) {
    assert_within_errors(a.mean, b.mean, a.standard_error().hypot(b.standard_error()));
}

#[track_caller]
pub fn assert_refused<T>(result: oplearn::Result<T>, words: &[&str]) {
    let message = result.err().unwrap_or_else(|| panic!("no error with {words:?}")).to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{message:?} lacks one of {words:?}");
}

pub fn column(errors: &Array2<f64>, test: usize) -> Summary {
    Summary::of(errors.column(test).to_vec())
}

/// ‖found − wanted‖ / ‖wanted‖.
pub fn distance<D: Dimension, E: Dimension>(found: &ArrayRef<f64, D>, wanted: &ArrayRef<f64, E>) -> f64 {
    assert_eq!(found.shape(), wanted.shape());
    (found.iter().zip(wanted).map(|(a, b)| (a - b).powi(2)).sum::<f64>() / wanted.pow2().sum()).sqrt()
}

pub fn project_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// One row of a CSV file with a header.
pub struct Record(HashMap<String, String>);

impl Record {
    pub fn text(&self, column: &str) -> &str {
        &self.0[column]
    }

    pub fn number(&self, column: &str) -> f64 {
        self.0[column].parse().unwrap()
    }
}

pub fn records(path: impl AsRef<Path>) -> Vec<Record> {
    let records: Vec<_> =
        csv::Reader::from_path(path).unwrap().deserialize().map(|row| Record(row.unwrap())).collect();
    assert!(!records.is_empty());
    records
}

pub fn reference(name: &str) -> Vec<Record> {
    records(project_file(&format!("tests/reference/{name}.csv")))
}

/// The place of a reference row's test measure among the paper's.
pub fn test_of(record: &Record) -> usize {
    oplearn::study::paper::TESTS.iter().position(|test| test.1 == record.number("alpha_test")).unwrap()
}

pub fn on_threads<T: Send>(threads: usize, job: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(job)
}

/// A folder that is removed at the end of a test.
pub struct Folder(pub tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }
}
