//! The report of a fit to pairs.

use crate::fit::{Assessment, Candidate, Fit, Forecast, Model, Settings};
use crate::report::page::Report;
use crate::view::{Cell, Figure, Table, number};
use rayon::prelude::*;
use serde_json::{Value, json};

/// The kernels of this many inputs that are functions are shown, and of this many covariates: those that matter most.
const SHOWN: [usize; 2] = [4, 12];

/// Plain ridge's held-out error, in words.
pub fn ridge_error(assessment: &Assessment) -> String {
    let score = assessment.score(Candidate::RIDGE).filter(|score| score.failure.is_none());
    score.map_or("no result".into(), |score| number(score.error, 3))
}

/// What a report needs to know of how the pairs were fitted.
pub struct Origin {
    pub settings: Settings,
    /// What the inputs and the outputs are called.
    pub files: [String; 2],
    /// Each pair's label, if they have any.
    pub titles: Option<Vec<String>>,
}

pub fn report(fits: &[Fit], Origin { settings, files, titles }: &Origin, notes: &[String]) -> Report {
    let mut report = Report::default();
    report.fact("files", files);
    report.fact("notes", notes);
    report.fact("settings", settings);
    let is_fixed = [
        settings.structure.is_some(),
        settings.basis.is_some(),
        settings.prior.is_some(),
        settings.noise_std.is_some(),
    ];
    report.fact("is_fixed", is_fixed.contains(&true));
    report.fact("level", Assessment::LEVEL);

    let of_fit = |(at, fit): (usize, &Fit)| {
        let prefix = if fits.len() > 1 { format!("output-{}-", at + 1) } else { String::new() };
        output(&mut report, fit, &prefix, titles.as_deref())
    };
    let (bytes, outputs) = rayon::join(
        || Model::all_to_npz(fits.iter().map(|fit| &fit.model)),
        || Vec::from_iter(fits.iter().enumerate().map(of_fit)),
    );
    report.attach("model.npz", bytes);
    report.outputs(outputs);
    report
}

/// The facts of one output. Its figures and tables go into the `report`, with a `prefix` to their names.
fn output(report: &mut Report, fit: &Fit, prefix: &str, titles: Option<&[String]>) -> Value {
    let (Fit { model, assessment }, named) = (fit, |name: &str| format!("{prefix}{name}"));
    let (outlook, kernels) = rayon::join(|| model.outlook(), || kernels(fit));
    let kernels = kernels.into_iter().map(|(name, facts, figure)| {
        report.figure(&named(&name), figure);
        json!({ "figure": named(&name), "of": facts })
    });
    let kernels = Vec::from_iter(kernels);
    for (name, table) in [("candidates", fit.table()), ("inputs", fit.inputs_table())] {
        if !table.rows.is_empty() {
            report.table(&named(name), &table);
            report.data(&named(name), table);
        }
    }
    let gains = model.gains();
    if let (Some((_, gains)), Some(figure)) = (&gains, model.gains_figure()) {
        let axes = model.output_shape().len();
        let frequencies = if axes == 1 {
            &["frequency"][..]
        } else {
            &["frequency_1", "frequency_2", "frequency_3"][..axes]
        };
        let rows = gains.iter().map(|gain| {
            gain.frequency[..axes]
                .iter()
                .chain(&[gain.real, gain.imaginary, gain.sd])
                .map(|&value| Cell::from(value))
                .collect()
        });
        report.data(&named("gains"), Table::new(&[frequencies, &["real", "imaginary", "sd"]].concat(), rows));
        report.figure(&named("gains"), figure);
    }
    report.figure(&named("held-out"), fit.held_out_figure(titles));
    let spectrum = model.inputs().first().filter(|input| !input.is_covariate()).map(|input| &input.name);
    if spectrum.is_some() {
        report.figure(&named("excitation"), fit.excitation_figure());
    }
    report.figure(&named("outlook"), Forecast::figure(&outlook));
    report.data(&named("outlook"), Forecast::table(&outlook));
    let finishers = || assessment.scores.iter().filter(|score| score.held_out == assessment.held_out);
    let (unexcited, best) = (assessment.unexcited(), finishers().min_by(|a, b| a.error.total_cmp(&b.error)));
    json!({
        "output": model.output().name,
        "inputs": Vec::from_iter(model.inputs().iter().map(|input| &input.name)),
        "is_field": model.output().is_field(),
        "is_solid": model.inputs().iter().chain([model.output()]).any(|own| own.grid.dimension() == 3),
        "prefix": prefix,
        "assessment": assessment,
        "ridge": ridge_error(assessment),
        "best": best.map(|best| best.candidate.to_string()),
        "is_raced": assessment.scores.iter().any(|score| assessment.has_dropped(score)),
        "noise": { "std": model.noise_std().pow2().mean().map(f64::sqrt), "floor": outlook[0].noise_floor },
        "input_noise": model.input_noise(),
        "input_points": model.inputs().iter().map(|input| input.points()).sum::<usize>(),
        "unexcited": {
            "input": spectrum,
            "count": unexcited.len(),
            "of": assessment.input_spectrum.len(),
            "list": ranges(&unexcited),
            "share": Assessment::UNEXCITED,
        },
        "kernels": kernels,
        "diagonal": gains.map(|(candidate, _)| json!({ "name": candidate.to_string(), "basis": candidate.basis })),
        "now": outlook[0],
        "doubled": outlook[1],
    })
}

/// A figure for each input that is a function, and one for the covariates: its name, what it shows, and itself.
fn kernels(Fit { model, assessment }: &Fit) -> Vec<(String, &'static str, Figure)> {
    let [functions, covariates] = [false, true].map(|kind| {
        let mut own =
            Vec::from_iter((0..model.inputs().len()).filter(|&at| model.inputs()[at].is_covariate() == kind));
        own.sort_by(|&a, &b| assessment.errors_without[b].total_cmp(&assessment.errors_without[a]));
        own.truncate(SHOWN[usize::from(kind)]);
        own.sort_unstable();
        own.into_par_iter().map(|at| (at, model.kernel_panels(at))).collect::<Vec<_>>()
    });
    let kind = |input: usize| match model.output_shape() {
        [1] => "weights",
        _ if model.output().is_field() || model.inputs()[input].is_field() => "fields",
        _ => "curves",
    };
    let covariates = Vec::from_iter(covariates.into_iter().flat_map(|(_, panels)| panels));
    let name = |at: usize| if at == 0 { "operator".into() } else { format!("operator-{}", at + 1) };
    let functions = functions
        .into_iter()
        .enumerate()
        .map(|(at, (input, panels))| (name(at), kind(input), Figure::new(panels)));
    functions
        .chain((!covariates.is_empty()).then(|| ("covariates".into(), "covariates", Figure::new(covariates))))
        .collect()
}

/// Whole numbers as a short list of ranges, such as "0, 5 to 9".
fn ranges(values: &[f64]) -> String {
    let runs: Vec<&[f64]> = values.chunk_by(|a, b| b - a == 1.0).collect();
    let shown = runs.iter().take(8).map(|run| {
        if run.len() == 1 { run[0].to_string() } else { format!("{} to {}", run[0], run[run.len() - 1]) }
    });
    shown.chain((runs.len() > 8).then(|| "and more".into())).collect::<Vec<_>>().join(", ")
}
