//! What a model foretells of fits to more pairs, held against those fits.

use crate::common::*;
use crate::simulated::*;
use oplearn::model::{Example, with_noise};
use oplearn::ndarray::{Array2, Axis, s};
use oplearn::{fit, normals, stream};

/// The errors of a fit to these pairs, against new measurements and the noise-free response, over the mean's.
fn actual(x: &Array2<f64>, y: &Array2<f64>, new: &Array2<f64>, truths: [&Array2<f64>; 2]) -> [f64; 2] {
    let (model, baseline) =
        (fit(x, y).unwrap().model, (truths[0] - y.mean_axis(Axis(0)).unwrap()).pow2().mean().unwrap());
    truths.map(|truth| mean_square_error(&model, new, truth) / baseline)
}

#[test]
fn the_range_holds_the_actual_error_four_times_in_five() {
    let mut held = Vec::new();
    for (seed, example) in (0..16).zip([Example::Diffusion, Example::Blur].iter().cycle()) {
        let (rng, few) = (&mut stream(seed), if seed < 8 { 8 } else { 25 });
        let ((x, y), (new, clean)) =
            (example.pairs(4 * few, 32, 0.05, rng).unwrap(), example.pairs(300, 32, 0.0, rng).unwrap());
        let first = fit(&x.slice(s![..few, ..]), &y.slice(s![..few, ..])).unwrap();
        assert_close(first.model.outlook()[0].error, first.assessment.error, 1e-12);
        let forecast = first.model.forecast(&[4 * few as u64])[0];
        let errors = actual(&x, &y, &new, [&with_noise(&clean, 0.05, rng), &clean]);
        for (error, [best, worst]) in
            errors.into_iter().zip([forecast.error_range, forecast.noise_free_range])
        {
            assert!(few < 25 || worst < 15.0 * best, "{forecast:?} says nothing");
            held.push(f64::from(best <= error && error <= worst));
        }
    }
    assert!(held.iter().sum::<f64>() >= 0.8 * held.len() as f64, "{held:?}");
}

#[test]
fn as_many_pairs_as_planned_reach_the_target() {
    for example in [Example::Diffusion, Example::Blur] {
        let rng = &mut stream(1);
        let ((x, y), (new, clean)) =
            (example.pairs(50, 64, 0.05, rng).unwrap(), example.pairs(300, 64, 0.0, rng).unwrap());
        let model = fit(&x, &y).unwrap().model;
        let target = model.outlook()[0].noise_free_error / 4.0;
        let plan = model.plan_noise_free(target).unwrap();
        assert!(plan.range[0] < plan.answer.n && plan.answer.n < plan.range[1]);
        let (x, y) = example.pairs(plan.answer.n.unwrap() as usize, 64, 0.05, rng).unwrap();
        let reached = actual(&x, &y, &new, [&clean; 2])[1];
        assert!((reached / target).ln().abs() < 1.5f64.ln(), "{reached:e} for {target:e}");
        assert!((model.noise_floor() / 0.0025).ln().abs() < 1.5f64.ln());
        assert_eq!(model.plan(0.5).unwrap().answer.n, Some(50));
    }
}

#[test]
fn the_noise_is_within_its_bounds_also_where_few_pairs_hide_it() {
    let (points, std) = (64, 0.02);
    let blur = Array2::from_shape_fn((points, points), |(k, j)| {
        (-((j as f64 - k as f64) / 4.0).powi(2)).exp() * (1.0 + j as f64 / points as f64) / 8.0
    });
    for count in [12, 20, 40] {
        let rng = &mut stream(count as u64);
        let x = curves(count, points, rng);
        let model = fit(&x, &noisy(&x.dot(&blur), std, rng)).unwrap().model;
        let (now, most) = (model.outlook()[0], model.noise_std().pow2().mean().unwrap());
        // Three standard errors of a variance that is estimated from these values.
        let slack = 3.0 * (2.0 / (count * points) as f64).sqrt();
        assert!(most > (1.0 - slack) * std * std, "{most:e} from {count} pairs");
        assert!(most * now.least_noise / now.noise_floor < std * std && now.noise_floor < now.error);
    }
}

#[test]
fn impulses_excite_everything_and_prove_no_noise() {
    let x = Array2::eye(32);
    let blur = Array2::from_shape_fn((32, 32), |(k, j)| (-((j as f64 - k as f64) / 3.0).powi(2)).exp());
    let fit = fit(&x, &noisy(&blur, 0.01, &mut stream(4))).unwrap();
    assert_eq!((fit.assessment.input_rank, fit.assessment.unexcited()), (32, vec![]));
    assert_eq!(fit.model.outlook()[0].least_noise, 0.0);
}

#[test]
fn never_is_said_only_of_what_is_proven_to_be_noise() {
    // From 20 pairs, most of an unstructured operator looks like noise. From 200 none does.
    let rng = &mut stream(2);
    let operator = normals((60, 60), rng) / 60f64.sqrt();
    for count in [20, 200] {
        let x = normals((count, 60), rng);
        let model = fit(&x, &noisy(&x.dot(&operator), 0.1, rng)).unwrap().model;
        let (now, reachable, hopeless) =
            (model.outlook()[0], model.plan(0.012).unwrap().answer, model.plan(0.008).unwrap().answer);
        assert!(now.least_noise < 0.01 && reachable.n > Some(count as u64), "{now:?}");
        assert_eq!(hopeless.n.is_none(), count == 200, "{hopeless}");
        assert!(hopeless.reason.unwrap().contains(if count == 200 { "floor" } else { "not noise" }));
    }
}

#[test]
fn what_gaps_cost_is_not_proven_to_be_noise() {
    let rng = &mut stream(3);
    let x = curves(60, 48, rng);
    let clean = x.dot(&normals((48, 48), rng));
    for side in 0..2 {
        let mut sides = [x.clone(), noisy(&clean, 0.01, rng)];
        sides[side].zip_mut_with(&normals(x.dim(), rng), |value, &draw| {
            *value = if draw > 0.6 { f64::NAN } else { *value }
        });
        let least = fit(&sides[0], &sides[1]).unwrap().model.outlook()[0].least_noise;
        assert!(least < 1e-4 / clean.var_axis(Axis(0), 0.0).mean().unwrap(), "{least:e}");
    }
}
