//! The recording's own poles: from an autoregression, and then moved to where they simulate or predict best.

use super::fit::Residuals;
use super::problem::Problem;
use super::waves::Waves;
use crate::Result;
use crate::fit::noise::colour::Colour;
use crate::matrix::Row;
use crate::numerics::linalg::{add_product, eigenvalues};
use ndarray::{Array1, Array2, ArrayView1, s};
use num_complex::Complex64;

const ORDERS: [usize; 6] = [1, 2, 4, 8, 16, 32];
/// Poles mostly settle within three moves. Those that have not after this many are wandering in the noise.
const MOVES: usize = 6;
/// A response slower than [`Problem::memory`] is believed only if it leaves less than this share of the residual
/// variance. A drift that merely goes with an input gains less.
const SLOW_GAIN: f64 = 0.6;
/// Least squares is a prior under which each column may have this many times the noise's energy.
const VAGUE: f64 = 1e11;

/// The poles of the best autoregression, those of least simulation error, and those of least prediction error.
/// `guess` stands in for the output where that was not measured.
pub(super) fn search(problem: &Problem, guess: &[f64]) -> Result<[Waves; 3]> {
    let (completed, slowest) = (complete(problem, guess), 1.0 / problem.memory);
    let models = autoregressions(problem, &completed)?;
    let with_limit = |slowest: f64| {
        let search = Search { problem, slowest };
        let starts = Vec::from_iter(models.iter().map(|(_, roots)| search.stable(roots)));
        let moved = Vec::from_iter(starts.iter().filter_map(|start| {
            let white = search.refine(start, completed.clone(), None)?;
            let coloured =
                search.refine(&white.waves, white.completed.clone(), Some(&white.residuals.colour))?;
            Some([white, coloured].map(|found| Found { completed: Vec::new(), ..found }))
        }));
        let best =
            |kind: usize| moved.iter().map(|own| &own[kind]).min_by(|a, b| a.surprise.total_cmp(&b.surprise));
        let start = (0..starts.len()).min_by(|&a, &b| models[a].0.total_cmp(&models[b].0))?;
        Some((
            best(0)?.residuals.variance,
            [starts[start].clone(), best(0)?.waves.clone(), best(1)?.waves.clone()],
        ))
    };
    let (variance, found) =
        with_limit(slowest).ok_or_else(|| crate::Error::Numerical("no poles could be found".into()))?;
    let is_held =
        found.iter().flat_map(Waves::poles).any(|pole| (pole.norm().ln() + slowest).abs() < 1e-6 * slowest);
    let free = is_held.then(|| with_limit(0.0)).flatten().filter(|free| free.0 < SLOW_GAIN * variance);
    Ok(free.map_or(found, |free| free.1))
}

fn complete(problem: &Problem, guess: &[f64]) -> Vec<f64> {
    problem.output.iter().zip(guess).map(|(&own, &guess)| if own.is_nan() { guess } else { own }).collect()
}

fn least_squares(gram: &Array2<f64>, cross: ArrayView1<f64>, total: f64, columns: &[usize]) -> Result<Row> {
    let prior =
        columns.iter().map(|&k| if gram[[k, k]] > 1e-12 { VAGUE / gram[[k, k]] } else { 0.0 }).collect();
    Row::from_products(gram, cross, total, columns, prior, 1.0)
}

/// For each order that the data allow: Akaike's criterion and the roots of the model that predicts the output from so
/// many steps of itself and of the inputs.
fn autoregressions(problem: &Problem, completed: &[f64]) -> Result<Vec<(f64, Vec<Complex64>)>> {
    let signals = problem.drives.len() + 1;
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

struct Search<'a> {
    problem: &'a Problem,
    /// The least damping of a pole that does not oscillate faster than that.
    slowest: f64,
}

struct Found {
    waves: Waves,
    /// Schwarz's criterion.
    surprise: f64,
    residuals: Residuals,
    completed: Vec<f64>,
}

impl Search<'_> {
    /// Roots outside the unit circle are reflected into it. The longest run cannot tell a resonance that lasts twice as
    /// long from an endless one, nor a pole that loses a hundredth in it from an integrator.
    fn stable(&self, roots: &[Complex64]) -> Waves {
        Waves::new(roots.iter().filter(|root| root.im >= 0.0).map(|root| {
            let least = if root.im == 0.0 { 0.01 } else { 0.5 } / self.problem.longest();
            let least = if root.arg().abs() < self.slowest { least.max(self.slowest) } else { least };
            if root.norm() > 0.0 {
                root / root.norm() * (-root.norm().ln().abs().max(least)).exp()
            } else {
                *root
            }
        }))
    }

    /// The best poles along the iteration of Steiglitz and McBride, in the form of vector fitting. The output is
    /// regressed on the inputs and on its own past, both filtered by the waves, and the roots of that model are the next
    /// poles. With a `colour`, all is whitened by that of the last residuals.
    fn refine(&self, start: &Waves, mut completed: Vec<f64>, colour: Option<&Colour>) -> Option<Found> {
        let (problem, inputs) = (self.problem, self.problem.drives.len());
        let (mut poles, mut whitening) = (start.clone(), colour.cloned().unwrap_or_default());
        let (mut best, mut last): (Option<Found>, _) = (None, f64::INFINITY);
        let mut step = || {
            let waves = Waves::new(poles.poles().chain([Complex64::ZERO]));
            let past =
                Vec::from_iter(problem.runs.iter().fold(vec![0.0; completed.len()], |mut past, run| {
                    run.clone().skip(1).for_each(|step| past[step] = completed[step - 1]);
                    past
                }));
            let ratios = Array1::from_shape_fn(waves.width(), |column| {
                0.1 * VAGUE * (1.0 - waves.pole(column).norm())
            });
            let sums = problem.sums(&waves, Some(&past), &whitening).marginal(&ratios).ok()?;
            let solve = |columns: &[usize]| {
                Some(least_squares(&sums.gram, sums.cross.view(), sums.total, columns).ok()?.mean().to_vec())
            };

            let driven = Vec::from_iter(0..inputs * waves.width());
            let weights = solve(&driven)?;
            let simulation = problem.simulate(&waves, &weights, &sums.states(&weights, problem.runs.len()));
            let (residuals, level) = problem.residuals(&simulation);
            let residuals = Residuals::new(problem, &residuals);
            let surprise =
                residuals.surprise + 0.5 * (poles.width() * (inputs + 2)) as f64 * problem.count.ln();
            completed = complete(problem, &Vec::from_iter(simulation.iter().map(|value| value + level)));
            if colour.is_some() {
                whitening = residuals.colour.clone();
            }
            if best.as_ref().map_or(f64::INFINITY, |best| best.surprise) > surprise {
                best =
                    Some(Found { waves: poles.clone(), surprise, residuals, completed: completed.clone() });
            }
            if (std::mem::replace(&mut last, surprise) - surprise).abs() < 1.0 {
                return None;
            }

            let own = (0..waves.width()).filter(|&column| waves.place(column) < poles.poles().len());
            let feedback = solve(&Vec::from_iter(
                driven.iter().copied().chain(own.map(|column| driven.len() + column)),
            ))?;
            let (mut matrix, entries) = poles.recursion();
            let feedback = ArrayView1::from(&feedback[driven.len()..]);
            matrix
                .rows_mut()
                .into_iter()
                .zip(entries)
                .for_each(|(mut row, entry)| row.scaled_add(entry, &feedback));
            poles = self.stable(&eigenvalues(matrix.view()).ok()?);
            Some(())
        };
        (0..=MOVES).try_for_each(|_| step());
        best
    }
}
