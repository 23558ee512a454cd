//! `oplearn kernel`.

use super::models;
use crate::{arguments, terminal};
use oplearn::Result;
use oplearn::files::{Kernels, Models};
use oplearn::fit::Model;

pub fn run(arguments: &arguments::Kernel) -> Result<()> {
    let targets = [Some(&arguments.out), arguments.sd.as_ref(), arguments.intercept.as_ref()];
    models::check_targets(targets.into_iter().flatten(), std::slice::from_ref(&arguments.model))?;
    let models = models::load(&arguments.model, arguments.output.as_deref())?;
    let kernels = terminal::with_progress("working", |_| match &models {
        Models::Pairs(models) => of_pairs(models, arguments.input.as_deref()),
        Models::Series(models) => super::series::kernels(models, arguments.input.as_deref()),
    })?;
    terminal::say(&kernels)?;
    let encoders = [Kernels::encode, Kernels::encode_sd, Kernels::encode_intercept];
    let files = targets.into_iter().zip(encoders).filter_map(|(path, encode)| Some((path?, encode)));
    models::write(
        &files
            .map(|(path, encode)| Ok((path.clone(), encode(&kernels, path)?)))
            .collect::<Result<Vec<_>>>()?,
    )
}

fn of_pairs(models: &[Model], input: Option<&str>) -> Result<Kernels> {
    let all = || models[0].inputs().iter().map(|input| &*input.name).collect();
    let inputs: Vec<&str> = input.map_or_else(all, |name| vec![name]);
    let of_output = |model: &Model| {
        Ok((inputs.iter().map(|name| model.kernel_of(name)).collect::<Result<_>>()?, model.intercept()))
    };
    models.iter().map(of_output).collect::<Result<_>>().map(Kernels)
}
