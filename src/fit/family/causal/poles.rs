//! The recording's own poles: from an autoregression, and then moved to where they simulate or predict best.

use super::autoregression::{VAGUE, autoregressions, least_squares};
use super::fit::{Fitted, Residuals};
use super::member::Causal;
use super::problem::Problem;
use super::waves::Waves;
use crate::fit::noise::colour::Colour;
use crate::numerics::linalg::eigenvalues;
use crate::{Error, Result};
use ndarray::{Array1, ArrayView1};
use num_complex::Complex64;

/// Poles mostly settle within three moves. Those that have not after this many are wandering in the noise.
const MOVES: usize = 6;
/// A response slower than [`Problem::memory`] is believed only if it leaves less than this share of the residual
/// variance. A drift that merely goes with an input gains less.
const SLOW_GAIN: f64 = 0.6;

/// The poles of the best autoregression, those of least simulation error, and those of least prediction error. Their
/// number is chosen on an `excerpt`, which may be the `whole`. Where the output was not measured, the `guide` stands in.
pub(super) fn search([excerpt, whole]: [&Problem; 2], guide: &Fitted) -> Result<[Waves; 3]> {
    let Causal { waves, weights, states, level, .. } = &guide.member;
    let completed = complete(whole, whole.simulate(waves, &weights.to_vec(), states), *level);
    let opening = &completed[..excerpt.output.len()];
    let models = autoregressions(excerpt, opening)?;
    let with_limit = |slowest: f64| {
        let (search, mut best) = (Search { problem: excerpt, slowest }, None::<[Found; 2]>);
        for (_, roots) in &models {
            let bars =
                best.as_ref().map_or([f64::INFINITY; 2], |known| known.each_ref().map(|own| own.surprise));
            let Some(found) = search.refine_both(&search.stable(roots), opening, bars) else { continue };
            let Some(known) = &mut best else {
                best = Some(found);
                continue;
            };
            let Residuals { colour, variance, .. } = &known[1].residuals;
            // More poles have gained nothing, and no resonance is left in the residuals.
            let is_done = found[1].surprise > known[1].surprise
                && colour.order() <= 1
                && *variance < 1.1 * guide.residuals.variance;
            known
                .iter_mut()
                .zip(found)
                .filter(|(known, own)| own.surprise < known.surprise)
                .for_each(|(known, own)| *known = own);
            if is_done {
                break;
            }
        }
        let (search, [mut white, mut coloured]) = (Search { problem: whole, slowest }, best?);
        if opening.len() < completed.len() {
            white = search.refine(&white.waves, &completed, None, f64::INFINITY)?;
            coloured = search.refine(
                &coloured.waves,
                &completed,
                Some(&coloured.residuals.colour),
                f64::INFINITY,
            )?;
        }
        let (_, roots) = models.iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some((white.residuals.variance, [search.stable(roots), white.waves, coloured.waves]))
    };
    let slowest = 1.0 / whole.memory;
    let (variance, found) =
        with_limit(slowest).ok_or_else(|| Error::Numerical("no poles could be found".into()))?;
    let is_held =
        found.iter().flat_map(Waves::poles).any(|pole| (pole.norm().ln() + slowest).abs() < 1e-6 * slowest);
    let free = is_held.then(|| with_limit(0.0)).flatten().filter(|free| free.0 < SLOW_GAIN * variance);
    Ok(free.map_or(found, |free| free.1))
}

/// The output, and in its gaps a `simulation` about this `level`.
fn complete(problem: &Problem, mut simulation: Vec<f64>, level: f64) -> Vec<f64> {
    simulation
        .iter_mut()
        .zip(&problem.output)
        .for_each(|(own, &output)| *own = if output.is_nan() { *own + level } else { output });
    simulation
}

struct Search<'a> {
    problem: &'a Problem,
    /// The least damping of a pole that does not oscillate faster than that.
    slowest: f64,
}

#[derive(Clone)]
struct Found {
    waves: Waves,
    /// Schwarz's criterion.
    surprise: f64,
    residuals: Residuals,
    /// The output, completed by their simulation.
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

    /// The poles from a `start` under white noise, and from there under coloured noise.
    fn refine_both(&self, start: &Waves, completed: &[f64], bars: [f64; 2]) -> Option<[Found; 2]> {
        let white = self.refine(start, completed, None, bars[0])?;
        let coloured = self.refine(&white.waves, &white.completed, Some(&white.residuals.colour), bars[1])?;
        Some([white, coloured])
    }

    /// The best poles along some moves. With a `colour`, each is whitened by that of the last residuals. They
    /// stop where they have settled, or where twenty such moves would not bring their surprise down to the `bar`.
    fn refine(&self, start: &Waves, completed: &[f64], colour: Option<&Colour>, bar: f64) -> Option<Found> {
        let white = Colour::default();
        let (mut last, mut next) = self.step(start, completed, colour.unwrap_or(&white))?;
        let mut best = last.clone();
        for _ in 0..MOVES {
            let colour = colour.map_or(&white, |_| &last.residuals.colour);
            let Some((found, after)) = next.and_then(|poles| self.step(&poles, &last.completed, colour))
            else {
                break;
            };
            if found.surprise < best.surprise {
                best = found.clone();
            }
            if (found.surprise - last.surprise).abs() < f64::max(1.0, (found.surprise - bar) / 20.0) {
                break;
            }
            (last, next) = (found, after);
        }
        Some(best)
    }

    /// How well some `poles` do, and where they move: a step of Steiglitz and McBride, in the form of vector fitting. The
    /// output is regressed on the inputs and on its own past, both filtered by the waves, and that model's roots come next.
    fn step(&self, poles: &Waves, completed: &[f64], colour: &Colour) -> Option<(Found, Option<Waves>)> {
        let (problem, waves) = (self.problem, Waves::new(poles.poles().chain([Complex64::ZERO])));
        let mut past = [&[0.0], &completed[..completed.len() - 1]].concat();
        problem.runs.iter().for_each(|run| past[run.start] = 0.0);
        let vague = if problem.timing.rests { 0.0 } else { 0.1 * VAGUE };
        let ratios = Array1::from_shape_fn(waves.width(), |column| vague * (1.0 - waves.pole(column).norm()));
        let sums = problem.sums(&waves, Some(&past), colour).marginal(&ratios).ok()?;
        let solve = |columns: &[usize]| {
            Some(least_squares(&sums.gram, sums.cross.view(), sums.total, columns).ok()?.mean().to_vec())
        };

        let driven = Vec::from_iter(0..problem.drives.len() * waves.width());
        let weights = solve(&driven)?;
        let simulation = problem.simulate(&waves, &weights, &sums.states(&weights, problem.runs.len()));
        let (residuals, level) = problem.residuals(&simulation);
        let (residuals, parameters) =
            (Residuals::new(problem, &residuals), poles.width() * (problem.drives.len() + 2));
        let surprise = residuals.surprise + 0.5 * parameters as f64 * problem.count.ln();

        let own = (0..waves.width()).filter(|&column| waves.place(column) < poles.poles().len());
        let next =
            solve(&Vec::from_iter(driven.iter().copied().chain(own.map(|column| driven.len() + column))))
                .and_then(|all| {
                    let ((mut matrix, entries), feedback) =
                        (poles.recursion(), ArrayView1::from(&all[driven.len()..]));
                    matrix
                        .rows_mut()
                        .into_iter()
                        .zip(entries)
                        .for_each(|(mut row, entry)| row.scaled_add(entry, &feedback));
                    Some(self.stable(&eigenvalues(matrix.view()).ok()?))
                });
        let found = Found {
            waves: poles.clone(),
            surprise,
            residuals,
            completed: complete(problem, simulation, level),
        };
        surprise.is_finite().then_some((found, next))
    }
}
