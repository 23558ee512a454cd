//! `oplearn plan`.

use crate::files::{Models, StudyFile};
use crate::report::jobs::{Chosen, plan::Planned};
use crate::report::{arguments, terminal};
use crate::{Error, Result};

pub fn run(arguments: &arguments::Plan) -> Result<()> {
    let planned = if arguments.source.extension().is_some_and(|own| own.eq_ignore_ascii_case("npz")) {
        let models = Models::load(&arguments.source)?;
        let model = Chosen::among(&models, arguments.output.as_deref())?;
        Planned::of_model(model, arguments.error, arguments.noise_free)?
    } else {
        let file = StudyFile::read(&arguments.source)?;
        file.notes.iter().for_each(terminal::note);
        let error = arguments
            .error
            .ok_or_else(|| Error::setting("--error", "a study needs a target, such as --error 0.001"))?;
        terminal::with_progress("planning", |_| Planned::of_study(&file, error))?
    };
    terminal::warn(&planned.warnings);
    terminal::say(if arguments.json { format!("{:#}", planned.json) } else { planned.text })
}
