//! The fitted response of one output of a recording.

use super::Recording;
use super::blend::Blend;
use super::recording::named;
use super::source::{Completed, Source};
use crate::Result;
use crate::error::ensure;
use crate::fit::forecast::Outlook;
use crate::fit::noise::bands::check_level;
use crate::fit::{Assessment, Band, Evaluation, Extent, Forecast, Interval, ModelPlan};
use crate::numerics::student_quantile;
use crate::store::{Loaded, POSITIVE, Reader, Store};
use ndarray::Array1;

/// However long a recording is, the operator's error rests on a few directions, and is as uncertain as from so many pairs.
const DIRECTIONS: f64 = 25.0;

/// A linear, causal, time-invariant map from some inputs to one output, with its uncertainty.
///
/// It finds the inputs of a [`Recording`] by name. A NaN marks a gap, which is completed, and widens the bands.
#[derive(Debug, Clone)]
pub struct SeriesModel {
    pub(super) step: f64,
    pub(super) unit: String,
    pub(super) inputs: Vec<Source>,
    pub(super) output: Source,
    pub(super) blend: Blend,
    /// The number of independent values that the training output was worth.
    pub(super) independent: f64,
    /// The variance of its residuals.
    pub(super) fitted: f64,
    /// With r times the recording, the operator's error is the sum of the second over 1 + r times the first.
    pub(super) curve: [Array1<f64>; 2],
    /// In standard units, with steps for pairs.
    pub(super) outlook: Outlook,
}

impl SeriesModel {
    /// The time from one step to the next.
    pub fn step(&self) -> f64 {
        self.step
    }

    /// The name of its unit.
    pub fn unit(&self) -> &str {
        &self.unit
    }

    /// The names of the inputs.
    pub fn inputs(&self) -> Vec<&str> {
        self.inputs.iter().map(|input| &*input.name).collect()
    }

    /// The name of the output.
    pub fn output(&self) -> &str {
        &self.output.name
    }

    /// The standard deviation of what held-out simulations missed, in the output's units.
    pub fn noise_std(&self) -> f64 {
        self.output.scale * self.outlook.held_out.sqrt()
    }

    fn completed(&self, recording: &Recording) -> Result<Completed> {
        let runs = recording.ranges()?;
        ensure!(
            (recording.step / self.step - 1.0).abs() < 1e-3,
            "the recording has a step of {}, but the model has {}; resample it",
            recording.step,
            self.step
        );
        let values = self
            .inputs
            .iter()
            .map(|input| named(&recording.inputs, &input.name, "input"))
            .collect::<Result<Vec<_>>>()?;
        Ok(Completed::new(self.inputs.iter().zip(values), runs))
    }

    /// Values in standard units, in those of the output.
    fn in_units(&self, values: impl IntoIterator<Item = f64>) -> Result<Array1<f64>> {
        let values = Array1::from_iter(values) * self.output.scale + self.output.mean;
        ensure!(
            values.sum().is_finite(),
            "the result overflows; check that the inputs are in the units of the training data"
        );
        Ok(values)
    }

    /// The output at each step, from the inputs alone. A run whose inputs begin as those of a training run did starts
    /// from the state that was learnt for it. Any other starts as if its inputs had long been at their usual levels.
    pub fn simulate(&self, recording: &Recording) -> Result<Array1<f64>> {
        self.in_units(self.blend.simulate(&self.completed(recording)?))
    }

    /// The same with a band that holds its target with probability `level`. It is wide until each run has forgotten its start.
    pub fn simulate_with_band(
        &self,
        recording: &Recording,
        band: Band,
        extent: Extent,
        level: f64,
    ) -> Result<Interval> {
        check_level(level)?;
        let inputs = self.completed(recording)?;
        let doubts =
            || [self.blend.doubt_of_starts(&self.inputs, &inputs.runs), self.blend.doubt_of_gaps(&inputs)];
        let (simulated, [starts, gaps]) = rayon::join(|| self.blend.simulate_with_variance(&inputs), doubts);
        // The held-out error has the operator's usual error in it already.
        let known = |posterior: f64| match (band, posterior + self.outlook.held_out / self.independent) {
            (Band::Mean, variance) => variance,
            (Band::Observation, variance) => (variance + self.fitted).max(self.outlook.held_out),
        };
        let multiplier = self.multiplier(extent.level_at_each(level, starts.len() as f64));
        let edge = |side: f64| {
            let half_width =
                |step: usize| multiplier * (known(simulated[step].1) + starts[step] + gaps[step]).sqrt();
            self.in_units((0..starts.len()).map(|step| simulated[step].0 + side * half_width(step)))
                .map(Array1::into_dyn)
        };
        Ok(Interval { mean: edge(0.0)?, lower: edge(-1.0)?, upper: edge(1.0)? })
    }

    /// The half width of a band in standard deviations, which were measured on few independent values.
    pub(super) fn multiplier(&self, level: f64) -> f64 {
        student_quantile(level, self.independent.max(8.0))
    }

    /// Scores a simulation of a test recording at every measured value, so its unknown start counts too.
    /// [`Evaluation::pairs`] counts those values.
    pub fn score(&self, recording: &Recording) -> Result<Evaluation> {
        let band =
            self.simulate_with_band(recording, Band::Observation, Extent::Pointwise, Assessment::LEVEL)?;
        let output = named(&recording.outputs, self.output(), "output")?;
        let measured = || output.iter().zip(&band.mean).filter(|(value, _)| !value.is_nan());
        let squares = |from: &dyn Fn(f64) -> f64| {
            measured().map(|(value, &simulated)| (value - from(simulated)).powi(2)).sum::<f64>()
        };
        let missed = squares(&|simulated| simulated);
        Ok(Evaluation {
            pairs: measured().count(),
            error: missed / squares(&|_| self.output.mean),
            relative_l2: (missed / squares(&|_| 0.0)).sqrt(),
            coverage: band.coverage(output),
        })
    }

    fn forecaster(&self) -> impl Fn(u64) -> Forecast {
        let ([strengths, errors], steps) = (&self.curve, self.outlook.pairs as f64);
        let curve = move |n: u64| (errors / (1.0 + n as f64 / steps * strengths)).sum();
        self.outlook.forecaster(
            curve,
            self.outlook.least_noise,
            [self.independent.clamp(4.0, DIRECTIONS), self.independent.max(4.0)],
        )
    }

    /// The errors foretold for the present length of recording and its first doublings. [`Forecast::n`] counts steps.
    pub fn outlook(&self) -> Vec<Forecast> {
        self.outlook.doublings().map(self.forecaster()).collect()
    }

    /// Plans the least number of steps, with inputs and gaps like the present ones, whose error against new
    /// measurements is at most `error`.
    pub fn plan(&self, error: f64) -> Result<ModelPlan> {
        self.outlook.plan(self.forecaster(), error, false)
    }

    /// The same for the error against the noise-free response.
    pub fn plan_noise_free(&self, error: f64) -> Result<ModelPlan> {
        self.outlook.plan(self.forecaster(), error, true)
    }

    pub(crate) fn to_store(&self) -> Store {
        let plan = self.outlook.save().array("strengths", &self.curve[0]).array("errors", &self.curve[1]);
        self.blend
            .save()
            .text("kind", "series")
            .number("step", self.step)
            .text("unit", &self.unit.replace('\n', " "))
            .list("inputs", self.inputs.iter().map(Source::save))
            .part("output", self.output.save())
            .number("independent", self.independent)
            .number("fitted", self.fitted)
            .part("plan", plan)
    }

    pub(crate) fn from_store(reader: &Reader) -> Loaded<Self> {
        reader.choice("kind", &["series"], |kind| kind)?;
        reader.part("inputs").number("count", 1.0)?;
        let (inputs, plan) = (reader.list("inputs", Source::load)?, reader.part("plan"));
        let strengths = plan.vector("strengths", None, 0.0)?;
        let errors = plan.vector("errors", strengths.len(), 0.0)?;
        Ok(Self {
            step: reader.number("step", 1e-100)?.min(1e100),
            unit: reader.line("unit")?,
            output: Source::load(&reader.part("output"))?,
            blend: Blend::load(reader, inputs.len())?,
            independent: reader.number("independent", POSITIVE)?,
            fitted: reader.number("fitted", 0.0)?,
            curve: [strengths, errors],
            outlook: Outlook::load(&plan, 0)?,
            inputs,
        })
    }
}
