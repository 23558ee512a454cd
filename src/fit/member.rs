//! A fitted candidate as a map between functions, and a blend of them.

use super::basis::Bases;
use super::family::Posterior;
use super::{Basis, Candidate, Structure};
use crate::space::{Completion, Domain, Expansion};
use crate::store::{ANY, Loaded, POSITIVE, Reader, Store};
use ndarray::{Array1, Array2, ArrayRef2, Axis, azip};
use std::sync::Arc;

/// A weight of this size is too large to be an accident of the folds.
pub(super) const MAIN: f64 = 0.1;

/// How many functions of so many `points` are handled at once. Half a million values stay in the cache.
pub(super) fn batch(points: usize) -> usize {
    ((1 << 19) / points).max(16)
}

/// A posterior with its bases: a linear map between functions in standard units.
#[derive(Debug, Clone)]
pub(super) struct Operator {
    pub bases: Arc<Bases>,
    pub posterior: Arc<dyn Posterior>,
}

impl Operator {
    pub fn respond(&self, inputs: &ArrayRef2<f64>) -> Array2<f64> {
        self.bases[1].values(&self.posterior.respond(&self.bases, &self.bases[0].coefficients(inputs)))
    }

    /// The posterior variance of each output coefficient of the response.
    pub fn variances(&self, inputs: &Array2<f64>) -> Array2<f64> {
        self.posterior.variances(&self.bases, &self.bases[0].coefficients(inputs))
    }
}

/// y = origins\[1\] + scales\[1\] · operator((x − origins\[0\]) / scales\[0\]), in the data's units.
#[derive(Debug, Clone)]
pub(super) struct Member {
    pub candidate: Candidate,
    pub operator: Operator,
    pub origins: [Array1<f64>; 2],
    pub scales: [Array1<f64>; 2],
    /// The error variance of the output's origin.
    pub origin_variance: Array1<f64>,
}

impl Member {
    pub fn standard(&self, inputs: &Array2<f64>) -> Array2<f64> {
        (inputs - &self.origins[0]) / &self.scales[0]
    }

    pub fn predict(&self, inputs: &Array2<f64>) -> Array2<f64> {
        self.operator.respond(&self.standard(inputs)) * &self.scales[1] + &self.origins[1]
    }

    /// The change in the prediction for these changes in the input.
    pub fn respond(&self, changes: &Array2<f64>) -> Array2<f64> {
        self.operator.respond(&(changes / &self.scales[0])) * &self.scales[1]
    }

    /// The posterior variance of the prediction at each point.
    pub fn variances(&self, inputs: &Array2<f64>) -> Array2<f64> {
        self.response_variances(&(inputs - &self.origins[0])) + &self.origin_variance
    }

    /// That of the response to these changes.
    pub fn response_variances(&self, changes: &Array2<f64>) -> Array2<f64> {
        let by_mode = self.operator.variances(&(changes / &self.scales[0]));
        self.operator.bases[1].pointwise(&by_mode) * self.scales[1].pow2()
    }

    /// The noise variance that it assumes at each point.
    pub fn noise(&self) -> Array1<f64> {
        self.operator.bases[1].one(Expansion::pointwise, self.operator.posterior.noise())
            * self.scales[1].pow2()
    }

    fn save(&self) -> Store {
        Store::default()
            .text("structure", self.candidate.structure.name())
            .text("basis", self.candidate.basis.name())
            .number("rescaled", self.candidate.rescaled.into())
            .array("input_origin", &self.origins[0])
            .array("input_scale", &self.scales[0])
            .array("output_origin", &self.origins[1])
            .array("output_scale", &self.scales[1])
            .array("origin_variance", &self.origin_variance)
            .part("posterior", self.operator.posterior.save())
    }

    fn load(reader: &Reader, domains: [&Domain; 2]) -> Loaded<Self> {
        let candidate = Candidate {
            structure: reader.choice("structure", Structure::ALL, Structure::name)?,
            basis: reader.choice("basis", Basis::ALL, Basis::name)?,
            rescaled: reader.number("rescaled", 0.0)? > 0.0,
        };
        if candidate.offer(domains) == super::family::Offer::Never {
            return Err(reader.damaged("basis"));
        }
        let [inputs, outputs] = domains.map(Domain::points);
        let origins =
            [reader.vector("input_origin", inputs, ANY)?, reader.vector("output_origin", outputs, ANY)?];
        let bases = Arc::new(candidate.basis.on(domains));
        let posterior = (candidate.structure.family().load)(&reader.part("posterior"), &bases)?;
        Ok(Self {
            operator: Operator { bases, posterior },
            scales: [
                reader.vector("input_scale", inputs, POSITIVE)?,
                reader.vector("output_scale", outputs, 0.0)?,
            ],
            origin_variance: reader.vector("origin_variance", outputs, 0.0)?,
            candidate,
            origins,
        })
    }
}

/// Predicted outputs, and the variances of their errors.
pub(super) struct Prediction {
    pub mean: Array2<f64>,
    /// The posterior's.
    pub variances: Array2<f64>,
    /// What gaps in the inputs add, if they have any.
    pub from_gaps: Option<Array2<f64>>,
}

/// Members with a weight at each output point, where they sum to one. A member of weight zero is kept only to be asked about.
#[derive(Debug, Clone)]
pub(super) struct Blend(pub Vec<(Array1<f64>, Member)>);

impl Blend {
    fn sum(&self, values: impl Fn(&Member) -> Array2<f64>) -> Array2<f64> {
        let weighted = self.0.iter().filter(|(weight, _)| weight.sum() > 0.0);
        weighted
            .map(|(weight, member)| values(member) * weight)
            .reduce(|a, b| a + b)
            .expect("a member with weight")
    }

    pub fn predict(&self, inputs: &Array2<f64>) -> Array2<f64> {
        // About one origin, so that what all members agree on is not moved by the rounding of their weights.
        let origin = &self.0[0].1.origins[1];
        self.sum(|member| member.predict(inputs) - origin) + origin
    }

    pub fn respond(&self, changes: &Array2<f64>) -> Array2<f64> {
        self.sum(|member| member.respond(changes))
    }

    /// The prediction for some `rows` of the inputs.
    pub fn prediction(&self, inputs: &Completion, rows: &[usize]) -> Prediction {
        self.around(self.predict(&inputs.values.select(Axis(0), rows)), inputs, rows)
    }

    /// The variances of the blend, from each member's. Their errors are taken as fully correlated.
    pub fn variances(&self, own: impl Fn(&Member) -> Array2<f64>) -> Array2<f64> {
        self.sum(|member| own(member).sqrt()).pow2()
    }

    /// Its variances around a `mean` that is known.
    pub fn around(&self, mean: Array2<f64>, inputs: &Completion, rows: &[usize]) -> Prediction {
        let own = inputs.values.select(Axis(0), rows);
        Prediction {
            variances: self.variances(|member| member.variances(&own)),
            from_gaps: inputs.variances(rows, mean.ncols(), |changes| self.respond(changes)),
            mean,
        }
    }

    /// Each member, and its mean weight.
    pub fn weights(&self) -> impl Iterator<Item = (&Member, f64)> {
        self.0.iter().map(|(weight, member)| (member, weight.mean().unwrap_or(0.0)))
    }

    /// The least noise variance at each point that a main member there assumes.
    pub fn noise(&self) -> Array1<f64> {
        let mut least = Array1::from_elem(self.0[0].0.len(), f64::MAX);
        for (weights, member) in &self.0 {
            let is_main = |weight: f64| weight >= MAIN.min(0.99 / self.0.len() as f64);
            azip!((least in &mut least, noise in &member.noise(), &weight in weights) if is_main(weight) {
                *least = noise.min(*least);
            });
        }
        least
    }

    pub fn save(&self) -> Store {
        Store::default()
            .list("members", self.0.iter().map(|(weight, member)| member.save().array("weight", weight)))
    }

    pub fn load(reader: &Reader, domains: [&Domain; 2]) -> Loaded<Self> {
        let member =
            |own: &Reader| Ok((own.vector("weight", domains[1].points(), 0.0)?, Member::load(own, domains)?));
        let members = reader.list("members", member)?;
        let sums = members.iter().map(|(weight, _)| weight.clone()).reduce(|a, b| a + b);
        let is_whole = sums.is_some_and(|sums| sums.iter().all(|sum| (sum - 1.0).abs() < 1e-6));
        if is_whole { Ok(Self(members)) } else { Err(reader.damaged("members/count")) }
    }
}
