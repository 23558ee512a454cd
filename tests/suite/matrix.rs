//! The matrix estimator, its predicted error and its Monte Carlo.

use crate::common::*;
use oplearn::matrix::{Posterior, Solver, Statistics};
use oplearn::ndarray::{Array1, Array2, Axis, array};
use oplearn::numerics::Summary;
use oplearn::numerics::linalg::Cholesky;
use oplearn::study::paper::{SHIFTS, Truth, beyond};
use oplearn::{Law, Operator, Study, normals, stream};

fn truth_of(record: &Record) -> Truth {
    Truth::ALL.into_iter().find(|truth| truth.matrix_name() == record.text("operator")).unwrap()
}

#[test]
fn every_solver_agrees_with_the_row_by_row_solve() {
    let (rng, mut solvers) = (&mut stream(0), Vec::new());
    for (outputs, inputs, n) in [
        (1, 1, 1),
        (7, 1, 5),
        (1, 9, 4),
        (30, 50, 3),
        (50, 30, 30),
        (20, 90, 60),
        (33, 17, 400),
        (110, 150, 149),
        (70, 200, 12),
    ] {
        for (ratio, decay, kind, repeated) in [1e-2f64, 1e4, 1e13]
            .into_iter()
            .flat_map(|ratio| (0..12).map(move |i| (ratio, [0.0, 3.0][i % 2], i / 2 % 3, i / 6 == 1)))
        {
            let deviations = Array1::from_shape_fn(inputs, |k| (k as f64 + 1.0).powf(-decay));
            let mut x = normals((n, inputs), rng) * &deviations;
            if repeated && n > 2 && inputs > 2 {
                let (row, column) = (x.row(0).to_owned(), x.column(0).to_owned());
                x.column_mut(1).assign(&column);
                x.row_mut(1).assign(&row);
            }
            let scatter = normals((outputs, inputs), rng);
            let prior = Array2::from_shape_fn((outputs, inputs), |(j, k)| match kind {
                0 => 1.0 / ((j + 1) as f64 * (k as f64 + 1.0).sqrt()),
                1 => (1.0 + (j as f64 - k as f64).powi(2)).powi(-2),
                _ => scatter[[j, k]].max(0.0).powi(2),
            });
            let noise = (n as f64 / ratio).sqrt();
            let y =
                x.dot(&(normals(prior.dim(), rng) * prior.sqrt()).t()) + noise * normals((n, outputs), rng);
            let posterior = Posterior::new(&Statistics::from_pairs(&x, &y).unwrap(), &prior, noise).unwrap();
            let (fast, plain) = (posterior.mean() * &deviations, posterior.mean_row_by_row() * &deviations);
            let case = (outputs, inputs, n, ratio, decay, kind, repeated, posterior.solver());
            assert!(
                fast == plain || distance(&fast, &plain) < 1e-8,
                "{case:?}: {:e}",
                distance(&fast, &plain)
            );
            solvers.push(posterior.solver());
        }
    }
    assert!(
        [Solver::Separable, Solver::FewSamples, Solver::General]
            .iter()
            .all(|solver| solvers.contains(solver))
    );
}

/// Holds the posterior against the textbook formulas in the covariance of the data.
#[test]
fn the_posterior_is_the_gaussian_conditional() {
    let rng = &mut stream(1);
    for n in [3, 9] {
        let (x, y, new) = (normals((n, 5), rng), normals((n, 2), rng), normals((1, 5), rng));
        let (prior, noise) = (normals((2, 5), rng).pow2(), array![0.3, 0.7]);
        let posterior =
            Posterior::with_coloured_noise(&Statistics::from_pairs(&x, &y).unwrap(), &prior, &noise).unwrap();
        let draws: Vec<_> = (0..4000).map(|_| posterior.sample(rng).unwrap()).collect();
        let mut evidence = 0.0;
        for j in 0..2 {
            let weighted = &x * &prior.row(j);
            let covariance = Cholesky::new(weighted.dot(&x.t()) + noise[j] * Array2::eye(n)).unwrap();
            let solve = |mut b: Array1<f64>| {
                covariance.solve(b.as_slice_mut().unwrap());
                b
            };
            let dual = solve(y.column(j).to_owned());
            let variance =
                |v: Array1<f64>| v.pow2().dot(&prior.row(j)) - weighted.dot(&v).dot(&solve(weighted.dot(&v)));
            assert!(distance(&posterior.mean().row(j), &dual.dot(&weighted)) < 1e-9);
            assert_close(posterior.variances()[[j, 2]], variance(array![0.0, 0.0, 1.0, 0.0, 0.0]), 1e-10);
            assert_close(
                posterior.prediction_variances(&new).unwrap()[[0, j]],
                variance(new.row(0).to_owned()),
                1e-10,
            );
            let misses = || {
                draws
                    .iter()
                    .map(|draw| draw.row(j).dot(&new.row(0)) - posterior.predict(&new).unwrap()[[0, j]])
            };
            assert_mean(Summary::of(misses()), 0.0);
            assert_mean(Summary::of(misses().map(|miss| miss * miss)), variance(new.row(0).to_owned()));
            evidence -= 0.5
                * (dual.dot(&y.column(j))
                    + covariance.ln_determinant()
                    + n as f64 * std::f64::consts::TAU.ln());
        }
        assert_close(posterior.ln_marginal_likelihood(), evidence, 1e-10);
    }
}

#[test]
fn no_data_leave_the_prior() {
    let prior = array![[1.0, 2.0], [4.0, 3.0]];
    let posterior = Posterior::new(&Statistics::new(2, 2), &prior, 1.0).unwrap();
    assert_eq!(posterior.mean(), Array2::<f64>::zeros((2, 2)));
    assert!(distance(&posterior.variances(), &prior) < 1e-14);
}

#[test]
fn entries_match_the_reference() {
    for row in reference("matrix_entries") {
        let entries = truth_of(&row).matrix_study(0.0).operator.entries(100).unwrap();
        assert_close(
            entries[[row.number("j") as usize - 1, row.number("k") as usize - 1]],
            row.number("entry"),
            1e-6,
        );
    }
}

#[test]
fn predictions_match_the_reference_at_full_size() {
    for rows in reference("matrix_predicted")
        .chunk_by(|a, b| (a.text("operator"), a.text("z")) == (b.text("operator"), b.text("z")))
    {
        let prediction =
            truth_of(&rows[0]).matrix_study(rows[0].number("z")).matrix().unwrap().prediction(1 << 14);
        rows.iter().for_each(|row| {
            assert_close(prediction.at(row.number("n") as u64)[test_of(row)], row.number("error"), 1e-3)
        });
    }
}

#[test]
fn both_monte_carlo_routes_match_the_reference() {
    for rows in reference("matrix_direct").chunks(3) {
        let (problem, n) = (
            truth_of(&rows[0]).matrix_study(rows[0].number("z")).modes(48).matrix().unwrap(),
            rows[0].number("n") as u64,
        );
        for errors in [problem.fast_errors(n, 400, 1).unwrap(), problem.plain_errors(n, 100, 2).unwrap()] {
            for row in rows {
                let wanted = Summary {
                    mean: row.number("mean"),
                    sd: Some(row.number("sd")),
                    count: row.number("replicates") as usize,
                };
                assert_same_mean(column(&errors, test_of(row)), wanted);
            }
        }
    }
}

#[test]
fn other_laws_draw_their_own_design() {
    let problem =
        Truth::Bounded.matrix_study(0.0).modes(12).law(Law::Rademacher).noise_colour("1/j").matrix().unwrap();
    for n in [2, 40] {
        assert_same_mean(
            column(&problem.fast_errors(n, 3000, 1).unwrap(), 0),
            column(&problem.plain_errors(n, 3000, 2).unwrap(), 0),
        );
    }
}

#[test]
fn the_prediction_is_within_5_percent_from_128_samples() {
    for (truth, shift) in Truth::ALL.into_iter().flat_map(|truth| [(truth, SHIFTS[1]), (truth, SHIFTS[2])]) {
        for point in truth
            .matrix_study(shift)
            .sample_sizes([128, 1024])
            .run()
            .unwrap()
            .curves
            .iter()
            .flat_map(|curve| &curve.points)
        {
            assert_close(point.sampled.unwrap().mean, point.expected.unwrap(), 0.05);
        }
    }
}

#[test]
fn either_long_tail_caps_the_rate() {
    let rates: Vec<f64> = beyond::output_bases().unwrap().curves().iter().map(|curve| curve.rate()).collect();
    assert!(
        rates.iter().zip([0.743, 0.153, 0.746, 0.858]).all(|(found, wanted)| (found - wanted).abs() < 1e-3),
        "{rates:?}"
    );
}

#[test]
fn a_rectangular_operator_runs_and_a_huge_one_is_refused() {
    let entries = normals((3, 5), &mut stream(0));
    let study = oplearn::Study::new(oplearn::Operator::Entries(entries.clone().into()), "1", "1/j", 0.1)
        .sample_sizes([200])
        .replicates(300);
    let outcome = study.run().unwrap();
    assert_eq!((outcome.modes, outcome.input_modes), (3, 5));
    let norm = entries
        .pow2()
        .sum_axis(Axis(0))
        .iter()
        .zip(1..)
        .map(|(square, k)| square / f64::from(k))
        .sum::<f64>();
    assert_mean(outcome.curves[0].points[0].sampled.unwrap(), 3.0 * 0.01 * 5.0 / (200.0 - 6.0) / norm);
    assert_refused(Truth::Bounded.matrix_study(0.0).modes(1_000_000).run(), &["20000.0 GB"]);
}

#[test]
fn a_study_with_very_little_noise_is_sampled_as_plainly() {
    let study =
        Study::new(Operator::Entries("1/(1+(j-k)^2)".into()), "1/(1+(j-k)^2)^2", "j^-2", 1e-9).modes(12);
    // Fewer pairs than modes leave the design singular, and so do a few more of signs.
    for (law, n) in [(Law::Gaussian, 2), (Law::Gaussian, 8), (Law::Gaussian, 40), (Law::Rademacher, 12)] {
        let problem = study.law(law).matrix().unwrap();
        assert_same_mean(
            column(&problem.fast_errors(n, 1000, 1).unwrap(), 0),
            column(&problem.plain_errors(n, 1000, 2).unwrap(), 0),
        );
    }
}

#[test]
fn modes_that_stronger_ones_crowd_out_need_not_be_solved() {
    let study =
        Study::new(Operator::Entries("1/(j*k)".into()), "(j*k)^-2", "j^-4", 1e-9).test("rough", "j^-2");
    let problem = study.modes(64).matrix().unwrap();
    assert_same_mean(
        column(&problem.fast_errors(3, 2000, 1).unwrap(), 0),
        column(&problem.plain_errors(3, 2000, 2).unwrap(), 0),
    );
}

#[test]
fn the_fast_gap_of_a_matrix_is_the_difference_of_the_risks() {
    // From little noise, through a prior that overfits, to one that lets next to nothing in.
    for (shift, noise) in [(0.0, 0.1), (-0.75, 10.0), (0.0, 10.0), (1.5, 10.0), (1.5, 300.0)] {
        let problem = Truth::Unbounded.matrix_study(shift).noise_std(noise).modes(32).matrix().unwrap();
        for n in [16, 256] {
            let [fast, plain] = [problem.fast_draws(n, 2000, 1, true), problem.plain_draws(n, 600, 2, true)]
                .map(Result::unwrap);
            assert_same_mean(column(&fast, 3), column(&plain, 3));
            assert_same_mean(column(&fast.abs(), 3), column(&plain.abs(), 3));
        }
    }
}

#[test]
fn the_posterior_mean_minimises_the_regularised_risk() {
    let rng = &mut stream(2);
    let (x, y, prior) = (normals((4, 6), rng), normals((4, 6), rng), normals((6, 6), rng).pow2());
    macro_rules! check {
        ($kind:ident, $prior:expr, $outputs:expr) => {
            let data = oplearn::$kind::Statistics::from_pairs(&x, &y).unwrap();
            let (mean, weights) =
                (oplearn::$kind::Posterior::new(&data, &$prior, 0.5).unwrap().mean().clone(), &$prior / 0.25);
            let risk = |estimate: oplearn::ndarray::Array<f64, _>| {
                data.regularised_risk(&estimate, &weights).unwrap()
            };
            let outputs: Array2<f64> = $outputs(&mean);
            assert_close(
                risk(mean.clone()),
                ((0.5 * outputs.pow2() - &y * &outputs).sum() + 0.5 * (mean.pow2() / &weights).sum()) / 4.0,
                1e-12,
            );
            // A quadratic that rises alike on both sides of a point, in every direction, is least there.
            for _ in 0..20 {
                let step = normals(mean.raw_dim(), rng);
                assert_close(risk(&mean + &step), risk(&mean - &step), 1e-9);
                assert!(risk(&mean + &step) > risk(mean.clone()));
            }
        };
    }
    check!(matrix, prior, |mean: &Array2<f64>| x.dot(&mean.t()));
    check!(diagonal, prior.row(0), |mean: &Array1<f64>| &x * mean);
}
