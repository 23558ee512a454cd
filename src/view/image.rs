//! Heat maps, embedded as small PNG images.

use super::{Axis, Scale};
use base64::prelude::{BASE64_STANDARD, Engine};
use ndarray::{Array2, ArrayRef2, s};

/// Larger arrays are averaged down to this many cells a side.
const CELLS: usize = 128;
/// The palette has this many colours, the same again but darker for lines, and then a clear one.
const SHADES: u8 = 127;
const BLANK: u8 = 2 * SHADES;

/// An array of values with a colour scale. Row 0 is at the top, and a NaN is left blank.
#[derive(Debug, Clone, PartialEq)]
pub struct Image {
    values: Array2<f64>,
    signed: bool,
    /// The pixels that are drawn as lines.
    edges: Option<Array2<bool>>,
    /// The colour bar, with its limits.
    pub(super) colours: Axis,
}

impl Image {
    /// Values of either sign, from blue through white to red at ±`limit`.
    pub fn signed(values: &ArrayRef2<f64>, limit: f64) -> Self {
        let limit = if limit.is_normal() { limit } else { 1.0 };
        Self {
            values: reduce(values),
            signed: true,
            edges: None,
            colours: Axis::linear("").limits(-limit, limit),
        }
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
            edges: None,
            colours: Axis::new(Scale::Log, "").limits(low, high),
        }
    }

    /// The same colours on all the pixels of a drawing, with lines on its `edges`.
    pub(super) fn outlined(self, values: Array2<f64>, edges: Array2<bool>) -> Self {
        Self { values, edges: Some(edges), ..self }
    }

    /// How a browser should scale it. Cells stay sharp, but lines would break up.
    pub(super) fn rendering(&self) -> &'static str {
        if self.edges.is_some() { "auto" } else { "pixelated" }
    }

    /// The values, and the colour bar, as data addresses.
    pub(super) fn addresses(&self) -> [String; 2] {
        let (low, high) = self.colours.range(std::iter::empty());
        let shares = self.values.mapv(|value| (self.colours.warp(value) - low) / (high - low));
        let index = |share: f64| {
            if share.is_nan() { BLANK } else { (f64::from(SHADES - 1) * share.clamp(0.0, 1.0)).round() as u8 }
        };
        let mut pixels = shares.mapv(index);
        if let Some(edges) = &self.edges {
            pixels.zip_mut_with(edges, |pixel, &is_edge| {
                *pixel += SHADES * u8::from(is_edge && *pixel != BLANK)
            });
        }
        [pixels, Array2::from_shape_fn((64, 1), |(row, _)| index(1.0 - row as f64 / 63.0))]
            .map(|pixels| self.encode(&pixels))
    }

    fn encode(&self, pixels: &Array2<u8>) -> String {
        let colour = |index: u8| {
            let (shade, count) = (usize::from(index % SHADES), usize::from(SHADES));
            let colour = if self.signed {
                colorous::RED_BLUE.eval_rational(count - 1 - shade, count)
            } else {
                colorous::VIRIDIS.eval_rational(shade, count)
            };
            colour.as_array().map(|light| if index < SHADES { light } else { light - light / 4 })
        };
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, pixels.ncols() as u32, pixels.nrows() as u32);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(Vec::from_iter((0..=BLANK).flat_map(colour)));
        encoder.set_trns(Vec::from_iter((0..=BLANK).map(|index| if index == BLANK { 0 } else { u8::MAX })));
        let pixels = Vec::from_iter(pixels.iter().copied());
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
