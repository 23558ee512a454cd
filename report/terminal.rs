//! What the user sees while a command runs.

use crate::numerics::Progress;
use crate::{Error, Result};
use indicatif::{ProgressBar, ProgressStyle};
use std::fmt::Display;
use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

/// Text from a user's files must not be able to steer the terminal.
fn plain(text: impl Display) -> String {
    text.to_string().trim_end().replace(|c: char| c.is_control() && c != '\n', " ")
}

/// Prints a result. A closed pipe is not an error.
pub fn say(text: impl Display) -> Result<()> {
    printed(writeln!(std::io::stdout(), "{}", plain(text)))
}

pub fn printed(outcome: std::io::Result<()>) -> Result<()> {
    match outcome.and_then(|()| std::io::stdout().flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::file("standard output".as_ref(), format!("cannot be written: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints to standard error.
pub fn note(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{}", plain(text));
}

pub fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| note(format!("warning: {warning}")));
}

/// Runs `job`, with a progress bar if it takes a while and standard error is a terminal.
pub fn with_progress<T>(task: &'static str, job: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Progress::default();
    if !std::io::stderr().is_terminal() {
        return job(progress);
    }
    std::thread::scope(|scope| {
        let (_running, finished) = channel::<()>();
        scope.spawn(move || {
            let style = ProgressStyle::with_template("{spinner} {msg} {bar:30} {percent}% {elapsed}")
                .expect("a valid template");
            let bar = ProgressBar::new(1).with_style(style).with_message(task);
            while finished.recv_timeout(Duration::from_millis(200)) == Err(RecvTimeoutError::Timeout) {
                let (done, total) = progress.steps();
                bar.update(|state| {
                    state.set_len(total.max(1));
                    state.set_pos(done);
                });
            }
            bar.finish_and_clear();
        });
        job(progress)
    })
}
