//! `oplearn predict`.

use super::models;
use crate::{arguments, terminal};
use oplearn::files::{self, Data, Decimal, Models, Points};
use oplearn::fit::{At, Channel, Layout, Model};
use oplearn::ndarray::{ArrayD, Axis};
use oplearn::{Error, Result};
use std::collections::BTreeSet;
use std::path::Path;

pub fn run(arguments: &arguments::Predict) -> Result<()> {
    let mut sources = arguments.sources()?;
    let others = [&arguments.model]
        .into_iter()
        .chain(&arguments.at)
        .chain(&arguments.rows.groups)
        .map(|path| files::array_path(path).0.into());
    models::check_targets(
        arguments.targets().map(|(_, path)| path),
        &[sources.files(), others.collect()].concat(),
    )?;
    if arguments.band().is_none() && (arguments.band.is_some() || arguments.whole_curve) {
        terminal::warn(&["no band is written without --lower FILE or --upper FILE".into()]);
    }

    let models = match models::load(&arguments.model, arguments.output.as_deref())? {
        Models::Pairs(models) => models,
        Models::Series(models) => return super::series::predict(arguments, &models),
    };
    arguments.rows.refuse_for_pairs(false)?;
    let axis = sources.options[1].channel_axis.unwrap_or(1);
    if arguments.inverse {
        if models.len() > 1 {
            return Err(Error::setting("--inverse", "name the output to start from with --output"));
        }
        (sources.options[1], sources.long[1]) = (sources.options[0], sources.long.contains(&true));
        std::mem::swap(&mut sources.inputs, &mut sources.outputs);
    }
    let (data, at) = (
        sources.read_for(&models)?,
        arguments.at.as_deref().map(|at| place(at, sources.options[0].decimal)).transpose()?,
    );
    data.notes.iter().try_for_each(terminal::say)?;
    let (mut given, count) = (if arguments.inverse { data.outputs } else { data.inputs }, data.rows.count());
    let (known, empty): (Vec<usize>, Vec<usize>) =
        (0..count).partition(|&row| given.iter().any(|own| !own.is_empty(row)));
    if known.is_empty() {
        return Err(Error::file(&data.rows.path, "it holds only gaps"));
    } else if !empty.is_empty() {
        given =
            given.iter().map(|own| own.select(&Vec::from_iter(known.iter().copied().map(Some)))).collect();
    }
    let (mut results, unfamiliar): (Vec<_>, Vec<_>) = terminal::with_progress("predicting", |_| {
        models.iter().map(|model| predict(arguments, model, &given, at.as_ref())).collect::<Result<_>>()
    })?;
    if !empty.is_empty() {
        warn("have no values, so their rows are written as NaN", &empty, &data.rows);
        results.iter_mut().flatten().for_each(|result| *result = spread(result, &known, count));
    }
    let rows =
        Vec::from_iter(BTreeSet::from_iter(unfamiliar.into_iter().flatten().map(|at: usize| known[at])));
    warn(
        "lie where the training inputs never went, so their predictions are extrapolations",
        &rows,
        &data.rows,
    );

    if at.is_none() && !arguments.inverse {
        name_columns(&models)?;
    }
    let encode = |(kind, path): (usize, &std::path::PathBuf)| {
        let channels =
            models.iter().zip(&results).map(|(model, own)| (&*model.output().name, own[kind].view()));
        Ok((path.clone(), files::encode_channels(path, &Vec::from_iter(channels), &data.rows.labels, axis)?))
    };
    models::write(&arguments.targets().map(encode).collect::<Result<Vec<_>>>()?)
}

/// What --at names: a file of coordinates, or else a shape such as 64x64, or a list such as 0.5,2.
fn place(at: &Path, decimal: Option<Decimal>) -> Result<At> {
    let text = at.to_str().filter(|_| !at.exists()).unwrap_or_default();
    let shape = text.split(['x', '×']).map(str::parse).collect::<Result<_, _>>().map(At::Shape);
    let points = text.split(',').map(str::parse).collect::<Result<_, _>>().map(At::Points);
    shape.or(points).or_else(|_| match files::read_points(at, decimal)? {
        Points::Line(points, _) => Ok(At::Points(points)),
        Points::Nodes(nodes) => Ok(At::Nodes(nodes)),
    })
}

/// Says what the columns of the predictions are, where no training file shows it.
fn name_columns(models: &[Model]) -> Result<()> {
    let describe = |own: &Layout| match own.coordinates() {
        Some([first, .., last]) => format!(
            "{} at {} points from {} to {}",
            own.name,
            own.points(),
            own.spell(*first),
            own.spell(*last)
        ),
        _ => format!("{} at {} points", own.name, own.points()),
    };
    if models.len() > 1 || models[0].output().axis.is_some() {
        terminal::say(format!(
            "Predicted {}",
            Vec::from_iter(models.iter().map(|model| describe(model.output()))).join("; then ")
        ))?;
    }
    Ok(())
}

/// `count` functions, with these in their `rows` and NaN in the others.
fn spread(functions: &ArrayD<f64>, rows: &[usize], count: usize) -> ArrayD<f64> {
    let mut all = ArrayD::from_elem([&[count], &functions.shape()[1..]].concat(), f64::NAN);
    rows.iter()
        .zip(functions.outer_iter())
        .for_each(|(&row, function)| all.index_axis_mut(Axis(0), row).assign(&function));
    all
}

/// The values for --out, and for --lower and --upper if they are wanted; and the inputs that are unfamiliar.
fn predict(
    arguments: &arguments::Predict,
    model: &Model,
    given: &[Channel],
    at: Option<&At>,
) -> Result<(Vec<ArrayD<f64>>, Vec<usize>)> {
    if arguments.inverse {
        return Ok((vec![model.restore_channel(&given[0])?], Vec::new()));
    }
    let query = at.into_iter().try_fold(model.given(given)?, |query, at| query.at(at))?;
    let Some((band, extent)) = arguments.band() else {
        return Ok((vec![query.predict()?], query.unfamiliar()));
    };
    let interval = query.predict_with_band(band, extent, arguments.level)?;
    Ok((vec![interval.mean, interval.lower, interval.upper], query.unfamiliar()))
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
