//! One quantity as it was measured: on a grid or a mesh, at each subject's own points, or as a covariate.

use super::Layout;
use crate::error::ensure;
use crate::space::{Degree, Functions, Grid, Interpolation, Law, Mesh, Visits, stray};
use crate::{Error, Result};
use ndarray::{Array1, Array2, ArrayRef, Dimension};
use std::collections::BTreeSet;

/// A column with more different words than this holds names or notes. Each level is one more unknown function.
const LEVELS: usize = 200;

/// An input or an output, with its own points and unit, for each pair.
///
/// ```
/// use oplearn::fit::Channel;
/// use oplearn::ndarray::array;
///
/// let spectra = Channel::new("absorbance", &array![[0.3, 0.5, 0.4], [0.2, 0.6, 0.1]])?.at(&[400.0, 410.0, 450.0])?;
/// let visits = Channel::visits("albumin", [vec![(0.0, 2.6), (192.0, 2.9)], vec![(35.0, 4.1)]])?;
/// let (age, sex) = (Channel::scalar("age", [58.0, 44.5])?, Channel::factor("sex", ["f", "m"]));
/// # assert!([spectra, visits, age, sex].iter().all(|channel| channel.count() == 2));
/// # Ok::<(), oplearn::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Channel {
    /// Its name and its points. Those of visits and of a factor are settled by the fit.
    pub layout: Layout,
    samples: Samples,
    /// Whether it covers a model's whole domain, whatever its shape.
    pub(super) is_resampled: bool,
}

#[derive(Debug, Clone)]
enum Samples {
    Grid(Functions),
    Visits(Visits),
    /// An empty one is missing.
    Words(Vec<String>),
}

impl Channel {
    fn of(name: &str, grid: Grid, samples: Samples) -> Self {
        Self { layout: Layout::new(name, grid), samples, is_resampled: false }
    }

    /// Functions on one grid. The first axis counts them, up to three more hold each one's values, and a NaN marks a gap.
    pub fn new<D: Dimension>(name: &str, values: &ArrayRef<f64, D>) -> Result<Self> {
        let functions = Functions::new(values, name)?;
        Ok(Self::of(name, functions.domain.0[0].clone(), Samples::Grid(functions)))
    }

    /// The same curves with a coordinate for each point. They need not be evenly spaced.
    pub fn at(mut self, coordinates: &[f64]) -> Result<Self> {
        let Layout { name, grid, .. } = &mut self.layout;
        ensure!(matches!(self.samples, Samples::Grid(_)) && !grid.is_covariate, "`{name}` is not on a grid");
        ensure!(
            grid.shape() == [coordinates.len()],
            "there are {} coordinates, but `{name}` has functions of the shape {:?}; give one for each point of a curve",
            coordinates.len(),
            grid.shape()
        );
        *grid = Grid::at(coordinates).map_err(|problem| Error::Data(format!("`{name}`: {problem}")))?;
        Ok(self)
    }

    /// The same functions on the nodes of a mesh, or of a cloud of points.
    pub fn on(mut self, mesh: &Mesh) -> Result<Self> {
        let Layout { name, grid, .. } = &mut self.layout;
        ensure!(matches!(self.samples, Samples::Grid(_)) && !grid.is_covariate, "`{name}` is not on a grid");
        ensure!(
            grid.shape() == [mesh.points().nrows()],
            "there are {} points, but `{name}` has functions of the shape {:?}; give each function as a row, with a value \
             for each point",
            mesh.points().nrows(),
            grid.shape()
        );
        *grid = Grid::on(mesh);
        Ok(self)
    }

    /// The same functions, which a model takes to cover its whole domain even if they have another shape.
    pub fn resampled(self) -> Self {
        Self { is_resampled: true, ..self }
    }

    /// Curves that have points of their own: for each, its coordinates with their values, in any order. Values at the
    /// same coordinate are averaged, and a NaN is left out.
    pub fn visits(name: &str, curves: impl IntoIterator<Item = Vec<(f64, f64)>>) -> Result<Self> {
        let tidy = |(row, mut own): (usize, Vec<(f64, f64)>)| {
            own.retain(|visit| !visit.1.is_nan());
            let is_sound = own.iter().all(|visit| visit.0.is_finite() && visit.1.is_finite());
            ensure!(
                is_sound,
                "function {} of `{name}` has an infinite value, or one without a coordinate",
                row + 1
            );
            own.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
            let mean = |same: &[(f64, f64)]| {
                (same[0].0 + 0.0, same.iter().map(|visit| visit.1).sum::<f64>() / same.len() as f64)
            };
            Ok(own.chunk_by(|a, b| a.0 == b.0).map(mean).collect())
        };
        let visits = curves.into_iter().enumerate().map(tidy).collect::<Result<_>>()?;
        Ok(Self::of(name, Grid::new(&[1]), Samples::Visits(visits)))
    }

    /// A covariate that is a number. A NaN is missing.
    pub fn scalar(name: &str, values: impl IntoIterator<Item = f64>) -> Result<Self> {
        Ok(Self::of(
            name,
            Grid::covariate(1),
            Samples::Grid(Functions::new(&Array1::from_iter(values), name)?),
        ))
    }

    /// A covariate that is one of a few words. An empty one is missing.
    pub fn factor(name: &str, words: impl IntoIterator<Item = impl ToString>) -> Self {
        let words = words.into_iter().map(|word| word.to_string().replace('\n', " ")).collect();
        Self::of(name, Grid::covariate(1), Samples::Words(words))
    }

    /// The number of pairs that it has a place for.
    pub fn count(&self) -> usize {
        match &self.samples {
            Samples::Grid(functions) => functions.count(),
            Samples::Visits(visits) => visits.len(),
            Samples::Words(words) => words.len(),
        }
    }

    /// Whether nothing was measured for this pair.
    pub fn is_empty(&self, row: usize) -> bool {
        match &self.samples {
            Samples::Grid(functions) => functions.is_empty(row),
            Samples::Visits(visits) => visits[row].is_empty(),
            Samples::Words(words) => words[row].is_empty(),
        }
    }

    /// The curves, if they have points of their own.
    pub fn as_visits(&self) -> Option<&[Vec<(f64, f64)>]> {
        if let Samples::Visits(visits) = &self.samples { Some(visits) } else { None }
    }

    /// The word of each pair, if it is a factor.
    pub fn as_words(&self) -> Option<&[String]> {
        if let Samples::Words(words) = &self.samples { Some(words) } else { None }
    }

    /// These pairs, in this order. `None` is one for which nothing was measured.
    ///
    /// # Panics
    /// If there is no such pair.
    pub fn select(&self, rows: &[Option<usize>]) -> Self {
        fn of<T: Clone + Default>(all: &[T], rows: &[Option<usize>]) -> Vec<T> {
            rows.iter().map(|row| row.map(|row| all[row].clone()).unwrap_or_default()).collect()
        }
        let samples = match &self.samples {
            Samples::Visits(visits) => Samples::Visits(of(visits, rows)),
            Samples::Words(words) => Samples::Words(of(words, rows)),
            Samples::Grid(functions) => {
                let mut own = functions.select(&Vec::from_iter(rows.iter().map(|row| row.unwrap_or(0))));
                (0..rows.len())
                    .filter(|&at| rows[at].is_none())
                    .for_each(|at| own.values.row_mut(at).fill(f64::NAN));
                Samples::Grid(own)
            }
        };
        Self { layout: self.layout.clone(), samples, ..*self }
    }

    /// The shape of its array.
    pub(super) fn shape(&self) -> Vec<usize> {
        let is_array = matches!(self.samples, Samples::Grid(_)) && self.layout.shape() != [1];
        [&[self.count()][..], if is_array { self.layout.shape() } else { &[] }].concat()
    }

    /// The layout that a model of these data has. Visits get a grid of at `most` so many points.
    pub(super) fn settled(&self, most: usize) -> Result<Layout> {
        let (mut layout, name) = (self.layout.clone(), &self.layout.name);
        ensure!((0..self.count()).any(|row| !self.is_empty(row)), "`{name}` has no values");
        match &self.samples {
            Samples::Grid(_) => {}
            Samples::Visits(visits) => {
                if let Some(at) = stray(visits).map(|at| layout.spell(at)) {
                    return Err(Error::Data(format!(
                        "`{name}` has a value at {at}, far from all the others; correct that coordinate, or remove its row"
                    )));
                }
                layout.grid = Grid::for_visits(visits, most)?;
            }
            Samples::Words(words) => {
                let levels = BTreeSet::from_iter(words.iter().filter(|word| !word.is_empty()));
                ensure!(
                    levels.len() <= LEVELS,
                    "`{name}` has {} different words, and a factor may have {LEVELS}",
                    levels.len()
                );
                (layout.grid, layout.names) =
                    (Grid::covariate(levels.len()), Some(levels.into_iter().cloned().collect()));
            }
        }
        Ok(layout)
    }

    /// Whether its points are those of a model's `layout`, as far as both have coordinates.
    pub(super) fn is_on(&self, layout: &Layout) -> bool {
        matches!(self.samples, Samples::Grid(_)) && self.layout.grid.is_like(&layout.grid)
    }

    /// Its values on the points of a model's `layout`. Unless those are for `sparse` curves, a point that is closely
    /// surrounded by its own counts as measured.
    pub(super) fn onto(&self, layout: &Layout, is_sparse: bool) -> Result<Functions> {
        let (name, grid) = (&layout.name, &layout.grid);
        let on_grid = |values| Functions { domain: grid.clone().into(), values, positions: None };
        let of_visits = |visits: &Visits| {
            layout.contain(visits.iter().flatten().map(|visit| visit.0))?;
            let every = grid.points() > Law::VISITED_POINTS;
            Ok(if is_sparse {
                Functions::of_visits(grid, visits)
            } else {
                Functions::gathered(grid, visits, every)
            })
        };
        let (own, shape) = (&self.layout.grid, self.shape());
        match (&self.samples, layout.levels()) {
            (Samples::Words(words), Some(levels)) => {
                one_hot(name, words, levels).map(|values| on_grid(values.into()))
            }
            (Samples::Words(_), None) => {
                Err(Error::Data(format!("`{name}` has words, and the model takes numbers")))
            }
            (_, Some(_)) => Err(Error::Data(format!("`{name}` has numbers, and the model takes words"))),
            (Samples::Visits(visits), _) => layout.require_coordinates().and_then(|()| of_visits(visits)),
            (Samples::Grid(functions), _) if self.is_on(layout) => Ok(on_grid(functions.values.clone())),
            (Samples::Grid(functions), _)
                if let Some((own, model)) = own.mesh.as_ref().zip(grid.mesh.as_ref()) =>
            {
                let resampling = own.resampling(model.points(), Degree::Cubic).map_err(|problem| {
                    Error::Data(format!("`{name}` does not cover the model's domain: the model's {problem}"))
                })?;
                Ok(on_grid(resampling.apply(&functions.values).into()))
            }
            // An array of the shape of one function is one function, and so is a column.
            (Samples::Grid(functions), _)
                if (shape == grid.shape() || shape == [grid.points()]) && own.coordinates().is_none() =>
            {
                Ok(on_grid(
                    functions
                        .values
                        .to_shape((1, grid.points()))
                        .expect("as many values")
                        .into_owned()
                        .into(),
                ))
            }
            (Samples::Grid(functions), _) => match own.coordinates().filter(|_| grid.coordinates().is_some())
            {
                Some(points) => of_visits(&functions.at(points)),
                None if self.is_resampled && grid.mesh.is_some() => Err(Error::Data(format!(
                    "`{name}` is on a mesh, so another sampling of it needs its own points"
                ))),
                None if !self.is_resampled || own.shape().len() != grid.shape().len() => {
                    Err(Error::Shape { what: name.clone(), found: shape, wanted: grid.shape().into() })
                }
                None if grid.is_curve() => of_visits(&functions.at(&grid.divided(own.shape())[0])),
                None => Ok(on_grid(Interpolation::between(own, grid).apply(&functions.values).into())),
            },
        }
    }
}

/// For each word, 1 at its level and 0 at the others.
fn one_hot(name: &str, words: &[String], levels: &[String]) -> Result<Array2<f64>> {
    let mut values = Array2::from_elem((words.len(), levels.len()), f64::NAN);
    for (word, mut row) in words.iter().zip(values.rows_mut()).filter(|(word, _)| !word.is_empty()) {
        ensure!(
            levels.contains(word),
            "`{name}` has the level `{word}`, which the model has never seen. It knows `{}`; leave the value empty to \
             predict without it",
            levels.join("`, `")
        );
        row.iter_mut().zip(levels).for_each(|(value, level)| *value = f64::from(level == word));
    }
    Ok(values)
}
