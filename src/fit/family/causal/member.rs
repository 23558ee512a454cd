//! A fitted causal response, in standard units.

use super::problem::Timing;
use super::waves::{Waves, impulse};
use crate::numerics::linalg::{joined, product};
use crate::store::{ANY, Loaded, Reader, Store};
use ndarray::{Array1, Array2, ArrayRef1, Axis, s};
use num_complex::Complex64;
use std::ops::Range;

#[derive(Debug, Clone)]
pub(in crate::fit) struct Causal {
    pub waves: Waves,
    pub timing: Timing,
    /// The posterior mean, for the columns of each input in turn.
    pub weights: Array1<f64>,
    /// Its product with its own transpose is their posterior covariance.
    pub spread: Array2<f64>,
    /// The starting state of each training run.
    pub states: Array2<f64>,
    /// The output while the inputs stay at their origins.
    pub level: f64,
}

impl Causal {
    fn with_drives<T>(
        &self,
        inputs: &[&[f64]],
        more: Option<Vec<f64>>,
        job: impl FnOnce(&[&[f64]]) -> T,
    ) -> T {
        let drives =
            Vec::from_iter(inputs.iter().enumerate().map(|(at, run)| self.timing.drive(at, run)).chain(more));
        job(&Vec::from_iter(drives.iter().map(Vec::as_slice)))
    }

    /// The output in one run of the `inputs`, from this starting `state`.
    pub fn simulate(&self, inputs: &[&[f64]], state: &ArrayRef1<f64>) -> Vec<f64> {
        let (weights, kick) = (
            Vec::from_iter(self.weights.iter().chain(state).copied()),
            impulse(inputs[0].len(), self.timing.lead),
        );
        let response = self.with_drives(inputs, Some(kick), |drives| self.waves.respond(drives, &weights));
        response.into_iter().map(|value| value + self.level).collect()
    }

    /// The posterior variance of that output, if the state is known.
    pub fn variances(&self, inputs: &[&[f64]]) -> Vec<f64> {
        let mut variances = Vec::new();
        self.with_drives(inputs, None, |drives| {
            self.waves.responses(drives, &self.spread, |some| {
                variances.extend(some.rows().into_iter().map(|row| row.dot(&row)))
            });
        });
        variances
    }

    /// What a starting `state` alone adds to so many steps.
    pub fn transient(&self, state: &ArrayRef1<f64>, steps: usize) -> Vec<f64> {
        self.waves.respond(&[&impulse(steps, self.timing.lead)], &state.to_vec())
    }

    /// Whether it has a wave that hardly changes in the `longest` training run.
    pub fn integrates(&self, longest: usize) -> bool {
        self.waves.poles().any(|pole| pole.ln().norm() * (longest as f64) < 1.0)
    }

    /// The state that a run is taken to start from if nothing is known of it. It is zero unless the response integrates.
    /// Then the slow waves hold its level and its drift, which are those of the training runs.
    pub fn usual_state(&self, longest: usize) -> Array1<f64> {
        let (mean, integrates) =
            (self.states.mean_axis(Axis(0)).expect("some runs"), self.integrates(longest));
        let is_slow =
            |column: usize| integrates && self.waves.pole(column).ln().norm() * (longest as f64) < 64.0;
        Array1::from_shape_fn(mean.len(), |column| if is_slow(column) { mean[column] } else { 0.0 })
    }

    /// The places of one input's columns.
    fn of_input(&self, input: usize) -> Range<usize> {
        input * self.waves.width()..(input + 1) * self.waves.width()
    }

    /// One input's weights as the first column, and beside them their spread.
    fn columns(&self, input: usize) -> Array2<f64> {
        let own = self.of_input(input);
        joined([self.weights.slice(s![own.clone()]).insert_axis(Axis(1)), self.spread.slice(s![own, ..])], 1)
    }

    /// The response to one `input` that deviates from its origin by these values.
    pub fn response(&self, input: usize, deviations: &[f64]) -> Vec<f64> {
        let mut response = vec![0.0; self.timing.delays[input].min(deviations.len())];
        let weights = self.weights.slice(s![self.of_input(input)]).to_vec();
        response.extend(self.waves.respond(&[&deviations[..deviations.len() - response.len()]], &weights));
        response
    }

    /// The response to an impulse in one `input`, at so many `lags`. It is not followed once it is below rounding.
    pub fn impulse_response(&self, input: usize, lags: usize) -> Vec<f64> {
        let lasts = |(column, weight): (usize, &f64)| {
            (1e16 * weight.abs()).ln() / -self.waves.pole(column).norm().ln()
        };
        let longest =
            self.weights.slice(s![self.of_input(input)]).iter().enumerate().map(lasts).fold(1.0, f64::max);
        let mut response = self.response(
            input,
            &impulse(lags.min(self.timing.delays[input].saturating_add(longest as usize)), 0),
        );
        response.resize(lags, 0.0);
        response
    }

    /// [`Self::response`] with its posterior variance.
    pub fn uncertain_response(&self, input: usize, deviations: &[f64]) -> Vec<(f64, f64)> {
        let mut response = vec![(0.0, 0.0); self.timing.delays[input].min(deviations.len())];
        self.waves.responses(
            &[&deviations[..deviations.len() - response.len()]],
            &self.columns(input),
            |some| {
                response.extend(
                    some.rows()
                        .into_iter()
                        .map(|row| (row[0], row.iter().skip(1).map(|own| own * own).sum())),
                );
            },
        );
        response
    }

    /// At each of these `frequencies`, in radians a step: the complex gain from one input, and then its spread.
    pub fn gains(&self, input: usize, frequencies: &[f64]) -> Array2<Complex64> {
        let delay = self.timing.delays[input] as f64;
        let of_frequency = |&own: &f64| {
            let turn = Complex64::cis(-own * delay);
            self.waves.gains(own).map(move |gain| gain * turn)
        };
        let gains = Array1::from_iter(frequencies.iter().flat_map(of_frequency));
        let gains =
            gains.into_shape_with_order((frequencies.len(), self.waves.width())).expect("a gain for each");
        let columns = self.columns(input);
        let [real, imaginary] = [gains.mapv(|gain| gain.re), gains.mapv(|gain| gain.im)]
            .map(|part| product(part.view(), columns.view()));
        ndarray::Zip::from(&real).and(&imaginary).map_collect(|&re, &im| Complex64::new(re, im))
    }

    pub fn save(&self) -> Store {
        let poles = Array2::from(Vec::from_iter(self.waves.poles().map(|pole| [pole.re, pole.im])));
        Store::default()
            .array("poles", &poles)
            .array("origins", &Array1::from(self.timing.origins.clone()))
            .number("rests", self.timing.rests.into())
            .indices("delays", &self.timing.delays)
            .number("lead", self.timing.lead as f64)
            .array("weights", &self.weights)
            .array("spread", &self.spread)
            .array("states", &self.states)
            .number("level", self.level)
    }

    /// No delay is as long as the `longest` run.
    pub fn load(reader: &Reader, inputs: usize, runs: usize, longest: usize) -> Loaded<Self> {
        let poles = Vec::from_iter(
            reader
                .matrix("poles", None, 2, -1.0)?
                .rows()
                .into_iter()
                .map(|row| Complex64::new(row[0], row[1])),
        );
        let (waves, delays) = (Waves::new(poles.iter().copied()), reader.indices("delays", longest)?);
        if poles.is_empty() || poles.iter().any(|pole| pole.norm() >= 1.0) || !waves.poles().eq(poles) {
            return Err(reader.damaged("poles"));
        } else if delays.len() != inputs {
            return Err(reader.damaged("delays"));
        }
        Ok(Self {
            timing: Timing {
                origins: reader.vector("origins", inputs, ANY)?.to_vec(),
                rests: reader.number("rests", 0.0)? > 0.0,
                lead: reader.number("lead", 0.0)? as usize,
                delays,
            },
            weights: reader.vector("weights", inputs * waves.width(), ANY)?,
            spread: reader.matrix("spread", inputs * waves.width(), None, ANY)?,
            states: reader.matrix("states", runs, waves.width(), ANY)?,
            level: reader.number("level", ANY)?,
            waves,
        })
    }
}
