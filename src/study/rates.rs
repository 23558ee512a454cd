//! Which theorem, if any, speaks of a study.

use super::Study;
use crate::model::{Law, Operator, Values};
use crate::theory::{Exponents, NoRate, Rate};

impl Study {
    /// The exponents under test inputs of these variances, or why they are not known.
    pub fn exponents(&self, test_variances: &Values) -> Result<Exponents, NoRate> {
        if self.operator.is_matrix() {
            return Err(NoRate("the paper has no theory for an unknown eigenbasis".into()));
        }
        let of = |values: &Values, what: &str| {
            values.exponent().ok_or_else(|| NoRate(format!("{what} do not follow a known power law")))
        };
        // In the other basis, variances decay no faster than j⁻⁴ (Figure 2).
        let cap = if self.commuting { f64::INFINITY } else { 2.0 };
        let truth = self.smoothness.or(self.operator.smoothness());
        Ok(Exponents {
            truth: truth.ok_or_else(|| NoRate("the operator's smoothness is not stated".into()))?,
            inputs: of(&self.inputs, "the input variances")?.min(cap),
            test_inputs: of(test_variances, "the test variances")?.min(cap),
            prior: of(&self.prior, "the prior variances")?,
            noise: self.noise_colour.as_ref().map_or(Ok(0.0), |colour| of(colour, "the noise variances"))?,
        })
    }

    /// The theoretical rate under test inputs of these variances, or why none is claimed.
    pub fn rate(&self, test_variances: &Values) -> Result<Rate, NoRate> {
        let exponents = self.exponents(test_variances)?;
        if let Law::Student(freedom @ ..=4.0) = self.law {
            return Err(NoRate(format!(
                "Assumption 3.2 needs a finite fourth moment, which Student's law with {freedom} degrees of freedom lacks"
            )));
        }
        if let Operator::Eigenvalues(eigenvalues) = &self.operator
            && let Some(actual) = eigenvalues.exponent().map(|alpha| 2.0 * alpha - 0.5)
            && (actual - exponents.truth).abs() > 1e-3
        {
            return Err(NoRate(format!(
                "the smoothness is stated as {}, but the eigenvalues have {actual}",
                exponents.truth
            )));
        }
        Ok(exponents.theorem_3_5()?.with_shrinking_noise(self.noise_decay))
    }
}
