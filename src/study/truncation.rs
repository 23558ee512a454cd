//! How many modes a study needs.
//!
//! With J fixed, every curve ends up falling as 1/N, whatever the theory says. So the results are estimated
//! at each power of two far beyond J, on a thinned set of modes, and compared with their limit.

use super::Study;
use super::problem::Problem;
use crate::model::{Modes, Values};
use crate::{Error, Result};

/// A stated J draws a warning if it moves a result by more than this.
const TOLERANCE: f64 = 0.01;
/// A chosen J must meet this, which leaves room for the error of the estimate.
const AIM: f64 = 0.005;

/// The size at which a study runs.
#[derive(Debug, Clone)]
pub(super) struct Size {
    pub rows: usize,
    pub columns: usize,
    pub warning: Option<String>,
}

/// A stand-in for the whole infinite problem that is cheap to evaluate.
pub(super) struct Probe {
    pub problem: Problem,
    pub modes: Modes,
}

impl Study {
    /// The size for the given values of N: that of the study's tables, the stated one, or a chosen one.
    pub(super) fn size(&self, sample_sizes: &[u64]) -> Result<Size> {
        self.check()?;
        let stated = self.modes.map(|modes| (modes, modes));
        if let (Some(table), size) = (self.tabulated_size(), stated) {
            let (rows, columns) = size.unwrap_or(table);
            self.check_size(rows, columns)?;
            let is_table = |values: &Values| values.shape().is_some();
            let is_whole = self.operator.values().is_some_and(is_table);
            let goes_on = !is_whole && !self.test_measures().iter().all(|test| is_table(&test.variances));
            let warning = goes_on.then(|| {
                format!(
                    "a list of numbers ends the study at {columns} modes, although the operator and a \
                     test measure go on. That truncation cannot be checked, and may make errors too small \
                     and rates too fast. Lengthen the list, with zeros if need be, until the results \
                     settle."
                )
            });
            return Ok(Size { rows, columns, warning });
        }
        if let Some(modes) = self.modes {
            self.check_size(modes, modes)?;
        }
        let changes = self.changes(sample_sizes)?;
        let enough = changes.iter().rposition(|(_, change)| *change > AIM).map_or(0, |last| last + 1);
        let needed = changes.get(enough).map(|(modes, _)| *modes).filter(|&modes| modes <= self.mode_limit());
        let largest = sample_sizes.iter().max().unwrap_or(&0);
        let Some(modes) = self.modes else {
            let modes = needed.ok_or_else(|| {
                let problem = format!(
                    "no number of modes that can be checked keeps the results for N = {largest} within 1%, because the sums \
                     converge slowly or not at all; state `modes` to run a truncated study"
                );
                Error::setting("modes", problem)
            })?;
            self.check_size(modes, modes)?;
            return Ok(Size { rows: modes, columns: modes, warning: None });
        };
        let change = changes.iter().find(|(at, _)| *at == modes).map_or(0.0, |(_, change)| *change);
        let warning = (change > TOLERANCE).then(|| {
            let remedy = match needed {
                Some(needed) => format!("Use modes = {needed}, or leave the key out."),
                None => "More modes would help, but no number that could be checked is enough.".into(),
            };
            let amount = if change < 10.0 { format!("about {:.0}%", 100.0 * change) } else { "more than ten times".into() };
            format!("modes = {modes} is too few for N = {largest}: truncation moves a result by {amount}. {remedy}")
        });
        Ok(Size { rows: modes, columns: modes, warning })
    }

    /// The problem on thinned modes up to `last`.
    pub(super) fn probe_to(&self, last: usize) -> Result<Probe> {
        let modes = Modes::thinned(
            last,
            if self.operator.is_matrix() {
                8
            } else if self.commuting {
                128
            } else {
                32
            },
        );
        Ok(Probe { problem: self.problem_on(&modes, last)?, modes })
    }

    /// The problem on thinned modes as far out as its formulas have values.
    pub(super) fn probe(&self) -> Result<Probe> {
        let stated = self.modes.unwrap_or(16);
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

    /// For each power of two, and the stated J, the most by which truncating there moves a result.
    fn changes(&self, sample_sizes: &[u64]) -> Result<Vec<(usize, f64)>> {
        let probe = self.probe()?;
        let last = probe.modes.counts.iter().sum::<f64>() as usize;
        let mut octaves: Vec<usize> =
            (4..usize::BITS).map(|power| 1 << power).take_while(|&modes| modes < last).collect();
        octaves.push(last);
        let ends = [sample_sizes.iter().min(), sample_sizes.iter().max()].map(|n| *n.unwrap_or(&1));
        let cuts: Vec<usize> = octaves.iter().copied().chain(self.modes).collect();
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
        problem: &crate::diagonal::Problem,
        modes: &Modes,
        cuts: &[usize],
        sizes: [u64; 2],
    ) -> Vec<Vec<f64>> {
        let parts = problem.truth.len() / modes.len();
        let mut results = vec![Vec::new(); cuts.len()];
        for n in sizes {
            let errors: Vec<f64> = problem
                .with_noise_scaled(self.noise_factor(n))
                .typical_parts(n as f64)
                .map(|p| p.mean_error())
                .collect();
            for test in &problem.tests {
                let mut sums = vec![(0.0, 0.0)];
                for (j, error) in errors.iter().enumerate() {
                    sums.push((sums[j].0 + test[j] * error, sums[j].1 + test[j] * problem.truth[j].powi(2)));
                }
                for (result, &cut) in results.iter_mut().zip(cuts) {
                    let (error, norm) = sums[parts * modes.numbers.partition_point(|&j| j <= cut as f64)];
                    result.push(error / norm);
                }
            }
        }
        results
    }

    /// The predicted errors at one cut. A cut that leaves the operator no norm has none.
    fn predicted_errors(&self, modes: usize, sizes: [u64; 2]) -> Vec<f64> {
        let errors = self
            .probe_to(modes)
            .and_then(|probe| Ok(sizes.map(probe.problem.forecast(self, sizes[1])?).concat()));
        errors.unwrap_or_else(|_| vec![f64::NAN; 2 * self.tests.len().max(1)])
    }
}
