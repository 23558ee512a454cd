//! What the paper proves but does not simulate.

use super::add_family;
use crate::Result;
use crate::numerics::Progress;
use crate::report::page::Report;
use crate::study::paper::beyond;
use crate::view::paper as figures;
use serde_json::json;

pub const STEPS: usize = 3;

pub fn add(report: &mut Report, seed: u64, progress: &Progress) -> Result<()> {
    report.fact("base", beyond::base());
    add_family(report, "colour", "Coloured noise", &beyond::coloured_noise(seed)?);
    let laws = beyond::input_laws(seed)?;
    add_family(report, "laws", "Four input laws", &laws);
    let at = |member: usize, point: usize| laws.curve(member).expected()[point];
    let last = laws.curve(0).points.len() - 1;
    let spread = |point: usize| {
        (0..4).map(|member| at(member, point).1).fold(0.0, f64::max)
            / (0..4).map(|member| at(member, point).1).fold(f64::MAX, f64::min)
    };
    report.fact("law_spread", json!({ "first": spread(0), "last": spread(last), "n": at(0, last).0 }));
    progress.advance();
    add_family(report, "mixing", "Inputs in another basis", &beyond::non_commuting(seed)?);

    let (powers, levels) = ([-0.25, 0.0, 0.25], [0.01, 0.5, 0.99]);
    let (masses, quantiles) = (beyond::contraction(&powers, seed)?, beyond::concentration(&levels, seed)?);
    report.figure("posterior", figures::contraction(&masses).beside(figures::concentration(&quantiles)));
    report.fact(
        "contraction",
        json!({
            "powers": powers,
            "last": masses.iter().map(|trace| trace.points.last()).collect::<Vec<_>>(),
        }),
    );
    report.fact(
        "concentration",
        json!({
            "level": levels[2],
            "first": quantiles[2].points.first(),
            "last": quantiles[2].points.last(),
        }),
    );
    progress.advance();

    let family = beyond::beyond_power_laws()?;
    add_family(report, "slow", "Beyond power laws", &family);
    let orders = beyond::errors_over_orders(&family)?;
    report.figure(
        "slow",
        crate::view::Figure::from(crate::view::learning_curves("Beyond power laws", &family.curves()))
            .beside(figures::orders(&orders)),
    );
    let drift = |trace: &beyond::Trace<f64>| {
        trace.points[trace.points.len() - 1].1 / trace.points[trace.points.len() / 2].1
    };
    report.fact(
        "orders",
        json!({
            "drifts": orders.iter().map(drift).collect::<Vec<_>>(),
            "from": orders[0].points[orders[0].points.len() / 2].0,
            "to": orders[0].points.last().map(|point| point.0),
        }),
    );
    add_family(report, "examples", "The operators of section 1.3", &beyond::examples(seed)?);
    progress.advance();
    Ok(())
}
