//! The diagonal estimator, and the three routes to its error.

use crate::common::*;
use oplearn::diagonal::{Posterior, Statistics};
use oplearn::model::Filter;
use oplearn::ndarray::{Array1, array};
use oplearn::numerics::Summary;
use oplearn::study::Sampling;
use oplearn::{Law, Operator, Study, matern, stream};

fn small() -> Study {
    Study::new("1/j", "j^-1.5", matern(1.5, 3.0), 0.2).modes(24).noise_colour("1/sqrt(j)")
}

fn complex() -> Study {
    small().operator(Operator::Convolution(Filter::new(0.1, 1.0, &[0.3, 0.1]).unwrap()))
}

#[test]
fn the_posterior_is_2_4() {
    let statistics =
        Statistics::from_pairs(&array![[1.0, 0.0], [2.0, 0.0]], &array![[3.0, 1.0], [5.0, 1.0]]).unwrap();
    let posterior = Posterior::new(&statistics, &array![2.0, 3.0], 0.5).unwrap();
    assert_eq!(posterior.mean(), array![26.0 / 10.25, 0.0]);
    assert_eq!(posterior.variance(), array![0.5 / 10.25, 3.0]);
    let rng = &mut stream(0);
    let draws: Vec<f64> = (0..20_000).map(|_| posterior.sample(rng)[0]).collect();
    assert_mean(Summary::of(draws.clone()), 26.0 / 10.25);
    assert_mean(Summary::of(draws.iter().map(|draw| (draw - 26.0 / 10.25).powi(2))), 0.5 / 10.25);
    assert_close(
        statistics.empirical_risk(&array![2.0, 1.0]).unwrap(),
        ((2.0 - 6.0) + (8.0 - 20.0)) / 2.0,
        1e-15,
    );
}

#[test]
fn bad_data_are_refused_and_change_nothing() {
    let mut statistics = Statistics::new(1);
    assert_refused(statistics.add(&array![[1.0]], &array![[f64::NAN]]), &["NaN"]);
    assert_refused(statistics.add(&array![[1.0, 2.0]], &array![[1.0, 2.0]]), &["1 modes with 2"]);
    assert_eq!(statistics, Statistics::new(1));
    assert_refused(Posterior::new(&statistics, &array![-1.0], 1.0), &["negative"]);
    assert_refused(Posterior::new(&statistics, &array![1.0], f64::NAN), &["positive"]);
}

#[test]
fn the_three_routes_agree() {
    for study in [small(), complex()] {
        let problem = study.test("own", study.inputs.clone()).test("flat", "1").diagonal().unwrap();
        for n in [1, 5, 64, 700] {
            let (fast, plain) =
                (problem.fast_errors(n, 4000, 1).unwrap(), problem.plain_errors(n, 2000, 2).unwrap());
            for (test, exact) in problem.expected(n).unwrap().iter().enumerate() {
                assert_mean(column(&fast, test), exact.mean_error());
                assert_mean(column(&plain, test), exact.mean_error());
                let squares = |errors| column(&oplearn::ndarray::ArrayRef::pow2(errors), test);
                assert_same_mean(squares(&fast), squares(&plain));
            }
        }
    }
}

#[test]
fn modes_that_are_not_drawn_add_their_mean() {
    // Most of this error lies in the unlearnt tail, and the first modes hold its variance.
    let problem = Study::new("1", "j^-6", matern(1.0, 1.0), 0.1).modes(400).diagonal().unwrap();
    assert_same_mean(
        column(&problem.fast_errors(16, 2000, 1).unwrap(), 0),
        column(&problem.plain_errors(16, 2000, 2).unwrap(), 0),
    );
}

#[test]
fn the_exact_route_holds_for_every_law_and_for_mixed_inputs() {
    let laws = [Law::Uniform, Law::Rademacher, Law::Student(5.0)].map(|law| small().law(law));
    for study in laws.into_iter().chain([small().commuting(false), complex().law(Law::Uniform)]) {
        let problem = study.diagonal().unwrap();
        assert_refused(problem.fast_errors(4, 10, 0), &["χ²"]);
        assert_eq!(study.sample_sizes([4]).replicates(2).run().unwrap().sampling, Sampling::Plain);
        for n in [1, 3, 40] {
            let exact = problem.expected(n).unwrap()[0];
            assert_mean(column(&problem.plain_errors(n, 20_000, 0).unwrap(), 0), exact.mean_error());
            let given_inputs = problem.replicate(n, 4000, 1, |statistics, _| {
                problem.posterior(statistics)?.parts(problem.truth(), &problem.tests()[0])
            });
            let parts = given_inputs.unwrap();
            for (sampled, exact) in [
                (Summary::of(parts.iter().map(|p| p.bias)), exact.bias),
                (Summary::of(parts.iter().map(|p| p.spread)), exact.spread),
            ] {
                assert_within_errors(sampled.mean, exact, sampled.standard_error() + 1e-8 * exact);
            }
        }
    }
    let unknown = small().law(Law::Uniform).commuting(false).sample_sizes([4]);
    assert_refused(unknown.run(), &["replicates"]);
    assert_eq!(unknown.replicates(3).run().unwrap().curves[0].points[0].expected, None);
}

#[test]
fn the_fast_gap_is_the_difference_of_the_risks() {
    for study in [small(), small().noise_std(5.0).modes(200), small().prior("j^-6").modes(200), complex()] {
        let problem = study.diagonal().unwrap();
        let (fast, plain) = (
            problem.fast_gaps(12, 20_000, 1).unwrap(),
            problem.replicate(12, 10_000, 2, |data, _| problem.generalization_gap(data)).unwrap(),
        );
        for moment in [|gap: &f64| *gap, |gap: &f64| gap.abs()] {
            assert_same_mean(Summary::of(fast.iter().map(moment)), Summary::of(plain.iter().map(moment)));
        }
    }
}

#[test]
fn risks_are_those_of_fresh_pairs() {
    let (problem, rng) = (small().diagonal().unwrap(), &mut stream(3));
    let estimate = problem.truth() * 0.5;
    let risks = Summary::of((0..2000).map(|_| {
        let (x, y) = problem.pairs(10, rng);
        Statistics::from_pairs(&x, &y).unwrap().empirical_risk(&estimate).unwrap()
    }));
    assert_mean(risks, problem.expected_risk(&estimate).unwrap());
    assert_eq!(problem.excess_risk(problem.truth()).unwrap(), 0.0);
}

#[test]
fn a_test_measure_may_have_zero_weights() {
    let second = Array1::from_shape_fn(24, |j| f64::from(j == 1));
    let curve = &small().test("second", second).sample_sizes([50]).replicates(4000).run().unwrap().curves[0];
    assert_mean(curve.points[0].sampled.unwrap(), curve.points[0].expected.unwrap());
    assert_refused(small().test("none", "0").run(), &["tests.1.variances", "norm"]);
}

#[test]
fn the_seed_decides_the_results_and_the_threads_do_not() {
    let matrix = oplearn::study::paper::Truth::Unbounded.matrix_study(0.0).modes(64);
    for study in [
        small(),
        small().law(Law::Uniform),
        small().commuting(false),
        matrix.clone(),
        matrix.sampling(Sampling::Plain),
    ] {
        let study = study.sample_sizes([4, 100]).replicates(30);
        let [one, two] = [1, 2].map(|threads| on_threads(threads, || study.run().unwrap()));
        assert_eq!(one, two);
        assert_ne!(one.curves, study.seed(1).run().unwrap().curves);
    }
}
