//! The operator as a result: y(t) = a(t) + Σ ∫ β(t, s) x(s) ds, summed over the inputs.

use super::{Layout, Model};
use crate::error::ensure;
use crate::limits::check_memory;
use crate::numerics::linalg::joined;
use crate::{Error, Result};
use ndarray::{Array1, Array2, Axis, s};
use rayon::prelude::*;
use std::ops::Range;

/// The response to this many input points is worked out at a time.
const BATCH: usize = 512;

/// β for one input, in the data's units. The integral is the sum with the input's [weights](Layout::weights).
///
/// For a covariate, β is the change in the output for each of its units. For a factor it is the difference of each
/// level from the first.
#[derive(Debug, Clone)]
pub struct Kernel {
    /// The input, whose points are the columns.
    pub input: Layout,
    /// The output, whose points are the rows.
    pub output: Layout,
    /// The posterior mean.
    pub values: Array2<f64>,
    /// Its standard errors. Where the inputs never varied, they are the prior's.
    pub sd: Array2<f64>,
}

/// a: the prediction where every input is zero, and every factor at its first level.
#[derive(Debug, Clone, PartialEq)]
pub struct Intercept {
    /// The posterior mean at each output point.
    pub values: Array1<f64>,
    /// Its standard errors.
    pub sd: Array1<f64>,
}

impl Model {
    /// The kernel from the input of this name.
    pub fn kernel_of(&self, name: &str) -> Result<Kernel> {
        let at = self.inputs.iter().position(|layout| layout.name == name).ok_or_else(|| {
            Error::Data(format!("the model has no input `{name}`; it has {}", self.input_names()))
        })?;
        let input = self.inputs[at].clone();
        check_memory("this kernel", 48.0 * input.points() as f64 * self.output.points() as f64)?;
        let parts: Vec<_> = Vec::from_iter((0..input.points()).map(|point| point..point + 1))
            .par_chunks(BATCH)
            .map(|some| self.kernel_at(at, some))
            .collect();
        let [values, sd] = [0, 1].map(|at| joined(parts.iter().map(|part| part[at].view()), 1));
        ensure!((values.sum() + sd.sum()).is_finite(), "the kernel overflows in these units");
        Ok(Kernel { input, output: self.output.clone(), values, sd })
    }

    /// The intercept.
    pub fn intercept(&self) -> Intercept {
        let origin = |layout: &Layout| {
            let is_factor = layout.levels().is_some();
            (0..layout.points()).map(move |point| f64::from(is_factor && point == 0))
        };
        let origin = Array1::from_iter(self.inputs.iter().flat_map(origin)).insert_axis(Axis(0));
        let variances = self.blend.variances(|member| member.variances(&origin));
        Intercept {
            values: self.blend.predict(&origin).remove_axis(Axis(0)),
            sd: self.noise.scatter.deviations(variances).remove_axis(Axis(0)),
        }
    }

    /// The operator's matrix at the given input points, counted from 0 through all channels: column i is the response to
    /// a unit change at `points[i]`. That is β times the point's weight.
    ///
    /// # Panics
    /// If there is no such point.
    pub fn kernel(&self, points: &[usize]) -> Array2<f64> {
        let mut impulses = Array2::zeros((points.len(), self.inputs.iter().map(Layout::points).sum()));
        points.iter().enumerate().for_each(|(row, &point)| impulses[[row, point]] = 1.0);
        self.blend.respond(&impulses).reversed_axes()
    }

    /// The mean of β over each of some `stretches` of the points of one `input`, and its standard errors.
    pub(crate) fn kernel_at(&self, input: usize, stretches: &[Range<usize>]) -> [Array2<f64>; 2] {
        let [first, width] =
            [&self.inputs[..input], &self.inputs].map(|all| all.iter().map(Layout::points).sum());
        let (layout, mut changes) = (&self.inputs[input], Array2::zeros((stretches.len(), width)));
        let weights = layout.weights();
        for (mut change, points) in changes.rows_mut().into_iter().zip(stretches) {
            change
                .slice_mut(s![first + points.start..first + points.end])
                .fill(1.0 / weights.slice(s![points.clone()]).sum());
            change[first] -= f64::from(layout.levels().is_some());
        }
        let variances = self.blend.variances(|member| member.response_variances(&changes));
        [self.blend.respond(&changes), self.noise.scatter.deviations(variances)].map(Array2::reversed_axes)
    }
}
