//! Darcy's equation −∇·(a ∇u) = f in the unit square or cube, with u = 0 on the boundary.

use crate::error::ensure;
use crate::numerics::linalg::Factor;
use crate::numerics::{Stream, normals};
use crate::{Result, limits};
use ndarray::{Array2, ArrayD, ArrayRef, Axis, Dimension};
use std::f64::consts::{PI, SQRT_2};

/// A forcing has this many sines along each axis, on any grid.
const SINES: usize = 24;

/// The flow through a rock whose permeability is ln a = `contrast` · (cos 3x · sin(4y + 1) + x). It takes the forcing f to
/// the pressure u.
///
/// ```
/// use oplearn::model::Darcy;
///
/// let forcings = Darcy::forcings(20, &[16, 16], &mut oplearn::stream(1))?;
/// let pressures = Darcy { contrast: 1.0 }.apply(&forcings)?;
/// assert_eq!(pressures.shape(), [20, 16, 16]);
/// # Ok::<(), oplearn::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Darcy {
    /// At 0 the rock is even, and the operator is diagonal in sines.
    pub contrast: f64,
}

impl Darcy {
    /// `count` random forcings at the middles of the cells of a grid. From one seed, every grid has the same functions.
    ///
    /// The variance of a wave of angular frequency ω is proportional to (ω² + 10²)⁻².
    pub fn forcings(count: usize, shape: &[usize], rng: &mut Stream) -> Result<ArrayD<f64>> {
        check(count, shape)?;
        let mut values = normals([vec![count], vec![SINES; shape.len()]].concat(), rng);
        for (at, value) in values.indexed_iter_mut() {
            *value *=
                30.0 / (100.0 + at.slice()[1..].iter().map(|&k| (PI * (k + 1) as f64).powi(2)).sum::<f64>());
        }
        for (axis, &length) in shape.iter().enumerate() {
            let sine = |(at, k): (usize, usize)| {
                SQRT_2 * (PI * (k + 1) as f64 * (at as f64 + 0.5) / length as f64).sin()
            };
            let (sines, mut next) = (Array2::from_shape_fn((length, SINES), sine), values.raw_dim());
            next[axis + 1] = length;
            let mut next = ArrayD::zeros(next);
            let lanes = next.lanes_mut(Axis(axis + 1)).into_iter().zip(values.lanes(Axis(axis + 1)));
            lanes.for_each(|(mut to, from)| to.assign(&sines.dot(&from)));
            values = next;
        }
        Ok(values)
    }

    /// The pressure for each forcing, by finite volumes. The first axis counts the functions.
    pub fn apply<D: Dimension>(&self, forcings: &ArrayRef<f64, D>) -> Result<ArrayD<f64>> {
        let (count, shape) = forcings.shape().split_first().unwrap_or((&0, &[]));
        check(*count, shape)?;
        let (points, mut entries) = (shape.iter().product(), Vec::new());
        for (cell, at) in ndarray::indices(shape).into_iter().enumerate() {
            for (axis, &length) in shape.iter().enumerate() {
                // The flow through the face that lies so many steps along this axis, for each unit of pressure.
                let conductance = |steps: f64| {
                    let place = |own: usize| {
                        (at[own] as f64 + 0.5 + steps * f64::from(own == axis)) / shape[own] as f64
                    };
                    let (y, x) = (place(shape.len() - 2), place(shape.len() - 1));
                    (self.contrast * ((3.0 * x).cos() * (4.0 * y + 1.0).sin() + x)).exp()
                        * (length * length) as f64
                };
                let (before, after) = (conductance(-0.5), conductance(0.5));
                // The boundary is only half a step away.
                let walls = before * f64::from(at[axis] == 0) + after * f64::from(at[axis] + 1 == length);
                entries.push((cell, cell, before + after + walls));
                entries.extend(
                    (at[axis] > 0)
                        .then(|| (cell - shape[axis + 1..].iter().product::<usize>(), cell, -before)),
                );
            }
        }
        let rows = forcings.to_shape((*count, points)).expect("as many values").into_owned();
        let pressures = Factor::new(points, entries.into_iter())?.solve(rows);
        Ok(pressures.into_shape_with_order(forcings.shape()).expect("as many values"))
    }
}

fn check(count: usize, shape: &[usize]) -> Result<()> {
    ensure!(
        count > 0 && (2..=3).contains(&shape.len()) && !shape.contains(&0),
        "Darcy's equation needs some images or volumes, not {count} of the shape {shape:?}"
    );
    // A sparse factor has a few hundred entries for each point.
    let points: f64 = shape.iter().map(|&length| length.max(SINES) as f64).product();
    limits::check_memory("this simulation", 8.0 * points * (3.0 * count as f64 + 500.0))
}
