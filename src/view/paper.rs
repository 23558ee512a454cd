//! The paper's figures, redrawn from computed results.

use super::sweeps::{RATE, rate_series, with_theory};
use super::{Axis, Figure, Image, Mark, Panel, Scale, Series, number, traces};
use crate::matrix::Problem;
use crate::numerics::Summary;
use crate::study::paper::beyond::Trace;
use crate::study::paper::{CosineVariances, INPUT_EXPONENT, RateAtShift, RatesByShift, Truth};
use crate::theory::Exponents;
use ndarray::{Array2, s};

/// The label of an axis of priors.
const SHIFT: &str = "prior shift z";

/// The symbol of a diagonal truth.
pub fn symbol(truth: Truth) -> &'static str {
    ["A", "Id", "A⁻¹"][truth as usize]
}

/// The exponent of Theorem 3.5 as one of its arguments runs over a range, wherever the theorem applies.
fn theory_line(name: &str, (low, high): (f64, f64), exponents: impl Fn(f64) -> Exponents) -> Series {
    let xs = (0..=140).map(|step| low + (high - low) * f64::from(step) / 140.0);
    Series::new(Mark::Line, name, xs.filter_map(|x| Some((x, exponents(x).theorem_3_5().ok()?.exponent))))
}

/// Figure 1: the rates against the smoothness of the training inputs, of the test inputs and of the prior.
pub fn principles() -> Figure {
    let panel =
        |title: &str, x: &str| Panel::new(title, Axis::linear(x), Axis::linear(RATE).limits(0.0, 1.02));
    let lines = |range, vary: fn(Exponents, f64) -> Exponents| {
        Truth::ALL.map(|truth| {
            theory_line(symbol(truth), range, |x| vary(truth.exponents(0.0), x)).colour(truth as usize)
        })
    };
    let forward = |shift| Exponents { inputs: 2.5, test_inputs: 2.5, ..Truth::Compact.exponents(shift) };
    Figure::new([
        panel(&format!("(a) Training inputs, α′ = {INPUT_EXPONENT}"), "training smoothness α")
            .with(lines((2.6, 9.6), |e, inputs| Exponents { inputs, ..e })),
        panel(&format!("(b) Test inputs, α = {INPUT_EXPONENT}"), "test smoothness α′")
            .with(lines((0.0, 7.0), Exponents::tested_on)),
        panel("(c) Forward and inverse maps", SHIFT).with([
            theory_line("A, α = α′ = 4.5", (-4.0, 3.0), |shift| Truth::Unbounded.exponents(shift)).colour(0),
            theory_line("A⁻¹, α = α′ = 2.5", (-4.0, 3.0), forward).colour(2),
        ]),
    ])
}

/// Figure 2: the variances for the exponents in `shown`, and the fitted α for all.
pub fn overlap(all: &[CosineVariances], shown: &[f64]) -> Figure {
    let curves =
        all.iter().filter(|case| shown.contains(&case.exponent)).enumerate().flat_map(|(index, case)| {
            let anchor =
                case.variances.iter().find(|(j, _)| *j == case.decay.window.0).copied().unwrap_or_default();
            let fitted = case
                .variances
                .iter()
                .filter(|(j, _)| *j >= 32.0)
                .map(|&(j, _)| (j, anchor.1 * (j / anchor.0).powf(-case.decay.rate)));
            [
                Series::new(Mark::Line, "", fitted),
                Series::new(Mark::Dots, format!("α̃ = {}", case.exponent), case.variances.clone()),
            ]
            .map(|s| s.colour(index))
        });
    Figure::new([
        Panel::new(
            "(a) Variances in the cosine basis",
            Axis::new(Scale::Log, "mode j"),
            Axis::new(Scale::Log, "variance ϑⱼ²"),
        )
        .with(curves),
        Panel::new(
            "(b) The exponent saturates",
            Axis::linear("exponent α̃ in the sine basis"),
            Axis::linear("exponent α in the cosine basis"),
        )
        .with([
            Series::new(
                Mark::Dashed,
                "min(α̃, 2)",
                all.iter().map(|case| (case.exponent, case.exponent.min(2.0))),
            ),
            Series::new(Mark::Dots, "fitted", all.iter().map(|case| (case.exponent, case.decay.rate / 2.0)))
                .colour(0),
        ]),
    ])
}

/// Figures 4 and 5: the rates of the excess risk, then those of the generalization gap, at each noise level.
pub fn sweeps(sweeps: &[RatesByShift]) -> Figure {
    let panel = |what: &str, sweep: &RatesByShift, rates: &[RateAtShift], colour| {
        let theory = rates.iter().map(|rate| (rate.shift, rate.theory)).collect();
        let sampled = rates.iter().map(|rate| (rate.shift, rate.replicates)).collect();
        let title = format!("{what}, γ = {}", number(sweep.noise_std, 3));
        let panel = Panel::new(title, Axis::linear(SHIFT), Axis::linear(RATE).limits(-0.25, 0.9));
        with_theory(
            panel.with(rate_series("measured ± 1 sd", colour, theory, Vec::new(), sampled)),
            "theory for A",
        )
    };
    let risks = sweeps.iter().map(|sweep| panel("Excess risk", sweep, &sweep.excess_risk, 0));
    Figure::new(risks.chain(sweeps.iter().map(|sweep| panel("Generalization gap", sweep, &sweep.gap, 1))))
}

/// Heat maps of the leading `modes` × `modes` block of a truth, its prior's standard deviations and an estimate.
pub fn matrices(problem: &Problem, estimate: &Array2<f64>, modes: usize) -> Figure {
    let (rows, columns) = (modes.min(estimate.nrows()), modes.min(estimate.ncols()));
    let block = |matrix: &Array2<f64>| matrix.slice(s![..rows, ..columns]).to_owned();
    let largest = block(problem.truth()).fold(0.0, |largest, entry| entry.abs().max(largest));
    let maps = [
        ("Truth, absolute value", block(problem.truth())),
        ("Prior standard deviation", block(problem.prior()).sqrt()),
        ("Estimate, absolute value", block(estimate)),
    ];
    Figure::new(maps.map(|(title, values)| {
        let (x, y) = (
            Axis::linear("input mode k").limits(0.5, columns as f64 + 0.5),
            Axis::linear("output mode j").limits(rows as f64 + 0.5, 0.5),
        );
        Panel::heat_map(title, x, y, Image::magnitudes(&values, 1e-6 * largest, largest))
    }))
}

/// The posterior mass outside shrinking balls.
pub fn contraction(masses: &[Trace<Summary>]) -> Figure {
    traces("Mass outside a shrinking ball", Axis::linear("posterior mass").limits(-0.03, 1.03), masses).into()
}

/// Quantiles of the error given the design.
pub fn concentration(quantiles: &[Trace<f64>]) -> Figure {
    Panel::against_samples("The error given the inputs", "error over its expectation")
        .with(lines(quantiles))
        .into()
}

/// Errors over their theoretical orders.
pub fn orders(ratios: &[Trace<f64>]) -> Figure {
    Panel::against_samples("The error over its order", "ratio, scaled to end at 1").with(lines(ratios)).into()
}

fn lines(traces: &[Trace<f64>]) -> impl Iterator<Item = Series> {
    traces
        .iter()
        .enumerate()
        .map(|(index, trace)| Series::new(Mark::Line, &trace.name, trace.points.clone()).colour(index))
}

/// The coverage of credible balls of the given level.
pub fn coverage(coverages: &[Trace<Summary>], level: f64) -> Figure {
    let nominal = Series::new(
        Mark::Dashed,
        "nominal",
        coverages.iter().take(1).flat_map(|trace| &trace.points).map(|(n, _)| (*n, level)),
    );
    traces(
        "Coverage of credible balls",
        Axis::linear("share of data sets covered").limits(-0.03, 1.03),
        coverages,
    )
    .with([nominal])
    .into()
}
