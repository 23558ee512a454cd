//! What a model knows of one channel.

use crate::error::ensure;
use crate::space::{Grid, Mesh};
use crate::store::{Loaded, Reader, Store};
use crate::{Error, Result};
use ndarray::Array1;

/// A channel without its values: its name, and its points.
#[derive(Debug, Clone)]
pub struct Layout {
    /// The channel's name.
    pub name: String,
    /// The name of each point, if they have any. Those of a factor are its levels.
    pub names: Option<Vec<String>>,
    /// The name of its coordinate, such as `day`, if that is known.
    pub axis: Option<String>,
    /// Whether its coordinates are dates, as days since 1970-01-01.
    pub is_dated: bool,
    pub(crate) grid: Grid,
}

impl Layout {
    pub(super) fn new(name: &str, grid: Grid) -> Self {
        Self { name: name.into(), names: None, axis: None, is_dated: false, grid }
    }

    /// The shape of one function.
    pub fn shape(&self) -> &[usize] {
        self.grid.shape()
    }

    /// The number of points.
    pub fn points(&self) -> usize {
        self.grid.points()
    }

    /// The coordinates of a curve's points, if they are known.
    pub fn coordinates(&self) -> Option<&[f64]> {
        self.grid.coordinates()
    }

    /// Those of a prediction on an even grid of so many `points` over the same curve.
    pub fn coordinates_of(&self, points: usize) -> Option<Vec<f64>> {
        self.coordinates().map(|_| self.grid.divided(&[points]).remove(0))
    }

    /// The mesh or the cloud whose nodes its points are.
    pub fn mesh(&self) -> Option<&Mesh> {
        self.grid.mesh.as_ref()
    }

    /// The boundary conditions that a fit chose for a field, in words: one for a mesh, or one for each axis of a grid and
    /// then one for the edge of its mask.
    pub fn boundaries(&self) -> Vec<String> {
        let ends = self.grid.all_ends().into_iter().map(|ends| ends.name.into());
        let ends = ends.filter(|_| self.shape().len() > 1 && self.grid.has_ends());
        ends.chain(self.grid.modes.iter().map(|modes| modes.boundary.clone())).collect()
    }

    /// Each point's weight in an integral: its step on an even grid, that of the trapezoidal rule on an uneven one,
    /// its share of a mesh, and 1 without coordinates.
    pub fn weights(&self) -> Array1<f64> {
        self.grid.widths()
    }

    /// Whether it is an image, a volume or a function on a mesh.
    pub fn is_field(&self) -> bool {
        !self.grid.is_curve()
    }

    /// Whether it is a number or a word for each pair, and no function.
    pub fn is_covariate(&self) -> bool {
        self.grid.is_covariate
    }

    /// The levels of a factor, in order.
    pub fn levels(&self) -> Option<&[String]> {
        self.names.as_deref().filter(|_| self.is_covariate())
    }

    /// A coordinate as people write it: a number, or a date.
    pub fn spell(&self, coordinate: f64) -> String {
        let seconds =
            self.is_dated.then(|| jiff::Timestamp::from_second((coordinate * 86_400.0).round() as i64));
        match seconds.and_then(Result::ok) {
            Some(time) => time.strftime("%F %T").to_string().replace(" 00:00:00", ""),
            None => coordinate.to_string(),
        }
    }

    /// What its points are called: by their names, or else by their coordinates. Without either it is empty.
    pub fn titles(&self) -> Vec<String> {
        let spelt = || self.coordinates().unwrap_or_default().iter().map(|&at| self.spell(at)).collect();
        self.names.clone().unwrap_or_else(spelt)
    }

    pub(super) fn require_coordinates(&self) -> Result<()> {
        ensure!(
            self.coordinates().is_some(),
            "`{}` was fitted without coordinates, so no other point has a place in it; fit again with them",
            self.name
        );
        Ok(())
    }

    /// Refuses coordinates outside the domain.
    pub(super) fn contain(&self, mut coordinates: impl Iterator<Item = f64>) -> Result<()> {
        let (range, nodes) = (self.grid.range(), self.grid.nodes(0));
        let Some(outside) = coordinates.find(|at| !range.contains(at)) else { return Ok(()) };
        let [outside, first, last] = [outside, nodes[0], nodes[nodes.len() - 1]].map(|at| self.spell(at));
        Err(Error::Data(format!(
            "{outside} is outside the domain of `{}`, which was measured from {first} to {last}",
            self.name
        )))
    }

    pub(super) fn save(&self) -> Store {
        self.grid
            .save()
            .text("name", &self.name.replace('\n', " "))
            .lines("names", self.names.as_deref().filter(|names| names.len() == self.points()))
            .lines("axis", self.axis.as_ref().map(std::slice::from_ref))
            .number("dated", self.is_dated.into())
    }

    pub(super) fn load(reader: &Reader) -> Loaded<Self> {
        let grid = Grid::load(reader)?;
        Ok(Self {
            name: reader.line("name")?,
            names: reader.lines("names", grid.points())?,
            axis: reader.lines("axis", 1)?.map(|line| line.concat()),
            is_dated: reader.number("dated", 0.0)? > 0.0,
            grid,
        })
    }
}
