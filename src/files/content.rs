//! From a file to an array or to cells. A file's first bytes say its format, whatever it is called.

use super::arrays::{matlab, numpy};
use super::sheet::Row;
use super::{Frame, bytes, extension};
use crate::limits::FILE_BYTES;
use ndarray::ArrayD;
use std::io::Read;
use std::path::Path;

/// What a source holds.
pub(super) enum Content<'a> {
    Array(ArrayD<f64>),
    /// With the name of its code page, if that had to be guessed.
    Text(String, Option<&'static str>),
    #[cfg_attr(not(feature = "excel"), expect(dead_code))]
    Cells(Vec<Row<'static>>),
    Frame(&'a Frame),
}

impl Content<'_> {
    /// The number of its axes.
    pub fn axes(&self) -> usize {
        if let Self::Array(array) = self { array.ndim() } else { 2 }
    }
}

/// The content, and what is left of the name: the columns to pick.
pub(super) type Opened<'a> = (Content<'a>, Option<&'a str>);

/// The formats that are known and not read: how each begins, and the way out.
const OTHERS: [(&[u8], &str); 5] = [
    (b"CDF\x01", NETCDF_3),
    (b"CDF\x02", NETCDF_3),
    (b"CDF\x05", NETCDF_3),
    (b"PAR1\x15", "this is a Parquet file; save it with pandas.read_parquet(file).to_csv(name)"),
    (b"\x80\x02\x8a\x0a", numpy::PYTORCH),
];

const NETCDF_3: &str = "this is NetCDF's classic format; convert it with nccopy -k netCDF-4";

/// How an Excel workbook of before 2007 begins.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";

/// The signature of HDF5, and where it may stand: at the start, or after a block of the writer's own, as MATLAB has.
const HDF5: &[u8] = b"\x89HDF\r\n\x1a\n";
const HDF5_STARTS: [usize; 5] = [0, 512, 1024, 2048, 4096];

fn is_workbook(archive: &bytes::Zip) -> bool {
    archive.file_names().flatten().any(|name| name == "[Content_Types].xml" || name == "content.xml")
}

pub(super) fn read<'a>(path: &Path, name: Option<&'a str>) -> Result<Opened<'a>, String> {
    let array = |array| (Content::Array(array), None);
    if path.is_dir() {
        return Err("this is a folder; name a file in it".into());
    }
    let (file, mut head) = (std::fs::File::open(path).map_err(|error| error.to_string())?, Vec::new());
    (&file)
        .take((HDF5_STARTS[4] + HDF5.len()) as u64)
        .read_to_end(&mut head)
        .map_err(|error| error.to_string())?;
    if HDF5_STARTS.iter().any(|&start| head.get(start..).is_some_and(|rest| rest.starts_with(HDF5))) {
        #[cfg(feature = "hdf5")]
        return super::arrays::hdf5::array(path, name, head.starts_with(b"MATLAB")).map(array);
        #[cfg(not(feature = "hdf5"))]
        return Err("this is HDF5; build oplearn with its feature `hdf5` to read it".into());
    }
    let mut bytes = bytes::gather(head.chain(&file), bytes::length(&file), FILE_BYTES)?;
    if bytes.starts_with(b"\x1f\x8b") {
        bytes = bytes::gunzip(&bytes)?;
    }
    if let Some((_, remedy)) = OTHERS.iter().find(|(start, _)| bytes.starts_with(start)) {
        return Err(remedy.to_string());
    }
    let (extension, is_zip) = (extension(path), bytes.starts_with(b"PK\x03\x04"));
    if bytes.is_empty() {
        Err("the file is empty".into())
    } else if bytes.starts_with(COMPOUND_FILE) || is_zip && is_workbook(&bytes::unzip(&bytes)?) {
        #[cfg(feature = "excel")]
        return super::sheet::workbook::rows(&bytes, path, name)
            .map(|(rows, columns)| (Content::Cells(rows), columns));
        #[cfg(not(feature = "excel"))]
        return Err("this is a workbook; build oplearn with its feature `excel` to read it".into());
    } else if is_zip || extension == "npz" {
        numpy::Archive::open(&bytes)?.chosen(path, name).map(array)
    } else if bytes.starts_with(b"\x93NUMPY") || extension == "npy" {
        match name {
            Some(name) => Err(format!("it holds one array, which has no names; leave out `:{name}`")),
            None => numpy::array(&bytes).map(array),
        }
    } else if matlab::begins(&bytes) || extension == "mat" {
        matlab::array(&bytes, path, name).map(array)
    } else {
        let (text, code_page) = bytes::decode(bytes);
        Ok((Content::Text(text, code_page), name))
    }
}
