//! What a figure is made of.

use super::{Axis, Image, Scale, draw, emit};
use serde::Serialize;

/// How a series is drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    /// A solid line, for computed curves.
    Line,
    /// A dashed line, for theory.
    Dashed,
    /// Markers, for measurements. Each colour has its own shape.
    Dots,
}

/// One set of points, with an optional band around it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Series {
    /// The legend's entry. An empty name has none.
    pub name: String,
    /// The style.
    pub mark: Mark,
    /// An index into the palette, or `None` for the colour of the text.
    pub colour: Option<usize>,
    /// (x, y). Points that an axis cannot show are left out.
    pub points: Vec<(f64, f64)>,
    /// (x, lower, upper).
    pub band: Vec<(f64, f64, f64)>,
}

impl Series {
    /// A series in the colour of the text.
    pub fn new(mark: Mark, name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        Self { name: name.into(), mark, colour: None, points: points.into_iter().collect(), band: Vec::new() }
    }

    /// The same in a colour of the palette.
    pub fn colour(self, colour: usize) -> Self {
        Self { colour: Some(colour), ..self }
    }

    /// The same with a shaded band.
    pub fn band(self, band: impl IntoIterator<Item = (f64, f64, f64)>) -> Self {
        Self { band: band.into_iter().collect(), ..self }
    }
}

/// One pair of axes.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Panel {
    /// Shown above the axes.
    pub title: String,
    /// The horizontal axis.
    pub x: Axis,
    /// The vertical axis.
    pub y: Axis,
    /// What is drawn.
    pub series: Vec<Series>,
    /// A heat map, drawn instead of series.
    #[serde(skip)]
    pub image: Option<Image>,
}

impl Panel {
    /// Empty axes.
    pub fn new(title: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self { title: title.into(), x, y, series: Vec::new(), image: None }
    }

    /// Empty logarithmic axes for a quantity against the sample size.
    pub fn against_samples(title: impl Into<String>, quantity: &str) -> Self {
        Self::new(title, Axis::new(Scale::Log, "sample size N"), Axis::new(Scale::Log, quantity))
    }

    /// A heat map. The axes should have limits, which label its edges.
    pub fn heat_map(title: impl Into<String>, x: Axis, y: Axis, image: Image) -> Self {
        Self { image: Some(image), ..Self::new(title, x, y) }
    }

    /// The same with more series.
    pub fn with(mut self, series: impl IntoIterator<Item = Series>) -> Self {
        self.series.extend(series);
        self
    }

    /// The panel as an SVG document.
    pub fn svg(&self) -> String {
        draw::document(std::slice::from_ref(self), 1)
    }
}

/// Panels side by side.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Figure {
    /// From left to right, then downwards.
    pub panels: Vec<Panel>,
}

impl Figure {
    /// A figure of these panels.
    pub fn new(panels: impl IntoIterator<Item = Panel>) -> Self {
        Self { panels: panels.into_iter().collect() }
    }

    /// The panels of this figure, then those of another.
    pub fn beside(self, other: Self) -> Self {
        Self::new(self.panels.into_iter().chain(other.panels))
    }

    /// How many panels stand in a row.
    pub fn columns(&self) -> usize {
        if self.panels.len().is_multiple_of(3) { 3 } else { self.panels.len().min(2) }
    }

    /// The figure as one SVG document, on white, so that it reads in a dark theme too.
    pub fn svg(&self) -> String {
        draw::document(&self.panels, self.columns())
    }

    /// Shows the figure in a notebook.
    pub fn evcxr_display(&self) {
        emit("image/svg+xml", &self.svg());
        let titles: Vec<&str> = self.panels.iter().map(|panel| &*panel.title).collect();
        emit("text/plain", &format!("Figure: {}", titles.join("; ").replace('\n', " ")));
    }
}

impl From<Panel> for Figure {
    fn from(panel: Panel) -> Self {
        Self::new([panel])
    }
}
