//! Sweeps in study files, and what a report holds for a manuscript.

use crate::common::*;
use oplearn::files::StudyFile;
use oplearn::study::paper;
use oplearn::view::Table;
use oplearn::{Law, Operator, Study, Values, matern, row};
use serde_json::Value;

const STUDY: &str = r#"modes = "2^(5 + e)"
sample_sizes = [16, "0.1 * 640", 256]
replicates = 20
estimators = ["posterior", "cutoff"]
[sweep]
z = [-0.5, 0, "1/2"]
e = [1, 2]
[operator]
eigenvalues = "1e-1 * j^-e"
smoothness = "e - 1/2"
[prior]
variances = "j^(-2*e - 2*z^1)"
[inputs]
variances = { matern = "2 + z^2", tau = 3 }
[noise]
std = "10^-e"
"#;

fn read(text: &str) -> oplearn::Result<StudyFile> {
    StudyFile::read(Folder::new().write("study.toml", text))
}

#[test]
fn each_member_of_a_sweep_is_the_study_with_its_values_written_in() {
    let swept = read(STUDY).unwrap().sweep.run().unwrap();
    assert_eq!((&*swept.names, swept.members.len()), (&["z".to_string(), "e".into()][..], 6));
    for (member, (z, e)) in
        swept.members.iter().zip([-0.5, 0.0, 0.5f64].into_iter().flat_map(|z| [(z, 1), (z, 2)]))
    {
        let prior = format!("j^({})", -2.0 * (f64::from(e) + z));
        let alone = Study::new(
            &*format!("0.1 * j^-{e}"),
            prior,
            matern(2.0 + z * z, 3.0),
            [0.1, 0.01][e as usize - 1],
        )
        .smoothness(f64::from(e) - 0.5)
        .modes(32 << e)
        .sample_sizes([16, 64, 256])
        .replicates(20)
        .estimators([oplearn::Estimator::Posterior, oplearn::Estimator::Cutoff]);
        assert_eq!(
            (&*member.values, &member.outcome.curves),
            (&[z, e.into()][..], &alone.run().unwrap().curves)
        );
    }
}

#[test]
fn any_number_may_be_a_formula_and_a_coefficient_keeps_its_z() {
    let text = "[operator]\nname = \"elliptic\"\ncoefficient = \"exp(-rate*z)\"\n[prior]\nvariances = { paper = \"z\" }\n\
                [inputs]\nvariances = [\"1/4\", 2]\nlaw = { student = \"2*rate\" }\n\
                [noise]\nstd = 1\n[sweep]\nz = [-1]\nrate = [3]";
    let study = read(text).unwrap().study;
    assert_eq!((study.operator, study.prior), (Operator::elliptic(), Values::Paper { shift: -1.0 }));
    assert_eq!(
        (study.law, study.inputs.first(3).unwrap().to_vec()),
        (Law::Student(6.0), vec![0.25, 2.0, 0.0])
    );
}

#[test]
fn a_bad_sweep_is_refused_with_its_line() {
    for (from, to, words) in [
        ("e = [1, 2]", "e = []", ["line 7", "at least one"]),
        ("e = [1, 2]", "e = [1, 1.0]", ["line 7", "twice"]),
        ("e = [1, 2]", "e = 1", ["line 7", "list of numbers"]),
        ("e = [1, 2]", "e = [1]\nj = [1]", ["line 8", "another name"]),
        ("e = [1, 2]", "e = [1]\ntypo = [1]", ["line 8", "no formula has `typo`"]),
        ("10^-e", "10^-f", ["line 16", "`10^-f`"]),
        ("10^-e", "e - 2", ["line 16", "(with z = -0.5, e = 1)"]),
        ("2^(5 + e)", "e / 3", ["line 1", "(with z = -0.5, e = 1)"]),
        ("\"cutoff\"", "\"lasso\"", ["line 4", "`empirical-bayes`"]),
    ] {
        let run = |file: StudyFile| file.sweep.run().map_err(|error| file.locate(error));
        assert_refused(read(&STUDY.replace(from, to)).and_then(run), &words);
    }
    assert_refused(
        read(&STUDY.replace("e = [1, 2]", "e = [1]\ntau = [3]").replace("tau = 3", "tau = \"tau\"")),
        &["one or two"],
    );
}

#[test]
fn the_example_file_makes_figure_4() {
    let file = StudyFile::read(project_file("examples/studies/figure_4.toml")).unwrap();
    let (_, study) = file.sweep.members().iter().find(|(values, _)| values == &[-1.75, 1000.0]).unwrap();
    let (outcome, wanted) = (study.run().unwrap(), paper::sweep(1000.0, &[-1.75], 250, 0).unwrap());
    for (curve, wanted) in outcome.all_curves().zip([&wanted.excess_risk[0], &wanted.gap[0]]) {
        assert_close(curve.sampled_slope.unwrap().rate, wanted.of_mean.rate, 1e-9);
        assert_close(curve.theory.clone().unwrap().exponent, wanted.theory, 1e-9);
    }
}

#[test]
fn a_sweep_has_its_tables_panels_and_plans() {
    let folder = Folder::new();
    folder.write("study.toml", STUDY);
    folder.succeeds("study study.toml --out report");
    folder.assert_report("report");
    let header =
        |name: &str| folder.text(&format!("report/tables/{name}.csv")).lines().next().unwrap().to_string();
    assert_eq!(header("rates"), "z,e,estimator,test,theory,expected,monte_carlo");
    assert_eq!(header("curve"), "z,e,estimator,test,n,expected,mean,sd,replicates");
    let rates = records(folder.path("report/tables/rates.csv"));
    assert_eq!((rates.len(), rates[8].number("z"), rates[8].text("estimator")), (12, 0.5, "posterior"));
    assert_close(rates[8].number("theory"), 2.75 / 3.75, 1e-12);
    assert!(
        folder.text("report/figures/rates-panel-2.svg").contains("e = 2")
            && folder.text("report/tables/settings.tex").contains("\\gamma")
    );
    let plans: Value = serde_json::from_str(&folder.succeeds("plan study.toml --error 0.1 --json")).unwrap();
    assert!(plans["members"][5]["plan"]["tests"][0]["best_inputs"].is_u64());

    // A plain study in the same folder has the columns that it always had, and leaves no panel of the sweep.
    folder.succeeds("example demo");
    folder.write(
        "plain.toml",
        folder
            .text("demo/study.toml")
            .replace("matern = 1, tau", "matern = -3, tau")
            .replace("# modes", "modes"),
    );
    folder.succeeds("study plain.toml --out report");
    assert_eq!(header("curve"), "test,n,expected,mean,sd,replicates");
    assert!(!folder.path("report/figures/rates-panel-2.svg").exists());
    let results: Value = serde_json::from_str(&folder.text("report/results.json")).unwrap();
    let curves = &results["outcome"]["curves"];
    assert!(curves[0]["theory"]["claim"] == "sharp" && curves[0]["no_rate"].is_null());
    assert!(curves[1]["theory"].is_null() && curves[1]["no_rate"].as_str().unwrap().contains("(A4)"));
}

#[test]
fn latex_keeps_text_as_text() {
    let table = Table::new(
        &["α′ of A⁻¹", "x"],
        [row!["[a] & b_c 5% \\input{x} --<", -2.5e-12], row!["*", None::<f64>]],
    );
    let lines = [
        r"\begin{tabular}{lr}",
        r"\hline",
        r"$\alpha$${}'$ of A${}^{-1}$ & x \\",
        r"\hline",
        r"{}[a] \& b\_c 5\% \textbackslash{}input\{x\} -{}-${<}$ & ${-}$2.5${\times}$10${}^{-12}$ \\",
        r"{}* & -- \\",
        r"\hline",
        r"\end{tabular}",
    ];
    assert_eq!(Vec::from_iter(table.latex().lines()), lines);
}
