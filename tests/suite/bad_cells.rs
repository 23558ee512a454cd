//! Single values that are no measurements, and large ones that are.

use crate::simulated::*;
use oplearn::fit::{Fit, Side};
use oplearn::ndarray::Array2;
use oplearn::{fit, normals, stream};

fn named(fit: &Fit) -> Vec<(Side, usize, usize)> {
    fit.assessment.findings.bad_cells.iter().map(|cell| (cell.side, cell.row, cell.column)).collect()
}

#[test]
fn a_bad_cell_is_named_and_is_just_a_gap() {
    use Side::{Inputs, Outputs};
    let (x, y) = pairs(40, 32, &mut stream(1));
    let everywhere = Vec::from_iter((0..40).map(|row| (Inputs, row, row * 7 % 32)));
    for (value, cells) in [
        (-999.0, &[(Inputs, 36, 20)][..]),
        (9.97e36, &[(Outputs, 0, 0)]),
        (15.0, &[(Outputs, 3, 9)]),
        (-999.0, &[(Inputs, 5, 8), (Outputs, 5, 8)]),
        (-999.0, &everywhere),
    ] {
        let [bad, gapped] = [value, f64::NAN].map(|value| {
            let mut sides = [x.clone(), y.clone()];
            cells.iter().for_each(|&(side, row, column)| sides[side as usize][[row, column]] = value);
            fit(&sides[0], &sides[1]).unwrap()
        });
        assert_eq!(named(&bad), cells);
        assert!(bad.model == gapped.model);
    }
}

#[test]
fn one_bad_cell_among_many_pairs_is_still_a_gap() {
    let (mut x, y) = pairs(20_000, 8, &mut stream(1));
    x[[36, 2]] = -999.0;
    assert_eq!(named(&fit(&x, &y).unwrap()), [(Side::Inputs, 36, 2)]);
}

#[test]
fn an_output_that_only_its_residual_gives_away_is_found() {
    let rng = &mut stream(2);
    let x = normals((60, 12), rng);
    let mut y = noisy(&x, 0.01, rng);
    y[[17, 4]] += 1.0;
    assert_eq!(named(&fit(&x, &y).unwrap()), [(Side::Outputs, 17, 4)]);
}

#[test]
fn impulses_bumps_and_heavy_tails_are_data() {
    let rng = &mut stream(3);
    let mut x = curves(40, 32, rng);
    x[[7, 11]] += 100.0;
    let centres = normals(100, rng) * 8.0 + 16.0;
    let bumps =
        Array2::from_shape_fn((100, 32), |(row, point)| (-(point as f64 - centres[row]).powi(2)).exp());
    let calm = curves(100, 32, rng);
    for (name, x, y) in [
        ("an impulse", &x, noisy(&blur(&x), NOISE, rng)),
        ("one that comes straight through", &x, noisy(&x, NOISE, rng)),
        ("bumps without noise", &bumps, blur(&bumps)),
        ("heavy tails", &calm, blur(&calm) + NOISE * normals(calm.dim(), rng).powi(3)),
    ] {
        assert_eq!(named(&fit(x, &y).unwrap()), [], "{name}");
    }
}

#[test]
fn the_high_level_of_a_switch_is_data_on_either_side() {
    for (side, share, jitter) in [(0, 2, 0.0), (0, 8, 0.5), (1, 8, 0.5)] {
        let rng = &mut stream(4);
        let mut x = normals((50, 8), rng);
        x.column_mut(0).indexed_iter_mut().for_each(|(row, value)| *value = f64::from(row % share == 0));
        let mut sides = [x.clone(), noisy(&x.dot(&normals((8, 4), rng)), NOISE, rng)];
        sides[side].column_mut(0).assign(&(230.0 * &x.column(0)));
        sides[side].column_mut(0).scaled_add(jitter, &normals(50, rng).round());
        assert_eq!(named(&fit(&sides[0], &sides[1]).unwrap()), []);
    }
}
