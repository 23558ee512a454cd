//! The sums of products of a run's columns, whitened, in a time that is linear in their number.
//!
//! Two columns follow z_t = p z_{t−1} + u_t and w_t = q w_{t−1} + v_t, before and after whitening. So over the steps
//! from a + 1 to b,
//!
//! ```text
//! (1 − p q) Σ z w = Σ z v + Σ u w − Σ u v + p q (z_a w_a − z_b w_b),
//! ```
//!
//! which needs only each column's products with the inputs. Steps at or beside a gap are multiplied out.

use super::waves::Waves;
use crate::fit::noise::colour::{Colour, Given};
use crate::numerics::linalg::add_product;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use num_complex::Complex64;
use std::ops::Range;

/// The two ends of a shorter stretch cost as much as multiplying it out.
const SHORTEST: usize = 4;

/// The sums, over the steps at which the `output` is not NaN, for the columns of each input, a constant, and the output.
pub(super) fn moments(waves: &Waves, inputs: &[&[f64]], output: &[f64], colour: &Colour) -> Array2<f64> {
    let (order, width) = (colour.order(), inputs.len() * waves.width());
    let (rows, stretches) = partition(output, colour);
    let (plain, adjoint) = signals(inputs, output, colour.filter(order), &stretches);

    let (mut gram, mut ends) = (Products::new(width + 2), Products::new(width + 2));
    let (mut cross, mut last) = (Array2::zeros((inputs.len() + 2, width)), Array1::zeros(width + 2));
    let mut rows = rows.into_iter().peekable();
    waves.filter(inputs, order, |first, columns| {
        let end = first + columns.nrows() - order;
        if !stretches.is_empty() {
            add_product(cross.view_mut(), adjoint.slice(s![.., first..end]), columns.slice(s![order.., ..]));
        }
        while let Some((step, given, role)) = rows.next_if(|row| row.0 < end) {
            let add = |sum: &mut Array1<f64>, factor: f64, step: usize| {
                sum.slice_mut(s![..width]).scaled_add(factor, &columns.row(step + order - first));
                sum[width] += factor;
                sum[width + 1] += factor * output[step];
            };
            let mut row = Array1::zeros(width + 2);
            match given {
                Given::Neighbours(count) => {
                    colour
                        .filter(count)
                        .iter()
                        .enumerate()
                        .for_each(|(back, &factor)| add(&mut row, factor, step - back));
                }
                Given::Earlier(correlation) => {
                    let [own, earlier] = Given::bridge(correlation);
                    add(&mut row, own, step);
                    row.scaled_add(earlier, &last);
                }
            }
            last.fill(0.0);
            add(&mut last, 1.0, step);
            if role != Role::Closes {
                gram.add(row.view(), 1.0);
            }
            if role != Role::Alone {
                ends.add(row.view(), if role == Role::Opens { 1.0 } else { -1.0 });
            }
        }
    });
    let mut gram = gram.sum();
    if !stretches.is_empty() {
        add_stretches(&mut gram, waves, &cross, &plain, &ends.sum());
    }
    gram
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Alone,
    /// It is the step a of a stretch, or the step b.
    Opens,
    Closes,
}

/// A step whose row is needed.
type Row = (usize, Given, Role);

/// The steps whose rows are needed, in order, and the stretches from a + 1 to b.
fn partition(output: &[f64], colour: &Colour) -> (Vec<Row>, Vec<Range<usize>>) {
    let (full, mut rows, mut stretches) = (Given::Neighbours(colour.order()), Vec::new(), Vec::new());
    let mut steps = colour.steps(output).peekable();
    while let Some((first, given)) = steps.next() {
        let mut last = first;
        while given == full && steps.next_if(|&next| next == (last + 1, full)).is_some() {
            last += 1;
        }
        if last - first < SHORTEST {
            rows.extend((first..=last).map(|step| (step, given, Role::Alone)));
        } else {
            rows.extend([(first, full, Role::Opens), (last, full, Role::Closes)]);
            stretches.push(first + 1..last + 1);
        }
    }
    (rows, stretches)
}

/// The sums of products of the inputs, the constant and the output, whitened, over the `stretches`. And each of those
/// sent back through the `filter`: its product with a plain column is then theirs with the whitened one.
fn signals(
    inputs: &[&[f64]],
    output: &[f64],
    filter: &[f64],
    stretches: &[Range<usize>],
) -> (Array2<f64>, Array2<f64>) {
    let (ones, count) = (vec![1.0; output.len()], inputs.len() + 2);
    let (mut plain, mut adjoint) = (Array2::zeros((count, count)), Array2::zeros((count, output.len())));
    // Pieces of this length stay in the cache.
    let pieces = stretches
        .iter()
        .flat_map(|own| own.clone().step_by(1024).map(|first| first..own.end.min(first + 1024)));
    for piece in pieces {
        let mut whitened = Array2::zeros((count, piece.len()));
        let signals = inputs.iter().copied().chain([&ones[..], output]);
        for ((signal, mut own), mut adjoint) in signals.zip(whitened.rows_mut()).zip(adjoint.rows_mut()) {
            let taps = filter
                .iter()
                .enumerate()
                .map(|(back, &factor)| (factor, piece.start - back..piece.end - back));
            taps.clone()
                .for_each(|(factor, steps)| own.scaled_add(factor, &ArrayView1::from(&signal[steps])));
            taps.for_each(|(factor, steps)| adjoint.slice_mut(s![steps]).scaled_add(factor, &own));
        }
        add_product(plain.view_mut(), whitened.view(), whitened.t());
    }
    (plain, adjoint)
}

/// Adds the formula above to the `gram`. `cross` has a row for each plain signal.
fn add_stretches(
    gram: &mut Array2<f64>,
    waves: &Waves,
    cross: &Array2<f64>,
    plain: &Array2<f64>,
    ends: &Array2<f64>,
) {
    let (inputs, width) = (cross.nrows() - 2, cross.ncols());
    let of_input = |input: usize| {
        let first = input * waves.width();
        let columns =
            move |place: usize| (first + place, waves.imaginary_column(place).map(|column| first + column));
        waves.poles().enumerate().map(move |(place, pole)| (input, pole, columns(place)))
    };
    let all = Vec::from_iter((0..inputs).flat_map(of_input));
    let complex = |of: &Array2<f64>, row: usize, (x, y): (usize, Option<usize>)| {
        Complex64::new(of[[row, x]], y.map_or(0.0, |y| of[[row, y]]))
    };
    for (at, &(u, p, z)) in all.iter().enumerate() {
        for &(v, q, w) in &all[at..] {
            let (of_real, of_imaginary) =
                (complex(ends, z.0, w), z.1.map_or(Complex64::ZERO, |y| complex(ends, y, w)));
            let (forced, other) = (complex(cross, v, z) - plain[[u, v]], complex(cross, u, w));
            // Σ z w and Σ z w̄ hold the four products of their parts.
            let like = (forced + other + p * q * (of_real + Complex64::I * of_imaginary)) / (1.0 - p * q);
            let at_ends = of_real.conj() + Complex64::I * of_imaginary.conj();
            let unlike = (forced + other.conj() + p * q.conj() * at_ends) / (1.0 - p * q.conj());
            let (sum, difference) = ((like + unlike) / 2.0, (like - unlike) / 2.0);
            let parts = [
                (Some(z.0), Some(w.0), sum.re),
                (z.1, Some(w.0), sum.im),
                (Some(z.0), w.1, difference.im),
                (z.1, w.1, -difference.re),
            ];
            for (row, column, value) in parts {
                let Some((row, column)) = row.zip(column) else { continue };
                gram[[row, column]] += value;
                if z != w {
                    gram[[column, row]] += value;
                }
            }
        }
    }
    let sides = cross.slice(s![inputs.., ..]);
    gram.slice_mut(s![width.., ..width]).scaled_add(1.0, &sides);
    gram.slice_mut(s![..width, width..]).scaled_add(1.0, &sides.t());
    gram.slice_mut(s![width.., width..]).scaled_add(1.0, &plain.slice(s![inputs.., inputs..]));
}

/// A sum of outer products of rows with themselves, which are gathered to be multiplied as matrices.
struct Products {
    sum: Array2<f64>,
    rows: Vec<f64>,
    signs: Vec<f64>,
}

impl Products {
    fn new(width: usize) -> Self {
        Self { sum: Array2::zeros((width, width)), rows: Vec::new(), signs: Vec::new() }
    }

    fn add(&mut self, row: ArrayView1<f64>, sign: f64) {
        self.rows.extend(row);
        self.signs.push(sign);
        if self.signs.len() == 256 {
            self.multiply();
        }
    }

    fn multiply(&mut self) {
        let rows =
            ArrayView2::from_shape((self.signs.len(), self.sum.ncols()), &self.rows).expect("whole rows");
        let signed = &rows * &ArrayView1::from(&self.signs).insert_axis(Axis(1));
        add_product(self.sum.view_mut(), signed.t(), rows);
        self.rows.clear();
        self.signs.clear();
    }

    fn sum(mut self) -> Array2<f64> {
        self.multiply();
        self.sum
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::linalg::product;
    use crate::numerics::{normals, stream};

    #[test]
    fn the_sums_are_those_of_the_whitened_columns() {
        let (steps, rng) = (1500, &mut stream(1));
        let inputs = [(); 2].map(|()| normals(steps, rng).to_vec());
        let mut output = normals(steps, rng).to_vec();
        (2..steps).for_each(|at| output[at] += 1.5 * output[at - 1] - 0.6 * output[at - 2]);
        // A long stretch, a long gap, short stretches, and single values.
        (0..steps)
            .filter(|at| (1100..1200).contains(at) || *at > 1200 && at % 11 == 0 || *at > 1400 && at % 2 == 0)
            .for_each(|at| output[at] = f64::NAN);
        let poles = [(0.0, 0.0), (0.9999, 0.0), (0.7, 0.7), (-0.3, 0.1)];
        let (waves, runs) = (Waves::new(poles.map(|(re, im)| Complex64::new(re, im))), [0..steps; 1]);
        let coloured = Colour::new(&output, &runs);
        assert!(
            coloured.order() > 1 && coloured.steps(&output).any(|step| matches!(step.1, Given::Earlier(_)))
        );

        for colour in [Colour::default(), coloured] {
            let filtered = |input: &[f64], column: usize| {
                let states = input.iter().scan(Complex64::ZERO, |z, u| {
                    *z = waves.pole(column) * *z + u;
                    Some(*z)
                });
                Vec::from_iter(states.map(|z| if column < poles.len() { z.re } else { z.im }))
            };
            let columns =
                inputs.iter().flat_map(|input| (0..waves.width()).map(|column| filtered(input, column)));
            let whitened = columns.chain([vec![1.0; steps], output.clone()]).flat_map(|column| {
                let measured =
                    Vec::from_iter(column.iter().zip(&output).map(|(value, output)| value + 0.0 * output));
                colour.whiten(&measured, &runs).values
            });
            let plain =
                Array1::from_iter(whitened).into_shape_with_order((2 * waves.width() + 2, steps)).unwrap();
            let (plain, fast) = (
                product(plain.view(), plain.t()),
                moments(&waves, &[&inputs[0], &inputs[1]], &output, &colour),
            );
            for ((k, l), plain_sum) in plain.indexed_iter() {
                assert!(
                    (fast[[k, l]] - plain_sum).abs() < 1e-9 * (plain[[k, k]] * plain[[l, l]]).sqrt(),
                    "{k}, {l}"
                );
            }
        }
    }
}
