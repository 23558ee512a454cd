//! `oplearn predict`.

use crate::{arguments, page, terminal};
use oplearn::files::{self, Data};
use oplearn::fit::{Band, Extent, Model, Side};
use oplearn::ndarray::{ArrayD, ArrayRefD, Axis};
use oplearn::{Error, Result};

pub fn run(arguments: &arguments::Predict) -> Result<()> {
    let targets = [Some(&arguments.out), arguments.lower.as_ref(), arguments.upper.as_ref()];
    let sources = [arguments.model.clone(), files::array_path(&arguments.x).0.into()];
    for target in targets.iter().flatten() {
        page::refuse_inputs(target, &sources)?;
        if target.extension().is_some_and(|extension| extension == "npz") && Model::load(target).is_ok() {
            return Err(Error::file(
                target,
                "this is a model, and would be overwritten; write somewhere else",
            ));
        }
    }
    let has_edges = arguments.lower.is_some() || arguments.upper.is_some();
    if !has_edges && (arguments.band.is_some() || arguments.whole_curve) {
        terminal::warn(&["no band is written without --lower FILE or --upper FILE".into()]);
    }

    let model = Model::load(&arguments.model)?;
    let side = if arguments.inverse { Side::Outputs } else { Side::Inputs };
    let data = arguments.layout.options()[0].read_for(&arguments.x, &model, side)?;
    terminal::say(format!("{}: {data}", data.path.display()))?;
    let shape = if arguments.inverse { model.output_shape() } else { model.input_shape() };
    // A single function may come as a column, or without an axis that counts it.
    let points: usize = shape.iter().product();
    let count = data.values.len() / points;
    let functions = data.values.to_shape([&[count], shape].concat()).expect("the model's shape");
    let (known, empty): (Vec<usize>, Vec<usize>) =
        (0..count).partition(|&row| functions.index_axis(Axis(0), row).iter().any(|value| !value.is_nan()));
    if known.is_empty() {
        return Err(Error::file(&data.path, "it holds only gaps"));
    }
    let functions = if empty.is_empty() { functions } else { functions.select(Axis(0), &known).into() };
    let mut results =
        terminal::with_progress("predicting", |_| predict(arguments, &model, &functions, has_edges))?;
    if !empty.is_empty() {
        warn("have no values, so their rows are written as NaN", &empty, &data);
        results = results.iter().map(|result| spread(result, &known, count)).collect();
    }
    if !arguments.inverse {
        let rows = Vec::from_iter(model.unfamiliar(&functions)?.into_iter().map(|at| known[at]));
        warn(
            "lie where the training inputs never went, so their predictions are extrapolations",
            &rows,
            &data,
        );
    }
    let labels = if count == data.count() { &data.labels[..] } else { &[] };
    let encoded = targets
        .iter()
        .zip(&results)
        .filter_map(|(target, values)| Some((target.as_ref()?.to_path_buf(), values)));
    let encoded = encoded
        .map(|(path, values)| files::encode(&path, values, labels).map(|bytes| (path, bytes)))
        .collect::<Result<Vec<_>>>()?;
    files::write_together(&encoded)?;
    encoded.iter().try_for_each(|(path, _)| terminal::say(format!("Wrote {}", path.display())))
}

/// `count` functions, with these in their `rows` and NaN in the others.
fn spread(functions: &ArrayD<f64>, rows: &[usize], count: usize) -> ArrayD<f64> {
    let mut all = ArrayD::from_elem([&[count], &functions.shape()[1..]].concat(), f64::NAN);
    rows.iter()
        .zip(functions.outer_iter())
        .for_each(|(&row, function)| all.index_axis_mut(Axis(0), row).assign(&function));
    all
}

/// The values for --out, and for --lower and --upper if they are wanted.
fn predict(
    arguments: &arguments::Predict,
    model: &Model,
    functions: &ArrayRefD<f64>,
    has_edges: bool,
) -> Result<Vec<ArrayD<f64>>> {
    if arguments.inverse {
        return Ok(vec![model.restore(functions)?]);
    }
    if !has_edges {
        return Ok(vec![model.predict(functions)?]);
    }
    let extent = if arguments.whole_curve { Extent::WholeCurve } else { Extent::Pointwise };
    let interval = model.predict_with_band(
        functions,
        arguments.band.unwrap_or(Band::Observation),
        extent,
        arguments.level,
    )?;
    Ok(vec![interval.mean, interval.lower, interval.upper])
}

/// Says what some `rows` have in common, if there are any.
fn warn(finding: &str, rows: &[usize], data: &Data) {
    let name = |&row: &usize| data.title(row).unwrap_or(format!("row {}", row + 1));
    let names: Vec<String> =
        rows.iter().take(10).map(name).chain((rows.len() > 10).then(|| "and more".into())).collect();
    if !rows.is_empty() {
        terminal::warn(&[format!("{} of the functions {finding}: {}", rows.len(), names.join(", "))]);
    }
}
