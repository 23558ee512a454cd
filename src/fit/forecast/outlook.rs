//! What a model keeps of its fit, to foretell others.

use super::floor::least_noise;
use crate::Result;
use crate::fit::member::{Blend, Member};
use crate::fit::sample::{QUIETEST, Sample};
use crate::fit::task::Task;
use crate::fit::validation::Validation;
use crate::store::{Loaded, POSITIVE, Reader, Store};
use ndarray::Array1;

/// Errors are mean squares in the data's units.
#[derive(Debug, Clone)]
pub(in crate::fit) struct Outlook {
    pub pairs: u64,
    /// The number of pairs that a fold trained on.
    pub trained_on: u64,
    /// The held-out error of the mean, and that of the blend.
    pub baseline: f64,
    pub held_out: f64,
    /// The error of the intercept, times the number of pairs.
    pub intercept: f64,
    /// A lower bound on the noise.
    pub least_noise: f64,
    /// The member of least held-out error, the mean aside.
    pub leader: Option<usize>,
}

impl Outlook {
    /// `sample` and `blend` are those of all pairs, whose noise is that of a measurement over `information`.
    pub fn new(
        task: &Task,
        validation: &Validation,
        sample: &Sample,
        blend: &Blend,
        information: f64,
        leader: Option<usize>,
    ) -> Result<Self> {
        let (pairs, values) = (task.count() as f64, validation.values());
        let mut held_out = validation.error() / values;
        if task.is_designed {
            // Held out, they show nothing. On inputs like its own, a fit is off by at most the noise once more.
            held_out = held_out.min(2.0 * information * blend.noise().mean().unwrap_or(0.0));
        }
        // Working outputs stand for measured ones only while there are many more of those than input directions. And
        // what gaps in the inputs cost is no noise.
        let measured = task.units[1].counts.mean().unwrap_or(pairs);
        let is_proof = measured > 0.99 * pairs || measured > 2.0 * sample.principal()?.values.len() as f64;
        let gaps = validation
            .parts
            .iter()
            .flat_map(|part| &part.prediction.from_gaps)
            .fold(0.0, |sum, gaps| sum + gaps.sum());
        let proven = if is_proof {
            information * least_noise(sample, blend, held_out)? - 2.0 * gaps / values
        } else {
            0.0
        };
        let baseline = (validation.baseline / values).max(f64::MIN_POSITIVE);
        let proven = if proven > QUIETEST * baseline { proven } else { 0.0 };
        let of_member = |(weight, member): &(Array1<f64>, Member)| {
            (weight * &member.origin_variance).mean().unwrap_or(0.0)
        };
        Ok(Self {
            pairs: pairs as u64,
            trained_on: validation.trained_on.round() as u64,
            intercept: pairs * blend.0.iter().map(of_member).sum::<f64>(),
            least_noise: task.settings.noise_std.map_or(proven, |std| std * std),
            baseline,
            held_out,
            leader,
        })
    }

    pub fn save(&self) -> Store {
        Store::default()
            .number("pairs", self.pairs as f64)
            .number("trained_on", self.trained_on as f64)
            .number("baseline", self.baseline)
            .number("held_out", self.held_out)
            .number("intercept", self.intercept)
            .number("least_noise", self.least_noise)
            .indices("leader", self.leader.as_slice())
    }

    pub fn load(reader: &Reader, members: usize) -> Loaded<Self> {
        let pairs = reader.number("pairs", 1.0)?.min(1e12) as u64;
        Ok(Self {
            trained_on: (reader.number("trained_on", 1.0)? as u64).min(pairs),
            baseline: reader.number("baseline", POSITIVE)?,
            held_out: reader.number("held_out", 0.0)?,
            intercept: reader.number("intercept", 0.0)?,
            least_noise: reader.number("least_noise", 0.0)?,
            leader: reader.indices("leader", members)?.pop(),
            pairs,
        })
    }
}
