//! What a study is made of.

use crate::model::{Estimator, Law, Operator, Values};
use crate::{limits, powers_of_two};
use serde::{Deserialize, Serialize};

/// A simulated experiment: an operator, a prior, training inputs, noise, and measures to test on.
///
/// The fields are the keys of a study file. They are checked when the study runs.
///
/// ```
/// use oplearn::{Study, matern};
///
/// let study = Study::new("(j*pi)^2", matern(-2.0, 1.0), matern(4.5, 15.0), 0.1).smoothness(-2.5);
/// let curve = &study.replicates(20).run()?.curves[0];
/// assert_eq!(curve.theory.clone().unwrap().exponent, 0.8);
/// assert!((curve.expected_slope.unwrap().rate - 0.8).abs() < 0.01);
/// # Ok::<(), oplearn::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Study {
    /// The report's title.
    pub title: Option<String>,
    /// The seed of all random draws.
    pub seed: u64,
    /// J. Without it, J is chosen so that truncation moves no result by 1%.
    pub modes: Option<usize>,
    /// With N samples the study has only J (N / N_max)^growth modes, as in Figure 4. The default is 0.
    pub modes_growth: f64,
    /// The estimators to compare. Without any, it is the posterior mean alone.
    pub estimators: Vec<Estimator>,
    /// Whether to sample the posterior mean's generalization gap (2.12) too.
    pub gap: bool,
    /// The values of N. The default is 2⁴, …, 2¹⁴.
    pub sample_sizes: Vec<u64>,
    /// Data sets drawn for each N. With 0, the default, only the expected error is computed.
    pub replicates: usize,
    /// How they are drawn.
    pub sampling: Sampling,
    /// The least N in the fit of a slope. The default leaves out the first 30% of the sample sizes.
    pub slope_from: Option<u64>,
    /// L†.
    pub operator: Operator,
    /// s*, if the eigenvalues are of the order j^(−1/2−s*).
    pub smoothness: Option<f64>,
    /// The prior variances σ_j² or σ²_jk.
    pub prior: Values,
    /// The training inputs' variances.
    pub inputs: Values,
    /// The name of a test measure. At each N the inputs' total power is then shared out to serve it best.
    pub optimal_for: Option<String>,
    /// The law of their coefficients.
    pub law: Law,
    /// Whether the inputs' covariance shares the operator's eigenbasis. If not, all input variances are those of
    /// sine coefficients, and the operator is diagonal in the Volterra cosines, as in Figure 2.
    pub commuting: bool,
    /// γ.
    pub noise_std: f64,
    /// λ_j(Γ) of Corollary 3.6. The default is white noise.
    pub noise_colour: Option<Values>,
    /// With N samples the noise's standard deviation is γ N^(−decay).
    pub noise_decay: f64,
    /// The test measures. Without any, the training measure is the test.
    pub tests: Vec<TestMeasure>,
}

/// A named law of test inputs.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TestMeasure {
    /// Its name in tables and figures.
    pub name: String,
    /// Its variances. Zeros are allowed.
    pub variances: Values,
}

/// How data sets are drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sampling {
    /// By the fastest route that is valid for the inputs' law.
    #[default]
    Fast,
    /// Every input and every noise is drawn.
    Plain,
}

impl Study {
    /// A study with Gaussian inputs and white noise of standard deviation γ.
    pub fn new(
        operator: impl Into<Operator>,
        prior: impl Into<Values>,
        inputs: impl Into<Values>,
        noise_std: f64,
    ) -> Self {
        Self {
            title: None,
            seed: 0,
            modes: None,
            modes_growth: 0.0,
            estimators: Vec::new(),
            gap: false,
            optimal_for: None,
            sample_sizes: powers_of_two(4..=14),
            replicates: 0,
            sampling: Sampling::Fast,
            slope_from: None,
            operator: operator.into(),
            smoothness: None,
            prior: prior.into(),
            inputs: inputs.into(),
            law: Law::Gaussian,
            commuting: true,
            noise_std,
            noise_colour: None,
            noise_decay: 0.0,
            tests: Vec::new(),
        }
    }

    fn with(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut changed = self.clone();
        change(&mut changed);
        changed
    }

    /// A copy with this seed.
    pub fn seed(&self, seed: u64) -> Self {
        self.with(|study| study.seed = seed)
    }

    /// A copy truncated at J modes.
    pub fn modes(&self, modes: usize) -> Self {
        self.with(|study| study.modes = Some(modes))
    }

    /// A copy whose number of modes grows as N^growth, up to `modes` at the largest N.
    pub fn modes_growth(&self, growth: f64) -> Self {
        self.with(|study| study.modes_growth = growth)
    }

    /// A copy that compares these estimators.
    pub fn estimators(&self, estimators: impl Into<Vec<Estimator>>) -> Self {
        self.with(|study| study.estimators = estimators.into())
    }

    /// A copy that does, or does not, sample the generalization gap.
    pub fn gap(&self, gap: bool) -> Self {
        self.with(|study| study.gap = gap)
    }

    /// A copy whose inputs are, at each N, the best of their power for the test measure of this name.
    pub fn optimal_for(&self, test: &str) -> Self {
        self.with(|study| study.optimal_for = Some(test.into()))
    }

    /// A copy with these values of N.
    pub fn sample_sizes(&self, sizes: impl Into<Vec<u64>>) -> Self {
        self.with(|study| study.sample_sizes = sizes.into())
    }

    /// A copy that draws this many data sets for each N.
    pub fn replicates(&self, replicates: usize) -> Self {
        self.with(|study| study.replicates = replicates)
    }

    /// A copy that draws them this way.
    pub fn sampling(&self, sampling: Sampling) -> Self {
        self.with(|study| study.sampling = sampling)
    }

    /// A copy whose slopes are fitted from this N on.
    pub fn slope_from(&self, n: u64) -> Self {
        self.with(|study| study.slope_from = Some(n))
    }

    /// A copy with another operator, whose smoothness is not stated.
    pub fn operator(&self, operator: impl Into<Operator>) -> Self {
        self.with(|study| (study.operator, study.smoothness) = (operator.into(), None))
    }

    /// A copy that states s*.
    pub fn smoothness(&self, smoothness: f64) -> Self {
        self.with(|study| study.smoothness = Some(smoothness))
    }

    /// A copy with other prior variances.
    pub fn prior(&self, variances: impl Into<Values>) -> Self {
        self.with(|study| study.prior = variances.into())
    }

    /// A copy with other training variances.
    pub fn inputs(&self, variances: impl Into<Values>) -> Self {
        self.with(|study| study.inputs = variances.into())
    }

    /// A copy whose input coefficients have this law.
    pub fn law(&self, law: Law) -> Self {
        self.with(|study| study.law = law)
    }

    /// A copy whose inputs do, or do not, commute with the operator.
    pub fn commuting(&self, commuting: bool) -> Self {
        self.with(|study| study.commuting = commuting)
    }

    /// A copy with another γ.
    pub fn noise_std(&self, noise_std: f64) -> Self {
        self.with(|study| study.noise_std = noise_std)
    }

    /// A copy with coloured noise.
    pub fn noise_colour(&self, variances: impl Into<Values>) -> Self {
        self.with(|study| study.noise_colour = Some(variances.into()))
    }

    /// A copy whose noise shrinks as N^(−decay).
    pub fn noise_decay(&self, decay: f64) -> Self {
        self.with(|study| study.noise_decay = decay)
    }

    /// A copy with one more test measure.
    pub fn test(&self, name: &str, variances: impl Into<Values>) -> Self {
        self.with(|study| study.tests.push(TestMeasure { name: name.into(), variances: variances.into() }))
    }

    /// The test measures, with the default filled in.
    pub fn test_measures(&self) -> Vec<TestMeasure> {
        if self.tests.is_empty() {
            self.test("training", self.inputs.clone()).tests
        } else {
            self.tests.clone()
        }
    }

    /// The estimators, with the default filled in.
    pub(crate) fn compared(&self) -> &[Estimator] {
        if self.estimators.is_empty() { &[Estimator::Posterior] } else { &self.estimators }
    }

    /// The place of the test measure that the inputs serve.
    pub(super) fn optimal_test(&self) -> Option<usize> {
        let name = self.optimal_for.as_ref()?;
        self.test_measures().iter().position(|test| &test.name == name)
    }

    /// The sample sizes in order, each once.
    pub(super) fn sizes(&self) -> Vec<u64> {
        std::collections::BTreeSet::from_iter(self.sample_sizes.clone()).into_iter().collect()
    }

    /// The number of modes with `n` pairs, if that grows.
    pub(super) fn grown_modes(&self, n: u64) -> Option<usize> {
        let (modes, largest) =
            self.modes.filter(|_| self.modes_growth > 0.0).zip(self.sample_sizes.iter().max())?;
        Some((modes as f64 * (n as f64 / *largest as f64).powf(self.modes_growth)).ceil() as usize)
    }

    /// γ N^(−decay) over γ.
    pub(super) fn noise_factor(&self, n: u64) -> f64 {
        (n as f64).powf(-self.noise_decay)
    }

    pub(super) fn mode_limit(&self) -> usize {
        if self.operator.is_matrix() || !self.commuting { limits::MATRIX_MODES } else { limits::MODES }
    }
}
