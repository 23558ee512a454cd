//! The posterior's rivals and the best inputs, against estimates that are computed by hand from drawn pairs.

use crate::common::*;
use oplearn::diagonal::{Posterior, PowerLaw, Statistics};
use oplearn::model::Filter;
use oplearn::ndarray::{Array1, Array2, array, s};
use oplearn::numerics::Summary;
use oplearn::numerics::linalg::Cholesky;
use oplearn::study::paper::Truth;
use oplearn::study::{Point, Sampling};
use oplearn::{Estimator, Law, Operator, Study, matern, normals, powers_of_two, stream};

const LINEAR: [Estimator; 3] = [Estimator::Cutoff, Estimator::Ridge, Estimator::LeastSquares];

fn small() -> Study {
    Study::new("1/j", "j^-1.5", matern(1.5, 3.0), 0.2)
        .modes(24)
        .noise_colour("1/sqrt(j)")
        .test("rough", "1/j")
}

fn complex() -> Study {
    small().operator(Operator::Convolution(Filter::new(0.1, 1.0, &[0.3, 0.1]).unwrap()))
}

/// The only point of each curve.
fn points(study: &Study, n: u64) -> Vec<Point> {
    study
        .sample_sizes([n])
        .run()
        .unwrap()
        .curves
        .into_iter()
        .map(|mut curve| curve.points.remove(0))
        .collect()
}

#[test]
fn the_exact_errors_of_the_rivals_are_those_of_plain_sampling() {
    let laws = [Law::Gaussian, Law::Uniform, Law::Rademacher, Law::Student(5.0)].map(|law| small().law(law));
    for study in laws.into_iter().chain([complex(), small().commuting(false)]) {
        let problem = study.diagonal().unwrap();
        let parts = problem.truth().len() / 24;
        for n in [12, 300] {
            for (estimator, point) in
                LINEAR.into_iter().zip(points(&study.estimators(LINEAR).replicates(1500), n))
            {
                let modes = point.setting.get("modes").map_or(24, |&modes| modes as usize) * parts;
                let penalty = point.setting.get("penalty").copied().unwrap_or(0.0);
                let by_hand = problem.replicate(n, 3000, 1, |data, _| {
                    let mut estimate = data.cross() / (data.energy() + penalty);
                    estimate.slice_mut(s![modes..]).fill(0.0);
                    Ok(problem.tests()[0].dot(&(estimate - problem.truth()).pow2()))
                });
                assert!(estimator != Estimator::Cutoff || (1..24 * parts).contains(&modes));
                assert_mean(Summary::of(by_hand.unwrap()), point.expected.unwrap());
                assert_mean(point.sampled.unwrap(), point.expected.unwrap());
            }
        }
    }
}

#[test]
fn least_squares_has_its_closed_form_and_no_mean_from_two_pairs() {
    let study = Study::new("1/j", "1", "j^-2", 0.1).modes(10).estimators(LINEAR);
    let norm: f64 = (1..=10).map(|j| f64::from(j).powi(-4)).sum();
    assert_close(points(&study, 3)[2].expected.unwrap(), 10.0 * 0.01 / norm, 1e-8);
    assert_close(
        points(&study, 1 << 40)[2].expected.unwrap(),
        10.0 * 0.01 / (2f64.powi(40) - 2.0) / norm,
        1e-8,
    );
    let two = points(&study, 2);
    assert_eq!((two[0].setting["modes"], two[2].expected), (0.0, None));
    assert_close(two[0].expected.unwrap(), 1.0, 1e-12);
}

#[test]
fn no_other_setting_does_better() {
    for study in [small(), small().law(Law::Uniform), complex(), small().operator("exp(-j)").noise_std(1e-4)]
    {
        let problem = study.diagonal().unwrap();
        for n in [3, 50, 100_000] {
            let error = |rival: oplearn::diagonal::Problem| rival.expected(n).unwrap()[0].mean_error();
            let found = points(&study.estimators(LINEAR), n);
            let cutoffs = (0..=24).map(|modes| error(problem.with_cutoff(modes)));
            assert_close(found[0].expected.unwrap(), cutoffs.fold(f64::MAX, f64::min), 1e-8);
            let ridges = (-60..30).map(|step| error(problem.with_ridge((f64::from(step) / 3.0).exp())));
            assert!(found[1].expected.unwrap() <= 1.0001 * ridges.fold(f64::MAX, f64::min));
        }
    }
}

#[test]
fn no_noise_makes_the_best_ridge_worse_than_zero() {
    let matrix = small().operator(Operator::Entries("1/(j*k)".into()));
    for study in
        [small(), matrix].into_iter().flat_map(|study| [1e2, 1e5, 1e9].map(|noise| study.noise_std(noise)))
    {
        assert!(points(&study.estimators([Estimator::Ridge]), 16)[0].expected.unwrap() < 1.0 + 1e-8);
    }
}

#[test]
fn the_truncation_serves_the_rivals_too() {
    // The stated prior learns few modes, so alone it would be content with far fewer.
    let study = Study::new("1/j", "j^-12", "j^-2", 0.01).estimators([
        Estimator::Posterior,
        Estimator::Cutoff,
        Estimator::Ridge,
    ]);
    let (chosen, reference) = (points(&study, 1 << 14), points(&study.modes(1 << 16), 1 << 14));
    chosen
        .iter()
        .zip(reference)
        .for_each(|(own, all)| assert_close(own.expected.unwrap(), all.expected.unwrap(), 0.01));
}

#[test]
fn empirical_bayes_maximises_the_marginal_likelihood() {
    for (study, n) in
        [(small(), 5), (small(), 2000), (small().operator("exp(-j/2)"), 100), (small().operator("j"), 30)]
    {
        let problem = study.diagonal().unwrap();
        for seed in 0..10 {
            let data = problem.observe(n, &mut stream(seed));
            let likelihood = |law: PowerLaw| {
                let variances = law.variances(24) + problem.noise() / data.energy();
                -0.5 * (variances.ln() + (data.cross() / data.energy()).pow2() / variances).sum()
            };
            let grid = (-40..40).flat_map(|a| {
                (-20..40)
                    .map(move |p| PowerLaw { ln_scale: f64::from(a) / 4.0, exponent: f64::from(p) / 10.0 })
            });
            let found = likelihood(PowerLaw::most_likely(&data, problem.noise()).unwrap());
            assert!(found > grid.map(likelihood).fold(f64::MIN, f64::max) - 0.01, "N = {n}, seed {seed}");
        }
    }
}

#[test]
fn fast_empirical_bayes_agrees_with_plain_sampling() {
    for study in [
        small().modes(512).inputs(matern(3.0, 3.0)),
        complex().modes(100),
        small().modes(300).operator("exp(-j)"),
    ] {
        let study = study.estimators([Estimator::EmpiricalBayes]).replicates(1000);
        let [fast, plain] = [study.seed(1), study.sampling(Sampling::Plain)]
            .map(|study| points(&study, 40)[0].sampled.unwrap());
        assert_same_mean(fast, plain);
    }
    assert_refused(small().estimators([Estimator::EmpiricalBayes]).run(), &["replicates", "empirical Bayes"]);
}

#[test]
fn empirical_bayes_finds_the_matching_prior_without_being_told() {
    for truth in Truth::ALL {
        let matching = truth.setting(0.0).sample_sizes(powers_of_two(10..=20)).slope_from(1 << 14);
        let wanted = matching.run().unwrap().curves.remove(0);
        let told_wrongly = matching.prior("j^-20").estimators([Estimator::EmpiricalBayes]).replicates(200);
        let found = told_wrongly.run().unwrap().curves.remove(0);
        let (slope, last) = (found.sampled_slope.unwrap(), &found.points[10]);
        assert_within_errors(slope.rate, wanted.rate(), slope.standard_error);
        assert_eq!(found.theory.clone().unwrap().exponent, wanted.theory.unwrap().exponent);
        assert!(
            last.sampled.unwrap().mean
                < 1.02 * wanted.points[10].expected.unwrap()
                    + STANDARD_ERRORS * last.sampled.unwrap().standard_error()
        );
        assert!((last.setting["prior_exponent"] - truth.exponents(0.0).prior).abs() < 0.05);
    }
}

#[test]
fn the_rivals_of_a_matrix_are_least_squares_and_ridge_by_hand() {
    let study = Study::new(Operator::Entries("1/(j^2*(1+(j-k)^2))".into()), "1", "j^-2", 0.1)
        .modes(16)
        .noise_colour("1/sqrt(j)")
        .test("rough", "1/j")
        .estimators([Estimator::Cutoff, Estimator::Ridge])
        .replicates(1000);
    let (problem, rng) = (study.matrix().unwrap(), &mut stream(1));
    let mut by_hand = |n: u64, (rows, columns): (usize, usize), penalty: f64| {
        Summary::of((0..1000).map(|_| {
            let ((x, y), mut estimate) = (problem.pairs(n as usize, rng), Array2::zeros((16, 16)));
            let x = x.slice(s![.., ..columns]);
            let system = Cholesky::new(x.t().dot(&x) + penalty * Array2::<f64>::eye(columns)).unwrap();
            for j in 0..rows {
                let mut row = x.t().dot(&y.column(j)).to_vec();
                system.solve(&mut row);
                estimate.slice_mut(s![j, ..columns]).assign(&Array1::from(row));
            }
            problem.errors(&estimate).unwrap()[0]
        }))
    };
    for n in [20, 400] {
        let (found, plain) = (points(&study, n), points(&study.sampling(Sampling::Plain).seed(2), n));
        let (rows, columns) = (found[0].setting["output_modes"] as usize, found[0].setting["modes"] as usize);
        assert!(rows < 16 && columns < 16);
        let (cutoff, ridge) =
            (by_hand(n, (rows, columns), 0.0), by_hand(n, (16, 16), found[1].setting["penalty"]));
        assert_mean(cutoff, found[0].expected.unwrap());
        for points in [&found, &plain] {
            assert_same_mean(points[0].sampled.unwrap(), cutoff);
            assert_same_mean(points[1].sampled.unwrap(), ridge);
        }
        for other in [by_hand(n, (rows + 2, columns), 0.0), by_hand(n, (rows, columns.div_ceil(2) - 1), 0.0)]
        {
            assert!(other.mean > cutoff.mean);
        }
        assert!(
            [0.3, 3.0]
                .iter()
                .all(|factor| by_hand(n, (16, 16), factor * found[1].setting["penalty"]).mean > ridge.mean)
        );
        // As for the posterior, the prediction is good to 5% from about a hundred pairs on.
        assert!(n < 128 || (ridge.mean / found[1].expected.unwrap() - 1.0).abs() < 0.05);
    }
    assert_refused(study.estimators([Estimator::LeastSquares]).run(), &["estimators", "diagonal"]);
}

#[test]
fn the_best_inputs_keep_the_power_and_no_shift_of_it_helps() {
    for study in [small(), complex()] {
        let problem = study.diagonal().unwrap();
        let (best, parts) = (problem.with_best_inputs(20, 0), (problem.truth().len() / 24) as f64);
        assert_close(best.inputs().sum(), problem.inputs().sum(), 1e-12);
        // What a little more power would gain is the same in all modes that have some, and less in the others.
        let gain = 20.0 * parts / problem.noise();
        let gains = &problem.tests()[0] * &gain / (1.0 / problem.prior() + &gain * best.inputs()).pow2();
        assert!(best.inputs().iter().any(|&input| input == 0.0));
        for (own, input) in gains.iter().zip(best.inputs()) {
            assert!(if *input > 0.0 { (own / gains[0] - 1.0).abs() < 1e-9 } else { *own < gains[0] });
        }
        let point = &points(&study.optimal_for("rough").sampling(Sampling::Plain).replicates(3000), 20)[0];
        assert_close(point.expected.unwrap(), best.expected(20).unwrap()[0].mean_error(), 1e-12);
        assert_mean(point.sampled.unwrap(), point.expected.unwrap());
    }
    assert_refused(small().optimal_for("none").run(), &["inputs.optimal_for", "`rough`"]);
    assert_refused(small().optimal_for("rough").commuting(false).run(), &["inputs.optimal_for", "commute"]);
}

#[test]
fn the_best_inputs_lift_the_rate_to_one_and_a_plan_knows_them() {
    let usual = Truth::Unbounded.setting(0.0);
    let (best, before) = (usual.optimal_for("training"), points(&usual, 1 << 14)[0].expected.unwrap());
    let curve = best.run().unwrap().curves.remove(0);
    assert!(before > 80.0 * curve.points[10].expected.unwrap() && (curve.rate() - 1.0).abs() < 0.01);
    assert_eq!(curve.theory.unwrap().exponent, 1.0);
    let usual = small().modes(256);
    let planned = usual.plan(0.01).unwrap().tests[0].best_inputs.unwrap().unwrap();
    assert_eq!(usual.optimal_for("rough").plan(0.01).unwrap().answer.n, Some(planned));
    let errors =
        usual.optimal_for("rough").sample_sizes([planned - 1, planned]).run().unwrap().curves[0].expected();
    assert!(errors[0].1 > 0.01 && errors[1].1 <= 0.01);
    assert_eq!(usual.commuting(false).plan(0.01).unwrap().tests[0].best_inputs, None);
}

#[test]
fn the_inverse_minimises_the_posterior_miss() {
    let data = Statistics::from_pairs(&array![[1.0, 0.0]], &array![[1.5, 1.0]]).unwrap();
    let posterior = Posterior::new(&data, &array![2.0, 0.0], 1.0).unwrap();
    let draws = normals(20_000, &mut stream(0)) * posterior.variance()[0].sqrt() + posterior.mean()[0];
    // The derivative of E (1 − b l)² in b is zero.
    assert_mean(Summary::of(&draws * (1.0 - posterior.inverse()[0] * &draws)), 0.0);
    assert_eq!(posterior.inverse()[1], 0.0);
}
