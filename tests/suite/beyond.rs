//! The rest of the paper's theory, each measured against its prediction.

use crate::common::*;
use oplearn::study::paper::beyond;
use oplearn::{Family, matern, powers_of_two};

/// The exact slopes are near the theory's at finite N.
#[track_caller]
fn assert_exact_rates(family: &Family, wanted: &[f64]) {
    assert_eq!(family.members.len(), wanted.len());
    for (curve, wanted) in family.curves().iter().zip(wanted) {
        assert_close(curve.theory.clone().unwrap().exponent, *wanted, 1e-9);
        // The paper's own 27 slopes differ from their limits by up to this much.
        assert!((curve.rate() - wanted).abs() < 0.025, "{}: {} for {wanted}", curve.name, curve.rate());
    }
    assert!(family.members.iter().all(|(_, outcome)| outcome.warnings.is_empty()));
}

/// Every curve was sampled, and that slope is within its errors of the exact one.
#[track_caller]
fn assert_sampled_rates(family: &Family) {
    for curve in family.curves() {
        let [exact, sampled] =
            [curve.expected_slope, curve.sampled_slope].map(|slope| slope.expect(&curve.name));
        assert_within_errors(sampled.rate, exact.rate, sampled.standard_error);
    }
}

#[track_caller]
fn assert_rates(family: &Family, wanted: &[f64]) {
    assert_exact_rates(family, wanted);
    assert_sampled_rates(family);
}

#[test]
fn coloured_noise_replaces_alpha_by_alpha_minus_beta() {
    assert_rates(&beyond::coloured_noise(0).unwrap(), &[0.75 / 2.0, 0.75 / 1.5, 0.75 / 1.0]);
}

#[test]
fn the_rate_does_not_depend_on_the_law() {
    assert_rates(&beyond::input_laws(0).unwrap(), &[0.75; 4]);
}

#[test]
fn mixed_inputs_saturate_at_alpha_2() {
    assert_exact_rates(&beyond::non_commuting(0).unwrap(), &[1.0 / 1.5, 0.75, 0.75, 4.0 / 4.5]);
    // Those curves run to a million pairs. Sampling, which must draw every one, checks their start.
    let start = beyond::base()
        .noise_std(0.01)
        .modes(128)
        .sample_sizes(powers_of_two(4..=8))
        .slope_from(16)
        .replicates(100);
    let mixed = [1.5, 3.0, 4.5].map(|alpha| (alpha, start.inputs(matern(alpha, 3.0)).commuting(false)));
    assert_sampled_rates(&Family::run(mixed).unwrap());
}

#[test]
fn the_examples_follow_the_theory() {
    assert_rates(&beyond::examples(0).unwrap(), &[3.5 / 4.0, 1.5 / 2.0, 3.5 / 4.0, 4.5 / 5.0, 4.5 / 5.0]);
}

#[test]
fn shrinking_noise_multiplies_the_rate() {
    assert_rates(&beyond::shrinking_noise(0).unwrap(), &[0.75, 1.125, 1.5]);
}

#[test]
fn the_posterior_contracts_at_the_rate_and_no_faster() {
    let masses = beyond::contraction(&[-0.25, 0.25], 0).unwrap();
    let [too_small, growing] = [0, 1].map(|ball| masses[ball].points.last().unwrap().1.mean);
    assert!(too_small > 0.9 && growing < 0.1, "{too_small} {growing}");
}

#[test]
fn the_error_given_the_design_concentrates_as_the_root_of_n() {
    let quantiles = beyond::concentration(&[0.05, 0.95], 0).unwrap();
    let width =
        |at: usize| (quantiles[0].points[at].0, quantiles[1].points[at].1 - quantiles[0].points[at].1);
    assert!(
        quantiles[0].points.iter().zip(&quantiles[1].points).all(|(low, high)| low.1 < 1.0 && high.1 > 1.0)
    );
    // Each Σ g² varies as N^(−1/2), and the error averages over J_N ≈ N^(1/4) of them.
    let slope = oplearn::numerics::Slope::of_exact(&(2..9).map(width).collect::<Vec<_>>()).unwrap();
    assert_within_errors(slope.rate, 0.5 + 0.125, slope.standard_error);
}

#[test]
fn logarithms_are_accounted_for() {
    let family = beyond::beyond_power_laws().unwrap();
    assert!(family.curve(2).theory.clone().unwrap().logarithm);
    // From N = 2²² to 2⁴⁰, leaving out log N would move a ratio by 40/22, and leaving out S² by its square.
    for trace in beyond::errors_over_orders(&family).unwrap() {
        let ratio = trace.points.iter().find(|(n, _)| *n == 2f64.powi(22)).unwrap().1;
        assert!(ratio.ln().abs() < 0.5 * (40f64 / 22.0).ln(), "{}: {ratio}", trace.name);
    }
}

#[test]
fn singular_functions_serve_as_eigenfunctions_do() {
    let (model, traces) = beyond::singular_vectors(0).unwrap();
    for (((_, exact), (_, right)), (_, wrong)) in
        model.curve(0).expected().iter().zip(&traces[0].points).zip(&traces[1].points)
    {
        assert_mean(*right, *exact);
        assert!(wrong.mean > 0.5);
    }
}

#[test]
fn only_the_smooth_prior_loses_its_coverage() {
    let last: Vec<f64> =
        beyond::coverage(0).unwrap().iter().map(|trace| trace.points.last().unwrap().1.mean).collect();
    let least = 0.95 - STANDARD_ERRORS * (0.95f64 * 0.05 / 200.0).sqrt();
    assert!(last[0] > least && last[1] > least && last[2] < 0.5, "{last:?}");
}
