//! The `oplearn` command: it reads files, calls the library, and writes reports.

mod arguments;
mod commands;
mod page;
mod terminal;

use arguments::{Arguments, Command};
use clap::Parser;
use std::process::ExitCode;

fn main() -> ExitCode {
    let result = match Arguments::parse().command {
        Command::Paper(arguments) => commands::paper::run(&arguments),
        Command::Study(arguments) => commands::study::run(&arguments),
        Command::Plan(arguments) => commands::plan::run(&arguments),
        Command::Fit(arguments) => commands::fit::run(&arguments),
        Command::Predict(arguments) => commands::predict::run(&arguments),
        Command::Example(arguments) => commands::example::run(&arguments),
    };
    result.map_or_else(
        |error| {
            terminal::note(format!("error: {error}"));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
