//! Images and volumes: the band in wave vectors, the ends of the axes, masks, and other resolutions.

use crate::common::*;
use oplearn::fit::{At, Band, Basis, Channel, Extent, Model, Settings, Structure};
use oplearn::model::{Darcy, with_noise};
use oplearn::ndarray::{Array2, Array3, ArrayD, Axis, Dimension, Slice, s};
use oplearn::numerics::normals;
use oplearn::{fit, stream};
use std::f64::consts::PI;

const ROCK: Darcy = Darcy { contrast: 1.0 };
/// The number of test pairs.
const NEW: usize = 60;

/// Pairs to train on, with 5% noise, and new ones without.
pub struct Sets {
    pub x: ArrayD<f64>,
    pub y: ArrayD<f64>,
    pub new_x: ArrayD<f64>,
    pub new_y: ArrayD<f64>,
}

impl Sets {
    /// The last pairs are the new ones.
    pub fn new(x: ArrayD<f64>, y: ArrayD<f64>) -> Self {
        let [(x, new_x), (y, new_y)] = [&x, &y].map(|all| all.view().split_at(Axis(0), all.shape()[0] - NEW));
        let y = with_noise(&y, 0.05, &mut stream(7));
        Self { x: x.to_owned(), y, new_x: new_x.to_owned(), new_y: new_y.to_owned() }
    }

    fn darcy(count: usize, shape: &[usize]) -> Self {
        let x = Darcy::forcings(count + NEW, shape, &mut stream(1)).unwrap();
        Self::new(x.clone(), ROCK.apply(&x).unwrap())
    }

    /// The squared error on the new outputs that are no gaps, over their sum of squares.
    pub fn error(&self, model: &Model) -> f64 {
        let sum = |all: ArrayD<f64>| all.iter().filter(|own| !own.is_nan()).sum::<f64>();
        sum((model.predict(&self.new_x).unwrap() - &self.new_y).pow2()) / sum(self.new_y.pow2())
    }

    /// Plain ridge's error over the model's.
    pub fn gain(&self, model: &Model) -> f64 {
        let ridge = Settings::default().structure(Structure::Ridge).fit(&self.x, &self.y).unwrap();
        self.error(&ridge.model) / self.error(model)
    }

    /// The band for the mean is made to hold 95%, and promised to hold 88%.
    #[track_caller]
    pub fn assert_covered(&self, model: &Model) {
        let band = model.predict_with_band(&self.new_x, Band::Mean, Extent::Pointwise, 0.95).unwrap();
        let share = band.coverage(&self.new_y);
        assert!((0.88..0.9995).contains(&share), "{share}");
    }
}

pub fn reloaded(model: &Model) -> Model {
    Model::load(Folder::new().write("model.npz", model.to_npz())).unwrap()
}

#[test]
fn darcy_converges_to_a_known_solution() {
    // In even rock, the slowest sine is an eigenfunction. Second differences miss its eigenvalue by (π h)² / 12.
    let sine = |at: usize, count: usize| (PI * (at as f64 + 0.5) / count as f64).sin();
    let forcing = Array3::from_shape_fn((1, 20, 30), |(_, row, column)| sine(row, 20) * sine(column, 30));
    let pressure = Darcy { contrast: 0.0 }.apply(&forcing).unwrap();
    assert!(distance(&pressure, &(forcing / (2.0 * PI * PI))) < (PI / 20.0).powi(2) / 12.0);
}

#[test]
fn a_varying_coefficient_is_learnt_far_better_than_by_ridge_in_the_plane_and_in_space() {
    for shape in [&[20, 24][..], &[9, 10, 9]] {
        let sets = Sets::darcy(20, shape);
        let model = fit(&sets.x, &sets.y).unwrap().model;
        let (leader, _) = model.blend()[0];
        assert_eq!((leader.structure, leader.basis), (Structure::Banded, Basis::Laplacian));
        assert!(sets.gain(&model) > 150.0, "{}", sets.gain(&model));
        sets.assert_covered(&model);
        assert_eq!(reloaded(&model).predict(&sets.new_x).unwrap(), model.predict(&sets.new_x).unwrap());
    }
}

/// With independent rows, each entry that stands out of the noise costs σ² / N. That is at least the diagonal's share, so
/// the band can beat a diagonal fit to a diagonal operator only if its rows inform each other.
#[test]
fn neighbouring_entries_inform_each_other() {
    let x = Darcy::forcings(40 + NEW, &[20, 20], &mut stream(1)).unwrap();
    let sets = Sets::new(x.clone(), Darcy { contrast: 0.0 }.apply(&x).unwrap());
    let [banded, diagonal] = [Structure::Banded, Structure::Diagonal].map(|structure| {
        let settings = Settings::default().structure(structure).basis(Basis::Laplacian);
        sets.error(&settings.fit(&sets.x, &sets.y).unwrap().model)
    });
    assert!(banded < 0.7 * diagonal, "{banded} {diagonal}");
}

/// The eigenfunctions of an axis with some ends, at the points of a grid, and their frequencies in half cycles.
fn waves(ends: &str, count: usize) -> (Array2<f64>, Vec<f64>) {
    let gap = if ends.contains("past") { 1.0 } else { 0.5 * f64::from(!ends.contains("end points")) };
    let place =
        |at: usize| (at as f64 + gap * f64::from(ends != "periodic")) / (count as f64 - 1.0 + 2.0 * gap);
    let (first, phase) = match (ends.starts_with("zero"), ends.contains("then")) {
        (is_zero, true) => (0.5, 0.5 * f64::from(is_zero)),
        (is_zero, false) => (f64::from(is_zero), 0.5 * f64::from(is_zero)),
    };
    let wave = |k: usize| match ends {
        "periodic" => (2.0 * k.div_ceil(2) as f64, 0.5 * (k % 2) as f64),
        _ => (first + k as f64, phase),
    };
    let values =
        Array2::from_shape_fn((12, count), |(k, at)| (PI * (wave(k).0 * place(at) - wave(k).1)).cos());
    (values, (0..12).map(|k| wave(k).0).collect())
}

/// Forcings and the solutions of u − Δu / 20 = f under these ends, on any grid.
fn screened(ends: [&str; 2], shape: [usize; 2], count: usize) -> [ArrayD<f64>; 2] {
    let [(down, rows), (across, columns)] = [0, 1].map(|axis| waves(ends[axis], shape[axis]));
    let gains = Array2::from_shape_fn((12, 12), |(a, b)| {
        1.0 / (1.0 + (rows[a].hypot(columns[b]) * PI).powi(2) / 20.0)
    });
    let forcings = normals((count, 12, 12), &mut stream(1)) * &gains;
    [forcings.clone(), forcings * gains].map(|all| {
        let mut values = Array3::zeros((count, shape[0], shape[1]));
        values
            .outer_iter_mut()
            .zip(all.outer_iter())
            .for_each(|(mut to, own)| to.assign(&down.t().dot(&own).dot(&across)));
        values.into_dyn()
    })
}

#[test]
fn the_data_choose_each_axis_s_ends_and_another_resolution_keeps_them() {
    for ends in [
        ["zero", "free"],
        ["periodic", "zero, then free"],
        ["zero at the end points", "free at the end points"],
        ["free, then zero, at the end points", "zero a step past the end points"],
        ["periodic", "periodic"],
    ] {
        let [x, y] = screened(ends, [21, 18], 30 + NEW);
        let sets = Sets::new(x, y);
        let model = Settings::default().structure(Structure::Diagonal).fit(&sets.x, &sets.y).unwrap().model;
        let model = reloaded(&model);
        assert_eq!(model.output().boundaries(), ends);

        // Points that were taken for those of other ends would be off by a hundredth of the domain or more.
        let [x, y] = screened(ends, [41, 50], 30 + NEW)
            .map(|all| all.slice_axis(Axis(0), Slice::from(30..)).to_owned());
        let finer = model.given(&[Channel::new("x", &x).unwrap().resampled()]).unwrap();
        let finer = finer.at(&At::Shape(vec![41, 50])).unwrap().predict().unwrap();
        assert!(distance(&finer, &y).powi(2) < 2.0 * sets.error(&model), "{ends:?}");
        let upsampled = model.given(&[Channel::new("x", &sets.new_x).unwrap()]).unwrap();
        let upsampled = upsampled.at(&At::Shape(vec![41, 50])).unwrap().predict().unwrap();
        assert!(distance(&upsampled, &y).powi(2) < 2.0 * sets.error(&model), "{ends:?}");
    }
}

#[test]
fn a_response_of_a_few_pixels_is_found_on_the_grid() {
    let rng = &mut stream(1);
    let (x, gains) = (normals((30 + NEW, 14, 14), rng), (0.3 * normals((14, 14), rng)).exp());
    let mut y = x.clone();
    y.slice_mut(s![.., 1.., 2..]).scaled_add(0.5, &x.slice(s![.., ..-1, ..-2]));
    let sets = Sets::new(x.into_dyn(), (y * gains).into_dyn());
    let model = fit(&sets.x, &sets.y).unwrap().model;
    let (leader, _) = model.blend()[0];
    assert_eq!((leader.structure, leader.basis), (Structure::Banded, Basis::Grid));
    assert!(sets.gain(&model) > 100.0);
}

fn masked(values: &ArrayD<f64>, is_land: impl Fn(usize, usize) -> bool) -> ArrayD<f64> {
    let mut values = values.clone();
    values
        .indexed_iter_mut()
        .filter(|(at, _)| is_land(at[1], at[2]))
        .for_each(|(_, value)| *value = f64::NAN);
    values
}

#[test]
fn a_corner_that_is_never_measured_costs_the_rest_little() {
    let (mut sets, is_land) = (Sets::darcy(30, &[16, 16]), |row, column| row + column < 6);
    sets.new_y = masked(&sets.new_y, is_land);
    let [whole, cut] = [sets.y.clone(), masked(&sets.y, is_land)].map(|y| fit(&sets.x, &y).unwrap().model);
    assert_eq!(cut.output().boundaries()[..2], ["zero", "zero"]);
    assert!(sets.error(&cut) < 2.0 * sets.error(&whole), "{} {}", sets.error(&cut), sets.error(&whole));
}

#[test]
fn a_sea_is_fitted_in_its_own_modes() {
    // Heat spreads for a while, and none crosses the coast.
    let is_land = |row: usize, column: usize| {
        row < 3 + column / 5 || (7..16).contains(&row) && (9..11).contains(&column)
    };
    let x = Darcy::forcings(30 + NEW, &[20, 20], &mut stream(1)).unwrap();
    let spread = |old: ArrayD<f64>, _| {
        ArrayD::from_shape_fn(old.raw_dim(), |at| {
            let [pair, row, column] = at.slice().try_into().unwrap();
            let around = [
                [row.max(1) - 1, column],
                [19.min(row + 1), column],
                [row, column.max(1) - 1],
                [row, 19.min(column + 1)],
            ];
            let wet = around.into_iter().filter(|&[row, column]| !is_land(row, column));
            old[&at] + 0.2 * wet.map(|[row, column]| old[[pair, row, column]] - old[&at]).sum::<f64>()
        })
    };
    let sets = Sets::new(x.clone(), (0..30).fold(x, spread));
    let [x, y, new_x, new_y] = [&sets.x, &sets.y, &sets.new_x, &sets.new_y].map(|own| masked(own, is_land));
    let (model, sets) = (reloaded(&fit(&x, &y).unwrap().model), Sets { x, y, new_x, new_y });
    assert_eq!(model.blend()[0].0.basis, Basis::Masked);
    assert_eq!(model.output().boundaries()[1..], ["free"; 2], "the first end of the first axis is on land");
    assert!(sets.gain(&model) > 50.0, "{}", sets.gain(&model));
    sets.assert_covered(&model);
}

#[test]
fn each_component_of_a_vector_field_has_a_band_and_ends_of_its_own() {
    // The pressure under a force that is given by its two components, one of them turned into a derivative.
    let [first, second] = [1, 2].map(|seed| Darcy::forcings(40 + NEW, &[14, 14], &mut stream(seed)).unwrap());
    let mut potential = second.clone();
    potential.accumulate_axis_inplace(Axis(1), |before, sum| *sum += before);
    potential -= &(&second / 2.0);
    let sets = Sets::new(first.clone(), ROCK.apply(&(first + second)).unwrap());
    let (old, new) = potential.view().split_at(Axis(0), 40);
    let inputs = |a: &ArrayD<f64>, b| [Channel::new("a", a).unwrap(), Channel::new("b", b).unwrap()];
    let model = Settings::default()
        .fit_channels(&inputs(&sets.x, &old), &Channel::new("u", &sets.y).unwrap())
        .unwrap()
        .model;
    assert_eq!(model.inputs()[1].boundaries(), ["free", "zero"]);
    let predicted = model.given(&inputs(&sets.new_x, &new)).unwrap().predict().unwrap();
    // Forty pairs know the response to 392 values better than one measurement does.
    assert!(distance(&predicted, &sets.new_y) < 0.05);
}

/// Past a few million values, one fold is weighed before the last fit is made.
#[test]
fn the_held_out_error_of_large_data_is_true() {
    let rng = &mut stream(1);
    let x = normals((210, 100, 100), rng);
    let y = normals(x.dim(), rng) + &x;
    let assessment =
        Settings::default().structure(Structure::Diagonal).basis(Basis::Grid).fit(&x, &y).unwrap().assessment;
    assert!(assessment.folds < 5 && assessment.held_out >= 40);
    // Half of the variance is noise, and a gain at each point adds 1 / N of that.
    assert_within_errors(assessment.error, 0.5 * (1.0 + 1.0 / 168.0), (0.5f64 / 4e5).sqrt());
}
