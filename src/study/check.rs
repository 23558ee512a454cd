//! Refusing settings that cannot be run.

use super::{Curve, Sampling, Study};
use crate::error::require;
use crate::model::{Estimator, Law, Operator};
use crate::{Result, limits};

impl Study {
    /// Checks the settings that are plain numbers. Sequences are checked where they are evaluated.
    pub(super) fn check(&self) -> Result<()> {
        let Self { sample_sizes, replicates, noise_std, noise_decay, tests, .. } = self;
        require!(self.modes != Some(0), "modes", "0 is too few; give 1 or more, or leave the key out");
        let (most, largest) = (limits::SAMPLE_SIZES, limits::SAMPLE_SIZE);
        require!(
            (1..=most).contains(&sample_sizes.len()),
            "sample_sizes",
            "give 1 to {most} of them, not {}",
            sample_sizes.len()
        );
        for n in sample_sizes {
            require!(
                (1..=largest).contains(n),
                "sample_sizes",
                "{n} is not between 1 and the limit, {largest:e}"
            );
        }
        require!(
            *replicates <= limits::REPLICATES,
            "replicates",
            "{replicates} is past the limit of {}",
            limits::REPLICATES
        );
        require!(
            (1e-150..=1e150).contains(noise_std),
            "noise.std",
            "{noise_std} is not a positive number between 1e-150 and 1e150"
        );
        require!((0.0..=4.0).contains(noise_decay), "noise.decay", "{noise_decay} is not between 0 and 4");
        require!(
            !self.smoothness.is_some_and(f64::is_nan),
            "operator.smoothness",
            "it is NaN; give a number, or leave the key out"
        );
        require!(
            tests.len() <= limits::TESTS,
            "tests",
            "{} are past the limit of {}",
            tests.len(),
            limits::TESTS
        );
        for (index, test) in tests.iter().enumerate() {
            let fresh = !test.name.trim().is_empty()
                && tests[..index].iter().all(|earlier| earlier.name != test.name);
            require!(
                fresh,
                format!("tests.{}.name", index + 1),
                "{:?} is empty or taken; give each test its own name",
                test.name
            );
        }
        let mixable = !self.operator.is_matrix() && !matches!(self.operator, Operator::Convolution(_));
        require!(
            self.commuting || mixable,
            "inputs.commuting",
            "only an operator with real eigenvalues can have `commuting = false`"
        );
        self.law.check()?;
        self.check_estimators()?;
        self.check_design()
    }

    fn check_estimators(&self) -> Result<()> {
        for (index, &estimator) in self.estimators.iter().enumerate() {
            require!(
                !self.estimators[..index].contains(&estimator),
                "estimators",
                "`{estimator}` is there twice"
            );
            require!(
                !self.operator.is_matrix()
                    || !matches!(estimator, Estimator::EmpiricalBayes | Estimator::LeastSquares),
                "estimators",
                "`{estimator}` needs a diagonal operator; a matrix has `posterior`, `cutoff` and `ridge`"
            );
        }
        require!(
            !self.gap || self.tests.iter().all(|test| test.name != Curve::GAP),
            "gap",
            "a test measure has the gap's name; give it another"
        );
        let has_posterior = self.compared().contains(&Estimator::Posterior);
        require!(
            !self.gap || has_posterior,
            "gap",
            "it is that of the posterior mean; add `posterior` to `estimators`"
        );
        Ok(())
    }

    /// Checks what changes with N.
    fn check_design(&self) -> Result<()> {
        let growth = self.modes_growth;
        require!((0.0..=4.0).contains(&growth), "modes_growth", "{growth} is not between 0 and 4");
        require!(
            growth == 0.0 || (self.modes.is_some() && self.tabulated_shape().is_none()),
            "modes_growth",
            "it needs `modes`, the number at the largest sample size, and no matrix of numbers"
        );
        let Some(name) = &self.optimal_for else { return Ok(()) };
        require!(
            self.commuting && !self.operator.is_matrix(),
            "inputs.optimal_for",
            "the best inputs are known only for a diagonal operator, and inputs that commute with it"
        );
        require!(
            self.optimal_test().is_some(),
            "inputs.optimal_for",
            "no test measure is named `{name}`; give one of `{}`",
            Vec::from_iter(self.test_measures().into_iter().map(|test| test.name)).join("`, `")
        );
        Ok(())
    }

    /// Refuses to draw `samples` inputs for each replicate if that would take days.
    pub(super) fn check_draws(&self, modes: usize, samples: f64, replicates: usize) -> Result<()> {
        let draws = modes as f64 * samples * replicates as f64;
        require!(
            draws <= limits::DRAWS || (self.route() == Sampling::Fast && self.law == Law::Gaussian),
            "replicates",
            "plain sampling would draw {draws:.1e} inputs, past the limit of {:e}; use fewer \
             replicates or smaller sample sizes",
            limits::DRAWS
        );
        Ok(())
    }
}
