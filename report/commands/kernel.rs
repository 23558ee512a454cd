//! `oplearn kernel`.

use super::models;
use crate::Result;
use crate::files::{Kernels, Models};
use crate::report::jobs::{Chosen, kernel::kernels};
use crate::report::{arguments, terminal};

pub fn run(arguments: &arguments::Kernel) -> Result<()> {
    let targets = [Some(&arguments.out), arguments.sd.as_ref(), arguments.intercept.as_ref()];
    models::check_targets(targets.into_iter().flatten(), std::slice::from_ref(&arguments.model))?;
    let models = Models::load(&arguments.model)?;
    let models = Chosen::among(&models, arguments.output.as_deref())?;
    let kernels = terminal::with_progress("working", |_| kernels(models, arguments.input.as_deref()))?;
    terminal::say(&kernels)?;
    let encoders = [Kernels::encode, Kernels::encode_sd, Kernels::encode_intercept];
    let files = targets.into_iter().zip(encoders).filter_map(|(path, encode)| Some((path?, encode)));
    models::write(
        &files
            .map(|(path, encode)| Ok((path.clone(), encode(&kernels, path)?)))
            .collect::<Result<Vec<_>>>()?,
    )
}
