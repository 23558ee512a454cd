//! Properties that hold for all inputs, tried on seeded random ones.

use crate::common::*;
use oplearn::fit::{Band, Extent};
use oplearn::model::Formula;
use oplearn::ndarray::{Array2, s};
use oplearn::study::Point;
use oplearn::{Error, Study, diagonal, files, matrix, normals, stream};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::HashSet;

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// A formula with its value at j = 2, fully bracketed.
fn formulas() -> impl Strategy<Value = (String, f64)> {
    let leaves =
        prop_oneof![Just(("j".into(), 2.0)), (0.1..9.0f64).prop_map(|value| (value.to_string(), value))];
    leaves.prop_recursive(4, 20, 2, |inner| {
        (inner.clone(), inner, 0..5usize).prop_map(|((a, x), (b, y), sign)| match sign {
            4 => (format!("(-sin({a}))"), -x.sin()),
            _ => (format!("({a} {} {b})", ["+", "-", "*", "/"][sign]), [x + y, x - y, x * y, x / y][sign]),
        })
    })
}

const SEQUENCES: [&str; 12] =
    ["1", "1/j", "j^-4", "j^2", "exp(-j)", "0", "exp(j)", "1e300", "1e-300", "sin(j)", "abs(j-3)", "1/(j-2)"];
/// The first of them are positive, and neither huge nor tiny over a few modes.
const TAME: usize = 5;
/// What a study may be refused for, if not for one of its settings.
const CAUSES: [&str; 3] = ["overflow", "signal-to-noise", "double precision"];

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn the_estimators_ignore_scale_and_order_and_only_gain_from_data(
        seed: u64,
        n in 2..12usize,
        modes in 1..7usize,
        power in -12..12i32
    ) {
        let (rng, scale) = (&mut stream(seed), 10f64.powi(power));
        let (x, y, prior) =
            (normals((n, modes), rng), normals((n, modes), rng), normals((modes, modes), rng).pow2());
        let (first, rest, reversed) = (s![..n / 2, ..], s![n / 2.., ..], s![..;-1, ..]);
        macro_rules! check {
            ($kind:ident, $prior:expr, $variance:ident) => {{
                let statistics =
                    |rows| $kind::Statistics::from_pairs(&x.slice(rows), &y.slice(rows)).unwrap();
                let posterior =
                    |statistics: &$kind::Statistics| $kind::Posterior::new(statistics, &$prior, 0.5).unwrap();
                let (pooled, mut merged) = (posterior(&statistics(s![.., ..])), statistics(first));
                let fewer = posterior(&merged);
                merged.merge(&statistics(rest)).unwrap();
                prop_assert_eq!(merged.count(), n as u64);
                let scaled = $kind::Posterior::new(
                    &$kind::Statistics::from_pairs(&(&x * scale), &(&y * scale)).unwrap(),
                    &$prior,
                    0.5 * scale,
                )
                .unwrap();
                for other in [posterior(&merged), posterior(&statistics(reversed)), scaled] {
                    prop_assert!(
                        distance(other.mean(), pooled.mean()) < 1e-8
                            && distance(&other.$variance(), &pooled.$variance()) < 1e-8
                    );
                }
                prop_assert!(
                    pooled
                        .$variance()
                        .iter()
                        .zip(fewer.$variance().iter())
                        .all(|(more, fewer)| *more <= fewer * (1.0 + 1e-12))
                );
                (pooled, posterior(&merged))
            }};
        }
        check!(diagonal, prior.row(0), variance);
        let (pooled, merged) = check!(matrix, prior, variances);
        assert_close(merged.ln_marginal_likelihood(), pooled.ln_marginal_likelihood(), 1e-9);
    }

    #[test]
    fn a_formula_has_its_value((text, value) in formulas()) {
        let found = Formula::parse(&text, &["j"]).unwrap().evaluate(&[2.0], 0.0)[0];
        prop_assert!(found == value || found.is_nan() && value.is_nan());
    }

    #[test]
    fn any_text_is_a_formula_or_an_error(text in "[-+*/^() .ej0-9π]{0,12}|\\PC{0,8}") {
        match Formula::parse(&text, &["j"]) {
            Ok(formula) => prop_assert_eq!(formula.evaluate(&[1.0, 2.0], 0.0).len(), 2),
            Err(error) => prop_assert!(error.to_string().contains("expected")),
        }
    }

    #[test]
    fn a_study_gives_finite_errors_or_a_message(
        choice in prop::array::uniform4(prop_oneof![3 => 0..TAME, 1 => 0..SEQUENCES.len()]),
        noise in prop_oneof![-4..=4i32, -150..150i32],
        modes in prop::option::of(1..9usize),
        is_matrix: bool
    ) {
        let [operator, prior, inputs, test] = choice.map(|index| SEQUENCES[index]);
        let mut study = Study::new(operator, prior, inputs, 10f64.powi(noise))
            .test("t", test)
            .sample_sizes([1, 50])
            .replicates(3);
        study.modes = modes;
        if is_matrix {
            study = study
                .operator(oplearn::Operator::Entries(format!("{operator}/k").into()))
                .modes(modes.unwrap_or(3));
        }
        // Tame sequences with a tame noise must run. Any other study may be refused, but only with its cause.
        let is_tame = choice.iter().all(|&index| index < TAME) && noise.abs() <= 4 && modes.is_some();
        let is_explained = |error: &Error| {
            !is_tame && (matches!(error, Error::Setting { .. }) || CAUSES.iter().any(|cause| error.to_string().contains(cause)))
        };
        match study.run() {
            Ok(outcome) => {
                let is_sound = |p: &Point| p.expected.unwrap() >= 0.0 && p.sampled.unwrap().mean.is_finite();
                prop_assert!(outcome.curves[0].points.iter().all(is_sound));
                prop_assert!(!outcome.figure().svg().contains("NaN") && !outcome.table().to_string().contains("NaN"));
            }
            Err(error) => prop_assert!(is_explained(&error), "{error}"),
        }
        match study.plan(0.01) {
            Ok(plan) => prop_assert!(!plan.answer.to_string().contains("NaN")),
            Err(error) => prop_assert!(is_explained(&error), "{error}"),
        }
    }

    #[test]
    fn written_numbers_read_back_exactly(
        seed: u64,
        rows in 1..9usize,
        columns in 1..9usize,
        power in -300..300i32,
        name in "a\\.(csv|tsv|npy|npz)"
    ) {
        let (folder, values) =
            (Folder::new(), normals((rows, columns), &mut stream(seed)) * 10f64.powi(power));
        files::write(folder.path(&name), &values).unwrap();
        let none = Some(files::Margin::Lines(0));
        let plain = files::Options { header: none, labels: none, ..Default::default() };
        prop_assert_eq!(plain.read(folder.path(&name)).unwrap().values, values.into_dyn());
    }

    #[test]
    fn a_fit_gives_finite_results_or_a_message(
        seed: u64,
        n in 3..9usize,
        inputs in 1..7usize,
        outputs in 1..7usize,
        kind in 0..4usize
    ) {
        let rng = &mut stream(seed);
        let mut draw = |points| -> Array2<f64> {
            normals((n, points), rng)
                .mapv(|v| [v, v.round(), if v > 1.0 { f64::NAN } else { v }, (12.0 * v).exp()][kind])
        };
        let (x, y) = (draw(inputs), draw(outputs));
        // Only data with nothing to learn from may be refused.
        let has_values = |row: &usize| [&x, &y].iter().all(|side| side.row(*row).iter().any(|value| !value.is_nan()));
        let rows: Vec<usize> = (0..n).filter(has_values).collect();
        let varies = |side: &Array2<f64>| {
            let differ = |(a, b): (&usize, &usize)| (&side.row(*a) - &side.row(*b)).iter().any(|step| step.abs() > 0.0);
            rows.iter().any(|a| rows.iter().any(|b| differ((a, b))))
        };
        let distinct: HashSet<String> = rows.iter().map(|&row| format!("{}{}", &x.row(row) + 0.0, &y.row(row) + 0.0)).collect();
        let fit = match oplearn::fit(&x, &y) {
            Ok(fit) => fit,
            Err(error) => {
                prop_assert!(distinct.len() < 3 || !varies(&x) || !varies(&y), "{error}");
                return Ok(());
            }
        };
        let band = fit
            .model
            .predict_with_band(&Array2::ones((2, inputs)), Band::Observation, Extent::WholeCurve, 0.95)
            .unwrap();
        prop_assert!(band.lower.iter().zip(&band.upper).all(|(lower, upper)| lower <= upper));
        prop_assert!(
            fit.assessment.error.is_finite() && fit.model.outlook().iter().all(|point| point.error.is_finite())
        );
        let figure = fit.model.figure().beside(fit.held_out_figure(None)).beside(fit.excitation_figure());
        prop_assert!(!figure.svg().contains(">NaN"));
        prop_assert!(oplearn::fit::Model::load(Folder::new().write("m.npz", fit.model.to_npz())) == Ok(fit.model));
    }
}

proptest! {
    #![proptest_config(config(5000))]

    #[test]
    fn any_text_is_data_or_an_error(
        text in "([-0-9.]{0,3}|NA|a|\"|#|é)([,; \t\n\n]([-0-9.]{0,3}|NA|a|\"|#|é)){0,14}",
        columns: bool
    ) {
        let options = files::Options { columns: Some(columns), ..Default::default() };
        match options.read(Folder::new().write("data.csv", text)) {
            Ok(data) => prop_assert!(
                !data.values.is_empty()
                    && data.labels.iter().all(|labels| labels.len() == data.count())
                    && !data.to_string().is_empty()
            ),
            Err(error) => prop_assert!(error.to_string().contains("data.csv")),
        }
    }

    #[test]
    fn a_damaged_array_is_data_or_an_error(
        kind in 0..7usize,
        changes in prop::collection::vec((0..40_000usize,
        any::<u8>()), 1..4)
    ) {
        let (name, array) = [
            ("plain.mat", ":double"),
            ("mixed.mat", ":run.force"),
            ("arrays.npz", ":long"),
            ("a.npy", ""),
            ("sets.h5", ":train/x"),
            ("packed.nc", ""),
            ("book.xlsx", ":train"),
        ][kind];
        let fresh = || files::encode(name.as_ref(), &Array2::ones((2, 2)), &[]).unwrap();
        let mut bytes = std::fs::read(project_file("tests/fixtures").join(name)).unwrap_or_else(|_| fresh());
        let length = bytes.len();
        changes.iter().for_each(|(at, byte)| bytes[at % length] = *byte);
        let folder = Folder::new();
        match files::read(format!("{}{array}", folder.write(name, bytes).display())) {
            Ok(data) => prop_assert!(!data.values.is_empty()),
            Err(error) => prop_assert!(error.to_string().contains(name)),
        }
    }
}
