//! Held-out errors stay true when the rows are not independent.

use crate::common::*;
use crate::simulated::*;
use oplearn::fit::{Band, Candidate, Settings, Structure};
use oplearn::ndarray::{Array2, Axis, concatenate, s};
use oplearn::{fit, normals, stream};

/// Each row `times` times.
fn repeated(values: &Array2<f64>, times: usize) -> Array2<f64> {
    values.select(Axis(0), &Vec::from_iter((0..times * values.nrows()).map(|row| row % values.nrows())))
}

/// The same law in each row, with this correlation from one to the next.
fn drifting(mut values: Array2<f64>, memory: f64) -> Array2<f64> {
    values.accumulate_axis_inplace(Axis(0), |last, new| {
        *new = memory * last + (1.0 - memory * memory).sqrt() * *new
    });
    values
}

#[test]
fn independent_rows_draw_no_finding() {
    for seed in 0..12 {
        let (x, y) = pairs([8, 40, 300][seed % 3], [3, 32][seed % 2], &mut stream(seed as u64));
        let fit = Settings::default().structure(Structure::Ridge).fit(&x, &y).unwrap();
        assert_eq!(fit.notes(|_| String::new()), [""; 0], "seed {seed}");
    }
}

#[test]
fn exact_copies_of_a_pair_count_once_unless_they_agree_by_chance() {
    let (x, y) = pairs(30, 24, &mut stream(1));
    let twice = fit(&repeated(&x, 2), &repeated(&y, 2)).unwrap();
    assert!(twice.model == fit(&x, &y).unwrap().model && twice.assessment.findings.repeated == 30);

    let rng = &mut stream(2);
    let doses = normals((400, 1), rng).round();
    let counts = noisy(&doses, 1.0, rng).round();
    assert_eq!(fit(&doses, &counts).unwrap().assessment.pairs, 400);
}

#[test]
fn near_copies_of_a_pair_neither_flatter_nor_spoil_the_fit() {
    let with_copies = |rng: &mut _| {
        let (x, y) = pairs(30, 24, rng);
        let [twice_x, twice_y] = [&x, &y].map(|side| noisy(&repeated(side, 2), 1e-4, rng));
        (fit(&twice_x, &twice_y).unwrap(), x, y)
    };
    let ratios = over_seeds(|rng| {
        let (fit, _, y) = with_copies(rng);
        assert_eq!((fit.assessment.findings.copies, fit.assessment.findings.groups), (30, 30));
        flattery(&fit, &y, &pairs(500, 24, rng))
    });
    assert_at_most(ratios, 0.0, 1.0);
    let (copied, x, y) = with_copies(&mut stream(9));
    assert!(blur_error(&copied.model) < 1.5 * blur_error(&fit(&x, &y).unwrap().model));
}

#[test]
fn an_input_that_is_measured_again_is_held_out_with_itself() {
    let ratios = over_seeds(|rng| {
        let x = repeated(&curves(10, 24, rng), 5);
        let y = noisy(&blur(&x), NOISE, rng);
        let fit = fit(&x, &y).unwrap();
        assert_eq!((fit.assessment.findings.groups, fit.assessment.pairs), (10, 50));
        flattery(&fit, &y, &pairs(500, 24, rng))
    });
    assert_at_most(ratios, 0.0, 1.0);
}

#[test]
fn copies_and_groups_stay_whole_among_many_rows() {
    let (rng, ridge) = (&mut stream(1), Settings::default().structure(Structure::Ridge));
    for jitter in [0.0, 1e-3] {
        let x = noisy(&repeated(&normals((20, 12), rng), 1000), jitter, rng);
        assert_eq!(ridge.fit(&x, &noisy(&x, 0.1, rng)).unwrap().assessment.findings.groups, 20);
    }
    // One large group among thousands of single rows is not all that is held out.
    let x = normals((7000, 4), rng);
    let fit = ridge.groups((0..7000).map(|row| row.max(1499))).fit(&x, &noisy(&x, 0.1, rng)).unwrap();
    assert_close(fit.assessment.error, 0.01, STANDARD_ERRORS * (4.0f64 / 4000.0).sqrt());
}

#[test]
fn rows_in_time_order_are_held_out_in_blocks() {
    let in_order = |rng: &mut _| {
        let x = drifting(curves(150, 24, rng), 0.9);
        let y = blur(&x) + NOISE * drifting(normals(x.dim(), rng), 0.9);
        (fit(&x, &y).unwrap(), y)
    };
    let ratios = over_seeds(|rng| {
        let (fit, y) = in_order(rng);
        let findings = &fit.assessment.findings;
        assert!(findings.gap > Some(3) && (0.8..0.95).contains(&findings.correlation), "{findings:?}");
        flattery(&fit, &y, &pairs(500, 24, rng))
    });
    assert_at_most(ratios, 0.0, 1.0);
    assert_covers(|rng| {
        let ((fit, _), (x, y)) = (in_order(rng), pairs(300, 24, rng));
        band(&fit.model, &x, Band::Observation).coverage(&y)
    });
}

#[test]
fn unrelated_drifts_explain_nothing() {
    let explained = over_seeds(|rng| {
        let [x, y] = [(); 2].map(|()| drifting(curves(200, 24, rng), 0.97));
        1.0 - fit(&x, &y).unwrap().assessment.error
    });
    assert_at_most(explained, 0.0, 0.5);
}

#[test]
fn named_groups_hold_at_every_size() {
    // A subject's outputs have nothing to do with its inputs, which are too far apart to be near-copies.
    for (subjects, times) in [(12, 4), (30, 40), (30, 400)] {
        let rng = &mut stream(4);
        let [x, y] = [(40, 0.8), (10, 0.1)]
            .map(|(points, spread)| noisy(&repeated(&normals((subjects, points), rng), times), spread, rng));
        let (ridge, names) =
            (Settings::default().structure(Structure::Ridge), (0..x.nrows()).map(|row| row % subjects));
        assert!(ridge.fit(&x, &y).unwrap().assessment.error < 0.7);
        let grouped = ridge.groups(names).fit(&x, &y).unwrap().assessment;
        assert!(grouped.error > 0.9 && grouped.folds >= 5, "{subjects} × {times}: {}", grouped.error);
    }
    let (x, y) = pairs(48, 4, &mut stream(0));
    assert_refused(Settings::default().groups([1, 2]).fit(&x, &y), &["2 group names for 48"]);
}

#[test]
fn one_more_pair_or_point_changes_little() {
    let (x, y) = pairs(5000, 24, &mut stream(1));
    for count in [1000, 1249, 4999] {
        let [fewer, more] =
            [count, count + 1].map(|n| fit(&x.slice(s![..n, ..]), &y.slice(s![..n, ..])).unwrap());
        assert_close(
            more.assessment.error,
            fewer.assessment.error,
            STANDARD_ERRORS * (2.0f64 / 1000.0).sqrt(),
        );
        assert_close(blur_error(&more.model), blur_error(&fewer.model), 0.3);
    }
    // White inputs, so that the highest modes matter as much as the lowest.
    let [fewer, more] = [1024, 1025].map(|points| {
        let (rng, gains) = (&mut stream(2), oplearn::ndarray::Array1::linspace(1.0, 2.0, points));
        let respond = |x: &Array2<f64>| {
            (x + concatenate![Axis(1), x.slice(s![.., 1..]), Array2::zeros((x.nrows(), 1))]) * &gains
        };
        let (x, new) = (normals((20, points), rng), normals((50, points), rng));
        let model = fit(&x, &noisy(&respond(&x), NOISE, rng)).unwrap().model;
        mean_square_error(&model, &new, &respond(&new))
    });
    // Each error is a mean over 1024 rows. If their two unknowns were known, they would cost 2 / (20 − 4) of the noise.
    assert_close(more, fewer, STANDARD_ERRORS * (4.0f64 / 1024.0).sqrt());
    assert!(more < 2.0 * NOISE * NOISE / 8.0);
}

#[test]
fn candidates_that_drop_out_early_are_marked_and_have_no_weight() {
    let (x, y) = pairs(100, 32, &mut stream(1));
    let fit = fit(&x, &y).unwrap();
    let (early, late): (Vec<_>, Vec<_>) =
        fit.assessment.scores.iter().partition(|score| score.held_out < 100);
    assert!(early.len() >= 4 && early.iter().all(|score| score.weight == 0.0 && score.error.is_finite()));
    assert_eq!([late[0].candidate, late[1].candidate], [Candidate::MEAN, Candidate::RIDGE]);
    assert_eq!(fit.table().to_string().matches("(out after ").count(), early.len());
}

/// The race picks by held-out pairs, and from 40 pairs on all tunings begin at the first fold's. Where the inputs tell
/// nothing, all that either gained would be flattery.
#[test]
fn the_race_does_not_flatter_the_held_out_error() {
    let of_noise = over_seeds(|rng| {
        let x = curves(40, 24, rng);
        -fit(&x, &normals(x.dim(), rng)).unwrap().assessment.error.ln()
    });
    assert_at_most(of_noise, 0.0, 0.02);
    let of_blur = over_seeds(|rng| {
        let (x, y) = pairs(100, 24, rng);
        flattery(&fit(&x, &y).unwrap(), &y, &pairs(2000, 24, rng))
    });
    assert_at_most(of_blur, 0.0, 0.25);
}
