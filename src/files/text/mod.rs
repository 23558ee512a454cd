//! Delimited text: from lines to fields, from fields to numbers, and from numbers to functions.

mod fields;
mod margins;
mod number;
mod rows;

pub(super) use fields::records;
pub(super) use margins::is_even;

use super::{Data, Options};
use crate::Result;
use std::path::Path;

pub(super) fn read(text: &str, path: &Path, options: &Options) -> Result<Data> {
    let sheet = rows::sheet(text, path, options.decimal)?;
    margins::trim(if options.columns { sheet.transposed() } else { sheet }, path, options)
}
