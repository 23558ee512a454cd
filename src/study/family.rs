//! Several studies side by side.

use super::{Curve, Outcome, Study};
use crate::Result;
use serde::Serialize;

/// The outcomes of named variants of a study.
///
/// ```
/// use oplearn::{Family, Study, matern};
///
/// let white = Study::new("1", "1", matern(2.0, 15.0), 0.1);
/// let family = Family::run([("white", white.clone()), ("coloured", white.noise_colour("1/j"))])?;
/// assert!(family.curve(1).rate() > family.curve(0).rate());
/// # Ok::<(), oplearn::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Family {
    /// Each variant's name and outcome.
    pub members: Vec<(String, Outcome)>,
}

impl Family {
    /// Runs the studies.
    pub fn run<S: ToString>(studies: impl IntoIterator<Item = (S, Study)>) -> Result<Self> {
        let members = studies.into_iter().map(|(name, study)| Ok((name.to_string(), study.run()?)));
        Ok(Self { members: members.collect::<Result<_>>()? })
    }

    /// The first curve of one variant.
    ///
    /// # Panics
    /// If there is no such variant.
    pub fn curve(&self, member: usize) -> &Curve {
        &self.members[member].1.curves[0]
    }

    /// The first curve of each variant, under the variant's name.
    pub fn curves(&self) -> Vec<Curve> {
        self.members
            .iter()
            .map(|(name, outcome)| Curve { name: name.clone(), ..outcome.curves[0].clone() })
            .collect()
    }
}
