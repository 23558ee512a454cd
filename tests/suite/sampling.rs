//! Functions at any points: other grids, uneven grids, visits and noisy inputs.

use crate::common::*;
use crate::continuum::*;
use crate::simulated::{NOISE, assert_at_most, assert_covers, noisy, over_seeds};
use oplearn::fit::{At, Band, Channel, Extent, Model, Settings};
use oplearn::ndarray::{Array1, Array2, ArrayD, Axis};
use oplearn::numerics::Stream;
use oplearn::stream;

fn fitted(input: Channel, output: Channel) -> Model {
    Settings::default().fit_channels(&[input], &output).unwrap().model
}

/// A fit to 80 pairs with the inputs at `s` and the outputs at `t`.
fn on_grids(s: &[f64], t: &[f64], noise: f64, rng: &mut Stream) -> Model {
    let subjects = Subjects::new(80, rng);
    fitted(on("x", &subjects.inputs(s), s), on("y", &noisy(&subjects.outputs(t), noise, rng), t))
}

fn predicted(model: &Model, input: Channel, at: &[f64]) -> ArrayD<f64> {
    model.given(&[input]).unwrap().at(&At::Points(at.into())).unwrap().predict().unwrap()
}

/// The means over pairs of neighbouring rows and columns.
fn halved(fine: &Array2<f64>) -> Array2<f64> {
    let cells = fine.exact_chunks((2, 2)).into_iter().map(|cell| cell.sum() / 4.0);
    Array2::from_shape_vec((fine.nrows() / 2, fine.ncols() / 2), cells.collect()).unwrap()
}

#[test]
fn halving_the_spacing_changes_only_the_discretisation() {
    for (seed, count) in [(0, 22), (1, 25), (2, 32)] {
        let [coarse, fine] =
            [count, 2 * count].map(|count| on_grids(&even(count), &even(count), 1e-4, &mut stream(seed)));
        // The mean over two half cells misses a wave cos(3πs) by (3πh)² / 32, along each axis.
        let discretisation = 2.0 * (3.0 * std::f64::consts::PI / count as f64).powi(2) / 32.0;
        let [few, many] = [&coarse, &fine].map(|model| model.kernel_of("x").unwrap().values);
        assert!(distance(&halved(&many), &few) < discretisation, "{:e}", distance(&halved(&many), &few));

        let (new, points) = (Subjects::new(50, &mut stream(9)), even(4 * count));
        let [a, b] =
            [&coarse, &fine].map(|model| predicted(model, on("x", &new.inputs(&points), &points), &even(7)));
        assert!(distance(&a, &b) < discretisation);
    }
}

#[test]
fn an_uneven_grid_gives_the_kernel_of_the_integral() {
    // The steps grow fivefold, so a fit that took them as even would be off by as much.
    let graded = Vec::from_iter((0..=60).map(|at| f64::from(at) / 60.0).map(|at| (at + 2.0 * at * at) / 3.0));
    let falling = Vec::from_iter(graded.iter().rev().copied());
    for (s, t) in [(&graded, &even(20)), (&graded, &graded), (&falling, &falling)] {
        let found = on_grids(s, t, NOISE, &mut stream(0)).kernel_of("x").unwrap();
        let miss = distance(&found.values, &kernel(t, s));
        assert!(miss < 0.1, "{miss}");
        assert_close(found.input.weights().sum(), 1.0, 1e-12);
    }
}

#[test]
fn the_kernels_standard_errors_hold() {
    let points = even(24);
    assert_covers(|rng| {
        let found = on_grids(&points, &points, 4.0 * NOISE, rng).kernel_of("x").unwrap();
        let misses = found.values - kernel(&points, &points);
        // A band that holds only because it is several times too wide is of no use.
        assert!(found.sd.pow2().sum() < 9.0 * misses.pow2().sum());
        (misses / found.sd).mapv(|miss| f64::from(miss.abs() < 1.96)).mean().unwrap()
    });
}

#[test]
fn a_model_takes_and_gives_any_points_inside_its_domain() {
    let (points, new) = (even(40), Subjects::new(100, &mut stream(9)));
    let model = on_grids(&points, &points, NOISE, &mut stream(0));
    let (others, at) = (even(67), [0.93, 0.0, 0.4, 0.401, 1.0]);
    let own = distance(&model.predict(&new.inputs(&points)).unwrap(), &new.outputs(&points));
    let found = predicted(&model, on("x", &new.inputs(&others), &others), &at);
    assert!(distance(&found, &new.outputs(&at)) < 2.0 * own);

    let bare = || Channel::new("x", &new.inputs(&others)).unwrap();
    let finer =
        model.given(&[bare().resampled()]).unwrap().at(&At::Shape(vec![90])).unwrap().predict().unwrap();
    assert!(distance(&finer, &new.outputs(&even(90))) < 1.2 * own);
    assert_refused(model.given(&[bare()]), &["67", "40"]);

    let query = model.given(&[on("x", &new.inputs(&points), &points)]).unwrap();
    assert_refused(query.at(&At::Points(vec![0.5, 1.02])), &["1.02 is outside", "`y`"]);
    assert_refused(
        model.given(&[Channel::visits("x", [vec![(-0.3, 1.0)]]).unwrap()]),
        &["-0.3 is outside", "`x`"],
    );
}

#[test]
fn half_of_a_smooth_input_on_other_points_is_not_blown_up() {
    let (points, subjects) = (even(30), Subjects::new(350, &mut stream(0)).smoothed(8));
    let (x, truth) = (subjects.inputs(&points), subjects.outputs(&points));
    let model = fitted(on("x", &x, &points), on("y", &noisy(&truth, NOISE, &mut stream(1)), &points));
    for count in [13, 14, 15, 16, 17, 40, 100] {
        let half = Array1::linspace(points[0], 0.5, count).to_vec();
        let query = model.given(&[on("x", &subjects.inputs(&half), &half)]).unwrap();
        let band = query.predict_with_band(Band::Mean, Extent::Pointwise, 0.95).unwrap();
        let (miss, held) = (distance(&band.mean, &truth), band.coverage(&truth));
        assert!(miss < 0.5 && held > 0.85, "{count}: {miss}, {held}");
    }
}

#[test]
fn a_mistyped_time_is_named() {
    let (subjects, points) = (Subjects::new(40, &mut stream(0)), even(8));
    let mut visits = subjects.visits(Subjects::inputs, 5, NOISE, &mut stream(1));
    visits[7][2].0 = -9.5;
    let (x, y) = (Channel::visits("x", visits).unwrap(), on("y", &subjects.outputs(&points), &points));
    assert_refused(Settings::default().fit_channels(&[x], &y), &["`x`", "-9.5, far from"]);
}

#[test]
fn sparse_inputs_are_used_nearly_as_well_as_if_their_law_were_known() {
    let (points, noise) = (even(16), 0.3);
    let figures = Vec::from_iter((0..8).map(|seed| {
        let rng = &mut stream(seed);
        let [old, new] = [300, 300].map(|count| Subjects::new(count, rng));
        let [seen, visits] = [&old, &new].map(|own| own.visits(Subjects::inputs, 6, noise, rng));
        let model = fitted(
            Channel::visits("x", seen).unwrap(),
            on("y", &noisy(&old.outputs(&points), NOISE, rng), &points),
        );
        let inside = |own: Vec<(f64, f64)>| {
            Vec::from_iter(own.into_iter().filter(|visit| (0.01..0.99).contains(&visit.0)))
        };
        let visits = Vec::from_iter(visits.into_iter().map(inside));
        let (best, truth) = (Subjects::best_guess(&visits, noise).outputs(&points), new.outputs(&points));
        let query = model.given(&[Channel::visits("x", visits).unwrap()]).unwrap();
        let band = query.predict_with_band(Band::Mean, Extent::Pointwise, 0.95).unwrap();
        let excess = (distance(&band.mean, &truth) / distance(&best, &truth)).powi(2);
        [excess, 1.0 - band.coverage(&truth), (model.input_noise()[0] / noise).ln().abs()]
    }));
    let figure = |at: usize| oplearn::numerics::Summary::of(figures.iter().map(|own| own[at]));
    // Straight lines between the visits have 1.4 times the least error.
    assert_at_most(figure(0), 1.1, 1.3);
    assert_at_most(figure(1), 0.05, 0.15);
    assert_at_most(figure(2), 0.2, 0.5);
}

#[test]
fn sparse_outputs_need_no_binning() {
    let (points, inner) = (even(24), &even(24)[1..23]);
    // With 900 values, the noise alone leaves about p σ² / 900 for p ≈ 20 numbers to learn.
    let (noise, least) = (0.2, 20.0 * 0.2 * 0.2 / 900.0);
    let errors = over_seeds(|rng| {
        let [old, new] = [150, 200].map(|count| Subjects::new(count, rng));
        let visits = Channel::visits("y", old.visits(Subjects::outputs, 6, noise, rng)).unwrap();
        let model = fitted(on("x", &old.inputs(&points), &points), visits);
        (predicted(&model, on("x", &new.inputs(&points), &points), inner) - new.outputs(inner))
            .pow2()
            .mean()
            .unwrap()
    });
    assert_at_most(errors, 3.0 * least, 10.0 * least);
}

#[test]
fn stated_input_noise_takes_the_attenuation_out_of_the_kernel() {
    let (points, noise) = (even(16), 1.0);
    let truth = kernel(&points, &points);
    let [plain, corrected] =
        [Settings::default(), Settings::default().input_noise([noise])].map(|settings| {
            over_seeds(|rng| {
                let subjects = Subjects::new(600, rng);
                let [x, y] = [(subjects.inputs(&points), noise), (subjects.outputs(&points), NOISE)]
                    .map(|(values, noise)| on("x", &noisy(&values, noise, rng), &points));
                let found = settings.fit_channels(&[x], &y).unwrap().model.kernel_of("x").unwrap().values;
                1.0 - (found * &truth).sum() / truth.pow2().sum()
            })
        });
    assert!(plain.mean > 0.2, "{plain:?}");
    assert_mean(corrected, 0.0);
    assert_at_most(corrected, 0.0, 0.2);

    let values = Subjects::new(20, &mut stream(0)).inputs(&points);
    assert_refused(
        Settings::default().input_noise([9.0]).fit(&values, &values),
        &["input noise", "9 must be"],
    );
}

#[test]
fn a_score_is_the_sum_that_it_says() {
    let (points, rng) = (even(20), &mut stream(0));
    let (old, new) = (Subjects::new(30, rng), Subjects::new(40, rng));
    let [y, measured] = [&old, &new].map(|own| noisy(&own.outputs(&points), 0.2, rng) + 1.0);
    let (model, x) = (oplearn::fit(&old.inputs(&points), &y).unwrap().model, new.inputs(&points));
    let score = model.score(&[on("x", &x, &points)], &on("y", &measured, &points)).unwrap();

    let band = model.predict_with_band(&x, Band::Observation, Extent::Pointwise, 0.95).unwrap();
    let norms = |rows: &Array2<f64>| -> Array1<f64> { rows.pow2().sum_axis(Axis(1)) };
    let misses = norms(&(&band.mean - &measured).into_dimensionality().unwrap());
    assert_eq!((score.pairs, score.coverage), (40, band.coverage(&measured)));
    assert_close(score.relative_l2, (&misses / norms(&measured)).sqrt().mean().unwrap(), 1e-10);
    // The model's mean is the training mean less its noise, whose variance is 0.2² / 30.
    assert_close(score.error, misses.sum() / norms(&(&measured - y.mean_axis(Axis(0)).unwrap())).sum(), 0.01);
}
