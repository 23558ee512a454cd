//! The planner, and the choice of the truncation.

use crate::common::*;
use oplearn::ndarray::{Array1, array};
use oplearn::study::Method;
use oplearn::study::paper::Truth;
use oplearn::{Law, Operator, Study, matern};

fn study() -> Study {
    Study::new("1/j", "j^-3", matern(2.0, 15.0), 0.1)
        .test("same", matern(2.0, 15.0))
        .test("rougher", matern(1.0, 15.0))
}

#[test]
fn the_planned_n_is_the_least_that_reaches_the_target() {
    let matrix = Truth::Compact.matrix_study(0.0).modes(128).replicates(0);
    for (study, target, method) in [
        (study(), 1e-3, Method::Exact),
        (study().modes(300), 1e-9, Method::Exact),
        (study().law(Law::Uniform), 0.2, Method::Exact),
        (study().noise_decay(0.25), 1e-4, Method::Exact),
        (Truth::Unbounded.setting(0.0), 2e-13, Method::Exact),
        (matrix, 1e-8, Method::Predicted),
    ] {
        let plan = study.plan(target).unwrap();
        assert_eq!(
            (plan.method, plan.answer.n),
            (method, plan.tests.iter().map(|test| test.answer.n).max().unwrap())
        );
        for (index, test) in plan.tests.iter().enumerate() {
            let n = test.answer.n.unwrap();
            let errors = study.sample_sizes([n - 1, n]).run().unwrap().curves[index].expected();
            assert!(errors[0].1 > target && errors[1].1 <= target, "{errors:?}");
        }
    }
}

#[test]
fn monte_carlo_meets_the_target_at_the_planned_n() {
    for (study, method) in
        [(study(), Method::Exact), (study().law(Law::Rademacher).commuting(false).modes(32), Method::Sampled)]
    {
        let plan = study.plan(2e-3).unwrap();
        let sampled = study
            .sample_sizes([plan.tests[0].answer.n.unwrap()])
            .replicates(1000)
            .seed(7)
            .run()
            .unwrap()
            .curves[0]
            .points[0]
            .sampled
            .unwrap();
        // A sampled plan has the error of its own 100 replicates.
        let own = if method == Method::Sampled { sampled.sd.unwrap() / 10.0 } else { 0.0 };
        assert_within_errors(sampled.mean, 2e-3, sampled.standard_error().hypot(own));
        assert_eq!(plan.method, method);
    }
}

#[test]
fn the_alternatives_are_the_plans_of_the_changed_studies() {
    let study = study().modes(256);
    let plan = &study.plan(1e-4).unwrap().tests[1];
    let inputs = study.inputs.first(256).unwrap();
    let rough = &inputs * oplearn::Values::from("j").first(256).unwrap();
    let changed =
        [study.noise_std(0.05), study.inputs(&rough * (inputs.sum() / rough.sum())), study.prior("j^-2")];
    for (found, changed) in [plan.half_noise, plan.rougher_inputs, plan.better_prior].into_iter().zip(changed)
    {
        assert_eq!(found, changed.plan(1e-4).unwrap().tests[1].answer.n);
        assert!(found < plan.answer.n);
    }
}

#[test]
fn a_short_list_is_zero_beyond_its_end_and_truncates_nothing() {
    let padded = |list: &[f64]| Array1::from_shape_fn(1 << 14, |j| list.get(j).copied().unwrap_or(0.0));
    let (short, study) =
        (array![1.0, 0.5, 0.25], Study::new("1/j", "j^-2", "j^-3", 0.1).test("endless", "j^-2"));
    let changes: [fn(&Study, Array1<f64>) -> Study; 4] = [
        |study, list| study.test("listed", list),
        |study, list| study.operator(Operator::Eigenvalues(list.into())),
        |study, list| study.prior(list),
        |study, list| study.inputs(list),
    ];
    for (index, change) in changes.into_iter().enumerate() {
        let (found, wanted) = (change(&study, short.clone()), change(&study, padded(&[1.0, 0.5, 0.25])));
        let (outcome, reference) = (found.run().unwrap(), wanted.run().unwrap());
        assert_eq!((outcome.warnings.len(), reference.modes), (usize::from(index > 1), 1 << 14));
        for (found, wanted) in outcome
            .curves
            .iter()
            .zip(&reference.curves)
            .flat_map(|(a, b)| a.expected().into_iter().zip(b.expected()))
        {
            assert_close(found.1, wanted.1, 0.01);
        }
        // The error goes as N^(−1/2) or faster, so a percent of it is two of N at most.
        let [found, wanted] = [found, wanted].map(|study| study.plan(0.03).unwrap().answer.n.unwrap() as f64);
        assert!((found - wanted).abs() <= 1.0 + 0.02 * wanted);
    }
    // A far entry is not lost between thinned modes, and a list that holds everything is the whole study.
    let far = Array1::from_shape_fn(1001, |j| f64::from(j == 1000));
    let outcome = Study::new("1/j", "j^-2", "j^-3", 0.1).test("far", far).run().unwrap();
    assert_eq!((outcome.modes, outcome.warnings.len()), (1001, 0));
    let tall =
        Study::new(Operator::Entries("1/(j*k)^2".into()), "(j*k)^-4", short.clone(), 0.1).run().unwrap();
    assert!(tall.modes > 3 && tall.input_modes == 3 && tall.warnings.is_empty());
    // Noise keeps its last value.
    let errors = |noise: oplearn::Values| study.noise_colour(noise).run().unwrap().curves[0].expected();
    assert_eq!(errors(array![4.0].into()), errors("4".into()));
    // Only where the sums diverge does a list end the study.
    assert_eq!(
        Study::new(Operator::Eigenvalues(short.clone().into()), "1-j/10", "j^-2", 0.1).run().unwrap().modes,
        3
    );
    let slow = Study::new(Operator::Eigenvalues(short.clone().into()), "1", "1/j", 1.0).law(Law::Uniform);
    assert_eq!(slow.replicates(100).run().unwrap().modes, 3);
    let finite = Study::new(Operator::Eigenvalues(short.into()), "1", "1", 0.1);
    assert!(
        finite.run().unwrap().warnings[0].contains("at 3 modes")
            && finite.modes(3).run().unwrap().warnings.is_empty()
    );
}

#[test]
fn a_matrix_plan_of_few_pairs_is_sampled() {
    let study =
        Study::new(Operator::Entries("1/(1+(j-k)^2)".into()), "1/(1+(j-k)^2)^2", "j^-4", 0.001).modes(96);
    let (problem, mut moved) = (study.matrix().unwrap(), 0);
    for target in [5e-3, 2e-3, 1e-3, 5e-4] {
        let plan = study.replicates(1000).plan(target).unwrap();
        let n = plan.answer.n.unwrap();
        let [before, at] = [n - 1, n].map(|n| column(&problem.plain_errors(n, 300, 1).unwrap(), 0));
        assert_eq!(plan.method, Method::Sampled);
        assert!(before.mean + STANDARD_ERRORS * before.standard_error() > target);
        assert!(at.mean - STANDARD_ERRORS * at.standard_error() < target);
        moved += usize::from(problem.predicted(n - 1)[0] <= target);
    }
    assert!(moved > 1, "the prediction alone would mostly stop earlier");
}

#[test]
fn a_floor_means_never() {
    let study = Study::new("1", "1", "1", 0.1).test("all", "1");
    for (study, words) in [
        (study.inputs(array![1.0, 1.0, 1.0, 0.0]), "never excite"),
        (study.prior(array![0.0, 1.0, 1.0, 1.0]), "zero variance"),
    ] {
        let answer = study.plan(0.2).unwrap().answer;
        assert_eq!(answer.n, None);
        assert!(answer.to_string().contains("floor of 2.500e-1") && answer.to_string().contains(words));
        assert!(study.plan(0.26).unwrap().answer.n.is_some());
    }
    assert!(study.modes(4).plan(1e-30).unwrap().answer.reason.unwrap().contains("largest"));
    assert_refused(study.plan(f64::NAN), &["positive"]);
}

#[test]
fn a_chosen_truncation_moves_no_result_by_a_percent() {
    let bump = Study::new("1/j + exp(-((j - 700)/30)^2)", "1/j", matern(1.0, 15.0), 0.1);
    let diagonal = [study(), study().sample_sizes([1, 1 << 36]), Truth::Unbounded.setting(-0.75), bump]
        .map(|study| (study, 1 << 21));
    for (study, many) in diagonal.into_iter().chain([(
        Truth::Bounded.setting(0.0).operator(oplearn::Operator::inverse_elliptic()).prior("(j*k)^-4"),
        4096,
    )]) {
        let (chosen, reference) = (study.run().unwrap(), study.modes(many).run().unwrap());
        assert!(chosen.modes < many && chosen.warnings.is_empty() && reference.warnings.is_empty());
        for (found, wanted) in chosen
            .curves
            .iter()
            .zip(&reference.curves)
            .flat_map(|(a, b)| a.expected().into_iter().zip(b.expected()))
        {
            assert_close(found.1, wanted.1, 0.01);
        }
        let short = study.modes(chosen.modes / 8).run().unwrap();
        assert!(short.warnings[0].contains(&format!("Use modes = {}", chosen.modes)), "{:?}", short.warnings);
    }
    assert_eq!(study().modes(16).plan(1e-7).unwrap().warnings.len(), 2);
    assert_refused(Study::new("1", "1", "1/j", 0.1).run(), &["modes", "converge"]);
}
