//! Inputs that were chosen: alike ones, and ones on which cross-validation is blind.

use crate::common::*;
use crate::simulated::*;
use oplearn::fit::{Basis, Settings, Structure};
use oplearn::model::{Filter, bases::random_functions};
use oplearn::ndarray::{Array2, Axis, concatenate, s};
use oplearn::numerics::{Summary, Transform};
use oplearn::{fit, normals, stream};

#[test]
fn designed_inputs_fit_at_least_as_well_as_least_squares() {
    let (rng, impulses) = (&mut stream(1), Array2::<f64>::eye(32));
    let waves = Transform::Sine.inverse(impulses.view(), &[32]);
    let steps = Array2::from_shape_fn((32, 32), |(row, point)| f64::from(point <= row));
    let differences =
        Array2::from_shape_fn((32, 32), |(row, point)| f64::from(point == row) - f64::from(point + 1 == row));
    let (operators, new) = ([blur(&impulses), normals((32, 32), rng)], curves(200, 32, rng));
    for (x, inverse) in [(&impulses, impulses.view()), (&waves, waves.t()), (&steps, differences.view())] {
        for (operator, noise) in operators.iter().flat_map(|operator| [(operator, 0.0), (operator, 0.002)]) {
            let (y, truth) = (noisy(&x.dot(operator), noise, rng), new.dot(operator));
            let (fit, least_squares) = (fit(x, &y).unwrap(), new.dot(&inverse.dot(&y)));
            assert!(fit.assessment.findings.designed);
            let found = distance(&fit.model.predict(&new).unwrap(), &truth);
            assert!(found < 1.01 * distance(&least_squares, &truth) + 1e-6, "{found:e} at the noise {noise}");
        }
    }
}

#[test]
fn a_zero_input_beside_impulses_reveals_the_intercept() {
    let x = concatenate![Axis(0), Array2::zeros((1, 16)), Array2::eye(16)];
    let (fit, new) = (fit(&x, &(blur(&x) + 5.0)).unwrap(), curves(20, 16, &mut stream(1)));
    assert!(fit.assessment.findings.designed);
    assert!(mean_square_error(&fit.model, &new, &(blur(&new) + 5.0)) < 1e-10);
}

#[test]
fn a_baseline_under_a_sweep_or_under_sparse_inputs_is_no_part_of_the_operator() {
    let rng = &mut stream(1);
    let sweep = Transform::Hartley.inverse(Array2::eye(32).slice(s![1..13, ..]), &[32]);
    let mixtures = normals((100, 12), rng).dot(&sweep);
    let [rain, more] = [24, 100].map(|count| normals((count, 32), rng).mapv(|draw| (draw - 1.3).max(0.0)));
    for (x, new) in [(sweep, mixtures), (rain, more)] {
        let model = fit(&x, &noisy(&(blur(&x) + 10.0), 1e-4, rng)).unwrap().model;
        let miss = distance(&(model.predict(&new).unwrap() - 10.0), &blur(&new));
        assert!(miss < 0.1, "{miss} from {} pairs", x.nrows());
    }
}

#[test]
fn what_alike_inputs_have_in_common_is_used() {
    let (rng, filter) = (&mut stream(2), Filter::new(0.01, 2.0, &[0.05]).unwrap());
    let settings = Settings::default().structure(Structure::Diagonal).basis(Basis::Fourier);
    let mut blow = Array2::zeros((6, 128));
    blow.column_mut(9).fill(20.0);
    for (settings, x) in [(settings.clone(), noisy(&blow, 0.2, rng)), (settings.no_intercept(), blow.clone())]
    {
        let y = filter.apply(&x.clone().into_dyn()).unwrap() + 0.01 * normals(x.dim(), rng);
        let gains = settings.fit(&x, &y).unwrap().model.gains().unwrap().1;
        let misses = gains[1..20].iter().map(|gain| (gain.real - filter.gain(&gain.frequency).re).powi(2));
        // Six blows give each part of a gain this variance. Their differences alone give one a hundred times larger.
        let variance = 0.01f64.powi(2) / (2.0 * 6.0 * 20.0 * 20.0 / 128.0);
        assert_at_most(Summary::of(misses.map(|square| square / variance)), 1.0, 10.0);
    }
    assert_refused(fit(&blow, &noisy(&blow, 0.01, rng)), &["the same function", "intercept"]);
}

#[test]
fn a_resonance_is_not_shrunk_to_its_neighbours() {
    let (rng, peak) = (&mut stream(3), 200);
    let gains = oplearn::ndarray::Array1::from_shape_fn(512, |mode| if mode == peak { 300.0 } else { 1.0 });
    let x = normals((5, 512), rng);
    // The noise, too, goes through the resonance.
    let y = Transform::Cosine.forward(noisy(&x, 0.2, rng).view(), &[512]) * gains;
    let settings = Settings::default().structure(Structure::Diagonal).basis(Basis::Cosine);
    let gain =
        settings.fit(&x, &Transform::Cosine.inverse(y.view(), &[512])).unwrap().model.gains().unwrap().1
            [peak];
    assert_within_errors(gain.real, 300.0, 300.0 * 0.2 / 5f64.sqrt());
}

#[test]
fn a_model_is_diagonal_only_above_the_noise() {
    let (rng, order) = (&mut stream(4), Vec::from_iter((0..12).map(|point| (5 * point + 1) % 12)));
    let x = normals((3000, 12), rng);
    let backwards = |y: &Array2<f64>, rng: &mut _| fit(&x, &noisy(y, 4.0, rng)).unwrap().model.restore(y);
    assert!(backwards(&x, rng).is_ok());
    assert_refused(backwards(&x.select(Axis(1), &order), rng), &["diagonal"]);
    assert_refused(backwards(&Array2::zeros(x.dim()), rng), &["diagonal"]);
}

#[test]
fn eigenfunctions_of_an_image_teach_all_that_they_span() {
    let rng = &mut stream(5);
    let waves = Transform::Sine.inverse(Array2::eye(100).view(), &[10, 10]);
    let low = waves.select(Axis(0), &Vec::from_iter((0..40).filter(|mode| mode % 10 < 4)));
    let varying = random_functions(Transform::Cosine, 1, &[10, 10], 2.0, rng).unwrap().flatten().exp();
    let (images, new) = (
        |rows: &Array2<f64>| rows.to_shape((rows.nrows(), 10, 10)).unwrap().to_owned(),
        normals((20, 16), rng).dot(&low),
    );
    let model = fit(&images(&low), &images(&(&low * &varying))).unwrap().model;
    assert!(distance(&model.predict(&images(&new)).unwrap(), &images(&(&new * &varying))) < 1e-3);
}
