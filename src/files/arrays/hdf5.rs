//! HDF5, in which NetCDF-4 and MATLAB 7.3 are written too.

use super::{CELLS, COMPLEX, Item, OBJECT, SPARSE, TEXT, choose};
use crate::files::bytes::check_size;
use crate::limits::FILE_BYTES;
use hdf5_reader::group::Group;
use hdf5_reader::{Attribute, Dataset, Datatype, H5Type, Hdf5File};
use ndarray::ArrayD;
use npyz::half::f16;
use std::collections::HashSet;
use std::path::Path;

const EMPTY: &str = "is empty";

type Outcome<T> = hdf5_reader::error::Result<T>;

/// The data set that is named, as in `train/x`, or the only one. The rest of the file is not read.
pub(in crate::files) fn array(
    path: &Path,
    name: Option<&str>,
    is_matlab: bool,
) -> Result<ArrayD<f64>, String> {
    let damaged = |error| format!("it cannot be read as HDF5: {error}");
    let file = Hdf5File::open(path).map_err(damaged)?;
    let name = name.map(|name| name.trim_start_matches('/').replace('.', if is_matlab { "/" } else { "." }));
    // One that is named opens whatever else is in the file.
    let Item { name, content, .. } = match name.as_ref().map(|name| (name, file.dataset(name))) {
        Some((name, Ok(set))) => item(name.clone(), set),
        _ => choose(file.root_group().and_then(items).map_err(damaged)?, "data set", path, name.as_deref())?,
    };
    let set = content.map_err(|reason| format!("`{name}` {reason}"))?;
    let size = set.shape().iter().fold(8, |size: u64, &length| size.saturating_mul(length));
    check_size(size, FILE_BYTES, 2.0)?;
    let values = values(&set).map_err(|error| {
        format!("`{name}` cannot be read: {error}. Save it as plain numbers, with gzip or no compression")
    })?;
    // MATLAB and Octave store the axes in reverse.
    let variable = name.rsplit_once('/').and_then(|(group, _)| file.group(group).ok());
    let is_octave = variable.is_some_and(|group| group.attribute("OCTAVE_NEW_FORMAT").is_ok());
    Ok(if is_matlab || is_octave { values.reversed_axes() } else { unpacked(values, &set) })
}

/// A data set, or why it is not read.
type Set = Item<Result<Dataset, &'static str>>;

fn item(name: String, set: Dataset) -> Set {
    let text = |name| set.attribute(name).and_then(|value| value.read_string()).unwrap_or_default();
    let refusal = match (set.dtype(), &*text("MATLAB_class")) {
        (Datatype::String { .. } | Datatype::VarLen { .. }, _) | (_, "char" | "string") => Some(TEXT),
        _ if set.attribute("MATLAB_object_decode").is_ok() => Some(OBJECT),
        _ if set.attribute("MATLAB_empty").is_ok() => Some(EMPTY),
        (Datatype::Compound { fields, .. }, _)
            if fields.iter().any(|field| matches!(&*field.name, "r" | "real")) =>
        {
            Some(COMPLEX)
        }
        (Datatype::FixedPoint { .. } | Datatype::FloatingPoint { .. } | Datatype::Enum { .. }, _) => None,
        _ => Some(CELLS),
    };
    // NetCDF keeps each axis as a data set of its own.
    let is_aside = matches!(refusal, Some(TEXT | EMPTY)) || text("CLASS") == "DIMENSION_SCALE";
    let is_single = set.shape().iter().all(|&length| length <= 1) && matches!(refusal, None | Some(COMPLEX));
    Item { name, is_data: !is_aside && !is_single, content: refusal.map_or(Ok(set), Err) }
}

/// Every data set. Links may lead to a group twice.
fn items(root: Group) -> Outcome<Vec<Set>> {
    let (mut items, mut open, mut seen) = (Vec::new(), vec![(String::new(), root)], HashSet::new());
    while let Some((prefix, group)) = open.pop() {
        let (groups, sets) = group.members()?;
        items.extend(sets.into_iter().map(|set| item(prefix.clone() + set.name(), set)));
        // MATLAB keeps the insides of cells and objects in groups such as #refs#.
        for group in groups.into_iter().filter(|group| !group.name().starts_with('#')) {
            let name = prefix.clone() + group.name();
            let refusal = [("MATLAB_sparse", SPARSE), ("pandas_type", OBJECT)]
                .into_iter()
                .find(|(mark, _)| group.attribute(mark).is_ok());
            match refusal {
                Some((_, reason)) => items.push(Item { name, is_data: true, content: Err(reason) }),
                None if seen.insert(group.address()) => open.push((name + "/", group)),
                None => {}
            }
        }
    }
    items.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(items)
}

fn values(set: &Dataset) -> Outcome<ArrayD<f64>> {
    fn read<T: H5Type>(set: &Dataset, convert: impl Fn(T) -> f64) -> Outcome<ArrayD<f64>> {
        Ok(set.read_array()?.mapv(convert))
    }
    // The reader has no type for these two, and hands over their bytes.
    let from_bytes = |convert: fn(&[u8]) -> f64| {
        let shape: Vec<usize> = set.shape().iter().map(|&length| length as usize).collect();
        let values = set.read_native_bytes()?.chunks(set.raw_element_size()?).map(convert).collect();
        Ok(ArrayD::from_shape_vec(shape, values).expect("a value for each element"))
    };
    match *set.dtype() {
        Datatype::FixedPoint { size, signed, .. } => match (size, signed) {
            (1, true) => read::<i8>(set, f64::from),
            (1, false) => read::<u8>(set, f64::from),
            (2, true) => read::<i16>(set, f64::from),
            (2, false) => read::<u16>(set, f64::from),
            (4, true) => read::<i32>(set, f64::from),
            (4, false) => read::<u32>(set, f64::from),
            (_, true) => read::<i64>(set, |value| value as f64),
            (_, false) => read::<u64>(set, |value| value as f64),
        },
        Datatype::FloatingPoint { size: 2, .. } => {
            from_bytes(|bytes| f16::from_ne_bytes([bytes[0], bytes[1]]).into())
        }
        Datatype::FloatingPoint { size: 4, .. } => read::<f32>(set, f64::from),
        // h5py's booleans.
        Datatype::Enum { .. } if set.raw_element_size()? == 1 => from_bytes(|bytes| (bytes[0] as i8).into()),
        _ => set.read_array(),
    }
}

/// The values by NetCDF's conventions: fill values are gaps, and the others are scaled and offset.
fn unpacked(mut values: ArrayD<f64>, set: &Dataset) -> ArrayD<f64> {
    let number = |name| set.attribute(name).ok().as_ref().map(Attribute::read_as_f64)?.ok();
    // What NetCDF leaves where nothing was written, unless the variable says otherwise.
    let unwritten = match *set.dtype() {
        Datatype::FixedPoint { size: size @ (2 | 4), signed: true, .. } => {
            1.0 - 2f64.powi(8 * i32::from(size) - 1)
        }
        Datatype::FixedPoint { size: size @ (2 | 4), .. } => 2f64.powi(8 * i32::from(size)) - 1.0,
        _ => 9.969209968386869e36,
    };
    let fill = number("_FillValue").or(set.attribute("DIMENSION_LIST").is_ok().then_some(unwritten));
    // A gap's mark is often stated as a double, and stored as a single.
    let is_single = matches!(set.dtype(), Datatype::FloatingPoint { size: 4, .. });
    let gaps = [fill, number("missing_value")]
        .map(|gap| gap.map(|gap| if is_single { f64::from(gap as f32) } else { gap }));
    let (scale, offset) = (number("scale_factor").unwrap_or(1.0), number("add_offset").unwrap_or(0.0));
    values.mapv_inplace(|value| if gaps.contains(&Some(value)) { f64::NAN } else { value * scale + offset });
    values
}
