//! A fitted operator.

use super::pairs::flatten;
use super::{
    Band, Calibration, Candidate, Component, Estimate, Extent, Gains, Grids, Interval, Outlook, Reach,
    Response, Units, candidate,
};
use crate::error::ensure;
use crate::{Error, Result};
use ndarray::{Array1, Array2, ArrayD, ArrayRef, ArrayView2, Axis, Dimension};
use rayon::prelude::*;

/// Functions are handled in batches of about this many values, which stay in the cache.
const BATCH: usize = 1 << 19;

/// An affine map between sampled functions, with its uncertainty: a blend of fitted candidates.
///
/// Its methods take arrays whose first axis counts the functions. A NaN marks a gap, which is filled as in training.
#[derive(Debug, Clone, PartialEq)]
pub struct Model {
    pub(crate) grids: Grids,
    pub(crate) input_units: Units,
    pub(crate) output_units: Units,
    pub(crate) components: Vec<Component>,
    pub(crate) calibration: Calibration,
    pub(crate) reach: Reach,
    pub(crate) outlook: Outlook,
    /// The points of the input grid, if they are known. Figures show them.
    pub input_grid: Option<Vec<f64>>,
    /// The points of the output grid, if they are known.
    pub output_grid: Option<Vec<f64>>,
}

impl Model {
    /// The shape of one input function.
    pub fn input_shape(&self) -> &[usize] {
        &self.grids.input
    }

    /// The shape of one output function.
    pub fn output_shape(&self) -> &[usize] {
        &self.grids.output
    }

    /// The candidates in the blend with their weights, heaviest first.
    pub fn blend(&self) -> Vec<(Candidate, f64)> {
        let mut blend: Vec<_> =
            self.components.iter().filter(|c| c.weight > 0.0).map(|c| (c.candidate, c.weight)).collect();
        blend.sort_by(|a, b| b.1.total_cmp(&a.1));
        blend
    }

    /// The estimated standard deviation of the noise at each output point.
    pub fn noise_std(&self) -> Array1<f64> {
        self.calibration.noise.sqrt() * self.output_units.scale
    }

    /// The predicted output for each input.
    pub fn predict<D: Dimension>(&self, inputs: &ArrayRef<f64, D>) -> Result<ArrayD<f64>> {
        shaped(self.respond(&self.standard_inputs(inputs)?), &self.grids.output)
    }

    /// The predictions with a band that holds its target with probability `level`.
    pub fn predict_with_band<D: Dimension>(
        &self,
        inputs: &ArrayRef<f64, D>,
        band: Band,
        extent: Extent,
        level: f64,
    ) -> Result<Interval> {
        ensure!(
            level > 0.0 && level < 1.0,
            "the level is {level}; it must lie between 0 and 1, such as 0.95"
        );
        let inputs = self.standard_inputs(inputs)?;
        let mean = self.respond(&inputs);
        let variances =
            self.in_batches(&inputs, |inputs| candidate::variances(&self.components, inputs, &self.grids));
        let half = self.calibration.half_widths(variances, band, extent, level) * self.output_units.scale;
        let shape = &self.grids.output;
        Ok(Interval {
            lower: shaped(&mean - &half, shape)?,
            upper: shaped(&mean + &half, shape)?,
            mean: shaped(mean, shape)?,
        })
    }

    /// The inputs, counted from 0, that lie where the training inputs never went. Their predictions rest on the prior.
    pub fn unfamiliar<D: Dimension>(&self, inputs: &ArrayRef<f64, D>) -> Result<Vec<usize>> {
        Ok(self.reach.unfamiliar(self.standard_inputs(inputs)?.view(), &self.grids.input))
    }

    /// Runs a diagonal model backwards: the most probable input for each noisy output.
    pub fn restore<D: Dimension>(&self, outputs: &ArrayRef<f64, D>) -> Result<ArrayD<f64>> {
        let Some((candidate, gains)) = self.diagonal() else {
            return Err(Error::Data(
                "only a diagonal model runs backwards, and the data favour another structure; fit \
                 with the structure fixed as diagonal"
                    .into(),
            ));
        };
        let basis = candidate.basis.transforms().0;
        let outputs = basis.forward(
            self.output_units.standardise(rows(outputs, &self.grids.output, "outputs")?).view(),
            &self.grids.output,
        );
        let inputs = basis.inverse(gains.restore(&outputs, basis, &self.grids).view(), &self.grids.input);
        shaped(self.input_units.restore(inputs), &self.grids.input)
    }

    /// The gains of a diagonal model, with its basis. A model is diagonal if a diagonal candidate predicts about as
    /// well as the blend.
    pub fn gains(&self) -> Option<(Candidate, Vec<Response>)> {
        let (candidate, gains) = self.diagonal()?;
        Some((
            candidate,
            gains.responses(
                candidate.basis.transforms().0,
                &self.grids,
                self.output_units.scale / self.input_units.scale,
            ),
        ))
    }

    /// The operator's matrix at the given input points, counted from 0: column i is the response to a unit
    /// change at `points[i]`.
    ///
    /// # Panics
    /// If there is no such point.
    pub fn kernel(&self, points: &[usize]) -> Array2<f64> {
        let mut impulses = Array2::zeros((points.len(), self.grids.points().0));
        points.iter().enumerate().for_each(|(row, &point)| {
            impulses[[row, point]] = self.output_units.scale / self.input_units.scale
        });
        candidate::respond(&self.components, impulses.view(), &self.grids).reversed_axes()
    }

    fn diagonal(&self) -> Option<(Candidate, &Gains)> {
        let component = &self.components[self.outlook.diagonal?];
        if let Estimate::Gains(gains) = &component.estimate {
            Some((component.candidate, gains))
        } else {
            None
        }
    }

    fn standard_inputs<D: Dimension>(&self, inputs: &ArrayRef<f64, D>) -> Result<Array2<f64>> {
        Ok(self.input_units.standardise(rows(inputs, &self.grids.input, "inputs")?))
    }

    fn respond(&self, inputs: &Array2<f64>) -> Array2<f64> {
        self.output_units.restore(
            self.in_batches(inputs, |inputs| candidate::respond(&self.components, inputs, &self.grids)),
        )
    }

    fn in_batches(
        &self,
        inputs: &Array2<f64>,
        values: impl Fn(ArrayView2<f64>) -> Array2<f64> + Sync,
    ) -> Array2<f64> {
        let (width, points) = self.grids.points();
        let (size, mut outputs) =
            ((BATCH / width.max(points)).max(16), Array2::zeros((inputs.nrows(), points)));
        let batches = outputs
            .axis_chunks_iter_mut(Axis(0), size)
            .into_par_iter()
            .zip(inputs.axis_chunks_iter(Axis(0), size));
        batches.for_each(|(mut outputs, inputs)| outputs.assign(&values(inputs)));
        outputs
    }
}

/// The functions as rows. An array of the shape of one function is one function.
fn rows<D: Dimension>(functions: &ArrayRef<f64, D>, shape: &[usize], what: &str) -> Result<Array2<f64>> {
    let (rows, found) = flatten(functions, what)?;
    let points: usize = shape.iter().product();
    let rows = match (found == shape, functions.shape() == shape || functions.shape() == [points, 1]) {
        (true, _) => rows,
        (false, true) => rows.into_shape_with_order((1, points)).expect("as many values"),
        _ => {
            return Err(Error::Data(format!(
                "the {what} have the shape {:?}, but the model takes functions of the shape {shape:?}",
                functions.shape()
            )));
        }
    };
    match rows.rows().into_iter().position(|row| row.iter().all(|value| value.is_nan())) {
        Some(row) => Err(Error::Data(format!("function {} of the {what} has no values; remove it", row + 1))),
        None => Ok(rows),
    }
}

fn shaped(rows: Array2<f64>, shape: &[usize]) -> Result<ArrayD<f64>> {
    ensure!(
        rows.iter().all(|value| value.is_finite()),
        "the result overflows; check that these functions are in the units of the training data"
    );
    let full = [&[rows.nrows()], shape].concat();
    Ok(crate::numerics::linalg::standard(rows).into_shape_with_order(full).expect("as many values"))
}
