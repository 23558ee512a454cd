//! Figures, tables and notes of a fit to a recording.

use super::notes::{NAMED, broke_down, counted};
use super::{Axis, Figure, Mark, Panel, Scale, Series, Table, number};
use crate::Result;
use crate::fit::{Assessment, Forecast, Gain, Lag, SeriesAssessment, SeriesFit, SeriesModel, Spike, Stretch};

/// Longer lines are thinned to about this many points, and a held-out stretch is cut to this many measurements.
const POINTS: usize = 400;
/// A response is shown until all later lags cause less than this share of its variance.
const SHOWN: f64 = 1e-3;
/// A Bode plot spans at most this many decades of gain.
const DECADES: i32 = 5;

/// A line of (x, value, standard error), in a band of two standard errors that stays within `limits`. Of each run of
/// points that thinning makes one, the least and the greatest are kept, so that no peak is lost.
fn estimate(points: &[(f64, f64, f64)], (least, most): (f64, f64)) -> Series {
    let extremes = |some: &[(f64, f64, f64)]| {
        let by_value = |a: &usize, b: &usize| some[*a].1.total_cmp(&some[*b].1);
        let places = (0..some.len()).min_by(by_value).into_iter().chain((0..some.len()).max_by(by_value));
        Vec::from_iter(std::collections::BTreeSet::from_iter(places).into_iter().map(|at| some[at]))
    };
    let shown = Vec::from_iter(points.chunks((2 * points.len()).div_ceil(POINTS).max(1)).flat_map(extremes));
    let band = shown.iter().map(|&(x, value, sd)| {
        (x, (value - 2.0 * sd).clamp(least, most), (value + 2.0 * sd).clamp(least, most))
    });
    Series::new(
        Mark::Line,
        "fitted, ± 2 standard errors",
        shown.iter().map(|&(x, value, _)| (x, value.clamp(least, most))),
    )
    .colour(0)
    .band(band)
}

const ANYWHERE: (f64, f64) = (f64::MIN, f64::MAX);

/// An axis of a `quantity` that is measured in the recording's `unit` of time.
fn in_time(quantity: &str, unit: &str) -> Axis {
    Axis::linear(format!("{quantity} ({unit})"))
}

fn frequencies(unit: &str) -> Axis {
    Axis::new(Scale::Log, format!("frequency (cycles per {unit})"))
}

impl SeriesModel {
    /// The impulse and the step response to the input of this name.
    pub fn response_figure(&self, input: &str) -> Result<Figure> {
        let memories = self.memories(SHOWN);
        let memory = self.inputs().iter().position(|own| *own == input).map_or(1, |at| memories[at]);
        let lags = self.lags(input, memory + memory / 4 + 4)?;
        let panel = |title: &str, unit: String, point: fn(&Lag) -> (f64, f64, f64)| {
            let line = estimate(&Vec::from_iter(lags.iter().map(point)), ANYWHERE);
            Panel::new(
                format!("{title} of {} to {input}", self.output()),
                in_time("lag", self.unit()),
                Axis::linear(unit),
            )
            .with([line])
        };
        Ok(Figure::new([
            panel("Impulse response", format!("output per input, per {}", self.unit()), |own| {
                (own.lag, own.impulse, own.impulse_sd)
            }),
            panel("Step response", "output per input".into(), |own| (own.lag, own.step, own.step_sd)),
        ]))
    }

    /// The gain and the unwrapped phase from the input of this name, against frequency.
    pub fn bode_figure(&self, input: &str) -> Result<Figure> {
        let gains = self.frequency_response(input)?;
        let line = |point: fn(&Gain) -> (f64, f64, f64), limits| {
            [estimate(&Vec::from_iter(gains.iter().map(point)), limits)]
        };
        let greatest = |of: fn(&Gain) -> f64| gains.iter().map(of).fold(f64::MIN_POSITIVE, f64::max);
        let most = greatest(|own| own.gain + 2.0 * own.gain_sd);
        let least = gains
            .iter()
            .map(|own| (own.gain - 2.0 * own.gain_sd).max(0.3 * own.gain))
            .fold(most, f64::min)
            .max(most / 10f64.powi(DECADES));
        let panel = |title: &str, y: Axis| {
            Panel::new(format!("{title} from {input} to {}", self.output()), frequencies(self.unit()), y)
        };
        Ok(Figure::new([
            panel("Gain", Axis::new(Scale::Log, "output per input"))
                .with(line(|own| (own.frequency, own.gain, own.gain_sd), (least, most))),
            panel("Phase", Axis::linear("degrees; a delay is negative"))
                .with(line(|own| (own.frequency, own.phase, own.phase_sd.min(90.0)), ANYWHERE)),
        ]))
    }

    /// The foretold errors against the length of the recording.
    pub fn outlook_figure(&self) -> Figure {
        Forecast::steps_figure(&self.outlook())
    }
}

impl Forecast {
    /// Like [`Self::figure`], for the steps of a recording.
    pub fn steps_figure(curve: &[Self]) -> Figure {
        let mut figure = Self::figure(curve);
        (figure.panels[0].title, figure.panels[0].x.label) =
            ("With a longer recording".into(), "steps".into());
        figure
    }
}

impl SeriesFit {
    /// Each candidate's held-out error and weight, best first, after the blend's.
    pub fn table(&self) -> Table {
        let scores = self
            .assessment
            .scores
            .iter()
            .map(|own| (own.candidate.clone(), own.error, own.weight, own.failure.is_some()));
        super::fits::candidates(self.assessment.error, scores.collect())
    }

    /// The end of the last held-out stretch: its simulation in the band, against the measurements.
    pub fn held_out_figure(&self) -> Figure {
        let (Stretch { first, measured, simulated, half_width }, model) =
            (&self.assessment.example, &self.model);
        let steps = Vec::from_iter((0..measured.len()).rev().filter(|&step| !measured[step].is_nan()));
        let time = |step: usize| (first + step) as f64 * model.step();
        let panel = |title: &str, steps: &[usize]| {
            let line = Vec::from_iter(
                (steps[steps.len() - 1]..=steps[0])
                    .map(|step| (time(step), simulated[step], half_width / 2.0)),
            );
            let dots =
                steps.iter().step_by(steps.len().div_ceil(POINTS)).map(|&step| (time(step), measured[step]));
            Panel::new(title, in_time("time from the start", model.unit()), Axis::linear(model.output()))
                .with([
                    Series::new(Mark::Dots, "measured", dots).colour(1),
                    Series { name: "simulated, with its band".into(), ..estimate(&line, ANYWHERE) },
                ])
        };
        let misses = Vec::from_iter(
            steps
                .iter()
                .rev()
                .step_by(steps.len().div_ceil(POINTS))
                .map(|&step| (time(step), measured[step] - simulated[step])),
        );
        let edge = |name: &str, side: f64| {
            Series::new(
                Mark::Dashed,
                name,
                [0, measured.len() - 1].map(|step| (time(step), side * half_width)),
            )
        };
        Figure::new([
            panel("The end of the held-out stretch", &steps[..steps.len().min(POINTS / 3)]),
            Panel::new(
                "What it misses, over all of it",
                in_time("time from the start", model.unit()),
                Axis::linear("measured less simulated"),
            )
            .with([
                Series::new(Mark::Dots, "misses", misses).colour(1),
                edge("the band", 1.0),
                edge("", -1.0),
            ]),
        ])
    }

    /// The inputs' power against frequency.
    pub fn excitation_figure(&self) -> Figure {
        let all = &self.assessment.excitation;
        let lines = all.iter().take(6).enumerate().map(|(at, own)| {
            Series::new(
                Mark::Line,
                &*own.input,
                own.spectrum.iter().map(|&(frequency, share)| (frequency, share.max(1e-12))),
            )
            .colour(at)
        });
        let ends = [all[0].spectrum[0].0, 0.5 / self.model.step()]
            .map(|frequency| (frequency, Assessment::UNEXCITED));
        Panel::new(
            "What the inputs excite",
            frequencies(self.model.unit()),
            Axis::new(Scale::Log, "share of the greatest power"),
        )
        .with(lines.chain([Series::new(Mark::Dashed, "not excited below this", ends)]))
        .into()
    }

    /// A sentence for each finding, without its full stop. `place` says when a step was.
    pub fn notes(&self, place: impl Fn(usize) -> String) -> Vec<String> {
        let SeriesAssessment {
            filled,
            left_out,
            depends,
            designed,
            at_rest,
            correlation_length,
            constant,
            alike,
            scores,
            ..
        } = &self.assessment;
        let mut notes = Vec::new();
        let mut note = |holds: bool, text: String| notes.extend(holds.then_some(text));
        let spikes = &self.assessment.spikes;
        for Spike { signal, step, value } in spikes.iter().take(NAMED) {
            note(
                true,
                format!(
                    "{signal} at {}: {} fits neither its neighbours nor the other signals, and was treated as a gap",
                    place(*step),
                    number(*value, 6)
                ),
            );
        }
        note(
            spikes.len() > NAMED,
            format!("The same goes for {} more", counted(spikes.len().saturating_sub(NAMED), "value")),
        );
        note(
            *filled > 0,
            format!(
                "Completed {} from their neighbours; what is left in doubt widens the bands",
                counted(*filled, "missing input value")
            ),
        );
        note(
            *left_out > 0,
            format!(
                "Left out {} that the gaps in the inputs leave in doubt",
                counted(*left_out, "output value")
            ),
        );
        constant.iter().for_each(|name| {
            note(true, format!("{name} is constant, so its effect is unknown, and is taken to be none"))
        });
        for [first, second] in alike {
            note(
                true,
                format!(
                    "{first} and {second} are nearly proportional, so only their joint effect is known, and not how they share it"
                ),
            );
        }
        note(!depends, "No response is clearly more probable than that the inputs have no effect, so the model is the output's mean".into());
        note(
            *at_rest && *depends,
            "The recording starts at rest, with each input holding its first level".into(),
        );
        note(
            *correlation_length > 2.0,
            format!(
                "The noise is correlated in time: about {} values are worth one independent one, which the fit allows for",
                number(*correlation_length, 2)
            ),
        );
        note(
            *designed,
            "Each input changes within one stretch only, as in a step test, so held-out errors say little, and the model was chosen by marginal likelihood".into(),
        );
        for score in scores {
            notes.extend(score.failure.iter().map(|reason| broke_down(&score.candidate, reason)));
        }
        notes
    }

    /// Shows the table of candidates in a notebook.
    pub fn evcxr_display(&self) {
        self.table().evcxr_display();
    }
}
