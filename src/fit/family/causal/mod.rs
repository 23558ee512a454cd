//! The family for one long recording. A causal response is one row of (4.3), whose inputs are the recording filtered by
//! each of some damped waves. The candidates differ in those waves, and in whether the noise is whitened.

mod autoregression;
mod fit;
mod member;
mod moments;
mod poles;
mod prior;
mod problem;
mod record;
mod timing;
mod waves;

pub(in crate::fit) use fit::Fitted;
pub(in crate::fit) use member::Causal;
pub(in crate::fit) use record::{Record, are_alike};
pub(in crate::fit) use waves::impulse;

use crate::Result;
use crate::fit::noise::colour::Colour;
use crate::numerics::Progress;
use prior::{Prior, Shape};
use problem::{Problem, Timing};
use waves::Waves;

/// Each is two candidates in a row: under white noise, and under coloured noise.
pub(in crate::fit) const BASES: [&str; 5] = [
    "broad waves",
    "sharp waves",
    "poles of an autoregression",
    "poles of least simulation error",
    "poles of least prediction error",
];
/// The quality of the broad and of the sharp waves: a wave's frequency over its damping, at most.
const QUALITIES: [f64; 2] = [4.0, 40.0];
/// A candidate has about this many columns at most, since tuning costs their number cubed.
pub(in crate::fit) const COLUMNS: usize = 300;
/// A claim must gain this much in log evidence, a factor of 20.
const CLEAR: f64 = 3.0;

/// The candidates, all tuned on the same values.
pub(in crate::fit) struct Trained {
    pub fits: Vec<Result<Fitted>>,
    /// Whether any is clearly more probable than that the inputs have no effect. If not, each is the output's mean.
    pub depends: bool,
}

impl Trained {
    /// The number of values with independent noise that the output is worth.
    pub fn independent(&self) -> f64 {
        self.likeliest().1.count * self.likeliest().1.residuals.independence
    }

    /// The candidate of greatest evidence.
    pub fn likeliest(&self) -> (usize, &Fitted) {
        let fits = self.fits.iter().enumerate().filter_map(|(at, fit)| Some((at, fit.as_ref().ok()?)));
        fits.max_by(|a, b| a.1.ln_evidence.total_cmp(&b.1.ln_evidence)).expect("the broad waves")
    }
}

/// Every step of learning from a record. It is the same in every fold and at the end.
pub(in crate::fit) fn train(record: &Record, progress: &Progress) -> Result<Trained> {
    let moving = candidates(record, Timing::plain(record.inputs.len()), progress)?;
    let Some(timing) = timing::at_rest(record) else { return Ok(moving) };
    progress.expect(BASES.len());
    // After a single step, an unknown state can stand in for much of the response. So rest is taken unless it
    // doubles the residuals.
    let is_better = |resting: &Trained| {
        resting.likeliest().1.residuals.variance < 4.0 * moving.likeliest().1.residuals.variance
    };
    Ok(candidates(record, timing, progress).ok().filter(is_better).unwrap_or(moving))
}

/// The candidates for runs that start as this `timing` has it.
fn candidates(record: &Record, timing: Timing, progress: &Progress) -> Result<Trained> {
    let excerpt = record.excerpt();
    let (searched, pilot) = timed(excerpt.as_ref().unwrap_or(record), timing)?;
    let whole = excerpt.map(|_| Problem::new(record, searched.timing.clone()));
    let problem = whole.as_ref().unwrap_or(&searched);
    let smooth = |quality: f64, from: &Fitted| {
        let prior = Prior::new(problem, &best_waves(&searched, quality, from), Shape::Smooth);
        pair(problem, &prior, Some(from)).inspect(|_| progress.advance())
    };
    let broad = smooth(QUALITIES[0], &pilot)?;
    let sharp = smooth(QUALITIES[1], &broad[1]);

    let guide = sharp
        .iter()
        .map(|own| &own[1])
        .chain([&broad[1]])
        .max_by(|a, b| a.ln_evidence.total_cmp(&b.ln_evidence));
    let found = poles::search([&searched, problem], guide.expect("the broad waves"));
    let of_poles = [0, 1, 2].map(|kind| {
        let waves = &found.as_ref().map_err(Clone::clone)?[kind];
        let mut fits = pair(problem, &Prior::new(problem, waves, Shape::Separate), None)?;
        for fit in &mut fits {
            // The poles were fitted too. Each is one more parameter beside its weight for each input.
            fit.ln_evidence -= 0.5 * waves.width() as f64 * problem.count.ln();
            fit.surplus = 1.0 + 1.0 / problem.drives.len() as f64;
            fit.member.spread *= fit.surplus.sqrt();
        }
        progress.advance();
        Ok(fits)
    });

    let each = |pair: Result<[Fitted; 2]>| {
        pair.map_or_else(|error| [Err(error.clone()), Err(error)], |fits| fits.map(Ok))
    };
    let fits = [Ok(broad), sharp].into_iter().chain(of_poles).flat_map(each).collect();
    let mut trained = Trained { fits, depends: true };
    let nothing = pair(problem, &Prior::new(problem, &Waves::default(), Shape::Nothing), None)?;
    // Without this test, one of two unrelated drifts would often pass for the cause of the other.
    if trained.likeliest().1.ln_evidence < nothing[1].ln_evidence + CLEAR {
        let mean = problem.residuals(&vec![0.0; problem.output.len()]).1;
        for Fitted { member, .. } in trained.fits.iter_mut().flatten() {
            member.weights.fill(0.0);
            member.states.fill(0.0);
            member.level = mean;
        }
        trained.depends = false;
    }
    Ok(trained)
}

/// The fits under white noise, and under the colour of what that leaves. The first would be too sure of itself, so it
/// gets the spread of the second.
fn pair(problem: &Problem, prior: &Prior, from: Option<&Fitted>) -> Result<[Fitted; 2]> {
    let mut white = prior.fit(problem, &Colour::default(), from)?;
    let colour = &white.residuals.colour;
    let coloured =
        if colour.is_white() { white.clone() } else { prior.fit(problem, colour, Some(&white))? };
    white.member.spread.clone_from(&coloured.member.spread);
    Ok([white, coloured])
}

/// The memories that waves are tried with. A factor of 2.5 between them costs little, since the prior is tuned.
fn memories(problem: &Problem) -> Vec<f64> {
    let longest = problem.memory.min(problem.longest() / 2.0).max(2.0);
    std::iter::successors(Some(longest), |last| Some(last / 2.5).filter(|&next| next >= 2.0)).collect()
}

/// Waves of this memory, and of this quality or as much of it as there are columns for.
fn spaced(problem: &Problem, memory: f64, quality: f64) -> Waves {
    let lower = std::iter::successors(Some(quality), |last| Some(0.9 * last).filter(|&next| next > 1.0));
    let mut all = lower.map(|quality| Waves::spaced(memory, quality));
    all.find(|waves| waves.width() * problem.drives.len() <= COLUMNS)
        .unwrap_or_else(|| Waves::spaced(memory, 1.0))
}

/// The waves whose memory is likeliest under the prior and the noise of an earlier fit. Longer ones cost more, so the
/// search goes up, until two in a row are worse.
fn best_waves(problem: &Problem, quality: f64, from: &Fitted) -> Waves {
    let mut best = (f64::NEG_INFINITY, 0, Waves::default());
    for (at, memory) in memories(problem).into_iter().rev().enumerate() {
        let waves = spaced(problem, memory, quality);
        let prior = Prior::new(problem, &waves, Shape::Smooth);
        let evidence =
            prior.ln_evidence(problem, &from.residuals.colour, &from.parameters).unwrap_or(f64::NEG_INFINITY);
        if evidence > best.0 || at == 0 {
            best = (evidence, at, waves);
        } else if at > best.1 + 1 {
            break;
        }
    }
    best.2
}

/// The problem under the likeliest delays, and a first fit to it with broad waves.
fn timed(record: &Record, timing: Timing) -> Result<(Problem, Fitted)> {
    let problem = Problem::new(record, timing);
    let (memories, smooth) = (memories(&problem), |waves: Waves| Prior::new(&problem, &waves, Shape::Smooth));
    let first = smooth(spaced(&problem, memories[memories.len() / 2], QUALITIES[0]));
    let first = first.fit(&problem, &Colour::default(), None)?;
    let (prior, colour) = (smooth(best_waves(&problem, QUALITIES[0], &first)), &first.residuals.colour);
    let pilot = prior.fit(&problem, colour, Some(&first))?;

    let attempt = |timing: Timing| {
        let problem = Problem::new(record, timing);
        prior.fit(&problem, &pilot.residuals.colour, Some(&pilot)).ok().map(|fit| (problem, fit))
    };
    // The delays are held against none on the same values, and under the same colour.
    let better = timing::delayed(&problem, &pilot.member).and_then(|proposal| {
        let (_, without) = attempt(Timing { lead: proposal.lead, ..problem.timing.clone() })?;
        attempt(proposal).filter(|(_, fit)| fit.ln_evidence > without.ln_evidence)
    });
    Ok(better.unwrap_or((problem, pilot)))
}
