//! Orthonormal transforms of functions sampled on a regular grid of one or more dimensions.

use ndarray::{Array2, ArrayView2, ArrayViewMutD, Axis};
use num_complex::Complex64;
use rayon::prelude::*;
use std::f64::consts::SQRT_2;
use std::sync::Arc;

/// An orthonormal basis of the functions on a grid. Points are taken as midpoints of equal cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transform {
    /// The point values themselves.
    Identity,
    /// sin(jπz) for j = 1, 2, … (DST-II).
    Sine,
    /// cos(jπz) for j = 0, 1, … (DCT-II).
    Cosine,
    /// cos(2πk·z) + sin(2πk·z), the real form of the Fourier basis. A convolution with gain g(k) multiplies
    /// c(k) + i c(−k) by g(k).
    Hartley,
}

impl Transform {
    /// The coefficients of each row, a function of the given `shape` flattened in row-major order.
    ///
    /// # Panics
    /// If the rows do not have that many points.
    pub fn forward(self, functions: ArrayView2<f64>, shape: &[usize]) -> Array2<f64> {
        self.planned(shape).apply(functions, Step::Forward)
    }

    /// The functions with these coefficients.
    pub fn inverse(self, coefficients: ArrayView2<f64>, shape: &[usize]) -> Array2<f64> {
        self.planned(shape).apply(coefficients, Step::Inverse)
    }

    pub(crate) fn planned(self, shape: &[usize]) -> Planned {
        let (mut fourier, mut half) = (rustfft::FftPlanner::new(), rustdct::DctPlanner::new());
        let lengths = |wanted: bool| shape.iter().copied().filter(move |_| wanted);
        Planned {
            fourier: lengths(self == Self::Hartley).map(|n| fourier.plan_fft_forward(n)).collect(),
            half: lengths(matches!(self, Self::Sine | Self::Cosine)).map(|n| half.plan_dct2(n)).collect(),
            transform: self,
            shape: shape.into(),
        }
    }

    /// One axis of a sine or cosine transform.
    fn half_wave(
        self,
        plan: &dyn rustdct::TransformType2And3<f64>,
        lane: &mut [f64],
        scratch: &mut [f64],
        step: Step,
    ) {
        let (n, sine) = (lane.len(), self == Self::Sine);
        // This mode has a constant modulus, and so another norm than the rest.
        let flat = if sine { n - 1 } else { 0 };
        let mut scale = (2.0 / n as f64).sqrt();
        match step {
            Step::Forward => {
                if sine {
                    plan.process_dst2_with_scratch(lane, scratch)
                } else {
                    plan.process_dct2_with_scratch(lane, scratch)
                }
                lane[flat] /= SQRT_2;
            }
            Step::Inverse => {
                lane[flat] *= SQRT_2;
                if sine {
                    plan.process_dst3_with_scratch(lane, scratch)
                } else {
                    plan.process_dct3_with_scratch(lane, scratch)
                }
            }
            // 2 cos²θ = 1 + cos 2θ and 2 sin²θ = 1 − cos 2θ; on the grid, frequency 2n − m is minus frequency m.
            Step::Variances => {
                let mut doubled = vec![0.0; n + 1];
                doubled[0] = 2.0 * lane.iter().sum::<f64>();
                for (mode, variance) in lane.iter().enumerate().filter(|(mode, _)| *mode != flat) {
                    let (m, term) = if sine { (2 * mode + 2, -variance) } else { (2 * mode, *variance) };
                    if m <= n { doubled[m] += term } else { doubled[2 * n - m] -= term }
                }
                lane.copy_from_slice(&doubled[..n]);
                plan.process_dct3_with_scratch(lane, scratch);
                scale = 1.0 / n as f64;
            }
        }
        lane.iter_mut().for_each(|value| *value *= scale);
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Step {
    Forward,
    Inverse,
    /// To the pointwise variances of functions whose coefficients are independent with these variances.
    /// For [`Transform::Hartley`], k and −k are taken to have equal variances.
    Variances,
}

/// A transform for one shape, with the tables for each axis.
#[derive(Clone)]
pub(crate) struct Planned {
    transform: Transform,
    shape: Vec<usize>,
    fourier: Vec<Arc<dyn rustfft::Fft<f64>>>,
    half: Vec<Arc<dyn rustdct::TransformType2And3<f64>>>,
}

impl std::fmt::Debug for Planned {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:?} on {:?}", self.transform, self.shape)
    }
}

impl Planned {
    pub fn apply(&self, rows: ArrayView2<f64>, step: Step) -> Array2<f64> {
        super::checkpoint();
        let (shape, points) = (&self.shape, self.shape.iter().product::<usize>());
        assert_eq!(rows.ncols(), points, "the rows do not have the stated shape");
        let mut result = rows.as_standard_layout().into_owned();
        let values = result.as_slice_mut().expect("standard layout");
        let batch = points * (1 + 16384 / points);
        match (self.transform, step) {
            (Transform::Identity, _) => {}
            (Transform::Hartley, Step::Variances) => values.chunks_mut(points).for_each(|row| {
                let mean = row.iter().sum::<f64>() / points as f64;
                row.fill(mean);
            }),
            (Transform::Hartley, _) => values.par_chunks_mut(batch).for_each(|rows| {
                let mut spectra: Vec<Complex64> = rows.iter().map(Complex64::from).collect();
                for (axis, plan) in self.fourier.iter().enumerate() {
                    let mut scratch = vec![Complex64::ZERO; plan.get_inplace_scratch_len()];
                    along(&mut spectra, shape, axis, |lane| plan.process_with_scratch(lane, &mut scratch));
                }
                let scale = (points as f64).sqrt().recip();
                rows.iter_mut().zip(spectra).for_each(|(value, c)| *value = (c.re - c.im) * scale);
            }),
            (Transform::Sine | Transform::Cosine, _) => values.par_chunks_mut(batch).for_each(|rows| {
                for (axis, plan) in self.half.iter().enumerate() {
                    let mut scratch = vec![0.0; plan.get_scratch_len()];
                    along(rows, shape, axis, |lane| {
                        self.transform.half_wave(&**plan, lane, &mut scratch, step)
                    });
                }
            }),
        }
        result
    }
}

/// Applies `action` to every line along `axis` of each of the functions in `values`.
fn along<T: Copy + Default>(
    values: &mut [T],
    shape: &[usize],
    axis: usize,
    mut action: impl FnMut(&mut [T]),
) {
    if axis + 1 == shape.len() {
        return values.chunks_mut(shape[axis]).for_each(action);
    }
    let stacked = [&[values.len() / shape.iter().product::<usize>()], shape].concat();
    let mut functions = ArrayViewMutD::from_shape(stacked, values).expect("whole functions");
    let mut line = vec![T::default(); shape[axis]];
    for mut lane in functions.lanes_mut(Axis(axis + 1)) {
        line.iter_mut().zip(&lane).for_each(|(to, from)| *to = *from);
        action(&mut line);
        lane.iter_mut().zip(&line).for_each(|(to, from)| *to = *from);
    }
}

/// The frequency of each coefficient along up to three axes: signed cycles for the Hartley basis,
/// half cycles for sines and cosines, and the point's index for the identity.
pub(crate) fn frequencies(transform: Transform, shape: &[usize]) -> Vec<[i64; 3]> {
    let of = |mut flat: usize| {
        let mut frequency = [0; 3];
        for (axis, &n) in shape.iter().enumerate().rev() {
            let index = flat % n;
            flat /= n;
            frequency[axis] = match transform {
                Transform::Hartley if 2 * index > n => index as i64 - n as i64,
                Transform::Sine => index as i64 + 1,
                _ => index as i64,
            };
        }
        frequency
    };
    (0..shape.iter().product()).map(of).collect()
}

/// Where the coefficient of a frequency is, if the grid resolves it.
pub(crate) fn position(transform: Transform, shape: &[usize], frequency: [i64; 3]) -> Option<usize> {
    shape.iter().zip(frequency).try_fold(0, |flat, (&n, k)| {
        let index = match transform {
            Transform::Hartley if 2 * k.unsigned_abs() as usize > n => return None,
            Transform::Hartley => k.rem_euclid(n as i64),
            Transform::Sine => k - 1,
            _ => k,
        };
        (0..n as i64).contains(&index).then_some(flat * n + index as usize)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::{normals, stream};

    #[test]
    fn transforms_are_orthonormal_and_carry_variances() {
        for transform in [Transform::Identity, Transform::Sine, Transform::Cosine, Transform::Hartley] {
            for shape in [&[1][..], &[7], &[8], &[3, 4], &[2, 3, 5]] {
                let identity = Array2::eye(shape.iter().product());
                let basis = transform.inverse(identity.view(), shape);
                assert!((basis.dot(&basis.t()) - &identity).iter().all(|e| e.abs() < 1e-13));
                assert!((transform.forward(basis.view(), shape) - &identity).iter().all(|e| e.abs() < 1e-13));

                let mut variances = normals((1, basis.nrows()), &mut stream(1)).pow2();
                for (mode, k) in frequencies(transform, shape).into_iter().enumerate() {
                    assert_eq!(position(transform, shape, k), Some(mode));
                    if transform == Transform::Hartley {
                        variances[[0, mode]] =
                            variances[[0, position(transform, shape, k.map(|k| -k)).unwrap()]];
                    }
                }
                let difference = transform.planned(shape).apply(variances.view(), Step::Variances)
                    - variances.dot(&basis.pow2());
                assert!(difference.iter().all(|e| e.abs() < 1e-13), "{transform:?} {shape:?}");
            }
        }
    }
}
