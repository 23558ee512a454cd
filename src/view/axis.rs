//! Axes: their ranges, and ticks at round values.

use super::{number, power};
use serde::Serialize;

/// How values are placed along an axis.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Scale {
    /// Evenly.
    Linear,
    /// By their logarithm.
    Log,
}

impl Scale {
    /// Logarithmic for positive values that span a factor of 30.
    pub(super) fn spanning(low: f64, high: f64) -> Self {
        if low > 0.0 && high > 30.0 * low { Self::Log } else { Self::Linear }
    }
}

/// A labelled axis.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Axis {
    /// The quantity.
    pub label: String,
    /// The scale.
    pub scale: Scale,
    /// The values at its start and its end. Without them it fits the data.
    pub limits: Option<(f64, f64)>,
}

impl Axis {
    /// An axis that fits the data.
    pub fn new(scale: Scale, label: impl Into<String>) -> Self {
        Self { label: label.into(), scale, limits: None }
    }

    /// A linear axis that fits the data.
    pub fn linear(label: impl Into<String>) -> Self {
        Self::new(Scale::Linear, label)
    }

    /// The same with fixed ends.
    pub fn limits(self, start: f64, end: f64) -> Self {
        Self { limits: Some((start, end)), ..self }
    }

    /// The value on the axis's even scale. It is not finite if the axis cannot show the value.
    pub(super) fn warp(&self, value: f64) -> f64 {
        if self.scale == Scale::Log { value.log10() } else { value }
    }

    /// The warped ends, which are never equal.
    pub(super) fn range(&self, values: impl Iterator<Item = f64>) -> (f64, f64) {
        let stated = self.limits.map(|(start, end)| (self.warp(start), self.warp(end)));
        if let Some(range) = stated.filter(|(start, end)| (end - start).is_normal()) {
            return range;
        }
        let shown = values.map(|value| self.warp(value)).filter(|value| value.abs() < 1e300);
        let (low, high) = shown
            .fold(None, |range, value| match range {
                Some((low, high)) => Some((value.min(low), value.max(high))),
                None => Some((value, value)),
            })
            .unwrap_or((0.0, 1.0));
        let size = if self.scale == Scale::Log || high == 0.0 { 1.0 } else { high.abs() };
        let margin = if high - low > 1e-6 * size { 0.04 * (high - low) } else { 0.2 * size };
        (low - margin, high + margin)
    }

    /// Warped positions and labels.
    pub(super) fn ticks(&self, (start, end): (f64, f64)) -> Vec<(f64, String)> {
        let (low, high) = (start.min(end), start.max(end));
        if self.scale == Scale::Linear {
            return round_values(low, high).map(|value| (value, number(value, 6))).collect();
        }
        if high - low < 0.7 {
            return round_values(10f64.powf(low), 10f64.powf(high))
                .map(|value| (value.log10(), number(value, 6)))
                .collect();
        }
        let decades = low.floor() as i32..=high.ceil() as i32;
        let ticks: Vec<(f64, String)> = if high - low < 2.2 {
            let values = decades.flat_map(|decade| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(decade)));
            values.map(|value| (value.log10(), number(value, 1))).collect()
        } else {
            let stride = ((high - low) / 7.0).ceil() as i32;
            decades
                .filter(|decade| decade % stride == 0)
                .map(|decade| (decade.into(), power(10, decade)))
                .collect()
        };
        ticks.into_iter().filter(|(place, _)| (low - 1e-9..=high + 1e-9).contains(place)).collect()
    }
}

/// About five multiples of 1, 2 or 5 times a power of ten.
fn round_values(low: f64, high: f64) -> impl Iterator<Item = f64> {
    let unit = 10f64.powf(((high - low) / 6.5).log10().floor());
    let step = [1.0, 2.0, 5.0]
        .map(|digit| digit * unit)
        .into_iter()
        .find(|step| (high - low) / step <= 6.5)
        .unwrap_or(10.0 * unit);
    ((low / step - 1e-9).ceil() as i64..=(high / step + 1e-9).floor() as i64)
        .take(12)
        .map(move |multiple| multiple as f64 * step)
}
