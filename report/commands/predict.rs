//! `oplearn predict`.

use crate::arguments::{self, Side};
use crate::{page, terminal};
use oplearn::files::{self, Data};
use oplearn::fit::{Band, Extent, Model};
use oplearn::ndarray::ArrayD;
use oplearn::{Error, Result};
use std::path::PathBuf;

pub fn run(arguments: &arguments::Predict) -> Result<()> {
    let targets = [Some(&arguments.out), arguments.lower.as_ref(), arguments.upper.as_ref()];
    let sources = [arguments.model.clone(), files::array_path(&arguments.x).0.into()];
    let absolute = |path: &PathBuf| std::path::absolute(path).unwrap_or(path.clone());
    for (index, target) in targets.iter().flatten().enumerate() {
        page::refuse_inputs(target, &sources)?;
        if target.extension().is_some_and(|extension| extension == "npz") && Model::load(target).is_ok() {
            return Err(Error::file(
                target,
                "this is a model, and would be overwritten; write somewhere else",
            ));
        }
        if targets.iter().flatten().take(index).any(|earlier| absolute(earlier) == absolute(target)) {
            return Err(Error::file(target, "--out, --lower and --upper must be different files"));
        }
    }
    let has_edges = arguments.lower.is_some() || arguments.upper.is_some();
    if !has_edges && (arguments.band.is_some() || arguments.whole_curve) {
        terminal::warn(&["no band is written without --lower FILE or --upper FILE".into()]);
    }

    let model = Model::load(&arguments.model)?;
    let data = read(arguments, &model)?;
    terminal::say(format!("{}: {data}", data.path.display()));
    let results =
        terminal::with_progress("predicting", |_| predict(arguments, &model, &data.values, has_edges))
            .map_err(|error| match error {
                Error::Shape { .. } if data.values.ndim() == 2 => Error::file(
                    &data.path,
                    format!("{error}. If the functions are in columns, add --columns"),
                ),
                _ => error,
            })?;
    if !arguments.inverse {
        terminal::warn(&Vec::from_iter(unfamiliar(&model, &data)?));
    }
    let labels = data.labels.as_deref().filter(|labels| labels.len() == results[0].shape()[0]);
    let encoded = targets
        .iter()
        .zip(&results)
        .filter_map(|(target, values)| Some((target.as_ref()?.to_path_buf(), values)));
    let encoded = encoded
        .map(|(path, values)| files::encode(&path, values, labels).map(|bytes| (path, bytes)))
        .collect::<Result<Vec<_>>>()?;
    files::write_together(&encoded)?;
    encoded.iter().for_each(|(path, _)| terminal::say(format!("Wrote {}", path.display())));
    Ok(())
}

/// Reads the functions. The model knows their grid, which settles a header that few rows would leave in doubt.
fn read(arguments: &arguments::Predict, model: &Model) -> Result<Data> {
    let options = arguments.layout.options(Side::X);
    let grid = if arguments.inverse { &model.output_grid } else { &model.input_grid };
    if options.header.is_none()
        && grid.is_some()
        && let Ok(data) = (files::Options { header: Some(true), ..options }).read(&arguments.x)
        && (data.grid == *grid)
    {
        return Ok(data);
    }
    let data = options.read(&arguments.x)?;
    if grid.as_ref().zip(data.grid.as_ref()).is_some_and(|(known, found)| known != found) {
        terminal::warn(
            &["the grid in this file's header is not the one that the model was fitted on".into()],
        );
    }
    Ok(data)
}

/// The values for --out, and for --lower and --upper if they are wanted.
fn predict(
    arguments: &arguments::Predict,
    model: &Model,
    functions: &ArrayD<f64>,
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

fn unfamiliar(model: &Model, data: &Data) -> Result<Option<String>> {
    let rows = model.unfamiliar(&data.values)?;
    let name = |&row: &usize| {
        data.labels
            .as_ref()
            .and_then(|labels| labels.get(row))
            .map_or(format!("row {}", row + 1), String::clone)
    };
    let names: Vec<String> =
        rows.iter().take(10).map(name).chain((rows.len() > 10).then(|| "and more".into())).collect();
    Ok((!rows.is_empty()).then(|| {
        format!(
            "{} of the inputs lie where the training inputs never went, so their predictions are \
             extrapolations: {}",
            rows.len(),
            names.join(", ")
        )
    }))
}
