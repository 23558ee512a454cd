//! Fitting sampled functions.

use crate::common::*;
use oplearn::fit::{Band, Basis, Extent, Settings, Structure};
use oplearn::model::bases::random_functions;
use oplearn::model::{Example, Filter, with_noise};
use oplearn::ndarray::{Array2, ArrayD, Axis, s};
use oplearn::numerics::{Summary, Transform};
use oplearn::{fit, normals, stream};

type Pairs = (Array2<f64>, Array2<f64>);

/// Noisy training pairs, and noise-free test pairs.
fn split(example: &Example, count: usize, points: usize) -> (Pairs, Pairs) {
    let rng = &mut stream(count as u64);
    (example.pairs(count, points, 0.05, rng).unwrap(), example.pairs(200, points, 0.0, rng).unwrap())
}

fn error(settings: Settings, (train, test): &(Pairs, Pairs)) -> f64 {
    distance(&settings.fit(&train.0, &train.1).unwrap().model.predict(&test.0).unwrap(), &test.1).powi(2)
}

#[test]
fn structure_beats_ridge_and_the_bands_hold() {
    for (example, structure) in
        [(Example::Diffusion, Structure::Banded), (Example::Blur, Structure::Diagonal)]
    {
        let data = split(&example, 32, 96);
        let ((x, y), (new, clean)) = &data;
        let fit = fit(x, y).unwrap();
        assert_eq!(fit.model.blend()[0].0.structure, structure);
        assert!(
            5.0 * error(Settings::default(), &data)
                < error(Settings::default().structure(Structure::Ridge), &data)
        );

        let band = |band, extent| fit.model.predict_with_band(new, band, extent, 0.95).unwrap();
        let noisy = clean + normals(clean.dim(), &mut stream(9)) * 0.05 * y.pow2().mean().unwrap().sqrt();
        assert!((0.92..0.985).contains(&band(Band::Observation, Extent::Pointwise).coverage(&noisy)));
        let mean = band(Band::Mean, Extent::Pointwise);
        assert!(mean.coverage(clean) > 0.88);
        assert!(
            distance(&mean.upper, &mean.mean) < 2.0 * 1.96 * distance(&mean.mean, clean),
            "the band is twice as wide as it needs"
        );
        let whole = band(Band::Observation, Extent::WholeCurve);
        let held = (&whole.upper - &noisy) * (&noisy - &whole.lower);
        assert!(
            held.rows().into_iter().filter(|row| row.iter().all(|&product| product >= 0.0)).count() >= 180
        );

        // The held-out error is that of new noisy pairs, to the sampling error of 32 × 96 squares.
        let actual = (&mean.mean - &noisy).pow2().mean().unwrap()
            / (y - y.mean_axis(Axis(0)).unwrap()).pow2().mean().unwrap();
        assert_close(fit.assessment.error, actual, STANDARD_ERRORS * (2.0f64 / 3072.0).sqrt() + 2.0 / 32.0);
    }
}

#[test]
fn few_long_curves_with_spikes_stay_in_the_whole_curve_band() {
    let held = (0..20).map(|seed| {
        let rng = &mut stream(seed);
        let x = normals((28, 1500), rng);
        let y = &x + 0.02 * normals(x.dim(), rng).powi(3);
        let settings = Settings::default().structure(Structure::Diagonal).basis(Basis::Fourier);
        let model = settings.fit(&x.slice(s![..8, ..]), &y.slice(s![..8, ..])).unwrap().model;
        let band = model
            .predict_with_band(&x.slice(s![8.., ..]), Band::Observation, Extent::WholeCurve, 0.95)
            .unwrap();
        let inside = (&band.upper - &y.slice(s![8.., ..])) * (&y.slice(s![8.., ..]) - &band.lower);
        Summary::of(inside.outer_iter().map(|curve| f64::from(curve.iter().all(|&product| product >= 0.0))))
            .mean
    });
    // A new curve is the worst of nine once in nine times, and eight curves can promise no more.
    let held = Summary::of(held);
    assert!(held.mean > 8.0 / 9.0 - STANDARD_ERRORS * held.standard_error(), "{held:?}");
}

#[test]
fn without_structure_it_is_as_good_as_ridge() {
    let rng = &mut stream(1);
    let (operator, x, new) = (normals((30, 40), rng), normals((60, 40), rng), normals((300, 40), rng));
    let data =
        ((x.clone(), with_noise(&x.dot(&operator.t()), 0.2, rng)), (new.clone(), new.dot(&operator.t())));
    assert!(
        error(Settings::default(), &data)
            < 1.05 * error(Settings::default().structure(Structure::Ridge), &data)
    );
}

#[test]
fn pure_noise_is_not_flattered() {
    let errors = (0..12).map(|seed| {
        let rng = &mut stream(seed);
        fit(&normals((15, 30), rng), &normals((15, 8), rng)).unwrap().assessment.error
    });
    let errors = Summary::of(errors);
    assert!(errors.mean > 1.0 - STANDARD_ERRORS * errors.standard_error());
}

#[test]
fn units_offsets_and_the_order_of_rows_change_nothing() {
    let ((x, y), (new, _)) = split(&Example::Diffusion, 20, 32);
    let wanted = fit(&x, &y).unwrap().model.predict(&new).unwrap();
    for (a, b) in [(1e12, 1e-12), (1e-12, 1e12), (1e12, 1e12)] {
        assert!(
            distance(&(fit(&(&x * a), &(&y * b)).unwrap().model.predict(&(&new * a)).unwrap() / b), &wanted)
                < 1e-6
        );
    }
    assert!(
        distance(
            &(fit(&(&x + 7.0), &(&y - 3.0)).unwrap().model.predict(&(&new + 7.0)).unwrap() + 3.0),
            &wanted
        ) < 1e-6
    );
    assert!(
        distance(
            &fit(&x.slice(s![..;-1, ..]), &y.slice(s![..;-1, ..])).unwrap().model.predict(&new).unwrap(),
            &wanted
        ) < 1e-6
    );
    let [one, two] = [1, 2].map(|threads| on_threads(threads, || fit(&x, &y).unwrap().model));
    assert!(one == two);
}

#[test]
fn data_are_taken_as_they_come() {
    let ((x, y), (new, clean)) = split(&Example::Blur, 40, 48);
    let coarse = |y: &Array2<f64>| y.slice(s![.., ..;2]).to_owned();
    let with_constant = |x: &Array2<f64>| {
        oplearn::ndarray::concatenate![Axis(1), x.view(), x.slice(s![.., ..3]), Array2::ones((x.nrows(), 2))]
    };
    let exact = Example::Blur.pairs(40, 48, 0.0, &mut stream(5)).unwrap();
    for (name, data, most) in [
        ("different grids", ((x.clone(), coarse(&y)), (new.clone(), coarse(&clean))), 2e-3),
        (
            "three pairs",
            (
                (x.slice(s![..3, ..]).to_owned(), y.slice(s![..3, ..]).to_owned()),
                (new.clone(), clean.clone()),
            ),
            0.1,
        ),
        (
            "repeated and constant columns",
            ((with_constant(&x), y.clone()), (with_constant(&new), clean.clone())),
            0.02,
        ),
        ("no noise", (exact, (new.clone(), clean.clone())), 1e-18),
        (
            "one output",
            (
                (x.clone(), y.slice(s![.., 9..10]).to_owned()),
                (new.clone(), clean.slice(s![.., 9..10]).to_owned()),
            ),
            0.02,
        ),
    ] {
        let error = error(Settings::default(), &data);
        assert!(error < most, "{name}: {error:e}");
    }
    assert_refused(fit(&x.slice(s![..2, ..]), &y.slice(s![..2, ..])), &["at least 3"]);
    assert_refused(fit(&x, &clean), &["[40, 48]", "[200, 48]"]);
    assert_refused(fit(&Array2::ones((40, 5)), &y), &["the same function"]);
    assert_refused(fit(&(&x / 0.0), &y), &["infinite"]);
}

#[test]
fn many_pairs_are_compressed_without_loss() {
    let ((x, y), (new, _)) = split(&Example::Diffusion, 5000, 6);
    let model = Settings::default()
        .structure(Structure::Banded)
        .basis(Basis::Grid)
        .prior("1e6 + 0*k")
        .noise_std(1e-3)
        .fit(&x, &y)
        .unwrap()
        .model;
    let centred = |values: &Array2<f64>| values - values.mean_axis(Axis(0)).unwrap();
    let statistics = oplearn::matrix::Statistics::from_pairs(&centred(&x), &centred(&y)).unwrap();
    let plain = oplearn::matrix::Posterior::new(&statistics, &Array2::from_elem((6, 6), 1e6), 1e-3).unwrap();
    assert!(distance(&model.kernel(&[0, 1, 2, 3, 4, 5]), plain.mean()) < 1e-9);
    assert!(model.unfamiliar(&new).unwrap().is_empty());
}

#[test]
fn a_fixed_prior_and_noise_give_the_estimator_2_4() {
    let ((x, y), _) = split(&Example::Diffusion, 10, 16);
    let model =
        Settings::default().basis(Basis::Sine).prior("0.01/j^4").noise_std(0.02).fit(&x, &y).unwrap().model;
    let coefficients = |values: &Array2<f64>| {
        Transform::Sine.forward((values - values.mean_axis(Axis(0)).unwrap()).view(), &[16])
    };
    let statistics = oplearn::diagonal::Statistics::from_pairs(&coefficients(&x), &coefficients(&y)).unwrap();
    let plain = oplearn::diagonal::Posterior::new(
        &statistics,
        &oplearn::Values::from("0.01/j^4").first(16).unwrap(),
        0.02,
    )
    .unwrap();
    model
        .gains()
        .unwrap()
        .1
        .iter()
        .zip(plain.mean())
        .for_each(|(gain, mean)| assert_close(gain.real, *mean, 1e-9));
    assert_refused(
        Settings::default().structure(Structure::Ridge).basis(Basis::Sine).fit(&x, &y),
        &["no candidate"],
    );
}

#[test]
fn a_delay_turns_the_phase_backwards() {
    let ((x, y), _) = split(&Example::Blur, 50, 64);
    let (candidate, gains) = fit(&x, &(y * 3.0)).unwrap().model.gains().unwrap();
    assert_eq!(candidate.basis, Basis::Fourier);
    for gain in &gains[1..8] {
        let angle = std::f64::consts::TAU * gain.frequency[0];
        let modulus = 3.0 / (1.0 + (0.02 * angle).powi(2));
        assert_within_errors(gain.real, modulus * (0.05 * angle).cos(), gain.sd);
        assert_within_errors(gain.imaginary, -modulus * (0.05 * angle).sin(), gain.sd);
    }
}

#[test]
fn images_and_volumes_are_deblurred() {
    for shape in [&[16, 21][..], &[6, 8, 7]] {
        let (rng, filter) =
            (&mut stream(2), Filter::new(0.03, 2.0, &[0.1, 0.2, 0.3][..shape.len()]).unwrap());
        let [x, new]: [ArrayD<f64>; 2] =
            [20, 5].map(|count| random_functions(Transform::Hartley, count, shape, 2.0, rng).unwrap());
        let model = fit(&x, &with_noise(&filter.apply(&x).unwrap(), 0.01, rng)).unwrap().model;
        let blurred = filter.apply(&new).unwrap();
        assert!(distance(&model.predict(&new).unwrap(), &blurred) < 0.01);
        assert!(distance(&model.restore(&with_noise(&blurred, 0.01, rng)).unwrap(), &new) < 0.1);
    }
    let ((x, y), _) = split(&Example::Diffusion, 30, 32);
    assert_refused(fit(&x, &y).unwrap().model.restore(&y), &["diagonal"]);
}

#[test]
fn an_input_from_elsewhere_is_recognised() {
    let rng = &mut stream(6);
    let smooth = |count, rng: &mut _| random_functions(Transform::Hartley, count, &[64], 3.0, rng).unwrap();
    let (x, mut new) = (smooth(30, rng), smooth(100, rng));
    let fit = fit(&x, &with_noise(&x, 0.05, rng)).unwrap();
    new.index_axis_mut(Axis(0), 3).mapv_inplace(|value| 20.0 * value);
    new.index_axis_mut(Axis(0), 8).iter_mut().step_by(2).for_each(|value| *value += 0.2);
    assert_eq!(fit.model.unfamiliar(&new).unwrap(), [3, 8]);
    assert!(fit.assessment.unexcited().contains(&32.0));
}
