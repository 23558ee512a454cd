//! `oplearn predict`.

use super::models;
use crate::Result;
use crate::files::{self, Block, Decimal, Models, Source, Sources, Staged};
use crate::fit::{At, Layout, Model, SeriesModel};
use crate::report::jobs::Chosen;
use crate::report::jobs::predict::{Arrays, Request};
use crate::report::{arguments, terminal};
use ndarray::ArrayViewD;
use std::path::{Path, PathBuf};

pub fn run(arguments: &arguments::Predict) -> Result<()> {
    let sources = arguments.sources()?;
    let others = [&arguments.model].into_iter().chain(&arguments.at).map(Source::from);
    let others = others.chain(arguments.rows.groups.clone()).filter_map(|source| source.file());
    models::check_targets(
        arguments.targets().map(|(_, path)| path),
        &[sources.files(), others.collect()].concat(),
    )?;
    if arguments.targets().count() == 1 && (arguments.band.is_some() || arguments.whole_curve) {
        terminal::warn(&["no band is written without --lower FILE or --upper FILE".into()]);
    }

    let models = Models::load(&arguments.model)?;
    let at = arguments.at.as_deref().map(|at| place(at, sources.options[0].decimal)).transpose()?;
    let request = Request { spread: arguments.spread(), at, inverse: arguments.inverse };
    match Chosen::among(&models, arguments.output.as_deref())? {
        Chosen::Pairs(models) => of_pairs(arguments, &request, models, sources),
        Chosen::Series(models) => of_series(arguments, &request, models, sources),
    }
}

fn of_pairs(
    arguments: &arguments::Predict,
    request: &Request,
    models: &[Model],
    sources: Sources,
) -> Result<()> {
    arguments.rows.refuse_for_pairs(false)?;
    let axis = sources.options[1].channel_axis.unwrap_or(1);
    let data = request.read(models, sources)?;
    data.notes.iter().try_for_each(terminal::say)?;
    let paths = Vec::from_iter(arguments.targets().map(|(_, path)| path.clone()));
    let may_split = paths.iter().all(|path| files::takes_blocks(path, models.len(), axis));
    let mut staged = Staged::new(&paths);
    let mut write = |block: Block, arrays: Arrays| {
        let encode = |path: &Path, channels: &Named| block.encode(path, channels, &data.rows.labels, axis);
        staged.append(&encoded(arguments, Chosen::Pairs(models), &arrays, encode)?)
    };
    let doubts = terminal::with_progress("predicting", |_| {
        request.in_blocks(models, &data.inputs, may_split, &mut write)
    })?;
    terminal::warn(&doubts.warnings(|row| data.rows.title(row).unwrap_or(format!("row {}", row + 1))));
    if request.at.is_none() && !request.inverse {
        name_columns(models)?;
    }
    staged.finish()?;
    models::announce(&paths)
}

fn of_series(
    arguments: &arguments::Predict,
    request: &Request,
    models: &[SeriesModel],
    sources: Sources,
) -> Result<()> {
    let data = request.read_series(models, &arguments.rows.sources(sources)?)?;
    data.notes.iter().try_for_each(terminal::say)?;
    let predicted = terminal::with_progress("simulating", |_| request.simulate(models, &data.recording))?;
    let encode = |path: &Path, signals: &Named| data.timeline.encode(path, signals);
    let bytes = encoded(arguments, Chosen::Series(models), &predicted.arrays, encode)?;
    models::write(&Vec::from_iter(arguments.targets().map(|(_, path)| path.clone()).zip(bytes)))
}

/// Each output's name and values.
type Named<'a> = [(&'a str, ArrayViewD<'a, f64>)];

/// The bytes of the mean, and of each edge that has a file.
fn encoded(
    arguments: &arguments::Predict,
    models: Chosen,
    arrays: &Arrays,
    encode: impl Fn(&Path, &Named) -> Result<Vec<u8>>,
) -> Result<Vec<Vec<u8>>> {
    let file = |(kind, path): (usize, &PathBuf)| {
        let named = models.outputs().into_iter().zip(arrays.iter().map(|own| own[kind].view()));
        encode(path, &Vec::from_iter(named))
    };
    arguments.targets().map(file).collect()
}

/// What --at names: a file of coordinates, or else a shape such as 64x64, or a list such as 0.5,2.
fn place(at: &Path, decimal: Option<Decimal>) -> Result<At> {
    let text = at.to_str().filter(|_| !at.exists()).unwrap_or_default();
    let shape = text.split(['x', '×']).map(str::parse).collect::<Result<_, _>>().map(At::Shape);
    let points = text.split(',').map(str::parse).collect::<Result<_, _>>().map(At::Points);
    shape.or(points).or_else(|_| files::read_points(at, decimal).map(At::from))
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
