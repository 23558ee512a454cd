//! A model with its new inputs: predictions, at any points.

use super::member::batch;
use super::model::{refuse_empty, shaped};
use super::noise::bands::check_level;
use super::{Band, Channel, Extent, Interval, Model};
use crate::error::ensure;
use crate::limits::check_memory;
use crate::space::{Completion, Degree, Interpolation, Law, Resampling};
use crate::{Error, Result};
use ndarray::{Array2, ArrayD, ArrayView2, Axis};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// Where to predict.
#[derive(Debug, Clone, PartialEq)]
pub enum At {
    /// At these coordinates of a curve, in any order.
    Points(Vec<f64>),
    /// At these points in the domain of a mesh, a point a row.
    Nodes(Array2<f64>),
    /// On an even grid of this shape over the same domain.
    Shape(Vec<usize>),
}

/// New inputs, completed and ready for predictions. [`Model::given`] makes one.
#[derive(Clone)]
pub struct Query<'a> {
    model: &'a Model,
    inputs: Arc<Completion>,
    /// Those of the inputs that are asked about.
    rows: Range<usize>,
    /// The points to predict at, unless they are the model's own.
    at: Option<Arc<Elsewhere>>,
}

enum Elsewhere {
    /// The coordinates along each axis.
    Axes(Vec<Vec<f64>>),
    /// How many there are, and the way to them by each [`Degree`].
    Nodes(usize, [Resampling; 2]),
}

impl Model {
    /// Takes new inputs, with a channel for each of [`Self::inputs`]. A curve with coordinates may have any points
    /// inside the model's domain. What was not measured is completed from the law of the training inputs, and widens the bands.
    pub fn given(&self, inputs: &[Channel]) -> Result<Query<'_>> {
        ensure!(
            inputs.len() == self.inputs.len(),
            "the model's inputs are {}, but {} were given",
            self.input_names(),
            inputs.len()
        );
        let channels = inputs.iter().zip(&self.inputs).zip(&self.laws);
        let channels = channels
            .map(|((own, layout), law)| own.onto(layout, law.is_sparse))
            .collect::<Result<Vec<_>>>()?;
        let count = channels[0].count();
        ensure!(
            channels.iter().all(|own| own.count() == count),
            "the inputs {} must have equally many functions",
            self.input_names()
        );
        refuse_empty(&channels, "inputs")?;
        Ok(Query {
            model: self,
            inputs: Law::complete(&self.laws, channels)?.into(),
            rows: 0..count,
            at: None,
        })
    }
}

impl Query<'_> {
    /// The same for predictions at other points than the training outputs'. Points outside their domain are refused.
    pub fn at(self, at: &At) -> Result<Self> {
        let output = &self.model.output;
        let lengths = match at {
            At::Points(points) => &vec![points.len()],
            At::Nodes(points) => &vec![points.nrows()],
            At::Shape(shape) => shape,
        };
        let (axes, points) =
            (output.shape().len(), lengths.iter().map(|&length| length as f64).product::<f64>());
        ensure!(
            lengths.len() == axes && points > 0.0,
            "`{}` has functions of the shape {:?}, and cannot be given the shape {lengths:?}",
            output.name,
            output.shape()
        );
        check_memory("this prediction", (32.0 * self.count() as f64 + 64.0) * points)?;
        let elsewhere = match (at, output.mesh()) {
            (At::Nodes(points), Some(mesh)) => {
                let [linear, cubic] =
                    [Degree::Linear, Degree::Cubic].map(|degree| mesh.resampling(points, degree));
                Elsewhere::Nodes(points.nrows(), [linear?, cubic?])
            }
            (At::Nodes(_), None) | (_, Some(_)) => {
                let needs = output
                    .mesh()
                    .map_or("one coordinate each, or a shape", |_| "the coordinates of one in each row");
                return Err(Error::Data(format!("other points of `{}` need {needs}", output.name)));
            }
            (At::Shape(shape), None) => Elsewhere::Axes(output.grid.divided(shape)),
            (At::Points(points), None) => {
                output.require_coordinates()?;
                output.contain(points.iter().copied())?;
                Elsewhere::Axes(vec![points.clone()])
            }
        };
        Ok(Self { at: Some(elsewhere.into()), ..self })
    }

    /// The number of inputs.
    pub fn count(&self) -> usize {
        self.rows.len()
    }

    /// The same for some of the inputs, so that many predictions can be used a block at a time. Nothing is copied.
    pub fn rows(&self, rows: Range<usize>) -> Self {
        let [start, end] =
            [rows.start.min(rows.end), rows.end].map(|row| self.rows.start + row.min(self.count()));
        Self { rows: start..end, ..self.clone() }
    }

    /// So many rows keep all threads busy.
    pub fn block(&self) -> usize {
        2 * rayon::current_num_threads() * self.batch()
    }

    /// The predicted output for each input.
    pub fn predict(&self) -> Result<ArrayD<f64>> {
        let [mean] =
            self.in_batches(|rows| [self.model.blend.predict(&self.inputs.values.select(Axis(0), rows))]);
        self.shaped(self.moved(mean, Degree::Cubic))
    }

    /// The predictions with a band that holds its target with probability `level`.
    pub fn predict_with_band(&self, band: Band, extent: Extent, level: f64) -> Result<Interval> {
        let [mean, mut half] = self.with_half_widths(band, extent, level)?;
        let lower = self.shaped(&mean - &half)?;
        half += &mean;
        Ok(Interval { lower, upper: self.shaped(half)?, mean: self.shaped(mean)? })
    }

    /// The inputs, counted from 0, that lie where the training inputs never went. Their predictions rest on the prior.
    pub fn unfamiliar(&self) -> Vec<usize> {
        let size = self.batch();
        let of_batch = |(at, batch): (usize, ArrayView2<f64>)| {
            self.model.novelty.unfamiliar(&batch).into_iter().map(move |row| at * size + row)
        };
        self.inputs
            .values
            .slice_axis(Axis(0), self.rows.clone().into())
            .axis_chunks_iter(Axis(0), size)
            .into_par_iter()
            .enumerate()
            .flat_map_iter(of_batch)
            .collect()
    }

    /// The predictions as rows, and the half widths of their band.
    pub(super) fn with_half_widths(
        &self,
        band: Band,
        extent: Extent,
        level: f64,
    ) -> Result<[Array2<f64>; 2]> {
        check_level(level)?;
        let [mean, half] = self.in_batches(|rows| {
            let prediction = self.model.blend.prediction(&self.inputs, rows);
            let half = self.model.noise.half_widths(&prediction, band, extent, level);
            [prediction.mean, half]
        });
        Ok([self.moved(mean, Degree::Cubic), self.moved(half, Degree::Linear)])
    }

    /// Rows on the model's points, at those that were asked for.
    pub(super) fn moved(&self, rows: Array2<f64>, degree: Degree) -> Array2<f64> {
        match self.at.as_deref() {
            Some(Elsewhere::Axes(at)) => Interpolation::new(&self.model.output.grid, at, degree).apply(&rows),
            Some(Elsewhere::Nodes(_, resamplings)) => resamplings[degree as usize].apply(&rows),
            None => rows,
        }
    }

    fn shaped(&self, rows: Array2<f64>) -> Result<ArrayD<f64>> {
        match self.at.as_deref() {
            Some(Elsewhere::Axes(at)) => shaped(rows, &Vec::from_iter(at.iter().map(Vec::len))),
            Some(Elsewhere::Nodes(count, _)) => shaped(rows, &[*count]),
            None => shaped(rows, self.model.output.shape()),
        }
    }

    /// The rows in a batch.
    fn batch(&self) -> usize {
        batch(self.inputs.values.ncols().max(self.model.output.points()))
    }

    /// `N` arrays with a row for each input, from those for some rows at a time.
    fn in_batches<const N: usize>(
        &self,
        values: impl Fn(&[usize]) -> [Array2<f64>; N] + Sync,
    ) -> [Array2<f64>; N] {
        let (count, points) = (self.count(), self.model.output.points());
        let (rows, size) = (Vec::from_iter(self.rows.clone()), self.batch());
        let mut all = [(); N].map(|()| Array2::zeros((count, points)));
        let mut batches = all.each_mut().map(|all| all.axis_chunks_iter_mut(Axis(0), size));
        let targets =
            rows.chunks(size).map(|rows| (rows, batches.each_mut().map(|all| all.next().expect("a batch"))));
        targets.collect::<Vec<_>>().into_par_iter().for_each(|(rows, targets)| {
            targets.into_iter().zip(values(rows)).for_each(|(mut target, values)| target.assign(&values));
        });
        all
    }
}
