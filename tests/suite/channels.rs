//! Several inputs: functions on grids of their own, and covariates.

use crate::common::*;
use crate::continuum::*;
use crate::simulated::{NOISE, assert_at_most, noisy, over_seeds};
use oplearn::fit::{Band, Channel, Extent, Fit, Interval, Model, Settings};
use oplearn::ndarray::{Array1, Array2, Axis, s};
use oplearn::numerics::Stream;
use oplearn::{normals, stream};

const ARMS: [&str; 3] = ["control", "drug", "placebo"];
/// What each arm adds to the output, and what a year of age does.
const EFFECTS: [f64; 3] = [0.0, 1.0, -0.3];
const AGEING: f64 = 0.02;

/// The output answers to `first`, to `second` twice as much and to the covariates, but not to `idle`.
struct Trial {
    curves: [Array2<f64>; 3],
    ages: Array1<f64>,
    truth: Array2<f64>,
    output: Array2<f64>,
}

fn grids() -> [Vec<f64>; 4] {
    [20, 31, 16, 24].map(even)
}

impl Trial {
    fn new(count: usize, rng: &mut Stream) -> Self {
        let (subjects, grids) = ([(); 3].map(|()| Subjects::new(count, rng)), grids());
        let ages = 50.0 + 10.0 * normals(count, rng);
        let shift = Array2::from_shape_fn((count, 1), |(row, _)| AGEING * ages[row] + EFFECTS[row % 3]);
        let truth = subjects[0].outputs(&grids[3]) + 2.0 * subjects[1].outputs(&grids[3]) + shift;
        Self {
            curves: [0, 1, 2].map(|at| subjects[at].inputs(&grids[at])),
            ages,
            output: noisy(&truth, NOISE, rng),
            truth,
        }
    }

    fn inputs(&self) -> Vec<Channel> {
        let curves = ["first", "second", "idle"].into_iter().zip(&self.curves).zip(grids());
        let arms = Channel::factor("arm", (0..self.ages.len()).map(|row| ARMS[row % 3]));
        let covariates = [Channel::scalar("age", self.ages.to_vec()).unwrap(), arms];
        curves.map(|((name, values), points)| on(name, values, &points)).chain(covariates).collect()
    }

    fn fit(&self, inputs: &[Channel]) -> Fit {
        Settings::default().fit_channels(inputs, &on("y", &self.output, &grids()[3])).unwrap()
    }
}

fn band(model: &Model, inputs: &[Channel]) -> Interval {
    model.given(inputs).unwrap().predict_with_band(Band::Mean, Extent::Pointwise, 0.95).unwrap()
}

#[test]
fn each_input_gets_its_own_kernel_and_its_own_worth() {
    let (trial, grids) = (Trial::new(90, &mut stream(0)), grids());
    let Fit { model, assessment } = trial.fit(&trial.inputs());
    let assert_effect = |name: &str, truth: Array2<f64>, size: f64| {
        let found = model.kernel_of(name).unwrap();
        let [miss, sd] = [&found.values - truth, found.sd].map(|all| all.pow2().mean().unwrap().sqrt());
        assert!(miss < STANDARD_ERRORS * sd && miss.max(sd) < 0.15 * size, "{name}: {miss} ± {sd}");
    };
    for (name, at, factor) in [("first", 0, 1.0), ("second", 1, 2.0), ("idle", 2, 0.0)] {
        assert_effect(name, factor * kernel(&grids[3], &grids[at]), f64::max(factor, 0.5));
    }
    assert_effect("age", Array2::from_elem((24, 1), AGEING), AGEING);
    assert_effect("arm", Array2::from_shape_fn((24, 3), |(_, level)| EFFECTS[level]), 0.3);
    assert_refused(model.kernel_of("weight"), &["no input `weight`", "`second`"]);

    let costs = Array1::from(assessment.errors_without) / assessment.error;
    let (first, second, idle, age, arm) = (costs[0], costs[1], costs[2], costs[3], costs[4]);
    assert!(second > first && first > arm && arm > age && age > 5.0 && (0.9..1.1).contains(&idle), "{costs}");
}

#[test]
fn an_input_of_no_use_costs_little() {
    let costs = over_seeds(|rng| {
        let (old, new) = (Trial::new(45, rng), Trial::new(200, rng));
        let [with, without] = [5, 2].map(|dropped| {
            let kept = |trial: &Trial| {
                Vec::from_iter((0..).zip(trial.inputs()).filter(|own| own.0 != dropped).map(|own| own.1))
            };
            distance(&band(&old.fit(&kept(&old)).model, &kept(&new)).mean, &new.truth).powi(2)
        });
        with / without
    });
    // Sixteen more directions among 45 pairs would double the error of ridge regression.
    assert_at_most(costs, 1.15, 2.0);
}

#[test]
fn a_change_of_units_changes_nothing_else() {
    for (seed, [first, age, output, length]) in [(0, [1e6, 365.25, 1e-3, 60.0]), (1, [3e-7, 0.01, 7e4, 1e-9])]
    {
        let (mut trial, grids) = (Trial::new(40, &mut stream(seed)), grids());
        let (before, inputs) = (trial.fit(&trial.inputs()), trial.inputs());
        (trial.ages, trial.output) = (trial.ages * age, trial.output * output + 273.15);
        let mut changed = trial.inputs();
        changed[0] = on(
            "first",
            &(&trial.curves[0] * first),
            &Vec::from_iter(grids[0].iter().map(|at| (at + 5.0) * length)),
        );
        let after = trial.fit(&changed);

        assert_close(after.assessment.error, before.assessment.error, 1e-4);
        let (old, new) = (band(&before.model, &inputs), band(&after.model, &changed));
        assert!(distance(&((new.upper - 273.15) / output), &old.upper) < 1e-5);
        for (name, unit) in [("first", first * length), ("second", 1.0), ("age", age)] {
            let [old, new] = [&before, &after].map(|fit| fit.model.kernel_of(name).unwrap());
            assert!(distance(&(new.values * unit / output), &old.values) < 1e-4, "{name}");
            assert!(distance(&(new.sd * unit / output), &old.sd) < 1e-3, "{name}");
        }
    }
}

#[test]
fn the_kernels_and_the_intercept_are_the_whole_model() {
    let trial = Trial::new(30, &mut stream(0));
    let model = trial.fit(&trial.inputs()).model;
    let arms = Array2::from_shape_fn((30, 3), |(row, level)| f64::from(row % 3 == level));
    let values = trial.curves.iter().cloned().chain([trial.ages.clone().insert_axis(Axis(1)), arms]);
    let term = |(input, values): (&oplearn::fit::Layout, Array2<f64>)| {
        (values * input.weights()).dot(&model.kernel_of(&input.name).unwrap().values.t())
    };
    let sum =
        model.inputs().iter().zip(values).map(term).reduce(|a, b| a + b).unwrap() + model.intercept().values;
    assert!(distance(&sum, &band(&model, &trial.inputs()).mean) < 1e-10);
}

#[test]
fn a_missing_covariate_widens_the_band_and_an_unknown_level_is_refused() {
    let (mut trial, new) = (Trial::new(60, &mut stream(0)), Trial::new(90, &mut stream(1)));
    trial.ages.slice_mut(s![..;15]).fill(f64::NAN);
    let fit = trial.fit(&trial.inputs());
    let width = |band: &Interval| (&band.upper - &band.lower).mean().unwrap();
    let whole = band(&fit.model, &new.inputs());
    assert!(fit.assessment.pairs == 60 && distance(&whole.mean, &new.truth) < NOISE);
    for (at, empty) in
        [(3, Channel::scalar("age", [f64::NAN; 90]).unwrap()), (4, Channel::factor("arm", [""; 90]))]
    {
        let mut inputs = new.inputs();
        inputs[at] = empty;
        let partial = band(&fit.model, &inputs);
        assert!(width(&partial) > 2.0 * width(&whole) && partial.coverage(&new.truth) > 0.85);
    }
    let mut inputs = new.inputs();
    inputs[4] = Channel::factor("arm", ["surgery"; 90]);
    assert_refused(fit.model.given(&inputs), &["`arm`", "`surgery`", "`control`, `drug`, `placebo`"]);
    assert_refused(fit.model.given(&inputs[..4]), &["`arm`", "4 were given"]);
}
