//! The single candidates that speak for a blend.

use super::Validation;
use crate::fit::task::Task;
use crate::fit::{Basis, Candidate, Structure};

/// The [`overall`] leader and the [`diagonal`] one. A model keeps them even if they have no weight.
pub(in crate::fit) fn of(task: &Task, validation: &Validation) -> [Option<usize>; 2] {
    [overall(task, validation), diagonal(task, validation)]
}

/// The best candidate that has an operator, whose learning curve a forecast can follow.
fn overall(task: &Task, validation: &Validation) -> Option<usize> {
    let is_chosen = |at: usize| !task.is_designed || validation.weights.row(at).sum() > 0.0;
    leader(task, validation, |at| task.candidates[at].structure != Structure::Mean && is_chosen(at))
}

/// The allowed candidate of least held-out error among those that are `wanted`.
fn leader(task: &Task, validation: &Validation, wanted: impl Fn(usize) -> bool) -> Option<usize> {
    let error = |at: usize| Some((at, *validation.errors[at].as_ref().ok()?));
    let candidates = task.allowed().into_iter().filter(|&at| wanted(at));
    candidates.filter_map(error).min_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| at)
}

/// Whether it is diagonal, with gains that have a unit. Between waves of rescaled points they have none.
pub(super) fn has_gains(Candidate { structure, basis, rescaled }: Candidate) -> bool {
    structure == Structure::Diagonal && (!rescaled || basis == Basis::Grid)
}

/// The diagonal candidate that describes the model, if one does. It must explain clearly more than nothing, and nearly
/// all that the blend explains: a small share of a large noise may be the whole operator.
fn diagonal(task: &Task, validation: &Validation) -> Option<usize> {
    let is_diagonal = |at: usize| has_gains(task.candidates[at]);
    if !task.domain().is_single() {
        return None;
    }
    if task.is_designed {
        let chosen =
            task.allowed().into_iter().find(|&at| is_diagonal(at) && validation.weights.row(at).sum() > 0.0);
        return chosen
            .or(leader(task, validation, is_diagonal).filter(|_| task.settings.fixed_structure().is_some()));
    }
    let best = leader(task, validation, is_diagonal)?;
    let (own, blend) = (*validation.errors[best].as_ref().ok()?, validation.error());
    // By chance, a fit that explains nothing gains about 2 √(gains) times the noise variance.
    let (explained, gains) = (validation.baseline - own, task.outputs.domain.points() as f64);
    let is_clear = explained > 8.0 * gains.sqrt() * own / validation.values();
    let is_so = is_clear && own <= 1.1 * blend && own - blend <= 0.05 * explained;
    (is_so || task.settings.fixed_structure().is_some()).then_some(best)
}
