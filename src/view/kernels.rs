//! Figures of a fitted operator: its kernel, or its gains.

use super::fits::{POINTS, abscissa, largest};
use super::{Axis, Figure, Image, Mark, Panel, Scale, Series, number};
use crate::fit::{Basis, Layout, Model, Response};
use ndarray::{Array2, ArrayView1, Zip, s};
use std::ops::Range;

/// A kernel is shown as its mean over at most this many cells a side.
const CELLS: usize = 128;
/// β is often unknown at a point, but known on average over a stretch. There are this many.
const STRETCHES: usize = 12;
/// β over a whole field takes a time that is quadratic in its points: about a second for this many.
const WHOLE: usize = 1 << 13;
/// More of a factor's levels could not be told apart in one panel.
const LEVELS: usize = 6;

/// A channel's points, gathered into cells of equal width.
struct Cells {
    axis: Axis,
    /// The middle of each, in rising order.
    places: Vec<f64>,
    /// The points in each, or the nearest one if there are none.
    points: Vec<Range<usize>>,
}

impl Cells {
    fn new(layout: &Layout) -> Self {
        let (axis, mut own) = abscissa(layout);
        let (count, falls) = (own.len(), own[0] > own[own.len() - 1]);
        own.sort_by(f64::total_cmp);
        let cells = if layout.grid.is_even() { count.min(CELLS) } else { CELLS };
        // Means over unequal numbers of points would stripe the map of standard errors.
        let least = if layout.grid.is_even() { count.div_ceil(CELLS) } else { 1 };
        let step = (own[count - 1] - own[0]) / (cells - 1).max(1) as f64;
        let places = Vec::from_iter((0..cells).map(|cell| own[0] + step * cell as f64));
        let points = |&place: &f64| {
            let [first, end] = [-0.5, 0.5].map(|side| own.partition_point(|&at| at < place + side * step));
            let is_before = first == count || first > 0 && place - own[first - 1] < own[first] - place;
            let (first, end) = if first < end {
                (first, end)
            } else if is_before {
                (first - 1, first)
            } else {
                (first, first + 1)
            };
            let (first, end) = (first.min(count - least), end.max(first + least).min(count));
            if falls { count - end..count - first } else { first..end }
        };
        Self { axis, points: places.iter().map(points).collect(), places }
    }

    fn ends(&self) -> (f64, f64) {
        (self.places[0], self.places[self.places.len() - 1])
    }
}

/// A curve in a band of two standard errors.
pub(super) fn banded(
    name: String,
    colour: usize,
    places: &[f64],
    [values, sd]: [ArrayView1<f64>; 2],
) -> Series {
    let points = || (0..places.len()).map(|at| (places[at], values[at], 2.0 * sd[at]));
    let mark = if places.len() > 1 { Mark::Line } else { Mark::Dots };
    let series = Series::new(mark, name, points().map(|(at, value, _)| (at, value))).colour(colour);
    series.band(points().map(|(at, value, half)| (at, value - half, value + half)))
}

impl Model {
    /// The gains of a diagonal model, or else the kernel.
    pub fn figure(&self) -> Figure {
        self.gains_figure().unwrap_or_else(|| self.kernel_figure())
    }

    /// The gains, if the model is diagonal.
    pub fn gains_figure(&self) -> Option<Figure> {
        self.gains().map(|(candidate, gains)| gain_panels(candidate.basis, gains))
    }

    /// The kernel from every input.
    pub fn kernel_figure(&self) -> Figure {
        Figure::new((0..self.inputs().len()).flat_map(|input| self.kernel_panels(input)))
    }

    /// The kernel from one `input`, counted from 0. Between curves that is β, where it differs from zero, its standard
    /// error, and some of its rows in their bands. With a field on either side, it is the response to a few points.
    ///
    /// # Panics
    /// If there is no such input.
    pub fn kernel_panels(&self, input: usize) -> Vec<Panel> {
        let (from, to) = (&self.inputs()[input], self.output());
        let (name, levels) = (&from.name, from.levels().unwrap_or_default());
        let single = |point: usize| point..point + 1;
        // The first level is the one that the others are compared with.
        let effects = Vec::from_iter((usize::from(levels.len() > 1)..from.points()).take(LEVELS).map(single));
        let title = match levels.first() {
            Some(first) => format!("Effect of {name}, against {first}"),
            None => format!("Effect of one unit of {name}"),
        };
        if from.is_covariate() && to.is_field() {
            let title = levels.get(1).map_or(title.clone(), |level| format!("{title}: {level}"));
            return self.response_panels(input, vec![(title, effects[0].start)]);
        } else if from.is_field() || to.is_field() {
            let weights = (to.points() == 1 && from.points() <= WHOLE).then(|| self.weight_panels(input));
            return weights.flatten().unwrap_or_else(|| self.response_panels(input, self.sources(input)));
        }

        let (columns, rows) = (Cells::new(from), Cells::new(to));
        let means_over = |stretches: &[Range<usize>]| {
            self.kernel_at(input, stretches).map(|all| {
                let mean = |(row, column): (usize, usize)| {
                    all.slice(s![rows.points[row].clone(), column]).mean().unwrap_or(0.0)
                };
                Array2::from_shape_fn((rows.places.len(), all.ncols()), mean)
            })
        };
        let [values, sd] = means_over(if from.is_covariate() { &effects } else { &columns.points });
        let zero =
            |cells: &Cells| Series::new(Mark::Dashed, "", [(cells.ends().0, 0.0), (cells.ends().1, 0.0)]);
        if from.is_covariate() {
            let effect = |(at, point): (usize, &Range<usize>)| {
                banded(
                    levels.get(point.start).cloned().unwrap_or_default(),
                    at,
                    &rows.places,
                    [values.column(at), sd.column(at)],
                )
            };
            let panel = Panel::new(title, rows.axis.clone(), Axis::linear(format!("change in {}", to.name)));
            return vec![panel.with([zero(&rows)]).with(effects.iter().enumerate().map(effect))];
        }
        let mut shown = [1, 3, 5].map(|sixth| sixth * rows.places.len() / 6).to_vec();
        shown.dedup();
        let section = |(at, row): (usize, usize)| {
            let name =
                if to.points() > 1 { format!("t = {}", number(rows.places[row], 3)) } else { String::new() };
            banded(name, at, &columns.places, [values.row(row), sd.row(row)])
        };
        let (x, y) = (format!("s: {}", columns.axis.label), format!("t: {}", rows.axis.label));
        let sections =
            Panel::new(format!("β from {name}, ± 2 standard errors"), Axis::linear(&x), Axis::linear("β"))
                .with([zero(&columns)])
                .with(shown.into_iter().enumerate().map(section));
        if to.points() == 1 {
            return vec![sections];
        }
        let width = columns.points.len().div_ceil(STRETCHES);
        let stretch = |cells: &[Range<usize>]| {
            let (first, last) = (&cells[0], &cells[cells.len() - 1]);
            first.start.min(last.start)..first.end.max(last.end)
        };
        let [means, errors] = means_over(&Vec::from_iter(columns.points.chunks(width).map(stretch)));
        let clear = Zip::indexed(&values).and(&sd).map_collect(|(row, column), &value, sd| {
            let around = (row, column / width);
            if value.abs() > 2.0 * sd || means[around] * value.signum() > 2.0 * errors[around] {
                value
            } else {
                0.0
            }
        });
        let [values, sd, clear] = [values, sd, clear].map(|all| all.slice_move(s![..;-1, ..]));
        let map = |title: &str, image| {
            let axis =
                |label: &str, cells: &Cells| Axis::linear(label).limits(cells.ends().0, cells.ends().1);
            Panel::heat_map(title, axis(&x, &columns), axis(&y, &rows), image)
        };
        let (limit, most) = (largest(&values), largest(&sd).max(f64::MIN_POSITIVE));
        vec![
            map(&format!("β(t, s) from {name}"), Image::signed(&values, limit)),
            map("Where it differs from zero", Image::signed(&clear, limit)),
            map(
                "Its standard error",
                Image::magnitudes(
                    &sd,
                    sd.fold(most / 2.0, |least, &own| own.min(least)).max(most / 100.0),
                    most,
                ),
            ),
            sections,
        ]
    }
}

/// The gain, and for Fourier modes the phase, each in a band of two standard deviations.
fn gain_panels(basis: Basis, mut gains: Vec<Response>) -> Figure {
    let several_axes = gains.iter().any(|gain| gain.frequency[1] != 0.0);
    gains.retain(|gain| {
        gain.frequency[1..].iter().all(|&k| (0.0..=0.5).contains(&k)) && gain.frequency[0] >= 0.0
    });
    let modulus = |gain: &Response| gain.real.hypot(gain.imaginary);
    // Of many modes, the best determined of each stretch is shown, up to a little past the last that is
    // determined at all.
    let last = gains
        .iter()
        .rposition(|gain| modulus(gain) > 4.0 * gain.sd)
        .map_or(gains.len(), |last| last + last / 4 + 4);
    gains.truncate(if basis == Basis::Grid { gains.len() } else { last });
    let surest = |stretch: &[Response]| {
        stretch.iter().copied().max_by(|a, b| (modulus(a) / a.sd).total_cmp(&(modulus(b) / b.sd)))
    };
    let gains: Vec<Response> = gains.chunks(gains.len().div_ceil(POINTS).max(1)).filter_map(surest).collect();
    let label = match (basis, several_axes) {
        (Basis::Grid, _) => "point",
        (_, true) => "cycles along the first axis",
        _ => "cycles across the domain",
    };
    let panel = |title: &str, y: Axis, value: &dyn Fn(&Response) -> (f64, f64)| {
        let values = || gains.iter().map(|gain| (gain.frequency[0], value(gain)));
        let band = values().map(|(k, (value, half))| (k, value - half, value + half));
        let dots =
            Series::new(Mark::Dots, "posterior mean ± 2 sd", values().map(|(k, (value, _))| (k, value)))
                .colour(0)
                .band(band);
        Panel::new(title, Axis::linear(label), y).with([dots])
    };
    if basis != Basis::Fourier {
        return panel("Gain", Axis::linear("output over input"), &|gain| (gain.real, 2.0 * gain.sd)).into();
    }
    let peak = gains.iter().map(modulus).fold(0.0, f64::max);
    let least = gains.iter().map(modulus).fold(peak, f64::min).max(1e-4 * peak);
    let phase = |gain: &Response| {
        (
            gain.imaginary.atan2(gain.real).to_degrees(),
            (2.0 * gain.sd / modulus(gain)).to_degrees().min(180.0),
        )
    };
    Figure::new([
        panel("Gain", Axis::new(Scale::Log, "output over input").limits(least / 1.5, 1.5 * peak), &|gain| {
            (modulus(gain), 2.0 * gain.sd)
        }),
        panel("Phase", Axis::linear("degrees; a delay is negative").limits(-190.0, 190.0), &phase),
    ])
}
