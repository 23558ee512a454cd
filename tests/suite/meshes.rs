//! Meshes and clouds of points.

use crate::common::*;
use crate::fields::{Sets, reloaded};
use oplearn::files::{self, Points, read_cells, read_points};
use oplearn::fit::{At, Channel, Fit, Mesh, Settings, Structure};
use oplearn::ndarray::{Array1, Array2, Axis, Ix2, array, concatenate, s};
use oplearn::numerics::normals;
use oplearn::stream;
use std::f64::consts::PI;

/// The unit square in uneven triangles, finer on the left.
fn square(side: usize) -> (Array2<f64>, Array2<usize>) {
    let jitter = normals((side * side, 2), &mut stream(3)).mapv(|own| 0.25 * own.tanh());
    let points = Array2::from_shape_fn((side * side, 2), |(node, axis)| {
        let at = [node / side, node % side][axis];
        let place =
            (at as f64 + jitter[[node, axis]] * f64::from(at > 0 && at + 1 < side)) / (side - 1) as f64;
        if axis == 0 { (2.0 * place + place * place) / 3.0 } else { place }
    });
    let corners = (0..side * (side - 1)).filter(|node| node % side + 1 < side);
    let cells =
        corners.flat_map(|node| [[node, node + 1, node + side], [node + 1, node + side, node + side + 1]]);
    (points, Vec::from_iter(cells).into())
}

/// Forcings and the solutions of u − Δu / 20 = f in the unit square or cube, which along each axis is zero or free at its ends.
fn screened(points: &Array2<f64>, is_zero: &[bool], count: usize) -> [Array2<f64>; 2] {
    let waves = Vec::from_iter(oplearn::ndarray::indices(vec![
        if is_zero.len() == 2 { 8 } else { 3 };
        is_zero.len()
    ]));
    let frequency = |mode: usize, axis: usize| PI * (waves[mode][axis] + usize::from(is_zero[axis])) as f64;
    let values = Array2::from_shape_fn((waves.len(), points.nrows()), |(mode, node)| {
        let angle =
            |axis: usize| frequency(mode, axis) * points[[node, axis]] - PI / 2.0 * f64::from(is_zero[axis]);
        (0..is_zero.len()).map(|axis| angle(axis).cos()).product()
    });
    let gain =
        |mode| 1.0 / (1.0 + (0..is_zero.len()).map(|axis| frequency(mode, axis).powi(2)).sum::<f64>() / 20.0);
    let gains = Array1::from_shape_fn(waves.len(), gain);
    let forcings = normals((count, waves.len()), &mut stream(1)) * &gains;
    [forcings.dot(&values), (forcings * gains).dot(&values)]
}

fn sets(points: &Array2<f64>, is_zero: &[bool]) -> Sets {
    let [x, y] = screened(points, is_zero, 80);
    Sets::new(x.into_dyn(), y.into_dyn())
}

fn fitted(sets: &Sets, mesh: &Mesh) -> Fit {
    let [x, y] = [("x", &sets.x), ("y", &sets.y)]
        .map(|(name, own)| Channel::new(name, own).unwrap().on(mesh).unwrap());
    Settings::default().fit_channels(&[x], &y).unwrap()
}

#[test]
fn the_data_choose_the_boundary_values_of_a_mesh() {
    let (points, cells) = square(20);
    for (is_zero, name) in
        [([true; 2], "zero"), ([false; 2], "free"), ([true, false], "zero on a part, and free on the rest")]
    {
        let sets = sets(&points, &is_zero);
        let model = fitted(&sets, &Mesh::new(&points, &cells).unwrap()).model;
        assert_eq!(model.output().boundaries(), [name]);
        assert!(sets.gain(&model) > 25.0, "{name}: {}", sets.gain(&model));
        sets.assert_covered(&model);
        assert_eq!(reloaded(&model).predict(&sets.new_x).unwrap(), model.predict(&sets.new_x).unwrap());
    }
}

#[test]
fn weights_are_shares_of_the_length_the_area_or_the_volume() {
    let cube = Array2::from_shape_fn((8, 3), |(node, axis)| 2.0 * (node >> axis & 1) as f64);
    let tetrahedra =
        array![[0, 1, 3, 7], [0, 1, 5, 7], [0, 2, 3, 7], [0, 2, 6, 7], [0, 4, 5, 7], [0, 4, 6, 7]];
    let face = cube.slice(s![..4, ..2]).to_owned();
    for (points, cells, measure) in [
        (&cube, tetrahedra, 8.0),
        (&cube, array![[0, 1, 7], [0, 7, 6]], 4.0 * 2f64.sqrt()),
        (&face, array![[1, 2, 4, 3]], 4.0),
        (&face, array![[0, 1], [1, 3], [3, 2], [1, 0]], 6.0),
    ] {
        let mesh = Mesh::new(points, &cells).unwrap();
        let used = std::collections::BTreeSet::from_iter(mesh.cells().iter().copied());
        assert_close(used.into_iter().map(|node| mesh.weights()[node]).sum(), measure, 1e-12);
    }
    // A cloud in the plane is not joined across a hole.
    let points = square(30).0;
    let outside =
        Vec::from_iter((0..900).filter(|&node| points.row(node).iter().any(|own| (own - 0.5).abs() > 0.25)));
    let area = Mesh::cloud(&points.select(Axis(0), &outside)).unwrap().weights().sum();
    assert!((area - 0.75).abs() < 2.0 / 29.0, "a strip of one step around the hole is in doubt: {area}");
}

#[test]
fn errors_are_weighted_by_area() {
    let (points, cells) = square(10);
    let (sets, mesh) = (sets(&points, &[true; 2]), Mesh::new(&points, &cells).unwrap());
    let model = fitted(&sets, &mesh).model;
    let score = model
        .score(&[Channel::new("x", &sets.new_x).unwrap()], &Channel::new("y", &sets.new_y).unwrap())
        .unwrap();
    let norms = |values: oplearn::ndarray::ArrayD<f64>| {
        values.into_dimensionality::<Ix2>().unwrap().pow2().dot(mesh.weights()).sqrt()
    };
    let relative = norms(model.predict(&sets.new_x).unwrap() - &sets.new_y) / norms(sets.new_y);
    assert_close(score.relative_l2, relative.mean().unwrap(), 1e-9);
}

#[test]
fn clouds_in_the_plane_and_in_space_need_no_cells() {
    let inside = normals((500, 3), &mut stream(2)).mapv(|own| (1e3 * own).rem_euclid(1.0));
    for (points, is_zero, least) in [(square(20).0, &[true; 2][..], 25.0), (inside, &[false; 3], 2.0)] {
        let sets = sets(&points, is_zero);
        let model = reloaded(&fitted(&sets, &Mesh::cloud(&points).unwrap()).model);
        assert!(sets.gain(&model) > least, "{}", sets.gain(&model));
    }
}

#[test]
fn separate_pieces_and_a_point_in_no_cell_are_fitted() {
    let (points, cells) = square(13);
    let [[a, u], [b, v]] =
        [80, 160].map(|count| screened(&points, &[false; 2], count).map(|all| all.slice_move(s![-80.., ..])));
    let lone = Array2::zeros((80, 1));
    let sets =
        Sets::new(concatenate![Axis(1), a, lone, b].into_dyn(), concatenate![Axis(1), u, lone, v].into_dyn());
    let points = concatenate![Axis(0), points, array![[5.0, 5.0]], &points + 1.5];
    let model =
        fitted(&sets, &Mesh::new(&points, &concatenate![Axis(0), cells, &cells + 170]).unwrap()).model;
    assert!(sets.gain(&model) > 25.0, "{}", sets.gain(&model));
    sets.assert_covered(&model);
}

#[test]
fn a_bad_mesh_is_refused_with_the_cell_at_fault() {
    let (points, cells) = square(4);
    let with =
        |corners: [usize; 3]| Mesh::new(&points, &concatenate![Axis(0), cells, Array2::from(vec![corners])]);
    assert_refused(with([0, 1, 16]), &["cell 19", "corner 16", "from 0 to 15"]);
    assert_refused(with([0, 1, 1]), &["cell 19", "flat"]);
    assert_refused(with([0, 1, 2]), &["cell 19", "flat"]);
    assert_refused(with([5, 6, 15]), &["19", "overlaps"]);
    let mut slipped = cells.clone();
    slipped[[0, 1]] = 15;
    assert_refused(Mesh::new(&points, &slipped), &["overlaps"]);
    assert_refused(Mesh::new(&points, &array![[1, 2, 5]]), &["from 0 or from 1"]);
    assert_refused(Mesh::cloud(&array![[0.0, 0.0], [1.0, f64::NAN], [0.0, 1.0]]), &["point 2"]);
    assert_eq!(Mesh::new(&points, &(&cells + 1)).unwrap(), Mesh::new(&points, &cells).unwrap());
    let short = Channel::new("x", &Array2::zeros((3, 15))).unwrap();
    assert_refused(short.on(&Mesh::new(&points, &cells).unwrap()), &["16 points", "[15]"]);
}

#[test]
fn a_model_takes_and_gives_functions_on_another_mesh_and_fills_gaps() {
    let [(points, cells), (finer, fine_cells)] = [20, 27].map(square);
    let (sets, other) = (sets(&points, &[true; 2]), sets(&finer, &[true; 2]));
    let model = fitted(&sets, &Mesh::new(&points, &cells).unwrap()).model;
    let x = [Channel::new("x", &other.new_x).unwrap().on(&Mesh::new(&finer, &fine_cells).unwrap()).unwrap()];
    let predicted = model.given(&x).unwrap().at(&At::Nodes(finer)).unwrap().predict().unwrap();
    assert!(distance(&predicted, &other.new_y).powi(2) < 2.0 * sets.error(&model));
    assert_refused(
        model.given(&x).unwrap().at(&At::Nodes(array![[0.5, 0.5], [0.5, 1.3]])),
        &["point 2", "outside"],
    );
    assert_refused(model.given(&x).unwrap().at(&At::Shape(vec![50])), &["coordinates"]);

    // A tenth of the nodes are lost. Their neighbours tell so much that the error stays under the noise's variance.
    let mut gapped = Sets { new_x: sets.new_x.clone(), ..sets };
    gapped.new_x.iter_mut().step_by(11).for_each(|value| *value = f64::NAN);
    assert!(gapped.error(&model) < 0.05f64.powi(2) / 4.0, "{}", gapped.error(&model));
    gapped.assert_covered(&model);
}

#[test]
fn a_boundary_curve_drives_a_field() {
    // The harmonic function in the square with the values Σ a_k sin kπx on one side, and zero on the others.
    let ((points, cells), along) = (square(14), Array1::<f64>::linspace(0.02, 0.98, 25));
    let angle = |k: usize| PI * (k + 1) as f64;
    let field = Array2::from_shape_fn((20, 196), |(k, node)| {
        (angle(k) * points[[node, 0]]).sin() * (angle(k) * points[[node, 1]]).sinh() / angle(k).sinh()
    });
    let sizes = normals((75, 20), &mut stream(1)) / Array1::range(1.0, 21.0, 1.0);
    let curves = sizes.dot(&Array2::from_shape_fn((20, 25), |(k, at)| (angle(k) * along[at]).sin()));
    let sets = Sets::new(curves.into_dyn(), sizes.dot(&field).into_dyn());
    let output = Channel::new("u", &sets.y).unwrap().on(&Mesh::new(&points, &cells).unwrap()).unwrap();
    let fit = Settings::default().fit_channels(&[Channel::new("g", &sets.x).unwrap()], &output).unwrap();
    assert!(sets.gain(&fit.model) > 1.0, "{}", sets.gain(&fit.model));
    assert!(fit.assessment.scores.iter().any(|score| score.candidate.structure == Structure::Banded));
    assert_eq!((fit.model.figure().panels.len(), fit.held_out_figure(None).panels.len()), (6, 12));
}

#[test]
fn points_and_cells_are_read_as_they_are_saved() {
    let (folder, points) = (Folder::new(), array![[0.0, 0.5], [1.5, 0.0], [2.0, 3.0]]);
    for text in [
        "0,0.5\n1.5,0\n2,3\n",
        "x,y,site\n0,0.5,well\n1.5,0,\n2,3,pond\n",
        "x;y\n0;0,5\n1,5;0\n2;3\n",
        ",x,y\n0,0,0.5\n1,1.5,0\n2,2,3\n",
        "node x y\n7 0 0.5\n8 1.5 0\n9 2 3\n",
    ] {
        assert_eq!(
            read_points(folder.write("points.csv", text), None).unwrap(),
            Points::Nodes(points.clone()),
            "{text}"
        );
    }
    for text in [
        "0,1,2\n1,2,3\n",
        "0.0e0 1.0e0 2.0e0\n1.0e0 2.0e0 3.0e0\n",
        "a,b,c\n0,1,2\n1,2,3\n",
        ",0,1,2\n0,0,1,2\n1,1,2,3\n",
    ] {
        assert_eq!(
            read_cells(folder.write("cells.csv", text)).unwrap(),
            array![[0, 1, 2], [1, 2, 3]],
            "{text}"
        );
    }
    // The first row of each file is once a header and once no header, and looks the same.
    let square = [folder.write("x.csv", "0.3,0.1,0.4,0.1\n0.5,0.9,0.2,0.6\n").into()];
    for (points, cells) in [
        ("0 1\n0 0\n1 1\n1 0\n", "0,1,2\n1,2,3\n"),
        ("0,1\n0.0,1.0\n0.0,0.0\n1.0,1.0\n1.0,0.0\n", "0,1,2\n0,1,3\n0,2,3\n"),
    ] {
        let (points, cells) = (
            [vec![folder.write("points.csv", points).into()], vec![]],
            vec![folder.write("cells.csv", cells).into()],
        );
        let data =
            files::Sources { inputs: square.to_vec(), points, cells, ..Default::default() }.read().unwrap();
        assert_close(data.inputs[0].layout.weights().sum(), 1.0, 1e-12);
    }
    assert_refused(read_cells(folder.write("cells.csv", "0,1,2\n1,-2,3\n")), &["line 2", "`-2`"]);
    assert_refused(read_cells(folder.write("cells.csv", "0,1,2\n1,2.5,3\n")), &["line 2", "`2.5`"]);
}

#[cfg(feature = "cli")]
#[test]
fn the_commands_fit_a_mesh_and_the_example_s_images() {
    let (folder, (points, cells)) = (Folder::with_example(), square(12));
    let sets = sets(&points, &[true; 2]);
    let arrays = [
        ("load.npy", &sets.x),
        ("u.npy", &sets.y),
        ("nodes.csv", &points.into_dyn()),
        ("cells.csv", &cells.mapv(|own| own as f64 + 1.0).into_dyn()),
    ];
    for (name, values) in arrays {
        folder.write(name, files::encode(name.as_ref(), values, &[]).unwrap());
    }
    let printed = folder.succeeds("fit load.npy u.npy --points nodes.csv --cells cells.csv --out mesh");
    assert!(printed.contains("a mesh of 242 triangles") && printed.contains("best: zero"), "{printed}");
    folder.assert_report("mesh");
    // Both sides have the same eigenvectors, which the file holds once.
    assert!(files::read(folder.path("mesh/model.npz:models/0/output/modes/vectors")).is_err());
    folder.write("at.csv", "0.5,0.5\n0.2,0.9\n");
    folder.succeeds("predict mesh/model.npz load.npy --at at.csv --out p.npy --upper up.npy");
    assert_eq!(files::read(folder.path("p.npy")).unwrap().values.shape(), [20, 2]);
    folder.fails("fit load.npy u.npy --cells cells.csv", &["cells.csv", "points"]);

    folder.succeeds("fit forcing.npy pressure.npy --out images");
    folder.assert_report("images");
    assert!(!folder.text("images/report.md").contains("volume"));
    folder.succeeds("predict images/model.npz new_forcing.npy --at 96x48 --out p.npy");
    assert_eq!(files::read(folder.path("p.npy")).unwrap().values.shape(), [5, 96, 48]);
}
