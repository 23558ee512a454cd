//! One candidate, fitted with its intercept.

use super::intercept::{self, Intercept};
use crate::fit::Candidate;
use crate::fit::basis::Bases;
use crate::fit::family::{Earlier, Fitted, Tuning};
use crate::fit::member::{Member, Operator};
use crate::fit::sample::Sample;
use crate::fit::task::Task;
use crate::space::Expansion;
use crate::{Error, Result};
use ndarray::{Array1, Array2, Axis};
use std::sync::Arc;

#[derive(Clone)]
pub(in crate::fit) struct Trained {
    pub member: Member,
    /// The log marginal likelihood of the pairs, in the data's units.
    pub ln_evidence: f64,
    pub tuning: Tuning,
    /// As in [`Intercept`]. A model with a known origin has none.
    kept: Option<(Arc<Bases>, Array1<f64>)>,
}

impl Trained {
    /// `sample` is centred.
    pub fn new(candidate: Candidate, sample: &Sample, task: &Task, earlier: Earlier) -> Result<Self> {
        let fit = |sample: &Sample| {
            let Fitted { posterior, ln_evidence, tuning } =
                sample.fit(candidate.structure, candidate.basis, earlier)?;
            Ok::<_, Error>((
                Operator { bases: sample.bases(candidate.basis).clone(), posterior },
                ln_evidence,
                tuning,
            ))
        };
        let finish =
            |operator, tuning, origins: [Array1<f64>; 2], variance: Array1<f64>, ln_evidence: f64, kept| {
                let mut scales = sample.scales.clone();
                let mut origins = [0, 1].map(|side| &origins[side] * &scales[side]);
                let ln_evidence = ln_evidence - (sample.freedom + 1.0) * scales[1].ln().sum();
                for &point in &task.pinned {
                    (origins[1][point], scales[1][point]) = (task.units[1].mean[point], 0.0);
                }
                let origin_variance = variance * scales[1].pow2();
                if !(ln_evidence + origins[1].sum() + origin_variance.sum()).is_finite() {
                    return Err(Error::Numerical("its fit overflows".into()));
                }
                Ok(Self {
                    member: Member { candidate, operator, origins, scales, origin_variance },
                    ln_evidence,
                    tuning,
                    kept,
                })
            };
        let through = |origin: [Array1<f64>; 2], variance| {
            let (operator, ln_evidence, tuning) = fit(&sample.through(&origin))?;
            finish(operator, tuning, origin, variance, ln_evidence, None)
        };
        if task.settings.no_intercept {
            return through(
                sample.means.each_ref().map(|mean| Array1::zeros(mean.len())),
                Array1::zeros(sample.outputs.ncols()),
            );
        }
        let (operator, centred, tuning) = fit(sample)?;
        let Intercept { level, variance, kept, ln_evidence, origin } =
            intercept::infer(sample, &operator, &task.units)?;
        match origin {
            Some(origin) => through(origin, variance),
            None => finish(
                operator,
                tuning,
                [sample.means[0].clone(), level],
                variance,
                centred + ln_evidence,
                Some(kept),
            ),
        }
    }

    /// How the fitted values of the training `inputs` change with their outputs, if the priors and the noise stay.
    /// All is in standard units, and `inputs` are coefficients.
    pub fn smooth(&self, inputs: &Array2<f64>, changes: &Array2<f64>) -> Result<Array2<f64>> {
        let Operator { bases, posterior } = &self.member.operator;
        let mut fitted =
            bases[1].values(&posterior.smooth(bases, inputs, &bases[1].coefficients(changes))?);
        if let Some((bases, kept)) = &self.kept {
            let modes = &bases[1];
            let mean = modes.one(Expansion::coefficients, &changes.mean_axis(Axis(0)).expect("some pairs"));
            fitted += &modes.one(Expansion::values, &(mean * kept));
        }
        Ok(fitted)
    }
}
