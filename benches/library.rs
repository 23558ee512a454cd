//! Times library calls, and prints the seconds as JSON for `speed.py`.

use oplearn::fit::{Band, Extent};
use oplearn::model::Example;
use oplearn::study::paper::{self, SHIFTS, Truth};
use oplearn::{Result, files, matrix, stream};
use std::hint::black_box;
use std::time::Instant;

/// The median time of a job.
fn seconds<T>(repeats: usize, job: impl Fn() -> Result<T>) -> Result<f64> {
    let once = |_| {
        let start = Instant::now();
        black_box(job()?);
        Ok(start.elapsed().as_secs_f64())
    };
    let mut times = (0..repeats).map(once).collect::<Result<Vec<f64>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[repeats / 2])
}

/// All that the report computes for the paper's section 4.1.
fn diagonal_experiments() -> Result<()> {
    black_box(paper::cosine_variances(&paper::OVERLAP_EXPONENTS)?);
    for truth in Truth::ALL {
        SHIFTS.iter().try_for_each(|&shift| truth.study(shift).run().map(drop))?;
    }
    paper::figure_4(0).map(drop)
}

fn main() -> Result<()> {
    let (mut times, rng) = (Vec::new(), &mut stream(0));
    let mut record = |job: &str, seconds: f64| times.push(format!("{job:?}: {seconds:e}"));
    record("diagonal experiments", seconds(3, diagonal_experiments)?);

    let cell = Truth::Unbounded.study(0.0);
    record("one cell of Table 1", seconds(11, || cell.run())?);
    let (problem, n, replicates) = (cell.modes(512).diagonal()?, 8192, 32);
    let entries = 512.0 * n as f64 * replicates as f64;
    record("plain entry", seconds(3, || problem.plain_errors(n, replicates, 0))? / entries);

    for (modes, repeats) in [(1024, 5), (4096, 1)] {
        let problem = Truth::Unbounded.matrix_study(0.0).modes(modes).matrix()?;
        let (x, y) = problem.pairs(2 * modes, rng);
        let statistics = matrix::Statistics::from_pairs(&x, &y)?;
        record(
            &format!("matrix statistics, J = {modes}"),
            seconds(1, || matrix::Statistics::from_pairs(&x, &y))?,
        );
        record(
            &format!("matrix posterior, J = {modes}"),
            seconds(repeats, || problem.posterior(&statistics))?,
        );
    }

    let folder = tempfile::tempdir().expect("a temporary folder");
    for (count, points) in [(40, 64), (10_000, 256)] {
        let (size, (x, y)) =
            (format!("{count} × {points}"), Example::Diffusion.pairs(count, points, 0.05, rng)?);
        let (model, path) = (oplearn::fit(&x, &y)?.model, folder.path().join("x.csv"));
        let band = || model.predict_with_band(&x, Band::Observation, Extent::Pointwise, 0.95);
        record(&format!("fit, {size}"), seconds(3, || oplearn::fit(&x, &y))?);
        record(&format!("predict, {size}"), seconds(3, || model.predict(&x))?);
        record(&format!("predict with bands, {size}"), seconds(3, band)?);
        record(&format!("write CSV, {size}"), seconds(3, || files::write(&path, &x))?);
        record(&format!("read CSV, {size}"), seconds(3, || files::read(&path))?);
    }
    println!("{{{}}}", times.join(", "));
    Ok(())
}
