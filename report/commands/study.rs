//! `oplearn study`.

use crate::Result;
use crate::files::StudyFile;
use crate::report::jobs::study;
use crate::report::{arguments, page, terminal};

pub fn run(arguments: &arguments::Study) -> Result<()> {
    let file = StudyFile::read(&arguments.study)?;
    file.notes.iter().try_for_each(terminal::say)?;
    page::check(&arguments.out, &file.sources)?;
    let swept = terminal::with_progress("sampling", |progress| study::run(&file, arguments.seed, progress))?;
    let page = study::pages(&swept).write(&arguments.out, &file.sources)?;
    terminal::warn(&study::warnings(&swept));
    terminal::say(format!("{}Report: {}", study::summary(&swept), page.display()))
}
