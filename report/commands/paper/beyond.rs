//! The open directions of section 5, and the planner.

use super::add_family;
use crate::numerics::Progress;
use crate::report::page::Report;
use crate::study::paper::{Truth, beyond};
use crate::view::{self, Axis, Mark, Scale, Series, Table, paper as figures};
use crate::{Result, row};
use serde_json::json;

pub const STEPS: usize = 1;
const TARGET: f64 = 1e-6;

pub fn add(report: &mut Report, seed: u64, progress: &Progress) -> Result<()> {
    let (model, traces) = beyond::singular_vectors(seed)?;
    let exact = model.curve(0).expected();
    let last: Vec<_> = traces.iter().map(|trace| trace.points.last()).collect();
    report.fact("singular", json!({ "last": last, "exact": exact.last() }));
    let panel =
        view::traces("Learning to integrate", Axis::new(Scale::Log, "relative squared error"), &traces);
    report.figure("singular", panel.with([Series::new(Mark::Dashed, "sequence model, exact", exact)]));
    add_family(report, "shrinking", "Noise that shrinks with N", &beyond::shrinking_noise(seed)?);

    let coverages = beyond::coverage(seed)?;
    report.figure("coverage", figures::coverage(&coverages, beyond::CREDIBLE_LEVEL));
    report.fact(
        "coverage",
        json!({
            "level": beyond::CREDIBLE_LEVEL,
            "last": coverages.iter().map(|trace| trace.points.last()).collect::<Vec<_>>(),
        }),
    );

    let plans = [("rough", -0.75), ("matching", 0.0), ("smooth", 0.75)].map(|(name, shift)| {
        let plan = Truth::Unbounded.setting(shift).plan(TARGET)?.tests.remove(0);
        Ok(row![name, plan.answer.n, plan.half_noise, plan.rougher_inputs, plan.better_prior])
    });
    let plans = Table::new(
        &["prior", "N needed", "half the noise", "rougher inputs", "best prior"],
        plans.into_iter().collect::<Result<Vec<_>>>()?,
    );
    report.fact("target", TARGET);
    report.table("plans", &plans);
    report.data("plans", plans);
    progress.advance();
    Ok(())
}
