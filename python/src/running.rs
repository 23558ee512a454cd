//! Work without the GIL: it shows its progress, stops on Ctrl-C, and runs in a forked process too.

use crate::errors::raised;
use oplearn::numerics::{Progress, Stop};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

/// Signals are looked for this often, which feels immediate.
const TICK: Duration = Duration::from_millis(50);
/// Progress is shown after this long, and then as often. A shorter wait needs no explanation.
const PATIENCE: Duration = Duration::from_millis(500);

/// Runs a job of some milliseconds, for which a thread of its own would be a large part of the time.
pub fn brief<T: Send>(py: Python, job: impl Fn() -> oplearn::Result<T> + Sync) -> PyResult<T> {
    let pool = forked_pool();
    py.detach(|| {
        loop {
            match attempt(pool, &job) {
                Some(result) => return result.map_err(raised),
                // Ctrl-C stopped every thread's work, and was meant for another.
                None => std::thread::sleep(TICK),
            }
        }
    })
}

/// Runs a job of any length on another thread, since only this one can see a signal.
pub fn long<T: Send>(
    py: Python,
    task: &str,
    job: impl Fn(&Progress) -> oplearn::Result<T> + Sync,
) -> PyResult<T> {
    let (pool, mut line) = (forked_pool(), Line::new(task));
    let result = py.detach(|| {
        loop {
            if let Some(result) = watched(pool, &job, &mut line)? {
                return result.map_err(raised);
            }
            std::thread::sleep(TICK);
        }
    });
    line.clear(py);
    result
}

/// One attempt. It fails with what a signal's handler raised, once the job has stopped.
fn watched<T: Send>(
    pool: Option<&ThreadPool>,
    job: &(impl Fn(&Progress) -> T + Sync),
    line: &mut Line,
) -> PyResult<Option<T>> {
    let (progress, (running, finished)) = (&Progress::default(), channel::<()>());
    std::thread::scope(|scope| {
        let worker = scope.spawn(move || {
            let _running = running;
            attempt(pool, &|| job(progress))
        });
        while finished.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            if let Err(signal) =
                Python::attach(|py| py.check_signals().and_then(|()| line.show(py, progress)))
            {
                let _stop = Stop::request();
                drop(worker.join());
                return Err(signal);
            }
        }
        Ok(worker.join().unwrap_or_else(|cause| std::panic::resume_unwind(cause)))
    })
}

fn attempt<T: Send>(pool: Option<&ThreadPool>, job: &(impl Fn() -> T + Sync)) -> Option<T> {
    Stop::catch(|| pool.map_or_else(job, |pool| pool.install(job)))
}

/// A child of `fork` has rayon's global pool without its threads, and would wait for them forever. It gets a new one.
///
/// Its callers hold the GIL, so the lock is never taken at a fork.
fn forked_pool() -> Option<&'static ThreadPool> {
    static FIRST: OnceLock<u32> = OnceLock::new();
    static OWN: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let process = std::process::id();
    (*FIRST.get_or_init(|| process) != process).then(|| {
        let mut own = OWN.lock().expect("no panic under the lock");
        own.take_if(|own| own.0 != process);
        let new = || ThreadPoolBuilder::new().build().expect("the system gives threads");
        own.get_or_insert_with(|| (process, Box::leak(new().into()))).1
    })
}

/// A line of progress on `sys.stderr`, where that is a terminal or a notebook.
struct Line<'a> {
    task: &'a str,
    start: Instant,
    updates: u32,
    width: usize,
}

impl<'a> Line<'a> {
    fn new(task: &'a str) -> Self {
        Self { task, start: Instant::now(), updates: 0, width: 0 }
    }

    fn show(&mut self, py: Python, progress: &Progress) -> PyResult<()> {
        if self.start.elapsed() < PATIENCE * (self.updates + 1) {
            return Ok(());
        }
        self.updates += 1;
        let (done, total) = progress.steps();
        let share = (100 * done).checked_div(total).map(|share| format!(" {share}%")).unwrap_or_default();
        let text = format!("{}{share}, {} s", self.task, self.start.elapsed().as_secs());
        self.width = self.width.max(text.len());
        match write(py, &format!("\r{text:0$}", self.width)) {
            // A broken stream is no reason to stop, but Ctrl-C may arrive while it is written to.
            Err(error) if !error.is_instance_of::<pyo3::exceptions::PyException>(py) => Err(error),
            _ => Ok(()),
        }
    }

    fn clear(&self, py: Python) {
        if self.width > 0 {
            drop(write(py, &format!("\r{}\r", " ".repeat(self.width))));
        }
    }
}

fn write(py: Python, text: &str) -> PyResult<()> {
    let system = py.import("sys")?;
    let stream = system.getattr("stderr")?;
    if system.getattr("modules")?.contains("ipykernel")? || stream.call_method0("isatty")?.is_truthy()? {
        stream.call_method1("write", (text,))?;
        stream.call_method0("flush")?;
    }
    Ok(())
}
