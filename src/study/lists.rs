//! What numbers that are given one by one mean for the size of a study.
//!
//! A list is zero beyond its end, and does not end the study. A matrix of numbers does fix its shape.

use super::Study;
use crate::Result;
use crate::error::require;
use crate::model::Values;

/// A sequence that is given as numbers.
struct List<'a> {
    key: String,
    source: &'a str,
    length: usize,
    /// Whether it runs over the outputs' modes, and not the inputs'.
    of_outputs: bool,
    /// What is taken beyond its end, where that may come as a surprise.
    beyond: Option<&'static str>,
}

impl Study {
    fn lists(&self) -> Vec<List<'_>> {
        let is_diagonal = !self.operator.is_matrix();
        let unlearnt = Some("zero, so those modes are never learnt");
        let sequences = [
            ("operator.eigenvalues".into(), self.operator.values().filter(|_| is_diagonal), true, None),
            ("prior.variances".into(), Some(&self.prior).filter(|_| is_diagonal), true, unlearnt),
            (
                "inputs.variances".into(),
                Some(&self.inputs),
                false,
                if self.commuting { unlearnt } else { Some("zero") },
            ),
            ("noise.variances".into(), self.noise_colour.as_ref(), true, Some("equal to the last")),
        ];
        let tests = (1..)
            .zip(&self.tests)
            .map(|(number, test)| (format!("tests.{number}.variances"), Some(&test.variances), false, None));
        let lists = sequences.into_iter().chain(tests).filter_map(|(key, values, of_outputs, beyond)| {
            let Values::Table { source, numbers } = values? else { return None };
            Some(List { key, source, length: numbers.len(), of_outputs, beyond })
        });
        lists.collect()
    }

    /// The length of the longest list, or 0.
    pub(super) fn listed(&self) -> usize {
        self.lists().iter().map(|list| list.length).max().unwrap_or(0)
    }

    /// The rows and columns that a matrix of numbers fixes.
    pub(super) fn tabulated_shape(&self) -> Option<(usize, usize)> {
        let shape = self.operator.values().and_then(Values::shape).or(self.prior.shape());
        shape.filter(|_| self.operator.is_matrix())
    }

    /// The input modes that a study of so many `modes` needs. A matrix has no use for those that no input reaches.
    pub(super) fn columns(&self, modes: usize) -> usize {
        let lengths = self.lists().into_iter().filter(|list| !list.of_outputs).map(|list| list.length);
        match Vec::from_iter(lengths) {
            lengths if self.operator.is_matrix() && lengths.len() > self.tests.len() => {
                modes.min(lengths.into_iter().fold(0, usize::max))
            }
            _ => modes,
        }
    }

    /// Refuses a list that contradicts a stated size. Only an operator and a test measure may end before it.
    pub(super) fn check_lists(&self, rows: usize, columns: usize) -> Result<()> {
        for List { key, source, length, of_outputs, beyond } in self.lists() {
            let modes = if of_outputs { rows } else { columns };
            require!(
                length == modes || (length < modes && beyond.is_none()),
                key,
                "{source} holds {length} values, but the study has {modes} modes; give one value for each mode{}",
                if self.tabulated_shape().is_some() { "" } else { ", or leave `modes` out" }
            );
        }
        Ok(())
    }

    /// What is assumed of the lists that end before a chosen size.
    pub(super) fn list_warnings(&self, modes: usize) -> Vec<String> {
        let warning = |list: List| {
            let modes = if list.of_outputs { modes } else { self.columns(modes) };
            let beyond = list.beyond.filter(|_| list.length < modes)?;
            Some(format!(
                "{} has {} values, and the study {modes} modes. The rest are {beyond}.",
                list.key, list.length
            ))
        };
        self.lists().into_iter().filter_map(warning).collect()
    }
}
