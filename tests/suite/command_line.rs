//! The binary, run as a user runs it.

use crate::common::*;
use oplearn::files;
use oplearn::ndarray::Axis;
use serde_json::Value;
use std::process::Command;

#[test]
fn the_paper_is_recomputed_at_full_size() {
    let folder = Folder::new();
    folder.succeeds("paper --out paper --seed 3");
    folder.assert_report("paper");
    let rates = records(folder.path("paper/tables/rates.csv"));
    assert_eq!(rates.len(), 27);
    for (row, wanted) in rates.iter().zip(reference("diagonal_rates")) {
        assert_eq!(
            [row.text("operator"), row.text("z"), row.text("alpha_test")],
            [wanted.text("operator"), wanted.text("z"), wanted.text("alpha_test")]
        );
        assert_within_errors(row.number("monte_carlo"), wanted.number("exact"), row.number("monte_carlo_se"));
    }
    let curves = records(folder.path("paper/tables/matrix_curves.csv"));
    let sampled: Vec<_> =
        curves.iter().filter(|row| row.number("z") >= 0.0 && row.number("n") >= 128.0).collect();
    assert_eq!((curves.len(), sampled.len()), (27 * 11, 18 * 8));
    sampled.iter().for_each(|row| assert_close(row.number("mean"), row.number("expected"), 0.05));
    // Figure 5 has both quantities at both noise levels. With little noise the gap is that of a sample mean.
    let sweeps = records(folder.path("paper/tables/matrix_sweeps.csv"));
    let gaps = Vec::from_iter(
        sweeps.iter().filter(|row| row.text("quantity") == "gap" && row.number("noise_std") < 1.0),
    );
    assert_eq!((sweeps.len(), gaps.len()), (24, 5));
    gaps.iter().for_each(|row| {
        assert_within_errors(row.number("slope_of_mean"), 0.5, row.number("slope_of_mean_se"))
    });
    let text = folder.text("paper/report.md");
    assert!(
        text.contains("are reproduced") && !text.contains("not agree") && !text.contains("does not support")
    );
}

#[test]
fn the_example_studies_run_as_they_are() {
    let folder = Folder::new();
    for (name, rows) in [("table1_cell", 11), ("heat_shift", 8), ("elliptic", 11), ("rivals", 55)] {
        folder.write(
            "study.toml",
            std::fs::read(project_file(&format!("examples/studies/{name}.toml"))).unwrap(),
        );
        folder.succeeds("study study.toml --out report");
        folder.assert_report("report");
        let points = records(folder.path("report/tables/curve.csv"));
        assert_eq!(points.len(), rows);
        let last = &points[rows - 1];
        assert_within_errors(
            last.number("mean"),
            last.number("expected"),
            last.number("sd") / last.number("replicates").sqrt() + 1e-3 * last.number("expected"),
        );
    }
}

#[test]
fn a_bad_study_gets_the_place_and_the_remedy_and_no_report() {
    let folder = Folder::with_example();
    folder.write("short.csv", "1.5\n0.5\n");
    let text = folder.text("study.toml");
    let line = |words: &str| {
        format!("bad.toml, line {}", text.lines().position(|line| line.starts_with(words)).unwrap() + 1)
    };
    let prior = "\"(j*pi)^(-4)\"";
    for (from, to, place, words) in [
        ("replicates =", "replicats =", "replicates", "`replicates`"),
        (prior, "\"(j*pi^(-4)\"", "variances = \"(j", "`)`"),
        (prior, "\"2 - j\"", "variances = \"(j", "j = 3 is -1"),
        (prior, "\"sqrt(-j)\"", "variances = \"(j", "is NaN"),
        (prior, "{ file = \"none.csv\" }", "variances = \"(j", "none.csv"),
        ("matern = 1, tau = 15", "matern = 1, tua = 15", "variances = { matern = 1", "`tau`"),
        ("std = 0.001", "std = nan", "std", "positive"),
        ("replicates = 200", "replicates = 2000000", "replicates", "limit"),
        ("# modes = 4096", "modes = 100000000000", "# modes", "GB"),
        ("smoothness = 1.5", "time = 1.5", "smoothness", "no such setting"),
    ] {
        folder.write("bad.toml", text.replace(from, to));
        folder.fails("study bad.toml", &[&line(place), words]);
    }
    folder.write("bad.toml", text.replace(prior, "{ file = \"short.csv\" }").replace("# modes", "modes"));
    folder.fails("study bad.toml", &["short.csv holds 2 values", "4096 modes"]);
    assert!(!folder.path("out").exists());
}

#[test]
fn too_few_modes_are_reported_and_a_plan_is_json() {
    let folder = Folder::with_example();
    let plan: Value = serde_json::from_str(&folder.succeeds("plan study.toml --error 1e-4 --json")).unwrap();
    assert!(plan["n"].as_u64().unwrap() > 100 && plan["method"] == "exact");
    folder.write("short.toml", folder.text("study.toml").replace("# modes = 4096", "modes = 4"));
    assert!(folder.succeeds("study short.toml").contains("warning: modes = 4 is too few"));
    assert!(folder.text("out/study/index.html").contains("modes = 4 is too few"));
}

#[test]
fn fit_predict_and_plan_work_together() {
    let folder = Folder::with_example();
    assert!(folder.succeeds("fit x.csv y.csv").contains("x.csv: 40 curves of 64 points"));
    folder.assert_report("out/fit");
    folder.succeeds("predict out/fit/model.npz new.csv --out y.npy --band mean --level 0.9 --lower low.csv --upper high.npz");
    let [x, y, new, mean, low, high] = ["x.csv", "y.csv", "new.csv", "y.npy", "low.csv", "high.npz"]
        .map(|name| files::read(folder.path(name)).unwrap().values);
    assert!(distance(&mean, &oplearn::fit(&x, &y).unwrap().model.predict(&new).unwrap()) < 1e-6);
    assert!(low.iter().zip(&mean).zip(&high).all(|((low, mean), high)| low < mean && mean < high));
    let never: Value =
        serde_json::from_str(&folder.succeeds("plan out/fit/model.npz --error 1e-4 --json")).unwrap();
    assert!(never["n"].is_null() && never["reason"].as_str().unwrap().contains("floor"));
    files::write(folder.path("far.npy"), &(new * 50.0)).unwrap();
    assert!(folder.succeeds("predict out/fit/model.npz far.npy --out far.csv").contains("never went"));
    folder.fails("predict out/fit/model.npz new.csv --out y.xlsx", &[".csv"]);
    folder.fails("fit x.csv new.csv", &["40 curves", "5 curves"]);
}

#[test]
fn the_terminal_says_what_was_found_and_done() {
    let folder = Folder::with_example();
    let [mut x, mut y] = ["x.csv", "y.csv"].map(|name| files::read(folder.path(name)).unwrap().values);
    (x[[6, 20]], y[[2, 3]]) = (-999.0, f64::NAN);
    for (name, values) in [("x.csv", x), ("y.csv", y)] {
        files::write(folder.path(name), &values.select(Axis(0), &Vec::from_iter((0..40).chain([11]))))
            .unwrap();
    }
    let printed = folder.succeeds("fit x.csv y.csv --no-intercept");
    for words in ["x.csv, row 7, column 21: −999", "1 pair that exactly repeated", "1 missing output value"]
    {
        assert!(printed.contains(words) && folder.text("out/fit/index.html").contains(words), "{printed}");
    }
    folder.assert_report("out/fit");
    folder.write("zero.csv", ["0"; 64].join(","));
    folder.succeeds("predict out/fit/model.npz zero.csv --out p.npy");
    assert!(files::read(folder.path("p.npy")).unwrap().values.iter().all(|&value| value == 0.0));
    assert!(folder.succeeds("plan out/fit/model.npz").contains("at most"));
    folder.write("short.csv", "1.5,2\n3,1.2\n");
    folder.fails("predict out/fit/model.npz short.csv --out p.npy", &["short.csv", "[64]"]);
    let advice = folder.run("predict out/fit/model.npz short.csv --out p.npy").1;
    assert!(advice.contains("--resample") && advice.matches("--").count() == 1, "{advice}");
    files::write(folder.path("turned.csv"), &files::read(folder.path("new.csv")).unwrap().values.t())
        .unwrap();
    folder.fails("predict out/fit/model.npz turned.csv --out p.npy", &["[64]", "--columns"]);
}

#[test]
fn predict_finds_columns_by_name_and_writes_a_row_for_each_row() {
    let folder = Folder::with_example();
    let rows = |name: &str| -> Vec<Vec<String>> {
        let names = (0..64).map(|k| format!("ch{k}")).collect();
        std::iter::once(names)
            .chain(folder.text(name).lines().map(|line| line.split(',').map(String::from).collect()))
            .collect()
    };
    let save = |name: &str, rows: &[Vec<String>]| {
        folder.write(name, rows.iter().map(|row| row.join(",") + "\n").collect::<String>())
    };
    save("x.csv", &rows("x.csv"));
    folder.succeeds("fit x.csv y.csv --structure ridge --out .");
    let predicted = |source: &str| {
        folder.succeeds(&format!("predict model.npz {source} --out p.csv"));
        folder.text("p.csv").lines().map(String::from).collect::<Vec<_>>()
    };
    let (plain, mut new) = (predicted("new.csv"), rows("new.csv"));
    let labels = ["id", "007", "1.10", "1.1", "NA", "1700000000000000001"];
    let reversed = |(row, label): (&Vec<String>, &str)| {
        std::iter::once(label.into())
            .chain(row.iter().rev().cloned())
            .chain([row[0].replace("ch", "spare")])
            .collect()
    };
    save("a.csv", &Vec::from_iter(new.iter().zip(labels).map(reversed)));
    let wanted = plain.iter().zip(&labels[1..]).map(|(line, label)| format!("{label},{line}"));
    assert_eq!(predicted("a.csv"), Vec::from_iter(wanted));

    // A large first row is no header, and a point that no row has is a gap.
    let mut large = new[1..].to_vec();
    large[0] = large[0].iter().map(|cell| format!("{:.0}.5", 1e4 * cell.parse::<f64>().unwrap())).collect();
    large.iter_mut().for_each(|row| row[63].clear());
    save("a.csv", &large);
    assert_eq!(predicted("a.csv").len(), 5);

    new[0][3] = "other".into();
    save("a.csv", &new);
    folder.fails("predict model.npz a.csv --out p.csv", &["lacks `ch3`", "--by-position"]);
    new.insert(2, vec![String::new(); 64]);
    save("a.csv", &new);
    let mut lines = predicted("a.csv --by-position");
    assert_eq!((lines.remove(1), lines), (["NaN"; 64].join(","), plain));
}

#[test]
fn a_question_spells_its_answers_as_options() {
    let folder = Folder::with_example();
    let aged = |(row, line): (usize, &str)| format!("{},{line}\n", 20 + row * 7 % 13);
    folder.write("x.csv", folder.text("x.csv").lines().enumerate().map(aged).collect::<String>());
    folder.fails("fit x.csv y.csv", &["x.csv: column 1", "--labels yes,no\n", "--labels no\n"]);
    assert!(
        folder
            .succeeds("fit x.csv y.csv --labels yes,no --structure ridge")
            .contains("x.csv: 40 curves of 64 points; labels")
    );
}

#[test]
fn users_text_stays_text() {
    let folder = Folder::with_example();
    let hostile = "=1+<script>x</script> | ![a](b) $x$ {{ seed }} & *b*";
    let study = folder
        .text("study.toml")
        .replace("The inverse Laplacian under distribution shift", hostile)
        .replace("\"same\"", &format!("\"{hostile}\""));
    folder.write("study.toml", study);
    folder.succeeds("study study.toml --out report");
    let page = folder.text("report/index.html");
    assert!(
        page.contains(&format!(">{}</h1>", oplearn::view::escape_html(hostile)))
            && !page.contains("<script")
            && !page.contains("<img")
    );
    assert!(
        !folder.text("report/figures/curves.svg").contains("<script")
            && !folder.text("report/report.md").contains("<script")
    );
    assert_eq!(records(folder.path("report/tables/curve.csv"))[0].text("test"), format!("'{hostile}"));

    let label = |text: String| {
        text.lines().enumerate().map(|(row, line)| format!("\"=<b>{row},x\",{line}\n")).collect::<String>()
    };
    folder.write("a&b.csv", label(folder.text("x.csv")));
    folder.succeeds("fit a&b.csv y.csv --structure ridge");
    assert!(
        !folder.text("out/fit/index.html").contains("<b>")
            && folder.text("out/fit/index.html").contains("a&amp;b.csv")
    );
    folder.succeeds("predict out/fit/model.npz a&b.csv --out p.csv");
    assert!(folder.text("p.csv").starts_with("\"'=<b>0,x\","));
}

#[test]
fn nothing_of_the_users_is_overwritten_or_removed() {
    let folder = Folder::with_example();
    folder.succeeds("fit x.csv y.csv --out report --structure ridge");
    folder.write("report/figures/mine.svg", "mine");
    folder.succeeds("study study.toml --out report");
    assert!(
        folder.path("report/figures/mine.svg").exists()
            && folder.path("report/model.npz").exists()
            && !folder.path("report/figures/operator.svg").exists()
    );
    folder.write("report.md", "my notes");
    let before = folder.contents("");
    folder.fails("study study.toml --out .", &["report.md", "did not write"]);
    folder.fails("predict report/model.npz new.csv --out ./new.csv", &["an input"]);
    folder.fails("predict report/model.npz new.csv --out a.csv --lower a.csv", &["different files"]);
    assert_eq!(folder.contents(""), before);
    folder.write("x.csv", "changed");
    folder.fails("example .", &["already here"]);
}

#[cfg(unix)]
#[test]
fn a_replaced_file_keeps_its_link_and_its_permissions_and_leftovers_go() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new();
    let (real, link) = (folder.write("real.csv", "old"), folder.path("link.csv"));
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o600)).unwrap();
    symlink("real.csv", &link).unwrap();
    let [left, in_use] = ["a", "b"].map(|name| folder.write(&format!(".oplearn-partial-{name}"), "half"));
    let writer = std::fs::File::open(&in_use).unwrap();
    writer.lock().unwrap();
    files::write(&link, &oplearn::ndarray::array![1.5]).unwrap();
    assert_eq!(
        (folder.text("real.csv"), real.metadata().unwrap().permissions().mode() & 0o777),
        ("1.5\n".into(), 0o600)
    );
    assert!(link.is_symlink() && !left.exists() && in_use.exists());
}

#[cfg(unix)]
impl Folder {
    /// Runs a shell's script, in which $0 is the binary, and returns its exit status and its messages.
    fn script(&self, script: &str) -> (Option<i32>, String) {
        let mut shell = Command::new("sh");
        let output = shell
            .args(["-c", script, env!("CARGO_BIN_EXE_oplearn")])
            .current_dir(self.path(""))
            .output()
            .unwrap();
        (output.status.code(), String::from_utf8_lossy(&output.stderr).into())
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_standard_output_fails_the_command() {
    let folder = Folder::with_example();
    for line in ["plan study.toml --error 1e-4 --json", "--help"] {
        let (status, message) = folder.script(&format!("\"$0\" {line} > /dev/full"));
        assert!(status == Some(1) && message.contains("standard output"), "{message}");
    }
}

/// OpenBLAS reserves more addresses than this when it starts.
#[cfg(all(target_os = "linux", not(feature = "lapack")))]
#[test]
fn a_job_past_the_limit_on_memory_is_refused() {
    let folder = Folder::with_example();
    folder.write("big.toml", folder.text("study.toml").replace("# modes = 4096", "modes = 16000000"));
    // Each line takes a hundred bytes of memory, and no estimate sees that coming.
    folder.write("lines.csv", "\n".repeat(30_000_000));
    for (line, words) in [("study big.toml", "ulimit -v leaves only"), ("fit lines.csv y.csv", "more memory")]
    {
        let (status, message) =
            folder.script(&format!("ulimit -v 500000; RAYON_NUM_THREADS=2 exec \"$0\" {line}"));
        assert!(status == Some(1) && message.contains(words), "{status:?}: {message}");
    }
}

/// A limit on file size makes writes fail as a full disk does.
#[cfg(unix)]
#[test]
fn a_failed_write_leaves_the_earlier_report_and_model_whole() {
    let folder = Folder::with_example();
    folder.succeeds("fit x.csv y.csv --structure ridge");
    let before = ["out/fit", "out/fit/figures"].map(|name| folder.contents(name));
    let (status, message) =
        folder.script("trap '' XFSZ; ulimit -f 100; exec \"$0\" fit x.csv y.csv --structure diagonal");
    assert!(status == Some(1) && message.contains("cannot be written"));
    assert_eq!(["out/fit", "out/fit/figures"].map(|name| folder.contents(name)), before);
}

#[test]
fn many_predictions_are_written_in_blocks_as_if_at_once() {
    use oplearn::fit::{Band, Basis, Channel, Extent, Settings, Structure};
    use oplearn::ndarray::{Axis, s};
    let (folder, rng) = (Folder::new(), &mut oplearn::stream(1));
    let x = oplearn::normals((12, 2048), rng);
    let y = &x.slice(s![.., ..3]) + 0.1 * oplearn::normals((12, 3), rng);
    let model = Settings::default().structure(Structure::Ridge).basis(Basis::Grid).fit(&x, &y).unwrap().model;
    model.save(folder.path("model.npz")).unwrap();
    let block = model.given(&[Channel::new("inputs", &x).unwrap()]).unwrap().block();
    let mut new = oplearn::normals((block + 5, 2048), rng);
    let mut wanted = model.predict_with_band(&new, Band::Observation, Extent::Pointwise, 0.95).unwrap();
    for row in [1, block] {
        new.row_mut(row).fill(f64::NAN);
        [&mut wanted.mean, &mut wanted.upper]
            .into_iter()
            .for_each(|own| own.index_axis_mut(Axis(0), row).fill(f64::NAN));
    }
    files::write(folder.path("new.npy"), &new).unwrap();
    let printed = folder.succeeds("predict model.npz new.npy --out mean.npy --upper upper.csv");
    assert!(printed.contains(&format!("row 2, row {}", block + 1)), "{printed}");
    for (name, wanted) in [("mean.npy", wanted.mean), ("upper.csv", wanted.upper)] {
        let found = files::read(folder.path(name)).unwrap().values;
        assert_eq!(found.shape(), wanted.shape());
        assert!(found.iter().zip(&wanted).all(|(a, b)| (a - b).abs() < 1e-12 || a.is_nan() && b.is_nan()));
    }
}
