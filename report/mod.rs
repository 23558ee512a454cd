//! The command line and its reports. They are a module of the library so that the Python package can have them too.
//!
//! A command turns its arguments into one of the [`jobs`], and the result into text and files.

mod arguments;
mod commands;
pub mod jobs;
mod memory;
pub mod page;
mod terminal;

pub use memory::Allocator;

use crate::files::Question;
use crate::{Error, Result};
use arguments::{Arguments, Command};
use clap::Parser;
use std::ffi::OsString;

/// Runs a command line, whose first word is the program, and returns its exit code.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    let message = match run(words) {
        Ok(()) => return 0,
        Err(Error::Questions(questions)) => {
            Question::list(&questions, |answer| Some(arguments::spelt(answer)))
        }
        Err(error) => error.to_string(),
    };
    terminal::note(format!("error: {message}"));
    1
}

fn run(words: impl IntoIterator<Item = OsString>) -> Result<()> {
    let command = match Arguments::try_parse_from(words) {
        Ok(arguments) => arguments.command,
        Err(mistake) if mistake.use_stderr() => mistake.exit(),
        Err(help) => return terminal::printed(help.print()),
    };
    match command {
        Command::Paper(arguments) => commands::paper::run(&arguments),
        Command::Study(arguments) => commands::study::run(&arguments),
        Command::Plan(arguments) => commands::plan::run(&arguments),
        Command::Fit(arguments) => commands::fit::run(&arguments),
        Command::Predict(arguments) => commands::predict::run(&arguments),
        Command::Score(arguments) => commands::score::run(&arguments),
        Command::Kernel(arguments) => commands::kernel::run(&arguments),
        Command::Example(arguments) => commands::example::run(&arguments),
    }
}
