//! A study claims no rate that its exact errors do not have, and says where they look otherwise.

use crate::common::*;
use oplearn::ndarray::array;
use oplearn::numerics::{Slope, Stream};
use oplearn::study::Curve;
use oplearn::theory::{Claim, Factor};
use oplearn::{Estimator, Law, Operator, Study, matern, normals, powers_of_two, stream};

fn pick<T: Copy>(options: &[T], rng: &mut Stream) -> T {
    options[(1e6 * normals(1, rng)[0].abs()) as usize % options.len()]
}

/// A power law or, one time in `odds`, one with a factor that may break a hypothesis.
fn sequence(decay: f64, odds: usize, rng: &mut Stream) -> String {
    let spoilt = [
        "(j-1)/j",
        "abs(j-7)/j",
        "ln(1+j)^2",
        "1/ln(1+j)^2",
        "exp(-j/9)",
        "(1+(-1)^j)",
        "sin(j)^2",
        "(2+sin(j))",
        "j",
        "1/j",
    ];
    let factor = if pick(&Vec::from_iter(0..odds), rng) == 0 {
        pick(&spoilt, rng)
    } else {
        pick(&["1", "3", "(j+2)/j"], rng)
    };
    format!("{factor} * j^(-{decay})")
}

const SIZES: [u64; 4] = [1 << 19, 1 << 29, 1 << 39, 1 << 49];

/// Exponents are multiples of a half, so that many studies lie on a boundary between regimes.
fn random_study(rng: &mut Stream) -> Study {
    let (inputs, truth) = (pick(&[3.5, 4.0, 5.0], rng), pick(&[-1.0, -0.5, 0.0, 1.0], rng));
    let prior = truth + 0.5 + pick(&[-0.5, 0.0, 0.0, 0.5, 1.5], rng);
    let test = inputs + pick(&[-1.0, 0.0, 0.0, 0.5, 1.0], rng);
    let operator = match pick(&[0, 0, 0, 0, 1], rng) {
        0 => Operator::Eigenvalues(sequence(truth + 0.5, 3, rng).into()),
        _ => [Operator::Identity, Operator::Volterra, Operator::Heat { time: 0.01 }][pick(&[0, 1, 2], rng)]
            .clone(),
    };
    let mut study = Study::new(operator, sequence(2.0 * prior, 6, rng), sequence(2.0 * inputs, 8, rng), 0.1)
        .test("test", sequence(2.0 * test, 8, rng))
        .law(pick(&[Law::Gaussian, Law::Gaussian, Law::Uniform], rng))
        .sample_sizes(SIZES)
        .slope_from(1);
    study.smoothness =
        pick(&[Some(truth), Some(truth), Some(truth), Some(truth), None, Some(f64::INFINITY)], rng);
    study.noise_colour = pick(&[false, false, true], rng).then(|| sequence(1.0, 8, rng).into());
    study
}

/// The study with the noise at which about 2¹¹ modes are learnt in the end, if J_N grows as N^(1 / (2 reach)).
/// What makes N very large for the theory is that number, and not N itself.
fn with_many_modes(study: &Study, reach: f64) -> Study {
    study.noise_std(2f64.powf(49.0 * (0.5 + study.noise_decay) - 11.0 * reach))
}

/// The exact slope less the claimed one. A logarithm in the claim comes as log(N / γ²) + c, so it takes
/// from the slope anything up to its whole share.
fn excess(curve: &Curve, study: &Study) -> f64 {
    let rate = curve.theory.clone().unwrap();
    let logarithm =
        |(n, _): (f64, f64)| (n, (1.0 + 2.0 * study.noise_decay) * n.ln() - 2.0 * study.noise_std.ln());
    let share = rate
        .logarithm
        .then(|| Slope::of_exact(&Vec::from_iter(curve.expected().into_iter().map(logarithm))).unwrap().rate);
    curve.rate() - curve.rate().clamp(rate.exponent + share.unwrap_or(0.0), rate.exponent)
}

/// At least 30 modes are learnt, and the next term is smaller than the leading one by their number. With a
/// constant of up to 15 it changes the error by half, which is this much of a slope over a factor of 2³⁰.
const TOLERANCE: f64 = 0.02;

#[test]
fn wherever_sharp_is_printed_the_exact_slope_agrees() {
    let (rng, mut sharp, mut withheld) = (&mut stream(0), 0, 0);
    for _ in 0..400 {
        let study = random_study(rng);
        let exponents = study.exponents(&study.tests[0].variances);
        let study = with_many_modes(&study, exponents.map_or(3.0, |own| own.inputs - own.noise + own.prior));
        // A study whose sums diverge runs only if it is truncated.
        let outcome = study.run().unwrap_or_else(|_| study.modes(1 << 12).run().unwrap());
        let curve = &outcome.curves[0];
        if !outcome.table().to_string().contains("sharp") {
            let is_bound = curve.theory.as_ref().is_ok_and(|rate| rate.claim == Claim::UpperBound);
            assert!(!is_bound || excess(curve, &study) > -TOLERANCE, "{study:?}");
            withheld += 1;
        } else {
            assert!(
                excess(curve, &study).abs() < TOLERANCE,
                "{} for {:?}: {study:?}",
                curve.rate(),
                curve.theory
            );
            sharp += 1;
        }
    }
    assert!(sharp > 100 && withheld > 100, "{sharp} and {withheld}");
}

#[test]
fn the_heuristic_rates_are_those_of_the_exact_errors() {
    let (rng, mut checked) = (&mut stream(1), [0; 4]);
    for round in 0..400 {
        let study = random_study(rng).law(Law::Gaussian);
        let Ok(own) = study.exponents(&study.tests[0].variances) else { continue };
        let (study, reach) = match round % 4 {
            0 => (study.estimators([Estimator::Cutoff]), own.inputs + own.truth + 0.5),
            1 => (study.estimators([Estimator::Ridge]), own.inputs + own.truth + 0.5),
            2 => (
                study.optimal_for("test").test("rougher", "j^-4"),
                (own.test_inputs + own.noise) / 2.0 + own.prior,
            ),
            _ => (study.noise_decay(0.1), own.inputs + own.prior),
        };
        // With a shorter reach, or none, no window of N has both many modes learnt and many left.
        if !(2.5..10.0).contains(&(reach - own.noise)) {
            continue;
        }
        let study = with_many_modes(&study, reach - own.noise);
        for curve in study.run().iter().flat_map(|outcome| &outcome.curves) {
            if curve.theory.as_ref().is_ok_and(|rate| rate.factor.is_none()) {
                assert_eq!(curve.theory.clone().unwrap().claim, Claim::Heuristic);
                assert!(
                    excess(curve, &study).abs() < TOLERANCE,
                    "{} for {:?}: {study:?}",
                    curve.rate(),
                    curve.theory
                );
                checked[round % 4] += 1;
            }
        }
    }
    assert!(checked.iter().all(|&count| count > 15), "{checked:?}");
    // Ridge saturates: α′ + s = 4.5 counts as 2α = 2.
    let smooth = Study::new("j^-4", "1", "j^-2", 0.1).smoothness(3.5).sample_sizes(powers_of_two(44..=49));
    let curves = smooth.estimators([Estimator::Ridge, Estimator::Cutoff]).run().unwrap().curves;
    assert_eq!([0, 1].map(|at| curves[at].theory.clone().unwrap().exponent), [0.8, 0.9]);
    assert!(curves.iter().all(|curve| excess(curve, &smooth).abs() < TOLERANCE));
}

fn base() -> Study {
    Study::new(Operator::Identity, "1", "j^-4", 0.1)
}

#[test]
fn each_failed_hypothesis_is_named() {
    for (study, words) in [
        (base().smoothness(3.0), "stated as 3, but the eigenvalues have -0.5"),
        (base().operator("exp(-j)").smoothness(-0.5), "faster than any power"),
        (base().operator("sin(j)*j").smoothness(1.5), "have -1.5"),
        (base().operator("ln(1+j)/j^0.1").smoothness(-0.5), "have -0.4"),
        (base().operator(Operator::Eigenvalues(array![1.0, 1.0].into())).smoothness(-0.5), "known power law"),
        (base().operator("1/j"), "suggest smoothness = 0.5"),
        (base().prior("(j-1)/j"), "prior variance is zero at j = 1"),
        (base().prior("cos(pi/j)^2"), "prior variance is zero at j = 2"),
        (base().inputs("abs(j-5000)/j^5"), "input variance is zero at j = 5000"),
        (base().modes(64).modes_growth(0.1), "grow more slowly"),
    ] {
        let reason = study.rate(&"j^-4".into()).unwrap_err().0;
        assert!(reason.contains(words), "{reason}");
    }
    let rate =
        |eigenvalues: &str| base().operator(eigenvalues).smoothness(-0.5).rate(&"j^-4".into()).unwrap();
    assert_eq!(
        ["2+sin(j)", "(-1)^j", "sin(j)"].map(|own| rate(own).claim),
        [Claim::Sharp, Claim::Sharp, Claim::UpperBound]
    );
    for slow in ["ln(1+j)", "1+ln(j)", "ln(ln(2+j))"] {
        assert_eq!(rate(slow).factor, Some(Factor::SlowlyVarying), "{slow}");
    }
    // Under the matching prior, the variance hides a factor that falls.
    assert_eq!(rate("1/ln(1+j)").to_string(), "0.750 (sharp)");
}

#[test]
fn a_rate_says_what_it_rests_on() {
    let grounds = |study: Study| {
        let curve = study.run().unwrap().curves.remove(0);
        format!("{} {}", curve.theory.unwrap(), curve.grounds.join(" "))
    };
    assert!(grounds(base().prior("j")).contains("τ_N"));
    assert!(
        [base(), base().prior("1/j")]
            .map(grounds)
            .iter()
            .all(|own| own.contains("draw") && !own.contains("τ_N"))
    );
    for study in [base().noise_decay(0.25), base().inputs(matern(3.0, 3.0)).commuting(false)] {
        let own = grounds(study);
        assert!(own.contains("not a theorem") && !own.contains("Theorem") && !own.contains("sharp"), "{own}");
    }
}

#[test]
fn a_curve_that_is_far_from_its_limit_or_rises_says_why() {
    let remarks = |study: Study| study.run().unwrap().curves[0].remarks.join(" ");
    assert_eq!(remarks(base()), "");
    assert!(base().modes(8).run().unwrap().table().to_string().contains("0.750 (without truncation)"));
    for (study, words) in [
        (base().noise_std(100.0), "needs many modes"),
        (base().modes(8), "too few modes"),
        (base().estimators([Estimator::LeastSquares]), "grows with the number of modes"),
        (base().modes(256).modes_growth(1.0), "only 2 modes"),
        (base().prior("1 - 0.999999999*exp(-(j-2)^2)").noise_std(0.001), "mode 2 is not learnt"),
        (
            base().operator("ln(1+j)").smoothness(-0.5).prior("j^-2").noise_std(0.001),
            "log N to the power 2.0",
        ),
        (base().inputs("(j+200)^-4").noise_std(1e-4), "input variances still go as"),
        (base().prior("1e4").noise_std(100.0).sample_sizes([1, 4, 1 << 20]), "rises between N = 1 and 4"),
        (
            base().operator(Operator::Entries("1/(j*k)".into())).prior("1e4").inputs("1").modes(32),
            "rises between N = 16 and 32",
        ),
    ] {
        let found = remarks(study);
        assert!(found.contains(words), "{found:?} lacks {words:?}");
    }
}

#[test]
fn a_slope_through_two_points_has_no_standard_error() {
    let slope = |points: &[(f64, f64)]| Slope::of_exact(points).unwrap().to_string();
    assert_eq!(slope(&[(1.0, 1.0), (4.0, 0.5)]), "0.5000");
    assert_eq!(slope(&[(1.0, 1.0), (2.0, 1.0), (4.0, 0.5)]), "0.5000 ± 0.2887");
}

#[test]
fn a_zero_operator_and_a_vanishing_coefficient_are_refused_by_name() {
    assert_refused(base().operator("0").run(), &["operator.eigenvalues", "zero"]);
    assert_refused(
        base().operator(Operator::Entries("0*k".into())).modes(4).run(),
        &["operator.entries", "zero"],
    );
    for coefficient in ["z", "1-z", "cos(pi*z/2)", "sqrt(1-z)", "(z-0.3)^2"] {
        assert_refused(Operator::InverseElliptic(coefficient.into()).entries(4), &["operator.coefficient"]);
    }
    for coefficient in ["1.001-z", "exp(-40*z)", "2+abs(z-0.37)/(z-0.37)"] {
        assert!(Operator::Elliptic(coefficient.into()).entries(4).is_ok(), "{coefficient}");
    }
}
