//! Heat maps, embedded as small PNG images.

use super::{Axis, Scale};
use base64::prelude::{BASE64_STANDARD, Engine};
use ndarray::{Array2, ArrayRef2, s};

/// Larger arrays are averaged down to this many cells a side.
const CELLS: usize = 128;

/// An array of values with a colour scale. Row 0 is at the top.
#[derive(Debug, Clone, PartialEq)]
pub struct Image {
    values: Array2<f64>,
    signed: bool,
    /// The colour bar, with its limits.
    pub(super) colours: Axis,
}

impl Image {
    /// Values of either sign, from blue through white to red at ±`limit`.
    pub fn signed(values: &ArrayRef2<f64>, limit: f64) -> Self {
        let limit = if limit.is_normal() { limit } else { 1.0 };
        Self { values: reduce(values), signed: true, colours: Axis::linear("").limits(-limit, limit) }
    }

    /// The same, with the limit at the largest value that is shown.
    pub fn signed_to_fit(values: &ArrayRef2<f64>) -> Self {
        let shown = reduce(values);
        Self::signed(&shown, shown.fold(0.0, |largest, value| value.abs().max(largest)))
    }

    /// Absolute values on a logarithmic scale between `low` and `high`.
    pub fn magnitudes(values: &ArrayRef2<f64>, low: f64, high: f64) -> Self {
        Self {
            values: reduce(&values.abs()),
            signed: false,
            colours: Axis::new(Scale::Log, "").limits(low, high),
        }
    }

    /// The values, and the colour bar, as data addresses.
    pub(super) fn addresses(&self) -> [String; 2] {
        let (low, high) = self.colours.range(std::iter::empty());
        let shares = self.values.mapv(|value| (self.colours.warp(value) - low) / (high - low));
        [shares, Array2::from_shape_fn((64, 1), |(row, _)| 1.0 - row as f64 / 63.0)]
            .map(|shares| self.encode(&shares))
    }

    fn encode(&self, shares: &Array2<f64>) -> String {
        let colour = |index: usize| {
            if self.signed {
                colorous::RED_BLUE.eval_rational(255 - index, 256)
            } else {
                colorous::VIRIDIS.eval_rational(index, 256)
            }
        };
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, shares.ncols() as u32, shares.nrows() as u32);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette((0..256).flat_map(|index| colour(index).as_array()).collect::<Vec<u8>>());
        let pixels: Vec<u8> = shares.iter().map(|share| (255.0 * share).round() as u8).collect();
        encoder
            .write_header()
            .and_then(|mut writer| writer.write_image_data(&pixels))
            .expect("a non-empty image, written to memory");
        format!("data:image/png;base64,{}", BASE64_STANDARD.encode(bytes))
    }
}

fn reduce(values: &ArrayRef2<f64>) -> Array2<f64> {
    let (rows, columns) = values.dim();
    let shape = (rows.clamp(1, CELLS), columns.clamp(1, CELLS));
    let span = |cell: usize, cells: usize, length: usize| cell * length / cells..(cell + 1) * length / cells;
    Array2::from_shape_fn(shape, |(i, k)| {
        values.slice(s![span(i, shape.0, rows), span(k, shape.1, columns)]).mean().unwrap_or(0.0)
    })
}
