//! Training: the same function in every fold and at the end.

pub(super) mod gaps;
pub(super) mod intercept;
pub(super) mod trained;

use crate::fit::family::Tuning;
use crate::fit::member::Blend;
use crate::fit::sample::Sample;
use crate::fit::task::Task;
use crate::numerics::Progress;
use crate::{Error, Result};
use gaps::Working;
use ndarray::Array2;
use rayon::prelude::*;
use trained::Trained;

/// With gaps, the candidates are compared on better and better working outputs, at most this often.
const ROUNDS: usize = 3;

/// Why a candidate has no fit.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Exit {
    /// It lost the race in earlier folds.
    Beaten,
    /// It broke down, for this reason.
    Broken(String),
}

/// How a candidate enters a training: afresh, from where an earlier tuning ended, or not at all.
pub(super) type Start = Result<Option<Tuning>, Exit>;

/// Every candidate's fit to some pairs.
pub(super) struct Ensemble {
    /// In the order of the task's candidates.
    pub fits: Vec<Result<Trained, Exit>>,
    /// The fits' noise variance is that of a measurement over this.
    pub information: f64,
}

/// Fits the candidates to these `rows`. Also returns their samples: as given, and rescaled if any candidate is.
pub(super) fn train<'a>(
    task: &'a Task,
    rows: &[usize],
    starts: &[Start],
    progress: &Progress,
) -> Result<(Ensemble, Vec<Sample<'a>>)> {
    let fit_all = |working: &Working, earlier: Option<&Ensemble>, progress: &Progress| {
        let centred = task.centred(rows, &working.outputs, task.dependence());
        let kinds = 1 + usize::from(task.candidates.iter().any(|candidate| candidate.rescaled));
        let samples: Vec<Sample> =
            (0..kinds).map(|kind| task.sample(&centred, kind > 0, working.information)).collect();
        drop(centred);
        // The last families need the most room to work, and so go first.
        let fits = task.candidates.par_iter().enumerate().rev().with_max_len(1).map(|(at, &candidate)| {
            if let Some(earlier) = earlier.filter(|_| !task.sees_gaps(candidate)) {
                return Ok(earlier.fits[at].clone());
            }
            let sample = &samples[usize::from(candidate.rescaled)];
            let fit = match &starts[at] {
                Ok(earlier) => survive(Trained::new(candidate, sample, task, earlier.as_ref())),
                Err(exit) => Ok(Err(exit.clone())),
            };
            progress.advance();
            fit
        });
        let mut fits = fits.collect::<Result<Vec<_>>>()?;
        fits.reverse();
        Ok::<_, Error>((Ensemble { fits, information: working.information }, samples))
    };
    let mut working = Working::first(task, rows);
    let mut trained = fit_all(&working, None, progress)?;
    let mut last = None;
    for round in 0..if task.has_gaps() { ROUNDS } else { 0 } {
        let Some(leader) = gaps::leader(task, rows, &trained.0, round == 0) else { break };
        // A turn on a field takes seconds, and a leader that has had all of its own gains little from more.
        if last.replace(leader) == Some(leader) && !task.outputs.domain.0[0].is_curve() {
            break;
        }
        let Ok(Some(better)) = survive(working.improve(task, rows, task.candidates[leader]))? else { break };
        working = better;
        trained = fit_all(&working, Some(&trained.0), &Progress::default())?;
    }
    Ok(trained)
}

/// A numerical breakdown is the candidate's own. Only a bad setting, or a lack of memory, stops the fit.
fn survive<T>(result: Result<T>) -> Result<Result<T, Exit>> {
    match result {
        Err(Error::Numerical(reason) | Error::Data(reason)) => Ok(Err(Exit::Broken(reason))),
        other => other.map(Ok),
    }
}

impl Ensemble {
    /// The place of the candidate of greatest marginal likelihood, `among` some.
    ///
    /// On designed inputs, calling a part of the operator noise fits about as well as the truth. So each step of
    /// presumption must gain a tenth of a unit for each value and a unit for each point, which chance does not.
    pub fn likeliest(&self, task: &Task, among: &[usize]) -> Option<usize> {
        let evidence = |&at: &usize| {
            let Trained { member, ln_evidence, .. } = self.fits[at].as_ref().ok()?;
            let step = if task.is_designed {
                (1.0 + 0.1 * task.count() as f64) * member.scales[1].len() as f64
            } else {
                0.0
            };
            Some((at, ln_evidence - step * f64::from(member.candidate.structure.family().presumption)))
        };
        among.iter().filter_map(evidence).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at)
    }

    /// The members that have weight, and those that are `kept` anyway.
    pub fn blend(&self, weights: &Array2<f64>, kept: &[Option<usize>]) -> Blend {
        let wanted =
            (0..self.fits.len()).filter(|&at| weights.row(at).sum() > 0.0 || kept.contains(&Some(at)));
        Blend(
            wanted
                .filter_map(|at| {
                    Some((weights.row(at).to_owned(), self.fits[at].as_ref().ok()?.member.clone()))
                })
                .collect(),
        )
    }
}
