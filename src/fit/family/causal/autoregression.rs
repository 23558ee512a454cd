//! Models that predict the output from its own past and from the inputs. Their roots are a first guess at the poles.

use super::problem::Problem;
use crate::Result;
use crate::matrix::Row;
use crate::numerics::linalg::{add_product, eigenvalues};
use ndarray::{Array2, ArrayView1, s};
use num_complex::Complex64;

const ORDERS: [usize; 6] = [1, 2, 4, 8, 16, 32];
/// Least squares is a prior under which each column may have this many times the noise's energy.
pub(super) const VAGUE: f64 = 1e11;

pub(super) fn least_squares(
    gram: &Array2<f64>,
    cross: ArrayView1<f64>,
    total: f64,
    columns: &[usize],
) -> Result<Row> {
    let prior =
        columns.iter().map(|&k| if gram[[k, k]] > 1e-12 { VAGUE / gram[[k, k]] } else { 0.0 }).collect();
    Row::from_products(gram, cross, total, columns, prior, 1.0)
}

/// For each order that the data allow: Akaike's criterion and the roots of the model that predicts the output from so
/// many steps of itself and of the inputs.
pub(super) fn autoregressions(problem: &Problem, completed: &[f64]) -> Result<Vec<(f64, Vec<Complex64>)>> {
    let signals = problem.drives.len() + 1;
    // Each parameter needs five values, and the longest run four times the order.
    let is_allowed = |&order: &usize| {
        let parameters = order * signals;
        order == 1
            || parameters <= super::COLUMNS
                && 5 * parameters < problem.count as usize
                && 4 * order < problem.longest() as usize
    };
    let orders = Vec::from_iter(ORDERS.into_iter().filter(is_allowed));
    let (lags, width) = (orders[orders.len() - 1], (orders[orders.len() - 1] + 1) * signals + 1);
    let steps = problem
        .runs
        .iter()
        .flat_map(|run| run.clone().skip(lags))
        .filter(|&step| !problem.output[step].is_nan());
    // A row is a constant, and then the output and the inputs at each lag from zero.
    let (steps, mut gram) = (Vec::from_iter(steps), Array2::zeros((width, width)));
    let all = Vec::from_iter([completed].into_iter().chain(problem.drives.iter().map(Vec::as_slice)));
    for steps in steps.chunks(256) {
        let mut rows = Array2::ones((width, steps.len()));
        for (at, mut row) in rows.rows_mut().into_iter().skip(1).enumerate() {
            let (signal, lag) = (all[at % signals], at / signals);
            row.iter_mut().zip(steps).for_each(|(value, step)| *value = signal[step - lag]);
        }
        add_product(gram.view_mut(), rows.view(), rows.t());
    }
    let of_order = |order: usize| {
        let columns = Vec::from_iter((0..=(order + 1) * signals).filter(|&column| column != 1));
        let row = least_squares(&gram, gram.row(1), gram[[1, 1]], &columns)?;
        let mut companion =
            Array2::from_shape_fn((order, order), |(row, column)| f64::from(row == column + 1));
        companion.row_mut(0).assign(&row.mean().slice(s![signals..;signals]));
        let penalty = 2.0 * columns.len() as f64 / steps.len().saturating_sub(columns.len()).max(1) as f64;
        Ok((row.misfit.ln() + penalty, eigenvalues(companion.view())?))
    };
    orders.into_iter().map(of_order).collect()
}
