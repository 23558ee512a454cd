//! Only measured values are evidence.

use crate::common::*;
use crate::simulated::*;
use oplearn::fit::{Band, Basis, Settings};
use oplearn::matrix::{Posterior, Statistics};
use oplearn::model::bases::random_functions;
use oplearn::ndarray::{Array1, Array2, Axis, Zip, s};
use oplearn::numerics::{Stream, Transform};
use oplearn::{fit, normals, stream};

/// A gap wherever a normal number is below `cut`: three in ten for −0.52, and seven for 0.52.
fn with_gaps(values: &Array2<f64>, cut: f64, rng: &mut Stream) -> Array2<f64> {
    Zip::from(values)
        .and(&normals(values.dim(), rng))
        .map_collect(|&value, &draw| if draw < cut { f64::NAN } else { value })
}

#[test]
fn missing_outputs_give_the_posterior_of_the_measured_ones() {
    let (rng, points) = (&mut stream(1), 10);
    let (x, y) = pairs(40, points, rng);
    let y = with_gaps(&y, 0.0, rng);
    let settings =
        Settings::default().basis(Basis::Cosine).prior("1/(1+(j-k)^4)/j^2").noise_std(NOISE).no_intercept();
    let found = settings.fit(&x, &y).unwrap().model.predict(&x).unwrap();

    // The plain way: one regression on all the entries, with a row for each measured value.
    let [coefficients, waves] =
        [&x, &Array2::eye(points)].map(|rows| Transform::Cosine.forward(rows.view(), &[points]));
    let design = Array2::from_shape_fn((y.len(), points * points), |(value, entry)| {
        waves[[value % points, entry / points]] * coefficients[[value / points, entry % points]]
    });
    let (values, prior) = (
        y.flatten().insert_axis(Axis(1)),
        Array2::from_shape_fn((1, points * points), |(_, entry)| {
            1.0 / (1.0 + (entry / points).abs_diff(entry % points).pow(4) as f64)
                / (entry / points + 1).pow(2) as f64
        }),
    );
    let measured = Vec::from_iter((0..y.len()).filter(|&at| !values[[at, 0]].is_nan()));
    let statistics =
        Statistics::from_pairs(&design.select(Axis(0), &measured), &values.select(Axis(0), &measured));
    let plain = Posterior::new(&statistics.unwrap(), &prior, NOISE).unwrap();
    let misses = plain.predict(&design).unwrap().column(0).to_owned() - Array1::from_iter(found);
    assert!(misses.pow2().sum() < 0.05 * plain.prediction_variances(&design).unwrap().sum());
}

#[test]
fn gaps_on_either_side_do_not_shrink_a_gain() {
    for side in 0..2 {
        let gains = over_seeds(|rng| {
            let x = normals((200, 8), rng);
            let mut sides = [x.clone(), noisy(&x, NOISE, rng)];
            sides[side] = with_gaps(&sides[side], -0.52, rng);
            let fit = fit(&sides[0], &sides[1]).unwrap();
            assert_eq!(
                fit.assessment.filled[side] + 8 * fit.assessment.dropped,
                sides[side].iter().filter(|value| value.is_nan()).count()
            );
            fit.model.kernel(&Vec::from_iter(0..8)).diag().mean().unwrap()
        });
        assert!(gains.standard_error() < 0.01);
        assert_mean(gains, 1.0);
    }
}

#[test]
fn with_most_outputs_missing_the_error_follows_their_number_and_the_band_holds() {
    let fits = |rng: &mut _| {
        let (x, y) = pairs(100, 24, rng);
        [&y, &with_gaps(&y, 0.52, rng)].map(|y| fit(&x, y).unwrap().model)
    };
    let ratios = over_seeds(|rng| {
        let [whole, gapped] = fits(rng);
        blur_error(&gapped) / blur_error(&whole)
    });
    assert_at_most(ratios, 1.0 / 0.3, 8.0);
    let new = curves(200, 24, &mut stream(99));
    assert_covers(|rng| band(&fits(rng)[1], &new, Band::Mean).coverage(&blur(&new)));
}

#[test]
fn a_gap_in_a_new_input_widens_the_band_until_it_holds() {
    assert_covers(|rng| {
        let ((x, y), (mut new, measured)) = (pairs(60, 32, rng), pairs(200, 32, rng));
        new.slice_mut(s![.., 12..20]).fill(f64::NAN);
        held(&band(&fit(&x, &y).unwrap().model, &new, Band::Observation), &measured, |(_, point)| {
            (12..19).contains(&point)
        })
    });
}

#[test]
fn gaps_in_an_image_are_filled_along_both_axes() {
    let rng = &mut stream(3);
    let [x, new] =
        [30, 200].map(|count| random_functions(Transform::Cosine, count, &[12, 12], 3.0, rng).unwrap());
    let model = fit(&x, &oplearn::model::with_noise(&x, 0.001, rng)).unwrap().model;
    let [row, column] = [1, 2].map(|axis| {
        let mut gapped = new.clone();
        gapped.index_axis_mut(Axis(axis), 5).fill(f64::NAN);
        distance(&model.predict(&gapped).unwrap(), &new)
    });
    let mut by_hand = new.clone();
    by_hand
        .index_axis_mut(Axis(1), 5)
        .assign(&((&new.index_axis(Axis(1), 4) + &new.index_axis(Axis(1), 6)) / 2.0));
    assert!(row < distance(&by_hand, &new), "{row}");
    assert_close(row, column, 0.3);
}

#[test]
fn a_point_that_is_never_measured_is_no_error() {
    let rng = &mut stream(4);
    let ((mut x, mut y), new) = (pairs(60, 32, rng), curves(200, 32, rng));
    x.column_mut(20).fill(f64::NAN);
    y.column_mut(7).fill(f64::NAN);
    let fit = fit(&x, &y).unwrap();
    assert_eq!(fit.assessment.findings.never_measured, [1, 1]);
    assert!(blur_error(&fit.model) < NOISE * NOISE / 2.0);
    assert!(held(&band(&fit.model, &new, Band::Mean), &blur(&new), |(_, point)| point == 7) > 0.95);
}
