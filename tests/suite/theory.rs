//! The rate formulas and their hypotheses.

use crate::common::*;
use oplearn::ndarray::Array1;
use oplearn::numerics::Slope;
use oplearn::theory::{Claim, Exponents};
use oplearn::{Law, Operator, Study, matern};

#[test]
fn rho_has_three_regimes() {
    let rho = |test| Exponents::new(2.0, 1.0, 0.5).tested_on(test).rho().unwrap();
    assert_eq!([2.0, 2.5, 3.0].map(|test| rho(test).logarithm), [false, true, false]);
    assert_close(rho(2.0).exponent, 1.0 - 0.5 / 3.0, 1e-15);
    assert_close(rho(2.5).at(100.0), 100f64.ln() / 100.0, 1e-15);
    assert_eq!(rho(3.0).exponent, 1.0);
    assert_eq!([63, 64, 729].map(|n| Exponents::new(2.0, 1.0, 0.5).cutoff(n).unwrap()), [1.0, 2.0, 3.0]);
}

#[test]
fn each_theorem_states_its_claim() {
    let smooth = Exponents::new(4.5, -1.25, -2.5);
    let (bias, variance) = (2.0 / 3.25, 2.75 / 3.25);
    for (rate, exponent, claim) in [
        (smooth.theorem_1_3(), bias, Claim::UpperBound),
        (smooth.theorem_3_3(), bias, Claim::UpperBound),
        (smooth.theorem_3_4(), variance, Claim::LowerBound),
        (smooth.theorem_3_5(), bias, Claim::Sharp),
        (smooth.tested_on(6.0).corollary_3_10(), bias, Claim::UpperBound),
        (smooth.corollary_3_10_lower(), variance, Claim::LowerBound),
        (smooth.theorem_3_11(), 0.5, Claim::UpperBound),
        (smooth.theorem_3_11_lower(), variance, Claim::LowerBound),
        (Exponents::new(4.5, -3.75, -2.5).theorem_3_11(), 1.0 / 3.0, Claim::UpperBound),
    ] {
        assert_close(rate.clone().unwrap().exponent, exponent, 1e-12);
        assert_eq!(rate.unwrap().claim, claim);
    }
    // On the boundary a slower bias hides the logarithm.
    assert!(!smooth.tested_on(5.0).theorem_3_5().unwrap().logarithm);
}

#[test]
fn a_failed_hypothesis_is_named() {
    let fine = Exponents::new(2.0, 0.0, -0.5);
    for (result, words) in [
        (Exponents::new(0.5, 1.0, 1.0).theorem_3_3(), "α > 1/2"),
        (fine.tested_on(-0.1).theorem_3_4(), "α′ ≥ 0"),
        (Exponents::new(2.0, 0.0, -2.0).theorem_3_5(), "min(α, α′) + s > 0"),
        (Exponents::new(2.0, -1.5, 0.0).corollary_3_10(), "min(α, α′) + p − 1/2 > 0"),
        (fine.with_noise(1.5).theorem_3_5(), "min(α − β, α′)"),
        (fine.tested_on(2.5).theorem_1_3(), "α′ < α + 1/2"),
        (Exponents::new(2.0, 2.5, -0.5).theorem_3_11_lower(), "p < 1 + α + 2s"),
        (Exponents::new(f64::NAN, 0.0, 0.0).theorem_3_11(), "finite"),
    ] {
        assert!(result.clone().unwrap_err().0.contains(words), "{result:?}");
    }
}

#[test]
fn a_study_claims_a_rate_only_when_it_knows_the_exponents() {
    let study = Study::new("1/j", "3*j^-2", matern(2.0, 15.0), 0.1).smoothness(0.5);
    assert_close(study.rate(&study.inputs).unwrap().exponent, 2.5 / 3.0, 1e-12);
    for (unknown, words) in [
        (study.operator("1/j"), "not stated"),
        (study.smoothness(1.0), "eigenvalues have 0.5"),
        (study.prior("ln(1+j)/j^2"), "power law"),
        (study.prior("exp(-j)"), "power law"),
        (study.law(Law::Student(4.0)), "fourth moment"),
    ] {
        assert!(unknown.rate(&study.inputs).unwrap_err().0.contains(words));
    }
}

#[test]
fn the_worst_case_has_the_order_of_3_6_and_is_least_under_the_matching_prior() {
    let study = |prior: f64| Study::new("1/j", format!("j^(-2*{prior})"), "j^-4", 0.1).modes(1 << 12);
    let slopes = [0.5, 1.5, 2.5].map(|prior| {
        let problem = study(prior).diagonal().unwrap();
        let points = [1u64 << 40, 1 << 48].map(|n| (n as f64, problem.worst_case(1.0, n).unwrap()));
        let (slope, rate) =
            (Slope::of_exact(&points).unwrap().rate, Exponents::new(2.0, prior, 1.0).worst_case().unwrap());
        assert!((slope - rate.exponent).abs() < 0.01, "{slope} for {rate}");
        slope
    });
    let minimax = Exponents::new(2.0, 0.0, 1.0).minimax().unwrap().exponent;
    assert_close(minimax, 6.0 / 7.0, 1e-12);
    assert!((slopes[1] - minimax).abs() < 0.01 && slopes[0].max(slopes[2]) < minimax - 0.04);
    assert!(Exponents::new(2.0, 0.0, 1.0).tested_on(1.0).minimax().is_err());

    // The supremum is reached, by a truth of one mode. Errors are made absolute by each truth's own norm.
    let absolute = |study: &Study, error: &dyn Fn(oplearn::diagonal::Problem) -> f64| {
        let problem = study.diagonal().unwrap();
        problem.inputs().dot(&problem.truth().pow2()) * error(problem)
    };
    let small = study(1.5).modes(20);
    let spike = |j: usize| Array1::from_shape_fn(20, |at| if at + 1 == j { 1.0 / j as f64 } else { 0.0 });
    let errors = (1..=20).map(|j| {
        absolute(&small.operator(Operator::Eigenvalues(spike(j).into())), &|own| {
            own.expected(50).unwrap()[0].mean_error()
        })
    });
    assert_close(absolute(&small, &|own| own.worst_case(1.0, 50).unwrap()), errors.fold(0.0, f64::max), 1e-8);
}

#[test]
fn nearly_every_design_keeps_to_the_lower_bound_3_11() {
    // ρ_N leads under the rough prior, and the tail under the smooth one.
    for prior in ["j", "j^-2"] {
        let study = Study::new(Operator::Identity, prior, "j^-4", 1.0).modes(256).law(Law::Uniform);
        let (problem, exponents) = (study.diagonal().unwrap(), study.exponents(&study.inputs).unwrap());
        let [few, many] = [64, 4096].map(|n| {
            let least = problem.design_quantiles(&[0.0], n, 50, 0).unwrap()[0];
            (least / problem.lower_bound(&exponents, n).unwrap(), least)
        });
        // The error falls eightfold or more, and its ratio to the bound stays.
        assert!(few.1 > 7.0 * many.1 && (few.0 / many.0).ln().abs() < 0.5, "{few:?} {many:?}");
    }
    let exponents = Exponents::new(2.0, 0.0, -0.5);
    assert_eq!(exponents.theorem_3_9_lower().unwrap().to_string(), "0.750 (lower bound)");
    assert_eq!(exponents.theorem_3_4().unwrap().to_string(), "0.750 (lower bound, up to τ_N)");
}
