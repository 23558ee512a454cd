//! The `oplearn` command: it reads files, calls the library, and writes reports.

mod arguments;
mod commands;
mod memory;
mod page;
mod terminal;

use arguments::{Arguments, Command};
use clap::Parser;
use oplearn::files::Question;
use oplearn::{Error, Result};
use std::process::ExitCode;

fn main() -> ExitCode {
    let message = match run() {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Error::Questions(questions)) => {
            Question::list(&questions, |answer| Some(arguments::spelt(answer)))
        }
        Err(error) => error.to_string(),
    };
    terminal::note(format!("error: {message}"));
    ExitCode::FAILURE
}

fn run() -> Result<()> {
    let command = match Arguments::try_parse() {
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
