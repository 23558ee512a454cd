//! A signal's size, and the law by which its gaps are completed.

use crate::fit::family::causal::Record;
use crate::store::{ANY, Loaded, POSITIVE, Reader, Store};
use std::ops::Range;

/// What a model knows of a signal: it is taken to be an autoregression of the first order.
#[derive(Debug, Clone)]
pub(super) struct Source {
    pub name: String,
    pub mean: f64,
    /// Its standard deviation. A constant has its size here.
    pub scale: f64,
    pub is_constant: bool,
    /// The correlation from one step to the next.
    pub persistence: f64,
}

/// A value that was completed.
#[derive(Clone, Copy)]
pub(super) struct Filled {
    pub step: usize,
    /// What is left in doubt, in standard units.
    pub variance: f64,
    /// The length of its gap.
    pub gap: usize,
}

/// Inputs in standard units, without gaps.
pub(super) struct Completed {
    pub values: Vec<Vec<f64>>,
    /// For each input, in order of time.
    pub filled: Vec<Vec<Filled>>,
    pub runs: Vec<Range<usize>>,
}

impl Completed {
    pub fn new<'a>(inputs: impl Iterator<Item = (&'a Source, &'a [f64])>, runs: Vec<Range<usize>>) -> Self {
        let (values, filled) = inputs.map(|(source, values)| source.complete(values, &runs)).unzip();
        Self { values, filled, runs }
    }

    pub fn record<'a>(&'a self, output: &'a [f64]) -> Record<'a> {
        Record::new(&self.values, output, &self.runs)
    }

    /// Each input over these `steps`.
    pub fn over(&self, steps: &Range<usize>) -> Vec<&[f64]> {
        self.values.iter().map(|values| &values[steps.clone()]).collect()
    }
}

impl Source {
    pub fn new(name: &str, values: &[f64]) -> Self {
        let measured =
            Vec::from_iter(values.iter().copied().enumerate().filter(|(_, value)| !value.is_nan()));
        let average = |terms: &mut dyn Iterator<Item = f64>| {
            let (sum, count) = terms.fold((0.0, 0.0), |(sum, count), term| (sum + term, count + 1.0));
            sum / count
        };
        let mean = measured[0].1 + average(&mut measured.iter().map(|own| own.1 - measured[0].1));
        let variance = average(&mut measured.iter().map(|own| (own.1 - mean).powi(2)));
        // What varies only in its last digits is rounding.
        let is_constant = variance.sqrt() <= 1e-13 * mean.abs();
        let pairs =
            || measured.windows(2).map(|pair| ((pair[1].0 - pair[0].0) as f64, pair[1].1 - pair[0].1));
        let distance = crate::numerics::median(pairs().map(|pair| pair.0).chain([1.0]).collect());
        let change = average(&mut pairs().filter(|pair| pair.0 == distance).map(|pair| pair.1 * pair.1));
        Self {
            name: name.into(),
            mean,
            scale: if !is_constant {
                variance.sqrt()
            } else if mean == 0.0 {
                1.0
            } else {
                mean.abs()
            },
            is_constant,
            persistence: (1.0 - 0.5 * change / variance).max(0.0).powf(1.0 / distance).min(1.0 - 1e-9),
        }
    }

    pub fn standardised(&self, values: &[f64]) -> Vec<f64> {
        values.iter().map(|value| (value - self.mean) / self.scale).collect()
    }

    /// In standard units, with the conditional mean in each gap.
    fn complete(&self, values: &[f64], runs: &[Range<usize>]) -> (Vec<f64>, Vec<Filled>) {
        let (mut values, mut filled) = (self.standardised(values), Vec::new());
        for run in runs {
            let mut next = run.start;
            while let Some(start) = (next..run.end).find(|&step| values[step].is_nan()) {
                next = (start..run.end).find(|&step| !values[step].is_nan()).unwrap_or(run.end);
                for step in start..next {
                    let side = |at: Option<usize>| {
                        let at = at.filter(|at| run.contains(at));
                        at.map_or((0.0, 0.0), |at| {
                            (self.persistence.powf(at.abs_diff(step) as f64), values[at])
                        })
                    };
                    let ((a, before), (b, after)) = (side(start.checked_sub(1)), side(Some(next)));
                    let [of_a, of_b, of_both] =
                        [a, b, a * b].map(|correlation| 1.0 - correlation * correlation);
                    values[step] = (a * of_b * before + b * of_a * after) / of_both;
                    filled.push(Filled { step, variance: of_a * of_b / of_both, gap: next - start });
                }
            }
        }
        (values, filled)
    }

    pub fn save(&self) -> Store {
        Store::default()
            .text("name", &self.name.replace('\n', " "))
            .number("mean", self.mean)
            .number("scale", self.scale)
            .number("constant", self.is_constant.into())
            .number("persistence", self.persistence)
    }

    pub fn load(reader: &Reader) -> Loaded<Self> {
        Ok(Self {
            name: reader.line("name")?,
            mean: reader.number("mean", ANY)?,
            scale: reader.number("scale", POSITIVE)?,
            is_constant: reader.number("constant", 0.0)? > 0.0,
            persistence: reader.number("persistence", 0.0)?.min(1.0 - 1e-9),
        })
    }
}
