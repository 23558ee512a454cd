//! Rows that go together.

use crate::Result;
use crate::error::require;
use std::collections::HashMap;
use std::hash::Hash;

/// Which rows go together: for each, the first row of its class.
pub(in crate::fit) type Classes = Vec<usize>;

/// The classes of rows with equal keys.
pub(in crate::fit) fn by_key(keys: impl Iterator<Item = impl Eq + Hash>) -> Classes {
    let mut first = HashMap::new();
    keys.enumerate().map(|(row, key)| *first.entry(key).or_insert(row)).collect()
}

/// Classes of rows that grow by joining.
pub(in crate::fit) struct Joined(Vec<usize>);

impl Joined {
    pub fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    fn first(&mut self, mut row: usize) -> usize {
        while self.0[row] != row {
            self.0[row] = self.0[self.0[row]];
            row = self.0[row];
        }
        row
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.first(a), self.first(b));
        self.0[a.max(b)] = a.min(b);
    }

    pub fn classes(&mut self) -> Classes {
        (0..self.0.len()).map(|row| self.first(row)).collect()
    }
}

/// The finest classes that keep both sets of classes whole.
fn merged(a: &Classes, b: &Classes) -> Classes {
    let mut joined = Joined(a.clone());
    b.iter().enumerate().for_each(|(row, &first)| joined.join(row, first));
    joined.classes()
}

/// The rows of each class, in the order of their first rows.
pub(in crate::fit) fn members(classes: &Classes) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); classes.len()];
    classes.iter().enumerate().for_each(|(row, &first)| members[first].push(row));
    members.retain(|rows| !rows.is_empty());
    members
}

/// The first row of each class.
pub(in crate::fit) fn firsts(classes: &Classes) -> Vec<usize> {
    (0..classes.len()).filter(|&row| classes[row] == row).collect()
}

/// The groups, the classes of alike inputs among them, and how many pairs those joined to another group.
///
/// Near-copies may chain, so in a class of over a third of the rows only exact copies are joined. And one input may be
/// given to every subject, so that nothing would be left to train on. Then none are.
pub(in crate::fit) fn group(
    [near, exact]: [Classes; 2],
    named: Option<&Classes>,
) -> Result<(Classes, Classes, usize)> {
    let single: Classes = (0..near.len()).collect();
    let named = named.unwrap_or(&single);
    let sizes = |groups: &Classes| members(groups).iter().map(Vec::len).collect::<Vec<_>>();
    let given = sizes(named);
    let largest = *given.iter().max().expect("some groups");
    require!(single.len() - largest >= 2, "groups", "at least 2 pairs must lie outside the largest group");
    let mut counts = vec![0; near.len()];
    near.iter().for_each(|&first| counts[first] += 1);
    let unchained =
        |(&near, &exact): (&usize, &usize)| if 3 * counts[near] > counts.len() { exact } else { near };
    for alike in [near.iter().zip(&exact).map(unchained).collect(), exact] {
        let groups = merged(named, &alike);
        let sizes = sizes(&groups);
        if sizes.len() >= 3.min(given.len()) && sizes.iter().all(|&size| size + 2 <= single.len()) {
            return Ok((groups, alike, given.len() - sizes.len()));
        }
    }
    Ok((named.clone(), single, 0))
}
