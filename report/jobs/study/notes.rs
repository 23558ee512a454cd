//! What is said of a sweep's curves, with each sentence once.

use crate::study::{Curve, Outcome, Swept, assignment};

/// The warnings of all studies.
pub fn warnings(swept: &Swept) -> Vec<String> {
    gathered(swept, |outcome| outcome.warnings.iter().map(|text| (String::new(), text.clone())).collect())
}

/// The `texts` of all curves.
pub fn of_curves(swept: &Swept, texts: impl Fn(&Curve) -> Vec<String>) -> Vec<String> {
    gathered(swept, |outcome| {
        let all =
            outcome.all_curves().flat_map(|curve| texts(curve).into_iter().map(move |text| (text, curve)));
        grouped(all).into_iter().map(|(text, curves)| (owners(outcome, &curves), text)).collect()
    })
}

/// Why a curve has no rate, if it has none.
pub fn no_rate(curve: &Curve) -> Option<String> {
    Some(format!("No theoretical rate is claimed: {}.", curve.theory.as_ref().err()?))
}

/// The shortest name for some curves: none for all of them, and an estimator's for all of its own.
fn owners(outcome: &Outcome, curves: &[&Curve]) -> String {
    let tests = outcome.study.test_measures().len();
    let name = |curve: &&Curve| {
        let own =
            curves.iter().filter(|other| other.estimator == curve.estimator && other.name != Curve::GAP);
        match !outcome.study.estimators.is_empty() && curve.name != Curve::GAP && own.count() == tests {
            true => curve.estimator.to_string(),
            false => outcome.label(curve),
        }
    };
    let mut names = Vec::from_iter(curves.iter().map(name));
    names.dedup();
    if curves.len() == outcome.all_curves().count() { String::new() } else { names.join("; ") }
}

/// Each text after its owners and the swept values that it holds for, unless it holds for all.
fn gathered(swept: &Swept, texts: impl Fn(&Outcome) -> Vec<(String, String)>) -> Vec<String> {
    let all = swept.members.iter().flat_map(|member| {
        texts(&member.outcome).into_iter().map(|text| (text, assignment(&swept.names, &member.values)))
    });
    let line = |((owners, text), values): ((String, String), Vec<String>)| match (
        owners.is_empty(),
        values.len() == swept.members.len(),
    ) {
        (true, true) => text,
        (true, false) => format!("{}: {text}", values.join("; ")),
        (false, true) => format!("{owners}: {text}"),
        (false, false) => format!("{owners} ({}): {text}", values.join("; ")),
    };
    grouped(all).into_iter().map(line).collect()
}

/// The values of each key, in the order in which the keys first come.
fn grouped<K: PartialEq, V>(pairs: impl Iterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let mut groups: Vec<(K, Vec<V>)> = Vec::new();
    for (key, value) in pairs {
        match groups.iter_mut().find(|group| group.0 == key) {
            Some(group) => group.1.push(value),
            None => groups.push((key, vec![value])),
        }
    }
    groups
}
