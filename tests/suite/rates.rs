//! The paper's 27 rates, and its Figures 2 and 4.

use crate::common::*;
use oplearn::study::paper::{self, SHIFTS, Truth};

fn cases() -> impl Iterator<Item = (Truth, usize, f64)> {
    Truth::ALL.into_iter().flat_map(|truth| (0..3).map(move |prior| (truth, prior, SHIFTS[prior])))
}

#[test]
fn all_27_rates_match_the_paper_and_the_reference() {
    let (rows, mut checked) = (reference("diagonal_rates"), 0);
    for (truth, prior, shift) in cases() {
        let outcome = truth.study(shift).run().unwrap();
        assert!(outcome.warnings.is_empty());
        for row in rows.iter().filter(|row| row.text("operator") == truth.name() && row.number("z") == shift)
        {
            let (curve, published) = (&outcome.curves[test_of(row)], truth.published()[prior][test_of(row)]);
            assert_eq!(published, row.number("published"));
            assert_close(curve.theory.clone().unwrap().exponent, row.number("theory"), 1e-5);
            assert!((curve.rate() - row.number("exact")).abs() < 1e-4);
            assert!((curve.rate() - published).abs() < 0.01);
            let sampled = curve.sampled_slope.unwrap();
            assert_eq!(sampled.window, (128.0, 16384.0));
            assert_within_errors(sampled.rate, curve.rate(), sampled.standard_error);
            checked += 1;
        }
    }
    assert_eq!(checked, 27);
}

#[test]
fn exact_errors_match_the_reference_down_to_one_sample() {
    let (rows, mut checked) = (reference("diagonal_errors"), 0);
    for (truth, _, shift) in cases() {
        let expectation = truth.study(shift).diagonal().unwrap().expectation().unwrap();
        for row in rows.iter().filter(|row| row.text("operator") == truth.name() && row.number("z") == shift)
        {
            let parts = expectation.at(row.number("n") as u64)[test_of(row)];
            for (found, name) in
                [(parts.bias, "bias"), (parts.variance, "variance"), (parts.spread, "spread")]
            {
                assert!(
                    (found - row.number(name)).abs() <= 1e-6 * parts.sample_error(),
                    "{name}: {found} for {}",
                    row.number(name)
                );
            }
            checked += 1;
        }
    }
    assert_eq!(checked, rows.len());
}

#[test]
fn figure_2_matches_the_reference_and_saturates() {
    let cases = paper::cosine_variances(&[0.75, 1.5, 2.0, 3.0, 4.5]).unwrap();
    for row in reference("figure2_variances") {
        let case = cases.iter().find(|case| case.exponent == row.number("alpha_tilde")).unwrap();
        assert_close(case.variances[row.number("j").log2() as usize].1, row.number("variance"), 1e-8);
    }
    cases.iter().for_each(|case| assert_close(case.decay.rate / 2.0, case.exponent.min(2.0), 0.01));
}

#[test]
fn figure_4_shows_both_terms_of_the_gap() {
    let [quiet, loud] = [0.1, 1000.0].map(|noise| paper::sweep(noise, &[-1.75, 0.0], 250, 0).unwrap());
    for (risk, gap) in quiet.excess_risk.iter().zip(&quiet.gap) {
        assert!((risk.of_mean.rate - risk.theory).abs() < 0.01);
        assert_within_errors(gap.of_mean.rate, 0.5, gap.of_mean.standard_error);
    }
    assert!((loud.gap[0].of_mean.rate - 1.0 / 3.0).abs() < 0.01);
}
