//! A user's pairs, checked once.

use super::screen::groups::{Classes, by_key};
use super::{Channel, Layout};
use crate::Result;
use crate::error::{ensure, require};
use crate::limits::check_memory;
use crate::space::Functions;
use serde::Serialize;

/// Outputs at points of their own get a grid of at most this many. Values that are closer than that are averaged.
const OUTPUT_POINTS: usize = 1 << 14;

/// The inputs or the outputs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// The inputs.
    Inputs,
    /// The outputs.
    Outputs,
}

/// The distinct pairs in which both functions have values.
pub(super) struct Data {
    /// The inputs and the outputs.
    pub sides: [Functions; 2],
    /// Those of the input channels, and that of the output.
    pub layouts: (Vec<Layout>, Layout),
    /// Each pair's row in the user's arrays.
    pub rows: Vec<usize>,
    /// For each pair, the first with the same group name.
    pub groups: Option<Classes>,
    /// How many pairs were left out because one function had no values,
    pub dropped: usize,
    /// and how many because they repeat an earlier one exactly.
    pub repeated: usize,
}

impl Data {
    pub fn new(inputs: &[Channel], output: &Channel, names: Option<&[String]>) -> Result<Self> {
        check_counts(inputs, output)?;
        let layouts =
            inputs.iter().map(|own| own.settled(Functions::SPARSE_POINTS)).collect::<Result<Vec<_>>>()?;
        let repeated =
            (1..layouts.len()).find(|&at| layouts[..at].iter().any(|own| own.name == layouts[at].name));
        ensure!(repeated.is_none(), "two inputs are called `{}`", layouts[repeated.unwrap_or(0)].name);
        ensure!(
            !output.layout.is_covariate(),
            "`{}` is a covariate, and cannot be an output",
            output.layout.name
        );
        let layouts = (layouts, output.settled(OUTPUT_POINTS)?);
        let (given, points) =
            (output.count(), layouts.0.iter().chain([&layouts.1]).map(Layout::points).sum::<usize>());
        // The data are copied, and each thread selects the outputs of its fold.
        let copies = 2.0 + rayon::current_num_threads().min(5) as f64 / 2.0;
        check_memory("this fit", 8.0 * copies * given as f64 * points as f64)?;
        let channels = inputs.iter().zip(&layouts.0).map(|(own, layout)| own.onto(layout, true));
        let mut sides =
            [Functions::of_channels(channels.collect::<Result<_>>()?), output.onto(&layouts.1, true)?];
        let named = names.map_or(given, <[String]>::len);
        require!(
            named == given,
            "groups",
            "there are {named} group names for {given} pairs; give one for each"
        );
        let present: Vec<usize> =
            (0..given).filter(|&row| sides.iter().all(|side| !side.is_empty(row))).collect();
        let rows = distinct(&sides, &present);
        let repeated = present.len() - rows.len();
        let copies =
            if repeated > 0 { format!(", not counting {repeated} exact copies") } else { String::new() };
        let count = if rows.len() == 1 { "is only one sample".into() } else { format!("are {}", rows.len()) };
        ensure!(rows.len() >= 3, "a fit needs at least 3 pairs, and there {count}{copies}");
        if rows.len() < given {
            sides = sides.map(|side| side.select(&rows));
        }
        let groups = names.map(|names| by_key(rows.iter().map(|&row| &names[row])));
        Ok(Self { sides, layouts, groups, dropped: given - present.len(), repeated, rows })
    }
}

pub(super) fn check_counts(inputs: &[Channel], output: &Channel) -> Result<()> {
    ensure!(!inputs.is_empty(), "there are no inputs");
    for input in inputs {
        ensure!(
            input.count() == output.count(),
            "the {} have the shape {:?} and the {} {:?}; each input needs one output",
            input.layout.name,
            input.shape(),
            output.layout.name,
            output.shape()
        );
    }
    Ok(())
}

/// The `rows` that repeat no earlier one.
///
/// Where an input is measured again, coarse outputs such as counts agree by chance, and every pair is evidence.
fn distinct(sides: &[Functions; 2], rows: &[usize]) -> Vec<usize> {
    let pairs = first_of_each(sides, rows);
    let is_chance =
        || first_of_each(&sides[..1], &pairs).len() < pairs.len() && are_coarse(&sides[1], &pairs);
    if pairs.len() == rows.len() || is_chance() { rows.to_vec() } else { pairs }
}

fn first_of_each(sides: &[Functions], rows: &[usize]) -> Vec<usize> {
    let values = |row: usize| sides.iter().flat_map(move |side| side.values.row(row).into_iter());
    let bits = |value: &f64| if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
    let compare = |a: usize, b: usize| values(a).map(bits).cmp(values(b).map(bits));
    let mut sorted = rows.to_vec();
    sorted.sort_by(|&a, &b| compare(a, b));
    let mut first: Vec<usize> = sorted.chunk_by(|&a, &b| compare(a, b).is_eq()).map(|same| same[0]).collect();
    first.sort_unstable();
    first
}

/// Whether the outputs are coarse: every point repeats some value among the N `distinct` pairs, and the points' values
/// have fewer than N⁴ combinations. With more, no two of N pairs agree by chance, even if they share half their digits.
/// Whole numbers need not repeat to be coarse.
fn are_coarse(outputs: &Functions, distinct: &[usize]) -> bool {
    let variety = |point: ndarray::ArrayView1<f64>| {
        let mut values: Vec<f64> =
            distinct.iter().map(|&row| point[row]).filter(|value| !value.is_nan()).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        (values.len().max(1) as f64).ln()
    };
    let points = outputs.values.columns().into_iter();
    let (most, all) = points.map(variety).fold((0.0f64, 0.0), |(most, all), ln| (most.max(ln), all + ln));
    let pairs = (distinct.len() as f64).ln();
    (most < pairs || outputs.values.iter().all(|value| value.is_nan() || value.fract() == 0.0))
        && all < 4.0 * pairs
}
