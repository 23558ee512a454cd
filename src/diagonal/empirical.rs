//! Empirical Bayes: the power-law prior under which the data are most likely.

use super::{Posterior, Problem, Statistics};
use crate::Result;
use crate::error::ensure;
use crate::numerics::substream;
use ndarray::{Array1, Array2, ArrayRef1, s};
use rayon::prelude::*;

/// A mode whose signal-to-noise ratio stays below this, under the truth and under the prior that is found,
/// says nothing of the prior, and its error is its squared eigenvalue to twice this share.
const FAINT: f64 = 1e-4;
/// The search ends when a step gains less than this in ln likelihood. One standard error is worth a half.
const GAIN: f64 = 1e-5;

/// The prior variances σ_j² = scale · j^(−2 exponent).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PowerLaw {
    /// ln σ_1².
    pub ln_scale: f64,
    /// p.
    pub exponent: f64,
}

/// What the marginal likelihood needs of one mode.
struct Evidence {
    /// −2 ln j.
    place: f64,
    /// ln (Σ g² / γ²).
    ln_gain: f64,
    /// (Σ y g)² / (γ² Σ g²), which is (1 + r) χ² under a prior of signal-to-noise ratio r.
    score: f64,
}

impl PowerLaw {
    /// The power law of greatest marginal likelihood, given each mode's noise variance.
    ///
    /// ```
    /// use oplearn::{Study, diagonal::PowerLaw, stream};
    ///
    /// let problem = Study::new("1/j", "1", "j^-2", 0.001).modes(256).diagonal()?;
    /// let found = PowerLaw::most_likely(&problem.observe(100, &mut stream(1)), problem.noise())?;
    /// assert!((found.exponent - 1.0).abs() < 0.1);
    /// # Ok::<(), oplearn::Error>(())
    /// ```
    pub fn most_likely(statistics: &Statistics, noise_variances: &ArrayRef1<f64>) -> Result<Self> {
        ensure!(
            noise_variances.len() == statistics.modes() && noise_variances.iter().all(|v| *v > 0.0),
            "give a positive noise variance for each of the {} modes",
            statistics.modes()
        );
        Ok(Self::search(&evidence(statistics, noise_variances, 1)))
    }

    /// σ_j² for the first `modes` modes.
    pub fn variances(&self, modes: usize) -> Array1<f64> {
        (1..=modes).map(|j| self.at(j)).collect()
    }

    fn at(&self, j: usize) -> f64 {
        (self.ln_scale - 2.0 * self.exponent * (j as f64).ln()).exp().min(1e280)
    }

    /// Fisher scoring, from a line through the modes that stand out of the noise.
    fn search(modes: &[Evidence]) -> Self {
        // Noise alone passes this score in one data set of thirty.
        let clear = 2.0 * (10.0 * modes.len() as f64).ln();
        let mut sums = Normal::default();
        let strongest = modes.iter().max_by(|a, b| a.ln_gain.total_cmp(&b.ln_gain));
        for mode in modes.iter().filter(|mode| mode.score > clear).chain(strongest) {
            sums.add(mode.place, 1.0, mode.score.max(1.0).ln() - mode.ln_gain);
        }
        let mut law = Self { ln_scale: 0.0, exponent: 0.0 }.moved(sums.solve(), 1.0);
        let (mut cost, mut step) = law.assess(modes);
        let mut length = 1.0;
        for _ in 0..200 {
            // Where the prior is far too narrow the information vanishes, and the step must be bounded.
            let trial = law.moved(step, length / (step[0].abs() / 4.0).max(step[1].abs()).max(1.0));
            let (trial_cost, trial_step) = trial.assess(modes);
            let gain = cost - trial_cost;
            if gain > 0.0 {
                (law, cost, step, length) = (trial, trial_cost, trial_step, 1.0);
            } else {
                length /= 2.0;
            }
            if gain.abs() < GAIN {
                break;
            }
        }
        law
    }

    fn moved(self, step: [f64; 2], length: f64) -> Self {
        Self { ln_scale: self.ln_scale + length * step[0], exponent: self.exponent + length * step[1] }
    }

    /// The negative ln likelihood ½ Σ ln(1 + r) + score / (1 + r), and the step of Fisher scoring.
    fn assess(&self, modes: &[Evidence]) -> (f64, [f64; 2]) {
        let (mut cost, mut sums) = (0.0, Normal::default());
        for mode in modes {
            let ratio = (self.ln_scale + self.exponent * mode.place + mode.ln_gain).min(690.0).exp();
            let (learnt, misfit) = (ratio / (1.0 + ratio), mode.score / (1.0 + ratio));
            cost += 0.5 * (ratio.ln_1p() + misfit);
            sums.add(mode.place, learnt * learnt, learnt * (misfit - 1.0));
        }
        (cost, sums.solve())
    }
}

/// The normal equations of a weighted straight line.
#[derive(Default)]
struct Normal {
    moments: [f64; 3],
    right: [f64; 2],
}

impl Normal {
    fn add(&mut self, x: f64, weight: f64, weighted_y: f64) {
        let Self { moments: [m0, m1, m2], right: [r0, r1] } = *self;
        self.moments = [m0 + weight, m1 + weight * x, m2 + weight * x * x];
        self.right = [r0 + weighted_y, r1 + weighted_y * x];
    }

    /// The intercept and the slope. A single x leaves the slope at zero, and no weight leaves both.
    fn solve(&self) -> [f64; 2] {
        let ([_, centre, square], [mean, cross]) =
            (self.moments.map(|sum| sum / self.moments[0]), self.right.map(|sum| sum / self.moments[0]));
        let slope = (cross - centre * mean) / (square - centre * centre + 1e-6);
        if slope.is_finite() { [mean - slope * centre, slope] } else { [0.0; 2] }
    }
}

/// The modes that the inputs reached. Each mode number takes `parts` places.
fn evidence(statistics: &Statistics, noise: &ArrayRef1<f64>, parts: usize) -> Vec<Evidence> {
    let of = |j: usize| Evidence {
        place: -2.0 * ((j / parts + 1) as f64).ln(),
        ln_gain: statistics.energy[j].ln() - noise[j].ln(),
        score: (statistics.cross[j] / statistics.energy[j].sqrt() / noise[j].sqrt()).powi(2).min(1e290),
    };
    (0..statistics.modes()).filter(|&j| statistics.energy[j] > 0.0).map(of).collect()
}

/// The results of empirical Bayes on independent data sets.
#[derive(Debug, Clone)]
pub struct Adapted {
    /// A row for each replicate, and a column for each test measure.
    pub errors: Array2<f64>,
    /// The prior that each replicate found.
    pub priors: Vec<PowerLaw>,
}

impl Problem {
    /// Empirical Bayes on fully drawn data sets. It does not see this problem's prior.
    pub fn plain_empirical_bayes(&self, n: u64, replicates: usize, seed: u64) -> Result<Adapted> {
        Ok(self.gather(self.replicate(n, replicates, seed, |statistics, _| self.adapt(statistics))?))
    }

    /// The same by the χ² shortcut. Octaves of modes are drawn until all the rest are faint.
    pub fn fast_empirical_bayes(&self, n: u64, replicates: usize, seed: u64) -> Result<Adapted> {
        self.check_fast(n)?;
        let (parts, all) = (self.equations() as usize, self.truth.len());
        let gains = &self.inputs / &self.noise * (n as f64 * self.equations());
        // For each octave: where it starts and ends, its greatest gain, and the squared norm from its start on.
        let starts = (5..usize::BITS).map(|power| 1 << power).take_while(|&start| start < all);
        let octaves = Vec::from_iter(starts.map(|start: usize| {
            let (end, beyond) = (all.min(2 * start), self.truth.slice(s![start..]).pow2());
            let rests = Vec::from_iter(self.tests.iter().map(|test| test.slice(s![start..]).dot(&beyond)));
            (start, end, gains.slice(s![start..end]).fold(0.0, |most, gain| gain.max(most)), rests)
        }));
        let audible = (0..all).rposition(|j| gains[j] * self.truth[j].powi(2) > FAINT).unwrap_or(0);
        let one = |replicate: usize| {
            let mut first = octaves.partition_point(|octave| octave.0 <= audible);
            loop {
                let modes = octaves.get(first).map_or(all, |octave| octave.0);
                let statistics = self.draw_statistics(n, modes, &mut substream(seed, n, replicate as u64));
                let (mut errors, law) = self.adapt(&statistics)?;
                let is_faint = |&(start, end, gain, _): &(usize, usize, f64, Vec<f64>)| {
                    gain * law.at(start / parts).max(law.at(end / parts)) <= FAINT
                };
                if octaves[first..].iter().all(is_faint) {
                    let rests = octaves.get(first).into_iter().flat_map(|octave| &octave.3);
                    errors.iter_mut().zip(rests).for_each(|(error, rest)| *error += rest);
                    return Ok((errors, law));
                }
                first += 1;
            }
        };
        Ok(self.gather((0..replicates).into_par_iter().map(one).collect::<Result<_>>()?))
    }

    /// The prior that some statistics choose, and the errors on their modes, which may be only the first.
    fn adapt(&self, statistics: &Statistics) -> Result<(Vec<f64>, PowerLaw)> {
        let (parts, own) = (self.equations() as usize, s![..statistics.modes()]);
        let law = PowerLaw::search(&evidence(statistics, &self.noise, parts));
        let prior = Array1::from_shape_fn(statistics.modes(), |j| law.at(j / parts + 1));
        let posterior = Posterior::with_coloured_noise(statistics, &prior, &self.noise.slice(own))?;
        let squares = (posterior.mean() - &self.truth.slice(own)).pow2();
        Ok((self.tests.iter().map(|test| test.slice(own).dot(&squares)).collect(), law))
    }

    fn gather(&self, replicates: Vec<(Vec<f64>, PowerLaw)>) -> Adapted {
        Adapted {
            errors: Array2::from_shape_fn((replicates.len(), self.tests.len()), |(row, test)| {
                replicates[row].0[test]
            }),
            priors: replicates.iter().map(|own| own.1).collect(),
        }
    }
}
