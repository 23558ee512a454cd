//! One study for each of some values.

use super::{Outcome, Study};
use crate::error::require;
use crate::numerics::Progress;
use crate::{Error, Result, limits};
use serde::Serialize;

/// A study for each value of one name, or for each pair of values of two.
///
/// ```
/// use oplearn::{Study, Sweep};
///
/// let study = |p: f64| Study::new("1", format!("j^(-2*{p})"), "j^-4", 0.1).smoothness(-0.5);
/// let swept = Sweep::over("p", &[-0.5, 0.0, 0.5], study)?.run()?;
/// assert_eq!(swept.members[1].outcome.curves[0].theory.clone().unwrap().exponent, 0.75);
/// println!("{}", swept.table());
/// # Ok::<(), oplearn::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Sweep {
    names: Vec<String>,
    members: Vec<(Vec<f64>, Study)>,
}

/// The results of a [`Sweep`].
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Swept {
    /// The swept names.
    pub names: Vec<String>,
    /// One for each combination of their values. The last name changes fastest.
    pub members: Vec<Member>,
}

/// One study of a sweep.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Member {
    /// The value of each swept name.
    pub values: Vec<f64>,
    /// What the study gave.
    pub outcome: Outcome,
}

impl From<Study> for Sweep {
    /// A sweep over no names.
    fn from(study: Study) -> Self {
        Self { names: Vec::new(), members: vec![(Vec::new(), study)] }
    }
}

impl Sweep {
    /// The study for each of the `values`.
    pub fn over(name: &str, values: &[f64], study: impl Fn(f64) -> Study) -> Result<Self> {
        Self::grid(&[(name, values)], |values| Ok(study(values[0])))
    }

    /// The study for each combination of the values of up to two names.
    pub fn grid(axes: &[(&str, &[f64])], mut study: impl FnMut(&[f64]) -> Result<Study>) -> Result<Self> {
        require!(
            axes.len() <= 2,
            "sweep",
            "{} names are too many for a figure; sweep one or two",
            axes.len()
        );
        let count: f64 = axes.iter().map(|axis| axis.1.len() as f64).product();
        let most = limits::SWEPT_STUDIES;
        require!(count <= most as f64, "sweep", "{count} studies are past the limit of {most}");
        let mut combinations = vec![Vec::new()];
        for &(name, values) in axes {
            let key = format!("sweep.{name}");
            require!(!values.is_empty(), key, "give at least one value");
            for (index, value) in values.iter().enumerate() {
                let is_new = value.is_finite() && !values[..index].contains(value);
                require!(is_new, key, "{value} is not finite, or is there twice");
            }
            let longer = |start: &Vec<f64>| {
                Vec::from_iter(values.iter().map(|&value| [&start[..], &[value]].concat()))
            };
            combinations = combinations.iter().flat_map(longer).collect();
        }
        let names: Vec<String> = axes.iter().map(|axis| axis.0.into()).collect();
        let member = |values: Vec<f64>| {
            let study = study(&values).map_err(|error| blame(error, &names, &values))?;
            Ok((values, study))
        };
        Ok(Self { members: combinations.into_iter().map(member).collect::<Result<_>>()?, names })
    }

    /// The swept names.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Each combination of values, with its study.
    pub fn members(&self) -> &[(Vec<f64>, Study)] {
        &self.members
    }

    /// A copy whose studies all have this seed.
    pub fn seed(&self, seed: u64) -> Self {
        let members = self.members.iter().map(|(values, study)| (values.clone(), study.seed(seed)));
        Self { names: self.names.clone(), members: members.collect() }
    }

    /// Applies `job` to each study in turn. An error says which values it belongs to.
    pub fn each<T>(&self, job: impl Fn(&Study) -> Result<T>) -> Result<Vec<T>> {
        self.members
            .iter()
            .map(|(values, study)| job(study).map_err(|error| blame(error, &self.names, values)))
            .collect()
    }

    /// Runs the studies. Each gives what it would give alone.
    pub fn run(&self) -> Result<Swept> {
        self.run_with(&Progress::default())
    }

    /// The same, with a step of `progress` for each study and sample size.
    pub fn run_with(&self, progress: &Progress) -> Result<Swept> {
        // A bad setting in the last study must not wait for all the others.
        let sizes = self.each(|study| study.size(&study.sample_sizes))?;
        self.members.iter().for_each(|(_, study)| progress.expect(study.sizes().len()));
        let member = |((values, study), size): (&(Vec<f64>, Study), _)| {
            let outcome = study.run_at(size, progress).map_err(|error| blame(error, &self.names, values))?;
            Ok(Member { values: values.clone(), outcome })
        };
        Ok(Swept {
            names: self.names.clone(),
            members: self.members.iter().zip(sizes).map(member).collect::<Result<_>>()?,
        })
    }
}

/// Such as `z = 0.75, gamma = 0.1`.
pub fn assignment(names: &[String], values: &[f64]) -> String {
    let one =
        |(name, value): (&String, &f64)| format!("{name} = {}", format!("{value:?}").trim_end_matches(".0"));
    Vec::from_iter(names.iter().zip(values).map(one)).join(", ")
}

fn blame(error: Error, names: &[String], values: &[f64]) -> Error {
    let with = |problem: String| format!("{problem} (with {})", assignment(names, values));
    match error {
        _ if names.is_empty() => error,
        Error::Setting { key, problem } => Error::Setting { key, problem: with(problem) },
        Error::File { path, line, problem } => Error::File { path, line, problem: with(problem) },
        Error::Numerical(problem) => Error::Numerical(with(problem)),
        Error::TooLarge(problem) => Error::TooLarge(with(problem)),
        _ => error,
    }
}
