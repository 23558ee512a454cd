//! Figures and tables of fitted models.

use super::fields::{Colours, picture};
use super::{Axis, Figure, Mark, Panel, Scale, Series, Table};
use crate::fit::{Fit, Forecast, HeldOut, Interval, Layout, ModelPlan};
use crate::row;
use ndarray::{Array2, ArrayRef, ArrayView1, Dimension};

/// Longer curves are thinned, or cut to a stretch of this many points, so that a figure stays small and legible.
pub(super) const POINTS: usize = 200;

/// The horizontal axis of a channel's curves, and each point's place on it.
pub(super) fn abscissa(layout: &Layout) -> (Axis, Vec<f64>) {
    let label = layout.axis.clone().unwrap_or_else(|| format!("coordinate of {}", layout.name));
    match layout.coordinates() {
        Some(days) if layout.is_dated => {
            let start = days[0].min(days[days.len() - 1]).floor();
            (
                Axis::linear(format!("days since {}", layout.spell(start))),
                days.iter().map(|day| day - start).collect(),
            )
        }
        Some(points) => (Axis::linear(label), points.into()),
        None => counted(&format!("point of {}", layout.name), layout.points()),
    }
}

/// The same for points that are only counted.
fn counted(label: &str, points: usize) -> (Axis, Vec<f64>) {
    (Axis::linear(label), (1..=points).map(|point| point as f64).collect())
}

pub(super) fn largest<'a>(values: impl IntoIterator<Item = &'a f64>) -> f64 {
    values.into_iter().fold(0.0, |largest, value| value.abs().max(largest))
}

/// A panel for each named array of functions: its first three curves, or its first image.
///
/// # Panics
/// Unless each array has two to four axes and a function in it.
pub fn functions<D: Dimension>(named: &[(&str, &ArrayRef<f64, D>)]) -> Figure {
    Figure::new(named.iter().map(|(title, functions)| {
        let functions = functions.view().into_dyn();
        if functions.ndim() > 2 {
            let first = functions.index_axis(ndarray::Axis(0), 0);
            return picture(title, first.view(), Colours::Signed(largest(&first)));
        }
        let (axis, places) = counted("grid point", functions.shape()[1]);
        let curves = functions.outer_iter().take(3).enumerate().map(|(index, curve)| {
            Series::new(
                Mark::Line,
                format!("function {}", index + 1),
                places.iter().copied().zip(curve.iter().copied()),
            )
            .colour(index)
        });
        Panel::new(*title, axis, Axis::linear("value")).with(curves)
    }))
}

/// A predicted curve in its band, with the values that it is compared with.
fn banded_curve(
    title: &str,
    output: Option<&Layout>,
    [mean, lower, upper]: [ArrayView1<f64>; 3],
    values: Series,
) -> Panel {
    let (axis, places) = output.map_or_else(|| counted("output point", mean.len()), abscissa);
    let shown = || if mean.len() > 4 * POINTS { 0..POINTS } else { 0..mean.len() };
    let predicted =
        Series::new(Mark::Line, "predicted, with its band", shown().map(|at| (places[at], mean[at])));
    let values = Series { points: shown().map(|at| (places[at], values.points[at].1)).collect(), ..values };
    let title =
        if shown().len() < mean.len() { format!("{title}, first {POINTS} points") } else { title.into() };
    Panel::new(title, axis, Axis::linear(output.map_or("output", |own| &own.name)))
        .with([values, predicted.colour(0).band(shown().map(|at| (places[at], lower[at], upper[at])))])
}

impl Interval {
    /// One predicted curve, counted from 0, in its band, against the same row of `actual`.
    ///
    /// # Panics
    /// If there is no such row, or `actual` has another shape.
    pub fn figure(&self, title: &str, row: usize, actual: &Array2<f64>) -> Figure {
        let curves = [&self.mean, &self.lower, &self.upper].map(|all| {
            all.index_axis(ndarray::Axis(0), row).iter().copied().collect::<ndarray::Array1<f64>>()
        });
        let actual =
            Series::new(Mark::Dots, "actual", actual.row(row).iter().map(|&value| (0.0, value))).colour(1);
        banded_curve(title, None, curves.each_ref().map(|curve| curve.view()), actual).into()
    }
}

/// The table of a blend's `error`, and of each candidate's name, error and weight, and whether it broke down.
pub(super) fn candidates(error: f64, mut scores: Vec<(String, f64, f64, bool)>) -> Table {
    scores.sort_by(|a, b| a.1.total_cmp(&b.1));
    let rows = scores.into_iter().map(|(name, error, weight, broke_down)| {
        row![name + if broke_down { " (broke down)" } else { "" }, error, (weight > 0.0).then_some(weight)]
    });
    Table::new(
        &["candidate", "held-out error", "weight"],
        std::iter::once(row!["the blend", error, None::<f64>]).chain(rows),
    )
}

impl Fit {
    /// Each candidate's held-out error and weight, best first, after the blend's.
    pub fn table(&self) -> Table {
        let scores = self.assessment.scores.iter().map(|own| {
            let name = if self.assessment.has_dropped(own) {
                format!("{} (out after {} pairs)", own.candidate, own.held_out)
            } else {
                own.candidate.to_string()
            };
            (name, own.error, own.weight, own.failure.is_some())
        });
        candidates(self.assessment.error, scores.collect())
    }

    /// What the held-out error would be without each of several inputs.
    pub fn inputs_table(&self) -> Table {
        let without = self.model.inputs().iter().zip(&self.assessment.errors_without);
        let rows = without.map(|(input, &error)| row![&*input.name, error, error / self.assessment.error]);
        Table::new(&["input", "held-out error without it", "times the error with all"], rows)
    }

    /// The typical and the worst held-out prediction. `labels` name the rows.
    pub fn held_out_figure(&self, labels: Option<&[String]>) -> Figure {
        let panels = |kind: &str, pair: &HeldOut| {
            let name = labels
                .and_then(|labels| labels.get(pair.row))
                .map_or(format!("row {}", pair.row + 1), String::clone);
            if self.model.output().is_field() {
                return self.model.pair_panels(kind, &name, pair);
            }
            let (lower, upper) = (&pair.predicted - &pair.half_width, &pair.predicted + &pair.half_width);
            let measured =
                Series::new(Mark::Dots, "measured", pair.measured.iter().map(|&value| (0.0, value)))
                    .colour(1);
            vec![banded_curve(
                &format!("{kind}: {name}"),
                Some(self.model.output()),
                [pair.predicted.view(), lower.view(), upper.view()],
                measured,
            )]
        };
        Figure::new(
            [panels("Typical", &self.assessment.typical), panels("Worst", &self.assessment.worst)].concat(),
        )
    }

    /// The inputs' variance against frequency.
    pub fn excitation_figure(&self) -> Figure {
        let spectrum = &self.assessment.input_spectrum;
        // An odd stride shows both parities, of which inputs often excite only one.
        let shown = spectrum
            .iter()
            .step_by(spectrum.len().div_ceil(2 * POINTS) | 1)
            .map(|&(cycles, share)| (cycles, share.max(1e-12)));
        let threshold = [spectrum[0].0, spectrum[spectrum.len() - 1].0]
            .map(|cycles| (cycles, crate::fit::Assessment::UNEXCITED));
        let (x, y) = (
            Axis::linear("cycles across the domain"),
            Axis::new(Scale::Log, "share of the greatest variance"),
        );
        Panel::new("What the inputs excite", x, y)
            .with([
                Series::new(Mark::Dots, "inputs", shown).colour(0),
                Series::new(Mark::Dashed, "not excited below this", threshold),
            ])
            .into()
    }

    /// Shows the table of candidates in a notebook.
    pub fn evcxr_display(&self) {
        self.table().evcxr_display();
    }
}

impl Forecast {
    /// Foretold errors against the number of pairs, in their ranges.
    pub fn figure(curve: &[Self]) -> Figure {
        let line = |mark, name, value: fn(&Self) -> f64| {
            Series::new(mark, name, curve.iter().map(|point| (point.n as f64, value(point))))
        };
        let range = |ends: fn(&Self) -> [f64; 2]| {
            curve.iter().map(move |point| (point.n as f64, ends(point)[0], ends(point)[1]))
        };
        let panel = Panel::against_samples("With more pairs", "error over the outputs' variance").with([
            line(Mark::Line, "new measurements", |point| point.error)
                .colour(0)
                .band(range(|point| point.error_range)),
            line(Mark::Line, "noise-free response", |point| point.noise_free_error)
                .colour(1)
                .band(range(|point| point.noise_free_range)),
            line(Mark::Dashed, "the noise, at most", |point| point.noise_floor),
        ]);
        panel.into()
    }

    /// The same as a table.
    pub fn table(curve: &[Self]) -> Table {
        let of_point =
            |&Self {
                 n,
                 error,
                 error_range: [low, high],
                 noise_free_error,
                 noise_free_range: [least, most],
                 ..
             }| { row![n, error, low, high, noise_free_error, least, most] };
        let columns = ["pairs", "error on new measurements", "low", "high"];
        let noise_free = ["error on the noise-free response", "noise-free low", "noise-free high"];
        Table::new(&[&columns[..], &noise_free].concat(), curve.iter().map(of_point))
    }
}

impl ModelPlan {
    /// Shows the answer and the foretold errors in a notebook.
    pub fn evcxr_display(&self) {
        println!("{}", self.answer);
        Forecast::figure(&self.curve).evcxr_display();
    }
}
