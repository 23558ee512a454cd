//! How many modes a study needs.
//!
//! With J fixed, every curve ends up falling as 1/N, whatever the theory says. So the results are estimated
//! at each power of two far beyond J, on a thinned set of modes, and compared with their limit.

use super::Study;
use super::problem::Problem;
use crate::model::{Estimator, Modes, Values};
use crate::{Error, Result, diagonal};
use ndarray::{Array1, s};

/// A stated J draws a warning if it moves a result by more than this.
const TOLERANCE: f64 = 0.01;
/// A chosen J must meet this, which leaves room for the error of the estimate.
const AIM: f64 = 0.005;

/// The size at which a study runs.
#[derive(Debug, Clone)]
pub(super) struct Size {
    pub rows: usize,
    pub columns: usize,
    /// Whether it moves a result by more than the tolerance.
    pub is_short: bool,
    pub warnings: Vec<String>,
}

impl Size {
    fn square(modes: usize, warning: Option<String>) -> Self {
        Self {
            rows: modes,
            columns: modes,
            is_short: warning.is_some(),
            warnings: warning.into_iter().collect(),
        }
    }
}

/// A stand-in for the whole infinite problem that is cheap to evaluate.
pub(super) struct Probe {
    pub problem: Problem,
    pub modes: Modes,
}

impl Study {
    /// The size for the given values of N: that of the study's matrices, the stated one, or a chosen one.
    pub(super) fn size(&self, sample_sizes: &[u64]) -> Result<Size> {
        self.check()?;
        if let Some(shape) = self.tabulated_shape() {
            let (rows, columns) = self.modes.map_or(shape, |modes| (modes, modes));
            self.check_size(rows, columns)?;
            self.check_lists(rows, columns)?;
            let warning = self.operator.values().and_then(Values::shape).is_none().then(|| {
                format!(
                    "the prior's matrix ends the study at {rows} × {columns} modes, although the operator goes on. \
                     That truncation cannot be checked, and may make errors too small and rates too fast."
                )
            });
            return Ok(Size { rows, ..Size::square(columns, warning) });
        }
        let (listed, largest) = (self.listed(), sample_sizes.iter().max().unwrap_or(&0));
        self.check_size(self.modes.unwrap_or(listed), self.modes.unwrap_or(listed))?;
        if let Some(modes) = self.modes {
            self.check_lists(modes, modes)?;
            // A truncation that grows is the experiment itself, and so is one that ends with the operator.
            let own = self.operator.values().and_then(Values::shape).map(|(rows, columns)| rows * columns);
            if self.modes_growth > 0.0 || own == Some(modes) {
                return Ok(Size::square(modes, None));
            }
        }
        let changes = self.changes(sample_sizes)?;
        let enough = changes.iter().rposition(|(_, change)| *change > AIM).map_or(0, |last| last + 1);
        let needed = changes.get(enough).map(|(modes, _)| *modes).filter(|&modes| modes <= self.mode_limit());
        // A study leaves its lists only for a size that it can sample. A formula that ends within three octaves
        // shows no limit at all.
        let samples = sample_sizes.iter().map(|&n| n as f64).sum();
        let is_sound = |modes| changes.len() > 3 && self.check_draws(modes, samples, self.replicates).is_ok();
        let needed = needed.filter(|&modes| listed == 0 || modes == listed || is_sound(modes));
        let divergence = format!(
            "no number of modes that can be checked keeps the results for N = {largest} within 1%, because the sums \
             converge slowly or not at all"
        );
        match (self.modes, needed) {
            (None, Some(modes)) => {
                let columns = self.columns(modes);
                self.check_size(modes, columns)?;
                Ok(Size { columns, warnings: self.list_warnings(modes), ..Size::square(modes, None) })
            }
            (None, None) if listed > 0 => {
                let warning =
                    format!("{divergence}. So the study ends with its longest list, at {listed} modes.");
                let size = Size::square(listed, Some(warning));
                Ok(Size { warnings: [size.warnings, self.list_warnings(listed)].concat(), ..size })
            }
            (None, None) => {
                Err(Error::setting("modes", format!("{divergence}; state `modes` to run a truncated study")))
            }
            (Some(modes), _) => {
                let change = changes.iter().find(|(at, _)| *at == modes).map_or(0.0, |(_, change)| *change);
                let warning = (change > TOLERANCE).then(|| {
                    let remedy = match needed {
                        Some(needed) => format!("Use modes = {needed}, or leave the key out."),
                        None => "More modes would help, but no number that could be checked is enough.".into(),
                    };
                    let amount = if change < 10.0 { format!("about {:.0}%", 100.0 * change) } else { "more than ten times".into() };
                    format!("modes = {modes} is too few for N = {largest}: truncation moves a result by {amount}. {remedy}")
                });
                Ok(Size::square(modes, warning))
            }
        }
    }

    /// The problem on thinned modes up to `last`.
    pub(super) fn probe_to(&self, last: usize) -> Result<Probe> {
        let modes = match (self.operator.is_matrix(), self.commuting) {
            (true, _) => Modes::thinned(last, 8, 0),
            (false, true) => Modes::thinned(last, 128, self.listed()),
            (false, false) => Modes::thinned(last, 32, self.listed()),
        };
        Ok(Probe { problem: self.problem_on(&modes, self.columns(last))?, modes })
    }

    /// The problem on thinned modes as far out as its formulas have values.
    pub(super) fn probe(&self) -> Result<Probe> {
        let stated = self.modes.unwrap_or(if self.listed() > 0 { self.listed() } else { 16 });
        let mut last = if self.mode_limit() == crate::limits::MODES {
            1 << 30
        } else {
            (2 * stated.next_power_of_two()).max(1 << 14)
        };
        loop {
            match self.probe_to(last) {
                Err(_) if last > stated => last = (last / 2).max(stated),
                // Thinning skips modes, so the plain problem has the last word, and names the first bad one.
                Err(_) => {
                    return Ok(Probe {
                        problem: self.problem_on(&Modes::all(last), last)?,
                        modes: Modes::all(last),
                    });
                }
                probe => return probe,
            }
        }
    }

    /// For each power of two, the longest list and the stated J, the most by which truncating there moves a result.
    fn changes(&self, sample_sizes: &[u64]) -> Result<Vec<(usize, f64)>> {
        let (probe, listed) = (self.probe()?, self.listed());
        let last = probe.modes.counts.iter().sum::<f64>() as usize;
        let mut octaves: Vec<usize> = (4..usize::BITS)
            .map(|power| 1 << power)
            .take_while(|&modes| modes < last)
            .filter(|&modes| modes > listed)
            .collect();
        octaves.push(last);
        let ends = [sample_sizes.iter().min(), sample_sizes.iter().max()].map(|n| *n.unwrap_or(&1));
        let cuts: Vec<usize> =
            octaves.iter().copied().chain(self.modes).chain((listed > 0).then_some(listed)).collect();
        let results = match &probe.problem {
            Problem::Diagonal(problem) => self.typical_errors(problem, &probe.modes, &cuts, ends),
            Problem::Matrix(_) => cuts.iter().map(|&modes| self.predicted_errors(modes, ends)).collect(),
        };
        // What the last octaves still add is continued as a geometric series.
        let limit = |i: usize| match results[..octaves.len()] {
            [.., ref a, ref b, ref c] if (b[i] - a[i]).is_normal() => {
                let ratio = ((c[i] - b[i]) / (b[i] - a[i])).clamp(0.0, 0.95);
                c[i] + (c[i] - b[i]) * ratio / (1.0 - ratio)
            }
            _ => results[octaves.len() - 1][i],
        };
        let change = |result: &Vec<f64>| {
            let relative = |(i, value): (usize, &f64)| {
                if *value == limit(i) { 0.0 } else { (value / limit(i) - 1.0).abs() }
            };
            result.iter().enumerate().map(relative).map(|change| change.min(f64::MAX)).fold(0.0, f64::max)
        };
        let mut changes: Vec<_> = cuts.into_iter().zip(results.iter().map(change)).collect();
        changes.sort_by_key(|(modes, _)| *modes);
        Ok(changes)
    }

    /// The errors at each cut, with every mode's energy at its mean.
    fn typical_errors(
        &self,
        problem: &diagonal::Problem,
        modes: &Modes,
        cuts: &[usize],
        sizes: [u64; 2],
    ) -> Vec<Vec<f64>> {
        let (mut results, has_lists) = (vec![Vec::new(); cuts.len()], self.listed() > 0);
        for n in sizes {
            let problem = problem.with_noise_scaled(self.noise_factor(n));
            let priors = self.stand_ins(&problem, n);
            for (result, &cut) in results.iter_mut().zip(cuts) {
                let places =
                    problem.equations() as usize * modes.numbers.partition_point(|&j| j <= cut as f64);
                let mut own = problem.first(places);
                if let Some(test) = self.optimal_test() {
                    own = own.with_best_inputs(n, test);
                }
                let norms = Vec::from_iter(own.tests.iter().map(|test| test.dot(&own.truth.pow2())));
                // Beyond a list the error may settle at 1 only because the norm has no limit.
                result.extend(norms.iter().filter(|_| has_lists));
                for prior in &priors {
                    own.prior = prior.slice(s![..places]).to_owned();
                    result.extend(own.typical_errors(n).iter().zip(&norms).map(|(error, norm)| error / norm));
                }
            }
        }
        results
    }

    /// Priors whose posterior means reach as far as the study's estimators do. The prior that knows the truth stands
    /// for the cut-off and for empirical Bayes. Least squares has no limit to keep to.
    fn stand_ins(&self, problem: &diagonal::Problem, n: u64) -> Vec<Array1<f64>> {
        let priors = |estimator: &Estimator| match estimator {
            Estimator::Posterior | Estimator::LeastSquares => vec![problem.prior.clone()],
            Estimator::Cutoff | Estimator::EmpiricalBayes => vec![problem.truth.pow2()],
            Estimator::Ridge => (0..problem.tests.len())
                .map(|test| problem.with_ridge(problem.best_ridge(n, test)).prior)
                .collect(),
        };
        self.compared().iter().flat_map(priors).collect()
    }

    /// The predicted errors at one cut. A cut that leaves the operator no norm has none.
    fn predicted_errors(&self, modes: usize, sizes: [u64; 2]) -> Vec<f64> {
        let (tests, has_cutoff) = (self.tests.len().max(1), self.estimators.contains(&Estimator::Cutoff));
        let Ok(Probe { problem, .. }) = self.probe_to(modes) else {
            return vec![f64::NAN; if has_cutoff { 4 } else { 2 } * tests];
        };
        let mut errors = sizes.map(self.forecast(&problem, sizes[1])).concat();
        for n in sizes.into_iter().filter(|_| has_cutoff) {
            if let Problem::Matrix(problem) = self.adapted(&problem, n) {
                errors.extend((0..tests).map(|test| problem.best_cutoff(n, test).error));
            }
        }
        errors
    }
}
