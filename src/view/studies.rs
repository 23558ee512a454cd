//! Figures and tables of studies and plans.

use super::rows::{RATE_COLUMNS, Rows, rate_cells, size};
use super::{Axis, Cell, Figure, Mark, Panel, Scale, Series, Table, guides, number};
use crate::diagonal::Parts;
use crate::numerics::{Slope, Summary};
use crate::row;
use crate::study::paper::beyond::Trace;
use crate::study::{Curve, Family, Outcome, Plan, Point};
use ndarray::Array1;

/// The title of the gap's panels starts with this.
pub(super) const GAP: &str = "Generalization gap";
pub(super) const ERROR: &str = "relative squared error";

/// Learning curves: a line for the expected error, dots and a band of one standard deviation for the
/// replicates, and the theoretical slope dashed, as near each curve as it can be without crossing any.
pub fn learning_curves(title: &str, curves: &[Curve]) -> Panel {
    let mut panel = Panel::against_samples(title, ERROR);
    let (mut colours, mut slopes) = (Vec::new(), Vec::new());
    for (index, curve) in curves.iter().enumerate() {
        let (expected, sampled) = (
            curve.expected(),
            curve.points.iter().filter_map(|point| Some((point.n as f64, point.sampled?))),
        );
        let dots = summaries(
            &curve.name,
            &sampled.collect::<Vec<_>>(),
            |summary| summary.sd.unwrap_or(0.0),
            Scale::Log,
        )
        .colour(index);
        let last = expected.last().or(dots.points.last()).copied();
        if let (Ok(rate), Some(slope), Some((n, error))) =
            (&curve.theory, curve.expected_slope.or(curve.sampled_slope), last)
        {
            let sizes =
                curve.points.iter().map(|point| point.n as f64).filter(|&size| size >= slope.window.0);
            slopes.push(Vec::from_iter(sizes.map(|size| (size, error * rate.at(size) / rate.at(n)))));
            colours.push(index);
        }
        let name = if dots.points.is_empty() { &curve.name } else { "" };
        panel.series.push(Series::new(Mark::Line, name, expected).colour(index));
        panel.series.extend((!dots.points.is_empty()).then_some(dots));
    }
    guides::separate(&mut slopes, &Vec::from_iter(panel.series.iter().map(|series| &series.points[..])));
    let legend = (!slopes.is_empty()).then(|| Series::new(Mark::Dashed, "theory's slope", []));
    let guide = |(points, colour)| Series::new(Mark::Dashed, "", points).colour(colour);
    panel.with(slopes.into_iter().zip(colours).map(guide).chain(legend))
}

/// Means as dots, in a band of ± `width`. On a logarithmic axis the band stops at a quarter of the mean.
fn summaries(name: &str, points: &[(f64, Summary)], width: impl Fn(&Summary) -> f64, scale: Scale) -> Series {
    let floor = |mean: f64| if scale == Scale::Log { mean / 4.0 } else { 0.0 };
    let band = points.iter().map(|(x, y)| (*x, (y.mean - width(y)).max(floor(y.mean)), y.mean + width(y)));
    Series::new(Mark::Dots, name, points.iter().map(|(x, y)| (*x, y.mean))).band(band)
}

/// Averages against the sample size, each in a band of two standard errors.
pub fn traces(title: &str, y: Axis, traces: &[Trace<Summary>]) -> Panel {
    let scale = y.scale;
    let series = traces.iter().enumerate().flat_map(|(index, trace)| {
        let dots = summaries(&trace.name, &trace.points, |summary| 2.0 * summary.standard_error(), scale)
            .colour(index);
        [Series::new(Mark::Line, "", dots.points.clone()).colour(index), dots]
    });
    Panel { y, ..Panel::against_samples(title, "") }.with(series)
}

/// Measured points against a predicted line. The axes are logarithmic if x is positive and spans a factor of 30.
pub fn against(
    title: &str,
    x: &str,
    y: &str,
    measured: &[(f64, f64)],
    predicted: impl Fn(f64) -> f64,
) -> Figure {
    let (low, high) =
        measured.iter().fold((f64::MAX, f64::MIN), |(low, high), p| (p.0.min(low), p.0.max(high)));
    let scale = Scale::spanning(low, high);
    let places = match scale {
        Scale::Log => Array1::logspace(2.0, low.log2(), high.log2(), 141),
        Scale::Linear => Array1::linspace(low, high, 141),
    };
    let line = Series::new(Mark::Dashed, "predicted", places.iter().map(|&x| (x, predicted(x))));
    let dots = Series::new(Mark::Dots, "measured", measured.to_vec()).colour(0);
    Panel::new(title, Axis::new(scale, x), Axis::new(scale, y)).with([line, dots]).into()
}

impl std::fmt::Display for Slope {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let error = self.standard_error.is_finite().then(|| format!(" ± {:.4}", self.standard_error));
        f.write_str(&format!("{:.4}{}", self.rate, error.unwrap_or_default()).replace('-', "−"))
    }
}

/// The theoretical and the measured exponents of curves. `first` heads the column of their names.
pub fn rates_table(first: &str, curves: &[Curve]) -> Table {
    let rows = curves.iter().map(|curve| [row![&*curve.name], rate_cells(curve)].concat());
    Table::new(&[&[first], &RATE_COLUMNS[..]].concat(), rows)
}

/// The gap is no relative error.
pub(super) fn label_gap(panel: &mut Panel) {
    if panel.title.starts_with(GAP) {
        panel.y.label = "mean absolute gap".into();
    }
}

impl Outcome {
    /// What tells one of the curves from the others.
    pub fn label(&self, curve: &Curve) -> String {
        match (self.study.estimators.len(), self.study.tests.len()) {
            _ if curve.name == Curve::GAP => curve.name.clone(),
            (0, _) => curve.name.clone(),
            (_, 0) => curve.estimator.to_string(),
            _ => format!("{}, {}", curve.estimator, curve.name),
        }
    }

    /// The curves that belong in one panel: its title, and each one's place among all curves, with its legend.
    /// Estimators are compared under one test measure, and the gap stands alone.
    pub(super) fn groups(&self) -> Vec<(String, Vec<(usize, String)>)> {
        let (tests, curves) = (self.study.tests.len().max(1), || self.curves.iter().enumerate());
        let under = |test: usize| {
            let own =
                curves().skip(test).step_by(tests).map(|(place, curve)| (place, curve.estimator.to_string()));
            (format!("Test measure: {}", self.curves[test].name), own.collect())
        };
        let mut groups = match self.study.estimators.first().filter(|_| self.curves.len() == tests) {
            None if self.curves.len() > tests => (0..tests).map(under).collect(),
            only => {
                let title =
                    only.map_or("Test error".into(), |estimator| format!("Test error of {estimator}"));
                vec![(title, curves().map(|(place, curve)| (place, curve.name.clone())).collect())]
            }
        };
        groups.extend(self.gap.as_ref().map(|_| (GAP.into(), vec![(self.curves.len(), "posterior".into())])));
        groups
    }

    /// The learning curves.
    pub fn figure(&self) -> Figure {
        let all = Vec::from_iter(self.all_curves());
        Figure::new(self.groups().into_iter().map(|(title, places)| {
            let curves = places.into_iter().map(|(place, name)| Curve { name, ..all[place].clone() });
            let mut panel = learning_curves(
                if all.len() == self.study.tests.len().max(1) { "Learning curves" } else { &title },
                &Vec::from_iter(curves),
            );
            label_gap(&mut panel);
            panel
        }))
    }

    /// The bias, the variance and the spread under the first test measure. A matrix has no such parts.
    pub fn parts_figure(&self) -> Figure {
        let series = ["squared bias", "variance", "spread"].into_iter().enumerate().map(|(index, name)| {
            let part = |parts: Parts| [parts.bias, parts.variance, parts.spread][index];
            let points =
                self.curves[0].points.iter().filter_map(|point| Some((point.n as f64, part(point.parts?))));
            Series::new(Mark::Line, name, points).colour(index + 3)
        });
        Panel::against_samples(format!("Parts of the error: {}", self.curves[0].name), ERROR)
            .with(series)
            .into()
    }

    /// The rates.
    pub fn table(&self) -> Table {
        Rows(&[], vec![(&[], self)]).rates()
    }

    /// Each estimator's error at the largest sample size, and its ratio to the least under the same test measure.
    pub fn comparison(&self) -> Table {
        let last = |curve: &Curve| curve.points.last().and_then(Point::error).unwrap_or(f64::NAN);
        let rows = self.curves.iter().map(|curve| {
            let least = self
                .curves
                .iter()
                .filter(|other| other.name == curve.name)
                .map(last)
                .fold(f64::NAN, f64::min);
            let ratio = last(curve) / least;
            row![
                curve.estimator.to_string(),
                &*curve.name,
                last(curve),
                if ratio < 100.0 { format!("{ratio:.2}").into() } else { Cell::from(ratio) }
            ]
        });
        let error = format!(
            "error at N = {}",
            size(self.curves[0].points.last().map_or(0.0, |point| point.n as f64))
        );
        Table::new(&["estimator", "test", &error, "over the least"], rows)
    }

    /// Every point of every curve, with the setting of an estimator that has one.
    pub fn points_table(&self) -> Table {
        Rows(&[], vec![(&[], self)])
            .points(self.curves.iter().any(|curve| !curve.points[0].setting.is_empty()))
    }

    /// Shows the learning curves in a notebook, after any warnings.
    pub fn evcxr_display(&self) {
        self.warnings.iter().for_each(|warning| println!("warning: {warning}"));
        self.figure().evcxr_display();
    }
}

impl Family {
    /// Each variant's first learning curve.
    pub fn figure(&self) -> Figure {
        learning_curves("Learning curves", &self.curves()).into()
    }

    /// Their rates.
    pub fn table(&self) -> Table {
        rates_table("variant", &self.curves())
    }

    /// Shows the learning curves in a notebook.
    pub fn evcxr_display(&self) {
        self.figure().evcxr_display();
    }
}

impl Plan {
    /// The sample sizes needed, as the study is and with each improvement.
    pub fn table(&self) -> Table {
        let shown = |n: Option<u64>| n.map_or("never".into(), Cell::from);
        let rows = self.tests.iter().map(|test| {
            let needed = [test.answer.n, test.half_noise, test.rougher_inputs, test.better_prior];
            row![&*test.name]
                .into_iter()
                .chain(needed.into_iter().chain(test.best_inputs).map(shown))
                .collect()
        });
        let target = format!("N for {}", number(self.error, 3));
        let mut columns = vec!["test", &target, "half the noise", "rougher inputs", "best prior"];
        columns.extend(self.tests[0].best_inputs.map(|_| "best inputs"));
        Table::new(&columns, rows)
    }

    /// Shows the table in a notebook.
    pub fn evcxr_display(&self) {
        self.table().evcxr_display();
    }
}
