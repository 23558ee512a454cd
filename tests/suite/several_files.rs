//! The commands on several channels, long tables and other points.

use crate::common::*;
use crate::continuum::*;
use crate::simulated::{NOISE, noisy};
use oplearn::ndarray::{Array2, ArrayD, Axis, Ix2, s, stack};
use oplearn::{files, stream};
use serde_json::Value;

impl Folder {
    /// Curves with labels, under a header of their `points`.
    fn curves(&self, name: &str, values: &Array2<f64>, points: &[f64]) {
        let line = |label: String, cells: Vec<f64>| {
            cells.iter().fold(label, |line, cell| format!("{line},{cell}")) + "\n"
        };
        let rows =
            values.rows().into_iter().enumerate().map(|(at, row)| line(format!("s{at}"), row.to_vec()));
        self.write(name, line("id".into(), points.into()) + &String::from_iter(rows));
    }

    fn array(&self, source: &str) -> ArrayD<f64> {
        files::read(self.path(source)).unwrap().values
    }

    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.succeeds(line)).unwrap()
    }
}

#[test]
fn two_inputs_and_a_covariate_predict_two_outputs() {
    let (folder, rng, [s, t]) = (Folder::new(), &mut stream(0), [even(30), even(22)]);
    let [a, b] = [(); 2].map(|()| Subjects::new(50, rng));
    let shift = Array2::from_shape_fn((50, 1), |(row, _)| (row % 2) as f64);
    let (u, v) = (a.outputs(&t) + shift, 1e3 * b.outputs(&s));
    folder.curves("a.csv", &a.inputs(&s), &s);
    folder.curves("b.csv", &b.inputs(&t), &t);
    folder.curves("u.csv", &noisy(&u, NOISE, rng), &t);
    folder.curves("v.csv", &noisy(&v, 1e3 * NOISE, rng), &s);
    let sites =
        String::from_iter((0..50).rev().map(|row| format!("s{row},{}\n", ["<b>lab</b>", "=field"][row % 2])));
    folder.write("z.csv", format!("id,site\n{sites}"));

    let printed = folder.succeeds("fit -x a.csv -x b.csv --scalars z.csv -y u.csv -y v.csv --out fit");
    assert!(
        printed.contains("error of u")
            && printed.contains("error of v")
            && printed.contains("Without each input: a")
    );
    folder.assert_report("fit");
    assert!(!folder.text("fit/index.html").contains("<b>lab"));

    // The inputs are found by their names, or by a word of them.
    folder.write("b_test.csv", folder.text("b.csv"));
    folder.write("new-a.csv", folder.text("a.csv"));
    let inputs = "fit/model.npz -x b_test.csv -x new-a.csv --scalars z.csv";
    assert!(
        folder
            .succeeds(&format!("predict {inputs} --out p.npz"))
            .contains("`b_test` is taken as the model's `b`")
    );
    assert!(distance(&folder.array("p.npz:u"), &u) < NOISE && distance(&folder.array("p.npz:v"), &v) < NOISE);
    let score = folder.json(&format!("score {inputs} -y v.csv -y u.csv --json"));
    for name in ["u", "v"] {
        let own = |key: &str| score["outputs"][name][key].as_f64().unwrap();
        assert!(
            own("error") < 0.01 && own("relative_l2") < 0.1 && (0.9..1.0).contains(&own("coverage")),
            "{score}"
        );
    }
    folder.fails("predict fit/model.npz -x a.csv -x b.csv --out p.npz", &["also takes the covariates site"]);
    folder.fails("plan fit/model.npz", &["--output"]);
    folder.fails(&format!("predict {inputs} --out p.npz --output w"), &["no output `w`", "`u`, `v`"]);

    folder.succeeds("kernel fit/model.npz --out all.npy --sd sd.csv");
    folder.succeeds("kernel fit/model.npz --out one.npy --input a --output u");
    let all = folder.array("all.npy").into_dimensionality::<Ix2>().unwrap();
    assert_eq!(all.dim(), (22 + 30, 30 + 22 + 2));
    assert!(distance(&folder.array("one.npy"), &all.slice(s![..22, ..30])) < 1e-12);
    assert!(distance(&folder.array("one.npy"), &kernel(&t, &s)) < 0.1);
    let sd = records(folder.path("sd.csv"));
    assert!(
        sd[51].text("output") == "v" && sd[0].number("site =field") > 0.0 && sd[0].number("intercept") > 0.0
    );
}

#[test]
fn an_axis_of_an_array_may_count_channels() {
    let (folder, rng, points) = (Folder::new(), &mut stream(0), even(24));
    let [a, b] = [(); 2].map(|()| Subjects::new(40, rng));
    let truth = stack![Axis(2), a.outputs(&points), a.outputs(&points) - b.outputs(&points)];
    files::write(folder.path("x.npy"), &stack![Axis(2), a.inputs(&points), b.inputs(&points)]).unwrap();
    files::write(folder.path("y.npy"), &(&truth + NOISE * oplearn::normals(truth.dim(), rng))).unwrap();
    folder.succeeds("fit x.npy y.npy --channel-axis -1 --out fit");
    folder.succeeds("predict fit/model.npz x.npy --channel-axis -1 --out p.npy");
    assert!(distance(&folder.array("p.npy"), &truth) < NOISE);
}

#[test]
fn a_long_table_is_fitted_and_predicted_at_any_points_inside() {
    let (folder, rng) = (Folder::new(), &mut stream(0));
    let subjects = Subjects::new(80, rng);
    for (name, side) in [("x.csv", Subjects::inputs as fn(&_, &_) -> _), ("y.csv", Subjects::outputs)] {
        let visits = subjects.visits(side, 15, NOISE, rng).into_iter().enumerate();
        let rows = visits
            .flat_map(|(id, own)| own.into_iter().map(move |(at, value)| format!("p{id},{at},{value}\n")));
        folder.write(name, format!("id,time,value\n{}", String::from_iter(rows)));
    }
    folder.fails("fit x.csv y.csv --out fit", &["--long"]);
    assert!(
        folder.succeeds("fit x.csv y.csv --long --out fit").contains("80 curves of x, with 15 values each")
    );
    folder.assert_report("fit");

    folder.write("at.csv", "time\n0.9\n0.1\n0.5\n");
    folder.succeeds("predict fit/model.npz x.csv --long --at at.csv --out p.csv");
    let predicted = files::read(folder.path("p.csv")).unwrap();
    assert!(
        predicted.labels[0][79] == "p79"
            && distance(&predicted.values, &subjects.outputs(&[0.9, 0.1, 0.5])) < 0.2
    );
    folder.write("at.csv", "0.5\n1.5\n");
    folder.fails("predict fit/model.npz x.csv --long --at at.csv --out q.csv", &["1.5 is outside"]);
    assert!(!folder.path("q.csv").exists());
    assert!(folder.json("score fit/model.npz x.csv y.csv --long --json")["error"].as_f64().unwrap() < 0.04);
}
