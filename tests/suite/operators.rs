//! Formulas, and each built-in operator against a closed form or an independent solve.

use crate::common::*;
use oplearn::Operator;
use oplearn::model::bases::Family;
use oplearn::model::{Filter, Formula, Layers};
use oplearn::ndarray::{Array1, Array2, ArrayD, Dimension};
use std::f64::consts::{PI, TAU};

/// Integrates u′ = v / a, v′ = f(t, u) over (start, 1) by the midpoint method.
fn shoot(start: f64, mut state: [f64; 2], a: impl Fn(f64) -> f64, f: impl Fn(f64, f64) -> f64) -> [f64; 2] {
    let step = (1.0 - start) / 200_000.0;
    for t in (0..200_000).map(|i| start + (f64::from(i) + 0.5) * step) {
        let middle = [state[0] + step / 2.0 * state[1] / a(t), state[1] + step / 2.0 * f(t, state[0])];
        state = [state[0] + step * middle[1] / a(t), state[1] + step * f(t, middle[0])];
    }
    state
}

#[test]
fn formulas_follow_the_usual_precedence() {
    let cases = [
        ("-j^2", -9.0),
        ("1/2", 0.5),
        ("2^3^2", 512.0),
        ("j^-1*6", 2.0),
        ("2*-j", -6.0),
        ("1 - j - 1", -3.0),
        ("12/j/2", 2.0),
        ("--j", 3.0),
        (" 1e-1 + .5 ", 0.6),
        ("-2^-j", -0.125),
    ];
    for (text, value) in cases.into_iter().chain([("abs(cos(pi)) * sqrt (exp(ln(j^2))) + sin(0) - k", 1.0)]) {
        assert_close(Formula::parse(text, &["j", "k"]).unwrap().evaluate(&[3.0], 2.0)[0], value, 1e-14);
    }
    for (text, words) in [
        ("j +", "at its end"),
        ("2j", "character 2"),
        ("(j", "`)`"),
        ("log(j)", "known name"),
        ("j**2", "character 3"),
        ("k", "may use j,"),
        ("", "a value"),
    ] {
        assert_refused(Formula::parse(text, &["j"]), &[words]);
    }
    assert_refused(Formula::parse(&format!("{}j{}", "(".repeat(51), ")".repeat(51)), &["j"]), &["50 levels"]);
    assert_eq!(
        Formula::parse(&format!("{}j", "-".repeat(999)), &["j"]).unwrap().evaluate(&[1.0], 0.0),
        [-1.0]
    );
}

#[test]
fn a_users_coefficient_matches_quadrature() {
    let (points, text) = (20_000, "2 + sin(5*z)");
    let z = Array1::from_shape_fn(points, |i| (i as f64 + 0.5) / points as f64);
    let (a, slope, cosines) =
        (2.0 + (5.0 * &z).sin(), 5.0 * (5.0 * &z).cos(), Family::VolterraCosine.functions(6, points));
    let (forward, inverse) = (
        Operator::Elliptic(text.into()).entries(6).unwrap(),
        Operator::InverseElliptic(text.into()).entries(6).unwrap(),
    );
    for k in 1..=6 {
        let wave = k as f64 * PI;
        let image = 2f64.sqrt() * wave * (wave * &a * (wave * &z).sin() - &slope * (wave * &z).cos());
        assert!(distance(&forward.column(k - 1), &(cosines.dot(&image) / points as f64)) < 1e-6);
        let flux = 2f64.sqrt() / wave * (wave * &z).cos();
        let steps = (&flux - (&flux / &a).sum() / a.recip().sum()) / &a / points as f64;
        let mut solution = steps.clone();
        solution.accumulate_axis_inplace(oplearn::ndarray::Axis(0), |before, sum| *sum += before);
        assert!(
            distance(&inverse.column(k - 1), &(cosines.dot(&(solution - steps / 2.0)) / points as f64))
                < 1e-6
        );
    }
    assert_refused(Operator::Elliptic("z - 0.5".into()).entries(4), &["coefficient", "positive"]);
}

#[test]
fn eit_matches_the_two_layer_formula_and_a_radial_solve() {
    let (inner, radius): (f64, f64) = (4.0, 0.5);
    let two = Layers::new(&[radius], &[inner, 1.0]).unwrap();
    let (forward, inverse) = (
        Operator::DirichletToNeumann(two.clone()).eigenvalues(6).unwrap(),
        Operator::NeumannToDirichlet(two).eigenvalues(6).unwrap(),
    );
    for (j, n) in [1, 1, 2, 2, 3, 3].into_iter().enumerate() {
        let echo = (inner - 1.0) / (inner + 1.0) * radius.powi(2 * n);
        assert_close(forward[j], f64::from(n) * (1.0 + echo) / (1.0 - echo), 1e-14);
        assert_close(inverse[j] * forward[j], 1.0, 1e-14);
    }
    let three = Layers::new(&[0.28, 0.64], &[0.2, 5.0, 2.0]).unwrap();
    let conductivity = |r: f64| [0.2, 5.0, 2.0][usize::from(r > 0.28) + usize::from(r > 0.64)];
    for n in [1.0, 4.0] {
        let [potential, current] =
            shoot(0.1, [1.0, 0.2 * n], |r| r * conductivity(r), |r, u| n * n * conductivity(r) * u / r);
        assert_close(three.dirichlet_to_neumann(n), current / potential, 1e-6);
    }
    assert_refused(Layers::new(&[0.5, 0.4], &[1.0; 3]), &["radii"]);
}

#[test]
fn helmholtz_matches_a_solve_across_the_square() {
    for (j, eigenvalue) in (1..).zip(Operator::Helmholtz { wavenumber: 10.0 }.eigenvalues(6).unwrap()) {
        let [far_side, _] = shoot(0.0, [1.0, 0.0], |_| 1.0, |_, u| ((f64::from(j) * PI).powi(2) - 100.0) * u);
        assert_close(eigenvalue, 1.0 / far_side, 1e-6);
    }
}

#[test]
fn heat_matches_time_stepping() {
    let (points, steps, time) = (400, 8000, 0.01);
    let start = Family::Sine.functions(3, points).row(2).to_owned();
    let mut u = start.clone();
    for _ in 0..steps {
        let at = |i: usize| if (1..=points).contains(&i) { u[i - 1] } else { -u[i.min(points).max(1) - 1] };
        u = Array1::from_shape_fn(points, |i| {
            u[i] + time / f64::from(steps) * (points as f64).powi(2) * (at(i) - 2.0 * u[i] + at(i + 2))
        });
    }
    assert!(distance(&u, &(start * Operator::Heat { time }.eigenvalues(3).unwrap()[2])) < 1e-4);
}

#[test]
fn convolution_solves_its_differential_equation_in_each_dimension() {
    // With order 2 the filter inverts 1 − w²Δ, and then translates.
    for dimension in 1..=3 {
        let (shift, k, width) = (&[0.13, -0.2, 0.31][..dimension], [2.0, -1.0, 3.0], 0.1);
        let wave = |delay: f64| {
            ArrayD::from_shape_fn([&[1], &[8, 9, 10][..dimension]].concat(), |at| {
                (0..dimension)
                    .map(|axis| {
                        TAU * k[axis]
                            * (at.slice()[axis + 1] as f64 / (8 + axis) as f64 - delay * shift[axis])
                    })
                    .sum::<f64>()
                    .sin()
            })
        };
        let factor = 1.0 + k[..dimension].iter().map(|k| (TAU * k * width).powi(2)).sum::<f64>();
        let filter = Filter::new(width, 2.0, shift).unwrap();
        assert!(distance(&filter.apply(&(wave(0.0) * factor)).unwrap(), &wave(1.0)) < 1e-13);

        // The gains come in order of |k|: the constant, then the 2d waves of one cycle.
        let gains: Array2<f64> = Operator::Convolution(filter)
            .eigenvalues(2 * dimension + 2)
            .unwrap()
            .into_shape_with_order((2 * dimension + 2, 2))
            .unwrap();
        let moduli: Vec<f64> = gains.rows().into_iter().map(|gain| gain[0].hypot(gain[1])).collect();
        assert_eq!(moduli[0], 1.0);
        moduli[1..=2 * dimension]
            .iter()
            .for_each(|&modulus| assert_close(modulus, 1.0 / (1.0 + (TAU * width).powi(2)), 1e-14));
        assert!(moduli[2 * dimension + 1] < 0.9 * moduli[1] && gains[[1, 1]].abs() > 0.1);
    }
}
