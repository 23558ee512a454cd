//! Figures and tables of sweeps.

use super::rows::Rows;
use super::studies::{ERROR, GAP};
use super::{Axis, Figure, Mark, Panel, Scale, Series, Table, learning_curves, number};
use crate::numerics::Summary;
use crate::row;
use crate::study::{Curve, Member, Swept, assignment};

/// The label of an axis of rates.
pub(super) const RATE: &str = "rate exponent r";
/// A panel has no more learning curves than there are colours.
const CURVES: usize = 6;

/// Members in order of the value on the horizontal axis.
type Line<'a> = Vec<(f64, &'a Member)>;

/// A rate against a swept value: the theory dashed, the expected error's slope as a line, and the mean slope of single
/// replicates as dots, in a band of one standard deviation.
pub(super) fn rate_series(
    name: &str,
    colour: usize,
    theory: Vec<(f64, f64)>,
    expected: Vec<(f64, f64)>,
    sampled: Vec<(f64, Summary)>,
) -> [Series; 3] {
    let band = sampled
        .iter()
        .map(|(x, rate)| (*x, rate.mean - rate.sd.unwrap_or(0.0), rate.mean + rate.sd.unwrap_or(0.0)));
    let (line_name, dots_name) = if sampled.is_empty() { (name, "") } else { ("", name) };
    [
        Series::new(Mark::Line, line_name, expected).colour(colour),
        Series::new(Mark::Dots, dots_name, sampled.iter().map(|(x, rate)| (*x, rate.mean)))
            .colour(colour)
            .band(band),
        Series::new(Mark::Dashed, "", theory).colour(colour),
    ]
}

/// Adds the legend's entry for the dashed lines, if there are any.
pub(super) fn with_theory(panel: Panel, name: &str) -> Panel {
    let has_theory = panel
        .series
        .iter()
        .any(|own| own.mark == Mark::Dashed && own.points.iter().any(|point| point.1.is_finite()));
    panel.with(has_theory.then(|| Series::new(Mark::Dashed, name, [])))
}

impl Swept {
    fn rows(&self) -> Rows<'_> {
        Rows(&self.names, self.members.iter().map(|member| (&*member.values, &member.outcome)).collect())
    }

    /// The rates.
    pub fn table(&self) -> Table {
        self.rows().rates()
    }

    /// The rates as plain numbers.
    pub fn rate_numbers(&self) -> Table {
        self.rows().table(true, &["theory", "expected", "monte_carlo"], |_, curve| {
            let [expected, sampled] =
                [curve.expected_slope, curve.sampled_slope].map(|slope| slope.map(|slope| slope.rate));
            vec![row![curve.theory.as_ref().ok().map(|rate| rate.exponent), expected, sampled]]
        })
    }

    /// Every point of every curve.
    pub fn points_table(&self) -> Table {
        self.rows().points(false)
    }

    /// The horizontal axis, which is the name with more values, and the members along it for each value of the other.
    fn lines(&self) -> (Axis, Vec<(String, Line<'_>)>) {
        let distinct = |name: usize| {
            let mut values = Vec::from_iter(
                self.members.iter().map(|member| member.values.get(name).copied().unwrap_or(0.0)),
            );
            values.sort_by(f64::total_cmp);
            values.dedup();
            values
        };
        let (across, other) = if distinct(1).len() > distinct(0).len() { (1, 0) } else { (0, 1) };
        let (xs, value) = (distinct(across), |member: &Member, name: usize| {
            member.values.get(name).copied().unwrap_or(0.0)
        });
        let line = |fixed: f64| {
            let members = self.members.iter().filter(|member| value(member, other) == fixed);
            let mut members = Vec::from_iter(members.map(|member| (value(member, across), member)));
            members.sort_by(|a, b| a.0.total_cmp(&b.0));
            (assignment(self.names.get(other..=other).unwrap_or_default(), &[fixed]), members)
        };
        let axis = Axis::new(
            Scale::spanning(xs[0], xs[xs.len() - 1]),
            self.names.get(across).cloned().unwrap_or_default(),
        );
        (axis, distinct(other).into_iter().map(line).collect())
    }

    /// A panel for each of the outcomes' [`Outcome::groups`] and each value of the second name.
    fn panels(&self, y: &Axis, series: impl Fn(&str, usize, Vec<(f64, &Curve)>) -> Vec<Series>) -> Figure {
        let (x, lines) = self.lines();
        let mut panels = Vec::new();
        for (title, places) in self.members[0].outcome.groups() {
            for (fixed, members) in &lines {
                let series = places.iter().enumerate().flat_map(|(colour, (place, name))| {
                    let own = members
                        .iter()
                        .filter_map(|(x, member)| Some((*x, member.outcome.all_curves().nth(*place)?)));
                    series(name, colour, own.collect())
                });
                panels.push(Panel::new(joined(&title, fixed), x.clone(), y.clone()).with(series));
            }
        }
        Figure::new(panels)
    }

    /// The rates against the swept values, beside the theory.
    pub fn figure(&self) -> Figure {
        let figure = self.panels(&Axis::linear(RATE), |name, colour, curves| {
            let each = |value: fn(&Curve) -> Option<f64>| {
                Vec::from_iter(curves.iter().map(|(x, curve)| (*x, value(curve).unwrap_or(f64::NAN))))
            };
            let sampled =
                curves.iter().filter_map(|(x, curve)| Some((*x, curve.replicate_slopes?))).collect();
            let theory = each(|curve| Some(curve.theory.as_ref().ok()?.exponent));
            rate_series(name, colour, theory, each(|curve| Some(curve.expected_slope?.rate)), sampled).into()
        });
        // One scale for all panels, from 0 to 1 at least, so that a rate which hardly moves looks so.
        let rates = || {
            figure
                .panels
                .iter()
                .flat_map(|panel| &panel.series)
                .flat_map(|series| &series.points)
                .map(|point| point.1)
        };
        let y = Axis::linear(RATE)
            .limits(rates().fold(0.03, f64::min) - 0.03, rates().fold(1.0, f64::max) + 0.03);
        Figure::new(
            figure.panels.into_iter().map(|panel| with_theory(Panel { y: y.clone(), ..panel }, "theory")),
        )
    }

    /// The errors at the largest sample size against the swept values.
    pub fn error_figure(&self) -> Figure {
        let mut figure = self.panels(&Axis::new(Scale::Log, ERROR), |name, colour, curves| {
            let last = Vec::from_iter(
                curves.iter().filter_map(|(x, curve)| Some((*x, curve.points.last()?.error()?))),
            );
            vec![
                Series::new(Mark::Line, "", last.clone()).colour(colour),
                Series::new(Mark::Dots, name, last).colour(colour),
            ]
        });
        figure.panels.retain(|panel| !panel.title.starts_with(GAP));
        figure
    }

    /// The learning curves of some evenly spread values, with a panel for each estimator and test measure.
    pub fn curves_figure(&self) -> Figure {
        let ((axis, lines), first) = (self.lines(), &self.members[0].outcome);
        let mut panels = Vec::new();
        for (place, curve) in first.all_curves().enumerate() {
            for (fixed, members) in &lines {
                let count = members.len().min(CURVES);
                let shown = (0..count).map(|at| members[at * (members.len() - 1) / (count - 1).max(1)]);
                let named = shown.filter_map(|(x, member)| {
                    let name = format!("{} = {}", axis.label, number(x, 4));
                    Some(Curve { name, ..member.outcome.all_curves().nth(place)?.clone() })
                });
                let title = match (&*curve.name, first.study.estimators.len()) {
                    (Curve::GAP, _) => GAP.into(),
                    (name, 0) => format!("Test measure: {name}"),
                    (name, _) => format!("{}, tested on {name}", curve.estimator),
                };
                panels.push(learning_curves(&joined(&title, fixed), &Vec::from_iter(named)));
            }
        }
        panels.iter_mut().for_each(super::studies::label_gap);
        Figure::new(panels)
    }

    /// Shows the rates in a notebook, after any warnings.
    pub fn evcxr_display(&self) {
        for Member { values, outcome } in &self.members {
            outcome
                .warnings
                .iter()
                .for_each(|warning| println!("warning, for {}: {warning}", assignment(&self.names, values)));
        }
        self.figure().evcxr_display();
    }
}

fn joined(title: &str, fixed: &str) -> String {
    if fixed.is_empty() { title.into() } else { format!("{title}; {fixed}") }
}
