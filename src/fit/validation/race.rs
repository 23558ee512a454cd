//! Running the folds in heats, after each of which the candidates that add nothing to the blend drop out.

use super::Validation;
use super::folds::Fold;
use super::leaders::{self, has_gains};
use super::trials::{Trainer, Trial, parts, products};
use crate::Result;
use crate::fit::ensemble::trained::Trained;
use crate::fit::ensemble::{Ensemble, Exit, Start, gaps, train};
use crate::fit::sample::Sample;
use crate::fit::screen::groups;
use crate::fit::task::Task;
use crate::fit::{Candidate, Structure};
use crate::limits::check_memory;
use crate::numerics::Progress;
use ndarray::Array2;
use rayon::prelude::*;

/// The folds are run this many at a time. One would leave a thread idle at its end, and more would drop the losers later.
const HEAT: usize = 2;
/// No candidate drops out before this many groups of pairs have judged it.
const JUDGES: usize = 12;
/// From this many groups on, all tunings begin where the first fold's ended. That fold trained on the pairs that the others
/// hold out, and with 30 of them its trace lowered a held-out error by a hundredth.
const AMPLE: usize = 40;

/// What the folds find, and the fits to all pairs of the candidates that a model needs, with their samples.
pub(in crate::fit) fn validate<'a>(
    task: &'a Task,
    progress: &Progress,
) -> Result<(Validation, Ensemble, Vec<Sample<'a>>)> {
    validate_by(task, progress, &|rows, starts| train(task, rows, starts, progress))
}

fn validate_by<'a>(
    task: &Task,
    progress: &Progress,
    train: &Trainer<'a, '_>,
) -> Result<(Validation, Ensemble, Vec<Sample<'a>>)> {
    let (folds, all) = (task.folds(), Vec::from_iter(0..task.count()));
    check_memory("this fit", task.memory(folds.len() + 1))?;
    let mut entries: Vec<Start> = vec![Ok(None); task.candidates.len()];
    loop {
        progress.expect(entries.len() * (folds.len() + 1));
        let (trials, mut starts) = heats(task, &folds, entries.clone(), train)?;
        if task.is_designed {
            let (last, samples) = train(&all, &starts)?;
            return Ok((Validation::new(task, &trials, &last)?, last, samples));
        }
        let validation = Validation::new(task, &trials, &trials[0].ensemble)?;
        drop(trials);
        // With gaps, any candidate may be the one to fill them.
        if !task.has_gaps() {
            let leaders = leaders::of(task, &validation);
            let is_idle =
                |&at: &usize| validation.weights.row(at).sum() == 0.0 && !leaders.contains(&Some(at));
            (0..starts.len()).filter(is_idle).for_each(|at| starts[at] = Err(Exit::Beaten));
        }
        let (last, samples) = train(&all, &starts)?;
        // One that breaks down late may have beaten others, so the race is run again without it.
        let broken = |at: usize| {
            let mut exits =
                validation.errors[at].as_ref().err().into_iter().chain(last.fits[at].as_ref().err());
            let exit = exits.find(|exit| **exit != Exit::Beaten && validation.standings[at].0 > 0)?;
            Some((at, exit.clone()))
        };
        match Vec::from_iter((0..starts.len()).filter_map(broken)) {
            late if late.is_empty() => return Ok((validation, last, samples)),
            late => late.into_iter().for_each(|(at, exit)| entries[at] = Err(exit)),
        }
    }
}

/// The folds' trials, and how the candidates enter a further fit. The first fold is a heat of its own.
fn heats<'a>(
    task: &Task,
    folds: &'a [Fold],
    mut starts: Vec<Start>,
    train: &Trainer,
) -> Result<(Vec<Trial<'a>>, Vec<Start>)> {
    // Where cross-validation is blind, each fit is its own judge, and owes nothing to another.
    let is_ample = !task.is_designed && groups::firsts(&task.groups).len() >= AMPLE;
    let mut trials = Vec::new();
    for heat in [&folds[..1]].into_iter().chain(folds[1..].chunks(HEAT)) {
        let run = |fold| Trial::new(task, fold, &starts, train);
        trials.extend(heat.par_iter().map(run).collect::<Result<Vec<_>>>()?);
        if trials.len() < folds.len() {
            retire(task, &mut trials);
        }
        let start = |fit: &Result<Trained, Exit>| match fit {
            Ok(fit) => Ok(is_ample.then(|| fit.tuning.clone())),
            Err(exit) => Err(exit.clone()),
        };
        starts = trials[0].ensemble.fits.iter().map(start).collect();
    }
    Ok((trials, starts))
}

/// Drops the fits of the candidates that are beaten.
fn retire(task: &Task, trials: &mut [Trial]) {
    let judges = groups::by_key(parts(trials).flat_map(|part| part.rows).map(|&row| task.groups[row]));
    if task.is_designed || groups::firsts(&judges).len() < JUDGES {
        return;
    }
    let staying = staying(task, trials);
    for trial in trials {
        for at in (0..task.candidates.len()).filter(|at| !staying.contains(at)) {
            if trial.ensemble.fits[at].is_ok() {
                trial.ensemble.fits[at] = Err(Exit::Beaten);
            }
            trial.parts.iter_mut().for_each(|part| part.misses[at] = None);
        }
    }
}

/// The places of the candidates that have weight so far, in either view of the units, or that are needed anyway.
fn staying(task: &Task, trials: &[Trial]) -> Vec<usize> {
    let count = task.candidates.len();
    let error = |at: usize| {
        let sum: f64 =
            parts(trials).map(|part| part.misses[at].as_ref().and(part.errors[at])).sum::<Option<_>>()?;
        sum.is_finite().then_some((sum, at))
    };
    let mut ranked = Vec::from_iter(task.allowed().into_iter().filter_map(error));
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let ranked = |wanted: &dyn Fn(Candidate) -> bool| {
        Vec::from_iter(ranked.iter().map(|own| own.1).filter(|&at| wanted(task.candidates[at])))
    };
    let is_needed = |own: Candidate| {
        own.structure == Structure::Mean
            || own == Candidate::RIDGE
            || own == gaps::SMOOTH && task.outputs.are_sparse()
    };
    let mut staying = Vec::from_iter((0..count).filter(|&at| is_needed(task.candidates[at])));
    staying.extend(ranked(&has_gains).first());
    for class in 0..task.units[1].classes().len() {
        let products = products(trials, class, Array2::zeros((count, count)));
        for view in [false, true].map(|rescaled| ranked(&|own| own.rescaled == rescaled)) {
            staying.extend(view.first());
            staying.extend(products.contenders(&view));
        }
    }
    staying
}

/// For each candidate, the pairs that it was scored on, and its error on all. A beaten one is taken to lose to the best of the
/// others in the same proportion throughout, since errors differ more between folds than between candidates.
pub(super) fn standings(trials: &[Trial], errors: &[Result<f64, Exit>]) -> Vec<(usize, f64)> {
    let finishers = errors.iter().enumerate().filter_map(|(at, error)| Some((at, *error.as_ref().ok()?)));
    let (best, least) = finishers.min_by(|a, b| a.1.total_cmp(&b.1)).expect("a usable candidate");
    let of = |(at, error): (usize, &Result<f64, Exit>)| {
        let scored = || parts(trials).filter(|part| part.errors[at].is_some());
        let sum = |at: usize| scored().filter_map(|part| part.errors[at]).sum::<f64>() + f64::MIN_POSITIVE;
        let error = match error {
            Ok(error) => *error,
            Err(Exit::Beaten) => least * (sum(at) / sum(best)),
            Err(Exit::Broken(_)) => f64::INFINITY,
        };
        (scored().map(|part| part.rows.len()).sum(), error)
    };
    errors.iter().enumerate().map(of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fit::data::Data;
    use crate::fit::{Basis, Channel, Settings};

    const BEST: Candidate =
        Candidate { structure: Structure::Diagonal, basis: Basis::Fourier, rescaled: false };

    /// What the folds make of a blur if the best candidate breaks down on the rows that `breaks`, and that one's place.
    fn validated(
        settings: &Settings,
        breaks: impl Fn(&Task, &[usize]) -> bool + Sync,
    ) -> Result<(Validation, usize)> {
        let (x, y) = crate::model::Example::Blur.pairs(80, 16, 0.05, &mut crate::stream(1))?;
        let data = Data::new(&[Channel::new("x", &x)?], &Channel::new("y", &y)?, None)?;
        let (task, progress) = (Task::new(data.sides, None, settings)?, &Progress::default());
        let best = task.candidates.iter().position(|&own| own == BEST).unwrap();
        let train = |rows: &[usize], starts: &[Start]| {
            let mut trained = train(&task, rows, starts, progress)?;
            if breaks(&task, rows) {
                trained.0.fits[best] = Err(Exit::Broken("on purpose".into()));
            }
            Ok(trained)
        };
        Ok((validate_by(&task, progress, &train)?.0, best))
    }

    #[test]
    fn a_candidate_that_breaks_down_late_is_named_and_has_beaten_no_other() {
        let always = validated(&Settings::default(), |_, _| true).unwrap().0;
        let in_a_fold = |task: &Task, rows: &[usize]| rows == task.folds()[4].training;
        let at_the_end = |task: &Task, rows: &[usize]| rows.len() == task.count();
        for breaks in [in_a_fold, at_the_end] {
            let (validation, best) = validated(&Settings::default(), breaks).unwrap();
            assert_eq!(validation.errors[best], Err(Exit::Broken("on purpose".into())));
            assert_eq!((validation.weights.row(best).sum(), &validation.weights), (0.0, &always.weights));
            assert!(validation.error() < 0.1 * validation.baseline);
        }
        let alone = validated(&Settings::default().structure(BEST.structure).basis(BEST.basis), in_a_fold);
        assert_eq!(alone.err().unwrap().to_string(), "`diagonal in Fourier modes` broke down: on purpose");
    }
}
